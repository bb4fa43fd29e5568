//! The intrinsics that are read, by name.

use waveloom_core::{Loc, Opcode, Result, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Axis};
use waveloom_dialects::{alu, amdgpu, math};

use super::amdgcn::{self, Amdgcn};
use crate::lexer::Shown;

#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// A hint, whose arguments are not even read.
    Dropped,
    /// Gives its first argument.
    Identity,
    /// One op on this many integers of the result's type.
    Int(Opcode, usize),
    /// One op on an integer. A second argument may make some results poison, which is ignored.
    IntWithFlag(Opcode),
    /// One op on this many floats of the result's type, which keeps the fast-math flags.
    Float(Opcode, usize),
    /// One op on a float, without flags.
    Unflagged(Opcode),
    /// Rounds with this op, and converts to a signed integer.
    RoundToInt(Opcode),
    /// A conversion to an integer that saturates, signed or not.
    SaturatingConversion {
        is_signed: bool,
    },
    /// -1, 0 or 1, from the predicates for less and for greater.
    ThreeWay(IntPredicate, IntPredicate),
    WithOverflow(Checked),
    ReduceInts(Opcode),
    ReduceFloats(Opcode),
    /// A reduction from a given first value, in the order of the lanes.
    Accumulate(Opcode),
    /// A shift to the left that saturates, with the shift to the right that undoes it.
    SaturatingShift(Opcode),
    /// Two ops on one float.
    Both(Opcode, Opcode),
    IntegerPower,
    /// A question to the optimiser, which has the answer "no".
    Unknown,
    ObjectSize,
    Ldexp,
    Frexp,
    FrexpExponent,
    IsClass,
    PointerMask,
    Copy {
        may_overlap: bool,
    },
    Fill,
    Coordinate(Opcode, Axis),
    Nvvm(super::nvvm::Nvvm),
    HiddenArguments,
    Barrier,
    WaveBarrier,
    Ballot,
    MultiplyAdd(waveloom_dialects::gcn::isa::Shape),
    FirstLane,
    ReadLane,
    Permute,
    /// The ones in a mask below this lane, for the 32 lanes from the given one on.
    CountBelow(i64),
    Amdgcn(Amdgcn),
}

#[derive(Clone, Copy)]
pub enum Checked {
    UnsignedAdd,
    SignedAdd,
    UnsignedSub,
    SignedSub,
    UnsignedMul,
    SignedMul,
}

/// The name without the types at its end, such as `.v4f32` or `.p1.i64`.
fn without_types(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| byte == b'.')
        && matches!(name[dot + 1..], [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..] | [b'b', b'f', b'1', b'6'])
    {
        name = &name[..dot];
    }
    name
}

pub fn named(loc: Loc, name: &[u8]) -> Result<Intrinsic> {
    let stem = without_types(name);
    let found = match stem.strip_prefix(b"llvm.amdgcn.") {
        // What follows `fdot2` names another instruction, though it looks like types.
        Some(_) if name.starts_with(b"llvm.amdgcn.fdot2.") => None,
        Some(stem) => amdgcn(stem).or_else(|| {
            // Some of these names end in what looks like a type, as `mul.i24` does.
            let full = &name[b"llvm.amdgcn.".len()..];
            (stem.len()..=full.len())
                .filter(|&end| matches!(full.get(end), None | Some(b'.')))
                .find_map(|end| amdgcn::named(&full[..end]))
                .map(Intrinsic::Amdgcn)
        }),
        None => stem.strip_prefix(b"llvm.").and_then(generic),
    };
    let found = found.or_else(|| super::matrix::shape_named(name).map(Intrinsic::MultiplyAdd));
    let found = found.or_else(|| stem.strip_prefix(b"llvm.nvvm.").and_then(super::nvvm::named));
    let Some(intrinsic) = found else { bail!(loc, "the intrinsic '@{}' is not supported", Shown(name)) };
    Ok(intrinsic)
}

fn generic(stem: &[u8]) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match stem {
        b"lifetime.start"
        | b"lifetime.end"
        | b"assume"
        | b"experimental.noalias.scope.decl"
        | b"dbg.value"
        | b"dbg.declare"
        | b"dbg.assign"
        | b"dbg.label"
        | b"invariant.start"
        | b"invariant.end"
        | b"donothing"
        | b"sideeffect"
        | b"prefetch"
        | b"var.annotation"
        | b"stacksave"
        | b"stackrestore"
        | b"fake.use" => Dropped,
        b"annotation"
        | b"ptr.annotation"
        | b"ssa.copy"
        | b"expect"
        | b"expect.with.probability"
        | b"launder.invariant.group"
        | b"strip.invariant.group" => Identity,

        b"is.constant" => Unknown,
        b"objectsize" => ObjectSize,
        b"trap" => Amdgcn(amdgcn::Amdgcn::Preset(amdgpu::TRAP, amdgpu::ABORT, &[])),
        b"debugtrap" => Amdgcn(amdgcn::Amdgcn::Preset(amdgpu::TRAP, amdgpu::BREAKPOINT, &[])),
        b"readcyclecounter" => Amdgcn(amdgcn::named(b"s.memtime")?),
        b"readsteadycounter" => Amdgcn(amdgcn::named(b"s.memrealtime")?),

        b"ushl.sat" => SaturatingShift(arith::SHRUI),
        b"sshl.sat" => SaturatingShift(arith::SHRSI),
        b"smin" => Int(arith::MINSI, 2),
        b"smax" => Int(arith::MAXSI, 2),
        b"umin" => Int(arith::MINUI, 2),
        b"umax" => Int(arith::MAXUI, 2),
        b"uadd.sat" => Int(alu::ADDSATU, 2),
        b"sadd.sat" => Int(alu::ADDSATS, 2),
        b"usub.sat" => Int(alu::SUBSATU, 2),
        b"ssub.sat" => Int(alu::SUBSATS, 2),
        b"fshl" => Int(alu::FSHL, 3),
        b"fshr" => Int(alu::FSHR, 3),
        b"ctpop" => Int(math::CTPOP, 1),
        b"bswap" => Int(alu::BSWAP, 1),
        b"bitreverse" => Int(alu::BITREVERSE, 1),
        b"abs" => IntWithFlag(math::ABSI),
        b"ctlz" => IntWithFlag(math::CTLZ),
        b"cttz" => IntWithFlag(math::CTTZ),
        b"ucmp" => ThreeWay(IntPredicate::Ult, IntPredicate::Ugt),
        b"scmp" => ThreeWay(IntPredicate::Slt, IntPredicate::Sgt),
        b"uadd.with.overflow" => WithOverflow(Checked::UnsignedAdd),
        b"sadd.with.overflow" => WithOverflow(Checked::SignedAdd),
        b"usub.with.overflow" => WithOverflow(Checked::UnsignedSub),
        b"ssub.with.overflow" => WithOverflow(Checked::SignedSub),
        b"umul.with.overflow" => WithOverflow(Checked::UnsignedMul),
        b"smul.with.overflow" => WithOverflow(Checked::SignedMul),

        b"fma" | b"fmuladd" => Float(math::FMA, 3),
        b"minnum" | b"minimumnum" => Float(arith::MINNUMF, 2),
        b"maxnum" | b"maximumnum" => Float(arith::MAXNUMF, 2),
        b"minimum" => Float(arith::MINIMUMF, 2),
        b"maximum" => Float(arith::MAXIMUMF, 2),
        b"copysign" => Float(math::COPYSIGN, 2),
        b"fabs" => Float(math::ABSF, 1),
        b"sqrt" => Float(math::SQRT, 1),
        b"floor" => Float(math::FLOOR, 1),
        b"ceil" => Float(math::CEIL, 1),
        b"trunc" => Float(math::TRUNC, 1),
        b"round" => Float(math::ROUND, 1),
        b"rint" | b"nearbyint" | b"roundeven" => Float(math::ROUNDEVEN, 1),
        b"exp" => Float(math::EXP, 1),
        b"exp2" => Float(math::EXP2, 1),
        b"log" => Float(math::LOG, 1),
        b"log2" => Float(math::LOG2, 1),
        b"log10" => Float(math::LOG10, 1),
        b"sin" => Float(math::SIN, 1),
        b"cos" => Float(math::COS, 1),
        b"pow" => Float(math::POWF, 2),
        b"powi" => IntegerPower,
        b"exp10" => Unflagged(alu::EXP10),
        b"sincos" => Both(math::SIN, math::COS),
        b"arithmetic.fence" => Unflagged(alu::FREEZE),
        b"canonicalize" => Unflagged(alu::CANONICALIZE),
        b"lround" | b"llround" => RoundToInt(math::ROUND),
        b"lrint" | b"llrint" => RoundToInt(math::ROUNDEVEN),
        b"fptosi.sat" => SaturatingConversion { is_signed: true },
        b"fptoui.sat" => SaturatingConversion { is_signed: false },
        b"ldexp" => Ldexp,
        b"frexp" => Frexp,
        b"is.fpclass" => IsClass,

        b"vector.reduce.add" => ReduceInts(arith::ADDI),
        b"vector.reduce.mul" => ReduceInts(arith::MULI),
        b"vector.reduce.and" => ReduceInts(arith::ANDI),
        b"vector.reduce.or" => ReduceInts(arith::ORI),
        b"vector.reduce.xor" => ReduceInts(arith::XORI),
        b"vector.reduce.smin" => ReduceInts(arith::MINSI),
        b"vector.reduce.smax" => ReduceInts(arith::MAXSI),
        b"vector.reduce.umin" => ReduceInts(arith::MINUI),
        b"vector.reduce.umax" => ReduceInts(arith::MAXUI),
        b"vector.reduce.fmin" => ReduceFloats(arith::MINNUMF),
        b"vector.reduce.fmax" => ReduceFloats(arith::MAXNUMF),
        b"vector.reduce.fminimum" => ReduceFloats(arith::MINIMUMF),
        b"vector.reduce.fmaximum" => ReduceFloats(arith::MAXIMUMF),
        b"vector.reduce.fadd" => Accumulate(arith::ADDF),
        b"vector.reduce.fmul" => Accumulate(arith::MULF),

        b"ptrmask" => PointerMask,
        b"memcpy" | b"memcpy.inline" => Copy { may_overlap: false },
        b"memmove" => Copy { may_overlap: true },
        b"memset" | b"memset.inline" => Fill,
        _ => return None,
    })
}

fn amdgcn(stem: &[u8]) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match stem {
        b"workitem.id.x" => Coordinate(cfg::LOCAL_ID, Axis::X),
        b"workitem.id.y" => Coordinate(cfg::LOCAL_ID, Axis::Y),
        b"workitem.id.z" => Coordinate(cfg::LOCAL_ID, Axis::Z),
        b"workgroup.id.x" => Coordinate(cfg::GROUP_ID, Axis::X),
        b"workgroup.id.y" => Coordinate(cfg::GROUP_ID, Axis::Y),
        b"workgroup.id.z" => Coordinate(cfg::GROUP_ID, Axis::Z),
        b"implicitarg.ptr" => HiddenArguments,
        b"s.barrier" => Barrier,
        b"wave.barrier" => WaveBarrier,
        b"sched.barrier"
        | b"sched.group.barrier"
        | b"iglp.opt"
        | b"s.nop"
        | b"s.incperflevel"
        | b"s.decperflevel"
        | b"s.setprio" => Dropped,
        b"ballot" => Ballot,
        b"readfirstlane" => FirstLane,
        b"readlane" => ReadLane,
        b"ds.bpermute" => Permute,
        b"mbcnt.lo" => CountBelow(0),
        b"mbcnt.hi" => CountBelow(32),
        b"rcp" => Unflagged(alu::NATIVE_RCP),
        b"rsq" => Unflagged(alu::NATIVE_RSQRT),
        b"sqrt" => Unflagged(alu::NATIVE_SQRT),
        b"exp2" => Unflagged(alu::NATIVE_EXP2),
        b"log" => Unflagged(alu::NATIVE_LOG2),
        b"sin" => Unflagged(alu::NATIVE_SIN),
        b"cos" => Unflagged(alu::NATIVE_COS),
        b"frexp.mant" => Unflagged(alu::FREXP_MANTISSA),
        b"frexp.exp" => FrexpExponent,
        b"class" => IsClass,
        b"ldexp" => Ldexp,
        _ => return None,
    })
}
