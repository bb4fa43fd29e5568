//! `if`, `while`, switches, branches between blocks, and calls.

use std::collections::HashSet;
use std::mem::{replace, take};

use super::Generator;
use super::subscripts::Counter;
use super::writer::{GPU, KERNEL, Value};
use crate::dice::Dice;
use crate::types::{I32, Type};

impl Generator {
    /// A boolean, and whether the whole group has the same.
    fn condition(&mut self) -> (Value, bool) {
        if self.one_in(2) {
            return (self.divergent_condition(), false);
        }
        let (number, counter) = (self.rng.i64(0..4), self.rng.choice(&self.counters).cloned());
        let (left, is_uniform) = match counter {
            Some(Counter { name, is_uniform, .. }) => (name, is_uniform),
            None => (self.index_argument(number), true),
        };
        let (right, predicate) = (self.out.index(self.rng.i64(0..4)), self.word("ne ne eq ult uge sle"));
        (self.out.compare_indices(predicate, &left, &right), is_uniform)
    }

    /// Statements in a scope of their own, which has a result if there is a type.
    fn arm(&mut self, ty: Option<Type>, is_uniform: bool, fill: impl FnOnce(&mut Self)) -> Option<Value> {
        let (outside, was_together) = (self.pool.len(), self.is_together);
        self.is_together &= is_uniform;
        fill(self);
        let result = ty.map(|ty| self.result_of_scope(outside, ty));
        self.store_leftovers(outside);
        self.is_together = was_together;
        result
    }

    fn nested_body(&mut self) {
        self.depth += 1;
        self.body();
        self.depth -= 1;
    }

    pub(super) fn control(&mut self) {
        match self.rng.u8(..8) {
            0 | 1 if self.runs <= 16 => return self.while_loop(),
            2 => return self.switch(),
            _ => {}
        }
        let ((condition, is_uniform), name) = (self.condition(), self.out.fresh("%v"));
        let ty = self.one_in(2).then(|| self.type_where(|_| true));
        let (start, arrow) =
            ty.map_or_else(Default::default, |ty| (format!("{name} = "), format!("-> ({})", ty.in_mlir())));
        self.out.spelled("scf", format_args!("{start}@.if {} {arrow} {{", condition.name));
        let mut result = self.arm(ty, is_uniform, Self::nested_body);
        if ty.is_some() || self.one_in(3) {
            self.out.close(result.as_ref(), "else {");
            result = self.arm(ty, is_uniform, Self::nested_body);
        }
        self.out.close(result.as_ref(), "");
        if let Some(ty) = ty {
            self.offer(Value { ty, name });
        }
    }

    /// In the kernel dialect, one `if` in another.
    fn switch(&mut self) {
        let (choice, [name, inner]) = (self.subscript(4, None), [0; 2].map(|_| self.out.fresh("%v")));
        let choice = self.out.on_indices("addi", &choice, "%local");
        let (choice, cases) = (self.out.index_op("andi", &choice, 3), self.pick(&[[0, 1], [2, 0], [3, 1]]));
        let [first, second] = cases.map(|case| {
            let case = self.out.index(case);
            self.out.compare_indices("eq", &choice, &case).name
        });
        let openings = [
            [
                format!("{name} = kernel.if {first} -> (i32) {{"),
                format!("{name} = scf.index_switch {choice} -> i32 case {} {{", cases[0]),
            ],
            [format!("else {{ {inner} = kernel.if {second} -> (i32) {{"), format!("case {} {{", cases[1])],
            ["else {".into(), "default {".into()],
        ];
        for [kernel, gpu] in &openings {
            self.out.either([kernel, gpu]);
            let result = self.arm(Some(I32), false, Self::nested_body);
            self.out.close(result.as_ref(), "");
        }
        self.out.only(KERNEL, |out| out.close(Some(&Value { ty: I32, name: inner }), ""));
        self.offer(Value { ty: I32, name });
    }

    /// The rest of an iteration of a loop that runs three times at most: its result, and whether it goes on.
    fn iteration(
        &mut self,
        count: &str,
        sum: &Value,
        fill: impl FnOnce(&mut Self),
    ) -> (Value, String, Value) {
        let is_uniform = self.one_in(3);
        self.counters.push(Counter { name: count.into(), last: 2, is_uniform });
        self.runs *= 3;
        let total = self.arm(Some(I32), is_uniform, |this| {
            this.offer(sum.clone());
            fill(this);
        });
        self.runs /= 3;
        self.counters.pop();
        let (total, next) = (total.expect("it has a type"), self.out.index_op("addi", count, 1));
        let end = match is_uniform {
            true => self.index_argument(3),
            false => {
                let own = self.out.as_index("index_castui", &total);
                self.out.index_op("andi", &own, 3)
            }
        };
        let goes_on = self.out.compare_indices("ult", &next, &end);
        (total, next, goes_on)
    }

    fn while_loop(&mut self) {
        let ([last, result, count, sum, count_again, sum_again], first) =
            ([0; 6].map(|_| self.out.fresh("%v")), self.variable(I32).name);
        let (zero, types) = (self.out.index(0), "(index, i32)");
        self.out.spelled(
            "scf",
            format_args!(
                "{last}, {result} = @.while ({count} = {zero}, {sum} = {first}) : {types} -> {types} {{"
            ),
        );
        let (total, next, goes_on) = self.iteration(&count, &Value { ty: I32, name: sum }, Self::nested_body);
        self.out.spelled(
            "scf",
            format_args!("@.condition({}) {next}, {} : index, i32", goes_on.name, total.name),
        );
        self.out.line(format_args!("}} do {{ ^bb0({count_again}: index, {sum_again}: i32):"));
        let scaled = self.out.with_number("arith.muli", &Value { ty: I32, name: sum_again }, 3);
        self.out.spelled("scf", format_args!("@.yield {count_again}, {} : index, i32 }}", scaled.name));
        let turns = self.out.as_number(&last, I32);
        self.offer(turns);
        self.offer(Value { ty: I32, name: result });
    }

    fn branch(&mut self, text: String) {
        self.out.either([&format!("cfg.{text}"), &format!("cf.{text}")]);
    }

    /// An `if` or a loop that is made of blocks. What they hold is still at the top of the function.
    pub(super) fn blocks(&mut self) {
        let ([inside, end], [count, sum, result]) =
            ([0; 2].map(|_| self.out.fresh("^b")), [0; 3].map(|_| self.out.fresh("%v")));
        let (first, statements) = (self.variable(I32).typed(), self.rng.u32(1..3));
        if self.runs > 3 || !self.one_in(3) {
            let (condition, is_uniform) = self.condition();
            self.branch(format!("cond_br {}, {inside}, {end}({first})", condition.name));
            self.out.line(format_args!("{inside}:"));
            let total =
                self.arm(Some(I32), is_uniform, |this| this.statements(statements)).expect("it has a type");
            self.branch(format!("br {end}({})", total.typed()));
        } else {
            let zero = self.out.index(0);
            self.branch(format!("br {inside}({zero}, {})", first.replace(':', ": index,")));
            self.out.line(format_args!("{inside}({count}: index, {sum}: i32):"));
            let (total, next, goes_on) =
                self.iteration(&count, &Value { ty: I32, name: sum }, |this| this.statements(statements));
            self.branch(format!(
                "cond_br {}, {inside}({next}, {} : index, i32), {end}({})",
                goes_on.name,
                total.name,
                total.typed()
            ));
        }
        self.out.line(format_args!("{end}({result}: i32):"));
        self.offer(Value { ty: I32, name: result });
    }

    /// A function with statements of its own. The buffers and indices that it needs, it takes under the same names.
    pub(super) fn call(&mut self) {
        let (name, ty) = (self.out.fresh("@function"), self.type_where(|_| true));
        let (argument, parameter, exposed) =
            (self.variable(ty), self.out.fresh("%p"), self.frame.exposed.len());
        let caller = (take(&mut self.out.texts), take(&mut self.pool), take(&mut self.counters));
        let result = self.arm(Some(ty), true, |this| {
            this.offer(Value { ty, name: parameter.clone() });
            this.nested_body();
        });
        let (bodies, result) = (replace(&mut self.out.texts, caller.0), result.expect("it has a type"));
        (self.pool, self.counters) = (caller.1, caller.2);

        let words: HashSet<_> = bodies[KERNEL].split([' ', ',', '[', ']', '(', ')', '\n']).collect();
        // The new ones are the kernel's arguments, or are defined in the function.
        let is_outside = |at: usize, name: &str| at < exposed || name.starts_with("%a");
        let all = self.frame.exposed.iter().enumerate();
        let borrowed: Vec<_> = all
            .filter(|(at, (name, _))| is_outside(*at, name) && words.contains(&**name))
            .map(|(_, it)| it.clone())
            .collect();
        let (own, value) = (ty.in_mlir(), self.out.fresh("%v"));
        let calls = [KERNEL, GPU].map(|dialect| {
            let list = |last: &str, part: &dyn Fn(&str, &str) -> String| {
                let parts = borrowed.iter().map(|(name, types)| part(name, &types[dialect]));
                Vec::from_iter(parts.chain([part(last, &own)])).join(", ")
            };
            let (prefix, attributes) = [("kernel", "attributes {device}"), ("func", "")][dialect];
            let parameters = list(&parameter, &|name, ty| format!("{name}: {ty}"));
            self.frame.functions[dialect] += &format!(
                "{prefix}.func {name}({parameters}) -> {own} {attributes} {{\n{}  {prefix}.return {}\n}}\n",
                bodies[dialect],
                result.typed()
            );
            let (arguments, types) =
                (list(&argument.name, &|name, _| name.into()), list("", &|_, ty| ty.into()));
            format!("{value} = {prefix}.call {name}({arguments}) : ({types}) -> {own}")
        });
        self.out.either([&calls[KERNEL], &calls[GPU]]);
        self.offer(Value { ty, name: value });
    }
}
