//! Which ops of a loop's body may leave their place among the copies.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::{Context, Op, Unit, Value};

use crate::loops::counted::Loop;
use crate::loops::dependence::{Dependences, Direction, Level};
use crate::loops::footprint::{Access, Footprint};
use crate::loops::pressure::registers;
use crate::loops::{Verdict, Words, cost, is_movable};

#[derive(Default)]
pub struct Overlap {
    /// The loads that can run before all earlier iterations, with the ops that give their addresses.
    pub early: FxHashSet<Op>,
    /// The early loads, and the stores that can wait for all later iterations, of which so many copies make one access.
    pub merged: FxHashMap<Op, u32>,
    /// The indices that grow by a constant in each iteration.
    pub increments: FxHashMap<Value, i64>,
    /// What each further copy holds while the others run.
    pub registers: u32,
    /// The longest wait for an early load, and for any other.
    pub hidden_latency: u64,
    pub exposed_latency: u64,
    /// Why the first load that is not early for a dependence is not.
    pub held_back: Option<Words>,
}

impl Overlap {
    pub fn of(context: &Context, function: &Unit, counted: Loop, footprint: &Footprint) -> Overlap {
        let (body, accesses, mut overlap) = (&function.body, &footprint.accesses, Overlap::default());
        let (ops, movable) = (counted.ops(body), footprint.allow_motion(body));
        let positions: FxHashMap<Op, usize> =
            accesses.iter().enumerate().map(|(at, it)| (it.op, at)).collect();
        // Whether the access at `second` may go before the one at `first` wherever it now comes after.
        let may_pass = |first: usize, second: usize| -> Verdict<()> {
            let directions =
                [Direction::Earlier].into_iter().chain((first < second).then_some(Direction::Same));
            directions.map(|it| Level::new(counted, it)).try_for_each(|level| {
                Dependences { context, function }.exclude(&accesses[first], &accesses[second], &[level])
            })
        };

        let mut ready = FxHashSet::from_iter([counted.counter]);
        for &op in &ops {
            let is_ready = |value: &Value| ready.contains(value) || !counted.defines(body, *value);
            let can_be_early = body.operands(op).iter().all(is_ready)
                && match positions.get(&op).filter(|&&at| !accesses[at].writes) {
                    Some(&load) => {
                        let verdict = movable
                            .clone()
                            .and_then(|()| (0..accesses.len()).try_for_each(|it| may_pass(it, load)));
                        let is_slow = cost::latency(&accesses[load]) > 0;
                        overlap.held_back = overlap.held_back.or(verdict.clone().err().filter(|_| is_slow));
                        verdict.is_ok() && is_slow
                    }
                    None => is_movable(context, body, op),
                };
            if can_be_early {
                ready.extend(body.results(op));
            }
        }
        for &op in ops.iter().rev().filter(|&&op| body.results(op).any(|result| ready.contains(&result))) {
            if positions.contains_key(&op) || overlap.early.contains(&op) {
                let sources = body.operands(op).iter().filter(|value| ready.contains(value));
                overlap.early.extend(sources.filter_map(|&value| body.defining_op(value)).chain([op]));
            }
        }

        for (at, access) in accesses.iter().enumerate() {
            let is_early = overlap.early.contains(&access.op);
            if !access.writes {
                let longest =
                    if is_early { &mut overlap.hidden_latency } else { &mut overlap.exposed_latency };
                *longest = cost::latency(access).max(*longest);
            }
            if body.block_of(access.op) != Some(counted.block) {
                continue;
            }
            let width = overlap.note_increments(function, counted, access);
            let can_wait = || movable.is_ok() && (0..accesses.len()).all(|other| may_pass(at, other).is_ok());
            let is_merged = width > 1 && (is_early || access.writes && can_wait());
            if is_merged {
                overlap.merged.insert(access.op, width);
            }
            if is_early || is_merged {
                // A load at a constant distance from its neighbour needs no address of its own.
                let has_address = access.rate(|term| counted.rate_of(body, term)).is_none();
                overlap.registers +=
                    registers(context, access.buffer.element) * access.length + 2 * u32::from(has_address);
            }
        }
        overlap
    }

    /// Gives how many copies of the access could be one.
    fn note_increments(&mut self, function: &Unit, counted: Loop, access: &Access) -> u32 {
        let body = &function.body;
        let (_, indices) = waveloom_dialects::kernel::accessed_element(body, access.op);
        let increments: Vec<Option<i64>> = (access.subscripts.iter())
            .map(|it| it.rate(|term| counted.rate_of(body, term))?.checked_mul(counted.constant_step(body)?))
            .collect();
        self.increments
            .extend(indices.iter().zip(&increments).filter_map(|(&index, &it)| Some((index, it?))));
        // A vector of one lane has the length of a scalar, but only scalars are merged.
        let is_scalar = waveloom_dialects::kernel::accessed_vector(body, access.op).is_none();
        match increments.split_last() {
            Some((&last, others))
                if is_scalar
                    && others.iter().all(|&it| it == Some(0))
                    && !counted.defines(body, access.target) =>
            {
                cost::merged_copies(access, last)
            }
            _ => 1,
        }
    }
}
