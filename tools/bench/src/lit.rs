//! The lit driver on many small tests, and FileCheck on a large input, beside LLVM's.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::options::{Runs, Waveloom};
use crate::harness::process::{self, Cost};
use crate::harness::report::{figure, pair, ratio, table};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const OUR_CONFIG: &str = "[tools]\nmlir-opt = [\"waveloom\", \"opt\"]\n";
/// lit's own shell is quicker than the system's.
const THEIR_CONFIG: &str = "import lit.formats
config.name = 'bench'
config.suffixes = ['.mlir']
config.test_format = lit.formats.ShTest(execute_external=False)
";
const OPS: [&str; 5] = ["addi", "muli", "xori", "andi", "ori"];
/// How many ops each function of the large input has.
pub const FUNCTION_SIZE: usize = 100;

/// Time `waveloom lit` and `waveloom filecheck` beside LLVM's lit, mlir-opt and FileCheck
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    tools: Tools,
    /// How many small tests there are
    #[arg(long, value_name = "N", default_value_t = 200)]
    tests: usize,
    /// How many ops the large input has
    #[arg(long, value_name = "N", default_value_t = 200_000)]
    ops: usize,
    #[command(flatten)]
    runs: Runs,
}

#[derive(clap::Args)]
pub struct Tools {
    /// The directory that holds LLVM's lit, mlir-opt and FileCheck
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/llvm-22/bin")]
    llvm: PathBuf,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let Args { waveloom, tools, tests, ops, runs } = args;
    let mut cases = vec![tools.drivers(waveloom, *tests, runs.count)?];
    for case in tools.checkers(waveloom, *ops, runs.count)? {
        cases.push(Case { name: format!("FileCheck, {ops} ops, {}", case.name), ..case });
    }
    let rows = cases.iter().map(|case| {
        let real = case.costs.map(Cost::real_milliseconds);
        case.row([pair(real.map(figure)), figure(ratio(real).recip())])
    });
    let header = case::header("Work", &["Real time, ms", "Speed-up"]);
    Ok(writeln!(out, "{}\n{}", case::caption("LLVM", runs.count), table(header, rows))?)
}

impl Tools {
    /// Both lit drivers on so many small tests.
    pub fn drivers(&self, waveloom: &Waveloom, tests: usize, runs: u32) -> Result<Case> {
        let suite = tempfile::tempdir()?;
        write_suite(suite.path(), tests)?;
        let mut drivers = [waveloom.command("lit"), Command::new(self.llvm.join("lit"))];
        for driver in &mut drivers {
            driver.arg(suite.path()).arg("--path").arg(&self.llvm);
        }
        Ok(Case { name: format!("lit, {tests} tests"), costs: process::in_turn(runs, &drivers)? })
    }

    /// Both FileChecks on an input of so many ops, with each style of checks.
    pub fn checkers(&self, waveloom: &Waveloom, ops: usize, runs: u32) -> Result<Vec<Case>> {
        let directory = tempfile::tempdir()?;
        let [input, checks] = ["input", "checks"].map(|name| directory.path().join(name));
        let text =
            |style| (0..ops.div_ceil(FUNCTION_SIZE)).map(|it| large_function(it, style)).collect::<String>();
        fs::write(&input, text(Style::Input))?;
        let mut checkers = [waveloom.command("filecheck"), Command::new(self.llvm.join("FileCheck"))];
        for checker in &mut checkers {
            checker.arg(&checks).arg("--input-file").arg(&input);
        }
        let styles =
            [("fixed text", Style::Fixed), ("variables", Style::Variables), ("few checks", Style::Few)];
        let measure = |(name, style): (&str, Style)| {
            fs::write(&checks, text(style))?;
            Ok(Case { name: name.into(), costs: process::in_turn(runs, &checkers)? })
        };
        styles.into_iter().map(measure).collect()
    }
}

/// The same files serve both drivers. Each test adds a zero, which must be folded away.
fn write_suite(directory: &Path, tests: usize) -> Result<()> {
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
