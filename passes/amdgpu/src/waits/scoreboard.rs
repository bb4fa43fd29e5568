//! How long ago each of a set of events happened, at the least over all paths.
//!
//! Within a block, events are dense time stamps. Between blocks they are short lists of those that still matter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use waveloom_core::analysis::Lists;
use waveloom_gcn_isa::{Implicit, Inst, Operand, Register, RegisterFile};

/// Room for a register file, and for a tuple that runs past its end.
const ROW: usize = 256 + 32;
const FILES: usize = 3;

/// A kind of event, such as that a load will write a register. Each scoreboard numbers its kinds from 0.
pub type Kind = usize;

/// The events of one kind about consecutive registers.
#[derive(Clone, Copy)]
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

/// One event, as its row and its number there.
type Key = (u16, u16);
/// In order of key.
type Ages = Vec<(Key, u8)>;

/// The time at which each block starts. A stamp of 0 is then older than any age.
const DAWN: u32 = u8::MAX as u32;

#[derive(Clone, Copy, Default)]
struct Row {
    /// The latest of its stamps. Most kinds of event are rare, and this spares the search.
    latest: u32,
    /// Where its stamps end, or 0 until it is first used.
    end: u32,
}

pub struct Scoreboard {
    rows: Vec<Row>,
    stamps: Vec<u32>,
    /// The events that have a stamp.
    stamped: Vec<Key>,
    latest: u32,
    now: u32,
    /// Events stamped at or before this time no longer matter.
    horizon: u32,
    /// Ages saturate here.
    oldest: u8,
}

impl Scoreboard {
    pub fn new(kinds: usize, oldest: u8) -> Scoreboard {
        Scoreboard {
            rows: vec![Row::default(); kinds * FILES],
            stamps: Vec::with_capacity(kinds * ROW),
            stamped: Vec::with_capacity(ROW / 2),
            latest: 0,
            now: DAWN,
            horizon: DAWN,
            oldest,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.latest <= self.horizon
    }

    /// Whether there may be an event that is younger than this.
    #[inline]
    pub fn has_any_within(&self, age: u8) -> bool {
        self.now - self.latest < age.into()
    }

    #[inline]
    pub fn advance(&mut self, steps: u32) {
        self.now += steps;
    }

    /// Notes events at age 0. The time must have advanced since the last [`Self::retire`].
    pub fn record(&mut self, events: Events) {
        let row = &mut self.rows[usize::from(events.row)];
        if row.end == 0 {
            self.stamps.resize(self.stamps.len() + ROW, 0);
            row.end = self.stamps.len() as u32;
        }
        (row.latest, self.latest) = (self.now, self.now);
        for number in events.first..events.end {
            if std::mem::replace(&mut self.stamps[row.index(number)], self.now) == 0 {
                self.stamped.push((events.row, number));
            }
        }
    }

    /// The age of the youngest of these events that still matters.
    #[inline]
    pub fn age(&self, events: Events) -> Option<u8> {
        let row = self.rows[usize::from(events.row)];
        if row.latest <= self.horizon {
            return None;
        }
        let (mut latest, mut number) = (0, events.first);
        // An iterator would be vectorised, at a loss for so few.
        while number < events.end {
            (latest, number) = (self.stamps[row.index(number)].max(latest), number + 1);
        }
        self.age_of(latest)
    }

    #[inline]
    fn age_of(&self, stamp: u32) -> Option<u8> {
        (stamp > self.horizon).then(|| (self.now - stamp).min(self.oldest.into()) as u8)
    }

    #[inline]
    pub fn has(&self, events: Events) -> bool {
        self.age(events).is_some()
    }

    /// How much older the youngest of these events must grow to have this age.
    #[inline]
    pub fn shortfall(&self, wanted: u8, events: Events) -> u8 {
        if self.now - self.rows[usize::from(events.row)].latest >= wanted.into() {
            return 0;
        }
        self.age(events).map_or(0, |age| wanted.saturating_sub(age))
    }

    /// Forgets the events of this age and older.
    #[inline]
    pub fn retire(&mut self, age: u8) {
        self.horizon = self.horizon.max(self.now - u32::from(age));
    }

    fn enter(&mut self, ages: &Ages) {
        for (row, number) in self.stamped.drain(..) {
            let row = &mut self.rows[usize::from(row)];
            (self.stamps[row.index(number)], row.latest) = (0, 0);
        }
        (self.horizon, self.latest) = (DAWN, 0);
        self.now = DAWN + ages.iter().map(|&(_, age)| u32::from(age) + 1).max().unwrap_or(0);
        for &(key @ (row, number), age) in ages {
            let (row, stamp) = (&mut self.rows[usize::from(row)], self.now - u32::from(age));
            self.stamps[row.index(number)] = stamp;
            (row.latest, self.latest) = (stamp.max(row.latest), stamp.max(self.latest));
            self.stamped.push(key);
        }
    }

    /// Joins the present events into a successor's, and says whether those changed.
    fn leave_to(&self, ages: &mut Ages) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut changed = false;
        for &key @ (row, number) in &self.stamped {
            let Some(age) = self.age_of(self.stamps[self.rows[usize::from(row)].index(number)]) else {
                continue;
            };
            match ages.binary_search_by_key(&key, |&(key, _)| key) {
                Ok(at) if ages[at].1 <= age => continue,
                Ok(at) => ages[at].1 = age,
                Err(at) => ages.insert(at, (key, age)),
            }
            changed = true;
        }
        changed
    }
}

impl Row {
    #[inline]
    fn index(self, number: u16) -> usize {
        self.end as usize - ROW + usize::from(number)
    }
}

/// Calls `visit` on the label of each block, with `boards` as they are at its start, until nothing changes. A
/// block's last visit sees what holds on every path to it.
///
/// What is known at a block's start only ever grows, and is bounded by the events and ages, so each block is
/// visited a bounded number of times.
pub fn solve<const N: usize>(
    successors: &Lists<u32>,
    mut boards: [Scoreboard; N],
    mut visit: impl FnMut(&mut [Scoreboard; N], usize),
) {
    let blocks = successors.key_count();
    let mut starts: Vec<[Ages; N]> = vec![[const { Vec::new() }; N]; blocks];
    let mut is_queued = vec![true; blocks];
    // Lowest label first, so that a loop settles before the code after it is seen.
    let mut again = BinaryHeap::new();
    let mut unseen = 0..blocks;
    while let Some(label) = again.pop().map(|Reverse(label)| label).or_else(|| unseen.next()) {
        is_queued[label] = false;
        for (board, ages) in boards.iter_mut().zip(&starts[label]) {
            board.enter(ages);
        }
        visit(&mut boards, label);
        for successor in successors.get(label as u32).iter().map(|&successor| successor as usize) {
            for (board, ages) in boards.iter().zip(&mut starts[successor]) {
                if board.leave_to(ages) && !std::mem::replace(&mut is_queued[successor], true) {
                    again.push(Reverse(successor));
                }
            }
        }
    }
}
