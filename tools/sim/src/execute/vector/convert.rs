//! Conversions. Those to integers truncate and saturate, and turn a NaN into 0, as Rust's `as` does.

use super::integer::Integer;
use super::lanes::{Element, Meaning, lanes};
use super::precision::{Float, Half};

fn between_floats<From: Float, To: Float>() -> Meaning {
    lanes(|a: From| To::round(a.wide()))
}

fn to_float<From: Integer, To: Float>() -> Meaning {
    lanes(|a: From| To::round(a.into() as f64))
}

fn to_integer<From: Float, To: Integer>() -> Meaning {
    lanes(|a: From| To::saturate(a.wide() as i64))
}

/// Converts two sources into the halves of the result.
fn pack<From: Element>(convert: fn(From) -> u16) -> Meaning {
    lanes(move |low: From, high: From| u32::from(convert(high)) << 16 | u32::from(convert(low)))
}

fn signed_norm<F: Float>(a: F) -> u16 {
    (a.wide().clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16
}

fn unsigned_norm<F: Float>(a: F) -> u16 {
    (a.wide() * 65535.0).round_ties_even() as u16
}

fn half_toward_zero(a: f32) -> u16 {
    let nearest = Half::round(a.wide());
    if nearest.wide().abs() > a.wide().abs() { nearest.0 - 1 } else { nearest.0 }
}

pub fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "cvt_f16_f32" => between_floats::<f32, Half>(),
        "cvt_f32_f16" => between_floats::<Half, f32>(),
        "cvt_f32_f64" => between_floats::<f64, f32>(),
        "cvt_f64_f32" => between_floats::<f32, f64>(),

        "cvt_f16_i16" => to_float::<i16, Half>(),
        "cvt_f16_u16" => to_float::<u16, Half>(),
        "cvt_f32_i32" => to_float::<i32, f32>(),
        "cvt_f32_u32" => to_float::<u32, f32>(),
        "cvt_f64_i32" => to_float::<i32, f64>(),
        "cvt_f64_u32" => to_float::<u32, f64>(),
        "cvt_f32_ubyte0" | "cvt_f32_ubyte1" | "cvt_f32_ubyte2" | "cvt_f32_ubyte3" => {
            let shift = 8 * name.chars().last()?.to_digit(4)?;
            lanes(move |a: u32| f32::from((a >> shift) as u8))
        }
        "cvt_off_f32_i4" => lanes(|a: i32| (a << 28 >> 28) as f32 / 16.0),

        "cvt_i16_f16" => to_integer::<Half, i16>(),
        "cvt_u16_f16" => to_integer::<Half, u16>(),
        "cvt_i32_f32" => to_integer::<f32, i32>(),
        "cvt_u32_f32" => to_integer::<f32, u32>(),
        "cvt_i32_f64" => to_integer::<f64, i32>(),
        "cvt_u32_f64" => to_integer::<f64, u32>(),
        "cvt_flr_i32_f32" => lanes(|a: f32| a.floor() as i32),
        "cvt_rpi_i32_f32" => lanes(|a: f32| (a.wide() + 0.5).floor() as i32),
        "cvt_norm_i16_f16" => lanes(signed_norm::<Half>),
        "cvt_norm_u16_f16" => lanes(unsigned_norm::<Half>),

        "pack_b32_f16" => pack(|Half(bits)| bits),
        "cvt_pkrtz_f16_f32" => pack(half_toward_zero),
        "cvt_pknorm_i16_f16" => pack(signed_norm::<Half>),
        "cvt_pknorm_u16_f16" => pack(unsigned_norm::<Half>),
        "cvt_pknorm_i16_f32" => pack(signed_norm::<f32>),
        "cvt_pknorm_u16_f32" => pack(unsigned_norm::<f32>),
        "cvt_pk_u16_u32" => pack(|a: u32| u16::saturate(a.into())),
        "cvt_pk_i16_i32" => pack(|a: i32| i16::saturate(a.into()) as u16),
        "cvt_pk_u8_f32" => lanes(|a: f32, byte: u32, others: u32| {
            let mut bytes = others.to_le_bytes();
            bytes[byte as usize & 3] = a.round_ties_even() as u8;
            u32::from_le_bytes(bytes)
        }),
        _ => return None,
    })
}
