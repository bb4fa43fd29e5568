//! Writing the copies of a loop's body.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Build, Builder, Context, Cursor, Op, Type, Value};
use waveloom_dialects::{arith, cfg, kernel};

use super::overlap::Overlap;
use crate::loops::copy::Copies;
use crate::loops::counted::Loop;

pub struct Unroller<'a> {
    context: &'a Context,
    body: &'a mut Body,
    counted: Loop,
    overlap: &'a Overlap,
    /// How many copies overlap their loads.
    group: u64,
}

impl<'a> Unroller<'a> {
    pub fn new(
        context: &'a Context,
        body: &'a mut Body,
        counted: Loop,
        overlap: &'a Overlap,
        group: u64,
    ) -> Self {
        // Each of these is one buffer however often it runs, so it must not be copied.
        let allocates = |&op: &Op| matches!(body.opcode(op), kernel::ALLOC | cfg::ALLOCA);
        for op in body.walk(body.region_of(counted.block)).filter(allocates).collect::<Vec<_>>() {
            body.move_to(op, Cursor::Before(counted.op));
        }
        Unroller { context, body, counted, overlap, group }
    }

    fn builder(&mut self, at: Cursor, like: Op) -> Builder<'_> {
        let loc = self.body.loc(like);
        Builder::new(self.context, self.body, at, loc)
    }

    /// For arithmetic on the counter, which the loop's own location would name after its result.
    fn counter_builder(&mut self, at: Cursor) -> Builder<'_> {
        let loc = self.body.value_loc(self.counted.counter).or(self.body.loc(self.counted.op));
        Builder::new(self.context, self.body, at, loc)
    }

    pub fn fully(&mut self, trips: u64) {
        let (counted, initial) = (self.counted, self.counted.initial(self.body));
        let results = self.iterations(Cursor::Before(counted.op), counted.lower, trips, initial);
        self.body.replace(counted.op, &results);
    }

    /// A new loop takes `factor` iterations at a time. The rest are copies if their number is known, and are otherwise
    /// left to the old loop.
    pub fn partly(&mut self, factor: u64) {
        let (counted, before) = (self.counted, Cursor::Before(self.counted.op));
        // A profile's counts are true of neither loop.
        self.body.set_loc(counted.op, self.context.without_counts(self.body.loc(counted.op)));
        let (trips, mut initial) = (counted.trips(self.body), counted.initial(self.body));
        let b = &mut self.counter_builder(before);
        let (ty, step) = (b.ty(counted.counter), multiple(b, counted.step, factor));
        let upper = match trips {
            Some(trips) => advanced(b, counted.lower, counted.step, trips - trips % factor),
            None => {
                // The last copy's counter must be in range too. The maximum keeps the subtraction from wrapping.
                let (span, least) =
                    (multiple(b, counted.step, factor - 1), arith::int(b, ty, -1 << (ty.width() - 1)));
                let floor = arith::addi(b, least, span);
                let upper = arith::maxsi(b, counted.upper, floor);
                initial.push(counted.lower);
                arith::subi(b, upper, span)
            }
        };
        b.loc = b.body.loc(counted.op);
        let main = Loop::build(b, [counted.lower, upper, step], &initial);
        main.inherit_locs(self.body, &Parts::from_slice(self.body.args(counted.block)));
        let (inside, count) = (Cursor::End(main.block), counted.carried(self.body).len());
        let carried = Parts::from_slice(&main.carried(self.body)[..count]);
        let mut yielded = self.iterations(inside, main.counter, factor, carried);
        let b = &mut self.counter_builder(inside);
        yielded.extend(trips.is_none().then(|| arith::addi(b, main.counter, step)));
        kernel::r#yield(b, &yielded);
        self.body.attrs_mut(main.op).set_int(self.context, kernel::UNROLL, 1);

        let results: Parts = self.body.results(main.op).collect();
        match trips {
            Some(trips) => {
                let results = self.iterations(before, upper, trips % factor, results);
                self.body.replace(counted.op, &results);
            }
            None => {
                let bounds = [results[count], counted.upper, counted.step];
                self.body.set_operands(counted.op, &[&bounds, &results[..count]].concat());
                self.body.attrs_mut(counted.op).remove(self.context, kernel::TRIP_COUNT);
                self.body.attrs_mut(counted.op).set_int(self.context, kernel::UNROLL, 1);
            }
        }
    }

    /// Copies so many iterations from a counter on, and gives what the last yields.
    fn iterations(&mut self, at: Cursor, first: Value, count: u64, mut carried: Parts) -> Parts {
        let counted = self.counted;
        for start in (0..count).step_by(self.group as usize) {
            let end = count.min(start + self.group);
            let copy = |number| {
                let mut copies = Copies::default();
                copies.set(
                    counted.counter,
                    advanced(&mut self.counter_builder(at), first, counted.step, number),
                );
                copies
            };
            let mut group: Vec<Copies> = (start..end).map(copy).collect();
            carried = self.overlapped(at, &mut group, carried);
        }
        carried
    }

    /// Each early op for all the copies, then the rest of each copy, then the stores that are merged.
    fn overlapped(&mut self, at: Cursor, group: &mut [Copies], mut carried: Parts) -> Parts {
        let (counted, overlap) = (self.counted, self.overlap);
        let (early, others): (Vec<Op>, Vec<Op>) =
            counted.ops(self.body).into_iter().partition(|op| overlap.early.contains(op));
        let (late, others): (Vec<Op>, Vec<Op>) =
            others.into_iter().partition(|op| overlap.merged.contains_key(op));
        early.into_iter().for_each(|op| self.for_all(at, op, group));
        for number in 0..group.len() {
            counted
                .carried(self.body)
                .iter()
                .zip(carried)
                .for_each(|(&own, value)| group[number].set(own, value));
            others.iter().for_each(|&op| self.for_one(at, op, group, number));
            carried = group[number].all(self.body.operands(counted.terminator(self.body)));
        }
        late.into_iter().for_each(|op| self.for_all(at, op, group));
        carried
    }

    fn for_one(&mut self, at: Cursor, op: Op, group: &mut [Copies], number: usize) {
        let indices =
            kernel::ACCESSES.contains(&self.body.opcode(op)).then(|| self.indices(at, op, group, number));
        let copy = group[number].copy(self.body, op, at);
        let count = self.body.operands(copy).len();
        for (position, index) in (0..count).rev().zip(indices.into_iter().flatten().rev()) {
            self.body.set_operand(copy, position, index);
        }
    }

    /// An index that grows steadily is the first copy's plus a constant, which becomes an offset in the instruction.
    fn indices(&mut self, at: Cursor, op: Op, group: &[Copies], number: usize) -> Parts {
        let (overlap, originals) =
            (self.overlap, Parts::from_slice(kernel::accessed_element(self.body, op).1));
        let b = &mut self.builder(at, op);
        let index = |original: Value| match overlap.increments.get(&original).filter(|_| number > 0) {
            Some(&increment) => {
                let distance = arith::int(b, Type::INDEX, increment.wrapping_mul(number as i64));
                arith::addi(b, group[0].get(original), distance)
            }
            None => group[number].get(original),
        };
        originals.into_iter().map(index).collect()
    }

    fn for_all(&mut self, at: Cursor, op: Op, group: &mut [Copies]) {
        let width = self.overlap.merged.get(&op).map_or(1, |&width| width as usize);
        for start in (0..group.len()).step_by(width) {
            match width.min(group.len() - start) {
                1 => self.for_one(at, op, group, start),
                count => {
                    let indices = self.indices(at, op, group, start);
                    wide_access(&mut self.builder(at, op), op, &indices, &mut group[start..][..count]);
                }
            }
        }
    }
}

/// One access for these copies of a load or a store.
fn wide_access(b: &mut Builder<'_>, op: Op, indices: &[Value], copies: &mut [Copies]) {
    let (target, _) = kernel::accessed_element(b.body, op);
    let ty = b.context.element_type(b.ty(target)).vector(copies.len() as u32);
    if b.body.opcode(op) == kernel::STORE {
        let elements: Parts = copies.iter().map(|copy| copy.get(b.body.operands(op)[0])).collect();
        let vector = kernel::pack(b, &elements, ty);
        kernel::store_vector(b, vector, target, indices);
        return;
    }
    let vector = kernel::load_vector(b, target, indices, ty);
    for (lane, copy) in (0..).zip(copies) {
        let lane = arith::int(b, Type::INDEX, lane);
        copy.set(b.body.result(op, 0), kernel::extract(b, vector, lane));
    }
}

fn multiple(b: &mut Builder<'_>, step: Value, count: u64) -> Value {
    let count = arith::int(b, b.ty(step), count as i64);
    arith::muli(b, step, count)
}

/// A counter, so many steps later.
fn advanced(b: &mut Builder<'_>, counter: Value, step: Value, count: u64) -> Value {
    if count == 0 {
        return counter;
    }
    let distance = multiple(b, step, count);
    arith::addi(b, counter, distance)
}
