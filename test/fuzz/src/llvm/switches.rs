//! Switches with many cases, and edges that are never taken.

use super::pool::Spread;
use super::writer::Value;
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::{I32, Type};

impl Generator {
    /// Neighbouring cases often share an arm. If they cover every value, the default is unreachable.
    pub(super) fn switch(&mut self) {
        let (ty, count, spread) =
            (Type::int(self.pick(&[8, 16, 32, 32, 64])), self.rng.u32(2..20), self.spread);
        let (lowest, step) = (self.pick(&[0, 0, -5, 120, i32::MAX.into()]), self.pick(&[1, 1, 1, 3]));
        let (index, is_complete) = (self.below(ty, count), self.one_in(3));
        let scaled = self.out.with_number("mul", &index, step);
        let choice = self.out.with_number("add", &scaled, lowest);
        let arms: Vec<_> = (0..self.rng.usize(2..6)).map(|_| self.out.fresh("b")).collect();
        let ([never, end], mut arm, mut cases) = ([0; 2].map(|_| self.out.fresh("b")), 0, Vec::new());
        for case in 0..i64::from(count) {
            arm = if self.one_in(2) { arm } else { self.rng.usize(..arms.len()) };
            if is_complete || !self.one_in(5) {
                cases.push(format!("{}, label %{}", Value::int(ty, lowest + step * case), arms[arm]));
            }
        }
        self.rng.shuffle(&mut cases);
        let default = if is_complete { &never } else { &arms[0] };
        self.out.effect(format_args!("switch {choice}, label %{default} [ {} ]", cases.join(" ")));
        self.dead_end(&never);

        let (outside, outer, result, mut edges) =
            (self.pool.len(), self.company, self.any_type(), Vec::new());
        // The cases that share an arm need not run it together.
        self.company = if spread == Spread::Uniform { outer } else { Company::Unknown };
        self.depth += 1;
        for (number, label) in (0..).zip(&arms) {
            self.start_block(label);
            self.observe(&Value::int(I32, number + 1));
            let statements = self.rng.u32(..2);
            self.statements(statements);
            self.spread = Spread::Divergent;
            edges.push((self.operand(result).name, self.block.clone()));
            self.observe_from(outside);
            self.pool.truncate(outside);
            self.out.effect(format_args!("br label %{end}"));
        }
        (self.depth, self.company) = (self.depth - 1, outer);
        self.start_block(&end);
        let edges: Vec<_> = edges.iter().map(|(value, block)| format!("[ {value}, %{block} ]")).collect();
        let value = self.out.value(result, format_args!("phi {result} {}", edges.join(", ")));
        self.offer(value);
    }

    /// What an assertion leaves: a branch that could be to `unreachable`, or to a trap.
    pub(super) fn assertion(&mut self) {
        let ([never, rest], number) = ([0; 2].map(|_| self.out.fresh("b")), self.below(I32, 5));
        let (predicate, first, second) = self.pick(&[("ult", &rest, &never), ("uge", &never, &rest)]);
        let condition = self.out.compare(predicate, &number, &Value::int(I32, 5));
        self.out.effect(format_args!("br {condition}, label %{first}, label %{second}"));
        self.dead_end(&never);
        self.start_block(&rest);
    }

    fn dead_end(&mut self, label: &str) {
        self.start_block(label);
        if self.company == Company::Unknown && self.one_in(2) {
            self.out.command("trap", &[]);
        }
        self.out.effect("unreachable");
    }
}
