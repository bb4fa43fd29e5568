//! `waveloom prove`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use regex::Regex;
use serde_json::{Value, json};
use waveloom_core::pass::Registry;
use waveloom_core::rewrite::RuleTable;
use waveloom_core::{Context, Diagnostic, Loc};
use waveloom_gen::LoomFile;
use waveloom_prove::{Counterexample, Kind, Options, Report, Table, USUAL_WIDTHS, Verdict, Work};

use super::progress::Progress;
use super::rules::RuleOptions;
use super::{Failure, Outcome, files, firings};

/// Prove rewrite rules with z3, and test those that it cannot decide
#[derive(clap::Args)]
pub struct Args {
    /// The .loom files whose rules to check [default: every rule of this program, and its legalisation]
    #[arg(value_name = "RULES")]
    files: Vec<PathBuf>,
    /// Check only the rules whose `PASS:NAME` matches
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// The widths of integers, such as `1-64,128` [default: 1-3,8,16,32,64,128]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = widths)]
    widths: Vec<(u32, u32)>,
    /// A factor on the solver's limits
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    effort: u32,
    /// How many values to test each case on, if it has floats or is not proved
    #[arg(long, value_name = "N", default_value_t = 1000)]
    samples: u32,
    /// Also fail for each rule that this file, which WAVELOOM_FIRINGS named in a test run, does not have
    #[arg(long, value_name = "FILE")]
    firings: Option<PathBuf>,
    /// Fail unless at least this share of the pure integer rules is proved
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    min_proved: u8,
    /// Print each verdict as JSON
    #[arg(long)]
    json: bool,
    /// How many solvers to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub(super) rules: RuleOptions,
}

const KINDS: [(Kind, &str); 4] = [
    (Kind::Integer, "integer"),
    (Kind::Float, "float"),
    (Kind::Other, "other"),
    (Kind::Legalization, "legalisation"),
];
const VERDICTS: [&str; 5] = ["proved", "tested", "untested", "dead", "wrong"];

fn widths(text: &str) -> Result<(u32, u32), String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first @ 1..), Ok(last @ ..=128)) if first <= last => Ok((first, last)),
        _ => Err("expected a width from 1 to 128, or a range such as 1-64".to_owned()),
    }
}

/// A report, with what only the command knows.
struct Finding {
    report: Report,
    loc: Loc,
    firings: Option<u64>,
}

pub fn run(context: &mut Context, registry: &mut Registry, args: &Args) -> Outcome {
    // The table of each file's rules, with the start of that file.
    let (mut tables, mut starts) = (Vec::new(), Vec::<(&RuleTable, _)>::new());
    for path in &args.files {
        let source = files::read_source(context, path)?.clone();
        for &rules in LoomFile::parse(&source)?.load(context, registry)?.rules {
            tables.push(Table::new(registry, rules));
            starts.push((rules.table, source.clone()));
        }
    }
    if args.files.is_empty() {
        tables = Table::all(context, registry);
    }
    let counts = args.firings.as_deref().map(|path| firings::read(context, path)).transpose()?;
    let is_wanted = |pass: &str, name: &str| {
        args.only.as_ref().is_none_or(|only| only.is_match(&format!("{pass}:{name}")))
    };
    let work = Work::new(context, registry, &tables, args.files.is_empty(), is_wanted);
    if work.job_count() == 0 {
        let reason = if args.only.is_some() { "no rule matches --only" } else { "there is no rule to check" };
        return Err(Diagnostic::error(Loc::UNKNOWN, reason).into());
    }
    let finding = |report: Report| {
        let start = |(table, offset): (&RuleTable, usize)| {
            starts.iter().find(|it| std::ptr::eq(it.0, table)).map(|it| it.1.loc(offset))
        };
        let firings =
            report.origin.and(counts.as_ref()).map(|counts| counts.get(&report.text).copied().unwrap_or(0));
        Finding { loc: report.origin.and_then(start).unwrap_or(Loc::UNKNOWN), firings, report }
    };
    let findings: Vec<Finding> = check(&work, args)?.into_iter().map(finding).collect();
    let text = match args.json {
        true => format!("{:#}\n", Value::from_iter(findings.iter().map(|it| it.json(context)))),
        false => summary(context, &findings),
    };
    files::print(text.as_bytes())?;

    let mut errors: Vec<Diagnostic> = findings.iter().filter_map(Finding::error).collect();
    let integer = || findings.iter().filter(|it| it.report.kind == Kind::Integer);
    let (all, proved) =
        (integer().count(), integer().filter(|it| it.report.verdict == Verdict::Proved).count());
    if 100 * proved < usize::from(args.min_proved) * all {
        let message = format!(
            "only {proved} of {all} integer rules are proved, which is less than {}%",
            args.min_proved
        );
        errors.push(Diagnostic::error(Loc::UNKNOWN, message));
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::Input(errors)) }
}

fn check(work: &Work<'_>, args: &Args) -> Outcome<Vec<Report>> {
    let missing = "'prove' needs the solver z3 on the PATH: most systems have a package of that name";
    let solver = which::which("z3").map_err(|_| Diagnostic::error(Loc::UNKNOWN, missing))?;
    let is_given = |width: &u32| args.widths.iter().any(|&(first, last)| (first..=last).contains(width));
    let widths =
        if args.widths.is_empty() { USUAL_WIDTHS.to_vec() } else { (1..=128).filter(is_given).collect() };
    let options = Options { solver, widths, effort: args.effort, samples: args.samples };
    let pool = super::threads::pool(args.threads, work.job_count())?;
    let progress = Progress::new(work.job_count() as u64, "rules");
    Ok(pool.install(|| work.run(&options, |done| progress.set(done as u64)))?)
}

impl Finding {
    /// The word for its verdict, and the reason.
    fn verdict(&self) -> (&'static str, Option<&str>) {
        match &self.report.verdict {
            Verdict::Proved => (VERDICTS[0], None),
            Verdict::Tested(reason) => (VERDICTS[1], Some(reason)),
            Verdict::Untested(reason) => (VERDICTS[2], Some(reason)),
            Verdict::NeverFires(reason) => (VERDICTS[3], Some(reason)),
            Verdict::Wrong(counterexample) => (VERDICTS[4], Some(&counterexample.fault)),
        }
    }

    fn place(&self, context: &Context) -> Option<String> {
        context.position(self.loc).map(|at| format!("{}:{}:{}", at.file, at.line, at.column))
    }

    fn error(&self) -> Option<Diagnostic> {
        let Report { pass, name, text, kind, verdict, .. } = &self.report;
        let subject = match kind {
            Kind::Legalization => format!("the legalisation of {name}"),
            _ => format!("the rule '{name}' of '{pass}'"),
        };
        let error = |message: String| {
            let error = Diagnostic::error(self.loc, format!("{subject} {message}"));
            if self.loc == Loc::UNKNOWN && !text.is_empty() {
                error.with_note(Loc::UNKNOWN, format!("rule {text}"))
            } else {
                error
            }
        };
        match verdict {
            Verdict::Wrong(Counterexample { fault, inputs, results }) => {
                let inputs = inputs.iter().map(|(name, value)| format!("with {name} = {value}"));
                let results = results
                    .iter()
                    .map(|(before, after)| format!("the result was {before}, and becomes {after}"));
                Some(inputs.chain(results).fold(error(format!("is wrong: {fault}")), |error, note| {
                    error.with_note(Loc::UNKNOWN, note)
                }))
            }
            Verdict::NeverFires(reason) => Some(error(format!("can never fire: {reason}"))),
            _ => (self.firings == Some(0)).then(|| error("fired in no test".to_owned())),
        }
    }

    fn json(&self, context: &Context) -> Value {
        let (Report { pass, name, kind, cases, samples, .. }, (verdict, reason)) =
            (&self.report, self.verdict());
        let kind = KINDS.iter().find(|it| it.0 == *kind).map(|it| it.1);
        let counterexample = match &self.report.verdict {
            Verdict::Wrong(Counterexample { inputs, results, .. }) => json!({
                "inputs": Value::from_iter(inputs.iter().map(|(name, value)| json!({"name": name, "value": value}))),
                "results": Value::from_iter(results.iter().map(|(before, after)| json!({"before": before, "after": after}))),
            }),
            _ => Value::Null,
        };
        json!({
            "pass": pass, "name": name, "location": self.place(context), "kind": kind, "verdict": verdict, "reason": reason,
            "cases": cases, "samples": samples, "firings": self.firings, "counterexample": counterexample,
        })
    }
}

/// A line for each rule that is neither proved nor an error, and then the counts.
fn summary(context: &Context, findings: &[Finding]) -> String {
    let (mut text, mut counts) = (String::new(), BTreeMap::<_, usize>::new());
    for finding in findings {
        let (Report { pass, name, kind, samples, .. }, (verdict, reason)) =
            (&finding.report, finding.verdict());
        *counts.entry((*kind as usize, verdict)).or_default() += 1;
        let how = match finding.report.verdict {
            Verdict::Tested(_) => format!("tested on {samples} values"),
            Verdict::Untested(_) => verdict.to_owned(),
            _ => continue,
        };
        let place = finding.place(context).map(|place| format!("{place}: ")).unwrap_or_default();
        let _ = writeln!(text, "{place}{pass}:{name}: {how}: {}", reason.unwrap_or_default());
    }
    let row = |name: &str, cells: [String; 5]| {
        format!("{name:12}{}\n", cells.map(|cell| format!("{cell:>10}")).concat())
    };
    text += if text.is_empty() { "" } else { "\n" };
    text += &row("", VERDICTS.map(str::to_owned));
    for (kind, name) in KINDS.into_iter().filter(|kind| findings.iter().any(|it| it.report.kind == kind.0)) {
        text += &row(
            name,
            VERDICTS.map(|verdict| counts.get(&(kind as usize, verdict)).unwrap_or(&0).to_string()),
        );
    }
    text
}
