//! The code object depends neither on where a compilation stopped and resumed, nor on the number of threads.

use std::num::NonZeroUsize;

use libtest_mimic::Failed;
use waveloom::text::{PrintOptions, print};
use waveloom::{CompileOptions, Language, Level};

use crate::input::{Input, finish, with_module};

/// The text at each level is read back unchanged, and compiles to the same object.
pub fn resume_at_each_level(input: &Input) -> Result<(), Failed> {
    let levels = [Level::Kernel, Level::Cfg, Level::Dag, Level::Machine];
    let levels = &levels[usize::from(input.language == Language::LlvmIr)..];
    let expected = input.compile(CompileOptions::default())?;
    let texts = input.with_module(CompileOptions::default(), |context, compiler, mut module| {
        let emit = |&level| {
            compiler.lower(&mut module, level).map(|()| print(context, &module, PrintOptions::default()))
        };
        levels.iter().map(emit).collect::<Result<Vec<_>, _>>()
    })?;
    for (level, text) in levels.iter().map(|level| level.name()).zip(texts) {
        let (again, object) = with_module(
            level,
            text.clone(),
            Language::Mlir,
            CompileOptions::default(),
            |context, compiler, module| {
                Ok((print(context, &module, PrintOptions::default()), finish(compiler, module)?))
            },
        )?;
        assert!(again == text, "the text at the {level} level changes when it is read back");
        assert!(object == expected, "the text at the {level} level compiles to another object");
    }
    Ok(())
}

pub fn vary_threads(input: &Input) -> Result<(), Failed> {
    let compile =
        |count| input.compile(CompileOptions { threads: NonZeroUsize::new(count), ..Default::default() });
    assert!(compile(1)? == compile(4)?);
    Ok(())
}
