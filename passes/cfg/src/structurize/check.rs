//! Checks that a function is as `structurize` leaves it, for the passes that rely on that.

use waveloom_core::analysis::{LayoutCycles, layout_fault};
use waveloom_core::pass::Analyses;
use waveloom_core::{Context, Diagnostic, Result, Unit};
use waveloom_dialects::cfg;

use super::branches::terminator;
use super::exits::DivergentCycles;
use crate::uniformity::Uniformity;

/// Refuses a `cfg.func` or a `dag.func` that breaks what [`STRUCTURIZE`](super::STRUCTURIZE) ensures.
///
/// Marking a uniform branch as divergent is harmless and is accepted, as is any order of a branch's arms. It gives the
/// uniformity that the marks imply.
pub fn check_structurized(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Result<Uniformity> {
    let body = &unit.body;
    let refuse = |loc, fault: &str| Diagnostic::error(loc, format!("{fault}; run 'structurize' first"));
    if !unit.attrs.has(context, cfg::attrs::STRUCTURIZED) {
        return Err(refuse(unit.loc, "this function is not structurized"));
    }
    let cycles = &analyses.get::<LayoutCycles>(context, unit).0;
    let mut terminators = cycles.order().iter().map(|&block| terminator(body, block));
    if let Some(op) = terminators.find(|&op| !matches!(body.opcode(op), cfg::BR | cfg::COND_BR | cfg::RETURN))
    {
        return Err(refuse(
            body.loc(op),
            &format!("'{}' may not end a block here", context.op_name(body.opcode(op))),
        ));
    }
    if let Some((block, fault)) = layout_fault(body, cycles) {
        return Err(refuse(body.loc(terminator(body, block)), fault));
    }
    let uniformity = Uniformity::with_marked_branches(context, unit, analyses);
    for &block in cycles.order().iter() {
        let op = terminator(body, block);
        if body.opcode(op) == cfg::COND_BR
            && uniformity.is_divergent(cfg::CondBrOp(op).condition(body))
            && !uniformity.has_divergent_branch(block)
        {
            return Err(refuse(body.loc(op), "this branch may diverge but is not marked 'divergent'"));
        }
    }
    if uniformity.has_any_divergent_exit() {
        let divergent = DivergentCycles::new(cycles, &uniformity);
        for (block, cycle) in divergent.blocks() {
            let escaping = divergent.escaping(context, body, (block, cycle));
            let uses = escaping.first().into_iter().flat_map(|&it| divergent.uses_outside(body, it, cycle));
            if let Some((_, slot)) = uses.min_by_key(|&(user, _)| cycles.order().position(user)) {
                let fault = "this uses a value from within a cycle with a divergent exit";
                return Err(refuse(body.loc(body.user(slot)), fault));
            }
        }
    }
    Ok(uniformity)
}
