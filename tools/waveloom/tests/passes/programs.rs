//! Random programs that end, and whose results are defined. They are rich in constants, repeats and dead values.
//!
//! Each work-item has a row of the buffer to itself, and sees the others only through `ballot`.

use fastrand::Rng;

pub const LANES: usize = 4;
pub const SLOTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialects {
    /// `func`, `scf`, `cf` and `memref`.
    Mlir,
    Kernel,
}

struct Writer<'a> {
    random: &'a mut Rng,
    dialects: Dialects,
    text: String,
    next_name: usize,
    /// The `i32` values in scope.
    values: Vec<String>,
    /// The pure ops and loads in scope, as the text after their `=`.
    repeatable: Vec<String>,
    /// How many helpers may be called.
    helpers: usize,
}

const BUFFER: &str = "memref<4x4xi32>";

pub fn program(random: &mut Rng, dialects: Dialects) -> String {
    let (text, values, repeatable) = Default::default();
    let mut writer = Writer { random, dialects, text, next_name: 0, values, repeatable, helpers: 0 };
    for helper in 0..if dialects == Dialects::Mlir { 3 } else { 0 } {
        writer.start(&format!("func.func private @f{helper}(%m: {BUFFER}, %x: i32) -> i32 {{"));
        writer.function_body(5, 1);
        let result = writer.value();
        writer.line(format!("return {result} : i32\n}}"));
        writer.helpers += 1;
    }
    let (function, attributes) = match dialects {
        Dialects::Mlir => ("func", "attributes {kernel}"),
        Dialects::Kernel => ("kernel", ""),
    };
    writer.start(&format!("{function}.func @k(%m: {BUFFER}, %x: i32) {attributes} {{"));
    writer.function_body(12, 2);
    (0..2).for_each(|_| writer.store());
    writer.line(format!("{function}.return\n}}"));
    match dialects {
        Dialects::Mlir => writer.text,
        Dialects::Kernel => writer.text.replace("scf.", "kernel.").replace("memref.", "kernel."),
    }
}

fn types(count: usize) -> String {
    vec!["i32"; count].join(", ")
}

impl Writer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn name(&mut self) -> String {
        self.next_name += 1;
        format!("%v{}", self.next_name)
    }

    fn names(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.name()).collect()
    }

    fn define(&mut self, op: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    fn pick<'w>(&mut self, words: &[&'w str]) -> &'w str {
        words[self.random.usize(..words.len())]
    }

    fn start(&mut self, heading: &str) {
        self.line(format!(
            "{heading}\n%lane = kernel.local_id x\n%id = arith.index_cast %lane : index to i32"
        ));
        (0..SLOTS).for_each(|slot| self.line(format!("%slot{slot} = arith.constant {slot} : index")));
        (self.values, self.repeatable) = (vec!["%x".into(), "%id".into()], Vec::new());
    }

    fn constant(&mut self, value: i32) -> String {
        self.define(format!("arith.constant {value} : i32"))
    }

    fn value(&mut self) -> String {
        if self.random.u8(..5) == 0 {
            let value = self.random.i32(-1..4);
            return self.constant(value);
        }
        let nearest = if self.random.bool() { self.values.len().saturating_sub(4) } else { 0 };
        self.values[self.random.usize(nearest..self.values.len())].clone()
    }

    /// Each with its type, in the form of a terminator's operands.
    fn typed_values(&mut self, count: usize) -> String {
        let values: Vec<String> = (0..count).map(|_| self.value()).collect();
        if count == 0 { String::new() } else { format!("{} : {}", values.join(", "), types(count)) }
    }

    /// From 0 to 3.
    fn small(&mut self) -> String {
        let (value, mask) = (self.value(), self.constant(3));
        self.define(format!("arith.andi {value}, {mask} : i32"))
    }

    fn condition(&mut self) -> String {
        if self.random.u8(..6) == 0 {
            let value = self.random.bool();
            return self.define(format!("arith.constant {value}"));
        }
        let (predicate, left, right) =
            (self.pick(&["eq", "ne", "slt", "uge", "sgt"]), self.value(), self.value());
        self.define(format!("arith.cmpi {predicate}, {left}, {right} : i32"))
    }

    fn place(&mut self) -> String {
        format!("%m[%lane, %slot{}] : {BUFFER}", self.random.usize(..SLOTS))
    }

    /// It mixes with what is there, so that no store hides an earlier one.
    fn store(&mut self) {
        let (place, value, factor) = (self.place(), self.value(), self.constant(31));
        let old = self.define(format!("memref.load {place}"));
        let scaled = self.define(format!("arith.muli {old}, {factor} : i32"));
        let new = self.define(format!("arith.addi {scaled}, {value} : i32"));
        self.line(format!("memref.store {new}, {place}"));
    }

    fn statements(&mut self, most: usize, depth: usize) {
        (0..self.random.usize(most / 2..=most)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        let (is_mlir, count) = (self.dialects == Dialects::Mlir, self.random.usize(..3));
        let op = match self.random.u8(if depth == 0 { 5..16 } else { 0..16 }) {
            0 | 1 => return self.conditional(count, depth - 1),
            2 => return self.counted_loop(count, depth - 1),
            3 => return self.while_loop(count, depth - 1),
            4 if is_mlir => return self.switch(count, depth - 1),
            5 | 6 => return self.store(),
            7 if self.helpers > 0 => {
                let (callee, argument) = (self.random.usize(..self.helpers), self.value());
                let result =
                    self.define(format!("func.call @f{callee}(%m, {argument}) : ({BUFFER}, i32) -> i32"));
                return self.values.push(result);
            }
            8 => format!("memref.load {}", self.place()),
            9 | 10 if !self.repeatable.is_empty() => {
                self.repeatable[self.random.usize(..self.repeatable.len())].clone()
            }
            11 => format!("arith.select {}, {}, {} : i32", self.condition(), self.value(), self.value()),
            12 => {
                let always = self.define("arith.constant true");
                let condition = if self.random.bool() { always } else { self.condition() };
                format!("arith.trunci {} : i64 to i32", self.define(format!("kernel.ballot {condition}")))
            }
            13 => return self.guarded_division(),
            _ => {
                let name = self.pick(&["addi", "subi", "muli", "xori", "andi", "ori", "maxsi", "minui"]);
                format!("arith.{name} {}, {} : i32", self.value(), self.value())
            }
        };
        let result = self.define(&op);
        self.repeatable.push(op);
        self.values.push(result);
    }

    /// A loop that runs only if the divisor is not 0, so the division may not leave it.
    fn guarded_division(&mut self) {
        let (dividend, divisor, [zero, one]) =
            (self.value(), self.small(), [0, 1].map(|it| self.constant(it)));
        let [counter, carried, quotient] = [(); 3].map(|()| self.name());
        let result = self.define(format!(
            "scf.for {counter} = {zero} to {divisor} step {one} iter_args({carried} = {zero}) -> (i32) : i32 {{
             {quotient} = arith.divui {dividend}, {divisor} : i32
             scf.yield {quotient} : i32 }}"
        ));
        self.values.push(result);
    }

    /// Writes statements in a scope of their own, and then what `end` does.
    fn scope(&mut self, arguments: &[String], depth: usize, end: impl FnOnce(&mut Self)) {
        let outer = (self.values.len(), self.repeatable.len());
        self.values.extend_from_slice(arguments);
        let most = self.random.usize(..6);
        self.statements(most, depth);
        end(self);
        self.values.truncate(outer.0);
        self.repeatable.truncate(outer.1);
    }

    fn region(&mut self, arguments: &[String], results: usize, depth: usize) {
        self.scope(arguments, depth, |writer| {
            let values = writer.typed_values(results);
            writer.line(format!("scf.yield {values}\n}}"));
        });
    }

    /// Starts an op with regions, and gives its results. `{}` in its text stands for their types.
    fn open(&mut self, count: usize, op: String) -> Vec<String> {
        let (results, arrow) = (self.names(count), format!("-> ({})", types(count)));
        match count {
            0 => self.line(op.replace("{}", "")),
            _ => self.line(format!("{} = {}", results.join(", "), op.replace("{}", &arrow))),
        }
        results
    }

    fn conditional(&mut self, count: usize, depth: usize) {
        let op = format!("scf.if {} {{}} {{", self.condition());
        let results = self.open(count, op);
        self.region(&[], count, depth);
        if count > 0 || self.random.bool() {
            self.line("else {");
            self.region(&[], count, depth);
        }
        self.values.extend(results);
    }

    fn switch(&mut self, count: usize, depth: usize) {
        let (flag, cases) = (self.small(), self.random.usize(..4));
        let flag = self.define(format!("arith.index_cast {flag} : i32 to index"));
        let op = if cases == 0 {
            "scf.execute_region {} {".into()
        } else {
            format!("scf.index_switch {flag} {{}}")
        };
        let results = self.open(count.min(1), op.replace("{}", if count == 0 { "" } else { "-> i32" }));
        for case in 0..cases.max(1) {
            match cases - case {
                0 => {}
                1 => self.line("default {"),
                _ => self.line(format!("case {case} {{")),
            }
            self.region(&[], results.len(), depth);
        }
        self.values.extend(results);
    }

    fn assignments(&mut self, names: &[String]) -> String {
        names.iter().map(|name| format!("{name} = {}", self.value())).collect::<Vec<_>>().join(", ")
    }

    fn counted_loop(&mut self, count: usize, depth: usize) {
        let [lower, upper, step] = [-1..2, 0..3, 1..3].map(|range| self.random.i32(range));
        let (lower, step, arguments) = (self.constant(lower), self.constant(step), self.names(count + 1));
        let upper = if self.random.bool() { self.constant(upper) } else { self.small() };
        let carried = if count == 0 {
            String::new()
        } else {
            format!("iter_args({})", self.assignments(&arguments[1..]))
        };
        let op = format!("scf.for {} = {lower} to {upper} step {step} {carried} {{}} : i32 {{", arguments[0]);
        let results = self.open(count, op);
        self.region(&arguments, count, depth);
        self.values.extend(results);
    }

    /// The first value counts down. The second region takes one value more than the first.
    fn while_loop(&mut self, count: usize, depth: usize) {
        let (fuel, before, after) = (self.small(), self.names(count + 1), self.names(count + 2));
        let initial = format!("{} = {fuel}, {}", before[0], self.assignments(&before[1..]));
        let op =
            format!("scf.while ({}) : ({}) {{}} {{", initial.trim_end_matches([',', ' ']), types(count + 1));
        let (results, [zero, one]) = (self.open(count + 2, op), [0, 1].map(|it| self.constant(it)));
        self.scope(&before, depth, |writer| {
            let has_fuel = writer.define(format!("arith.cmpi sgt, {}, {zero} : i32", before[0]));
            let (wish, passed) = (writer.condition(), writer.typed_values(count + 1));
            let goes_on = writer.define(format!("arith.andi {has_fuel}, {wish} : i1"));
            let less = writer.define(format!("arith.subi {}, {one} : i32", before[0]));
            writer.line(format!("scf.condition({goes_on}) {less}, {passed}, i32\n}} do {{"));
        });
        self.line(format!("^body({}: i32):", after.join(": i32, ")));
        self.scope(&after, depth, |writer| {
            let values: Vec<String> =
                [after[0].clone()].into_iter().chain((0..count).map(|_| writer.value())).collect();
            writer.line(format!("scf.yield {} : {}\n}}", values.join(", "), types(count + 1)));
        });
        self.values.extend(results);
    }

    /// Statements, and sometimes blocks that branch forward among themselves. It leaves the last one open.
    fn function_body(&mut self, most: usize, depth: usize) {
        self.statements(most, depth);
        if self.dialects == Dialects::Kernel || self.random.bool() {
            return;
        }
        let last = self.random.usize(1..5);
        let branch = |writer: &mut Self, from: usize| {
            let [first, second, third] = [(); 3]
                .map(|()| format!("^b{}({})", writer.random.usize(from + 1..=last), writer.typed_values(2)));
            let terminator = match writer.random.u8(..4) {
                0 => format!("cf.br {first}"),
                1 => {
                    format!("cf.switch {} : i32, [default: {first}, 1: {second}, 2: {third}]", writer.small())
                }
                _ => format!("cf.cond_br {}, {first}, {second}", writer.condition()),
            };
            writer.line(terminator);
        };
        branch(self, 0);
        for block in 1..=last {
            let arguments = self.names(2);
            self.line(format!("^b{block}({}: i32):", arguments.join(": i32, ")));
            if block < last {
                self.scope(&arguments, depth - 1, |writer| branch(writer, block));
            } else {
                self.values.extend(arguments);
            }
        }
    }
}
