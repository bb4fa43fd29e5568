//! mlir-opt's habits: one dash or two, `=true` after a switch, and passes as options.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};
use waveloom_core::diagnostic::suggestion;
use waveloom_core::pass::Registry;
use waveloom_core::{Context, Diagnostic, Loc};

use crate::command::{Failure, Outcome};

/// The hidden option that carries a pass's flag through `clap`.
pub(super) const PASS_FLAG: &str = "pass-flag";

fn command() -> Command {
    let mut command = <super::Args as clap::Args>::augment_args(Command::new("opt"));
    command.build();
    command
}

fn long_names(option: &Arg) -> impl Iterator<Item = &str> {
    option.get_long().into_iter().chain(option.get_all_aliases().into_iter().flatten())
}

/// Rewrites the words after `opt` so that `clap` can read them. An option that it does not know may be a pass, which
/// is checked once all passes are registered.
#[inline(never)]
pub fn arrange(words: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let (command, mut words, mut arranged) = (command(), words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let Some(text) = word.to_str().filter(|text| text.len() > 1 && text.starts_with('-')) else {
            arranged.push(word);
            continue;
        };
        if text == "--" {
            return arranged.into_iter().chain([word]).chain(words).collect();
        }
        let (name, value) = name_and_value(text);
        let is_short = |option: &&Arg| option.get_short().is_some_and(|short| name.chars().eq([short]));
        let mut options = command.get_arguments();
        let Some(option) =
            options.find(|option| is_short(option) || long_names(option).any(|long| long == name))
        else {
            // `-DNAME`, `-Idirectory` and `-ofile.mlir`.
            let is_joined = text.starts_with("-D") || text.starts_with("-I");
            let is_output = text.starts_with("-o") && name.contains(['.', '/']);
            arranged.push(if is_joined || is_output { word } else { format!("--{PASS_FLAG}={text}").into() });
            continue;
        };
        let spelt = format!("{}{name}", if is_short(&option) { "-" } else { "--" });
        match (option.get_action().takes_values(), value) {
            (false, None | Some("true" | "1")) => arranged.push(spelt.into()),
            (false, Some("false" | "0")) => {}
            (_, Some(value)) => arranged.push(format!("{spelt}={value}").into()),
            (true, None) => {
                arranged.push(spelt.into());
                arranged.extend(if option.is_require_equals_set() { None } else { words.next() });
            }
        }
    }
    arranged
}

/// A switch for each pass and pipeline, for completions. A name that an option has is left to that.
pub(in crate::command) fn pass_options(registry: &Registry) -> impl Iterator<Item = Arg> {
    let command = command();
    let is_free = move |name: &str| {
        !command.get_arguments().any(|it| it.get_id() == name || long_names(it).any(|long| long == name))
    };
    let passes = registry.iter().map(|pass| (pass.name, pass.summary));
    let steps = passes.chain(registry.pipelines().map(|pipeline| (pipeline.name, pipeline.summary)));
    steps
        .filter(move |(name, _)| is_free(name))
        .map(|(name, summary)| Arg::new(name).long(name).help(summary).action(ArgAction::Count))
}

fn name_and_value(flag: &str) -> (&str, Option<&str>) {
    let flag = flag.strip_prefix("--").or(flag.strip_prefix('-')).unwrap_or(flag);
    flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
}

/// The steps that flags such as `--cse` and `-canonicalize=top-down=true` stand for.
pub(super) fn spec(context: &Context, registry: &Registry, flags: &[String]) -> Outcome<String> {
    let steps = flags.iter().map(|flag| match name_and_value(flag) {
        (name, _) if !registry.names().any(|known| known == name) => {
            Err(unknown(context, registry, flag, name)?)
        }
        (name, None) => Ok(name.to_owned()),
        (name, Some(options)) if options.starts_with('{') => Ok(format!("{name}{options}")),
        (name, Some(options)) => Ok(format!("{name}{{{options}}}")),
    });
    Ok(steps.collect::<Outcome<Vec<_>>>()?.join(","))
}

fn unknown(context: &Context, registry: &Registry, flag: &str, name: &str) -> Outcome<Failure> {
    let command = command();
    let options = command.get_arguments().filter(|option| !option.is_hide_set()).flat_map(long_names);
    let known = options.map(str::to_owned).chain(registry.names().map(str::to_owned));
    let hint = suggestion(name, known).replacen(" '", " '--", 1);
    let source = context.add_source("<command line>", flag.to_owned())?;
    let error = Diagnostic::error(source.loc(0), format!("unknown option or pass '--{name}'{hint}"));
    Ok(Failure::UsageAt(
        error.with_note(Loc::UNKNOWN, "--help lists the options, and --list-passes the passes"),
    ))
}
