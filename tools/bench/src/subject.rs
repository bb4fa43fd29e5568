//! The compiler that a benchmark runs.

use crate::Result;
use std::path::PathBuf;

#[derive(Default, clap::Args)]
pub struct Subject {
    /// The program to measure [default: the waveloom beside this program]
    #[arg(long, value_name = "PATH")]
    waveloom: Option<PathBuf>,
}

impl Subject {
    pub fn path(&self) -> Result<PathBuf> {
        self.waveloom.clone().map_or_else(sibling_waveloom, Ok)
    }
}

fn sibling_waveloom() -> Result<PathBuf> {
    let path = std::env::current_exe()?.with_file_name("waveloom");
    if !path.is_file() {
        return Err(
            format!("`{}` is missing; run `cargo build --release -p waveloom`", path.display()).into()
        );
    }
    Ok(path)
}
