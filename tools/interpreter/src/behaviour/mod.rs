//! What each op does, where a term cannot say it.

mod access;
mod amdgpu;
mod arithmetic;
mod buffer;
mod collective;
mod control;
mod float;
mod freedom;
mod matrix;
mod place;
mod pointer;
mod ptx;
mod structured;
mod vector;
mod wave;

use waveloom_core::{Context, Op, Opcode, Result, Traits, bail, builtin};
use waveloom_dialects::{cf, cfg, dag, func, kernel, memref, scf, ub};

use crate::Decoder;

/// An interface: tells the decoder, once for each op, what that op does when it runs.
///
/// A dialect attaches it with [`Dialect::with_interface`](waveloom_core::dialect::Dialect::with_interface). An op
/// with a `means` clause, or with the trait `constant`, needs none.
#[derive(Clone, Copy)]
pub struct Behaviour(pub fn(&mut Decoder, Op) -> Result<()>);

impl Behaviour {
    pub(crate) fn of(context: &Context, opcode: Opcode) -> Behaviour {
        if let Some(&attached) = context.interface(opcode) {
            return attached;
        }
        Behaviour(match opcode {
            _ if !context.op_def(opcode).meaning.is_empty() => arithmetic::by_meaning,
            _ if context.traits(opcode).contains(Traits::CONSTANT) => arithmetic::constant,
            cfg::UNDEF | cfg::POISON | ub::POISON => arithmetic::unspecified,

            builtin::UNREALIZED_CONVERSION_CAST => cast,

            cfg::BR | cf::BR => control::jump,
            cfg::COND_BR | cf::COND_BR => control::conditional_branch,
            cfg::SWITCH | cf::SWITCH => control::switch,
            cf::ASSERT => control::assert,
            cfg::CALL | kernel::CALL | func::CALL => control::call,
            cfg::RETURN | kernel::RETURN | func::RETURN => control::leave,
            cfg::UNREACHABLE | ub::UNREACHABLE => control::unreachable,
            cfg::BARRIER | dag::BARRIER | kernel::BARRIER => control::barrier,
            // Each access is seen by all as soon as it is made, and the decoder follows chains.
            cfg::FENCE | dag::FENCE | kernel::FENCE | dag::ENTRY | dag::JOIN | dag::ROOT => |_, _| Ok(()),

            kernel::FOR | scf::FOR => structured::for_loop,
            kernel::WHILE | scf::WHILE => structured::while_loop,
            kernel::IF | scf::IF => structured::conditional,
            scf::INDEX_SWITCH => structured::index_switch,
            scf::EXECUTE_REGION => structured::execute_region,
            kernel::YIELD | kernel::CONDITION | scf::YIELD | scf::CONDITION => |_, _| Ok(()),

            cfg::EXTRACT | kernel::EXTRACT => vector::extract,
            cfg::INSERT | kernel::INSERT => vector::insert,
            kernel::PACK => vector::pack,
            kernel::VECTOR_REDUCE => collective::over_vector,
            cfg::SHUFFLE => vector::shuffle,
            cfg::BITCAST => vector::bitcast,

            cfg::PTR_ADD => pointer::add,
            cfg::PTR_TO_INT | cfg::INT_TO_PTR => pointer::resize,
            cfg::SPACE_CAST => pointer::space_cast,
            cfg::ADDRESS_OF | cfg::HIDDEN_ARGUMENTS | dag::ADDRESS | dag::ARGUMENTS | dag::APERTURE => {
                pointer::fixed
            }
            dag::FRAME => pointer::frame,
            dag::ARGUMENT => pointer::argument,
            dag::TO_FLAT => |d, op| pointer::to_flat(d, op, dag::ToFlatOp(op).space(d.body)),
            dag::FROM_FLAT => pointer::from_flat,
            cfg::ALLOCA => pointer::alloca,
            kernel::ALLOC => pointer::buffer,
            kernel::VARIABLE => pointer::fixed,
            kernel::VIEW => buffer::view,
            kernel::DIM | kernel::STRIDE => buffer::size_or_stride,

            cfg::LOAD | kernel::LOAD | kernel::LOAD_VECTOR | memref::LOAD => access::load,
            cfg::STORE | kernel::STORE | kernel::STORE_VECTOR | memref::STORE => access::store,
            dag::LOAD => access::load_words,
            dag::STORE => access::store_words,
            cfg::ATOMIC_UPDATE | dag::ATOMIC_UPDATE | kernel::ATOMIC_UPDATE => access::atomic_update,
            cfg::COMPARE_EXCHANGE | dag::COMPARE_EXCHANGE | kernel::COMPARE_EXCHANGE => {
                access::compare_exchange
            }

            cfg::LOCAL_ID | kernel::LOCAL_ID => {
                |d, op| wave::coordinate(d, op, |step, lane| step.local_id(lane))
            }
            cfg::GROUP_ID | kernel::GROUP_ID => |d, op| wave::coordinate(d, op, |step, _| step.group),
            cfg::GROUP_SIZE | kernel::GROUP_SIZE => {
                |d, op| wave::coordinate(d, op, |step, _| step.launch.block)
            }
            cfg::GROUP_COUNT | kernel::GROUP_COUNT => {
                |d, op| wave::coordinate(d, op, |step, _| step.launch.grid)
            }
            kernel::GLOBAL_ID => |d, op| wave::coordinate(d, op, wave::global_id),
            kernel::GLOBAL_SIZE => |d, op| wave::coordinate(d, op, wave::global_size),
            cfg::LANE_ID | kernel::LANE_ID => wave::lane_id,
            cfg::BALLOT | kernel::BALLOT => wave::ballot,
            cfg::FIRST_LANE | kernel::FIRST_LANE => wave::first_lane,
            cfg::READ_LANE | kernel::READ_LANE => wave::read_lane,
            cfg::GATHER_LANE | kernel::GATHER_LANE => wave::gather_lane,
            kernel::SHUFFLE => wave::shuffle,
            cfg::WAVE_SIZE | kernel::WAVE_SIZE => |d, op| wave::number(d, op, |step| step.options.wave_size),
            kernel::WAVE_ID => |d, op| wave::number(d, op, wave::wave_id),
            kernel::WAVE_COUNT => |d, op| wave::number(d, op, wave::wave_count),
            kernel::WAVE_REDUCE | kernel::WAVE_SCAN => collective::over_wave,
            kernel::GROUP_REDUCE | kernel::GROUP_SCAN => collective::over_group,
            kernel::ASSUME_UNIFORM => wave::assume_uniform,

            waveloom_dialects::amdgpu::MFMA => matrix::multiply_add,
            _ => amdgpu::behaviour(opcode).or_else(|| ptx::behaviour(opcode)).unwrap_or(unknown),
        })
    }
}

/// What a conversion leaves between the ops that it has taken and the rest. It runs if both types mean the same.
fn cast(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, from) = (d.body, d.slots(d.body.operands(op)));
    let to: Vec<_> = body.results(op).map(|result| d.slot(result).ty()).collect();
    if !from.iter().map(|slot| slot.ty()).eq(to) {
        return unknown(d, op);
    }
    d.assign(body.operands(op), body.results(op));
    Ok(())
}

fn unknown(d: &mut Decoder, op: Op) -> Result<()> {
    bail!(
        d.body.loc(op),
        "the interpreter does not know what '{}' does",
        d.context.op_name(d.body.opcode(op))
    )
}
