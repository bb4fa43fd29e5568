//! A file's passes as statics, bound to the Rust functions that they declare `extern`.

use super::emit;
use super::literal::{Literal, PRELUDE};
use crate::passes::{ExternPattern, Heading, Pass, Passes, Tables};

/// `PASS_SET`, if the file has a pass or a pipeline.
pub(crate) fn passes(all: &Passes<'_>) -> String {
    let (mut out, mut defs, mut rules) = (String::new(), String::new(), String::new());
    if all.passes.is_empty() && all.pipelines.is_empty() {
        return out;
    }
    let heading = |it: &Heading| format!("name: {:?}, summary: {:?}", it.name.as_str(), it.summary);
    emit!(out, "/// The passes and the pipelines that the file declares.");
    emit!(out, "pub static PASS_SET: loom::pass::PassSet = {{ {PRELUDE}");
    for (index, pass) in all.passes.iter().enumerate() {
        let (options, create) = match pass.tables {
            Tables::Greedy(_) => ("&[]", format!("|_| PASS_{index}.pass()")),
            Tables::Conversion(_) => {
                ("ConversionDef::OPTIONS", format!("|options| PASS_{index}.pass(options)"))
            }
        };
        let (name, heading) = (pass.heading.name.as_str(), heading(&pass.heading));
        emit!(out, "static PASS_{index}: {};", tables(pass));
        emit!(
            defs,
            "loom::pass::PassDef {{ {heading}, anchor: None, options: {options}, create: {create} }},"
        );
        emit!(rules, "loom::pass::PassRules {{ pass: {name:?}, table: &PASS_{index}.rules }},");
    }
    let pipeline = |(it, spec): &(Heading, &str)| {
        format!("loom::pass::PipelineDef {{ {}, spec: {spec:?} }},", heading(it))
    };
    let pipelines: String = all.pipelines.iter().map(pipeline).collect();
    emit!(
        out,
        "loom::pass::PassSet {{ passes: &[{defs}], pipelines: &[{pipelines}], rules: &[{rules}] }} }};"
    );
    out
}

/// The type of a pass's static, and its value.
fn tables(pass: &Pass<'_>) -> String {
    let patterns = format!("patterns: |_| vec![{}]", pass.patterns.iter().map(pattern).collect::<String>());
    match &pass.tables {
        Tables::Greedy(def) => {
            format!("GreedyDef = GreedyDef {{ rules: {}, {patterns} }}", def.rules.literal())
        }
        Tables::Conversion(def) => format!(
            "ConversionDef = ConversionDef {{
                rules: {}, {patterns}, target: {}, types: {}, map_type: {}, materializations: {}
            }}",
            def.rules.literal(),
            def.target.literal(),
            def.types.literal(),
            pass.map_type.as_ref().map_or("|_, _| None".to_owned(), |function| format!("self::{function}")),
            def.materializations.literal(),
        ),
    }
}

/// The type of the view that its function takes says which op it is for.
fn pattern(ExternPattern { rewrite, matches, benefit }: &ExternPattern) -> String {
    let call = |function| format!("|driver, op| self::{function}(driver, loom::OpView::of(op))");
    let when = matches.as_ref().map_or(String::new(), |matches| format!(".when({})", call(matches)));
    let roots = format!("loom::rewrite::root_of(self::{rewrite})");
    format!(
        "loom::rewrite::Pattern::new({rewrite:?}, {roots}, {}).benefit({benefit}){when},\n",
        call(rewrite)
    )
}
