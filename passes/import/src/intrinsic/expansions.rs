//! The intrinsics that take several ops.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::alu::FloatClass;
use waveloom_dialects::arith::{self, FloatPredicate, IntPredicate};
use waveloom_dialects::{alu, cfg, math};

use super::table::Checked;
use crate::emitter::Emitter;

impl Emitter<'_> {
    pub(super) fn three_way(
        &mut self,
        lhs: Value,
        rhs: Value,
        predicates: [IntPredicate; 2],
        ty: Type,
    ) -> Value {
        let [is_less, is_greater] = predicates.map(|predicate| arith::cmpi(self, lhs, rhs, predicate));
        let (minus_one, otherwise) = (arith::int(self, ty, -1), arith::extui(self, is_greater, ty));
        arith::select(self, is_less, minus_one, otherwise)
    }

    /// The wrapped result, and whether it differs from the true one.
    pub(super) fn with_overflow(&mut self, checked: Checked, lhs: Value, rhs: Value) -> (Value, Value) {
        use Checked::*;
        let opcode = match checked {
            UnsignedAdd | SignedAdd => arith::ADDI,
            UnsignedSub | SignedSub => arith::SUBI,
            UnsignedMul | SignedMul => arith::MULI,
        };
        let (result, zero) = (self.apply(opcode, &[lhs, rhs], 0), self.int_like(lhs, 0));
        let overflows = match checked {
            UnsignedAdd => arith::cmpi(self, result, lhs, IntPredicate::Ult),
            UnsignedSub => arith::cmpi(self, lhs, rhs, IntPredicate::Ult),
            SignedAdd | SignedSub => {
                let lowering = if let SignedAdd = checked { IntPredicate::Slt } else { IntPredicate::Sgt };
                let should_fall = arith::cmpi(self, rhs, zero, lowering);
                let fell = arith::cmpi(self, result, lhs, IntPredicate::Slt);
                arith::xori(self, should_fall, fell)
            }
            UnsignedMul => {
                let high = alu::mulhiu(self, lhs, rhs);
                arith::cmpi(self, high, zero, IntPredicate::Ne)
            }
            SignedMul => {
                let top = self.int_like(lhs, i64::from(self.ty(lhs).width()) - 1);
                let (high, sign) = (alu::mulhis(self, lhs, rhs), arith::shrsi(self, result, top));
                arith::cmpi(self, high, sign, IntPredicate::Ne)
            }
        };
        (result, overflows)
    }

    /// `back` is the shift to the right that restores the value unless bits were lost.
    pub(super) fn saturating_shift(&mut self, value: Value, count: Value, back: Opcode) -> Value {
        let (shifted, mut limit) = (arith::shli(self, value, count), self.int_like(value, -1));
        if back == arith::SHRSI {
            let (one, top) =
                (self.int_like(value, 1), self.int_like(value, i64::from(self.ty(value).width()) - 1));
            let (greatest, sign) = (arith::shrui(self, limit, one), arith::shrsi(self, value, top));
            limit = arith::xori(self, greatest, sign);
        }
        let restored = self.apply(back, &[shifted, count], 0);
        let fits = arith::cmpi(self, restored, value, IntPredicate::Eq);
        arith::select(self, fits, shifted, limit)
    }

    /// `classes` has a bit for each [`FloatClass`], and for `amdgcn.class` it need not be a constant.
    pub(super) fn is_among_classes(&mut self, value: Value, classes: Value, result: Type) -> Value {
        let test = |out: &mut Self, classes: FloatClass| {
            out.value(Node::new(alu::IS_CLASS, &[value], &[result]).with_props(classes.bits()))
        };
        if let Some(known) = arith::as_scalar(&self.body, classes) {
            return test(self, FloatClass::from_bits_truncate(known.bits as u64));
        }
        let (zero, mut holds) = (self.int_like(classes, 0), arith::int(self, result, 0));
        let never = holds;
        for class in FloatClass::all().iter() {
            let bit = self.int_like(classes, class.bits() as i64);
            let bit = arith::andi(self, classes, bit);
            let (is_asked, is_in) = (arith::cmpi(self, bit, zero, IntPredicate::Ne), test(self, class));
            let counts = arith::select(self, is_asked, is_in, never);
            holds = arith::ori(self, holds, counts);
        }
        holds
    }

    fn float_like(&mut self, like: Value, number: f64) -> Value {
        let ty = self.ty(like);
        arith::constant_lanes(self, ty, &[Scalar::from_f64(ty.element(), number).bits])
    }

    /// Squares and multiplies, for each bit of the exponent that may be set.
    #[inline(never)]
    pub(super) fn integer_power(&mut self, base: Value, exponent: Value, flags: u64) -> Value {
        let known = arith::as_scalar(&self.body, exponent).map(Scalar::signed);
        let bits =
            known.map_or(self.ty(exponent).width(), |known| 128 - known.unsigned_abs().leading_zeros());
        let (one, zero) = (self.float_like(base, 1.0), self.int_like(exponent, 0));
        let (mut power, mut square, magnitude) = (one, base, math::absi(self, exponent));
        for bit in 0..bits {
            let shift = self.int_like(exponent, bit.into());
            let rest = arith::shrui(self, magnitude, shift);
            let (is_set, product) =
                (arith::trunci(self, rest, Type::I1), self.apply(arith::MULF, &[power, square], flags));
            power = arith::select(self, is_set, product, power);
            square = self.apply(arith::MULF, &[square, square], flags);
        }
        let is_negative = arith::cmpi(self, exponent, zero, IntPredicate::Slt);
        let inverse = self.apply(arith::DIVF, &[one, power], flags);
        arith::select(self, is_negative, inverse, power)
    }

    /// Combines the lanes in order.
    pub(super) fn reduce(
        &mut self,
        opcode: Opcode,
        props: u64,
        mut total: Option<Value>,
        vector: Value,
    ) -> Value {
        for index in 0..self.ty(vector).lanes() {
            let index = arith::int(self, Type::I32, index.into());
            let lane = cfg::extract(self, vector, index);
            total = Some(total.map_or(lane, |total| self.apply(opcode, &[total, lane], props)));
        }
        total.expect("a vector has a lane")
    }

    pub(super) fn exponent(&mut self, value: Value, ty: Type) -> Value {
        let exponent = alu::frexp_exponent(self, value, ty.with_element(Type::I32));
        self.resize(exponent, ty, arith::EXTSI)
    }

    /// Rounds towards zero, to the nearest integer of the type; 0 for NaN.
    #[inline(never)]
    pub(super) fn saturating_conversion(&mut self, mut value: Value, ty: Type, is_signed: bool) -> Value {
        // The bounds are powers of two, which a format with fewer exponent bits might not hold.
        let wide = ty.with_element(if ty.width() < 128 && self.ty(value).width() <= 32 {
            Type::F32
        } else {
            Type::F64
        });
        if self.ty(value) != wide {
            value = arith::extf(self, value, wide);
        }
        let bits = ty.width() - u32::from(is_signed);
        let (bound, greatest) = (2_f64.powi(bits as i32), u128::MAX.checked_shr(128 - bits).unwrap_or(0));
        let (mut result, low, least) = match is_signed {
            true => (arith::fptosi(self, value, ty), -bound, !greatest),
            false => (arith::fptoui(self, value, ty), 0.0, 0),
        };
        let cases = [
            (FloatPredicate::Olt, low, least),
            (FloatPredicate::Oge, bound, greatest),
            (FloatPredicate::Uno, 0.0, 0),
        ];
        for (predicate, limit, replacement) in cases {
            let limit =
                if wide.width() == 32 { (limit as f32).to_bits().into() } else { limit.to_bits().into() };
            let (limit, replacement) = (
                arith::constant_lanes(self, wide, &[limit]),
                arith::constant_lanes(self, ty, &[replacement]),
            );
            let applies = arith::cmpf(self, value, limit, predicate);
            result = arith::select(self, applies, replacement, result);
        }
        result
    }

    /// `mbcnt`: `base` plus the ones of `mask` that stand for lanes below this one, with bit 0 for `first_lane`.
    pub(super) fn count_below(&mut self, first_lane: i64, mask: Value, base: Value) -> Value {
        let is = |out: &Self, value, bits: u32| {
            arith::as_scalar(&out.body, value).is_some_and(|known| known.bits == bits.into())
        };
        let (lane, half) = (cfg::lane_id(self), self.int_like(base, 32));
        if is(self, mask, u32::MAX) {
            // The two halves together are the usual way to ask for the lane's number.
            if first_lane == 0 && is(self, base, 0) {
                return arith::minui(self, lane, half);
            }
            let body = &self.body;
            if first_lane == 32
                && let Some(low) = body.defining_op(base).filter(|&op| body.opcode(op) == arith::MINUI)
                && let [counted, limit] = *body.operands(low)
                && limit == half
                && body.defining_op(counted).is_some_and(|op| body.opcode(op) == cfg::LANE_ID)
            {
                return lane;
            }
        }
        let (one, lane) = (arith::int(self, Type::I64, 1), arith::extui(self, lane, Type::I64));
        let own = arith::shli(self, one, lane);
        let (below, shift) = (arith::subi(self, own, one), self.int_like(one, first_lane));
        let below = arith::shrui(self, below, shift);
        let below = arith::trunci(self, below, Type::I32);
        let counted = arith::andi(self, mask, below);
        let count = math::ctpop(self, counted);
        arith::addi(self, base, count)
    }
}
