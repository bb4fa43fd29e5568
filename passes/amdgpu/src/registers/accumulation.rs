//! The accumulation file. Sums stay in vector registers, where every instruction can use them, unless one of these
//! holds:
//!
//! - The vector file is too small, and the kernel's groups leave room for more registers than it has.
//! - A matrix instruction may run while other lanes wait with vector values. It ignores exec, so it would overwrite
//!   those that share its result's registers. It is safe in a file where no waiting lane keeps anything.

use waveloom_core::analysis::{Cycles, Liveness};
use waveloom_core::{Body, Result, Unit};
use waveloom_dialects::machine::{self, File, Registers};

use super::accumulators::{Values, is_matrix, move_sums};
use super::budget::{FEWEST_FOR_VALUES, registers_in_use};
use super::{Run, vector};
use crate::exec_masks::waiting_places;

/// A group whose budget is small keeps this fraction of it for the vector file.
const VECTOR_SHARE: u32 = 4;

pub fn allocate(run: &Run<'_>, function: &mut Unit, cycles: &Cycles) -> Result<()> {
    let Run { context, budget, .. } = *run;
    let exposed = exposed_values(&function.body, cycles)?;
    if exposed.values().any(|&is_exposed| is_exposed)
        || budget.both_files > budget.vectors && !vector::fits(run, function)?
    {
        move_sums(context, &mut function.body, &exposed)?;
    }
    // The vector file's share of a tiny budget would not hold one store, so the sums spill to leave it more.
    let spared = budget.both_files.saturating_sub(FEWEST_FOR_VALUES).max(widest_sum(&function.body));
    let count = budget.chip.agprs.min(budget.both_files - budget.both_files / VECTOR_SHARE).min(spared);
    vector::allocate_accumulators(run, function, count)?;
    let used = registers_in_use(&function.body, File::Accumulation, count);
    function.attrs.remove(context, machine::attrs::UNPLACED_SUMS);
    function.attrs.set_int(context, machine::attrs::ACCUMULATORS, used.into());
    Ok(())
}

fn widest_sum(body: &Body) -> u32 {
    let sums = body.ops_in(Body::ROOT).filter(|&op| is_matrix(body, op)).map(|op| body.result(op, 0));
    sums.filter_map(|sum| Registers::of(body.ty(sum))).map(|registers| registers.size).max().unwrap_or(0)
}

/// The vector values that lanes may be waiting with while a matrix instruction runs.
fn exposed_values(body: &Body, cycles: &Cycles) -> Result<Values> {
    let mut exposed = Values::new();
    let places = waiting_places(body, cycles, |block| body.ops(block).any(|op| is_matrix(body, op)))?;
    if !places.is_empty() {
        let is_vector = |value| Registers::of(body.ty(value)).is_some_and(|it| it.file().is_per_lane());
        let liveness = Liveness::new(body, Body::ROOT, is_vector);
        for block in places {
            let held = liveness.live_in(block).iter().chain(body.args(block));
            held.filter(|&&value| is_vector(value)).for_each(|&value| exposed[value] = true);
        }
    }
    Ok(exposed)
}
