//! Compiling an expression into a term.

use waveloom_core::Type;
use waveloom_core::dialect::EnumDef;
use waveloom_core::meaning::{Primitive, Term};

use crate::error::{Result, fail};
use crate::expression::{Expression, Form};

/// Appends the term for an expression. `special` sees each subexpression first, and gives the term for the names
/// and calls that only the caller knows.
pub(crate) fn compile<'a>(
    expression: &'a Expression<'a>,
    special: &mut dyn FnMut(&'a Expression<'a>) -> Result<Option<Term>>,
    terms: &mut Vec<Term>,
) -> Result<()> {
    if let Some(known) = special(expression)? {
        terms.push(known);
        return Ok(());
    }
    match &expression.form {
        &Form::Integer(value) => terms.push(Term::Literal(value)),
        Form::Name(name) if name == "result" => terms.push(Term::Result),
        Form::Name(name) => match Type::from_keyword(name) {
            Some(ty) => terms.push(Term::Type(ty)),
            None => fail!(expression.span, "unknown name '{name}'"),
        },
        Form::Call(call) if call.types.is_empty() && call.settings.is_empty() => {
            let count = call.arguments.len();
            let (Some(primitive), Ok(arguments)) =
                (Primitive::named(&call.callee, count), u8::try_from(count))
            else {
                fail!(expression.span, "no function '{}' takes {count} arguments", call.callee);
            };
            terms.push(Term::Call(primitive, arguments));
            for argument in &call.arguments {
                compile(argument, special, terms)?;
            }
        }
        _ => fail!(expression.span, "expected a term: a name, an integer or a call"),
    }
    Ok(())
}

/// The number that a case stands for: its index, or its bit in a set of flags.
pub(crate) fn case_value(definition: &EnumDef, name: &str) -> Option<i64> {
    let index = definition.cases.iter().position(|case| case == name)?;
    Some(if definition.is_flags { 1 << index } else { index as i64 })
}
