//! Instructions that take vectors, structs and arrays apart, put them together, or treat each part alike.

use std::ops::Range;

use waveloom_core::{Result, Type, Value, bail};
use waveloom_dialects::{alu, arith, cfg};

use crate::Reader;
use crate::operand::Parts;
use crate::types::{Class, Ty, same_shape};

impl Reader<'_> {
    fn vector_operand(&mut self) -> Result<(Value, Type)> {
        let (loc, ty) = (self.lexer.loc(), self.single_type()?);
        if !ty.is_vector() {
            return Err(self.wrong_type(loc, "a vector type", Ty::Single(ty)));
        }
        let vector = self.value(ty)?;
        self.lexer.expect(b',')?;
        Ok((vector, ty))
    }

    pub(super) fn extract_element(&mut self) -> Result<Value> {
        let (vector, _) = self.vector_operand()?;
        let index = self.scalar(Class::Int)?;
        Ok(cfg::extract(&mut self.out, vector, index))
    }

    pub(super) fn insert_element(&mut self) -> Result<Value> {
        let (vector, ty) = self.vector_operand()?;
        let element = self.value_of_type(ty.element())?;
        self.lexer.expect(b',')?;
        let index = self.scalar(Class::Int)?;
        Ok(cfg::insert(&mut self.out, vector, element, index))
    }

    pub(super) fn shuffle(&mut self) -> Result<Value> {
        const POISON: u128 = u32::MAX as u128;
        let (first, ty) = self.vector_operand()?;
        let second = self.value_of_type(ty)?;
        self.lexer.expect(b',')?;
        let (loc, mask_type) = (self.lexer.loc(), self.single_type()?);
        if mask_type != Type::I32.vector(mask_type.lanes()) {
            return Err(self.wrong_type(loc, "a vector of 'i32'", Ty::Single(mask_type)));
        }
        let mask = self.lanes(mask_type, POISON)?;
        if let Some(lane) = mask.iter().find(|&&lane| lane != POISON && lane >= (2 * ty.lanes()).into()) {
            bail!(loc, "this mask picks lane {lane} of {}", 2 * ty.lanes());
        }
        let mask =
            (0..mask_type.lanes() as usize).map(|index| mask[index.min(mask.len() - 1)] as u64).collect();
        let mask = self.out.ints(Type::I32, mask);
        Ok(cfg::shuffle(&mut self.out, first, second, mask_type.with_element(ty), mask))
    }

    /// `T value`, of any type.
    pub(super) fn typed_parts(&mut self, parts: &mut Parts) -> Result<Ty> {
        let ty = self.value_type()?;
        self.parts(ty, parts)?;
        Ok(ty)
    }

    /// Reads `, index, ..`, and returns the member that they lead to, with its places among the parts.
    fn member_path(&mut self, mut ty: Ty) -> Result<(Ty, Range<usize>)> {
        let mut first = 0;
        self.lexer.expect(b',')?;
        loop {
            let (loc, index) = (self.lexer.loc(), self.lexer.number()?);
            let Some(member) = self.types.member(ty, index) else {
                bail!(loc, "'{}' has no member {index}", self.types.spell(ty));
            };
            (ty, first) = (member.ty, first + member.first_part as usize);
            if !self.lexer.eat_operand_comma() {
                return Ok((ty, first..first + self.types.layout(ty).parts as usize));
            }
        }
    }

    #[inline(never)]
    pub(super) fn extract_value(&mut self, parts: &mut Parts) -> Result<Ty> {
        let mut whole = Parts::new();
        let ty = self.typed_parts(&mut whole)?;
        let (member, places) = self.member_path(ty)?;
        parts.extend_from_slice(&whole[places]);
        Ok(member)
    }

    #[inline(never)]
    pub(super) fn insert_value(&mut self, parts: &mut Parts) -> Result<Ty> {
        let ty = self.typed_parts(parts)?;
        self.lexer.expect(b',')?;
        let (loc, mut inserted) = (self.lexer.loc(), Parts::new());
        let found = self.typed_parts(&mut inserted)?;
        let (member, places) = self.member_path(ty)?;
        if found != member {
            return Err(self.wrong_type(loc, &format!("'{}'", self.types.spell(member)), found));
        }
        parts[places].copy_from_slice(&inserted);
        Ok(ty)
    }

    pub(super) fn select(&mut self, parts: &mut Parts) -> Result<Ty> {
        self.fast_math();
        let (loc, condition_type) = (self.lexer.loc(), self.single_type()?);
        let condition = self.value(condition_type)?;
        self.lexer.expect(b',')?;
        let ty = self.typed_parts(parts)?;
        let fits =
            !condition_type.is_vector() || matches!(ty, Ty::Single(ty) if same_shape(ty, condition_type));
        if condition_type.element() != Type::I1 || !fits {
            return Err(self.wrong_type(loc, "'i1', or one for each lane", Ty::Single(condition_type)));
        }
        self.lexer.expect(b',')?;
        self.expect_type(ty)?;
        let mut otherwise = Parts::new();
        self.parts(ty, &mut otherwise)?;
        for (part, &otherwise) in parts.iter_mut().zip(&otherwise) {
            *part = arith::select(&mut self.out, condition, *part, otherwise);
        }
        Ok(ty)
    }

    #[inline(never)]
    pub(super) fn freeze(&mut self, parts: &mut Parts) -> Result<Ty> {
        let ty = self.typed_parts(parts)?;
        parts.iter_mut().for_each(|part| *part = alu::freeze(&mut self.out, *part));
        Ok(ty)
    }
}
