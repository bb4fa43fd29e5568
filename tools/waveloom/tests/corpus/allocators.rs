//! The launches under the other allocators, among them one that is defined here as a user's would be.

use libtest_mimic::Failed;
use waveloom::pass::Plugin;
use waveloom::regalloc::{Allocator, Coalescing, LiveRanges, allocators};
use waveloom::{CompileOptions, Compiler, Language};
use waveloom_sim::CodeObject;

use crate::input::Input;
use crate::launches;

const BUDGETS: [Option<u32>; 2] = [None, Some(32)];

/// With one allocator and budget, chosen by the input's name.
pub fn simulate_with_one(input: &Input) -> Result<(), Failed> {
    simulate_with_some(input, allocators::ALL.len() * BUDGETS.len())
}

/// The same for one input in ten.
pub fn simulate_sample(input: &Input) -> Result<(), Failed> {
    simulate_with_some(input, 10 * allocators::ALL.len() * BUDGETS.len())
}

/// `WAVELOOM_ALL_ALLOCATORS` asks for every allocator and budget on every input.
fn simulate_with_some(input: &Input, period: usize) -> Result<(), Failed> {
    let turn = input.name.bytes().map(usize::from).sum::<usize>() % period;
    let settings =
        allocators::ALL.iter().flat_map(|allocator| BUDGETS.map(|budget| (allocator.name, budget)));
    for (index, (name, max_vgprs)) in settings.enumerate() {
        if index == turn || std::env::var_os("WAVELOOM_ALL_ALLOCATORS").is_some() {
            let options = CompileOptions { allocator: Some(name.into()), max_vgprs, ..Default::default() };
            let object = CodeObject::parse(&input.compile(options)?)?;
            launches::run_within(input, &object, max_vgprs)
                .map_err(|error| format!("{name}, {max_vgprs:?}: {}", error.message().unwrap_or_default()))?;
        }
    }
    Ok(())
}

/// Takes the highest free registers. What finds none is spilled for it.
fn top_down(ranges: &mut LiveRanges<'_>) {
    for id in ranges.unassigned() {
        if let Some(base) = ranges[id].bases.iter().filter(|&base| ranges.is_free(id, base)).last() {
            ranges.assign(id, base);
        }
    }
}

static TOP_DOWN: Plugin = Allocator::plugin("top-down", &Allocator::new(Coalescing::Copies, top_down));

pub fn register_another(input: &Input) -> Result<(), Failed> {
    let (context, mut passes) = (waveloom::standard_context(), waveloom::standard_passes());
    let options =
        CompileOptions { allocator: Some("top-down".into()), max_vgprs: Some(40), ..Default::default() };
    assert!(Compiler::new(&context, &passes, options.clone()).is_err());
    passes.register_plugin(&TOP_DOWN)?;
    assert!(passes.register_plugin(&TOP_DOWN).is_err());

    let mut compiler = Compiler::new(&context, &passes, options)?;
    let object = compiler.compile(&input.name, std::fs::read_to_string(&input.path)?, Language::LlvmIr)?;
    assert!(compiler.pipeline().spec(&context).contains("allocator=top-down"));
    assert!(object.kernels[0].1.vgprs > 36, "it takes the top of the budget, however little it needs");
    launches::run_within(input, &CodeObject::parse(&object.bytes)?, Some(40))
}
