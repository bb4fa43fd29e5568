//! The launches under the other allocators, among them one that is defined here as a user's would be.

use std::path::Path;
use std::sync::Arc;

use libtest_mimic::{Failed, Trial};
use waveloom::pass::Plugin;
use waveloom::regalloc::{Allocator, Coalescing, LiveRanges, allocators};
use waveloom::{CompileOptions, Compiler, Language};
use waveloom_sim::CodeObject;

use crate::input::Input;
use crate::launches;

const BUDGETS: [Option<u32>; 2] = [None, Some(32)];

/// Every so many inputs get the next allocator and budget. With `WAVELOOM_ALL_ALLOCATORS`, all get all.
pub fn trials(suite: &Path, stride: usize) -> Vec<Trial> {
    let settings =
        || allocators::ALL.iter().flat_map(|allocator| BUDGETS.map(|budget| (allocator.name, budget)));
    let inputs = Input::all_in(suite).into_iter().map(Arc::new);
    let cases: Vec<_> = match std::env::var_os("WAVELOOM_ALL_ALLOCATORS") {
        Some(_) => inputs.flat_map(|input| settings().map(move |setting| (input.clone(), setting))).collect(),
        None => inputs.step_by(stride).zip(settings().cycle()).collect(),
    };
    let trial = |(input, (allocator, max_vgprs)): (Arc<Input>, (&'static str, Option<u32>))| {
        let budget = max_vgprs.map(|count| format!("_in_{count}_vgprs")).unwrap_or_default();
        let name = format!(
            "allocated::{}::{}::{allocator}{budget}",
            suite.file_name().unwrap().display(),
            input.name
        );
        Trial::test(name, move || {
            let options =
                CompileOptions { allocator: Some(allocator.into()), max_vgprs, ..Default::default() };
            launches::run_within(&input, &CodeObject::parse(&input.compile(options)?)?, max_vgprs)
        })
    };
    cases.into_iter().map(trial).collect()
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
