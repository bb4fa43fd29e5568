//! Indices that stay within a dimension.

use super::Generator;
use super::writer::{GPU, KERNEL};
use crate::dice::Dice;
use crate::types::{I32, Type};

/// An index that follows a loop, from 0 to `last` at most.
#[derive(Clone)]
pub struct Counter {
    pub name: String,
    pub last: i64,
    pub is_uniform: bool,
}

/// A constant, and counters with their factors.
struct Sum {
    offset: i64,
    terms: Vec<(String, i64)>,
}

impl Generator {
    /// It mostly follows the counter at this level, a little displaced.
    pub(super) fn subscript(&mut self, extent: i64, usual: Option<usize>) -> String {
        match self.rng.u8(..24) {
            0 if !self.pool.is_empty() => {
                let value = self.variable(I32);
                let index = self.out.as_index("index_castui", &value);
                self.out.index_op("remui", &index, extent)
            }
            // This looks linear to whoever forgets that it wraps.
            1 | 2 if extent >= 4 => {
                let (sum, ty) = (self.sum(i64::MAX, usual), Type::int(extent.ilog2().min(3)));
                let narrow = self.narrow_sum(&Sum { offset: sum.offset % 4, ..sum }, ty, "");
                self.out.as_index("index_castui", &narrow)
            }
            3 | 4 => {
                let (sum, ty) = (self.sum(extent, usual), Type::int(self.pick(&[8, 32, 32, 64])));
                let flags = self.pick(&["", "overflow<nsw>"]);
                let narrow = self.narrow_sum(&sum, ty, flags);
                self.out.as_index("index_cast", &narrow)
            }
            5 => self.affine(extent, usual),
            _ => {
                let Sum { offset, terms } = self.sum(extent, usual);
                terms.iter().fold(self.out.index(offset), |sum, (counter, factor)| {
                    let term = if *factor == 1 {
                        counter.clone()
                    } else {
                        self.out.index_op("muli", counter, *factor)
                    };
                    self.out.on_indices("addi", &sum, &term)
                })
            }
        }
    }

    /// Every partial sum is in range too.
    fn sum(&mut self, extent: i64, usual: Option<usize>) -> Sum {
        let (mut terms, mut below, mut room) = (Vec::new(), 0, extent - 1);
        let mut levels: Vec<_> = (0..self.counters.len()).collect();
        levels.sort_by_key(|&level| Some(level) != usual);
        for level in levels {
            let factor: i64 = match Some(level) == usual {
                true => self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, -1]),
                false => self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, -1]),
            };
            let Counter { name, last, .. } = &self.counters[level];
            if factor != 0 && factor.abs() * last <= room {
                room -= factor.abs() * last;
                below += (-factor).max(0) * last;
                terms.push((name.clone(), factor));
            }
        }
        let most = if terms.is_empty() { 1000 } else { self.pick(&[0, 0, 1, 2, 5]) };
        Sum { offset: below + self.rng.i64(0..=most.min(room)), terms }
    }

    fn narrow_sum(&mut self, sum: &Sum, ty: Type, flags: &str) -> super::writer::Value {
        sum.terms.iter().fold(self.out.int(ty, sum.offset), |total, (counter, factor)| {
            let (counter, factor) = (self.out.as_number(counter, ty), self.out.int(ty, *factor));
            let mut apply = |op, left: &str, right: &str| {
                self.out.value(ty, format_args!("arith.{op} {left}, {right} {flags} : {}", ty.in_mlir()))
            };
            let term = apply("muli", &counter.name, &factor.name);
            apply("addi", &total.name, &term.name)
        })
    }

    /// A quotient and a remainder of what may be negative, which `affine.apply` rounds down.
    fn affine(&mut self, extent: i64, usual: Option<usize>) -> String {
        let source = usual.map_or("%local", |level| &self.counters[level].name).to_owned();
        let (shift, divisor, name) = (self.rng.i64(0..9), self.pick(&[1, 2, 3, 4]), self.out.fresh("%v"));
        let (ours, theirs) = self.pick(&[("floordivsi", "floordiv"), ("ceildivsi", "ceildiv")]);
        self.out.only(KERNEL, |out| {
            let shifted = out.index_op("subi", &source, shift);
            let quotient = out.index_op(ours, &shifted, divisor);
            let (positive, extent) = (out.index_op("addi", &quotient, 8 * extent), out.index(extent));
            out.line(format_args!("{name} = arith.remui {positive}, {extent} : index"));
        });
        let map = format!("affine_map<(d0) -> (((d0 - {shift}) {theirs} {divisor}) mod {extent})>");
        self.out.only(GPU, |out| out.line(format_args!("{name} = affine.apply {map}({source})")));
        name
    }
}
