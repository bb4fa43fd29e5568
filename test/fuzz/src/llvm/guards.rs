//! A row of guarded loads with their uses, as at the edge of a tile. A load's address is far out of bounds for the
//! work-items that its guard turns away, and its stores may or may not write what a later load reads.

use super::Generator;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, I32, Type};

/// The words behind each of the row's pointers.
const WORDS: u32 = 12;

struct Row {
    conditions: Vec<Value>,
    bases: [Pointer; 2],
    /// Below half of the words. A guard may change it.
    index: Value,
    sum: Value,
}

impl Generator {
    pub(super) fn guards(&mut self) {
        let conditions = (0..self.rng.usize(1..6))
            .map(|_| {
                let spread = self.any_spread();
                self.with_spread(spread, |this| this.condition(BOOL))
            })
            .collect();
        self.spread = Spread::Divergent;
        let bases = [0; 2].map(|_| {
            let spaces = if self.one_in(2) { &[Space::Global] } else { self.spaces };
            self.own_address(spaces, 4 * WORDS as usize, 4)
        });
        let mut row = Row { conditions, bases, index: self.below(I32, WORDS / 2), sum: self.operand(I32) };
        // Nothing that the row needs is still being loaded.
        self.observe(&row.sum);
        for _ in 0..self.rng.u32(2..9) {
            match self.rng.u8(..8) {
                0 => self.access(&mut row, None),
                _ => self.guard(&mut row, 2),
            }
        }
        self.offer(row.sum);
    }

    fn guard(&mut self, row: &mut Row, depth: u32) {
        let [arm, other, end] = [0; 3].map(|_| self.out.fresh("b"));
        let mut condition = row.conditions[self.rng.usize(..row.conditions.len())].clone();
        if self.one_in(3) {
            let bound = Value::int(I32, self.rng.i64(1..5));
            let own = self.out.compare("ult", &row.index, &bound);
            condition = self.out.binary("xor", &condition, &own);
        }
        let (holds, has_else) = (self.one_in(2), self.one_in(4));
        let targets = [&arm, if has_else { &other } else { &end }];
        let [first, second] = [!holds, holds].map(|index| targets[usize::from(index)]);
        self.out.effect(format_args!("br {condition}, label %{first}, label %{second}"));
        let (before, pool) = ([row.index.clone(), row.sum.clone()], self.pool.clone());
        let mut incoming =
            vec![(self.block.clone(), [before[0].clone(), before[1].clone(), Value::int(I32, 7)])];
        incoming.truncate(usize::from(!has_else));

        for (label, holds) in [(&arm, holds), (&other, !holds)].into_iter().take(1 + usize::from(has_else)) {
            self.start_block(label);
            [row.index, row.sum] = before.clone();
            let mut loaded = Value::int(I32, 7);
            match self.rng.u8(..6) {
                0 if depth > 0 => (0..self.rng.u32(1..3)).for_each(|_| self.guard(row, depth - 1)),
                1 => {
                    let address = self.word_of(row, Some((&condition, holds)));
                    loaded = self.out.load(I32, &address, 4);
                }
                _ => self.access(row, Some((&condition, holds))),
            }
            if self.one_in(6) {
                row.index = self.out.with_number("xor", &row.index, 1);
            }
            self.out.effect(format_args!("br label %{end}"));
            incoming.push((self.block.clone(), [row.index.clone(), row.sum.clone(), loaded]));
            self.pool.clone_from(&pool);
        }

        self.start_block(&end);
        let [index, sum, loaded] = [0, 1, 2].map(|at| {
            let edges = incoming.iter().map(|(block, values)| format!("[ {}, %{block} ]", values[at].name));
            match incoming.iter().all(|(_, values)| values[at].name == incoming[0].1[at].name) {
                true => incoming[0].1[at].clone(),
                false => {
                    self.out.value(I32, format_args!("phi i32 {}", edges.collect::<Vec<_>>().join(", ")))
                }
            }
        });
        (row.index, row.sum) = (index, self.out.binary("xor", &sum, &loaded));
    }

    /// Loads a word or two into the sum, and may store that.
    fn access(&mut self, row: &mut Row, guard: Option<(&Value, bool)>) {
        for _ in 0..self.pick(&[1, 1, 2]) {
            let (ty, address) = (Type::int(self.pick(&[8, 16, 32, 32, 32])), self.word_of(row, guard));
            let loaded = self.out.load(ty, &address, ty.element.bytes());
            let (loaded, scaled) =
                (self.out.resize("sext", &loaded, I32), self.out.with_number("mul", &row.sum, 3));
            row.sum = self.out.binary("add", &scaled, &loaded);
        }
        if self.one_in(3) {
            let address = self.word_of(row, guard);
            self.out.store(&row.sum, &address, 4);
        }
    }

    fn word_of(&mut self, row: &Row, guard: Option<(&Value, bool)>) -> Pointer {
        let mut index = self.out.with_number("add", &row.index, self.rng.u32(..WORDS / 2).into());
        if let Some((condition, holds)) = guard.filter(|_| self.one_in(3)) {
            let choices = [Value::int(I32, 1 << 24), index];
            index = self.out.select(condition, &choices[usize::from(holds)], &choices[usize::from(!holds)]);
        }
        self.out.index(&row.bases[self.rng.usize(..4) / 3], &index, 4)
    }
}
