//! The custom form that a declaration cannot give.

use waveloom_core::Type;
use waveloom_core::text::CustomSyntax;

/// `%c, %a, %b : f32`, with the condition's type before that if it is not `i1`.
pub(super) const SELECT: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let operands = parser.operands()?;
        parser.optional_attributes(op)?;
        parser.expect(":")?;
        let (loc, first) = (parser.loc(), parser.ty()?);
        let (condition, ty) = if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
        op.types.push(ty);
        parser.resolve_all(&operands, &[condition, ty, ty], loc, &mut op.operands)
    },
    print: |printer, op| {
        let (operands, body) = (printer.body.operands(op), printer.body);
        printer.values(operands.iter().copied());
        printer.optional_attributes(op, &[]);
        printer.token(":");
        let condition = (body.ty(operands[0]) != Type::I1).then_some(operands[0]);
        printer.types_of(condition.into_iter().chain(body.results(op)));
    },
};
