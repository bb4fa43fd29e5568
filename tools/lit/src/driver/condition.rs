//! The conditions on features that REQUIRES, UNSUPPORTED, XFAIL and `%if` state.

use super::{Grammar, Rule};
use crate::grammar::limit_nesting;
use pest::Parser;
use pest::iterators::Pair;
use std::collections::BTreeSet;

/// The first condition of a comma-separated list whose truth is `wanted`.
pub fn find<'a>(list: &'a str, wanted: bool, features: &BTreeSet<String>) -> Result<Option<&'a str>, String> {
    limit_nesting(list)?;
    let conditions = Grammar::parse(Rule::conditions, list)
        .map_err(|_| "expected features, joined by `,`, `&&`, `||`, `!` and parentheses")?;
    let mut first = None;
    for condition in conditions.filter(|pair| pair.as_rule() == Rule::any) {
        let text = condition.as_str().trim();
        first = first.or((holds(condition, features)? == wanted).then_some(text));
    }
    Ok(first)
}

fn holds(pair: Pair<Rule>, features: &BTreeSet<String>) -> Result<bool, String> {
    let rule = pair.as_rule();
    if rule == Rule::feature {
        return is_present(pair, features);
    }
    let operands: Vec<bool> =
        pair.into_inner().map(|operand| holds(operand, features)).collect::<Result<_, _>>()?;
    Ok(match rule {
        Rule::any => operands.contains(&true),
        // Each negation has no operands, so it counts as true, and flips the term's operand.
        Rule::term => operands.iter().fold(false, |parity, &holds| parity != holds),
        _ => !operands.contains(&false),
    })
}

fn is_present(feature: Pair<Rule>, features: &BTreeSet<String>) -> Result<bool, String> {
    let text = feature.as_str();
    if !text.contains("{{") {
        return Ok(matches!(text, "*" | "true") || features.contains(text));
    }
    let parts = feature.into_inner().map(|part| match part.as_rule() {
        Rule::regex_part => format!("(?:{})", part.as_str()),
        _ => regex::escape(part.as_str()),
    });
    let regex = regex::Regex::new(&format!("^{}$", parts.collect::<String>()))
        .map_err(|_| format!("`{text}` holds an invalid regular expression"))?;
    Ok(features.iter().any(|feature| regex.is_match(feature)))
}
