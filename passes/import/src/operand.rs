//! Operands: local values, constants and constant expressions.

use smallvec::SmallVec;
use waveloom_core::{Result, Type, Value, bail};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

use crate::Reader;
use crate::instruction::{Kind, kind_of};
use crate::lexer::Shown;
use crate::literal::Filler;
use crate::types::{Class, Ty, spell};

/// The scalars and vectors that a value of any type becomes.
pub type Parts = SmallVec<[Value; 4]>;

impl Reader<'_> {
    #[inline(always)]
    pub(crate) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.lexer.peek() == b'%' { self.use_single(ty) } else { self.constant(ty) }
    }

    /// `T value`, where the type is already known.
    #[inline]
    pub(crate) fn value_of_type(&mut self, ty: Type) -> Result<Value> {
        self.expect_type(Ty::Single(ty))?;
        self.value(ty)
    }

    /// `T value`, for a scalar.
    #[inline]
    pub(crate) fn scalar(&mut self, class: Class) -> Result<Value> {
        let ty = self.scalar_of_class(class)?;
        self.value(ty)
    }

    /// Reads a value of any type, and adds its parts.
    #[inline(never)]
    pub(crate) fn parts(&mut self, ty: Ty, parts: &mut Parts) -> Result<()> {
        match ty {
            Ty::Single(ty) => self.value(ty).map(|value| parts.push(value)),
            Ty::Aggregate(_) => self.aggregate_parts(ty, parts),
        }
    }

    #[inline(never)]
    fn aggregate_parts(&mut self, ty: Ty, parts: &mut Parts) -> Result<()> {
        if self.lexer.peek() == b'%' {
            let range = self.use_local(ty)?;
            parts.extend(range.map(|part| self.locals.part(part)));
        } else if let Some(filler) = self.filler() {
            parts.extend(self.types.leaves(ty).into_iter().map(|(ty, _)| self.filled(filler, ty)));
        } else if let Some(bytes) = self.byte_string(ty)? {
            parts.extend(bytes.into_iter().map(|byte| arith::int(&mut self.out, Type::I8, byte.into())));
        } else {
            self.within_constant(|reader| {
                reader.members(ty, |reader, member| reader.parts(member.ty, parts))
            })?;
        }
        Ok(())
    }

    fn filled(&mut self, filler: Filler, ty: Type) -> Value {
        match filler {
            Filler::Undef => cfg::undef(&mut self.out, ty),
            Filler::Poison => cfg::poison(&mut self.out, ty),
            Filler::Zero if Class::of(ty) != Class::Pointer => arith::int(&mut self.out, ty, 0),
            Filler::Zero => self.within_constant(|reader| {
                let address = arith::int(&mut reader.out, cfg::without_pointers(ty), 0);
                cfg::int_to_ptr(&mut reader.out, address, ty)
            }),
        }
    }

    fn within_constant<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.out.in_constant, true);
        let result = read(self);
        self.out.in_constant = outer;
        result
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<Value> {
        match self.short_integer(ty) {
            Some(bits) => Ok(arith::constant_lanes(&mut self.out, ty, &[bits])),
            None => self.other_constant(ty),
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        if let Some(filler) = self.filler() {
            return Ok(self.filled(filler, ty));
        }
        let loc = self.lexer.loc();
        if self.lexer.peek().is_ascii_lowercase()
            && let Some((kind, _)) = kind_of(self.lexer.rest())
        {
            let (value, found) =
                self.within_constant(|reader| reader.nested(|reader| reader.expression(kind)))?;
            if found != ty {
                return Err(self.wrong_type(loc, &format!("'{}'", spell(ty)), Ty::Single(found)));
            }
            return Ok(value);
        }
        match (Space::of(ty), ty.is_vector()) {
            (None, false) => {
                let bits = self.literal(ty)?;
                Ok(arith::constant_lanes(&mut self.out, ty, &[bits]))
            }
            (None, true) => {
                let lanes = self.lanes(ty, 0)?;
                Ok(arith::constant_lanes(&mut self.out, ty, &lanes))
            }
            (Some(space), false) if self.lexer.peek() == b'@' => {
                let name = self.symbol_name()?;
                self.symbols.use_variable(name, loc, space);
                Ok(cfg::address_of(&mut self.out, ty, name))
            }
            (Some(_), false) => self.literal(ty).map(|_| self.filled(Filler::Zero, ty)),
            (Some(_), true) => self.within_constant(|reader| {
                let mut lanes = Parts::new();
                reader.vector_elements(ty, |reader| reader.parts(Ty::Single(ty.element()), &mut lanes))?;
                Ok(reader.out.vector(ty, &lanes))
            }),
        }
    }

    /// A constant expression: an instruction with its operands in parentheses.
    #[inline(never)]
    fn expression(&mut self, kind: Kind) -> Result<(Value, Type)> {
        let (loc, word) = (self.lexer.loc(), self.lexer.word());
        let flags = self.integer_flags()?;
        self.lexer.expect(b'(')?;
        let value = match kind {
            Kind::GetElementPtr => self.element_pointer()?,
            Kind::Cast(cast) => self.cast(cast)?,
            Kind::Wrapping(opcode) | Kind::Bitwise(opcode) => {
                let ty = self.type_of_class(Class::Int)?;
                let lhs = self.value(ty)?;
                self.lexer.expect(b',')?;
                let rhs = self.value_of_type(ty)?;
                let props = if let Kind::Wrapping(_) = kind { flags.overflow.bits() } else { 0 };
                self.out.apply(opcode, &[lhs, rhs], props)
            }
            _ => bail!(loc, "the constant expression '{}' is not supported", Shown(word)),
        };
        self.lexer.expect(b')')?;
        Ok((value, self.out.body.ty(value)))
    }
}
