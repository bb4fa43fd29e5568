//! Every launch gives the results that it expects.

use std::fs;

use libtest_mimic::Failed;
use waveloom::{CompileOptions, Level};
use waveloom_launch::{Argument, Launch};
use waveloom_sim::{CodeObject, FaultKind, RunError};

use crate::input::Input;

/// These must fault as they are, and pass once their buffers are longer.
const OVERRUNS: &str = include_str!("../../../../test/corpus/overruns.txt");

pub fn launches(input: &Input) -> Vec<(&str, Launch)> {
    let read = |path| Launch::parse(&fs::read_to_string(path).unwrap()).unwrap();
    assert!(!input.launches.is_empty());
    input.launches.iter().map(|(name, path)| (&**name, read(path))).collect()
}

pub fn lengthen_if_overrun(name: &str, launch: &mut Launch) {
    for argument in launch.arguments.iter_mut().filter(|_| OVERRUNS.lines().any(|overrun| overrun == name)) {
        if let Argument::Buffer(buffer) = argument {
            buffer.bytes.extend([0; 256]);
        }
    }
}

pub fn simulate(input: &Input) -> Result<(), Failed> {
    simulate_within(input, None)
}

pub fn simulate_in_few_registers(input: &Input) -> Result<(), Failed> {
    simulate_within(input, Some(32))
}

fn simulate_within(input: &Input, max_vgprs: Option<u32>) -> Result<(), Failed> {
    let object = CodeObject::parse(&input.compile(CompileOptions { max_vgprs, ..Default::default() })?)?;
    run_within(input, &object, max_vgprs)
}

pub fn run_within(input: &Input, object: &CodeObject, max_vgprs: Option<u32>) -> Result<(), Failed> {
    for (name, mut launch) in launches(input) {
        let vgprs = object.kernel(&launch.kernel).ok_or("the kernel is missing")?.metadata.vgprs;
        assert!(max_vgprs.is_none_or(|limit| vgprs <= limit), "{name} takes {vgprs} VGPRs");
        if OVERRUNS.lines().any(|overrun| overrun == name) {
            let outcome = waveloom_sim::run(object, &launch, &mut launch.bind(), &Default::default());
            assert!(
                matches!(outcome, Err(RunError::Fault(fault)) if fault.kind == FaultKind::OutOfBounds),
                "{name}"
            );
        }
        lengthen_if_overrun(name, &mut launch);
        let mut bindings = launch.bind();
        waveloom_sim::run(object, &launch, &mut bindings, &Default::default())
            .map_err(|error| format!("{name}: {error}"))?;
        launch.check(&bindings).map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}

/// As it is read, as it leaves the cfg level, as a DAG, and as instructions.
pub fn interpret_each_level(input: &Input) -> Result<(), Failed> {
    input.with_module(CompileOptions::default(), |context, compiler, mut module| {
        for level in [None, Some(Level::Cfg), Some(Level::Dag), Some(Level::Machine)] {
            level.map_or(Ok(()), |level| compiler.lower(&mut module, level))?;
            for (name, launch) in launches(input) {
                let mut bindings = launch.bind();
                waveloom_interpreter::run(context, &module, &launch, &mut bindings, &Default::default())?;
                launch.check(&bindings).unwrap_or_else(|error| panic!("{name} at {level:?}: {error}"));
            }
        }
        Ok(())
    })
}

/// No pass is blamed on the first launch. The name of the input picks its chip, its allocator and its budget.
pub fn check_each_pass(input: &Input) -> Result<(), Failed> {
    let (pick, allocators) =
        (input.name.bytes().map(usize::from).sum::<usize>(), waveloom::regalloc::allocators::ALL);
    let options = CompileOptions {
        target: Some(["gfx942", "gfx90a", "gfx906"][pick % 3].into()),
        allocator: Some(allocators[pick % allocators.len()].name.into()),
        max_vgprs: pick.is_multiple_of(2).then_some(32),
        ..Default::default()
    };
    input.with_module(options, |context, compiler, mut module| {
        let report = compiler.check_each(&mut module, &launches(input)[0].1, Default::default())?;
        assert!(report.gaps.is_empty() && report.executed > 0, "{report:?}");
        report.culprit.map_or(Ok(()), |culprit| Err(culprit.diagnostic(context)))
    })
}
