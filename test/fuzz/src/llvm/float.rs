//! Float arithmetic.

use super::Generator;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{Element, F32, I32, Type};

impl Generator {
    pub(super) fn float(&mut self) {
        let ty = self.type_where(Type::is_float);
        let result = match self.rng.u8(..22) {
            0 | 1 => return self.choice(ty),
            2 => {
                let (value, other) = (self.operand(ty), ty.with(self.float_element()));
                // No cast leads from one format to another of the same width.
                let other = if other.width() == ty.width() { ty.with(Element::Float(64)) } else { other };
                self.out.cast(if other.width() < ty.width() { "fptrunc" } else { "fpext" }, &value, other)
            }
            3 | 4 => {
                let (op, integer) = (self.word("sitofp uitofp"), ty.with_int(self.int_width()));
                let value = self.operand(integer);
                self.out.cast(op, &value, ty)
            }
            5 | 6 => self.rounded_to_integer(ty),
            7..13 => self.float_intrinsic(ty),
            13 => self.contraction(ty),
            14 => self.fast_arithmetic(ty),
            15 => return self.approximation(ty),
            _ => {
                let (op, left, right) = (
                    self.word("fadd fsub fmul fadd fsub fmul fdiv fdiv fdiv frem"),
                    self.signed(ty),
                    self.signed(ty),
                );
                // llc's remainder is a rounded quotient, multiplied back.
                self.out.binary(if op == "frem" && self.for_llc() { "fdiv" } else { op }, &left, &right)
            }
        };
        self.offer(result);
    }

    /// An operand, at times with the changes of sign that an instruction can make for free.
    fn signed(&mut self, ty: Type) -> Value {
        let mut value = self.operand(ty);
        if self.one_in(6) {
            // Otherwise one NaN would hide all that follows.
            let (is_nan, fresh) = (self.out.compare("uno", &value, &value), self.input(ty));
            value = self.out.select(&is_nan, &fresh, &value);
        }
        while self.one_in(4) {
            value = match self.one_in(2) {
                true => self.out.value(ty, format_args!("fneg {value}")),
                false => self.out.intrinsic("fabs", &[&value]),
            };
        }
        value
    }

    /// The product is exact, so it does not matter whether the two ops are fused.
    fn contraction(&mut self, ty: Type) -> Value {
        let factors = self.operands(ty.with_int(3));
        let [left, right] = factors.map(|factor| self.out.cast("sitofp", &factor, ty));
        let addend = self.signed(ty);
        if self.one_in(4) {
            return self.out.intrinsic("fmuladd", &[&left, &right, &addend]);
        }
        let mut terms = [self.out.binary("fmul contract", &left, &right), addend];
        self.rng.shuffle(&mut terms);
        let op = self.pick(&["fadd contract", "fsub contract"]);
        self.out.binary(op, &terms[0], &terms[1])
    }

    /// Small whole numbers give the same however they are rearranged, once the sign of zero is dropped.
    fn fast_arithmetic(&mut self, ty: Type) -> Value {
        let flags = self.pick(&["fast", "nnan", "nnan ninf", "nsz", "nnan nsz", "reassoc nsz contract"]);
        let [a, b, c] = self.operands(ty.with_int(3)).map(|number| self.out.cast("sitofp", &number, ty));
        let result = [b, c].iter().fold(a, |sum, term| match self.word("fadd fsub fmul select powi") {
            "select" => {
                let predicate = format!("{flags} {}", self.word("olt ogt ule uge one"));
                let holds = self.out.compare(&predicate, &sum, term);
                self.out.value(ty, format_args!("select {flags} {holds}, {sum}, {term}"))
            }
            "powi" if self.for_llc() => sum,
            "powi" => {
                let exponent = self.below(I32, 4);
                self.out.overloaded(ty, "powi", &[ty, I32], &[term, &exponent])
            }
            op => self.out.binary(&format!("{op} {flags}"), &sum, term),
        });
        self.out.cast("fptosi", &result, ty.with_int(32))
    }

    /// A number from 1/4 to 4.25.
    pub(super) fn moderate(&mut self, ty: Type) -> Value {
        let (steps, unit) = (self.operand(ty.with_int(6)), ty.element.power_of_two(0));
        let [quarter, sixteenth] =
            [2, 4].map(|halvings| Value::splat(ty, unit - (halvings << ty.element.mantissa_width())));
        let steps = self.out.cast("uitofp", &steps, ty);
        let scaled = self.out.binary("fmul", &steps, &sixteenth);
        self.out.binary("fadd", &scaled, &quarter)
    }

    /// Nothing may use the result, since it need not be rounded correctly.
    fn approximation(&mut self, ty: Type) {
        // As in llc, most of them are not for `f64`.
        let ty = if ty.width() == 64 { ty.with(Element::Float(32)) } else { ty };
        let [first, second] = [0; 2].map(|_| self.moderate(ty));
        let result = match self.word("exp exp2 exp10 log log2 log10 sin cos pow fdiv") {
            "pow" => self.out.intrinsic("pow", &[&first, &second]),
            "fdiv" => {
                let op = self.pick(&["fdiv afn", "fdiv arcp", "fdiv fast"]);
                self.out.binary(op, &first, &second)
            }
            name => self.out.intrinsic(name, &[&first]),
        };
        self.observe_as(&result, true);
    }

    fn rounded_to_integer(&mut self, ty: Type) -> Value {
        let (op, value) = (self.word("fptosi fptoui"), self.signed(ty));
        let integer = ty.with_int(self.int_width());
        if self.one_in(3) {
            return self.out.overloaded(integer, &format!("{op}.sat"), &[integer, ty], &[&value]);
        }
        if self.one_in(6) && (ty == F32 || !self.for_llc()) {
            let (name, integer) = (self.word("lround lrint"), ty.with_int(self.pick(&[32, 64])));
            let (size, limit) = (self.out.intrinsic("fabs", &[&value]), ty.element.power_of_two(30));
            let fits = self.out.compare("olt", &size, &Value::splat(ty, limit));
            let rounded = self.out.overloaded(integer, name, &[integer, ty], &[&value]);
            return self.out.select(&fits, &rounded, &Value::int(integer, 1));
        }
        let is_signed = op == "fptosi";
        let limit = ty.element.power_of_two(integer.width() - u32::from(is_signed));
        let floor = if is_signed { limit } else { ty.element.power_of_two(0) } | 1 << (ty.width() - 1);
        let (is_above, is_below) = (
            self.out.compare("ogt", &value, &Value::splat(ty, floor)),
            self.out.compare("olt", &value, &Value::splat(ty, limit)),
        );
        let (fits, converted) =
            (self.out.binary("and", &is_above, &is_below), self.out.cast(op, &value, integer));
        self.out.select(&fits, &converted, &Value::int(integer, 1))
    }

    fn float_intrinsic(&mut self, ty: Type) -> Value {
        let first = self.signed(ty);
        let name = self.word(
            "fma fma minimumnum maximumnum minimum maximum copysign sqrt sqrt floor ceil trunc round rint roundeven \
             canonicalize ldexp frexp is.fpclass fabs minnum maxnum nearbyint arithmetic.fence",
        );
        match name {
            "fma" => {
                let (second, third) = (self.signed(ty), self.signed(ty));
                self.out.intrinsic(name, &[&first, &second, &third])
            }
            "minimumnum" | "maximumnum" | "minimum" | "maximum" => {
                let second = self.signed(ty);
                self.out.intrinsic(name, &[&first, &second])
            }
            "minnum" | "maxnum" => {
                // What they make of a signalling NaN is open.
                let second = self.signed(ty);
                let [first, second] = [first, second].map(|value| self.out.settle(&value));
                self.out.intrinsic(name, &[&first, &second])
            }
            "copysign" => {
                let sign = self.signed(ty);
                let sign = self.out.settle(&sign);
                self.out.intrinsic(name, &[&first, &sign])
            }
            "ldexp" => {
                let width = if self.for_llc() { 32 } else { self.pick(&[16, 32, 32, 32, 64]) };
                let exponent = self.operand(ty.with_int(width));
                self.out.overloaded(ty, name, &[ty, exponent.ty], &[&first, &exponent])
            }
            "frexp" => {
                let types = [ty, ty.with_int(self.pick(&[16, 32, 32]))];
                let [mantissa, exponent] = self.out.intrinsic_pair(types, name, &types, &[&first]);
                self.offer(mantissa);
                let is_finite = self.is_class(&first, 0x1f8);
                self.out.select(&is_finite, &exponent, &Value::int(exponent.ty, 0))
            }
            "is.fpclass" => {
                let classes = self.rng.i64(0..256) << 2 | self.pick(&[0, 3]);
                self.is_class(&first, classes)
            }
            _ => self.out.intrinsic(name, &[&first]),
        }
    }

    fn is_class(&mut self, value: &Value, classes: i64) -> Value {
        self.out.overloaded(
            value.ty.with_int(1),
            "is.fpclass",
            &[value.ty],
            &[value, &Value::int(I32, classes)],
        )
    }
}
