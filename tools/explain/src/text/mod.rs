//! Reports for a terminal: the verdict first, then its cause, then what to do.

pub(crate) mod details;
mod layout;
pub(crate) mod values;

use std::cmp::Reverse;
use waveloom_core::diagnostic::counted;

pub(crate) use self::layout::printable;
use self::layout::{Out, WIDTH, clipped};
use crate::names::short_name;
use crate::{Figures, Limit, Need, Peak, Report};

/// In a file of several kernels, so many are explained even if registers hold none back.
const FEWEST_EXPLAINED: usize = 3;
/// The rows of values for a kernel that is alone, and for one among others.
const ROWS: [usize; 2] = [9, 5];

/// Of several kernels, a table and the heaviest. Of one, also its passes and its branches.
pub fn text(reports: &[Report]) -> String {
    let mut out = Out::default();
    if let [report] = reports {
        kernel(&mut out, report, ROWS[0]);
        details::passes(&mut out, report);
        details::branches(&mut out, report);
        return out.0;
    }
    let reports = heaviest_first(reports);
    overview(&mut out, &reports);
    let count = reports.iter().filter(|report| report.is_held_back()).count().max(FEWEST_EXPLAINED);
    for report in reports.iter().take(count) {
        out.line("-".repeat(WIDTH));
        kernel(&mut out, report, ROWS[1]);
        out.line("");
    }
    out.line("--kernel NAME explains any one kernel, with its passes and its branches.");
    out.0
}

pub(crate) fn heaviest_first(reports: &[Report]) -> Vec<&Report> {
    let mut sorted: Vec<&Report> = reports.iter().collect();
    sorted.sort_by_key(|it| Reverse((it.is_held_back(), it.figures.vgpr_spills, it.figures.vgprs)));
    sorted
}

/// `file:line` without the file's directories.
fn short(location: &str) -> &str {
    let name = location.rsplit('/').next().unwrap_or(location);
    // That of text which clang made is `<LLVM IR of dir/file>`.
    if location.starts_with('<') && name.len() < location.len() { location } else { name }
}

/// `line N` for a location in the file that a sentence is about, and otherwise the location.
fn short_beside(location: &str, file: Option<&str>) -> String {
    let line = file.and_then(|file| location.strip_prefix(file)?.strip_prefix(':'));
    line.map_or_else(|| short(location).to_owned(), |line| format!("line {line}"))
}

pub(crate) fn waves_of(report: &Report, count: u32) -> String {
    counted(count, if report.is_ptx() { "warp" } else { "wave" })
}

pub(crate) fn register_noun(report: &Report) -> &'static str {
    if report.is_ptx() { "register" } else { "vector register" }
}

fn limit_words(report: &Report, limit: Limit) -> &'static str {
    match (limit, report.is_ptx()) {
        (Limit::Vgprs, false) => "VGPRs",
        (Limit::Vgprs, true) => "registers",
        (Limit::Sgprs, _) => "SGPRs",
        (Limit::Lds, false) => "LDS",
        (Limit::Lds, true) => "shared memory",
        (Limit::GroupSize, _) => "the group size",
        (Limit::MaxWaves, _) => "its own max_waves",
        (Limit::Hardware, _) => "nothing",
        (Limit::Unknown, _) => "unknown",
    }
}

fn overview(out: &mut Out, reports: &[&Report]) {
    let Some(first) = reports.first() else { return };
    let held_back = reports.iter().filter(|report| report.is_held_back()).count();
    out.line(format!("{} kernels for {}; registers hold back {held_back}", reports.len(), first.target));
    out.line("");
    let mut rows = vec![
        match first.is_ptx() {
            true => ["Kernel", "Registers", "", "Shared", "Stack", "Spills", "Warps", "Limited by"],
            false => ["Kernel", "VGPRs", "SGPRs", "LDS", "Scratch", "Spills", "Waves", "Limited by"],
        }
        .map(String::from),
    ];
    rows.extend(reports.iter().map(|report| {
        let it = &report.figures;
        let next = report.occupancy.next_wave.iter().flat_map(|next| next.needs.first());
        let distance: String = next.map(|need| format!(", {} over", need.fewer)).collect();
        [
            clipped(&short_name(&report.kernel), 34),
            it.vgprs.to_string(),
            if report.is_ptx() { String::new() } else { it.sgprs.to_string() },
            it.lds_bytes.to_string(),
            it.scratch_bytes.to_string(),
            it.vgpr_spills.saturating_add(it.sgpr_spills).to_string(),
            it.waves.map_or("?".into(), |waves| waves.to_string()),
            format!("{}{distance}", limit_words(report, report.occupancy.limited_by)),
        ]
    }));
    Out::aligned(&rows, [false, true, true, true, true, true, true, false])
        .iter()
        .for_each(|row| out.line(row));
    out.line("");
}

/// How many waves fit, and what keeps more out.
pub(crate) fn verdict(report: &Report) -> String {
    let Some((waves, most)) = report.figures.waves.zip(report.occupancy.most_waves) else {
        return format!("for {}", report.target);
    };
    let needs = report.occupancy.next_wave.iter().flat_map(|next| &next.needs);
    let limits: Vec<_> = needs.map(|need| limit_words(report, need.resource)).collect();
    let limit = match report.occupancy.limited_by {
        Limit::Hardware => String::new(),
        limit if limits.is_empty() => format!(", limited by {}", limit_words(report, limit)),
        _ => format!(", limited by {}", limits.join(" and ")),
    };
    let unit = if report.is_ptx() { "scheduler" } else { "SIMD" };
    format!("{waves} of {} per {unit} on {}{limit}", waves_of(report, most), report.target)
}

/// The figures, and how far off the next wave is.
pub(crate) fn figure_lines(report: &Report) -> Vec<String> {
    let Figures { vgprs, agprs, sgprs, lds_bytes, scratch_bytes, vgpr_spills, sgpr_spills, .. } =
        report.figures;
    let bytes =
        |count, what| if count == 0 { format!("no {what}") } else { format!("{count} bytes of {what}") };
    let mut parts = match report.is_ptx() {
        true => vec![
            format!("{}{}", if report.figures.estimated { "about " } else { "" }, counted(vgprs, "register")),
            bytes(lds_bytes, "shared memory"),
            bytes(scratch_bytes, "stack"),
        ],
        false => vec![
            counted(vgprs, "VGPR") + &if agprs > 0 { format!(" ({agprs} are AGPRs)") } else { String::new() },
            counted(sgprs, "SGPR"),
            bytes(lds_bytes, "LDS"),
            bytes(scratch_bytes, "scratch"),
        ],
    };
    match (vgpr_spills, sgpr_spills) {
        _ if report.figures.estimated => {}
        (0, 0) => parts.push("no spills".into()),
        (words, _) if report.is_ptx() => parts.push(format!("{} bytes of spill stores", 4 * words)),
        (0, _) => parts.push(counted(sgpr_spills, "scalar spill")),
        (_, 0) => parts.push(counted(vgpr_spills, "vector spill")),
        _ => parts.push(format!("{vgpr_spills} vector and {sgpr_spills} scalar spills")),
    }
    parts.extend(report.figures.waves.map(|_| counted(report.figures.instructions, "instruction")));
    let mut lines = vec![parts.join(", ")];
    let groups = format!("groups of {}", report.figures.group_size);
    if let Some(next) = &report.occupancy.next_wave {
        let need = |&Need { resource, at_most, fewer }: &Need| {
            let unit = if resource == Limit::Lds { "bytes of " } else { "" };
            format!("{at_most} {unit}{} ({fewer} fewer)", limit_words(report, resource))
        };
        let needs: Vec<_> = next.needs.iter().map(need).collect();
        let needs_groups = report.is_ptx() || next.needs.iter().any(|need| need.resource == Limit::Lds);
        let with = if needs_groups { format!(", in {groups}") } else { String::new() };
        let verb = if next.waves == 1 { "needs" } else { "need" };
        lines.push(format!("{} {verb} at most {}{with}", waves_of(report, next.waves), needs.join(" and ")));
    } else if report.occupancy.limited_by == Limit::GroupSize {
        lines.push(format!("Whole {groups} do not fill the other slots"));
    }
    lines
}

/// How the peak comes to the kernel's count.
pub(crate) fn balance(report: &Report) -> String {
    let shares = report.besides_peak.iter().map(|share| {
        format!(" {} {} {}", if share.registers < 0 { '-' } else { '+' }, share.registers.abs(), share.reason)
    });
    let all = counted(report.figures.vgprs, if report.is_ptx() { "register" } else { "VGPR" });
    let shares: String = shares.collect();
    let at = if report.demand.is_some() { "after spilling" } else { "at the peak" };
    format!("{all} = {} live {at}{shares}", report.peak.registers)
}

pub(crate) fn when(is_before_spilling: bool) -> &'static str {
    if is_before_spilling { " before spilling" } else { "" }
}

/// The scalar peak, if scalar registers cost a wave or spill; and when it is taken.
pub(crate) fn telling_scalars(report: &Report) -> Option<(&Peak, &'static str)> {
    let (peak, spills) = (report.scalar_peak.as_ref()?, report.figures.sgpr_spills > 0);
    (spills || report.occupancy.limited_by == Limit::Sgprs)
        .then(|| (peak, when(spills && !report.passes.is_empty())))
}

fn kernel(out: &mut Out, report: &Report, rows: usize) {
    let verdict = verdict(report);
    if report.demangled.chars().count() + verdict.len() + 2 <= WIDTH {
        out.line(format!("{}: {verdict}", report.demangled));
    } else {
        out.sentence(0, format!("{}:", report.demangled));
        out.sentence(2, verdict);
    }
    figure_lines(report).iter().chain(&report.notes).for_each(|line| out.sentence(2, line));
    if report.figures.waves.is_none() {
        return;
    }
    let (scalars, is_scalar_bound) = (telling_scalars(report), report.occupancy.limited_by == Limit::Sgprs);
    if let Some((peak, when)) = scalars.filter(|_| is_scalar_bound) {
        values::peak(out, peak, "scalar register", when, rows.min(ROWS[1]));
    }
    let noun = register_noun(report);
    let when = when(report.demand.is_some());
    values::peak(out, report.cause(), noun, when, if is_scalar_bound { rows.min(ROWS[1]) } else { rows });
    out.line("");
    if !report.figures.estimated {
        out.sentence(2, balance(report));
    }
    if let Some(jump) = details::largest_rise(report) {
        out.sentence(2, jump);
    }
    if !report.advice.is_empty() || !report.tried.is_empty() {
        out.heading("Advice, tested by compiling again");
        report.advice.iter().for_each(|advice| out.sentence(2, &advice.text));
        if !report.tried.is_empty() {
            out.sentence(2, format!("No wave is gained by {}", report.tried.join(", ")));
        }
    }
    if let Some((peak, when)) = scalars.filter(|_| !is_scalar_bound && rows == ROWS[0]) {
        values::peak(out, peak, "scalar register", when, ROWS[1]);
    }
}
