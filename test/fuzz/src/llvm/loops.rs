//! A counted loop that walks an arena. Its counter may be narrow, and comes close to overflowing or does.

use super::control::MAX_DEPTH;
use super::memory::ARENA_BYTES;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::{I32, I64, Type};

const MOST_TRIPS: i64 = 8;

/// A counter that stays in range, as a signed number or as an unsigned one.
#[derive(Clone, Copy)]
struct Counter {
    ty: Type,
    is_signed: bool,
    start: i128,
    step: i64,
}

impl Counter {
    fn extension(self) -> &'static str {
        if self.is_signed { "sext" } else { "zext" }
    }
}

impl Generator {
    fn counter(&mut self) -> Counter {
        let (ty, is_signed) = (Type::int(self.pick(&[8, 16, 32, 32, 32, 64])), self.one_in(2));
        let (step, half) = (self.pick(&[1, 1, 1, 1, 2, 4, -1, -1, -2]), 1_i128 << (ty.width() - 1));
        let (span, least) = (i128::from(MOST_TRIPS * i64::abs(step)), if is_signed { -half } else { 0 });
        // At either end of the range, or across the place where the other reading of the bits would wrap.
        let lowest = self.pick(&[0, 0, 1, least, least + 2 * half - 1 - span, least + half - 3]);
        Counter { ty, is_signed, start: if step < 0 { lowest + span } else { lowest }, step }
    }

    pub(super) fn counted_loop(&mut self) {
        if self.depth == MAX_DEPTH {
            return self.memory();
        }
        let (counter @ Counter { ty, is_signed, start, step }, spread) = (self.counter(), self.spread);
        let element = Type::int(8 * self.pick(&[1, 2, 4, 4, 4, 8]).min(8 / step.unsigned_abs() as u32));
        let (size, is_tested_first) = (element.element.bytes(), self.one_in(2));
        let trips = self.below(ty, if self.depth == 0 { MOST_TRIPS as u32 } else { 4 });
        let trips = self.out.with_number("add", &trips, (!is_tested_first).into());
        let (distance, first) = (self.out.with_number("mul", &trips, step), Value::splat(ty, start as u128));
        let end = self.out.binary("add", &distance, &first);
        let order = format!("{}{}t", if is_signed { 's' } else { 'u' }, if step < 0 { 'g' } else { 'l' });
        let predicate = if self.one_in(3) { "ne" } else { &order };

        let lead = if step < 0 { (MOST_TRIPS - 1) * -step * size as i64 } else { 0 };
        let origins = [0; 2].map(|_| {
            let arena = self.own_address(self.spaces, ARENA_BYTES, size);
            self.out.offset(&arena, lead)
        });
        let (cell, initial) = (self.own_address(self.spaces, 4, 4), self.operand(I32));

        let [header, body, exit] = [0; 3].map(|_| self.out.fresh("b"));
        let [count, sum] = [ty, I32].map(|ty| Value { ty, name: self.out.fresh("%v") });
        let (walker, before) =
            (Pointer { space: origins[0].space, name: self.out.fresh("%v") }, self.block.clone());
        self.out.effect(format_args!("br label %{header}"));
        self.start_block(&header);
        let (phis, outside, outer) = (self.out.lines.len(), self.pool.len(), self.company);
        self.out.lines.resize(phis + 3, String::new());
        if is_tested_first {
            let goes_on = self.out.compare(predicate, &count, &end);
            self.out.effect(format_args!("br {goes_on}, label %{body}, label %{exit}"));
            self.start_block(&body);
        }
        self.company = if spread == Spread::Uniform { outer } else { outer.min(Company::Lanes) };
        (self.depth, self.spread) = (self.depth + 1, spread.min(Spread::Subtle));
        self.offer(count.clone());
        let mut total = sum.clone();
        for _ in 0..self.rng.u32(1..5) {
            let (address, ty) = match self.rng.u8(..5) {
                0 => (walker.clone(), element),
                1 => (cell.clone(), I32),
                which => {
                    (self.counted_address(&origins[usize::from(which % 2)], counter, &count, size), element)
                }
            };
            total = self.step_of_walk(&address, ty, &total);
        }
        let nested = self.rng.u32(..3);
        self.statements(nested);
        (self.depth, self.company) = (self.depth - 1, outer);

        let op = match is_signed {
            _ if self.one_in(3) => "add",
            true => "add nsw",
            false if step > 0 => "add nuw",
            false => "add",
        };
        let (next, further) =
            (self.out.with_number(op, &count, step), self.out.offset(&walker, step * size as i64));
        if is_tested_first {
            self.observe_from(outside);
            self.pool.truncate(outside);
            self.out.effect(format_args!("br label %{header}"));
        } else {
            let goes_on = self.out.compare(predicate, &next, &end);
            self.out.effect(format_args!("br {goes_on}, label %{header}, label %{exit}"));
        }
        let carried = [
            (&count.name, ty.to_string(), &first.name, &next.name),
            (&sum.name, I32.to_string(), &initial.name, &total.name),
            (&walker.name, walker.space.to_string(), &origins[0].name, &further.name),
        ];
        for (line, (name, ty, first, next)) in self.out.lines[phis..].iter_mut().zip(carried) {
            *line = format!("  {name} = phi {ty} [ {first}, %{before} ], [ {next}, %{} ]", self.block);
        }
        self.start_block(&exit);
        self.spread = spread.min(Spread::Subtle);
        if self.one_in(2) {
            self.offer(count);
        }
        self.spread = Spread::Divergent;
        self.offer(if is_tested_first { sum } else { total });
    }

    /// The address that is at `origin` in the first iteration.
    fn counted_address(&mut self, origin: &Pointer, counter: Counter, count: &Value, size: usize) -> Pointer {
        if self.one_in(3) {
            // This difference may wrap, though the counter does not.
            let distance = self.out.with_number("sub", count, counter.start as i64);
            return self.out.index(origin, &distance, size);
        }
        let is_short = matches!(origin.space, Space::Shared | Space::Private) && counter.ty.width() <= 32;
        let index =
            self.out.cast(counter.extension(), count, if is_short && !self.is_ptx() { I32 } else { I64 });
        let base = self.out.offset(origin, (counter.start as i64).wrapping_mul(-(size as i64)));
        self.out.index(&base, &index, size)
    }

    /// Loads into the total, stores it, or both.
    fn step_of_walk(&mut self, address: &Pointer, ty: Type, total: &Value) -> Value {
        let (mut total, kind) = (total.clone(), self.rng.u8(..4));
        if kind > 0 {
            let loaded = self.out.load(ty, address, ty.element.bytes());
            let (loaded, scaled) =
                (self.out.resize("sext", &loaded, I32), self.out.with_number("mul", &total, 5));
            total = self.out.binary("add", &scaled, &loaded);
        }
        if kind < 2 {
            let stored = self.out.resize("zext", &total, ty);
            self.out.store(&stored, address, ty.element.bytes());
        }
        total
    }
}
