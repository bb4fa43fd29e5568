//! The conversion driver. It reads one body in dominance order and builds another, so no op is ever half converted.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::bridges::Glue;
use super::lowering::{Rewrite, Round};
use super::pattern::{PatternSet, candidates};
use super::{Conversion, Legality, Parts, RuleHost, Types};
use crate::analysis::ReversePostOrder;
use crate::meaning::Scalar;
use crate::{
    Block, Body, Build, Context, Cursor, Diagnostic, Edge, Loc, Node, Op, Opcode, Region, Result, Traits,
    Type, Unit, Value, bail,
};

/// What patterns get. As a [`Build`] it builds in the new body, with the location of the op being converted.
pub struct Converter<'a, C> {
    pub context: &'a Context,
    /// The old body. It does not change.
    pub source: &'a Body,
    pub state: C,
    /// Where the next op goes. A pattern that makes blocks leaves this in the one where control goes on.
    pub at: Cursor,
    pub loc: Loc,
    /// The op being converted.
    pub current: Option<Op>,
    pub(super) target: Body,
    pub(super) glue: Glue,
    /// There under [`lower`](super::lower).
    pub(super) round: Option<Round>,
    /// Whether the op or the unit around the current one has kept its types.
    pub(super) parent_keeps_types: bool,
    patterns: PatternSet<Converter<'a, C>>,
    is_graph: bool,
    values: Vec<Mapped>,
    pool: Vec<Value>,
    blocks: Vec<PackedOption<Block>>,
}

/// The parts of an old value. If there is one, it is `first`; if not, that numbers their place in the pool.
#[derive(Clone, Copy)]
struct Mapped {
    first: Value,
    count: u32,
}

const NOT_YET: u32 = u32::MAX;

impl<'a, C: Conversion<'a>> Converter<'a, C> {
    pub(super) fn new(context: &'a Context, unit: &'a Unit, state: C) -> Self {
        let (source, patterns) = (&unit.body, PatternSet::new(state.chosen_patterns(context)));
        Converter {
            context,
            source,
            state,
            at: Cursor::End(Block::new(0)),
            loc: unit.loc,
            current: None,
            target: source.room_for_lowering(),
            glue: Glue::default(),
            round: None,
            parent_keeps_types: false,
            patterns,
            is_graph: context.traits(unit.opcode).contains(Traits::GRAPH_REGION),
            values: vec![Mapped { first: Value::new(0), count: NOT_YET }; source.value_count()],
            pool: Vec::new(),
            blocks: vec![None.into(); source.block_count()],
        }
    }

    #[inline]
    pub(super) fn is_unmapped(&self, value: Value) -> bool {
        self.values[value.index()].count == NOT_YET
    }

    /// What an old value became.
    #[inline]
    pub fn parts(&self, value: Value) -> &[Value] {
        let Mapped { first, count } = &self.values[value.index()];
        if *count == 1 { std::slice::from_ref(first) } else { self.pooled_parts(value) }
    }

    #[inline(never)]
    fn pooled_parts(&self, value: Value) -> &[Value] {
        assert!(!self.is_unmapped(value), "{value} is used before a pattern has mapped it");
        let Mapped { first, count } = self.values[value.index()];
        &self.pool[first.index()..][..count as usize]
    }

    /// What an old value became, given that it is one value.
    #[inline]
    pub fn part(&self, value: Value) -> Value {
        self.parts(value)[0]
    }

    /// The parts of several old values, one after another.
    #[inline]
    pub fn all_parts(&self, values: &[Value]) -> Parts {
        let mut all = Parts::new();
        for &value in values {
            self.parts(value).iter().for_each(|&part| all.push(part));
        }
        all
    }

    /// Says what an old value becomes. A pattern maps each result of its op.
    #[inline]
    pub fn map(&mut self, value: Value, parts: &[Value]) {
        let first = match *parts {
            [part] => part,
            _ => {
                self.pool.extend_from_slice(parts);
                Value::new(self.pool.len() - parts.len())
            }
        };
        self.values[value.index()] = Mapped { first, count: parts.len() as u32 };
    }

    /// Maps old values to consecutive runs of `parts`, as many for each as its type converts to.
    pub fn map_each(&mut self, values: impl IntoIterator<Item = Value>, mut parts: &[Value]) -> Result<()> {
        for value in values {
            let own;
            (own, parts) = parts.split_at(C::convert_type(self, value)?.len());
            self.map(value, own);
            // An argument that this op's pattern has added stands for the old value from now on.
            for &part in own {
                if self.target.defining_op(part).is_none() && self.target.value_loc(part) == self.loc {
                    self.target.set_value_loc(part, self.source.value_loc(value).or(self.loc));
                }
            }
        }
        Ok(())
    }

    /// The converted types of several old values, one after another.
    pub fn convert_types(&self, values: impl IntoIterator<Item = Value>) -> Result<Types> {
        values.into_iter().try_fold(Types::new(), |mut all, value| {
            all.extend(C::convert_type(self, value)?);
            Ok(all)
        })
    }

    /// The new block that an old one starts in.
    pub fn block(&self, source: Block) -> Block {
        self.blocks[source.index()].expect("the block's region is being converted")
    }

    /// The new block that is being filled.
    #[inline]
    pub fn current_block(&self) -> Block {
        match self.at {
            Cursor::End(block) => block,
            Cursor::Before(op) => self.target.block_of(op).expect("a cursor's op is in a block"),
        }
    }

    /// Inserts exactly this op, past [`Conversion::build_op`].
    #[inline]
    pub fn emit(&mut self, node: Node<'_>) -> Op {
        self.target.create_at(node, self.loc, self.at)
    }

    /// Adds an argument to a new block, with the location of the op that is being converted.
    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        self.target.add_arg_at(block, ty, self.loc)
    }

    /// Gives a new block the converted arguments of an old one.
    pub fn convert_arguments(&mut self, source: Block, target: Block) -> Result<()> {
        for &arg in self.source.args(source) {
            let (types, loc) = (C::convert_type(self, arg)?, self.source.value_loc(arg));
            let mut parts = Parts::new();
            types.iter().for_each(|&ty| parts.push(self.target.add_arg_at(target, ty, loc)));
            self.map(arg, &parts);
        }
        Ok(())
    }

    /// The new target of an old edge, with arguments of the types that it takes. Call it before building the
    /// terminator, since it may materialise them.
    pub fn convert_edge(&mut self, edge: Edge) -> (Block, Parts) {
        let (source, target) = (self.source, self.block(self.source.edge_target(edge)));
        if self.glue.kept_blocks.contains(&target) {
            return (target, source.edge_args(edge).iter().map(|&arg| self.restored(arg)).collect());
        }
        let mut args = self.all_parts(self.source.edge_args(edge));
        for (index, arg) in args.iter_mut().enumerate() {
            let ty = self.target.ty(self.target.args(target)[index]);
            if self.target.ty(*arg) != ty {
                // What is made for an argument serves that, and not the branch.
                let loc = self.target.value_loc(self.target.args(target)[index]);
                let branch = self.loc;
                self.loc = loc.or(branch);
                *arg = C::materialize(self, &[*arg], &[ty])[0];
                self.loc = branch;
            }
        }
        (target, args)
    }

    /// Converts the edges of an old op, then lets `build` make the op that gets them.
    #[inline]
    pub fn with_edges_of(&mut self, op: Op, build: impl FnOnce(&mut Self) -> Result<Op>) -> Result<Op> {
        let mut edges = SmallVec::<[(Block, Parts); 2]>::new();
        for &edge in self.source.edges(op) {
            edges.push(self.convert_edge(edge));
        }
        let new = build(self)?;
        for (target, args) in &edges {
            self.target.add_edge(new, *target, args);
        }
        Ok(new)
    }

    /// Converts the blocks of an old region into an empty new one, and leaves the cursor in it.
    pub fn convert_region(&mut self, source: Region, target: Region) -> Result<()> {
        self.convert_region_as(source, target, &|converter, entry| {
            converter.convert_arguments(entry, converter.block(entry))
        })
    }

    /// As [`Self::convert_region`], with another signature. `signature` gets the old entry block, with the cursor at
    /// the start of the new one. It gives that its arguments, and maps each of the old ones.
    pub fn convert_region_as(
        &mut self,
        source: Region,
        target: Region,
        signature: &dyn Fn(&mut Self, Block) -> Result<()>,
    ) -> Result<()> {
        let outer = (self.current, self.loc, self.is_graph, std::mem::take(&mut self.parent_keeps_types));
        let (blocks, order) = (self.source.blocks(source), ReversePostOrder::new(self.source, source));
        let owner = self.source.region_parent(source).map(|op| self.context.traits(self.source.opcode(op)));
        // Nothing is known of how an unregistered op enters its blocks, or orders their ops.
        let is_opaque = owner.is_some_and(|traits| traits.contains(Traits::UNREGISTERED));
        self.is_graph |= is_opaque || owner.is_some_and(|traits| traits.contains(Traits::GRAPH_REGION));
        for (index, &block) in
            blocks.iter().enumerate().filter(|(_, it)| is_opaque || order.is_reachable(**it))
        {
            let new = self.target.add_block(target);
            self.blocks[block.index()] = new.into();
            if self.round.is_some() && self.is_entered_blindly(block) {
                self.glue.kept_blocks.insert(new);
                self.keep_arguments(block);
            } else if index > 0 {
                self.convert_arguments(block, new)?;
            }
        }
        let others = blocks.iter().filter(|&&block| is_opaque && !order.is_reachable(block));
        for (index, &block) in order.blocks().iter().chain(others).enumerate() {
            self.at = Cursor::End(self.block(block));
            C::enter_block(self, block);
            if index == 0 {
                signature(self, block)?;
            } else if self.glue.kept_blocks.contains(&self.block(block)) {
                self.map_kept_arguments(block)?;
            }
            self.convert_ops(block, None)?;
        }
        (self.current, self.loc, self.is_graph, self.parent_keeps_types) = outer;
        Ok(())
    }

    /// Converts the ops of an old block here, but for its terminator, which it returns. The caller has mapped the
    /// block's arguments. This is how structured control flow becomes blocks.
    pub fn inline_block(&mut self, source: Block) -> Result<Op> {
        let (terminator, outer) = (self.source.last_op(source), (self.current, self.loc));
        self.convert_ops(source, terminator)?;
        (self.current, self.loc) = outer;
        let terminator = terminator.expect("the block has a terminator");
        if self.is_graph {
            self.require_mapped_operands(terminator)?;
        }
        Ok(terminator)
    }

    pub(super) fn require_mapped_operands(&self, op: Op) -> Result<()> {
        match self.source.all_operands(op).any(|operand| self.is_unmapped(operand)) {
            true => Err(self.too_early(op)),
            false => Ok(()),
        }
    }

    #[cold]
    fn too_early(&self, op: Op) -> Diagnostic {
        Diagnostic::error(
            self.source.loc(op),
            "this op cannot be converted, since it stands before one that it uses",
        )
    }

    fn convert_ops(&mut self, block: Block, until: Option<Op>) -> Result<()> {
        let source = self.source;
        let (mut waiting, mut postponed) = (Vec::new(), 0);
        for op in source.ops(block).take_while(|&op| Some(op) != until) {
            if !self.is_graph || self.is_ready(op) {
                self.convert_op(op)?;
                continue;
            }
            // In a graph an op may stand before those that it needs.
            waiting.push(op);
            while let Some(&op) = waiting.last() {
                let is_missing = |value: &Value| self.is_unmapped(*value);
                let count = waiting.len();
                waiting.extend(
                    source.all_operands(op).filter(is_missing).filter_map(|value| source.defining_op(value)),
                );
                if waiting.len() == count {
                    waiting.pop();
                    if source.results(op).next().is_none_or(|first| is_missing(&first)) {
                        self.convert_op(op)?;
                    }
                    continue;
                }
                if waiting[count..].iter().any(|&needed| source.block_of(needed) != Some(block)) {
                    return Err(self.too_early(op));
                }
                // Outside a cycle, an op waits at most once.
                postponed += 1;
                if postponed > source.op_count() {
                    bail!(source.loc(op), "this op cannot be converted, since it depends on a cycle of ops");
                }
            }
        }
        Ok(())
    }

    /// Whether an op without edges is yet to be converted, and all that it uses has been.
    #[inline]
    fn is_ready(&self, op: Op) -> bool {
        self.source.is_plain(op)
            && !self.source.operands(op).iter().any(|&operand| self.is_unmapped(operand))
            && self.source.results(op).next().is_none_or(|first| self.is_unmapped(first))
    }

    fn convert_op(&mut self, op: Op) -> Result<()> {
        (self.current, self.loc) = (Some(op), self.source.loc(op));
        if self.round.is_some() && self.convert_glue(op)? {
            return Ok(());
        }
        match C::legality(self, op) {
            Legality::Legal => self.copy(op, false),
            Legality::Retyped => self.copy(op, true),
            _ if self.round.is_some() && super::ration::is_used_up() => self.copy_as_final(op),
            _ if self.rewrite(op)? => Ok(()),
            Legality::Unknown => self.copy(op, self.admits_converted_types(op)?),
            Legality::Renamed(opcode) => {
                self.note(op, Rewrite::Renaming(opcode));
                self.copy_as(op, opcode, true)
            }
            Legality::Illegal => self.refuse(op),
        }
    }

    /// Applies the best rule or pattern, and says whether there is one.
    #[inline]
    fn rewrite(&mut self, op: Op) -> Result<bool> {
        let (source, rules) = (self.source, self.state.chosen_rules());
        // Nearly every op has one result, and needs no list.
        let (only, several);
        let types: &[Type] = match source.results(op).len() {
            _ if rules.is_none() => &[],
            1 => {
                only = [source.ty(source.result(op, 0))];
                &only
            }
            _ => {
                several = source.result_types(op);
                &several
            }
        };
        let node = &source.node(op, types);
        let rule = rules.as_ref().and_then(|rules| Some((rules, rules.find(self, node)?)));
        let to_beat = rule.map(|(rules, rule)| rules.table.rules[rule].benefit);
        match (self.patterns.best(self, op, node.opcode, to_beat).copied(), rule) {
            (Some(pattern), _) => {
                self.note(op, Rewrite::Pattern(pattern.name));
                pattern.apply(self, op)?;
                if self.round.is_some() && source.results(op).any(|result| self.is_unmapped(result)) {
                    bail!(source.loc(op), "the pattern '{}' did not replace the op's results", pattern.name);
                }
            }
            (None, Some((rules, rule))) => {
                let results = rules.table.rules[rule].results;
                if self.round.is_none() && types.len() == 1 && results.1 - results.0 == 1 {
                    let value = rules.replace(self, node, rule);
                    self.map(source.result(op, 0), &[value]);
                } else {
                    self.replace_by_rule(op, node, rule)?;
                }
            }
            (None, None) => return Ok(false),
        }
        Ok(true)
    }

    /// Applies a rule whose values may still have the old types, or be several.
    #[inline(never)]
    fn replace_by_rule(&mut self, op: Op, node: &Node<'_>, rule: usize) -> Result<()> {
        let rules = self.state.chosen_rules().expect("a rule has matched");
        self.note(op, Rewrite::Rule(rule));
        let values = rules.replace_all(self, *node, rule);
        self.replace(&values).map_err(|error| {
            error.with_note(Loc::UNKNOWN, format!("the rule '{}' built it", rules.table.name(rule)))
        })
    }

    /// Why each rule and pattern for an op declined it.
    #[cold]
    pub(super) fn reasons(&self, op: Op) -> Vec<String> {
        let types = self.source.result_types(op);
        let node = self.source.node(op, &types);
        let mut reasons = self.state.chosen_rules().map_or(Vec::new(), |rules| rules.reasons(self, node));
        reasons.extend(candidates(&self.patterns.all, node.opcode).filter_map(|pattern| {
            Some(format!("the pattern '{}' declined: {}", pattern.name, (pattern.matches)(self, op).err()?))
        }));
        reasons
    }

    #[cold]
    fn refuse(&mut self, op: Op) -> Result<()> {
        if self.round.as_ref().is_some_and(Round::only_analyzes) {
            return self.pass_over(op);
        }
        let name = self.context.op_name(self.source.opcode(op));
        let message = format!("failed to legalize '{name}': no rule or pattern takes it");
        let notes = self.reasons(op).into_iter().chain(self.origin(op));
        Err(notes
            .fold(Diagnostic::error(self.loc, message), |error, note| error.with_note(Loc::UNKNOWN, note)))
    }
}

impl<'a, C: Conversion<'a>> Build for Converter<'a, C> {
    #[inline]
    fn context(&self) -> &Context {
        self.context
    }

    #[inline]
    fn body(&self) -> &Body {
        &self.target
    }

    #[inline]
    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        (self.context, &mut self.target)
    }

    #[inline]
    fn op(&mut self, node: Node<'_>) -> Op {
        C::build_op(self, node)
    }

    #[inline]
    fn value(&mut self, node: Node<'_>) -> Value {
        C::build_value(self, node)
    }
}

impl<'a, C: Conversion<'a>> RuleHost for Converter<'a, C> {
    #[inline]
    fn source(&self) -> &Body {
        self.source
    }

    #[inline]
    fn translate(&mut self, value: Value) -> Value {
        C::rule_operand(self, value)
    }

    fn loc(&self) -> Loc {
        self.loc
    }

    fn part_count(&self, value: Value) -> usize {
        self.parts(value).len()
    }

    fn part_of(&self, value: Value, index: usize) -> Value {
        self.parts(value)[index]
    }

    #[inline(never)]
    fn replacement_type(&self, _: Node<'_>, index: usize) -> Type {
        let types = self.current.and_then(|op| self.convert_types(self.source.results(op)).ok());
        types.and_then(|types| types.get(index).copied()).unwrap_or(Type::NONE)
    }

    #[inline]
    fn constant_type(&self, ty: Type) -> Type {
        C::constant_type(self, ty)
    }

    #[inline]
    fn constant(&mut self, value: Scalar) -> Value {
        C::build_constant(self, value)
    }

    #[inline]
    fn can_build(&self, opcode: Opcode) -> bool {
        C::can_build(self, opcode)
    }
}
