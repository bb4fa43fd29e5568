//! Atomic accesses whose results do not depend on the order of work-items.

use super::Generator;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, Element, Type};

impl Generator {
    pub(super) fn atomic(&mut self) {
        let ty = Type::int(self.pick(&[8, 16, 32, 32, 64, 64]));
        let bytes = ty.element.bytes();
        let scope = format!("syncscope(\"{}\") ", self.scope());
        let ordering = self.word("monotonic monotonic acquire release acq_rel seq_cst");
        if self.one_in(8) {
            let ordering = self.word("acquire release acq_rel seq_cst");
            self.out.effect(format_args!("fence {scope}{ordering}"));
        }
        if self.one_in(3) {
            // Every work-item updates one of two cells.
            let (op, operand) = self.commuting_update(ty);
            let contents = match operand.ty.is_float() {
                true => vec![0; 2 * bytes],
                false => self.random_bytes(ty.element, 2),
            };
            let (cells, index) = (self.writable(&contents), self.below(ty, 2));
            let address = self.out.index(&cells, &index, bytes);
            self.out
                .define(format_args!("atomicrmw {op} {address}, {operand} syncscope(\"agent\") {ordering}"));
            return;
        }
        let value = self.operand(ty);
        let address = self.own_address(
            &[Space::Global, Space::Global, Space::Shared, Space::Shared, Space::Private],
            bytes,
            bytes,
        );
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
                let width = ty.width() / length.unwrap_or(1);
                let element =
                    if width == 16 && self.one_in(3) { Element::BFloat } else { Element::Float(width) };
                let float = Type { element, length };
                let (op, value) =
                    (self.word("xchg fadd fadd fsub fmin fmax fminimum fmaximum"), self.operand(float));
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
                let op = self.word(
                    "xchg nand add sub and or xor min max umin umax uinc_wrap udec_wrap usub_cond usub_sat",
                );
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

    fn scope(&mut self) -> &'static str {
        match self.is_ptx() {
            true => self.pick(&["", "device", "block", "singlethread"]),
            false => self.pick(&["", "agent", "agent-one-as", "workgroup", "wavefront", "singlethread"]),
        }
    }

    /// An update and its operand, which is as wide as `ty`. A float cell must start at 0, so that its sums are exact.
    pub(super) fn commuting_update(&mut self, ty: Type) -> (&'static str, Value) {
        if ty.width() < 32 || !self.one_in(4) {
            return (self.word("add add sub and or xor min max umin umax"), self.operand(ty));
        }
        let number = self.operand(Type::int(4));
        (self.word("fadd fadd fsub fmin fmax"), self.out.cast("sitofp", &number, Type::float(ty.width())))
    }

    fn settle_at(&mut self, ty: Type, address: &Pointer) {
        let value = self.out.load(ty, address, ty.element.bytes());
        let value = self.out.settle(&value);
        self.out.store(&value, address, ty.element.bytes());
    }
}
