//! Keeping one op for each constant, at the start of its function.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{Block, Body, Context, Cursor, Op, Opcode, Traits, Type, Value};

/// The constants of one body that have been placed. It lasts only while none of them is erased.
#[derive(Default)]
pub struct Constants {
    by_value: FxHashMap<(Block, Opcode, Type, u64), Value>,
    /// The last in each block that holds any.
    last: FxHashMap<Block, Op>,
}

impl Constants {
    /// The ops that [`Self::place`] takes, in order.
    pub fn all_in(context: &Context, body: &Body) -> Vec<Op> {
        let is_constant = |&op: &Op| {
            body.operands(op).is_empty()
                && context.traits(body.opcode(op)).contains(Traits::CONSTANT)
                && body.attrs(op).is_empty()
        };
        body.walk(Body::ROOT).filter(is_constant).collect()
    }

    /// Gives the value of an equal constant, which should replace this one, or else moves it behind the others.
    pub fn place(&mut self, context: &Context, body: &mut Body, op: Op) -> Option<Value> {
        let (home, result) = (home(context, body, op), body.result(op, 0));
        match self.by_value.entry((home, body.opcode(op), body.ty(result), body.props(op))) {
            Entry::Occupied(known) => return Some(*known.get()),
            Entry::Vacant(slot) => slot.insert(result),
        };
        let at =
            self.last.insert(home, op).map_or(Cursor::start(body, home), |last| Cursor::after(body, last));
        if at != Cursor::Before(op) {
            body.move_to(op, at);
        }
        None
    }
}

/// The entry of the outermost region that an op can be moved to. An unregistered op may be isolated from above.
fn home(context: &Context, body: &Body, mut op: Op) -> Block {
    let is_open = |&parent: &Op| !context.traits(body.opcode(parent)).contains(Traits::UNREGISTERED);
    while let Some(parent) = body.parent_of(op).filter(is_open) {
        op = parent;
    }
    body.blocks(body.region_of(body.block_of(op).expect("the constant is in a block")))[0]
}
