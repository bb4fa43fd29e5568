//! Exchanging a loop with the work-items of its group, along `x`.
//!
//! Where each work-item walks a row of its own, the lanes of a wave touch as many lines of memory. Afterwards the group
//! walks all of its rows together: its work-items take the pairs of a row and an iteration in turn, and each does that
//! iteration as the row's work-item would have.

use std::iter::successors;

use rustc_hash::FxHashSet;
use waveloom_core::transform::is_pure;
use waveloom_core::{Body, Builder, Context, Cursor, Op, Traits, Type, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{Axis, Space, attrs};
use waveloom_dialects::kernel::{self, Variance};

use crate::loops::aliasing::may_conflict;
use crate::loops::copy::Copies;
use crate::loops::counted::Loop;
use crate::loops::dependence::{Dependences, Direction, Level};
use crate::loops::footprint::{Access, Footprint, MAX_OPS};
use crate::loops::linear::Linear;
use crate::loops::{Verdict, Words, cost, is_movable, require};

/// So that a group's iterations can be counted in 32 bits.
const MAX_TRIPS: u64 = 1 << 20;

/// Which work-items have a row.
#[derive(Clone, Copy)]
enum Rows {
    All,
    /// Those for which an `if` finds `id < end`.
    Guarded {
        id: Value,
        end: Value,
        is_signed: bool,
    },
    /// Those whose counter is in range, in a loop that starts at the id.
    Strided(Loop),
}

pub struct Exchange {
    counted: Loop,
    trips: u64,
    rows: Rows,
    /// The ops outside the loop that compute what it takes from the id, each after those that it uses.
    from_id: Vec<Op>,
    /// The kernel's group size along `x`, if that is fixed.
    group_size: Option<u64>,
}

fn is_id(body: &Body, value: Value) -> bool {
    let is_along_x = |op| kernel::LocalIdOp(op).axis(body) == Axis::X;
    body.defining_op(value)
        .is_some_and(|op| matches!(body.opcode(op), kernel::LOCAL_ID | kernel::GLOBAL_ID) && is_along_x(op))
}

/// `None` for a loop that would not gain.
pub fn plan(
    context: &Context,
    function: &Unit,
    variance: &Variance,
    counted: Loop,
) -> Option<Verdict<Exchange>> {
    let body = &function.body;
    let group_size = function.attrs.ints(context, attrs::GROUP_SIZE).map(|sizes| sizes[0]);
    let footprint = Footprint::of(context, body, counted.ops(body));
    let lanes = group_size.unwrap_or(cost::WAVE).min(cost::WAVE);
    (!footprint.has_loop && gains(context, body, variance, counted, &footprint, lanes)).then(|| {
        let exchange =
            check(context, function, variance, counted, &footprint).map(|it| Exchange { group_size, ..it });
        exchange.map_err(|why| why.after("its lanes touch scattered memory, but "))
    })
}

/// Whether the lines that a wave touches fall to half, even beside the wide accesses that unrolling would make.
fn gains(
    context: &Context,
    body: &Body,
    variance: &Variance,
    counted: Loop,
    footprint: &Footprint,
    lanes: u64,
) -> bool {
    let by_id = |term: Value| match Loop::counting(body, term) {
        Some(strided) if is_id(body, strided.lower) => Some(1),
        _ if is_id(body, term) => Some(1),
        _ => (!variance.varies(term)).then_some(0),
    };
    let by_lane = |term| {
        if term == counted.counter { Linear::of(body, counted.lower).rate(by_id) } else { by_id(term) }
    };
    let length = counted.likely_trips(context, body).unwrap_or(lanes).clamp(1, lanes);
    let (mut now, mut then) = (0, 0);
    for access in footprint.accesses.iter().filter(|access| cost::is_in_global_memory(access)) {
        let along =
            access.rate(|term| counted.rate_of(body, term)?.checked_mul(counted.constant_step(body)?));
        let (across, merged) = (access.rate(by_lane), u64::from(cost::merged_copies(access, along)));
        now += cost::lines(access, across, lanes).div_ceil(merged.min(length));
        let is_dense =
            along.and_then(|along| along.checked_mul(length as i64)).is_some_and(|row| Some(row) == across);
        let apart = cost::lines(access, along, length) * lanes.div_ceil(length);
        then += if is_dense { cost::lines(access, along, lanes) } else { apart };
    }
    then > 0 && 2 * then <= now
}

fn check(
    context: &Context,
    function: &Unit,
    variance: &Variance,
    counted: Loop,
    footprint: &Footprint,
) -> Verdict<Exchange> {
    let body = &function.body;
    require(counted.carried(body).is_empty(), "it carries a value")?;
    require(body.ty(counted.counter) == Type::INDEX, "it does not count in 'index'")?;
    let trips = counted.trips(body).filter(|trips| (1..=MAX_TRIPS).contains(trips));
    let trips = trips.ok_or("its trip count is not a constant up to 2^20")?;
    let rows = rows(context, function, variance, counted).ok_or("it is not known which work-items run it")?;
    let whole = body.parent_of(counted.op).unwrap_or(counted.op);
    let nest = Footprint::of(context, body, [whole]);
    nest.allow_reordering(body)?;
    require(
        nest.accesses.iter().all(|access| access.buffer.space != Space::Private),
        "it uses private memory",
    )?;

    // What one work-item did in order, several now do at once.
    let (dependences, accesses) = (Dependences { context, function }, &footprint.accesses);
    dependences.exclude_all(accesses, accesses, &[Level::new(counted, Direction::Earlier)])?;
    if let Rows::Strided(outer) = rows {
        dependences.exclude_all(accesses, accesses, &[Level::new(outer, Direction::Earlier)])?;
    }
    for neighbour in [Body::previous, Body::next] {
        let around = successors(neighbour(body, whole), |&op| neighbour(body, op));
        let around =
            Footprint::of(context, body, around.take_while(|&op| body.opcode(op) != kernel::BARRIER));
        around.allow_motion(body)?;
        let conflicts =
            |other: &&Access| accesses.iter().any(|own| may_conflict(context, function, own, other));
        if let Some(other) = around.accesses.iter().find(conflicts) {
            return Err(Words::about(
                "$ may touch the same memory, with no barrier between",
                body,
                &[other.op],
            ));
        }
    }
    let from_id = from_id(context, body, variance, counted, rows)?;
    Ok(Exchange { counted, trips, rows, from_id, group_size: None })
}

/// The whole group must reach the loop, or the `if` or the loop that holds it and no other effect.
fn rows(context: &Context, function: &Unit, variance: &Variance, counted: Loop) -> Option<Rows> {
    let body = &function.body;
    // Where there are branches between blocks, nothing here follows them.
    if function.attrs.has(context, kernel::DEVICE) || body.blocks(Body::ROOT).len() > 1 {
        return None;
    }
    let Some(parent) = body.parent_of(counted.op) else { return Some(Rows::All) };
    let mut inside = body.regions(parent).iter().flat_map(|&region| body.ops_in(region));
    let is_idle = |op| op == counted.op || body.opcode(op) == kernel::YIELD || is_pure(context, body, op);
    let is_first_region = body.block_of(counted.op) == body.blocks(body.regions(parent)[0]).first().copied();
    if body.parent_of(parent).is_some()
        || body.results(parent).len() > 0
        || !is_first_region
        || !inside.all(is_idle)
    {
        return None;
    }
    if let Some(outer) = Loop::of(body, parent) {
        let is_regular =
            is_id(body, outer.lower) && !variance.varies(outer.upper) && !variance.varies(outer.step);
        return is_regular.then_some(Rows::Strided(outer));
    }
    let condition = (body.opcode(parent) == kernel::IF).then(|| body.operands(parent)[0])?;
    let test = body.defining_op(condition).filter(|&op| body.opcode(op) == arith::CMPI)?;
    let (id, end, predicate) =
        (body.operands(test)[0], body.operands(test)[1], arith::CmpiOp(test).predicate(body));
    let is_regular = matches!(predicate, IntPredicate::Ult | IntPredicate::Slt)
        && is_id(body, id)
        && !variance.varies(end);
    is_regular.then_some(Rows::Guarded { id, end, is_signed: predicate == IntPredicate::Slt })
}

/// Whatever the loop takes from outside must be the same for the group, or follow from the ids by arithmetic.
fn from_id(
    context: &Context,
    body: &Body,
    variance: &Variance,
    counted: Loop,
    rows: Rows,
) -> Verdict<Vec<Op>> {
    let is_plain = |op: Op| {
        let is_an_id = matches!(body.opcode(op), kernel::LOCAL_ID | kernel::GLOBAL_ID);
        let is_own =
            context.traits(body.opcode(op)).contains(Traits::DIVERGENT) || body.opcode(op) == kernel::WAVE_ID;
        is_an_id || is_movable(context, body, op) && !is_own
    };
    let inside: Vec<Op> = body.walk(body.region_of(counted.block)).collect();
    let asks_who = |&&op: &&Op| {
        matches!(body.opcode(op), kernel::LANE_ID | kernel::WAVE_ID | kernel::LOCAL_ID | kernel::GLOBAL_ID)
    };
    if let Some(&op) = inside.iter().find(asks_who) {
        return Err(Words::about("it holds $", body, &[op]));
    }
    let used = inside.iter().flat_map(|&op| body.operands(op)).chain([&counted.lower, &counted.step]);
    // Depth first, with whether each value's operands are done.
    let mut pending: Vec<(Value, bool)> =
        used.filter(|&&it| !counted.defines(body, it)).map(|&it| (it, false)).collect();
    let (mut seen, mut ordered) = (FxHashSet::default(), Vec::new());
    while let Some((value, is_done)) = pending.pop() {
        // The new loop stands outside a guard, and so needs its own copies of the ops in that.
        let is_guarded =
            matches!(rows, Rows::Guarded { .. }) && body.defining_block(value) == body.block_of(counted.op);
        if !(variance.varies(value) || is_guarded)
            || matches!(rows, Rows::Strided(outer) if outer.counter == value)
        {
            continue;
        }
        let op = body.defining_op(value).filter(|&op| is_plain(op) && seen.len() < MAX_OPS);
        let op = op.ok_or("it uses a value of the work-item's own that does not follow from its id alone")?;
        if is_done {
            ordered.push(op);
        } else if seen.insert(op) {
            pending.push((value, true));
            pending.extend(body.operands(op).iter().map(|&operand| (operand, false)));
        }
    }
    Ok(ordered)
}

impl Exchange {
    pub fn apply(self, context: &Context, body: &mut Body) -> Words {
        let (counted, mut copies) = (self.counted, Copies::default());
        let b = &mut Builder::before(context, body, counted.op);
        let whole = b.body.parent_of(counted.op).unwrap_or(counted.op);
        b.at = Cursor::Before(whole);
        let me = kernel::local_id(b, Axis::X);
        let [size, narrow_size] = match self.group_size {
            Some(size) => [Type::INDEX, Type::I32].map(|ty| arith::int(b, ty, size as i64)),
            None => {
                let size = kernel::group_size(b, Axis::X);
                [size, arith::index_cast(b, size, Type::I32)]
            }
        };
        let (group, zero) = (kernel::group_id(b, Axis::X), arith::int(b, Type::INDEX, 0));
        let first_global = arith::muli(b, group, size);
        // What an id is for the group's first work-item.
        let first = |body: &Body, id: Value| match body.defining_op(id).map(|op| body.opcode(op)) {
            Some(kernel::GLOBAL_ID) => first_global,
            _ => zero,
        };

        let rows = match self.rows {
            Rows::All => size,
            Rows::Guarded { id, end, is_signed } => rows_below(b, first(b.body, id), end, is_signed, size),
            Rows::Strided(outer) => {
                b.body.set_operand(outer.op, 0, first(b.body, outer.lower));
                b.at = Cursor::Before(counted.op);
                rows_below(b, outer.counter, outer.upper, true, size)
            }
        };
        let ([me, rows], size) =
            ([me, rows].map(|value| arith::index_cast(b, value, Type::I32)), narrow_size);
        let trips = arith::int(b, Type::I32, self.trips as i64);
        let end = arith::muli(b, rows, trips);
        let (start, one) = (arith::int(b, Type::I32, 0), arith::int(b, Type::I32, 1));
        // If all have a row, each has as many iterations as before, and a counter that they share shows that.
        let shared = if matches!(self.rows, Rows::All) { [start, trips, one] } else { [me, end, size] };
        let new = Loop::build(b, shared, &[]);
        *b.body.attrs_mut(new.op) = b.body.attrs(counted.op).clone();
        b.body.attrs_mut(new.op).set_int(context, kernel::TRIP_COUNT, self.trips);

        b.at = Cursor::End(new.block);
        let mut pair = new.counter;
        if matches!(self.rows, Rows::All) {
            let taken = arith::muli(b, new.counter, size);
            pair = arith::addi(b, taken, me);
        }
        let (row, iteration) = (arith::divui(b, pair, trips), arith::remui(b, pair, trips));
        let row = arith::index_castui(b, row, Type::INDEX);
        if let Rows::Strided(outer) = self.rows {
            copies.set(outer.counter, arith::addi(b, outer.counter, row));
        }
        for op in self.from_id {
            match b.body.results(op).next().filter(|&value| is_id(b.body, value)) {
                Some(id) => copies.set(id, arith::addi(b, first(b.body, id), row)),
                None => _ = copies.copy(b.body, op, b.at),
            }
        }
        let iteration = arith::index_castui(b, iteration, Type::INDEX);
        let progress = arith::muli(b, iteration, copies.get(counted.step));
        copies.set(counted.counter, arith::addi(b, copies.get(counted.lower), progress));
        for op in b.body.ops(counted.block).collect::<Vec<_>>() {
            copies.copy(b.body, op, b.at);
        }
        b.body.erase(if matches!(self.rows, Rows::Strided(_)) { counted.op } else { whole });
        "with the work-items of its group".into()
    }
}

/// How many of a group's ids, from `first` on, are below `end`.
fn rows_below(b: &mut Builder<'_>, first: Value, end: Value, is_signed: bool, size: Value) -> Value {
    let end = if is_signed { arith::maxsi(b, end, first) } else { arith::maxui(b, end, first) };
    let left = arith::subi(b, end, first);
    arith::minui(b, left, size)
}
