//! What work-items do together: wave operations, and exchanges through memory between barriers.

use super::frame::{ALIGN, local_id};
use super::pool::Spread;
use super::types::{BOOL, I32, I64, Type};
use super::writer::Value;
use super::{Company, Generator};

impl Generator {
    pub(super) fn wave(&mut self) {
        let kinds = match self.company {
            Company::Unknown => 1,
            Company::Lanes => 4,
            Company::Group => 7,
        };
        let (result, spread) = match self.rng.u8(..kinds) {
            0 => {
                let [low, high, start] = match self.one_in(2) {
                    true => self.operands(I32),
                    false => [-1, -1, 0].map(|number| Value::int(I32, number)),
                };
                let half = self.out.overloaded(I32, "amdgcn.mbcnt.lo", &[], &[&low, &start]);
                (self.out.overloaded(I32, "amdgcn.mbcnt.hi", &[], &[&high, &half]), Spread::Divergent)
            }
            1 => {
                let condition = if self.one_in(4) { self.constant(BOOL) } else { self.condition(BOOL) };
                (self.out.overloaded(I64, "amdgcn.ballot", &[I64], &[&condition]), Spread::Subtle)
            }
            2 | 3 => {
                let ty = self.type_where(|ty| ty.length.is_none() && matches!(ty.width(), 16 | 32 | 64));
                let value = self.operand(ty);
                (self.out.intrinsic("amdgcn.readfirstlane", &[&value]), Spread::Subtle)
            }
            4 => self.read_other_lane(),
            _ => self.exchange(),
        };
        self.spread = spread;
        self.offer(result);
    }

    fn read_other_lane(&mut self) -> (Value, Spread) {
        // These lanes exist in every wave.
        let (lanes, value) = ((self.frame.group_size() as u32 - 1) % 64 + 1, self.operand(I32));
        if self.one_in(2) {
            let lane = self.with_spread(Spread::Uniform, |this| this.below(I32, lanes));
            return (self.out.intrinsic("amdgcn.readlane", &[&value, &lane]), Spread::Subtle);
        }
        let lane = self.below(I32, lanes);
        let address = self.out.with_number("shl", &lane, 2);
        (self.out.overloaded(I32, "amdgcn.ds.bpermute", &[], &[&address, &value]), Spread::Divergent)
    }

    /// Each work-item writes a cell, and then reads any.
    fn exchange(&mut self) -> (Value, Spread) {
        let ty = self.type_where(|ty: Type| ty.bits().is_multiple_of(8) && ty.bits() as usize <= 8 * ALIGN);
        let (stride, size) = ((ty.bits() as usize / 8).next_power_of_two(), self.frame.group_size());
        let cells = if self.one_in(2) {
            self.shared(size * stride)
        } else {
            let all = self.writable(&vec![0; self.frame.work_items() * stride]);
            let group = self.out.overloaded(I32, "amdgcn.workgroup.id.x", &[], &[]);
            self.out.index(&all, &group, size * stride)
        };
        let value = self.with_spread(Spread::Divergent, |this| this.operand(ty));
        let (value, own) = (self.out.settle(&value), self.out.index(&cells, &local_id(), stride));
        self.out.store(&value, &own, stride);
        self.barrier();
        let index = self.below(I32, size as u32);
        let other = self.out.index(&cells, &index, stride);
        let value = self.out.load(ty, &other, stride);
        self.barrier();
        (value, self.spread)
    }

    fn barrier(&mut self) {
        let call = self.out.call("void", "amdgcn.s.barrier", &[]);
        self.out.effect("fence syncscope(\"workgroup\") release");
        self.out.effect(call);
        self.out.effect("fence syncscope(\"workgroup\") acquire");
    }
}
