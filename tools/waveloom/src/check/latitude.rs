//! What a stage leaves open. It is found by running the stage with other [`Choices`], and only as far as a difference
//! needs explaining. An element that no choice moves must stay as it is, bit for bit.

use std::collections::BTreeMap;

use waveloom_interpreter::{Choices, Options};

use super::stage::{Launcher, Place, Run, Stage};

/// How many choices of each kind are tried, and for floats how many opposite pairs.
const ROUNDS: u32 = 8;
/// A float may lie this many times as far off as any choice has moved it.
const MARGIN: f64 = 4.0;
/// A float that the order of a race moves by more than this share is some other work-item's, not a sum that rounds.
const RACE_SHARE: f64 = 1.0 / 64.0;
/// Other choices may make a run this many times as long.
const STEP_FACTOR: u64 = 8;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Slack {
    /// The furthest that a float has moved.
    Within(f64),
    Any,
}

#[derive(Clone, Copy)]
struct Opening {
    slack: Slack,
    /// Whether nothing but the freedom of float ops has moved it.
    is_by_floats: bool,
}

#[derive(Default)]
pub(super) struct Latitude {
    openings: BTreeMap<Place, Opening>,
    /// How many of [`choices`] have been run.
    tried: usize,
    /// Whether other garbage or another order has made the stage fault.
    can_fault: bool,
    /// Whether other garbage has changed the path that it takes.
    branches_on_garbage: bool,
}

fn choices() -> impl Iterator<Item = Choices> {
    let usual = Choices::default();
    (1..=ROUNDS).flat_map(move |round| {
        let floats = |floats| Choices { floats, ..usual };
        [
            floats(2 * round - 1),
            floats(2 * round),
            Choices { values: round + 1, ..usual },
            Choices { order: round + 1, ..usual },
        ]
    })
}

impl Latitude {
    /// What the stage's own two runs show.
    pub fn new(launcher: &Launcher, stage: &Stage) -> Latitude {
        let mut latitude = Latitude { can_fault: stage.contrary.is_none(), ..Latitude::default() };
        let any = Opening { slack: Slack::Any, is_by_floats: false };
        for run in [&stage.usual].into_iter().chain(&stage.contrary) {
            latitude.openings.extend(run.undefined.iter().map(|&place| (place, any)));
            latitude.note(launcher, stage, run, Choices { order: 1, ..Choices::default() });
        }
        latitude
    }

    fn note(&mut self, launcher: &Launcher, stage: &Stage, run: &Run, choices: Choices) {
        for place in launcher.differences(&stage.usual, run) {
            let slack = match distance(launcher, &stage.usual, run, place) {
                Some((_, moved)) if choices.floats != 0 => Slack::Within(moved),
                Some((size, moved)) if choices.order != 0 && moved <= size * RACE_SHARE => {
                    Slack::Within(moved)
                }
                _ => Slack::Any,
            };
            let is_by_floats = choices.floats != 0;
            let opening = self.openings.entry(place).or_insert(Opening { slack, is_by_floats });
            opening.is_by_floats &= is_by_floats;
            if slack > opening.slack {
                opening.slack = slack;
            }
        }
    }

    /// Tries one more choice, unless all have been.
    fn widen(&mut self, launcher: &Launcher, stage: &Stage) -> bool {
        let Some(choices) = choices().nth(self.tried) else { return false };
        self.tried += 1;
        let options =
            Options { choices, step_limit: launcher.steps_after(&stage.usual, STEP_FACTOR), ..stage.options };
        match launcher.run(&stage.module, &options, Some(&stage.usual)) {
            Ok(run) => {
                self.branches_on_garbage |=
                    choices.values != 0 && run.outcome.stats != stage.usual.outcome.stats;
                self.note(launcher, stage, &run, choices);
            }
            Err(_) => self.can_fault |= choices.floats == 0,
        }
        true
    }

    /// Tries choices until something holds, and says whether it does.
    fn finds(&mut self, launcher: &Launcher, stage: &Stage, holds: impl Fn(&Latitude) -> bool) -> bool {
        while !holds(self) && self.widen(launcher, stage) {}
        holds(self)
    }

    /// Those of these elements for which the stage does not allow what a later run left there.
    pub fn refused(
        &mut self,
        launcher: &Launcher,
        stage: &Stage,
        run: &Run,
        mut places: Vec<Place>,
    ) -> Vec<Place> {
        loop {
            places.retain(|&place| match self.openings.get(&place).map(|opening| opening.slack) {
                Some(Slack::Any) => false,
                Some(Slack::Within(most)) if !run.undefined.contains(&place) => {
                    distance(launcher, &stage.usual, run, place)
                        .is_none_or(|(_, moved)| moved > MARGIN * most)
                }
                _ => true,
            });
            if places.is_empty() || !self.widen(launcher, stage) {
                return places;
            }
        }
    }

    /// Whether any choice moves an element.
    pub fn is_open(&mut self, launcher: &Launcher, stage: &Stage, place: Place) -> bool {
        self.finds(launcher, stage, |it| it.openings.contains_key(&place))
    }

    pub fn is_open_by_floats(&self, place: Place) -> bool {
        self.openings.get(&place).is_some_and(|opening| opening.is_by_floats)
    }

    /// How far the choices have moved a float, with the margin.
    pub fn tolerance(&self, place: Place) -> Option<f64> {
        let Slack::Within(most) = self.openings.get(&place)?.slack else { return None };
        Some(MARGIN * most)
    }

    /// The elements that may hold anything, whatever the floats do.
    pub fn unspecified(&self) -> impl Iterator<Item = Place> {
        let is_unspecified = |opening: &Opening| opening.slack == Slack::Any && !opening.is_by_floats;
        self.openings.iter().filter(move |(_, opening)| is_unspecified(opening)).map(|(&place, _)| place)
    }

    /// Whether the stage itself can fault. If so, a fault after the next pass proves nothing.
    pub fn can_fault(&mut self, launcher: &Launcher, stage: &Stage) -> bool {
        self.finds(launcher, stage, |it| it.can_fault)
    }

    /// Whether garbage decides its path, which only instructions notice.
    pub fn branches_on_garbage(&mut self, launcher: &Launcher, stage: &Stage) -> bool {
        self.finds(launcher, stage, |it| it.branches_on_garbage)
    }
}

/// For two finite floats: the size of the first, and how far the second is from it.
fn distance(launcher: &Launcher, first: &Run, second: &Run, place: Place) -> Option<(f64, f64)> {
    let element = launcher.element_type(place.argument);
    let [a, b] =
        [first, second].map(|run| element.float(launcher.bits(run, place)).filter(|it| it.is_finite()));
    Some((a?.abs(), (a? - b?).abs()))
}
