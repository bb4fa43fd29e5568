//! The MessagePack note that describes each kernel and its arguments.

use object::LittleEndian;
use object::read::elf::SectionHeader;
use serde::Deserialize;

use super::{Elf, ObjectError, bad};

const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = "amdhsa.target")]
    pub target: String,
    #[serde(rename = "amdhsa.kernels")]
    pub kernels: Vec<KernelMetadata>,
}

/// One entry of `amdhsa.kernels`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct KernelMetadata {
    #[serde(rename = ".name")]
    pub name: String,
    /// The descriptor's symbol.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    /// The explicit arguments, then the hidden ones.
    #[serde(rename = ".args", default)]
    pub arguments: Vec<ArgumentMetadata>,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_alignment: u32,
    /// Static LDS of a group.
    #[serde(rename = ".group_segment_fixed_size")]
    pub lds_bytes: u32,
    /// Scratch of a lane.
    #[serde(rename = ".private_segment_fixed_size")]
    pub scratch_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    pub wave_size: u32,
    #[serde(rename = ".sgpr_count")]
    pub sgprs: u32,
    /// Includes the AGPRs.
    #[serde(rename = ".vgpr_count")]
    pub vgprs: u32,
    #[serde(rename = ".agpr_count", default)]
    pub agprs: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    pub sgpr_spills: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    pub vgpr_spills: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_group_size: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_block: Option<[u32; 3]>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
pub struct ArgumentMetadata {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    /// `by_value`, `global_buffer`, `dynamic_shared_pointer`, `hidden_block_count_x`, ...
    #[serde(rename = ".value_kind")]
    pub kind: String,
    /// The type in the source, such as `float4*`, if the compiler passed it on.
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
    #[serde(rename = ".pointee_align")]
    pub pointee_alignment: Option<u32>,
}

impl ArgumentMetadata {
    /// Whether the runtime supplies this argument, rather than the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

pub(super) fn read(file: &Elf) -> Result<Metadata, ObjectError> {
    for section in file.elf_section_table().iter() {
        let Some(mut notes) = section.notes(LittleEndian, file.data())? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
                reader.set_max_depth(32);
                return Metadata::deserialize(&mut reader)
                    .or_else(|error| bad(format!("in the metadata: {error}")));
            }
        }
    }
    bad("no AMDGPU metadata note")
}
