//! The conditions on features that REQUIRES, UNSUPPORTED and XFAIL state.

use super::{Grammar, Rule};
use crate::source::limit_nesting;
use pest::Parser;
use pest::iterators::Pair;
use std::collections::BTreeSet;

/// The first condition of a comma-separated list whose truth is `wanted`.
pub fn find<'a>(list: &'a str, wanted: bool, features: &BTreeSet<String>) -> Result<Option<&'a str>, String> {
    limit_nesting(list)?;
    let conditions = Grammar::parse(Rule::conditions, list)
        .map_err(|_| "expected features, joined by `,`, `&&`, `||`, `!` and parentheses")?;
    let mut conditions = conditions.filter(|pair| pair.as_rule() == Rule::any);
    Ok(conditions.find(|pair| holds(pair.clone(), features) == wanted).map(|pair| pair.as_str().trim()))
}

fn holds(pair: Pair<Rule>, features: &BTreeSet<String>) -> bool {
    let (rule, text) = (pair.as_rule(), pair.as_str());
    let mut operands = pair.into_inner().map(|operand| holds(operand, features));
    match rule {
        Rule::any => operands.any(|holds| holds),
        Rule::all => operands.all(|holds| holds),
        // Each negation counts as true, so it flips the term's operand.
        Rule::term => operands.fold(false, |parity, holds| parity != holds),
        Rule::negation => true,
        _ => matches!(text, "*" | "true") || features.contains(text),
    }
}
