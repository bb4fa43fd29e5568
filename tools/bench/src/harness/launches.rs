//! Reading launch files, and simulating them.

use super::inputs;
use crate::Result;
use std::num::NonZeroUsize;
use std::path::Path;
use waveloom_launch::{Bindings, Launch, Stats};
use waveloom_sim::{CodeObject, Options};

pub fn read(file: &Path) -> Result<Launch> {
    Ok(Launch::parse(&inputs::read(file)?).map_err(|error| inputs::cannot_read(file, error))?)
}

/// What a launch takes, and the memory that it leaves. It must give what it expects.
pub fn simulate(object: &CodeObject, launch: &Launch) -> Result<(Stats, Bindings)> {
    let options = Options { threads: Some(NonZeroUsize::MIN), ..Options::default() };
    let mut bindings = launch.bind();
    let stats = waveloom_sim::run(object, launch, &mut bindings, &options)?;
    launch.check(&bindings)?;
    Ok((stats, bindings))
}
