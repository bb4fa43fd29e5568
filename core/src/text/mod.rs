//! The IR as MLIR-compatible text, in generic and in custom form.
//!
//! An op's custom form is the first of these that it has: the `syntax` of its declaration, a [`CustomSyntax`], MLIR's
//! form for functions or modules, and the default, `%r = dialect.op %a, %b {attributes} : result types`.

mod float;
mod parse;
mod print;

use std::cell::RefCell;
use std::io;

pub use parse::{Argument, Operand, Operands, OperationState, ParseOptions, Parser};
pub use print::{PrintOptions, Printer, RegionStyle};

use crate::{Attributes, Body, Context, Op, Result, Unit};

/// How deep regions, types and attributes may nest. Code that recurses over them relies on this.
pub const MAX_NESTING: usize = 256;

/// The attribute under which an unregistered op keeps its `<{properties}>`. No text can name it.
const UNREGISTERED_PROPERTIES: &str = "";
/// Under the same name the outermost module keeps the `{-# resources #-}` of its file.
const FILE_METADATA: &str = "";
const VISIBILITIES: [&str; 3] = ["public", "private", "nested"];

/// An interface: a custom form written in Rust. Both halves deal with what follows the op's name.
pub struct CustomSyntax {
    pub parse: fn(&mut Parser<'_>, &mut OperationState) -> Result<()>,
    /// The op has as many operands, results, successors and regions as its declaration says.
    pub print: fn(&mut Printer<'_>, Op),
}

/// An interface: whether a [`CustomSyntax`] can say all there is to this op. If not, it is printed in the generic form.
pub struct FitsCustomSyntax(pub fn(&Context, &Body, Op) -> bool);

/// An interface: what a function or a module has between its heading and its attributes.
pub struct UnitClauses {
    /// It may add arguments to the entry block.
    pub parse: for<'a> fn(&mut Parser<'a>, &mut OperationState, &mut Vec<Argument<'a>>) -> Result<()>,
    /// Gives the names of the attributes that it has stood for.
    pub print: fn(&mut Printer<'_>, &Unit) -> &'static [&'static str],
}

/// An interface: properties that MLIR's generic form spells out, but that follow from the rest of the op here.
pub struct ImpliedProperties {
    pub names: &'static [&'static str],
    /// Their values, which the generic form prints unless the op has an attribute of that name.
    pub of: fn(&Context, &Body, Op) -> Attributes,
}

/// Reads a module, which is not yet verified. `name` is what locations call the text.
pub fn parse(context: &Context, name: &str, text: impl Into<String>) -> Result<Unit> {
    parse_with(context, name, text, ParseOptions::default())
}

pub fn parse_with(
    context: &Context,
    name: &str,
    text: impl Into<String>,
    options: ParseOptions,
) -> Result<Unit> {
    let source = context.add_source(name, text.into())?;
    Parser::new(context, source, 0..source.text.len(), options).file()
}

/// The text of a unit. It does not depend on how handles are numbered.
pub fn print(context: &Context, unit: &Unit, options: PrintOptions) -> String {
    print::file(context, unit, options, None)
}

/// Writes the same text, without holding all of it where that can be avoided.
pub fn write(
    context: &Context,
    unit: &Unit,
    options: PrintOptions,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let state = RefCell::new((out, Ok(())));
    let sink = |piece: &str| {
        if let (out, result @ Ok(())) = &mut *state.borrow_mut() {
            *result = out.write_all(piece.as_bytes());
        }
    };
    sink(&print::file(context, unit, options, Some(&sink)));
    state.into_inner().1
}

/// Whether a byte can continue a bare identifier.
#[inline]
fn is_identifier_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

#[inline]
fn starts_identifier(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}
