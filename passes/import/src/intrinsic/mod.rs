//! Intrinsics: the signature that each must be called with, and the ops that it becomes.

mod amdgcn;
mod expansions;
mod matrix;
mod nvvm;
mod table;

pub use nvvm::Nvvm;
use smallvec::{SmallVec, smallvec};
pub use table::{Intrinsic, named};
use waveloom_core::{Build, Node, Result, Type, Value, bail};
use waveloom_dialects::alu;
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Access, LocalIdProps, Ordering, Scope, Space};

use crate::Reader;
use crate::instruction::Call;
use crate::lexer::Shown;
use crate::operand::Parts;
use crate::transfer::{Place, Source};
use crate::types::{Class, Ty, same_shape};

/// Whether an intrinsic can take and give these types.
fn accepts(intrinsic: Intrinsic, inputs: &[Type], results: &[Type]) -> bool {
    use Intrinsic::*;
    let is_int = |ty| Class::of(ty) == Class::Int;
    let is_float = |ty| Class::of(ty) == Class::Float;
    let is_address = |ty: Type| !ty.is_vector() && Class::of(ty) == Class::Pointer;
    let are = |count, ty| inputs.len() == count && inputs.iter().all(|&input| input == ty);
    let is_lane_of = |lane, vector: Type| vector.is_vector() && vector.element() == lane;
    let is_exponent_of = |exponent: Type, ty| is_float(ty) && is_int(exponent) && same_shape(ty, exponent);
    match (intrinsic, inputs, results) {
        (Amdgcn(intrinsic), ..) => intrinsic.accepts(inputs, results),
        (Unknown, [_], [Type::I1]) => true,
        (ObjectSize, &[address, Type::I1, _, _], &[ty]) => is_address(address) && ty.is_int(),
        (SaturatingShift(_), _, &[ty]) => is_int(ty) && are(2, ty),
        (Both(..), &[ty], &[first, second]) => is_float(ty) && ty == first && ty == second,
        (IntegerPower, &[ty, exponent], &[result]) => {
            is_float(ty) && ty == result && matches!(exponent, Type::I16 | Type::I32)
        }
        (Identity, &[ty, ..], &[result])
        | (FirstLane, &[ty], &[result])
        | (ReadLane, &[ty, Type::I32], &[result]) => ty == result,
        (Int(opcode, count), _, &[ty]) => {
            is_int(ty) && are(count, ty) && (opcode != alu::BSWAP || ty.width() % 16 == 0)
        }
        (IntWithFlag(_), &[ty, Type::I1], &[result]) => is_int(ty) && ty == result,
        (Float(_, count), _, &[ty]) => is_float(ty) && are(count, ty),
        (Unflagged(_), &[ty], &[result]) => is_float(ty) && ty == result,
        (RoundToInt(_) | SaturatingConversion { .. } | FrexpExponent, &[ty], &[result]) => {
            is_exponent_of(result, ty)
        }
        (ThreeWay(..), &[ty, _], &[result]) => {
            is_int(ty) && are(2, ty) && is_int(result) && result.width() > 1 && same_shape(ty, result)
        }
        (WithOverflow(_), _, &[ty, flag]) => is_int(ty) && are(2, ty) && flag == ty.with_element(Type::I1),
        (ReduceInts(_), &[vector], &[ty]) => is_int(ty) && is_lane_of(ty, vector),
        (ReduceFloats(_), &[vector], &[ty]) => is_float(ty) && is_lane_of(ty, vector),
        (Accumulate(_), &[start, vector], &[ty]) => is_float(ty) && start == ty && is_lane_of(ty, vector),
        (Ldexp, &[ty, exponent], &[result]) => ty == result && is_exponent_of(exponent, ty),
        (Frexp, &[ty], &[mantissa, exponent]) => ty == mantissa && is_exponent_of(exponent, ty),
        (IsClass, &[ty, Type::I32], &[result]) => is_float(ty) && result == ty.with_element(Type::I1),
        (PointerMask, &[ty, mask], &[result]) => {
            ty == result && Class::of(ty) == Class::Pointer && is_int(mask) && same_shape(ty, mask)
        }
        (Copy { .. }, &[to, from, length, Type::I1], []) => {
            is_address(to) && is_address(from) && length.is_int()
        }
        (Fill, &[to, Type::I8, length, Type::I1], []) => is_address(to) && length.is_int(),
        (MultiplyAdd(shape), _, &[ty]) => matrix::accepts(shape, inputs, ty),
        (Nvvm(intrinsic), ..) => intrinsic.accepts(inputs, results),
        (HiddenArguments, [], &[ty]) => ty == Space::Constant.ptr(),
        (Coordinate(..), [], [Type::I32])
        | (Barrier | WaveBarrier, [], [])
        | (Ballot, [Type::I1], [Type::I32 | Type::I64])
        | (Permute | CountBelow(_), [Type::I32, Type::I32], [Type::I32]) => true,
        _ => false,
    }
}

impl Reader<'_> {
    /// Reads the arguments, and adds the parts of the result.
    pub(crate) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: &mut Call<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let results: SmallVec<[Type; 2]> = match call.returns {
            Ty::Single(ty) => smallvec![ty],
            Ty::VOID => SmallVec::new(),
            ty => self.types.leaves(ty).iter().map(|&(ty, _)| ty).collect(),
        };
        if let Intrinsic::Dropped = intrinsic {
            parts.extend(results.iter().map(|&ty| cfg::undef(&mut self.out, ty)));
            return self.lexer.skip_brackets();
        }
        self.arguments(call)?;
        let inputs: SmallVec<[Type; 4]> =
            call.arguments.iter().map(|&argument| self.out.ty(argument)).collect();
        if !accepts(intrinsic, &inputs, &results) {
            bail!(call.loc, "the intrinsic '@{}' is not supported with these types", Shown(call.callee));
        }
        self.expand(intrinsic, call, &results, parts)
    }

    fn expand(
        &mut self,
        intrinsic: Intrinsic,
        call: &Call<'_>,
        results: &[Type],
        parts: &mut Parts,
    ) -> Result<()> {
        use Intrinsic::*;
        let (out, arguments, flags) = (&mut self.out, &call.arguments[..], call.fast_math.bits());
        let result = match intrinsic {
            Dropped => return Ok(()),
            Identity => arguments[0],
            Amdgcn(intrinsic) => return self.amdgcn(intrinsic, call, results, parts),
            Unknown => arith::int(out, Type::I1, 0),
            // An unknown size is 0 where the least is asked for, and otherwise the greatest number.
            ObjectSize => {
                let size = self.immediate(call, 1)? as i64 - 1;
                arith::int(&mut self.out, results[0], size)
            }
            SaturatingShift(back) => out.saturating_shift(arguments[0], arguments[1], back),
            Both(first, second) => {
                parts.push(out.apply(first, arguments, flags));
                out.apply(second, arguments, flags)
            }
            IntegerPower => out.integer_power(arguments[0], arguments[1], flags),
            Int(opcode, _) | Unflagged(opcode) => out.apply(opcode, arguments, 0),
            IntWithFlag(opcode) => out.apply(opcode, &arguments[..1], 0),
            Float(opcode, _) => out.apply(opcode, arguments, flags),
            RoundToInt(opcode) => {
                let rounded = out.apply(opcode, arguments, 0);
                arith::fptosi(out, rounded, results[0])
            }
            SaturatingConversion { is_signed } => {
                out.saturating_conversion(arguments[0], results[0], is_signed)
            }
            ThreeWay(less, greater) => out.three_way(arguments[0], arguments[1], [less, greater], results[0]),
            WithOverflow(checked) => {
                let (result, overflows) = out.with_overflow(checked, arguments[0], arguments[1]);
                parts.push(result);
                overflows
            }
            ReduceInts(opcode) => out.reduce(opcode, 0, None, arguments[0]),
            ReduceFloats(opcode) => out.reduce(opcode, flags, None, arguments[0]),
            Accumulate(opcode) => out.reduce(opcode, flags, Some(arguments[0]), arguments[1]),
            Ldexp => {
                let mut exponent = arguments[1];
                if out.ty(exponent).width() > 32 {
                    let [least, greatest] =
                        [i32::MIN, i32::MAX].map(|end| out.int_like(exponent, end.into()));
                    let above = arith::maxsi(out, exponent, least);
                    exponent = arith::minsi(out, above, greatest);
                }
                let exponent = out.resize(exponent, results[0].with_element(Type::I32), arith::EXTSI);
                alu::ldexp(out, arguments[0], exponent)
            }
            Frexp => {
                parts.push(alu::frexp_mantissa(out, arguments[0]));
                out.exponent(arguments[0], results[1])
            }
            FrexpExponent => out.exponent(arguments[0], results[0]),
            IsClass => out.is_among_classes(arguments[0], arguments[1], results[0]),
            PointerMask => {
                let address = out.as_integer(arguments[0]);
                // NVPTX's masks have 64 bits, even for the pointers that have 32 in our IR.
                let mask = out.resize(arguments[1], out.ty(address), arith::EXTSI);
                let masked = arith::andi(out, address, mask);
                cfg::int_to_ptr(out, masked, results[0])
            }
            Copy { .. } | Fill => return self.transfer(intrinsic, call),
            Coordinate(opcode, axis) => {
                out.value(Node::new(opcode, &[], results).with_props(LocalIdProps { axis }))
            }
            Nvvm(intrinsic) => {
                parts.extend(intrinsic.expand(out, arguments, results));
                return Ok(());
            }
            HiddenArguments => {
                self.symbols.needs.hidden_arguments = true;
                cfg::hidden_arguments(out, results[0])
            }
            Barrier => {
                cfg::barrier(out);
                return Ok(());
            }
            // The lanes of a wave run together, so all that is left is to keep accesses on their side of it.
            WaveBarrier => {
                cfg::fence(out, Ordering::AcqRel, Scope::Wave);
                return Ok(());
            }
            Ballot => {
                let mask = cfg::ballot(out, arguments[0]);
                out.resize(mask, results[0], arith::EXTUI)
            }
            MultiplyAdd(shape) => self.multiply_add(shape, call, results[0])?,
            FirstLane => cfg::first_lane(out, arguments[0]),
            ReadLane => cfg::read_lane(out, arguments[0], arguments[1]),
            Permute => {
                let two = out.int_like(arguments[0], 2);
                let lane = arith::shrui(out, arguments[0], two);
                cfg::gather_lane(out, arguments[1], lane)
            }
            CountBelow(first_lane) => out.count_below(first_lane, arguments[0], arguments[1]),
        };
        parts.push(result);
        Ok(())
    }

    /// An argument that must be a constant.
    fn immediate(&self, call: &Call<'_>, index: usize) -> Result<u64> {
        let Some(constant) = arith::as_scalar(&self.out.body, call.arguments[index]) else {
            bail!(call.loc, "argument {} of '@{}' must be a constant", index + 1, Shown(call.callee));
        };
        Ok(constant.bits as u64)
    }

    fn transfer(&mut self, intrinsic: Intrinsic, call: &Call<'_>) -> Result<()> {
        let volatile = self.immediate(call, 3)? != 0;
        self.check_writable(call.arguments[0])?;
        let place = |index: usize| {
            let address: Value = call.arguments[index];
            let invariant = !volatile && self.out.ty(address) == Space::Constant.ptr();
            Place { address, access: Access { volatile, invariant, ..Access::aligned(call.aligns[index]) } }
        };
        let source = match intrinsic {
            Intrinsic::Copy { may_overlap: true } => Source::Overlapping(place(1)),
            Intrinsic::Copy { may_overlap: false } => Source::Apart(place(1)),
            _ => Source::Byte(call.arguments[1]),
        };
        let to = place(0);
        self.out.transfer(to, source, call.arguments[2]);
        Ok(())
    }
}
