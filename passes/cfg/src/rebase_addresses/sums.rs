//! An address as a root pointer plus a sum of terms, in the pointer's own arithmetic.

use smallvec::SmallVec;
use waveloom_core::{Body, Name, Op, OpView, Type, Value};
use waveloom_dialects::arith::{self, AddiProps, Overflow};
use waveloom_dialects::cfg;

/// How many ops deep an index is followed, and how many ops in all for one address.
const DEPTH: u32 = 10;
const BUDGET: u32 = 48;

/// Equal roots are equal pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    Value(Value),
    Variable(Name),
    HiddenArguments,
}

/// An integer, extended or cut to the pointer's width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub value: Value,
    pub signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Term {
    pub factor: Factor,
    /// Not less than `factor`.
    pub other: Option<Factor>,
    pub scale: i64,
}

#[derive(Clone, Default)]
pub(super) struct Sum {
    /// Sorted by their factors, which differ.
    pub terms: SmallVec<[Term; 4]>,
    pub constant: i64,
}

impl Sum {
    fn add(&mut self, term: Term) {
        match self.terms.binary_search_by_key(&(term.factor, term.other), |it| (it.factor, it.other)) {
            _ if term.scale == 0 => {}
            Ok(index) => {
                self.terms[index].scale = self.terms[index].scale.wrapping_add(term.scale);
                self.terms.retain(|it| it.scale != 0);
            }
            Err(index) => self.terms.insert(index, term),
        }
    }

    /// Adds `scale` times the product of two sums, whose terms have one factor each.
    fn add_product(&mut self, first: &Sum, second: &Sum, scale: i64) {
        let times = |a: i64, b: i64| a.wrapping_mul(b).wrapping_mul(scale);
        self.constant = self.constant.wrapping_add(times(first.constant, second.constant));
        for (sum, constant) in [(first, second.constant), (second, first.constant)] {
            sum.terms.iter().for_each(|&term| self.add(Term { scale: times(term.scale, constant), ..term }));
        }
        for a in &first.terms {
            for b in &second.terms {
                let (factor, other) = (a.factor.min(b.factor), Some(a.factor.max(b.factor)));
                self.add(Term { factor, other, scale: times(a.scale, b.scale) });
            }
        }
    }

    /// The one term that this has more than `less`, constants aside, if that is a multiple of a factor of this sum.
    pub fn step_from(&self, less: &Sum) -> Option<Term> {
        let is_same = |(a, b): &(&Term, &Term)| a == b;
        let front = self.terms.iter().zip(&less.terms).take_while(is_same).count();
        let (own, theirs) = (&self.terms[front..], &less.terms[front..]);
        let back = own.iter().rev().zip(theirs.iter().rev()).take_while(is_same).count();
        let step = match (&own[..own.len() - back], &theirs[..theirs.len() - back]) {
            (&[own], []) => own,
            (&[own], [theirs]) if (own.factor, own.other) == (theirs.factor, theirs.other) => {
                Term { scale: own.scale.wrapping_sub(theirs.scale), ..own }
            }
            ([], &[theirs])
                if self
                    .terms
                    .iter()
                    .any(|it| it.factor == theirs.factor || it.other == Some(theirs.factor)) =>
            {
                Term { scale: theirs.scale.wrapping_neg(), ..theirs }
            }
            _ => return None,
        };
        step.other.is_none().then_some(step)
    }
}

pub(super) struct Address {
    pub root: Root,
    pub sum: Sum,
    /// The pointer without the constant steps at its end, and what those add.
    pub base: Value,
    pub offset: i64,
}

impl Address {
    /// It relies on the promises of the ops that compute the pointer, so the pointer must not be poison.
    pub fn of(body: &Body, pointer: Value, width: u32) -> Address {
        let mut reader = Reader { body, width, budget: BUDGET };
        let (mut root, mut base, mut offset, mut sum) = (pointer, pointer, 0, Sum::default());
        for _ in 0..DEPTH {
            let Some(add) = body.defining_op(root).and_then(|op| cfg::PtrAddOp::cast(body, op)) else {
                break;
            };
            let factor = Factor { value: add.index(body), signed: true };
            reader.add(&mut sum, factor, add.scale(body).into(), DEPTH, true);
            if base == root && arith::as_scalar(body, factor.value).is_some() {
                (base, offset) = (add.base(body), sum.constant);
            }
            root = add.base(body);
        }
        let root = match body.defining_op(root).map(|op| (op, body.opcode(op))) {
            Some((op, cfg::ADDRESS_OF)) => Root::Variable(cfg::AddressOfOp(op).global(body)),
            Some((_, cfg::HIDDEN_ARGUMENTS)) => Root::HiddenArguments,
            _ => Root::Value(root),
        };
        Address { root, sum, base, offset }
    }
}

struct Reader<'a> {
    body: &'a Body,
    /// Of the pointer.
    width: u32,
    budget: u32,
}

impl Reader<'_> {
    /// Adds `scale` times a factor to a sum, taken apart as far as its ops commute with its extension.
    fn add(&mut self, sum: &mut Sum, factor: Factor, scale: i64, depth: u32, multiplies: bool) {
        let body = self.body;
        let is_wide = width_of(body, factor.value) >= self.width;
        let factor = Factor { signed: factor.signed || is_wide, ..factor };
        if let Some(constant) = arith::as_scalar(body, factor.value) {
            let constant = if factor.signed { constant.signed() as i64 } else { constant.bits as i64 };
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(scale));
            return;
        }
        let whole = Term { factor, other: None, scale };
        let Some(op) = body.defining_op(factor.value).filter(|_| depth > 0 && self.budget > 0) else {
            return sum.add(whole);
        };
        self.budget -= 1;
        let promise = if factor.signed { Overflow::NSW } else { Overflow::NUW };
        let is_exact = || is_wide || AddiProps::from_bits(body.props(op)).overflow_flags.contains(promise);
        let operand = |index: usize| Factor { value: body.operands(op)[index], ..factor };
        let mut add = |factor, scale| self.add(sum, factor, scale, depth - 1, multiplies);
        match body.opcode(op) {
            arith::EXTSI | arith::INDEX_CAST
                if factor.signed
                    && (is_wide || width_of(body, operand(0).value) <= width_of(body, factor.value)) =>
            {
                add(operand(0), scale)
            }
            arith::EXTUI => add(Factor { signed: false, ..operand(0) }, scale),
            arith::TRUNCI if is_wide => add(operand(0), scale),
            opcode @ (arith::ADDI | arith::SUBI) if is_exact() => {
                add(operand(0), scale);
                add(operand(1), if opcode == arith::SUBI { scale.wrapping_neg() } else { scale });
            }
            arith::SHLI
                if is_exact()
                    && let Some(count) = shift_count(body, op) =>
            {
                add(operand(0), scale << count)
            }
            arith::MULI
                if is_exact() && (multiplies || arith::as_scalar(body, operand(1).value).is_some()) =>
            {
                let [first, second] = [0, 1].map(|index| {
                    let mut side = Sum::default();
                    self.add(&mut side, operand(index), 1, depth - 1, false);
                    side
                });
                sum.add_product(&first, &second, scale);
            }
            _ => sum.add(whole),
        }
    }
}

pub(super) fn width_of(body: &Body, value: Value) -> u32 {
    match body.ty(value) {
        Type::INDEX => Type::INDEX_WIDTH,
        ty => ty.width(),
    }
}

fn shift_count(body: &Body, op: Op) -> Option<u32> {
    arith::as_scalar(body, body.operands(op)[1])
        .filter(|count| count.bits < 63)
        .map(|count| count.bits as u32)
}
