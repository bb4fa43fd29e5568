//! `meld`: runs once what the two arms of a divergent branch have in common. docs/internals/melding.md describes it.
//!
//! Requires a `cfg.func`. Ensures that each work-item does what it did, with no memory access added, and only
//! loads changing places with each other. Blocks that hold a convergent op, a call, a fence or an atomic or volatile access are never melded, and
//! the same lanes meet in them as before. A function with an irreducible cycle is left alone.
//!
//! The pass works in rounds, since one meld can make the next possible. For each pair of arms that [`shapes`] finds,
//! [`partners`] decides which ops become one, [`schedule`] puts both arms in one order, [`profit`] decides whether
//! that pays, and [`rewrite`] builds it.

mod alignment;
mod boundary;
mod kinds;
mod partners;
mod pressure;
mod profit;
mod rewrite;
mod schedule;
mod selection;
mod shapes;

use std::cell::LazyCell;
use std::rc::Rc;

use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::pass::{OptionDef, OptionKind, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::remove_unreachable_blocks;
use waveloom_core::{Block, Body, Context, Loc, Opcode, Result, Unit};
use waveloom_dialects::cfg;

use crate::jumps::join_blocks;
use crate::uniformity::Uniformity;
pub(crate) use boundary::is_boundary_test;
pub(crate) use kinds::{BRANCH, Cost, Kinds, MASKING, is_speculable, registers};
use partners::Partners;
use profit::Estimate;
use schedule::Step;
use shapes::{Finder, Form, Shape};

const fn switch(name: &'static str, summary: &'static str) -> OptionDef {
    OptionDef { name, summary, kind: OptionKind::Bool(true) }
}

pub const MELD: PassDef = PassDef {
    name: "meld",
    summary: "Runs once what the two arms of a divergent branch have in common",
    anchor: Some(cfg::FUNC),
    options: &[
        switch("if-convert", "Run short arms for all lanes, and select their results"),
        switch("fuse", "Meld two arms of one block each"),
        switch("regions", "Meld two arms of several blocks that have the same shape"),
        switch("hoist", "Meld the starts of two arms that go on differently"),
        switch("tails", "Meld the ends of two paths that lead to the same blocks"),
        switch("uniform", "Meld the arms of a uniform branch too, if they take less time than the branch"),
        OptionDef {
            name: "extra-registers",
            summary: "The most registers that a meld may need beyond what its arms did",
            kind: OptionKind::Int(4),
        },
    ],
    create: |options| {
        Box::new(Meld {
            if_convert: options.bool("if-convert"),
            fuse: options.bool("fuse"),
            regions: options.bool("regions"),
            hoist: options.bool("hoist"),
            tails: options.bool("tails"),
            uniform: options.bool("uniform"),
            extra_registers: options.int("extra-registers"),
        })
    },
};

/// A chain of `else if` takes one round for each link.
const MOST_ROUNDS: usize = 8;

/// The two arms, as indices into each pair. The left one runs where the condition holds.
const SIDES: [usize; 2] = [0, 1];

struct Meld {
    if_convert: bool,
    fuse: bool,
    regions: bool,
    hoist: bool,
    tails: bool,
    uniform: bool,
    extra_registers: u64,
}

/// All that there is to know about one meld before the IR changes.
struct Plan {
    shape: Shape,
    partners: Partners,
    /// For each of the shape's pairs of blocks.
    steps: Vec<Vec<Step>>,
    estimate: Estimate,
}

/// Why two arms stay apart.
enum Refusal {
    Pinned(Opcode),
    TooLarge,
    NothingShared,
    Unprofitable(Estimate),
    Risky(Estimate),
    /// With how many more it would take.
    Registers(u64),
}

impl Pass for Meld {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let mut preserved = Preserved::Everything;
        if unit.body.blocks(Body::ROOT).len() < 2 {
            return Ok(preserved);
        }
        let cycles = pass.analysis::<Cycles>(unit);
        // Which block heads an irreducible cycle, and so which lanes meet in it, depends on the branches before it.
        if !cycles.are_reducible() {
            return Ok(preserved);
        }
        if cycles.order().len() < unit.body.blocks(Body::ROOT).len() {
            remove_unreachable_blocks(&mut unit.body);
            preserved = Preserved::Nothing;
            pass.analyses.invalidate(preserved);
        }
        let mut refusals = Vec::new();
        for _ in 0..MOST_ROUNDS {
            refusals.clear();
            if !self.round(unit, pass, &mut refusals) {
                break;
            }
            // An emptied arm keeps its block: without it, its copies would wait for a hoisted load in all lanes.
            join_blocks(&mut unit.body);
            unit.attrs.remove(pass.context, cfg::attrs::STRUCTURIZED);
            preserved = Preserved::Nothing;
            pass.analyses.invalidate(preserved);
        }
        for (loc, refusal) in refusals {
            pass.remark(loc, || format!("not melded: {}", refusal.describe(pass.context)));
        }
        Ok(preserved)
    }
}

impl Meld {
    /// Makes the melds that pay and have no block in common, and tells whether there were any.
    fn round(&self, unit: &mut Unit, pass: &mut PassContext<'_>, refusals: &mut Vec<(Loc, Refusal)>) -> bool {
        let context = pass.context;
        let cycles = pass.analysis::<Cycles>(unit);
        let dominance = pass.analysis::<Dominance>(unit);
        let finder = Finder { context, body: &unit.body, cycles: &cycles, dominance: &dominance };
        let uniformity: LazyCell<Rc<Uniformity>, _> = LazyCell::new(|| pass.analysis::<Uniformity>(unit));

        let mut plans = Vec::new();
        let mut taken = vec![false; unit.body.block_count()];
        for &block in cycles.order().iter() {
            for choices in finder.shapes_at(block) {
                let mut first_refusal = None;
                for shape in choices {
                    let is_taken = shape.blocks(finder.body).any(|block| taken[block.as_u32() as usize]);
                    if is_taken || !self.allows(shape.form) {
                        continue;
                    }
                    let mut branches = finder.deciding_blocks(&shape);
                    branches.retain(|block| uniformity.has_divergent_branch(*block));
                    if branches.is_empty() && !(self.uniform && shape.is_short_branch(finder.body)) {
                        continue;
                    }
                    let loc = shape.loc(finder.body);
                    let kinds = Kinds { context, body: finder.body, uniformity: &uniformity };
                    match self.plan(&kinds, &cycles, shape, &branches) {
                        Ok(plan) => {
                            plan.shape.blocks(finder.body).for_each(|it| taken[it.as_u32() as usize] = true);
                            plans.push((loc, plan));
                            first_refusal = None;
                            break;
                        }
                        Err(_) if branches.is_empty() => {}
                        Err(refusal) => first_refusal = first_refusal.or(Some((loc, refusal))),
                    }
                }
                refusals.extend(first_refusal);
            }
        }

        drop(uniformity);
        for (loc, plan) in &plans {
            pass.remark(*loc, || format!("{}: {}", plan.shape.form.describe(), plan.estimate));
            rewrite::apply(context, &mut unit.body, &dominance, plan, *loc);
        }
        !plans.is_empty()
    }

    fn allows(&self, form: Form) -> bool {
        match form {
            Form::Conversion => self.if_convert,
            // If-conversion also takes two arms, but pairs none of their ops.
            Form::Fusion => self.fuse || self.if_convert,
            Form::Regions => self.regions,
            Form::Hoisting => self.hoist,
            Form::Tails => self.tails,
        }
    }

    /// `branches` are the divergent ones that decide between the arms.
    fn plan(
        &self,
        kinds: &Kinds<'_>,
        cycles: &Cycles,
        mut shape: Shape,
        branches: &[Block],
    ) -> std::result::Result<Plan, Refusal> {
        kinds.check(&shape)?;
        let mut partners = Partners::default();
        let repeated =
            (shape.form == Form::Hoisting).then(|| schedule::repeated_loads(kinds, &shape, &mut partners));
        let steps: Vec<_> = match repeated.flatten() {
            Some(steps) => vec![steps],
            None => {
                partners = Partners::default();
                // The ops of a lone arm have no partners.
                if shape.form != Form::Conversion && (shape.form != Form::Fusion || self.fuse) {
                    partners.find(kinds, &shape);
                }
                if partners.is_empty() && matches!(shape.form, Form::Hoisting | Form::Tails) {
                    return Err(Refusal::NothingShared);
                }
                (0..shape.pairs.len())
                    .map(|index| schedule::merge(kinds, &shape, index, &mut partners))
                    .collect()
            }
        };
        let estimate = Estimate::of(kinds, cycles, &shape, &partners, &steps, branches.is_empty());
        if estimate.shared_ops == 0 && shape.form == Form::Fusion {
            shape.form = Form::Conversion;
        }
        let is_pointless = match shape.form {
            Form::Conversion => estimate.guards > 0 || !self.if_convert,
            Form::Hoisting | Form::Tails => estimate.shared_ops == 0,
            // The block that only one arm leads to may use its values, so these cannot be under a guard.
            Form::Fusion | Form::Regions => estimate.guards > 0 && shape.has_one_sided_way(),
        };
        let conditions = branches.iter().filter_map(|&block| boundary::condition(kinds.body, block));

        let is_rarely_mixed = || is_boundary_test(kinds, conditions);
        if is_pointless {
            Err(Refusal::NothingShared)
        } else if !estimate.pays() {
            Err(Refusal::Unprofitable(estimate))
        } else if estimate.is_risky(is_rarely_mixed) {
            Err(Refusal::Risky(estimate))
        } else {
            match pressure::excess(kinds, &shape, &partners, &steps, self.extra_registers) {
                Some(extra) => Err(Refusal::Registers(extra)),
                None => Ok(Plan { shape, partners, steps, estimate }),
            }
        }
    }
}

impl Refusal {
    fn describe(&self, context: &Context) -> String {
        match self {
            Refusal::Pinned(opcode) => {
                format!("an arm holds a '{}' that must stay where it is", context.op_name(*opcode))
            }
            Refusal::TooLarge => format!("the arms have over {} ops", kinds::MOST_OPS),
            Refusal::NothingShared => "the arms share nothing, and cannot run for all lanes".into(),
            Refusal::Unprofitable(estimate) => format!("it would not pay ({estimate})"),
            Refusal::Risky(estimate) => format!(
                "a wave whose lanes agree would run {} more vector instructions",
                estimate.added_work()
            ),
            Refusal::Registers(extra) => format!("it would take {extra} more registers"),
        }
    }
}
