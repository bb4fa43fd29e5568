//! Expressions of SMT-LIB. Equal ones are shared and the plainest are folded, so that many goals need no solver.

use std::collections::BTreeSet;
use std::fmt::Write;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Expr(usize);

pub(super) const FALSE: Expr = Expr(0);
pub(super) const TRUE: Expr = Expr(1);

/// The width of what is not a vector of bits.
pub(super) const NO_BITS: u32 = 0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Node {
    Number(u128),
    Variable(usize),
    Apply(String, Vec<Expr>),
    /// A function of which nothing is said.
    Unknown(String, Vec<Expr>),
    /// What is dear to solve, and a rough form that is true of it but says less. The cost counts gates.
    Hard {
        rough: Expr,
        exact: Expr,
        cost: u64,
    },
}

/// Which form products, quotients and float arithmetic take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// They are unknown functions. What is proved so is true, but a counterexample may not be one.
    Rough,
    Exact,
}

/// A goal as text, with what the solver should know about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    pub(super) text: String,
    /// Those that a model gives values to.
    pub(super) variables: Vec<usize>,
    pub(super) cost: u64,
    /// Whether it has more than vectors of bits.
    pub(super) has_unknowns: bool,
    pub(super) has_floats: bool,
    pub(super) has_quantifier: bool,
}

impl Query {
    /// The same, with a variable that is one of these numbers; or unless `is_among`, none of them.
    pub fn restricted(&self, variable: usize, width: u32, numbers: &[u128], is_among: bool) -> Query {
        let equalities: String =
            numbers.iter().map(|number| format!(" (= v{variable} (_ bv{number} {width}))")).collect();
        let assertion =
            format!("(assert ({} (or false{equalities})))\n", if is_among { "and" } else { "not" });
        Query { text: self.text.clone() + &assertion, ..self.clone() }
    }

    pub fn mentions(&self, variable: usize) -> bool {
        self.variables.contains(&variable)
    }
}

pub(super) struct Formula {
    /// Each comes after its arguments.
    nodes: Vec<(Node, u32)>,
    known: FxHashMap<(Node, u32), Expr>,
}

impl Formula {
    pub fn new() -> Formula {
        let mut formula = Formula { nodes: Vec::new(), known: FxHashMap::default() };
        formula.apply("false", &[], NO_BITS);
        formula.apply("true", &[], NO_BITS);
        formula
    }

    fn add(&mut self, node: Node, width: u32) -> Expr {
        *self.known.entry((node, width)).or_insert_with_key(|key| {
            self.nodes.push(key.clone());
            Expr(self.nodes.len() - 1)
        })
    }

    pub fn width(&self, x: Expr) -> u32 {
        self.nodes[x.0].1
    }

    pub fn value(&self, x: Expr) -> Option<u128> {
        if let Node::Number(bits) = self.nodes[x.0].0 { Some(bits) } else { None }
    }

    fn arguments_of(&self, x: Expr, wanted: &str) -> Option<&[Expr]> {
        match &self.nodes[x.0].0 {
            Node::Apply(function, arguments) if function == wanted => Some(arguments),
            _ => None,
        }
    }

    pub fn number(&mut self, bits: u128, width: u32) -> Expr {
        self.add(Node::Number(bits & !u128::MAX.unbounded_shl(width)), width)
    }

    /// A number as wide as `x`.
    pub fn like(&mut self, x: Expr, bits: u128) -> Expr {
        self.number(bits, self.width(x))
    }

    pub fn variable(&mut self, index: usize, width: u32) -> Expr {
        self.add(Node::Variable(index), width)
    }

    pub fn apply(&mut self, function: &str, arguments: &[Expr], width: u32) -> Expr {
        let mut arguments = arguments.to_vec();
        if matches!(function, "=" | "and" | "or" | "bvadd" | "bvmul" | "bvand" | "bvor" | "bvxor") {
            arguments.sort();
        }
        self.add(Node::Apply(function.to_owned(), arguments), width)
    }

    /// A function whose result is as wide as its first argument.
    pub fn op(&mut self, function: &str, arguments: &[Expr]) -> Expr {
        self.apply(function, arguments, self.width(arguments[0]))
    }

    pub fn test(&mut self, function: &str, a: Expr, b: Expr) -> Expr {
        self.apply(function, &[a, b], NO_BITS)
    }

    pub fn unknown(&mut self, name: &str, arguments: &[Expr], width: u32) -> Expr {
        let widths: String = arguments.iter().map(|&argument| format!("_{}", self.width(argument))).collect();
        self.add(Node::Unknown(format!("{name}{widths}_{width}"), arguments.to_vec()), width)
    }

    /// An unknown function whose first two arguments can be exchanged.
    pub fn unknown_commutative(&mut self, name: &str, arguments: &[Expr]) -> Expr {
        let (mut turned, width) = (arguments.to_vec(), self.width(arguments[0]));
        turned.swap(0, 1);
        let both = [self.unknown(name, arguments, width), self.unknown(name, &turned, width)];
        self.op("bvand", &both)
    }

    pub fn hard(&mut self, rough: Expr, exact: Expr, cost: u32) -> Expr {
        self.add(Node::Hard { rough, exact, cost: cost.into() }, self.width(exact))
    }

    pub fn not(&mut self, x: Expr) -> Expr {
        match (x, self.arguments_of(x, "not")) {
            (TRUE, _) => FALSE,
            (FALSE, _) => TRUE,
            (_, Some(inner)) => inner[0],
            _ => self.apply("not", &[x], NO_BITS),
        }
    }

    pub fn and(&mut self, a: Expr, b: Expr) -> Expr {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, only) | (only, TRUE) => only,
            _ if a == b => a,
            _ if a == self.not(b) => FALSE,
            _ => self.test("and", a, b),
        }
    }

    pub fn or(&mut self, a: Expr, b: Expr) -> Expr {
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.and(a, b);
        self.not(neither)
    }

    pub fn ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        match (condition, a, b) {
            (FALSE, ..) => b,
            _ if condition == TRUE || a == b => a,
            (_, TRUE, _) => self.or(condition, b),
            (.., FALSE) => self.and(condition, a),
            _ => self.apply("ite", &[condition, a, b], self.width(a)),
        }
    }

    pub fn equal(&mut self, a: Expr, b: Expr) -> Expr {
        match (self.value(a), self.value(b)) {
            _ if a == b => TRUE,
            (Some(_), Some(_)) => FALSE,
            _ => self.test("=", a, b),
        }
    }

    pub fn is_zero(&mut self, x: Expr) -> Expr {
        if let Some(&[condition, set, clear]) = self.arguments_of(x, "ite")
            && (self.value(set), self.value(clear)) == (Some(1), Some(0))
        {
            return self.not(condition);
        }
        let zero = self.like(x, 0);
        self.equal(x, zero)
    }

    pub fn is_set(&mut self, x: Expr) -> Expr {
        let is_zero = self.is_zero(x);
        self.not(is_zero)
    }

    /// A condition as one bit.
    pub fn bit(&mut self, condition: Expr) -> Expr {
        let (one, zero) = (self.number(1, 1), self.number(0, 1));
        self.ite(condition, one, zero)
    }

    /// `width` bits, from bit `low` up.
    pub fn extract(&mut self, x: Expr, low: u32, width: u32) -> Expr {
        match self.value(x) {
            _ if width == self.width(x) => x,
            Some(bits) => self.number(bits.unbounded_shr(low), width),
            None => self.apply(&format!("(_ extract {} {low})", low + width - 1), &[x], width),
        }
    }

    pub fn has_bit(&mut self, x: Expr, index: u32) -> Expr {
        let bit = self.extract(x, index, 1);
        self.is_set(bit)
    }

    pub fn is_negative(&mut self, x: Expr) -> Expr {
        self.has_bit(x, self.width(x) - 1)
    }

    /// The first part is the highest.
    pub fn concat(&mut self, parts: &[Expr]) -> Expr {
        match *parts {
            [only] => only,
            _ => self.apply("concat", parts, parts.iter().map(|&part| self.width(part)).sum()),
        }
    }

    pub fn resize(&mut self, x: Expr, width: u32, signed: bool) -> Expr {
        match (width.saturating_sub(self.width(x)), self.value(x)) {
            (0, _) => self.extract(x, 0, width),
            (_, Some(bits)) if !signed => self.number(bits, width),
            (more, _) => self.apply(
                &format!("(_ {}_extend {more})", if signed { "sign" } else { "zero" }),
                &[x],
                width,
            ),
        }
    }

    /// Asks for values of the variables that make the goal true, whatever the values of those that are `bound`.
    pub fn query(&self, goal: Expr, precision: Precision, is_bound: impl Fn(usize) -> bool) -> Query {
        let chosen = |rough, exact| if precision == Precision::Rough { rough } else { exact };
        let mut is_used = vec![false; goal.0 + 1];
        is_used[goal.0] = true;
        for at in (0..=goal.0).rev() {
            match &self.nodes[at].0 {
                _ if !is_used[at] => {}
                Node::Apply(_, all) | Node::Unknown(_, all) => all.iter().for_each(|it| is_used[it.0] = true),
                &Node::Hard { rough, exact, .. } => is_used[chosen(rough, exact).0] = true,
                Node::Number(_) | Node::Variable(_) => {}
            }
        }
        let sort = |width: u32| format!("(_ BitVec {width})");
        let (mut query, mut names) = (Query::default(), vec![String::new(); goal.0 + 1]);
        let (mut declarations, mut bound, mut lets, mut depth) =
            (BTreeSet::new(), String::new(), String::new(), 0);
        for (at, (node, width)) in self.nodes[..=goal.0].iter().enumerate().filter(|it| is_used[it.0]) {
            names[at] = match node {
                Node::Number(bits) => format!("(_ bv{bits} {width})"),
                &Node::Variable(index) if is_bound(index) => {
                    let _ = write!(bound, "(v{index} {})", sort(*width));
                    format!("v{index}")
                }
                &Node::Variable(index) => {
                    declarations.insert(format!("(declare-fun v{index} () {})\n", sort(*width)));
                    query.variables.push(index);
                    format!("v{index}")
                }
                &Node::Hard { rough, exact, cost } => {
                    query.cost += if precision == Precision::Exact { cost } else { 0 };
                    names[chosen(rough, exact).0].clone()
                }
                Node::Apply(name, arguments) if arguments.is_empty() => name.clone(),
                Node::Apply(function, arguments) | Node::Unknown(function, arguments) => {
                    if matches!(node, Node::Unknown(..)) {
                        let sorts: String = arguments.iter().map(|&it| sort(self.width(it))).collect();
                        declarations.insert(format!("(declare-fun {function} ({sorts}) {})\n", sort(*width)));
                        query.has_unknowns = true;
                    }
                    query.has_floats |= function.starts_with("fp.");
                    let arguments: Vec<&str> = arguments.iter().map(|it| names[it.0].as_str()).collect();
                    depth += 1;
                    let _ = writeln!(lets, "(let ((e{depth} ({function} {})))", arguments.join(" "));
                    format!("e{depth}")
                }
            };
        }
        let body = format!("{lets}{}{}", names[goal.0], ")".repeat(depth));
        query.has_quantifier = !bound.is_empty();
        let body = if query.has_quantifier { format!("(forall ({bound}) {body})") } else { body };
        query.text = format!("{}(assert {body})\n", String::from_iter(declarations));
        query
    }
}
