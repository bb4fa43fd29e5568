//! Counting how often each rule fires, across all the commands of a test run.
//!
//! Each command appends a line for each rule that it fired: the count, a tab, and the rule's text.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use waveloom_core::{Context, Result, bail};

use super::{about, files};

/// Names the file. It is a variable, so that it reaches every command of a lit suite.
const VARIABLE: &str = "WAVELOOM_FIRINGS";

pub type Counts = BTreeMap<String, u64>;

static COUNTS: Mutex<Counts> = Mutex::new(Counts::new());

pub fn are_counted() -> bool {
    std::env::var_os(VARIABLE).is_some_and(|path| !path.is_empty())
}

pub fn count(rule: &str) {
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    match counts.get_mut(rule) {
        Some(count) => *count += 1,
        None => drop(counts.insert(rule.to_owned(), 1)),
    }
}

/// One write that appends keeps the lines of commands that run at once apart.
pub fn save() -> Result<()> {
    let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else { return Ok(()) };
    let counts = std::mem::take(&mut *COUNTS.lock().unwrap_or_else(PoisonError::into_inner));
    let lines: String = counts.iter().map(|(rule, count)| format!("{count}\t{rule}\n")).collect();
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(lines.as_bytes())).map_err(|error| about(path.as_ref(), error))
}

/// The sums in such a file.
pub fn read(context: &Context, path: &Path) -> Result<Counts> {
    let (source, mut counts, mut offset) = (files::read_source(context, path)?, Counts::new(), 0);
    for line in source.text.split_inclusive('\n') {
        let entry = line.trim_end().split_once('\t');
        let Some((Ok(count), rule)) = entry.map(|(count, rule)| (count.parse::<u64>(), rule)) else {
            bail!(source.loc(offset), "expected a count, a tab and a rule, as {VARIABLE} records them");
        };
        let sum = counts.entry(rule.to_owned()).or_default();
        *sum = sum.saturating_add(count);
        offset += line.len();
    }
    Ok(counts)
}
