//! The worklist driver: folds, rewrites and removes dead ops in place, until nothing more applies.

use cranelift_entity::EntityRef;

use super::pattern::candidates;
use super::{Pattern, RuleHost, RuleTable, Rules, fold};
use crate::meaning::Scalar;
use crate::pass::{PassContext, PassDef, Preserved};
use crate::{AttrData, Body, Build, Context, Cursor, Loc, Node, Op, Result, Traits, Unit, Value, bail};

/// An interface: the rules that `canonicalize` applies to an op. They declare nothing `extern`.
pub struct Canonicalization(pub &'static RuleTable);

pub const CANONICALIZE: PassDef = PassDef {
    name: "canonicalize",
    summary: "Folds constants, applies each dialect's simplifying rules, and removes unused ops",
    anchor: None,
    options: &[],
    create: |_| Box::new(canonicalize),
};

fn canonicalize(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    for nested in unit.body.units_mut() {
        canonicalize(nested, pass)?;
    }
    let context = pass.context;
    let rules = |op, body: &Body| context.interface::<Canonicalization>(body.opcode(op)).map(|rules| rules.0);
    rewrite_greedily(context, &mut unit.body, rules, &[])?;
    Ok(Preserved::ControlFlow)
}

/// What patterns get. As a [`Build`] it builds before the op being rewritten, and queues what it builds.
pub struct Rewriter<'a> {
    context: &'a Context,
    body: &'a mut Body,
    pub at: Cursor,
    loc: Loc,
    /// The next op to visit is last.
    worklist: Vec<Op>,
    queued: Vec<bool>,
}

/// Rewrites for each op that the body starts with, beyond which the rules are taken to undo each other.
const REWRITES_PER_OP: usize = 64;

/// Visits every op, and again whenever its operands change. `rules` gives the table for an op.
pub fn rewrite_greedily<'a, 't>(
    context: &'a Context,
    body: &'a mut Body,
    rules: impl Fn(Op, &Body) -> Option<&'t RuleTable>,
    patterns: &[Pattern<Rewriter<'a>>],
) -> Result<()> {
    let ops: Vec<Op> = body.walk(Body::ROOT).collect();
    let Some(&first) = ops.first() else { return Ok(()) };
    let mut budget = REWRITES_PER_OP * (ops.len() + 16);
    let (at, loc) = (Cursor::Before(first), Loc::UNKNOWN);
    let mut rewriter = Rewriter { context, body, at, loc, worklist: Vec::new(), queued: Vec::new() };
    ops.into_iter().rev().for_each(|op| rewriter.queue(op));
    while let Some(op) = rewriter.worklist.pop() {
        rewriter.queued[op.index()] = false;
        if rewriter.body.block_of(op).is_some()
            && let Some(name) = rewriter.visit(op, rules(op, rewriter.body), patterns, budget == 1)?
        {
            budget -= 1;
            if budget == 0 {
                bail!(rewriter.loc, "rewriting does not end: '{name}' keeps applying");
            }
        }
    }
    Ok(())
}

impl Rewriter<'_> {
    /// `Some` if a rule or a pattern applied, with its name if that is wanted.
    fn visit<'t>(
        &mut self,
        op: Op,
        table: Option<&'t RuleTable>,
        patterns: &[Pattern<Self>],
        wants_name: bool,
    ) -> Result<Option<&'t str>> {
        let (body, opcode) = (&*self.body, self.body.opcode(op));
        (self.at, self.loc) = (Cursor::Before(op), body.loc(op));
        if self.context.traits(opcode).contains(Traits::PURE)
            && body.results(op).all(|value| !body.is_used(value))
        {
            self.erase(op);
            return Ok(None);
        }
        let (operands, types) = (super::Parts::from_slice(body.operands(op)), body.result_types(op));
        let node = Node { opcode, operands: &operands, types: &types, props: body.props(op) };
        if let Some(value) =
            fold(self.context, body, node).filter(|_| self.context.constant_opcode().is_some())
        {
            let constant = self.constant(value);
            self.replace(op, &[constant]);
            return Ok(None);
        }
        if let Some(rules) = table.filter(|_| types.len() == 1).map(Rules::new)
            && let Some(rule) = rules.find(self, node)
        {
            let value = rules.replace(self, node, rule);
            self.replace(op, &[value]);
            return Ok(Some(if wants_name { rules.table.name(rule) } else { "" }));
        }
        let Some(pattern) = candidates(patterns, opcode).find(|pattern| (pattern.matches)(self, op).is_ok())
        else {
            return Ok(None);
        };
        (pattern.rewrite)(self, op)?;
        Ok(Some(pattern.name))
    }

    /// Has an op visited again. A pattern calls this for one that it changes in place.
    pub fn queue(&mut self, op: Op) {
        self.queued.resize(self.body.op_count(), false);
        if !std::mem::replace(&mut self.queued[op.index()], true) {
            self.worklist.push(op);
        }
    }

    pub fn replace(&mut self, op: Op, values: &[Value]) {
        for (result, &value) in self.body.results(op).zip(values) {
            let users: Vec<Op> = self.body.users(result).collect();
            users.into_iter().for_each(|user| self.queue(user));
            self.body.replace_all_uses(result, value);
        }
        self.erase(op);
    }

    pub fn erase(&mut self, op: Op) {
        let operands: super::Parts = self.body.all_operands(op).collect();
        self.body.erase(op);
        for operand in operands {
            if let Some(definition) = self.body.defining_op(operand).filter(|_| !self.body.is_used(operand)) {
                self.queue(definition);
            }
        }
    }
}

impl Build for Rewriter<'_> {
    fn context(&self) -> &Context {
        self.context
    }

    fn body(&self) -> &Body {
        self.body
    }

    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        (self.context, self.body)
    }

    fn op(&mut self, node: Node<'_>) -> Op {
        let op = self.body.create(node, self.loc);
        self.body.insert(op, self.at);
        self.queue(op);
        op
    }
}

impl RuleHost for Rewriter<'_> {
    fn source(&self) -> &Body {
        self.body
    }

    fn translate(&mut self, value: Value) -> Value {
        value
    }

    fn constant(&mut self, value: Scalar) -> Value {
        build_constant(self, value)
    }
}

/// Builds the context's constant op. A vector type gets the value in every lane.
pub(super) fn build_constant(builder: &mut impl Build, Scalar { ty, bits }: Scalar) -> Value {
    let context = builder.context();
    let props = match ty {
        _ if Scalar::is_inline(ty) => bits as u64,
        _ if ty.is_vector() => context.attr(AttrData::Dense { ty, bits: [bits].into() }).as_u32().into(),
        _ => context.attr(AttrData::Number { ty, bits }).as_u32().into(),
    };
    let opcode =
        context.constant_opcode().expect("rules that make constants need a dialect with a constant op");
    builder.value(Node { opcode, operands: &[], types: &[ty], props })
}
