//! What the kernels of a code object take from the chip. Both compilers' objects are read in the same way.

use crate::Result;
use std::collections::BTreeMap;
use std::path::Path;
use waveloom_gcn_isa::Usage;
use waveloom_sim::{CodeObject, KernelMetadata};

#[derive(Clone, Copy, PartialEq)]
pub struct Resources {
    /// Accumulation registers included.
    pub vgprs: u32,
    pub sgprs: u32,
    /// Per SIMD.
    pub waves: u32,
    /// Per lane.
    pub scratch_bytes: u32,
    pub code_bytes: u64,
}

/// A heading, and the figure under it.
pub type Column = (&'static str, fn(Resources) -> u64);

pub const COLUMNS: [Column; 5] = [
    ("VGPRs", |it| it.vgprs.into()),
    ("SGPRs", |it| it.sgprs.into()),
    ("Waves", |it| it.waves.into()),
    ("Scratch, B", |it| it.scratch_bytes.into()),
    ("Code, B", |it| it.code_bytes),
];

pub struct ObjectResources {
    /// The worst of the kernels for each resource, and the code of every function.
    pub whole: Resources,
    pub kernels: BTreeMap<String, Resources>,
}

pub fn read(path: &Path) -> Result<ObjectResources> {
    of(&super::objects::read(path)?)
}

pub fn of(object: &CodeObject) -> Result<ObjectResources> {
    let chip = object.chip().ok_or_else(|| format!("unknown target `{}`", object.target))?;
    let mut whole = Resources {
        vgprs: 0,
        sgprs: 0,
        waves: chip.waves_per_simd,
        scratch_bytes: 0,
        code_bytes: object.code_size(),
    };
    let mut kernels = BTreeMap::new();
    for kernel in &object.kernels {
        let KernelMetadata { vgprs, sgprs, lds_bytes, scratch_bytes, max_group_size, .. } = kernel.metadata;
        let waves = chip.occupancy(Usage { vgprs, sgprs, lds_bytes, group_size: max_group_size });
        let resources = Resources { vgprs, sgprs, waves, scratch_bytes, code_bytes: kernel.code_size };
        kernels.insert(kernel.metadata.name.clone(), resources);
        whole.vgprs = whole.vgprs.max(vgprs);
        whole.sgprs = whole.sgprs.max(sgprs);
        whole.waves = whole.waves.min(waves);
        whole.scratch_bytes = whole.scratch_bytes.max(scratch_bytes);
    }
    Ok(ObjectResources { whole, kernels })
}
