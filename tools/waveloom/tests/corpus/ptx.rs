//! The PTX target: ptxas takes what we write, and the selected instructions give the expected results.

use std::fs;
use std::process::Command;

use libtest_mimic::Failed;
use waveloom::dialects::ptx::WARP_SIZE;
use waveloom::text::{PrintOptions, print};
use waveloom::{CompileOptions, Language, Level};
use waveloom_interpreter::Options;
use waveloom_launch::Launch;

use crate::input::{Input, with_module};
use crate::launches::{launches, lengthen_if_overrun};

/// The IR of these does not compute what they expect.
const WRONG_INPUT: &str = include_str!("../../../../test/corpus/wrong-for-nvptx.txt");

fn options() -> CompileOptions {
    CompileOptions { target: Some("sm_80".into()), verify_each: true, ..Default::default() }
}

fn text_of(input: &Input) -> Result<String, Failed> {
    input.with_module(options(), |_, compiler, mut module| {
        compiler.lower(&mut module, Level::Machine)?;
        compiler.ptx(&module)
    })
}

/// With no warning. Optimising would take most of the time, and check nothing more.
pub fn assemble(input: &Input) -> Result<(), Failed> {
    let directory = tempfile::tempdir()?;
    fs::write(directory.path().join("in.ptx"), text_of(input)?)?;
    let output =
        Command::new("ptxas").args(["-arch=sm_80", "-O0", "in.ptx"]).current_dir(&directory).output()?;
    match output.status.success() && output.stderr.is_empty() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

/// Gives each launch with the contents that it leaves in its buffers.
fn results(input: &Input) -> Result<Vec<(Launch, String)>, Failed> {
    input.with_module(options(), |context, compiler, mut module| {
        let original = module.clone();
        compiler.lower(&mut module, Level::Machine)?;
        let run = |(name, mut launch): (&str, Launch)| {
            lengthen_if_overrun(name, &mut launch);
            let options = Options { wave_size: WARP_SIZE, ..Default::default() };
            let run = |module| {
                let mut bindings = launch.bind();
                waveloom_interpreter::run(context, module, &launch, &mut bindings, &options).map(|_| bindings)
            };
            let bindings = run(&module)?;
            let (verdict, contents) = (launch.check(&bindings), launch.to_json(&bindings));
            if WRONG_INPUT.lines().any(|wrong| wrong == name) {
                assert!(verdict.is_err() && contents == launch.to_json(&run(&original)?), "{name}");
            } else {
                verdict.unwrap_or_else(|error| panic!("{name}: {error}"));
            }
            Ok((launch, contents))
        };
        launches(input).into_iter().map(run).collect()
    })
}

pub fn interpret(input: &Input) -> Result<(), Failed> {
    results(input).map(drop)
}

/// Bit for bit, whatever tolerance the launch has.
pub fn compare_with_amdgpu(input: &Input) -> Result<(), Failed> {
    let object = waveloom_sim::CodeObject::parse(&input.compile(CompileOptions::default())?)?;
    for (launch, contents) in results(input)? {
        let mut bindings = launch.bind();
        waveloom_sim::run(&object, &launch, &mut bindings, &Default::default())?;
        assert!(launch.to_json(&bindings) == contents, "the vendors' results differ");
    }
    Ok(())
}

/// The IR records its target, so no option is needed to go on from it.
pub fn resume_at_each_level(input: &Input) -> Result<(), Failed> {
    let expected = text_of(input)?;
    for level in [Level::Kernel, Level::Cfg, Level::Dag, Level::Machine] {
        let text = input.with_module(options(), |context, compiler, mut module| {
            compiler.lower(&mut module, level).map(|()| print(context, &module, PrintOptions::default()))
        })?;
        let again = with_module(
            level.name(),
            text,
            Language::Mlir,
            Default::default(),
            |_, compiler, mut module| {
                compiler.lower(&mut module, Level::Machine)?;
                compiler.ptx(&module)
            },
        )?;
        assert!(again == expected, "the text at the {} level compiles to other PTX", level.name());
    }
    Ok(())
}
