//! The register allocators side by side: registers, spills, copies and compile time.

use crate::Result;
use crate::harness::inputs::read_module;
use crate::harness::options::{Files, Target};
use crate::harness::report::{mean_ratio, table};
use cpu_time::ProcessTime;
use regex::Regex;
use std::io::Write;
use std::num::NonZeroUsize;
use std::time::Duration;
use waveloom::amdgpu::Resources;
use waveloom::regalloc::allocators;
use waveloom::{CompileOptions, Compiler, Language, Level};

/// An instruction that moves one register of a file to another. Those to and from exec are control flow.
const COPY: &str = r"(?m)^\s*(v_(mov|swap)_b\w+ v[^,]*, v|s_mov_b\w+ (s|vcc)[^,]*, (s[\d\[]|vcc))";

/// Compare the register allocators' registers, spills, copies and compile time
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    target: Target,
    /// The most vector registers that a kernel may use
    #[arg(long, value_name = "N")]
    max_vgprs: Option<u32>,
}

#[derive(Default)]
struct Totals {
    kernels: Vec<Resources>,
    copies: usize,
    /// The CPU time of the passes, of which only the allocator differs.
    time: Duration,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let files = args.files.or_apps()?;
    let (copy, mut totals) = (Regex::new(COPY)?, Vec::new());
    totals.resize_with(allocators::ALL.len(), Totals::default);
    for file in &files {
        let module = read_module(file)?;
        for (allocator, totals) in allocators::ALL.iter().zip(&mut totals) {
            let assembly = compile(args, allocator.name, &file.to_string_lossy(), &module, totals)
                .map_err(|error| format!("with {}: {error}", allocator.name))?;
            totals.copies += copy.find_iter(&assembly).count();
        }
    }

    let header = [
        "Allocator",
        "VGPRs",
        "Waves",
        "Vector spills",
        "Scalar spills",
        "Scratch, B",
        "Copies",
        "Code",
        "Time",
    ];
    let row = |(name, own): (&str, &Totals)| {
        let sum = |field: fn(&Resources) -> u32| own.kernels.iter().map(field).sum::<u32>().to_string();
        let ratio = |field: fn(&Resources) -> u32| {
            let pairs = own.kernels.iter().zip(&totals[0].kernels);
            format!("{:.2}", mean_ratio(pairs.map(|(a, b)| [a, b].map(|it| field(it).into()))).unwrap_or(1.0))
        };
        vec![
            format!("`{name}`"),
            ratio(|it| it.vgprs),
            ratio(|it| it.waves),
            sum(|it| it.vgpr_spills),
            sum(|it| it.sgpr_spills),
            sum(|it| it.scratch_bytes),
            own.copies.to_string(),
            ratio(|it| it.code_bytes),
            format!("{:.2}", own.time.div_duration_f64(totals[0].time)),
        ]
    };
    let rows = allocators::ALL.iter().map(|allocator| allocator.name).zip(&totals).map(row);
    writeln!(out, "{}\n", table(header, rows))?;
    let (count, seconds) = (totals[0].kernels.len(), totals[0].time.as_secs_f64());
    Ok(writeln!(out, "{count} kernels. Ratios are to `ssa`, with which all the passes took {seconds:.2} s.")?)
}

/// Adds a module's kernels and time to the totals, and returns its assembly.
fn compile(args: &Args, allocator: &str, name: &str, text: &str, totals: &mut Totals) -> Result<String> {
    let context = waveloom::standard_context();
    let options = CompileOptions {
        target: Some(args.target.name.clone()),
        max_vgprs: args.max_vgprs,
        allocator: Some(allocator.into()),
        threads: Some(NonZeroUsize::MIN),
        ..CompileOptions::default()
    };
    let run = || {
        let mut compiler = Compiler::new(&context, &waveloom::standard_passes(), options)?;
        let mut module = compiler.read(context.add_source(name, text.into())?, Language::LlvmIr)?;
        let start = ProcessTime::now();
        compiler.lower(&mut module, Level::Machine)?;
        totals.time += start.elapsed();
        compiler.encode(&module, |program| {
            totals.kernels.extend(program.resources().map(|(_, resources)| resources));
            program.assembly()
        })
    };
    run().map_err(|error| error.render(&context).into())
}

#[cfg(test)]
mod tests {
    use crate::harness::inputs::in_repository;
    use clap::Parser;

    #[test]
    fn each_allocator_gets_a_row() {
        let trap = in_repository("test/traps/phi-swap.ll").display().to_string();
        let mut out = Vec::new();
        crate::Command::parse_from(["bench", "allocators", &trap]).run(&mut out).unwrap();
        let checks = "CHECK: `ssa` | 1.00 | 1.00 | 0 | 0 | 0 | {{[1-9][0-9]*}} | 1.00 | 1.00 |
                      CHECK: `fast` | {{[0-9.]+}} | 1.00 | {{[1-9]}}
                      CHECK: `pbqp`
                      CHECK: 1 kernels";
        waveloom_lit::filecheck::check(checks, &String::from_utf8(out).unwrap(), &Default::default())
            .unwrap();
    }
}
