//! The names of the attributes on modules, functions and arguments. Lowering keeps them.

use waveloom_core::{AttrData, Attributes, Context};

/// On the module: the processor, such as `"gfx942"`.
pub const TARGET: &str = "waveloom.target";

/// Marks a function that can be launched.
pub const KERNEL: &str = "kernel";
/// The only work-group size that the kernel is launched with, as three integers.
pub const GROUP_SIZE: &str = "group_size";
/// The only number of groups that the kernel is launched with, as three integers. No launch checks it.
pub const GRID_SIZE: &str = "grid_size";
/// The most work-items in a group; see [`max_group_size`].
pub const MAX_GROUP_SIZE: &str = "max_group_size";
/// The fewest and the most waves on each SIMD that the kernel's registers are to allow.
pub const MIN_WAVES: &str = "min_waves";
pub const MAX_WAVES: &str = "max_waves";
/// The most vector registers, accumulation registers included, and the most scalar ones that the kernel may use.
pub const MAX_VGPRS: &str = "max_vgprs";
pub const MAX_SGPRS: &str = "max_sgprs";
/// The four above.
pub const REGISTER_LIMITS: [&str; 4] = [MIN_WAVES, MAX_WAVES, MAX_VGPRS, MAX_SGPRS];
/// Marks a function whose `f32` arithmetic may flush subnormal operands and results to zero. So may its `bf16`
/// arithmetic, which is done in `f32`.
pub const FLUSH_F32: &str = "flush_f32";
/// Marks a function that no optimiser had seen when it was read. The default pipelines give it the scalar passes.
pub const UNOPTIMIZED: &str = "unoptimized";
/// Marks a function whose mathematical functions must be accurate for every operand. The default pipelines expand them.
pub const ACCURATE_MATH: &str = "accurate_math";
/// Marks a function whose blocks and branches are as `structurize` leaves them.
pub const STRUCTURIZED: &str = "structurized";
/// The hidden arguments that a kernel may read besides those that describe the launch, named as in a code object's
/// metadata. The runtime provides only those that are asked for.
pub const RUNTIME_ARGUMENTS: &str = "runtime_arguments";

// From the dag level on.

/// The layout of the kernel's arguments; see [`KernelArguments`](super::KernelArguments).
pub const ARGUMENTS: &str = "arguments";
/// Marks a kernel that reads its hidden arguments.
pub const HIDDEN_ARGUMENTS: &str = "hidden_arguments";
/// The bytes of static shared memory, from address 0.
pub const SHARED_SIZE: &str = "shared_size";
/// The bytes of private memory for each work-item, from address 0.
pub const PRIVATE_SIZE: &str = "private_size";
/// On a kernel whose frames and arguments are reached by name: the alignment of the frames. The two sizes above then
/// count from each `dag.frame`, and an argument that points to shared memory is an offset in the dynamic one.
pub const FRAME_ALIGN: &str = "frame_align";

// On arguments, in `arg_attrs`.

pub const ARG_ATTRS: &str = waveloom_core::builtin::ARGUMENT_ATTRIBUTES;
/// Memory reached through this pointer is reached through no other while the function runs.
pub const NO_ALIAS: &str = "cfg.noalias";
/// Nothing is written through this pointer.
pub const READ_ONLY: &str = "cfg.readonly";
/// The alignment of what the pointer points to.
pub const ALIGN: &str = "cfg.align";
/// The argument is this many bytes passed by value, and the function gets a constant pointer to them.
pub const BY_REFERENCE: &str = "cfg.byref";

/// The most work-items in a group of any kernel.
pub const GROUP_LIMIT: u64 = 1024;

/// The most work-items that a group of this kernel can have.
pub fn max_group_size(context: &Context, function: &Attributes) -> u32 {
    let required =
        function.ints(context, GROUP_SIZE).map(|sizes| sizes.iter().fold(1, |all, &n| n.saturating_mul(all)));
    required.or_else(|| function.int(context, MAX_GROUP_SIZE)).unwrap_or(GROUP_LIMIT).clamp(1, GROUP_LIMIT)
        as u32
}

/// The attributes of one argument of a function.
pub fn of_argument<'c>(context: &'c Context, function: &Attributes, index: usize) -> &'c Attributes {
    if let Some(AttrData::Array(all)) = function.data(context, ARG_ATTRS)
        && let Some(AttrData::Dictionary(attrs)) = all.get(index).map(|&attr| context.attr_data(attr))
    {
        return attrs;
    }
    Attributes::EMPTY
}

/// A [`TARGET`] without its features: the `gfx90a` of `gfx90a:xnack-`.
pub fn processor(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}
