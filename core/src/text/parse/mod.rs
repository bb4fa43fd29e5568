//! Reading text, by recursive descent over bytes.

mod affine;
mod aliases;
mod attrs;
mod dead_blocks;
mod declared;
mod dialect_items;
mod elements;
mod fields;
mod function;
mod locations;
mod names;
mod numbers;
mod ops;
mod regions;
mod tokens;
mod types;
mod values;

use std::ops::Range;

use rustc_hash::FxHashMap;

pub use ops::OperationState;
pub use values::{Argument, Operand, Operands};

use super::{FILE_METADATA, MAX_NESTING};
use crate::diagnostic::Source;
use crate::{Attributes, Body, Context, Loc, Opcode, Result, Unit, bail, builtin};

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions {
    /// Accepts ops, types and attributes of dialects that the context does not know.
    pub allow_unregistered: bool,
}

/// A place in a text, with the IR read so far. It always stands at the start of a token.
///
/// Methods named `eat..` or `optional_..` consume something only if it is there; the others fail without it.
pub struct Parser<'a> {
    pub context: &'a Context,
    source: &'a Source,
    /// The source, up to the end of the part being read.
    text: &'a str,
    at: usize,
    /// Where the previous token ended.
    token_end: usize,
    options: ParseOptions,
    depth: usize,
    aliases: aliases::Aliases<'a>,
    /// The innermost unit.
    scope: values::Scope<'a>,
    /// The full names of ops that have been read.
    opcodes: FxHashMap<&'a str, Opcode>,
}

impl<'a> Parser<'a> {
    /// Stands at the start of one part of a source.
    pub fn new(context: &'a Context, source: &'a Source, part: Range<usize>, options: ParseOptions) -> Self {
        let mut parser = Parser {
            context,
            source,
            text: &source.text[..part.end],
            at: part.start,
            token_end: part.start,
            options,
            depth: 0,
            aliases: aliases::Aliases::default(),
            scope: values::Scope::new(builtin::MODULE, &source.text),
            opcodes: FxHashMap::default(),
        };
        parser.advance(0);
        parser
    }

    /// Reads all the rest. Unless that is one module, a module is put around it.
    pub fn file(mut self) -> Result<Unit> {
        let loc = self.loc();
        self.open_region();
        let (block, mut metadata) = (self.scope.body.add_block(Body::ROOT), String::new());
        while self.at < self.text.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.is_at("{-#") => metadata.extend(["\n", self.file_metadata()?, "\n"]),
                _ => self.operation(block)?,
            }
        }
        self.close_region(Body::ROOT, vec![block])?;
        let mut outer = self.scope.finish(self.context, loc, Attributes::default())?;
        let body = &mut outer.body;
        let only = body.first_op(block).filter(|&first| body.next(first).is_none());
        let mut module = match only.and_then(|only| body.unit_mut(only)) {
            Some(module) if module.opcode == builtin::MODULE => std::mem::replace(module, Unit::module(loc)),
            _ => outer,
        };
        if !metadata.is_empty() {
            module.attrs.set_string(self.context, FILE_METADATA, metadata);
        }
        Ok(module)
    }

    /// The location of the next token.
    #[inline]
    pub fn loc(&self) -> Loc {
        self.source.loc(self.at)
    }

    /// The body that the op being read goes into.
    pub fn body(&mut self) -> &mut Body {
        &mut self.scope.body
    }

    /// Reads something that may hold more of its own kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn reach_depth(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            bail!(self.loc(), "regions, types and attributes may nest only {MAX_NESTING} deep");
        }
        self.aliases.deepest = self.aliases.deepest.max(depth);
        Ok(())
    }
}
