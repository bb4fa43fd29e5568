//! The lit driver on many small tests, and FileCheck on a large input, beside LLVM's.

use crate::Result;
use crate::process::measure;
use crate::report::table;
use crate::subject::Subject;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const OUR_CONFIG: &str = "[tools]\nmlir-opt = [\"waveloom\", \"opt\"]\n";
/// lit's own shell is quicker than the system's.
const THEIR_CONFIG: &str = "import lit.formats
config.name = 'bench'
config.suffixes = ['.mlir']
config.test_format = lit.formats.ShTest(execute_external=False)
";
const OPS: [&str; 5] = ["addi", "muli", "xori", "andi", "ori"];
/// How many ops each function of the large input has.
const FUNCTION_SIZE: usize = 100;

/// Time `waveloom lit` and `waveloom filecheck` beside LLVM's lit, mlir-opt and FileCheck
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The directory that holds LLVM's lit, mlir-opt and FileCheck
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/llvm-22/bin")]
    llvm: PathBuf,
    /// How many small tests there are
    #[arg(long, value_name = "N", default_value_t = 200)]
    tests: usize,
    /// How many ops the large input has
    #[arg(long, value_name = "N", default_value_t = 200_000)]
    ops: usize,
    /// Each time is the least of this many runs
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (waveloom, directory) = (args.subject.path()?, tempfile::tempdir()?);
    let ours = |subcommand: &str| {
        let mut command = Command::new(&waveloom);
        command.arg(subcommand);
        command
    };
    let header = ["Seconds", "CPU, ours", "CPU, LLVM's", "Ratio", "Real, ours", "Real, LLVM's", "Ratio"];
    let mut rows = vec![header.map(String::from).to_vec()];

    let suite = directory.path().join("suite");
    write_suite(&suite, args.tests)?;
    let mut drivers = [ours("lit"), Command::new(args.llvm.join("lit"))];
    for driver in &mut drivers {
        driver.arg(&suite).arg("--path").arg(&args.llvm);
    }
    rows.push(compare(&format!("lit, {} tests", args.tests), drivers, args.runs)?);

    let (input, checks) = (directory.path().join("input"), directory.path().join("checks"));
    let functions = 0..args.ops.div_ceil(FUNCTION_SIZE);
    let text = |style: Style| functions.clone().map(|index| large_function(index, style)).collect::<String>();
    fs::write(&input, text(Style::Input))?;
    for (name, style) in
        [("fixed text", Style::Fixed), ("variables", Style::Variables), ("few checks", Style::Few)]
    {
        fs::write(&checks, text(style))?;
        let mut checkers = [ours("filecheck"), Command::new(args.llvm.join("FileCheck"))];
        for checker in &mut checkers {
            checker.arg(&checks).arg("--input-file").arg(&input);
        }
        rows.push(compare(&format!("FileCheck, {} ops, {name}", args.ops), checkers, args.runs)?);
    }
    Ok(writeln!(out, "{}", table(rows))?)
}

/// Runs ours and LLVM's in turn. Both must succeed.
fn compare(name: &str, mut commands: [Command; 2], runs: u32) -> Result<Vec<String>> {
    let (mut cpu, mut real) = ([f64::INFINITY; 2], [f64::INFINITY; 2]);
    for _ in 0..runs {
        for (side, command) in commands.iter_mut().enumerate() {
            let started = Instant::now();
            let cost = measure(command)?.map_err(|failure| {
                format!(
                    "{name}: `{}` failed with {}: {}",
                    command.get_program().display(),
                    failure.status,
                    failure.message
                )
            })?;
            real[side] = real[side].min(started.elapsed().as_secs_f64());
            cpu[side] = cpu[side].min(cost.time.as_secs_f64());
        }
    }
    let columns = |[ours, theirs]: [f64; 2]| {
        [format!("{ours:.3}"), format!("{theirs:.3}"), format!("{:.1}", theirs / ours)]
    };
    Ok([name.to_string()].into_iter().chain(columns(cpu)).chain(columns(real)).collect())
}

/// The same files serve both drivers. Each test adds a zero, which must be folded away.
fn write_suite(directory: &Path, tests: usize) -> Result<()> {
    fs::create_dir(directory)?;
    fs::write(directory.join("lit.toml"), OUR_CONFIG)?;
    fs::write(directory.join("lit.cfg"), THEIR_CONFIG)?;
    for index in 0..tests {
        let (op, ty) = (OPS[index % OPS.len()], ["i8", "i16", "i32", "i64"][index % 4]);
        let test = format!(
            "// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @test{index}(
// CHECK-SAME:    %[[A:.*]]: {ty}, %[[B:.*]]: {ty})
// CHECK:         %[[X:.*]] = arith.{op} %[[A]], %[[B]] : {ty}
// CHECK-NOT:     arith.addi
// CHECK:         %[[Y:[a-z0-9]+]] = arith.divui %[[X]], %[[B]] : {ty}
// CHECK-NEXT:    return %[[Y]]
func.func @test{index}(%a: {ty}, %b: {ty}) -> {ty} {{
  %0 = arith.{op} %a, %b : {ty}
  %zero = arith.constant 0 : {ty}
  %1 = arith.addi %0, %zero : {ty}
  %2 = arith.divui %1, %b : {ty}
  return %2 : {ty}
}}
"
        );
        fs::write(directory.join(format!("test{index}.mlir")), test)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Style {
    Input,
    /// A check of each line as it is.
    Fixed,
    /// A check of each line, with a variable for each value.
    Variables,
    /// A label, two exclusions and one match for each function.
    Few,
}

fn large_function(index: usize, style: Style) -> String {
    let line = |value: usize| {
        let (op, operand) = (OPS[(index + value) % OPS.len()], value - 1);
        match style {
            Style::Input => format!("    %{value} = arith.{op} %{operand}, %0 : i32\n"),
            Style::Fixed => format!("CHECK-NEXT: %{value} = arith.{op} %{operand}, %0 : i32\n"),
            Style::Variables => {
                format!("CHECK-NEXT: %[[V{value}:.*]] = arith.{op} %[[V{operand}]], %[[V0]] : i32\n")
            }
            Style::Few => String::new(),
        }
    };
    let (name, body) = (format!("func.func @f{index}("), (1..FUNCTION_SIZE).map(line).collect::<String>());
    let last = FUNCTION_SIZE - 1;
    match style {
        Style::Input => format!("  {name}%0: i32) -> i32 {{\n{body}    return %{last} : i32\n  }}\n"),
        Style::Fixed => format!("CHECK-LABEL: {name}\n{body}CHECK-NEXT: return %{last}\n"),
        Style::Variables => format!(
            "CHECK-LABEL: {name}\nCHECK-SAME: %[[V0:.*]]: i32\n{body}CHECK-NEXT: return %[[V{last}]]\n"
        ),
        Style::Few => format!(
            "CHECK-LABEL: {name}\nCHECK-NOT: arith.subi\nCHECK-NOT: {{{{div[su]i}}}}\nCHECK: return %{{{{[0-9]+}}}}\n"
        ),
    }
}
