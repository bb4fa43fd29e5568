//! Rewriting: rules compiled to tables, patterns written in Rust, and the two drivers that apply both.
//!
//! Matching only reads, and a rewrite cannot decline, so nothing is ever rolled back. [`rewrite_greedily`] changes
//! a body in place until nothing applies. [`convert`] streams a unit into a fresh body, and [`lower`] repeats that
//! until no illegal op is left.

mod bridges;
pub mod compiled;
mod conversion;
mod converter;
mod copying;
pub mod declared;
mod explain;
mod fold;
mod greedy;
mod lowering;
mod matcher;
mod pattern;
mod ration;
mod replacer;
pub mod table;
mod trace;

use std::borrow::Borrow;

pub use conversion::{Conversion, Legality, Parts, Types, convert};
pub use converter::Converter;
pub use declared::Lowering;
pub use fold::{constant_of, fold, fold_with};
pub use greedy::{
    CanonicalPattern, CanonicalPatterns, Canonicalization, Rewriter, build_constant, rewrite_greedily,
};
pub use lowering::{Verdict, analyze, lower};
pub use pattern::{DEFAULT_BENEFIT, Match, Pattern, always, require, root_of};
pub use ration::{Applied, Ration, rationed};
pub use table::RuleTable;
pub use trace::{Firing, Tracer};

use crate::meaning::Scalar;
use crate::{Body, Build, Builder, Loc, Node, Opcode, Type, Value};

/// What a rule runs on: where its pattern looks, and where its replacement is built.
pub trait RuleHost: Build {
    /// The body that holds the matched values.
    fn source(&self) -> &Body;

    /// What stands for a matched value in the replacement.
    fn translate(&mut self, value: Value) -> Value;

    fn constant(&mut self, value: Scalar) -> Value;

    /// The place of the op that is being rewritten, for the trace.
    fn loc(&self) -> Loc {
        Loc::UNKNOWN
    }

    /// How many values a matched one became. Only a conversion splits values.
    fn part_count(&self, _value: Value) -> usize {
        1
    }

    fn part_of(&self, value: Value, _index: usize) -> Value {
        value
    }

    /// The type of one of the values that replace a node.
    fn replacement_type(&self, node: Node<'_>, index: usize) -> Type {
        node.types.get(index).copied().unwrap_or(Type::NONE)
    }

    /// The type of a constant that stands beside values of this one.
    #[inline]
    fn constant_type(&self, ty: Type) -> Type {
        ty
    }

    /// A rule does not apply if its replacement has an op that this declines, such as one that a chip lacks.
    #[inline]
    fn can_build(&self, _opcode: Opcode) -> bool {
        true
    }
}

impl RuleHost for Builder<'_> {
    fn source(&self) -> &Body {
        self.body
    }

    fn translate(&mut self, value: Value) -> Value {
        value
    }

    fn constant(&mut self, value: Scalar) -> Value {
        greedy::build_constant(self, value)
    }

    fn loc(&self) -> Loc {
        self.loc
    }
}

/// A table of rules, with the Rust functions that it declares `extern`. The generated `rules()` makes one.
pub struct Rules<'t, H> {
    pub table: &'t RuleTable,
    pub query: fn(&H, u8, &[Value]) -> Scalar,
    pub hook: fn(&mut H, u8, &[Value]) -> Value,
    /// The same rules as Rust code, if the build script asked for that.
    pub compiled: Option<compiled::Compiled<H>>,
}

impl<'t, H: RuleHost> Rules<'t, H> {
    /// For a table that declares nothing `extern`.
    pub fn new(table: &'t RuleTable) -> Rules<'t, H> {
        Rules {
            table,
            query: |_, _, _| unreachable!("the table has no queries"),
            hook: |_, _, _| unreachable!("the table has no hooks"),
            compiled: None,
        }
    }

    /// Builds the replacement of the first rule that matches a node with one result.
    #[inline(always)]
    pub fn apply<'n>(&self, host: &mut H, node: impl Borrow<Node<'n>>) -> Option<Value> {
        let node = node.borrow();
        let rule = self.find(host, node)?;
        Some(self.replace(host, node, rule))
    }
}
