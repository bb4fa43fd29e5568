//! What the passes have done to the instructions of each location.

use rustc_hash::FxHashMap;
use waveloom_core::{Context, Loc};

use crate::flow::{Bank, Flow};

/// What stands for a pass before the first: the input as it is written, and the optimiser that it has been through.
pub(crate) const INPUT: &str = "input";
pub(crate) const FRONT_END: &str = "front-end";

/// A load and the arithmetic of its address have one location and move apart, so this also says if it is an access.
pub(crate) type Key = (Loc, bool);

#[derive(Default)]
pub(crate) struct History(FxHashMap<Key, Record>);

#[derive(Default)]
struct Record {
    /// How deep in loops the outermost instruction has stood, from each pass that changed that.
    depths: Vec<(&'static str, u32)>,
    /// Whether all the results were uniform just before selection.
    was_uniform: bool,
}

impl History {
    /// The pass since which an instruction of this location has stood in at most so many loops.
    pub fn placed_by(&self, key: Key, depth: u32) -> Option<&'static str> {
        let changes = self.0.get(&key)?.depths.iter().rev().take_while(|&&(_, then)| then <= depth);
        changes.last().map(|&(pass, _)| pass)
    }

    pub fn was_uniform(&self, key: Key) -> bool {
        self.0.get(&key).is_some_and(|record| record.was_uniform)
    }

    pub fn record(&mut self, context: &Context, pass: &'static str, flow: &Flow) {
        let mut present = FxHashMap::<Key, (u32, bool)>::default();
        for (index, step) in flow.steps.iter().enumerate() {
            if step.is_instruction() && !flow.writes(step).is_empty() && step.loc != Loc::UNKNOWN {
                let (depth, is_scalar) =
                    present.entry((step.loc, step.accesses_memory(context))).or_insert((u32::MAX, true));
                *depth = flow.depth(index).min(*depth);
                *is_scalar &=
                    flow.writes(step).iter().all(|&cell| flow.cells[cell as usize].bank == Bank::Scalar);
            }
        }
        for (key, (depth, is_scalar)) in present {
            let Record { depths, was_uniform } = self.0.entry(key).or_default();
            if flow.is_banked_by_uniformity {
                *was_uniform = is_scalar;
            }
            if depths.last().is_none_or(|&(_, last)| last != depth) {
                // A callee's code comes in where the input has the call.
                depths.push((
                    if depths.is_empty() && pass.starts_with("inline") { INPUT } else { pass },
                    depth,
                ));
            }
        }
    }
}
