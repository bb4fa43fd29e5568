//! The kernel descriptor: the 64 bytes from which the hardware starts a wave.

use waveloom_dialects::gcn::Inputs;
use waveloom_gcn_isa::Chip;

use super::kernel::Kernel;

/// What its name has after the kernel's.
pub const SUFFIX: &str = ".kd";
pub const SIZE: usize = 64;
/// Where the distance from the descriptor to the entry lies, as 64 bits.
pub const ENTRY_OFFSET: usize = 16;

// The bits at which the descriptor's words start.
const RSRC3: usize = 8 * 44;
const RSRC1: usize = 8 * 48;
const RSRC2: usize = 8 * 52;
const PROPERTIES: usize = 8 * 56;

/// One value, as assembly and as the descriptor hold it.
pub struct Setting {
    /// What follows `.amdhsa_`.
    pub directive: &'static str,
    pub value: u32,
    bit: usize,
    encoded: u32,
}

/// The settings of a kernel. Every other bit is 0, as is the assembler's default.
pub fn settings(chip: &Chip, kernel: &Kernel) -> impl Iterator<Item = Setting> {
    const KEEP_SUBNORMALS: u32 = 3;
    let (resources, inputs) = (kernel.resources, kernel.inputs);
    let plain = |directive, bit, value| Setting { directive, value, bit, encoded: value };
    let input = |directive, bit, input| plain(directive, bit, inputs.contains(input).into());
    let blocks = |directive, bit, value, total: u32, granule| Setting {
        directive,
        value,
        bit,
        encoded: total.div_ceil(granule) - 1,
    };
    let common = [
        plain("group_segment_fixed_size", 0, resources.lds_bytes),
        plain("private_segment_fixed_size", 32, resources.scratch_bytes),
        plain("kernarg_size", 64, kernel.argument_bytes),
        plain("user_sgpr_count", RSRC2 + 1, inputs.user_sgprs()),
        input("user_sgpr_dispatch_ptr", PROPERTIES + 1, Inputs::DISPATCH_PACKET),
        input("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, Inputs::ARGUMENTS),
        input("user_sgpr_dispatch_id", PROPERTIES + 4, Inputs::DISPATCH_ID),
        input("system_sgpr_workgroup_id_x", RSRC2 + 7, Inputs::GROUP_ID_X),
        input("system_sgpr_workgroup_id_y", RSRC2 + 8, Inputs::GROUP_ID_Y),
        input("system_sgpr_workgroup_id_z", RSRC2 + 9, Inputs::GROUP_ID_Z),
        plain("system_vgpr_workitem_id", RSRC2 + 11, inputs.local_ids() - 1),
        blocks("next_free_vgpr", RSRC1, kernel.claimed_vgprs, kernel.claimed_vgprs, chip.vgpr_granule),
        blocks("next_free_sgpr", RSRC1 + 6, resources.sgprs - chip.extra_sgprs, resources.sgprs, 8),
        plain("float_denorm_mode_32", RSRC1 + 16, if kernel.flushes_f32 { 0 } else { KEEP_SUBNORMALS }),
        plain("float_denorm_mode_16_64", RSRC1 + 18, KEEP_SUBNORMALS),
        plain("dx10_clamp", RSRC1 + 21, 1),
        plain("ieee_mode", RSRC1 + 23, 1),
    ];
    let offset = kernel.accumulation_offset;
    let accumulation = (chip.agprs > 0).then(|| blocks("accum_offset", RSRC3, offset, offset, 4));
    let enable = if chip.architected_scratch {
        "enable_private_segment"
    } else {
        "system_sgpr_private_segment_wavefront_offset"
    };
    let scratch = (resources.scratch_bytes > 0).then(|| plain(enable, RSRC2, 1));
    let bases = [
        input("user_sgpr_private_segment_buffer", PROPERTIES, Inputs::SCRATCH_BUFFER),
        input("user_sgpr_flat_scratch_init", PROPERTIES + 5, Inputs::FLAT_SCRATCH),
    ];
    common
        .into_iter()
        .chain(accumulation)
        .chain(scratch)
        .chain(bases.into_iter().filter(|base| base.value != 0))
}

/// The descriptor of a kernel whose entry lies `entry` bytes after it.
pub fn bytes(chip: &Chip, kernel: &Kernel, entry: u64) -> [u8; SIZE] {
    let mut words = [0_u64; SIZE / 8];
    words[ENTRY_OFFSET / 8] = entry;
    settings(chip, kernel)
        .for_each(|setting| words[setting.bit / 64] |= u64::from(setting.encoded) << (setting.bit % 64));
    std::array::from_fn(|index| words[index / 8].to_le_bytes()[index % 8])
}
