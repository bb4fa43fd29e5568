//! The conversion driver. It reads one body in dominance order and builds another, so no op is ever half converted.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::pattern::candidates;
use super::{Conversion, Legality, Parts, Pattern, RuleHost, Types};
use crate::analysis::ReversePostOrder;
use crate::meaning::Scalar;
use crate::{
    Block, Body, Build, Context, Cursor, Diagnostic, Edge, Loc, Node, Op, Opcode, Region, Result, Traits,
    Unit, Value,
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
    target: Body,
    patterns: Vec<Pattern<Converter<'a, C>>>,
    is_graph: bool,
    values: Vec<Mapped>,
    pool: Vec<Value>,
    blocks: Vec<PackedOption<Block>>,
}

#[derive(Clone, Copy)]
enum Mapped {
    NotYet,
    One(Value),
    /// A range of the pool.
    Many(u32, u32),
}

impl<'a, C: Conversion<'a>> Converter<'a, C> {
    pub(super) fn new(context: &'a Context, unit: &'a Unit, state: C) -> Self {
        let source = &unit.body;
        Converter {
            context,
            source,
            state,
            at: Cursor::End(Block::new(0)),
            loc: unit.loc,
            current: None,
            target: Body::with_capacity(2 * source.op_count()),
            patterns: C::patterns(),
            is_graph: context.traits(unit.opcode).contains(Traits::GRAPH_REGION),
            values: vec![Mapped::NotYet; source.value_count()],
            pool: Vec::new(),
            blocks: vec![None.into(); source.block_count()],
        }
    }

    pub(super) fn finish(self) -> (Body, C) {
        (self.target, self.state)
    }

    /// What an old value became.
    #[inline]
    pub fn parts(&self, value: Value) -> &[Value] {
        match &self.values[value.index()] {
            Mapped::One(part) => std::slice::from_ref(part),
            &Mapped::Many(start, end) => &self.pool[start as usize..end as usize],
            Mapped::NotYet => panic!("{value} is used before a pattern has mapped it"),
        }
    }

    /// What an old value became, given that it is one value.
    #[inline]
    pub fn part(&self, value: Value) -> Value {
        self.parts(value)[0]
    }

    /// The parts of several old values, one after another.
    pub fn all_parts(&self, values: &[Value]) -> Parts {
        values.iter().flat_map(|&value| self.parts(value)).copied().collect()
    }

    /// Says what an old value becomes. A pattern maps each result of its op.
    #[inline]
    pub fn map(&mut self, value: Value, parts: &[Value]) {
        self.values[value.index()] = match *parts {
            [part] => Mapped::One(part),
            _ => {
                self.pool.extend_from_slice(parts);
                Mapped::Many((self.pool.len() - parts.len()) as u32, self.pool.len() as u32)
            }
        };
    }

    /// Maps old values to consecutive runs of `parts`, as many for each as its type converts to.
    pub fn map_each(&mut self, values: impl IntoIterator<Item = Value>, mut parts: &[Value]) -> Result<()> {
        for value in values {
            let own;
            (own, parts) = parts.split_at(C::convert_type(self, value)?.len());
            self.map(value, own);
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
        let op = self.target.create(node, self.loc);
        self.target.insert(op, self.at);
        op
    }

    /// Gives a new block the converted arguments of an old one.
    pub fn convert_arguments(&mut self, source: Block, target: Block) -> Result<()> {
        for &arg in self.source.args(source) {
            let parts: Parts =
                C::convert_type(self, arg)?.iter().map(|&ty| self.target.add_arg(target, ty)).collect();
            self.map(arg, &parts);
        }
        Ok(())
    }

    /// The new target of an old edge, with arguments of the types that it takes. Call it before building the
    /// terminator, since it may materialise them.
    pub fn convert_edge(&mut self, edge: Edge) -> (Block, Parts) {
        let target = self.block(self.source.edge_target(edge));
        let mut args = self.all_parts(self.source.edge_args(edge));
        for (index, arg) in args.iter_mut().enumerate() {
            let ty = self.target.ty(self.target.args(target)[index]);
            if self.target.ty(*arg) != ty {
                *arg = C::materialize(self, &[*arg], &[ty])[0];
            }
        }
        (target, args)
    }

    /// Converts the blocks of an old region into an empty new one.
    pub fn convert_region(&mut self, source: Region, target: Region) -> Result<()> {
        let order = ReversePostOrder::new(self.source, source);
        for (index, &block) in
            self.source.blocks(source).iter().enumerate().filter(|(_, block)| order.is_reachable(**block))
        {
            let new = self.target.add_block(target);
            self.blocks[block.index()] = new.into();
            if index > 0 || source != Body::ROOT {
                self.convert_arguments(block, new)?;
            }
        }
        for (index, &block) in order.blocks().iter().enumerate() {
            self.at = Cursor::End(self.block(block));
            C::enter_block(self, block);
            if index == 0 && source == Body::ROOT {
                C::convert_signature(self, block)?;
            }
            self.convert_ops(block, None)?;
        }
        Ok(())
    }

    /// Converts the ops of an old block here, but for its terminator, which it returns. The caller has mapped the
    /// block's arguments. This is how structured control flow becomes blocks.
    pub fn inline_block(&mut self, source: Block) -> Result<Op> {
        let (terminator, outer) = (self.source.last_op(source), (self.current, self.loc));
        self.convert_ops(source, terminator)?;
        (self.current, self.loc) = outer;
        Ok(terminator.expect("the block has a terminator"))
    }

    fn convert_ops(&mut self, block: Block, until: Option<Op>) -> Result<()> {
        let source = self.source;
        let mut waiting = Vec::new();
        for op in source.ops(block).take_while(|&op| Some(op) != until) {
            if !self.is_graph {
                self.convert_op(op)?;
                continue;
            }
            // In a graph an op may stand before those that it needs.
            waiting.push(op);
            while let Some(&op) = waiting.last() {
                let is_missing = |value: &Value| matches!(self.values[value.index()], Mapped::NotYet);
                let count = waiting.len();
                waiting.extend(
                    source.all_operands(op).filter(is_missing).filter_map(|value| source.defining_op(value)),
                );
                if waiting.len() == count {
                    waiting.pop();
                    if source.results(op).next().is_none_or(|first| is_missing(&first)) {
                        self.convert_op(op)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn convert_op(&mut self, op: Op) -> Result<()> {
        let source = self.source;
        (self.current, self.loc) = (Some(op), source.loc(op));
        let legality = C::legality(self, op);
        if matches!(legality, Legality::Illegal | Legality::Unknown) {
            if let (Some(rules), 1) = (C::rules(), source.results(op).len()) {
                let result = source.result(op, 0);
                if let Some(value) = rules.apply(self, source.node(op, &[source.ty(result)])) {
                    self.map(result, &[value]);
                    return Ok(());
                }
            }
            let accepts = |pattern: &&Pattern<Self>| (pattern.matches)(self, op).is_ok();
            let found = candidates(&self.patterns, source.opcode(op)).find(accepts);
            if let Some(rewrite) = found.map(|pattern| pattern.rewrite) {
                return rewrite(self, op);
            }
            if legality == Legality::Illegal {
                return Err(self.failure(op));
            }
        }
        self.copy(op, legality == Legality::Retyped)
    }

    #[cold]
    fn failure(&self, op: Op) -> Diagnostic {
        let name = self.context.op_name(self.source.opcode(op));
        let mut error =
            Diagnostic::error(self.loc, format!("failed to legalize '{name}': no rule or pattern takes it"));
        for pattern in candidates(&self.patterns, self.source.opcode(op)) {
            if let Err(reason) = (pattern.matches)(self, op) {
                error = error
                    .with_note(Loc::UNKNOWN, format!("the pattern '{}' declined: {reason}", pattern.name));
            }
        }
        error
    }

    /// Copies an op with its attributes, edges and regions, and with its own types or converted ones.
    pub fn copy(&mut self, op: Op, retype: bool) -> Result<()> {
        let source = self.source;
        if let Some(unit) = source.unit(op) {
            self.target.insert_unit(unit.clone(), self.at);
            return Ok(());
        }
        let mut operands = Parts::new();
        for &operand in source.operands(op) {
            let (parts, ty) = (Parts::from_slice(self.parts(operand)), source.ty(operand));
            match *parts {
                _ if retype => operands.extend(parts),
                [part] if self.target.ty(part) == ty => operands.push(part),
                _ => operands.extend(C::materialize(self, &parts, &[ty])),
            }
        }
        let edges: SmallVec<[_; 2]> = source.edges(op).iter().map(|&edge| self.convert_edge(edge)).collect();
        let types = if retype { self.convert_types(source.results(op))? } else { source.result_types(op) };
        let new = self.op(Node { operands: &operands, ..source.node(op, &types) });
        if !source.is_plain(op) {
            *self.target.attrs_mut(new) = source.attrs(op).clone();
            for (target, args) in edges {
                self.target.add_edge(new, target, &args);
            }
            let outer = (self.at, self.current, self.loc);
            for &region in source.regions(op) {
                let target = self.target.add_region(new);
                self.convert_region(region, target)?;
            }
            (self.at, self.current, self.loc) = outer;
        }

        let results: Parts = self.target.results(new).collect();
        if retype {
            return self.map_each(source.results(op), &results);
        }
        for (old, new) in source.results(op).zip(results) {
            let types = C::convert_type(self, old)?;
            let parts = if *types == [source.ty(old)] {
                Parts::from_slice(&[new])
            } else {
                C::materialize(self, &[new], &types)
            };
            self.map(old, &parts);
        }
        Ok(())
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
        self.part(value)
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
