//! Arithmetic on the elements that are packed in a word.

use waveloom_core::Type;
use waveloom_core::meaning::Scalar;
use waveloom_dialects::amdgpu::*;

use super::Inputs;
use crate::behaviour::float::flushed;

/// The elements of the three operands, side by side.
fn elements<'a>(inputs: &'a Inputs, width: u32) -> impl Iterator<Item = [Scalar; 3]> + 'a {
    let element = move |word: Scalar, at| Scalar::new(Type::int(width), word.bits >> at);
    (0..32).step_by(width as usize).map(move |at| [0, 1, 2].map(|index| element(inputs.operands[index], at)))
}

pub(super) fn integers(inputs: &Inputs) -> u128 {
    let [first, second, third] = [0, 1, 2].map(|index| inputs.operands[index]);
    let bytes = |byte: &dyn Fn([u128; 3]) -> u128| {
        elements(inputs, 8).zip(0..).map(|(own, at)| (byte(own.map(|it| it.bits)) & 0xff) << (8 * at)).sum()
    };
    let distance = |width, is_masked: bool| -> u128 {
        let counted = elements(inputs, width).filter(|[_, b, _]| !is_masked || b.bits != 0);
        counted.map(|[a, b, _]| a.bits.abs_diff(b.bits)).sum()
    };
    let dot = |width, is_signed: bool| {
        let number = |it: Scalar| if is_signed { it.signed() } else { it.bits as i128 };
        let sum =
            number(third) + elements(inputs, width).map(|[a, b, _]| number(a) * number(b)).sum::<i128>();
        let least = if is_signed { i32::MIN.into() } else { 0 };
        let clamps = DotI8Props::from_bits(inputs.props).clamp;
        (if clamps { sum.clamp(least, least + i128::from(u32::MAX)) } else { sum }) as u128
    };
    let both = first.bits << 32 | second.bits;
    match inputs.opcode {
        PERMUTE_BYTES => bytes(&|[_, _, selector]| match selector {
            0..8 => both >> (8 * selector),
            8..12 => (both >> (16 * (selector - 8) + 15) & 1) * 0xff,
            12 => 0,
            _ => 0xff,
        }),
        MEAN_BYTES => bytes(&|[a, b, c]| (a + b + (c & 1)) >> 1),
        DISTANCE_U8 => third.bits + distance(8, false),
        DISTANCE_U8_HIGH => third.bits + (distance(8, false) << 16),
        DISTANCE_U8_MASKED => third.bits + distance(8, true),
        DISTANCE_U16 => third.bits + distance(16, false),
        DOT_I16 | DOT_U16 => dot(16, inputs.opcode == DOT_I16),
        DOT_I8 | DOT_U8 => dot(8, inputs.opcode == DOT_I8),
        _ => dot(4, inputs.opcode == DOT_I4),
    }
}

/// It flushes subnormals whatever the function's mode.
pub(super) fn dot_f16(inputs: &Inputs) -> u128 {
    let number = |ty, it: Scalar| flushed(Scalar { ty, ..it }).as_f64().expect("it is a float");
    let products = elements(inputs, 16).map(|[a, b, _]| number(Type::F16, a) * number(Type::F16, b));
    let mut sum = products.sum::<f64>() + number(Type::F32, inputs.operands[2]);
    if DotF16Props::from_bits(inputs.props).clamp {
        // As the modifier does, this keeps -0.
        sum = if sum >= 0.0 { sum.min(1.0) } else { 0.0 };
    }
    flushed(Scalar::from_f64(Type::F32, sum)).bits
}

pub(super) fn floats(inputs: &Inputs) -> u128 {
    let half = |x: f64| match inputs.opcode {
        PACK_SNORM => ((x.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16).into(),
        PACK_UNORM => ((x * 65535.0).round_ties_even() as u16).into(),
        _ => {
            let nearest = Scalar::from_f64(Type::F16, x);
            nearest.bits - u128::from(nearest.as_f64().is_some_and(|nearest| nearest.abs() > x.abs()))
        }
    };
    half(inputs.float(0)) | half(inputs.float(1)) << 16
}
