//! How many waves fit, what keeps more out, and how far off the next one is.

use waveloom_dialects::gcn::isa::{Chip, Usage};
use waveloom_dialects::ptx::WARP_SIZE;
use waveloom_dialects::ptx::multiprocessor::{
    REGISTER_GRANULE, REGISTERS_PER_LANE, SCHEDULERS, WARPS_PER_SCHEDULER,
};

use crate::{Figures, Limit, Need, NextWave, Occupancy};

#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Amd(&'static Chip),
    /// A multiprocessor with so many bytes of shared memory.
    Nvidia {
        shared_bytes: u32,
    },
}

// Of a multiprocessor of sm_80 or sm_90.
const MOST_GROUPS: u32 = 32;
const SHARED_GRANULE: u32 = 128;
/// The shared memory that the driver takes for each group.
const RESERVED_SHARED: u32 = 1024;

/// No chip has more vector registers than this for a wave.
const MOST_VECTORS: u32 = 512;

type Amount = fn(&mut Usage) -> &mut u32;

const RESOURCES: [(Limit, Amount); 3] = [
    (Limit::Vgprs, |usage| &mut usage.vgprs),
    (Limit::Sgprs, |usage| &mut usage.sgprs),
    (Limit::Lds, |usage| &mut usage.lds_bytes),
];

impl Figures {
    pub(crate) fn usage(&self) -> Usage {
        Usage { vgprs: self.vgprs, sgprs: self.sgprs, lds_bytes: self.lds_bytes, group_size: self.group_size }
    }
}

impl Rule {
    pub fn of_ptx(target: &str) -> Rule {
        Rule::Nvidia { shared_bytes: if target == "sm_80" { 164 << 10 } else { 228 << 10 } }
    }

    fn most_waves(self) -> u32 {
        match self {
            Rule::Amd(chip) => chip.waves_per_simd,
            Rule::Nvidia { .. } => WARPS_PER_SCHEDULER,
        }
    }

    /// Waves for each SIMD, or warps for each scheduler.
    pub fn waves(self, usage: Usage) -> u32 {
        match self {
            // Metadata can claim any number.
            Rule::Amd(chip) => chip.occupancy(Usage { vgprs: usage.vgprs.min(2 * MOST_VECTORS), ..usage }),
            Rule::Nvidia { shared_bytes } => {
                let warps = usage.group_size.div_ceil(WARP_SIZE).max(1);
                let by_registers = REGISTERS_PER_LANE / usage.vgprs.max(1).next_multiple_of(REGISTER_GRANULE);
                let slots = SCHEDULERS * by_registers.min(WARPS_PER_SCHEDULER);
                let granules = usage.lds_bytes.saturating_add(RESERVED_SHARED).div_ceil(SHARED_GRANULE);
                let groups = (slots / warps).min(shared_bytes / SHARED_GRANULE / granules).min(MOST_GROUPS);
                (groups * warps).div_ceil(SCHEDULERS)
            }
        }
    }

    /// `figures` have their waves, which a claim of unused registers may have lowered.
    pub fn explain(self, figures: &Figures) -> Occupancy {
        let (usage, waves) = (figures.usage(), figures.waves.unwrap_or(0));
        let nothing = Usage { group_size: usage.group_size, ..Usage::default() };
        let alone = |amount: Amount, count| {
            let mut only = nothing;
            *amount(&mut only) = count;
            self.waves(only)
        };
        let (mut relieved, mut needs) = (usage, Vec::new());
        let is_claimed = self.waves(usage) > waves;
        for (resource, amount) in RESOURCES.into_iter().filter(|_| !is_claimed && self.waves(nothing) > waves)
        {
            let used = *amount(&mut relieved);
            if alone(amount, used) <= waves {
                let at_most = last_where(used, |count| alone(amount, count) > waves);
                *amount(&mut relieved) = at_most;
                needs.push(Need { resource, at_most, fewer: used - at_most });
            }
        }
        let limited_by = match needs.first() {
            Some(need) => need.resource,
            None if is_claimed => Limit::MaxWaves,
            None if waves < self.most_waves() => Limit::GroupSize,
            None => Limit::Hardware,
        };
        let with_vgprs = |vgprs| self.waves(Usage { vgprs, ..nothing });
        let steps = (1..=MOST_VECTORS).filter(|&vgprs| with_vgprs(vgprs) > with_vgprs(vgprs + 1));
        Occupancy {
            most_waves: Some(self.most_waves()),
            limited_by,
            within_reach: self.waves(Usage { vgprs: 0, sgprs: 0, ..usage }),
            next_wave: (!needs.is_empty()).then(|| NextWave { waves: self.waves(relieved), needs }),
            steps: steps.map(|vgprs| (with_vgprs(vgprs), vgprs)).collect(),
        }
    }
}

/// The last number below `end` at which something holds that holds at 0 and not at `end`.
fn last_where(mut end: u32, holds: impl Fn(u32) -> bool) -> u32 {
    let mut last = 0;
    while end - last > 1 {
        let middle = last.midpoint(end);
        *(if holds(middle) { &mut last } else { &mut end }) = middle;
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The groups on a multiprocessor are those that `cuda_occupancy.h` of CUDA 12.9 gives.
    #[test]
    fn agrees_with_nvidias_calculator() {
        for (target, vgprs, group_size, lds_bytes, groups) in [
            ("sm_80", 16, 96, 4096, 21),
            ("sm_80", 33, 256, 0, 6),
            ("sm_80", 41, 1024, 40000, 1),
            ("sm_80", 72, 96, 12000, 9),
            ("sm_80", 128, 256, 1000, 2),
            ("sm_80", 168, 1024, 49152, 0),
            ("sm_90", 16, 96, 20000, 11),
            ("sm_90", 33, 256, 4096, 6),
            ("sm_90", 64, 32, 0, 32),
            ("sm_90", 72, 96, 40000, 5),
            ("sm_90", 169, 32, 1000, 8_u32),
        ] {
            let usage = Usage { vgprs, sgprs: 0, lds_bytes, group_size };
            assert_eq!(
                Rule::of_ptx(target).waves(usage),
                (groups * group_size / 32).div_ceil(4),
                "{usage:?}"
            );
        }
    }
}
