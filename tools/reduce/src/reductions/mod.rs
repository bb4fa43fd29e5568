//! The ways to make a module smaller. Each lists its targets in a fixed order, and changes those of one chunk.

mod attributes;
mod control;
mod loops;
mod regions;
mod symbols;
mod values;

use std::ops::Range;

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Context, Unit, Value};

use self::control::Way;
pub use self::control::{is_jump, remove_unreachable};
use self::values::Source;
use crate::Language;

#[derive(Clone, Copy)]
pub struct Reduction {
    /// Several may share one.
    pub name: &'static str,
    /// It takes little away, or leaves odd IR, so it waits until the others are done.
    pub is_late: bool,
    /// Whether it leaves alone the values that end loops.
    spares_loops: bool,
    /// For one unit, without those inside it.
    change: fn(&mut Unit, &mut Cut<'_>),
}

const fn early(name: &'static str, change: fn(&mut Unit, &mut Cut<'_>)) -> Reduction {
    Reduction { name, is_late: false, spares_loops: false, change }
}

const fn late(name: &'static str, change: fn(&mut Unit, &mut Cut<'_>)) -> Reduction {
    Reduction { name, is_late: true, spares_loops: false, change }
}

pub const REDUCTIONS: &[Reduction] = &[
    early("functions", |unit, cut| symbols::remove(unit, cut, true)),
    early("globals", |unit, cut| symbols::remove(unit, cut, false)),
    early("effects", values::remove_effects),
    early("branches", |unit, cut| control::fold_branches(unit, cut, Way::Out)),
    early("branches", |unit, cut| control::fold_branches(unit, cut, Way::In)),
    early("cases", control::remove_cases),
    early("regions", |unit, cut| regions::inline(unit, cut, 0)),
    early("regions", |unit, cut| regions::inline(unit, cut, 1)),
    early("ops-to-earlier", |unit, cut| values::replace_ops(unit, cut, Source::Earlier)),
    early("ops-to-constants", |unit, cut| values::replace_ops(unit, cut, Source::Zero)),
    early("ops-to-operands", |unit, cut| values::replace_ops(unit, cut, Source::Operand(0))),
    early("ops-to-operands", |unit, cut| values::replace_ops(unit, cut, Source::Operand(1))),
    early("block-arguments", |unit, cut| values::replace_arguments(unit, cut, Source::Operand(0))),
    early("block-arguments", |unit, cut| values::replace_arguments(unit, cut, Source::Zero)),
    late("ops-to-constants", |unit, cut| values::replace_ops(unit, cut, Source::One)),
    late("ops-to-operands", |unit, cut| values::replace_ops(unit, cut, Source::Operand(2))),
    late("block-arguments", |unit, cut| values::replace_arguments(unit, cut, Source::Operand(1))),
    late("block-arguments", |unit, cut| values::replace_arguments(unit, cut, Source::One)),
    late("blocks", control::remove_blocks),
    late("operands", values::replace_operands),
    late("ops-to-arguments", symbols::add_arguments),
    late("ops-to-undefined", |unit, cut| values::replace_ops(unit, cut, Source::StandIn)),
    late("arguments", symbols::remove_arguments),
    late("attributes", attributes::remove),
];

/// Each name once, in the order in which the reductions start.
pub fn names() -> impl Iterator<Item = &'static str> {
    let is_first =
        |&(at, it): &(usize, &Reduction)| REDUCTIONS[..at].iter().all(|other| other.name != it.name);
    REDUCTIONS.iter().enumerate().filter(is_first).map(|(_, reduction)| reduction.name)
}

/// One reduction at work on one module.
struct Cut<'a> {
    language: &'a dyn Language,
    context: &'a Context,
    spares_loops: bool,
    chunk: Range<usize>,
    /// How many targets have been listed.
    count: usize,
}

impl Cut<'_> {
    /// Tells which values of a body must stay.
    fn spared(&self, body: &Body) -> impl Fn(Value) -> bool + use<> {
        let decides = if self.spares_loops { loops::deciding_values(self.context, body) } else { Vec::new() };
        move |value| decides.get(value.index()) == Some(&true)
    }

    /// Numbers the next targets, and gives those in the chunk.
    fn choose<T>(&mut self, targets: impl Iterator<Item = T>) -> Vec<T> {
        let is_chosen = |_: &T| {
            self.count += 1;
            self.chunk.contains(&(self.count - 1))
        };
        targets.filter(is_chosen).collect()
    }
}

impl Reduction {
    pub fn sparing_loops(self) -> Reduction {
        Reduction { spares_loops: true, ..self }
    }

    /// How many targets a module has.
    pub fn count(&self, language: &dyn Language, module: &Unit) -> usize {
        self.apply(language, &mut module.clone(), 0..0)
    }

    /// Changes the targets with these numbers, and gives how many it saw. The result need not be valid.
    pub fn apply(&self, language: &dyn Language, module: &mut Unit, chunk: Range<usize>) -> usize {
        let mut cut =
            Cut { language, context: language.context(), spares_loops: self.spares_loops, chunk, count: 0 };
        let mut pending = vec![module];
        while let Some(unit) = pending.pop() {
            (self.change)(unit, &mut cut);
            pending.extend(unit.body.units_mut().into_iter().rev());
        }
        cut.count
    }
}
