//! The importer for textual LLVM IR. `docs/llvm-input.md` says what it reads and what it refuses.
//!
//! It reads the bytes once and builds `cfg` ops as it goes. What the text gives only later (attribute groups,
//! metadata, symbols) is noted where it is used and settled at the end. A release compile runs no verifier, so
//! everything that valid IR needs is checked here.

mod ahead;
mod attributes;
mod debug_info;
mod emitter;
mod function;
mod global;
mod instruction;
mod intrinsic;
mod keywords;
mod lexer;
mod literal;
mod locals;
mod metadata;
mod module;
mod operand;
mod phis;
mod runs;
mod settle;
mod transfer;
mod types;
mod vendor;

use std::ops::Range;

use waveloom_core::diagnostic::Source;
use waveloom_core::pass::Workers;
use waveloom_core::{Context, Result, Unit};
use waveloom_dialects::cfg::Vendor;

/// The sizes past which input is refused.
pub mod limits {
    pub const INT_WIDTH: u32 = 128;
    pub const VECTOR_LANES: u32 = 256;
    /// The scalars and vectors in a struct or an array that is used as a value.
    pub const AGGREGATE_PARTS: u64 = 256;
    /// Of types and constants within each other.
    pub const NESTING: u32 = 64;
    /// The bytes in a global or a private variable.
    pub const VARIABLE_SIZE: u64 = 1 << 28;
    /// The bytes in all the variables whose initialisers are not zero or undefined.
    pub const INITIALISED_SIZE: u64 = 1 << 28;
    pub const VARIABLE_ALIGN: u32 = 1 << 16;
}

/// Reads LLVM IR into a module of `cfg.global`s and `cfg.func`s. `name` is the file's name in diagnostics.
pub fn import(context: &Context, name: &str, text: String) -> Result<Unit> {
    let source = context.add_source(name, text)?;
    import_part(context, source, 0..source.text.len(), None)
}

/// As [`import`], for some lines of a source that the context already has.
/// The intrinsics of any vendor but `vendor` are refused; without one, the triple says which is meant.
pub fn import_part(
    context: &Context,
    source: &Source,
    part: Range<usize>,
    vendor: Option<Vendor>,
) -> Result<Unit> {
    import_with_workers(context, source, part, vendor, None)
}

/// As [`import_part`], and shares the functions of a large module among some threads. The result is the same.
pub fn import_with_workers(
    context: &Context,
    source: &Source,
    part: Range<usize>,
    vendor: Option<Vendor>,
    workers: Option<&Workers>,
) -> Result<Unit> {
    context.describe(source, part.clone(), debug_info::DebugInfo::of(part.clone()));
    Reader { wanted_vendor: vendor, ..Reader::new(context, lexer::Lexer::new(source, part)) }.module(workers)
}

/// The state of one import. Each file of this crate adds the methods that read its part of the language.
struct Reader<'a> {
    context: &'a Context,
    lexer: lexer::Lexer<'a>,
    types: types::Types<'a>,
    symbols: module::Symbols,
    metadata: metadata::Metadata,
    groups: attributes::Groups,
    argument_attrs: function::ArgumentAttrs,
    wanted_vendor: Option<Vendor>,
    initialised_size: u64,
    annotated_kernels: rustc_hash::FxHashSet<&'a [u8]>,
    /// Those called so far, by their full names.
    intrinsics: rustc_hash::FxHashMap<&'a [u8], intrinsic::Intrinsic>,

    // The function being read. Buffers are kept from one to the next.
    function: function::Current,
    locals: locals::Locals<'a>,
    phis: phis::Phis,
    out: emitter::Emitter<'a>,
}

impl<'a> Reader<'a> {
    fn new(context: &'a Context, lexer: lexer::Lexer<'a>) -> Reader<'a> {
        Reader {
            context,
            types: Default::default(),
            symbols: Default::default(),
            metadata: Default::default(),
            groups: Default::default(),
            argument_attrs: Default::default(),
            wanted_vendor: None,
            initialised_size: 0,
            annotated_kernels: Default::default(),
            intrinsics: Default::default(),
            function: Default::default(),
            locals: locals::Locals::new(lexer.position() + lexer.rest().len()),
            phis: Default::default(),
            out: emitter::Emitter::new(context, 0),
            lexer,
        }
    }

    /// Reads something that may hold more of its own kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.lexer.depth == limits::NESTING {
            return Err(self.lexer.too_deep(0));
        }
        self.lexer.depth += 1;
        let result = read(self);
        self.lexer.depth -= 1;
        result
    }

    /// Reads at another place in the text, and comes back.
    fn detour<T>(&mut self, position: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = self.lexer.position();
        self.lexer.seek(position);
        let result = read(self);
        self.lexer.seek(resume);
        result
    }

    /// Reads entries with commas between them, up to and including `close`.
    #[inline]
    fn list(&mut self, close: u8, mut entry: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.lexer.eat(close) {
            return Ok(());
        }
        loop {
            entry(self)?;
            if !self.lexer.eat(b',') {
                return self.lexer.expect(close);
            }
        }
    }
}
