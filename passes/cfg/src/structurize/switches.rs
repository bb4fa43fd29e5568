//! Lowers a `switch` to a balanced tree of comparisons, with a short chain of tests at each leaf.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::meaning::Scalar;
use waveloom_core::{Block, Body, Build, Builder, Context, Cursor, Edge, Op, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use crate::jumps::{Values, jump_along};

/// Up to this many cases are tested one after another.
const CHAIN_LENGTH: usize = 3;

/// Consecutive values that go the same way.
#[derive(Clone, Copy)]
struct Case {
    low: u128,
    high: u128,
    edge: Edge,
}

pub(super) fn lower(context: &Context, body: &mut Body, op: Op, dead_ends: &SecondaryMap<Block, bool>) {
    let (value, default) = (body.operands(op)[0], body.edges(op)[0]);
    let mut cases = sorted_cases(context, body, op);
    if let Some(known) = arith::as_scalar(body, value) {
        let taken = cases.iter().find(|case| (case.low..=case.high).contains(&known.bits));
        return jump_along(context, body, taken.map_or(default, |case| case.edge));
    }
    cases.retain(|case| !dead_ends[body.edge_target(case.edge)] && !go_alike(body, case.edge, default));
    if cases.is_empty() {
        return jump_along(context, body, default);
    }

    let default = Some(default).filter(|&edge| !dead_ends[body.edge_target(edge)]);
    let block = body.block_of(op).expect("the switch is in a block");
    let mut tree =
        Tree { builder: Builder::before(context, body, op), value, default, pending: vec![(block, &cases)] };
    while let Some((block, cases)) = tree.pending.pop() {
        tree.builder.at = Cursor::End(block);
        tree.decide(cases);
    }
    body.erase(op);
}

fn go_alike(body: &Body, first: Edge, second: Edge) -> bool {
    body.edge_target(first) == body.edge_target(second) && body.edge_args(first) == body.edge_args(second)
}

/// In unsigned order. Of two cases for one value, the first counts.
fn sorted_cases(context: &Context, body: &Body, op: Op) -> Vec<Case> {
    let ty = body.ty(body.operands(op)[0]);
    let values = body.attrs(op).ints(context, "cases").unwrap_or(&[]);
    let case = |(&value, &edge): (&u64, &Edge)| {
        let bits = Scalar::new(ty, value.into()).bits;
        Case { low: bits, high: bits, edge }
    };
    let mut cases: Vec<Case> = values.iter().zip(&body.edges(op)[1..]).map(case).collect();
    cases.sort_by_key(|case| case.low);
    cases.dedup_by(|next, last| {
        if next.low == last.high + 1 && go_alike(body, next.edge, last.edge) {
            last.high = next.low;
        }
        next.low == last.high
    });
    cases
}

struct Tree<'a> {
    builder: Builder<'a>,
    value: Value,
    /// `None` if the value always matches a case.
    default: Option<Edge>,
    /// Blocks without a terminator yet, and the cases that each has to tell apart.
    pending: Vec<(Block, &'a [Case])>,
}

impl<'a> Tree<'a> {
    #[inline(never)]
    fn decide(&mut self, cases: &'a [Case]) {
        let (condition, if_true, if_false) = match cases {
            [only] if self.default.is_none() => {
                let (target, args) = self.along(only.edge);
                cfg::br(&mut self.builder, (target, &args));
                return;
            }
            [first, rest @ ..] if cases.len() <= CHAIN_LENGTH => {
                (self.matches(first), self.along(first.edge), self.among(rest))
            }
            _ => {
                let (below, above) = cases.split_at(cases.len() / 2);
                (
                    self.compare(self.value, IntPredicate::Ult, above[0].low),
                    self.among(below),
                    self.among(above),
                )
            }
        };
        cfg::cond_br(&mut self.builder, condition, (if_true.0, &if_true.1), (if_false.0, &if_false.1));
    }

    /// Where to go for a value that matches one of these cases or none.
    fn among(&mut self, cases: &'a [Case]) -> (Block, Values) {
        match (cases, self.default) {
            ([], Some(edge)) | (&[Case { edge, .. }], None) => self.along(edge),
            _ => {
                let block = self.builder.body.add_block(Body::ROOT);
                self.pending.push((block, cases));
                (block, Values::new())
            }
        }
    }

    fn along(&self, edge: Edge) -> (Block, Values) {
        let body = self.builder.body();
        (body.edge_target(edge), Values::from_slice(body.edge_args(edge)))
    }

    fn matches(&mut self, case: &Case) -> Value {
        if case.low == case.high {
            return self.compare(self.value, IntPredicate::Eq, case.low);
        }
        let mut offset = self.value;
        if case.low != 0 {
            let low = self.constant(case.low);
            offset = arith::subi(&mut self.builder, offset, low);
        }
        self.compare(offset, IntPredicate::Ule, case.high - case.low)
    }

    fn compare(&mut self, value: Value, predicate: IntPredicate, bound: u128) -> Value {
        let bound = self.constant(bound);
        arith::cmpi(&mut self.builder, value, bound, predicate)
    }

    fn constant(&mut self, bits: u128) -> Value {
        let ty = self.builder.ty(self.value);
        arith::constant_lanes(&mut self.builder, ty, &[bits])
    }
}
