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

use std::rc::Rc;

use waveloom_core::analysis::{Cycles, Dominance, LayoutCycles};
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
    if unit.body.entry().is_some() { branches::simplify(unit, pass) } else { Ok(Preserved::Everything) }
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
        branches::simplify(unit, pass)?;
        if unit.body.edge_count() > 0 {
            let uniformity = self.lay_out(unit, pass);
            if uniformity.has_any_divergent_exit() {
                let cycles = pass.analysis::<LayoutCycles>(unit);
                exits::close_cycles(context, &mut unit.body, &cycles.0, &uniformity);
            }
        }
        unit.attrs.set(context, cfg::attrs::STRUCTURIZED, AttrData::Unit);
        Ok(Preserved::Nothing)
    }
}

impl Structurize {
    /// Orders the blocks and marks the branches. It gives the uniformity that the marks imply.
    fn lay_out(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Rc<Uniformity> {
        let (context, cycles) = (pass.context, pass.analysis::<Cycles>(unit));
        if layout::add_latches(context, &mut unit.body, &cycles) {
            pass.analyses.invalidate(Preserved::Nothing);
        }
        let (cycles, dominance) = (pass.analysis::<Cycles>(unit), pass.analysis::<Dominance>(unit));
        // The layout has the same cycles as the graph if they are reducible, so what earlier passes found still holds.
        let known = (self.skip_uniform && cycles.are_reducible()).then(|| pass.analysis::<Uniformity>(unit));
        layout::arrange(context, &mut unit.body, &cycles, &dominance);
        pass.analyses.invalidate(Preserved::Nothing);
        if !self.skip_uniform {
            mark_branches(&mut unit.body, |_| true);
            return Rc::new(Uniformity::with_marked_branches(context, unit, &mut pass.analyses));
        }
        let uniformity = known.unwrap_or_else(|| {
            Rc::new(Uniformity::new(context, unit, &pass.analysis::<LayoutCycles>(unit).0))
        });
        mark_branches(&mut unit.body, |block| uniformity.has_divergent_branch(block));
        uniformity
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
