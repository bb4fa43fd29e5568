//! The time of a launch whose groups share a compute unit, by mean-value analysis of a closed queueing network.
//!
//! A wave that takes `T` cycles alone holds each station for some `D` of them. Beside `r` rivals for that station
//! it also queues there, for `D` times the number of rivals that it finds. With Schweitzer's approximation of that
//! number, the wave's time `R` solves
//!
//! ```text
//! R = T + sum over the stations of  r D^2 / (R - r D)
//! ```
//!
//! So `R` is `T` with no rivals, and tends to `(r + 1) D` when one station is the bottleneck.

use std::ops::AddAssign;

use waveloom_gcn_isa::{Chip, Usage};

use super::STATIONS;
use crate::object::Descriptor;

/// Sums over some groups.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub groups: u64,
    /// Cycles from the start of a group to the end of its last wave, each group being alone.
    pub alone: u64,
    pub(super) busy: [u64; STATIONS],
}

impl AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        self.groups += other.groups;
        self.alone += other.alone;
        self.busy.iter_mut().zip(other.busy).for_each(|(sum, busy)| *sum += busy);
    }
}

/// How a kernel's groups fill a compute unit.
#[derive(Clone, Copy, Debug)]
pub struct Residency {
    groups: u64,
    waves_per_group: u64,
    simds: u64,
}

impl Residency {
    pub fn of(chip: &Chip, descriptor: &Descriptor, lds_bytes: u32, group_size: u32) -> Self {
        let usage = Usage {
            vgprs: descriptor.vector_registers(chip),
            sgprs: descriptor.counted_scalar_registers(),
            lds_bytes,
            group_size,
        };
        let waves_per_group = group_size.div_ceil(chip.wave_size).max(1);
        let by_lds =
            chip.lds_bytes.checked_div(lds_bytes.next_multiple_of(chip.lds_granule)).unwrap_or(u32::MAX);
        let groups = (chip.occupancy(usage) * chip.simds / waves_per_group).min(by_lds).max(1);
        Self { groups: groups.into(), waves_per_group: waves_per_group.into(), simds: chip.simds.into() }
    }

    /// The cycles that one compute unit takes for `copies` times the groups of `demand`.
    pub fn cycles(self, demand: Demand, copies: u64) -> u64 {
        let groups = demand.groups.saturating_mul(copies);
        let resident = self.groups.min(groups);
        if resident == 0 {
            return 0;
        }
        let waves = (resident * self.waves_per_group) as f64;
        let (on_simd, on_unit) = ((waves / self.simds as f64 - 1.0).max(0.0), waves - 1.0);
        let held = demand.busy.map(|busy| busy as f64 / (demand.groups * self.waves_per_group) as f64);
        let stations = [on_simd, on_simd, on_simd, on_unit, on_unit].into_iter().zip(held);
        let alone = demand.alone as f64 / demand.groups as f64;
        let mut low = stations.clone().map(|(rivals, held)| rivals * held).fold(alone, f64::max);
        let mut high = alone + stations.clone().map(|(rivals, held)| (rivals + 1.0) * held).sum::<f64>();
        for _ in 0..64 {
            let time = low.midpoint(high);
            let queueing =
                stations.clone().map(|(rivals, held)| rivals * held * held / (time - rivals * held));
            if time < alone + queueing.sum::<f64>() { low = time } else { high = time }
        }
        (high * groups as f64 / resident as f64).round() as u64
    }
}
