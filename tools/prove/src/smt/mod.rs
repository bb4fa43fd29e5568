//! Programs as SMT-LIB. This file has what `waveloom_core::meaning::evaluate` has: choices, poison and undefined
//! behaviour. `integer` and `float` have the rest.

mod float;
mod formula;
mod integer;
mod solver;

use waveloom_core::Type;
use waveloom_core::meaning::Primitive::{self, *};
use waveloom_core::meaning::{Scalar, Term};

use self::formula::{Expr, FALSE, Formula, TRUE};
pub use self::formula::{Precision, Query};
pub use self::solver::{Answer, Solver};
use crate::program::{Id, Line, Program, Role, Signs, length};

#[derive(Clone, Copy)]
struct Number {
    ty: Type,
    bits: Expr,
}

/// The outcome of a term.
#[derive(Clone)]
struct Symbol {
    /// A choice between a literal and a typed value has either type, so there is a case for each, with its condition.
    cases: Vec<(Expr, Number)>,
    /// Whether it is poison or undefined.
    fails: Expr,
    is_undefined: Expr,
}

pub struct Encoder<'p> {
    program: &'p Program,
    formula: Formula,
    /// The lines that have been encoded.
    lines: Vec<Symbol>,
    /// Those that the lines are encoded for.
    signs: Signs,
    /// Whether rough products and quotients should say what they are for a power of two.
    knows_powers: bool,
}

fn width_of(ty: Type) -> u32 {
    Scalar { ty, bits: 0 }.width()
}

impl<'p> Encoder<'p> {
    pub fn new(program: &'p Program) -> Encoder<'p> {
        Encoder {
            program,
            formula: Formula::new(),
            lines: Vec::new(),
            signs: Signs::new(),
            knows_powers: program.calls(IsPow2),
        }
    }

    /// Asks for variables that make all of these lines true, whatever is chosen. `None` if plainly none can.
    pub fn query(&mut self, goals: &[Id], precision: Precision) -> Option<Query> {
        self.query_with(goals, precision, &[Signs::new()])
    }

    /// The same, where they must be true with each of these signs.
    pub(crate) fn query_with(
        &mut self,
        goals: &[Id],
        precision: Precision,
        signs: &[Signs],
    ) -> Option<Query> {
        let (program, mut all) = (self.program, TRUE);
        for (signs, goal) in signs.iter().flat_map(|signs| goals.iter().map(move |goal| (signs, goal))) {
            if self.signs != *signs {
                (self.signs, self.lines) = (signs.clone(), Vec::new());
            }
            for line in program.lines[..=goal.0].iter().skip(self.lines.len()) {
                let symbol = self.line(line);
                self.lines.push(symbol);
            }
            let symbol = self.lines[goal.0].clone();
            let (is_set, has_value) = (self.is_set(&symbol), self.formula.not(symbol.fails));
            let holds = self.formula.and(is_set, has_value);
            all = self.formula.and(all, holds);
        }
        let is_chosen = |index: usize| program.variables[index].1 == Role::Choice;
        (all != FALSE).then(|| self.formula.query(all, precision, is_chosen))
    }

    fn line(&mut self, line: &Line) -> Symbol {
        let number = match *line {
            Line::Variable(index) if self.program.variables[index].1 == Role::Sign => {
                self.constant(Scalar::bool(self.signs.contains(&index)))
            }
            Line::Variable(index) => {
                let ty = self.program.variables[index].0;
                Number { ty, bits: self.formula.variable(index, width_of(ty)) }
            }
            Line::Constant(value) => self.constant(value),
            Line::Term(ref terms, ref inputs) => return self.term(terms, inputs),
            Line::Fails(id) => self.boolean(self.lines[id.0].fails),
            Line::IsUndefined(id) => self.boolean(self.lines[id.0].is_undefined),
        };
        plain(number)
    }

    fn constant(&mut self, value: Scalar) -> Number {
        Number { ty: value.ty, bits: self.formula.number(value.bits, value.width()) }
    }

    fn boolean(&mut self, condition: Expr) -> Number {
        Number { ty: Type::I1, bits: self.formula.bit(condition) }
    }

    fn term(&mut self, terms: &[Term], inputs: &[Id]) -> Symbol {
        let (primitive, count) = match terms[0] {
            Term::Literal(value) => return plain(self.constant(Scalar::literal(value.into()))),
            Term::Type(ty) => return plain(self.constant(Scalar { ty, bits: 0 })),
            Term::Input(index) => {
                return Symbol { is_undefined: FALSE, ..self.lines[inputs[usize::from(index)].0].clone() };
            }
            Term::Field(_) | Term::Result => unreachable!("a line has neither"),
            Term::Call(primitive, count) => (primitive, count),
        };
        let (mut rest, mut arguments) = (&terms[1..], Vec::new());
        for _ in 0..count {
            arguments.push(self.term(rest, inputs));
            rest = &rest[length(rest)..];
        }
        match (primitive, &arguments[..]) {
            (Ite, [condition, a, b]) => {
                let is_set = self.is_set(condition);
                let chosen = self.either(is_set, a, b);
                self.after(condition, chosen)
            }
            (Pick, [selector, choices @ ..]) => self.pick(selector, choices),
            (PoisonIf | UndefinedIf, [conditions @ .., value]) => {
                self.fail_if(conditions, value, if primitive == UndefinedIf { TRUE } else { FALSE })
            }
            (Fast, [flags, checked @ ..]) => self.fast(flags, checked),
            (Freeze, [value]) => {
                let zero = plain(self.constant(Scalar::literal(0)));
                Symbol {
                    fails: value.is_undefined,
                    is_undefined: value.is_undefined,
                    ..self.either(value.fails, &zero, value)
                }
            }
            _ => self.strict(primitive, &arguments),
        }
    }

    /// Whether a symbol's value passes a test.
    fn is(&mut self, symbol: &Symbol, test: impl Fn(&mut Self, Number) -> Expr) -> Expr {
        symbol.cases.iter().fold(FALSE, |any, &(guard, number)| {
            let passes = test(self, number);
            let here = self.formula.and(guard, passes);
            self.formula.or(any, here)
        })
    }

    fn is_set(&mut self, symbol: &Symbol) -> Expr {
        self.is(symbol, |it, number| it.formula.is_set(number.bits))
    }

    /// Adds a case that excludes the others.
    fn add_case(&mut self, cases: &mut Vec<(Expr, Number)>, guard: Expr, number: Number) {
        match cases.iter_mut().find(|case| case.1.ty == number.ty) {
            _ if guard == FALSE => {}
            Some((known, old)) => {
                old.bits = self.formula.ite(*known, old.bits, number.bits);
                *known = self.formula.or(*known, guard);
            }
            None => cases.push((guard, number)),
        }
    }

    fn either(&mut self, condition: Expr, a: &Symbol, b: &Symbol) -> Symbol {
        let mut cases = Vec::new();
        for (condition, symbol) in [(condition, a), (self.formula.not(condition), b)] {
            for &(guard, number) in &symbol.cases {
                let guard = self.formula.and(condition, guard);
                self.add_case(&mut cases, guard, number);
            }
        }
        let fails = self.formula.ite(condition, a.fails, b.fails);
        settled(cases, fails, self.formula.ite(condition, a.is_undefined, b.is_undefined))
    }

    /// `value`, unless `first` fails.
    fn after(&mut self, first: &Symbol, value: Symbol) -> Symbol {
        let is_undefined = self.formula.ite(first.fails, first.is_undefined, value.is_undefined);
        Symbol { fails: self.formula.or(first.fails, value.fails), is_undefined, ..value }
    }

    fn pick(&mut self, selector: &Symbol, choices: &[Symbol]) -> Symbol {
        let mut chosen = Symbol { fails: TRUE, is_undefined: TRUE, ..choices[0].clone() };
        for (index, choice) in choices.iter().enumerate().rev() {
            let is_it = self.is(selector, |it, number| {
                let (wide, index) =
                    (it.formula.resize(number.bits, 128, false), it.formula.number(index as u128, 128));
                it.formula.equal(wide, index)
            });
            chosen = self.either(is_it, choice, &chosen);
        }
        self.after(selector, chosen)
    }

    fn fail_if(&mut self, conditions: &[Symbol], value: &Symbol, undefined: Expr) -> Symbol {
        let (mut fails, mut is_undefined) = (TRUE, undefined);
        for condition in conditions.iter().rev() {
            let (holds, f) = (self.is_set(condition), &mut self.formula);
            let onward = [f.ite(holds, fails, value.fails), f.ite(holds, is_undefined, value.is_undefined)];
            let own = f.or(condition.is_undefined, undefined);
            (fails, is_undefined) =
                (f.or(condition.fails, onward[0]), f.ite(condition.fails, own, onward[1]));
        }
        Symbol { fails, is_undefined, cases: value.cases.clone() }
    }

    /// `checked` is the value and then the operands.
    fn fast(&mut self, flags: &Symbol, checked: &[Symbol]) -> Symbol {
        let [no_nan, no_infinity] =
            [1, 2].map(|bit| {
                self.is(flags, |it, it_is| {
                    if bit < width_of(it_is.ty) { it.formula.has_bit(it_is.bits, bit) } else { FALSE }
                })
            });
        let (value, mut fails, mut is_undefined) = (&checked[0], FALSE, FALSE);
        for symbol in checked {
            let (is_nan, is_infinite) = (self.is(symbol, Self::is_nan), self.is(symbol, Self::is_infinite));
            let f = &mut self.formula;
            let broken = [f.and(no_nan, is_nan), f.and(no_infinity, is_infinite), symbol.fails];
            fails = broken.into_iter().fold(fails, |any, next| f.or(any, next));
            is_undefined = f.or(is_undefined, symbol.is_undefined);
        }
        let f = &mut self.formula;
        let (first_fails, first_undefined) =
            (f.or(flags.fails, value.fails), f.or(flags.is_undefined, value.is_undefined));
        let looks = f.or(no_nan, no_infinity);
        let rest = Symbol {
            cases: value.cases.clone(),
            fails: f.and(looks, fails),
            is_undefined: f.and(looks, is_undefined),
        };
        self.after(&Symbol { cases: Vec::new(), fails: first_fails, is_undefined: first_undefined }, rest)
    }

    fn strict(&mut self, primitive: Primitive, arguments: &[Symbol]) -> Symbol {
        let (mut fails, mut is_undefined, mut combinations) = (FALSE, FALSE, vec![(TRUE, Vec::new())]);
        for argument in arguments {
            fails = self.formula.or(fails, argument.fails);
            is_undefined = self.formula.or(is_undefined, argument.is_undefined);
            for (so_far, numbers) in std::mem::take(&mut combinations) {
                for &(guard, number) in &argument.cases {
                    combinations.push((self.formula.and(so_far, guard), [&numbers[..], &[number]].concat()));
                }
            }
        }
        let (mut cases, mut traps) = (Vec::new(), FALSE);
        for (guard, numbers) in combinations {
            let number = self.primitive(primitive, &numbers);
            self.add_case(&mut cases, guard, number);
            if matches!(primitive, UDiv | SDiv | URem | SRem) {
                let (own, has_operands) =
                    (self.division_traps(primitive, numbers[0], numbers[1]), self.formula.not(fails));
                let f = &mut self.formula;
                let here = [guard, has_operands].into_iter().fold(own, |all, next| f.and(all, next));
                let is_zero = f.is_zero(numbers[1].bits);
                let by_zero = f.and(guard, is_zero);
                traps =
                    [here, by_zero, arguments[1].fails].into_iter().fold(traps, |any, next| f.or(any, next));
            }
        }
        settled(cases, self.formula.or(fails, traps), self.formula.or(is_undefined, traps))
    }

    fn primitive(&mut self, primitive: Primitive, numbers: &[Number]) -> Number {
        let known = |number: &Number| Some(Scalar { ty: number.ty, bits: self.formula.value(number.bits)? });
        let known: Option<Vec<Scalar>> = numbers.iter().map(known).collect();
        if let Some(Ok(value)) = known.map(|known| primitive.of(&known)) {
            return self.constant(value);
        }
        let integer = match *numbers {
            [x] => self.integer_unary(primitive, x),
            [a, b] => self.integer_binary(primitive, a, b),
            _ => None,
        };
        integer.unwrap_or_else(|| self.float(primitive, numbers))
    }
}

fn plain(number: Number) -> Symbol {
    Symbol { cases: vec![(TRUE, number)], fails: FALSE, is_undefined: FALSE }
}

/// One of the cases always holds, so a single one needs no condition.
fn settled(mut cases: Vec<(Expr, Number)>, fails: Expr, is_undefined: Expr) -> Symbol {
    if let [only] = &mut cases[..] {
        only.0 = TRUE;
    }
    Symbol { cases, fails, is_undefined }
}
