//! The values that have been computed ahead of a row of guards, whose tests often repeat each other.

use rustc_hash::FxHashMap;
use waveloom_core::{Body, Context, Op, Opcode, Type, Value};

use crate::jumps::Values;
use crate::meld::is_speculable;

#[derive(Default)]
pub(super) struct Numbering(FxHashMap<(Opcode, u64, Type, Values), Value>);

impl Numbering {
    /// Replaces a value with an earlier one that is the same. Each value must be dominated by those before it.
    pub fn reuse(&mut self, context: &Context, body: &mut Body, value: Value) -> Value {
        let is_simple =
            |&op: &Op| is_speculable(context, body, op) && body.is_plain(op) && body.results(op).len() == 1;
        let Some(op) = body.defining_op(value).filter(is_simple) else { return value };
        let key = (body.opcode(op), body.props(op), body.ty(value), body.operands(op).into());
        let first = *self.0.entry(key).or_insert(value);
        if first != value {
            body.replace_all_uses(value, first);
        }
        first
    }
}
