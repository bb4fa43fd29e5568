//! The ops of MLIR's `affine` dialect that compute an index.

use waveloom_core::dialect::Dialect;
use waveloom_core::text::{CustomSyntax, OperationState, Parser, Printer};
use waveloom_core::{AffineMap, AttrData, Body, Context, Op, Result, Type, bail};

waveloom_core::include_loom!("affine");

const MAP: &str = "map";

pub fn dialect() -> Dialect {
    let mut dialect = declared().with_verifier(&[APPLY, MIN, MAX], verify);
    dialect.is_partial = true;
    [APPLY, MIN, MAX]
        .into_iter()
        .fold(dialect, |dialect, op| dialect.with_interface(op, CustomSyntax { parse, print }))
}

/// `None` only for an op that does not verify.
pub fn map_of<'c>(context: &'c Context, body: &Body, op: Op) -> Option<&'c AffineMap> {
    match body.attrs(op).data(context, MAP)? {
        AttrData::AffineMap(map) => Some(map),
        _ => None,
    }
}

fn verify(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, given) = (body.loc(op), body.operands(op).len());
    let Some(map) = map_of(context, body, op) else { bail!(loc, "'{MAP}' must be an affine map") };
    let wanted = map.dimensions as usize + map.symbols as usize;
    if given != wanted {
        bail!(loc, "the map takes {wanted} operands, not {given}");
    }
    match map.results.len() {
        0 => bail!(loc, "the map must have a result"),
        2.. if body.opcode(op) == APPLY => bail!(loc, "the map must have only one result"),
        _ => Ok(()),
    }
}

/// `#map(%dimensions)[%symbols]`
fn parse(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (context, loc, map) = (parser.context, parser.loc(), parser.attribute()?);
    parser.expect("(")?;
    let mut operands = parser.operands()?;
    parser.expect(")")?;
    match context.attr_data(map) {
        AttrData::AffineMap(map) if map.dimensions as usize == operands.len() => {}
        _ => bail!(loc, "expected an affine map of {} dimensions", operands.len()),
    }
    if parser.eat("[") {
        operands.extend(parser.operands()?);
        parser.expect("]")?;
    }
    parser.resolve_all(&operands, &vec![Type::INDEX; operands.len()], loc, &mut op.operands)?;
    op.attrs.insert(context, MAP, map);
    op.types.push(Type::INDEX);
    parser.optional_attributes(op)
}

fn print(printer: &mut Printer, op: Op) {
    let (context, body) = (printer.context, printer.body);
    let count = map_of(context, body, op).map_or(0, |map| map.dimensions as usize);
    let (dimensions, symbols) = body.operands(op).split_at(count.min(body.operands(op).len()));
    body.attrs(op).get(context, MAP).into_iter().for_each(|map| printer.attribute(map));
    printer.raw("(");
    printer.values(dimensions.iter().copied());
    printer.raw(")");
    if !symbols.is_empty() {
        printer.raw("[");
        printer.values(symbols.iter().copied());
        printer.raw("]");
    }
    printer.optional_attributes(op, &[MAP]);
}
