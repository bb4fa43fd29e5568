//! What the loop transforms save: kernels are built with and without them, and both builds are simulated.

use crate::Result;
use crate::harness::options::Target;
use crate::harness::report::{mean_ratio, table};
use crate::harness::{inputs, launches, resources};
use std::io::Write;
use std::path::Path;
use waveloom::{CompileOptions, Compiler, Language};
use waveloom_launch::{Argument, ElementType, Launch};

const TRANSFORMS: [&str; 3] = ["unroll-loops", "interchange-loops", "fuse-loops"];
/// The kernels of `test/loops/Inputs`, each with the transform that it is for.
const KERNELS: [(&str, &str); 5] = [
    ("matrix_vector", "unroll-loops"),
    ("horner", "unroll-loops"),
    ("block_sum", "interchange-loops"),
    ("add_bias", "interchange-loops"),
    ("scale_and_norm", "fuse-loops"),
];
const LEAST_SAVING: f64 = 0.1;

/// Switch off each loop transform on the kernels that it is for; fails unless it saves a tenth of their cycles
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Also report the examples, with and without all three
    #[arg(long)]
    examples: bool,
}

/// The builds without the passes and with them.
struct Comparison {
    cycles: [u64; 2],
    vgprs: [u32; 2],
}

impl Comparison {
    fn saving(&self) -> f64 {
        1.0 - self.cycles[1] as f64 / self.cycles[0] as f64
    }

    fn row(&self, title: String) -> Vec<String> {
        let ([without, with], saving) = (self.cycles.map(|it| it.to_string()), 100.0 * self.saving());
        [title, without, with, format!("{saving:.1}%")]
            .into_iter()
            .chain(self.vgprs.map(|it| it.to_string()))
            .collect()
    }
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let header = ["Kernel", "Cycles without", "with", "Saved", "VGPRs without", "with"];
    let (mut rows, mut is_enough) = (Vec::new(), true);
    for (name, pass) in KERNELS {
        let file = inputs::in_repository(&format!("test/loops/Inputs/{name}.mlir"));
        let comparison = compare(&file, &filled(launch_of(&file)?), &[pass], &args.target.name)?;
        is_enough &= comparison.saving() >= LEAST_SAVING;
        rows.push(comparison.row(format!("{name}, {pass}")));
    }
    writeln!(out, "{}", table(header, rows))?;

    if args.examples {
        let (mut rows, mut cycles) = (Vec::new(), Vec::new());
        for file in inputs::files_in(&inputs::in_repository("docs/examples"), ".mlir")? {
            let launch = launch_of(&file)?;
            let comparison = compare(&file, &launch, &TRANSFORMS, &args.target.name)?;
            cycles.push([1, 0].map(|build| comparison.cycles[build] as f64));
            rows.push(comparison.row(launch.kernel));
        }
        let mean = mean_ratio(cycles.into_iter()).unwrap_or(1.0);
        writeln!(
            out,
            "\n{}\n\nWith all three, {mean:.3} times the cycles as a geometric mean",
            table(header, rows)
        )?;
    }
    if is_enough { Ok(()) } else { Err("a transform saves less than a tenth of its kernel's cycles".into()) }
}

fn launch_of(file: &Path) -> Result<Launch> {
    launches::read(&file.with_extension("launch.json"))
}

/// Puts small integers in each buffer of floats, so that sums are exact in any order.
fn filled(mut launch: Launch) -> Launch {
    for argument in &mut launch.arguments {
        if let Argument::Buffer(buffer) = argument
            && buffer.element == ElementType::F32
        {
            let numbers = (0..buffer.bytes.len() / 4).map(|index| (index * 7 % 23) as f32 - 11.0);
            buffer.bytes = numbers.flat_map(f32::to_le_bytes).collect();
        }
    }
    launch
}

fn compare(file: &Path, launch: &Launch, passes: &[&str], target: &str) -> Result<Comparison> {
    let (context, registry) = (waveloom::standard_context(), waveloom::standard_passes());
    let text = inputs::read(file)?;
    let build = |disabled: &[&str]| -> Result<_> {
        let disabled_passes = disabled.iter().map(|&name| name.to_owned()).collect();
        let options = CompileOptions { target: Some(target.into()), disabled_passes, ..Default::default() };
        let object = Compiler::new(&context, &registry, options)
            .and_then(|mut compiler| compiler.compile(&launch.kernel, text.as_str(), Language::Mlir))
            .map_err(|error| error.render(&context))?;
        let code = waveloom_sim::CodeObject::parse(&object.bytes)?;
        let (stats, bindings) = launches::simulate(&code, launch)?;
        Ok((stats.cycles, resources::of(&code)?.whole.vgprs, launch.to_json(&bindings)))
    };
    let (without, with) = (build(passes)?, build(&[])?);
    if without.2 != with.2 {
        return Err(format!("{}: the two builds give different results", file.display()).into());
    }
    Ok(Comparison { cycles: [without.0, with.0], vgprs: [without.1, with.1] })
}
