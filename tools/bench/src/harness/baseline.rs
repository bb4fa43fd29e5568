//! llc's build of a module, with a launch of each kernel and what it took. Finding these is slow, so they are kept.

use super::objects::{self, Llvm};
use crate::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use waveloom_diff::{Inputs, Options, compare};
use waveloom_sim::CodeObject;

pub struct Baseline {
    pub object: CodeObject,
    /// For the kernels that run to their end.
    pub runs: BTreeMap<String, Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub inputs: Inputs,
    pub cycles: u64,
    pub instructions: u64,
}

impl Baseline {
    /// Kept in `cache` under the module's name, the chip and a hash of the text.
    pub fn of(llvm: &Llvm, target: &str, name: &str, module: &str, cache: &Path) -> Result<Baseline> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(module);
        let [object_path, runs_path] =
            ["hsaco", "json"].map(|kind| cache.join(format!("{name}.{target}.{hash:016x}.{kind}")));
        if runs_path.exists() {
            let object = objects::read(&object_path)?;
            return Ok(Baseline { object, runs: serde_json::from_slice(&std::fs::read(runs_path)?)? });
        }
        let bytes = llvm.object(target, module)?;
        let object = CodeObject::parse(&bytes)?;
        let names = object.kernels.iter().map(|kernel| &kernel.metadata.name);
        let runs = names.filter_map(|name| Some((name.clone(), find_run(&object, name)?))).collect();
        std::fs::create_dir_all(cache)?;
        std::fs::write(object_path, bytes)?;
        let file = tempfile::NamedTempFile::new_in(cache)?;
        std::fs::write(&file, serde_json::to_vec(&runs)?)?;
        file.persist(runs_path)?;
        Ok(Baseline { object, runs })
    }
}

/// The launch that `waveloom diff` would time, which only its first object chooses.
fn find_run(object: &CodeObject, kernel: &str) -> Option<Run> {
    let inputs = compare([object, object], kernel, Options::default()).inputs?;
    let stats = inputs.stats(object).ok()?;
    Some(Run { inputs, cycles: stats.cycles, instructions: stats.instructions })
}
