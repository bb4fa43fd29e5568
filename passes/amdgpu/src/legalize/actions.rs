//! The tables of what GCN does with each type, and with each op on a legal type.

use waveloom_core::{Opcode, Type};
use waveloom_dag::Action::{self, Custom as C, Expand as E, Legal as L, Promote as P};
use waveloom_dag::TypeAction;
use waveloom_dialects::{alu, amdgpu, arith, cfg, dag, math};

/// Two halves in one register. Wider packed arithmetic ties registers into aligned pairs, so it waits for `combine-gcn`.
const V2F16: Type = Type::F16.vector(2);

#[inline]
pub(super) fn for_type(ty: Type) -> TypeAction {
    match (ty.element(), ty.lanes()) {
        _ if column(ty).is_some() => TypeAction::Legal,
        (Type::F16, lanes @ 3..) if lanes % 2 == 1 => TypeAction::Widen(lanes + 1),
        (Type::F16, 3..) => TypeAction::Split(2),
        _ => TypeAction::towards_words(ty),
    }
}

/// The place of a legal type in a row.
#[inline]
fn column(ty: Type) -> Option<usize> {
    [Type::I1, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64, V2F16]
        .iter()
        .position(|&legal| legal == ty)
}

/// What GCN does with an op whose first operand and result have these types.
#[inline]
pub fn for_op(opcode: Opcode, operand: Type, result: Type) -> Action {
    let from = column(operand);
    let (Some(from), Some(to)) = (from, if result == operand { from } else { column(result) }) else {
        return if operand == dag::CHAIN_TYPE && crate::select::EFFECTS.contains(&opcode) { L } else { E };
    };
    match (opcode, operand, result) {
        (arith::EXTF, Type::F16, Type::F32) | (arith::EXTF, Type::F32, Type::F64) => L,
        (arith::TRUNCF, Type::F32, Type::F16) | (arith::TRUNCF, Type::F64, Type::F32) => L,
        (arith::SITOFP | arith::UITOFP, Type::I32, Type::F32 | Type::F64) => L,
        (arith::FPTOSI | arith::FPTOUI, Type::F32 | Type::F64, Type::I32) => L,
        (arith::SITOFP | arith::UITOFP, _, Type::F16)
        | (arith::FPTOSI | arith::FPTOUI, Type::F16 | Type::BF16, _) => P,
        (cfg::BITCAST, Type::I32, V2F16) | (cfg::BITCAST, V2F16, Type::I32) => L,
        _ => row(opcode)[if opcode == arith::SELECT { to } else { from }],
    }
}

/// The actions by the type of the first operand, or for a select by that of the result.
#[rustfmt::skip]
#[inline]
fn row(opcode: Opcode) -> [Action; 8] {
    match opcode {
        //                                                         i1 i32 i64 f16 bf16 f32 f64 v2f16
        arith::ADDI | arith::SUBI | arith::CMPI                 => [E, L,  L,  E,  E,   E,  E,  E],
        arith::SHLI | arith::SHRUI | arith::SHRSI               => [E, L,  L,  E,  E,   E,  E,  E],
        arith::ANDI | arith::ORI | arith::XORI                  => [L, L,  E,  E,  E,   E,  E,  E],
        arith::MULI | alu::MULHIU | alu::MULHIS                 => [E, L,  E,  E,  E,   E,  E,  E],
        arith::MINSI | arith::MAXSI | arith::MINUI | arith::MAXUI
        | alu::ADDSATU | alu::ADDSATS | alu::SUBSATU | alu::SUBSATS
        | math::CTLZ | math::CTTZ | math::CTPOP
        | alu::BSWAP | alu::BITREVERSE | alu::FSHR              => [E, L,  E,  E,  E,   E,  E,  E],
        arith::DIVUI | arith::REMUI                             => [E, C,  C,  E,  E,   E,  E,  E],

        arith::ADDF | arith::SUBF | arith::MULF                 => [E, E,  E,  L,  P,   L,  L,  L],
        math::FMA | arith::NEGF                                 => [E, E,  E,  L,  E,   L,  L,  L],
        math::ABSF                                              => [E, E,  E,  L,  E,   L,  L,  E],
        arith::CMPF | arith::MINNUMF | arith::MAXNUMF
        | math::FLOOR | math::CEIL | math::TRUNC | math::ROUNDEVEN
        | alu::CANONICALIZE | alu::IS_CLASS
        | alu::NATIVE_RCP | alu::NATIVE_RSQRT | alu::NATIVE_SQRT => [E, E, E,  L,  P,   L,  L,  E],
        arith::DIVF | alu::LDEXP
        | alu::FREXP_MANTISSA | alu::FREXP_EXPONENT             => [E, E,  E,  P,  P,   L,  L,  E],
        alu::NATIVE_EXP2 | alu::NATIVE_LOG2
        | alu::NATIVE_SIN | alu::NATIVE_COS                     => [E, E,  E,  P,  P,   L,  E,  E],
        alu::DIVF_APPROX | alu::SQRT_APPROX
        | math::SQRT | math::RSQRT                              => [E, E,  E,  P,  P,   C,  C,  E],
        math::EXP | math::EXP2 | math::LOG | math::LOG2
        | math::LOG10 | math::SIN | math::COS                   => [E, E,  E,  P,  P,   C,  E,  E],
        math::POWF | alu::EXP10                                 => [E, E,  E,  P,  P,   C,  E,  E],
        math::ROUND | arith::MINIMUMF | arith::MAXIMUMF         => [E, E,  E,  E,  P,   E,  E,  E],

        arith::SELECT                                           => [L, L,  E,  L,  L,   L,  L,  L],
        arith::CONSTANT | alu::FREEZE                           => [L, L,  L,  L,  L,   L,  L,  E],
        arith::BITCAST                                          => [E, L,  L,  E,  E,   L,  L,  E],
        cfg::UNDEF                                              => [L, L,  L,  L,  L,   L,  L,  L],
        cfg::BALLOT                                             => [L, E,  E,  E,  E,   E,  E,  E],
        cfg::LOCAL_ID | cfg::GROUP_ID | cfg::LANE_ID
        | cfg::FIRST_LANE | cfg::READ_LANE | cfg::GATHER_LANE   => [E, L,  E,  E,  E,   E,  E,  E],
        cfg::GROUP_SIZE | cfg::GROUP_COUNT                      => [E, C,  E,  E,  E,   E,  E,  E],

        amdgpu::WAVE_SIZE                                       => [E, C,  E,  E,  E,   E,  E,  E],
        amdgpu::MEDIAN                                          => [E, E,  E,  L,  E,   L,  E,  E],
        amdgpu::FRACT | amdgpu::DIV_FIXUP                       => [E, E,  E,  L,  E,   L,  L,  E],
        _ if opcode.dialect() == amdgpu::TAG                    => [E, L,  L,  E,  E,   L,  L,  E],
        _ if opcode.dialect() == dag::TAG                       => [L; 8],
        _                                                       => [E; 8],
    }
}
