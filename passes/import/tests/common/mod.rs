//! Importing, transforming and interpreting, for all the tests of this crate.

use waveloom_core::pass::{Pipeline, Registry, RunOptions};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Result, Unit};
use waveloom_launch::Launch;

pub fn context() -> Context {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).unwrap();
    context
}

/// Whatever the importer accepts must verify, and still must after the passes that follow it.
pub fn import_and_transform(context: &Context, name: &str, text: &str) -> Result<[Unit; 2]> {
    let imported = waveloom_import::import(context, name, text.to_owned())?;
    verify(context, &imported)
        .unwrap_or_else(|error| panic!("{name} is imported as bad IR: {error}\n{text}"));
    let mut registry = Registry::default();
    registry.register(waveloom_cfg::PASSES)?;
    registry.register(waveloom_transforms::PASSES)?;
    let pipeline = Pipeline::parse(context, &registry, "builtin.module(inline,cfg.func(promote-allocas))")?;
    let mut transformed = imported.clone();
    pipeline.run(context, &mut transformed, RunOptions::default())?;
    verify(context, &transformed).unwrap_or_else(|error| panic!("{name} becomes bad IR: {error}\n{text}"));
    Ok([imported, transformed])
}

/// Runs a launch file in the interpreter, and checks its expectations.
pub fn check_launch(context: &Context, module: &Unit, launch: &str) -> Result<(), String> {
    let launch = Launch::parse(launch).map_err(|error| error.to_string())?;
    let mut bindings = launch.bind();
    waveloom_interpreter::run(context, module, &launch, &mut bindings, &Default::default())
        .map_err(|error| error.to_string())?;
    launch.check(&bindings).map(drop).map_err(|error| error.to_string())
}
