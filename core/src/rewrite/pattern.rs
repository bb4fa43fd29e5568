//! Patterns written in Rust, for what rules cannot say.

use crate::{Op, Opcode, Result};

/// `Err` says why a pattern declines.
pub type Match = std::result::Result<(), &'static str>;

/// A rewrite for a driver `D`: a [`Rewriter`](super::Rewriter) or a [`Converter`](super::Converter).
pub struct Pattern<D> {
    pub name: &'static str,
    pub roots: &'static [Opcode],
    pub matches: fn(&D, Op) -> Match,
    /// It cannot decline. An error refuses the input, and ends the compilation.
    pub rewrite: fn(&mut D, Op) -> Result<()>,
}

impl<D> Pattern<D> {
    /// A pattern that takes every op with one of these opcodes.
    pub const fn new(
        name: &'static str,
        roots: &'static [Opcode],
        rewrite: fn(&mut D, Op) -> Result<()>,
    ) -> Self {
        Pattern { name, roots, matches: always, rewrite }
    }

    pub const fn when(self, matches: fn(&D, Op) -> Match) -> Self {
        Pattern { matches, ..self }
    }
}

pub fn always<D>(_: &D, _: Op) -> Match {
    Ok(())
}

pub fn require(condition: bool, otherwise: &'static str) -> Match {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The patterns whose roots include an opcode, in their order. One with no roots is for every op.
pub(super) fn candidates<D>(patterns: &[Pattern<D>], opcode: Opcode) -> impl Iterator<Item = &Pattern<D>> {
    patterns.iter().filter(move |pattern| pattern.roots.is_empty() || pattern.roots.contains(&opcode))
}
