//! The condition and the right side of a rule, as terms and steps.

use pest::Span;
use waveloom_core::dialect::{Arity, EnumDef, FieldKind, OpDef, TypeConstraint, ValueDef};
use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::rewrite::table::{Capture, Path, RuleDef, Run, Setting, Step, TypeSource};
use waveloom_core::{Context, Type};

use super::pattern::{self, Pattern};
use super::{RuleSet, Template, append};
use crate::error::{Result, fail};
use crate::expression::{Call, Expression, Form};
use crate::term;

/// An index among the values that the steps make.
type Made = u8;

/// Leaves the type to a constant's term, or to the host.
const ANY_TYPE: TypeSource = TypeSource::Exactly(Type::NONE);

pub(super) struct Replacement<'a, 'r> {
    context: &'a Context,
    /// Those that may be called here. A template calls only earlier ones, so none is recursive.
    templates: &'r [Template<'a>],
    rules: &'r mut RuleSet,
    pattern: &'r Pattern<'a>,
    captures: Vec<Capture>,
    steps: Vec<Step>,
    made: usize,
    /// The names of `let`s and of parameters.
    scope: Vec<(String, Made)>,
}

impl<'a, 'r> Replacement<'a, 'r> {
    pub fn new(
        context: &'a Context,
        templates: &'r [Template<'a>],
        rules: &'r mut RuleSet,
        pattern: &'r Pattern<'a>,
    ) -> Self {
        Replacement {
            context,
            templates,
            rules,
            pattern,
            captures: Vec::new(),
            steps: Vec::new(),
            made: 0,
            scope: Vec::new(),
        }
    }

    pub fn rule(mut self, conditions: &[&'a Expression<'a>], body: &'a Expression<'a>) -> Result<RuleDef> {
        // Each condition is evaluated only if those before it hold.
        let choice = Term::Call(Primitive::named("ite", 3).expect("ite is a primitive"), 3);
        let mut terms = Vec::new();
        for (index, condition) in conditions.iter().enumerate() {
            terms.extend((index + 1 < conditions.len()).then_some(choice));
            terms.extend(self.terms(condition, None)?);
        }
        terms.extend(conditions.iter().skip(1).map(|_| Term::Literal(0)));
        let result = self.value(body, TypeSource::Matched(Path::ROOT))?;
        let table = &mut self.rules.table;
        Ok(RuleDef {
            captures: append(&mut table.captures, self.captures),
            condition: append(&mut table.terms, terms),
            steps: append(&mut table.steps, self.steps),
            result,
        })
    }

    fn terms(&mut self, expression: &'a Expression<'a>, cases: Option<&EnumDef>) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        let mut special = |expression: &'a Expression<'a>| {
            let capture = match &expression.form {
                Form::Name(name) if let Some(capture) = self.pattern.capture(name) => capture,
                Form::Name(name) => {
                    let mut enums = cases.into_iter().chain(self.pattern.enums.iter().copied());
                    return Ok(enums.find_map(|cases| term::case_value(cases, name)).map(Term::Literal));
                }
                Form::Call(call) if let Some(query) = self.query(call, expression.span)? => query,
                _ => return Ok(None),
            };
            self.captures.push(capture);
            let index = u8::try_from(self.captures.len() - 1);
            Ok(Some(Term::Input(
                index.map_err(|_| crate::Error::at(expression.span, "the rule is too large"))?,
            )))
        };
        term::compile(expression, &mut special, &mut terms)?;
        Ok(terms)
    }

    fn term(&mut self, expression: &'a Expression<'a>, cases: Option<&EnumDef>) -> Result<Run> {
        let terms = self.terms(expression, cases)?;
        Ok(append(&mut self.rules.table.terms, terms))
    }

    fn query(&self, call: &Call<'a>, span: Span<'_>) -> Result<Option<Capture>> {
        let Some(index) = self.rules.queries.iter().position(|query| query.name == call.callee) else {
            return Ok(None);
        };
        check_count(call, self.rules.queries[index].parameters.len(), span)?;
        let mut paths = [None; 2];
        for (argument, path) in call.arguments.iter().zip(&mut paths) {
            match &argument.form {
                Form::Name(name) if let Some(place) = self.pattern.place_of(name) => *path = Some(place),
                _ => fail!(argument.span, "a query takes values that the pattern names"),
            }
        }
        Ok(Some(Capture::Query(index as u8, paths)))
    }

    /// Adds a step, and gives the first of the `count` values that it makes.
    fn step(&mut self, step: Step, count: usize, span: Span<'_>) -> Result<Made> {
        self.steps.push(step);
        self.made += count;
        if self.made > usize::from(Made::MAX) {
            fail!(span, "the replacement makes more than {} values", Made::MAX);
        }
        Ok((self.made - count) as Made)
    }

    /// `expected` is the type that the surroundings give to a constant or a result with no other.
    fn value(&mut self, expression: &'a Expression<'a>, expected: TypeSource) -> Result<Made> {
        let span = expression.span;
        let step = match &expression.form {
            Form::Name(name)
                if let Some(&(_, made)) = self.scope.iter().rfind(|(known, _)| known == name) =>
            {
                return Ok(made);
            }
            Form::Name(name) if let Some(path) = self.pattern.place_of(name) => Step::Matched(path),
            Form::Name(name) => fail!(span, "no value is called '{name}'"),
            Form::Integer(_) => Step::Constant(self.term(expression, None)?, expected),
            Form::Float(_) => self.constant(expression, expected)?,
            Form::Constant(types, inner) => {
                self.constant(inner, self.stated_type(types, span)?.unwrap_or(expected))?
            }
            Form::Call(call) => return self.call(call, span, 1, expected),
            Form::Block(bindings, result) => {
                let outer = self.scope.len();
                for (names, value) in bindings {
                    let first = match &value.form {
                        Form::Call(call) => self.call(call, value.span, names.len(), ANY_TYPE)?,
                        _ if names.len() == 1 => self.value(value, ANY_TYPE)?,
                        _ => fail!(value.span, "only an op gives several values"),
                    };
                    self.scope.extend(names.iter().cloned().zip(first..=Made::MAX));
                }
                let result = self.value(result, expected);
                self.scope.truncate(outer);
                return result;
            }
            Form::Typed(..) | Form::Alias(..) => fail!(span, "this form belongs in a pattern"),
        };
        self.step(step, 1, span)
    }

    fn constant(&mut self, value: &'a Expression<'a>, ty: TypeSource) -> Result<Step> {
        match value.form {
            Form::Float(_) if ty == ANY_TYPE => {
                fail!(value.span, "this number needs a type: write const<f32>")
            }
            Form::Float(number) => Ok(Step::Float(number.to_bits(), ty)),
            _ => Ok(Step::Constant(self.term(value, None)?, ty)),
        }
    }

    /// `<i32>`, `<result>`, or `<x>` for the type of a value.
    fn stated_type(&self, types: &[String], span: Span<'_>) -> Result<Option<TypeSource>> {
        Ok(Some(match types {
            [] => return Ok(None),
            [name] if name == "result" => TypeSource::Matched(Path::ROOT),
            [name] if let Some(ty) = pattern::type_named(name) => TypeSource::Exactly(ty),
            [name] if let Some(&(_, made)) = self.scope.iter().rfind(|(known, _)| known == name) => {
                TypeSource::Made(made)
            }
            [name] if let Some(path) = self.pattern.place_of(name) => TypeSource::Matched(path),
            _ => fail!(span, "expected one type, or the name of a value"),
        }))
    }

    fn call(
        &mut self,
        call: &'a Call<'a>,
        span: Span<'a>,
        count: usize,
        expected: TypeSource,
    ) -> Result<Made> {
        if call.callee.contains('.') {
            return self.op(call, span, count, expected);
        }
        if count != 1 {
            fail!(span, "only an op gives several values");
        }
        let arguments = call.arguments.iter().map(|argument| self.value(argument, ANY_TYPE));
        let arguments = arguments.collect::<Result<Vec<Made>>>()?;
        if let Some(hook) = self.rules.hooks.iter().position(|hook| hook.name == call.callee) {
            check_count(call, self.rules.hooks[hook].parameters.len(), span)?;
            let operands = append(&mut self.rules.table.operands, arguments);
            return self.step(Step::Hook { hook: hook as u8, operands }, 1, span);
        }
        let Some(index) = self.templates.iter().position(|template| template.name == call.callee) else {
            fail!(span, "no op, hook or earlier 'def' is called '{}'", call.callee);
        };
        let (templates, template) = (self.templates, &self.templates[index]);
        check_count(call, template.parameters.len(), span)?;
        let scope =
            std::mem::replace(&mut self.scope, template.parameters.iter().cloned().zip(arguments).collect());
        self.templates = &templates[..index];
        let result = self.value(template.body, expected);
        (self.templates, self.scope) = (templates, scope);
        result
    }

    fn op(&mut self, call: &'a Call<'a>, span: Span<'a>, count: usize, expected: TypeSource) -> Result<Made> {
        let opcode = pattern::opcode(self.context, call, span)?;
        let definition = self.context.op_def(opcode);
        if !ValueDef::fits(&definition.operands, call.arguments.len())
            || !ValueDef::fits(&definition.results, count)
        {
            let (operands, results) = (definition.operands.len(), definition.results.len());
            fail!(span, "'{}' takes {operands} operands and has {results} results", call.callee);
        }
        let stated = self.stated_type(&call.types, span)?;
        let mut variables = vec![None; definition.type_variables.len()];
        if let &TypeConstraint::Variable(variable) = constraint(&definition.results, count, 0) {
            variables[usize::from(variable)] = stated;
        }

        // Constants go last, so that they can take their type from the other operands.
        let mut order: Vec<usize> = (0..call.arguments.len()).collect();
        order.sort_by_key(|&at| {
            matches!(call.arguments[at].form, Form::Integer(_) | Form::Float(_) | Form::Constant(..))
        });
        let mut operands = vec![0; order.len()];
        for at in order {
            let constraint = constraint(&definition.operands, operands.len(), at);
            operands[at] =
                self.value(call.arguments[at], self.known_type(constraint, &variables).unwrap_or(ANY_TYPE))?;
            if let &TypeConstraint::Variable(variable) = constraint {
                variables[usize::from(variable)] = Some(TypeSource::Made(operands[at]));
            }
        }
        let types: Vec<TypeSource> = (0..count)
            .map(|at| {
                let known = self.known_type(constraint(&definition.results, count, at), &variables);
                known.or(stated.filter(|_| at == 0)).unwrap_or(if takes_any_results(definition) {
                    ANY_TYPE
                } else {
                    expected
                })
            })
            .collect();
        if types.contains(&ANY_TYPE) && !takes_any_results(definition) {
            fail!(span, "the type of this result is not known: write {}<type>(..)", call.callee);
        }

        let mut settings = Vec::new();
        for (name, value) in &call.settings {
            let (field, cases) = pattern::field(self.context, opcode, name, span)?;
            if matches!(field.kind, FieldKind::Optional | FieldKind::PowerOfTwo) {
                fail!(value.span, "a rule cannot set a field of this kind");
            }
            settings.push(Setting(pattern::bits_of(field), self.term(value, cases)?));
        }
        if let Some(field) =
            definition.fields.iter().find(|f| !f.has_default && call.settings.iter().all(|s| s.0 != f.name))
        {
            fail!(span, "'{}' needs a value for '{}'", call.callee, field.name);
        }
        let table = &mut self.rules.table;
        let (operands, types) = (append(&mut table.operands, operands), append(&mut table.types, types));
        let settings = append(&mut table.settings, settings);
        self.step(Step::Op { opcode, operands, types, settings }, count, span)
    }

    fn known_type(
        &self,
        constraint: &TypeConstraint,
        variables: &[Option<TypeSource>],
    ) -> Option<TypeSource> {
        match constraint {
            &TypeConstraint::Exactly(ty) => Some(TypeSource::Exactly(ty)),
            &TypeConstraint::Variable(variable) => variables[usize::from(variable)],
            &TypeConstraint::BoolOf(variable) => match variables[usize::from(variable)]? {
                TypeSource::Made(made) => Some(TypeSource::BoolOf(made)),
                _ => None,
            },
            TypeConstraint::Named(name) => {
                let ty = self.context.type_named(name)?;
                self.context.type_def(ty)?.1.fields.is_empty().then_some(TypeSource::Exactly(ty))
            }
            TypeConstraint::Class(_) | TypeConstraint::ElementOf(_) => None,
        }
    }
}

/// An op that declares only a list of results, such as an instruction, leaves their types to the host.
fn takes_any_results(definition: &OpDef) -> bool {
    matches!(&*definition.results, [ValueDef { arity: Arity::Variadic, .. }])
}

/// The constraint on value `at` of `count`.
fn constraint(definitions: &[ValueDef], count: usize, at: usize) -> &TypeConstraint {
    let index =
        (0..definitions.len()).find(|&index| ValueDef::range(definitions, count, index).contains(&at));
    &definitions[index.expect("the values fit their declarations")].ty
}

fn check_count(call: &Call<'_>, count: usize, span: Span<'_>) -> Result<()> {
    if call.arguments.len() != count {
        fail!(span, "'{}' takes {count} arguments", call.callee);
    }
    Ok(())
}
