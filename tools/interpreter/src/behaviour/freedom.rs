//! The results that a float op may have besides its exact one, for runs that [choose](Choices) among them.

use waveloom_core::dialect::OpDef;
use waveloom_core::meaning::{Lane, Primitive, Scalar, Term};
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Op, Type};
use waveloom_dialects::arith::FastMath;
use waveloom_dialects::{alu, cfg, ptx};

use super::float::{flushed, fraction_width, sign};
use crate::choices::noise;
use crate::{Choices, Decoder};

/// The most ulps by which a run moves a result that its flags free. That is more than any one transformation does, so
/// that a few runs cover what it can do.
const ULPS: u64 = 4;
/// The hardware's `f64` estimates are good to this many ulps.
const ESTIMATE_ULPS: u64 = 1 << 29;

#[derive(Clone, Copy, PartialEq)]
enum Accuracy {
    Exact,
    /// Either neighbour of the true value. Integer division is built on this much, so a run must not take more.
    Faithful,
    Ulps(u64),
    /// So many ulps from the value at operands that are themselves a few ulps off.
    Backward(u64),
}

/// What one op's declaration, flags and function allow.
#[derive(Clone, Copy)]
pub(super) struct Freedom {
    choices: Choices,
    /// Two ops err apart, even on the same operands.
    op: Op,
    accuracy: Accuracy,
    flags: FastMath,
    may_flush: bool,
    /// Whether it rounds a sum, whose error under `reassoc` follows its terms and not its result.
    adds: bool,
}

fn uses(definition: &OpDef, is_wanted: impl Fn(Primitive) -> bool) -> bool {
    definition.meaning.iter().any(|term| matches!(*term, Term::Call(primitive, _) if is_wanted(primitive)))
}

fn is_elementary(primitive: Primitive) -> bool {
    (Primitive::FRsqrt as u32..=Primitive::FAtan2 as u32).contains(&(primitive as u32))
}

fn is_sum(primitive: Primitive) -> bool {
    matches!(primitive, Primitive::FAdd | Primitive::FSub | Primitive::Fma)
}

fn rounds(primitive: Primitive) -> bool {
    use Primitive::*;
    is_sum(primitive)
        || is_elementary(primitive)
        || matches!(primitive, FMul | FDiv | FRem | FSqrt | FConvert)
}

/// Whether it treats its operands as numbers, and not as bits.
fn computes(primitive: Primitive) -> bool {
    use Primitive::*;
    rounds(primitive)
        || matches!(primitive, FMin | FMax | FEq | FLt | FLe | FCanonical | FMantissa | FExponent | FScale)
        || matches!(primitive, FFloor | FCeil | FTrunc | FRound | FRoundEven)
        || matches!(primitive, FConvertDown | FConvertUp | FConvertToZero | FConvertAway)
}

impl Freedom {
    /// `None` if this run takes the op's one usual result.
    pub fn of(d: &Decoder, op: Op, result: Type) -> Option<Freedom> {
        let (choices, opcode) = (d.choices(), d.body.opcode(op));
        let definition = d.context.op_def(opcode);
        if choices.floats == 0 && choices.values < 2 || !uses(definition, computes) {
            return None;
        }
        let flags = definition.fields.iter().find(|field| &*field.name == "fastmath");
        let flags = flags.and_then(|field| field.number(d.body.props(op))).unwrap_or(0);
        let flags = FastMath::from_bits_truncate(flags as _);
        let is_estimate = matches!(
            opcode,
            alu::NATIVE_RCP | alu::NATIVE_RSQRT | alu::NATIVE_SQRT | ptx::RCP_APPROX | ptx::RSQRT
        );
        let is_native =
            matches!(opcode, alu::NATIVE_EXP2 | alu::NATIVE_LOG2 | alu::NATIVE_SIN | alu::NATIVE_COS);
        let is_accurate =
            d.unit.attrs.has(d.context, cfg::attrs::ACCURATE_MATH) && !flags.contains(FastMath::AFN);
        let frees = FastMath::CONTRACT | FastMath::REASSOC | FastMath::ARCP | FastMath::AFN;
        let accuracy = match opcode {
            _ if is_estimate && result == Type::F64 => Accuracy::Ulps(ESTIMATE_ULPS),
            _ if is_estimate => Accuracy::Faithful,
            alu::DIVF_APPROX | alu::SQRT_APPROX | ptx::FDIV_FULL | ptx::SQRT_APPROX => Accuracy::Ulps(ULPS),
            _ if is_native => Accuracy::Ulps(1),
            _ if uses(definition, is_elementary) && is_accurate => Accuracy::Ulps(2 * ULPS),
            _ if uses(definition, is_elementary) => Accuracy::Backward(ULPS),
            _ if flags.intersects(frees) && uses(definition, rounds) => Accuracy::Ulps(ULPS),
            _ => Accuracy::Exact,
        };
        let is_rough = is_estimate || is_native || flags.contains(FastMath::AFN);
        let may_flush = is_rough || d.unit.attrs.has(d.context, cfg::attrs::FLUSH_F32);
        Some(Freedom { choices, op, accuracy, flags, may_flush, adds: uses(definition, is_sum) })
    }

    /// This run's result for a lane, given the usual one. Lanes with the same operands get the same.
    pub fn choose(&self, lane: &Lane, number: usize, usual: Scalar) -> Scalar {
        let inputs: SmallVec<[u128; 4]> = lane.inputs.iter().flatten().map(|input| input.bits).collect();
        let Choices { values, floats, .. } = self.choices;
        // The lowest bit of each draw is its direction, which the second choice of a pair turns round.
        let draw = |purpose: usize| {
            noise((floats.div_ceil(2), values, self.op, &inputs, purpose)) ^ u64::from(floats % 2)
        };
        let result = if floats == 0 { usual } else { self.inexact(lane, number, &draw).unwrap_or(usual) };
        with_any_nan(self.choices, result, || draw(0))
    }

    fn inexact(&self, lane: &Lane, number: usize, draw: &impl Fn(usize) -> u64) -> Option<Scalar> {
        // A whole run flushes or does not, so that a subnormal can get through a chain of ops.
        let flushes = self.may_flush && self.choices.floats.is_multiple_of(2);
        let settled = |value: Scalar, draw: u64| match value.as_f64() {
            Some(0.0) if self.flags.contains(FastMath::NSZ) && draw & 1 != 0 => {
                Scalar { bits: value.bits ^ sign(value), ..value }
            }
            Some(_) if flushes && matches!(value.ty, Type::F32 | Type::BF16) => flushed(value),
            _ => value,
        };
        let operand = |(index, input): (usize, &Option<Scalar>)| {
            let input = settled((*input)?, draw(2 + index));
            let is_off =
                matches!(self.accuracy, Accuracy::Backward(_)) && input.as_f64().is_some_and(f64::is_normal);
            Some(if is_off { moved(input, draw(8 + index), ULPS / 2) } else { input })
        };
        let inputs: SmallVec<[Option<Scalar>; 4]> = lane.inputs.iter().enumerate().map(operand).collect();
        let lane = Lane { inputs: &inputs, flushes_f32: false, has_poison: false, ..*lane };
        let result = lane.nth_value(number).ok()?;
        let numbers = || inputs.iter().flatten().filter_map(|input| input.as_f64());
        let is_special = |value: f64| value.is_nan() || numbers().any(|input| !input.is_finite());
        let result = match (self.accuracy, result.as_f64()) {
            (Accuracy::Exact, _) | (_, None) => result,
            (_, Some(value)) if is_special(value) => result,
            (Accuracy::Faithful, Some(value)) => {
                other_neighbour(&lane, number, result, value).filter(|_| draw(0) & 1 != 0).unwrap_or(result)
            }
            (Accuracy::Ulps(most) | Accuracy::Backward(most), Some(value)) => {
                let largest = numbers().map(f64::abs).fold(0.0, f64::max);
                if self.adds && self.flags.contains(FastMath::REASSOC) && largest > value.abs() {
                    let term = Scalar::from_f64(result.ty, largest);
                    let error = moved(term, draw(0), most).as_f64()? - term.as_f64()?;
                    Scalar::from_f64(result.ty, value + error)
                } else if value == 0.0 && numbers().any(|input| input == 0.0) {
                    result
                } else {
                    moved(result, draw(0), most)
                }
            }
        };
        Some(settled(result, draw(1)))
    }
}

/// A computed value. If it is a NaN and this run chooses those, it gets a drawn payload and sign.
pub(super) fn with_any_nan(choices: Choices, result: Scalar, draw: impl Fn() -> u64) -> Scalar {
    if choices.values < 2 || !result.as_f64().is_some_and(f64::is_nan) {
        return result;
    }
    let payload = (1 << fraction_width(result.ty)) - 1;
    let quiet = payload / 2 + 1;
    Scalar { bits: (result.bits ^ u128::from(draw()) & (payload | sign(result))) | quiet, ..result }
}

/// A float whose magnitude is from 1 to `most` ulps off, up to infinity.
fn moved(float: Scalar, draw: u64, most: u64) -> Scalar {
    let (magnitude, distance) = (float.bits & !sign(float), u128::from(1 + (draw >> 1) % most));
    let infinity = sign(float) - (1 << fraction_width(float.ty));
    let magnitude = if draw & 1 == 0 { magnitude.saturating_sub(distance) } else { magnitude + distance };
    Scalar { bits: float.bits & sign(float) | magnitude.min(infinity), ..float }
}

/// The float on the other side of the true value from the nearest, unless that is exact.
fn other_neighbour(lane: &Lane, number: usize, nearest: Scalar, value: f64) -> Option<Scalar> {
    let widened = |input: &Option<Scalar>| Some(Scalar::from_f64(Type::F64, (*input)?.as_f64()?));
    let inputs: SmallVec<[Option<Scalar>; 4]> = lane.inputs.iter().map(widened).collect();
    let wide = Lane { inputs: &inputs, result: Type::F64, ..*lane }.nth_value(number).ok()?.as_f64()?;
    (wide != value).then(|| moved(nearest, (wide.abs() > value.abs()).into(), 1))
}
