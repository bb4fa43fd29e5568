//! The worklist driver: folds, rewrites and removes dead ops in place, until nothing more applies.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::pattern::{best, candidates};
use super::trace::endless;
use super::{Match, Pattern, RuleHost, RuleTable, Rules, fold};
use crate::meaning::Scalar;
use crate::transform::{Flushing, is_pure};
use crate::{AttrData, Attributes, Body, Build, Context, Cursor, Loc, Node, Op, Opcode, Result, Value, bail};

/// An interface: the rules that `canonicalize` applies to an op. They declare nothing `extern`.
pub struct Canonicalization(pub &'static RuleTable);

/// An interface: the patterns that `canonicalize` tries on an op, after its rules.
pub struct CanonicalPatterns(pub &'static [CanonicalPattern]);

/// A [`Pattern`] that can be a constant. The op that it is attached to is its root.
pub struct CanonicalPattern {
    pub name: &'static str,
    pub matches: fn(&Rewriter<'_>, Op) -> Match,
    pub rewrite: fn(&mut Rewriter<'_>, Op) -> Result<()>,
}

/// What patterns get. As a [`Build`] it builds before the op being rewritten, and queues what it builds.
pub struct Rewriter<'a> {
    pub context: &'a Context,
    body: &'a mut Body,
    pub at: Cursor,
    loc: Loc,
    /// The next op to visit is last.
    worklist: Vec<Op>,
    queued: Vec<bool>,
    /// How many rules and patterns have applied, and how many may.
    rewrites: usize,
    budget: usize,
    /// The names of the last that may.
    suspects: Vec<String>,
    pub(crate) applies_canonical_patterns: bool,
    /// Whether the function is [`Flushing`].
    pub(crate) flushes: bool,
}

/// Rewrites for each op that the body starts with, beyond which the rules are taken to undo each other.
const REWRITES_PER_OP: usize = 64;
/// How many of the last rewrites the error then names.
const SUSPECTS: usize = 256;

/// Visits every op, and again whenever its operands change. `rules` gives the table for an op.
pub fn rewrite_greedily<'a, 't>(
    context: &'a Context,
    body: &'a mut Body,
    rules: impl Fn(Op, &Body) -> Option<&'t RuleTable>,
    patterns: &[Pattern<Rewriter<'a>>],
) -> Result<()> {
    let Some(mut rewriter) = Rewriter::new(context, body) else { return Ok(()) };
    rewriter.queue_all(true);
    rewriter.run(rules, patterns, usize::MAX)
}

impl<'a> Rewriter<'a> {
    /// `None` for a body with no blocks. Nothing is queued yet.
    pub(crate) fn new(context: &'a Context, body: &'a mut Body) -> Option<Rewriter<'a>> {
        Some(Rewriter {
            context,
            at: Cursor::End(body.entry()?),
            loc: Loc::UNKNOWN,
            worklist: Vec::new(),
            queued: Vec::new(),
            rewrites: 0,
            budget: REWRITES_PER_OP * (body.op_count() + 16),
            suspects: Vec::new(),
            applies_canonical_patterns: false,
            flushes: false,
            body,
        })
    }

    pub(crate) fn queue_all(&mut self, is_top_down: bool) {
        self.worklist.clear();
        self.worklist.extend(self.body.walk(Body::ROOT));
        if is_top_down {
            self.worklist.reverse();
        }
        self.queued.resize(self.body.op_count(), false);
        self.worklist.iter().for_each(|op| self.queued[op.index()] = true);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.worklist.is_empty()
    }

    pub(crate) fn rewrite_count(&self) -> usize {
        self.rewrites
    }

    /// Visits the queued ops until none is left, or until `limit` rules and patterns have applied.
    pub(crate) fn run<'t>(
        &mut self,
        rules: impl Fn(Op, &Body) -> Option<&'t RuleTable>,
        patterns: &[Pattern<Self>],
        limit: usize,
    ) -> Result<()> {
        let end = self.rewrites.saturating_add(limit);
        while self.rewrites < end
            && let Some(op) = self.worklist.pop()
        {
            self.queued[op.index()] = false;
            let is_suspect = self.rewrites + SUSPECTS >= self.budget;
            if self.body.block_of(op).is_some()
                && let Some(name) = self.visit(op, rules(op, self.body), patterns, is_suspect)?
            {
                self.rewrites += 1;
                self.suspects.extend(is_suspect.then(|| name.to_owned()));
                if self.rewrites == self.budget {
                    bail!(self.loc, "{}", endless(std::mem::take(&mut self.suspects)));
                }
            }
        }
        Ok(())
    }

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
        if body.results(op).all(|value| !body.is_used(value)) && is_pure(self.context, body, op) {
            self.erase(op);
            return Ok(None);
        }
        if self.flushes && Flushing::affects(body, op) {
            return Ok(None);
        }
        let (operands, types) = (super::Parts::from_slice(body.operands(op)), body.result_types(op));
        let node = Node { opcode, operands: &operands, types: &types, props: body.props(op) };
        if let Some(value) = fold(self.context, body, node)
            && let Some(constant) = self.context.constant_opcode()
        {
            self.make_constant(op, constant, value);
            return Ok(None);
        }
        if super::ration::is_used_up() {
            return Ok(None);
        }
        let rule = table.map(Rules::new).and_then(|rules| Some((rules.find(self, node)?, rules)));
        let to_beat = rule.as_ref().map(|(rule, rules)| rules.table.rules[*rule].benefit);
        let own = self.applies_canonical_patterns.then(|| self.context.interface(opcode)).flatten();
        let own = own
            .into_iter()
            .flat_map(|CanonicalPatterns(own)| *own)
            .map(|it| (it.name, it.matches, it.rewrite));
        let own = own.map(|(name, matches, rewrite)| Pattern::new(name, &[], rewrite).when(matches));
        match (best(own.chain(candidates(patterns, opcode).copied()), self, op, to_beat), rule) {
            (Some(pattern), _) => pattern.apply(self, op).map(|()| Some(pattern.name)),
            (None, Some((rule, rules))) => {
                let first_built = self.worklist.len();
                let values = rules.replace_all(self, node, rule);
                // Operands first: a rule that regroups constants would otherwise match its own result before that folds.
                self.worklist[first_built..].reverse();
                self.replace(op, &values);
                Ok(Some(if wants_name { rules.table.name(rule) } else { "" }))
            }
            (None, None) => Ok(None),
        }
    }

    /// Turns a folded op into its constant in place, so that a long chain of them takes no more memory.
    fn make_constant(&mut self, op: Op, opcode: Opcode, value: Scalar) {
        let operands = super::Parts::from_slice(self.body.operands(op));
        self.body.set_operands(op, &[]);
        self.body.set_opcode(op, opcode);
        self.body.set_props(op, value.bits as u64);
        if !self.body.attrs(op).is_empty() {
            *self.body.attrs_mut(op) = Attributes::default();
        }
        let users: SmallVec<[Op; 8]> = self.body.users(self.body.result(op, 0)).collect();
        users.into_iter().for_each(|user| self.queue(user));
        self.queue_unused(&operands);
    }

    fn queue_unused(&mut self, values: &[Value]) {
        for &value in values {
            if let Some(definition) = self.body.defining_op(value).filter(|_| !self.body.is_used(value)) {
                self.queue(definition);
            }
        }
    }

    /// Has an op visited again. A pattern calls this for one that it changes in place.
    pub fn queue(&mut self, op: Op) {
        self.queued.resize(self.body.op_count(), false);
        if !std::mem::replace(&mut self.queued[op.index()], true) {
            self.worklist.push(op);
        }
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        while let Some(slot) = { self.body.uses(old).next().filter(|_| old != new) } {
            self.queue(self.body.user(slot));
            self.body.set_use(slot, new);
        }
    }

    pub fn replace(&mut self, op: Op, values: &[Value]) {
        self.body.results(op).zip(values).for_each(|(result, &value)| self.replace_uses(result, value));
        self.erase(op);
    }

    pub fn erase(&mut self, op: Op) {
        let operands: super::Parts = self.body.all_operands(op).collect();
        self.body.erase(op);
        self.queue_unused(&operands);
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

    fn loc(&self) -> Loc {
        self.loc
    }
}

/// Builds the context's constant op. A vector type gets the value in every lane.
pub fn build_constant(builder: &mut impl Build, Scalar { ty, bits }: Scalar) -> Value {
    let context = builder.context();
    let props = match ty {
        _ if Scalar::is_inline(ty) => bits as u64,
        _ if let element = context.element_type(ty)
            && element != ty =>
        {
            context
                .attr(AttrData::Dense { ty, bits: [Scalar::new(element, bits).bits].into() })
                .as_u32()
                .into()
        }
        _ => context.attr(AttrData::Number { ty, bits }).as_u32().into(),
    };
    let opcode =
        context.constant_opcode().expect("rules that make constants need a dialect with a constant op");
    builder.value(Node { opcode, operands: &[], types: &[ty], props })
}
