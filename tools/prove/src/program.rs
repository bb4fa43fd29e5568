//! A straight line of terms over some variables. Every question about a rule is one, so the solver and the evaluator
//! are asked exactly the same thing.

use waveloom_core::Type;
use waveloom_core::meaning::{Environment, Failure, Primitive, Scalar, Term, evaluate};

/// A line of a program, and so its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(pub usize);

/// What a variable stands for, which decides how it is sampled and quantified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    /// A constant that a pattern names.
    Constant,
    /// Whether an operand is poison.
    Poison,
    /// A field, or how little a query knows.
    Setting,
    /// Bits that mean nothing, so any must serve.
    Junk,
    /// What the original leaves open, so one that serves is enough.
    Choice,
    /// A choice that is tried both ways: whether the original turns a zero round. It is 0 unless [`Signs`] names it.
    Sign,
}

/// The variables of [`Role::Sign`] that are 1.
pub type Signs = Vec<usize>;

/// The most [`Signs`] that are tried for one set of the other variables.
const MAX_SIGNS: usize = 1024;

#[derive(Clone, Debug)]
pub(crate) enum Line {
    /// It is never poison.
    Variable(usize),
    Constant(Scalar),
    /// A term without fields or `result`, and its inputs. One that fails is poison to it.
    Term(Vec<Term>, Vec<Id>),
    /// Whether a line is poison or undefined.
    Fails(Id),
    IsUndefined(Id),
}

pub type Outcome = Result<Scalar, Failure>;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) lines: Vec<Line>,
    pub(crate) variables: Vec<(Type, Role)>,
    /// Each variable of [`Role::Sign`], and whether it has a zero to turn.
    pub(crate) signs: Vec<(usize, Id)>,
}

impl Program {
    fn push(&mut self, line: Line) -> Id {
        self.lines.push(line);
        Id(self.lines.len() - 1)
    }

    pub fn variable(&mut self, ty: Type, role: Role) -> Id {
        self.variables.push((ty, role));
        self.push(Line::Variable(self.variables.len() - 1))
    }

    pub fn constant(&mut self, value: Scalar) -> Id {
        self.push(Line::Constant(value))
    }

    pub fn literal(&mut self, value: i128) -> Id {
        self.constant(Scalar::literal(value))
    }

    pub fn truth(&mut self, value: bool) -> Id {
        self.constant(Scalar::bool(value))
    }

    /// The value of a line that reads no variable.
    pub fn known(&self, id: Id) -> Option<Scalar> {
        if let Line::Constant(value) = self.lines[id.0] { Some(value) } else { None }
    }

    /// The first term of `terms`, with what its leaves stand for.
    pub fn term(&mut self, terms: &[Term], inputs: &[Id], fields: &[Id], result: Type) -> Id {
        let mut used: Vec<Id> = Vec::new();
        let mut input = |id: Id| {
            let known = used.iter().position(|&known| known == id);
            used.extend(known.is_none().then_some(id));
            Term::Input(known.unwrap_or(used.len() - 1) as u8)
        };
        let close = |term: &Term| match *term {
            Term::Input(index) => input(inputs[usize::from(index)]),
            Term::Field(index) => input(fields[usize::from(index)]),
            Term::Result => Term::Type(result),
            other => other,
        };
        let terms: Vec<Term> = terms[..length(terms)].iter().map(close).collect();
        let known: Option<Vec<Scalar>> = used.iter().map(|&id| self.known(id)).collect();
        match known.map(|known| evaluate(&terms, &Inputs(|index: usize| Some(known[index])))) {
            Some(Ok(value)) => self.constant(value),
            _ => self.push(Line::Term(terms, used)),
        }
    }

    pub fn call(&mut self, primitive: Primitive, arguments: &[Id]) -> Id {
        let count = arguments.len() as u8;
        let terms: Vec<Term> =
            [Term::Call(primitive, count)].into_iter().chain((0..count).map(Term::Input)).collect();
        self.term(&terms, arguments, &[], Type::NONE)
    }

    /// A primitive whose second argument is a literal.
    pub fn with(&mut self, primitive: Primitive, value: Id, number: i128) -> Id {
        let number = self.literal(number);
        self.call(primitive, &[value, number])
    }

    /// A primitive whose second argument is a type.
    pub fn convert(&mut self, primitive: Primitive, value: Id, ty: Type) -> Id {
        self.term(&[Term::Call(primitive, 2), Term::Input(0), Term::Type(ty)], &[value], &[], ty)
    }

    /// The low bits, or the bits with zeros above them.
    pub fn cast(&mut self, value: Id, ty: Type) -> Id {
        self.convert(Primitive::Bits, value, ty)
    }

    pub fn fails(&mut self, value: Id) -> Id {
        match self.lines[value.0] {
            Line::Term(..) => self.push(Line::Fails(value)),
            _ => self.truth(false),
        }
    }

    pub fn is_undefined(&mut self, value: Id) -> Id {
        self.push(Line::IsUndefined(value))
    }

    pub fn or_else(&mut self, value: Id, fallback: Id) -> Id {
        let fails = self.fails(value);
        if self.known(fails).is_some() { value } else { self.call(Primitive::Ite, &[fails, fallback, value]) }
    }

    /// Whether a line has a value, and that is not 0.
    pub fn holds(&mut self, value: Id) -> Id {
        let (is_set, no) = (self.with(Primitive::Ne, value, 0), self.truth(false));
        self.or_else(is_set, no)
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.call(Primitive::Not, &[condition])
    }

    /// For booleans that never fail, as is [`Self::any`].
    pub fn all(&mut self, conditions: &[Id]) -> Id {
        self.join(Primitive::And, true, conditions)
    }

    pub fn any(&mut self, conditions: &[Id]) -> Id {
        self.join(Primitive::Or, false, conditions)
    }

    fn join(&mut self, primitive: Primitive, neutral: bool, conditions: &[Id]) -> Id {
        let mut joined = None;
        for &condition in conditions {
            match self.known(condition) {
                Some(value) if value == Scalar::bool(neutral) => {}
                Some(_) => return condition,
                None => {
                    joined = Some(joined.map_or(condition, |all| self.call(primitive, &[all, condition])))
                }
            }
        }
        joined.unwrap_or_else(|| self.truth(neutral))
    }

    /// A float, or if it is a zero and `is_allowed` holds, either zero. The role says who decides.
    pub(crate) fn with_either_zero(&mut self, value: Id, is_allowed: Id, role: Role) -> Id {
        let is_zero = self.with(Primitive::FEq, value, 0);
        let is_zero = self.holds(is_zero);
        let is_open = self.all(&[is_allowed, is_zero]);
        if self.known(is_open) == Some(Scalar::bool(false)) {
            return value;
        }
        self.signs.extend((role == Role::Sign).then_some((self.variables.len(), is_open)));
        let (is_turned, negated) = (self.variable(Type::I1, role), self.call(Primitive::FNeg, &[value]));
        let turned = self.call(Primitive::Ite, &[is_open, negated, value]);
        self.call(Primitive::Ite, &[is_turned, turned, value])
    }

    /// A line with junk in place of each choice that it follows from. `copies` has the result for each line so far.
    pub(crate) fn without_choices(&mut self, id: Id, copies: &mut Vec<Id>) -> Id {
        for at in copies.len()..=id.0 {
            let copy = match self.lines[at].clone() {
                Line::Variable(index) if let (ty, Role::Choice | Role::Sign) = self.variables[index] => {
                    self.variable(ty, Role::Junk)
                }
                Line::Term(terms, inputs) if inputs.iter().any(|it| copies[it.0] != *it) => {
                    self.push(Line::Term(terms, inputs.iter().map(|it| copies[it.0]).collect()))
                }
                Line::Fails(it) if copies[it.0] != it => self.push(Line::Fails(copies[it.0])),
                Line::IsUndefined(it) if copies[it.0] != it => self.push(Line::IsUndefined(copies[it.0])),
                _ => Id(at),
            };
            copies.push(copy);
        }
        copies[id.0]
    }

    /// Each zero turned alone, and any of the last four together, which are those of the root.
    pub(crate) fn likely_signs(&self) -> Vec<Signs> {
        let (inner, last) = self.signs.split_at(self.signs.len().saturating_sub(4));
        let subset =
            |bits: usize| (0..last.len()).filter(|at| bits >> at & 1 != 0).map(|at| last[at].0).collect();
        inner.iter().map(|it| vec![it.0]).chain((1..1 << last.len()).map(subset)).collect()
    }

    /// Signs for which the lines fail a test, or `None` if all pass. If there are too many to try, it gives any.
    pub(crate) fn signs_against(&self, bits: &[u128], test: impl Fn(&[Outcome]) -> bool) -> Option<Signs> {
        let (mut bits, mut all, mut tried) = (bits.to_vec(), vec![Signs::new()], 0);
        while let Some(signs) = all.get(tried).cloned() {
            self.signs.iter().for_each(|&(index, _)| bits[index] = signs.contains(&index).into());
            let values = self.run_all(&bits);
            tried += 1;
            if !test(&values) || tried > MAX_SIGNS {
                return Some(signs);
            }
            let is_next = |it: &&(usize, Id)| Some(&it.0) > signs.last() && is_true(&values, it.1);
            all.extend(self.signs.iter().filter(is_next).map(|it| [&signs[..], &[it.0]].concat()));
        }
        None
    }

    /// The lines up to `last`, by the evaluator that the folder and the interpreter use. `bits` are the variables'.
    pub fn run(&self, bits: &[u128], last: Id) -> Vec<Outcome> {
        let mut values: Vec<Outcome> = Vec::with_capacity(last.0 + 1);
        for line in &self.lines[..=last.0] {
            values.push(match *line {
                Line::Variable(index) => Ok(Scalar::new(self.variables[index].0, bits[index])),
                Line::Constant(value) => Ok(value),
                Line::Term(ref terms, ref inputs) => {
                    evaluate(terms, &Inputs(|index: usize| values[inputs[index].0].ok()))
                }
                Line::Fails(id) => Ok(Scalar::bool(values[id.0].is_err())),
                Line::IsUndefined(id) => Ok(Scalar::bool(matches!(values[id.0], Err(Failure::Undefined(_))))),
            });
        }
        values
    }

    pub fn run_all(&self, bits: &[u128]) -> Vec<Outcome> {
        self.run(bits, Id(self.lines.len() - 1))
    }

    /// The type that a line has when every variable is 1.
    pub fn usual_type(&self, id: Id) -> Type {
        let value = self.known(id).or_else(|| self.run(&vec![1; self.variables.len()], id)[id.0].ok());
        value.map_or(Type::NONE, |value| value.ty)
    }

    pub fn has(&self, role: Role) -> bool {
        self.variables.iter().any(|variable| variable.1 == role)
    }

    pub fn calls(&self, primitive: Primitive) -> bool {
        let is_it = |term: &Term| matches!(*term, Term::Call(called, _) if called == primitive);
        self.lines.iter().any(|line| matches!(line, Line::Term(terms, _) if terms.iter().any(is_it)))
    }
}

/// How many nodes the first term has.
pub(crate) fn length(terms: &[Term]) -> usize {
    let (mut wanted, mut at) = (1, 0);
    while wanted > 0 {
        if let Term::Call(_, arguments) = terms[at] {
            wanted += usize::from(arguments);
        }
        (wanted, at) = (wanted - 1, at + 1);
    }
    at
}

pub(crate) fn is_true(values: &[Outcome], id: Id) -> bool {
    values[id.0].is_ok_and(|value| value.bits != 0)
}

struct Inputs<F>(F);

impl<F: Fn(usize) -> Option<Scalar>> Environment for Inputs<F> {
    fn input(&self, index: u8) -> Option<Scalar> {
        self.0(index.into())
    }

    fn field(&self, _: u8) -> Scalar {
        unreachable!("a line has inputs in place of fields")
    }

    fn result_type(&self) -> Type {
        unreachable!("a line names its types")
    }
}
