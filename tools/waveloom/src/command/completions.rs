//! `waveloom completions`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use waveloom_core::pass::Registry;
use waveloom_lit::filecheck::Invocation;
use waveloom_regalloc::allocators;

use super::{Outcome, files, opt};
use crate::targets;

/// Print a script that completes subcommands, options and their values in a shell
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

/// The script is for the name that the program was started by, which may be that of a [`Tool`](super::Tool).
#[inline(never)]
pub fn run(command: Command, passes: &Registry, args: &Args) -> Outcome {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let name =
        program.file_name().map_or(command.get_name().into(), |name| name.to_string_lossy()).into_owned();
    let mut command = spelt_out(command.bin_name(&name), passes);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    Ok(files::print(&script)?)
}

/// Adds what the program accepts without telling `clap`, to start sooner or to word its own errors.
fn spelt_out(command: Command, passes: &Registry) -> Command {
    let mut command = command
        .mut_subcommand("opt", |command| command.args(opt::pass_options(passes)))
        .mut_subcommand("filecheck", |_| Invocation::command().name("filecheck"));
    // A subcommand has no options until it is built.
    command.build();
    command.mut_subcommands(|command| command.mut_args(|option| with_values(option, passes)))
}

fn with_values(option: Arg, passes: &Registry) -> Arg {
    let values: Vec<&str> = match option.get_long() {
        Some("target") => targets::names().collect(),
        Some("regalloc") => passes.plugins(allocators::OPTION).map(|allocator| allocator.name).collect(),
        Some("disable-pass" | "mlir-print-ir-before" | "mlir-print-ir-after") => {
            passes.iter().map(|pass| pass.name).collect()
        }
        _ => return option,
    };
    option.value_parser(PossibleValuesParser::new(values))
}
