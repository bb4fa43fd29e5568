//! Changing a [`Body`]. Every method keeps the use lists and the incoming edges right.

use std::mem::replace;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::body::{
    ARGUMENT, ArgumentData, BlockData, Counts, EdgeData, Extra, OpData, RegionData, Span, Tail, UseLink,
    ValueData,
};
use super::list::List;
use crate::{
    Attributes, Block, Body, Cursor, Edge, Loc, Node, Op, Opcode, Region, Type, Unit, Use, Value, builtin,
};

/// Ops.
impl Body {
    /// Makes an op that is in no block yet.
    #[inline]
    pub fn create(&mut self, node: Node<'_>, loc: Loc) -> Op {
        self.add_op(&node, loc, None)
    }

    /// Makes an op at a place.
    #[inline]
    pub fn create_at(&mut self, node: Node<'_>, loc: Loc, at: Cursor) -> Op {
        self.add_op(&node, loc, Some(at))
    }

    /// Every pass builds ops, and one copy of this stays in the cache.
    #[inline(never)]
    fn add_op(&mut self, node: &Node<'_>, loc: Loc, at: Option<Cursor>) -> Op {
        let op = self.ops.next_key();
        let (first_operand, first_result) =
            (self.add_uses(op, node.operands).start, self.values.len() as u32);
        for &ty in node.types {
            self.values.push(ValueData { ty, def: op.0, first_use: None.into() });
        }
        let counts = Counts { operands: node.operands.len() as u32, results: node.types.len() as u32 };
        let tail = Tail::of_counts(counts).unwrap_or_else(|| self.add_extra(counts));
        let (block, previous, next) = at.map(|at| self.make_way(op, at)).unwrap_or_default();
        let Node { opcode, props, .. } = *node;
        self.ops.push(OpData { props, opcode, loc, block, previous, next, first_operand, first_result, tail })
    }

    /// Puts an op that is in no block at a place.
    pub fn insert(&mut self, op: Op, at: Cursor) {
        debug_assert!(self.block_of(op).is_none(), "{op} is already in a block");
        let place = self.make_way(op, at);
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = place;
    }

    /// Links the neighbours of a place to an op. Gives the block, the op before and the op after.
    #[inline(always)]
    fn make_way(&mut self, op: Op, at: Cursor) -> (PackedOption<Block>, PackedOption<Op>, PackedOption<Op>) {
        let (block, previous, next) = match at {
            Cursor::End(block) => (block, replace(&mut self.blocks[block].last, op.into()), None),
            Cursor::Before(next) => {
                let data = &mut self.ops[next];
                let block = data.block.expect("a cursor's op is in a block");
                (block, replace(&mut data.previous, op.into()), Some(next))
            }
        };
        match previous.expand() {
            Some(previous) => self.ops[previous].next = op.into(),
            None => self.blocks[block].first = op.into(),
        }
        (block.into(), previous, next.into())
    }

    /// Takes an op out of its block. It keeps its operands, and can be inserted again.
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let Some(block) = data.block.take() else { return };
        let (previous, next) = (data.previous.take(), data.next.take());
        match previous {
            Some(previous) => self.ops[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.ops[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    pub fn move_to(&mut self, op: Op, at: Cursor) {
        self.detach(op);
        self.insert(op, at);
    }

    /// Removes an op with everything inside it. The caller sees to it that nothing left uses its results.
    pub fn erase(&mut self, op: Op) {
        if !self.regions(op).is_empty() {
            let inside: Vec<Op> = self.regions(op).iter().flat_map(|&region| self.walk(region)).collect();
            inside.into_iter().for_each(|op| self.erase_alone(op));
        }
        self.erase_alone(op);
    }

    fn erase_alone(&mut self, op: Op) {
        self.detach(op);
        self.truncate_operands(op, 0);
        if !self.is_plain(op) {
            for &edge in std::mem::take(&mut self.extra_mut(op).edges).iter() {
                self.leave_target(edge);
                let args = std::mem::take(&mut self.edges[edge].args);
                self.drop_uses(args);
            }
        }
    }

    /// Makes the users of each result use the matching value instead, and erases the op.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (result, &value) in self.results(op).zip(values) {
            self.replace_all_uses(result, value);
        }
        self.erase(op);
    }

    /// Takes away an op's last result, which nothing uses.
    pub fn drop_last_result(&mut self, op: Op) {
        debug_assert!(self.results(op).next_back().is_some_and(|last| !self.is_used(last)));
        let counts = self.counts(op);
        self.set_counts(op, Counts { results: counts.results - 1, ..counts });
    }

    pub fn set_opcode(&mut self, op: Op, opcode: Opcode) {
        self.ops[op].opcode = opcode;
    }

    pub fn set_props(&mut self, op: Op, props: u64) {
        self.ops[op].props = props;
    }

    /// Sets the location of an argument, or of the op that defines a result.
    pub fn set_value_loc(&mut self, value: Value, loc: Loc) {
        match self.defining_op(value) {
            Some(op) => self.set_loc(op, loc),
            None => self.arguments[(self.values[value].def - ARGUMENT) as usize].loc = loc,
        }
    }

    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
    }

    pub fn attrs_mut(&mut self, op: Op) -> &mut Attributes {
        &mut self.extra_mut(op).attrs
    }

    fn extra_mut(&mut self, op: Op) -> &mut Extra {
        let index = self.ops[op].tail.extra().unwrap_or_else(|| {
            self.ops[op].tail = self.add_extra(self.counts(op));
            self.extras.len() - 1
        });
        &mut self.extras[index]
    }

    fn add_extra(&mut self, counts: Counts) -> Tail {
        self.extras.push(Extra { counts, ..Extra::default() });
        Tail::of_extra(self.extras.len() - 1)
    }

    #[inline]
    fn set_counts(&mut self, op: Op, counts: Counts) {
        match Tail::of_counts(counts) {
            Some(tail) if self.is_plain(op) => self.ops[op].tail = tail,
            _ => self.extra_mut(op).counts = counts,
        }
    }
}

/// Values and their uses.
impl Body {
    #[inline]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    #[inline]
    pub fn set_use(&mut self, slot: Use, value: Value) {
        self.unlink_use(slot);
        self.link_use(slot, value);
    }

    #[inline]
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        self.set_use(self.operand_uses(op).nth(index).expect("the op has that operand"), value);
    }

    /// Gives an op other operands, of any number.
    #[inline]
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        self.drop_uses(self.operand_span(op));
        self.ops[op].first_operand = self.add_uses(op, values).start;
        self.set_counts(op, Counts { operands: values.len() as u32, ..self.counts(op) });
    }

    /// Takes away all but an op's first operands.
    #[inline]
    pub fn truncate_operands(&mut self, op: Op, kept: usize) {
        let (Span { start, len }, kept) = (self.operand_span(op), kept as u32);
        self.drop_uses(Span { start: start + kept, len: len - kept });
        self.set_counts(op, Counts { operands: kept, ..self.counts(op) });
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old != new {
            while let Some(slot) = self.values[old].first_use.expand() {
                self.set_use(slot, new);
            }
        }
    }

    /// A value that no op in any block defines, to stand for one that is used before it is built.
    /// End it with [`Self::replace_all_uses`].
    pub fn placeholder(&mut self, ty: Type) -> Value {
        let op = self.create(Node::new(builtin::UNREALIZED_CONVERSION_CAST, &[], &[ty]), Loc::UNKNOWN);
        self.result(op, 0)
    }

    #[inline(always)]
    fn add_uses(&mut self, user: Op, values: &[Value]) -> Span {
        let span = Span { start: self.operands.len() as u32, len: values.len() as u32 };
        for &value in values {
            let slot = Use::new(self.links.len());
            let next = replace(&mut self.values[value].first_use, slot.into());
            self.links.push(UseLink { user, previous: None.into(), next });
            // Nothing predicts whether a use is the first, so that one writes to itself in place of a branch.
            self.links[next.expand().unwrap_or(slot).index()].previous = slot.into();
            self.links[slot.index()].previous = None.into();
            self.operands.push(value);
        }
        span
    }

    #[inline]
    fn drop_uses(&mut self, span: Span) {
        span.handles().for_each(|slot| self.unlink_use(slot));
    }

    #[inline]
    fn link_use(&mut self, slot: Use, value: Value) {
        self.operands[slot.index()] = value;
        let next = replace(&mut self.values[value].first_use, slot.into());
        let link = &mut self.links[slot.index()];
        (link.previous, link.next) = (None.into(), next);
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = slot.into();
        }
    }

    #[inline]
    fn unlink_use(&mut self, slot: Use) {
        let UseLink { previous, next, .. } = self.links[slot.index()];
        match previous.expand() {
            Some(previous) => self.links[previous.index()].next = next,
            None => self.values[self.operands[slot.index()]].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = previous;
        }
    }
}

/// Edges.
impl Body {
    /// Gives a terminator its next successor.
    pub fn add_edge(&mut self, op: Op, target: Block, args: &[Value]) -> Edge {
        let args = self.add_uses(op, args);
        let edge = self.edges.push(EdgeData { op, target, position: 0, args, capacity: args.len });
        self.enter_target(edge, target);
        self.extra_mut(op).edges.push(edge);
        edge
    }

    /// Points an edge at another block. It keeps its arguments.
    pub fn set_edge_target(&mut self, edge: Edge, target: Block) {
        self.leave_target(edge);
        self.enter_target(edge, target);
    }

    pub fn set_edge_arg(&mut self, edge: Edge, index: usize, value: Value) {
        self.set_use(self.edge_uses(edge).nth(index).expect("the edge has that argument"), value);
    }

    pub fn set_edge_args(&mut self, edge: Edge, args: &[Value]) {
        self.drop_uses(self.edges[edge].args);
        let args = self.add_uses(self.edge_op(edge), args);
        let data = &mut self.edges[edge];
        (data.args, data.capacity) = (args, args.len);
    }

    /// Passes one more argument, in amortised constant time. It may move the edge's other [`Use`]s.
    pub fn push_edge_arg(&mut self, edge: Edge, value: Value) {
        let EdgeData { op, args, capacity, .. } = self.edges[edge];
        if args.len == capacity {
            self.set_edge_args(edge, &SmallVec::<[Value; 8]>::from_slice(self.edge_args(edge)));
            let size = self.operands.len() + args.len as usize + 1;
            self.operands.resize(size, value);
            self.links.resize(size, UseLink { user: op, previous: None.into(), next: None.into() });
            self.edges[edge].capacity = 2 * args.len + 1;
        }
        let args = &mut self.edges[edge].args;
        let slot = Use::new(args.range().end);
        args.len += 1;
        self.link_use(slot, value);
    }

    fn enter_target(&mut self, edge: Edge, target: Block) {
        let (data, incoming) = (&mut self.edges[edge], &mut self.blocks[target].incoming);
        (data.target, data.position) = (target, incoming.len() as u32);
        incoming.push(edge);
    }

    fn leave_target(&mut self, edge: Edge) {
        let EdgeData { target, position, .. } = self.edges[edge];
        let incoming = &mut self.blocks[target].incoming;
        incoming.swap_remove(position as usize);
        if let Some(&moved) = incoming.get(position as usize) {
            self.edges[moved].position = position;
        }
    }
}

/// Blocks and regions.
impl Body {
    /// Adds an empty block at the end of a region.
    pub fn add_block(&mut self, region: Region) -> Block {
        let (first, last) = (None.into(), None.into());
        let block = self.blocks.push(BlockData {
            region,
            first,
            last,
            args: List::default(),
            incoming: List::default(),
        });
        self.regions[region].blocks.push(block);
        block
    }

    /// Adds an argument with no location to a block. The caller extends the incoming edges.
    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        self.add_arg_at(block, ty, Loc::UNKNOWN)
    }

    /// As [`Self::add_arg`], with the type and the location of the value that it stands for.
    pub fn add_arg_like(&mut self, block: Block, value: Value) -> Value {
        self.add_arg_at(block, self.ty(value), self.value_loc(value))
    }

    /// Adds an argument like each of another block's, and returns them all.
    pub fn add_args_like(&mut self, block: Block, other: Block) -> SmallVec<[Value; 8]> {
        (0..self.args(other).len()).map(|index| self.add_arg_like(block, self.args(other)[index])).collect()
    }

    /// As [`Self::add_arg`], with a location.
    pub fn add_arg_at(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let def = ARGUMENT + self.arguments.len() as u32;
        self.arguments.push(ArgumentData { block, position: self.args(block).len() as u32, loc });
        let value = self.values.push(ValueData { ty, def, first_use: None.into() });
        self.blocks[block].args.push(value);
        value
    }

    /// Removes the arguments that `keep` declines, from the block and from each incoming edge.
    pub fn retain_args(&mut self, block: Block, mut keep: impl FnMut(&Body, Value) -> bool) {
        let kept: SmallVec<[bool; 16]> = self.args(block).iter().map(|&arg| keep(self, arg)).collect();
        if kept.iter().all(|&kept| kept) {
            return;
        }
        let filter = |values: &[Value]| -> SmallVec<[Value; 4]> {
            values.iter().zip(&kept).filter_map(|(&value, &kept)| kept.then_some(value)).collect()
        };
        for index in 0..self.incoming(block).len() {
            let edge = self.incoming(block)[index];
            self.set_edge_args(edge, &filter(self.edge_args(edge)));
        }
        self.blocks[block].args = filter(self.args(block)).into_iter().collect();
        for (position, &arg) in self.blocks[block].args.iter().enumerate() {
            self.arguments[(self.values[arg].def - ARGUMENT) as usize].position = position as u32;
        }
    }

    /// Moves `first` and the ops after it to a new block at the end of the region.
    pub fn split_block(&mut self, first: Op) -> Block {
        let tail = self.add_block(self.region_of(self.block_of(first).expect("the op is in a block")));
        self.move_ops(first, Cursor::End(tail));
        tail
    }

    /// Moves `first` and the ops after it in its block to a place in another block.
    pub fn move_ops(&mut self, first: Op, at: Cursor) {
        let mut next = Some(first);
        while let Some(op) = next {
            next = self.next(op);
            self.move_to(op, at);
        }
    }

    /// Lays a region out anew. Blocks of the region that are left out are erased with their ops.
    pub fn set_blocks(&mut self, region: Region, order: Vec<Block>) {
        if order.len() < self.blocks(region).len() {
            // A table of all the body's blocks would make this slow for a small region of a large body.
            let mut kept = order.clone();
            kept.sort_unstable();
            let all = std::mem::take(&mut self.regions[region].blocks);
            for &block in all.iter().filter(|block| kept.binary_search(block).is_err()) {
                while let Some(op) = self.last_op(block) {
                    self.erase(op);
                }
            }
        }
        self.regions[region].blocks = order.into();
    }

    /// Makes a region that belongs to no op yet.
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Makes a region from [`Self::create_region`] an op's next region.
    pub fn attach_region(&mut self, op: Op, region: Region) {
        self.regions[region].parent = op.into();
        self.extra_mut(op).regions.push(region);
    }

    /// Gives an op its next region, empty.
    pub fn add_region(&mut self, op: Op) -> Region {
        let region = self.create_region();
        self.attach_region(op, region);
        region
    }

    /// Moves all the blocks of one region to the end of another.
    pub fn move_blocks(&mut self, from: Region, to: Region) {
        for &block in std::mem::take(&mut self.regions[from].blocks).iter() {
            self.blocks[block].region = to;
            self.regions[to].blocks.push(block);
        }
    }
}

/// Nested units.
impl Body {
    /// Nests a unit, and returns the op that holds its place.
    pub fn insert_unit(&mut self, unit: Unit, at: Cursor) -> Op {
        let node = Node::new(builtin::UNIT, &[], &[]).with_props(self.units.len() as u64);
        let op = self.create_at(node, unit.loc, at);
        self.units.push(unit);
        op
    }

    pub fn unit_mut(&mut self, op: Op) -> Option<&mut Unit> {
        let index = self.props(op) as usize;
        (self.opcode(op) == builtin::UNIT).then(|| &mut self.units[index])
    }

    /// Whether a unit was ever nested here, in constant time.
    pub fn has_held_units(&self) -> bool {
        !self.units.is_empty()
    }

    /// With those that were erased.
    pub(crate) fn held_units(&self) -> &[Unit] {
        &self.units
    }

    /// The nested units at every depth of this body, in the order in which they were inserted.
    pub fn units_mut(&mut self) -> Vec<&mut Unit> {
        let mut present = vec![false; self.units.len()];
        for op in self.walk(Body::ROOT).filter(|&op| self.opcode(op) == builtin::UNIT) {
            present[self.props(op) as usize] = true;
        }
        self.units.iter_mut().zip(present).filter_map(|(unit, present)| present.then_some(unit)).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Loc, Node, Type, builtin};

    #[test]
    fn an_op_has_any_number_of_operands_and_results() {
        for count in [1, 32_767, 32_768, 70_000] {
            let mut body = Body::new();
            let (operands, types) = (vec![body.placeholder(Type::I32); count], vec![Type::I64; count]);
            let node = |operands, types| Node::new(builtin::UNREALIZED_CONVERSION_CAST, operands, types);
            let [born, grown] =
                [node(&operands, &types), node(&[], &types[..1])].map(|node| body.create(node, Loc::UNKNOWN));
            body.set_operands(grown, &operands);
            body.add_region(grown);
            body.drop_last_result(born);
            let counts = |op| (body.operands(op).len(), body.results(op).len());
            assert_eq!([born, grown].map(counts), [(count, count - 1), (count, 1)]);
            assert_eq!(body.uses(operands[0]).count(), 2 * count);
        }
    }
}
