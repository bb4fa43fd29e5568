//! FileCheck's command line.

use clap::{ArgAction, Parser};
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  waveloom opt fold.mlir --canonicalize | waveloom filecheck fold.mlir
  waveloom filecheck checks.txt --input-file kernel.s --check-prefixes=CHECK,GFX942";

/// Match standard input against the CHECK directives of a file
#[derive(Clone, Debug, Parser)]
#[command(name = "FileCheck", args_override_self = true, after_help = EXAMPLES)]
pub struct Invocation {
    /// The file that holds the directives
    #[arg(value_name = "FILE")]
    pub check_file: PathBuf,
    /// Read the text to check from this file
    #[arg(long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    pub input_file: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

impl Invocation {
    /// Reads the words after the program's name, which follow `defaults`, the value of `FILECHECK_OPTS`.
    /// As in LLVM's tools, a long option may have one dash.
    pub fn from_words(defaults: &str, words: &[impl AsRef<str>]) -> Result<Invocation, clap::Error> {
        Invocation::of_program("FileCheck", defaults, words)
    }

    /// The same, for a program that help and errors call by this name.
    pub(super) fn of_program(
        name: &str,
        defaults: &str,
        words: &[impl AsRef<str>],
    ) -> Result<Invocation, clap::Error> {
        let mut spelt = vec![name.to_owned()];
        for word in defaults.split_whitespace().chain(words.iter().map(AsRef::as_ref)) {
            let is_pattern = spelt.last().is_some_and(|last| last == "--implicit-check-not");
            spelt.push(match word.as_bytes() {
                b"--v" | b"--vv" => word[1..].into(),
                [b'-', b'a'..=b'z', _, _, ..] if !is_pattern => format!("-{word}"),
                _ => word.into(),
            });
        }
        Invocation::try_parse_from(spelt)
    }
}

/// How directives are found and matched, and how much is shown.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(mut_args = take_optional_truth)]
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
    /// Let neighbouring DAG directives match the same text
    #[arg(long)]
    pub allow_deprecated_dag_overlap: bool,
    /// Show the whole input always, the lines around each failure, or none
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    pub dump_input: Dump,
    /// With `all`, a failure shows the whole input
    #[arg(long, value_name = "LINES", value_parser = ["all", "annotation-full", "annotation", "error"])]
    pub dump_input_filter: Option<String>,
    /// How many lines a failure shows after the one where its search began [default: 5]
    #[arg(long, value_name = "N")]
    pub dump_input_context: Option<usize>,
    /// Show the line that each directive matched
    #[arg(short, action = ArgAction::Count)]
    pub verbose: u8,
    /// Accepted for LLVM's sake: reports are plain text
    #[arg(long)]
    pub color: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Dump {
    Always,
    #[default]
    Fail,
    Never,
}

/// LLVM's flags can be written `--flag=false`, which undoes an earlier one.
fn take_optional_truth(option: clap::Arg) -> clap::Arg {
    if !matches!(option.get_action(), ArgAction::SetTrue) {
        return option;
    }
    let option = option.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    let option = option.default_value("false").default_missing_value("true").hide_default_value(true);
    option.value_parser(clap::builder::BoolishValueParser::new()).hide_possible_values(true)
}

impl Options {
    /// Makes each run of spaces and tabs one space, unless whitespace is strict.
    pub(super) fn canonical(&self, text: String) -> String {
        if self.strict_whitespace {
            return text;
        }
        let mut bytes = text.into_bytes();
        bytes.iter_mut().for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
        bytes.dedup_by(|byte, previous| (*byte == b' ') & (*previous == b' '));
        String::from_utf8(bytes).expect("only spaces and tabs have changed")
    }

    /// Whether the spaces at the ends of a pattern are part of it.
    pub(crate) fn keeps_margins(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }

    pub(super) fn context_lines(&self) -> usize {
        self.dump_input_context.unwrap_or(5)
    }

    pub(super) fn shows_whole_input(&self, passed: bool) -> bool {
        match self.dump_input {
            Dump::Always => true,
            Dump::Fail => !passed && self.dump_input_filter.as_deref() == Some("all"),
            Dump::Never => false,
        }
    }
}
