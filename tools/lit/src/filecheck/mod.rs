//! FileCheck: matches a text against the `CHECK` directives of a file, as LLVM's tool of that name does.

mod checker;
mod directive;
mod numeric;
mod options;
mod pattern;
mod posix;
mod report;
mod search;
mod variables;

pub(crate) use directive::Prefixes;
pub use options::{Dump, Invocation, Options};

use crate::Error;
use crate::source::Source;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

/// The variable that holds options for every run.
pub(crate) const OPTIONS_VARIABLE: &str = "FILECHECK_OPTS";

#[derive(pest_derive::Parser)]
#[grammar = "filecheck/check.pest"]
struct Grammar;

/// Match standard input against the CHECK directives of a file
#[derive(Clone, Debug, clap::Parser)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// The file and the options, which `waveloom filecheck --help` lists
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    pub words: Vec<String>,
}

/// Runs the command: failures go to standard error.
#[inline(never)]
pub fn run(args: &Args) -> ExitCode {
    let defaults = std::env::var(OPTIONS_VARIABLE).unwrap_or_default();
    let name = format!("{} filecheck", std::env::args_os().next().unwrap_or_default().display());
    let invocation = match Invocation::of_program(&name, &defaults, &args.words) {
        Ok(invocation) => invocation,
        Err(usage) => return crate::print_usage(&usage),
    };
    let checked = invocation
        .read(Path::new(""), &mut io::stdin())
        .and_then(|(checks, input)| check_sources(&checks, input, &invocation.options, &mut io::stderr()));
    checked.map_or_else(|error| error.exit_status(), |()| ExitCode::SUCCESS)
}

/// Matches `input` against the directives in `checks`.
pub fn check(checks: &str, input: &str, options: &Options) -> Result<(), Error> {
    check_sources(&Source::new("<checks>", checks), Source::new("<input>", input), options, &mut io::sink())
}

impl Invocation {
    /// The checks and the input. Relative paths start from `directory`.
    pub(crate) fn read(&self, directory: &Path, stdin: &mut dyn Read) -> Result<(Source, Source), Error> {
        let mut read = |path: &Path| {
            if path != "-" {
                return Source::read(&directory.join(path));
            }
            let mut bytes = Vec::new();
            stdin.read_to_end(&mut bytes).map_err(|error| Error::io("read", Path::new("<stdin>"), error))?;
            Ok(Source::new("<stdin>", bytes))
        };
        Ok((read(&self.check_file)?, read(&self.input_file)?))
    }
}

/// `notes` takes what `-v` and `--dump-input` ask to see.
pub(crate) fn check_sources(
    checks: &Source,
    mut input: Source,
    options: &Options,
    notes: &mut dyn Write,
) -> Result<(), Error> {
    let implicit: Vec<_> =
        options.implicit_check_not.iter().map(|text| Source::new("--implicit-check-not", &**text)).collect();
    let mut declarations = variables::Declarations::default();
    let variables = variables::Variables::from_command_line(&options.definitions, &mut declarations)?;
    let steps = directive::parse_steps(checks, &implicit, options, &mut declarations)?;
    if input.text.is_empty() && !options.allow_empty {
        return Err(Error::new(format!("`{}` is empty; pass --allow-empty if that is right", input.name)));
    }
    input.text = options.canonical(input.text);
    let mut checker = checker::Checker::new(&input, options, variables);
    let verdict = checker.run(&steps);
    let whole = options.shows_whole_input(verdict.is_ok());
    if whole || options.verbose > 0 {
        let written = notes.write_all(report::annotate(checks, &input, checker.matches, whole).as_bytes());
        return verdict.and(written.map_err(|error| Error::new(format!("cannot print: {error}"))));
    }
    verdict
}
