//! A rule table as a static, with a trait for the functions that it declares `extern`.

use super::literal::{Literal, PRELUDE};
use super::{doc, emit, identifier};
use crate::RuleSet;
use crate::rules::Extern;

pub(crate) fn rules(rules: &RuleSet) -> String {
    let mut out = String::new();
    emit!(out, "pub static RULES: loom::rewrite::RuleTable = {{ {PRELUDE} {} }};", rules.table.literal());
    if rules.queries.is_empty() && rules.hooks.is_empty() {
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
    emit!(
        out,
        "/// The functions that the rules declare `extern`.
        pub trait Externs {{ {} {} }}
        #[inline] #[allow(unused_variables, clippy::all)]
        pub fn rules<H: Externs>() -> loom::rewrite::Rules<'static, H> {{
            loom::rewrite::Rules {{ table: &RULES, query: {}, hook: {} }}
        }}",
        declare(&rules.queries, "&self", "impl Into<loom::meaning::Scalar>"),
        declare(&rules.hooks, "&mut self", "loom::Value"),
        dispatch(&rules.queries, ".into()"),
        dispatch(&rules.hooks, ""),
    );
    out
}
