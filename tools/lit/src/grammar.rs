//! What the grammars of RUN lines and of patterns share.

use pest::RuleType;
use pest::iterators::Pair;

/// The first child of a pair whose rule always has one.
pub(crate) fn first_child<R: RuleType>(pair: Pair<'_, R>) -> Pair<'_, R> {
    pair.into_inner().next().expect("the grammar gives this rule a child")
}

/// Refuses deep parentheses before a recursive grammar meets them.
pub(crate) fn limit_nesting(text: &str) -> Result<(), String> {
    const LIMIT: usize = 32;
    let mut depth = 0usize;
    // A parenthesis in a `{{regex}}` closes nothing outside it.
    let outside = text.split("}}").map(|piece| piece.split_once("{{").map_or(piece, |(before, _)| before));
    for byte in outside.flat_map(str::bytes) {
        match byte {
            b'(' if depth == LIMIT => return Err(format!("parentheses nest more than {LIMIT} deep")),
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
