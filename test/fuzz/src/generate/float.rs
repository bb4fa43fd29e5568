//! The float operations that have one right result.

use super::Generator;
use super::types::{Element, I32, Type};
use super::writer::Value;

impl Generator {
    pub(super) fn float(&mut self) {
        let ty = self.type_where(Type::is_float);
        let result = match self.rng.u8(..19) {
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
            _ => {
                let (op, left, right) = (
                    self.word("fadd fsub fmul fadd fsub fmul fdiv fdiv fdiv frem"),
                    self.signed(ty),
                    self.signed(ty),
                );
                self.out.binary(op, &left, &right)
            }
        };
        self.offer(result);
    }

    /// An operand, at times with the changes of sign that an instruction can make for free.
    fn signed(&mut self, ty: Type) -> Value {
        let mut value = self.operand(ty);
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
        let mut terms = [self.out.binary("fmul contract", &left, &right), self.signed(ty)];
        self.rng.shuffle(&mut terms);
        let op = self.pick(&["fadd contract", "fsub contract"]);
        self.out.binary(op, &terms[0], &terms[1])
    }

    fn rounded_to_integer(&mut self, ty: Type) -> Value {
        let (op, value) = (self.word("fptosi fptoui"), self.signed(ty));
        let integer = ty.with_int(self.int_width());
        if self.one_in(3) {
            return self.out.overloaded(integer, &format!("{op}.sat"), &[integer, ty], &[&value]);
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
             canonicalize ldexp frexp is.fpclass fabs",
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
            "copysign" => {
                let sign = self.signed(ty);
                let sign = self.out.settle(&sign);
                self.out.intrinsic(name, &[&first, &sign])
            }
            "ldexp" => {
                let width = self.pick(&[16, 32, 32, 32, 64]);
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
