//! Writing text.

mod affine;
mod aliases;
mod attrs;
mod declared;
mod elements;
mod fields;
mod ops;
mod units;

use cranelift_entity::EntityRef;

use self::aliases::Aliases;
use self::attrs::Writer;
use super::FILE_METADATA;
use crate::diagnostic::LocKind;
use crate::{
    Attr, Attributes, Block, Body, Context, Edge, Loc, Op, Opcode, Region, Traits, Type, Unit, Value, builtin,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Every op in MLIR's generic form.
    pub generic: bool,
    /// `loc(..)` after every op.
    pub locations: bool,
    /// Every attribute in place, with no aliases.
    pub local_scope: bool,
}

/// What of a region is printed, beyond what its op has said already.
#[derive(Clone, Copy, Debug)]
pub struct RegionStyle {
    /// The entry block's label, if it has arguments.
    pub entry_arguments: bool,
    /// If false, a last terminator with no operands, successors or attributes is left out.
    pub terminator: bool,
}

impl RegionStyle {
    pub const WHOLE: RegionStyle = RegionStyle { entry_arguments: true, terminator: true };
}

/// Prints the ops of one unit. Its methods put spaces between tokens as MLIR does.
pub struct Printer<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    options: PrintOptions,
    out: String,
    /// Takes the text in pieces, if it can be written before the end is known.
    sink: Option<&'a dyn Fn(&str)>,
    indent: usize,
    names: Names,
    aliases: Aliases,
    /// The length of `out` at which the next token gets no space.
    joined_at: usize,
    /// Of the unit being printed.
    unit_opcode: Opcode,
}

/// A value's number in the text, with a mark if it is among the entry blocks' arguments.
#[derive(Clone, Copy, PartialEq)]
struct ValueName(u32);

impl ValueName {
    const ENTRY_ARGUMENT: u32 = 1 << 31;
    /// Only broken IR has such a use.
    const UNDEFINED: ValueName = ValueName(u32::MAX);
}

/// Values are numbered in the order of the text, and blocks by their place in their region.
#[derive(Default)]
struct Names {
    values: Vec<ValueName>,
    blocks: Vec<u32>,
    next_number: u32,
    next_argument: u32,
}

impl Names {
    /// The numbers go on from those of the enclosing unit, since MLIR reads the generic form as one scope.
    fn of(body: &Body, outer: &Names) -> Names {
        let (values, blocks) = (vec![ValueName::UNDEFINED; body.value_count()], vec![0; body.block_count()]);
        let mut names = Names { values, blocks, ..*outer };
        names.add_region(body, Body::ROOT);
        names
    }

    fn add_region(&mut self, body: &Body, region: Region) {
        for (position, &block) in (0..).zip(body.blocks(region)) {
            self.blocks[block.index()] = position;
            for &argument in body.args(block) {
                if position == 0 {
                    self.values[argument.index()] = ValueName(ValueName::ENTRY_ARGUMENT + self.next_argument);
                    self.next_argument += 1;
                } else {
                    self.add_value(argument);
                }
            }
            for op in body.ops(block) {
                body.results(op).for_each(|result| self.add_value(result));
                body.regions(op).iter().for_each(|&region| self.add_region(body, region));
            }
        }
    }

    fn add_value(&mut self, value: Value) {
        self.values[value.index()] = ValueName(self.next_number);
        self.next_number += 1;
    }
}

/// How much text a sink is given at a time.
const PIECE: usize = 1 << 16;

/// Gives the text that the sink has not taken.
pub(super) fn file<'a>(
    context: &'a Context,
    unit: &'a Unit,
    options: PrintOptions,
    sink: Option<&'a dyn Fn(&str)>,
) -> String {
    // The definitions of aliases come first, and are known only at the end.
    let sink = sink.filter(|_| options.local_scope || !aliases::may_be_needed(context));
    let print = |aliases| {
        let mut printer = Printer {
            context,
            body: &unit.body,
            options,
            out: String::new(),
            sink,
            indent: 0,
            names: Names::default(),
            aliases,
            joined_at: 0,
            unit_opcode: unit.opcode,
        };
        printer.unit(unit, true);
        printer.out.insert_str(0, &printer.aliases.definitions);
        (printer.out, printer.aliases)
    };
    let (out, aliases) = print(Aliases::default());
    let out = aliases.for_another_try().map_or(out, |aliases| print(aliases).0);
    out + "\n" + unit.attrs.string(context, FILE_METADATA).unwrap_or_default()
}

impl<'a> Printer<'a> {
    /// For text that follows the last with no space.
    #[inline]
    fn writer(&mut self) -> Writer<'_> {
        Writer {
            context: self.context,
            out: &mut self.out,
            aliases: (!self.options.local_scope).then_some(&mut self.aliases),
        }
    }

    /// For a new token.
    #[inline]
    fn spaced(&mut self) -> Writer<'_> {
        if !matches!(self.out.as_bytes().last(), None | Some(b' ' | b'\n' | b'(' | b'[' | b'<'))
            && self.out.len() != self.joined_at
        {
            self.out.push(' ');
        }
        self.writer()
    }

    /// Text exactly as given, with no space before it.
    #[inline]
    pub fn raw(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// A keyword or a punctuation mark. After "" the next token has no space before it, and after " " it has one.
    #[inline]
    pub fn token(&mut self, text: &str) {
        match text {
            "" => self.joined_at = self.out.len(),
            "," | ")" | "]" | ">" | " " => self.raw(text),
            "(" | "[" | "<" if !self.out.ends_with([':', ',', '=']) && !self.out.ends_with("->") => {
                self.raw(text)
            }
            _ => self.spaced().text(text),
        }
    }

    /// Starts a line, indented `extra` levels further than the current op.
    pub fn newline(&mut self, extra: usize) {
        if self.out.len() >= PIECE
            && let Some(sink) = self.sink
        {
            sink(&self.out);
            self.out.clear();
            self.joined_at = 0;
        }
        self.out.push('\n');
        (0..self.indent + extra).for_each(|_| self.raw("  "));
    }

    /// The items, with commas between.
    #[inline]
    pub fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut item: impl FnMut(&mut Self, T)) {
        for (index, value) in items.into_iter().enumerate() {
            if index > 0 {
                self.raw(",");
            }
            item(self, value);
        }
    }

    #[inline]
    pub fn value(&mut self, value: Value) {
        let (prefix, number) = match self.names.values[value.index()] {
            ValueName(number @ ..ValueName::ENTRY_ARGUMENT) => ("%", number),
            ValueName::UNDEFINED => ("%undefined", value.as_u32()),
            ValueName(marked) => ("%arg", marked - ValueName::ENTRY_ARGUMENT),
        };
        self.spaced().text(prefix);
        self.writer().integer(number);
    }

    pub fn values(&mut self, values: impl IntoIterator<Item = Value>) {
        self.separated(values, Self::value);
    }

    /// `%a, %b : i32, f32`, or nothing.
    pub fn typed_values(&mut self, values: &[Value]) {
        if !values.is_empty() {
            self.values(values.iter().copied());
            self.token(":");
            self.types_of(values.iter().copied());
        }
    }

    /// `%a, 4, %b`: the numbers, with the next of the values in the place of each dynamic one.
    pub fn mixed_list(&mut self, numbers: &[u64], values: impl IntoIterator<Item = Value>) {
        let mut values = values.into_iter();
        self.separated(numbers, |printer, &number| {
            match (number == builtin::DYNAMIC).then(|| values.next()) {
                Some(Some(value)) => printer.value(value),
                _ => printer.spaced().integer(number as i64),
            }
        });
    }

    /// `(types of the operands) -> types of the results`.
    pub fn signature(&mut self, operands: impl IntoIterator<Item = Value>, op: Op) {
        self.spaced().text("(");
        self.types_of(operands);
        self.raw(") ->");
        self.result_types(&self.body.result_types(op));
    }

    /// `%name: type`.
    pub fn argument(&mut self, value: Value) {
        self.argument_with(value, Attributes::EMPTY);
    }

    fn argument_with(&mut self, value: Value, attrs: &Attributes) {
        self.value(value);
        self.raw(":");
        self.attributed_type(self.body.ty(value), attrs);
        self.location(self.body.value_loc(value));
    }

    fn attributed_type(&mut self, ty: Type, attrs: &Attributes) {
        self.ty(ty);
        if !attrs.is_empty() {
            self.spaced().dictionary(attrs);
        }
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) {
        self.spaced().ty(ty);
    }

    #[inline]
    pub fn type_of(&mut self, value: Value) {
        self.ty(self.body.ty(value));
    }

    pub fn types_of(&mut self, values: impl IntoIterator<Item = Value>) {
        self.separated(values, Self::type_of);
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self, types: &[Type]) {
        self.spaced().result_types(types);
    }

    pub fn attribute(&mut self, attr: Attr) {
        self.spaced().attr(attr);
    }

    /// `dense<..>` or the like, without its type.
    pub fn elements(&mut self, attr: Attr) {
        self.spaced().elements(attr);
    }

    /// A number of a known type, from its bits.
    pub fn literal_of(&mut self, ty: Type, bits: u128) {
        self.spaced().literal(ty, bits);
    }

    /// `@name`.
    pub fn symbol(&mut self, name: &str) {
        self.spaced().symbol(name);
    }

    fn label(&mut self, block: Block) {
        let number = self.names.blocks[block.index()];
        self.spaced().text("^bb");
        self.writer().integer(number);
    }

    /// `^bb1` or `^bb1(%a, %b : i32, f32)`.
    pub fn successor(&mut self, edge: Edge) {
        self.label(self.body.edge_target(edge));
        if !self.body.edge_args(edge).is_empty() {
            self.raw("(");
            self.typed_values(self.body.edge_args(edge));
            self.raw(")");
        }
    }

    pub fn region(&mut self, region: Region, style: RegionStyle) {
        let body = self.body;
        let blocks = body.blocks(region);
        let is_blank = |block| body.args(block).is_empty() && body.first_op(block).is_none();
        let implicit = blocks.last().and_then(|&last| body.last_op(last)).filter(|&op| {
            let is_bare = body.operands(op).is_empty()
                && body.edges(op).is_empty()
                && body.attrs(op).is_empty()
                && body.regions(op).iter().all(|&it| matches!(*body.blocks(it), [only] if is_blank(only)));
            !style.terminator && is_bare && self.context.traits(body.opcode(op)).contains(Traits::TERMINATOR)
        });
        self.token("{");
        for (position, &block) in blocks.iter().enumerate() {
            let needs_label = || !body.args(block).is_empty() || body.first_op(block).is_none();
            // Without its label, a blank entry would leave its place to the next block.
            if position > 0 || style.entry_arguments && needs_label() || blocks.len() > 1 && is_blank(block) {
                self.block_header(block);
            }
            self.indent += 1;
            for op in body.ops(block).filter(|&op| Some(op) != implicit) {
                self.newline(0);
                self.operation(op);
            }
            self.indent -= 1;
        }
        self.newline(0);
        self.raw("}");
    }

    fn block_header(&mut self, block: Block) {
        self.newline(0);
        self.label(block);
        let arguments = self.body.args(block);
        if !arguments.is_empty() {
            self.raw("(");
            self.separated(arguments.iter().copied(), Self::argument);
            self.raw(")");
        }
        self.raw(":");
    }

    fn location(&mut self, loc: Loc) {
        if !self.options.locations {
            return;
        }
        self.raw(" loc(");
        let described = self.context.origin_as_attribute(loc).map(Loc::from_attr);
        match self.context.innermost(described.unwrap_or(loc)).kind() {
            LocKind::Attr(attr) => self.writer().location(attr),
            LocKind::Position(at) if let Some((source, offset)) = self.context.source_at(at) => {
                let (line, column) = source.line_and_column(offset);
                self.writer().file_location(&source.name, line, column);
            }
            _ => self.raw("unknown"),
        }
        self.raw(")");
    }
}
