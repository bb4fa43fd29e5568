//! Wait counts. Nothing interlocks a load's destination, so it may not be touched until an `s_waitcnt`
//! *guarantees* that the load is done, whatever order the outstanding operations finish in.
//!
//! Vector memory finishes in order, and so does LDS: a count of N guarantees all but the last N of them.
//! Scalar memory and flat operations finish in any order, so only a count of 0 guarantees them, and they
//! never count towards the N.

use waveloom_gcn_isa::{Counters, Field, Implicit, Inst, Op, Slot, Unit, Wait};

use super::registers::Cell;
use crate::error::{Cause, FaultKind, Faulting};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    VectorMemory,
    Lds,
    ScalarMemory,
    Flat,
}

use Queue::*;

pub struct Facts {
    reads: Box<[Cell]>,
    writes: Box<[Cell]>,
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    Plain,
    Issues(Queue),
    Waits(Wait),
}

impl Facts {
    pub fn of(inst: &Inst) -> Self {
        let info = inst.info();
        let role = match info.counters {
            _ if inst.op == Op::SWaitcnt => {
                Role::Waits(Wait::from_immediate(inst.modifiers.get(Field::Imm16) as u16))
            }
            Counters::VM => Role::Issues(VectorMemory),
            Counters::LGKM if info.unit() == Unit::Lds => Role::Issues(Lds),
            Counters::LGKM => Role::Issues(ScalarMemory),
            counters if counters.is_all() => Role::Issues(Flat),
            _ => Role::Plain,
        };
        // A tied source is among the writes. No load can write exec or m0.
        let named =
            (0..info.sources().len()).filter(|&index| !matches!(info.sources()[index].slot, Slot::Tied(_)));
        let reads = named
            .flat_map(|index| Cell::of_source(inst, index))
            .chain(Cell::implicit(info.reads & Implicit::VCC));
        Self { reads: reads.collect(), writes: Cell::written_by(inst).collect(), role }
    }
}

/// The last load to a register.
#[derive(Clone, Copy)]
struct Load {
    sequence: u64,
    address: u32,
    queue: Queue,
}

/// More than the largest count.
const REMEMBERED: usize = 64;

/// The latest operations of a queue.
struct Recent {
    /// Their sequence numbers, which are the steps of the wave that issued them.
    operations: [u64; REMEMBERED],
    count: usize,
}

impl Recent {
    /// The operation that has `later` operations after it.
    fn back(&self, later: u8) -> Option<u64> {
        self.count.checked_sub(usize::from(later) + 1).map(|index| self.operations[index % REMEMBERED])
    }
}

pub struct Outstanding {
    /// Whether any operation may be outstanding.
    is_busy: bool,
    loads: Vec<Load>,
    recent: [Recent; 4],
    /// For each queue, the sequence number up to which everything is guaranteed done.
    guaranteed: [u64; 4],
    /// The sequence number when vmcnt was last known to be 0.
    vm_drained: u64,
}

impl Outstanding {
    pub fn new() -> Self {
        let recent = std::array::from_fn(|_| Recent { operations: [0; REMEMBERED], count: 0 });
        let loads = vec![Load { sequence: 0, address: 0, queue: Flat }; Cell::COUNT];
        Self { is_busy: false, loads, recent, guaranteed: [0; 4], vm_drained: 0 }
    }

    pub fn restart(&mut self, sequence: u64) {
        (self.guaranteed, self.vm_drained, self.is_busy) = ([sequence; 4], sequence, false);
        self.recent.iter_mut().for_each(|recent| recent.count = 0);
    }

    pub fn lds_finished(&self) -> u64 {
        self.guaranteed[Lds as usize]
    }

    #[inline]
    pub fn step(&mut self, facts: &Facts, address: u64, sequence: u64) -> Faulting {
        if self.is_busy {
            self.check_registers(facts)?;
        }
        match facts.role {
            Role::Plain => {}
            Role::Waits(wait) => self.wait(wait, sequence),
            Role::Issues(queue) => {
                let recent = &mut self.recent[queue as usize];
                recent.operations[recent.count % REMEMBERED] = sequence;
                recent.count += 1;
                self.is_busy = true;
                for cell in &facts.writes {
                    self.loads[cell.index()] = Load { sequence, address: address as u32, queue };
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn check_registers(&self, facts: &Facts) -> Faulting {
        let is_pending = |load: Load| load.sequence > self.guaranteed[load.queue as usize];
        if let Some(&cell) = facts.reads.iter().find(|cell| is_pending(self.loads[cell.index()])) {
            return Err(self.too_early(cell, "read"));
        }
        // A load may follow another to the same register if they finish in order. A flat load takes the way of
        // vector memory or that of LDS, so once one counter has drained, it can only be in the other's queue.
        let follows = |load: Load| match (facts.role, load.queue) {
            (Role::Issues(VectorMemory), VectorMemory) | (Role::Issues(Lds), Lds) => true,
            (Role::Issues(VectorMemory), Flat) => load.sequence <= self.guaranteed[ScalarMemory as usize],
            (Role::Issues(Lds), Flat) => load.sequence <= self.vm_drained,
            _ => false,
        };
        let overwrites = |load: Load| is_pending(load) && !follows(load);
        match facts.writes.iter().find(|cell| overwrites(self.loads[cell.index()])) {
            Some(&cell) => Err(self.too_early(cell, "written")),
            None => Ok(()),
        }
    }

    fn wait(&mut self, wait: Wait, sequence: u64) {
        for (queue, count, no_wait) in
            [(VectorMemory, wait.vm, Wait::NONE.vm), (Lds, wait.lgkm, Wait::NONE.lgkm)]
        {
            if count != no_wait
                && let Some(done) = self.recent[queue as usize].back(count)
            {
                self.guaranteed[queue as usize] = done.max(self.guaranteed[queue as usize]);
            }
        }
        if wait.vm == 0 {
            self.vm_drained = sequence;
        }
        if wait.lgkm == 0 {
            self.guaranteed[ScalarMemory as usize] = sequence;
            self.guaranteed[Lds as usize] = sequence;
        }
        self.guaranteed[Flat as usize] = self.vm_drained.min(self.guaranteed[ScalarMemory as usize]);
        self.is_busy = self
            .recent
            .iter()
            .zip(self.guaranteed)
            .any(|(recent, done)| recent.back(0).is_some_and(|last| last > done));
    }

    #[cold]
    fn too_early(&self, cell: Cell, touched: &str) -> Box<Cause> {
        let load = self.loads[cell.index()];
        let count = |no_wait: u8| {
            let recent = &self.recent[load.queue as usize];
            let is_later = |later| recent.back(later).is_some_and(|operation| operation > load.sequence);
            (0..no_wait - 1).take_while(|&later| is_later(later)).count()
        };
        let needed = match load.queue {
            VectorMemory => format!("vmcnt({})", count(Wait::NONE.vm)),
            Lds => format!("lgkmcnt({})", count(Wait::NONE.lgkm)),
            ScalarMemory => "lgkmcnt(0)".to_owned(),
            Flat => "vmcnt(0) lgkmcnt(0)".to_owned(),
        };
        let message = format!(
            "{cell} is {touched} while a load to it may be outstanding: this needs s_waitcnt {needed}"
        );
        FaultKind::MissingWait.because(message).after(load.address.into())
    }
}
