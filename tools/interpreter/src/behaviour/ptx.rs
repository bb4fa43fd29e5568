//! The `ptx` instructions that no term describes. Most do what an op of another level does.

use waveloom_core::{Op, Opcode, Result};
use waveloom_dialects::cfg::Space;
use waveloom_dialects::ptx::{self, Shuffle, Vote};

use super::{access, arithmetic, control, pointer, wave};
use crate::{Decoder, Lanes, Slot, Step};

pub(super) fn behaviour(opcode: Opcode) -> Option<fn(&mut Decoder, Op) -> Result<()>> {
    Some(match opcode {
        ptx::UNDEF => arithmetic::unspecified,
        ptx::BRA => control::jump,
        ptx::BRA_IF => control::conditional_branch,
        ptx::RET => control::leave,
        ptx::BAR_SYNC => control::barrier,
        ptx::FENCE_SC | ptx::FENCE_ACQ_REL | ptx::WARP_SYNC => |_, _| Ok(()),
        ptx::TRAP => |d, _| {
            d.per_lane(|_, _| Err("the kernel traps".into()));
            Ok(())
        },

        ptx::TID => |d, op| wave::coordinate(d, op, |step, lane| step.local_id(lane)),
        ptx::NTID => |d, op| wave::coordinate(d, op, |step, _| step.launch.block),
        ptx::CTAID => |d, op| wave::coordinate(d, op, |step, _| step.group),
        ptx::NCTAID => |d, op| wave::coordinate(d, op, |step, _| step.launch.grid),
        ptx::LANEID => wave::lane_id,
        ptx::ACTIVEMASK => |d, op| {
            let ([], result) = warp_slots(d, op);
            d.compute(result, |step, _| Some(step.active.0.into()));
            Ok(())
        },
        ptx::BALLOT | ptx::VOTE => vote,
        ptx::SHFL => shuffle,

        ptx::FRAME => pointer::frame,
        ptx::ARGUMENT => pointer::argument,
        ptx::ADDRESS => pointer::fixed,
        ptx::FROM_SHARED => |d, op| pointer::to_flat(d, op, Space::Shared),
        ptx::FROM_LOCAL => |d, op| pointer::to_flat(d, op, Space::Private),
        ptx::TO_SHARED | ptx::TO_LOCAL => pointer::from_flat,
        ptx::LD_PARAM => access::load_parameter,
        ptx::LD => access::load_words,
        ptx::ST => access::store_words,
        ptx::ATOM => access::atomic_update,
        ptx::ATOM_CAS => access::compare_exchange,
        _ => return None,
    })
}

/// A warp op's sources and its result, wherever its chain stands.
fn warp_slots<const N: usize>(d: &mut Decoder, op: Op) -> ([Slot; N], Slot) {
    let mut values = ptx::sources(d.body, op).chain(ptx::destinations(d.body, op));
    let mut next = || d.slot(values.next().expect("the op verifies"));
    (std::array::from_fn(|_| next()), next())
}

/// The lanes that take part with one. Those that its mask names and that are not here count as having ended.
fn members(step: &Step, mask: Slot, lane: usize) -> Result<Lanes, String> {
    let mask = step.defined(mask, lane, "the mask of members")? as u64;
    match Lanes(mask).contains(lane) {
        true => Ok(Lanes(mask & step.active.0)),
        false => Err(format!("lane {lane} is not in its own mask of members, {mask:#x}")),
    }
}

fn vote(d: &mut Decoder, op: Op) -> Result<()> {
    let ([condition, mask], result) = warp_slots(d, op);
    let mode = (d.body.opcode(op) == ptx::VOTE).then(|| ptx::VoteOp(op).mode(d.body));
    d.per_lane(move |step, lane| {
        let members = members(step, mask, lane)?;
        let votes: u64 =
            members.map(|member| (step.registers.bits(condition, member) as u64) << member).sum();
        let bits = match mode {
            None => votes,
            Some(Vote::All) => (votes == members.0).into(),
            Some(Vote::Any) => (votes != 0).into(),
            Some(Vote::Uni) => (votes == members.0 || votes == 0).into(),
        };
        step.registers.set(result, lane, Some(bits.into()));
        Ok(())
    });
    Ok(())
}

/// `bounds` has the last lane of a segment in its low bits, and from bit 8 the bits that tell segments apart.
fn shuffle(d: &mut Decoder, op: Op) -> Result<()> {
    let ([value, picked, bounds, mask], result) = warp_slots(d, op);
    let mode = ptx::ShflOp(op).mode(d.body);
    d.per_lane(move |step, lane| {
        let [picked, bounds] = [picked, bounds].map(|slot| step.registers.bits(slot, lane) as i32);
        let (own, picked, segment) = (lane as i32, picked & 31, bounds >> 8 & 31);
        let limit = own & segment | bounds & 31 & !segment;
        let source = match mode {
            Shuffle::Up => own - picked,
            Shuffle::Down => own + picked,
            Shuffle::Bfly => own ^ picked,
            Shuffle::Idx => own & segment | picked & !segment,
        };
        let is_within = if mode == Shuffle::Up { source >= limit } else { source <= limit };
        let source = if is_within { source as usize } else { lane };
        match members(step, mask, lane)?.contains(source) {
            true => step.registers.copy((value, source), (result, lane)),
            false => step.registers.set(result, lane, Some(step.registers.garbage)),
        }
        Ok(())
    });
    Ok(())
}
