//! What follows the first screen: the passes and the branches.

use super::{Out, short, short_beside};
use crate::names::is_meaningful;
use crate::{Branch, Link, Reason, Report, Stage};
use waveloom_core::diagnostic::counted;

/// The most lines of source whose divergent branches are explained.
const MOST_BRANCHES: usize = 12;
/// A longer chain shows its start and its source.
const MOST_LINKS: usize = 5;

/// The first stage at which the kernel has all its code: until a call is inlined, its callee does not count.
fn first_whole(passes: &[Stage]) -> usize {
    let grows = |&at: &usize| {
        passes[at].pass.starts_with("inline") && passes[at].instructions != passes[at - 1].instructions
    };
    (1..passes.len()).rfind(grows).unwrap_or(0)
}

/// The position of the pass that raised vector pressure most, and by how much.
pub(crate) fn steepest(passes: &[Stage]) -> Option<(usize, u32)> {
    let rise =
        |at: usize| Some((at, passes[at].vector_pressure?.checked_sub(passes[at - 1].vector_pressure?)?));
    (first_whole(passes) + 1..passes.len())
        .rev()
        .filter_map(rise)
        .max_by_key(|&(_, rise)| rise)
        .filter(|&(_, rise)| rise > 0)
}

pub(crate) fn largest_rise(report: &Report) -> Option<String> {
    let first = first_whole(&report.passes);
    let (peak, inlined) =
        (report.passes.get(first)?.vector_pressure?, if first > 0 { " once inlined" } else { "" });
    let input = format!("{peak}{inlined}");
    Some(match steepest(&report.passes) {
        Some((at, rise)) => {
            format!("The input's peak is {input}; the largest rise is {rise}, in {}", report.passes[at].pass)
        }
        None => format!("The input's peak is {input}, and no pass raises it"),
    })
}

pub(super) fn passes(out: &mut Out, report: &Report) {
    if report.passes.is_empty() {
        return;
    }
    out.heading("Pressure after each pass that changes a count");
    let counts =
        |it: &Stage| [it.vector_pressure, Some(it.scalar_pressure), Some(it.instructions), Some(it.branches)];
    let (vector, scalar) = if report.is_ptx() { ("Registers", "") } else { ("Vector", "Scalar") };
    let mut rows = vec![["Pass", vector, "", scalar, "Instructions", "Branches", ""].map(String::from)];
    let steepest = steepest(&report.passes).map(|(at, _)| at);
    for (at, stage) in report.passes.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| &report.passes[at]);
        if before.is_some_and(|before| counts(before) == counts(stage)) {
            continue;
        }
        let pressures = before.and_then(|before| before.vector_pressure).zip(stage.vector_pressure);
        let change = pressures
            .filter(|(old, new)| old != new)
            .map(|(old, new)| format!("{:+}", i64::from(new) - i64::from(old)));
        let [vector, scalar, instructions, branches] =
            counts(stage).map(|it| it.map(|it| it.to_string()).unwrap_or_default());
        let scalar = if report.is_ptx() { String::new() } else { scalar };
        let mark = if steepest == Some(at) { "<- largest rise" } else { "" };
        rows.push([
            stage.pass.clone(),
            vector,
            change.unwrap_or_default(),
            scalar,
            instructions,
            branches,
            mark.into(),
        ]);
    }
    Out::aligned(&rows, [false, true, true, true, true, true, false]).iter().for_each(|row| out.line(row));
}

/// The branches of one kind by their lines, in the order in which those first come.
pub(crate) fn by_line(report: &Report, divergent: bool) -> Vec<(&Branch, u32)> {
    let (mut lines, mut positions) = (Vec::new(), rustc_hash::FxHashMap::default());
    for branch in report.branches.iter().filter(|branch| branch.divergent == divergent) {
        let position = *positions.entry(&branch.place.location).or_insert(lines.len());
        if position == lines.len() {
            lines.push((branch, 0));
        }
        lines[position].1 += 1;
    }
    lines
}

/// Each link follows from the next. Nameless links are left out where they add no line.
pub(crate) fn chain_words(branch: &Branch) -> String {
    let name = |link: &Link| link.variable.clone().filter(|it| is_meaningful(it));
    let says_something = |&(at, link): &(usize, &Link)| {
        let next = branch.chain.get(at + 1).filter(|_| link.because == Reason::Operand);
        next.is_none_or(|next| {
            next.location != link.location || name(link).is_some() && name(link) != name(next)
        })
    };

    let words = |(_, link): (usize, &Link)| {
        let place = short_beside(&link.location, branch.place.file.as_deref());
        let (operation, name) = (&link.operation, name(link));
        match (link.because, name.as_ref().unwrap_or(operation)) {
            (Reason::Source, _) if let Some(name) = &name => format!("{name} = {operation} ({place})"),
            (Reason::Source | Reason::Operand, name) => format!("{name} ({place})"),
            (Reason::Join, name) => format!("{name} ({place}), set by the branch on"),
            (Reason::LoopExit, name) => format!("{name} ({place}), after a loop that lanes leave on"),
            (Reason::Omitted, name) => format!("{name} ({place}) <- ..."),
        }
    };
    let mut links: Vec<String> = branch.chain.iter().enumerate().filter(says_something).map(words).collect();
    if links.len() > MOST_LINKS + 1 {
        links.splice(MOST_LINKS - 2..links.len() - 2, ["...".to_owned()]);
    }
    links.join(" <- ").replace(" on <- ", " on ")
}

pub(super) fn branches(out: &mut Out, report: &Report) {
    if report.branches.is_empty() {
        return;
    }
    let (divergent, uniform) = (by_line(report, true), by_line(report, false));
    let total = |lines: &[(&Branch, u32)]| lines.iter().map(|&(_, count)| count).sum::<u32>();
    out.heading(format!("Branches: {} divergent, {} uniform", total(&divergent), total(&uniform)));
    let place = |&(branch, count): &(&Branch, u32)| {
        short(&branch.place.location).to_owned()
            + &if count > 1 { format!(" ({count} times)") } else { String::new() }
    };
    let list = |out: &mut Out, title, lines: &[(&Branch, u32)]| {
        let mut places: Vec<_> = lines.iter().take(MOST_BRANCHES).map(place).collect();
        places.extend(
            (lines.len() > MOST_BRANCHES)
                .then(|| format!("and {}", counted(lines.len() - MOST_BRANCHES, "other"))),
        );
        if !places.is_empty() {
            out.sentence(2, format!("{title}: {}", places.join(", ")));
        }
    };
    let explained =
        divergent.iter().take(MOST_BRANCHES).take_while(|(branch, _)| !branch.chain.is_empty()).count();
    for line @ (branch, _) in &divergent[..explained] {
        let source = branch.place.source.as_ref().map(|source| format!("  | {source}"));
        out.line(format!("  {}{}", place(line), source.unwrap_or_default()));
        out.sentence(6, chain_words(branch));
    }
    list(out, if explained > 0 { "Also divergent" } else { "Divergent" }, &divergent[explained..]);
    list(out, "Uniform", &uniform);
}
