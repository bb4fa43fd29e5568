//! The time to write PTX beside llc's, and the registers that ptxas needs for each compiler's.

use crate::Result;
use crate::harness::case::{self, Case};
use crate::harness::options::{Files, Llc, Runs, Waveloom};
use crate::harness::report::{mean, mean_ratio, pair, table};
use crate::harness::{inputs, process};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use waveloom::explain::ptxas;

/// The one that the corpus is built for.
const TARGET: &str = "sm_80";

/// Time `waveloom compile` beside `llc -O3` for sm_80, and compare the registers that ptxas reports
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    waveloom: Waveloom,
    #[command(flatten)]
    llc: Llc,
    /// NVIDIA's assembler
    #[arg(long, value_name = "PATH", default_value = "ptxas")]
    ptxas: PathBuf,
    #[command(flatten)]
    runs: Runs,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let (mut rows, mut cases, mut registers) = (Vec::new(), Vec::new(), Vec::new());
    for file in args.files.or_suite(inputs::NVPTX_APPS)? {
        let compared = compare(args, &file);
        let (case, kernels) = compared.map_err(|error| format!("{}: {error}", inputs::name_of(&file)))?;
        rows.push(case.row([pair([0, 1].map(|side| kernels.iter().map(|it| it[side]).fold(0.0, f64::max)))]));
        cases.push(case);
        registers.extend(kernels);
    }

    writeln!(out, "{}", case::caption("llc", args.runs.count))?;
    writeln!(out, "{}\n", table(case::header("File", &["Registers"]), rows))?;
    let [ours, theirs] = [0, 1].map(|side| cases.iter().map(|it| it.milliseconds()[side]).sum::<f64>());
    let speed = mean(cases.iter().map(Case::speed)).unwrap_or(1.0);
    writeln!(out, "Speed: {speed:.1} times llc's as a geometric mean; {ours:.0} / {theirs:.0} ms in all")?;
    let count = |wanted| registers.iter().filter(|[ours, theirs]| ours.total_cmp(theirs) == wanted).count();
    writeln!(
        out,
        "Registers: {:.3} times llc's as a geometric mean; of {} kernels, fewer in {} and more in {}",
        mean_ratio(registers.iter().copied()).unwrap_or(1.0),
        registers.len(),
        count(std::cmp::Ordering::Less),
        count(std::cmp::Ordering::Greater),
    )?;
    Ok(())
}

/// The costs, and each kernel's registers.
fn compare(args: &Args, file: &Path) -> Result<(Case, Vec<[f64; 2]>)> {
    let directory = tempfile::tempdir()?;
    let [ours, theirs] = ["ours.ptx", "llc.ptx"].map(|name| directory.path().join(name));
    let commands =
        [args.waveloom.compile_alone(TARGET, file, &ours), args.llc.compile(TARGET, file, &theirs)];
    let case = Case { name: inputs::name_of(file), costs: process::in_turn(args.runs.count, &commands)? };
    let registers = |ptx: &Path| -> Result<BTreeMap<String, f64>> {
        let kernels = ptxas::assemble(&args.ptxas, TARGET, &std::fs::read(ptx)?, &[])?;
        Ok(kernels.into_iter().map(|it| (it.kernel, it.registers.into())).collect())
    };
    let (ours, theirs) = (registers(&ours)?, registers(&theirs)?);
    if !ours.keys().eq(theirs.keys()) {
        return Err("the compilers wrote different kernels".into());
    }
    Ok((case, ours.into_values().zip(theirs.into_values()).map(Into::into).collect()))
}
