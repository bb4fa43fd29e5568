//! Moves reloads ahead of their uses, within their block and as far as a register is free to take them.

use crate::liveness::Liveness;
use crate::problem::{Problem, Step, StepKind};
use crate::{Backing, Target};

/// A step, with the atoms live before it. Any of its results may need a register besides.
#[derive(Clone, Copy)]
struct Entry {
    step: Step,
    live: u32,
}

/// Says whether any reload moved.
#[inline(never)]
pub fn hoist_reloads(problem: &mut Problem, liveness: &Liveness, target: &dyn Target) -> bool {
    let (capacity, mut order, mut any) = (target.budget().len(), Vec::<Entry>::new(), false);
    for (block, data) in problem.blocks.iter().enumerate() {
        let mut live = liveness.live_in(block).count() as u32 + data.phis.len();
        for &step in &problem.steps[data.steps.range()] {
            let mut crossed = 0;
            // Words can be had only once the first block has run.
            if let StepKind::Reload(from) = step.kind
                && (block > 0 || matches!(from, Backing::Slot(_)))
            {
                // Reloads keep their order, so those of one tuple stay together.
                let can_cross = |earlier: &&Entry| match earlier.step.kind {
                    StepKind::Reload(_) => false,
                    StepKind::Store { slot } if from == Backing::Slot(slot) => false,
                    _ => earlier.live + earlier.step.written.len() < capacity,
                };
                crossed =
                    order.iter().rev().take(target.reload_lead(from) as usize).take_while(can_cross).count();
            }
            let place = order.len() - crossed;
            let entry = match order.get(place) {
                Some(next) => Entry { step: Step { op: next.step.op, ..step }, live: next.live },
                None => Entry { step, live },
            };
            order[place..].iter_mut().for_each(|later| later.live += 1);
            order.insert(place, entry);
            any |= crossed > 0;

            let ends = &liveness.ends[step.read.start as usize..step.written.end as usize];
            live = live + step.written.len() - ends.iter().filter(|&&ends| ends).count() as u32;
        }
        problem.steps[data.steps.range()]
            .iter_mut()
            .zip(order.drain(..))
            .for_each(|(it, new)| *it = new.step);
    }
    any
}
