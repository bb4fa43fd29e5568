//! Moves what only one side of a branch uses into that side, where the wave may skip it.

use waveloom_core::analysis::Dominance;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Cursor, Op, Value};
use waveloom_dialects::{gcn, machine};
use waveloom_gcn_isa::Unit;

use super::facts::{size_of, works_anywhere};
use super::graph::VECTOR;
use super::memory::Kind;

/// A shorter arm is run without lanes and not skipped, so nothing is gained there.
const SHORTEST_ARM: usize = 8;
/// How many more vector registers may cross each branch.
const MOST_GROWTH: i32 = 3;
/// An op goes down so many branches one at a time. Down a long chain of early exits, that would take quadratic time.
const MOST_STEPS: u8 = 16;

struct Sinker<'a> {
    dominance: &'a Dominance,
    steps: SecondaryMap<Op, u8>,
    /// For each arm, the block where its chain of arms starts. Found when first needed.
    tops: Option<SecondaryMap<Block, PackedOption<Block>>>,
}

pub fn sink(body: &mut Body, dominance: &Dominance) {
    let mut sinker = Sinker { dominance, steps: SecondaryMap::new(), tops: None };
    for position in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[position];
        let arms = arms_of(body, block);
        if arms != [None; 2] {
            sinker.sink_from(body, block, arms);
        }
    }
}

fn arms_of(body: &Body, block: Block) -> [Option<Block>; 2] {
    let &[first, second] = body.outgoing(block) else { return [None; 2] };
    [first, second].map(|edge| Some(body.edge_target(edge)).filter(|&arm| may_be_skipped(body, arm)))
}

fn tops_of_chains(body: &Body) -> SecondaryMap<Block, PackedOption<Block>> {
    let mut tops = SecondaryMap::<Block, PackedOption<Block>>::new();
    for &block in body.blocks(Body::ROOT) {
        let top = tops[block].expand().unwrap_or(block);
        arms_of(body, block).into_iter().flatten().for_each(|arm| tops[arm] = top.into());
    }
    tops
}

fn may_be_skipped(body: &Body, arm: Block) -> bool {
    let is_costly =
        |(index, op)| index == SHORTEST_ARM || body.edges(op).len() > 1 || Kind::of(body, op).is_some();
    body.incoming(arm).len() == 1 && body.ops(arm).enumerate().any(is_costly)
}

#[inline]
fn only_arm_to_use(body: &Body, dominance: &Dominance, op: Op, arms: [Option<Block>; 2]) -> Option<Block> {
    let first = body.results(op).find_map(|result| body.users(result).find_map(|user| body.block_of(user)));
    let first = first.filter(|_| first != body.block_of(op))?;
    let arm = arms.into_iter().flatten().find(|&arm| dominance.dominates(arm, first))?;
    let mut users =
        body.results(op).flat_map(|result| body.users(result)).filter_map(|user| body.block_of(user));
    users.all(|user| dominance.dominates(arm, user)).then_some(arm)
}

impl Sinker<'_> {
    fn sink_from(&mut self, body: &mut Body, block: Block, arms: [Option<Block>; 2]) {
        let (mut next, mut growth, mut is_before_store) = (body.last_op(block), 0, false);
        while let Some(op) = next {
            next = body.previous(op);
            is_before_store = is_before_store || Kind::of(body, op).is_some_and(|kind| kind != Kind::Load);
            let Some(arm) = only_arm_to_use(body, self.dominance, op, arms) else { continue };
            let is_access = Kind::of(body, op).is_some();
            let is_vector =
                gcn::row(body.opcode(op)).is_some_and(|row| row.info().unit() == Unit::VectorMemory);
            // Any access but a load counts as a store itself.
            let may_move = if is_access { is_vector && !is_before_store } else { works_anywhere(body, op) };
            if !may_move || body.operands(op).iter().any(|&value| body.ty(value) == machine::FLAG_TYPE) {
                continue;
            }
            let stays_here =
                |&value: &Value| body.users(value).all(|user| body.block_of(user) == Some(block));
            let crossing = body
                .operands(op)
                .iter()
                .copied()
                .filter(|&it| size_of(body, it)[VECTOR] > 0)
                .filter(stays_here)
                .map(|it| size_of(body, it)[VECTOR]);
            let change =
                crossing.sum::<i32>() - body.results(op).map(|it| size_of(body, it)[VECTOR]).sum::<i32>();
            if growth + change > MOST_GROWTH {
                continue;
            }
            if self.steps[op] < MOST_STEPS {
                self.steps[op] += 1;
                growth += change;
                body.move_to(op, Cursor::start(body, arm));
            } else if !is_access
                && change <= 0
                && let Some(user) = self.first_user_down(body, op, arm)
            {
                body.move_to(op, Cursor::start(body, user));
            }
        }
    }

    /// The block of a use that comes before all the others, if only arms lead there from this one.
    fn first_user_down(&mut self, body: &Body, op: Op, arm: Block) -> Option<Block> {
        let users = || body.results(op).flat_map(|it| body.users(it)).filter_map(|user| body.block_of(user));
        let first =
            users().reduce(|first, user| if self.dominance.dominates(user, first) { user } else { first })?;
        let tops = self.tops.get_or_insert_with(|| tops_of_chains(body));
        let is_in_chain = tops[first].is_some() && tops[first] == tops[arm];
        (is_in_chain && users().all(|user| self.dominance.dominates(first, user))).then_some(first)
    }
}
