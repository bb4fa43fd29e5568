//! The waves of a group, taking turns and meeting at barriers.

use waveloom_core::{Diagnostic, Loc};
use waveloom_launch::Launch;

use crate::Choices;

/// How a wave's turn ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    AtBarrier,
    Ended,
}

/// Runs the waves to their ends, each for at most so many ops at a time. A barrier opens once every wave that has not
/// ended waits at one.
pub(crate) fn take_turns<W, E>(
    waves: &mut [W],
    choices: Choices,
    mut take_turn: impl FnMut(&mut W, usize) -> Result<State, E>,
) -> Result<(), E> {
    let mut states = vec![State::Running; waves.len()];
    while states.contains(&State::Running) {
        for index in choices.turns(waves.len() as u64).map(|index| index as usize) {
            if states[index] == State::Running {
                states[index] = take_turn(&mut waves[index], choices.turn_length())?;
            }
        }
        if !states.contains(&State::Running) {
            states.iter_mut().filter(|state| **state == State::AtBarrier).for_each(|it| *it = State::Running);
        }
    }
    Ok(())
}

/// Counts the steps of some lanes against a group's limit.
#[inline]
pub(crate) fn count_steps(steps: &mut u64, lanes: u64, limit: u64) -> Result<(), String> {
    *steps += u64::from(lanes.count_ones().max(1));
    if *steps > limit { Err(format!("the group is still running after {limit} steps")) } else { Ok(()) }
}

/// A fault, with the work-item that had it.
pub(crate) fn located(
    loc: Loc,
    message: &str,
    launch: &Launch,
    [x, y, z]: [u32; 3],
    item: u32,
) -> Diagnostic {
    let (kernel, [i, j, k]) = (&launch.kernel, launch.work_item(item));
    let place = format!("kernel '{kernel}', group ({x}, {y}, {z}), work-item ({i}, {j}, {k})");
    Diagnostic::error(loc, format!("{message} (in {place})"))
}
