//! Global variables, whose initialisers become bytes.

use waveloom_core::{AttrData, Body, Build, Builder, Cursor, Loc, Node, Result, Type, bail, builtin};
use waveloom_dialects::cfg::{self, GlobalProps, Space};

use crate::lexer::Shown;
use crate::literal::Filler;
use crate::metadata::Attachments;
use crate::module::Symbol;
use crate::types::{Class, Ty};
use crate::{Reader, limits};

/// The size of a variable, if it is within the limits.
pub fn variable_size(loc: Loc, size: u64, align: u32) -> Result<u32> {
    if size > limits::VARIABLE_SIZE {
        bail!(loc, "a variable is limited to {} bytes", limits::VARIABLE_SIZE);
    }
    if align > limits::VARIABLE_ALIGN {
        bail!(loc, "the alignment of a variable is limited to {}", limits::VARIABLE_ALIGN);
    }
    Ok(size as u32)
}

impl Reader<'_> {
    /// `@name = .. global T initialiser, ..`, as a `cfg.global` at the end of the module.
    pub(crate) fn global(&mut self, module: &mut Body, at: Cursor) -> Result<()> {
        let (loc, name) = (self.lexer.loc(), self.symbol_name()?);
        self.lexer.expect(b'=')?;
        if matches!(self.context.text(name), "llvm.used" | "llvm.compiler.used") {
            self.lexer.skip_line();
            return Ok(());
        }
        let is_external = matches!(self.lexer.peek_word(), b"external" | b"extern_weak");
        self.linkage_and_convention()?;
        let space = self.address_space()?.unwrap_or(Space::Flat);
        self.lexer.eat_word("externally_initialized");
        let constant = match self.lexer.peek_word() {
            b"global" => false,
            b"constant" => true,
            word @ (b"alias" | b"ifunc" | b"thread_local" | b"appending") => {
                bail!(self.lexer.loc(), "'{}' is not supported", Shown(word))
            }
            _ => return Err(self.lexer.expected("'global' or 'constant'")),
        };
        self.lexer.word();
        if is_external && space != Space::Shared {
            self.lexer.skip_line();
            return self.define_symbol(name, loc, Symbol::External);
        }
        if !matches!(space, Space::Global | Space::Constant | Space::Shared) {
            bail!(loc, "a global variable in address space {} is not supported", space as u32);
        }
        let ty = self.ty()?;
        let (layout, mut data) = (self.types.layout(ty), Vec::new());
        variable_size(loc, layout.size, 1)?;
        if space != Space::Shared {
            self.initialiser(ty, 0, &mut data)?;
        } else if !is_external && matches!(self.filler(), None | Some(Filler::Zero)) {
            bail!(loc, "an initialiser for shared memory is not supported");
        }
        let align = self.global_properties()?.unwrap_or(layout.align);
        let size = variable_size(loc, layout.size, align)?;
        self.define_symbol(name, loc, Symbol::Variable(space))?;

        let mut builder = Builder::new(self.context, module, at, loc);
        let op = builder.op(Node::new(cfg::GLOBAL, &[], &[]).with_props(GlobalProps {
            space,
            align,
            size,
            constant,
        }));
        let attrs = module.attrs_mut(op);
        attrs.set_string(self.context, builtin::SYMBOL_NAME, self.context.text(name));
        if !data.is_empty() {
            attrs.set(self.context, "data", AttrData::String(data.into()));
        }
        Ok(())
    }

    /// Reads what follows the initialiser, and returns the alignment if that is stated.
    fn global_properties(&mut self) -> Result<Option<u32>> {
        let mut align = None;
        while self.lexer.eat(b',') {
            if self.lexer.peek() == b'!' {
                self.attachment(&mut Attachments::default())?;
            } else if self.lexer.eat_word("align") {
                align = Some(self.lexer.alignment()?);
            } else if self.lexer.eat_word("section") {
                self.lexer.string()?;
            } else {
                self.function_attribute(&mut Default::default())?;
            }
        }
        if self.lexer.peek() == b'#' {
            self.group_number()?;
        }
        Ok(align)
    }

    /// Writes a constant at an offset. `data` reaches only as far as the last byte that is not 0.
    fn initialiser(&mut self, ty: Ty, offset: u64, data: &mut Vec<u8>) -> Result<()> {
        if self.filler().is_some() {
            return Ok(());
        }
        if let Ty::Single(ty) = ty {
            return self.single_initialiser(ty, offset, data);
        }
        let Some(bytes) = self.byte_string(ty)? else {
            return self
                .members(ty, |reader, member| reader.initialiser(member.ty, offset + member.offset, data));
        };
        (offset..).zip(bytes).for_each(|(offset, byte)| write_bits(data, offset * 8, byte.into()));
        Ok(())
    }

    fn single_initialiser(&mut self, ty: Type, offset: u64, data: &mut Vec<u8>) -> Result<()> {
        if Class::of(ty) == Class::Pointer && self.lexer.peek_word() != b"null" {
            bail!(self.lexer.loc(), "a pointer in an initialiser is not supported");
        }
        for (lane, &bits) in (0..ty.lanes()).zip(self.lanes(ty, 0)?.iter().cycle()) {
            write_bits(data, offset * 8 + u64::from(lane * ty.width()), bits);
        }
        Ok(())
    }
}

/// Sets bits from a position on, lowest first. Lanes need not be whole bytes.
fn write_bits(data: &mut Vec<u8>, mut position: u64, mut bits: u128) {
    while bits != 0 {
        let (index, shift) = ((position / 8) as usize, position % 8);
        if index >= data.len() {
            data.resize(index + 1, 0);
        }
        data[index] |= (bits as u8) << shift;
        bits >>= 8 - shift;
        position += 8 - shift;
    }
}
