//! Merging the checks of rules into one decision tree for each opcode.
//!
//! A switch takes the leading rules that all check its subject, and falls through to the tree for the rest. That
//! keeps the rules' order and never repeats one for a subject that it does not check, so the size stays linear.

use std::collections::BTreeMap;

use waveloom_core::Opcode;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::{Decision, Subject};

use super::append;
use super::pattern::Checks;

/// A rule with the checks that are still to be made.
#[derive(Clone)]
pub(super) struct Row {
    pub opcode: Opcode,
    pub checks: Checks,
    pub rule: u32,
}

/// The rules that the table has already are tried after these.
pub(super) fn build(rows: Vec<Row>, table: &mut RuleTable) {
    let mut by_opcode: BTreeMap<Opcode, Vec<Row>> = BTreeMap::new();
    table.opcodes().for_each(|opcode| drop(by_opcode.insert(opcode, Vec::new())));
    let earlier = std::mem::take(&mut table.roots);
    let earlier: BTreeMap<Opcode, u32> = earlier.iter().flatten().copied().collect();
    rows.into_iter().for_each(|row| by_opcode.entry(row.opcode).or_default().push(row));
    let mut roots = vec![None; (2 * by_opcode.len() + 1).next_power_of_two()];
    let fail = append(&mut table.decisions, [Decision::Fail]).0;
    for (opcode, rows) in by_opcode {
        let start = RuleTable::slot(opcode, roots.len());
        let slot = (start..roots.len()).chain(0..start).find(|&slot| roots[slot].is_none());
        roots[slot.expect("half of the slots stay free")] =
            Some((opcode, decide(&rows, earlier.get(&opcode).copied().unwrap_or(fail), table)));
    }
    table.roots = roots.into();
}

/// The decision that tries these rules in order, and then goes to `fail`.
fn decide(mut rows: &[Row], fail: u32, table: &mut RuleTable) -> u32 {
    // Runs of rules that share a decision. They are built from the last, since each falls through to the next.
    let mut runs = Vec::new();
    while let Some(first) = rows.first() {
        let subject = first.checks.first().map(|check| check.0);
        let count = subject.map_or(1, |it| rows.iter().take_while(|row| position(row, it).is_some()).count());
        runs.push((subject, &rows[..count]));
        rows = &rows[count..];
    }
    runs.into_iter().rfold(fail, |otherwise, (subject, taken)| {
        let Some(subject) = subject else {
            return append(&mut table.decisions, [Decision::Accept { rule: taken[0].rule, otherwise }]).0;
        };
        let mut by_key: BTreeMap<u64, Vec<Row>> = BTreeMap::new();
        for mut row in taken.iter().cloned() {
            let (_, keys) = row.checks.remove(position(&row, subject).expect("the row checks the subject"));
            keys.into_iter().for_each(|key| by_key.entry(key).or_default().push(row.clone()));
        }
        let cases: Vec<_> =
            by_key.into_iter().map(|(key, rows)| (key, decide(&rows, otherwise, table))).collect();
        let switch = Decision::Switch { subject, cases: append(&mut table.cases, cases), otherwise };
        append(&mut table.decisions, [switch]).0
    })
}

fn position(row: &Row, subject: Subject) -> Option<usize> {
    row.checks.iter().position(|check| check.0 == subject)
}
