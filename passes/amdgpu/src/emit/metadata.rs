//! The note that tells the runtime about each kernel and its arguments.
//!
//! Keys are in alphabetical order at every level, as the assembler writes them.

use waveloom_dialects::cfg::{Argument, ArgumentKind, KernelArguments, Space};
use waveloom_gcn_isa::Chip;

use super::Program;
use super::kernel::{Kernel, Resources};
use super::message_pack::Packer;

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

/// The note as MessagePack: the kernels' own entries, with what comes before and after them.
pub struct Metadata<'a> {
    before: Packer,
    kernels: &'a [Kernel<'a>],
    after: Packer,
}

impl<'a> Metadata<'a> {
    pub fn of(program: &'a Program) -> Metadata<'a> {
        let (mut before, mut after) = (Packer::with_capacity(24), Packer::with_capacity(96));
        before.map(3).string("amdhsa.kernels").array(program.kernels.len());
        after.string("amdhsa.target").string(&program.target_id());
        after.string("amdhsa.version").array(2).number(1_u32).number(2_u32);
        Metadata { before, kernels: &program.kernels, after }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let kernels = self.kernels.iter().map(|kernel| &kernel.metadata[..]);
        std::iter::once(&self.before.bytes[..]).chain(kernels).chain(std::iter::once(&self.after.bytes[..]))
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

    fn hidden_arguments(&self) -> Vec<(&'static str, u32, u32)> {
        if !self.has_hidden_arguments {
            return Vec::new();
        }
        let requested =
            ON_REQUEST.iter().filter(|(kind, ..)| self.runtime_arguments.contains(&kind.as_bytes()));
        let mut all = HIDDEN.to_vec();
        all.extend(requested);
        all
    }

    /// The kernel's entry in the note.
    pub fn metadata(&self, chip: &Chip, resources: &Resources) -> Vec<u8> {
        let (hidden, has_agprs) = (self.hidden_arguments(), chip.agprs > 0);
        let count = self.arguments.0.len() + hidden.len();
        let mut out = Packer::with_capacity(KERNEL_BYTES + 2 * self.name.len() + count * ARGUMENT_BYTES);
        out.map(13 + usize::from(has_agprs) + usize::from(self.group_size.is_some()));
        if has_agprs {
            out.string(".agpr_count").number(resources.agprs);
        }
        out.string(".args").array(count);
        for &Argument { kind, offset, size, align } in &self.arguments.0 {
            let (kind, space, pointee_alignment) = match kind {
                ArgumentKind::Value => ("by_value", None, None),
                ArgumentKind::Buffer(Space::Constant) => ("global_buffer", Some("constant"), None),
                ArgumentKind::Buffer(Space::Flat) => ("global_buffer", Some("generic"), None),
                ArgumentKind::Buffer(_) => ("global_buffer", Some("global"), None),
                ArgumentKind::Shared => ("dynamic_shared_pointer", Some("local"), Some(align)),
            };
            pack_argument(&mut out, kind, offset, size, space, pointee_alignment);
        }
        for (kind, offset, size) in hidden {
            pack_argument(&mut out, kind, self.arguments.hidden_offset() + offset, size, None, None);
        }
        out.string(".group_segment_fixed_size").number(resources.lds_bytes);
        out.string(".kernarg_segment_align").number(self.argument_alignment());
        out.string(".kernarg_segment_size").number(self.argument_bytes());
        out.string(".max_flat_workgroup_size").number(self.max_group_size);
        out.string(".name").string(self.name);
        out.string(".private_segment_fixed_size").number(resources.scratch_bytes);
        if let Some(sizes) = self.group_size {
            out.string(".reqd_workgroup_size").array(sizes.len());
            for &size in sizes {
                out.number(size);
            }
        }
        out.string(".sgpr_count").number(resources.sgprs);
        out.string(".sgpr_spill_count").number(resources.sgpr_spills);
        out.string(".symbol").string(&self.descriptor_name);
        out.string(".vgpr_count").number(resources.vgprs);
        out.string(".vgpr_spill_count").number(resources.vgpr_spills);
        out.string(".wavefront_size").number(chip.wave_size);
        out.bytes
    }
}

fn pack_argument(
    out: &mut Packer,
    kind: &str,
    offset: u32,
    size: u32,
    space: Option<&str>,
    pointee_alignment: Option<u32>,
) {
    out.map(3 + usize::from(space.is_some()) + usize::from(pointee_alignment.is_some()));
    if let Some(space) = space {
        out.string(".address_space").string(space);
    }
    out.string(".offset").number(offset);
    if let Some(alignment) = pointee_alignment {
        out.string(".pointee_align").number(alignment);
    }
    out.string(".size").number(size);
    out.string(".value_kind").string(kind);
}
