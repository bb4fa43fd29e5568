//! Merges block arguments that always agree: with each other, or with one value that reaches them on every edge.
//!
//! This is optimistic value numbering of the arguments alone (Simpson 1996), so it sees around loops.

use smallvec::SmallVec;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Value};

use crate::target::Scope;

/// It takes about one round for each level of loops. A function that needs more is left alone.
const MOST_ROUNDS: usize = 12;

/// For each argument that has been visited, the value that it is taken to equal.
type Leaders = SecondaryMap<Value, PackedOption<Value>>;

pub fn merge_agreeing_arguments(body: &mut Body, scope: Scope) {
    let has_own = |&block: &Block| body.args(block).iter().any(|&argument| scope.has(body, argument));
    let blocks: Vec<Block> = body.blocks(Body::ROOT).iter().copied().filter(has_own).collect();
    let mut leaders = Leaders::new();
    let mut rounds = 0..MOST_ROUNDS;
    // Every block is visited in each round, so this may not stop at the first that changes.
    while blocks
        .iter()
        .fold(false, |has_changed, &block| number(body, scope, block, &mut leaders) | has_changed)
    {
        if rounds.next().is_none() {
            return;
        }
    }
    let other_than = |value: Value| leaders[value].expand().filter(|&leader| leader != value);
    for &block in &blocks {
        for index in 0..body.args(block).len() {
            let argument = body.args(block)[index];
            other_than(argument).into_iter().for_each(|leader| body.replace_all_uses(argument, leader));
        }
    }
    for block in blocks {
        body.retain_args(block, |_, argument| other_than(argument).is_none());
    }
}

/// Visits one block's arguments, and says whether any leader changed.
fn number(body: &Body, scope: Scope, block: Block, leaders: &mut Leaders) -> bool {
    // What each edge passes; `None` for an argument that has yet to be visited, which may turn out to be anything.
    type Passed = SmallVec<[Option<Value>; 4]>;
    let leader_of = |value: Value| match body.defining_op(value) {
        None if scope.has(body, value) => leaders[value].expand(),
        _ => Some(value),
    };
    let own = body.args(block).iter().enumerate().filter(|&(_, &argument)| scope.has(body, argument));
    let passed = |index| body.incoming(block).iter().map(move |&edge| leader_of(body.edge_args(edge)[index]));
    let mut signatures: SmallVec<[(Passed, usize); 8]> =
        own.map(|(index, _)| (passed(index).collect(), index)).collect();
    signatures.sort_unstable();

    let mut changed = false;
    for alike in signatures.chunk_by(|a, b| a.0 == b.0) {
        let (mut known, first) = (alike[0].0.iter().flatten(), body.args(block)[alike[0].1]);
        let only = known.next().copied().filter(|only| known.all(|other| other == only));
        for &(_, index) in alike {
            let argument = body.args(block)[index];
            let leader = only.into_iter().chain([first]).find(|&it| body.ty(it) == body.ty(argument));
            let leader = leader.unwrap_or(argument).into();
            changed |= std::mem::replace(&mut leaders[argument], leader) != leader;
        }
    }
    changed
}
