//! `merge-cfg`: joins branches that test what an earlier one has tested. docs/merge-cfg.md gives the design.
//!
//! Requires a `cfg.func`. It keeps the meaning for each work-item, and the set of work-items that run each convergent
//! op together. It works in rounds; each finds all that it can on one view of the graph, so a chain of any length
//! merges at once.

mod candidates;
mod conditions;
mod facts;
mod guards;
mod motion;
mod profit;
mod threading;
mod unswitching;

use std::cell::OnceCell;

use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{OptionDef, OptionKind, Pass, PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Context, Op, Result, Traits, Unit, Value};
use waveloom_dialects::cfg;

use self::facts::Facts;
use self::profit::Profit;
use crate::Uniformity;
use crate::jumps::remove_jumps;

pub const MERGE_CFG: PassDef = PassDef {
    name: "merge-cfg",
    summary: "Joins branches on the same, the inverted or an implied condition",
    anchor: Some(cfg::FUNC),
    options: &[
        OptionDef {
            name: "max-copy",
            summary: "The most ops to copy to save one branch",
            kind: OptionKind::Int(96),
        },
        OptionDef {
            name: "max-unswitch",
            summary: "The most ops to copy for each uniform branch that is taken out of them",
            kind: OptionKind::Int(256),
        },
    ],
    create: |options| {
        Box::new(MergeCfg {
            max_copy: options.int("max-copy") as usize,
            max_unswitch: options.int("max-unswitch") as usize,
        })
    },
};

/// A round can uncover work for the next, but seldom more than twice.
const ROUNDS: usize = 6;

struct MergeCfg {
    max_copy: usize,
    max_unswitch: usize,
}

/// The function as it was when a round began.
struct View {
    dominance: Dominance,
    cycles: Cycles,
    /// The blocks that end in a `cond_br`, in an order that only back edges go against.
    branches: Vec<Block>,
    is_join: SecondaryMap<Block, bool>,
    across_wave: OnceCell<Uniformity>,
    across_group: OnceCell<Uniformity>,
}

impl Pass for MergeCfg {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let (context, mut preserved) = (pass.context, Preserved::Everything);
        let mut profit = None;
        for _ in 0..ROUNDS {
            let Some(view) = View::of(&unit.body) else { break };
            let profit = profit.get_or_insert_with(|| Profit::new(context, &unit.body, &view));
            let facts = Facts::of(&unit.body, &view);
            let has_changed = facts::fold_known_branches(unit, pass, &view, &facts)
                || threading::merge_branches(unit, pass, &view, &facts, self.max_copy, profit)
                || guards::split_shared_guards(unit, pass, &view)
                || unswitching::unswitch(unit, pass, &view, self.max_unswitch, profit);
            if !has_changed {
                break;
            }
            preserved = Preserved::Nothing;
            remove_unreachable_blocks(&mut unit.body);
            remove_dead_code(&mut unit.body, |body, op| is_pure(context, body, op));
            remove_jumps(&mut unit.body);
        }
        Ok(preserved)
    }
}

impl View {
    /// `None` if there are not even two branches, or one in a loop.
    fn of(body: &Body) -> Option<View> {
        body.blocks(Body::ROOT).iter().find(|&&block| condition(body, block).is_some())?;
        let cycles = Cycles::new(body, Body::ROOT);
        let branches: Vec<Block> =
            cycles.order().iter().copied().filter(|&block| condition(body, block).is_some()).collect();
        if branches.len() < 2 && cycles.is_empty() {
            return None;
        }
        let (mut is_join, across_wave, across_group): (SecondaryMap<Block, bool>, _, _) = Default::default();
        cycles.order().iter().for_each(|&block| is_join[block] = body.incoming(block).len() > 1);
        Some(View {
            dominance: Dominance::new(body, Body::ROOT),
            cycles,
            branches,
            is_join,
            across_wave,
            across_group,
        })
    }

    /// False for a block that the round has made.
    fn knows(&self, block: Block) -> bool {
        self.cycles.order().position(block).is_some()
    }

    /// Call this, and [`Self::across_group`], before the round changes anything.
    fn across_wave(&self, context: &Context, unit: &Unit) -> &Uniformity {
        self.across_wave.get_or_init(|| Uniformity::new(context, unit, &self.cycles))
    }

    fn across_group(&self, context: &Context, unit: &Unit) -> &Uniformity {
        self.across_group.get_or_init(|| Uniformity::across_group(context, unit, &self.cycles))
    }

    /// Why these blocks may not be copied for each side of the branch that ends `branch`, if they may not.
    fn forbids_copying(
        &self,
        context: &Context,
        unit: &Unit,
        blocks: &[Block],
        branch: Block,
    ) -> Option<&'static str> {
        let body = &unit.body;
        blocks.iter().flat_map(|&block| body.ops(block)).find_map(|op| {
            let traits = context.traits(body.opcode(op));
            if body.opcode(op) == cfg::ALLOCA
                || !body.regions(op).is_empty()
                || traits.contains(Traits::UNREGISTERED)
            {
                Some("an op between them cannot be copied")
            } else if !traits.contains(Traits::CONVERGENT) {
                None
            } else if traits.contains(Traits::PURE) {
                let is_divergent = self.across_wave(context, unit).has_divergent_branch(branch);
                is_divergent
                    .then_some("a wave operation would be copied, and the condition differs within the wave")
            } else {
                let is_divergent = self.across_group(context, unit).has_divergent_branch(branch);
                is_divergent
                    .then_some("a barrier would be copied, and the condition differs within the work-group")
            }
        })
    }
}

/// The condition of the `cond_br` to two different blocks that ends a block.
fn condition(body: &Body, block: Block) -> Option<Value> {
    let op = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR)?;
    let edges = body.edges(op);
    (body.edge_target(edges[0]) != body.edge_target(edges[1])).then(|| body.operands(op)[0])
}

fn terminator(body: &Body, block: Block) -> Op {
    body.last_op(block).expect("each block has a terminator")
}

fn size(body: &Body, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| body.ops(block).count()).sum()
}
