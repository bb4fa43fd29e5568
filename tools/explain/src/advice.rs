//! Advice, of which each piece is a compilation that was made.

use std::collections::BTreeMap;

use waveloom_core::diagnostic::counted;
use waveloom_core::{Context, Unit};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::kernel;

use crate::text::waves_of;
use crate::{Advice, Built, Figures, Limit, Report};

/// The passes that may trade registers for speed, and that a pipeline can do without.
const OPTIONAL_PASSES: [&str; 12] = [
    "loop-invariant-code-motion",
    "fuse-loops",
    "unroll-loops",
    "unroll-hot-loops",
    "eliminate-loads",
    "promote-loop-memory",
    "meld",
    "merge-cfg",
    "rebase-addresses",
    "reduce-strength",
    "combine-gcn",
    "schedule",
];
/// Groups of this size leave a wave every register.
const SMALL_GROUP: u32 = 256;
/// The most numbers of waves that are asked for, for one kernel.
const MOST_STEPS: usize = 3;

/// What to do differently when compiling again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// `--min-waves`.
    MinWaves(u32),
    /// `--max-vgprs`, where LDS would refuse `--min-waves`.
    MaxVgprs(u32),
    /// `--disable-pass`.
    WithoutPass(&'static str),
    /// The attribute `min_waves`, for a file in which some other kernel refuses the option.
    OwnMinWaves(u32),
    /// The attribute `max_group_size`.
    SmallGroups,
    /// Neither `--min-waves` and `--max-vgprs`, nor the attributes that limit registers.
    NoLimits,
}

impl Change {
    /// Changes the attributes of each kernel, if that is part of the change.
    pub fn apply(self, context: &Context, module: &mut Unit) {
        let is_kernel = |unit: &&mut Unit| kernel::is_launched(context, unit);
        for own in module.body.units_mut().into_iter().filter(is_kernel).map(|kernel| &mut kernel.attrs) {
            match self {
                Change::MinWaves(_) | Change::MaxVgprs(_) | Change::WithoutPass(_) => {}
                Change::OwnMinWaves(waves) => own.set_int(context, attrs::MIN_WAVES, waves.into()),
                Change::SmallGroups if own.has(context, attrs::GROUP_SIZE) => {}
                Change::SmallGroups => {
                    let size = attrs::max_group_size(context, own).min(SMALL_GROUP);
                    own.set_int(context, attrs::MAX_GROUP_SIZE, size.into());
                }
                Change::NoLimits => {
                    attrs::REGISTER_LIMITS.iter().for_each(|name| _ = own.remove(context, name))
                }
            }
        }
    }

    fn options(self) -> Vec<String> {
        match self {
            Change::MinWaves(waves) => vec!["--min-waves".into(), waves.to_string()],
            Change::MaxVgprs(count) => vec!["--max-vgprs".into(), count.to_string()],
            Change::WithoutPass(name) => vec!["--disable-pass".into(), name.into()],
            _ => Vec::new(),
        }
    }

    fn words(self) -> String {
        match self {
            Change::MinWaves(_) | Change::MaxVgprs(_) | Change::WithoutPass(_) => self.options().join(" "),
            Change::OwnMinWaves(waves) => format!("the attribute min_waves = {waves} (amdgpu_waves_per_eu)"),
            Change::SmallGroups => {
                format!("groups of at most {SMALL_GROUP} (max_group_size, __launch_bounds__)")
            }
            Change::NoLimits => "no limit on registers or waves".into(),
        }
    }
}

/// Adds advice for each kernel that registers hold back. `compile` gives `None` if the file cannot be compiled so. It
/// is asked for each change at most once, however many kernels there are.
pub fn advise(reports: &mut [Report], mut compile: impl FnMut(Change) -> Option<Built>) {
    let mut builds = BTreeMap::new();
    let symbols: Vec<String> = reports.iter().map(|report| report.kernel.clone()).collect();
    for (index, report) in
        reports.iter_mut().enumerate().filter(|(_, it)| it.is_held_back() && !it.figures.estimated)
    {
        let figures =
            |built: Built| symbols.iter().map(|symbol| built.figures_of(symbol)).collect::<Vec<_>>();
        let trial =
            |change| builds.entry(change).or_insert_with(|| compile(change).map(figures)).as_ref()?[index];
        advise_one(report, trial);
    }
}

fn advise_one(report: &mut Report, mut trial: impl FnMut(Change) -> Option<Figures>) {
    let own = report.figures;
    if own.vgpr_spills > 0 {
        for change in [Change::NoLimits, Change::SmallGroups] {
            let is_better = |new: &Figures| new.vgpr_spills < own.vgpr_spills;
            report.advice.extend(trial(change).filter(is_better).map(|new| advice(report, change, new)));
        }
    } else if let Some(next) = &report.occupancy.next_wave
        && next.waves > report.occupancy.within_reach
    {
        let change = next
            .needs
            .iter()
            .find(|need| need.resource == Limit::Vgprs)
            .map(|need| Change::MaxVgprs(need.at_most));
        report.advice.extend(change.and_then(|change| Some(advice(report, change, trial(change)?))));
    } else if let Some(next) = &report.occupancy.next_wave {
        // It goes on while waves come without spills.
        let mut wanted = Some(next.waves);
        for _ in 0..MOST_STEPS {
            let Some(waves) = wanted.take() else { break };
            let mut ways = [Change::MinWaves(waves), Change::OwnMinWaves(waves)].into_iter();
            match ways.find_map(|change| Some((change, trial(change)?))) {
                Some((change, new)) if new.waves > own.waves && new.waves >= Some(waves) => {
                    report.advice.push(advice(report, change, new));
                    let higher = report
                        .occupancy
                        .steps
                        .iter()
                        .map(|&(waves, _)| waves)
                        .filter(|&it| Some(it) > new.waves);
                    wanted = higher
                        .min()
                        .filter(|&it| new.vgpr_spills == 0 && it <= report.occupancy.within_reach);
                }
                _ => report.tried.push(Change::MinWaves(waves).words()),
            }
        }
    }
    for name in OPTIONAL_PASSES.into_iter().filter(|name| is_suspect(report, name)).collect::<Vec<_>>() {
        let change = Change::WithoutPass(name);
        match trial(change) {
            Some(new) if is_gain(&own, &new) => report.advice.push(advice(report, change, new)),
            _ => report.tried.push(change.words()),
        }
    }
    report.advice.sort_by_key(|advice| advice.figures.vgpr_spills > 0);
}

/// Whether a pass raised the pressure, or put a value of the peak where it is.
fn is_suspect(report: &Report, pass: &str) -> bool {
    let raises = report
        .passes
        .windows(2)
        .any(|pair| pair[1].pass == pass && pair[1].vector_pressure > pair[0].vector_pressure);
    raises || report.cause().values.iter().any(|values| values.placed_by == Some(pass))
}

fn is_gain(old: &Figures, new: &Figures) -> bool {
    let (no_worse, is_same) =
        (new.waves >= old.waves && new.vgpr_spills <= old.vgpr_spills, new.waves == old.waves);
    no_worse && !(is_same && new.vgpr_spills == old.vgpr_spills)
}

fn advice(report: &Report, change: Change, new: Figures) -> Advice {
    let old = &report.figures;
    let growth = (100.0 * (f64::from(new.instructions) / f64::from(old.instructions.max(1)) - 1.0)).round();
    let size = match new.instructions.cmp(&old.instructions) {
        std::cmp::Ordering::Equal => "as many instructions".into(),
        order => {
            let amount = if growth == 0.0 { "under 1".into() } else { growth.abs().to_string() };
            format!("{amount}% {} instructions", if order.is_gt() { "more" } else { "fewer" })
        }
    };
    let mut spills = match (new.vgpr_spills, new.sgpr_spills.saturating_sub(old.sgpr_spills)) {
        (0, 0) if new.sgpr_spills > 0 => "no vector spills".into(),
        (0, 0) => "no spills".into(),
        (0, more) => format!("{}, to lanes", counted(more, "more scalar spill")),
        (count, _) => counted(count, "spill"),
    };
    if new.vgpr_spills > 0 && !report.is_ptx() {
        spills += &format!(
            ", {} in loops",
            match new.scratch_accesses_in_loops {
                0 => "none".into(),
                1 => "with 1 scratch access".into(),
                count => format!("with {count} scratch accesses"),
            }
        );
    }
    let waves = new.waves.unwrap_or(0);
    let fit = if waves == 1 { "fits" } else { "fit" };
    let how = format!("with {}, at {size} and {spills}", change.words());
    let text = match change {
        Change::MaxVgprs(_) => format!("{} registers are enough {how}; then only LDS must shrink", new.vgprs),
        _ => format!("{} {fit} {how}", waves_of(report, waves)),
    };
    Advice { text, options: change.options(), figures: new }
}
