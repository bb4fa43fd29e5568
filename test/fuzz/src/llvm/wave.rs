//! Operations across the lanes of a wave, of which any may be inactive.

use super::pool::Spread;
use super::writer::Value;
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::{BOOL, F32, I32, I64, Type};

fn word(number: u32) -> Value {
    Value::int(I32, number.into())
}

impl Generator {
    pub(super) fn wave(&mut self) {
        let (result, spread) = if self.is_ptx() { self.warp_op() } else { self.wave_op() };
        self.spread = spread;
        // The result is often wanted only by some of those that took part.
        if self.one_in(6) {
            let condition = self.with_spread(Spread::Divergent, |this| this.condition(BOOL));
            return self.when(&condition, |this| this.observe(&result));
        }
        self.offer(result);
    }

    fn vote(&mut self) -> Value {
        if self.one_in(4) { self.constant(BOOL) } else { self.condition(BOOL) }
    }

    fn wave_op(&mut self) -> (Value, Spread) {
        let kinds = if self.company == Company::Unknown { 1 } else { 14 };
        match self.rng.u8(..kinds) {
            0 => {
                let [low, high, start] = match self.one_in(2) {
                    true => self.operands(I32),
                    false => [-1, -1, 0].map(|number| Value::int(I32, number)),
                };
                let half = self.out.overloaded(I32, "amdgcn.mbcnt.lo", &[], &[&low, &start]);
                (self.out.overloaded(I32, "amdgcn.mbcnt.hi", &[], &[&high, &half]), Spread::Divergent)
            }
            1 | 2 => (self.mask(), Spread::Subtle),
            3 => {
                let (mask, other) =
                    (self.mask(), self.with_spread(Spread::Uniform, |this| this.operand(I64)));
                let mask = self.out.binary("xor", &mask, &other);
                (self.out.overloaded(BOOL, "amdgcn.inverse.ballot", &[I64], &[&mask]), Spread::Divergent)
            }
            4 | 5 => {
                let value = self.lane_value();
                (self.out.intrinsic("amdgcn.readfirstlane", &[&value]), Spread::Subtle)
            }
            6 => {
                let (value, lane) = (self.lane_value(), self.active_lane());
                (self.out.intrinsic("amdgcn.readlane", &[&value, &lane]), Spread::Subtle)
            }
            7 => {
                let old = self.lane_value();
                let (value, lane) =
                    (self.with_spread(Spread::Uniform, |this| this.operand(old.ty)), self.active_lane());
                (self.out.intrinsic("amdgcn.writelane", &[&value, &lane, &old]), Spread::Divergent)
            }
            8 | 9 => {
                let (name, value, lane) =
                    (self.word("bpermute bpermute permute"), self.operand(I32), self.below(I32, 64));
                let address = self.out.with_number("shl", &lane, 2);
                (
                    self.out.overloaded(I32, &format!("amdgcn.ds.{name}"), &[], &[&address, &value]),
                    Spread::Divergent,
                )
            }
            10 => {
                let pattern =
                    if self.one_in(2) { self.rng.u32(..0x8000) } else { 0x8000 | self.rng.u32(..256) };
                let value = self.operand(I32);
                (
                    self.out.overloaded(I32, "amdgcn.ds.swizzle", &[], &[&value, &word(pattern)]),
                    Spread::Divergent,
                )
            }
            _ => (self.dpp(), Spread::Divergent),
        }
    }

    fn lane_value(&mut self) -> Value {
        let ty = self.type_where(|ty| matches!(ty.width(), 16 | 32 | 64) && ty.length != Some(1));
        self.operand(if self.for_llc() && !ty.bits().is_multiple_of(32) { ty.scalar() } else { ty })
    }

    /// A ballot, in any of its spellings.
    fn mask(&mut self) -> Value {
        if !self.one_in(4) {
            let condition = self.vote();
            return self.out.overloaded(I64, "amdgcn.ballot", &[I64], &[&condition]);
        }
        let ty = self.pick(&[Type::int(16), I32, I64, Type::float(16), F32, Type::float(64)]);
        let (name, predicates) = if ty.is_float() { ("amdgcn.fcmp", 1..15) } else { ("amdgcn.icmp", 32..42) };
        // For `one`, llc selects the comparison that is true of a NaN.
        let predicate =
            word(Some(self.rng.u32(predicates)).filter(|&it| it != 6 || !self.for_llc()).unwrap_or(1));
        let [left, right] = self.operands(ty);
        self.out.overloaded(I64, name, &[I64, ty], &[&left, &right, &predicate])
    }

    fn active_lane(&mut self) -> Value {
        if self.company == Company::Group && self.one_in(2) {
            // These lanes exist in every wave.
            let lanes = (self.plan.geometry.group_size() as u32 - 1) % 64 + 1;
            return self.with_spread(Spread::Uniform, |this| this.below(I32, lanes));
        }
        let active = self.out.overloaded(I64, "amdgcn.ballot", &[I64], &[&Value::int(BOOL, 1)]);
        let last = self.last_bit(&active);
        self.out.cast("trunc", &last, I32)
    }

    fn last_bit(&mut self, mask: &Value) -> Value {
        let zeros = self.out.intrinsic("ctlz", &[mask, &Value::int(BOOL, 0)]);
        self.out.with_number("xor", &zeros, i64::from(mask.ty.width()) - 1)
    }

    fn dpp(&mut self) -> Value {
        let control = match self.rng.u8(..3) {
            0 => self.rng.u32(..256),
            1 => self.pick(&[0x100, 0x110, 0x120]) + self.rng.u32(1..16),
            _ => self.pick(&[0x130, 0x134, 0x138, 0x13c, 0x140, 0x141, 0x142, 0x143]),
        };
        let ty = self.pick(&[I32, I32, I32, F32, I64, Type::float(64)]);
        let (value, all, yes) = (self.operand(ty), word(15), Value::int(BOOL, 1));
        // Without an old value, every lane must be written.
        let moved = if !ty.is_float() && control < 0x142 && self.one_in(5) {
            self.out.intrinsic("amdgcn.mov.dpp", &[&value, &word(control), &all, &all, &yes])
        } else {
            let old = if self.one_in(3) { Value::splat(ty, 0) } else { self.operand(ty) };
            let [rows, banks] =
                [0; 2].map(|_| if self.one_in(3) { word(self.rng.u32(..16)) } else { all.clone() });
            let zero_fills = Value::int(BOOL, self.rng.i64(0..2));
            self.out
                .intrinsic("amdgcn.update.dpp", &[&old, &value, &word(control), &rows, &banks, &zero_fills])
        };
        if self.one_in(2) {
            return moved;
        }
        // As in a scan, where the move can become part of the arithmetic.
        let op = self.word(if ty.is_float() { "fadd fsub fmul" } else { "add sub and or xor" });
        self.out.binary(op, &moved, &value)
    }

    fn warp_op(&mut self) -> (Value, Spread) {
        if self.company == Company::Unknown || self.one_in(6) {
            let name = self.word("laneid lanemask.eq lanemask.lt lanemask.le warpsize");
            return (
                self.out.overloaded(I32, &format!("nvvm.read.ptx.sreg.{name}"), &[], &[]),
                Spread::Divergent,
            );
        }
        let active = self.out.overloaded(I32, "nvvm.activemask", &[], &[]);
        if self.one_in(2) {
            let ((name, ty), vote) =
                (self.pick(&[("all", BOOL), ("any", BOOL), ("uni", BOOL), ("ballot", I32)]), self.vote());
            return (
                self.out.overloaded(ty, &format!("nvvm.vote.{name}.sync"), &[], &[&active, &vote]),
                Spread::Subtle,
            );
        }
        // A shuffle may read only active lanes.
        let is_full = self.company == Company::Group && self.plan.geometry.group_size().is_multiple_of(32);
        let (mode, lane) = match is_full {
            true => (self.word("up down bfly idx"), self.below(I32, 32)),
            false => ("idx", self.last_bit(&active)),
        };
        let (ty, width) = (self.pick(&[I32, F32]), if is_full { self.pick(&[32, 32, 16, 4]) } else { 32 });
        let (value, limits) = (self.operand(ty), word((32 - width) << 8 | if mode == "up" { 0 } else { 31 }));
        let name = format!("nvvm.shfl.sync.{mode}");
        (self.out.overloaded(ty, &name, &[ty], &[&active, &value, &lane, &limits]), Spread::Divergent)
    }
}
