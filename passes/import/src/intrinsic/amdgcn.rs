//! The intrinsics that become ops of the `amdgpu` dialect, and those that are written with its inputs or with ballots.

use waveloom_core::{Build, Node, Opcode, Result, Type, Value, bail};
use waveloom_dialects::amdgpu::{self, DppProps};
use waveloom_dialects::arith::{self, FloatPredicate, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Ordering, Scope, Space, Update};
use waveloom_dialects::dag;
use waveloom_dialects::gcn::isa::is_dpp_control;

use crate::Reader;
use crate::emitter::Emitter;
use crate::instruction::Call;
use crate::lexer::Shown;
use crate::operand::Parts;
use crate::types::Class;

/// What stands at one place of a signature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Is(Type),
    /// An `i32`, or a vector that is packed into one.
    Word,
    /// A float, of the type of the first argument.
    Float,
    /// Constants that become the op's one property: an `i1`, or the low 16 bits of an `i32`.
    Flag,
    Immediate,
}

#[derive(Clone, Copy)]
pub enum Amdgcn {
    /// One op, with these arguments and at most one result.
    Op(Opcode, &'static [Slot], &'static [Slot]),
    /// An op with no arguments, this property and these results.
    Preset(Opcode, u32, &'static [Type]),
    /// A pointer to constant memory, at the address that the op gives.
    Address(Opcode),
    IsIn(Space),
    /// A ballot of a comparison, whose predicate is numbered as in LLVM.
    Compare,
    InverseBallot,
    WriteLane,
    Dpp {
        has_old: bool,
    },
    DivScale,
    /// What clang 19 and HIP 5 write for some atomics. One that states its ordering gets the strongest, as in LLVM.
    Atomic(Update),
}

pub fn named(stem: &[u8]) -> Option<Amdgcn> {
    use Amdgcn::*;
    use Slot::*;
    const F32: Slot = Is(Type::F32);
    const F64: Slot = Is(Type::F64);
    let binary = |opcode| Op(opcode, &[Word, Word], &[Word]);
    let ternary = |opcode| Op(opcode, &[Word, Word, Word], &[Word]);
    let dot = |opcode| Op(opcode, &[Word, Word, Word, Flag], &[Word]);
    let pack = |opcode| Op(opcode, &[F32, F32], &[Word]);
    Some(match stem {
        b"dispatch.ptr" => Address(amdgpu::DISPATCH_PACKET),
        b"kernarg.segment.ptr" => Address(dag::ARGUMENTS),
        b"dispatch.id" => Preset(amdgpu::DISPATCH_ID, 0, &[Type::I64]),
        b"wavefrontsize" => Preset(amdgpu::WAVE_SIZE, 0, &[Type::I32]),
        b"is.shared" => IsIn(Space::Shared),
        b"is.private" => IsIn(Space::Private),

        b"mul.u24" => binary(amdgpu::MUL_U24),
        b"mul.i24" => binary(amdgpu::MUL_I24),
        b"mulhi.u24" => binary(amdgpu::MULHI_U24),
        b"mulhi.i24" => binary(amdgpu::MULHI_I24),
        b"ubfe" => ternary(amdgpu::FIELD_U),
        b"sbfe" => ternary(amdgpu::FIELD_I),
        b"alignbyte" => ternary(amdgpu::ALIGN_BYTE),
        b"sffbh" => Op(amdgpu::SIGN_BITS, &[Word], &[Word]),
        b"perm" => ternary(amdgpu::PERMUTE_BYTES),
        b"lerp" => ternary(amdgpu::MEAN_BYTES),
        b"sad.u8" => ternary(amdgpu::DISTANCE_U8),
        b"sad.hi.u8" => ternary(amdgpu::DISTANCE_U8_HIGH),
        b"msad.u8" => ternary(amdgpu::DISTANCE_U8_MASKED),
        b"sad.u16" => ternary(amdgpu::DISTANCE_U16),
        b"cvt.pk.u16" => binary(amdgpu::PACK_U16),
        b"cvt.pk.i16" => binary(amdgpu::PACK_I16),
        b"sdot2" => dot(amdgpu::DOT_I16),
        b"udot2" => dot(amdgpu::DOT_U16),
        b"sdot4" => dot(amdgpu::DOT_I8),
        b"udot4" => dot(amdgpu::DOT_U8),
        b"sdot8" => dot(amdgpu::DOT_I4),
        b"udot8" => dot(amdgpu::DOT_U4),
        b"fdot2" => Op(amdgpu::DOT_F16, &[Word, Word, F32, Flag], &[F32]),

        b"fract" => Op(amdgpu::FRACT, &[Float], &[Float]),
        b"fmed3" => Op(amdgpu::MEDIAN, &[Float; 3], &[Float]),
        b"fmul.legacy" => Op(amdgpu::MUL_LEGACY, &[F32, F32], &[F32]),
        b"cvt.pkrtz" => pack(amdgpu::PACK_F16_TOWARD_ZERO),
        b"cvt.pknorm.i16" => pack(amdgpu::PACK_SNORM),
        b"cvt.pknorm.u16" => pack(amdgpu::PACK_UNORM),
        b"cvt.pk.u8.f32" => Op(amdgpu::PACK_U8, &[F32, Word, Word], &[Word]),
        b"div.scale" => DivScale,
        b"div.fmas" => Op(amdgpu::DIV_FMAS, &[Float, Float, Float, Is(Type::I1)], &[Float]),
        b"div.fixup" => Op(amdgpu::DIV_FIXUP, &[Float; 3], &[Float]),
        b"trig.preop" => Op(amdgpu::TRIG_PREOP, &[F64, Word], &[F64]),

        b"icmp" | b"fcmp" => Compare,
        b"inverse.ballot" => InverseBallot,
        b"writelane" => WriteLane,
        b"ds.permute" => binary(amdgpu::SCATTER_LANE),
        b"ds.swizzle" => Op(amdgpu::SWIZZLE, &[Word, Immediate], &[Word]),
        b"update.dpp" => Dpp { has_old: true },
        b"mov.dpp" => Dpp { has_old: false },

        b"atomic.inc" => Atomic(Update::IncWrap),
        b"atomic.dec" => Atomic(Update::DecWrap),
        b"global.atomic.fadd" | b"flat.atomic.fadd" => Atomic(Update::Fadd),
        b"global.atomic.fmin" | b"flat.atomic.fmin" => Atomic(Update::Fmin),
        b"global.atomic.fmax" | b"flat.atomic.fmax" => Atomic(Update::Fmax),

        b"s.sleep" => Op(amdgpu::SLEEP, &[Immediate], &[]),
        b"s.waitcnt" => Op(amdgpu::WAIT, &[Immediate], &[]),
        b"s.getreg" => Op(amdgpu::GET_REGISTER, &[Immediate], &[Word]),
        b"s.sendmsg" => Op(amdgpu::SEND_MESSAGE, &[Immediate, Word], &[]),
        b"s.memtime" => Preset(amdgpu::CLOCK, 0, &[Type::I64]),
        b"s.memrealtime" => Preset(amdgpu::CLOCK, 1, &[Type::I64]),
        _ => return None,
    })
}

fn is_number(ty: Type) -> bool {
    Class::of(ty) != Class::Pointer
}

impl Amdgcn {
    pub(super) fn accepts(self, inputs: &[Type], results: &[Type]) -> bool {
        use Amdgcn::*;
        let fit = |slots: &[Slot], types: &[Type]| {
            let fits = |(&slot, &ty): (&Slot, &Type)| match slot {
                Slot::Is(wanted) => ty == wanted,
                Slot::Word => ty == Type::I32 || ty.is_vector() && is_number(ty) && cfg::bit_size(ty) == 32,
                Slot::Float => ty.is_float() && inputs.first() == Some(&ty),
                Slot::Flag => ty == Type::I1,
                Slot::Immediate => ty == Type::I32,
            };
            slots.len() == types.len() && slots.iter().zip(types).all(fits)
        };
        match (self, inputs, results) {
            (Op(_, takes, gives), ..) => fit(takes, inputs) && fit(gives, results),
            (Preset(_, _, gives), [], _) => gives == results,
            (Address(_), [], &[ty]) => ty == Space::Constant.ptr(),
            (IsIn(_), &[ty], [Type::I1]) => ty == Space::Flat.ptr(),
            (Compare, &[ty, other, Type::I32], [Type::I32 | Type::I64]) => ty == other && !ty.is_vector(),
            (InverseBallot, [Type::I64], [Type::I1]) => true,
            (WriteLane, &[ty, Type::I32, old], &[result]) => ty == old && ty == result,
            (Dpp { has_old }, &[ref values @ .., Type::I32, Type::I32, Type::I32, Type::I1], &[result]) => {
                values == &[result; 2][..1 + usize::from(has_old)]
                    && matches!(cfg::bit_size(result), 32 | 64)
                    && is_number(result)
            }
            (DivScale, &[ty, other, Type::I1], &[result, Type::I1]) => {
                matches!(ty, Type::F32 | Type::F64) && ty == other && ty == result
            }
            (Atomic(update), &[address, ty] | &[address, ty, Type::I32, Type::I32, Type::I1], &[result]) => {
                [Space::Flat, Space::Global, Space::Shared].map(Space::ptr).contains(&address)
                    && update.admits(ty)
                    && ty == result
            }
            _ => false,
        }
    }
}

impl Reader<'_> {
    #[inline(never)]
    pub(super) fn amdgcn(
        &mut self,
        intrinsic: Amdgcn,
        call: &Call<'_>,
        results: &[Type],
        parts: &mut Parts,
    ) -> Result<()> {
        let (out, arguments) = (&mut self.out, &call.arguments[..]);
        let result = match intrinsic {
            Amdgcn::Op(opcode, slots, _) => return self.one_op(opcode, slots, call, results, parts),
            Amdgcn::Preset(opcode, props, _) => {
                let op = out.op(Node::new(opcode, &[], results).with_props(u64::from(props)));
                parts.extend(out.body.results(op));
                return Ok(());
            }
            Amdgcn::Address(opcode) => {
                let address = out.value(Node::new(opcode, &[], &[Type::I64]));
                cfg::int_to_ptr(out, address, results[0])
            }
            Amdgcn::IsIn(space) => out.is_in(arguments[0], space),
            Amdgcn::Compare => {
                let holds = self.numbered_comparison(call)?;
                let mask = cfg::ballot(&mut self.out, holds);
                self.out.resize(mask, results[0], arith::EXTUI)
            }
            Amdgcn::InverseBallot => {
                let lane = cfg::lane_id(out);
                let lane = arith::extui(out, lane, Type::I64);
                let own = arith::shrui(out, arguments[0], lane);
                arith::trunci(out, own, Type::I1)
            }
            Amdgcn::WriteLane => {
                let [value, lane] = [0, 1].map(|index| cfg::first_lane(out, arguments[index]));
                let (size, own) = (amdgpu::wave_size(out), cfg::lane_id(out));
                let lane = arith::remui(out, lane, size);
                let is_written = arith::cmpi(out, own, lane, IntPredicate::Eq);
                arith::select(out, is_written, value, arguments[2])
            }
            Amdgcn::Dpp { has_old } => self.dpp(call, has_old)?,
            Amdgcn::DivScale => {
                let (dividend, divisor) = (arguments[0], arguments[1]);
                let scaled = if self.immediate(call, 2)? != 0 { dividend } else { divisor };
                parts.push(amdgpu::div_scale(&mut self.out, scaled, divisor, dividend));
                amdgpu::div_rescales(&mut self.out, scaled, divisor, dividend)
            }
            Amdgcn::Atomic(update) => {
                let align = cfg::byte_size(results[0]).next_power_of_two() as u32;
                let access = Access {
                    update,
                    ordering: if arguments.len() > 2 { Ordering::SeqCst } else { Ordering::Relaxed },
                    scope: Scope::Device,
                    ..Access::aligned(align)
                };
                cfg::atomic_update(out, arguments[0], arguments[1], access)
            }
        };
        parts.push(result);
        Ok(())
    }

    fn one_op(
        &mut self,
        opcode: Opcode,
        slots: &[Slot],
        call: &Call<'_>,
        results: &[Type],
        parts: &mut Parts,
    ) -> Result<()> {
        let (mut operands, mut props) = (Parts::new(), 0);
        for (index, (&slot, &argument)) in slots.iter().zip(&call.arguments).enumerate() {
            match slot {
                Slot::Flag | Slot::Immediate => props = self.immediate(call, index)? & 0xffff,
                Slot::Word => operands.push(self.out.reinterpret(argument, Type::I32)),
                _ => operands.push(argument),
            }
        }
        let held = results.first().map(|&ty| if ty.is_vector() { Type::I32 } else { ty });
        let op = self.out.op(Node::new(opcode, &operands, held.as_slice()).with_props(props));
        for &ty in results {
            parts.push(self.out.reinterpret(self.out.body.result(op, 0), ty));
        }
        Ok(())
    }

    fn numbered_comparison(&mut self, call: &Call<'_>) -> Result<Value> {
        use {FloatPredicate as F, IntPredicate as I};
        const FLOATS: [F; 16] = [
            F::False,
            F::Oeq,
            F::Ogt,
            F::Oge,
            F::Olt,
            F::Ole,
            F::One,
            F::Ord,
            F::Uno,
            F::Ueq,
            F::Ugt,
            F::Uge,
            F::Ult,
            F::Ule,
            F::Une,
            F::True,
        ];
        const INTEGERS: [I; 10] =
            [I::Eq, I::Ne, I::Ugt, I::Uge, I::Ult, I::Ule, I::Sgt, I::Sge, I::Slt, I::Sle];
        let (number, out) = (self.immediate(call, 2)? as usize, &mut self.out);
        let [lhs, rhs] = [0, 1].map(|index| out.as_integer(call.arguments[index]));
        Ok(match (number, out.ty(lhs).is_float()) {
            (0..16, true) => arith::cmpf(out, lhs, rhs, FLOATS[number]),
            (32..42, false) => arith::cmpi(out, lhs, rhs, INTEGERS[number - 32]),
            _ => bail!(call.loc, "{number} is not a predicate of '@{}'", Shown(call.callee)),
        })
    }

    /// Each word moves on its own.
    fn dpp(&mut self, call: &Call<'_>, has_old: bool) -> Result<Value> {
        let first = 1 + usize::from(has_old);
        let number = |index| self.immediate(call, first + index).map(|number| number as u32);
        let props = DppProps {
            control: number(0)?,
            rows: number(1)? & 15,
            banks: number(2)? & 15,
            zero_fills: number(3)? != 0,
        };
        if !is_dpp_control(props.control as usize) {
            bail!(call.loc, "the DPP control {:#x} is not supported", props.control);
        }
        let (out, value) = (&mut self.out, call.arguments[first - 1]);
        let (ty, count) = (out.ty(value), cfg::bit_size(out.ty(value)) as u32 / 32);
        // Where there is no old value, llc's code keeps the source.
        let [old, value] =
            [call.arguments[0], value].map(|value| out.reinterpret(value, Type::I32.vector(count)));
        let word = |index: u32| {
            let index = arith::int(out, Type::I32, index.into());
            let operands = [old, value].map(|words| cfg::extract(out, words, index));
            out.apply(amdgpu::DPP, &operands, props.to_bits())
        };
        let words: Parts = (0..count).map(word).collect();
        let moved = out.vector(Type::I32.vector(count), &words);
        Ok(out.reinterpret(moved, ty))
    }
}

impl Emitter<'_> {
    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { cfg::bitcast(self, value, ty) }
    }

    /// Whether a flat pointer has the same high half as the start of a space.
    fn is_in(&mut self, pointer: Value, space: Space) -> Value {
        let (zero, half) = (arith::int(self, Type::I32, 0), arith::int(self, Type::I64, 32));
        let start = cfg::int_to_ptr(self, zero, space.ptr());
        let start = cfg::space_cast(self, start, Space::Flat.ptr());
        let [own, wanted] = [pointer, start].map(|pointer| {
            let address = self.as_integer(pointer);
            let high = arith::shrui(self, address, half);
            arith::trunci(self, high, Type::I32)
        });
        arith::cmpi(self, own, wanted, IntPredicate::Eq)
    }
}
