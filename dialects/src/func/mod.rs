//! MLIR's `func` dialect.

use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::text::CustomSyntax;
use waveloom_core::transform::{Call, Callable};
use waveloom_core::verify::{Surroundings, VerifyInUnit, same_types};
use waveloom_core::{Body, Context, Name, Op, Props, Result, Type, TypeData, Unit, Value, bail, builtin};

waveloom_core::include_loom!("func");

pub fn dialect() -> Dialect {
    declared()
        .with_interface(FUNC, VerifyUnit(verify_function))
        .with_interface(RETURN, VerifyInUnit(|around, op| verify_return(around, op, Some(FUNC))))
        .with_interface(CALL, VerifyInUnit(verify_call))
        .with_interface(FUNC, Callable { returns: RETURN, jump: crate::cf::BR, kernel_mark: None })
        .with_interface(CALL, Call(|_, body, op| CallProps::unpack(body.props(op)).callee))
        .with_interface(CONSTANT, VerifyInUnit(verify_constant))
        .with_verifier(&[CALL_INDIRECT], verify_indirect_call)
        .with_interface(CALL_INDIRECT, INDIRECT_SYNTAX)
}

/// `%callee(%a) : (i32) -> f32`
const INDIRECT_SYNTAX: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        let callee = parser.operand()?;
        parser.expect("(")?;
        let arguments = parser.operands()?;
        parser.expect(")")?;
        parser.optional_attributes(op)?;
        parser.expect(":")?;
        let (loc, (inputs, results)) = (parser.loc(), parser.signature()?);
        op.operands.push(parser.resolve(callee, parser.context.function_type(&inputs, &results))?);
        op.types = results;
        parser.resolve_all(&arguments, &inputs, loc, &mut op.operands)
    },
    print: |printer, op| {
        let (body, view) = (printer.body, CallIndirectOp(op));
        printer.value(view.callee(body));
        printer.raw("(");
        printer.values(view.arguments(body).iter().copied());
        printer.raw(")");
        printer.optional_attributes(op, &[]);
        printer.token(":");
        printer.type_of(view.callee(body));
    },
};

fn verify_function(context: &Context, function: &Unit) -> Result<()> {
    let visibility = function.attrs.string(context, builtin::SYMBOL_VISIBILITY);
    if function.body.entry().is_none() && matches!(visibility, None | Some("public")) {
        bail!(function.loc, "a function with no body cannot be public: write 'private'");
    }
    Ok(())
}

/// Checks the op that returns from a function with this opcode, or with none from any function.
pub(crate) fn verify_return(around: &Surroundings<'_>, op: Op, function: Option<loom::Opcode>) -> Result<()> {
    let (context, unit, body) = (around.context, around.unit, &around.unit.body);
    let is_in_place = function.is_none_or(|function| unit.opcode == function) && body.parent_of(op).is_none();
    let Some((_, results)) = unit.attrs.signature(context).filter(|_| is_in_place) else {
        let function =
            function.map_or("function".into(), |function| format!("'{}'", context.op_name(function)));
        bail!(body.loc(op), "'{}' must stand directly in a {function}", context.op_name(body.opcode(op)))
    };
    let values = body.operands(op).iter().map(|&value| body.ty(value));
    same_types(
        context,
        body.loc(op),
        ("the values returned", values),
        ("the function's results", results.iter().copied()),
    )
}

/// The type of the function that an op names; `None` where the symbols are not known.
fn type_of_function(around: &Surroundings<'_>, op: Op, name: Name) -> Result<Option<Type>> {
    let Some(symbol) = around.symbols.get(name) else { return Ok(None) };
    if symbol.opcode != FUNC {
        bail!(around.unit.body.loc(op), "'@{}' is not a 'func.func'", around.context.text(name));
    }
    Ok(symbol.attrs.ty(around.context, builtin::FUNCTION_TYPE))
}

fn verify_call(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let body = &around.unit.body;
    let ty = type_of_function(around, op, CallOp(op).callee(body))?;
    ty.map_or(Ok(()), |ty| fits_callee(around.context, body, op, body.operands(op), ty))
}

fn verify_indirect_call(context: &Context, body: &Body, op: Op) -> Result<()> {
    let view = CallIndirectOp(op);
    fits_callee(context, body, op, view.arguments(body), body.ty(view.callee(body)))
}

pub(crate) fn fits_callee(
    context: &Context,
    body: &Body,
    op: Op,
    arguments: &[Value],
    callee: Type,
) -> Result<()> {
    let (loc, ty) = (body.loc(op), |value| body.ty(value));
    let Some(TypeData::Function { inputs, results }) = context.type_data(callee) else {
        bail!(loc, "a callee must be a function, not '{}'", context.display(callee));
    };
    same_types(
        context,
        loc,
        ("the arguments", arguments.iter().copied().map(ty)),
        ("the callee's", inputs.iter().copied()),
    )?;
    same_types(
        context,
        loc,
        ("the results", body.results(op).map(ty)),
        ("the callee's", results.iter().copied()),
    )
}

fn verify_constant(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let body = &around.unit.body;
    match type_of_function(around, op, ConstantOp(op).value(body))? {
        Some(ty) if ty != body.ty(body.result(op, 0)) => {
            bail!(body.loc(op), "the result must have the function's type, '{}'", around.context.display(ty))
        }
        _ => Ok(()),
    }
}
