//! The cycles that the loop transforms reckon with: round figures for a GPU, as in `docs/simulator.md`.

use waveloom_core::Opcode;
use waveloom_dialects::cfg::Space;
use waveloom_dialects::{arith, kernel, math};

use super::footprint::Access;

pub const OP: u64 = 4;
/// Stepping a counter, testing it and branching.
pub const ITERATION: u64 = 48;
/// The most bytes in one access.
pub const WIDEST_ACCESS: u32 = 16;

pub const WAVE: u64 = 64;
const LINE: u64 = 64;

/// About how many instructions an op becomes.
pub fn size(opcode: Opcode) -> usize {
    match opcode {
        arith::CONSTANT => 0,
        arith::DIVF | arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI | kernel::IF => 8,
        math::EXP | math::EXP2 | math::LOG | math::LOG2 | math::LOG10 | math::SQRT | math::RSQRT => 8,
        math::SIN | math::COS | math::POWF | arith::REMF | kernel::WAVE_REDUCE | kernel::WAVE_SCAN => 40,
        kernel::GROUP_REDUCE | kernel::GROUP_SCAN | kernel::CALL => 80,
        _ => 1,
    }
}

pub fn latency(access: &Access) -> u64 {
    match access.buffer.space {
        Space::Shared => 20,
        // It most often ends in a register.
        Space::Private => 0,
        _ => 320,
    }
}

pub fn is_in_global_memory(access: &Access) -> bool {
    !matches!(access.buffer.space, Space::Shared | Space::Private)
}

/// The lines of memory that so many lanes touch, if each is `rate` elements from the last.
pub fn lines(access: &Access, rate: Option<i64>, lanes: u64) -> u64 {
    let bytes =
        rate.map_or(LINE, |rate| rate.unsigned_abs().saturating_mul(access.buffer.element_size().into()));
    (bytes.min(LINE) * lanes).div_ceil(LINE).max(1)
}

/// How many of an access's copies unrolling can make one, if each is `rate` elements from the last.
pub fn merged_copies(access: &Access, rate: Option<i64>) -> u32 {
    let (buffer, size) = (access.buffer, access.buffer.element_size());
    let is_plain =
        access.length == 1 && matches!(buffer.element.width(), 32 | 64) && !buffer.element.is_vector();
    let is_contiguous = rate == Some(1) && buffer.static_strides().last() == Some(&Some(1));
    if is_plain && is_contiguous && buffer.space != Space::Private { WIDEST_ACCESS / size } else { 1 }
}
