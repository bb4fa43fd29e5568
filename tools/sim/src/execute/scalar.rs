//! The scalar ALU. Values are held zero-extended to 64 bits.

use waveloom_gcn_isa::{Format, Implicit, Inst};

use super::{Action, low_bits, no_meaning, on_wave, scalar_destination, scalar_source, sign_extend};
use crate::error::Faulting;
use crate::wave::{EXEC, Scalar, Wave};

#[derive(Clone, Copy)]
struct Inputs {
    a: u64,
    b: u64,
    scc: bool,
    /// The width and signedness in the last part of the op's name.
    bits: u32,
    signed: bool,
}

impl Inputs {
    /// A value as the number that it stands for.
    fn number(self, value: u64) -> i128 {
        if self.signed { sign_extend(value, self.bits).into() } else { value.into() }
    }

    /// The low bits of a value that count as a bit position.
    fn position(self, value: u64) -> u32 {
        value as u32 & (self.bits - 1)
    }

    /// A result, and whether it overflowed: for unsigned ops, the carry or borrow.
    fn overflowing(self, exact: impl Fn(i128, i128) -> i128) -> (u64, bool) {
        let exact = exact(self.number(self.a), self.number(self.b));
        let wrapped = exact as u64 & low_bits(self.bits);
        (wrapped, self.number(wrapped) != exact)
    }

    fn pick(self, first: bool) -> (u64, bool) {
        (if first { self.a } else { self.b }, first)
    }

    fn order(self) -> std::cmp::Ordering {
        self.number(self.a).cmp(&self.number(self.b))
    }

    /// A bit for each group of four bits, set if any of them is, `spacing` apart.
    fn quads(self, spacing: u32) -> u64 {
        (0..16).fold(0, |bits, quad| bits | u64::from(self.a >> (4 * quad) & 15 != 0) << (spacing * quad))
    }
}

pub fn action(inst: &Inst) -> Faulting<Action> {
    let info = inst.info();
    let (stem, suffix) = inst.op.name().rsplit_once('_').unwrap_or_default();
    let stem = stem.trim_start_matches("s_");
    let (bits, signed) = (if suffix.ends_with("64") { 64 } else { 32 }, suffix.starts_with('i'));
    let (mut a, mut b, destination) =
        (scalar_source(inst, 0), scalar_source(inst, 1), scalar_destination(inst, 0));
    let mut stem = stem.to_owned();
    if info.format == Format::Sopk {
        // These are the ordinary ops with an immediate, which the moves take first and the others second.
        stem = stem.replacen('k', "", 1);
        b = Scalar::Constant(inst.simm16() as u64 & low_bits(if signed { 32 } else { 16 }));
        if stem.ends_with("mov") {
            (a, b) = (b, a);
        }
    }
    let inputs = move |wave: &Wave| Inputs { a: a.read(wave), b: b.read(wave), scc: wave.scc, bits, signed };

    if let Some((logic, kind @ ("saveexec" | "wrexec"))) = stem.split_once('_') {
        let Some(meaning) = value(logic, suffix) else { return no_meaning(inst) };
        let saves = kind == "saveexec";
        return Ok(on_wave(move |wave| {
            let old = wave.exec();
            let new = meaning(Inputs { b: old, ..inputs(wave) });
            destination.write(wave, if saves { old } else { new });
            wave.set_pair(EXEC, new);
            wave.scc = new != 0;
        }));
    }
    if let Some(meaning) = value_and_scc(&stem) {
        return Ok(on_wave(move |wave| {
            let (result, scc) = meaning(inputs(wave));
            destination.write(wave, result);
            wave.scc = scc;
        }));
    }
    let Some(meaning) = value(&stem, suffix) else { return no_meaning(inst) };
    let sets_scc = info.writes.contains(Implicit::SCC);
    Ok(on_wave(move |wave| {
        destination.write(wave, meaning(inputs(wave)));
        if sets_scc {
            wave.scc = destination.read(wave) != 0;
        }
    }))
}

/// The ops that give SCC a meaning of their own.
fn value_and_scc(stem: &str) -> Option<fn(Inputs) -> (u64, bool)> {
    Some(match stem {
        "add" => |x| x.overflowing(|a, b| a + b),
        "sub" => |x| x.overflowing(|a, b| a - b),
        "addc" => |x| x.overflowing(|a, b| a + b + i128::from(x.scc)),
        "subb" => |x| x.overflowing(|a, b| a - b - i128::from(x.scc)),
        "lshl1_add" => |x| x.overflowing(|a, b| (a << 1) + b),
        "lshl2_add" => |x| x.overflowing(|a, b| (a << 2) + b),
        "lshl3_add" => |x| x.overflowing(|a, b| (a << 3) + b),
        "lshl4_add" => |x| x.overflowing(|a, b| (a << 4) + b),
        "min" => |x| x.pick(x.order().is_lt()),
        "max" => |x| x.pick(x.order().is_gt()),
        "cmp_eq" => |x| x.pick(x.a == x.b),
        "cmp_lg" => |x| x.pick(x.a != x.b),
        "cmp_lt" => |x| x.pick(x.order().is_lt()),
        "cmp_le" => |x| x.pick(x.order().is_le()),
        "cmp_gt" => |x| x.pick(x.order().is_gt()),
        "cmp_ge" => |x| x.pick(x.order().is_ge()),
        "bitcmp0" => |x| x.pick(x.a >> x.position(x.b) & 1 == 0),
        "bitcmp1" => |x| x.pick(x.a >> x.position(x.b) & 1 == 1),
        _ => return None,
    })
}

/// The ops whose SCC, if they set it, says that the result is not zero. A tied destination is `b`.
fn value(stem: &str, suffix: &str) -> Option<fn(Inputs) -> u64> {
    /// A bit position, or -1 if no bit was found.
    fn found(position: u32, bits: u32) -> u64 {
        if position < bits { position.into() } else { u64::MAX }
    }
    Some(match stem {
        "mov" => |x| x.a,
        "cmov" | "cselect" => |x| x.pick(x.scc).0,
        "not" => |x| !x.a,
        "and" => |x| x.a & x.b,
        "or" => |x| x.a | x.b,
        "xor" => |x| x.a ^ x.b,
        "andn1" => |x| !x.a & x.b,
        "andn2" => |x| x.a & !x.b,
        "orn1" => |x| !x.a | x.b,
        "orn2" => |x| x.a | !x.b,
        "nand" => |x| !(x.a & x.b),
        "nor" => |x| !(x.a | x.b),
        "xnor" => |x| !(x.a ^ x.b),
        "lshl" => |x| x.a << x.position(x.b),
        "lshr" | "ashr" => |x| (x.number(x.a) >> x.position(x.b)) as u64,
        "mul" => |x| x.a.wrapping_mul(x.b),
        "mul_hi" => |x| ((x.number(x.a) * x.number(x.b)) >> 32) as u64,
        "abs" => |x| (x.a as i32).unsigned_abs().into(),
        "absdiff" => |x| (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into(),
        "bfm" => |x| low_bits(x.position(x.a)) << x.position(x.b),
        "bfe" => |x| {
            let (shifted, width) = ((x.number(x.a) >> x.position(x.b)) as u64, x.b as u32 >> 16 & 127);
            if x.signed { sign_extend(shifted, width) as u64 } else { shifted & low_bits(width) }
        },
        "sext_i32" if suffix == "i8" => |x| x.a as i8 as u64,
        "sext_i32" => |x| x.a as i16 as u64,
        "brev" => |x| x.a.reverse_bits() >> (64 - x.bits),
        "bcnt0_i32" => |x| (x.bits - x.a.count_ones()).into(),
        "bcnt1_i32" => |x| x.a.count_ones().into(),
        "ff0_i32" => |x| found(x.a.trailing_ones(), x.bits),
        "ff1_i32" => |x| found(x.a.trailing_zeros(), x.bits),
        // The first bit that is set, or for the signed forms the first that differs from the sign.
        "flbit" | "flbit_i32" => |x| {
            let bits = if x.number(x.a) < 0 { !x.a } else { x.a };
            found((bits << (64 - x.bits)).leading_zeros(), x.bits)
        },
        "bitset0" => |x| x.b & !(1 << x.position(x.a)),
        "bitset1" => |x| x.b | 1 << x.position(x.a),
        "wqm" => |x| x.quads(4) * 15,
        "quadmask" => |x| x.quads(1),
        "bitreplicate_b64" => |x| (0..32).fold(0, |bits, bit| bits | ((x.a >> bit & 1) * 3) << (2 * bit)),
        "pack_ll_b32" => |x| x.a & 0xffff | x.b << 16,
        "pack_lh_b32" => |x| x.a & 0xffff | x.b & 0xffff_0000,
        "pack_hh_b32" => |x| x.a >> 16 | x.b & 0xffff_0000,
        _ => return None,
    })
}
