//! `structurize`: puts a function's control flow in the shape that a wave can run in layout order.
//!
//! Requires a `cfg.func` without nested regions. It keeps the meaning for each work-item, and ensures:
//!
//! - Every block is reachable, and no edge leads to the entry.
//! - The terminators are `br`, `cond_br` to two different blocks, and at most one `return`, which is last.
//! - Each cycle is contiguous, and its one back edge leaves from its last block. All other edges lead forward.
//! - A branch's arms are nested in the layout.
//! - Exactly the divergent branches are marked `divergent`.
//! - A value leaves a cycle with a divergent exit only as the argument of an exit edge, unless it is a constant.
//! - The function has the attribute `structurized`.
//!
//! No block is copied, so convergent ops run with the same lanes as before. Running it again changes nothing.

mod branches;
mod check;
mod exits;
mod layout;
mod switches;

use waveloom_core::analysis::LayoutCycles;
use waveloom_core::pass::{OptionDef, OptionKind, Pass, PassContext, PassDef, Preserved};
use waveloom_core::{AttrData, Block, Body, Result, Unit};
use waveloom_dialects::cfg;

pub use check::check_structurized;

use crate::uniformity::Uniformity;

pub const STRUCTURIZE: PassDef = PassDef {
    name: "structurize",
    summary: "Lays out blocks in the order that a wave runs them, and marks the divergent branches",
    anchor: Some(cfg::FUNC),
    options: &[OptionDef {
        name: "skip-uniform",
        summary: "Leave uniform branches unmarked; if false, treat every branch as divergent",
        kind: OptionKind::Bool(true),
    }],
    create: |options| Box::new(Structurize { skip_uniform: options.bool("skip-uniform") }),
};

/// The first step of `structurize` alone, for a target whose assembler does the rest.
pub const SIMPLIFY_BRANCHES: PassDef = PassDef {
    name: "simplify-branches",
    summary: "Lowers switches, and leaves only reachable branches and one return",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(simplify_branches),
};

fn simplify_branches(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if unit.body.entry().is_some() {
        branches::simplify(pass.context, unit)?;
    }
    Ok(Preserved::Nothing)
}

struct Structurize {
    skip_uniform: bool,
}

impl Pass for Structurize {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let context = pass.context;
        if unit.body.entry().is_none() {
            return Ok(Preserved::Everything);
        }
        branches::simplify(context, unit)?;
        if unit.body.edge_count() > 0 {
            layout::arrange(context, &mut unit.body);
            pass.analyses.invalidate(Preserved::Nothing);
            let cycles = &pass.analysis::<LayoutCycles>(unit).0;
            let uniformity = if self.skip_uniform {
                let uniformity = Uniformity::new(context, unit, cycles);
                mark_branches(&mut unit.body, |block| uniformity.has_divergent_branch(block));
                uniformity
            } else {
                mark_branches(&mut unit.body, |_| true);
                Uniformity::with_marked_branches(context, unit, &mut pass.analyses)
            };
            exits::close_cycles(context, &mut unit.body, cycles, &uniformity);
        }
        unit.attrs.set(context, cfg::attrs::STRUCTURIZED, AttrData::Unit);
        Ok(Preserved::Nothing)
    }
}

fn mark_branches(body: &mut Body, is_divergent: impl Fn(Block) -> bool) {
    for index in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[index];
        if let Some(op) = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR) {
            body.set_props(op, cfg::CondBrProps { divergent: is_divergent(block) }.to_bits());
        }
    }
}
