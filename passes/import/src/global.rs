//! Global variables, whose initialisers become bytes and pointers.

use waveloom_core::memory::check_memory_for_variable;
use waveloom_core::{
    AttrData, Body, Build, Builder, Cursor, Loc, Name, Node, Result, Type, Value, bail, builtin,
};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, GlobalProps, Pointer, Space};

use crate::instruction::kind_of;
use crate::lexer::Shown;
use crate::literal::Filler;
use crate::metadata::Attachments;
use crate::module::Symbol;
use crate::types::Ty;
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

#[derive(Default)]
struct Contents {
    /// It reaches only as far as the last byte that is not 0.
    data: Vec<u8>,
    pointers: Vec<Pointer>,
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
        if self.lexer.eat_word("alias") {
            return self.alias(name, loc);
        }
        let space = self.address_space()?.unwrap_or(Space::Flat);
        let is_set_by_host = self.lexer.eat_word("externally_initialized");
        let constant = match self.lexer.peek_word() {
            b"global" => false,
            b"constant" => !is_set_by_host,
            word @ (b"ifunc" | b"thread_local" | b"appending") => {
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
        let (layout, mut contents) = (self.types.layout(ty), Contents::default());
        variable_size(loc, layout.size, 1)?;
        if space == Space::Shared {
            if !is_external && matches!(self.filler(), None | Some(Filler::Zero)) {
                bail!(loc, "an initialiser for shared memory is not supported");
            }
        } else if self.filler().is_none() {
            self.initialised_size += layout.size;
            if self.initialised_size > limits::INITIALISED_SIZE {
                bail!(loc, "initialised variables are limited to {} bytes in all", limits::INITIALISED_SIZE);
            }
            // The contents grow by doubling.
            check_memory_for_variable(2 * layout.size, loc)?;
            self.initialiser(ty, 0, &mut contents)?;
        }
        let align = self.global_properties()?.unwrap_or(layout.align);
        let size = variable_size(loc, layout.size, align)?;
        self.define_symbol(name, loc, Symbol::Variable(space))?;
        self.symbols.has_dynamic_shared |= space == Space::Shared && size == 0;

        let mut builder = Builder::new(self.context, module, at, loc);
        let op = builder.op(Node::new(cfg::GLOBAL, &[], &[]).with_props(GlobalProps {
            space,
            align,
            size,
            constant,
        }));
        let attrs = module.attrs_mut(op);
        attrs.set_string(self.context, builtin::SYMBOL_NAME, self.context.text(name));
        if !contents.data.is_empty() {
            attrs.set(self.context, "data", AttrData::String(contents.data.into()));
        }
        Pointer::record(self.context, &contents.pointers, attrs);
        Ok(())
    }

    /// `T (..), ptr @function`, which is how clang names one constructor after another.
    fn alias(&mut self, name: Name, loc: Loc) -> Result<()> {
        self.return_type()?;
        if self.lexer.peek() != b'(' {
            bail!(loc, "an 'alias' is supported only for a function");
        }
        self.lexer.skip_brackets()?;
        self.lexer.expect(b',')?;
        self.ty()?;
        let function = self.symbol_name()?;
        self.symbols.aliases.insert(name, self.symbols.aliased(function));
        self.define_symbol(name, loc, Symbol::External)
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

    /// Writes a constant at an offset.
    fn initialiser(&mut self, ty: Ty, offset: u64, contents: &mut Contents) -> Result<()> {
        if self.filler().is_some() {
            return Ok(());
        }
        if let Ty::Single(ty) = ty {
            return self.single_initialiser(ty, offset, contents);
        }
        let Some(bytes) = self.byte_string(ty)? else {
            return self.members(ty, |reader, member| {
                reader.initialiser(member.ty, offset + member.offset, contents)
            });
        };
        (offset..)
            .zip(bytes)
            .for_each(|(offset, byte)| write_bits(&mut contents.data, offset * 8, byte.into()));
        Ok(())
    }

    fn single_initialiser(&mut self, ty: Type, offset: u64, contents: &mut Contents) -> Result<()> {
        if let Some(bits) = self.short_integer(ty) {
            write_bits(&mut contents.data, offset * 8, bits);
            return Ok(());
        }
        if self.lexer.peek() != b'@' && kind_of(self.lexer.rest()).is_none() {
            for (lane, &bits) in (0..ty.lanes()).zip(self.lanes(ty, 0)?.iter().cycle()) {
                write_bits(&mut contents.data, offset * 8 + u64::from(lane * ty.width()), bits);
            }
            return Ok(());
        }
        // Between functions the emitter is empty, and it is left so.
        let (loc, value) = (self.lexer.loc(), self.value(ty)?);
        let address = constant_address(&self.out.body, value);
        self.out.finish(|_| true);
        match address {
            Some((Some(to), addend)) => contents.pointers.push(Pointer { offset: offset as u32, to, addend }),
            Some((None, bits)) => write_bits(&mut contents.data, offset * 8, bits.into()),
            None => bail!(
                loc,
                "this initialiser is not supported: it is no number, nor an address in global or constant memory"
            ),
        }
        Ok(())
    }
}

/// A constant expression as a number, which is added to the address of a variable if there is one.
fn constant_address(body: &Body, value: Value) -> Option<(Option<Name>, u64)> {
    let (op, width) = (body.defining_op(value)?, cfg::bit_size(body.ty(value)));
    if body.ty(value).is_vector() || width > 64 {
        return None;
    }
    let all_ones = |value| u64::MAX >> (64 - cfg::bit_size(body.ty(value)));
    let (variable, number) = match (body.opcode(op), body.operands(op)) {
        (cfg::ADDRESS_OF, _) => (Some(cfg::AddressOfOp(op).global(body)), 0),
        (cfg::PTR_TO_INT | cfg::INT_TO_PTR, &[from]) => constant_address(body, from)?,
        (cfg::SPACE_CAST, &[from]) => {
            let null = |value| if all_ones(value) == u64::MAX { 0 } else { all_ones(value) };
            match constant_address(body, from)? {
                address if all_ones(from) == all_ones(value) => address,
                address => (address == (None, null(from))).then_some((None, null(value)))?,
            }
        }
        (cfg::PTR_ADD, &[base, index]) => {
            let (variable, start) = constant_address(body, base)?;
            let (index, scale) =
                (arith::as_scalar(body, index)?.signed() as u64, cfg::PtrAddOp(op).scale(body));
            (variable, start.wrapping_add(index.wrapping_mul(scale.into())))
        }
        _ => (None, arith::as_scalar(body, value)?.bits as u64),
    };
    (variable.is_none() || width == 64).then_some((variable, number & all_ones(value)))
}

/// Sets bits from a position on, lowest first. Lanes need not be whole bytes.
fn write_bits(data: &mut Vec<u8>, mut position: u64, mut bits: u128) {
    let end = (position + u64::from(u128::BITS - bits.leading_zeros())).div_ceil(8) as usize;
    if bits != 0 && end > data.len() {
        data.resize(end, 0);
    }
    while bits != 0 {
        let (index, shift) = ((position / 8) as usize, position % 8);
        data[index] |= (bits as u8) << shift;
        bits >>= 8 - shift;
        position += 8 - shift;
    }
}
