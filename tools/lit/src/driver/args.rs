//! The driver's command line, and the tests that it chooses.

use super::Test;
use crate::Error;
use regex::Regex;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Run the RUN lines of test files
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "lit", args_override_self = true)]
pub struct Args {
    /// Test files, and directories to search for them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// Rewrite the CHECK lines of the tests that fail on them
    #[arg(long, visible_alias = "update-tests", conflicts_with = "max_failures")]
    pub bless: bool,

    /// Run only the tests whose names match
    #[arg(long, value_name = "REGEX", help_heading = "Choosing")]
    pub filter: Option<Regex>,
    /// Leave out the tests whose names match
    #[arg(long, value_name = "REGEX", help_heading = "Choosing")]
    pub filter_out: Option<Regex>,
    /// Deal the tests into this many shards
    #[arg(long, value_name = "M", requires = "run_shard", help_heading = "Choosing")]
    pub num_shards: Option<NonZeroUsize>,
    /// Run this shard, counting from 1
    #[arg(long, value_name = "N", requires = "num_shards", help_heading = "Choosing")]
    pub run_shard: Option<NonZeroUsize>,
    /// Succeed even if no test is chosen
    #[arg(long, help_heading = "Choosing")]
    pub allow_empty_runs: bool,
    /// List the chosen tests instead of running them
    #[arg(long, help_heading = "Choosing")]
    pub show_tests: bool,

    /// How many tests run at once [default: one for each core]
    #[arg(short = 'j', long, visible_alias = "workers", value_name = "N", help_heading = "Running")]
    pub threads: Option<NonZeroUsize>,
    /// The time that each test may take [default: the suite's limit]
    #[arg(long, value_name = "SECONDS", help_heading = "Running")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// Stop after this many failures
    #[arg(long, value_name = "N", help_heading = "Running")]
    pub max_failures: Option<NonZeroUsize>,
    /// Make a skipped test a failure, as WAVELOOM_NO_SKIP=1 does
    #[arg(long, help_heading = "Running")]
    pub no_skip: bool,
    /// Look for programs in this directory first
    #[arg(long = "path", value_name = "DIR", help_heading = "Running")]
    pub search_path: Vec<PathBuf>,
    /// Set the substitution %{NAME}
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE", help_heading = "Running")]
    #[arg(value_parser = parse_parameter)]
    pub parameters: Vec<(String, String)>,
    /// Keep the directory %T of each test that fails
    #[arg(long, help_heading = "Running")]
    pub keep_temporaries: bool,

    /// Name the tests that pass, too
    #[arg(short, long, help_heading = "Reporting")]
    pub verbose: bool,
    /// Show the commands and output of the tests that pass, too
    #[arg(short = 'a', long, help_heading = "Reporting")]
    pub show_all: bool,
    /// Name only the tests that fail or are blessed
    #[arg(short, long, visible_short_alias = 'q', visible_alias = "quiet", help_heading = "Reporting")]
    pub succinct: bool,
    /// List the slowest tests
    #[arg(long, help_heading = "Reporting")]
    pub time_tests: bool,
    /// Show no progress, even on a terminal
    #[arg(long, help_heading = "Reporting")]
    pub no_progress_bar: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Reporting")]
    pub xunit_xml_output: Option<PathBuf>,
}

fn parse_parameter(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl Args {
    pub(super) fn choose(&self, mut tests: Vec<Test>) -> Result<Vec<Test>, Error> {
        tests.retain(|test| {
            let matches = |regex: &Regex| regex.is_match(test.name());
            self.filter.as_ref().is_none_or(matches) && !self.filter_out.as_ref().is_some_and(matches)
        });
        if tests.is_empty() && !self.allow_empty_runs {
            return Err(Error::new("no test was found"));
        }
        let Some((shard, shards)) = self.run_shard.zip(self.num_shards) else { return Ok(tests) };
        if shard > shards {
            return Err(Error::new(format!("there is no shard {shard} among {shards}")));
        }
        Ok(tests.into_iter().skip(shard.get() - 1).step_by(shards.get()).collect())
    }
}
