//! Rewriting: rules compiled to tables, patterns written in Rust, and the two drivers that apply both.
//!
//! Matching only reads, and a rewrite cannot decline, so nothing is ever rolled back. [`rewrite_greedily`] changes
//! a body in place until nothing applies. [`convert`] lowers a unit by streaming it into a fresh body.

mod conversion;
mod converter;
mod fold;
mod greedy;
mod matcher;
mod pattern;
mod replacer;
pub mod table;

pub use conversion::{Conversion, Legality, Parts, Types, convert};
pub use converter::Converter;
pub use fold::{constant_of, fold, fold_with};
pub use greedy::{
    CanonicalPattern, CanonicalPatterns, Canonicalization, Rewriter, build_constant, rewrite_greedily,
};
pub use pattern::{Match, Pattern, always, require};
pub use table::RuleTable;

use crate::meaning::Scalar;
use crate::{Body, Build, Node, Opcode, Value};

/// What a rule runs on: where its pattern looks, and where its replacement is built.
pub trait RuleHost: Build {
    /// The body that holds the matched values.
    fn source(&self) -> &Body;

    /// What stands for a matched value in the replacement.
    fn translate(&mut self, value: Value) -> Value;

    fn constant(&mut self, value: Scalar) -> Value;

    /// A rule does not apply if its replacement has an op that this declines, such as one that a chip lacks.
    #[inline]
    fn can_build(&self, _opcode: Opcode) -> bool {
        true
    }
}

/// A table of rules, with the Rust functions that it declares `extern`. The generated `rules()` makes one.
pub struct Rules<'t, H> {
    pub table: &'t RuleTable,
    pub query: fn(&H, u8, &[Value]) -> Scalar,
    pub hook: fn(&mut H, u8, &[Value]) -> Value,
}

impl<'t, H: RuleHost> Rules<'t, H> {
    /// For a table that declares nothing `extern`.
    pub fn new(table: &'t RuleTable) -> Rules<'t, H> {
        Rules {
            table,
            query: |_, _, _| unreachable!("the table has no queries"),
            hook: |_, _, _| unreachable!("the table has no hooks"),
        }
    }

    /// Builds the replacement of the first rule that matches a node with one result.
    #[inline]
    pub fn apply(&self, host: &mut H, node: Node<'_>) -> Option<Value> {
        let rule = self.find(host, node)?;
        Some(self.replace(host, node, rule))
    }
}
