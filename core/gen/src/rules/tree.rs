//! Merging the checks of rules into one decision tree for each opcode.
//!
//! A switch takes the leading rules that all check its subject, and falls through to the tree for the rest. That
//! keeps the rules' order and never repeats one for a subject that it does not check, so the size stays linear.

use std::collections::BTreeMap;

use waveloom_core::Opcode;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::{Decision, Subject};

use super::append;

/// A rule with the checks that are still to be made.
#[derive(Clone)]
pub(super) struct Row {
    pub opcode: Opcode,
    pub checks: Vec<(Subject, Vec<u64>)>,
    pub rule: u32,
}

pub(super) fn build(rows: Vec<Row>, table: &mut RuleTable) {
    let mut by_opcode: BTreeMap<Opcode, Vec<Row>> = BTreeMap::new();
    rows.into_iter().for_each(|row| by_opcode.entry(row.opcode).or_default().push(row));
    let mut roots = vec![None; (2 * by_opcode.len() + 1).next_power_of_two()];
    let fail = append(&mut table.decisions, [Decision::Fail]).0;
    for (opcode, rows) in by_opcode {
        let start = RuleTable::slot(opcode, roots.len());
        let slot = (start..roots.len()).chain(0..start).find(|&slot| roots[slot].is_none());
        roots[slot.expect("half of the slots stay free")] = Some((opcode, decide(&rows, fail, table)));
    }
    table.roots = roots.into();
}

/// The decision that tries these rules in order, and then goes to `fail`.
fn decide(rows: &[Row], fail: u32, table: &mut RuleTable) -> u32 {
    let Some(first) = rows.first() else { return fail };
    let decision = match first.checks.first() {
        None => Decision::Accept { rule: first.rule, otherwise: decide(&rows[1..], fail, table) },
        Some(&(subject, _)) => {
            let position = |row: &Row| row.checks.iter().position(|check| check.0 == subject);
            let (taken, rest) = rows.split_at(rows.iter().take_while(|row| position(row).is_some()).count());
            let otherwise = decide(rest, fail, table);
            let mut by_key: BTreeMap<u64, Vec<Row>> = BTreeMap::new();
            for mut row in taken.iter().cloned() {
                let (_, keys) = row.checks.remove(position(&row).expect("the row checks the subject"));
                keys.into_iter().for_each(|key| by_key.entry(key).or_default().push(row.clone()));
            }
            let cases: Vec<_> =
                by_key.into_iter().map(|(key, rows)| (key, decide(&rows, otherwise, table))).collect();
            Decision::Switch { subject, cases: append(&mut table.cases, cases), otherwise }
        }
    };
    append(&mut table.decisions, [decision]).0
}
