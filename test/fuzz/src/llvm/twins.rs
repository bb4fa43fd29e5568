//! Two arms that are nearly the same, for melding. Both are made from one list of seeds, over different values.

use fastrand::Rng;

use super::control::MAX_DEPTH;
use super::pool::Spread;
use super::writer::Value;
use super::{Company, Generator};
use crate::dice::Dice;
use crate::types::BOOL;

impl Generator {
    pub(super) fn twins(&mut self) {
        if self.depth == MAX_DEPTH {
            return self.integer();
        }
        self.spread = Spread::Divergent;
        let [first, test, second, end] = [0; 4].map(|_| self.out.fresh("b"));
        let types: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.any_type()).collect();
        let own_values = [0; 2].map(|_| types.iter().map(|&ty| self.input(ty)).collect::<Vec<_>>());
        let seeds: Vec<u64> = (0..self.rng.usize(..7)).map(|_| self.rng.u64(..)).collect();
        let (last_seed, budget, outer) = (self.rng.u64(..), self.statements_left.min(12), self.company);
        let mut incoming: Vec<(String, Vec<Value>)> = Vec::new();

        let condition = self.condition(BOOL);
        self.company = outer.min(Company::Lanes);
        if self.one_in(3) {
            // A second test, so that the arms are tails which start at no one branch.
            let (again, skips) = (self.condition(BOOL), self.one_in(2));
            self.out.effect(format_args!("br {condition}, label %{first}, label %{test}"));
            self.start_block(&test);
            let other = if skips { &end } else { &first };
            self.out.effect(format_args!("br {again}, label %{second}, label %{other}"));
            incoming.extend(skips.then(|| (test, own_values[0].clone())));
            self.company = Company::Unknown;
        } else {
            self.out.effect(format_args!("br {condition}, label %{first}, label %{second}"));
        }

        let (pool, left, mut rng) = (self.pool.clone(), self.statements_left - budget, self.rng.fork());
        self.depth += 1;
        for (label, values) in [first, second].iter().zip(own_values) {
            self.start_block(label);
            (self.statements_left, self.spread, self.rng) =
                (budget, Spread::Divergent, Rng::with_seed(last_seed));
            values.into_iter().for_each(|value| self.offer(value));
            for &seed in &seeds {
                self.rng = Rng::with_seed(if rng.u8(..8) == 0 { rng.u64(..) } else { seed });
                self.statements((rng.u8(..10) > 0).into());
            }
            (self.spread, self.rng) = (Spread::Divergent, Rng::with_seed(last_seed));
            let results = types.iter().map(|&ty| self.operand(ty)).collect();
            self.observe_from(pool.len());
            self.out.effect(format_args!("br label %{end}"));
            incoming.push((self.block.clone(), results));
            self.pool.clone_from(&pool);
        }
        self.depth -= 1;
        (self.statements_left, self.company, self.rng) = (left, outer, rng);

        self.start_block(&end);
        let phi = |(index, &ty): (usize, &_)| {
            let edges =
                incoming.iter().map(|(block, values)| format!("[ {}, %{block} ]", values[index].name));
            self.out.value(ty, format_args!("phi {ty} {}", edges.collect::<Vec<_>>().join(", ")))
        };
        let phis: Vec<_> = types.iter().enumerate().map(phi).collect();
        phis.into_iter().for_each(|value| self.offer(value));
    }
}
