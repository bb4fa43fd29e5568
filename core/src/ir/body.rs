//! The storage of one unit's IR, and the ways to read it. The ways to change it are in `edit`.

use std::iter::successors;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::list::List;
use crate::{Attributes, Block, Edge, Loc, Node, Op, Opcode, Region, Type, Unit, Use, Value, builtin};

/// Ops, values, blocks, edges and regions, in vectors that only grow.
///
/// Handles are dense, so a side table is a vector of `op_count()` or `value_count()` entries. Erasing leaves a hole.
/// The numbering, the order of a use list and the order of a block's incoming edges are not printed, so a
/// lowering must not let its output depend on them.
#[derive(Clone, Debug)]
pub struct Body {
    pub(super) ops: PrimaryMap<Op, OpData>,
    pub(super) values: PrimaryMap<Value, ValueData>,
    /// The pool of operands, indexed by `Use`. The links are apart, so that an op's operands are a plain slice.
    pub(super) operands: Vec<Value>,
    pub(super) links: Vec<UseLink>,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) arguments: Vec<ArgumentData>,
    pub(super) edges: PrimaryMap<Edge, EdgeData>,
    pub(super) regions: PrimaryMap<Region, RegionData>,
    /// What few ops have.
    pub(super) extras: Vec<Extra>,
    pub(super) units: Vec<Unit>,
}

#[derive(Clone, Debug)]
pub(super) struct OpData {
    pub props: u64,
    pub opcode: Opcode,
    pub loc: Loc,
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Op>,
    pub next: PackedOption<Op>,
    pub first_operand: u32,
    /// Results are numbered consecutively.
    pub first_result: u32,
    pub tail: Tail,
}

/// How many operands and results an op has.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub operands: u32,
    pub results: u32,
}

/// The rest of an op in four bytes: its [`Counts`] if they are small and it needs no more, or else the index of its [`Extra`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Tail(u32);

impl Tail {
    const EXTRA: u32 = 1 << 31;
    const COUNT_LIMIT: u32 = 1 << 15;

    #[inline]
    pub fn of_counts(Counts { operands, results }: Counts) -> Option<Tail> {
        (operands | results < Tail::COUNT_LIMIT).then_some(Tail(results << 16 | operands))
    }

    pub fn of_extra(index: usize) -> Tail {
        Tail(Tail::EXTRA | index as u32)
    }

    #[inline]
    pub fn extra(self) -> Option<usize> {
        (self.0 >= Tail::EXTRA).then_some((self.0 & !Tail::EXTRA) as usize)
    }
}

#[derive(Clone, Debug)]
pub(super) struct ValueData {
    pub ty: Type,
    /// An op's number, or `ARGUMENT` plus an index into `Body::arguments`.
    pub def: u32,
    pub first_use: PackedOption<Use>,
}

pub(super) const ARGUMENT: u32 = 1 << 31;

const _: () = assert!(size_of::<OpData>() == 40 && size_of::<ValueData>() == 16);

#[derive(Clone, Copy, Debug)]
pub(super) struct ArgumentData {
    pub block: Block,
    pub position: u32,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct UseLink {
    pub user: Op,
    pub previous: PackedOption<Use>,
    pub next: PackedOption<Use>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline]
    pub fn handles<T: EntityRef>(
        self,
    ) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone + use<T> {
        self.range().map(T::new)
    }
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub region: Region,
    pub first: PackedOption<Op>,
    pub last: PackedOption<Op>,
    pub args: List<Value>,
    pub incoming: List<Edge>,
}

#[derive(Clone, Debug)]
pub(super) struct EdgeData {
    pub op: Op,
    pub target: Block,
    /// Its place in the target's `incoming`.
    pub position: u32,
    pub args: Span,
    /// The pool slots reserved for `args`.
    pub capacity: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RegionData {
    pub parent: PackedOption<Op>,
    pub blocks: List<Block>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extra {
    pub counts: Counts,
    pub edges: List<Edge>,
    pub regions: List<Region>,
    pub attrs: Attributes,
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Result(Op, usize),
    Argument(Block, usize),
}

impl Default for Body {
    fn default() -> Body {
        Body::new()
    }
}

impl Body {
    /// The unit's own region.
    pub const ROOT: Region = super::Region(0);

    pub fn new() -> Body {
        Body::with_capacity(0)
    }

    /// An empty body with room for about this many ops.
    pub fn with_capacity(ops: usize) -> Body {
        Body::with_room(ops, ops)
    }

    fn with_room(ops: usize, values: usize) -> Body {
        Body {
            ops: PrimaryMap::with_capacity(ops),
            values: PrimaryMap::with_capacity(values),
            operands: Vec::with_capacity(2 * ops),
            links: Vec::with_capacity(2 * ops),
            blocks: PrimaryMap::new(),
            arguments: Vec::new(),
            edges: PrimaryMap::new(),
            regions: [RegionData::default()].into_iter().collect(),
            extras: Vec::new(),
            units: Vec::new(),
        }
    }

    /// An empty body with room for what a lowering usually makes of this one, and the passes after it add.
    pub(crate) fn room_for_lowering(&self) -> Body {
        let (ops, more) = (2 * self.op_count(), |count: usize| count + count / 2);
        let mut body = Body::with_room(ops, ops + ops / 4);
        body.blocks.reserve(more(self.blocks.len()));
        body.arguments.reserve(more(self.arguments.len()));
        body.edges.reserve(more(self.edges.len()));
        body.extras.reserve(more(self.extras.len()));
        body
    }

    /// Without the room to grow, which in a module of small functions is a third of all its memory. A small body is
    /// copied, so that the next one can be built in the same place.
    pub fn compacted(self) -> Body {
        if self.op_count() <= 1024 && self.units.is_empty() { self.clone() } else { self }
    }

    /// Whether any region has several blocks, or had when it was erased.
    pub fn has_branching_region(&self) -> bool {
        self.regions.values().any(|region| region.blocks.len() > 1)
    }

    // The sizes of side tables. They count erased entries too.

    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    // Ops.

    /// Whether some block has an op with such an opcode. It takes a fraction of the time of a walk.
    #[inline]
    pub fn has_op(&self, mut is_wanted: impl FnMut(Opcode) -> bool) -> bool {
        self.ops.values().any(|op| is_wanted(op.opcode) && op.block.is_some())
    }

    #[inline]
    fn extra(&self, op: Op) -> Option<&Extra> {
        self.ops[op].tail.extra().map(|index| &self.extras[index])
    }

    #[inline]
    pub(super) fn counts(&self, op: Op) -> Counts {
        let tail @ Tail(bits) = self.ops[op].tail;
        match tail.extra() {
            None => Counts { operands: bits & 0xffff, results: bits >> 16 },
            Some(index) => {
                std::hint::cold_path();
                self.extras[index].counts
            }
        }
    }

    #[inline]
    pub(super) fn operand_span(&self, op: Op) -> Span {
        Span { start: self.ops[op].first_operand, len: self.counts(op).operands }
    }

    #[inline]
    fn result_span(&self, op: Op) -> Span {
        Span { start: self.ops[op].first_result, len: self.counts(op).results }
    }

    #[inline]
    pub fn opcode(&self, op: Op) -> Opcode {
        self.ops[op].opcode
    }

    #[inline]
    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    /// The inline properties, packed as the op's declaration says.
    #[inline]
    pub fn props(&self, op: Op) -> u64 {
        self.ops[op].props
    }

    /// The op's own operands, without the arguments of its edges.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.operand_span(op).range()]
    }

    /// The op's operands, then the arguments of each of its edges.
    #[inline]
    pub fn all_operands(&self, op: Op) -> impl Iterator<Item = Value> + '_ {
        self.operands(op).iter().chain(self.edges(op).iter().flat_map(|&edge| self.edge_args(edge))).copied()
    }

    #[inline]
    pub fn results(
        &self,
        op: Op,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        self.result_span(op).handles()
    }

    #[inline]
    pub fn result(&self, op: Op, index: usize) -> Value {
        let results = self.result_span(op);
        if index >= results.len as usize {
            lacks_result(op, index);
        }
        Value::new(results.start as usize + index)
    }

    pub fn result_types(&self, op: Op) -> SmallVec<[Type; 4]> {
        self.results(op).map(|result| self.ty(result)).collect()
    }

    /// The op as a description to build another from, with `types` for its results.
    #[inline]
    pub fn node<'a>(&'a self, op: Op, types: &'a [Type]) -> Node<'a> {
        Node { opcode: self.opcode(op), operands: self.operands(op), types, props: self.props(op) }
    }

    #[inline]
    pub fn edges(&self, op: Op) -> &[Edge] {
        self.extra(op).map_or(&[], |extra| &extra.edges)
    }

    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.extra(op).map_or(&[], |extra| &extra.regions)
    }

    /// The attributes that are not inline: the declared ones and any discardable ones.
    #[inline]
    pub fn attrs(&self, op: Op) -> &Attributes {
        self.extra(op).map_or(Attributes::EMPTY, |extra| &extra.attrs)
    }

    /// Whether a [`Node`] says all there is to the op: it has never had edges, regions or attributes.
    /// An op with tens of thousands of operands or results is not plain either.
    #[inline]
    pub fn is_plain(&self, op: Op) -> bool {
        self.ops[op].tail.extra().is_none()
    }

    /// The nested unit whose place this op holds.
    pub fn unit(&self, op: Op) -> Option<&Unit> {
        (self.opcode(op) == builtin::UNIT).then(|| &self.units[self.props(op) as usize])
    }

    /// `None` for an op that is erased or not yet inserted.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op].block.expand()
    }

    /// The op whose region holds this one; `None` in the root region.
    pub fn parent_of(&self, op: Op) -> Option<Op> {
        self.region_parent(self.region_of(self.block_of(op)?))
    }

    /// The ops around this one, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> + '_ {
        successors(self.parent_of(op), |&inner| self.parent_of(inner))
    }

    #[inline]
    pub fn next(&self, op: Op) -> Option<Op> {
        self.ops[op].next.expand()
    }

    #[inline]
    pub fn previous(&self, op: Op) -> Option<Op> {
        self.ops[op].previous.expand()
    }

    // Values.

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn def(&self, value: Value) -> Definition {
        match self.defining_op(value) {
            Some(op) => Definition::Result(op, (value.0 - self.ops[op].first_result) as usize),
            None => {
                let ArgumentData { block, position, .. } =
                    self.arguments[(self.values[value].def - ARGUMENT) as usize];
                Definition::Argument(block, position as usize)
            }
        }
    }

    /// Where a value is defined.
    pub fn value_loc(&self, value: Value) -> Loc {
        match self.values[value].def.checked_sub(ARGUMENT) {
            Some(argument) => self.arguments[argument as usize].loc,
            None => self.loc(Op::from_u32(self.values[value].def)),
        }
    }

    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        let def = self.values[value].def;
        (def < ARGUMENT).then(|| Op::new(def as usize))
    }

    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            Definition::Result(op, _) => self.block_of(op),
            Definition::Argument(block, _) => Some(block),
        }
    }

    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + '_ {
        successors(self.values[value].first_use.expand(), |slot| self.links[slot.index()].next.expand())
    }

    /// The op of each use; an op that uses the value twice comes twice.
    #[inline]
    pub fn users(&self, value: Value) -> impl Iterator<Item = Op> + '_ {
        self.uses(value).map(|slot| self.user(slot))
    }

    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.values[value].first_use.expand().is_some_and(|slot| self.links[slot.index()].next.is_none())
    }

    // Uses.

    #[inline]
    pub fn user(&self, slot: Use) -> Op {
        self.links[slot.index()].user
    }

    #[inline]
    pub fn used_value(&self, slot: Use) -> Value {
        self.operands[slot.index()]
    }

    #[inline]
    pub fn operand_uses(
        &self,
        op: Op,
    ) -> impl ExactSizeIterator<Item = Use> + DoubleEndedIterator + Clone + use<> {
        self.operand_span(op).handles()
    }

    #[inline]
    pub fn edge_uses(
        &self,
        edge: Edge,
    ) -> impl ExactSizeIterator<Item = Use> + DoubleEndedIterator + Clone + use<> {
        self.edges[edge].args.handles()
    }

    /// If the use passes a block argument: on which edge, and at which position.
    pub fn edge_of_use(&self, slot: Use) -> Option<(Edge, usize)> {
        self.edges(self.user(slot)).iter().find_map(|&edge| {
            let range = self.edges[edge].args.range();
            range.contains(&slot.index()).then(|| (edge, slot.index() - range.start))
        })
    }

    // Blocks.

    #[inline]
    pub fn args(&self, block: Block) -> &[Value] {
        &self.blocks[block].args
    }

    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].first.expand()
    }

    /// The terminator, in a block that has one.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        successors(self.first_op(block), |&op| self.next(op))
    }

    #[inline]
    pub fn ops_reversed(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        successors(self.last_op(block), |&op| self.previous(op))
    }

    #[inline]
    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region
    }

    #[inline]
    pub fn incoming(&self, block: Block) -> &[Edge] {
        &self.blocks[block].incoming
    }

    #[inline]
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        self.last_op(block).map_or(&[], |op| self.edges(op))
    }

    /// One entry for each incoming edge.
    pub fn predecessors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> + '_ {
        self.incoming(block).iter().map(|&edge| self.edge_source(edge))
    }

    /// One entry for each outgoing edge.
    pub fn successors(
        &self,
        block: Block,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + '_ {
        self.outgoing(block).iter().map(|&edge| self.edge_target(edge))
    }

    // Edges.

    #[inline]
    pub fn edge_op(&self, edge: Edge) -> Op {
        self.edges[edge].op
    }

    #[inline]
    pub fn edge_source(&self, edge: Edge) -> Block {
        self.block_of(self.edge_op(edge)).expect("a terminator with edges is in a block")
    }

    #[inline]
    pub fn edge_target(&self, edge: Edge) -> Block {
        self.edges[edge].target
    }

    #[inline]
    pub fn edge_args(&self, edge: Edge) -> &[Value] {
        &self.operands[self.edges[edge].args.range()]
    }

    // Regions.

    /// In layout order. The first is the entry.
    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    /// The root region's first block; `None` in a declaration.
    pub fn entry(&self) -> Option<Block> {
        self.blocks(Body::ROOT).first().copied()
    }

    pub fn region_parent(&self, region: Region) -> Option<Op> {
        self.regions[region].parent.expand()
    }

    /// The ops directly in a region, in layout order.
    pub fn ops_in(&self, region: Region) -> impl Iterator<Item = Op> + '_ {
        self.blocks(region).iter().flat_map(|&block| self.ops(block))
    }

    /// The ops of a region at every depth, each before those inside it. It does not enter nested units.
    pub fn walk(&self, region: Region) -> impl Iterator<Item = Op> + '_ {
        Walk { body: self, next: None, blocks: self.blocks(region).iter(), outer: Vec::new() }
    }
}

/// Apart, so that [`Body::result`] is small enough to inline.
#[cold]
#[inline(never)]
fn lacks_result(op: Op, index: usize) -> ! {
    panic!("{op} has no result {index}")
}

struct Walk<'a> {
    body: &'a Body,
    /// The next op of the current block.
    next: Option<Op>,
    /// The blocks after that one in its region.
    blocks: std::slice::Iter<'a, Block>,
    /// The same for each region that is still to be finished, the next to visit on top.
    outer: Vec<(Option<Op>, std::slice::Iter<'a, Block>)>,
}

impl Walk<'_> {
    fn next_block(&mut self) -> Option<Op> {
        loop {
            match self.blocks.next() {
                Some(&block) => self.next = self.body.first_op(block),
                None => (self.next, self.blocks) = self.outer.pop()?,
            }
            if self.next.is_some() {
                return self.next;
            }
        }
    }

    fn enter(&mut self, op: Op) {
        for &region in self.body.regions(op).iter().rev() {
            let blocks = std::mem::replace(&mut self.blocks, self.body.blocks(region).iter());
            let next = self.next.take();
            if next.is_some() || blocks.len() > 0 {
                self.outer.push((next, blocks));
            }
        }
    }
}

impl Iterator for Walk<'_> {
    type Item = Op;

    #[inline(always)]
    fn next(&mut self) -> Option<Op> {
        let op = self.next.or_else(|| self.next_block())?;
        self.next = self.body.next(op);
        if !self.body.is_plain(op) {
            self.enter(op);
        }
        Some(op)
    }
}
