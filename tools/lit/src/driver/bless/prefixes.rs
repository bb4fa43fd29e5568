//! Decides which prefixes are rewritten, and which of them carries each block of checks.

use super::Run;
use super::pattern::Check;
use crate::Error;
use crate::filecheck::{Options, Prefixes};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The checks that one run needs, by the line of the test file that they precede.
pub type Blocks = BTreeMap<usize, Vec<Check>>;

pub struct Checks<'a> {
    /// The line of the RUN directive.
    pub line: usize,
    pub prefixes: &'a [&'a str],
    pub options: &'a Options,
    pub blocks: Blocks,
}

/// The blocks to insert before each line, with their prefixes.
pub type Insertions<'a> = BTreeMap<usize, Vec<(&'a str, Vec<Check>)>>;

/// The runs that failed, and those that share a prefix with one of these, directly or not.
pub(super) fn stale_runs(runs: &[Run], prefixes: &[Prefixes]) -> Vec<usize> {
    let mut stale: Vec<usize> = (0..runs.len()).filter(|&run| !runs[run].recording.passed).collect();
    let shares = |one: usize, other: usize| {
        prefixes[one].checks.iter().any(|one| prefixes[other].checks.contains(one))
    };
    while let Some(next) =
        (0..runs.len()).find(|run| !stale.contains(run) && stale.iter().any(|&other| shares(*run, other)))
    {
        stale.push(next);
    }
    stale.sort_unstable();
    stale
}

/// Gives each block to the most widely used prefix whose runs all need just that block there.
pub fn share<'a>(runs: &[Checks<'a>]) -> Result<Insertions<'a>, Error> {
    let mut users: Vec<(&str, Vec<usize>)> = Vec::new();
    for &prefix in runs.iter().flat_map(|run| run.prefixes) {
        if users.iter().all(|&(other, _)| other != prefix) {
            users.push((
                prefix,
                (0..runs.len()).filter(|&run| runs[run].prefixes.contains(&prefix)).collect(),
            ));
        }
    }
    users.sort_by_key(|(_, users)| Reverse(users.len()));

    let mut insertions = Insertions::new();
    let mut used = BTreeSet::new();
    for place in runs.iter().flat_map(|run| run.blocks.keys().copied()).collect::<BTreeSet<_>>() {
        let mut needs: Vec<Option<&Vec<Check>>> = runs.iter().map(|run| run.blocks.get(&place)).collect();
        for (prefix, users) in &users {
            if let Some(block) =
                needs[users[0]].filter(|&block| users.iter().all(|&run| needs[run] == Some(block)))
            {
                insertions.entry(place).or_default().push((prefix, block.clone()));
                users.iter().for_each(|&run| needs[run] = None);
                used.insert(*prefix);
            }
        }
        if let Some(run) = needs.iter().position(Option::is_some) {
            let Checks { line, prefixes, .. } = runs[run];
            return Err(Error::new(format!(
                "the FileCheck at line {line} shares `{}` with one that reads other text; give each a prefix of its \
                 own too, with --check-prefixes",
                prefixes.join("` and `")
            )));
        }
    }

    // FileCheck refuses a prefix that has no directive, so one that the others leave nothing to say matches anything.
    let last = insertions.keys().next_back().copied().unwrap_or(usize::MAX);
    for (prefix, users) in &users {
        if !used.contains(prefix) && users.iter().any(|&run| !runs[run].options.allow_unused_prefixes) {
            let anything = Check { suffix: "", pattern: "{{.*}}".into(), is_exact: true };
            insertions.entry(last).or_default().push((prefix, vec![anything]));
        }
    }
    Ok(insertions)
}
