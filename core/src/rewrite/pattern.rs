//! Patterns written in Rust, for what rules cannot say.

use std::cmp::Reverse;

use super::{Firing, RuleHost, RuleTable};
use crate::{Op, OpView, Opcode, Result};

/// That of a rule or a pattern which states none.
pub const DEFAULT_BENEFIT: u16 = 1;

/// `Err` says why a pattern declines.
pub type Match = std::result::Result<(), &'static str>;

/// A rewrite for a driver `D`: a [`Rewriter`](super::Rewriter) or a [`Converter`](super::Converter).
pub struct Pattern<D> {
    pub name: &'static str,
    pub roots: &'static [Opcode],
    /// Of those that match, the one with the highest applies; among equals a rule, and then the first.
    pub benefit: u16,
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
        Pattern { name, roots, benefit: DEFAULT_BENEFIT, matches: always, rewrite }
    }

    pub const fn when(self, matches: fn(&D, Op) -> Match) -> Self {
        Pattern { matches, ..self }
    }

    /// One with no roots is for every op.
    #[inline]
    pub(super) fn is_for(&self, opcode: Opcode) -> bool {
        self.roots.is_empty() || self.roots.contains(&opcode)
    }

    pub const fn benefit(self, benefit: u16) -> Self {
        Pattern { benefit, ..self }
    }
}

/// Patterns by falling benefit, with an index by opcode.
pub(super) struct PatternSet<D> {
    pub all: Vec<Pattern<D>>,
    /// For each [`GROUP`] of patterns and each slot that opcodes hash to, a bit for those that may be for such an opcode.
    sieves: Vec<[u64; SLOTS]>,
}

const GROUP: usize = u64::BITS as usize;
const SLOTS: usize = 64;

impl<D> PatternSet<D> {
    pub fn new(mut all: Vec<Pattern<D>>) -> Self {
        all.sort_by_key(|pattern| Reverse(pattern.benefit));
        let mut sieves = vec![[0; SLOTS]; all.len().div_ceil(GROUP)];
        for (index, pattern) in all.iter().enumerate() {
            let (sieve, bit) = (&mut sieves[index / GROUP], 1 << (index % GROUP));
            match pattern.roots {
                [] => sieve.iter_mut().for_each(|bits| *bits |= bit),
                roots => roots.iter().for_each(|&root| sieve[RuleTable::slot(root, SLOTS)] |= bit),
            }
        }
        PatternSet { all, sieves }
    }

    /// The first pattern that matches an op, of those whose benefit is above that of the rule which does.
    #[inline]
    pub fn best(&self, driver: &D, op: Op, opcode: Opcode, rule_benefit: Option<u16>) -> Option<&Pattern<D>> {
        for (group, sieve) in self.sieves.iter().enumerate() {
            let mut bits = sieve[RuleTable::slot(opcode, SLOTS)];
            while bits != 0 {
                let pattern = &self.all[group * GROUP + bits.trailing_zeros() as usize];
                if Some(pattern.benefit) <= rule_benefit {
                    return None;
                }
                if pattern.is_for(opcode) && (pattern.matches)(driver, op).is_ok() {
                    return Some(pattern);
                }
                bits &= bits - 1;
            }
        }
        None
    }
}

impl<D> Clone for Pattern<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Pattern<D> {}

impl<D: RuleHost> Pattern<D> {
    /// Rewrites an op that the pattern matches.
    #[inline]
    pub(super) fn apply(self, driver: &mut D, op: Op) -> Result<()> {
        if driver.context().is_tracing() {
            let (opcode, loc) = (driver.source().opcode(op), driver.loc());
            driver.context().trace(Firing { kind: "pattern", name: self.name, rule: None, opcode, loc });
        }
        (self.rewrite)(driver, op)
    }
}

/// The roots of a pattern whose function takes a view of its op.
pub fn root_of<D, V: OpView>(_rewrite: fn(&mut D, V) -> Result<()>) -> &'static [Opcode] {
    const { &[V::OPCODE] }
}

pub fn always<D>(_: &D, _: Op) -> Match {
    Ok(())
}

pub fn require(condition: bool, otherwise: &'static str) -> Match {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The matching pattern of the highest benefit, if that is above the benefit of the rule that matches.
#[inline]
pub(super) fn best<D>(
    patterns: impl Iterator<Item = Pattern<D>>,
    driver: &D,
    op: Op,
    rule_benefit: Option<u16>,
) -> Option<Pattern<D>> {
    let (mut best, mut to_beat) = (None, rule_benefit);
    for pattern in patterns {
        if Some(pattern.benefit) > to_beat && (pattern.matches)(driver, op).is_ok() {
            (best, to_beat) = (Some(pattern), Some(pattern.benefit));
        }
    }
    best
}

/// The patterns for an opcode, in their order.
pub(super) fn candidates<D>(patterns: &[Pattern<D>], opcode: Opcode) -> impl Iterator<Item = &Pattern<D>> {
    patterns.iter().filter(move |pattern| pattern.is_for(opcode))
}
