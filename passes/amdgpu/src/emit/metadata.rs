//! The note that tells the runtime about each kernel and its arguments.

use serde::Serialize;
use waveloom_dialects::cfg::{Argument, ArgumentKind, Space};

use super::Program;
use super::kernel::Kernel;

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

/// Keys are in alphabetical order at every level, as the assembler writes them.
#[derive(Serialize)]
pub struct Metadata<'a> {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelEntry<'a>>,
    #[serde(rename = "amdhsa.target")]
    target: String,
    #[serde(rename = "amdhsa.version")]
    version: [u32; 2],
}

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

impl<'a> Metadata<'a> {
    pub fn of(program: &'a Program) -> Metadata<'a> {
        let entry = |kernel: &'a Kernel| KernelEntry {
            agprs: (program.chip.agprs > 0).then_some(kernel.resources.agprs),
            arguments: arguments(kernel),
            lds_bytes: kernel.resources.lds_bytes,
            argument_alignment: argument_alignment(kernel),
            argument_bytes: kernel.argument_bytes(),
            max_group_size: kernel.max_group_size,
            name: kernel.name,
            scratch_bytes: kernel.resources.scratch_bytes,
            group_size: kernel.group_size,
            sgprs: kernel.resources.sgprs,
            sgpr_spills: kernel.resources.sgpr_spills,
            symbol: &kernel.descriptor_name,
            vgprs: kernel.resources.vgprs,
            vgpr_spills: kernel.resources.vgpr_spills,
            wave_size: program.chip.wave_size,
        };
        Metadata {
            kernels: program.kernels.iter().map(entry).collect(),
            target: program.target_id(),
            version: [1, 2],
        }
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("strings and numbers serialise")
    }

    /// In YAML's flow style, which is JSON. A name needs its tag, or the assembler reads `"true"` as a boolean.
    pub fn to_yaml(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("strings and numbers serialise");
        json.replace("\".name\": \"", "\".name\": !str \"")
    }
}

fn arguments(kernel: &Kernel) -> Vec<ArgumentEntry> {
    let explicit = kernel.arguments.0.iter().map(|&Argument { kind, offset, size, align }| {
        let (kind, space, pointee_alignment) = match kind {
            ArgumentKind::Value => ("by_value", None, None),
            ArgumentKind::Buffer(Space::Constant) => ("global_buffer", Some("constant"), None),
            ArgumentKind::Buffer(Space::Flat) => ("global_buffer", Some("generic"), None),
            ArgumentKind::Buffer(_) => ("global_buffer", Some("global"), None),
            ArgumentKind::Shared => ("dynamic_shared_pointer", Some("local"), Some(align)),
        };
        ArgumentEntry { space, offset, pointee_alignment, size, kind }
    });
    let requested =
        ON_REQUEST.into_iter().filter(|(kind, ..)| kernel.runtime_arguments.contains(&kind.as_bytes()));
    let hidden = HIDDEN.into_iter().chain(requested).filter(|_| kernel.has_hidden_arguments).map(
        |(kind, offset, size)| {
            let offset = kernel.arguments.hidden_offset() + offset;
            ArgumentEntry { space: None, offset, pointee_alignment: None, size, kind }
        },
    );
    explicit.chain(hidden).collect()
}

fn argument_alignment(kernel: &Kernel) -> u32 {
    let own = |argument: &Argument| {
        if argument.kind == ArgumentKind::Value { argument.align } else { argument.size }
    };
    kernel.arguments.0.iter().map(own).fold(if kernel.has_hidden_arguments { 8 } else { 4 }, u32::max)
}
