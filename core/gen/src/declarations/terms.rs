//! The `means` and `verify` clauses.

use typed_arena::Arena;
use waveloom_core::dialect::{Arity, AttrDef, Check, CheckInput, FieldDef, FieldKind, OpDef, TypeConstraint};
use waveloom_core::meaning::Term;

use super::Declarations;
use crate::error::{Result, fail};
use crate::expression::{Expression, Form, Reader};
use crate::file::{Pair, Parts, Rule};
use crate::term;

impl Declarations {
    pub(super) fn meaning(&self, op: &OpDef, clause: &Pair<'_>) -> Result<Vec<Term>> {
        if op.results.len() != clause.clone().into_inner().len()
            || op.operands.iter().chain(&*op.results).any(|value| value.arity != Arity::One)
        {
            fail!(
                clause.as_span(),
                "'means' needs a term for each result, and a fixed number of operands and results"
            );
        }
        self.terms(op, clause, &mut |expression| match &expression.form {
            Form::Name(name) => Ok(op
                .operands
                .iter()
                .position(|operand| operand.name == *name)
                .map(|at| Term::Input(at as u8))),
            Form::Member(..) => fail!(expression.span, "'means' cannot read a type's parameters"),
            _ => Ok(None),
        })
    }

    pub(super) fn check(&self, op: &OpDef, clause: &Pair<'_>, earlier: &[Declarations]) -> Result<Check> {
        let mut inputs = Vec::new();
        let condition = self.terms(op, clause, &mut |expression| {
            let (span, values) = (expression.span, op.operands.iter().chain(&*op.results));
            let (name, parameter) = match &expression.form {
                Form::Name(name) => (name, None),
                Form::Member(name, parameter) => (name, Some(parameter)),
                _ => return Ok(None),
            };
            let Some((value, index)) = values.zip(0..).find(|(value, _)| value.name == *name) else {
                return match parameter {
                    Some(_) => fail!(span, "the op has no operand or result called '{name}'"),
                    None => Ok(None),
                };
            };
            if value.arity != Arity::One || inputs.len() > usize::from(u8::MAX) {
                fail!(span, "'verify' reads up to 256 values, none of them optional or variadic");
            }
            let ty = match op.bound(&value.ty) {
                TypeConstraint::Named(path) => self.type_named(path, earlier),
                _ => None,
            };
            let parameter =
                parameter.map(|parameter| term::parameter(ty, name, parameter, span)).transpose()?;
            inputs.push(CheckInput { value: index, parameter });
            Ok(Some(Term::Input((inputs.len() - 1) as u8)))
        })?;
        Ok(Check {
            condition: condition.into(),
            inputs: inputs.into(),
            message: clause.string().to_owned().into(),
        })
    }

    pub(super) fn type_check(
        &self,
        fields: &[FieldDef],
        attrs: &[AttrDef],
        clause: &Pair<'_>,
    ) -> Result<Check> {
        let like_an_op = OpDef { fields: fields.to_vec().into(), ..OpDef::named("") };
        let condition = self.terms(&like_an_op, clause, &mut |expression| match &expression.form {
            Form::Name(name) => {
                Ok(attrs.iter().position(|attr| attr.name == *name).map(|at| Term::Field(at as u8)))
            }
            _ => Ok(None),
        })?;
        Ok(Check {
            condition: condition.into(),
            inputs: Vec::new().into(),
            message: clause.string().to_owned().into(),
        })
    }

    /// The term that starts a clause. `value` gives what the op's operands and results stand for in it.
    fn terms(
        &self,
        op: &OpDef,
        clause: &Pair<'_>,
        value: &mut dyn FnMut(&Expression<'_>) -> Result<Option<Term>>,
    ) -> Result<Vec<Term>> {
        let enums = op.fields.iter().filter_map(|field| match field.kind {
            FieldKind::Enum(index) => Some(&self.dialect.enums[usize::from(index)]),
            _ => None,
        });
        let property = |expression: &Expression| {
            let Form::Name(name) = &expression.form else { return None };
            let field =
                op.fields.iter().position(|field| field.name == *name).map(|at| Term::Field(at as u8));
            field.or_else(|| enums.clone().find_map(|cases| term::case_value(cases, name)).map(Term::Literal))
        };
        let names =
            op.operands.iter().map(|operand| &operand.name).chain(op.fields.iter().map(|it| &it.name));
        let names: Vec<&str> = names.chain(enums.clone().flat_map(|it| &*it.cases)).map(|it| &**it).collect();
        let (arena, mut terms) = (Arena::new(), Vec::new());
        let mut special = |expression: &Expression| Ok(value(expression)?.or_else(|| property(expression)));
        for node in clause.clone().into_inner().filter(|part| part.as_rule() != Rule::string) {
            term::compile(Reader::new(&arena).read(node)?, &mut special, &names, &mut terms)?;
        }
        Ok(terms)
    }
}
