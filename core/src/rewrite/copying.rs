//! Copying the ops that a conversion does not rewrite.

use smallvec::SmallVec;

use super::{Conversion, Converter, Legality, Parts};
use crate::dialect::{Arity, FieldKind, TypeClass, TypeConstraint, ValueDef};
use crate::transform::Branch;
use crate::{Block, Build, Node, Op, Opcode, Result, Traits, Type, Value, bail, builtin};

impl<'a, C: Conversion<'a>> Converter<'a, C> {
    /// Copies an op with its attributes, edges and regions, and with its own types or converted ones.
    #[inline]
    pub fn copy(&mut self, op: Op, retype: bool) -> Result<()> {
        self.copy_as(op, self.source.opcode(op), retype)
    }

    /// As [`Self::copy`], with the opcode of another op that has the same parts.
    #[inline]
    pub fn copy_as(&mut self, op: Op, opcode: Opcode, retype: bool) -> Result<()> {
        self.copy_op(op, opcode, retype).map(drop)
    }

    pub(super) fn copy_op(&mut self, op: Op, opcode: Opcode, retype: bool) -> Result<Op> {
        let source = self.source;
        if let Some(unit) = source.unit(op) {
            return Ok(self.target.insert_unit(unit.clone(), self.at));
        }
        let operands: Parts = match retype {
            true => self.all_parts(source.operands(op)),
            false => source.operands(op).iter().map(|&operand| self.restored(operand)).collect(),
        };
        let new = self.with_edges_of(op, |this| {
            let types =
                if retype { this.convert_types(source.results(op))? } else { source.result_types(op) };
            let mut node = Node { opcode, operands: &operands, ..source.node(op, &types) };
            if retype && this.round.is_some() {
                this.check_constant(op, &types)?;
                node.props = this.resized_segments(op)?;
            }
            Ok(if this.round.is_some() { this.emit(node) } else { this.op(node) })
        })?;
        if !source.is_plain(op) {
            *self.target.attrs_mut(new) = source.attrs(op).clone();
            let outer = self.at;
            for &region in source.regions(op) {
                let target = self.target.add_region(new);
                match retype {
                    true => self.convert_region(region, target)?,
                    false => self.convert_region_as(region, target, &Self::keep_signature)?,
                }
            }
            self.at = outer;
        }

        let results: Parts = self.target.results(new).collect();
        match retype {
            true => self.map_each(source.results(op), &results)?,
            false => source.results(op).zip(results).try_for_each(|(old, new)| self.map_kept(old, new))?,
        }
        Ok(new)
    }

    /// A constant is copied as bits, which stand for the same number only in an integer type of the same width.
    fn check_constant(&self, op: Op, types: &[Type]) -> Result<()> {
        let (context, source) = (self.context, self.source);
        let holds_one =
            context.op_def(source.opcode(op)).fields.iter().any(|it| it.kind == FieldKind::Constant);
        let is_integer = |ty: Type| ty.is_int() || ty == Type::INDEX;
        match (&*source.result_types(op), types) {
            (&[old], &[new]) if is_integer(old) && is_integer(new) && old.width() == new.width() => Ok(()),
            (old, new) if holds_one && old != new => {
                bail!(
                    source.loc(op),
                    "a constant of '{}' cannot be retyped: write a rule for it",
                    context.display(old[0])
                )
            }
            _ => Ok(()),
        }
    }

    /// An op's properties, with the sizes that its lists of operands have once they are converted.
    fn resized_segments(&self, op: Op) -> Result<u64> {
        let (source, def) = (self.source, self.context.op_def(self.source.opcode(op)));
        let (operands, props) = (source.operands(op), source.props(op));
        let Some(segments) = def.segments() else { return Ok(props) };
        let size = |index| self.all_parts(&operands[segments.range(operands.len(), props, index)]).len();
        match segments.pack(&(0..def.operands.len()).map(size).collect::<Vec<_>>()) {
            Some(sizes) => Ok(props & !segments.mask() | sizes),
            None => bail!(source.loc(op), "the converted operands do not fit the op's lists"),
        }
    }

    /// The signature of a region whose op keeps its types.
    pub(super) fn keep_signature(&mut self, entry: Block) -> Result<()> {
        self.parent_keeps_types = true;
        self.keep_arguments(entry);
        self.map_kept_arguments(entry)
    }

    /// Whether an unregistered op that keeps its types leads to a block. Any of its operands may become an argument.
    pub(super) fn is_entered_blindly(&self, block: Block) -> bool {
        self.source.incoming(block).iter().map(|&edge| self.source.edge_op(edge)).any(|op| {
            self.context.traits(self.source.opcode(op)).contains(Traits::UNREGISTERED)
                && matches!(C::legality(self, op), Legality::Legal | Legality::Unknown)
        })
    }

    /// Gives an old block's new one the same arguments.
    pub(super) fn keep_arguments(&mut self, block: Block) {
        for &old in self.source.args(block) {
            self.target.add_arg_at(self.block(block), self.source.ty(old), self.source.value_loc(old));
        }
    }

    /// Maps the arguments that were kept, with the cursor at the start of their block.
    pub(super) fn map_kept_arguments(&mut self, block: Block) -> Result<()> {
        let kept = Parts::from_slice(self.target.args(self.block(block)));
        self.source.args(block).iter().zip(kept).try_for_each(|(&old, new)| self.map_kept(old, new))
    }

    /// Whether some type of an op changes, and its declaration admits any type wherever one does.
    #[inline(never)]
    pub(super) fn admits_converted_types(&self, op: Op) -> Result<bool> {
        let (source, opcode) = (self.source, self.source.opcode(op));
        let def = self.context.op_def(opcode);
        let leaves_parent = def.traits.contains(Traits::TERMINATOR) && source.edges(op).is_empty();
        if def.traits.contains(Traits::UNREGISTERED)
            || opcode == builtin::UNREALIZED_CONVERSION_CAST
            || leaves_parent && self.parent_keeps_types
            // A switch's cases have the type of its operand.
            || self.context.interface::<Branch>(opcode).is_some()
        {
            return Ok(false);
        }
        let (results, mut changes): (SmallVec<[Value; 4]>, _) = (source.results(op).collect(), false);
        let (operands, props) = (source.operands(op), source.props(op));
        if !def.operands_fit(operands.len(), props) || !ValueDef::fits(&def.results, results.len()) {
            return Ok(false);
        }
        let operands = (0..def.operands.len())
            .map(|index| (&def.operands[index], &operands[def.operand_range(operands.len(), props, index)]));
        let results = (0..def.results.len()).map(|index| {
            (&def.results[index], &results[ValueDef::range(&def.results, results.len(), index)])
        });
        for (value_def, values) in operands.chain(results) {
            for &value in values {
                let types = C::convert_type(self, value)?;
                if *types == [source.ty(value)] {
                    continue;
                }
                let is_free = matches!(def.bound(&value_def.ty), TypeConstraint::Class(it) if it.contains(TypeClass::ANY));
                if !is_free || types.len() != 1 && value_def.arity != Arity::Variadic {
                    return Ok(false);
                }
                changes = true;
            }
        }
        Ok(changes)
    }
}
