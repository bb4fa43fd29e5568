//! Whether two accesses of one work-item may touch the same element, in iterations that stand in a given order.
//!
//! Each dimension gives an equation in the iteration numbers, and one without a solution proves independence. The tests
//! are the GCD test and Banerjee's bounds, under each direction vector that the caller asks about (Allen and Kennedy,
//! "Optimizing Compilers for Modern Architectures", chapter 3). What is not understood is taken to depend.
//!
//! Other work-items need no thought: with no barrier, fence or atomic in between, a conflict with one is a race.

use num_integer::gcd;
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Body, Context, Unit, Value};

use super::aliasing::{is_one_to_one, may_conflict};
use super::counted::Loop;
use super::footprint::Access;
use super::linear::Linear;
use super::{Verdict, Words};

/// The iteration of the first access, beside that of the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Earlier,
    Same,
    Later,
}

/// One entry of a direction vector. The loops around the two accesses have the same bounds, and are often one loop.
#[derive(Clone, Copy)]
pub struct Level {
    pub loops: [Loop; 2],
    pub direction: Direction,
}

impl Level {
    pub fn new(both: Loop, direction: Direction) -> Level {
        Level { loops: [both; 2], direction }
    }
}

/// No loop is taken to run more iterations than this.
const MAX_ITERATION: i128 = 1 << 36;
/// Nor to move its counter further than this, if its step is not known.
const MAX_PROGRESS: i128 = 1 << 61;
const MAX_UNKNOWNS: usize = 32;

#[derive(Clone, Copy)]
pub struct Dependences<'a> {
    pub context: &'a Context,
    pub function: &'a Unit,
}

impl Dependences<'_> {
    /// Fails, with the reason, if the accesses may conflict under a direction vector, whose outermost level comes first.
    /// The loops around that level are in the same iteration, and those inside the last are in any.
    pub fn exclude(self, first: &Access, second: &Access, levels: &[Level]) -> Verdict<()> {
        let (context, body) = (self.context, &self.function.body);
        if !may_conflict(context, self.function, first, second) {
            return Ok(());
        }
        let is_one_buffer = first.target == second.target && !levels[0].loops[0].defines(body, first.target);
        let has_no_solution = |dimension: usize| {
            Equation::new(body, [first, second], dimension, levels)
                .is_some_and(|it| !it.may_hold(body, levels))
        };
        if is_one_buffer && is_one_to_one(first.buffer) && (0..first.subscripts.len()).any(has_no_solution) {
            return Ok(());
        }
        Err(match first.target == second.target {
            _ if first.op == second.op => {
                Words::about("$ may touch the same element twice", body, &[first.op])
            }
            true => Words::about("$ and $ may touch the same element", body, &[first.op, second.op]),
            false => Words::about("the buffers of $ and $ may overlap", body, &[first.op, second.op]),
        })
    }

    /// The same for each access of one list with each of another.
    pub fn exclude_all(self, firsts: &[Access], seconds: &[Access], levels: &[Level]) -> Verdict<()> {
        firsts
            .iter()
            .try_for_each(|first| seconds.iter().try_for_each(|second| self.exclude(first, second, levels)))
    }
}

/// A number from 0 to `last`, times a coefficient.
#[derive(Clone, Copy)]
struct Unknown {
    /// The counter that it numbers the iterations of, for the first access or the second.
    counter: Option<(usize, Value)>,
    coefficient: i128,
    last: i128,
}

/// One subscript less the other, which is `constant` plus the unknowns.
#[derive(Default)]
struct Equation {
    unknowns: SmallVec<[Unknown; 8]>,
    constant: i64,
}

/// What a loop's counter gains with each step of its unknown, and the last value of that.
fn numbering(body: &Body, counted: Loop) -> (i128, i128) {
    match counted.constant_step(body) {
        Some(step) => {
            (step.into(), counted.trips(body).map_or(MAX_ITERATION, |trips| i128::from(trips.max(1)) - 1))
        }
        None => (1, MAX_PROGRESS),
    }
}

impl Equation {
    /// `None` unless the subscripts are linear in the counters, and all else in them cancels.
    fn new(body: &Body, accesses: [&Access; 2], dimension: usize, levels: &[Level]) -> Option<Equation> {
        let (mut equation, mut symbols) = (Equation::default(), Linear::default());
        for (side, (access, sign)) in accesses.into_iter().zip([1_i64, -1]).enumerate() {
            if dimension + 1 == access.subscripts.len() {
                let last = i128::from(access.length) - 1;
                equation.unknowns.push(Unknown { counter: None, coefficient: sign.into(), last });
            }
            let mut pending = vec![(access.subscripts[dimension].clone(), sign)];
            while let Some((sum, scale)) = pending.pop() {
                equation.constant = equation.constant.wrapping_add(sum.constant.wrapping_mul(scale));
                for (value, factor) in sum.terms.into_iter().map(|(it, own)| (it, own.wrapping_mul(scale))) {
                    if !levels[0].loops[side].defines(body, value) {
                        symbols.add_term(value, factor);
                        continue;
                    }
                    // A counter is its lower bound plus its progress.
                    let counted =
                        Loop::counting(body, value).filter(|_| equation.unknowns.len() < MAX_UNKNOWNS)?;
                    let (unit, last) = numbering(body, counted);
                    let coefficient = unit * i128::from(factor);
                    equation.unknowns.push(Unknown { counter: Some((side, value)), coefficient, last });
                    pending.push((Linear::of(body, counted.lower), factor));
                }
            }
        }
        // Subscripts are equal modulo 2^64, which is to be equal only if the difference stays small.
        let reach =
            |sum: i128, it: &Unknown| sum.saturating_add(it.coefficient.abs().saturating_mul(it.last.max(1)));
        let is_small = equation.unknowns.iter().fold(i128::from(equation.constant).abs(), reach) < 1 << 64;
        (symbols.terms.is_empty() && is_small).then_some(equation)
    }

    fn may_hold(mut self, body: &Body, levels: &[Level]) -> bool {
        let (mut divisor, mut least, mut most) = (0, 0, 0);
        let mut add = |coefficients: [i128; 2], corners: &[i128]| {
            divisor = coefficients.into_iter().fold(divisor, gcd);
            least += corners.iter().min().unwrap_or(&0);
            most += corners.iter().max().unwrap_or(&0);
        };
        for level in levels {
            let [a, b] = [0, 1].map(|side| self.take((side, level.loops[side].counter)));
            let (_, last) = numbering(body, level.loops[0]);
            // A linear function has its extremes at the corners of the pairs of iterations in that order.
            match level.direction {
                Direction::Same => add([a + b, 0], &[0, (a + b) * last]),
                _ if last == 0 => return false,
                Direction::Earlier => add([a, b], &[b, b * last, a * (last - 1) + b * last]),
                Direction::Later => add([a, b], &[a, a * last, a * last + b * (last - 1)]),
            }
        }
        self.unknowns
            .iter()
            .for_each(|it| add([it.coefficient * it.last.min(1), 0], &[0, it.coefficient * it.last]));
        let wanted = -i128::from(self.constant);
        (least..=most).contains(&wanted) && (divisor == 0 || wanted % divisor == 0)
    }

    /// Removes the unknowns of a counter, and gives their coefficient.
    fn take(&mut self, counter: (usize, Value)) -> i128 {
        let own =
            self.unknowns.iter().filter(|it| it.counter == Some(counter)).map(|it| it.coefficient).sum();
        self.unknowns.retain(|it| it.counter != Some(counter));
        own
    }
}
