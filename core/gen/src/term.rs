//! Compiling an expression into a term.

use pest::Span;
use waveloom_core::Type;
use waveloom_core::diagnostic::{counted, suggestion};
use waveloom_core::dialect::{EnumDef, TypeDef};
use waveloom_core::meaning::{Primitive, Term};

use crate::error::{Result, fail};
use crate::expression::{Expression, Form};

/// Appends the term for an expression. `special` sees each subexpression first, and gives the term for the names
/// and calls that only the caller knows. `names` are for suggestions.
pub(crate) fn compile<'a>(
    expression: &'a Expression<'a>,
    special: &mut dyn FnMut(&'a Expression<'a>) -> Result<Option<Term>>,
    names: &[&str],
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
            None => fail!(expression.span, "unknown name '{name}'{}", suggestion(name, names)),
        },
        Form::Call(call) if call.types.is_empty() && call.settings.is_empty() => {
            let count = call.arguments.len();
            let (Some(primitive), Ok(arguments)) =
                (Primitive::named(&call.callee, count), u8::try_from(count))
            else {
                let name = call.callee.as_str();
                if Primitive::NAMES.contains(&name) {
                    fail!(expression.span, "'{name}' does not take {}", counted(count, "argument"));
                }
                fail!(expression.span, "unknown function '{name}'{}", suggestion(name, Primitive::NAMES));
            };
            terms.push(Term::Call(primitive, arguments));
            for argument in &call.arguments {
                compile(argument, special, names, terms)?;
            }
        }
        _ => fail!(expression.span, "expected a term: a name, an integer or a call"),
    }
    Ok(())
}

/// Which parameter of its type `value.name` is.
pub(crate) fn parameter(ty: Option<&TypeDef>, value: &str, name: &str, span: Span<'_>) -> Result<u8> {
    let Some(ty) = ty else { fail!(span, "'{value}' is not known to have one of a dialect's types") };
    let names = ty.fields.iter().map(|field| &field.name).chain(ty.parameters.iter().map(|it| &it.name));
    match names.clone().position(|known| known == name) {
        Some(index) => Ok(index as u8),
        None => fail!(span, "the type '{}' has no parameter '{name}'{}", ty.name, suggestion(name, names)),
    }
}

/// The number that a case stands for: its index, or its bit in a set of flags.
pub(crate) fn case_value(definition: &EnumDef, name: &str) -> Option<i64> {
    let index = definition.cases.iter().position(|case| case == name)?;
    Some(if definition.is_flags { 1 << index } else { index as i64 })
}
