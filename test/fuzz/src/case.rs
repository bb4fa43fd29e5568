//! A generated kernel, and the comparison of two runs of it.

use std::num::NonZeroUsize;
use std::panic::catch_unwind;

use waveloom::dialects::cfg::attrs;
use waveloom::dialects::ptx::WARP_SIZE;
use waveloom::{CompileOptions, Compiler, Language, Level, Profile};
use waveloom_launch::{Bindings, Launch};
use waveloom_sim::CodeObject;

use crate::generate::{Element, OUTPUT};
use crate::llc;

pub struct Case {
    /// A module of LLVM IR.
    pub ir: String,
    /// The chip that it names.
    pub target: &'static str,
    pub launch: Launch,
    pub max_vgprs: Option<u32>,
    /// Instead of the default.
    pub allocator: Option<String>,
    /// The seed of a profile that fits the kernel, but whose counts are made up.
    pub forged_profile: Option<u64>,
    /// What each work-item writes to its row of the output buffer.
    pub(crate) observations: Vec<Observation>,
    pub(crate) row_bytes: usize,
}

/// One lane of a value, and where it is in a row.
pub(crate) struct Observation {
    pub name: String,
    pub element: Element,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Waveloom,
    /// Tells a fault of the compiler from one of the simulator, the interpreter or the generator.
    Llc,
    /// Our PTX instructions, in the interpreter.
    Ptx,
}

/// Far more than any generated kernel needs, and soon reached by a wrong loop.
const STEP_LIMIT: u64 = 5_000_000;

impl Case {
    /// The same case as `clang -O0` would mark it, so that it gets the scalar passes.
    pub fn unoptimized(self) -> Case {
        Case { ir: self.ir.replace("attributes #0 = { ", "attributes #0 = { noinline optnone "), ..self }
    }

    /// Says how the code fails to compile, faults, or differs from the interpreter.
    pub fn check(&self, backend: Backend) -> Result<(), String> {
        let run = || match backend {
            Backend::Ptx => {
                self.compare(&self.interpret(WARP_SIZE, false)?, &self.interpret(WARP_SIZE, true)?)
            }
            _ => self.compare(&self.interpret(64, false)?, &self.simulate(&self.compile(backend)?)?),
        };
        catch_unwind(run).unwrap_or_else(|_| Err("panicked".into()))
    }

    /// The intrinsics are read as the `cfg` ops that both vendors have, and only then is the target changed.
    fn interpret(&self, wave_size: u32, as_ptx: bool) -> Result<Bindings, String> {
        let (context, mut bindings) = (waveloom::standard_context(), self.launch.bind());
        let mut run = || {
            let mut compiler = Compiler::new(
                &context,
                &waveloom::standard_passes(),
                CompileOptions { verify_each: as_ptx, ..Default::default() },
            )?;
            let mut module =
                compiler.read(context.add_source("kernel.ll", self.ir.clone())?, Language::LlvmIr)?;
            if as_ptx {
                module.attrs.set_string(&context, attrs::TARGET, "sm_80");
                compiler.lower(&mut module, Level::Machine)?;
                compiler.ptx(&module)?;
            }
            let options = waveloom_interpreter::Options { wave_size, ..Default::default() };
            waveloom_interpreter::run(&context, &module, &self.launch, &mut bindings, &options)
        };
        run().map_err(|error| format!("in the interpreter: {}", error.render(&context)))?;
        Ok(bindings)
    }

    fn compile(&self, backend: Backend) -> Result<Vec<u8>, String> {
        if backend == Backend::Llc {
            return llc::compile(&self.ir, self.target).map_err(|error| error.to_string());
        }
        let (context, max_vgprs) = (waveloom::standard_context(), self.max_vgprs);
        let profile = self.forged_profile.map(|seed| self.forge_profile(&context, seed)).transpose();
        let options = CompileOptions {
            profile: profile.map_err(|error| error.render(&context))?,
            max_vgprs,
            allocator: self.allocator.clone(),
            threads: Some(NonZeroUsize::MIN),
            verify_each: true,
            ..Default::default()
        };
        Compiler::new(&context, &waveloom::standard_passes(), options)
            .and_then(|mut compiler| compiler.compile("kernel.ll", &*self.ir, Language::LlvmIr))
            .map(|object| object.bytes)
            .map_err(|error| error.render(&context))
    }

    fn forge_profile(&self, context: &waveloom::Context, seed: u64) -> waveloom::Result<Profile> {
        let mut compiler = Compiler::new(context, &waveloom::standard_passes(), CompileOptions::default())?;
        let module = compiler.read(context.add_source("kernel.ll", self.ir.clone())?, Language::LlvmIr)?;
        let recorded = compiler.record_profile(&module, &self.launch, Default::default())?.to_json();
        let mut random = fastrand::Rng::with_seed(seed);
        let forge = |line: &str| match line.trim().split_once(':') {
            Some((key @ ("\"all\"" | "\"none\"" | "\"parted\""), rest)) => {
                let count = [0, 0, 1, 40, 1000][random.usize(..5)];
                format!("{key}: {count}{}", if rest.ends_with(',') { "," } else { "" })
            }
            _ => line.to_owned(),
        };
        Profile::parse(context.add_source("profile.json", recorded.lines().map(forge).collect())?)
    }

    fn simulate(&self, object: &[u8]) -> Result<Bindings, String> {
        let (object, mut bindings) =
            (CodeObject::parse(object).map_err(|it| it.to_string())?, self.launch.bind());
        waveloom_sim::run(
            &object,
            &self.launch,
            &mut bindings,
            &waveloom_sim::Options { step_limit: STEP_LIMIT, ..Default::default() },
        )
        .map_err(|error| error.to_string())?;
        Ok(bindings)
    }

    /// All NaNs are equal, and everything else must have the same bits.
    fn compare(&self, expected: &Bindings, actual: &Bindings) -> Result<(), String> {
        for &Observation { ref name, element, offset } in &self.observations {
            let [expected, actual] = [expected, actual].map(|run| {
                run.contents(OUTPUT).chunks(self.row_bytes).map(move |row| element.read(&row[offset..]))
            });
            for (item, (expected, actual)) in expected.zip(actual).enumerate() {
                if expected != actual && !(element.is_nan(expected) && element.is_nan(actual)) {
                    return Err(format!(
                        "{name} is {actual:#x} in work-item {item}, and should be {expected:#x}"
                    ));
                }
            }
        }
        for argument in (0..self.launch.arguments.len()).filter(|&argument| argument != OUTPUT) {
            let mut bytes = expected.contents(argument).iter().zip(actual.contents(argument)).enumerate();
            if let Some((at, (expected, actual))) = bytes.find(|(_, (expected, actual))| expected != actual) {
                return Err(format!(
                    "byte {at} of argument {argument} is {actual:#x}, and should be {expected:#x}"
                ));
            }
        }
        Ok(())
    }
}
