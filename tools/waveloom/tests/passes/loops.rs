//! The loop transforms must not change what a generated kernel stores. `WAVELOOM_SEEDS` sets how many are tried.
//!
//! The kernels' subscripts are small linear sums over few buffers, so dependences of every direction are common.

use fastrand::Rng;
use waveloom::pass::{Pipeline, Remarks, RunOptions};
use waveloom::verify::verify;
use waveloom::{Compiler, Context, Language, Result, Unit, standard_context, standard_passes, text};
use waveloom_launch::Launch;

const ITEMS: usize = 4;
/// Each work-item has a plane of each buffer to itself.
const SIDE: i32 = 40;
const BUFFER: &str = "memref<?x40x40xi32>";
const ROWS: &str = "memref<?x32xi32>";

struct Writer {
    random: Rng,
    text: String,
    names: usize,
    /// Each is from 0 to 7.
    counters: Vec<String>,
    /// The `i32` values in scope.
    values: Vec<String>,
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn define(&mut self, op: String) -> String {
        let name = self.name();
        self.text += &format!("{name} = {op}\n");
        name
    }

    fn index(&mut self, number: i32) -> String {
        self.define(format!("arith.constant {number} : index"))
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// The last one, which all the loads so far went into.
    fn value(&self) -> String {
        self.values[self.values.len() - 1].clone()
    }

    /// Most often the counter of one level, a little displaced.
    fn subscript(&mut self, usual: usize) -> String {
        let displacement = self.pick(&[0, 0, 0, 1, -1, 2]);
        let mut sum = self.index(SIDE / 2 - 4 + displacement);
        for (level, counter) in self.counters.clone().into_iter().enumerate() {
            let factor = match level == usual {
                true => self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, -1, 0]),
                false => self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1]),
            };
            let factor = self.index(factor);
            let term = self.define(format!("arith.muli {counter}, {factor} : index"));
            sum = self.define(format!("arith.addi {sum}, {term} : index"));
        }
        sum
    }

    /// `%c` is a view of `%a`, one row further down. The last subscript follows the outermost loop.
    fn place(&mut self) -> String {
        let (buffer, row, column) = (
            self.pick(&["%a", "%b", "%b", "%b", "%b", "%b", "%b", "%b", "%c"]),
            self.subscript(1),
            self.subscript(0),
        );
        format!("{buffer}[%me, {row}, {column}] : {BUFFER}")
    }

    fn statement(&mut self, place: fn(&mut Writer) -> String) {
        let (place, value) = (place(self), self.value());
        match self.random.usize(..8) {
            0..4 => {
                let loaded = self.define(format!("kernel.load {place}"));
                let mixed = self.define(format!("arith.subi {loaded}, {value} : i32"));
                self.values.push(mixed);
            }
            4 => {
                let is_odd = self.define(format!("arith.trunci {value} : i32 to i1"));
                self.text += &format!("kernel.if {is_odd} {{\nkernel.store {value}, {place}\n}}\n");
            }
            _ => self.text += &format!("kernel.store {value}, {place}\n"),
        }
    }

    fn bounds(&mut self) -> String {
        let (lower, upper) =
            (self.pick(&["%c0", "%c0", "%c1", "%me"]), self.pick(&["%c7", "%c8", "%c8", "%n", "%n"]));
        format!("{lower} to {upper} step {}", self.pick(&["%c1", "%c1", "%c1", "%c1", "%c2", "%size"]))
    }

    /// A perfect nest with one loop for each of the bounds, which carries a value.
    fn nest(&mut self, bounds: &[String], initial: &str, attributes: &str) -> String {
        let Some((own, inner)) = bounds.split_first() else {
            let (scope, counter) = (self.values.len(), self.pick(&self.counters.clone()));
            let number = self.define(format!("arith.index_cast {counter} : index to i32"));
            self.values.push(number);
            (0..self.random.usize(2..5)).for_each(|_| self.statement(Writer::place));
            let (value, op) = (self.value(), self.pick(&["addi", "addi", "xori", "maxsi", "subi"]));
            self.values.truncate(scope);
            return self.define(format!("arith.{op} {value}, {initial} : i32"));
        };
        let [result, counter, carried] = [(); 3].map(|()| self.name());
        self.text += &format!(
            "{result} = kernel.for {counter} = {own} iter_args({carried} = {initial}) -> (i32) {{\n"
        );
        self.counters.push(counter);
        let next = self.nest(inner, &carried, attributes);
        self.counters.pop();
        self.text += &format!("kernel.yield {next} : i32\n}} {attributes}\n");
        result
    }

    fn nests(&mut self, depth: usize, count: usize, attributes: &str) {
        let bounds: Vec<String> = (0..depth).map(|_| self.bounds()).collect();
        let results: Vec<String> = (0..count).map(|_| self.nest(&bounds, "%seed", attributes)).collect();
        for (number, result) in results.into_iter().enumerate() {
            self.text += &format!("kernel.store {result}, %out[%id, %c{number}] : {ROWS}\n");
        }
    }

    /// Each work-item walks rows of its own.
    fn rows(&mut self) {
        let (start, row) = self.pick(&[
            ("kernel.if %always {", "%id"),
            ("%has_row = arith.cmpi ult, %id, %n : index\nkernel.if %has_row {", "%id"),
            ("kernel.for %row = %id to %n step %all {", "%row"),
        ]);
        let number = self.define("arith.index_cast %id : index to i32".into());
        self.text += &format!(
            "{start}\n%own = arith.addi {row}, %c0 : index\nkernel.for %j = %c1 to %c16 step %c1 {{\n"
        );
        self.values.push(number);
        for _ in 0..self.random.usize(1..4) {
            self.statement(|writer| {
                let distance = writer.pick(&["%c0", "%c0", "%c0", "%c1", "%c7"]);
                let column = writer.define(format!("arith.addi %j, {distance} : index"));
                format!("{}[%own, {column}] : {ROWS}", writer.pick(&["%out", "%wide"]))
            });
        }
        let value = self.value();
        self.text += &format!("kernel.store {value}, %wide[%own, %j] : {ROWS}\n}}\n}}\n");
    }
}

fn kernel(seed: u64, body: fn(&mut Writer)) -> String {
    let (random, values) = (Rng::with_seed(seed), vec!["%seed".to_owned()]);
    let mut writer = Writer { random, text: String::new(), names: 0, counters: Vec::new(), values };
    body(&mut writer);
    let constants: String =
        [0, 1, 2, 7, 8, 16].map(|it| format!("%c{it} = arith.constant {it} : index\n")).concat();
    format!(
        "kernel.func @k(%a: {BUFFER} {{cfg.noalias}}, %b: {BUFFER}, %out: {ROWS} {{cfg.noalias}}, %wide: {ROWS} {{cfg.noalias}},
            %n: index, %seed: i32) {{
        {constants}%always = arith.constant true
        %me = kernel.local_id x\n%id = kernel.global_id x\n%size = kernel.group_size x\n%all = kernel.global_size x
        %c = kernel.view %a[%c0, %c1, %c0] : {BUFFER} to {BUFFER}
        {}kernel.return\n}}",
        writer.text
    )
}

fn stored(context: &Context, module: &Unit, launch: &Launch) -> Result<Vec<Vec<u8>>> {
    let mut bindings = launch.bind();
    waveloom_interpreter::run(context, module, launch, &mut bindings, &Default::default())?;
    Ok((0..4).map(|argument| bindings.contents(argument).to_vec()).collect())
}

/// After the whole default pipeline.
fn simulated(context: &Context, source: &str, launch: &Launch) -> Result<Vec<Vec<u8>>> {
    let mut compiler = Compiler::new(context, &standard_passes(), Default::default())?;
    let object = compiler.compile("in.mlir", source, Language::Mlir)?;
    let (object, mut bindings) = (waveloom_sim::CodeObject::parse(&object.bytes).unwrap(), launch.bind());
    waveloom_sim::run(&object, launch, &mut bindings, &Default::default())
        .unwrap_or_else(|it| panic!("{it}\n{source}"));
    Ok((0..4).map(|argument| bindings.contents(argument).to_vec()).collect())
}

/// The pass must both change some kernels and refuse some for a dependence, or the test would show little.
fn check(pass: &str, block: usize, body: fn(&mut Writer)) {
    let (context, registry) = (standard_context(), standard_passes());
    let spec = format!("builtin.module(kernel.func(canonicalize, cse, loop-invariant-code-motion, {pass}))");
    let pipeline = Pipeline::parse(&context, &registry, &spec).unwrap();
    let buffer = |count: usize| {
        let contents: Vec<u32> = (0..count as u32).map(|it| it.wrapping_mul(0x9e37_79b9) >> 7).collect();
        format!(r#"{{"type": "u32", "buffer": {contents:?}}}"#)
    };
    let (planes, rows) = (buffer((ITEMS + 1) * (SIDE * SIDE) as usize), buffer(8 * 32));
    let launches = [0, 5, 8].map(|n| {
        let arguments = format!(r#"{planes}, {planes}, {rows}, {rows}, {{"type": "u64", "value": {n}}}, {{"type": "u32", "value": 3}}"#);
        let grid = ITEMS / block;
        Launch::parse(&format!(r#"{{"kernel": "k", "grid": [{grid}, 1, 1], "block": [{block}, 1, 1], "args": [{arguments}]}}"#)).unwrap()
    });
    let (mut changed, mut refused) = (0, 0);
    for seed in 0..std::env::var("WAVELOOM_SEEDS").map_or(60, |count| count.parse().unwrap()) {
        let (source, remarks) = (kernel(seed, body), Remarks::default());
        let outcome = text::parse(&context, "in.mlir", source.clone()).and_then(|original| {
            verify(&context, &original)?;
            let (mut module, launch) = (original.clone(), &launches[[1, 2, 1, 2, 0][seed as usize % 5]]);
            pipeline.run(
                &context,
                &mut module,
                RunOptions { verify_each: true, remarks: Some(&remarks), ..Default::default() },
            )?;
            let wanted = stored(&context, &original, launch)?;
            let is_right_as_code = seed % 16 != 0 || simulated(&context, &source, launch)? == wanted;
            Ok(is_right_as_code && stored(&context, &module, launch)? == wanted)
        });
        let is_same =
            outcome.unwrap_or_else(|error| panic!("seed {seed}: {}\n{source}", error.render(&context)));
        assert!(is_same, "seed {seed}: after {pass} this stores other values\n{source}");
        for remark in remarks.take(&context) {
            changed += usize::from(!remark.message.starts_with("not "));
            refused += usize::from(remark.message.contains("may touch the same element"));
        }
    }
    assert!(
        changed >= 5 && refused >= 5,
        "{pass} changed {changed} loops, and found a dependence in {refused}"
    );
}

#[test]
fn unrolling_keeps_results() {
    check("unroll-loops", ITEMS, |writer| {
        let attributes = writer.pick(&["", "", "{trip_count = 100}", "{unroll = 3}", "{unroll = 4}"]);
        let depth = writer.pick(&[1, 1, 1, 2]);
        writer.nests(depth, 1, attributes);
    });
}

#[test]
fn fusion_keeps_results() {
    check("fuse-loops", ITEMS, |writer| {
        let (depth, count) = (writer.pick(&[1, 1, 2]), writer.pick(&[2, 3]));
        writer.nests(depth, count, "");
    });
}

#[test]
fn interchange_of_loops_keeps_results() {
    check("interchange-loops", ITEMS, |writer| writer.nests(2, 1, ""));
}

#[test]
fn interchange_with_work_items_keeps_results() {
    check("interchange-loops", ITEMS / 2, Writer::rows);
}
