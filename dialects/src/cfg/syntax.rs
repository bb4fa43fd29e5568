//! The custom form that a declaration cannot give.

use waveloom_core::text::{CustomSyntax, OperationState, Parser, Printer};
use waveloom_core::{AttrData, Op, Result, Type, bail};

/// The attribute that holds the value of each case, zero-extended.
pub(super) const CASES: &str = "cases";

/// `%value : i32, [default: ^bb1, 7: ^bb2(%a : f32)]`, as for MLIR's `cf.switch`.
pub(super) const SWITCH: CustomSyntax = CustomSyntax { parse: parse_switch, print: print_switch };

fn parse_switch(parser: &mut Parser<'_>, op: &mut OperationState) -> Result<()> {
    let value = parser.operand()?;
    parser.expect(":")?;
    let (ty, mut cases) = (parser.ty()?, Vec::new());
    op.operands.push(parser.resolve(value, ty)?);
    [",", "[", "default", ":"].into_iter().try_for_each(|token| parser.expect(token))?;
    parser.successor(op)?;
    while parser.eat(",") {
        let loc = parser.loc();
        let Ok(case) = u64::try_from(parser.literal_of(ty)?) else {
            bail!(loc, "a case is limited to 64 bits")
        };
        cases.push(case);
        parser.expect(":")?;
        parser.successor(op)?;
    }
    parser.expect("]")?;
    op.attrs.set(parser.context, CASES, AttrData::DenseArray { element: Type::I64, bits: cases.into() });
    parser.optional_attributes(op)
}

fn print_switch(printer: &mut Printer<'_>, op: Op) {
    let (body, value) = (printer.body, printer.body.operands(op)[0]);
    printer.value(value);
    printer.token(":");
    printer.type_of(value);
    printer.raw(", [");
    printer.newline(1);
    printer.raw("default:");
    printer.successor(body.edges(op)[0]);
    let cases = body.attrs(op).ints(printer.context, CASES).unwrap_or_default();
    for (&case, &edge) in cases.iter().zip(&body.edges(op)[1..]) {
        printer.raw(",");
        printer.newline(1);
        printer.literal_of(body.ty(value), case.into());
        printer.raw(":");
        printer.successor(edge);
    }
    printer.newline(0);
    printer.raw("]");
    printer.optional_attributes(op, &[CASES]);
}
