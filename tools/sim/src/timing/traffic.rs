//! How long an access holds LDS or the vector memory pipe: bank conflicts and coalescing.

use waveloom_gcn_isa::Unit;

use crate::memory::Access;
use crate::wave::{LANES, lanes_of};

const LINE_BYTES: u64 = 64;
const CYCLES_PER_LINE: u64 = 2;
/// The least that an instruction holds the memory pipe, and LDS.
const LEAST_MEMORY_CYCLES: u64 = 4;
const LEAST_LDS_CYCLES: u64 = 2;
const BANKS: usize = 32;
const LDS_DWORDS: usize = 16 << 10;

/// The cycles that the instruction being executed has run up so far.
pub struct Traffic {
    lds: u64,
    memory: u64,
    /// For each dword of LDS, the last pass that met it.
    visits: Vec<u32>,
    pass: u32,
}

impl Traffic {
    pub fn new() -> Self {
        Self { lds: 0, memory: 0, visits: vec![0; LDS_DWORDS], pass: 0 }
    }

    /// The cycles of LDS and of the memory pipe, for an instruction of `unit` that is now complete.
    pub(super) fn take(&mut self, unit: Unit) -> [u64; 2] {
        let [lds, memory] = [&mut self.lds, &mut self.memory].map(std::mem::take);
        match unit {
            Unit::Lds => [lds.max(LEAST_LDS_CYCLES), memory],
            Unit::VectorMemory => [lds, memory.max(LEAST_MEMORY_CYCLES)],
            _ => [lds, memory],
        }
    }

    /// Lanes share the lines in which their accesses start, but atomics go one by one.
    pub fn global(&mut self, addresses: &[u64; LANES], lanes: u64, access: Access) {
        let lines = match access {
            Access::Load | Access::Store => distinct(lanes, |lane| addresses[lane] / LINE_BYTES),
            Access::Atomic | Access::CompareAndSwap => lanes.count_ones().into(),
        };
        self.memory += CYCLES_PER_LINE * lines;
    }

    /// Lanes are interleaved dword by dword, so a line holds the same dword of 16 lanes.
    pub fn scratch(&mut self, addresses: &[u64; LANES], lanes: u64, dwords: usize) {
        let line = |lane: usize| {
            (u64::from(addresses[lane] as u32) / 4 * LANES as u64 + lane as u64) * 4 / LINE_BYTES
        };
        self.memory += CYCLES_PER_LINE * dwords as u64 * distinct(lanes, line);
    }

    /// LDS serves 128 bytes' worth of lanes in a pass, which takes a cycle for each dword of its busiest bank.
    /// Lanes share a dword, except in atomics. Data to be written takes time to arrive as well.
    pub fn lds(&mut self, addresses: &[u64; LANES], lanes: u64, dwords: usize, access: Access) {
        let width = BANKS / dwords.next_power_of_two();
        let shares = matches!(access, Access::Load | Access::Store);
        for first in (0..LANES).step_by(width) {
            self.pass = self.pass.wrapping_add(1);
            let mut turns = [0u8; BANKS];
            for lane in lanes_of(lanes & ((1 << width) - 1) << first) {
                let dword = addresses[lane] as usize / 4 % LDS_DWORDS;
                let is_new = std::mem::replace(&mut self.visits[dword], self.pass) != self.pass;
                turns[dword % BANKS] += u8::from(is_new || !shares);
            }
            self.lds += u64::from(turns.into_iter().fold(0, u8::max));
        }
        if access != Access::Load {
            self.lds += 4 + 2 * dwords as u64;
        }
    }
}

/// How many values `key` takes on the lanes.
#[inline(always)]
fn distinct(lanes: u64, key: impl Fn(usize) -> u64) -> u64 {
    let (mut keys, mut count, mut last) = ([0; LANES], 0, u64::MAX);
    for key in lanes_of(lanes).map(key) {
        if key != last {
            (keys[count], last) = (key, key);
            count += 1;
        }
    }
    keys[..count].sort_unstable();
    keys[..count].chunk_by(u64::eq).count() as u64
}
