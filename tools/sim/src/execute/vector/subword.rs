//! Ops that treat a dword as several small elements: permutes, dot products and sums of absolute differences.

use waveloom_gcn_isa::{Field, Inst, Modifiers};

use super::integer::{Integer, join};
use super::lanes::{Meaning, lanes};
use super::precision::{Float, Half};
use crate::execute::{low_bits, sign_extend};

pub fn meaning(name: &str, inst: &Inst) -> Option<Meaning> {
    let clamp = inst.modifiers.has(Field::Clamp);
    let accumulate = move |sum: i64, c: u32| u32::fit(sum + i64::from(c), clamp);
    Some(match name {
        "perm_b32" => lanes(permute),
        "lerp_u8" => lanes(|a: u32, b: u32, c: u32| {
            let mean = |byte| (element(a, 8, byte) + element(b, 8, byte) + (element(c, 8, byte) & 1)) / 2;
            u32::from_le_bytes([0, 1, 2, 3].map(|byte| mean(byte) as u8))
        }),
        "sat_pk_u8_i16" => lanes(|a: u32| {
            let byte = |half: u32| (half as i16).clamp(0, 255) as u32;
            byte(a >> 16) << 8 | byte(a)
        }),

        "sad_u8" => lanes(move |a, b, c| accumulate(differences(a, b, 8, false), c)),
        "sad_hi_u8" => lanes(move |a, b, c| accumulate(differences(a, b, 8, false) << 16, c)),
        "sad_u16" => lanes(move |a, b, c| accumulate(differences(a, b, 16, false), c)),
        "sad_u32" => lanes(move |a, b, c| accumulate(differences(a, b, 32, false), c)),
        "msad_u8" => lanes(move |a, b, c| accumulate(differences(a, b, 8, true), c)),
        // The quad forms compare the reference with four windows, a byte apart.
        "qsad_pk_u16_u8" | "mqsad_pk_u16_u8" => {
            let masked = name.starts_with('m');
            lanes(move |a: u64, b: u32, c: u64| {
                (0..4).fold(0, |sums, window| {
                    let sum = differences((a >> (8 * window)) as u32, b, 8, masked)
                        + i64::from((c >> (16 * window)) as u16);
                    sums | u64::from(u16::fit(sum, clamp)) << (16 * window)
                })
            })
        }
        "mqsad_u32_u8" => lanes(move |a: u64, b: u32, c: [u32; 4]| {
            [0, 1, 2, 3]
                .map(|window| accumulate(differences((a >> (8 * window)) as u32, b, 8, true), c[window]))
        }),

        "dot2_u32_u16" => dot::<u32>(16, false, inst),
        "dot4_u32_u8" => dot::<u32>(8, false, inst),
        "dot8_u32_u4" => dot::<u32>(4, false, inst),
        "dot2_i32_i16" | "dot2c_i32_i16" => dot::<i32>(16, true, inst),
        "dot4_i32_i8" | "dot4c_i32_i8" => dot::<i32>(8, true, inst),
        "dot8_i32_i4" | "dot8c_i32_i4" => dot::<i32>(4, true, inst),
        // It flushes denormals whatever the mode.
        "dot2_f32_f16" | "dot2c_f32_f16" => {
            let sign = |field, source| u32::from(inst.modifiers.bit(field, source)) << 15;
            let [a_signs, b_signs] =
                [0, 1].map(|source| sign(Field::NegHi, source) << 16 | sign(Field::Neg, source));
            let modifiers = inst.modifiers;
            lanes(move |a: u32, b: u32, c: f32| {
                let (a, b) = (halves(modifiers, 0, a), halves(modifiers, 1, b));
                let half = |packed: u32, shift: u32| Half((packed >> shift) as u16).flushed().wide();
                let product = |shift| half(a ^ a_signs, shift) * half(b ^ b_signs, shift);
                ((product(0) + product(16) + c.flushed().wide()) as f32).flushed()
            })
        }
        _ => return None,
    })
}

fn element(packed: u32, width: u32, index: u32) -> i64 {
    (u64::from(packed >> (width * index)) & low_bits(width)) as i64
}

/// The sum of absolute differences. If `masked`, elements that are 0 in the reference do not count.
fn differences(a: u32, reference: u32, width: u32, masked: bool) -> i64 {
    let pairs = (0..32 / width).map(|index| (element(a, width, index), element(reference, width, index)));
    pairs
        .filter(|&(_, reference)| !masked || reference != 0)
        .map(|(a, reference)| (a - reference).abs())
        .sum()
}

/// A factor of a dot product, with the halves that its modifiers choose.
fn halves(modifiers: Modifiers, source: usize, packed: u32) -> u32 {
    let half = |is_high: bool| if is_high { packed >> 16 } else { packed & 0xffff };
    half(!modifiers.bit(Field::LowForHigh, source)) << 16 | half(modifiers.bit(Field::OpSel, source))
}

fn dot<T: Integer>(width: u32, signed: bool, inst: &Inst) -> Meaning {
    let (modifiers, clamp) = (inst.modifiers, inst.modifiers.has(Field::Clamp));
    let factor = move |packed, index| match element(packed, width, index) {
        bits if signed => sign_extend(bits as u64, width),
        bits => bits,
    };
    lanes(move |a: u32, b: u32, c: T| {
        let (a, b) = (halves(modifiers, 0, a), halves(modifiers, 1, b));
        T::fit(
            (0..32 / width).map(|index| factor(a, index) * factor(b, index)).sum::<i64>() + c.into(),
            clamp,
        )
    })
}

/// Each selector picks one of eight bytes, the sign of one of four words, 0 or 0xff.
fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = join(high, low).to_le_bytes();
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match usize::from(selector) {
        byte @ 0..8 => bytes[byte],
        word @ 8..12 => (bytes[2 * (word - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}
