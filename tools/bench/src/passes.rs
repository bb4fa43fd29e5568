//! What the control-flow passes save: each kernel is built with each of them off, and every build is simulated.

use crate::Result;
use crate::harness::options::Waveloom;
use crate::harness::report::{mean_ratio, most, table};
use crate::harness::resources::{self, Resources};
use crate::harness::{inputs, launches, objects, process};
use rayon::prelude::*;
use std::io::Write;
use std::path::{Path, PathBuf};
use waveloom_diff::Verdict;
use waveloom_launch::Stats;
use waveloom_sim::CodeObject;

/// Switch off merge-cfg, meld and uniform awareness in turn, and compare the code
#[derive(clap::Args)]
pub struct Args {
    /// Directories of LLVM IR files, each reported apart. A file NAME.ll runs NAME.launch.json if there is one, and
    /// otherwise generated inputs [default: the corpus's apps]
    directories: Vec<PathBuf>,
    /// Report the corpus's apps after the directories
    #[arg(long)]
    apps: bool,
    #[command(flatten)]
    waveloom: Waveloom,
    /// Also give the figures of every build of every kernel
    #[arg(long)]
    builds: bool,
    /// Run only the kernels that merge-cfg or meld changes
    #[arg(long)]
    changed: bool,
}

/// The builds, as indices.
const DEFAULT: usize = 0;
const NO_MERGE: usize = 1;
const NO_MELD: usize = 2;
const NEITHER: usize = 3;
const NO_UNIFORM: usize = 4;
const BUILDS: [&str; 5] = ["default", "no merge-cfg", "no meld", "neither", "no uniformity"];

/// What is measured, with the build that lacks it and the build that has it.
const EFFECTS: [(&str, [usize; 2]); 6] = [
    ("merge-cfg", [NO_MERGE, DEFAULT]),
    ("meld", [NO_MELD, DEFAULT]),
    ("both", [NEITHER, DEFAULT]),
    ("merge-cfg alone", [NEITHER, NO_MELD]),
    ("meld alone", [NEITHER, NO_MERGE]),
    ("uniformity", [NO_UNIFORM, DEFAULT]),
];

struct Build {
    code: Vec<u8>,
    resources: Resources,
    /// `None` if no generated inputs make the kernel run to its end.
    stats: Option<Stats>,
}

struct Kernel {
    name: String,
    builds: Vec<Build>,
    /// How the default build's results on generated inputs differ from those with neither pass.
    difference: Option<String>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let options = compile_options(&args.waveloom)?;
    let mut sets = Vec::new();
    for directory in &args.directories {
        sets.push((directory.display().to_string(), inputs::files_in(directory, ".ll")?));
    }
    if args.apps || sets.is_empty() {
        sets.push(("apps".into(), inputs::corpus(inputs::APPS)?));
    }
    let mut has_failed = false;
    for (title, files) in sets {
        let measure = |file: &PathBuf| measure(file, &options, args).map_err(|it| it.to_string());
        let outcomes: Vec<_> = files.par_iter().with_max_len(1).map(measure).collect();
        writeln!(out, "## {title}\n")?;
        let mut kernels = Vec::new();
        for (file, outcome) in files.iter().zip(outcomes) {
            match outcome {
                Ok(measured) => kernels.extend(measured),
                Err(error) => {
                    has_failed = true;
                    writeln!(out, "FAILED {}: {error}", file.display())?;
                }
            }
        }
        report(&kernels, args.builds, out)?;
    }
    if has_failed { Err("some kernels were not built, or gave wrong results".into()) } else { Ok(()) }
}

/// The options of `waveloom compile` for each build.
fn compile_options(waveloom: &Waveloom) -> Result<[Vec<String>; 5]> {
    let pipeline = String::from_utf8(process::run(waveloom.command("compile").arg("--print-pipeline"))?)?;
    let [aware, unaware] = ["skip-uniform=true", "skip-uniform=false"];
    if !pipeline.contains(aware) {
        return Err(format!("the pipeline of `{}` has no `{aware}`", waveloom.path.display()).into());
    }
    let without = |passes: &[&str]| passes.iter().map(|pass| format!("--disable-pass={pass}")).collect();
    Ok([
        without(&[]),
        without(&["merge-cfg"]),
        without(&["meld"]),
        without(&["merge-cfg", "meld"]),
        vec![format!("--pass-pipeline={}", pipeline.replace(aware, unaware))],
    ])
}

fn measure(file: &Path, options: &[Vec<String>], args: &Args) -> Result<Vec<Kernel>> {
    let module = inputs::read(file)?;
    let compile = |options: &Vec<String>| objects::compile(&args.waveloom, &module, options);
    let objects = options.iter().map(compile).collect::<Result<Vec<_>>>()?;
    let resources = objects.iter().map(resources::of).collect::<Result<Vec<_>>>()?;
    let launch_file = file.with_extension("launch.json");
    let launch = launch_file.exists().then(|| launches::read(&launch_file)).transpose()?;
    let stem = inputs::name_of(file);

    let mut kernels = Vec::new();
    for name in resources[DEFAULT].kernels.keys() {
        let build = |(object, resources): (&CodeObject, &resources::ObjectResources)| Build {
            code: code(object, name),
            resources: resources.kernels[name],
            stats: None,
        };
        let mut kernel = Kernel {
            name: if launch.is_some() { stem.clone() } else { format!("{stem} {name}") },
            builds: objects.iter().zip(&resources).map(build).collect(),
            difference: None,
        };
        if args.changed && !EFFECTS[..3].iter().any(|&(_, builds)| kernel.is_changed(builds)) {
            continue;
        }
        match &launch {
            Some(launch) if launch.kernel != *name => continue,
            Some(launch) => kernel.run(&objects, |object| Ok(launches::simulate(object, launch)?.0))?,
            None => kernel.run_generated(&objects, name)?,
        }
        kernels.push(kernel);
    }
    Ok(kernels)
}

fn code(object: &CodeObject, kernel: &str) -> Vec<u8> {
    let function = object.functions.iter().find(|function| function.name == kernel);
    function
        .map_or(Vec::new(), |it| object.contents(it.address).iter().take(it.size as usize).copied().collect())
}

impl Kernel {
    fn run(&mut self, objects: &[CodeObject], run: impl Fn(&CodeObject) -> Result<Stats>) -> Result<()> {
        for (index, object) in objects.iter().enumerate() {
            let stats = match (0..index).find(|&earlier| !self.is_changed([earlier, index])) {
                Some(earlier) => self.builds[earlier].stats,
                None => {
                    Some(run(object).map_err(|error| format!("{}, {}: {error}", self.name, BUILDS[index]))?)
                }
            };
            self.builds[index].stats = stats;
        }
        Ok(())
    }

    fn run_generated(&mut self, objects: &[CodeObject], name: &str) -> Result<()> {
        let comparison =
            waveloom_diff::compare([&objects[NEITHER], &objects[DEFAULT]], name, Default::default());
        if let Verdict::Different(difference) = comparison.verdict {
            self.difference = Some(difference);
        }
        match comparison.inputs.filter(|_| comparison.cycles.is_some()) {
            Some(inputs) => self.run(objects, |object| Ok(inputs.stats(object)?)),
            None => Ok(()),
        }
    }

    fn is_changed(&self, builds: [usize; 2]) -> bool {
        let [without, with] = builds.map(|build| &self.builds[build]);
        without.code != with.code || without.resources != with.resources
    }

    fn pair(&self, builds: [usize; 2], figure: Figure) -> Option<[f64; 2]> {
        let [without, with] = builds.map(|build| figure(&self.builds[build]));
        Some([without? as f64, with? as f64])
    }

    /// The cycles without a pass over those with it.
    fn speed_up(&self, builds: [usize; 2]) -> Option<f64> {
        self.pair(builds, CYCLES).map(|[without, with]| without / with)
    }
}

type Figure = fn(&Build) -> Option<u64>;
const CYCLES: Figure = |build| Some(build.stats?.cycles);
const FIGURES: [(&str, Figure); 6] = [
    ("Cycles", CYCLES),
    ("Branches", |build| Some(build.stats?.branches)),
    ("Code, B", |build| Some(build.resources.code_bytes)),
    ("VGPRs", |build| Some(build.resources.vgprs.into())),
    ("SGPRs", |build| Some(build.resources.sgprs.into())),
    ("Waves", |build| Some(build.resources.waves.into())),
];

fn or_dash(figure: Option<impl ToString>) -> String {
    figure.map_or("-".into(), |figure| figure.to_string())
}

fn ratio(ratio: Option<f64>) -> String {
    or_dash(ratio.map(|ratio| format!("{ratio:.3}")))
}

fn report(kernels: &[Kernel], with_builds: bool, out: &mut dyn Write) -> Result<()> {
    let row = |first: &str, rest: Vec<String>| [vec![first.to_owned()], rest].concat();
    let figure_names = FIGURES.map(|(name, _)| name);

    let mut rows = Vec::new();
    for kernel in kernels {
        let speed_ups = EFFECTS.map(|(_, builds)| ratio(kernel.speed_up(builds)));
        let figures = FIGURES.map(|(_, figure)| {
            [NEITHER, DEFAULT].map(|build| or_dash(figure(&kernel.builds[build]))).join(" / ")
        });
        rows.push(row(&kernel.name, [speed_ups, figures].concat()));
    }
    writeln!(out, "Speed-ups in simulated cycles. Each pair is with neither pass / by default.\n")?;
    let header = [&["Kernel"], &EFFECTS.map(|(name, _)| name)[..], &figure_names].concat();
    writeln!(out, "{}\n", table(header, rows))?;

    if with_builds {
        let mut rows = Vec::new();
        for kernel in kernels {
            for (name, build) in BUILDS.iter().zip(&kernel.builds) {
                let figures = FIGURES.map(|(_, figure)| or_dash(figure(build)));
                rows.push(row(&format!("{}, {name}", kernel.name), figures.into()));
            }
        }
        writeln!(out, "{}\n", table(["Build"].into_iter().chain(figure_names), rows))?;
    }

    let mut rows = Vec::new();
    for ((name, builds), is_of_changed) in EFFECTS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let counted = kernels.iter().filter(|kernel| kernel.speed_up(builds).is_some());
        let counted = counted.filter(|kernel| !is_of_changed || kernel.is_changed(builds));
        let mean = |figure| mean_ratio(counted.clone().filter_map(|kernel| kernel.pair(builds, figure)));
        let mut cells = vec![counted.clone().count().to_string(), ratio(mean(CYCLES))];
        cells.extend(FIGURES.map(|(_, figure)| ratio(mean(figure).map(f64::recip))));
        rows.push(row(
            &format!("{name}{}", if is_of_changed { ", where it changes the code" } else { "" }),
            cells,
        ));
    }
    writeln!(
        out,
        "Geometric means over the kernels that ran, as multiples of the figure without the pass.\n"
    )?;
    writeln!(out, "{}\n", table(["Effect of", "Kernels", "Speed-up"].into_iter().chain(figure_names), rows))?;
    report_regressions(kernels, out)
}

fn report_regressions(kernels: &[Kernel], out: &mut dyn Write) -> Result<()> {
    for &(name, builds) in &EFFECTS[..3] {
        let slowdowns =
            kernels.iter().filter_map(|it| Some((100.0 / it.speed_up(builds)? - 100.0, &it.name)));
        let slower = slowdowns.clone().filter(|&(percent, _)| percent > 2.0).count();
        write!(out, "{name}: {slower} over 2% slower")?;
        if let Some((percent, kernel)) = most(slowdowns.filter(|it| it.0 > 0.0), |it| it.0) {
            write!(out, " (the worst is {kernel}, by {percent:.1}%)")?;
        }
        let waves = |kernel: &Kernel, side: usize| kernel.builds[builds[side]].resources.waves;
        let losers: Vec<_> =
            kernels.iter().filter(|it| waves(it, 1) < waves(it, 0)).map(|it| &*it.name).collect();
        writeln!(
            out,
            "; waves lost by {}",
            if losers.is_empty() { "none".into() } else { losers.join(", ") }
        )?;
    }
    // No failure: generated inputs can make lanes race, and moving a product may change whether it is fused.
    for kernel in kernels {
        if let Some(difference) = &kernel.difference {
            writeln!(
                out,
                "{} differs with the passes: {}",
                kernel.name,
                difference.lines().next().unwrap_or("")
            )?;
        }
    }
    Ok(writeln!(out)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds with the same cycles have the same code.
    fn kernel(name: &str, cycles: [u8; 5], default_waves: u32) -> Kernel {
        let build = |(index, cycles): (usize, u8)| Build {
            code: vec![cycles],
            resources: Resources {
                vgprs: 8,
                sgprs: 8,
                waves: if index == DEFAULT { default_waves } else { 8 },
                scratch_bytes: 0,
                code_bytes: 4,
            },
            stats: Some(Stats { cycles: cycles.into(), instructions: 1, branches: 1 }),
        };
        Kernel {
            name: name.into(),
            builds: cycles.into_iter().enumerate().map(build).collect(),
            difference: None,
        }
    }

    #[test]
    fn the_report_gives_means_and_regressions() {
        let kernels = [
            kernel("faster", [20, 20, 200, 200, 20], 8),
            kernel("slower", [125, 125, 100, 100, 125], 7),
            kernel("same", [50; 5], 8),
        ];
        let mut out = Vec::new();
        report(&kernels, false, &mut out).unwrap();
        let checks = "CHECK: | faster | 1.000 | 10.000 | 10.000 | 1.000 | 10.000 | 1.000 | 200 / 20 |
                      CHECK: | meld | 3 | 2.000 | 0.500 |
                      CHECK: | meld, where it changes the code | 2 | 2.828 | 0.354 |
                      CHECK: meld: 1 over 2% slower (the worst is slower, by 25.0%); waves lost by slower";
        waveloom_lit::filecheck::check(checks, &String::from_utf8(out).unwrap(), &Default::default())
            .unwrap();
    }
}
