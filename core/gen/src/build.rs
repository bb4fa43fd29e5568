//! What a build script calls. Each call writes `NAME.rs` files in `OUT_DIR`, which modules take in with
//! [`waveloom_core::include_loom`]. An error ends the build with its message.

use std::path::{Path, PathBuf};
use std::{env, fs, process, slice};

use waveloom_core::rewrite::RuleTable;
use waveloom_core::{Context, Diagnostic, Loc};

use crate::error::{Result, fail};
use crate::file::{Parts, Rule, located};
use crate::passes::Passes;
use crate::{Declarations, LoomFile, RuleSet, rust};

/// Generates the API of the dialect and the `PASS_SET` of the passes in each `NAME.loom`, and gives the context with
/// the dialects added, for [`rules`]. A file may name what the context or an earlier file has. To use another dialect's
/// enums and records, its module must be a sibling of that one's.
pub fn generate(mut context: Context, paths: &[&str]) -> Context {
    let mut all = Declarations::registered(&context);
    for path in paths {
        let file = load(path, &context);
        let source = located(slice::from_ref(&file), module(&file, &mut context, &mut all));
        write(Path::new(path).file_stem().unwrap_or_default(), &or_exit(&context, source), &context);
    }
    context
}

/// As [`generate`], for files that name no dialect but their own.
pub fn dialects(paths: &[&str]) -> Context {
    generate(Context::new(), paths)
}

/// Generates one table, `RULES`, from the rules in these files.
pub fn rules(name: &str, paths: &[&str], context: &Context) {
    table(name, paths, context, false);
}

/// As [`rules`], and the generated `rules()` runs them as Rust code. That is several times as fast as the table, and
/// takes longer to build.
pub fn compiled_rules(name: &str, paths: &[&str], context: &Context) {
    table(name, paths, context, true);
}

fn table(name: &str, paths: &[&str], context: &Context, compiles: bool) {
    let files: Vec<LoomFile> = paths.iter().map(|path| load(path, context)).collect();
    write(name, &rust::rules(&or_exit(context, RuleSet::read(&files, context)), compiles), context);
}

fn module(file: &LoomFile, context: &mut Context, all: &mut Vec<Declarations>) -> Result<String> {
    if let Some(second) = file.items().iter().filter(|item| item.as_rule() == Rule::dialect).nth(1) {
        fail!(second.head(), "a file becomes one Rust module, so it declares one dialect");
    }
    let earlier = all.len();
    Declarations::read(file.items(), context, all)?;
    let (own, passes) = (all.get(earlier), Passes::read(file.items(), context, &RuleTable::default())?);
    let is_foreign =
        |opcode: waveloom_core::Opcode| own.is_none_or(|own| own.dialect.tag != opcode.dialect());
    if let Some(span) = passes.first_rule.filter(|_| passes.canonicalization.opcodes().any(is_foreign)) {
        fail!(span, "rules outside a pass are for the ops of the file's own dialect");
    }
    let dialect = own.map(|own| rust::dialect(own, &passes.canonicalization));
    Ok(dialect.unwrap_or_default() + &rust::passes(&passes))
}

fn load(path: &str, context: &Context) -> LoomFile {
    println!("cargo::rerun-if-changed={path}");
    let text = fs::read_to_string(path).map_err(|error| failure(format!("cannot read {path}: {error}")));
    or_exit(context, text.and_then(|text| LoomFile::parse(context.add_source(path, text)?)))
}

fn write(name: impl AsRef<Path>, source: &str, context: &Context) {
    let directory = env::var("OUT_DIR").map_err(|error| failure(format!("OUT_DIR: {error}")));
    let path = PathBuf::from(or_exit(context, directory)).join(name).with_extension("rs");
    let written = fs::write(&path, source);
    or_exit(context, written.map_err(|error| failure(format!("cannot write {}: {error}", path.display()))));
}

fn failure(message: String) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message)
}

fn or_exit<T>(context: &Context, result: waveloom_core::Result<T>) -> T {
    result.unwrap_or_else(|error| {
        eprint!("{}", error.render(context));
        process::exit(1)
    })
}
