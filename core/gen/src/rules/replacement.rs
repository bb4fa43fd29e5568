//! The condition and the right side of a rule, as terms and steps.

use pest::Span;
use waveloom_core::diagnostic::{counted, suggestion};
use waveloom_core::dialect::{Arity, EnumDef, FieldKind, OpDef, TypeConstraint, ValueDef};
use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::rewrite::DEFAULT_BENEFIT;
use waveloom_core::rewrite::table::{
    Capture, Path, RuleDef, Run, Setting, Step, Subject, TypeSource, holds, kind_key,
};
use waveloom_core::{Context, Type};

use super::pattern::{self, Checks, Pattern};
use super::{RuleSet, Template, append, types};
use crate::error::{Result, fail};
use crate::expression::{Call, Expression, Form};
use crate::term;

/// An index among the values that the steps make.
type Made = u8;

const MAX_WORK: usize = 4096;
const MAX_DEPTH: usize = 128;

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
    /// Where each value that the steps make has its type from.
    made: Vec<TypeSource>,
    /// The names of `let`s and of parameters.
    scope: Vec<(String, Made)>,
    checks: Checks,
    /// How many expressions have been compiled, and how deep the current one is.
    work: usize,
    depth: usize,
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
            made: Vec::new(),
            scope: Vec::new(),
            checks: Vec::new(),
            work: 0,
            depth: 0,
        }
    }

    /// The rule, and the checks that it needs beyond its pattern's. With no body it only matches.
    pub fn rule(
        mut self,
        conditions: &[&'a Expression<'a>],
        body: Option<&'a Expression<'a>>,
    ) -> Result<(RuleDef, Checks)> {
        // Each condition is evaluated only if those before it hold.
        let choice = Term::Call(Primitive::Ite, 3);
        let mut terms = Vec::new();
        for (index, condition) in conditions.iter().enumerate() {
            terms.extend((index + 1 < conditions.len()).then_some(choice));
            terms.extend(self.terms(condition, None)?);
        }
        terms.extend(conditions.iter().skip(1).map(|_| Term::Literal(0)));
        let declared = &self.context.op_def(self.pattern.opcode).results;
        let expected: Vec<TypeSource> = match (pattern::is_fixed(declared), declared.len()) {
            (true, count @ (0 | 2..)) => (0..count as u8).map(TypeSource::Replacement).collect(),
            _ => vec![TypeSource::Matched(Path::ROOT)],
        };
        let results = body.map_or(Ok(Vec::new()), |body| self.values(body, &expected))?;
        if body.is_some() && !pattern::is_fixed(declared) {
            self.checks.push((Subject::Results, vec![results.len() as u64]));
        }
        let table = &mut self.rules.table;
        let rule = RuleDef {
            captures: append(&mut table.captures, self.captures),
            condition: append(&mut table.terms, terms),
            steps: append(&mut table.steps, self.steps),
            results: append(&mut table.operands, results),
            line: 0,
            start: 0,
            benefit: DEFAULT_BENEFIT,
        };
        Ok((rule, self.checks))
    }

    /// `value.name`, where the value may be `result`.
    fn parameter(&mut self, value: &str, name: &str, span: Span<'_>) -> Result<Capture> {
        let Some(path) = self.pattern.place_of(value).or((value == "result").then_some(Path::ROOT)) else {
            fail!(span, "no value is called '{value}'{}", suggestion(value, self.pattern.names()));
        };
        let ty = self.pattern.type_at(self.context, path);
        let index = term::parameter(ty.map(|it| it.1), value, name, span)?;
        let check = (Subject::Kind(path), Vec::from_iter(ty.map(kind_key)));
        if !self.checks.contains(&check) {
            self.checks.push(check);
        }
        Ok(Capture::Parameter(path, index))
    }

    fn terms(&mut self, expression: &'a Expression<'a>, cases: Option<&EnumDef>) -> Result<Vec<Term>> {
        let (mut terms, names) = (Vec::new(), self.pattern.names.iter().map(|name| name.0));
        let enums = cases.into_iter().chain(self.pattern.enums.iter().copied());
        let names: Vec<&str> =
            names.chain(enums.flat_map(|it| it.cases.iter().map(|case| &**case))).collect();
        let mut special = |expression: &'a Expression<'a>| {
            let capture = match &expression.form {
                Form::Name(name) if let Some(capture) = self.pattern.capture(name) => capture,
                Form::Name(name) => {
                    let mut enums = cases.into_iter().chain(self.pattern.enums.iter().copied());
                    return Ok(enums.find_map(|cases| term::case_value(cases, name)).map(Term::Literal));
                }
                Form::Member(value, name) => self.parameter(value, name, expression.span)?,
                Form::Call(call) if let Some(query) = self.query(call, expression.span)? => query,
                _ => return Ok(None),
            };
            self.captures.push(capture);
            let index = u8::try_from(self.captures.len() - 1);
            Ok(Some(Term::Input(
                index.map_err(|_| crate::Error::at(expression.span, "the rule is too large"))?,
            )))
        };
        term::compile(expression, &mut special, &names, &mut terms)?;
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
        match step {
            Step::Matched(path) => self.made.push(TypeSource::Matched(path)),
            Step::Constant(_, ty) | Step::Float(_, ty) => self.made.push(ty),
            Step::Op { types, .. } => self.made.extend(types.of(&self.rules.table.types)),
            Step::Part(..) | Step::Hook { .. } => self.made.push(ANY_TYPE),
        }
        if self.made.len() > usize::from(Made::MAX) {
            fail!(span, "the replacement makes more than {} values", Made::MAX);
        }
        Ok((self.made.len() - count) as Made)
    }

    /// Keeps the rule from applying where a constant cannot have its type: a written number may be too large for it,
    /// read as signed and as unsigned, and a tensor of dynamic shape has no constants.
    fn check_constant(&mut self, step: Step, span: Span<'_>) -> Result<()> {
        let (number, mut source) = match step {
            Step::Constant(term, ty) if let [Term::Literal(number)] = *term.of(&self.rules.table.terms) => {
                (number, ty)
            }
            Step::Constant(_, ty) | Step::Float(_, ty) => (0, ty),
            _ => return Ok(()),
        };
        let needed = if number < 0 { 65 - number.leading_ones() } else { 64 - number.leading_zeros() } as u8;
        let (mut as_whole, mut is_bool) = (true, false);
        while let TypeSource::Made(made) | TypeSource::BoolOf(made) | TypeSource::ElementOf(made) = source {
            is_bool |= matches!(source, TypeSource::BoolOf(_));
            as_whole &= !matches!(source, TypeSource::ElementOf(_));
            source = self.made[usize::from(made)];
        }
        let known = match source {
            _ if is_bool && needed > 1 => Some(vec![Type::I1]),
            TypeSource::Exactly(ty) => Some(vec![ty]),
            TypeSource::Matched(path) => self.pattern.types_at(path),
            _ => None,
        };
        let fits = |&ty: &Type| holds(self.context, ty, needed, as_whole);
        match (known, source) {
            (Some(types), _) if !types.iter().any(fits) => {
                let ty = self.context.display(types[0]);
                fail!(
                    span,
                    "{number} does not fit in '{ty}': for its low bits, write 'const trunc({number}, {ty})'"
                )
            }
            (Some(types), _) if types.iter().all(fits) => {}
            (_, TypeSource::Matched(path)) => {
                let is_same =
                    |check: &&mut (Subject, _)| matches!(check.0, Subject::Holds(at, ..) if at == path);
                match self.checks.iter_mut().find(is_same) {
                    Some((Subject::Holds(_, bits, whole), _)) => {
                        (*bits, *whole) = (needed.max(*bits), as_whole || *whole)
                    }
                    _ => self.checks.push((Subject::Holds(path, needed, as_whole), vec![1])),
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// `expected` is the type that the surroundings give to a constant or a result with no other.
    fn value(&mut self, expression: &'a Expression<'a>, expected: TypeSource) -> Result<Made> {
        match self.values(expression, &[expected])?[..] {
            [only] => Ok(only),
            ref several => fail!(expression.span, "expected one value, but this gives {}", several.len()),
        }
    }

    /// An op with a list of results gets one for each type that is `expected`. Anything else may give more or fewer.
    fn values(&mut self, expression: &'a Expression<'a>, expected: &[TypeSource]) -> Result<Vec<Made>> {
        let (span, first) = (expression.span, expected.first().copied().unwrap_or(ANY_TYPE));
        self.work += 1;
        if self.work > MAX_WORK {
            fail!(span, "the replacement is too large");
        }
        let step = match &expression.form {
            Form::Member(..) => self.number(expression, first)?,
            Form::Name(name)
                if matches!(self.pattern.capture(name), Some(Capture::Field(..)))
                    && self.scope.iter().all(|(known, _)| known != name) =>
            {
                self.number(expression, first)?
            }
            Form::Name(name) => match self.named(name, span)? {
                Some(made) => return Ok(vec![made]),
                None => {
                    let names =
                        self.pattern.names().chain(self.scope.iter().map(|(known, _)| known.as_str()));
                    fail!(
                        span,
                        "no value is called '{name}'{}",
                        suggestion(name, names.filter(|it| it != name))
                    )
                }
            },
            Form::Integer(_) => Step::Constant(self.term(expression, None)?, first),
            Form::Float(_) => self.constant(expression, first)?,
            Form::Constant(types, inner) => {
                let ty = self.stated_type(types, span)?.unwrap_or(first);
                self.constant(inner, ty)?
            }
            Form::Call(call) => return self.nested(span, |it| it.call(call, span, expected)),
            Form::Tuple(parts) => {
                let replaces_root =
                    matches!(first, TypeSource::Matched(Path::ROOT) | TypeSource::Replacement(_));
                let ty = |index| if replaces_root { TypeSource::Replacement(index as u8) } else { ANY_TYPE };
                let each = |it: &mut Self| {
                    parts.iter().enumerate().map(|(at, part)| it.value(part, ty(at))).collect()
                };
                return self.nested(span, each);
            }
            Form::Block(bindings, result) => {
                return self.nested(span, |it| it.block(bindings, result, expected));
            }
            Form::Typed(..) | Form::Alias(..) => fail!(span, "this form belongs in a pattern"),
        };
        self.check_constant(step, span)?;
        Ok(vec![self.step(step, 1, span)?])
    }

    /// The parser bounds the depth of one expression, but not that of a chain of `def`s.
    fn nested(
        &mut self,
        span: Span<'_>,
        inner: impl FnOnce(&mut Self) -> Result<Vec<Made>>,
    ) -> Result<Vec<Made>> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            fail!(span, "the replacement nests more than {MAX_DEPTH} deep");
        }
        let values = inner(self);
        self.depth -= 1;
        values
    }

    fn block(
        &mut self,
        bindings: &'a [(Vec<String>, &'a Expression<'a>)],
        result: &'a Expression<'a>,
        expected: &[TypeSource],
    ) -> Result<Vec<Made>> {
        let outer = self.scope.len();
        for (names, value) in bindings {
            let made = self.values(value, &vec![ANY_TYPE; names.len()])?;
            if made.len() != names.len() && !names.is_empty() {
                fail!(
                    value.span,
                    "expected {}, but this gives {}",
                    counted(names.len(), "value"),
                    made.len()
                );
            }
            self.scope.extend(names.iter().cloned().zip(made));
        }
        let result = self.values(result, expected);
        self.scope.truncate(outer);
        result
    }

    /// The value that a `let`, a parameter or the pattern calls so.
    fn named(&mut self, name: &str, span: Span<'_>) -> Result<Option<Made>> {
        let part = self.pattern.parts.iter().find(|part| part.0 == name);
        let step =
            match (self.scope.iter().rfind(|(known, _)| known == name), part, self.pattern.place_of(name)) {
                (Some(&(_, made)), ..) => return Ok(Some(made)),
                (_, Some(&(_, path, index)), _) => Step::Part(path, index),
                (.., Some(path)) => Step::Matched(path),
                _ => return Ok(None),
            };
        self.step(step, 1, span).map(Some)
    }

    /// A field or a type's parameter, as a constant. It counts something, so with no other type it is an `index`.
    fn number(&mut self, value: &'a Expression<'a>, ty: TypeSource) -> Result<Step> {
        self.constant(value, if ty == ANY_TYPE { TypeSource::Exactly(Type::INDEX) } else { ty })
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

    /// `<i32>`, `<!d.t<8>>`, `<result>`, or `<x>` for the type of a value.
    fn stated_type(&mut self, words: &[String], span: Span<'_>) -> Result<Option<TypeSource>> {
        let is_bound = |name: &str| self.scope.iter().any(|(known, _)| known == name);
        Ok(Some(match words {
            [] => return Ok(None),
            [name] if name == "result" => TypeSource::Matched(Path::ROOT),
            [name] if let Some(ty) = types::keyword(name) => TypeSource::Exactly(ty),
            [name]
                if !is_bound(name)
                    && let Some(path) = self.pattern.place_of(name) =>
            {
                TypeSource::Matched(path)
            }
            [name] => match self.named(name, span)? {
                Some(made) => TypeSource::Made(made),
                None => TypeSource::Exactly(types::exact(self.context, name, span)?),
            },
            _ => fail!(span, "expected one type, or the name of a value"),
        }))
    }

    fn call(&mut self, call: &'a Call<'a>, span: Span<'a>, expected: &[TypeSource]) -> Result<Vec<Made>> {
        if call.callee.contains('.') {
            return self.op(call, span, expected);
        }
        let arguments = call.arguments.iter().map(|argument| self.value(argument, ANY_TYPE));
        let arguments = arguments.collect::<Result<Vec<Made>>>()?;
        if let Some(hook) = self.rules.hooks.iter().position(|hook| hook.name == call.callee) {
            check_count(call, self.rules.hooks[hook].parameters.len(), span)?;
            let operands = append(&mut self.rules.table.operands, arguments);
            return Ok(vec![self.step(Step::Hook { hook: hook as u8, operands }, 1, span)?]);
        }
        let Some(index) = self.templates.iter().position(|template| template.name == call.callee) else {
            let hooks = self.rules.hooks.iter().map(|hook| &hook.name);
            let hint =
                suggestion(&call.callee, self.templates.iter().map(|template| &template.name).chain(hooks));
            fail!(span, "no op, hook or earlier 'def' is called '{}'{hint}", call.callee);
        };
        let (templates, template) = (self.templates, &self.templates[index]);
        check_count(call, template.parameters.len(), span)?;
        let scope =
            std::mem::replace(&mut self.scope, template.parameters.iter().cloned().zip(arguments).collect());
        self.templates = &templates[..index];
        let result = self.values(template.body, expected);
        (self.templates, self.scope) = (templates, scope);
        result
    }

    fn op(&mut self, call: &'a Call<'a>, span: Span<'a>, expected: &[TypeSource]) -> Result<Vec<Made>> {
        let opcode = pattern::opcode(self.context, &call.callee, span)?;
        let definition = self.context.op_def(opcode);
        pattern::check_operands(definition, call, span)?;
        if !(definition.regions.is_empty() && definition.successors.is_empty())
            || definition.attrs.iter().any(|attr| !attr.optional)
        {
            fail!(span, "a rule cannot build '{}', which has regions, successors or attributes", call.callee);
        }
        let count =
            if pattern::is_fixed(&definition.results) { definition.results.len() } else { expected.len() };
        if !ValueDef::fits(&definition.results, count) {
            fail!(span, "'{}' has {}", call.callee, counted(definition.results.len(), "result"));
        }
        let stated = self.stated_type(&call.types, span)?;
        let mut variables = vec![None; definition.type_variables.len()];
        if count > 0
            && let &TypeConstraint::Variable(variable) = constraint(&definition.results, count, 0)
        {
            variables[usize::from(variable)] = stated;
        }

        // Constants go last, so that they can take their type from the other operands.
        let mut order: Vec<usize> = (0..call.arguments.len()).collect();
        order.sort_by_key(|&at| match &call.arguments[at].form {
            Form::Name(name) => matches!(self.pattern.capture(name), Some(Capture::Field(..))),
            form => matches!(form, Form::Integer(_) | Form::Float(_) | Form::Constant(..) | Form::Member(..)),
        });
        let mut operands = vec![0; order.len()];
        for at in order {
            let constraint = constraint(&definition.operands, operands.len(), at);
            let ty = self.known_type(definition, constraint, &variables).unwrap_or(ANY_TYPE);
            operands[at] = self.value(call.arguments[at], ty)?;
            if let &TypeConstraint::Variable(variable) = constraint {
                variables[usize::from(variable)] = Some(TypeSource::Made(operands[at]));
            }
        }
        let types: Vec<TypeSource> = (0..count)
            .map(|at| {
                let known =
                    self.known_type(definition, constraint(&definition.results, count, at), &variables);
                known.or(stated.filter(|_| at == 0)).unwrap_or(if takes_any_results(definition) {
                    ANY_TYPE
                } else {
                    expected.get(at).copied().unwrap_or(ANY_TYPE)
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
            let captured = if let Form::Name(name) = &value.form { self.pattern.capture(name) } else { None };
            if field.kind == FieldKind::Symbol
                && !matches!(captured, Some(Capture::Field(.., FieldKind::Symbol)))
            {
                fail!(value.span, "a symbol must be one that the pattern names");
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
        let first = self.step(Step::Op { opcode, operands, types, settings }, count, span)?;
        Ok((first..=Made::MAX).take(count).collect())
    }

    fn known_type(
        &self,
        definition: &OpDef,
        constraint: &TypeConstraint,
        variables: &[Option<TypeSource>],
    ) -> Option<TypeSource> {
        match constraint {
            &TypeConstraint::Exactly(ty) => Some(TypeSource::Exactly(ty)),
            &TypeConstraint::Variable(variable) => variables[usize::from(variable)]
                .or_else(|| self.known_type(definition, definition.bound(constraint), variables)),
            &TypeConstraint::ElementOf(variable) => match variables[usize::from(variable)]? {
                TypeSource::Made(made) => Some(TypeSource::ElementOf(made)),
                _ => None,
            },
            &TypeConstraint::BoolOf(variable) => match variables[usize::from(variable)]? {
                TypeSource::Made(made) => Some(TypeSource::BoolOf(made)),
                _ => None,
            },
            TypeConstraint::Named(name) => {
                let ty = self.context.type_named(name)?;
                self.context.type_def(ty)?.1.fields.is_empty().then_some(TypeSource::Exactly(ty))
            }
            TypeConstraint::Class(_) => None,
        }
    }
}

/// An op that declares only a list of results, such as an instruction, leaves their types to the host.
fn takes_any_results(definition: &OpDef) -> bool {
    matches!(&*definition.results, [ValueDef { arity: Arity::Variadic, .. }])
}

/// The constraint on value `at` of `count`.
fn constraint(definitions: &[ValueDef], count: usize, at: usize) -> &TypeConstraint {
    &pattern::declaration(definitions, count, at).ty
}

fn check_count(call: &Call<'_>, count: usize, span: Span<'_>) -> Result<()> {
    if call.arguments.len() != count {
        fail!(span, "'{}' takes {}", call.callee, counted(count, "argument"));
    }
    Ok(())
}
