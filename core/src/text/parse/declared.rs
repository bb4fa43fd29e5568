//! Reading the custom form that an op's declaration gives, and inferring the types that it leaves out.

use smallvec::SmallVec;

use super::{Operand, OperationState, Parser};
use crate::dialect::{Arity, FieldKind, OpDef, Syntax, TypeVariables};
use crate::{Result, Type, bail, builtin};

/// What has been read, each entry with the index of its declaration.
#[derive(Default)]
struct Parts<'a> {
    operands: SmallVec<[(u8, Operand<'a>); 4]>,
    operand_types: SmallVec<[(u8, Type); 4]>,
    result_types: SmallVec<[(u8, Type); 4]>,
}

fn entries<T: Copy>(list: &[(u8, T)], index: u8) -> impl Iterator<Item = T> + '_ {
    list.iter().filter(move |entry| entry.0 == index).map(|entry| entry.1)
}

impl<'a> Parser<'a> {
    pub(super) fn declared_form(&mut self, op: &mut OperationState, def: &OpDef) -> Result<()> {
        let (mut parts, mut rest) = (Parts::default(), &def.syntax[..]);
        while let [element, after @ ..] = rest {
            rest = after;
            match *element {
                Syntax::Optional(count) if !self.is_at_element(&rest[0], def) => {
                    let group;
                    (group, rest) = rest.split_at(count.into());
                    for _ in group.iter().filter(|element| matches!(element, Syntax::Region(_))) {
                        op.regions.push(self.scope.body.create_region());
                    }
                }
                _ => self.element(element, op, def, &mut parts)?,
            }
        }
        self.infer_types(op, def, &parts)
    }

    fn is_at_element(&self, element: &Syntax, def: &OpDef) -> bool {
        match *element {
            Syntax::Literal(ref text) => self.is_at(text),
            Syntax::Operand(_) => self.is_at_operand(),
            Syntax::Successor(_) => self.continues_with(b'^'),
            Syntax::Region(_) | Syntax::Dictionary => self.peek() == b'{',
            Syntax::OperandType(_) | Syntax::ResultType(_) => self.is_at_type(),
            Syntax::Field(index) if def.fields[usize::from(index)].kind == FieldKind::Bool => {
                self.is_at(&def.fields[usize::from(index)].name)
            }
            Syntax::Field(_) | Syntax::Attr(_) | Syntax::Optional(_) => {
                self.continues_with(self.peek()) && !b"\0:,{})".contains(&self.peek())
            }
        }
    }

    #[inline]
    fn element(
        &mut self,
        element: &Syntax,
        op: &mut OperationState,
        def: &OpDef,
        parts: &mut Parts<'a>,
    ) -> Result<()> {
        match *element {
            Syntax::Optional(_) => {}
            Syntax::Literal(ref text) => self.expect(text)?,
            Syntax::Dictionary if def.dictionary_needs_keyword() => {
                self.optional_attributes_with_keyword(op)?
            }
            Syntax::Dictionary => self.optional_attributes(op)?,
            Syntax::Operand(index) => match def.operands[usize::from(index)].arity {
                Arity::Variadic => parts.operands.extend(self.operands()?.into_iter().map(|it| (index, it))),
                Arity::Optional if !self.is_at_operand() => {}
                _ => parts.operands.push((index, self.operand()?)),
            },
            Syntax::OperandType(index) if def.operands[usize::from(index)].arity == Arity::One => {
                parts.operand_types.push((index, self.ty()?));
            }
            Syntax::OperandType(index) => {
                for position in 0..entries(&parts.operands, index).count() {
                    if position > 0 {
                        self.expect(",")?;
                    }
                    parts.operand_types.push((index, self.ty()?));
                }
            }
            Syntax::ResultType(index) => {
                let arity = def.results[usize::from(index)].arity;
                let mut more = arity == Arity::One || self.is_at_type();
                while more {
                    parts.result_types.push((index, self.ty()?));
                    more = arity == Arity::Variadic && self.eat_comma_before(Self::is_at_type);
                }
            }
            Syntax::Field(index) => match &def.fields[usize::from(index)] {
                field if field.kind == FieldKind::Bool => {
                    op.set_field(index.into(), field, self.eat(&field.name).into());
                }
                _ => self.field_at(op, index.into())?,
            },
            Syntax::Attr(index) => match &*def.attrs[usize::from(index)].name {
                builtin::SYMBOL_NAME => self.symbol_name(op)?,
                name => drop(op.attrs.insert(self.context, name, self.attribute()?)),
            },
            Syntax::Successor(index) => {
                let repeats = def.successor_repeats(index.into());
                let mut more = !repeats || self.peek() == b'^';
                while more {
                    self.successor(op)?;
                    more = repeats && self.eat_comma_before(|parser| parser.peek() == b'^');
                }
            }
            Syntax::Region(_) => op.regions.push(self.region(&[])?),
        }
        Ok(())
    }

    /// Resolves the operands and finds the types of the results.
    fn infer_types(&mut self, op: &mut OperationState, def: &OpDef, parts: &Parts<'a>) -> Result<()> {
        let (context, mut variables) = (self.context, TypeVariables::default());
        for &(index, ty) in &parts.operand_types {
            variables.bind(&def.operands[usize::from(index)].ty, ty);
        }
        for &(index, ty) in &parts.result_types {
            variables.bind(&def.results[usize::from(index)].ty, ty);
        }
        for (index, operand) in (0..).zip(def.operands.iter()) {
            let mut written = entries(&parts.operand_types, index);
            for name in entries(&parts.operands, index) {
                let ty = written.next().or_else(|| variables.infer(context, &operand.ty));
                let value = self.resolve_as(name, ty)?;
                if ty.is_none() && self.scope.body.defining_block(value).is_some() {
                    variables.bind(&operand.ty, self.scope.body.ty(value));
                }
                op.operands.push(value);
            }
        }
        for (index, result) in (0..).zip(def.results.iter()) {
            let before = op.types.len();
            op.types.extend(entries(&parts.result_types, index));
            if op.types.len() == before && result.arity == Arity::One {
                let Some(ty) = op.constant_type.or_else(|| variables.infer(context, &result.ty)) else {
                    bail!(
                        op.loc,
                        "the type of '{}' cannot be inferred here: use the generic form",
                        result.name
                    );
                };
                op.types.push(ty);
            }
        }
        Ok(())
    }
}
