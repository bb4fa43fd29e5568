//! The ops of the `amdgpu` dialect that no term describes.

mod division;
mod packed;
mod shuffles;

use waveloom_core::meaning::Scalar;
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Op, Opcode, Result, Type};
use waveloom_dialects::amdgpu::*;
use waveloom_dialects::cfg::attrs::FLUSH_F32;

use super::float::flushed;
use super::freedom::with_any_nan;
use crate::Decoder;
use crate::choices::noise;

pub(super) fn behaviour(opcode: Opcode) -> Option<fn(&mut Decoder, Op) -> Result<()>> {
    Some(match opcode {
        DISPATCH_PACKET => |d, op| constant(d, op, d.arguments().packet_address),
        // Time stands still, and there is one dispatch.
        DISPATCH_ID => |d, op| constant(d, op, 0),
        CLOCK => {
            |d, op| constant(d, op, if d.choices().values == 0 { 0 } else { d.choices().garbage() as u64 })
        }
        WAVE_SIZE => |d, op| super::wave::number(d, op, |step| step.options.wave_size),
        TRAP => |d, op| {
            if TrapOp(op).immediate(d.body) != BREAKPOINT {
                d.per_lane(|_, _| Err("the kernel trapped".into()));
            }
            Ok(())
        },
        SLEEP | WAIT | SEND_MESSAGE => |_, _| Ok(()),

        SCATTER_LANE => shuffles::scatter,
        SWIZZLE => shuffles::swizzle,
        DPP => shuffles::dpp,

        PERMUTE_BYTES | MEAN_BYTES | DISTANCE_U8 | DISTANCE_U8_HIGH | DISTANCE_U8_MASKED | DISTANCE_U16
        | DOT_I16 | DOT_U16 | DOT_I8 | DOT_U8 | DOT_I4 | DOT_U4 => |d, op| each_lane(d, op, packed::integers),
        DOT_F16 => |d, op| each_lane(d, op, packed::dot_f16),
        PACK_F16_TOWARD_ZERO | PACK_SNORM | PACK_UNORM => |d, op| each_lane(d, op, packed::floats),

        DIV_SCALE | DIV_RESCALES => |d, op| each_lane(d, op, division::scale),
        DIV_FMAS => |d, op| each_lane(d, op, division::fmas),
        DIV_FIXUP => |d, op| each_lane(d, op, division::fixup),
        TRIG_PREOP => |d, op| each_lane(d, op, division::trig_preop),
        _ => return None,
    })
}

/// The op's last result, which follows any chain.
fn constant(d: &mut Decoder, op: Op, bits: u64) -> Result<()> {
    let result = d.result(op, d.body.results(op).len() - 1);
    d.compute(result, move |_, _| Some(bits.into()));
    Ok(())
}

/// One lane's part in an op.
struct Inputs<'a> {
    opcode: Opcode,
    props: u64,
    operands: &'a [Scalar],
}

impl Inputs<'_> {
    fn float(&self, index: usize) -> f64 {
        self.operands[index].as_f64().expect("the op's declaration makes it a float")
    }
}

fn each_lane(d: &mut Decoder, op: Op, compute: fn(&Inputs) -> u128) -> Result<()> {
    let (opcode, props, flushes) =
        (d.body.opcode(op), d.body.props(op), d.unit.attrs.has(d.context, FLUSH_F32));
    let (slots, result, choices) = (d.slots(d.body.operands(op)), d.result(op, 0), d.choices());
    let settled = move |ty, bits| match Scalar::new(ty, bits) {
        value if flushes && ty == Type::F32 => flushed(value),
        value => value,
    };
    d.compute(result, move |step, lane| {
        let operands = slots.iter().map(|&slot| Some(settled(slot.ty(), step.registers.get(slot, lane)?)));
        let operands: SmallVec<[Scalar; 4]> = operands.collect::<Option<_>>()?;
        let usual = settled(result.ty(), compute(&Inputs { opcode, props, operands: &operands }));
        let chosen = |value| with_any_nan(choices, value, || noise((choices.values, op))).bits;
        let half = |at: u32| chosen(Scalar::new(Type::F16, usual.bits >> at)) << at;
        Some(if opcode == PACK_F16_TOWARD_ZERO { half(0) | half(16) } else { chosen(usual) })
    });
    Ok(())
}
