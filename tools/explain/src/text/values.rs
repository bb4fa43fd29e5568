//! The values of a peak, as the few rows that say most.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use waveloom_core::diagnostic::counted;

use super::{Out, clipped, short, short_beside};
use crate::history::{FRONT_END, INPUT};
use crate::names::is_meaningful;
use crate::{Peak, Role, Values};

/// Values are worth a row of their own if they take this share of the peak.
const OWN_ROW_SHARE: u32 = 16;
/// A value is said to wait if so many instructions come before its next use.
const LONG_WAIT: u32 = 24;
/// So many of the first rows have their line of source under them.
const ROWS_WITH_SOURCE: usize = 5;

/// Values that are told of together. They stand in the order of their lines.
struct Group<'a>(Vec<&'a Values>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Row {
    pub registers: u32,
    pub name: String,
    pub place: String,
    pub remark: String,
    /// Of its first value.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub location: String,
    pub source: Option<String>,
}

impl Group<'_> {
    fn registers(&self) -> u32 {
        self.0.iter().map(|values| values.registers).sum()
    }

    fn row(&self) -> Row {
        let (first, last) = (self.0[0], self.0[self.0.len() - 1]);
        let is_one = |same: fn(&Values, &Values) -> bool| self.0.iter().all(|other| same(first, other));
        let variable = source_name(first).filter(|_| is_one(|first, other| first.variable == other.variable));
        let place = match (short(&first.place.location), last.place.line) {
            (place, _) if first.place.location == last.place.location => place.to_owned(),
            (place, Some(line)) if first.place.file == last.place.file => format!("{place}-{line}"),
            (place, _) => format!("{place}, {} more", self.0.len() - 1),
        };
        Row {
            registers: self.registers(),
            name: match variable {
                _ if first.address => "(address)".into(),
                Some(name) => name.into(),
                None => format!("({})", first.operation),
            },
            place,
            remark: self.remark(),
            file: first.place.file.clone(),
            line: first.place.line,
            location: first.place.location.clone(),
            source: first.place.source.clone(),
        }
    }

    fn remark(&self) -> String {
        let first = self.0[0];
        let soonest = self.0.iter().filter(|it| it.next_use.is_some()).min_by_key(|it| it.idle_instructions);
        let next_use = soonest
            .and_then(|it| it.next_use.as_deref())
            .map(|location| short_beside(location, first.place.file.as_deref()));
        let waits = soonest.is_some_and(|it| it.idle_instructions >= Some(LONG_WAIT));
        let made = if first.loaded { "loaded" } else { "made" };
        let placed = match first.placed_by {
            None | Some(INPUT) => None,
            Some(FRONT_END) => Some("hoisted by the front end".into()),
            Some(pass) => Some(format!("put there by {pass}")),
        };
        let remark = match (first.role, placed, next_use) {
            (Role::PassesThrough, Some(placed), _) => format!("only passes through; {placed}"),
            (Role::PassesThrough, None, Some(next)) => format!("only passes through the loop, to {next}"),
            (Role::PassesThrough, None, None) => "only passes through the loop".into(),
            (Role::Invariant, Some(placed), _) => format!("invariant; {placed}"),
            (Role::Invariant, None, Some(next)) => format!("invariant, read at {next}"),
            (Role::Invariant, None, None) => "invariant".into(),
            (Role::Carried, ..) => "carried round the loop".into(),
            (Role::Local, _, Some(next)) if waits => format!("{made} early, not read until {next}"),
            (Role::Local, _, Some(next)) => format!("{made} for {next}"),
            (Role::Local, _, None) => "never read".into(),
        };
        if first.uniform { format!("uniform; {remark}") } else { remark }
    }
}

fn source_name(values: &Values) -> Option<&str> {
    values.variable.as_deref().filter(|name| is_meaningful(name))
}

/// Small groups are joined by their variable and then by their instruction, since unrolled code and IR without
/// debug information have a line for each register. The largest row comes first.
pub(crate) fn rows(peak: &Peak) -> Vec<Row> {
    let is_small = |group: &Group<'_>| group.registers() * OWN_ROW_SHARE < peak.registers;
    let groups = peak.values.iter().map(|values| Group(vec![values])).collect();
    let groups = joined(groups, |group| source_name(group.0[0]));
    let mut groups =
        joined(groups, |group| is_small(group).then(|| (&group.0[0].operation, &group.0[0].place.file)));
    for group in &mut groups {
        group
            .0
            .sort_by_key(|it| (&it.place.file, it.place.line, it.place.location.len(), &it.place.location));
    }
    groups.sort_by_key(|group| Reverse(group.registers()));
    groups.iter().map(Group::row).collect()
}

/// Joins the groups that have the same traits and the same key. One without a key stays as it is.
fn joined<'a, K: Ord>(groups: Vec<Group<'a>>, key: impl Fn(&Group<'a>) -> Option<K>) -> Vec<Group<'a>> {
    let (mut all, mut positions) = (Vec::<Group<'a>>::new(), BTreeMap::new());
    for group in groups {
        let position =
            key(&group).map(|key| *positions.entry((key, group.0[0].traits())).or_insert(all.len()));
        match position.and_then(|position| all.get_mut(position)) {
            Some(earlier) => earlier.0.extend(group.0),
            None => all.push(group),
        }
    }
    all
}

/// How many registers are live, and where.
pub(crate) fn headline(peak: &Peak, noun: &str, when: &str) -> String {
    let function = peak.place.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    let around = peak.inside.as_ref().map(|it| {
        let depth = if it.depth > 1 { format!(" ({} deep)", it.depth) } else { String::new() };
        format!(", in the loop of {}{depth}", short(&it.location))
    });
    let (count, at) = (counted(peak.registers, noun), short(&peak.place.location));
    format!("Peak{when}: {count} live at {at}{function}{}", around.unwrap_or_default())
}

/// The registers of each role, if a loop gives any.
pub(crate) fn roles(peak: &Peak) -> Option<String> {
    let roles = [
        (Role::PassesThrough, "passing through the loop"),
        (Role::Invariant, "invariant in it"),
        (Role::Carried, "carried round it"),
        (Role::Local, "local"),
    ];
    let total = |role| peak.values.iter().filter(|it| it.role == role).map(|it| it.registers).sum::<u32>();
    let mut parts: Vec<_> = roles
        .iter()
        .filter(|it| total(it.0) > 0)
        .map(|&(role, words)| format!("{} {words}", total(role)))
        .collect();
    let the_loop = if peak.inside.is_some() { " the loop" } else { " the next loop" };
    let first = parts.first_mut().filter(|_| total(Role::Local) < peak.registers)?;
    *first = first.trim_end_matches(" it").trim_end_matches(" the loop").to_owned() + the_loop;
    Some(parts.join(", "))
}

/// What scalar registers could hold, if that is much.
pub(crate) fn uniform(peak: &Peak) -> Option<String> {
    let count: u32 = peak.values.iter().filter(|it| it.uniform).map(|it| it.registers).sum();
    let is_much = count > 1 && count * OWN_ROW_SHARE >= peak.registers;
    is_much.then(|| {
        format!("{count} are uniform, but have vector registers since vector instructions make or read them")
    })
}

pub(super) fn peak(out: &mut Out, peak: &Peak, noun: &str, when: &str, most_rows: usize) {
    out.heading(headline(peak, noun, when));
    roles(peak).iter().chain(&uniform(peak)).for_each(|line| out.sentence(2, line));
    let all = rows(peak);
    let (shown, rest) = all.split_at(if all.len() <= most_rows + 1 { all.len() } else { most_rows });
    let cells = |row: &Row| {
        [format!("{:3}", row.registers), clipped(&row.name, 24), row.place.clone(), row.remark.clone()]
    };
    let lines = Out::aligned(&shown.iter().map(cells).collect::<Vec<_>>(), [true, false, false, false]);
    if !lines.is_empty() {
        out.line("");
    }
    for (index, (line, row)) in lines.iter().zip(shown).enumerate() {
        // The remark is what a narrow screen must not lose.
        match line.trim_end().strip_suffix(row.remark.as_str()) {
            Some(start) if line.trim_end().chars().count() > super::WIDTH => {
                out.line(start);
                out.sentence(7, &row.remark);
            }
            _ => out.line(line),
        }
        if let Some(source) = row.source.as_ref().filter(|_| index < ROWS_WITH_SOURCE.min(most_rows / 2 + 1))
        {
            out.line(format!("       | {source}"));
        }
    }
    if !rest.is_empty() {
        let registers: u32 = rest.iter().map(|row| row.registers).sum();
        out.line(format!("  {registers:3}  in {} smaller groups, which --json lists", rest.len()));
    }
}
