//! What GCN has and lacks, as the DAG builder needs to know it.

use waveloom_core::meaning::Scalar;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::{Node, Opcode, Result, Type, Unit, Value};
use waveloom_dag::{Action, Nodes, Target, build_dag};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::{alu, arith, dag, math};
use waveloom_gcn_isa::Chip;

use crate::chip_of;

waveloom_core::include_loom!("legalize");

pub const CONVERT_CFG_TO_DAG: PassDef = PassDef {
    name: "convert-cfg-to-dag",
    summary: "Builds a combined and legal DAG for each block of a kernel",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(run),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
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
    fn action(&self, opcode: Opcode, operand: Type, result: Type) -> Action {
        use Action::{Custom, Expand, Legal, Promote};
        // The action on i32, or on any integer but i64, and then that on i64.
        let integer = |word, wide| if result == Type::I64 { wide } else { word };
        let float = |ty, half, single, double| match ty {
            Type::F16 => half,
            Type::F32 => single,
            _ => double,
        };
        match opcode {
            arith::ANDI | arith::ORI | arith::XORI | arith::SELECT if result == Type::I1 => Legal,
            arith::SELECT => integer(Legal, Expand),
            alu::FREEZE | cfg::BALLOT | arith::CONSTANT | cfg::UNDEF => Legal,
            _ if operand == Type::I1 => Expand,
            arith::ADDI | arith::SUBI | arith::SHLI | arith::SHRUI | arith::SHRSI | arith::CMPI => Legal,
            arith::MULI | arith::ANDI | arith::ORI | arith::XORI => integer(Legal, Expand),
            arith::MINSI | arith::MAXSI | arith::MINUI | arith::MAXUI => integer(Legal, Expand),
            math::CTLZ | math::CTTZ | math::CTPOP | alu::BSWAP | alu::BITREVERSE | alu::FSHR => {
                integer(Legal, Expand)
            }
            alu::MULHIU | alu::MULHIS => integer(Legal, Expand),
            alu::ADDSATU | alu::ADDSATS | alu::SUBSATU | alu::SUBSATS => integer(Legal, Expand),
            arith::DIVUI | arith::REMUI => Custom,

            arith::ADDF
            | arith::SUBF
            | arith::MULF
            | arith::NEGF
            | arith::MINNUMF
            | arith::MAXNUMF
            | arith::CMPF => Legal,
            math::FMA | math::ABSF | math::FLOOR | math::CEIL | math::TRUNC | math::ROUNDEVEN => Legal,
            alu::CANONICALIZE | alu::IS_CLASS | alu::NATIVE_RCP | alu::NATIVE_RSQRT | alu::NATIVE_SQRT => {
                Legal
            }
            alu::NATIVE_EXP2 | alu::NATIVE_LOG2 | alu::NATIVE_SIN | alu::NATIVE_COS => {
                float(result, Promote, Legal, Expand)
            }
            alu::LDEXP | alu::FREXP_MANTISSA | alu::FREXP_EXPONENT => float(operand, Promote, Legal, Legal),
            // Exact division passes through subnormals, which a function that flushes them has only in f64.
            arith::DIVF => float(result, Promote, if self.flushes_f32 { Promote } else { Legal }, Legal),
            alu::DIVF_APPROX | alu::SQRT_APPROX | math::SQRT | math::RSQRT => {
                float(result, Promote, Custom, Custom)
            }
            math::EXP | math::EXP2 | math::LOG | math::LOG2 | math::LOG10 | math::SIN | math::COS => {
                float(result, Promote, Custom, Expand)
            }

            arith::EXTF | arith::TRUNCF if operand == Type::F32 || result == Type::F32 => Legal,
            arith::SITOFP | arith::UITOFP if result == Type::F16 => Promote,
            arith::FPTOSI | arith::FPTOUI if operand == Type::F16 => Promote,
            arith::SITOFP | arith::UITOFP | arith::FPTOSI | arith::FPTOUI
                if ![operand, result].contains(&Type::I64) =>
            {
                Legal
            }

            arith::BITCAST => Legal,
            cfg::LOCAL_ID | cfg::GROUP_ID | cfg::LANE_ID => Legal,
            cfg::FIRST_LANE | cfg::READ_LANE | cfg::GATHER_LANE if result == Type::I32 => Legal,
            cfg::GROUP_SIZE | cfg::GROUP_COUNT => Custom,
            _ if opcode.dialect() == dag::TAG => Legal,
            _ => Expand,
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
            _ => rules().apply(nodes, node),
        }
    }

    fn access_size(&self, space: Space, align: u32, remaining: u32) -> u32 {
        access_size(space, align, remaining)
    }

    fn capacity(&self, space: Space) -> u32 {
        if space == Space::Shared { self.chip.lds_bytes } else { self.chip.scratch_bytes }
    }
}

/// The most of `remaining` bytes that one vector memory instruction takes.
pub(crate) fn access_size(space: Space, align: u32, remaining: u32) -> u32 {
    let widest = match space {
        Space::Global | Space::Constant => 16,
        _ if align < 4 => align,
        Space::Private => 16,
        // LDS moves two aligned elements at once.
        Space::Shared => 2 * align.min(8),
        Space::Flat | Space::Region => align.min(16),
    };
    match widest.min(remaining) {
        12..16 if space != Space::Shared => 12,
        size => 1 << size.ilog2(),
    }
}

impl Externs for Nodes<'_, '_> {
    fn flushes(&self) -> impl Into<Scalar> {
        self.flushes_f32()
    }
}
