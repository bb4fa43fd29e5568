//! `unroll-loops`.
//!
//! Replaces a short loop with copies of its body, and makes a longer one run several iterations as one. The loads that
//! no store of the loop can reach go first, so that they overlap, and accesses to neighbouring elements become one.
//! The work-items that ran a convergent op together still do.

mod overlap;
mod rewrite;

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Body, Context, Result, Unit};
use waveloom_dialects::cfg::Space;
use waveloom_dialects::kernel;

use self::overlap::Overlap;
use self::rewrite::Unroller;
use super::counted::Loop;
use super::footprint::{Footprint, MAX_OPS};
use super::pressure::{Limits, Pressure};
use super::{Tally, Verdict, cost, loops, require};

pub const PASS: PassDef = PassDef {
    name: "unroll-loops",
    summary: "Unrolls loops fully or in part, where that pays and the registers allow it",
    anchor: Some(kernel::FUNC),
    options: Limits::OPTIONS,
    create: |options| {
        let limits = Limits::of(options);
        Box::new(move |unit: &mut Unit, pass: &mut PassContext<'_>| run(unit, pass, limits))
    },
};

/// The most ops in all the copies of a body: when it is unrolled in part, fully, and to put an array in registers.
const MAX_PARTIAL_SIZE: u64 = 128;
const MAX_FULL_SIZE: u64 = 192;
const MAX_PROMOTING_SIZE: u64 = 1024;
const MAX_REQUESTED_SIZE: u64 = 16_384;
/// The most iterations that overlap, and the most if nothing says how many there are.
const MAX_FACTOR: u64 = 8;
const MAX_BLIND_FACTOR: u64 = 4;

fn run(unit: &mut Unit, pass: &mut PassContext<'_>, limits: Limits) -> Result<Preserved> {
    let (context, all, mut tally) = (pass.context, loops(&unit.body), Tally::new("unrolled"));
    if all.is_empty() {
        return Ok(Preserved::Everything);
    }
    let (pressure, budget) = (Pressure::of(context, unit), limits.budget(context, unit));
    for op in all.into_iter().rev() {
        let (counted, loc) = (Loop::of(&unit.body, op).expect("it is a loop"), unit.body.loc(op));
        let footprint = Footprint::of(context, &unit.body, counted.ops(&unit.body));
        if let Err(why) = is_candidate(context, &unit.body, counted, &footprint) {
            tally.note(pass, loc, Err(why));
            continue;
        }
        let overlap = Overlap::of(context, unit, counted, &footprint);
        let (needed, function) = (pressure.in_loop(op), &*unit);
        let plan =
            Planner { context, function, counted, footprint: &footprint, overlap: &overlap, needed, budget }
                .plan();
        let verdict = plan.map(|plan| {
            let mut unroller = Unroller::new(context, &mut unit.body, counted, &overlap, plan.group);
            let extent = match plan.extent {
                Extent::Full(trips) => {
                    unroller.fully(trips);
                    format!("fully, {trips} times")
                }
                Extent::Partial(factor) => {
                    unroller.partly(factor);
                    format!("by {factor}")
                }
            };
            match overlap.held_back.clone() {
                Some(why) => why.after(&format!("{extent}, but a load must wait: ")),
                None => extent.into(),
            }
        });
        tally.note(pass, loc, verdict);
    }
    Ok(tally.finish(pass))
}

/// What can be said without looking at dependences.
fn is_candidate(context: &Context, body: &Body, counted: Loop, footprint: &Footprint) -> Verdict<()> {
    let (requested, size) = (body.attrs(counted.op).int(context, kernel::UNROLL), footprint.size as u64);
    require(requested != Some(1), "its attribute says so")?;
    let is_short = counted.trips(body).is_some_and(|trips| trips.saturating_mul(size) <= MAX_PROMOTING_SIZE);
    let may_fit = requested.is_some() || is_short || 2 * size <= MAX_PARTIAL_SIZE;
    require(may_fit && footprint.size <= MAX_OPS, "its body is too large")
}

enum Extent {
    Full(u64),
    Partial(u64),
}

struct Plan {
    extent: Extent,
    /// How many copies overlap their loads.
    group: u64,
}

struct Planner<'a> {
    context: &'a Context,
    function: &'a Unit,
    counted: Loop,
    footprint: &'a Footprint<'a>,
    overlap: &'a Overlap,
    /// The registers that the loop needs as it is.
    needed: u32,
    budget: u32,
}

impl Planner<'_> {
    fn plan(&self) -> Verdict<Plan> {
        let (body, size) = (&self.function.body, self.footprint.size as u64);
        let (trips, requested) =
            (self.counted.trips(body), body.attrs(self.counted.op).int(self.context, kernel::UNROLL));
        let fits = |copies: u64, limit| copies.saturating_mul(size.max(1)) <= limit;
        let is_affordable = |group: &u64| self.registers(*group) <= self.budget.into();
        let group = powers_of_two(MAX_FACTOR).find(is_affordable).unwrap_or(1);

        if let Some(factor) = requested {
            require(
                fits(factor.min(trips.unwrap_or(factor)), MAX_REQUESTED_SIZE),
                "the copies would be too large",
            )?;
            return match trips.filter(|&trips| trips <= factor) {
                Some(trips) => Ok(Plan { extent: Extent::Full(trips), group }),
                None => self.allow_split(factor).map(|()| Plan { extent: Extent::Partial(factor), group }),
            };
        }
        if let Some(trips) = trips {
            let pays = || {
                !self.footprint.has_loop && is_a_gain(self.cycles(1, 1), self.cycles(trips, group.min(trips)))
            };
            if trips <= 1
                || fits(trips, MAX_FULL_SIZE) && pays()
                || fits(trips, MAX_PROMOTING_SIZE) && self.promotes()
            {
                return Ok(Plan { extent: Extent::Full(trips), group });
            }
        }

        require(!self.footprint.has_loop, "it holds another loop")?;
        if let Some(why) = self
            .overlap
            .held_back
            .as_ref()
            .filter(|_| self.overlap.hidden_latency <= self.overlap.exposed_latency / 2)
        {
            return Err(why.clone().after("its iterations could not overlap: "));
        }
        require(fits(2, MAX_PARTIAL_SIZE), "its body is too large")?;
        if group == 1 {
            let (needed, budget) = (self.registers(2), self.budget);
            return Err(format!(
                "two iterations would need about {needed} registers, and the budget is {budget}"
            )
            .into());
        }
        // What is left over runs one iteration at a time, so most must go through the new loop.
        let likely = self.counted.likely_trips(self.context, body);
        let most = likely.map_or(MAX_BLIND_FACTOR, |likely| likely / 2);
        // A hint may hold the factor down. A profile does so only if the usual factor would leave it all to the remainder.
        let is_measured =
            trips.is_none() && !body.attrs(self.counted.op).has(self.context, kernel::TRIP_COUNT);
        let is_long = is_measured && likely >= Some(MAX_BLIND_FACTOR);
        let most = if is_long { most.max(MAX_BLIND_FACTOR) } else { most }.min(group);
        require(most > 1, "it runs too few iterations")?;
        let pays = |&factor: &u64| {
            fits(factor, MAX_PARTIAL_SIZE)
                && is_a_gain(self.cycles(factor / 2, factor / 2), self.cycles(factor, factor))
        };
        let factor = powers_of_two(most).find(pays).ok_or("it would save too few cycles")?;
        self.allow_split(factor).map(|()| Plan { extent: Extent::Partial(factor), group: factor })
    }

    fn registers(&self, group: u64) -> u64 {
        u64::from(self.needed) + (group - 1) * u64::from(self.overlap.registers)
    }

    /// Those of one iteration, if so many copies share a branch and `group` of them wait together.
    fn cycles(&self, copies: u64, group: u64) -> u64 {
        let work = cost::OP * self.footprint.size as u64 + self.overlap.exposed_latency;
        work + cost::ITERATION / copies + self.overlap.hidden_latency / group
    }

    /// Whether the counter picks the elements of a private array that would fit in registers.
    fn promotes(&self) -> bool {
        self.footprint.accesses.iter().any(|access| {
            let is_small = access.buffer.size().is_some_and(|bytes| bytes / 4 <= self.budget.into());
            let mut terms = access.subscripts.iter().flat_map(|subscript| &subscript.terms);
            access.buffer.space == Space::Private
                && is_small
                && terms.any(|term| term.0 == self.counted.counter)
        })
    }

    /// Whether the iterations can be shared between a loop with a longer step and a remainder.
    fn allow_split(&self, factor: u64) -> Verdict<()> {
        let (body, counted) = (&self.function.body, self.counted);
        require(body.ty(counted.counter).width() <= i64::BITS, "it counts in more than 64 bits")?;
        if counted.trips(body).is_none() {
            // Work-items would pass to the remainder at different times.
            self.footprint.allow_regrouping(body)?;
        }
        let longer = counted.largest_step(body).and_then(|step| step.checked_mul(factor as i64));
        let fits = |step: i64| step.ilog2() + 1 < body.ty(counted.counter).width();
        require(longer.is_some_and(fits), "a multiple of its step might overflow")
    }
}

/// From the largest up to `most`, down to 2.
fn powers_of_two(most: u64) -> impl Iterator<Item = u64> {
    (1..=most.ilog2()).rev().map(|power| 1 << power)
}

/// Less than a tenth is not worth the code.
fn is_a_gain(before: u64, after: u64) -> bool {
    10 * after <= 9 * before
}
