//! Reductions and scans, for any size of wave and any set of active lanes.
//!
//! A wave scans by Hillis and Steele's doubling, and a reduction is the end of a scan. The waves of a group then pass
//! their totals through shared memory, and each joins those from the first on. The interpreter joins in the same order.

use waveloom_core::{Build, Cursor, Op, Result, Type, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Axis, Space, attrs};
use waveloom_dialects::kernel::{self, Combine, Variance};
use waveloom_dialects::math;

use super::control::new_block;
use super::{Lowering, memory};

const WIDEST_WAVE: u32 = 64;
const NARROWEST_WAVE: u32 = 32;

fn number(c: &mut Lowering, value: i64) -> Value {
    arith::int(c, Type::I32, value)
}

fn compare(c: &mut Lowering, value: Value, predicate: IntPredicate, with: i64) -> Value {
    let with = number(c, with);
    arith::cmpi(c, value, with, predicate)
}

fn plus(c: &mut Lowering, value: Value, added: i64) -> Value {
    let added = number(c, added);
    arith::addi(c, value, added)
}

fn wave_id(c: &mut Lowering) -> Value {
    let mut item = cfg::local_id(c, Axis::Z);
    for axis in [Axis::Y, Axis::X] {
        let (size, id) = (cfg::group_size(c, axis), cfg::local_id(c, axis));
        let start = arith::muli(c, item, size);
        item = arith::addi(c, start, id);
    }
    // Taking it from one lane tells later passes that the wave agrees on it.
    let (item, lanes) = (cfg::first_lane(c, item), cfg::wave_size(c));
    arith::divui(c, item, lanes)
}

fn wave_count(c: &mut Lowering) -> Value {
    let [x, y, z] = [Axis::X, Axis::Y, Axis::Z].map(|axis| cfg::group_size(c, axis));
    let plane = arith::muli(c, x, y);
    let items = arith::muli(c, plane, z);
    let (last_item, lanes) = (plus(c, items, -1), cfg::wave_size(c));
    let last_wave = arith::divui(c, last_item, lanes);
    plus(c, last_wave, 1)
}

pub(super) fn wave_number(c: &mut Lowering, op: Op) -> Result<()> {
    let narrow = if c.source.opcode(op) == kernel::WAVE_ID { wave_id(c) } else { wave_count(c) };
    let wide = arith::extui(c, narrow, Type::I64);
    c.map(c.source.result(op, 0), &[wide]);
    Ok(())
}

fn active_lanes(c: &mut Lowering) -> Value {
    let always = arith::int(c, Type::I1, 1);
    cfg::ballot(c, always)
}

/// The highest lane in a mask, or -1.
fn highest_lane(c: &mut Lowering, mask: Value) -> Value {
    let zeros = math::ctlz(c, mask);
    let (top, zeros) = (number(c, 63), arith::trunci(c, zeros, Type::I32));
    arith::subi(c, top, zeros)
}

/// An inclusive scan of a wave.
struct Scan {
    value: Value,
    /// The active lane before each one, or -1.
    previous: Value,
}

impl Scan {
    /// With `has_gaps`, inactive lanes may lie below active ones. Then each lane follows a link, which doubles too.
    fn new(c: &mut Lowering, combine: Combine, mut value: Value, has_gaps: bool) -> Scan {
        let lane = cfg::lane_id(c);
        let previous = if has_gaps {
            let (all, shift) = (arith::int(c, Type::I64, -1), arith::extui(c, lane, Type::I64));
            let (from_here, active) = (arith::shli(c, all, shift), active_lanes(c));
            let below = arith::xori(c, from_here, all);
            let below = arith::andi(c, below, active);
            highest_lane(c, below)
        } else {
            plus(c, lane, -1)
        };
        let mut link = previous;
        for distance in (1..=WIDEST_WAVE.ilog2()).map(|step| 1 << step) {
            let (is_linked, other) =
                (compare(c, link, IntPredicate::Sge, 0), cfg::gather_lane(c, value, link));
            let joined = combine.join(c, other, value);
            value = arith::select(c, is_linked, joined, value);
            link = if has_gaps {
                let further = cfg::gather_lane(c, link, link);
                arith::select(c, is_linked, further, link)
            } else {
                plus(c, lane, -distance)
            };
        }
        Scan { value, previous }
    }

    fn total(&self, c: &mut Lowering) -> Value {
        let active = active_lanes(c);
        let last = highest_lane(c, active);
        cfg::read_lane(c, self.value, last)
    }

    /// Whether a lane is the first, and if not, the scan of those before it.
    fn shifted(&self, c: &mut Lowering) -> (Value, Value) {
        (compare(c, self.previous, IntPredicate::Slt, 0), cfg::gather_lane(c, self.value, self.previous))
    }
}

fn identity(c: &mut Lowering, combine: Combine, ty: Type) -> Value {
    arith::constant_lanes(c, ty, &[combine.identity(ty).bits])
}

pub(super) fn over_wave(c: &mut Lowering, op: Op) -> Result<()> {
    let (context, source, function) = (c.context, c.source, c.state.function);
    let ((combine, is_exclusive), value) = (kernel::combination(source, op), c.part(source.operands(op)[0]));
    let has_gaps = function.attrs.has(context, kernel::DEVICE)
        || !c.state.variance.get_or_init(|| Variance::of(context, function)).all_reach(source, op);
    let scan = Scan::new(c, combine, value, has_gaps);
    let result = match source.opcode(op) {
        kernel::WAVE_REDUCE => scan.total(c),
        _ if is_exclusive => {
            let ((is_first, shifted), nothing) = (scan.shifted(c), identity(c, combine, c.ty(value)));
            arith::select(c, is_first, nothing, shifted)
        }
        _ => scan.value,
    };
    c.map(source.result(op, 0), &[result]);
    Ok(())
}

pub(super) fn over_group(c: &mut Lowering, op: Op) -> Result<()> {
    let source = c.source;
    let ((combine, is_exclusive), value) = (kernel::combination(source, op), c.part(source.operands(op)[0]));
    let (ty, is_reduction) = (c.ty(value), source.opcode(op) == kernel::GROUP_REDUCE);
    let size = cfg::byte_size(ty).next_power_of_two() as u32;
    let most_waves = attrs::max_group_size(c.context, &c.state.function.attrs).div_ceil(NARROWEST_WAVE);
    let totals = cfg::alloca(c, Space::Shared.ptr(), most_waves * size, size);

    let (scan, wave) = (Scan::new(c, combine, value, false), wave_id(c));
    let (total, place) = (scan.total(c), cfg::ptr_add(c, totals, wave, size));
    cfg::store(c, total, place, Access::aligned(size));
    memory::barrier(c, op)?;
    let end = if is_reduction { wave_count(c) } else { wave };
    let earlier = join_totals(c, combine, (totals, ty, size), end);
    // The op may run again, and must not overwrite totals that are still to be read.
    memory::barrier(c, op)?;

    let result = if is_reduction {
        earlier
    } else {
        let (is_first_lane, own) =
            if is_exclusive { scan.shifted(c) } else { (arith::int(c, Type::I1, 0), scan.value) };
        let (is_first_wave, joined) = (compare(c, wave, IntPredicate::Eq, 0), combine.join(c, earlier, own));
        let nothing = identity(c, combine, ty);
        let in_first_wave = arith::select(c, is_first_lane, nothing, own);
        let in_later_wave = arith::select(c, is_first_lane, earlier, joined);
        arith::select(c, is_first_wave, in_first_wave, in_later_wave)
    };
    c.map(source.result(op, 0), &[result]);
    Ok(())
}

/// A loop that joins the first total with the others before `end`.
fn join_totals(
    c: &mut Lowering,
    combine: Combine,
    (totals, ty, size): (Value, Type, u32),
    end: Value,
) -> Value {
    let (body, exit) = (new_block(c), new_block(c));
    let [wave, so_far] = [Type::I32, ty].map(|ty| c.add_arg(body, ty));
    let go_on = |c: &mut Lowering, wave: Value, joined: Value| {
        let has_more = arith::cmpi(c, wave, end, IntPredicate::Ult);
        cfg::cond_br(c, has_more, (body, &[wave, joined]), (exit, &[joined]));
    };
    let (second, first) = (number(c, 1), cfg::load(c, totals, ty, Access::aligned(size)));
    go_on(c, second, first);

    c.at = Cursor::End(body);
    let place = cfg::ptr_add(c, totals, wave, size);
    let total = cfg::load(c, place, ty, Access::aligned(size));
    let (next, joined) = (plus(c, wave, 1), combine.join(c, so_far, total));
    go_on(c, next, joined);
    c.at = Cursor::End(exit);
    c.add_arg(exit, ty)
}
