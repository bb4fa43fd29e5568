//! Atomic accesses whose results do not depend on the order of work-items.

use super::Generator;
use super::pool::Spread;
use super::types::{BOOL, Element, Type};
use super::writer::{Pointer, Space};

impl Generator {
    pub(super) fn atomic(&mut self) {
        let ty = Type::int(self.pick(&[8, 16, 32, 32, 64, 64]));
        let (bytes, value) = (ty.element.bytes(), self.operand(ty));
        let scope = self.pick(&[
            "",
            "syncscope(\"agent\") ",
            "syncscope(\"workgroup\") ",
            "syncscope(\"wavefront\") ",
        ]);
        let ordering = self.word("monotonic monotonic acquire release acq_rel seq_cst");
        if self.one_in(3) {
            // Every work-item updates one of two cells, with an op that commutes.
            let (op, contents) =
                (self.word("add sub and or xor min max umin umax"), self.edge_bytes(ty.element, 2));
            let (cells, index) = (self.writable(&contents), self.below(ty, 2));
            let address = self.out.index(&cells, &index, bytes);
            self.out
                .value(ty, format_args!("atomicrmw {op} {address}, {value} syncscope(\"agent\") {ordering}"));
            return;
        }
        let address = self.own_address(&[Space::Global, Space::Shared], bytes, bytes);
        self.spread = Spread::Divergent;
        match self.rng.u8(..7) {
            0 => {
                let (present, other) = (self.out.load(ty, &address, bytes), self.operand(ty));
                let matches = self.condition(BOOL);
                let expected = self.out.select(&matches, &present, &other);
                let exchange = format!("cmpxchg {address}, {expected}, {value} {scope}{ordering} monotonic");
                self.out.pair([ty, BOOL], exchange).into_iter().for_each(|result| self.offer(result));
            }
            // Whether an atomic update flushes is open.
            2 if ty.width() >= 16 && !self.frame.flushes => {
                let length = (ty.width() > 16 && self.one_in(4)).then_some(2);
                let float = Type { element: Element::Float(ty.width() / length.unwrap_or(1)), length };
                let (op, value) = (self.word("xchg fadd fadd fsub fmin fmax"), self.operand(float));
                let (op, value) = (if float.length.is_some() { "fadd" } else { op }, self.out.settle(&value));
                // Which NaN it leaves, and what it makes of a signalling one, is open.
                self.settle_at(float, &address);
                let old = self
                    .out
                    .value(float, format_args!("atomicrmw {op} {address}, {value} {scope}{ordering}"));
                self.offer(old);
                self.settle_at(float, &address);
            }
            1 => {
                let ordering = self.word("monotonic release seq_cst");
                self.out
                    .effect(format_args!("store atomic {value}, {address} {scope}{ordering}, align {bytes}"));
            }
            _ => {
                let op = self.word("xchg nand add sub and or xor min max umin umax uinc_wrap udec_wrap");
                let old =
                    self.out.value(ty, format_args!("atomicrmw {op} {address}, {value} {scope}{ordering}"));
                if self.one_in(2) {
                    self.offer(old);
                }
            }
        }
        let ordering = self.word("monotonic acquire seq_cst");
        let new =
            self.out.value(ty, format_args!("load atomic {ty}, {address} {scope}{ordering}, align {bytes}"));
        self.offer(new);
    }

    fn settle_at(&mut self, ty: Type, address: &Pointer) {
        let value = self.out.load(ty, address, ty.element.bytes());
        let value = self.out.settle(&value);
        self.out.store(&value, address, ty.element.bytes());
    }
}
