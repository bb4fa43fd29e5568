//! What a profile saves: each kernel is profiled on one launch, and simulated on another with and without the profile.

use crate::Result;
use crate::harness::options::Target;
use crate::harness::report::{mean_ratio, table};
use crate::harness::{inputs, launches, resources};
use std::io::Write;
use std::path::{Path, PathBuf};
use waveloom::{CompileOptions, Compiler, Language, Profile};

/// Simulate kernels with and without profiles that were recorded on other inputs
#[derive(clap::Args)]
pub struct Args {
    /// Holds each NAME.ll with its NAME.training.json and NAME.launch.json, as test/divergent/build writes them
    directory: PathBuf,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let header =
        ["Kernel", "Cycles without", "with", "Saved", "Branches without", "with", "VGPRs without", "with"];
    let (mut rows, mut cycles) = (Vec::new(), Vec::new());
    for file in inputs::files_in(&args.directory, ".ll")? {
        let compared = compare(&file, &args.target.name);
        let [without, with] = compared.map_err(|error| format!("{}: {error}", file.display()))?;
        let mut row = vec![inputs::name_of(&file)];
        row.extend(
            without.iter().zip(&with).flat_map(|(without, with)| [without.to_string(), with.to_string()]),
        );
        row.insert(3, format!("{:.1}%", 100.0 * (1.0 - with[0] as f64 / without[0] as f64)));
        rows.push(row);
        cycles.push([with[0] as f64, without[0] as f64]);
    }
    let mean = mean_ratio(cycles.iter().copied()).ok_or("the directory holds no .ll file")?;
    let worst = cycles.iter().map(|[with, without]| with / without).fold(0.0, f64::max);
    writeln!(
        out,
        "{}\n\n{mean:.3} times the cycles as a geometric mean, and {worst:.3} at worst",
        table(header, rows)
    )?;
    Ok(())
}

/// The cycles, branches and VGPRs without the profile, and with it.
fn compare(file: &Path, target: &str) -> Result<[[u64; 3]; 2]> {
    let (context, registry) = (waveloom::standard_context(), waveloom::standard_passes());
    let read_launch = |extension| launches::read(&file.with_extension(extension));
    let (training, launch) = (read_launch("training.json")?, read_launch("launch.json")?);
    let text = inputs::read(file)?;
    let compiler = |profile| {
        let options = CompileOptions { target: Some(target.into()), profile, ..Default::default() };
        Compiler::new(&context, &registry, options)
    };
    let build = |profile: Option<Profile>| -> Result<_> {
        let object = compiler(profile)?.compile(&launch.kernel, text.as_str(), Language::LlvmIr)?;
        let code = waveloom_sim::CodeObject::parse(&object.bytes)?;
        let (stats, _) = launches::simulate(&code, &launch)?;
        Ok([stats.cycles, stats.branches, resources::of(&code)?.whole.vgprs.into()])
    };
    let mut recorder = compiler(None)?;
    let module = recorder.read(context.add_source(&training.kernel, text.clone())?, Language::LlvmIr)?;
    let profile = recorder.record_profile(&module, &training, Default::default())?;
    Ok([build(None)?, build(Some(profile))?])
}
