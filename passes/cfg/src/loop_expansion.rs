//! The ops that take a loop where the hardware lacks them. A DAG has no control flow, so this comes before it.

use waveloom_core::meaning::Scalar;
use waveloom_core::pass::Preserved;
use waveloom_core::{Body, Build, Builder, Context, Cursor, Node, Op, Opcode, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, FloatPredicate, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Ordering, Space, Update};
use waveloom_dialects::{alu, math};

/// Replaces each `arith.remf`, and each atomic update that `is_native` declines, with a loop.
pub fn expand_to_loops(
    context: &Context,
    body: &mut Body,
    is_native: impl Fn(&Body, Op) -> bool,
) -> Result<Preserved> {
    let may_loop = |opcode| matches!(opcode, cfg::ATOMIC_UPDATE | cfg::COMPARE_EXCHANGE | arith::REMF);
    if !body.has_op(may_loop) {
        return Ok(Preserved::Everything);
    }
    let needs_loop =
        |&op: &Op| may_loop(body.opcode(op)) && (body.opcode(op) == arith::REMF || !is_native(body, op));
    let ops: Vec<Op> = body.ops_in(Body::ROOT).filter(needs_loop).collect();
    // From the last, so that each split moves only the ops up to the one before.
    for &op in ops.iter().rev() {
        let mut b = Builder::before(context, body, op);
        let value =
            if b.body.opcode(op) == arith::REMF { remainders(&mut b, op) } else { atomic(&mut b, op)? };
        body.replace(op, &[value]);
    }
    Ok(if ops.is_empty() { Preserved::Everything } else { Preserved::Nothing })
}

/// Builds a loop before the builder's op. `step` takes the carried value, and gives the next one and whether to go
/// round again. The result is the last that it gave.
fn repeat(
    b: &mut Builder<'_>,
    first: Value,
    step: impl FnOnce(&mut Builder<'_>, Value) -> (Value, Value),
) -> Value {
    let Cursor::Before(op) = b.at else { unreachable!("loops replace an op") };
    let before = b.body.block_of(op).expect("the op is in a block");
    let (header, after) = (b.body.add_block(Body::ROOT), b.body.split_block(op));
    let carried = b.add_arg(header, b.body.ty(first));
    b.at = Cursor::End(before);
    cfg::br(b, (header, &[first]));
    b.at = Cursor::End(header);
    let (next, again) = step(b, carried);
    cfg::cond_br(b, again, (header, &[next]), (after, &[]));
    b.at = Cursor::Before(op);
    next
}

fn binary(b: &mut Builder<'_>, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
    b.value(Node::new(opcode, &[lhs, rhs], &[b.ty(lhs)]))
}

fn with_number(b: &mut Builder<'_>, opcode: Opcode, lhs: Value, rhs: i64) -> Value {
    let rhs = arith::int(b, b.ty(lhs), rhs);
    binary(b, opcode, lhs, rhs)
}

fn remainders(b: &mut Builder<'_>, op: Op) -> Value {
    // Poison, as in a lane that nothing uses, gives a poison remainder, and must not decide a branch.
    let operands = [0, 1].map(|index| {
        let operand = b.body.operands(op)[index];
        if arith::as_scalar(b.body, operand).is_some() { operand } else { alu::freeze(b, operand) }
    });
    let ty = b.ty(operands[0]);
    if !ty.is_vector() {
        return remainder(b, operands);
    }
    (0..ty.lanes()).fold(operands[0], |all, lane| {
        let lane = arith::int(b, Type::I32, lane.into());
        let own = operands.map(|operand| cfg::extract(b, operand, lane));
        let rest = remainder(b, own);
        cfg::insert(b, all, rest, lane)
    })
}

/// Takes away multiples of the divisor, each time nearly as many bits' worth as the type holds. Every step is exact.
fn remainder(b: &mut Builder<'_>, operands: [Value; 2]) -> Value {
    let ty = b.ty(operands[0]);
    // A step may leave a subnormal on the way to a normal result, so none is done in a type that may flush it.
    if ty != Type::F64 {
        let wide = operands.map(|operand| arith::extf(b, operand, Type::F64));
        let rest = remainder(b, wide);
        return arith::truncf(b, rest, ty);
    }
    let number = |b: &mut Builder, value| arith::constant_lanes(b, ty, &[Scalar::from_f64(ty, value).bits]);
    let (zero, infinity, nan) = (number(b, 0.0), number(b, f64::INFINITY), number(b, f64::NAN));
    let [dividend, divisor] = operands.map(|operand| math::absf(b, operand));
    let is_finite = arith::cmpf(b, dividend, infinity, FloatPredicate::Olt);
    let can_divide = arith::cmpf(b, divisor, zero, FloatPredicate::Ogt);
    let is_defined = arith::andi(b, is_finite, can_divide);
    let first = arith::select(b, is_defined, dividend, nan);
    let divisor_exponent = alu::frexp_exponent(b, divisor, Type::I32);
    let rest = repeat(b, first, |b, rest| {
        let exponent = alu::frexp_exponent(b, rest, Type::I32);
        let gap = arith::subi(b, exponent, divisor_exponent);
        let excess = with_number(b, arith::SUBI, gap, i64::from(f64::MANTISSA_DIGITS) - 4);
        let shift = with_number(b, arith::MAXSI, excess, 0);
        let scaled = alu::ldexp(b, divisor, shift);
        let quotient = arith::divf(b, rest, scaled);
        let (times, negated) = (math::trunc(b, quotient), arith::negf(b, scaled));
        let left = math::fma(b, times, negated, rest);
        // The quotient may have been rounded up to the next integer.
        let (is_negative, restored) =
            (arith::cmpf(b, left, zero, FloatPredicate::Olt), arith::addf(b, left, scaled));
        let smaller = arith::select(b, is_negative, restored, left);
        let had_more = arith::cmpf(b, rest, divisor, FloatPredicate::Oge);
        let next = arith::select(b, had_more, smaller, rest);
        (next, arith::cmpf(b, next, divisor, FloatPredicate::Oge))
    });
    math::copysign(b, rest, operands[0])
}

/// Compares and exchanges the whole word around the value until no one else has changed it meanwhile.
fn atomic(b: &mut Builder<'_>, op: Op) -> Result<Value> {
    let (access, pointer, ty) =
        (Access::from_bits(b.body.props(op)), b.body.operands(op)[0], b.ty(b.body.result(op, 0)));
    let width = cfg::bit_size(ty) as u32;
    if Space::of(b.ty(pointer)) == Some(Space::Private) {
        let plain = Access { volatile: access.volatile, ..Access::aligned(access.align) };
        let old = cfg::load(b, pointer, ty, plain);
        let new = updated(b, op, old);
        cfg::store(b, new, pointer, plain);
        return Ok(old);
    }
    if !matches!(width, 8 | 16 | 32 | 64) || 8 * access.align < width || Space::of(ty).is_some() {
        let (ty, align) = (b.context.display(ty), access.align);
        bail!(b.loc, "an atomic update of {ty} at an alignment of {align} is not supported");
    }
    let (bits, word) = (Type::int(width), Type::int(width.max(32)));
    let (mut address, mut shift) = (pointer, arith::int(b, word, 0));
    if 8 * access.align < word.width() {
        let low_bits = cfg::ptr_to_int(b, pointer, Type::I32);
        let within = with_number(b, arith::ANDI, low_bits, 3);
        let back = with_number(b, arith::MULI, within, -1);
        (address, shift) = (cfg::ptr_add(b, pointer, back, 1), with_number(b, arith::SHLI, within, 3));
    }
    let value_in = |b: &mut Builder, whole| {
        let own = arith::shrui(b, whole, shift);
        let own = if bits == word { own } else { arith::trunci(b, own, bits) };
        cfg::bitcast(b, own, ty)
    };
    let access = Access { align: word.width() / 8, update: Update::default(), ..access };
    let first = cfg::load(b, address, word, Access { ordering: Ordering::Relaxed, ..access });
    let found = repeat(b, first, |b, expected| {
        let old = value_in(b, expected);
        let [old, new] = [old, updated(b, op, old)].map(|value| cfg::bitcast(b, value, bits));
        let change = arith::xori(b, old, new);
        let change = if bits == word {
            change
        } else {
            // Poison must not spread to the other bytes of the word.
            let change = alu::freeze(b, change);
            arith::extui(b, change, word)
        };
        let change = arith::shli(b, change, shift);
        let wanted = arith::xori(b, expected, change);
        let found = cfg::compare_exchange(b, address, expected, wanted, access);
        (found, arith::cmpi(b, found, expected, IntPredicate::Ne))
    });
    Ok(value_in(b, found))
}

/// What an atomic op stores where memory holds `old`.
fn updated(b: &mut Builder<'_>, op: Op, old: Value) -> Value {
    let (operands, update) = (b.body.operands(op), Access::from_bits(b.body.props(op)).update);
    let (first, value) = (operands[1], operands[operands.len() - 1]);
    if b.body.opcode(op) == cfg::COMPARE_EXCHANGE {
        let is_expected = arith::cmpi(b, old, first, IntPredicate::Eq);
        return arith::select(b, is_expected, value, old);
    }
    let opcode = match update {
        Update::Exchange => return value,
        Update::Nand => {
            let both = arith::andi(b, old, value);
            return with_number(b, arith::XORI, both, -1);
        }
        Update::IncWrap => {
            let (wraps, next) =
                (arith::cmpi(b, old, value, IntPredicate::Uge), with_number(b, arith::ADDI, old, 1));
            let zero = arith::int(b, b.ty(old), 0);
            return arith::select(b, wraps, zero, next);
        }
        // Both 0 and anything above the limit give the limit.
        Update::DecWrap => {
            let next = with_number(b, arith::SUBI, old, 1);
            return arith::minui(b, next, value);
        }
        Update::SubCond => {
            let (fits, rest) = (arith::cmpi(b, old, value, IntPredicate::Uge), arith::subi(b, old, value));
            return arith::select(b, fits, rest, old);
        }
        Update::SubSat => waveloom_dialects::alu::SUBSATU,
        Update::Fmaximum => arith::MAXIMUMF,
        Update::Fminimum => arith::MINIMUMF,
        Update::Add => arith::ADDI,
        Update::Sub => arith::SUBI,
        Update::And => arith::ANDI,
        Update::Or => arith::ORI,
        Update::Xor => arith::XORI,
        Update::Smax => arith::MAXSI,
        Update::Smin => arith::MINSI,
        Update::Umax => arith::MAXUI,
        Update::Umin => arith::MINUI,
        Update::Fadd => arith::ADDF,
        Update::Fsub => arith::SUBF,
        Update::Fmax => arith::MAXNUMF,
        Update::Fmin => arith::MINNUMF,
    };
    binary(b, opcode, old, value)
}
