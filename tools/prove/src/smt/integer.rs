//! The primitives on bits.

use waveloom_core::Type;
use waveloom_core::meaning::Primitive::{self, *};
use waveloom_core::meaning::Scalar;

use super::formula::{Expr, Formula, TRUE};
use super::{Encoder, Number, width_of};

impl Encoder<'_> {
    /// `None` if the primitive is not of this kind, as for [`Self::integer_binary`].
    pub(super) fn integer_unary(
        &mut self,
        primitive: Primitive,
        Number { ty, bits: x }: Number,
    ) -> Option<Number> {
        let (f, width) = (&mut self.formula, width_of(ty));
        let bits = match primitive {
            Neg => f.op("bvneg", &[x]),
            Not if width == 1 => {
                let is_zero = f.is_zero(x);
                f.bit(is_zero)
            }
            Not => f.op("bvnot", &[x]),
            ByteSwap => reversed(f, x, 8),
            BitReverse => reversed(f, x, 1),
            Ctlz => last_set(f, x, width.into(), (0..width).map(|bit| (bit, width - 1 - bit))),
            Cttz => last_set(f, x, width.into(), (0..width).rev().map(|bit| (bit, bit))),
            Log2 => log2(f, x),
            Popcount => {
                let mut sum = f.number(0, 8);
                for index in 0..width {
                    let bit = f.extract(x, index, 1);
                    let bit = f.resize(bit, 8, false);
                    sum = f.op("bvadd", &[sum, bit]);
                }
                f.resize(sum, width, false)
            }
            IsPow2 => {
                let is_power = is_power(f, x);
                return Some(self.boolean(is_power));
            }
            Width => return Some(self.constant(Scalar::literal(width.max(ty.width()).into()))),
            _ => return None,
        };
        Some(Number { ty, bits })
    }

    /// Both in the type of the first that has one.
    fn alike(&mut self, left: Number, right: Number) -> (Type, [Expr; 2]) {
        let ty = if left.ty == Type::NONE { right.ty } else { left.ty };
        (ty, [left, right].map(|it| self.formula.resize(it.bits, width_of(ty), false)))
    }

    pub(super) fn integer_binary(
        &mut self,
        primitive: Primitive,
        left: Number,
        right: Number,
    ) -> Option<Number> {
        let (ty, [a, b]) = self.alike(left, right);
        if let Some(condition) = self.comparison(primitive, a, b) {
            return Some(self.boolean(condition));
        }
        let f = &mut self.formula;
        let mut choose = |test| {
            let is_first = f.test(test, a, b);
            f.ite(is_first, a, b)
        };
        let bits = match primitive {
            UMin => choose("bvule"),
            UMax => choose("bvuge"),
            SMin => choose("bvsle"),
            SMax => choose("bvsge"),
            Add => f.op("bvadd", &[a, b]),
            Sub => f.op("bvsub", &[a, b]),
            And | Or if f.width(a) == 1 => {
                let (a, b) = (f.is_set(a), f.is_set(b));
                let joined = if primitive == And { f.and(a, b) } else { f.or(a, b) };
                f.bit(joined)
            }
            And => f.op("bvand", &[a, b]),
            Or => f.op("bvor", &[a, b]),
            Xor => f.op("bvxor", &[a, b]),
            Shl => shifted(f, "bvshl", a, right.bits),
            LShr => shifted(f, "bvlshr", a, right.bits),
            AShr => shifted(f, "bvashr", a, right.bits),
            Mul => self.product(a, b),
            UMulHigh | SMulHigh => high_product(f, a, b, primitive == SMulHigh),
            Pow => self.power(a, b),
            UDiv | URem | SDiv | SRem => self.division(primitive, a, b),
            ZExt | Trunc | Bits | SExt => {
                return Some(Number {
                    ty: right.ty,
                    bits: f.resize(left.bits, width_of(right.ty), primitive == SExt),
                });
            }
            _ => return None,
        };
        Some(Number { ty, bits })
    }

    fn comparison(&mut self, primitive: Primitive, a: Expr, b: Expr) -> Option<Expr> {
        let f = &mut self.formula;
        let differ = |f: &mut Formula, a, b| {
            let equal = f.equal(a, b);
            f.not(equal)
        };
        Some(match primitive {
            Eq => f.equal(a, b),
            Ne if f.value(b) == Some(0) => f.is_set(a),
            Ne => differ(f, a, b),
            ULt | USubOverflows => f.test("bvult", a, b),
            ULe => f.test("bvule", a, b),
            UGt => f.test("bvugt", a, b),
            UGe => f.test("bvuge", a, b),
            SLt => f.test("bvslt", a, b),
            SLe => f.test("bvsle", a, b),
            SGt => f.test("bvsgt", a, b),
            SGe => f.test("bvsge", a, b),
            Has => {
                let common = f.op("bvand", &[a, b]);
                f.equal(common, b)
            }
            UAddOverflows => {
                let sum = f.op("bvadd", &[a, b]);
                f.test("bvult", sum, a)
            }
            SAddOverflows | SSubOverflows => {
                let width = f.width(a);
                let wide = [a, b].map(|x| f.resize(x, width + 1, true));
                let exact = f.op(if primitive == SAddOverflows { "bvadd" } else { "bvsub" }, &wide);
                let top = [width, width - 1].map(|bit| f.extract(exact, bit, 1));
                differ(f, top[0], top[1])
            }
            UMulOverflows => {
                let high = high_product(f, a, b, false);
                f.is_set(high)
            }
            SMulOverflows => {
                let (low, f) = (self.product(a, b), &mut self.formula);
                let (high, far) = (high_product(f, a, b, true), f.number(255, 8));
                let sign = shifted(f, "bvashr", low, far);
                differ(f, high, sign)
            }
            _ => return None,
        })
    }

    /// `rough`, or if `x` is a power of two what `exactly` makes of its logarithm.
    fn unless_power(&mut self, x: Expr, rough: Expr, exactly: impl Fn(&mut Formula, Expr) -> Expr) -> Expr {
        let f = &mut self.formula;
        if !self.knows_powers {
            return rough;
        }
        let (is_power, log) = (is_power(f, x), log2(f, x));
        let exact = exactly(f, log);
        f.ite(is_power, exact, rough)
    }

    fn product(&mut self, a: Expr, b: Expr) -> Expr {
        let f = &mut self.formula;
        let (exact, width) = (f.op("bvmul", &[a, b]), f.width(a));
        if f.value(a).or(f.value(b)).is_some() {
            return exact;
        }
        let mut rough = f.unknown_commutative("mul", &[a, b]);
        for (x, factor) in [(a.min(b), a.max(b)), (a.max(b), a.min(b))] {
            rough = self.unless_power(factor, rough, |f, log| f.op("bvshl", &[x, log]));
        }
        self.formula.hard(rough, exact, width * width / 2)
    }

    fn power(&mut self, base: Expr, exponent: Expr) -> Expr {
        let (width, f) = (self.formula.width(base), &mut self.formula);
        let bits = f.value(exponent).map_or(width, |known| u128::BITS - known.leading_zeros());
        let mut exact = f.like(base, 1);
        for bit in (0..bits).rev() {
            let (square, is_set) = (f.op("bvmul", &[exact, exact]), f.has_bit(exponent, bit));
            let product = f.op("bvmul", &[square, base]);
            exact = f.ite(is_set, product, square);
        }
        let rough = f.unknown("pow", &[base, exponent], width);
        f.hard(rough, exact, bits * width * width)
    }

    fn division(&mut self, primitive: Primitive, a: Expr, b: Expr) -> Expr {
        let (f, is_quotient) = (&mut self.formula, matches!(primitive, UDiv | SDiv));
        let (width, signs) = (f.width(a), [a, b].map(|x| f.is_negative(x)));
        let (name, rough) = match primitive {
            UDiv | URem => {
                (if is_quotient { "bvudiv" } else { "bvurem" }, self.rough_division(is_quotient, a, b))
            }
            _ => {
                // As SMT-LIB defines them.
                let [a, b] = [negated_if(f, signs[0], a), negated_if(f, signs[1], b)];
                let is_negative = if is_quotient { f.test("xor", signs[0], signs[1]) } else { signs[0] };
                let magnitude = self.rough_division(is_quotient, a, b);
                (
                    if is_quotient { "bvsdiv" } else { "bvsrem" },
                    negated_if(&mut self.formula, is_negative, magnitude),
                )
            }
        };
        let exact = self.formula.op(name, &[a, b]);
        self.formula.hard(rough, exact, 4 * width * width)
    }

    fn rough_division(&mut self, is_quotient: bool, a: Expr, b: Expr) -> Expr {
        let unknown = self.formula.unknown("udiv", &[a, b], self.formula.width(a));
        if is_quotient {
            return self.unless_power(b, unknown, |f, log| f.op("bvlshr", &[a, log]));
        }
        let multiple = self.product(unknown, b);
        let rest = self.formula.op("bvsub", &[a, multiple]);
        self.unless_power(b, rest, |f, _| {
            let mask = decremented(f, b);
            f.op("bvand", &[a, mask])
        })
    }

    /// Whether the divisor is 0 in the type of the division, or a signed one overflows.
    pub(super) fn division_traps(&mut self, primitive: Primitive, left: Number, right: Number) -> Expr {
        let ((ty, [a, b]), f) = (self.alike(left, right), &mut self.formula);
        let by_zero = f.is_zero(b);
        if matches!(primitive, UDiv | URem) {
            return by_zero;
        }
        let overflows =
            [(a, 1 << (width_of(ty) - 1)), (b, u128::MAX)].into_iter().fold(TRUE, |all, (x, bits)| {
                let extreme = f.like(x, bits);
                let is_extreme = f.equal(x, extreme);
                f.and(all, is_extreme)
            });
        f.or(by_zero, overflows)
    }
}

pub(super) fn negated_if(f: &mut Formula, condition: Expr, x: Expr) -> Expr {
    let negated = f.op("bvneg", &[x]);
    f.ite(condition, negated, x)
}

fn decremented(f: &mut Formula, x: Expr) -> Expr {
    let one = f.like(x, 1);
    f.op("bvsub", &[x, one])
}

fn is_power(f: &mut Formula, x: Expr) -> Expr {
    let below = decremented(f, x);
    let others = f.op("bvand", &[x, below]);
    let (has_one, has_no_other) = (f.is_set(x), f.is_zero(others));
    f.and(has_one, has_no_other)
}

fn log2(f: &mut Formula, x: Expr) -> Expr {
    last_set(f, x, u128::MAX, (0..f.width(x)).map(|bit| (bit, bit)))
}

/// The number that goes with the last of these bits that is set.
fn last_set(f: &mut Formula, x: Expr, otherwise: u128, bits: impl Iterator<Item = (u32, u32)>) -> Expr {
    let otherwise = f.like(x, otherwise);
    bits.fold(otherwise, |earlier, (bit, number)| {
        let (is_set, number) = (f.has_bit(x, bit), f.like(x, number.into()));
        f.ite(is_set, number, earlier)
    })
}

/// The pieces in the other order. If the last is not whole, the result is the top of what a whole one would give.
fn reversed(f: &mut Formula, x: Expr, piece: u32) -> Expr {
    let (width, whole) = (f.width(x), f.width(x).next_multiple_of(piece));
    let x = f.resize(x, whole, false);
    let pieces: Vec<Expr> = (0..whole / piece).map(|index| f.extract(x, index * piece, piece)).collect();
    let all = f.concat(&pieces);
    f.extract(all, whole - width, width)
}

/// A count is not cut to the width of what it shifts.
fn shifted(f: &mut Formula, function: &str, x: Expr, count: Expr) -> Expr {
    let width = f.width(x);
    let count = match f.value(count) {
        // The solver sees that this is an extension, and of a shift it does not.
        Some(known) if function == "bvashr" => {
            let count = known.min((width - 1).into()) as u32;
            let top = f.extract(x, count, width - count);
            return f.resize(top, width, true);
        }
        Some(known) => f.like(x, known.min(width.into())),
        None if f.width(count) <= width => f.resize(count, width, false),
        None => {
            let limit = f.like(count, width.into());
            let is_near = f.test("bvult", count, limit);
            let count = f.ite(is_near, count, limit);
            f.resize(count, width, false)
        }
    };
    f.op(function, &[x, count])
}

fn high_product(f: &mut Formula, a: Expr, b: Expr, signed: bool) -> Expr {
    let width = f.width(a);
    let wide = [a, b].map(|x| f.resize(x, 2 * width, signed));
    let product = f.op("bvmul", &wide);
    let exact = f.extract(product, width, width);
    let rough = f.unknown_commutative(if signed { "smulh" } else { "umulh" }, &[a, b]);
    f.hard(rough, exact, 2 * width * width)
}
