//! Where ops go: at the end of the current block, or once for the whole function if they are constant.

use rustc_hash::FxHashMap;
use waveloom_core::{AttrData, Block, Body, Build, Context, Cursor, Loc, Node, Op, Opcode, Type, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Access};

/// Few functions have more that differ.
const USUAL_CONSTANTS: usize = 100;

pub struct Emitter<'a> {
    context: &'a Context,
    pub body: Body,
    pub entry: Block,
    pub block: Block,
    /// The blocks that have been started, in the order of the text.
    pub order: Vec<Block>,
    pub loc: Loc,
    /// Past the name of the instruction's result, which is not that of its constants.
    pub constant_loc: Loc,
    /// Set while a constant expression is being read.
    pub in_constant: bool,
    constants: FxHashMap<Constant, Value>,
    /// The constants open the entry block, and end with this one.
    last_constant: Option<Op>,
}

#[derive(PartialEq, Eq, Hash)]
struct Constant {
    opcode: Opcode,
    props: u64,
    ty: Type,
    /// Their numbers, or `u32::MAX` for none. A tuple hashes quicker than an array.
    operands: (u32, u32, u32),
}

impl<'a> Emitter<'a> {
    /// With room for about so many instructions, and their constants.
    pub fn new(context: &'a Context, instructions: usize) -> Emitter<'a> {
        let constants = instructions / 4;
        let mut body = Body::with_capacity(instructions + constants);
        let entry = body.add_block(Body::ROOT);
        Emitter {
            context,
            body,
            entry,
            block: entry,
            order: vec![entry],
            loc: Loc::UNKNOWN,
            constant_loc: Loc::UNKNOWN,
            in_constant: false,
            constants: FxHashMap::with_capacity_and_hasher(
                constants.min(USUAL_CONSTANTS),
                Default::default(),
            ),
            last_constant: None,
        }
    }

    pub fn start_block(&mut self, block: Block) {
        self.block = block;
        self.order.push(block);
    }

    /// Hands over the body, with only the blocks that are `reachable` and the constants that are used.
    pub fn finish(&mut self, reachable: impl Fn(Block) -> bool) -> Body {
        let Emitter { mut body, mut order, mut last_constant, .. } =
            std::mem::replace(self, Emitter::new(self.context, 0));
        order.retain(|&block| reachable(block));
        body.set_blocks(Body::ROOT, order);
        while let Some(op) = last_constant {
            last_constant = body.previous(op);
            if !body.is_used(body.result(op, 0)) {
                body.erase(op);
            }
        }
        body
    }

    #[inline(never)]
    fn constant(&mut self, node: Node<'_>) -> Value {
        let operand = |index: usize| node.operands.get(index).map_or(u32::MAX, |value| value.as_u32());
        let operands = (operand(0), operand(1), operand(2));
        let key = Constant { opcode: node.opcode, props: node.props, ty: node.types[0], operands };
        *self.constants.entry(key).or_insert_with(|| {
            let at = match self.last_constant {
                Some(last) => Cursor::after(&self.body, last),
                None => Cursor::start(&self.body, self.entry),
            };
            let op = self.body.create(node, self.constant_loc);
            self.body.insert(op, at);
            self.last_constant = Some(op);
            self.body.result(op, 0)
        })
    }

    /// An op whose result has the type of its first operand.
    #[inline]
    pub fn apply(&mut self, opcode: Opcode, operands: &[Value], props: u64) -> Value {
        self.value(Node::new(opcode, operands, &[self.ty(operands[0])]).with_props(props))
    }

    /// An integer constant of the same type as a value.
    pub fn int_like(&mut self, like: Value, number: i64) -> Value {
        arith::int(self, self.ty(like), number)
    }

    /// An integer, truncated or extended by `extension` to a type.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Opcode) -> Value {
        match self.ty(value).width().cmp(&ty.width()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.value(Node::new(extension, &[value], &[ty])),
            std::cmp::Ordering::Greater => arith::trunci(self, value, ty),
        }
    }

    /// The address if the value is a pointer; otherwise the value.
    pub fn as_integer(&mut self, value: Value) -> Value {
        match cfg::without_pointers(self.ty(value)) {
            ty if ty == self.ty(value) => value,
            ty => cfg::ptr_to_int(self, value, ty),
        }
    }

    /// A vector with these lanes; a single one stands for all.
    pub fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let mut vector = cfg::poison(self, ty);
        for (index, &lane) in (0..ty.lanes()).zip(lanes.iter().cycle()) {
            let index = arith::int(self, Type::I32, index.into());
            vector = cfg::insert(self, vector, lane, index);
        }
        vector
    }

    /// A pointer moved by a constant number of bytes, which wraps like an address.
    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let ty = cfg::without_pointers(self.ty(pointer));
        if bytes << (64 - ty.width()) == 0 {
            return pointer;
        }
        let bytes = arith::int(self, ty, bytes as i64);
        cfg::ptr_add(self, pointer, bytes, 1)
    }

    /// The address of a part of an access, and how that part is accessed.
    #[inline]
    pub fn part_of(&mut self, address: Value, access: Access, offset: u64) -> (Value, Access) {
        if offset == 0 {
            return (address, access);
        }
        (self.offset(address, offset), aligned_within(access, offset))
    }

    /// A dense array attribute.
    pub fn ints(&self, element: Type, bits: Box<[u64]>) -> waveloom_core::Attr {
        self.context.attr(AttrData::DenseArray { element, bits })
    }
}

/// The access at any multiple of `step` bytes from the given one.
pub fn aligned_within(access: Access, step: u64) -> Access {
    Access { align: 1 << (u64::from(access.align) | step).trailing_zeros(), ..access }
}

impl Build for Emitter<'_> {
    #[inline]
    fn context(&self) -> &Context {
        self.context
    }

    #[inline]
    fn body(&self) -> &Body {
        &self.body
    }

    #[inline]
    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        (self.context, &mut self.body)
    }

    fn op(&mut self, node: Node<'_>) -> Op {
        self.body.create_at(node, self.loc, Cursor::End(self.block))
    }

    #[inline]
    fn value(&mut self, node: Node<'_>) -> Value {
        if self.in_constant
            || matches!(node.opcode, arith::CONSTANT | cfg::UNDEF | cfg::POISON | cfg::ADDRESS_OF)
        {
            return self.constant(node);
        }
        let op = self.op(node);
        self.body.result(op, 0)
    }
}
