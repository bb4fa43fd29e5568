//! What the fuzzer does with an input, for each parser. A panic is a finding, and an error is not.

use std::hint::black_box;

use waveloom_core::pass::{self, OptionDef, OptionKind, PassDef, Pipeline, PipelineDef, Plugin, Registry};
use waveloom_core::text::{self, ParseOptions, PrintOptions};
use waveloom_core::verify::verify;
use waveloom_core::{Context, Result, Unit};
use waveloom_gen::LoomFile;
use waveloom_lit::{driver, filecheck};
use waveloom_sim::CodeObject;

/// The target of this name.
pub fn target(name: &str) -> Option<fn(&[u8])> {
    Some(match name {
        "mlir" => |bytes| read_text(bytes, mlir),
        "llvm" => |bytes| read_text(bytes, llvm),
        "rules" => |bytes| read_text(bytes, rules),
        "pipelines" => |bytes| read_text(bytes, pipeline),
        "checks" => checks,
        "objects" => code_object,
        _ => return None,
    })
}

fn read_text(bytes: &[u8], read: fn(&mut Context, &str) -> Result<()>) {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).expect("our dialects have distinct names");
    if let Err(error) = read(&mut context, &String::from_utf8_lossy(bytes)) {
        black_box(error.render(&context));
    }
}

fn mlir(context: &mut Context, input: &str) -> Result<()> {
    let options = ParseOptions { allow_unregistered: true };
    let module = text::parse_with(context, "input", input, options)?;
    verify(context, &module)?;
    assert_reads_back(context, &module, options);
    Ok(())
}

/// A compilation runs no verifier on imported IR, so whatever the importer accepts must be valid.
fn llvm(context: &mut Context, input: &str) -> Result<()> {
    let module = waveloom_import::import(context, "input", input.to_owned())?;
    if let Err(error) = verify(context, &module) {
        panic!("the imported IR is invalid: {}", error.render(context));
    }
    assert_reads_back(context, &module, ParseOptions::default());
    Ok(())
}

fn assert_reads_back(context: &Context, module: &Unit, options: ParseOptions) {
    let generic = PrintOptions { generic: true, ..PrintOptions::default() };
    let expected = text::print(context, module, generic);
    let custom = text::print(context, module, PrintOptions { locations: true, ..PrintOptions::default() });
    for printed in [&custom, &expected] {
        let again = text::parse_with(context, "printed", printed, options)
            .unwrap_or_else(|error| panic!("it does not read back: {}{printed}", error.render(context)));
        let again = text::print(context, &again, generic);
        if let Some((before, after)) = expected.lines().zip(again.lines()).find(|(a, b)| a != b) {
            let op = before.split('"').nth(1).unwrap_or_default();
            panic!("it reads back changed: {op}\n{before}\n{after}\n{printed}");
        }
    }
}

fn rules(context: &mut Context, input: &str) -> Result<()> {
    LoomFile::parse(context.add_source("input", input.to_owned())?)?.load(context, &mut registry()).map(drop)
}

fn pipeline(context: &mut Context, input: &str) -> Result<()> {
    let registry = registry();
    let spec = Pipeline::parse(context, &registry, input)?.spec(context);
    let again = Pipeline::parse(context, &registry, &spec)
        .unwrap_or_else(|error| panic!("it does not read back: {}", error.render(context)));
    assert!(again.spec(context) == spec, "it reads back changed:\n{spec}");
    Ok(())
}

/// The general passes, one with every kind of option, and a pipeline. The rest would only lengthen the build.
fn registry() -> Registry {
    static PLUGIN: Plugin = Plugin { option: "regalloc", name: "ssa", value: &() };
    const fn option(name: &'static str, kind: OptionKind) -> OptionDef {
        OptionDef { name, summary: "", kind }
    }
    static OPTIONS: [OptionDef; 8] = [
        option("bool", OptionKind::Bool(false)),
        option("int", OptionKind::Int(0)),
        option("signed", OptionKind::Signed(0)),
        option("choice", OptionKind::Choice(&["first", "second"])),
        option("text", OptionKind::Text("")),
        option("ints", OptionKind::List(&OptionKind::Signed(0))),
        option("texts", OptionKind::List(&OptionKind::Text(""))),
        option("regalloc", OptionKind::Plugin(&PLUGIN)),
    ];
    let anchor = Some(waveloom_dialects::cfg::FUNC);
    let configured = PassDef { name: "configured", anchor, options: &OPTIONS, ..pass::PASSES[0] };
    let named = PipelineDef { name: "named", summary: "", spec: "cse,repeat(configured{int=1})" };
    let mut registry = Registry::default();
    (registry.register(&[pass::PASSES, waveloom_transforms::PASSES, &[configured]].concat()))
        .and_then(|()| registry.register_pipelines(&[named]))
        .and_then(|()| registry.register_plugin(&PLUGIN))
        .expect("the names are distinct");
    registry
}

/// The bits of the first byte are options. Then comes a test, and after a NUL the text that its checks match.
fn checks(bytes: &[u8]) {
    let Some((&bits, bytes)) = bytes.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    let (test, input) = text.split_once('\0').unwrap_or((&text, &text));
    let [full, strict, any_case, scoped, overlap, verbose, defined, implicit] =
        std::array::from_fn(|bit| bits >> bit & 1 == 1);
    let first_line = |is_wanted: bool| test.lines().take(is_wanted.into()).map(String::from).collect();
    let options = filecheck::Options {
        match_full_lines: full,
        strict_whitespace: strict,
        ignore_case: any_case,
        enable_var_scope: scoped,
        allow_deprecated_dag_overlap: overlap,
        dump_input: if verbose { filecheck::Dump::Always } else { filecheck::Dump::Fail },
        definitions: first_line(defined),
        implicit_check_not: first_line(implicit),
        ..Default::default()
    };
    drop(black_box((driver::commands(test), filecheck::check(test, input, &options))));
}

fn code_object(bytes: &[u8]) {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    black_box(object.code_size());
    let Ok(chip) = object.runnable_on() else { return };
    for descriptor in object.kernels.iter().map(|kernel| kernel.descriptor) {
        black_box((descriptor.accum_offset(chip), descriptor.preloaded_kernargs(), descriptor.mode()));
    }
    for (_, instruction) in object.functions.iter().flat_map(|function| object.instructions(function)) {
        black_box(instruction.text(chip).to_string());
    }
}
