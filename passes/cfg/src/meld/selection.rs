//! Gives each lane of melded code the operand that its own arm had.

use rustc_hash::FxHashMap;
use waveloom_core::analysis::Dominance;
use waveloom_core::{Block, Body, Build, Builder, Cursor, Edge, Node, Op, Type, Value};
use waveloom_dialects::{arith, cfg};

use super::SIDES;
use super::kinds::{Cost, are_equal, as_leaf, registers};
use crate::jumps::Values;

/// The most registers to spend on selecting values once before the arms, rather than where they are used.
pub(super) const MOST_SELECTED_EARLY: Cost = 6;

/// Where the lanes of both arms meet after running apart.
struct Meeting {
    block: Block,
    edges: [Edge; 2],
}

/// Where a select or an argument can be used again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Meeting(usize),
    /// Throughout the melded code.
    Start,
    /// Within an inner pair, or before them.
    Pair(Option<usize>),
}

pub(super) struct Selection<'a> {
    dominance: &'a Dominance,
    /// The number of blocks before this meld.
    old_blocks: usize,
    /// True for the lanes of the left arm. Tails have none until it is needed.
    condition: Option<Value>,
    /// For tails: the block that dominates both. What it does not have comes through the first meeting.
    above: Option<Block>,
    meetings: Vec<Meeting>,
    meeting_after: FxHashMap<Block, usize>,
    made: FxHashMap<(Scope, [Option<Value>; 2]), Value>,
    /// The pair being built, once past the block where melded code starts, and that block.
    inner: Option<(usize, Block)>,
    selected_early: Cost,
}

impl<'a> Selection<'a> {
    pub fn new(
        body: &Body,
        dominance: &'a Dominance,
        condition: Option<Value>,
        above: Option<Block>,
    ) -> Selection<'a> {
        Selection {
            dominance,
            old_blocks: body.block_count(),
            condition,
            above,
            meetings: Vec::new(),
            meeting_after: FxHashMap::default(),
            made: FxHashMap::default(),
            inner: None,
            selected_early: 0,
        }
    }

    /// Records that two edges without arguments lead to a new block. The values of the blocks `apart`, which only one
    /// arm's lanes ran, reach it as its arguments.
    pub fn meet(&mut self, block: Block, apart: [Option<Block>; 2], edges: [Edge; 2]) {
        self.meeting_after.extend(apart.into_iter().flatten().map(|apart| (apart, self.meetings.len())));
        self.meetings.push(Meeting { block, edges });
    }

    /// From now on, values from before the arms are selected once, at the end of `start`.
    pub fn enter_pair(&mut self, position: usize, start: Block) {
        self.inner = Some((position, start));
    }

    pub fn condition(&mut self, b: &mut Builder<'_>) -> Value {
        if self.condition.is_none() {
            let values = [1, 0].map(|bit| Some(arith::int(b, Type::I1, bit)));
            self.condition = Some(self.pass(b, 0, values));
        }
        self.condition.expect("it was just made")
    }

    /// The meeting that a value must come through, if it does not dominate the builder's place.
    fn hidden_by(&self, b: &Builder<'_>, value: Value) -> Option<usize> {
        let block = b.body.defining_block(value).expect("operands are defined");
        let index = block.as_u32() as usize;
        if index >= self.old_blocks {
            return self.meeting_after.get(&block).copied().filter(|_| b.at != Cursor::End(block));
        }
        let above = self.above?;
        (!self.dominance.dominates(block, above)).then_some(0)
    }

    /// Whether a value is at hand throughout the melded code.
    fn is_outer(&self, b: &Builder<'_>, value: Value) -> bool {
        let block = b.body.defining_block(value).expect("operands are defined");
        (block.as_u32() as usize) < self.old_blocks && self.hidden_by(b, value).is_none()
    }

    /// One arm's value, for use at the builder's place. It means nothing in the other arm's lanes.
    pub fn reach(&mut self, b: &mut Builder<'_>, side: usize, value: Value) -> Value {
        match self.hidden_by(b, value) {
            None => value,
            Some(meeting) => match as_leaf(b.context, b.body, value) {
                Some(leaf) => copy(b, leaf),
                None => self.pass(b, meeting, SIDES.map(|it| (it == side).then_some(value))),
            },
        }
    }

    /// Each lane's own value of the two. An arm without one does not care what it gets.
    pub fn choose(&mut self, b: &mut Builder<'_>, values: [Option<Value>; 2]) -> Value {
        let is_poison = |value| b.body.defining_op(value).is_some_and(|op| b.body.opcode(op) == cfg::POISON);
        let both = match values {
            [Some(left), Some(right)] if is_poison(left) => return self.reach(b, 1, right),
            [Some(left), Some(right)]
                if !is_poison(right) && !are_equal(b.context, b.body, [left, right]) =>
            {
                [left, right]
            }
            [Some(left), _] => return self.reach(b, 0, left),
            [None, right] => return self.reach(b, 1, right.expect("one arm has a value")),
        };

        // A block argument selects for nothing.
        let hidden = both.map(|value| self.hidden_by(b, value));
        let is_free = |value| self.is_outer(b, value) || as_leaf(b.context, b.body, value).is_some();
        let can_pass =
            |meeting| SIDES.into_iter().all(|side| hidden[side] == Some(meeting) || is_free(both[side]));
        if let Some(meeting) = hidden.into_iter().flatten().find(|&meeting| can_pass(meeting)) {
            return self.pass(b, meeting, values);
        }

        let here = Scope::Pair(self.inner.map(|(position, _)| position));
        if let Some(&made) = [Scope::Start, here].iter().find_map(|&scope| self.made.get(&(scope, values))) {
            return made;
        }
        let is_early = both.into_iter().all(|value| self.is_outer(b, value))
            && self.selected_early < MOST_SELECTED_EARLY;
        let (scope, made) = match (is_early, self.above, self.inner) {
            (true, Some(_), _) => (Scope::Start, self.pass(b, 0, values)),
            (true, None, Some((_, start))) => {
                let at = Cursor::before_terminator(b.body, start);
                (Scope::Start, self.select(&mut Builder::new(b.context, b.body, at, b.loc), both))
            }
            _ => (here, self.select(b, both)),
        };
        if scope == Scope::Start {
            self.selected_early += registers(b.ty(made));
        }
        self.made.insert((scope, values), made);
        made
    }

    fn select(&mut self, b: &mut Builder<'_>, values: [Value; 2]) -> Value {
        let [left, right] = SIDES.map(|side| {
            // An address with a constant offset took no register so far. Made here, it takes one only briefly.
            let is_offset = |&op: &Op| {
                b.body.opcode(op) == cfg::PTR_ADD
                    && b.body.block_of(op).map(Cursor::End) != Some(b.at)
                    && as_leaf(b.context, b.body, b.body.operands(op)[1]).is_some()
            };
            match b
                .body
                .defining_op(values[side])
                .filter(is_offset)
                .filter(|_| self.is_outer(b, values[side]))
            {
                Some(op) => copy(b, op),
                None => self.reach(b, side, values[side]),
            }
        });
        let condition = self.condition(b);
        arith::select(b, condition, left, right)
    }

    /// An argument of a meeting, for which each edge passes its arm's value.
    fn pass(&mut self, b: &mut Builder<'_>, meeting: usize, values: [Option<Value>; 2]) -> Value {
        let Meeting { block, edges } = self.meetings[meeting];
        *self.made.entry((Scope::Meeting(meeting), values)).or_insert_with(|| {
            let model = values[0].or(values[1]).expect("one arm has a value");
            let ty = b.ty(model);
            for (edge, value) in edges.into_iter().zip(values) {
                let jump = b.body.edge_op(edge);
                let mut b = Builder::before(b.context, b.body, jump);
                let value = match value {
                    Some(value) => as_leaf(b.context, b.body, value).map_or(value, |leaf| copy(&mut b, leaf)),
                    None => cfg::poison(&mut b, ty),
                };
                b.body.push_edge_arg(edge, value);
            }
            b.body.add_arg_like(block, model)
        })
    }
}

/// Makes an op with one result again, at the builder's place.
fn copy(b: &mut Builder<'_>, op: Op) -> Value {
    let (operands, types) = (Values::from_slice(b.body.operands(op)), b.body.result_types(op));
    b.value(Node::new(b.body.opcode(op), &operands, &types).with_props(b.body.props(op)))
}
