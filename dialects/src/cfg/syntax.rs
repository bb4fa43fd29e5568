//! The custom form that a declaration cannot give.

use waveloom_core::text::{CustomSyntax, FitsCustomSyntax, OperationState, Parser, Printer};
use waveloom_core::{AttrData, Op, Result, Type, bail};

/// The attribute that holds the value of each case, zero-extended.
pub(super) const CASES: &str = "cases";

pub(super) const SWITCH: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let Ok(bits) = parse_cases(parser, op)?.1.into_iter().map(u64::try_from).collect() else {
            bail!(op.loc, "a case is limited to 64 bits")
        };
        op.attrs.set(parser.context, CASES, AttrData::DenseArray { element: Type::I64, bits });
        parser.optional_attributes(op)
    },
    print: |printer, op| {
        let cases = printer.body.attrs(op).ints(printer.context, CASES).unwrap_or_default();
        print_cases(printer, op, cases.iter().map(|&case| case.into()));
        printer.optional_attributes(op, &[CASES]);
    },
};

pub(super) const FITS_SWITCH: FitsCustomSyntax = FitsCustomSyntax(|context, body, op| {
    matches!(body.attrs(op).data(context, CASES), Some(AttrData::DenseArray { element: Type::I64, .. }))
});

/// `%value : i32, [default: ^bb1, 7: ^bb2(%a : f32)]`, which `cf.switch` shares. Gives the type and each case's bits.
pub(crate) fn parse_cases(parser: &mut Parser<'_>, op: &mut OperationState) -> Result<(Type, Vec<u128>)> {
    let value = parser.operand()?;
    parser.expect(":")?;
    let (ty, mut cases) = (parser.ty()?, Vec::new());
    op.operands.push(parser.resolve(value, ty)?);
    [",", "[", "default", ":"].into_iter().try_for_each(|token| parser.expect(token))?;
    parser.successor(op)?;
    while parser.eat(",") {
        cases.push(parser.literal_of(ty)?);
        parser.expect(":")?;
        parser.successor(op)?;
    }
    parser.expect("]")?;
    Ok((ty, cases))
}

pub(crate) fn print_cases(printer: &mut Printer<'_>, op: Op, cases: impl IntoIterator<Item = u128>) {
    let (body, value) = (printer.body, printer.body.operands(op)[0]);
    printer.typed_values(&[value]);
    printer.raw(", [");
    printer.newline(1);
    printer.raw("default:");
    printer.successor(body.edges(op)[0]);
    for (case, &edge) in cases.into_iter().zip(&body.edges(op)[1..]) {
        printer.raw(",");
        printer.newline(1);
        // MLIR reads a case of `i1` only as a number.
        printer.literal_of(if body.ty(value) == Type::I1 { Type::I8 } else { body.ty(value) }, case);
        printer.raw(":");
        printer.successor(edge);
    }
    printer.newline(0);
    printer.raw("]");
}
