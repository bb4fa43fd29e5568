//! How long ago each of a set of events happened, at the least over all paths.
//!
//! Within a block, events are dense time stamps. Between blocks they are short lists of those that still matter.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use waveloom_core::analysis::Lists;
use waveloom_gcn_isa::{Implicit, Inst, Operand, Register, RegisterFile};

/// Room for a register file, and for a tuple that runs past its end.
const FILE_KEYS: usize = 256 + 32;
/// The keys that one kind of event about registers needs.
pub const REGISTER_KEYS: usize = 3 * FILE_KEYS;

/// The keys of some registers, for the kind of event whose keys start at `base`.
pub fn keys(base: usize, register: Register) -> Range<usize> {
    let first = base + register.file as usize * FILE_KEYS + usize::from(register.first);
    first..first + usize::from(register.dwords)
}

pub const fn special(operand: Operand, dwords: u8) -> Register {
    let Operand::Sgpr(first) = operand else { panic!("special registers are scalar") };
    Register { file: RegisterFile::Scalar, first, dwords }
}

pub const EXEC: Register = special(Operand::EXEC, 2);
pub const M0: Register = special(Operand::M0, 1);

fn implicit(set: Implicit) -> impl Iterator<Item = Register> {
    let all = [(Implicit::VCC, special(Operand::VCC, 2)), (Implicit::EXEC, EXEC), (Implicit::M0, M0)];
    all.into_iter().filter_map(move |(flag, register)| set.contains(flag).then_some(register))
}

/// The registers that an instruction reads, named or not.
pub fn reads(inst: &Inst) -> impl Iterator<Item = Register> {
    inst.read_registers().chain(implicit(inst.info().reads))
}

/// The registers that an instruction writes, named or not.
pub fn writes(inst: &Inst) -> impl Iterator<Item = Register> {
    inst.written_registers().chain(implicit(inst.info().writes))
}

/// More keys than any one question spans.
const RUN: usize = 256;

/// The runs that hold some keys.
#[inline]
fn runs(keys: &Range<usize>) -> [usize; 2] {
    [keys.start / RUN, keys.end / RUN]
}

/// Keys with their ages, in order of key.
type Ages = Vec<(u16, u8)>;

pub struct Scoreboard {
    /// By key, as far as any has been used.
    stamps: Vec<u64>,
    /// No stamp in each [`RUN`] of keys is later. Most kinds of event are rare, and this spares the search.
    latest: Vec<u64>,
    now: u64,
    /// Events stamped at or before this time no longer matter.
    horizon: u64,
    /// The horizon when the block was entered.
    entered: u64,
    /// The keys stamped since then.
    touched: Vec<u16>,
    /// Ages saturate here.
    oldest: u8,
}

impl Scoreboard {
    pub fn new(keys: usize, oldest: u8) -> Scoreboard {
        let (stamps, latest) = (Vec::with_capacity(keys), vec![0; keys / RUN + 1]);
        Scoreboard { stamps, latest, now: 0, horizon: 0, entered: 0, touched: Vec::new(), oldest }
    }

    pub fn is_empty(&self) -> bool {
        self.horizon == self.now
    }

    pub fn advance(&mut self, steps: u32) {
        self.now += u64::from(steps);
    }

    /// Notes events at age 0. The time must have advanced since the last [`Self::retire`].
    pub fn record(&mut self, keys: Range<usize>) {
        runs(&keys).into_iter().for_each(|run| self.latest[run] = self.now);
        if self.stamps.len() < keys.end {
            self.stamps.resize(keys.end, 0);
        }
        for key in keys {
            if std::mem::replace(&mut self.stamps[key], self.now) <= self.entered {
                self.touched.push(key as u16);
            }
        }
    }

    /// The age of the youngest of these events that still matters.
    #[inline]
    pub fn age(&self, keys: Range<usize>) -> Option<u8> {
        if runs(&keys).into_iter().all(|run| self.latest[run] <= self.horizon) {
            return None;
        }
        let latest = keys.fold(0, |latest, key| self.stamps.get(key).map_or(latest, |&it| it.max(latest)));
        (latest > self.horizon).then(|| (self.now - latest).min(self.oldest.into()) as u8)
    }

    pub fn has(&self, keys: Range<usize>) -> bool {
        self.age(keys).is_some()
    }

    /// Forgets the events of this age and older.
    pub fn retire(&mut self, age: u8) {
        self.horizon = self.horizon.max(self.now.saturating_sub(age.into()));
    }

    fn enter(&mut self, ages: &Ages) {
        (self.horizon, self.entered) = (self.now, self.now);
        self.now += ages.iter().map(|&(_, age)| u64::from(age) + 1).max().unwrap_or(0);
        self.touched.clear();
        for &(key, age) in ages {
            self.stamps[usize::from(key)] = self.now - u64::from(age);
            self.latest[usize::from(key) / RUN] = self.now;
            self.touched.push(key);
        }
    }

    /// Joins the present events into a successor's, and says whether those changed.
    fn leave_to(&self, ages: &mut Ages) -> bool {
        let (known, mut changed) = (ages.len(), false);
        for &key in &self.touched {
            let Some(age) = self.age(key.into()..usize::from(key) + 1) else { continue };
            match ages[..known].binary_search_by_key(&key, |&(key, _)| key) {
                Ok(at) if ages[at].1 <= age => continue,
                Ok(at) => ages[at].1 = age,
                Err(_) => ages.push((key, age)),
            }
            changed = true;
        }
        if ages.len() > known {
            ages.sort_unstable();
        }
        changed
    }
}

/// Calls `visit` on the label of each block, with `boards` as they are at its start, until nothing changes. A
/// block's last visit sees what holds on every path to it.
///
/// What is known at a block's start only ever grows, and is bounded by the keys and ages, so each block is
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
