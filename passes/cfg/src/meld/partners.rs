//! Decides which ops and block arguments of one arm become one with which of the other.
//!
//! Memory accesses and expensive ops are aligned in order. Then, wherever the melded code would select between two
//! values, their definitions are paired if they can be, which moves the select up to their operands.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use waveloom_core::{Block, Body, Definition, Op, Traits, Value};

use super::SIDES;
use super::alignment::align;
use super::boundary::condition;
use super::kinds::{BRANCH, Kinds, MASKING, are_mirrored};
use super::shapes::{BlockPair, Shape, Way};

#[derive(Default)]
pub(super) struct Partners {
    /// In both directions, with whether the right op's first two operands are exchanged.
    ops: FxHashMap<Op, (Op, bool)>,
    /// In both directions.
    arguments: FxHashMap<Value, Value>,
}

/// What the blocks of a pair branch on, if both do.
pub(super) fn conditions(body: &Body, pair: &BlockPair) -> Option<[Value; 2]> {
    let [left, right] = pair.blocks.map(|block| condition(body, block?));
    (pair.ways.len() == 2).then_some([left?, right?])
}

fn side_by_side(body: &Body, ops: [Op; 2], is_exchanged: bool) -> impl Iterator<Item = [Value; 2]> {
    let (left, right) = (body.operands(ops[0]), body.operands(ops[1]));
    (0..left.len()).map(move |at| [left[at], right[if is_exchanged && at < 2 { 1 - at } else { at }]])
}

impl Partners {
    /// Whether no op has a partner.
    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    #[inline]
    pub fn of_op(&self, op: Op) -> Option<Op> {
        self.ops.get(&op).map(|&(partner, _)| partner)
    }

    pub fn of_value(&self, body: &Body, value: Value) -> Option<Value> {
        match body.defining_op(value) {
            Some(op) => self.of_op(op).map(|partner| body.result(partner, 0)),
            None => self.arguments.get(&value).copied(),
        }
    }

    /// The operands of two partners, side by side.
    pub fn operands(&self, body: &Body, ops: [Op; 2]) -> SmallVec<[[Value; 2]; 4]> {
        side_by_side(body, ops, self.ops[&ops[0]].1).collect()
    }

    /// The arguments of the block that two become: for each, its place among those of either block.
    pub fn arguments(&self, body: &Body, blocks: [Block; 2]) -> Vec<[Option<usize>; 2]> {
        let place = |arg: &Value| match body.def(*self.arguments.get(arg)?) {
            Definition::Argument(_, place) => Some(place),
            Definition::Result(..) => None,
        };
        let [left, right] = blocks.map(|block| body.args(block).iter().enumerate());
        let right_alone = right.filter(|(_, arg)| place(arg).is_none()).map(|(at, _)| [None, Some(at)]);
        left.map(|(at, arg)| [Some(at), place(arg)]).chain(right_alone).collect()
    }

    /// What the arms pass for each argument of a way's target.
    pub fn passed(&self, body: &Body, way: Way) -> Vec<[Option<Value>; 2]> {
        let places = match way.0.map(|edge| edge.map(|edge| body.edge_target(edge))) {
            [Some(left), Some(right)] if left != right => self.arguments(body, [left, right]),
            _ => (0..body.args(way.target(body)).len()).map(|at| [Some(at); 2]).collect(),
        };
        let values =
            |places: [Option<usize>; 2]| SIDES.map(|side| Some(body.edge_args(way.0[side]?)[places[side]?]));
        places.into_iter().map(values).collect()
    }

    pub fn separate(&mut self, op: Op) {
        if let Some((partner, _)) = self.ops.remove(&op) {
            self.ops.remove(&partner);
        }
    }

    /// Pairs two ops if they need no select, and the second is still free.
    pub fn join_if_same(&mut self, kinds: &Kinds<'_>, ops: [Op; 2]) -> bool {
        let body = kinds.body;
        let mut operands = body.operands(ops[0]).iter().zip(body.operands(ops[1]));
        let is_same = kinds.can_pair(ops)
            && !are_mirrored(body, ops)
            && self.of_op(ops[1]).is_none()
            && operands.all(|(&left, &right)| self.likeness(kinds, [left, right]) == 2);
        if is_same {
            self.pair(ops, false);
        }
        is_same
    }

    pub fn find(&mut self, kinds: &Kinds<'_>, shape: &Shape) {
        let body = kinds.body;
        let mut selected = Vec::new();
        for pair in &shape.pairs {
            let anchors: [Vec<Op>; 2] =
                pair.blocks.map(|block| kinds.ops(block).filter(|&op| kinds.is_anchor(op)).collect());
            let ops_at = |[left, right]: [usize; 2]| [anchors[0][left], anchors[1][right]];
            // Scaled, so that the likeness of the operands only breaks ties.
            let saving = |at| {
                let ops = Some(ops_at(at)).filter(|&ops| kinds.can_pair(ops))?;
                let operands = body.operands(ops[0]).iter().zip(body.operands(ops[1]));
                let likeness: i64 = operands.map(|(&left, &right)| self.likeness(kinds, [left, right])).sum();
                Some(4 * kinds.cost(ops[0]).min(kinds.cost(ops[1])) + likeness)
            };
            for at in align(anchors.each_ref().map(Vec::len), 4 * (BRANCH + MASKING), saving) {
                self.join(kinds, ops_at(at), &mut selected);
            }
            selected.extend(conditions(body, pair));
            let exits = pair.ways.iter().filter(|way| shape.position(way.target(body)).is_none());
            let passed = exits.flat_map(|&way| self.passed(body, way));
            selected.extend(passed.filter_map(|[left, right]| Some([left?, right?])));
        }
        // Depth first, and from the first anchor on.
        selected.reverse();
        if !selected.is_empty() {
            self.ops.reserve(shape.arm_blocks().map(|block| body.ops(block).count()).sum());
        }
        while let Some(values) = selected.pop() {
            self.follow(kinds, shape, values, &mut selected);
        }
    }

    fn follow(
        &mut self,
        kinds: &Kinds<'_>,
        shape: &Shape,
        values: [Value; 2],
        selected: &mut Vec<[Value; 2]>,
    ) {
        let body = kinds.body;
        let blocks = values.map(|value| body.defining_block(value));
        let Some(position) = shape.pairs.iter().position(|pair| pair.blocks == blocks) else { return };
        if values.iter().any(|&value| self.is_taken(body, value)) {
            return;
        }
        match values.map(|value| body.def(value)) {
            [Definition::Result(left, _), Definition::Result(right, _)]
                if kinds.can_pair([left, right]) && !kinds.is_anchor(left) && !kinds.is_anchor(right) =>
            {
                self.join(kinds, [left, right], selected);
            }
            [Definition::Argument(block, left), Definition::Argument(_, right)]
                if shape.is_inner(position) =>
            {
                self.arguments.extend([(values[0], values[1]), (values[1], values[0])]);
                for way in shape.pairs.iter().flat_map(|pair| &pair.ways) {
                    if let Way([Some(from_left), Some(from_right)]) = *way
                        && body.edge_target(from_left) == block
                    {
                        selected.push([body.edge_args(from_left)[left], body.edge_args(from_right)[right]]);
                    }
                }
            }
            _ => {}
        }
    }

    fn is_taken(&self, body: &Body, value: Value) -> bool {
        self.of_value(body, value).is_some()
    }

    fn join(&mut self, kinds: &Kinds<'_>, ops: [Op; 2], selected: &mut Vec<[Value; 2]>) {
        let body = kinds.body;
        let [left, right] = ops.map(|op| body.operands(op));
        let likeness = |turn: usize| {
            self.likeness(kinds, [left[0], right[turn]]) + self.likeness(kinds, [left[1], right[1 - turn]])
        };
        let is_exchanged = are_mirrored(body, ops)
            || kinds.context.traits(body.opcode(ops[0])).contains(Traits::COMMUTATIVE)
                && likeness(1) > likeness(0);
        self.pair(ops, is_exchanged);
        selected.extend(side_by_side(body, ops, is_exchanged));
    }

    fn pair(&mut self, [left, right]: [Op; 2], is_exchanged: bool) {
        self.ops.insert(left, (right, is_exchanged));
        self.ops.insert(right, (left, is_exchanged));
    }

    /// 2 for values that need no select, and 1 for those that may come to need none.
    fn likeness(&self, kinds: &Kinds<'_>, values: [Value; 2]) -> i64 {
        let body = kinds.body;
        let opcode = |value| body.defining_op(value).map(|op| body.opcode(op));
        if opcode(values[0]) != opcode(values[1]) {
            0
        } else if kinds.are_equal(values) || self.of_value(body, values[0]) == Some(values[1]) {
            2
        } else {
            1
        }
    }
}
