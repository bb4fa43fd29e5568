//! How long ago each of a set of events happened, at the least over all paths.
//!
//! Few events matter at any one point, so they are a plain list, with a summary that spares most searches.

use std::ops::Range;

use waveloom_gcn_isa::{Implicit, Inst, Operand, Register, RegisterFile};

use super::paths::Past;
use crate::sketch::Sketch;

/// The number of register files.
pub const FILES: usize = 3;

/// A kind of event, such as that a load will write a register. Each scoreboard numbers its kinds from 0.
pub type Kind = usize;

/// The events of one kind about consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Events {
    /// There is one for each kind and file.
    row: u16,
    pub first: u16,
    pub end: u16,
}

impl Events {
    #[inline]
    pub const fn about(kind: Kind, register: Register) -> Events {
        let (row, first) = ((kind * FILES + register.file as usize) as u16, register.first as u16);
        Events { row, first, end: first + register.dwords as u16 }
    }

    /// One of the events of a kind that is about no register.
    pub const fn flag(kind: Kind, number: u16) -> Events {
        Events { row: (kind * FILES) as u16, first: number, end: number + 1 }
    }

    /// Those about other registers of the same file.
    pub fn at(self, numbers: Range<u16>) -> Events {
        Events { first: numbers.start, end: numbers.end, ..self }
    }

    #[inline]
    pub fn overlap(self, other: Events) -> bool {
        (self.row == other.row) & (self.first.max(other.first) < self.end.min(other.end))
    }

    #[inline]
    fn row_bit(self) -> u64 {
        1 << (self.row % 64)
    }

    fn sketch(self) -> Sketch {
        let is_scalar = usize::from(self.row) % FILES == RegisterFile::Scalar as usize;
        Sketch::of_run(is_scalar, self.first.into()..self.end.into())
    }
}

pub const fn special(operand: Operand, dwords: u8) -> Register {
    let Operand::Sgpr(first) = operand else { panic!("special registers are scalar") };
    Register { file: RegisterFile::Scalar, first, dwords }
}

pub const VCC: Register = special(Operand::VCC, 2);
pub const EXEC: Register = special(Operand::EXEC, 2);
pub const M0: Register = special(Operand::M0, 1);

const IMPLICIT: [(Implicit, Register); 3] =
    [(Implicit::VCC, VCC), (Implicit::EXEC, EXEC), (Implicit::M0, M0)];

/// The registers in a set, but for the flag.
#[inline]
pub fn implicit(set: Implicit) -> impl Iterator<Item = Register> {
    IMPLICIT.iter().filter_map(move |&(flag, register)| set.contains(flag).then_some(register))
}

/// The registers that an instruction reads, named or not.
#[inline]
pub fn reads(inst: &Inst) -> impl Iterator<Item = Register> {
    inst.read_registers().chain(implicit(inst.info().reads))
}

/// The registers that an instruction writes, named or not.
#[inline]
pub fn writes(inst: &Inst) -> impl Iterator<Item = Register> {
    inst.written_registers().chain(implicit(inst.info().writes))
}

/// Events that happened together.
#[derive(Clone, Copy)]
struct Aged {
    events: Events,
    age: u8,
    sketch: Sketch,
}

/// What some events are about, at the most.
#[derive(Clone, Copy, Default)]
struct Summary {
    rows: u64,
    sketch: Sketch,
}

impl Summary {
    #[inline]
    fn add(&mut self, aged: &Aged) {
        self.rows |= aged.events.row_bit();
        self.sketch |= aged.sketch;
    }
}

#[derive(Default)]
pub struct Scoreboard {
    /// No two have the same events. Where they overlap, the younger counts.
    recent: Vec<Aged>,
    summary: Summary,
}

impl Scoreboard {
    /// Whether there may be an event about one of these registers. Any event meets [`Sketch::ALL`].
    #[inline]
    pub fn may_concern(&self, registers: Sketch) -> bool {
        self.summary.sketch.meets(registers)
    }

    /// Notes events at age 0.
    #[inline(never)]
    pub fn record(&mut self, events: Events) {
        self.note(Aged { events, age: 0, sketch: events.sketch() });
    }

    /// Says whether that is news.
    #[inline]
    fn note(&mut self, new: Aged) -> bool {
        match self.recent.iter_mut().find(|old| old.events == new.events) {
            Some(old) if old.age <= new.age => return false,
            Some(old) => old.age = new.age,
            None => self.summary.add(self.recent.push_mut(new)),
        }
        true
    }

    /// The age of the youngest events that are wanted. Those must be about registers in the sketch.
    #[inline]
    pub fn youngest(&self, registers: Sketch, is_wanted: impl Fn(Events) -> bool) -> Option<u8> {
        let mut youngest = None;
        for aged in &self.recent {
            if aged.sketch.meets(registers) && is_wanted(aged.events) {
                youngest = Some(aged.age.min(youngest.unwrap_or(u8::MAX)));
            }
        }
        youngest
    }

    /// The age of the youngest of these events.
    #[inline(never)]
    pub fn age(&self, events: Events) -> Option<u8> {
        self.youngest(Sketch::ALL, |other| other.overlap(events))
    }

    /// How much older the youngest of these events must grow to have this age.
    #[inline]
    pub fn shortfall(&self, wanted: u8, events: Events) -> u8 {
        if (wanted == 0) | (self.summary.rows & events.row_bit() == 0) {
            return 0;
        }
        self.age(events).map_or(0, |age| wanted.saturating_sub(age))
    }

    /// Makes every event one step older, but no older than `oldest`.
    pub fn advance_to_at_most(&mut self, oldest: u8) {
        self.recent.iter_mut().for_each(|aged| aged.age += u8::from(aged.age < oldest));
    }

    /// Makes every event older, and forgets those that are then of the age `limit` or more.
    #[inline]
    pub fn advance_and_retire(&mut self, steps: u8, limit: u8) {
        if !self.recent.is_empty() {
            self.sweep(steps, limit);
        }
    }

    #[inline(never)]
    fn sweep(&mut self, steps: u8, limit: u8) {
        let (mut summary, mut kept) = (Summary::default(), 0);
        for index in 0..self.recent.len() {
            let aged = Aged { age: self.recent[index].age + steps, ..self.recent[index] };
            if aged.age < limit {
                summary.add(&aged);
                self.recent[kept] = aged;
                kept += 1;
            }
        }
        self.recent.truncate(kept);
        self.summary = summary;
    }

    #[inline(never)]
    fn merge(&mut self, other: &Scoreboard) -> bool {
        if self.recent.is_empty() {
            self.recent.extend_from_slice(&other.recent);
            self.summary = other.summary;
            return true;
        }
        other.recent.iter().fold(false, |is_news, &aged| self.note(aged) | is_news)
    }
}

impl Past for Scoreboard {
    #[inline]
    fn clear(&mut self) {
        self.recent.clear();
        self.summary = Summary::default();
    }

    #[inline]
    fn join(&mut self, other: &Scoreboard) -> bool {
        !other.recent.is_empty() && self.merge(other)
    }
}
