//! The custom form that a declaration cannot give.

use waveloom_core::builtin::{SYMBOL_NAME, SYMBOL_VISIBILITY};
use waveloom_core::text::{CustomSyntax, FitsCustomSyntax, OperationState, Parser, Printer};
use waveloom_core::{AttrData, Op, Result, bail};

use super::GlobalOp;

/// `"private" constant @name : type = dense<..>`, or `= uninitialized`, or with no value.
pub(super) const GLOBAL: CustomSyntax = CustomSyntax { parse: parse_global, print: print_global };

/// The elements are read as a tensor without an encoding.
pub(super) const FITS_GLOBAL: FitsCustomSyntax = FitsCustomSyntax(|context, body, op| {
    let own = GlobalOp(op).initial_value(context, body).and_then(|value| context.attr_data(value).ty());
    own.is_none_or(|ty| {
        context.shape(ty).is_some_and(|shape| ty == context.tensor_type(&shape, context.element_type(ty)))
    })
});

fn parse_global(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let context = parser.context;
    if parser.peek() == b'"' {
        op.attrs.set_string(context, SYMBOL_VISIBILITY, parser.string()?);
    }
    parser.flag(op, "constant", "constant");
    parser.symbol_name(op)?;
    parser.expect(":")?;
    let (loc, ty) = (parser.loc(), parser.ty()?);
    let Some(shape) = context.shape(ty) else { bail!(loc, "a global is a memref of static shape") };
    op.attrs.set(context, "type", AttrData::Type(ty));
    if parser.eat("=") {
        let value = match parser.eat("uninitialized") {
            true => context.attr(AttrData::Unit),
            false => parser.elements_of(context.tensor_type(&shape, context.element_type(ty)))?,
        };
        op.attrs.insert(context, "initial_value", value);
    }
    parser.optional_attributes(op)
}

fn print_global(printer: &mut Printer, op: Op) {
    let (context, body, view) = (printer.context, printer.body, GlobalOp(op));
    view.sym_visibility(context, body).into_iter().for_each(|visibility| printer.attribute(visibility));
    if view.constant(body) {
        printer.token("constant");
    }
    printer.symbol(body.attrs(op).string(context, SYMBOL_NAME).unwrap_or_default());
    printer.token(":");
    view.r#type(context, body).into_iter().for_each(|ty| printer.attribute(ty));
    if let Some(value) = view.initial_value(context, body) {
        printer.token("=");
        match context.attr_data(value) {
            AttrData::Unit => printer.token("uninitialized"),
            _ => printer.elements(value),
        }
    }
    printer.optional_attributes(op, &[SYMBOL_NAME, SYMBOL_VISIBILITY, "type", "initial_value", "constant"]);
}
