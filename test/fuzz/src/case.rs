//! A generated kernel, and its runs.

use std::fmt::{self, Display};
use std::num::NonZeroUsize;
use std::panic::catch_unwind;

use waveloom::{CompileOptions, Compiler, Context, Language, Level, Profile, Unit};
use waveloom_launch::{Argument, Bindings, Expectation, Launch, Tolerance};
use waveloom_sim::CodeObject;

use crate::observation::Observation;
use crate::types::Element;
use crate::{Settings, llc};

pub struct Case {
    pub language: Language,
    pub text: String,
    /// For the gpu dialect, which the interpreter cannot run without a pass: the same kernel in the kernel dialect.
    pub reference: Option<String>,
    pub launch: Launch,
    /// An argument, and the earlier one whose buffer it is given instead of its own. A launch file cannot say that.
    pub alias: Option<(usize, usize)>,
    pub settings: Settings,
    /// A budget that has room for any instruction of the kernel.
    pub(crate) ample_vgprs: u32,
    pub(crate) observations: Vec<Observation>,
}

#[derive(Debug)]
pub enum Failure {
    /// An error, a panic or a crash.
    NoCode(String),
    /// The code faults, or differs from the interpreter.
    Wrong(String),
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Failure::NoCode(message) | Failure::Wrong(message)) = self;
        f.write_str(message.trim_end())
    }
}

/// Far more than any generated kernel needs, and soon reached by a wrong loop.
const STEP_LIMIT: u64 = 5_000_000;

/// Parts of the errors that a budget can cause.
const SHORT_OF_REGISTERS: [&str; 3] =
    ["registers is too small", "with its scalar spills", "beyond the budget"];

/// Does some work in a context of its own, and turns errors and panics into text.
fn in_context<T>(work: impl FnOnce(&Context) -> waveloom::Result<T>) -> Result<T, String> {
    let run = || {
        let context = waveloom::standard_context();
        work(&context).map_err(|error| error.render(&context))
    };
    catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|_| Err("panicked".into()))
}

impl Case {
    pub fn extension(&self) -> &'static str {
        if self.language == Language::Mlir { "mlir" } else { "ll" }
    }

    /// What the interpreter makes of the text.
    pub fn expected(&self) -> Result<Bindings, String> {
        in_context(|context| {
            let mut compiler = self.plain_compiler(context)?;
            let module = self.read(context, &mut compiler, self.reference.as_ref().unwrap_or(&self.text))?;
            self.interpret(context, &module)
        })
        .map_err(|error| format!("in the interpreter: {error}"))
    }

    /// Runs our code: a code object on the simulator, or PTX instructions in the interpreter.
    pub fn check(&mut self, expected: &Bindings) -> Result<(), Failure> {
        let actual = match self.settings.target.chip() {
            Some(_) => {
                let object = self.compile_within_reason().map_err(Failure::NoCode)?;
                self.simulate(&object)
            }
            None => in_context(|context| {
                let mut compiler = self.compiler(context, &self.settings)?;
                let mut module = self.read(context, &mut compiler, &self.text)?;
                compiler.lower(&mut module, Level::Machine)?;
                compiler.ptx(&module)?;
                self.interpret(context, &module)
            }),
        };
        actual.and_then(|actual| self.compare(expected, &actual)).map_err(Failure::Wrong)
    }

    /// Runs llc's code on the simulator.
    pub fn check_llc(&self, expected: &Bindings) -> Result<(), Failure> {
        let object = llc::compile(&self.text, self.settings.target.name());
        let actual = self.simulate(&object.map_err(|error| Failure::NoCode(error.to_string()))?);
        actual.and_then(|actual| self.compare(expected, &actual)).map_err(Failure::Wrong)
    }

    /// How many of a run's numbers are neither 0 nor a NaN, and how many there are. Booleans do not count.
    pub fn lively_values(&self, run: &Bindings) -> [usize; 2] {
        let numbers = self.observations.iter().filter(|it| it.element != Element::Int(1));
        let are_lively =
            numbers.flat_map(|it| it.values(run).map(|bits| bits != 0 && !it.element.is_nan(bits)));
        are_lively.fold([0, 0], |[lively, all], is_lively| [lively + usize::from(is_lively), all + 1])
    }

    /// The launch file, which expects these results as far as they are settled.
    pub fn launch_file(&self, expected: Option<&Bindings>) -> String {
        let mut launch = self.launch.clone();
        for (index, argument) in launch.arguments.iter_mut().enumerate() {
            let (Argument::Buffer(buffer), Some(expected)) = (argument, expected) else { continue };
            let mut values: Vec<_> = expected.contents(index).iter().map(|&byte| Some(byte.into())).collect();
            for observation in self.observations.iter().filter(|it| it.argument == index) {
                for (row, bits) in values.chunks_mut(observation.stride).zip(observation.values(expected)) {
                    if observation.is_open(bits) {
                        row[observation.offset..][..observation.element.bytes()].fill(None);
                    }
                }
            }
            buffer.expectation = Some(Expectation { values, tolerance: Tolerance::Exact });
        }
        launch.to_json(&launch.bind())
    }

    /// The JSON of the profile that the kernel is compiled with.
    pub fn profile(&self) -> Option<Result<String, String>> {
        self.settings.forged_profile.map(|seed| in_context(|context| self.forge_profile(context, seed)))
    }

    /// Raises a tiny budget until it is met. But the default allocator must meet any that `greedy` does.
    fn compile_within_reason(&mut self) -> Result<Vec<u8>, String> {
        loop {
            let (outcome, settings) = (self.compile(&self.settings), &self.settings);
            let is_tight =
                outcome.as_ref().is_err_and(|error| SHORT_OF_REGISTERS.iter().any(|it| error.contains(it)));
            let Some(limit) = settings.max_vgprs.filter(|&limit| is_tight && limit < self.ample_vgprs) else {
                return outcome;
            };
            let is_default = settings.allocator.as_ref().is_none_or(|name| name == "ssa");
            // Whether a tiny budget has a register to spare for scalar spills is luck, with any allocator.
            let is_for_values = outcome.as_ref().is_err_and(|error| error.contains(SHORT_OF_REGISTERS[0]));
            if is_default
                && is_for_values
                && self.compile(&Settings { allocator: Some("greedy".into()), ..settings.clone() }).is_ok()
            {
                return outcome.map_err(|error| format!("greedy meets this budget, but: {error}"));
            }
            self.settings.max_vgprs = Some(limit + limit.div_ceil(3));
        }
    }

    fn compile(&self, settings: &Settings) -> Result<Vec<u8>, String> {
        in_context(|context| {
            let name = format!("kernel.{}", self.extension());
            Ok(self.compiler(context, settings)?.compile(&name, &*self.text, self.language)?.bytes)
        })
    }

    fn plain_compiler<'a>(&self, context: &'a Context) -> waveloom::Result<Compiler<'a>> {
        let options =
            CompileOptions { target: Some(self.settings.target.name().into()), ..Default::default() };
        Compiler::new(context, &waveloom::standard_passes(), options)
    }

    fn compiler<'a>(&self, context: &'a Context, settings: &Settings) -> waveloom::Result<Compiler<'a>> {
        let parse =
            |seed| Profile::parse(context.add_source("profile.json", self.forge_profile(context, seed)?)?);
        let options = CompileOptions {
            target: Some(settings.target.name().into()),
            profile: settings.forged_profile.map(parse).transpose()?,
            max_vgprs: settings.max_vgprs,
            min_waves: settings.min_waves,
            allocator: settings.allocator.clone(),
            disabled_passes: settings.disabled_pass.map(String::from).into_iter().collect(),
            threads: Some(NonZeroUsize::MIN),
            verify_each: settings.verifies_each,
            ..Default::default()
        };
        Compiler::new(context, &waveloom::standard_passes(), options)
    }

    fn read(&self, context: &Context, compiler: &mut Compiler, text: &str) -> waveloom::Result<Unit> {
        compiler.read(context.add_source(format!("kernel.{}", self.extension()), text.into())?, self.language)
    }

    fn forge_profile(&self, context: &Context, seed: u64) -> waveloom::Result<String> {
        let mut compiler = self.plain_compiler(context)?;
        let module = self.read(context, &mut compiler, &self.text)?;
        let recorded = compiler.record_profile(&module, &self.launch, Default::default())?.to_json();
        let mut random = fastrand::Rng::with_seed(seed);
        let forge = |line: &str| match line.trim().split_once(':') {
            Some((key @ ("\"all\"" | "\"none\"" | "\"parted\""), rest)) => {
                let count = [0, 0, 1, 40, 1000][random.usize(..5)];
                format!("{key}: {count}{}", if rest.ends_with(',') { "," } else { "" })
            }
            _ => line.to_owned(),
        };
        Ok(recorded.lines().map(forge).collect())
    }

    fn bind(&self) -> Bindings {
        let mut bindings = self.launch.bind();
        if let Some((alias, original)) = self.alias {
            bindings.arguments[alias] = bindings.arguments[original].clone();
        }
        bindings
    }

    fn interpret(&self, context: &Context, module: &Unit) -> waveloom::Result<Bindings> {
        let wave_size = self.settings.target.wave_size();
        let (mut bindings, options) =
            (self.bind(), waveloom_interpreter::Options { wave_size, ..Default::default() });
        waveloom_interpreter::run(context, module, &self.launch, &mut bindings, &options)?;
        Ok(bindings)
    }

    fn simulate(&self, object: &[u8]) -> Result<Bindings, String> {
        let (object, mut bindings) = (CodeObject::parse(object).map_err(|it| it.to_string())?, self.bind());
        let options = waveloom_sim::Options {
            step_limit: STEP_LIMIT,
            threads: Some(NonZeroUsize::MIN),
            ..Default::default()
        };
        waveloom_sim::run(&object, &self.launch, &mut bindings, &options)
            .map_err(|error| error.to_string())?;
        Ok(bindings)
    }

    fn compare(&self, expected: &Bindings, actual: &Bindings) -> Result<(), String> {
        for argument in 0..self.launch.arguments.len() {
            let (expected_bytes, actual_bytes) = (expected.contents(argument), actual.contents(argument));
            if expected_bytes == actual_bytes {
                continue;
            }
            let mut observations = self.observations.iter().filter(|it| it.argument == argument).peekable();
            if observations.peek().is_none() {
                let (name, element) = (format!("argument {argument}"), Element::Int(8));
                Observation { name, argument, element, offset: 0, stride: 1, is_approximate: false }
                    .compare(expected, actual)?;
            }
            observations.try_for_each(|it| it.compare(expected, actual))?;
        }
        Ok(())
    }
}
