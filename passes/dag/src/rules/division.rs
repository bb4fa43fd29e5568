//! Division by a constant as a multiplication, after Granlund and Montgomery, "Division by invariant integers using
//! multiplication" (1994).

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Value};
use waveloom_dialects::{alu, arith};

fn divisor_of(b: &impl Build, divisor: Value) -> Scalar {
    arith::as_scalar(b.body(), divisor).expect("the rule matched a constant")
}

/// The divisor is not 0 or a power of two.
/// The dividend's top `spare` bits are 0.
pub(super) fn unsigned(b: &mut impl Build, x: Value, divisor: Value, spare: u32) -> Value {
    let Scalar { ty, bits: divisor } = divisor_of(b, divisor);
    let (width, log) = (ty.width(), divisor.next_power_of_two().ilog2());
    let shift_right = |b: &mut _, x, count: u32| {
        let count = arith::int(b, ty, count.into());
        arith::shrui(b, x, count)
    };
    // A reciprocal rounded up is exact for every dividend if its error is small enough.
    let is_exact = |shift: &u32| {
        (1_u128 << (width + shift)).next_multiple_of(divisor) - (1 << (width + shift))
            <= 1 << (shift + spare.min(width - 1))
    };
    if let Some(shift) = (0..log).find(is_exact) {
        let factor = arith::constant_lanes(b, ty, &[(1_u128 << (width + shift)).div_ceil(divisor)]);
        let high = alu::mulhiu(b, x, factor);
        return shift_right(b, high, shift);
    }
    // Dividing out the twos first leaves spare bits.
    if let twos @ 1.. = divisor.trailing_zeros() {
        let (x, odd) = (shift_right(b, x, twos), arith::constant_lanes(b, ty, &[divisor >> twos]));
        return unsigned(b, x, odd, spare + twos);
    }
    // Otherwise it needs one bit more than the width, which an addition supplies.
    let factor = arith::constant_lanes(b, ty, &[(((1 << log) - divisor) << width) / divisor + 1]);
    let high = alu::mulhiu(b, x, factor);
    let rest = arith::subi(b, x, high);
    let half = shift_right(b, rest, 1);
    let sum = arith::addi(b, high, half);
    shift_right(b, sum, log - 1)
}

/// The divisor's magnitude is at least 2.
pub(super) fn signed(b: &mut impl Build, x: Value, divisor: Value) -> Value {
    let divisor = divisor_of(b, divisor);
    let (ty, magnitude) = (divisor.ty, divisor.signed().unsigned_abs());
    let (width, log) = (ty.width(), magnitude.next_power_of_two().ilog2());
    let number = |b: &mut _, value: u32| arith::int(b, ty, value.into());
    let top = number(b, width - 1);
    let sign = arith::shrsi(b, x, top);
    let quotient = if magnitude.is_power_of_two() {
        let (spare, log) = (number(b, width - log), number(b, log));
        let bias = arith::shrui(b, sign, spare);
        let biased = arith::addi(b, x, bias);
        arith::shrsi(b, biased, log)
    } else {
        // A smaller factor that is exact enough is positive, and needs no addition.
        let factor = |shift: u32| (1_u128 << (width + shift)) / magnitude + 1;
        let is_exact = |&shift: &u32| factor(shift) * magnitude - (1 << (width + shift)) <= 2 << shift;
        let shift = (0..log - 1).find(is_exact).unwrap_or(log - 1);
        let (factor, is_negative) = (arith::constant_lanes(b, ty, &[factor(shift)]), shift == log - 1);
        let (high, shift) = (alu::mulhis(b, x, factor), number(b, shift));
        let sum = if is_negative { arith::addi(b, high, x) } else { high };
        let rounded_down = arith::shrsi(b, sum, shift);
        arith::subi(b, rounded_down, sign)
    };
    let zero = number(b, 0);
    if divisor.signed() < 0 { arith::subi(b, zero, quotient) } else { quotient }
}
