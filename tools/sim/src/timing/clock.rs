//! The time that a wave takes with no other wave in its way.

use waveloom_gcn_isa::{Chip, Counters, Effects, Field, Inst, Op, Unit, Wait};

use super::{Demand, Station, Traffic};
use crate::check::wait_states;

/// A wave issues at most once in this many cycles.
const SLOT: u64 = 4;
/// More than the largest count.
const REMEMBERED: usize = 64;

/// What an instruction costs, apart from its addresses.
pub struct Cost {
    /// Cycles until the wave can issue again.
    issue: u64,
    /// The station that it holds, and for how long.
    station: Station,
    busy: u64,
    role: Role,
}

enum Role {
    Plain,
    Waits(Wait),
    /// It waits for the matrix core, and the wave goes on while that works.
    Multiplies,
    /// It finishes `latency` cycles after it has been served.
    Accesses {
        unit: Unit,
        counters: Counters,
        latency: u64,
    },
}

impl Cost {
    pub fn of(inst: &Inst, chip: &Chip) -> Self {
        let (info, latency) = (inst.info(), SLOT * u64::from(chip.latency(inst.op)));
        let scalar = Self { issue: SLOT, station: Station::Scalar, busy: SLOT, role: Role::Plain };
        match (inst.op, info.unit()) {
            (Op::SNop, _) => Self { issue: SLOT * wait_states(inst), busy: 0, ..scalar },
            (Op::SWaitcnt, _) => {
                let wait = Wait::from_immediate(inst.modifiers.get(Field::Imm16) as u16);
                Self { busy: 0, role: Role::Waits(wait), ..scalar }
            }
            (_, Unit::Scalar) if info.effects.contains(Effects::BRANCH) => Self { issue: latency, ..scalar },
            (_, Unit::Scalar) => scalar,
            _ if info.shape.is_some() => {
                Self { station: Station::Matrix, busy: latency, role: Role::Multiplies, ..scalar }
            }
            (_, Unit::Vector) => {
                Self { issue: latency, station: Station::Vector, busy: latency, role: Role::Plain }
            }
            (_, unit) => {
                let busy = if unit == Unit::ScalarMemory { SLOT } else { 0 };
                Self { busy, role: Role::Accesses { unit, counters: info.counters, latency }, ..scalar }
            }
        }
    }
}

/// When the latest operations on one counter finish. They are taken to finish in order.
struct Counter {
    finishes: [u64; REMEMBERED],
    count: usize,
}

impl Counter {
    const EMPTY: Self = Self { finishes: [0; REMEMBERED], count: 0 };

    /// When at most `outstanding` operations are left.
    fn reaches(&self, outstanding: u8) -> u64 {
        self.count
            .checked_sub(usize::from(outstanding) + 1)
            .map_or(0, |index| self.finishes[index % REMEMBERED])
    }

    fn add(&mut self, finish: u64) {
        self.finishes[self.count % REMEMBERED] = finish.max(self.reaches(0));
        self.count += 1;
    }
}

pub struct Clock {
    vm: Counter,
    lgkm: Counter,
    /// When LDS and the memory pipe have served the wave's last access.
    served: [u64; 2],
    /// When the matrix core has done its last instruction.
    multiplied: u64,
}

impl Clock {
    pub const START: Self = Self { vm: Counter::EMPTY, lgkm: Counter::EMPTY, served: [0; 2], multiplied: 0 };

    /// Moves `now` past an instruction that has just been executed, and takes its traffic.
    #[inline(always)]
    pub fn advance(&mut self, now: &mut u64, cost: &Cost, traffic: &mut Traffic, demand: &mut Demand) {
        match cost.role {
            Role::Plain => {}
            Role::Multiplies => {
                *now = self.multiplied.max(*now);
                self.multiplied = *now + cost.busy;
            }
            Role::Waits(wait) => {
                let vm = if wait.vm == Wait::NONE.vm { 0 } else { self.vm.reaches(wait.vm) };
                let lgkm = if wait.lgkm == Wait::NONE.lgkm { 0 } else { self.lgkm.reaches(wait.lgkm) };
                *now = vm.max(lgkm).max(*now);
            }
            Role::Accesses { unit, counters, latency } => {
                let finish = self.serve(*now, traffic.take(unit), demand) + latency;
                if counters.contains(Counters::VM) {
                    self.vm.add(finish);
                }
                if counters.contains(Counters::LGKM) {
                    self.lgkm.add(finish);
                }
            }
        }
        *now += cost.issue;
        demand.busy[cost.station as usize] += cost.busy;
    }

    /// When an access that holds LDS and the memory pipe for these cycles has been served.
    fn serve(&mut self, now: u64, cycles: [u64; 2], demand: &mut Demand) -> u64 {
        let mut end = now;
        for ((served, cycles), station) in
            self.served.iter_mut().zip(cycles).zip([Station::Lds, Station::Memory])
        {
            if cycles != 0 {
                *served = now.max(*served) + cycles;
                demand.busy[station as usize] += cycles;
                end = end.max(*served);
            }
        }
        end
    }

    /// When a wave that ends at `now` gives up its place: it does not wait for its last stores to arrive.
    pub fn end(&self, now: u64) -> u64 {
        self.served.into_iter().fold(now.max(self.multiplied), u64::max)
    }
}
