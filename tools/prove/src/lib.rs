//! The prover: whether each rewrite rule keeps the meaning of what it rewrites. docs/prove.md says what that covers.
//!
//! `rules` reads a table back as patterns, and gives each its types. Each such instance is a `claim`, written as a
//! [`Program`] of terms. The `judge` runs that on values from `sample`, and has `smt` put it to z3. `machine` states what
//! instructions compute, and `legalization` makes claims of what the DAG builder does to one op.

mod claim;
mod judge;
mod legalization;
mod machine;
mod program;
mod rules;
mod sample;
mod smt;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use waveloom_core::pass::Registry;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::{Context, Result, Type};

use self::judge::Judge;
use self::legalization::Operation;
pub use self::machine::{Instruction, Meanings};
pub use self::program::{Id, Outcome, Program, Role};
use self::rules::Rows;
pub use self::rules::Table;
pub use self::sample::sample;
pub use self::smt::{Answer, Encoder, Precision, Query, Solver};

/// The widths that integers are tried at, beside those that a rule names.
pub const USUAL_WIDTHS: &[u32] = &[1, 2, 3, 8, 16, 32, 64, 128];

/// How many jobs share one solver. They are always the same ones, so no verdict depends on the threads.
const BATCH: usize = 8;

#[derive(Clone, Debug)]
pub struct Options {
    /// The path of z3.
    pub solver: PathBuf,
    /// Each from 1 to 128.
    pub widths: Vec<u32>,
    /// A factor on the solver's limits, at least 1.
    pub effort: u32,
    /// How many values each case is tested on, if it has floats or is not proved.
    pub samples: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A pure rule that matches integers or booleans.
    Integer,
    /// A pure rule that always matches a float.
    Float,
    /// A rule about effects, other lanes, the launch or addresses, or on ops of which nothing is known.
    Other,
    /// What the DAG builder makes of one op at one width.
    Legalization,
}

/// The texts are reasons.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    /// It is not proved in every case, but samples found nothing wrong in the others.
    Tested(String),
    Untested(String),
    NeverFires(String),
    Wrong(Counterexample),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub fault: String,
    /// Names with their values.
    pub inputs: Vec<(String, String)>,
    /// Each before and after.
    pub results: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub pass: &'static str,
    pub name: String,
    /// A rule's line of its table's text.
    pub text: String,
    /// A rule's table, and where its name stands in its file.
    pub origin: Option<(&'static RuleTable, usize)>,
    pub kind: Kind,
    pub verdict: Verdict,
    /// How many orders of operands and choices of types were weighed, and on how many values in all.
    pub cases: usize,
    pub samples: u64,
}

/// What there is to check.
pub struct Work<'a> {
    context: &'a Context,
    registry: &'a Registry,
    rows: Vec<Rows<'a>>,
    jobs: Vec<Job>,
}

#[derive(Clone, Copy)]
enum Job {
    /// A table, and an entry of it.
    Rule(usize, usize),
    Legalization(Operation),
}

impl<'a> Work<'a> {
    /// The rules of these tables, and if `legalizes` what the DAG builder does to each integer op. `is_wanted` gets the
    /// name of a pass, and of a rule or an op.
    pub fn new(
        context: &'a Context,
        registry: &'a Registry,
        tables: &'a [Table],
        legalizes: bool,
        is_wanted: impl Fn(&str, &str) -> bool,
    ) -> Work<'a> {
        let (rows, mut jobs) = (Vec::from_iter(tables.iter().map(Rows::of)), Vec::new());
        for (index, (own, table)) in rows.iter().zip(tables).enumerate() {
            jobs.extend(
                own.rules()
                    .filter(|&rule| is_wanted(table.pass, own.name(rule)))
                    .map(|rule| Job::Rule(index, rule)),
            );
        }
        let operations = Operation::all(context)
            .into_iter()
            .filter(|it| legalizes && is_wanted(legalization::PASS, &it.name(context)));
        jobs.extend(operations.map(Job::Legalization));
        Work { context, registry, rows, jobs }
    }

    pub fn job_count(&self) -> usize {
        self.jobs.len()
    }

    /// Runs on rayon's threads, and tells `progress` how many jobs are done. It fails only if the solver does.
    pub fn run(&self, options: &Options, progress: impl Fn(usize) + Sync) -> Result<Vec<Report>> {
        let (meanings, done) = (Meanings::default(), AtomicUsize::new(0));
        let batch = |jobs: &[Job]| {
            let (mut judge, mut reports) = (Judge::new(self.context, options), Vec::new());
            for &job in jobs {
                match job {
                    Job::Rule(table, rule) => {
                        reports.push(self.rows[table].check(rule, &meanings, &mut judge)?)
                    }
                    Job::Legalization(operation) => {
                        reports.extend(operation.check(self.registry, &mut judge)?)
                    }
                }
                progress(done.fetch_add(1, Ordering::Relaxed) + 1);
            }
            Ok(reports)
        };
        Ok(self
            .jobs
            .par_chunks(BATCH)
            .with_max_len(1)
            .map(batch)
            .collect::<Result<Vec<Vec<Report>>>>()?
            .concat())
    }
}

/// The bits after the point in a float type.
fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::F16 => 10,
        Type::BF16 => 7,
        Type::F32 => 23,
        _ => 52,
    }
}
