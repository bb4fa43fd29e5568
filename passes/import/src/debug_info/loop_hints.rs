//! What a branch's `!llvm.loop` asks for. Only a profile makes a pass ask, so it is read as late as debug information.

use super::Text;
use super::nodes::{Nodes, line_from};
use super::statements::token;
use crate::lexer::Lexer;

pub fn forbids_unrolling(text: Text<'_>, nodes: &Nodes, branch: usize) -> bool {
    let Some(mut list) = list_of(text, nodes, branch) else { return false };
    let hints = std::iter::from_fn(|| token(&mut list)).filter_map(|hint| nodes.resolve(text, hint.start));
    hints.map(|start| line_from(text, start)).any(keeps_rolled)
}

/// The node that is attached to a branch.
fn list_of<'a>(text: Text<'a>, nodes: &Nodes, branch: usize) -> Option<Lexer<'a>> {
    let mut line = line_from(text, branch);
    while !line.eat_word("!llvm.loop") {
        token(&mut line)?;
    }
    Some(line_from(text, nodes.resolve(text, line.position())?))
}

/// As `#pragma nounroll` and `#pragma unroll 1` do.
fn keeps_rolled(mut hint: Lexer<'_>) -> bool {
    b"!{!".iter().all(|&mark| hint.eat(mark))
        && match hint.string() {
            Ok(b"llvm.loop.unroll.disable") => true,
            Ok(b"llvm.loop.unroll.count") => hint.eat(b',') && hint.eat_word("i32") && hint.eat_word("1"),
            _ => false,
        }
}
