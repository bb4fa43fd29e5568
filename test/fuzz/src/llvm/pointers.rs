//! Pointers as values. Where memory lies differs between runs, so only comparisons and differences are results.

use super::Generator;
use super::frame::ALIGN;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, I32, I64, Type};

impl Generator {
    pub(super) fn pointer(&mut self) {
        let space = self.pick(self.spaces);
        let mut arena = self.arena(space);
        if self.one_in(2) {
            arena = self.out.cast_pointer(&arena, Space::Flat);
        }
        let result = match self.rng.u8(..8) {
            0 => {
                let ([left, right], predicate) =
                    ([0; 2].map(|_| self.within(&arena, 1, 8)), self.word("eq ne ult ule ugt uge"));
                self.out.value(BOOL, format_args!("icmp {predicate} {left}, {}", right.name))
            }
            1 => {
                let ty = Type::int(self.pick(&[16, 32, 64]));
                let [left, right] = [0; 2].map(|_| {
                    let address = self.within(&arena, 1, 1);
                    self.out.value(ty, format_args!("ptrtoint {address} to {ty}"))
                });
                self.out.binary("sub", &left, &right)
            }
            2 if !self.is_ptx() => {
                let address = self.own_address(&[Space::Global, Space::Shared, Space::Private], 1, 1);
                let (flat, name) =
                    (self.out.cast_pointer(&address, Space::Flat), self.word("is.shared is.private"));
                let call =
                    self.out.call(BOOL, &format!("amdgcn.{name}"), &[(flat.space.to_string(), &flat.name)]);
                self.out.value(BOOL, call)
            }
            // Null is another number in some spaces.
            3 if !self.is_ptx() => {
                let (flat, condition) = (self.out.cast_pointer(&arena, Space::Flat), self.condition(BOOL));
                let maybe =
                    self.out.pointer(Space::Flat, format_args!("select {condition}, {flat}, ptr null"));
                let narrow = self.out.cast_pointer(&maybe, space);
                let back = self.out.cast_pointer(&narrow, Space::Flat);
                self.out.value(BOOL, format_args!("icmp eq {back}, null"))
            }
            _ => return self.memory(),
        };
        self.spread = Spread::Divergent;
        self.offer(result);
    }

    /// The same address, which must be aligned, after a way that hides where it came from.
    pub(super) fn disguise(&mut self, pointer: &Pointer) -> Pointer {
        let space = pointer.space;
        let is_short = matches!(space, Space::Shared | Space::Private) && !self.is_ptx();
        let bits = if is_short { I32 } else { I64 };
        match self.rng.u8(..6) {
            0 => {
                let (number, shift) =
                    (self.out.value(bits, format_args!("ptrtoint {pointer} to {bits}")), self.rng.i64(0..60));
                let sum = self.out.with_number("add", &number, shift);
                let further = self.out.pointer(space, format_args!("inttoptr {sum} to {space}"));
                self.out.offset(&further, -shift)
            }
            1 => {
                let (cell, volatile) = (self.alloca(space), self.pick(&["", "volatile "]));
                self.out.effect(format_args!("store {volatile}{pointer}, {cell}"));
                self.out.pointer(space, format_args!("load {volatile}{space}, {cell}"))
            }
            2 => {
                let length = self.pick(&[2, 3, 4]);
                let (offsets, lane) =
                    (self.operand(Type { length: Some(length), ..Type::int(16) }), self.below(I32, length));
                let all = self.out.define(format_args!("getelementptr i8, {pointer}, {offsets}"));
                let one = self
                    .out
                    .pointer(space, format_args!("extractelement <{length} x {space}> {all}, {lane}"));
                let offset =
                    self.out.value(offsets.ty.scalar(), format_args!("extractelement {offsets}, {lane}"));
                let offset = self.out.cast("sext", &offset, I32);
                let back = self.out.binary("sub", &Value::int(I32, 0), &offset);
                self.out.index(&one, &back, 1)
            }
            3 => {
                let inside = self.below(I32, ALIGN as u32);
                let (inside, mask) = (self.out.index(pointer, &inside, 1), Value::int(bits, -(ALIGN as i64)));
                let arguments = [(space.to_string(), &*inside.name), (bits.to_string(), &*mask.name)];
                let call = self.out.call(space, &format!("ptrmask.p{}.{bits}", space as u8), &arguments);
                self.out.pointer(space, call)
            }
            4 => {
                let ty = format!("{{ i8, {space} }}");
                let both = self.out.define(format_args!("insertvalue {ty} zeroinitializer, {pointer}, 1"));
                self.out.pointer(space, format_args!("extractvalue {ty} {both}, 1"))
            }
            _ => {
                let (condition, before, mut arm) = (self.condition(BOOL), self.block.clone(), String::new());
                let further = self.out.offset(pointer, 32);
                self.when(&condition, |this| arm.clone_from(&this.block));
                let edges = format!("[ {}, %{before} ], [ {}, %{arm} ]", pointer.name, further.name);
                let either = self.out.pointer(space, format_args!("phi {space} {edges}"));
                let back = self.out.select(&condition, &Value::int(I32, -32), &Value::int(I32, 0));
                self.out.index(&either, &back, 1)
            }
        }
    }
}
