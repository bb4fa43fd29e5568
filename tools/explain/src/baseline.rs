//! What has changed since an earlier build, and whether that is a regression.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use waveloom_core::diagnostic::counted;

use crate::names::{demangle, is_meaningful, short_name};
use crate::text::printable;
use crate::{Figures, Options, Report};

/// How many variables are named for a kernel whose registers changed.
const MOST_VARIABLES: usize = 3;

/// The kernels of an earlier build.
pub struct Baseline(Vec<Old>);

#[derive(Deserialize)]
struct Old {
    kernel: String,
    target: Option<String>,
    #[serde(flatten)]
    figures: Figures,
    peak: Option<OldPeak>,
    demand: Option<OldPeak>,
}

#[derive(Deserialize)]
struct OldPeak {
    values: Vec<OldValues>,
}

#[derive(Deserialize)]
struct OldValues {
    registers: u32,
    variable: Option<String>,
}

/// It displays as what changed.
#[derive(Debug, Default)]
pub struct Comparison {
    lines: Vec<String>,
    /// How many kernels are in both builds.
    pub compared: u32,
    unchanged: u32,
    /// Each kernel that lost a wave or began to spill, by its short name.
    pub regressed: Vec<String>,
}

impl Baseline {
    /// From what `--json` printed. A byte-order mark may precede it.
    pub fn from_json(text: &[u8]) -> Result<Baseline, serde_json::Error> {
        serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)).map(Baseline)
    }

    pub fn from_reports(reports: &[Report]) -> Baseline {
        let old = |report: &Report| Old {
            kernel: report.kernel.clone(),
            target: Some(report.target.clone()),
            figures: report.figures,
            peak: Some(OldPeak { values: values_of(report).collect() }),
            demand: None,
        };
        Baseline(reports.iter().map(old).collect())
    }

    /// Only the kernels that the options choose count.
    pub fn compare(&self, reports: &[Report], options: &Options) -> Comparison {
        let mut unmatched: Vec<&Old> = self.0.iter().filter(|old| options.wants(&old.kernel)).collect();
        let mut pairs: Vec<Option<&Old>> = vec![None; reports.len()];
        let likenesses: [fn(&Old, &Report) -> bool; 3] = [
            |old, new| old.kernel == new.kernel,
            // Its parameters have changed.
            |old, new| short_name(&old.kernel) == short_name(&new.kernel),
            // Nothing but its name has.
            |old, new| old.figures == new.figures,
        ];
        for is_like in likenesses {
            for (pair, new) in pairs.iter_mut().zip(reports).filter(|(pair, _)| pair.is_none()) {
                *pair = unmatched.iter().position(|old| is_like(old, new)).map(|at| unmatched.remove(at));
            }
        }
        let mut comparison = Comparison::default();
        let targets = pairs
            .iter()
            .zip(reports)
            .filter_map(|(old, new)| Some((old.as_ref()?.target.as_ref()?, &new.target)));
        if let Some((old, new)) = targets.into_iter().find(|(old, new)| old != new) {
            comparison.lines.push(format!("The baseline is for {old}, and this build for {new}."));
        }
        if let Some(new) = reports.iter().find(|new| new.figures.waves.is_none()) {
            comparison
                .lines
                .push(format!("The waves on {} are not known, so only spills are guarded.", new.target));
        } else if pairs.iter().flatten().any(|old| old.figures.waves.is_none()) {
            comparison.lines.push("The baseline does not give waves, so only spills are guarded.".into());
        }
        for (old, new) in pairs.into_iter().zip(reports) {
            match old {
                Some(old) => comparison.add(old, new),
                None => {
                    comparison.lines.push(format!("{}: added, with {}", new.demangled, summary(&new.figures)))
                }
            }
        }
        let removed =
            |old: &Old| format!("{}: removed; it had {}", demangle(&old.kernel), summary(&old.figures));
        comparison.lines.extend(unmatched.into_iter().map(removed));
        comparison
    }
}

fn values_of(report: &Report) -> impl Iterator<Item = OldValues> {
    report
        .cause()
        .values
        .iter()
        .map(|it| OldValues { registers: it.registers, variable: it.variable.clone() })
}

fn summary(figures: &Figures) -> String {
    let waves = figures.waves.map(|waves| format!(" and {}", counted(waves, "wave")));
    let spills = figures.vgpr_spills.saturating_add(figures.sgpr_spills);
    let spills = (spills > 0).then(|| format!(", {}", counted(spills, "spill")));
    format!("{}{}{}", counted(figures.vgprs, "VGPR"), spills.unwrap_or_default(), waves.unwrap_or_default())
}

impl Comparison {
    fn add(&mut self, old: &Old, new: &Report) {
        let (before, after) = (&old.figures, &new.figures);
        let counts = |it: &Figures| {
            [
                ("VGPRs", it.vgprs),
                ("AGPRs", it.agprs),
                ("SGPRs", it.sgprs),
                ("vector spills", it.vgpr_spills),
                ("scalar spills", it.sgpr_spills),
                ("scratch bytes", it.scratch_bytes),
                ("LDS bytes", it.lds_bytes),
                ("instructions", it.instructions),
            ]
        };
        let waves = before.waves.zip(after.waves);
        let pairs =
            counts(before).into_iter().zip(counts(after)).map(|((name, old), (_, new))| (name, (old, new)));
        let changed =
            waves.map(|waves| ("waves", waves)).into_iter().chain(pairs).filter(|(_, (old, new))| old != new);
        let mut changes: Vec<_> =
            changed.map(|(name, (old, new))| format!("{name} {old} -> {new}")).collect();
        if old.kernel != new.kernel {
            changes.insert(0, format!("renamed from {}", demangle(&old.kernel)));
        }
        if before.estimated != after.estimated {
            changes.push(format!(
                "only {} had ptxas",
                if after.estimated { "the baseline" } else { "this build" }
            ));
        }
        let lost = waves.map_or(0, |(old, new)| old.saturating_sub(new));
        let faults = [
            (lost > 0, format!("lost {}", counted(lost, "wave"))),
            (before.vgpr_spills == 0 && after.vgpr_spills > 0, "began to spill".into()),
            (before.sgpr_spills == 0 && after.sgpr_spills > 0, "began to spill scalars".into()),
        ];
        let faults: Vec<String> =
            faults.into_iter().filter(|(holds, _)| *holds).map(|(_, fault)| fault).collect();
        self.compared += 1;
        match (changes.is_empty(), faults.is_empty()) {
            (true, _) => self.unchanged += 1,
            (_, true) => self.lines.push(format!("{}: {}", new.demangled, changes.join(", "))),
            (_, false) => {
                self.lines.push(format!("{}: {}", new.demangled, faults.join(" and ")));
                self.lines.push(format!("  {}", changes.join(", ")));
                self.regressed.push(short_name(&new.kernel));
            }
        }
        if before.vgprs != after.vgprs || before.vgpr_spills != after.vgpr_spills {
            self.lines.extend(
                old.demand.as_ref().or(old.peak.as_ref()).and_then(|old| changed_variables(old, new)),
            );
        }
    }
}

/// Lines move and the IR's own names change with any edit, so only variables of the source are compared.
fn changed_variables(old: &OldPeak, new: &Report) -> Option<String> {
    let new: Vec<OldValues> = values_of(new).collect();
    let mut totals = BTreeMap::<&str, [u32; 2]>::new();
    for (side, all) in [&old.values, &new].into_iter().enumerate() {
        let named = all
            .iter()
            .filter_map(|it| Some((it.variable.as_deref().filter(|it| is_meaningful(it))?, it.registers)));
        named.clone().next()?;
        for (name, registers) in named {
            let total = &mut totals.entry(name).or_default()[side];
            *total = total.saturating_add(registers);
        }
    }
    let mut changed: Vec<_> = totals.into_iter().filter(|(_, [old, new])| old != new).collect();
    changed.sort_by_key(|&(_, [old, new])| std::cmp::Reverse(old.abs_diff(new)));
    let words: Vec<_> = changed
        .iter()
        .take(MOST_VARIABLES)
        .map(|(name, [old, new])| format!("{name} {old} -> {new}"))
        .collect();
    (!words.is_empty()).then(|| format!("  at the peak: {}", words.join(", ")))
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", printable(line)))?;
        let (all, worse) = (counted(self.compared, "kernel"), self.regressed.len() as u32);
        writeln!(
            f,
            "{all} compared: {} unchanged, {} changed, {worse} worse",
            self.unchanged,
            self.compared - self.unchanged - worse
        )
    }
}
