//! An op that is isolated from above, with the body that it owns.

use crate::{Attributes, Body, Context, Loc, Op, Opcode, builtin};

/// A module, a function, or any other op with the trait `isolated`. It has one region and no operands or results.
///
/// A pass gets `&mut` of one unit, so units compile in parallel without locks. A lowering changes the opcode.
#[derive(Clone, Debug)]
pub struct Unit {
    pub opcode: Opcode,
    pub loc: Loc,
    pub attrs: Attributes,
    pub body: Body,
}

impl Unit {
    /// A unit with no blocks.
    pub fn new(opcode: Opcode, loc: Loc) -> Unit {
        Unit { opcode, loc, attrs: Attributes::default(), body: Body::new() }
    }

    /// An empty `builtin.module`.
    pub fn module(loc: Loc) -> Unit {
        let mut module = Unit::new(builtin::MODULE, loc);
        module.body.add_block(Body::ROOT);
        module
    }

    /// The symbol's name, or "" if it has none.
    pub fn name<'c>(&self, context: &'c Context) -> &'c str {
        self.attrs.string(context, builtin::SYMBOL_NAME).unwrap_or("")
    }

    /// The units directly inside this one, in order, each with the op that holds its place.
    pub fn children(&self) -> impl Iterator<Item = (Op, &Unit)> {
        self.body.ops_in(Body::ROOT).filter_map(|op| Some((op, self.body.unit(op)?)))
    }
}
