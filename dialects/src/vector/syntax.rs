//! The custom forms that leave out a type or an attribute which follows from the rest.

use waveloom_core::text::{CustomSyntax, OperationState, Parser, Printer};
use waveloom_core::{AffineMap, AffineTerm, Attr, AttrData, Context, Op, Result, Type, bail};

use super::{Access, ShuffleOp, TRANSFER_READ};

/// `%source : type`
pub(super) const TO_ELEMENTS: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let source = parser.operand()?;
        parser.optional_attributes(op)?;
        parser.expect(":")?;
        let (loc, ty) = (parser.loc(), parser.ty()?);
        op.operands.push(parser.resolve(source, ty)?);
        let Some(count) = parser.context.element_count(ty).filter(|&count| count <= Type::MAX_LANES.into())
        else {
            bail!(loc, "expected a vector of at most {} elements", Type::MAX_LANES);
        };
        op.types.resize(count as usize, parser.context.element_type(ty));
        Ok(())
    },
    print: |printer, op| {
        printer.value(printer.body.operands(op)[0]);
        print_types(printer, op, &[]);
    },
};

/// `%v1, %v2 [0, 2] : type, type`
pub(super) const SHUFFLE: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let (context, operands, mut mask) = (parser.context, parser.operands()?, Vec::new());
        parser.delimited("[", "]", |parser| parser.integer().map(|row: i64| mask.push(row as u64)))?;
        parser.optional_attributes(op)?;
        parser.expect(":")?;
        let (loc, types) = (parser.loc(), parser.types()?);
        if mask.is_empty() || !context.is_any_vector(types[0]) {
            bail!(op.loc, "a shuffle takes one row or more of two vectors");
        }
        op.types.push(shuffled(context, types[0], mask.len()));
        op.attrs.set(context, "mask", AttrData::DenseArray { element: Type::I64, bits: mask.into() });
        parser.resolve_all(&operands, &types, loc, &mut op.operands)
    },
    print: |printer, op| {
        printer.values(printer.body.operands(op).iter().copied());
        printer.raw(" [");
        printer.mixed_list(ShuffleOp(op).mask(printer.context, printer.body), []);
        printer.raw("]");
        print_types(printer, op, &["mask"]);
    },
};

/// `%base[%i], %padding, %mask : base, vector` or `%vector, %base[%i], %mask : vector, base`
pub(super) const TRANSFER: CustomSyntax = CustomSyntax { parse: parse_transfer, print: print_transfer };

/// The type of so many rows of a vector.
pub(super) fn shuffled(context: &Context, source: Type, rows: usize) -> Type {
    let rest = context.vector_dimensions(source).into_iter().skip(1);
    let dimensions: Vec<_> = [(rows as u64, false)].into_iter().chain(rest).collect();
    context.vector_type(&dimensions, context.element_type(source))
}

fn print_types(printer: &mut Printer, op: Op, elided: &[&str]) {
    printer.optional_attributes(op, elided);
    printer.token(":");
    printer.types_of(printer.body.operands(op).iter().copied());
}

/// What a transfer's attributes are unless they are written: the last dimensions, and none known to be in bounds.
fn transfer_defaults(
    context: &Context,
    base: Type,
    vector: Type,
    map: Option<Attr>,
) -> [(&'static str, Attr); 2] {
    let rank = |ty| context.shape(ty).map_or(0, |shape| shape.len() as u32);
    let results = rank(vector).saturating_sub(rank(context.element_type(base)));
    let mut minor = AffineMap::minor_identity(rank(base), results);
    if rank(base) == 0 && results == 1 {
        minor.results = [[AffineTerm::Constant(0)].into()].into();
    }
    let count = match map.map(|map| context.attr_data(map)) {
        Some(AttrData::AffineMap(map)) => map.results.len(),
        _ => minor.results.len(),
    };
    let unknown = vec![context.attr(AttrData::Number { ty: Type::I1, bits: 0 }); count];
    [
        ("permutation_map", context.attr(AttrData::AffineMap(minor))),
        ("in_bounds", context.attr(AttrData::Array(unknown.into()))),
    ]
}

fn parse_transfer(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (context, reads, leading) = (parser.context, op.opcode == TRANSFER_READ, parser.operands()?);
    parser.expect("[")?;
    let indices = parser.operands()?;
    parser.expect("]")?;
    let trailing = if parser.eat(",") { parser.operands()? } else { Default::default() };
    parser.optional_attributes(op)?;
    parser.expect(":")?;
    let (loc, first) = (parser.loc(), parser.ty()?);
    parser.expect(",")?;
    let (base, vector) = if reads { (first, parser.ty()?) } else { (parser.ty()?, first) };
    parser.resolve_all(&leading, &[vector, base][usize::from(reads)..], loc, &mut op.operands)?;
    parser.resolve_all(&indices, &vec![Type::INDEX; indices.len()], loc, &mut op.operands)?;
    for &operand in &trailing {
        op.operands.push(parser.resolve_untyped(operand)?);
    }
    let masks = trailing.len().saturating_sub(reads.into());
    parser
        .set_segments(op, &if reads { [1, indices.len(), 1, masks] } else { [1, 1, indices.len(), masks] })?;
    op.types.extend(if reads { Some(vector) } else { context.is_tensor(base).then_some(base) });
    for (name, default) in transfer_defaults(context, base, vector, op.attrs.get(context, "permutation_map"))
    {
        if !op.attrs.has(context, name) {
            op.attrs.insert(context, name, default);
        }
    }
    Ok(())
}

fn print_transfer(printer: &mut Printer, op: Op) {
    let (context, body, reads) = (printer.context, printer.body, printer.body.opcode(op) == TRANSFER_READ);
    let (Access { base, indices, vector }, attrs) = (Access::of(body, op), body.attrs(op));
    let (leading, rest) = body.operands(op).split_at(if reads { 1 } else { 2 });
    printer.values(leading.iter().copied());
    printer.raw("[");
    printer.values(indices.iter().copied());
    printer.raw("]");
    for &operand in &rest[indices.len()..] {
        printer.raw(",");
        printer.value(operand);
    }
    let defaults =
        transfer_defaults(context, body.ty(base), body.ty(vector), attrs.get(context, "permutation_map"));
    let implied = defaults.into_iter().filter(|&(name, default)| attrs.get(context, name) == Some(default));
    printer.optional_attributes(op, &implied.map(|(name, _)| name).collect::<Vec<_>>());
    printer.token(":");
    printer.types_of(if reads { [base, vector] } else { [vector, base] });
}
