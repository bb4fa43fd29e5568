//! Memory that one work-item writes and another reads, with a barrier or a wave's fences between.

use super::control::MAX_DEPTH;
use super::frame::{ALIGN, group_id, local_id};
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::{I32, Type};

/// With an arena besides, this fits any target.
const MOST_SHARED_BYTES: usize = 24 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Party {
    Wave,
    Group,
}

impl Generator {
    pub(super) fn barriers(&mut self) {
        if self.company != Company::Group {
            return self.memory();
        }
        match self.rng.u8(..7) {
            0 | 1 => self.exchange(Party::Group),
            2 if !self.is_ptx() => self.exchange(Party::Wave),
            3 | 4 if self.lender.is_none() && self.depth < MAX_DEPTH => self.borrow_arenas(),
            _ => self.broadcast(),
        }
    }

    fn synchronise(&mut self, party: Party) {
        if self.is_ptx() {
            return self.out.command("nvvm.barrier.cta.sync.aligned.all", &[&Value::int(I32, 0)]);
        }
        let (scope, name) = if party == Party::Group { ("workgroup", "s") } else { ("wavefront", "wave") };
        self.out.effect(format_args!("fence syncscope(\"{scope}\") release"));
        self.out.command(&format!("amdgcn.{name}.barrier"), &[]);
        self.out.effect(format_args!("fence syncscope(\"{scope}\") acquire"));
    }

    /// Bytes for the group, and whether they have contents yet.
    fn group_memory(&mut self, bytes: usize) -> (Pointer, bool) {
        let is_global = self.one_in(2) || self.frame.shared_bytes > MOST_SHARED_BYTES;
        let start = if is_global {
            let contents = self.random_bytes(I32.element, (self.plan.geometry.groups() * bytes).div_ceil(4));
            let all = self.writable(&contents);
            self.out.index(&all, &group_id(), bytes)
        } else {
            self.shared(bytes)
        };
        (if self.one_in(4) { self.out.cast_pointer(&start, Space::Flat) } else { start }, is_global)
    }

    /// clang marks a load that the work-item's own stores do not reach. llc then misses the others' stores.
    fn load_from_other(&mut self, ty: Type, address: &Pointer, align: usize) -> Value {
        let mark = if !self.for_llc() && self.one_in(2) { ", !amdgpu.noclobber !1" } else { "" };
        self.out.value(ty, format_args!("load {ty}, {address}, align {align}{mark}"))
    }

    /// Each work-item writes a cell, and then reads any. It may have read that before.
    fn exchange(&mut self, party: Party) {
        let ty = self.type_where(|ty: Type| ty.bits().is_multiple_of(8) && ty.bits() as usize <= 8 * ALIGN);
        let (stride, size) = ((ty.bits() as usize / 8).next_power_of_two(), self.plan.geometry.group_size());
        let (cells, has_contents) = self.group_memory(size * stride);
        let mut index = self.below(I32, if party == Party::Wave { (size - 1) % 64 + 1 } else { size } as u32);
        if party == Party::Wave {
            let first = self.out.with_number("and", &local_id(), -64);
            (index, self.spread) = (self.out.binary("or", &first, &index), Spread::Divergent);
        }
        let other = self.out.index(&cells, &index, stride);
        if has_contents && self.one_in(2) {
            let before = self.out.load(ty, &other, stride);
            self.offer(before);
            self.synchronise(party);
        }
        let value = self.with_spread(Spread::Divergent, |this| this.operand(ty));
        let (value, own) = (self.out.settle(&value), self.out.index(&cells, &local_id(), stride));
        self.out.store(&value, &own, stride);
        self.synchronise(party);
        let value = self.load_from_other(ty, &other, stride);
        self.synchronise(party);
        self.offer(value);
    }

    /// One work-item writes a cell, others may update it, and then all read it.
    fn broadcast(&mut self) {
        let ty = Type::int(self.pick(&[8, 16, 32, 32, 32, 64]));
        let (bytes, size) = (ty.element.bytes(), self.plan.geometry.group_size() as u32);
        let (cell, _) = self.group_memory(ALIGN);
        let writer = self.with_spread(Spread::Uniform, |this| this.below(I32, size));
        let (writes, update) =
            (self.out.compare("eq", &local_id(), &writer), self.one_in(2).then(|| self.commuting_update(ty)));
        let is_float = update.as_ref().is_some_and(|(_, operand)| operand.ty.is_float());
        let first = if is_float { Value::int(ty, 0) } else { self.operand(ty) };
        self.when(&writes, |this| this.out.store(&first, &cell, bytes));
        self.synchronise(Party::Group);
        if let Some((op, operand)) = update {
            let (scope, takes_part) =
                (if self.is_ptx() { "block" } else { "workgroup" }, self.condition(I32));
            let update = format!("atomicrmw {op} {cell}, {operand} syncscope(\"{scope}\") monotonic");
            self.when(&takes_part, |this| drop(this.out.define(update)));
            self.synchronise(Party::Group);
        }
        let value = self.load_from_other(ty, &cell, bytes);
        self.synchronise(Party::Group);
        self.spread = Spread::Uniform;
        self.offer(value);
    }

    /// For some statements, each work-item has the global and the shared arena of another.
    fn borrow_arenas(&mut self) {
        let size = self.plan.geometry.group_size() as u32;
        let turn = self.with_spread(Spread::Uniform, |this| this.below(I32, size));
        let further = self.out.binary("add", &local_id(), &turn);
        let lender = self.out.with_number("urem", &further, size.into());
        self.synchronise(Party::Group);
        (self.lender, self.depth) = (Some(self.out.binary("sub", &lender, &local_id())), self.depth + 1);
        for _ in 0..self.rng.u32(1..4) {
            self.spread = self.any_spread();
            self.memory();
            self.statements(1);
        }
        (self.lender, self.depth) = (None, self.depth - 1);
        self.synchronise(Party::Group);
    }
}
