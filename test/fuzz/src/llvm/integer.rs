//! Integer arithmetic.

use super::Generator;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{BOOL, Type};

impl Generator {
    pub(super) fn integer(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float());
        let result = match self.rng.u8(..22) {
            0 | 1 => return self.choice(ty),
            2 | 3 => self.conversion(ty),
            4..7 => self.shift(ty),
            7 | 8 => self.division(ty),
            9 if ty.width() > 1 || !self.for_llc() => self.checked(ty),
            10..14 => self.integer_intrinsic(ty),
            14 | 15 => self.idiom(ty),
            16 => self.promise(ty),
            _ => {
                let (op, [left, right]) = (self.word("add add sub mul and and or xor"), self.operands(ty));
                self.out.binary(op, &left, &right)
            }
        };
        self.offer(result);
    }

    fn conversion(&mut self, ty: Type) -> Value {
        let (other, extension) = (ty.with_int(self.int_width()), self.word("zext sext"));
        let value = self.operand(ty);
        let resized = self.out.resize(extension, &value, other);
        match self.rng.u8(..4) {
            0 => self.out.value(other, format_args!("freeze {resized}")),
            1 => self.out.resize(extension, &resized, ty),
            _ => resized,
        }
    }

    fn shift(&mut self, ty: Type) -> Value {
        let (op, value, count) = (self.word("shl lshr ashr"), self.operand(ty), self.below(ty, ty.width()));
        if self.one_in(10) {
            let name = self.word("ushl.sat sshl.sat");
            return self.out.intrinsic(name, &[&value, &count]);
        }
        self.out.binary(op, &value, &count)
    }

    fn division(&mut self, ty: Type) -> Value {
        let (op, [dividend, divisor]) = (self.word("udiv urem sdiv srem"), self.operands(ty));
        let (is_signed, all_ones) = (op.starts_with('s'), ty.element.all_ones());
        let least = Value::splat(ty, 1 << (ty.width() - 1));
        // Any divisor that is safe for every dividend; a boolean has none if it is signed.
        let mut is_safe = |bits: &u128| *bits != 0 && !(is_signed && *bits == all_ones);
        if ty.width() > 1 && self.one_in(2) {
            let mut numbers =
                std::iter::repeat_with(|| ty.element.edge_value(&mut self.rng)).filter(&mut is_safe);
            let divisor = Value::constant(ty, || numbers.next().expect("it never ends"));
            return self.out.binary(op, &dividend, &divisor);
        }
        let is_zero = self.out.compare("eq", &divisor, &Value::int(ty, 0));
        let divisor = self.out.select(&is_zero, &Value::int(ty, 1), &divisor);
        if !is_signed {
            return self.out.binary(op, &dividend, &divisor);
        }
        let (is_least, negates) = (
            self.out.compare("eq", &dividend, &least),
            self.out.compare("eq", &divisor, &Value::int(ty, -1)),
        );
        let overflows = self.out.binary("and", &is_least, &negates);
        let dividend = self.out.select(&overflows, &Value::int(ty, 0), &dividend);
        self.out.binary(op, &dividend, &divisor)
    }

    /// An op that reports overflow, or one that promises none and is used only where that is true.
    fn checked(&mut self, ty: Type) -> Value {
        let op = self.word("add sub mul");
        let (sign, [left, right]) = (self.word("s u"), self.operands(ty));
        let name = format!("{sign}{op}.with.overflow");
        let [wrapped, overflows] =
            self.out.intrinsic_pair([ty, ty.with_int(1)], &name, &[ty], &[&left, &right]);
        if self.one_in(2) {
            self.offer(overflows);
            return wrapped;
        }
        let promised = self.out.binary(&format!("{op} n{sign}w"), &left, &right);
        self.out.select(&overflows, &left, &promised)
    }

    /// An op with a flag that makes it poison for some operands, and a select that drops the poison.
    fn promise(&mut self, ty: Type) -> Value {
        let ([left, right], zero) = (self.operands(ty), Value::int(ty, 0));
        let (promised, holds) = match self.rng.u8(..6) {
            0 => {
                let others = self.out.with_number("xor", &right, -1);
                let rest = self.out.binary("and", &left, &others);
                return self.out.binary("or disjoint", &rest, &right);
            }
            1 | 2 => {
                let pairs =
                    [("shl nuw", "lshr"), ("shl nsw", "ashr"), ("lshr exact", "shl"), ("ashr exact", "shl")];
                let ((op, inverse), count) = (self.pick(&pairs), self.below(ty, ty.width().min(6)));
                let plain = self.out.binary(op.split(' ').next().expect("it has words"), &left, &count);
                let back = self.out.binary(inverse, &plain, &count);
                (self.out.binary(op, &left, &count), self.out.compare("eq", &back, &left))
            }
            3 if ty.width() >= 32 || !self.for_llc() => {
                let (name, poisons) = (self.word("ctlz cttz"), Value::int(BOOL, 1));
                let (count, holds) =
                    (self.out.intrinsic(name, &[&left, &poisons]), self.out.compare("ne", &left, &zero));
                let for_zero = [Value::int(ty, -1), Value::int(ty, ty.width().into()), right];
                return self.out.select(&holds, &count, &for_zero[self.rng.usize(..3)]);
            }
            4 if ty.width() > 1 => {
                let (narrow, (flag, extension)) = (
                    ty.with_int(self.rng.u32(1..ty.width())),
                    self.pick(&[("nuw", "zext"), ("nsw", "sext")]),
                );
                let [plain, flagged] = ["trunc".into(), format!("trunc {flag}")].map(|op: String| {
                    let cut = self.out.cast(&op, &left, narrow);
                    self.out.cast(extension, &cut, ty)
                });
                (flagged, self.out.compare("eq", &plain, &left))
            }
            _ => {
                let least = Value::splat(ty, 1 << (ty.width() - 1));
                (
                    self.out.intrinsic("abs", &[&left, &Value::int(BOOL, 1)]),
                    self.out.compare("ne", &left, &least),
                )
            }
        };
        self.out.select(&holds, &promised, &right)
    }

    fn integer_intrinsic(&mut self, ty: Type) -> Value {
        let (first, defined_everywhere) = (self.operand(ty), Value::int(BOOL, 0));
        let name = self.word(
            "smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat fshl fshr ctpop bswap bitreverse abs ctlz cttz \
             ucmp scmp",
        );
        match name {
            "bswap" if !ty.width().is_multiple_of(16) => self.out.intrinsic("bitreverse", &[&first]),
            "ctpop" | "bswap" | "bitreverse" => self.out.intrinsic(name, &[&first]),
            "abs" | "ctlz" | "cttz" => self.out.intrinsic(name, &[&first, &defined_everywhere]),
            "fshl" | "fshr" => {
                let [second, count] = self.operands(ty);
                self.out.intrinsic(name, &[&first, &second, &count])
            }
            "ucmp" | "scmp" => {
                let (second, result) = (self.operand(ty), ty.with_int(self.int_width().max(2)));
                self.out.overloaded(result, name, &[result, ty], &[&first, &second])
            }
            _ => {
                let second = self.operand(ty);
                self.out.intrinsic(name, &[&first, &second])
            }
        }
    }

    /// Several ops that a target is likely to do at once, or that have known bits.
    fn idiom(&mut self, ty: Type) -> Value {
        let [a, b, c] = self.operands(ty);
        let [up, down] = [0; 2].map(|_| self.rng.i64(0..ty.width().into()));
        let mask = Value::splat(ty, ty.element.all_ones() >> up);
        let (inner, outer, last) = match self.rng.u8(..11) {
            5 => {
                let (first, second) =
                    self.pick(&[("smin", "smax"), ("smax", "smin"), ("umin", "umax"), ("umax", "umax")]);
                let inner = self.out.intrinsic(first, &[&a, &b]);
                return self.out.intrinsic(second, &[&inner, &c]);
            }
            6 => {
                let (high, back) = (
                    self.out.with_number("shl", &a, up),
                    (i64::from(ty.width()) - up) % i64::from(ty.width()),
                );
                let low = if self.one_in(2) { &a } else { &b };
                (high, "or", self.out.with_number("lshr", low, back))
            }
            7 if ty.width() <= 64 => {
                let (wide, extension) = (ty.with_int(2 * ty.width()), self.word("zext sext"));
                let [a, b] = [a, b].map(|value| self.out.cast(extension, &value, wide));
                let op = self.word("mul mul add sub");
                let whole = self.out.binary(op, &a, &b);
                let high = self.out.with_number("lshr", &whole, ty.width().into());
                (self.out.cast("trunc", &high, ty), "add", c)
            }
            8 => {
                let [first, second] = [0; 2].map(|_| self.word("add sub mul and or xor"));
                (self.out.binary(first, &a, &b), second, c)
            }
            0 => (self.out.with_number("lshr", &a, down), "and", mask),
            1 => (
                self.out.with_number("shl", &a, up),
                self.word("ashr lshr"),
                Value::int(ty, self.pick(&[up, down])),
            ),
            2 => (self.out.with_number("shl", &a, up % 6), self.word("add or"), b),
            3 => {
                let inverse = self.out.with_number("xor", &c, -1);
                (self.out.binary("and", &a, &c), self.word("or xor"), self.out.binary("and", &b, &inverse))
            }
            4 => {
                let difference = self.out.binary("xor", &a, &b);
                (self.out.binary("and", &difference, &c), "xor", b)
            }
            _ => {
                let (narrow, extension) =
                    (ty.with_int(self.pick(&[8, 16, 24, 25, 31, 32, 33])), self.word("zext sext"));
                let [a, b] = [a, b].map(|value| {
                    let cut = self.out.resize(extension, &value, narrow);
                    self.out.resize(extension, &cut, ty)
                });
                let op = self.word("mul mul add sub or");
                (self.out.binary(op, &a, &b), self.word("add add sub and"), c)
            }
        };
        self.out.binary(outer, &inner, &last)
    }
}
