//! Branches, calls, and the instructions that change how a wave executes.

use waveloom_gcn_isa::{Effects, Field, Format, Inst, Op, Operand, RegisterFile};

use super::{Action, Environment, Flow, faulting, low_bits, on_wave, scalar_destination, scalar_source};
use crate::error::{FaultKind, Faulting, unsupported};
use crate::wave::{M0, Mode, Scalar, VCC, Wave};

/// `None` if `inst` is of another family.
pub fn action(inst: &Inst, environment: &Environment) -> Option<Faulting<Action>> {
    let (source, destination) = (scalar_source(inst, 0), scalar_destination(inst, 0));
    let immediate = inst.modifiers.get(Field::Imm16) as u32;
    Some(Ok(match inst.op {
        Op::SBranch => branch(inst, |_| true),
        Op::SCbranchScc0 => branch(inst, |wave| !wave.scc),
        Op::SCbranchScc1 => branch(inst, |wave| wave.scc),
        Op::SCbranchVccz => branch(inst, |wave| wave.pair(VCC) == 0),
        Op::SCbranchVccnz => branch(inst, |wave| wave.pair(VCC) != 0),
        Op::SCbranchExecz => branch(inst, |wave| wave.exec() == 0),
        Op::SCbranchExecnz => branch(inst, |wave| wave.exec() != 0),
        Op::SGetpcB64 | Op::SSetpcB64 | Op::SSwappcB64 => {
            let jumps = inst.op != Op::SGetpcB64;
            faulting(move |wave, shared| {
                let (base, target) = (shared.global.backing.load_address, source.read(wave));
                destination.write(wave, base + wave.pc);
                if jumps {
                    wave.pc = target.wrapping_sub(base);
                }
                Ok(())
            })
        }
        Op::SEndpgm => Box::new(|_, _| Ok(Flow::End)),
        Op::SBarrier => Box::new(|_, _| Ok(Flow::Barrier)),
        Op::STrap => Box::new(|_, _| Err(FaultKind::Trap.because("the kernel trapped"))),
        Op::SNop | Op::VNop | Op::SWaitcnt | Op::SSleep | Op::SSetprio | Op::SSendmsg | Op::SIcacheInv => {
            on_wave(|_| {})
        }
        // There is one flat memory behind the vector caches, so controlling them changes nothing.
        _ if inst.info().format == Format::Mubuf && inst.info().effects == Effects::OTHER => on_wave(|_| {}),
        Op::SDcacheWb | Op::SDcacheWbVol => on_wave(|_| {}),
        Op::SDcacheInv | Op::SDcacheInvVol => faulting(|_, shared| {
            shared.global.scalar_cache_is_fresh = true;
            Ok(())
        }),
        Op::SMemtime | Op::SMemrealtime => on_wave(move |wave| destination.write(wave, wave.cycles)),
        Op::SGetregB32 | Op::SSetregB32 | Op::SSetregImm32B32 => {
            return Some(hardware_register(inst, immediate));
        }
        Op::SSetGprIdxOn => on_wave(move |wave| {
            wave.indexing = true;
            wave.scalars[M0] = wave.scalars[M0] & !0xf0ff | immediate << 12 | source.read(wave) as u32 & 0xff;
        }),
        Op::SSetGprIdxIdx => {
            on_wave(move |wave| wave.scalars[M0] = wave.scalars[M0] & !0xff | source.read(wave) as u32 & 0xff)
        }
        Op::SSetGprIdxOff => on_wave(|wave| wave.indexing = false),
        Op::SMovrelsB32 | Op::SMovrelsB64 | Op::SMovreldB32 | Op::SMovreldB64 => {
            relative_move(inst, environment)
        }
        _ => return None,
    }))
}

fn branch(inst: &Inst, is_taken: impl Fn(&Wave) -> bool + Send + Sync + 'static) -> Action {
    let distance = i64::from(inst.simm16()) * 4;
    on_wave(move |wave| {
        if is_taken(wave) {
            wave.pc = wave.pc.wrapping_add_signed(distance);
        }
    })
}

/// Reads or writes a bit field of MODE.
fn hardware_register(inst: &Inst, immediate: u32) -> Faulting<Action> {
    const MODE: u32 = 1;
    if immediate & 63 != MODE {
        return unsupported("hardware registers other than MODE");
    }
    let shift = immediate >> 6 & 31;
    let field = (low_bits((immediate >> 11) + 1) as u32) << shift;
    let (source, destination) = (scalar_source(inst, 0), scalar_destination(inst, 0));
    if inst.op == Op::SGetregB32 {
        return Ok(on_wave(move |wave| destination.write(wave, ((wave.mode.0 & field) >> shift).into())));
    }
    Ok(faulting(move |wave, _| {
        let mode = wave.mode.0 & !field | (source.read(wave) as u32) << shift & field;
        if (mode ^ wave.mode.0) & !Mode::DENORMALS != 0 {
            return unsupported("changes to MODE other than its denormal bits");
        }
        wave.mode = Mode(mode);
        Ok(())
    }))
}

/// A move in which m0 is added to the number of the source or the destination.
fn relative_move(inst: &Inst, environment: &Environment) -> Action {
    let (source, destination) = (scalar_source(inst, 0), scalar_destination(inst, 0));
    let indexes_source = matches!(inst.op, Op::SMovrelsB32 | Op::SMovrelsB64);
    let base = if indexes_source { inst.sources[0] } else { inst.destinations[0] };
    let (ty, allocation) = (inst.info().destinations()[0].ty, environment.allocation);
    faulting(move |wave, _| {
        let Operand::Sgpr(base) = base else { return unsupported("indexing from a constant") };
        let first = usize::from(base) + wave.scalars[M0] as usize;
        allocation.check_range(RegisterFile::Scalar, first + usize::from(ty.dwords()))?;
        let indexed = Scalar::new(Operand::Sgpr(first as u8), ty);
        let (from, to) = if indexes_source { (indexed, destination) } else { (source, indexed) };
        to.write(wave, from.read(wave));
        Ok(())
    })
}
