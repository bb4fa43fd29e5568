//! What PTX has and lacks, as the DAG builder needs to know it.

use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::{Body, Context, Node, Op, Opcode, Result, Type, Unit, Value};
use waveloom_dag::Action::{self, Custom as C, Expand as E, Legal as L, Promote as P};
use waveloom_dag::{Nodes, Target, TypeAction, build_dag};
use waveloom_dialects::cfg::{self, Space, Update, Vendor};
use waveloom_dialects::{alu, arith, dag, math, ptx};

/// The pass `expand-to-loops`, for PTX.
pub fn expand_to_loops(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    waveloom_cfg::expand_to_loops(pass.context, &mut unit.body, has_native_atomic)
}

/// The pass `convert-cfg-to-dag`, for PTX.
pub fn convert_to_dag(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let target = Ptx::for_kernel(pass.context, unit);
    build_dag(unit, pass, &target)
}

fn has_native_atomic(body: &Body, op: Op) -> bool {
    let space = Space::of(body.ty(body.operands(op)[0])).unwrap_or_default();
    let ty = cfg::without_pointers(body.ty(body.result(op, 0)));
    let (update, ty) = match cfg::Access::from_bits(body.props(op)).update {
        _ if body.opcode(op) == cfg::COMPARE_EXCHANGE => (Update::Exchange, ty),
        Update::Exchange if ty.is_float() => (Update::Exchange, Type::int(ty.width())),
        Update::Sub => (Update::Add, ty),
        update => (update, ty),
    };
    ptx::atomic_operation(space, update, ty).is_some()
}

/// What PTX does with an op whose first operand and result have these types.
pub fn action(opcode: Opcode, operand: Type, result: Type) -> Action {
    Ptx { knows_group_size: false }.action(opcode, operand, result)
}

pub(crate) struct Ptx {
    knows_group_size: bool,
}

impl Ptx {
    pub fn for_kernel(context: &Context, kernel: &Unit) -> Ptx {
        Ptx { knows_group_size: kernel.attrs.ints(context, cfg::attrs::GROUP_SIZE).is_some() }
    }
}

impl Target for Ptx {
    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    #[inline]
    fn wave_size(&self) -> u32 {
        ptx::WARP_SIZE
    }

    fn type_action(&self, ty: Type) -> TypeAction {
        if column(ty).is_some() { TypeAction::Legal } else { TypeAction::towards_words(ty) }
    }

    #[inline]
    fn action(&self, opcode: Opcode, operand: Type, result: Type) -> Action {
        let (Some(from), Some(to)) = (column(operand), column(result)) else {
            return if operand == dag::CHAIN_TYPE && crate::select::EFFECTS.contains(&opcode) {
                L
            } else {
                E
            };
        };
        match (opcode, operand, result) {
            (cfg::GROUP_SIZE, ..) if self.knows_group_size => C,
            (arith::EXTF | arith::TRUNCF, ..) if operand != Type::BF16 && result != Type::BF16 => L,
            (arith::SITOFP | arith::UITOFP, Type::I32 | Type::I64, Type::F32 | Type::F64) => L,
            (arith::FPTOSI | arith::FPTOUI, Type::F32 | Type::F64, Type::I32 | Type::I64) => L,
            (arith::SITOFP | arith::UITOFP, _, Type::F16)
            | (arith::FPTOSI | arith::FPTOUI, Type::F16 | Type::BF16, _) => P,
            _ => row(opcode)[if opcode == arith::SELECT { to } else { from }],
        }
    }

    fn custom(&self, nodes: &mut Nodes<'_, '_>, node: Node<'_>) -> Option<Value> {
        if node.opcode != cfg::GROUP_SIZE {
            return nodes.approximate(node);
        }
        let size = nodes.required_group_size(cfg::GroupSizeProps::from_bits(node.props).axis)?;
        Some(arith::int(nodes, Type::I32, size.into()))
    }

    /// Every access is aligned to its size.
    fn access_size(&self, access: dag::Access, remaining: u32) -> u32 {
        1 << access.align.min(remaining).min(16).ilog2()
    }

    fn capacity(&self, space: Space) -> u32 {
        if space == Space::Shared { 48 << 10 } else { 512 << 10 }
    }

    fn names_places(&self) -> bool {
        true
    }
}

/// The place of a legal type in a row.
#[inline]
fn column(ty: Type) -> Option<usize> {
    [Type::I1, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64]
        .iter()
        .position(|&it| it == ty)
}

/// The actions by the type of the first operand, or for a select by that of the result. Extensions and truncations
/// are expanded to halves, which is the form that the combiner knows, and selected from those.
#[rustfmt::skip]
#[inline]
fn row(opcode: Opcode) -> [Action; 7] {
    match opcode {
        //                                                          i1 i32 i64 f16 bf16 f32 f64
        arith::ADDI | arith::SUBI | arith::MULI | arith::CMPI
        | arith::SHLI | arith::SHRUI | arith::SHRSI
        | arith::DIVUI | arith::DIVSI | arith::REMUI | arith::REMSI
        | arith::MINSI | arith::MAXSI | arith::MINUI | arith::MAXUI
        | alu::MULHIU | alu::MULHIS | alu::BITREVERSE | math::ABSI => [E, L,  L,  E,  E,   E,  E],
        arith::ANDI | arith::ORI | arith::XORI                   => [L, L,  E,  E,  E,   E,  E],
        math::CTLZ | math::CTTZ | math::CTPOP
        | alu::BSWAP | alu::FSHL | alu::FSHR                     => [E, L,  E,  E,  E,   E,  E],

        arith::ADDF | arith::SUBF | arith::MULF | arith::CMPF
        | arith::MINNUMF | arith::MAXNUMF | alu::CANONICALIZE
        | math::FLOOR | math::CEIL | math::TRUNC | math::ROUNDEVEN => [E, E,  E,  L,  P,   L,  L],
        math::FMA | arith::NEGF | math::ABSF                     => [E, E,  E,  L,  E,   L,  L],
        math::COPYSIGN                                           => [E, E,  E,  E,  E,   L,  L],
        arith::DIVF | math::SQRT
        | alu::NATIVE_RCP | alu::NATIVE_RSQRT | alu::NATIVE_SQRT => [E, E,  E,  P,  P,   L,  L],
        alu::DIVF_APPROX | alu::SQRT_APPROX | math::EXP2 | math::LOG2
        | alu::NATIVE_EXP2 | alu::NATIVE_LOG2
        | alu::NATIVE_SIN | alu::NATIVE_COS                      => [E, E,  E,  P,  P,   L,  E],
        math::RSQRT | math::EXP | math::LOG | math::LOG10
        | math::SIN | math::COS | math::POWF | alu::EXP10        => [E, E,  E,  P,  P,   C,  E],
        alu::LDEXP | alu::FREXP_MANTISSA | alu::FREXP_EXPONENT   => [E, E,  E,  P,  P,   E,  E],
        math::ROUND | arith::MINIMUMF | arith::MAXIMUMF
        | alu::IS_CLASS                                          => [E, E,  E,  E,  P,   E,  E],

        arith::SELECT | arith::CONSTANT | alu::FREEZE | cfg::UNDEF => [L; 7],
        arith::BITCAST                                           => [E, L,  L,  E,  E,   L,  L],
        cfg::BALLOT                                              => [L, E,  E,  E,  E,   E,  E],
        cfg::LOCAL_ID | cfg::GROUP_ID | cfg::GROUP_SIZE | cfg::GROUP_COUNT
        | cfg::LANE_ID | cfg::FIRST_LANE | cfg::READ_LANE
        | cfg::GATHER_LANE                                       => [E, L,  E,  E,  E,   E,  E],

        _ if matches!(opcode.dialect(), dag::TAG | ptx::TAG)     => [L; 7],
        _                                                        => [E; 7],
    }
}
