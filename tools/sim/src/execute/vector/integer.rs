//! Vector integer and bit operations. The `clamp` modifier makes an arithmetic result saturate.

use super::lanes::{Alu, Element, Meaning, Reusable, lanes};
use crate::execute::{low_bits, sign_extend};
use crate::wave::{LANES, Lanes};

/// An integer of at most 32 bits, so that exact results fit in an `i64`.
pub trait Integer: Element + Ord + Into<i64> {
    const BITS: u32;

    fn wrap(exact: i64) -> Self;
    fn saturate(exact: i64) -> Self;

    #[inline(always)]
    fn fit(exact: i64, clamp: bool) -> Self {
        if clamp { Self::saturate(exact) } else { Self::wrap(exact) }
    }
}

macro_rules! integer {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const BITS: u32 = <$type>::BITS;

            #[inline(always)]
            fn wrap(exact: i64) -> Self {
                exact as Self
            }

            #[inline(always)]
            fn saturate(exact: i64) -> Self {
                exact.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
        }
    )*};
}

integer!(u16, i16, u32, i32);

/// An op given by its exact result. Each choice of `clamp` gets a loop of its own, so the plain one stays narrow.
fn binary<S: Integer, R: Integer>(clamp: bool, exact: impl Fn(i64, i64) -> i64 + Reusable) -> Meaning {
    if clamp {
        lanes(move |a: S, b: S| R::saturate(exact(a.into(), b.into())))
    } else {
        lanes(move |a: S, b: S| R::wrap(exact(a.into(), b.into())))
    }
}

/// `a * b + c`, with each factor narrowed by `factor`.
fn multiply_add<S: Integer, R: Integer>(clamp: bool, factor: impl Fn(i64) -> i64 + Reusable) -> Meaning {
    let exact =
        move |a: S, b: S, c: R| factor(a.into()).wrapping_mul(factor(b.into())).wrapping_add(c.into());
    if clamp {
        lanes(move |a, b, c| R::saturate(exact(a, b, c)))
    } else {
        lanes(move |a, b, c| R::wrap(exact(a, b, c)))
    }
}

/// A shift by the first source. That is nearly always one amount for all lanes, which makes a much faster loop.
fn shift<T: Element>(bits: u32, by: impl Fn(T, u32) -> T + Reusable) -> Meaning {
    let general = lanes(move |amount: u32, value: T| by(value, amount & (bits - 1)));
    let run = Box::new(move |alu: &mut Alu| {
        let [amounts, values, ..] = &alu.sources;
        match common(&amounts.dwords[0]) {
            Some(amount) => {
                (0..LANES).for_each(|lane| by(T::get(values, lane), amount % bits).put(&mut alu.result, lane))
            }
            None => (general.run)(alu),
        }
    });
    Meaning { run, ..general }
}

/// The value that all lanes hold, if they agree.
fn common(lanes: &Lanes) -> Option<u32> {
    (lanes.iter().fold(0, |differences, lane| differences | lane ^ lanes[0]) == 0).then_some(lanes[0])
}

/// The ops that exist for several types.
pub fn meaning<T: Integer>(stem: &str, clamp: bool) -> Option<Meaning> {
    Some(match stem {
        "add" => binary::<T, T>(clamp, |a, b| a + b),
        "sub" => binary::<T, T>(clamp, |a, b| a - b),
        "subrev" => binary::<T, T>(clamp, |a, b| b - a),
        "mul_lo" => binary::<T, T>(false, i64::wrapping_mul),
        "mul_hi" => binary::<T, T>(false, |a, b| a.wrapping_mul(b) >> 32),
        "mad" => multiply_add::<T, T>(clamp, |factor| factor),
        "min" => lanes(T::min),
        "max" => lanes(T::max),
        "min3" => lanes(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => lanes(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => lanes(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        "lshlrev" => shift(T::BITS, |value: T, amount| T::wrap(((value.into() as u32) << amount).into())),
        "lshrrev" => shift(T::BITS, |value: T, amount| T::wrap((value.into() as u32 >> amount).into())),
        "ashrrev" => shift(T::BITS, |value: T, amount| T::wrap((value.into() as i32 >> amount).into())),
        _ => return None,
    })
}

/// The ops that exist for one type.
pub fn single(name: &str, clamp: bool) -> Option<Meaning> {
    let (u24, i24) = (|value: i64| value & 0xff_ffff, |value: i64| i64::from((value as i32) << 8 >> 8));
    let add = move |a: u32, b: u32, carry: bool| {
        let (sum, carry) = a.carrying_add(b, carry);
        (if clamp & carry { u32::MAX } else { sum }, carry)
    };
    let subtract = move |a: u32, b: u32, borrow: bool| {
        let (difference, borrow) = a.borrowing_sub(b, borrow);
        (if clamp & borrow { 0 } else { difference }, borrow)
    };
    Some(match name {
        "mov_b32" | "accvgpr_mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" => lanes(|a: u32| a),
        "mov_b64" => lanes(|a: u64| a),
        "cndmask_b32" => lanes(|a: u32, b: u32, second: bool| if second { b } else { a }),

        "add_co_u32" => lanes(move |a, b| add(a, b, false)),
        "sub_co_u32" => lanes(move |a, b| subtract(a, b, false)),
        "subrev_co_u32" => lanes(move |a, b| subtract(b, a, false)),
        "addc_co_u32" => lanes(add),
        "subb_co_u32" => lanes(subtract),
        "subbrev_co_u32" => lanes(move |a, b, borrow| subtract(b, a, borrow)),
        "add3_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => lanes(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "add_lshl_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        "lshl_add_u32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        // The hardware shifts by at most 4.
        "lshl_add_u64" => {
            lanes(|a: u64, b: u32, c: u64| (if b & 7 > 4 { a } else { a << (b & 7) }).wrapping_add(c))
        }

        "mul_u32_u24" => binary::<u32, u32>(clamp, move |a, b| u24(a) * u24(b)),
        "mul_i32_i24" => binary::<i32, i32>(clamp, move |a, b| i24(a) * i24(b)),
        "mul_hi_u32_u24" => binary::<u32, u32>(false, move |a, b| (u24(a) * u24(b)) >> 32),
        "mul_hi_i32_i24" => binary::<i32, i32>(false, move |a, b| (i24(a) * i24(b)) >> 32),
        "mad_u32_u24" => multiply_add::<u32, u32>(clamp, u24),
        "mad_i32_i24" => multiply_add::<i32, i32>(clamp, i24),
        "mad_u32_u16" => multiply_add::<u16, u32>(clamp, |factor| factor),
        "mad_i32_i16" => multiply_add::<i16, i32>(clamp, |factor| factor),
        // The mask is bit 64 of the exact result.
        "mad_u64_u32" => lanes(move |a: u32, b: u32, c: u64| {
            let (sum, carry) = (u64::from(a) * u64::from(b)).overflowing_add(c);
            (if clamp & carry { u64::MAX } else { sum }, carry)
        }),
        "mad_i64_i32" => lanes(move |a: i32, b: i32, c: i64| {
            let product = i64::from(a) * i64::from(b);
            let saturated = product.saturating_add(c);
            (if clamp { saturated } else { product.wrapping_add(c) }, saturated < 0)
        }),

        "not_b32" => lanes(|a: u32| !a),
        "and_b32" => lanes(|a: u32, b: u32| a & b),
        "or_b32" => lanes(|a: u32, b: u32| a | b),
        "xor_b32" => lanes(|a: u32, b: u32| a ^ b),
        "xnor_b32" => lanes(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => lanes(|a: u32, b: u32, c: u32| a | b | c),
        "and_or_b32" => lanes(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => lanes(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        "lshlrev_b64" => shift(64, |value: u64, amount| value << amount),
        "lshrrev_b64" => shift(64, |value: u64, amount| value >> amount),
        "ashrrev_i64" => shift(64, |value: i64, amount| value >> amount),
        "alignbit_b32" => lanes(|high: u32, low: u32, c: u32| (join(high, low) >> (c & 31)) as u32),
        "alignbyte_b32" => lanes(|high: u32, low: u32, c: u32| (join(high, low) >> (8 * (c & 3))) as u32),

        "bfi_b32" => lanes(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "bfm_b32" => lanes(|width: u32, offset: u32| (low_bits(width & 31) as u32).wrapping_shl(offset)),
        "bfe_u32" => {
            lanes(|a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & low_bits(width & 31) as u32)
        }
        "bfe_i32" => lanes(|a: i32, offset: u32, width: u32| {
            sign_extend(a.wrapping_shr(offset) as u64, width & 31) as i32
        }),
        "bfrev_b32" => lanes(u32::reverse_bits),
        "ffbh_u32" => lanes(|a: u32| found(a.leading_zeros())),
        "ffbh_i32" => lanes(|a: i32| found((a ^ a >> 31).leading_zeros())),
        "ffbl_b32" => lanes(|a: u32| found(a.trailing_zeros())),
        "bcnt_u32_b32" => lanes(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "mbcnt_lo_u32_b32" => count_lower_lanes(0),
        "mbcnt_hi_u32_b32" => count_lower_lanes(32),
        _ => return None,
    })
}

pub fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// A bit position, or -1 if no bit was found.
fn found(position: u32) -> u32 {
    if position < 32 { position } else { u32::MAX }
}

/// Adds the bits of half a mask that belong to lower lanes. It is the only op that knows its lane.
fn count_lower_lanes(first_lane: u32) -> Meaning {
    let run = Box::new(move |alu: &mut Alu| {
        for lane in 0..LANES {
            let lower = u32::get(&alu.sources[0], lane) & (low_bits(lane as u32) >> first_lane) as u32;
            lower.count_ones().wrapping_add(u32::get(&alu.sources[1], lane)).put(&mut alu.result, lane);
        }
    });
    Meaning { run, sources: [None; 4], result: None }
}
