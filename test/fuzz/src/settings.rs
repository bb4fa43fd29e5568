//! How a kernel is compiled.

use std::fmt::{self, Display};

use fastrand::Rng;
use waveloom::dialects::gcn::isa::Chip;
use waveloom::dialects::ptx::WARP_SIZE;
use waveloom::regalloc::allocators;

use crate::Feature;
use crate::dice::Dice;
use crate::recipe::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Gfx942,
    Gfx90a,
    Gfx906,
    #[value(name = "sm_80")]
    Sm80,
    #[value(name = "sm_90")]
    Sm90,
}

impl Target {
    pub fn name(self) -> &'static str {
        ["gfx942", "gfx90a", "gfx906", "sm_80", "sm_90"][self as usize]
    }

    /// `None` for PTX.
    pub fn chip(self) -> Option<&'static Chip> {
        Chip::from_name(self.name())
    }

    pub fn wave_size(self) -> u32 {
        self.chip().map_or(WARP_SIZE, |chip| chip.wave_size)
    }
}

/// Passes that only improve the code. Without one, the next meets what it otherwise would not.
const OPTIONAL_PASSES: &str = "canonicalize cse promote-allocas infer-address-spaces sink meld \
    merge-cfg rebase-addresses reduce-strength combine-gcn schedule unroll-loops fuse-loops";

/// It prints as options of `waveloom compile`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub target: Target,
    /// Instead of the default.
    pub allocator: Option<String>,
    pub max_vgprs: Option<u32>,
    pub min_waves: Option<u32>,
    pub disabled_pass: Option<&'static str>,
    /// This takes as long as all the rest.
    pub verifies_each: bool,
    /// The seed of a profile that fits the kernel, but whose counts are made up.
    pub forged_profile: Option<u64>,
}

impl Settings {
    /// For a kernel that has at most so much static shared memory, and so many work-items in a group.
    pub(crate) fn new(rng: &mut Rng, plan: &Plan, shared_bytes: usize, max_group_size: usize) -> Settings {
        let (target, is_pressed) = (plan.target, plan.features.contains(&Feature::Pressure));
        let is_limited = rng.u8(..8) < if is_pressed { 5 } else { 2 };
        let limits = match target.chip() {
            Some(_) => rng.pick(&[(3, 12), (12, 24), (12, 24), (24, 64), (24, 64), (64, 300)]),
            None => (24, 255),
        };
        let most_waves =
            target.chip().map_or(16, |chip| chip.waves_by_groups(shared_bytes as u32, max_group_size as u32));
        let has_choice = target.chip().is_some() && rng.one_in(2);
        Settings {
            target,
            allocator: has_choice.then(|| allocators::ALL[rng.usize(..allocators::ALL.len())].name.into()),
            max_vgprs: is_limited.then(|| rng.u32(limits.0..limits.1)),
            min_waves: rng.one_in(4).then(|| rng.u32(1..=2 * most_waves).min(most_waves)),
            disabled_pass: rng.one_in(6).then(|| rng.word(OPTIONAL_PASSES)),
            verifies_each: rng.one_in(6),
            forged_profile: rng.one_in(10).then(|| rng.u64(..)),
        }
    }
}

impl Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--target {}", self.target.name())?;
        f.write_str(if self.verifies_each { " --verify-each" } else { "" })?;
        let options = [
            ("regalloc", self.allocator.clone()),
            ("max-vgprs", self.max_vgprs.map(|it| it.to_string())),
            ("min-waves", self.min_waves.map(|it| it.to_string())),
            ("disable-pass", self.disabled_pass.map(String::from)),
        ];
        options
            .iter()
            .try_for_each(|(name, value)| value.iter().try_for_each(|it| write!(f, " --{name} {it}")))
    }
}
