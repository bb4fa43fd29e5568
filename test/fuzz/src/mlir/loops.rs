//! `for` loops: nests, neighbours with the same bounds, and rows.

use super::buffers::{Owner, Space};
use super::subscripts::Counter;
use super::writer::Value;
use super::{Generator, MAX_DEPTH};
use crate::Feature;
use crate::dice::Dice;
use crate::types::{I32, Type};

/// How often the statements of all work-items together may run in one place.
const MOST_WORK: i64 = 1500;

#[derive(Clone)]
struct Bounds {
    lower: String,
    upper: String,
    step: String,
    /// `None` for `index`.
    ty: Option<Type>,
    /// The lower bound and the step, if the counter is far from a subscript.
    scale: Option<(i64, i64)>,
    /// No subscript that follows the loop reaches this.
    limit: i64,
    is_uniform: bool,
}

/// What a nest carries, and the op that adds each iteration's result to it.
#[derive(Clone, Copy)]
struct Reduction {
    ty: Type,
    op: &'static str,
}

impl Generator {
    /// The most iterations that time allows here.
    fn affordable_trips(&self) -> i64 {
        (MOST_WORK / self.plan.geometry.work_items() as i64 / self.runs).max(2)
    }

    /// A constant, or an argument that has this value.
    fn bound(&mut self, ty: Option<Type>, number: i64, is_known: bool) -> String {
        match (ty, is_known) {
            (None, true) => self.out.index(number),
            (None, false) => self.index_argument(number),
            (Some(ty), true) => self.out.int(ty, number).name,
            (Some(ty), false) => self.argument(ty, number).name,
        }
    }

    fn bounds(&mut self, most: i64) -> Bounds {
        if self.one_in(6) {
            return self.extreme_bounds();
        }
        let ty = self.one_in(4).then(|| Type::int(self.pick(&[8, 16, 32, 32, 64])));
        let limit = self.pick(&[2, 3, 4, 4, 4, 5, 6, 8, 8, 11, 16]).min(most);
        let is_known = [6, 3, 10].map(|odds| !self.one_in(odds));
        let numbers = [self.pick(&[0, 0, 0, 0, 0, 1, 1, 3]), limit, self.pick(&[1, 1, 1, 1, 1, 2, 3])];
        let [mut lower, mut upper, step] = [0, 1, 2].map(|at| self.bound(ty, numbers[at], is_known[at]));
        let is_uniform = !self.one_in(6);
        if !is_uniform {
            let own = self.out.index_op("remui", "%local", limit + 1);
            let own = ty.map_or(own.clone(), |ty| self.out.as_number(&own, ty).name);
            *if self.one_in(2) { &mut lower } else { &mut upper } = own;
        }
        Bounds { lower, upper, step, ty, scale: None, limit, is_uniform }
    }

    /// The distance between them is often more than their type holds, though the counter never overflows.
    fn extreme_bounds(&mut self) -> Bounds {
        let ty = Type::int(self.pick(&[8, 8, 16, 32]));
        let (half, most) = (1_i64 << (ty.width() - 1), self.affordable_trips());
        let trips = if most >= 130 && self.one_in(2) {
            self.rng.i64(128..=most.min(250))
        } else {
            self.rng.i64(1..=most.min(9))
        };
        let widest = ((2 * half - 1) / trips).min(half - 1);
        let step = self.pick(&[widest, widest, 1 << widest.ilog2(), 1]);
        let lower = self.pick(&[-half, half - 1 - trips * step, -(trips * step + 1) / 2]);
        let (numbers, is_known) = (
            [lower, lower + trips * step - self.rng.i64(0..step), step],
            [2, 2, 8].map(|odds| !self.one_in(odds)),
        );
        let scale = Some((lower, step));
        let [lower, upper, step] = [0, 1, 2].map(|at| self.bound(Some(ty), numbers[at], is_known[at]));
        Bounds { lower, upper, step, ty: Some(ty), scale, limit: trips, is_uniform: true }
    }

    pub(super) fn nests(&mut self) {
        let levels = self.pick(&[1, 1, 1, 2, 2, 3]).min(MAX_DEPTH.saturating_sub(self.depth).max(1));
        let (runs, mut bounds) = (self.runs, Vec::new());
        for level in 0..levels {
            let fair_share = (self.affordable_trips() as f64).powf(1.0 / f64::from(levels - level)) as i64;
            bounds.push(self.bounds(fair_share.max(2)));
            self.runs *= bounds[level as usize].limit;
        }
        self.runs = runs;
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            self.statements_left = self.statements_left.saturating_sub(1);
            let carried = self.one_in(2).then(|| {
                let ty = if self.one_in(2) { I32 } else { self.type_where(|_| true) };
                let op =
                    self.word(if ty.is_float() { "addf subf maximumf" } else { "addi addi xori subi maxsi" });
                // A load between two loops would keep them apart.
                let initial = self.out.constant(ty, || ty.element.calm_value(&mut self.rng));
                (Reduction { ty, op }, initial)
            });
            if let Some(result) = self.nest(&bounds, carried) {
                self.offer(result);
            }
        }
    }

    fn nest(&mut self, bounds: &[Bounds], carried: Option<(Reduction, Value)>) -> Option<Value> {
        let (own, inner) = bounds.split_first().expect("a nest has a loop");
        let Bounds { lower, upper, step, ty, limit, is_uniform, .. } = own;
        let [counter, result, so_far] = ["%i", "%v", "%v"].map(|prefix| self.out.fresh(prefix));
        let (start, carry) =
            carried.as_ref().map_or_else(Default::default, |(Reduction { ty, .. }, initial)| {
                (
                    format!("{result} = "),
                    format!("iter_args({so_far} = {}) -> ({})", initial.name, ty.in_mlir()),
                )
            });
        let suffix = ty.map(|ty| format!(": {}", ty.in_mlir())).unwrap_or_default();
        self.out.spelled(
            "scf",
            format_args!("{start}@.for {counter} = {lower} to {upper} step {step} {carry} {suffix} {{"),
        );

        let (outside, was_together, runs) = (self.pool.len(), self.is_together, self.runs);
        let name = self.follow(own, &counter);
        self.counters.push(Counter { name, last: limit - 1, is_uniform: *is_uniform });
        (self.depth, self.runs, self.is_together) =
            (self.depth + 1, runs * limit, was_together && *is_uniform);
        let carried = carried.map(|(reduction, _)| (reduction, Value { ty: reduction.ty, name: so_far }));
        let next = if inner.is_empty() {
            self.innermost(outside, carried.clone(), &counter, *ty)
        } else {
            self.nest(inner, carried.clone())
        };
        self.counters.pop();
        (self.depth, self.runs, self.is_together) = (self.depth - 1, runs, was_together);

        let hints = ["", "", "", "", "{unroll = 2}", "{unroll = 3}", "{unroll = 4}", "{trip_count = 100}"];
        let hint = if self.is_gpu() || !inner.is_empty() { "" } else { self.pick(&hints) };
        self.out.close(next.as_ref(), hint);
        next.map(|next| Value { ty: next.ty, name: result })
    }

    /// An index below the limit that follows the counter.
    fn follow(&mut self, bounds: &Bounds, counter: &str) -> String {
        let Some(ty) = bounds.ty else { return counter.into() };
        let index = self.out.as_index("index_cast", &Value { ty, name: counter.into() });
        let Some((lower, step)) = bounds.scale else { return index };
        let distance = self.out.index_op("subi", &index, lower);
        self.out.index_op("divui", &distance, step)
    }

    fn innermost(
        &mut self,
        outside: usize,
        carried: Option<(Reduction, Value)>,
        counter: &str,
        ty: Option<Type>,
    ) -> Option<Value> {
        let number =
            ty.map_or_else(|| self.out.as_number(counter, I32), |ty| Value { ty, name: counter.into() });
        self.offer(number);
        // Then it is no reduction.
        if let Some((_, so_far)) = carried.as_ref().filter(|_| self.one_in(5)) {
            self.offer(so_far.clone());
        }
        if self.has(Feature::Barriers) && self.is_together && self.one_in(4) {
            self.change_hands()
        } else {
            self.body()
        }
        let Some((Reduction { ty, op }, so_far)) = carried else {
            self.store_leftovers(outside);
            return None;
        };
        let term = self.result_of_scope(outside, ty);
        let mut operands = [&so_far, &term];
        self.rng.shuffle(&mut operands);
        Some(self.out.op(&format!("arith.{op}"), &operands))
    }

    /// Each work-item walks a row of its own: always, under a guard, or in a loop that starts at its id.
    pub(super) fn rows(&mut self) {
        self.choose_favourites(|buffer| buffer.space != Space::Private && buffer.space != Space::Shared);
        let (is_apart, items) = (self.is_together && !self.one_in(4), self.plan.geometry.work_items() as i64);
        let (pool, was_together, kind) = (std::mem::take(&mut self.pool), self.is_together, self.rng.u8(..3));
        let (end, is_known) =
            (self.rng.i64(1..=if kind == 2 { self.part_count() } else { items }), self.one_in(2));
        let (end, owner) = (self.bound(None, end, is_known), self.owner.clone());
        let limit = self.buffers[self.favourites[0]]
            .extents()
            .last()
            .map_or(8, |&extent| extent - self.rng.i64(0..3));
        let [lower, upper, step] = [self.pick(&[0, 0, 1]), limit, 1].map(|number| self.out.index(number));
        if is_apart {
            self.out.barrier();
        }
        // The second part is that of the work-item with this number, which must not have lent its first.
        let is_nested = match kind {
            1 => {
                let predicate = self.word("ult slt");
                let has_row = self.out.compare_indices(predicate, "%global", &end);
                self.out.spelled("scf", format_args!("@.if {} {{", has_row.name));
                true
            }
            2 if owner == Owner::own() => {
                self.owner.global = self.out.fresh("%i");
                self.expose(&self.owner.global.clone(), ["index".into(), "index".into()]);
                self.out.spelled(
                    "scf",
                    format_args!("@.for {} = %global to {end} step %items {{", self.owner.global),
                );
                true
            }
            _ => false,
        };
        self.is_together &= !is_nested;
        let left = std::mem::replace(&mut self.statements_left, u32::from(self.rng.one_in(4)));
        self.nest(&[Bounds { lower, upper, step, ty: None, scale: None, limit, is_uniform: true }], None);
        if is_nested {
            self.out.close(None, "");
        }
        (self.pool, self.is_together, self.owner, self.statements_left) =
            (pool, was_together, owner, left.saturating_sub(1));
        if is_apart {
            self.out.barrier();
        }
    }
}
