//! What is known of one `kernel.for`.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Block, Body, Build, Context, Definition, Op, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::attrs::GROUP_LIMIT;
use waveloom_dialects::kernel::{self, ForOp};

use super::linear::{Linear, constant};

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub op: Op,
    pub block: Block,
    pub counter: Value,
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
}

impl Loop {
    pub fn of(body: &Body, op: Op) -> Option<Loop> {
        let view = (body.opcode(op) == kernel::FOR).then_some(ForOp(op))?;
        let block = body.blocks(view.body(body))[0];
        let (lower, upper, step) = (view.lower(body), view.upper(body), view.step(body));
        Some(Loop { op, block, counter: body.args(block)[0], lower, upper, step })
    }

    /// Gives the counter, and the first carried values, the locations of the old arguments that they stand for.
    pub fn inherit_locs(self, body: &mut Body, old: &[Value]) {
        for (index, &old) in old.iter().enumerate() {
            body.set_value_loc(body.args(self.block)[index], body.value_loc(old));
        }
    }

    /// The loop that a value is the counter of.
    pub fn counting(body: &Body, value: Value) -> Option<Loop> {
        let Definition::Argument(block, 0) = body.def(value) else { return None };
        Loop::of(body, body.region_parent(body.region_of(block))?)
    }

    /// A new loop, with an empty block.
    pub fn build(b: &mut impl Build, [lower, upper, step]: [Value; 3], initial: &[Value]) -> Loop {
        let types: Vec<_> = [lower].iter().chain(initial).map(|&value| b.ty(value)).collect();
        let (view, body) = (kernel::r#for(b, lower, upper, step, initial, &types[1..]), b.body_mut());
        let block = body.add_block(view.body(body));
        for ty in types {
            body.add_arg_at(block, ty, body.loc(view.0));
        }
        Loop { op: view.0, block, counter: body.args(block)[0], lower, upper, step }
    }

    pub fn bounds(self) -> [Value; 3] {
        [self.lower, self.upper, self.step]
    }

    pub fn initial(self, body: &Body) -> Parts {
        Parts::from_slice(ForOp(self.op).initial(body))
    }

    pub fn carried(self, body: &Body) -> &[Value] {
        &body.args(self.block)[1..]
    }

    pub fn terminator(self, body: &Body) -> Op {
        body.last_op(self.block).expect("a loop ends in a yield")
    }

    /// The ops directly in its body, without the terminator.
    pub fn ops(self, body: &Body) -> Vec<Op> {
        body.ops(self.block).filter(|&op| body.next(op).is_some()).collect()
    }

    /// Whether a value is defined in it, at any depth.
    pub fn defines(self, body: &Body, value: Value) -> bool {
        let owner = body.defining_block(value).and_then(|block| body.region_parent(body.region_of(block)));
        owner.is_some_and(|owner| owner == self.op || body.ancestors(owner).any(|op| op == self.op))
    }

    /// Folding may have left a step that is not positive, in a loop that never runs.
    pub fn constant_step(self, body: &Body) -> Option<i64> {
        constant(body, self.step).filter(|&step| step > 0)
    }

    /// The most that its step can be, if that is a constant or a size of the launch.
    pub fn largest_step(self, body: &Body) -> Option<i64> {
        let cast = body.defining_op(self.step).filter(|&op| body.opcode(op) == arith::INDEX_CAST);
        self.constant_step(body).or(coordinate_limit(body, cast.map_or(self.step, |op| body.operands(op)[0])))
    }

    /// How many iterations it runs, if that is a constant.
    pub fn trips(self, body: &Body) -> Option<u64> {
        let step = self.constant_step(body)?;
        let distance = match constant(body, self.lower).zip(constant(body, self.upper)) {
            Some((lower, upper)) => i128::from(upper) - i128::from(lower),
            None => {
                let [lower, upper] = [self.lower, self.upper].map(|bound| Linear::of(body, bound));
                upper
                    .distance_from(&lower)
                    .filter(|_| cannot_wrap(body, &lower) && cannot_wrap(body, &upper))?
                    .into()
            }
        };
        Some((distance.max(0) as u64).div_ceil(step as u64))
    }

    /// The same, or else what its attribute says, or else a profile.
    pub fn likely_trips(self, context: &Context, body: &Body) -> Option<u64> {
        let measured = || context.counts(body.loc(self.op)).map(|counts| counts.trips());
        self.trips(body).or_else(|| body.attrs(self.op).int(context, kernel::TRIP_COUNT)).or_else(measured)
    }

    /// How much a term of a subscript grows with the counter: 1 for that, 0 for what comes from outside.
    pub fn rate_of(self, body: &Body, term: Value) -> Option<i64> {
        if term == self.counter { Some(1) } else { (!self.defines(body, term)).then_some(0) }
    }
}

/// The most that an id or a size of the launch can be.
fn coordinate_limit(body: &Body, value: Value) -> Option<i64> {
    use kernel::*;
    match body.opcode(body.defining_op(value)?) {
        LOCAL_ID | GROUP_SIZE | LANE_ID | WAVE_ID | WAVE_SIZE | WAVE_COUNT => Some(GROUP_LIMIT as i64),
        GROUP_ID | GLOBAL_ID | GROUP_COUNT | GLOBAL_SIZE => Some(u32::MAX.into()),
        _ => None,
    }
}

/// Whether a sum is of a few small multiples of 32-bit numbers.
fn cannot_wrap(body: &Body, sum: &Linear) -> bool {
    let fits = |number: i64| number.unsigned_abs() < 1 << 32;
    let is_small = |value| {
        let has_small_bounds =
            |it: Loop| it.bounds().iter().all(|&bound| constant(body, bound).is_some_and(fits));
        body.ty(value).width() <= 32
            || coordinate_limit(body, value).is_some()
            || Loop::counting(body, value).is_some_and(has_small_bounds)
    };
    fits(sum.constant)
        && sum.terms.iter().all(|&(value, factor)| factor.unsigned_abs() < 1 << 20 && is_small(value))
}
