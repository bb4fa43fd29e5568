//! Reading an op's `syntax` clause.

use waveloom_core::diagnostic::suggestion;
use waveloom_core::dialect::{Arity, AttrClass, AttrDef, FieldKind, OpDef, Syntax, TypeConstraint, ValueDef};

use super::MAX_ENTRIES;
use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};

/// `has_parameters` says whether a dialect's type does.
pub(super) fn read(
    op: &OpDef,
    clause: &Pair<'_>,
    has_parameters: &dyn Fn(&str) -> bool,
) -> Result<Vec<Syntax>> {
    let mut syntax = Vec::new();
    elements(op, clause.clone().into_inner(), &mut syntax)?;
    let operands = op.operands.iter().zip(0..).map(|(operand, at)| (&operand.name, Syntax::Operand(at)));
    let successors = op.successors.iter().zip((0..).map(Syntax::Successor));
    let regions = op.regions.iter().zip((0..).map(Syntax::Region));
    let has = |part: &Syntax| {
        syntax.iter().any(|element| match *element {
            Syntax::Mixed(operand, _) => *part == Syntax::Operand(operand),
            _ => part == element,
        })
    };
    if let Some((name, _)) = operands.chain(successors).chain(regions).find(|(_, part)| !has(part)) {
        fail!(clause.as_span(), "the syntax leaves out '{name}'");
    }
    if let Some(name) = untyped_result(op, &syntax, has_parameters) {
        fail!(clause.as_span(), "the type of '{name}' follows from nothing: write 'type({name})'");
    }
    if !syntax.contains(&Syntax::Dictionary) {
        // Where MLIR has it: before the types, or else last.
        let is_colon = |element: &Pair| element.as_str() == "\":\"";
        let rest = clause.clone().into_inner().skip_while(|element| !is_colon(element));
        let mut types = Vec::new();
        elements(op, rest, &mut types)?;
        syntax.insert(syntax.len() - types.len(), Syntax::Dictionary);
    }
    Ok(syntax)
}

/// A result whose type the parser could neither read nor infer.
fn untyped_result<'o>(
    op: &'o OpDef,
    syntax: &[Syntax],
    has_parameters: &dyn Fn(&str) -> bool,
) -> Option<&'o str> {
    if syntax.contains(&Syntax::Signature) || op.fields.iter().any(|field| field.kind == FieldKind::Constant)
    {
        return None;
    }
    let results = op.results.iter().zip(0..);
    let is_written = |&(_, at): &(&ValueDef, u8)| syntax.contains(&Syntax::ResultType(at));
    let known = op.operands.iter().chain(results.clone().filter(is_written).map(|(result, _)| result));
    let is_inferred = |result: &ValueDef| match result.ty {
        TypeConstraint::Exactly(_) => true,
        TypeConstraint::Class(_) => false,
        TypeConstraint::Named(ref name) => !has_parameters(name),
        TypeConstraint::Variable(it) | TypeConstraint::BoolOf(it) | TypeConstraint::ElementOf(it) => {
            known.clone().any(|value| value.ty == TypeConstraint::Variable(it))
        }
    };
    let mut unwritten = results.clone().filter(|it| !is_written(it)).map(|(result, _)| result);
    unwritten.find(|result| result.arity == Arity::One && !is_inferred(result)).map(|result| &*result.name)
}

fn elements<'a>(op: &OpDef, list: impl Iterator<Item = Pair<'a>>, syntax: &mut Vec<Syntax>) -> Result<()> {
    for element in list {
        let name = if matches!(element.as_rule(), Rule::type_of | Rule::mixed) {
            element.name()
        } else {
            element.as_str()
        };
        let find = |names: Vec<&str>| names.iter().position(|known| *known == name).map(|at| at as u8);
        let operand = find(op.operands.iter().map(|operand| &*operand.name).collect());
        let found = match element.as_rule() {
            Rule::string => Some(Syntax::Literal(element.the(Rule::string_text).as_str().to_owned().into())),
            Rule::group => {
                let mut group = Vec::new();
                elements(op, element.clone().into_inner(), &mut group)?;
                let is_anchor = |it: &Syntax| !matches!(it, Syntax::Literal(_) | Syntax::Optional(_));
                if group.len() > MAX_ENTRIES || !group.iter().any(is_anchor) {
                    fail!(
                        element.as_span(),
                        "an optional group holds a part of the op, and at most {MAX_ENTRIES} elements"
                    );
                }
                if let [Syntax::Literal(_), only] = &mut group[..]
                    && let Syntax::Field(index) = *only
                    && op.fields[usize::from(index)].kind == FieldKind::Bool
                {
                    *only = Syntax::Flag(index);
                }
                syntax.push(Syntax::Optional(group.len() as u8));
                syntax.append(&mut group);
                continue;
            }
            Rule::type_of => operand.map(Syntax::OperandType).or_else(|| {
                find(op.results.iter().map(|result| &*result.name).collect()).map(Syntax::ResultType)
            }),
            Rule::mixed => {
                let numbers = element.parts(Rule::name).last().map_or("", |name| name.as_str());
                let is_wanted = |attr: &AttrDef| attr.name == numbers && attr.class == AttrClass::I64s;
                let Some(attr) = op.attrs.iter().position(is_wanted) else {
                    fail!(element.as_span(), "the op has no attr<i64s> called '{numbers}'");
                };
                operand.map(|operand| Syntax::Mixed(operand, attr as u8))
            }
            _ if name == "signature" => Some(Syntax::Signature),
            _ if name == "attrs" => Some(Syntax::Dictionary),
            _ => operand
                .map(Syntax::Operand)
                .or_else(|| find(op.fields.iter().map(|field| &*field.name).collect()).map(Syntax::Field))
                .or_else(|| find(op.attrs.iter().map(|attr| &*attr.name).collect()).map(Syntax::Attr))
                .or_else(|| find(op.successors.iter().map(|name| &**name).collect()).map(Syntax::Successor))
                .or_else(|| find(op.regions.iter().map(|name| &**name).collect()).map(Syntax::Region))
                .or_else(|| {
                    find(op.results.iter().map(|result| &*result.name).collect()).map(Syntax::Result)
                }),
        };
        let Some(found) = found else {
            let values = op.operands.iter().chain(&*op.results).map(|value| &value.name);
            let properties =
                op.fields.iter().map(|field| &field.name).chain(op.attrs.iter().map(|attr| &attr.name));
            let parts = values.chain(properties).chain(&*op.successors).chain(&*op.regions);
            let hint = suggestion(name, parts.filter(|part| *part != name));
            fail!(element.as_span(), "the op has no part called '{name}'{hint}")
        };
        match &found {
            Syntax::Literal(text)
                if text != " " && text.contains(|it: char| it.is_whitespace() || "%^/".contains(it)) =>
            {
                fail!(element.as_span(), "a literal is one keyword or punctuation mark")
            }
            Syntax::Literal(_) => {}
            _ if syntax.contains(&found) => fail!(element.as_span(), "the syntax has this already"),
            _ => {}
        }
        syntax.push(found);
    }
    Ok(())
}
