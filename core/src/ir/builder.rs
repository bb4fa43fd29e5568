//! Building ops. Each op's generated builder function works on anything that implements [`Build`].

use crate::{Attr, Block, Body, Context, Loc, Op, Opcode, Props, Type, Value};

/// A description of an op, which need not exist: what a builder takes and what a rule matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node<'a> {
    pub opcode: Opcode,
    pub operands: &'a [Value],
    /// The types of the results.
    pub types: &'a [Type],
    pub props: u64,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn new(opcode: Opcode, operands: &'a [Value], types: &'a [Type]) -> Node<'a> {
        Node { opcode, operands, types, props: 0 }
    }

    #[inline]
    pub fn with_props(self, props: impl Props) -> Node<'a> {
        Node { props: props.pack(), ..self }
    }
}

/// A place between ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    End(Block),
    Before(Op),
}

impl Cursor {
    pub fn start(body: &Body, block: Block) -> Cursor {
        body.first_op(block).map_or(Cursor::End(block), Cursor::Before)
    }

    pub fn after(body: &Body, op: Op) -> Cursor {
        body.next(op)
            .map_or_else(|| Cursor::End(body.block_of(op).expect("the op is in a block")), Cursor::Before)
    }

    /// Before the block's last op.
    pub fn before_terminator(body: &Body, block: Block) -> Cursor {
        body.last_op(block).map_or(Cursor::End(block), Cursor::Before)
    }
}

/// Somewhere to build ops: a plain [`Builder`], or a rewriter that also folds and legalises them.
pub trait Build {
    fn context(&self) -> &Context;
    fn body(&self) -> &Body;
    /// The context beside the body, for changes that need both.
    fn context_and_body(&mut self) -> (&Context, &mut Body);

    /// Makes exactly this op and inserts it.
    fn op(&mut self, node: Node<'_>) -> Op;

    /// The value of a node with one result. It may come from other ops, or from one that is already there.
    #[inline]
    fn value(&mut self, node: Node<'_>) -> Value {
        let op = self.op(node);
        self.body().result(op, 0)
    }

    #[inline]
    fn body_mut(&mut self) -> &mut Body {
        self.context_and_body().1
    }

    fn set_attr(&mut self, op: Op, name: &str, attr: Attr) {
        let (context, body) = self.context_and_body();
        body.attrs_mut(op).insert(context, name, attr);
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.body().ty(value)
    }
}

/// Inserts ops at a cursor, all with one location.
pub struct Builder<'a> {
    pub context: &'a Context,
    pub body: &'a mut Body,
    pub at: Cursor,
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a Context, body: &'a mut Body, at: Cursor, loc: Loc) -> Builder<'a> {
        Builder { context, body, at, loc }
    }

    /// Adds an argument to a block, with the builder's location.
    pub fn add_arg(&mut self, block: Block, ty: Type) -> Value {
        self.body.add_arg_at(block, ty, self.loc)
    }

    /// Builds in front of an op, with its location.
    pub fn before(context: &'a Context, body: &'a mut Body, op: Op) -> Builder<'a> {
        Builder { context, loc: body.loc(op), body, at: Cursor::Before(op) }
    }
}

impl Build for Builder<'_> {
    #[inline]
    fn context(&self) -> &Context {
        self.context
    }

    #[inline]
    fn body(&self) -> &Body {
        self.body
    }

    #[inline]
    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        (self.context, self.body)
    }

    #[inline]
    fn op(&mut self, node: Node<'_>) -> Op {
        self.body.create_at(node, self.loc, self.at)
    }
}
