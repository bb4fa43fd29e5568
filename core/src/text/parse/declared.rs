//! Reading the custom form that an op's declaration gives, and inferring the types that it leaves out.

use smallvec::SmallVec;

use super::{Operand, OperationState, Parser};
use crate::dialect::{Arity, AttrClass, FieldKind, OpDef, Sizes, Syntax, TypeVariables};
use crate::{AttrData, Result, Traits, Type, bail, builtin};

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

fn is_spacing(element: &Syntax) -> bool {
    matches!(element, Syntax::Literal(text) if matches!(text.as_bytes(), b"" | b" "))
}

impl<'a> Parser<'a> {
    pub(super) fn declared_form(&mut self, op: &mut OperationState, def: &OpDef) -> Result<()> {
        let (mut parts, mut rest) = (Parts::default(), &def.syntax[..]);
        while let [element, after @ ..] = rest {
            rest = after;
            match *element {
                Syntax::Optional(count)
                    if !self.is_at_element(&rest[usize::from(is_spacing(&rest[0]))], op, def) =>
                {
                    let group;
                    (group, rest) = rest.split_at(count.into());
                    for _ in group.iter().filter(|element| matches!(element, Syntax::Region(_))) {
                        op.regions.push(self.scope.body.create_region());
                    }
                }
                // As in MLIR, a choice in angle brackets may be written as a whole attribute.
                Syntax::Literal(ref open)
                    if self.peek() == b'#'
                        && open == "<"
                        && let [Syntax::Field(index), Syntax::Literal(_), after @ ..] = rest
                        && let field = &def.fields[usize::from(*index)]
                        && let FieldKind::Enum(choice) = field.kind =>
                {
                    let choice = &self.context.dialect(op.opcode.dialect()).enums[usize::from(choice)];
                    op.set_field((*index).into(), field, self.enum_attribute(choice)?);
                    rest = after;
                }
                _ => self.element(element, op, def, &mut parts)?,
            }
        }
        self.infer_types(op, def, &parts)?;
        if def.traits.contains(Traits::SEGMENTED) {
            let size = |index| entries(&parts.operands, index as u8).count();
            self.set_segments(op, &(0..def.operands.len()).map(size).collect::<Sizes>())?;
        }
        Ok(())
    }

    fn is_at_element(&self, element: &Syntax, op: &OperationState, def: &OpDef) -> bool {
        match *element {
            Syntax::Literal(ref text) => self.is_at(text),
            Syntax::Operand(_) => self.is_at_operand(),
            Syntax::Successor(_) => self.continues_with(b'^'),
            Syntax::Region(_) | Syntax::Dictionary => self.peek() == b'{',
            Syntax::OperandType(_) | Syntax::ResultType(_) | Syntax::Signature => self.is_at_type(),
            Syntax::Field(index) if def.fields[usize::from(index)].kind == FieldKind::Bool => {
                self.is_at(&def.fields[usize::from(index)].name)
            }
            Syntax::Field(index) if let FieldKind::Enum(choice) = def.fields[usize::from(index)].kind => {
                let choice = &self.context.dialect(op.opcode.dialect()).enums[usize::from(choice)];
                choice.cases.iter().chain([&choice.all]).any(|case| !case.is_empty() && self.is_at(case))
            }
            Syntax::Flag(_)
            | Syntax::Result(_)
            | Syntax::Field(_)
            | Syntax::Attr(_)
            | Syntax::Mixed(..)
            | Syntax::Optional(_) => self.continues_with(self.peek()) && !b"\0:,{})".contains(&self.peek()),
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
            Syntax::Literal(_) if is_spacing(element) => {}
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
            Syntax::Flag(index) => op.set_field(index.into(), &def.fields[usize::from(index)], 1),
            Syntax::Result(index) => {
                let ty = TypeVariables::default().infer(self.context, &def.results[usize::from(index)].ty);
                parts.result_types.extend(ty.map(|ty| (index, ty)));
            }
            Syntax::Attr(index) if let Some(ty) = def.attrs[usize::from(index)].class.number_type() => {
                let number = AttrData::Number { ty, bits: self.literal_of(ty)? };
                op.attrs.set(self.context, &def.attrs[usize::from(index)].name, number);
            }
            Syntax::Signature => {
                let (loc, (inputs, results)) = (self.loc(), self.signature()?);
                parts.operands.sort_by_key(|entry| entry.0);
                if inputs.len() != parts.operands.len() {
                    let (wanted, given) = (parts.operands.len(), inputs.len());
                    bail!(loc, "expected one type for each operand: {wanted} in all, not {given}");
                }
                parts.operand_types.extend(parts.operands.iter().map(|entry| entry.0).zip(inputs));
                let last = def.results.len().saturating_sub(1);
                parts
                    .result_types
                    .extend(results.iter().enumerate().map(|(at, &ty)| (at.min(last) as u8, ty)));
            }
            Syntax::Mixed(index, attr) => {
                let (operands, numbers) = self.mixed_list()?;
                parts.operands.extend(operands.into_iter().map(|operand| (index, operand)));
                op.attrs.insert(self.context, &def.attrs[usize::from(attr)].name, numbers);
            }
            Syntax::Attr(index) if let Some(element) = def.attrs[usize::from(index)].class.element() => {
                let mut bits = Vec::new();
                self.delimited("[", "]", |parser| parser.literal_of(element).map(|it| bits.push(it as u64)))?;
                let numbers = AttrData::DenseArray { element, bits: bits.into() };
                op.attrs.set(self.context, &def.attrs[usize::from(index)].name, numbers);
            }
            Syntax::Field(index) => match &def.fields[usize::from(index)] {
                field if field.kind == FieldKind::Bool => {
                    op.set_field(index.into(), field, self.eat(&field.name).into());
                }
                _ => self.field_at(op, index.into())?,
            },
            Syntax::Attr(index) => match &*def.attrs[usize::from(index)].name {
                builtin::SYMBOL_NAME => self.symbol_name(op)?,
                name if def.attrs[usize::from(index)].class == AttrClass::String && self.peek() == b'"' => {
                    op.attrs.set_string(self.context, name, self.string()?);
                }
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
            Syntax::Region(index) if def.region_repeats(index.into()) => {
                let mut more = self.peek() == b'{';
                while more {
                    op.regions.push(self.region(&[])?);
                    more = self.eat(",");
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
