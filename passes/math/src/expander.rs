//! Where the rules build, and the Rust that they call for what takes a table or a branch.

use waveloom_core::meaning::Scalar;
use waveloom_core::rewrite::{RuleHost, build_constant, fold};
use waveloom_core::{Block, Body, Build, Builder, Context, Cursor, Edge, Node, Op, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Vendor};

use crate::two_over_pi::TWO_OVER_PI;

waveloom_core::include_loom!("math");

/// Builds in front of one op, and applies the rules to whatever it builds.
pub(crate) struct Expander<'a> {
    builder: Builder<'a>,
    vendor: Vendor,
    /// The op being expanded.
    op: Op,
    /// The edges that meet after the last `only_if`: from its block, and past it.
    meeting: Option<[Edge; 2]>,
}

impl<'a> Expander<'a> {
    pub fn new(builder: Builder<'a>, vendor: Vendor) -> Expander<'a> {
        let Cursor::Before(op) = builder.at else { unreachable!("an expansion replaces an op") };
        Expander { builder, vendor, op, meeting: None }
    }

    /// Makes room in front of the op. It leaves the builder at the open end of what came before, and gives a new empty
    /// block and the one that now starts with the op.
    fn split(&mut self) -> (Block, Block) {
        let body = &mut *self.builder.body;
        self.builder.at = Cursor::End(body.block_of(self.op).expect("the op is in a block"));
        (body.add_block(Body::ROOT), body.split_block(self.op))
    }
}

impl Externs for Expander<'_> {
    fn has_accurate_log2(&self) -> impl Into<Scalar> {
        self.vendor == Vendor::Amd
    }

    fn only_if(&mut self, condition: Value) -> Value {
        let ((rare, after), b) = (self.split(), &mut self.builder);
        let branch = cfg::cond_br(b, condition, (rare, &[]), (after, &[])).0;
        b.at = Cursor::End(rare);
        let jump = cfg::br(b, (after, &[])).0;
        b.at = Cursor::Before(jump);
        self.meeting = Some([b.body.edges(jump)[0], b.body.edges(branch)[1]]);
        condition
    }

    fn merge(&mut self, rare: Value, usual: Value) -> Value {
        let (edges, b) = (self.meeting.expect("a rule branches before it merges"), &mut self.builder);
        b.at = Cursor::Before(self.op);
        b.body.push_edge_arg(edges[0], rare);
        b.body.push_edge_arg(edges[1], usual);
        b.add_arg(b.body.edge_target(edges[0]), b.body.ty(rare))
    }

    fn word_of_two_over_pi(&mut self, index: Value, offset: Value) -> Value {
        let b = &mut self.builder;
        let Scalar { ty, bits: offset } = arith::as_scalar(b.body, offset).expect("the offset is a constant");
        let word = |at: usize| match at.checked_sub(1) {
            None => 0,
            Some(at) if ty == Type::I64 => TWO_OVER_PI[at],
            Some(at) => TWO_OVER_PI[at / 2] >> (32 - at % 2 * 32),
        };
        // What the largest exponent gives.
        let last_index = if ty == Type::I64 { 16 } else { 4 };
        (1..=last_index).fold(arith::int(b, ty, word(offset as usize) as i64), |earlier, at| {
            let (own, place) = (word(at + offset as usize), arith::int(b, Type::I32, at as i64));
            let (is_here, own) =
                (arith::cmpi(b, index, place, IntPredicate::Eq), arith::int(b, ty, own as i64));
            arith::select(b, is_here, own, earlier)
        })
    }

    fn repeated_product(&mut self, base: Value, count: Value) -> Value {
        let ((round, after), b) = (self.split(), &mut self.builder);
        let ty = b.ty(base);
        let (zero, one) = (arith::int(b, ty, 0), arith::int(b, ty, 1));
        cfg::br(b, (round, &[one, base, count]));
        b.at = Cursor::End(round);
        let [so_far, factor, bits] = [ty; 3].map(|ty| b.add_arg(round, ty));
        let (lowest, product) = (arith::andi(b, bits, one), arith::muli(b, so_far, factor));
        let is_set = arith::cmpi(b, lowest, zero, IntPredicate::Ne);
        let next = [
            arith::select(b, is_set, product, so_far),
            arith::muli(b, factor, factor),
            arith::shrui(b, bits, one),
        ];
        let goes_on = arith::cmpi(b, bits, one, IntPredicate::Ugt);
        cfg::cond_br(b, goes_on, (round, &next), (after, &[]));
        b.at = Cursor::Before(self.op);
        next[0]
    }
}

impl Build for Expander<'_> {
    fn context(&self) -> &Context {
        self.builder.context()
    }

    fn body(&self) -> &Body {
        self.builder.body
    }

    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        self.builder.context_and_body()
    }

    fn op(&mut self, node: Node<'_>) -> Op {
        self.builder.op(node)
    }

    /// Folding lets a rule see a constant exponent that was widened.
    fn value(&mut self, node: Node<'_>) -> Value {
        match fold(self.context(), self.body(), node) {
            Some(value) => self.constant(value),
            None => rules().apply(self, node).unwrap_or_else(|| self.builder.value(node)),
        }
    }
}

impl RuleHost for Expander<'_> {
    fn source(&self) -> &Body {
        self.builder.body
    }

    fn translate(&mut self, value: Value) -> Value {
        value
    }

    fn constant(&mut self, value: Scalar) -> Value {
        build_constant(&mut self.builder, value)
    }
}
