//! `waveloom completions`.

use std::path::PathBuf;

use clap_complete::Shell;

use super::{Outcome, files};

/// Print a script that completes subcommands and options in a shell
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

/// The script is for the name that the program was started by, which may be that of a [`Tool`](super::Tool).
pub fn run(mut command: clap::Command, args: &Args) -> Outcome {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let name =
        program.file_name().map_or(command.get_name().into(), |name| name.to_string_lossy()).into_owned();
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    Ok(files::print(&script)?)
}
