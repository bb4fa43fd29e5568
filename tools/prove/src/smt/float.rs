//! The primitives on floats, which are kept as their bits.
//!
//! Signs, classes, comparisons and conversions to integers are written on the bits. Arithmetic is that of SMT-LIB's
//! floats, and what those lack, such as the elementary functions, is an unknown function.

use waveloom_core::Type;
use waveloom_core::meaning::Primitive::{self, *};
use waveloom_core::meaning::Scalar;

use super::formula::{Expr, FALSE, Formula, NO_BITS};
use super::integer::negated_if;
use super::{Encoder, Number, width_of};

#[derive(Clone, Copy)]
struct Format {
    ty: Type,
    width: u32,
    /// The bits after the point.
    fraction: u32,
}

impl Format {
    /// That of the first float among the numbers, or else `f64`.
    fn of(numbers: &[Number]) -> Format {
        let ty = numbers.iter().map(|number| number.ty).find(|ty| ty.is_float()).unwrap_or(Type::F64);
        Format { ty, width: ty.width(), fraction: crate::fraction_bits(ty) }
    }

    fn exponent(self) -> u32 {
        self.width - 1 - self.fraction
    }

    fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction)
    }

    fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction - 1)
    }

    /// A function that gives one of SMT-LIB's floats in this format.
    fn maker(self, name: &str) -> String {
        format!("(_ {name} {} {})", self.exponent(), self.fraction + 1)
    }

    fn masked(self, f: &mut Formula, function: &str, x: Expr, mask: u128) -> Expr {
        let mask = f.like(x, mask);
        f.op(function, &[x, mask])
    }

    /// Compares the bits below the sign with a number.
    fn size_is(self, f: &mut Formula, test: &str, x: Expr, bits: u128) -> Expr {
        let (size, bits) = (f.extract(x, 0, self.width - 1), f.number(bits, self.width - 1));
        f.test(test, size, bits)
    }

    fn is_nan(self, f: &mut Formula, x: Expr) -> Expr {
        self.size_is(f, "bvugt", x, self.infinity())
    }

    fn canonical(self, f: &mut Formula, x: Expr) -> Expr {
        let (is_nan, nan) = (self.is_nan(f, x), f.like(x, self.quiet_nan()));
        f.ite(is_nan, nan, x)
    }

    /// A signed number in the order of the floats. -0 is below 0 only if `parts_zeros`.
    fn rank(self, f: &mut Formula, x: Expr, parts_zeros: bool) -> Expr {
        let (size, is_negative) = (self.masked(f, "bvand", x, !self.sign()), f.is_negative(x));
        let below = f.op(if parts_zeros { "bvnot" } else { "bvneg" }, &[size]);
        f.ite(is_negative, below, size)
    }

    fn class(self, f: &mut Formula, x: Expr) -> Expr {
        let is_negative = f.is_negative(x);
        let (normal, infinity) = (1 << self.fraction, self.infinity());
        let steps = [
            (0, 5, 6),
            (1, 4, 7),
            (normal, 3, 8),
            (infinity, 2, 9),
            (infinity + 1, 0, 0),
            (self.quiet_nan(), 1, 1),
        ];
        let none = f.number(0, 10);
        let class = steps.into_iter().fold(none, |below, (least, negative, positive)| {
            let [negative, positive] = [negative, positive].map(|bit| f.number(1 << bit, 10));
            let (is_reached, own) =
                (self.size_is(f, "bvuge", x, least), f.ite(is_negative, negative, positive));
            f.ite(is_reached, own, below)
        });
        f.resize(class, 128, false)
    }

    /// The bits of a function of SMT-LIB's floats, whose first argument is a way of rounding.
    fn computed(self, f: &mut Formula, function: &str, rounding: &str, arguments: &[Expr]) -> Expr {
        let rounding = f.apply(rounding, &[], NO_BITS);
        let value = f.apply(function, &[&[rounding], arguments].concat(), NO_BITS);
        let (is_nan, nan) = (f.apply("fp.isNaN", &[value], NO_BITS), f.number(self.quiet_nan(), self.width));
        let bits = f.apply("fp.to_ieee_bv", &[value], self.width);
        f.ite(is_nan, nan, bits)
    }

    fn read(self, f: &mut Formula, x: Expr) -> Expr {
        f.apply(&self.maker("to_fp"), &[x], NO_BITS)
    }

    fn arithmetic(self, f: &mut Formula, function: &str, rounding: &str, operands: &[Expr]) -> Expr {
        let (name, mut operands) =
            (format!("{}_{rounding}_{}", &function[3..], self.fraction), operands.to_vec());
        let rough = if matches!(function, "fp.add" | "fp.mul" | "fp.fma") {
            operands[..2].sort();
            f.unknown_commutative(&name, &operands)
        } else {
            f.unknown(&name, &operands, self.width)
        };
        let floats: Vec<Expr> = operands.iter().map(|&x| self.read(f, x)).collect();
        let (exact, square) = (self.computed(f, function, rounding, &floats), self.fraction * self.fraction);
        let cost = match function {
            "fp.mul" => 4 * square,
            "fp.fma" | "fp.div" | "fp.sqrt" => 32 * square,
            _ => 0,
        };
        f.hard(rough, exact, cost + 100 * self.width)
    }

    /// The integer that a float rounds to, at most the greatest of its type, and whether it does not fit.
    fn to_integer(self, f: &mut Formula, x: Expr, width: u32, signed: bool) -> (Expr, Expr) {
        let (wide, bias) = (width + 64, (1 << (self.exponent() - 1)) - 1);
        let [one, bias, point, limit] = [1, bias, self.fraction, width].map(|it| f.number(it.into(), wide));
        let [fraction, biased] = [(0, self.fraction), (self.fraction, self.exponent())].map(|(low, bits)| {
            let field = f.extract(x, low, bits);
            f.resize(field, wide, false)
        });
        let (mantissa, exponent) =
            (self.masked(f, "bvor", fraction, 1 << self.fraction), f.op("bvsub", &[biased, bias]));
        // A negative exponent is a count that shifts every bit out.
        let scaled = f.op("bvshl", &[mantissa, exponent]);
        let size = f.op("bvlshr", &[scaled, point]);
        let (is_negative, is_nan) = (f.is_negative(x), self.is_nan(f, x));
        let (is_infinite, is_long) =
            (self.size_is(f, "bvuge", x, self.infinity()), f.test("bvsge", exponent, limit));
        let greatest = u128::MAX >> (128 - width) >> u32::from(signed);
        let [upper, lower] = [greatest, if signed { greatest + 1 } else { 0 }].map(|it| f.number(it, wide));
        let most = f.ite(is_negative, lower, upper);
        let beyond = f.op("bvadd", &[most, one]);
        let is_beyond = f.test("bvuge", size, beyond);
        let overflows = [is_infinite, is_long].into_iter().fold(is_beyond, |any, next| f.or(any, next));
        let (size, zero) = (f.ite(overflows, most, size), f.number(0, wide));
        let size = f.ite(is_nan, zero, size);
        let size = f.resize(size, width, false);
        (negated_if(f, is_negative, size), overflows)
    }
}

impl Encoder<'_> {
    pub(super) fn is_nan(&mut self, x: Number) -> Expr {
        if x.ty.is_float() { Format::of(&[x]).is_nan(&mut self.formula, x.bits) } else { FALSE }
    }

    pub(super) fn is_infinite(&mut self, x: Number) -> Expr {
        let format = Format::of(&[x]);
        if x.ty.is_float() {
            format.size_is(&mut self.formula, "=", x.bits, format.infinity())
        } else {
            FALSE
        }
    }

    /// A number in a format. Anything but a float counts as a signed integer.
    fn adopt(&mut self, format: Format, x: Number) -> Expr {
        if x.ty == format.ty {
            return x.bits;
        }
        let target = self.constant(Scalar { ty: format.ty, bits: 0 });
        self.primitive(if x.ty.is_float() { FConvert } else { SIToFP }, &[x, target]).bits
    }

    pub(super) fn float(&mut self, primitive: Primitive, numbers: &[Number]) -> Number {
        if let Some(converted) = self.conversion(primitive, numbers) {
            return converted;
        }
        let format = Format::of(numbers);
        let operand = |(index, &it): (usize, &Number)| {
            if primitive == FScale && index == 1 { it.bits } else { self.adopt(format, it) }
        };
        let operands: Vec<Expr> = numbers.iter().enumerate().map(operand).collect();
        let (f, a, b) = (&mut self.formula, operands[0], operands[operands.len() - 1]);
        let name = format!("{}_{}", Primitive::NAMES[primitive as usize], format.fraction);
        let bits = match primitive {
            FNeg => format.masked(f, "bvxor", a, format.sign()),
            FAbs => format.masked(f, "bvand", a, !format.sign()),
            FCopySign => {
                let parts = [f.extract(b, format.width - 1, 1), f.extract(a, 0, format.width - 1)];
                f.concat(&parts)
            }
            FCanonical => format.canonical(f, a),
            FClass => return Number { ty: Type::NONE, bits: format.class(f, a) },
            FExponent => {
                let exponent = f.unknown(&name, &operands, 16);
                return Number { ty: Type::NONE, bits: f.resize(exponent, 128, true) };
            }
            FEq | FLt | FLe | FUnordered => {
                let holds = comparison(f, format, primitive, a, b);
                return self.boolean(holds);
            }
            FMin | FMax => {
                let [first, second] = [a, b].map(|x| format.rank(f, x, true));
                let wins = f.test(if primitive == FMin { "bvsle" } else { "bvsge" }, first, second);
                let (number, [a_is_nan, b_is_nan]) = (f.ite(wins, a, b), [a, b].map(|x| format.is_nan(f, x)));
                let unless_first = f.ite(a_is_nan, b, number);
                let chosen = f.ite(b_is_nan, a, unless_first);
                format.canonical(f, chosen)
            }
            FAdd => format.arithmetic(f, "fp.add", "RNE", &operands),
            FSub => {
                let negated = format.masked(f, "bvxor", b, format.sign());
                format.arithmetic(f, "fp.add", "RNE", &[a, negated])
            }
            FMul => format.arithmetic(f, "fp.mul", "RNE", &operands),
            FDiv => format.arithmetic(f, "fp.div", "RNE", &operands),
            Fma => format.arithmetic(f, "fp.fma", "RNE", &operands),
            FSqrt => format.arithmetic(f, "fp.sqrt", "RNE", &operands),
            FFloor => format.arithmetic(f, "fp.roundToIntegral", "RTN", &operands),
            FCeil => format.arithmetic(f, "fp.roundToIntegral", "RTP", &operands),
            FTrunc => format.arithmetic(f, "fp.roundToIntegral", "RTZ", &operands),
            FRound => format.arithmetic(f, "fp.roundToIntegral", "RNA", &operands),
            FRoundEven => format.arithmetic(f, "fp.roundToIntegral", "RNE", &operands),
            _ => f.unknown(&name, &operands, format.width),
        };
        Number { ty: format.ty, bits }
    }

    /// `None` if the primitive is not one whose second argument is a type.
    fn conversion(&mut self, primitive: Primitive, numbers: &[Number]) -> Option<Number> {
        let (&[x, target], format) = (numbers, Format::of(numbers)) else { return None };
        let (to, name) = (Format::of(&[target]), Primitive::NAMES[primitive as usize]);
        let rounding = match primitive {
            FPToUI | FPToSI | FPToUIOverflows | FPToSIOverflows => {
                let (x, signed) = (self.adopt(format, x), matches!(primitive, FPToSI | FPToSIOverflows));
                let (bits, overflows) = format.to_integer(&mut self.formula, x, width_of(target.ty), signed);
                let is_value = matches!(primitive, FPToUI | FPToSI);
                return Some(if is_value { Number { ty: target.ty, bits } } else { self.boolean(overflows) });
            }
            UIToFP | SIToFP => {
                let f = &mut self.formula;
                let maker = to.maker(if primitive == UIToFP { "to_fp_unsigned" } else { "to_fp" });
                let rough = f.unknown(&format!("{name}_{}", to.fraction), &[x.bits], to.width);
                let exact = to.computed(f, &maker, "RNE", &[x.bits]);
                return Some(Number { ty: to.ty, bits: f.hard(rough, exact, 100 * width_of(x.ty)) });
            }
            FConvert => "RNE",
            FConvertDown => "RTN",
            FConvertUp => "RTP",
            FConvertToZero => "RTZ",
            FConvertAway => "RNA",
            _ => return None,
        };
        let (x, f) = (self.adopt(format, x), &mut self.formula);
        let rough = f.unknown(&format!("{name}_{}_{}", format.fraction, to.fraction), &[x], to.width);
        let float = format.read(f, x);
        let exact = to.computed(f, &to.maker("to_fp"), rounding, &[float]);
        Some(Number { ty: to.ty, bits: f.hard(rough, exact, 50 * format.width) })
    }
}

fn comparison(f: &mut Formula, format: Format, primitive: Primitive, a: Expr, b: Expr) -> Expr {
    let [a_is_nan, b_is_nan] = [a, b].map(|x| format.is_nan(f, x));
    let unordered = f.or(a_is_nan, b_is_nan);
    let test = match primitive {
        FEq => "=",
        FLt => "bvslt",
        FLe => "bvsle",
        _ => return unordered,
    };
    let [a, b] = [a, b].map(|x| format.rank(f, x, false));
    let (ordered, holds) = (f.not(unordered), f.test(test, a, b));
    f.and(ordered, holds)
}
