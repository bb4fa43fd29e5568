//! FileCheck: matches a text against the `CHECK` directives of a file, as LLVM's tool of that name does.

mod checker;
mod directive;
mod numeric;
mod pattern;
mod posix;
mod report;
mod search;
mod variables;

use crate::source::{Error, Source};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(pest_derive::Parser)]
#[grammar = "filecheck/check.pest"]
struct Grammar;

/// Match standard input against the CHECK directives of a file
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "FileCheck")]
pub struct Args {
    /// The file that holds the directives
    #[arg(value_name = "FILE")]
    pub check_file: PathBuf,
    /// Read the text to check from this file
    #[arg(long, value_name = "FILE")]
    pub input_file: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

/// How directives are found and matched.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The prefixes of the directives to follow [default: CHECK]
    #[arg(long, visible_alias = "check-prefix", value_name = "PREFIX", value_delimiter = ',')]
    pub check_prefixes: Vec<String>,
    /// The prefixes that hide the rest of their line [default: COM,RUN]
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    pub comment_prefixes: Vec<String>,
    /// Accept a prefix that no directive uses
    #[arg(long)]
    pub allow_unused_prefixes: bool,
    /// A pattern that may occur only where a directive matches it
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub implicit_check_not: Vec<String>,
    /// Define a string variable, or with #NAME=EXPRESSION a numeric one
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    pub definitions: Vec<String>,
    /// Make every directive but NOT match a whole line
    #[arg(long)]
    pub match_full_lines: bool,
    /// Match spaces and tabs exactly
    #[arg(long)]
    pub strict_whitespace: bool,
    /// Match letters in either case
    #[arg(long)]
    pub ignore_case: bool,
    /// At each LABEL, forget the variables whose names do not start with $
    #[arg(long)]
    pub enable_var_scope: bool,
    /// Accept an empty input
    #[arg(long)]
    pub allow_empty: bool,
}

impl Options {
    /// Makes each run of spaces and tabs one space, unless whitespace is strict.
    fn canonical(&self, text: &str) -> String {
        let mut result = String::with_capacity(text.len());
        for character in text.chars() {
            if self.strict_whitespace || !matches!(character, ' ' | '\t') {
                result.push(character);
            } else if !result.ends_with(' ') {
                result.push(' ');
            }
        }
        result
    }
}

/// Runs the command: failures go to standard error.
pub fn run(args: &Args) -> ExitCode {
    match check_files(args, Path::new(""), &mut std::io::stdin()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Matches `input` against the directives in `checks`.
pub fn check(checks: &str, input: &str, options: &Options) -> Result<(), Error> {
    check_sources(
        &Source::new("<checks>", checks.as_bytes()),
        Source::new("<input>", input.as_bytes()),
        options,
    )
}

/// Does the command's work, taking relative paths from `directory`.
pub(crate) fn check_files(args: &Args, directory: &Path, stdin: &mut dyn Read) -> Result<(), Error> {
    let checks = Source::read(&directory.join(&args.check_file))?;
    let input = match args.input_file.as_deref().filter(|&path| path != "-") {
        Some(path) => Source::read(&directory.join(path))?,
        None => {
            let mut bytes = Vec::new();
            stdin.read_to_end(&mut bytes).map_err(|error| Error::io("read", Path::new("<stdin>"), error))?;
            Source::new("<stdin>", &bytes)
        }
    };
    check_sources(&checks, input, &args.options)
}

fn check_sources(checks: &Source, mut input: Source, options: &Options) -> Result<(), Error> {
    let implicit: Vec<_> = options
        .implicit_check_not
        .iter()
        .map(|text| Source::new("--implicit-check-not", text.as_bytes()))
        .collect();
    let mut declarations = variables::Declarations::default();
    let variables = variables::Variables::from_command_line(&options.definitions, &mut declarations)?;
    let steps = directive::parse_steps(checks, &implicit, options, &mut declarations)?;
    if input.text.is_empty() && !options.allow_empty {
        return Err(Error::new(format!("`{}` is empty; pass --allow-empty if that is right", input.name)));
    }
    input.text = options.canonical(&input.text);
    checker::Checker::new(&input, options, variables).run(&steps)
}
