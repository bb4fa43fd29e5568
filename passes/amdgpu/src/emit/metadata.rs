//! The note that tells the runtime about each kernel and its arguments.
//!
//! Keys are in alphabetical order at every level, as the assembler writes them.

use rmp::encode::{ByteBuf, write_array_len, write_map_len, write_str, write_uint};
use serde::Serialize;
use waveloom_dialects::cfg::{Argument, ArgumentKind, KernelArguments, Space};
use waveloom_gcn_isa::Chip;

use super::Program;
use super::kernel::{Kernel, Resources};

/// The hidden arguments that describe the launch: kind, offset and size.
const HIDDEN: [(&str, u32, u32); 13] = [
    ("hidden_block_count_x", 0, 4),
    ("hidden_block_count_y", 4, 4),
    ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2),
    ("hidden_group_size_y", 14, 2),
    ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2),
    ("hidden_remainder_y", 20, 2),
    ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8),
    ("hidden_global_offset_y", 48, 8),
    ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2),
];

/// Those that a kernel has only if it lists them.
const ON_REQUEST: [(&str, u32, u32); 5] = [
    ("hidden_hostcall_buffer", 80, 8),
    ("hidden_multigrid_sync_arg", 88, 8),
    ("hidden_heap_v1", 96, 8),
    ("hidden_dynamic_lds_size", 120, 4),
    ("hidden_queue_ptr", 200, 8),
];

/// About how many bytes an argument takes, and the rest of a kernel's entry but for its names.
const ARGUMENT_BYTES: usize = 64;
const KERNEL_BYTES: usize = 320;

#[derive(Serialize)]
struct KernelEntry<'a> {
    #[serde(rename = ".agpr_count", skip_serializing_if = "Option::is_none")]
    agprs: Option<u32>,
    #[serde(rename = ".args")]
    arguments: Vec<ArgumentEntry>,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    argument_alignment: u32,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_group_size: u32,
    #[serde(rename = ".name")]
    name: &'a str,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".reqd_workgroup_size", skip_serializing_if = "Option::is_none")]
    group_size: Option<&'a [u64]>,
    #[serde(rename = ".sgpr_count")]
    sgprs: u32,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: u32,
    #[serde(rename = ".symbol")]
    symbol: &'a str,
    #[serde(rename = ".vgpr_count")]
    vgprs: u32,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: u32,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
}

#[derive(Serialize)]
struct ArgumentEntry {
    #[serde(rename = ".address_space", skip_serializing_if = "Option::is_none")]
    space: Option<&'static str>,
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".pointee_align", skip_serializing_if = "Option::is_none")]
    pointee_alignment: Option<u32>,
    #[serde(rename = ".size")]
    size: u32,
    #[serde(rename = ".value_kind")]
    kind: &'static str,
}

/// The note as MessagePack: the kernels' own entries, with what comes before and after them.
pub struct Metadata<'a> {
    before: ByteBuf,
    kernels: &'a [Kernel<'a>],
    after: ByteBuf,
}

impl<'a> Metadata<'a> {
    pub fn of(program: &'a Program) -> Metadata<'a> {
        let (mut before, mut after) = (ByteBuf::new(), ByteBuf::new());
        // Writing to memory cannot fail.
        _ = write_map_len(&mut before, 3);
        _ = write_str(&mut before, "amdhsa.kernels");
        _ = write_array_len(&mut before, program.kernels.len() as u32);
        for text in ["amdhsa.target", &program.target_id(), "amdhsa.version"] {
            _ = write_str(&mut after, text);
        }
        _ = write_array_len(&mut after, 2);
        _ = [1, 2].map(|number| write_uint(&mut after, number));
        Metadata { before, kernels: &program.kernels, after }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let kernels = self.kernels.iter().map(|kernel| &kernel.metadata[..]);
        [self.before.as_slice()].into_iter().chain(kernels).chain([self.after.as_slice()])
    }

    /// In YAML's flow style, which is JSON. A name needs its tag, or the assembler reads `"true"` as a boolean.
    pub fn to_yaml(&self) -> String {
        let bytes = self.pieces().collect::<Vec<_>>().concat();
        let tree: serde_json::Value = rmp_serde::from_slice(&bytes).expect("the note is well formed");
        format!("{tree:#}").replace("\".name\": \"", "\".name\": !str \"")
    }
}

/// How a kernel is launched.
pub struct Interface<'a> {
    pub name: &'a str,
    pub descriptor_name: String,
    pub arguments: KernelArguments,
    pub has_hidden_arguments: bool,
    pub runtime_arguments: Vec<&'a [u8]>,
    pub max_group_size: u32,
    pub group_size: Option<&'a [u64]>,
}

impl Interface<'_> {
    /// The size of the argument block. Scalar loads read whole dwords of it.
    pub fn argument_bytes(&self) -> u32 {
        if self.has_hidden_arguments {
            self.arguments.hidden_offset() + KernelArguments::HIDDEN_SIZE
        } else {
            self.arguments.size().next_multiple_of(4)
        }
    }

    fn argument_alignment(&self) -> u32 {
        let own = |argument: &Argument| {
            if argument.kind == ArgumentKind::Value { argument.align } else { argument.size }
        };
        self.arguments.0.iter().map(own).fold(if self.has_hidden_arguments { 8 } else { 4 }, u32::max)
    }

    fn argument_entries(&self) -> Vec<ArgumentEntry> {
        let mut entries = Vec::with_capacity(self.arguments.0.len() + HIDDEN.len());
        for &Argument { kind, offset, size, align } in &self.arguments.0 {
            let (kind, space, pointee_alignment) = match kind {
                ArgumentKind::Value => ("by_value", None, None),
                ArgumentKind::Buffer(Space::Constant) => ("global_buffer", Some("constant"), None),
                ArgumentKind::Buffer(Space::Flat) => ("global_buffer", Some("generic"), None),
                ArgumentKind::Buffer(_) => ("global_buffer", Some("global"), None),
                ArgumentKind::Shared => ("dynamic_shared_pointer", Some("local"), Some(align)),
            };
            entries.push(ArgumentEntry { space, offset, pointee_alignment, size, kind });
        }
        if self.has_hidden_arguments {
            let requested =
                ON_REQUEST.iter().filter(|(kind, ..)| self.runtime_arguments.contains(&kind.as_bytes()));
            for &(kind, offset, size) in HIDDEN.iter().chain(requested) {
                let offset = self.arguments.hidden_offset() + offset;
                entries.push(ArgumentEntry { space: None, offset, pointee_alignment: None, size, kind });
            }
        }
        entries
    }

    /// The kernel's entry in the note.
    pub fn metadata(&self, chip: &Chip, resources: &Resources) -> Vec<u8> {
        let entry = KernelEntry {
            agprs: (chip.agprs > 0).then_some(resources.agprs),
            arguments: self.argument_entries(),
            lds_bytes: resources.lds_bytes,
            argument_alignment: self.argument_alignment(),
            argument_bytes: self.argument_bytes(),
            max_group_size: self.max_group_size,
            name: self.name,
            scratch_bytes: resources.scratch_bytes,
            group_size: self.group_size,
            sgprs: resources.sgprs,
            sgpr_spills: resources.sgpr_spills,
            symbol: &self.descriptor_name,
            vgprs: resources.vgprs,
            vgpr_spills: resources.vgpr_spills,
            wave_size: chip.wave_size,
        };
        let mut bytes =
            Vec::with_capacity(KERNEL_BYTES + 2 * self.name.len() + entry.arguments.len() * ARGUMENT_BYTES);
        rmp_serde::encode::write_named(&mut bytes, &entry).expect("strings and numbers serialise");
        bytes
    }
}
