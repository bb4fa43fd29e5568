//! A function with statements of its own. Whatever it needs of the frame, it takes under the same name.

use std::collections::HashSet;
use std::mem::{replace, take};

use super::Generator;
use super::control::MAX_DEPTH;
use super::pool::Spread;
use super::writer::Value;
use crate::dice::Dice;

impl Generator {
    pub(super) fn call(&mut self) {
        if self.depth == MAX_DEPTH || self.lender.is_some() {
            return self.integer();
        }
        let (name, result, spread) = (self.out.fresh("@function"), self.any_type(), self.spread);
        let types: Vec<_> = (0..self.rng.usize(..4)).map(|_| self.any_type()).collect();
        let own: Vec<_> = types.iter().map(|&ty| Value { ty, name: self.out.fresh("%p") }).collect();

        let caller =
            (take(&mut self.out.lines), take(&mut self.pool), self.theme.take(), take(&mut self.block));
        let (return_type, company) = (self.return_type.replace(result), self.company);
        self.depth += 1;
        self.start_block("start");
        own.iter().for_each(|parameter| self.offer(parameter.clone()));
        let count = self.rng.u32(1..6);
        self.statements(count);
        self.spread = spread;
        let value = self.operand(result);
        self.observe_from(0);
        self.out.effect(format_args!("ret {value}"));
        let body = replace(&mut self.out.lines, caller.0).join("\n");
        (self.pool, self.theme, self.block) = (caller.1, caller.2, caller.3);
        (self.return_type, self.company, self.depth) = (return_type, company, self.depth - 1);

        let words: HashSet<_> = body.split([' ', ',', ')', '\n']).collect();
        let mut borrowed = self.frame.surroundings();
        borrowed.retain(|it| it.rsplit(' ').next().is_some_and(|name| words.contains(name)));
        let list = |values: &[Value]| {
            borrowed.iter().cloned().chain(values.iter().map(Value::to_string)).collect::<Vec<_>>().join(", ")
        };
        // Nothing else reaches the row while the function runs, and the next call writes it again.
        let parameters = list(&own).replace(" %row", self.pick(&[" %row", " noalias %row"]));
        self.out
            .declarations
            .insert(format!("define internal {result} {name}({parameters}) #1 {{\n{body}\n}}"));
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            self.spread = spread;
            let arguments: Vec<_> = types.iter().map(|&ty| self.operand(ty)).collect();
            let value = self.out.value(result, format_args!("call {result} {name}({})", list(&arguments)));
            // It may have left early.
            self.spread = Spread::Divergent;
            self.offer(value);
        }
    }
}
