//! What GCN has and lacks, as the DAG builder needs to know it.

mod actions;

use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::{Node, Opcode, Result, Type, Unit, Value};
use waveloom_dag::{Action, Nodes, Target, TypeAction, build_dag};
use waveloom_dialects::cfg::{self, Space, Vendor};
use waveloom_dialects::{amdgpu, arith, dag};
use waveloom_gcn_isa::Chip;

pub use self::actions::for_op as action;
use crate::chip_of;
use crate::select::has_native_atomic;

/// The pass `expand-to-loops`, for GCN.
pub fn expand_to_loops(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let chip = chip_of(pass.context, pass.parent_attrs, unit.loc)?;
    waveloom_cfg::expand_to_loops(pass.context, &mut unit.body, |body, op| has_native_atomic(chip, body, op))
}

/// The pass `convert-cfg-to-dag`, for GCN.
pub fn convert_to_dag(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let target = Gcn::for_kernel(unit, pass)?;
    build_dag(unit, pass, &target)
}

pub(crate) struct Gcn {
    pub chip: &'static Chip,
    flushes_f32: bool,
}

impl Gcn {
    pub fn for_kernel(kernel: &Unit, pass: &PassContext<'_>) -> Result<Gcn> {
        let chip = chip_of(pass.context, pass.parent_attrs, kernel.loc)?;
        Ok(Gcn { chip, flushes_f32: kernel.attrs.has(pass.context, cfg::attrs::FLUSH_F32) })
    }
}

/// Where the hidden arguments of a code object hold the number of groups, and their size.
const GROUP_COUNTS: u32 = 0;
const GROUP_SIZES: u32 = 12;

impl Target for Gcn {
    fn vendor(&self) -> Vendor {
        Vendor::Amd
    }

    fn names_places(&self) -> bool {
        false
    }

    #[inline]
    fn wave_size(&self) -> u32 {
        self.chip.wave_size
    }

    fn type_action(&self, ty: Type) -> TypeAction {
        actions::for_type(ty)
    }

    #[inline]
    fn action(&self, opcode: Opcode, operand: Type, result: Type) -> Action {
        match (opcode, result) {
            // Exact division passes through subnormals, which a function that flushes them has only in f64.
            (arith::DIVF, Type::F32) if self.flushes_f32 => Action::Promote,
            _ => actions::for_op(opcode, operand, result),
        }
    }

    fn custom(&self, nodes: &mut Nodes<'_, '_>, node: Node<'_>) -> Option<Value> {
        let axis = || cfg::GroupSizeProps::from_bits(node.props).axis;
        match node.opcode {
            cfg::GROUP_COUNT => Some(nodes.hidden_argument(GROUP_COUNTS + 4 * axis() as u32, 4)),
            cfg::GROUP_SIZE => Some(match nodes.required_group_size(axis()) {
                Some(size) => arith::int(nodes, Type::I32, size.into()),
                None => nodes.hidden_argument(GROUP_SIZES + 2 * axis() as u32, 2),
            }),
            amdgpu::WAVE_SIZE => Some(arith::int(nodes, Type::I32, self.chip.wave_size.into())),
            _ => nodes.approximate(node),
        }
    }

    fn access_size(&self, access: dag::Access, remaining: u32) -> u32 {
        // Selection splits it again if the address is not uniform.
        if remaining > 16 && may_be_scalar(access) {
            return remaining.min(32) / 4 * 4;
        }
        access_size(self.chip, access.space, access.align, remaining)
    }

    fn capacity(&self, space: Space) -> u32 {
        if space == Space::Shared { self.chip.lds_bytes } else { self.chip.scratch_bytes }
    }
}

/// The scalar cache does not see what the kernel writes, and reads only whole words.
pub(crate) fn may_be_scalar(access: dag::Access) -> bool {
    access.invariant
        && matches!(access.space, Space::Global | Space::Constant)
        && (access.align | access.size | access.offset as u32).is_multiple_of(4)
}

/// The most of `remaining` bytes that one vector memory instruction takes.
pub(crate) fn access_size(chip: &Chip, space: Space, align: u32, remaining: u32) -> u32 {
    let widest = match space {
        Space::Global | Space::Constant => 16,
        _ if align < 4 => align,
        Space::Private if chip.architected_scratch => 16,
        // A buffer interleaves the lanes word by word.
        Space::Private => 4,
        // LDS moves two aligned elements at once.
        Space::Shared => 2 * align.min(8),
        Space::Flat | Space::Region => align.min(16),
    };
    match widest.min(remaining) {
        12..16 if space != Space::Shared => 12,
        size => 1 << size.ilog2(),
    }
}
