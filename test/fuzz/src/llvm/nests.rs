//! The shapes that `merge-cfg` makes straight: a nest of short divergent branches, and the row of a stencil.

use super::Generator;
use super::frame::global_id;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, I32};

const WORDS: usize = 8;

/// Two numbers and a flag.
type State = [Value; 3];

/// The block that an edge comes from, what it passes, and the condition on which it is taken.
type Arrival = (String, State, Option<(Value, bool)>);

impl Generator {
    pub(super) fn nests(&mut self) {
        if self.one_in(4) { self.stencil() } else { self.nest() }
    }

    /// A few blocks with any forward edges between them.
    fn nest(&mut self) {
        self.spread = Spread::Divergent;
        let base = self.own_address(self.spaces, 4 * WORDS, 4);
        let numbers = [0; 2].map(|_| {
            let any = self.operand(I32);
            self.out.binary("add", &any, &global_id())
        });
        let mut state = [numbers[0].clone(), numbers[1].clone(), self.condition(BOOL)];
        let last = self.rng.usize(2..9);
        let labels: Vec<String> = (0..=last).map(|_| self.out.fresh("b")).collect();
        let mut arrivals: Vec<Vec<Arrival>> = vec![Vec::new(); last + 1];
        for at in 0..last {
            if at > 0 {
                state = self.arrive(&labels[at], &arrivals[at]);
                self.change(&mut state, &base, &arrivals[at]);
            }
            let first = if arrivals[at + 1].is_empty() { at + 1 } else { self.rng.usize(at + 1..=last) };
            let mut targets = [first, self.rng.usize(at + 1..=last)];
            if targets[0] == targets[1] || at > 0 && self.one_in(3) {
                self.out.effect(format_args!("br label %{}", labels[first]));
                arrivals[first].push((self.block.clone(), state.clone(), None));
                continue;
            }
            self.rng.shuffle(&mut targets);
            let test = if self.one_in(4) { state[2].clone() } else { self.test_of(&state) };
            self.out.effect(format_args!(
                "br {test}, label %{}, label %{}",
                labels[targets[0]], labels[targets[1]]
            ));
            for (target, holds) in targets.into_iter().zip([true, false]) {
                arrivals[target].push((self.block.clone(), state.clone(), Some((test.clone(), holds))));
            }
        }
        self.arrive(&labels[last], &arrivals[last]).into_iter().for_each(|value| self.offer(value));
    }

    fn test_of(&mut self, state: &State) -> Value {
        if self.one_in(2) {
            let predicate = self.word("slt sgt slt sgt sle sge ult ugt ule uge");
            return self.out.compare(predicate, &state[0], &state[1]);
        }
        let bit = self.out.with_number("and", &state[self.rng.usize(..2)], 1 << self.rng.u32(..4));
        self.out.compare("ne", &bit, &Value::int(I32, 0))
    }

    fn arrive(&mut self, label: &str, arrivals: &[Arrival]) -> State {
        self.start_block(label);
        [0, 1, 2].map(|at| {
            let first = &arrivals[0].1[at];
            if arrivals.iter().all(|(_, state, _)| state[at].name == first.name) {
                return first.clone();
            }
            let edges: Vec<_> = arrivals
                .iter()
                .map(|(block, state, _)| format!("[ {}, %{block} ]", state[at].name))
                .collect();
            self.out.value(first.ty, format_args!("phi {} {}", first.ty, edges.join(", ")))
        })
    }

    fn change(&mut self, state: &mut State, base: &Pointer, arrivals: &[Arrival]) {
        for _ in 0..self.rng.u32(..3) {
            let (at, offset) = (self.rng.usize(..2), 4 * self.rng.i64(0..2));
            match (self.rng.u8(..12), arrivals) {
                (0 | 7, _) => {
                    let address = self.out.offset(base, offset);
                    state[at] = self.out.load(I32, &address, 4);
                }
                (1, _) => {
                    let address = self.out.offset(base, offset);
                    self.out.store(&state[at], &address, 4);
                }
                (2, _) => state[at] = Value::int(I32, self.rng.i64(0..3)),
                (3, _) => state[2] = Value::int(BOOL, self.rng.i64(0..2)),
                (4 | 8, _) => state[2] = self.test_of(state),
                (5, _) => state[at] = state[1 - at].clone(),
                // It is poison for the work-items that do not come here.
                (6, [(_, _, Some((test, holds)))]) => {
                    let choices = [Value::named(I32, "poison"), state[at].clone()];
                    state[at] =
                        self.out.select(test, &choices[usize::from(*holds)], &choices[usize::from(!holds)]);
                }
                _ => state[at] = self.out.with_number("add", &state[at], offset + 1),
            }
        }
    }

    /// Loads of neighbouring words, under tests of the work-item's number that whole waves may pass.
    fn stencil(&mut self) {
        self.spread = Spread::Divergent;
        let (base, mut sum) = (self.own_address(&[Space::Global], 4 * WORDS, 4), self.operand(I32));
        let (least, limit) = (self.pick(&[0, 0, 0, 1]), self.pick(&[20, 64, 66, 68, 200]));
        for word in 0..self.rng.i64(5..=WORDS as i64) {
            let [inner, arm, end] = [0; 3].map(|_| self.out.fresh("b"));
            let least = Value::int(I32, if self.one_in(2) { least } else { 0 });
            let is_after = self.out.compare("sge", &global_id(), &least);
            let mut skipping = vec![self.block.clone()];
            let is_nested = self.one_in(3);
            if is_nested {
                self.out.effect(format_args!("br {is_after}, label %{inner}, label %{end}"));
                self.start_block(&inner);
                skipping.push(inner);
            }
            // This is poison where the first test fails.
            let place = self.out.binary("sub nuw", &global_id(), &least);
            let bound = Value::int(I32, limit - self.rng.i64(0..3));
            let (holds, predicate) = self.pick(&[(true, "ult"), (false, "uge")]);
            let mut test = self.out.compare(predicate, &place, &bound);
            if !is_nested {
                test = self.out.select(&is_after, &test, &Value::int(BOOL, (!holds).into()));
            }
            let [first, second] = if holds { [&arm, &end] } else { [&end, &arm] };
            self.out.effect(format_args!("br {test}, label %{first}, label %{second}"));
            self.start_block(&arm);
            let address = self.out.offset(&base, 4 * word);
            let (loaded, scaled) = (self.out.load(I32, &address, 4), self.out.with_number("mul", &sum, 3));
            let next = self.out.binary("add", &scaled, &loaded);
            self.out.effect(format_args!("br label %{end}"));
            self.start_block(&end);
            let others: String =
                skipping.iter().flat_map(|block| [", [ ", &sum.name, ", %", block, " ]"]).collect();
            sum = self.out.value(I32, format_args!("phi i32 [ {}, %{arm} ]{others}", next.name));
        }
        self.offer(sum);
    }
}
