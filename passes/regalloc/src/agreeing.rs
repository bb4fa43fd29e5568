//! Merges block arguments that always agree: with each other, or with one value that reaches them on every edge.
//!
//! This is optimistic value numbering of the arguments alone (Simpson 1996), so it sees around loops.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::{Block, Body, Value};

use crate::target::Scope;

/// It takes about one round for each level of loops. A function that needs more is left alone.
const MOST_ROUNDS: usize = 12;

/// For each argument that has been visited, the value that it is taken to equal.
type Leaders = SecondaryMap<Value, PackedOption<Value>>;

struct Numbering<'a> {
    body: &'a Body,
    scope: Scope,
    leaders: Leaders,
    /// For the arguments of one block, in a row each, the leader of what each edge passes. There is none for an
    /// argument that has yet to be visited, which may turn out to be anything.
    passed: Vec<PackedOption<Value>>,
    /// Whether an edge has passed such an argument. If none has, a second round would repeat the first.
    has_guessed: bool,
    /// The numbers of the rows, sorted so that equal ones are together.
    order: Vec<usize>,
}

/// `own` has the arguments of the file, each as its block and its place there, in order.
pub fn merge_agreeing_arguments(body: &mut Body, scope: Scope, own: &[(Block, usize)]) {
    let blocks = || own.chunk_by(|a, b| a.0 == b.0);
    let leaders = Leaders::with_capacity(body.value_count());
    let (passed, order) = (Vec::with_capacity(2 * own.len()), Vec::with_capacity(own.len()));
    let mut numbering = Numbering { body, scope, leaders, passed, has_guessed: false, order };
    let mut rounds = 0..MOST_ROUNDS;
    // Every block is visited in each round, so this may not stop at the first that changes.
    while blocks().fold(false, |has_changed, own| numbering.visit(own) | has_changed) && numbering.has_guessed
    {
        if rounds.next().is_none() {
            return;
        }
    }
    let leaders = numbering.leaders;
    let other_than = |value: Value| leaders[value].expand().filter(|&leader| leader != value);
    let mut changed_blocks = Vec::new();
    for &(block, index) in own {
        let argument = body.args(block)[index];
        if let Some(leader) = other_than(argument) {
            body.replace_all_uses(argument, leader);
            changed_blocks.push(block);
        }
    }
    changed_blocks.dedup();
    for block in changed_blocks {
        body.retain_args(block, |_, argument| other_than(argument).is_none());
    }
}

impl Numbering<'_> {
    /// Visits one block's arguments, and says whether any leader changed.
    fn visit(&mut self, own: &[(Block, usize)]) -> bool {
        let Numbering { body, scope, ref mut leaders, ref mut passed, ref mut order, .. } = *self;
        let (arguments, incoming) = (body.args(own[0].0), body.incoming(own[0].0));
        passed.clear();
        for &(_, index) in own {
            for &edge in incoming {
                let value = body.edge_args(edge)[index];
                let is_own_argument = body.defining_op(value).is_none() && scope.has(body, value);
                let leader = if is_own_argument { leaders[value] } else { value.into() };
                self.has_guessed |= leader.is_none();
                passed.push(leader);
            }
        }
        let row = |number: usize| &passed[number * incoming.len()..][..incoming.len()];
        order.clear();
        order.extend(0..own.len());
        order.sort_unstable_by_key(|&number| (row(number), number));

        let mut changed = false;
        for alike in order.chunk_by(|&a, &b| row(a) == row(b)) {
            let (mut known, first) =
                (row(alike[0]).iter().filter_map(|it| it.expand()), arguments[own[alike[0]].1]);
            let only = known.next().filter(|&only| known.all(|other| other == only));
            for argument in alike.iter().map(|&number| arguments[own[number].1]) {
                let suits = |&leader: &Value| body.ty(leader) == body.ty(argument);
                let leader = only.filter(suits).or(Some(first).filter(suits)).unwrap_or(argument).into();
                changed |= std::mem::replace(&mut leaders[argument], leader) != leader;
            }
        }
        changed
    }
}
