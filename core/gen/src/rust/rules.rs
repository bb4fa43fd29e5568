//! A rule table as a static, with a trait for the functions that it declares `extern`.

use super::literal::{Literal, PRELUDE};
use super::{compiled, doc, emit, identifier};
use crate::RuleSet;
use crate::rules::Extern;

pub(crate) fn rules(rules: &RuleSet, compiles: bool) -> String {
    let mut out = String::new();
    emit!(out, "pub static RULES: loom::rewrite::RuleTable = {{ {PRELUDE} {} }};", rules.table.literal());
    if !rules.has_externs() && !compiles {
        return out;
    }
    let declare = |natives: &[Extern], receiver: &str, returns: &str| -> String {
        let declaration = |native: &Extern| {
            let parameters: String =
                native.parameters.iter().map(|p| format!(", {}: loom::Value", identifier(p))).collect();
            format!(
                "{} fn {}({receiver}{parameters}) -> {returns};\n",
                doc(&native.doc),
                identifier(&native.name)
            )
        };
        natives.iter().map(declaration).collect()
    };
    let dispatch = |natives: &[Extern], suffix: &str| {
        let arm = |(index, native): (usize, &Extern)| {
            let arguments: String =
                (0..native.parameters.len()).map(|at| format!(", values[{at}]")).collect();
            format!("{index} => Externs::{}(host{arguments}){suffix},\n", identifier(&native.name))
        };
        let arms: String = natives.iter().enumerate().map(arm).collect();
        format!("|host, index, values| match index {{ {arms} _ => unreachable!() }}")
    };
    if rules.has_externs() {
        emit!(
            out,
            "/// The functions that the rules declare `extern`.\npub trait Externs {{ {} {} }}",
            declare(&rules.queries, "&self", "impl Into<loom::meaning::Scalar>"),
            declare(&rules.hooks, "&mut self", "loom::Value"),
        );
    }
    let bounds = [(compiles, "loom::rewrite::RuleHost"), (rules.has_externs(), "Externs")];
    let bound = bounds.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" + ");
    let mut code = "None";
    if compiles {
        emit!(out, "{}", compiled::module(rules, &bound));
        code = "Some(loom::rewrite::compiled::Compiled { find: compiled::find, replace: compiled::replace })";
    }
    emit!(
        out,
        "#[inline] #[allow(unused_variables, clippy::all)]
        pub fn rules<H: {bound}>() -> loom::rewrite::Rules<'static, H> {{
            loom::rewrite::Rules {{ table: &RULES, query: {}, hook: {}, compiled: {code} }}
        }}",
        dispatch(&rules.queries, ".into()"),
        dispatch(&rules.hooks, ""),
    );
    out
}
