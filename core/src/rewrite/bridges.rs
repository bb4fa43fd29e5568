//! Where a value's old type meets its new ones.
//!
//! The ops that only adapt types are glue, which stays only if something uses it. Some glue is final: what
//! [`Conversion::materialize`] builds around a legal op. The rest is bridges: casts around an op that a rewrite built
//! with old types, which the next round of [`lower`](super::lower) takes away again.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conversion, Converter, Parts, Types};
use crate::builtin::UNREALIZED_CONVERSION_CAST;
use crate::{Block, Node, Op, Result, Traits, Type, Value, bail};

#[derive(Default)]
pub(super) struct Glue {
    /// Ops of the new body in the order of their making, each with whether it is final.
    pub ops: Vec<(Op, bool)>,
    /// The copies of old values that kept their types though those convert.
    kept: FxHashMap<Value, Value>,
    /// The new blocks, other than entries, whose arguments kept their types.
    pub kept_blocks: FxHashSet<Block>,
}

impl<'a, C: Conversion<'a>> Converter<'a, C> {
    /// Inserts a `builtin.unrealized_conversion_cast`.
    pub fn cast(&mut self, values: &[Value], types: &[Type]) -> Parts {
        let cast = self.emit(Node::new(UNREALIZED_CONVERSION_CAST, values, types));
        self.target.results(cast).collect()
    }

    /// An old value with its old type, for an op that is to be converted in turn.
    #[inline(never)]
    pub fn original(&mut self, value: Value) -> Value {
        self.with_old_type(value, Self::bridge)
    }

    /// New values with converted types, whether they have those already or have old ones.
    pub fn converted(&mut self, values: &[Value]) -> Result<Parts> {
        let mut all = Parts::new();
        for &value in values {
            let (body, ty) = (&self.target, self.target.ty(value));
            let types = self.state.map_type(self.context, ty)?;
            let is_from_parts = |&op: &Op| {
                body.opcode(op) == UNREALIZED_CONVERSION_CAST
                    && body.results(op).len() == 1
                    && self.types_of(body.operands(op)) == types
            };
            match body.defining_op(value).filter(is_from_parts) {
                _ if *types == [ty] => all.push(value),
                Some(cast) => all.extend_from_slice(body.operands(cast)),
                None => all.extend(self.bridge(&[value], &types)),
            }
        }
        Ok(all)
    }

    /// Maps all the results of the op that is being converted. The values have converted types, or the old ones.
    pub fn replace(&mut self, values: &[Value]) -> Result<()> {
        let (source, op) = (self.source, self.current.expect("an op is being converted"));
        let wanted = self.convert_types(source.results(op))?;
        let values = if self.types_of(values) == wanted { values.into() } else { self.converted(values)? };
        let given = self.types_of(&values);
        if given != wanted {
            let list = |types: Types| {
                types.iter().map(|&ty| self.context.display(ty)).collect::<Vec<_>>().join(", ")
            };
            let (name, given, wanted) = (self.context.op_name(source.opcode(op)), list(given), list(wanted));
            bail!(
                source.loc(op),
                "the replacement of '{name}' is ({given}), but its results become ({wanted})"
            );
        }
        self.map_each(source.results(op), &values)
    }

    pub(super) fn types_of(&self, values: &[Value]) -> Types {
        values.iter().map(|&value| self.target.ty(value)).collect()
    }

    /// An old value with its old type, for a legal op.
    #[inline]
    pub(super) fn restored(&mut self, value: Value) -> Value {
        self.with_old_type(value, Self::materialize)
    }

    /// Maps an old value whose copy has kept its type.
    #[inline]
    pub(super) fn map_kept(&mut self, old: Value, new: Value) -> Result<()> {
        let types = C::convert_type(self, old)?;
        if *types == [self.source.ty(old)] {
            self.map(old, &[new]);
        } else {
            let parts = self.materialize(&[new], &types);
            self.map(old, &parts);
            self.glue.kept.insert(old, new);
        }
        Ok(())
    }

    #[inline]
    fn with_old_type(&mut self, value: Value, adapt: fn(&mut Self, &[Value], &[Type]) -> Parts) -> Value {
        let ty = self.source.ty(value);
        match *self.parts(value) {
            [part] if self.target.ty(part) == ty => part,
            _ if let Some(&kept) = self.glue.kept.get(&value) => kept,
            ref parts => {
                let parts = Parts::from_slice(parts);
                adapt(self, &parts, &[ty])[0]
            }
        }
    }

    fn bridge(&mut self, values: &[Value], types: &[Type]) -> Parts {
        self.as_glue(false, |converter| converter.cast(values, types))
    }

    fn materialize(&mut self, values: &[Value], types: &[Type]) -> Parts {
        self.as_glue(true, |converter| C::materialize(converter, values, types))
    }

    fn as_glue<T>(&mut self, is_final: bool, build: impl FnOnce(&mut Self) -> T) -> T {
        let (first, built) = (self.target.op_count(), build(self));
        self.glue.ops.extend((first..self.target.op_count()).map(|index| (Op::new(index), is_final)));
        built
    }

    /// Copies an op that no later round may convert.
    pub(super) fn copy_as_final(&mut self, op: Op) -> Result<()> {
        let new = self.copy_op(op, self.source.opcode(op), false)?;
        self.glue.ops.push((new, true));
        Ok(())
    }

    /// Drops a cast whose two sides convert to the same types, and says whether the op is one.
    pub(super) fn drop_cast(&mut self, op: Op) -> Result<bool> {
        let source = self.source;
        if source.opcode(op) != UNREALIZED_CONVERSION_CAST {
            return Ok(false);
        }
        let parts = self.all_parts(source.operands(op));
        if self.types_of(&parts) != self.convert_types(source.results(op))? {
            return Ok(false);
        }
        self.map_each(source.results(op), &parts).map(|()| true)
    }

    pub(super) fn remove_unused_glue(&mut self) {
        let (context, body) = (self.context, &mut self.target);
        // Users are made later than what they use.
        self.glue.ops.sort_unstable();
        for &(op, _) in self.glue.ops.iter().rev() {
            if body.block_of(op).is_some()
                && context.traits(body.opcode(op)).contains(Traits::PURE)
                && body.results(op).all(|result| !body.is_used(result))
            {
                body.erase(op);
            }
        }
        self.glue.ops.retain(|&(op, _)| body.block_of(op).is_some());
    }
}
