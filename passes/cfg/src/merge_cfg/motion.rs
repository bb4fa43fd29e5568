//! The cost of merging divergent branches. A wave runs both copies of what lies between them, so an op that both
//! sides need is moved out of the way where it can be, and paid for where it cannot.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::{Block, Body, Context, Cursor, Edge, Op, Traits, Unit, Value};
use waveloom_dialects::cfg;

use super::candidates::{Blocks, Candidate, MAX_BLOCKS, between, is_closed};
use super::{View, terminator};
use crate::alias::Footprint;

// Costs, in issue slots.
/// Setting the mask for one more arm and branching past it.
const ARM: u32 = 10;
const MEMORY_ACCESS: u32 = 24;
/// An arm of no more ops than this needs no branch past it.
const SHORT_ARM: u32 = 4;
/// The most registers that hoisting may keep alive across the arms.
const HOISTED_REGISTERS: u64 = 4;

/// The ops that a round has hoisted. One that takes registers moves past one pair of arms at most.
#[derive(Default)]
pub(super) struct Hoisted(FxHashSet<Op>);

/// The ops to move before the first branch, and to the start of the block where the second one's arms meet.
pub(super) struct Motion {
    up: Vec<Op>,
    fork: Block,
    down: Option<(Vec<Op>, Block)>,
}

/// What the arms of one branch do to memory. `None` stands for arms that nothing may pass.
struct Arms(Option<Vec<Footprint>>);

impl Arms {
    fn of(context: &Context, body: &Body, blocks: Option<&Blocks>) -> Arms {
        let touches_memory = |&op: &Op| {
            context.traits(body.opcode(op)).intersects(Traits::READS_MEMORY | Traits::WRITES_MEMORY)
        };
        let footprints = |blocks: &Blocks| {
            blocks
                .iter()
                .flat_map(|&block| body.ops(block))
                .filter(touches_memory)
                .map(|op| Footprint::of(body, op))
                .collect()
        };
        Arms(blocks.and_then(footprints))
    }

    /// Whether an op may pass these arms. If not, its own access is added, as nothing that conflicts with it may.
    fn let_pass(&mut self, context: &Context, unit: &Unit, op: Op, is_willing: bool) -> bool {
        let Some(own) = Footprint::of(&unit.body, op) else {
            return is_willing && context.traits(unit.body.opcode(op)).contains(Traits::PURE);
        };
        let Some(others) = &mut self.0 else { return false };
        let passes =
            is_willing && !others.iter().any(|&other| own.conflicts(other, context, &unit.attrs, &unit.body));
        others.extend((!passes).then_some(own));
        passes
    }
}

impl Motion {
    /// The candidate's middle is one block. `rejoin` is where the arms of its branch meet.
    #[inline(never)]
    pub fn plan(
        context: &Context,
        unit: &Unit,
        view: &View,
        candidate: &Candidate,
        rejoin: Option<Block>,
        hoisted: &Hoisted,
    ) -> Result<Motion, &'static str> {
        let (body, &Candidate { fork, join, .. }) = (&unit.body, candidate);
        let ops: Vec<Op> = body.ops(join).filter(|&op| body.next(op).is_some()).collect();
        let is_plain = |&op: &Op| {
            context.traits(body.opcode(op)).contains(Traits::PURE) || Footprint::of(body, op).is_some()
        };
        if !ops.iter().all(is_plain) {
            return Err("a fence, or a volatile or atomic access, would be copied");
        }
        let same_iteration = |block| view.cycles.innermost(block) == view.cycles.innermost(join);
        let first_arms = candidate
            .first_arms
            .as_ref()
            .filter(|arms| same_iteration(fork) && is_closed(body, fork, arms, join));
        let rejoin =
            rejoin.filter(|&block| view.dominance.strictly_dominates(join, block) && same_iteration(block));
        let second_arms = rejoin.and_then(|rejoin| {
            between(body, join, &[rejoin], MAX_BLOCKS).filter(|arms| is_closed(body, join, arms, rejoin))
        });
        let (mut above, mut below) =
            (Arms::of(context, body, first_arms), Arms::of(context, body, second_arms.as_ref()));

        // A side with an arm at both branches, and only that one, keeps its order of arms.
        let sides = [true, false].map(|holds| Side::of(body, view, candidate, holds));
        let keeps_order = sides.iter().any(|side| !side.has_first_arm && !side.has_second_arm);
        if !keeps_order && above.0.is_none() && below.0.is_none() {
            return Err("the arms would change places, and they synchronise or are too large to tell");
        }

        let mut twice = needed_by_both(context, body, view, join, &ops, &sides);
        let mut down = Vec::new();
        if let Some(rejoin) = rejoin.filter(|_| second_arms.is_some()) {
            for &op in ops.iter().rev() {
                let is_later = |user| {
                    down.contains(&user)
                        || body.block_of(user).is_some_and(|block| is_under(view, rejoin, block))
                };
                // Its operands would stay alive instead of its result, so it has at most one that would not anyway.
                let is_willing =
                    twice.contains(&op) && body.results(op).all(|result| body.users(result).all(is_later));
                let is_last_reader =
                    |&&value: &&Value| body.has_one_use(value) && body.defining_block(value) == Some(join);
                let is_cheap = body.operands(op).iter().filter(is_last_reader).count() <= 1
                    || body.results(op).len() == 0;
                if below.let_pass(context, unit, op, is_willing && is_cheap) {
                    twice.remove(&op);
                    down.push(op);
                }
            }
        }
        let (mut up, mut registers) = (Vec::new(), 0);
        let uniformity = view.across_wave(context, unit);
        for &op in ops.iter().filter(|op| first_arms.is_some() && !down.contains(op)) {
            let is_ready = |&value: &Value| {
                body.defining_block(value) != Some(join)
                    || body.defining_op(value).is_some_and(|op| up.contains(&op))
            };
            let own: u64 = body
                .results(op)
                .filter(|&result| uniformity.is_divergent(result))
                .map(|result| cfg::bit_size(body.ty(result)).div_ceil(32))
                .sum();
            let is_willing = twice.contains(&op)
                && registers + own <= HOISTED_REGISTERS
                && body.operands(op).iter().all(is_ready);
            if above.let_pass(
                context,
                unit,
                op,
                is_willing && body.opcode(op) != cfg::STORE && (own == 0 || !hoisted.0.contains(&op)),
            ) {
                twice.remove(&op);
                up.push(op);
                registers += own;
            }
        }

        if twice.iter().any(|&op| body.results(op).any(|result| !uniformity.is_divergent(result))) {
            return Err("a uniform value between them would become divergent");
        }
        let repeated: u32 =
            twice.iter().map(|&op| if Footprint::of(body, op).is_some() { MEMORY_ACCESS } else { 1 }).sum();
        let saved: u32 =
            sides.iter().map(|side| if side.has_first_arm && side.has_second_arm { ARM } else { 0 }).sum();
        let added =
            if keeps_order && repeated > SHORT_ARM { ARM } else { u32::from(keeps_order && repeated > 0) };
        if repeated + added >= saved {
            return Err("the work between them would run twice, which costs more than the branch");
        }
        Ok(Motion { up, fork, down: rejoin.map(|rejoin| (down, rejoin)) })
    }

    /// Gives the number of ops moved.
    pub fn apply(self, body: &mut Body, hoisted: &mut Hoisted) -> usize {
        let at = Cursor::Before(terminator(body, self.fork));
        self.up.iter().for_each(|&op| body.move_to(op, at));
        let down = self.down.map_or(0, |(ops, rejoin)| {
            ops.iter().for_each(|&op| body.move_to(op, Cursor::start(body, rejoin)));
            ops.len()
        });
        hoisted.0.extend(&self.up);
        self.up.len() + down
    }
}

/// Whether one block dominates another that the view knows.
fn is_under(view: &View, top: Block, block: Block) -> bool {
    view.knows(block) && view.dominance.dominates(top, block)
}

/// The work-items for which the second condition has one value.
struct Side {
    has_first_arm: bool,
    has_second_arm: bool,
    /// Their edge out of the second branch, and the block that only it leads to, if there is one.
    edge: Edge,
    own_block: Option<Block>,
}

impl Side {
    fn of(body: &Body, view: &View, candidate: &Candidate, holds: bool) -> Side {
        let edge = body.outgoing(candidate.join)[usize::from(!holds)];
        let is_own = |edge: &&Edge| candidate.edges.contains(edge) == (holds == candidate.value);
        let has_first_arm = body
            .incoming(candidate.join)
            .iter()
            .filter(is_own)
            .any(|&edge| body.edge_source(edge) != candidate.fork);
        let target = body.edge_target(edge);
        // A later merge may have left a join with this edge alone, so the view is asked.
        let own_block = (view.knows(target) && !view.is_join[target]).then_some(target);
        Side { has_first_arm, has_second_arm: own_block.is_some(), edge, own_block }
    }
}

/// The ops of the join that both sides need. Each copy drops those that only the other side does.
fn needed_by_both(
    context: &Context,
    body: &Body,
    view: &View,
    join: Block,
    ops: &[Op],
    sides: &[Side; 2],
) -> FxHashSet<Op> {
    const BOTH: u8 = 3;
    let mut needs: FxHashMap<Op, u8> = FxHashMap::default();
    for &op in ops.iter().rev() {
        let sides_of = |slot| {
            let (user, on_edge) = (body.user(slot), body.edge_of_use(slot).map(|(edge, _)| edge));
            let block = body.block_of(user).unwrap_or(join);
            let is_its = |side: &Side| {
                on_edge == Some(side.edge) || side.own_block.is_some_and(|own| is_under(view, own, block))
            };
            match sides.iter().position(is_its) {
                Some(side) => 1 << side,
                // The branch itself goes.
                None if block == join => needs.get(&user).copied().unwrap_or(0),
                None => BOTH,
            }
        };
        let own = if context.traits(body.opcode(op)).contains(Traits::PURE) { 0 } else { BOTH };
        let all = body
            .results(op)
            .flat_map(|result| body.uses(result))
            .map(sides_of)
            .fold(own, |all, sides| all | sides);
        needs.insert(op, all);
    }
    needs.into_iter().filter_map(|(op, sides)| (sides == BOTH).then_some(op)).collect()
}
