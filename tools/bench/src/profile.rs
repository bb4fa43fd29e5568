//! What a profile saves: each kernel is profiled on one launch, and simulated on another with and without the profile.

use crate::Result;
use crate::report::{mean_ratio, table};
use std::io::Write;
use std::path::{Path, PathBuf};
use waveloom::{CompileOptions, Compiler, Language, Profile};
use waveloom_launch::Launch;

/// Simulate kernels with and without profiles that were recorded on other inputs
#[derive(clap::Args)]
pub struct Args {
    /// Holds each NAME.ll with its NAME.training.json and NAME.launch.json, as test/divergent/build writes them
    directory: PathBuf,
    /// The chip to compile for and to simulate
    #[arg(long, default_value = "gfx942")]
    target: String,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let entries = std::fs::read_dir(&args.directory).map_err(|it| about(&args.directory, it))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ll"));
    files.sort();
    let header =
        ["Kernel", "Cycles without", "with", "Saved", "Branches without", "with", "VGPRs without", "with"];
    let (mut rows, mut cycles) = (vec![header.map(String::from).to_vec()], Vec::new());
    for file in files {
        let [without, with] = compare(&file, &args.target).map_err(|it| about(&file, it))?;
        let name = file.file_stem().unwrap_or_default().display().to_string();
        let mut row = vec![name];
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
        table(rows)
    )?;
    Ok(())
}

fn about(path: &Path, error: impl std::fmt::Display) -> String {
    format!("{}: {error}", path.display())
}

/// The cycles, branches and VGPRs without the profile, and with it.
fn compare(file: &Path, target: &str) -> Result<[[u64; 3]; 2]> {
    let (context, registry) = (waveloom::standard_context(), waveloom::standard_passes());
    let read_launch = |extension| -> Result<Launch> {
        let path = file.with_extension(extension);
        Ok(Launch::parse(&std::fs::read_to_string(&path).map_err(|it| about(&path, it))?)?)
    };
    let (training, launch) = (read_launch("training.json")?, read_launch("launch.json")?);
    let text = std::fs::read_to_string(file)?;
    let compiler = |profile| {
        let options = CompileOptions { target: Some(target.into()), profile, ..Default::default() };
        Compiler::new(&context, &registry, options)
    };
    let build = |profile: Option<Profile>| -> Result<_> {
        let object = compiler(profile)?.compile(&launch.kernel, text.as_str(), Language::LlvmIr)?;
        let (_, resources) = object.kernels.first().ok_or("the simulator needs an AMDGPU target")?;
        let (code, mut bindings) = (waveloom_sim::CodeObject::parse(&object.bytes)?, launch.bind());
        let stats = waveloom_sim::run(&code, &launch, &mut bindings, &Default::default())?;
        launch.check(&bindings)?;
        Ok([stats.cycles, stats.branches, resources.vgprs.into()])
    };
    let mut recorder = compiler(None)?;
    let module = recorder.read(context.add_source(&training.kernel, text.clone())?, Language::LlvmIr)?;
    let profile = recorder.record_profile(&module, &training, Default::default())?;
    Ok([build(None)?, build(Some(profile))?])
}
