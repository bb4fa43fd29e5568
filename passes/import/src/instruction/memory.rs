//! Addresses, loads, stores and atomics.

use waveloom_core::meaning::Scalar;
use waveloom_core::{Build, Loc, Result, Type, Value, bail};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg::{self, Access, Ordering, Scope, Space, Update};

use crate::Reader;
use crate::global::variable_size;
use crate::lexer::Shown;
use crate::operand::Parts;
use crate::types::{Class, Shape, Ty, same_shape, spell};

enum Index {
    Known(Scalar),
    Computed(Value),
}

impl Reader<'_> {
    /// `T, ptr base, indices..`: a `ptr_add` for each computed index, and then one for all the known ones.
    pub(crate) fn element_pointer(&mut self) -> Result<Value> {
        let mut ty = self.ty()?;
        self.lexer.expect(b',')?;
        let base_type = self.type_of_class(Class::Pointer)?;
        let (mut pointer, mut offset, mut is_first) = (self.value(base_type)?, 0_u64, true);
        while self.lexer.eat_operand_comma() {
            let (loc, index) = (self.lexer.loc(), self.index()?);
            if !std::mem::take(&mut is_first) {
                ty = match (ty, self.types.shape(ty)) {
                    (Ty::Single(vector), _) if vector.is_vector() => Ty::Single(vector.element()),
                    (_, Some(&Shape::Array { element, .. })) => element,
                    _ => {
                        let Index::Known(index) = index else {
                            bail!(loc, "an index into '{}' must be a scalar constant", self.types.spell(ty));
                        };
                        let index = index.signed();
                        let Some(field) = self.types.member(ty, index as u64) else {
                            bail!(loc, "'{}' has no member {index}", self.types.spell(ty));
                        };
                        (ty, offset) = (field.ty, offset.wrapping_add(field.offset));
                        continue;
                    }
                };
            }
            let stride = self.types.layout(ty).size;
            match index {
                Index::Known(index) => {
                    offset = offset.wrapping_add(stride.wrapping_mul(index.signed() as u64))
                }
                Index::Computed(index) => pointer = self.add_scaled(loc, pointer, index, stride)?,
            }
        }
        Ok(self.out.offset(pointer, offset))
    }

    #[inline]
    fn index(&mut self) -> Result<Index> {
        let ty = self.type_of_class(Class::Int)?;
        if !ty.is_vector() && matches!(self.lexer.peek(), b'0'..=b'9' | b'-') {
            return Ok(Index::Known(Scalar { ty, bits: self.literal(ty)? }));
        }
        self.value(ty).map(Index::Computed)
    }

    fn add_scaled(&mut self, loc: Loc, mut pointer: Value, mut index: Value, stride: u64) -> Result<Value> {
        let Ok(scale) = u32::try_from(stride) else {
            bail!(loc, "an element of 4 GiB or more cannot be indexed")
        };
        let (pointers, indices) = (self.out.ty(pointer), self.out.ty(index));
        match (pointers.is_vector(), indices.is_vector()) {
            _ if same_shape(pointers, indices) => {}
            (false, _) => pointer = self.out.vector(indices.with_element(pointers), &[pointer]),
            (_, false) => index = self.out.vector(pointers.with_element(indices), &[index]),
            _ => bail!(loc, "'{}' cannot be indexed by '{}'", spell(pointers), spell(indices)),
        }
        Ok(if scale == 0 { pointer } else { cfg::ptr_add(&mut self.out, pointer, index, scale) })
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let loc = self.out.loc;
        if !self.function.in_entry {
            bail!(loc, "a dynamic alloca is not supported: this one is outside the entry block");
        }
        let ty = self.ty()?;
        let layout = self.types.layout(ty);
        let (mut size, mut align, mut space) = (layout.size, layout.align, Space::Flat);
        while self.lexer.eat_operand_comma() {
            if self.lexer.eat_word("align") {
                align = self.lexer.alignment()?;
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else if let Index::Known(count) = self.index()? {
                size = size.saturating_mul(count.bits.try_into().unwrap_or(u64::MAX));
            } else {
                bail!(loc, "a dynamic alloca is not supported: this one's size is not a constant");
            }
        }
        let address =
            cfg::alloca(&mut self.out, Space::Private.ptr(), variable_size(loc, size, align)?, align);
        match space {
            Space::Private => Ok(address),
            // Front ends that know no data layout write these.
            Space::Flat => Ok(cfg::space_cast(&mut self.out, address, space.ptr())),
            _ => bail!(loc, "an alloca must be in 'addrspace(5)', or flat"),
        }
    }

    pub(super) fn load(&mut self, parts: &mut Parts) -> Result<Ty> {
        let (is_atomic, volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
        let ty = self.value_type()?;
        self.lexer.expect(b',')?;
        let address = self.scalar(Class::Pointer)?;
        let mut access = self.access(ty, is_atomic, volatile)?;
        if matches!(access.ordering, Ordering::Release | Ordering::AcqRel) {
            bail!(self.out.loc, "a load cannot release");
        }
        let attachments = self.attachments()?;
        // `!amdgpu.noclobber` is not enough: it speaks only of the work-item's own stores.
        let is_unwritten = attachments.is_invariant || self.out.ty(address) == Space::Constant.ptr();
        access.invariant = is_unwritten && !is_atomic && !volatile;
        access.nontemporal = attachments.is_nontemporal;
        self.load_parts(ty, address, access, parts);
        Ok(ty)
    }

    pub(crate) fn load_parts(&mut self, ty: Ty, address: Value, access: Access, parts: &mut Parts) {
        for &(ty, offset) in &self.types.leaves(ty) {
            let (address, access) = self.out.part_of(address, access, offset);
            let value = cfg::load(&mut self.out, address, self.types.in_memory(ty), access);
            parts.push(self.retype_loaded(value, ty));
        }
    }

    fn retype_loaded(&mut self, value: Value, ty: Type) -> Value {
        if self.out.ty(value) == ty { value } else { cfg::int_to_ptr(&mut self.out, value, ty) }
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (is_atomic, volatile) = (self.lexer.eat_word("atomic"), self.lexer.eat_word("volatile"));
        let mut parts = Parts::new();
        let ty = self.typed_parts(&mut parts)?;
        self.lexer.expect(b',')?;
        let address = self.written_address()?;
        let mut access = self.access(ty, is_atomic, volatile)?;
        if matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel) {
            bail!(self.out.loc, "a store cannot acquire");
        }
        access.nontemporal = self.attachments()?.is_nontemporal;
        for (&value, &(_, offset)) in parts.iter().zip(&self.types.leaves(ty)) {
            let (address, access) = self.out.part_of(address, access, offset);
            let value = self.for_memory(value);
            cfg::store(&mut self.out, value, address, access);
        }
        Ok(())
    }

    fn written_address(&mut self) -> Result<Value> {
        let address = self.scalar(Class::Pointer)?;
        self.check_writable(address)?;
        Ok(address)
    }

    pub(crate) fn check_writable(&self, address: Value) -> Result<()> {
        if self.out.ty(address) == Space::Constant.ptr() {
            bail!(self.out.loc, "constant memory cannot be written");
        }
        Ok(())
    }

    /// What follows the operands: the scope and the ordering if it is atomic, and the alignment.
    #[inline]
    fn access(&mut self, ty: Ty, is_atomic: bool, volatile: bool) -> Result<Access> {
        let mut access = Access { volatile, ..Access::default() };
        if is_atomic {
            if !matches!(ty, Ty::Single(ty) if cfg::bit_size(ty) >= 8 && cfg::bit_size(ty).is_power_of_two())
            {
                bail!(self.out.loc, "an access to '{}' cannot be atomic", self.types.spell(ty));
            }
            (access.scope, access.ordering) = (self.scope()?, self.ordering()?);
        }
        access.align = self.stated_alignment(ty)?;
        Ok(access)
    }

    #[inline]
    fn stated_alignment(&mut self, ty: Ty) -> Result<u32> {
        if !self.lexer.eat_operand_comma() {
            return Ok(self.types.layout(ty).align);
        }
        self.lexer.expect_word("align")?;
        self.lexer.alignment()
    }

    fn scope(&mut self) -> Result<Scope> {
        if !self.lexer.eat_word("syncscope") {
            return Ok(Scope::System);
        }
        self.lexer.expect(b'(')?;
        let (loc, name) = (self.lexer.loc(), self.lexer.string()?);
        self.lexer.expect(b')')?;
        // Ordering all address spaces, or more work-items than were asked for, is always right.
        Ok(match name.strip_suffix(b"-one-as").unwrap_or(name) {
            b"" | b"one-as" => Scope::System,
            b"agent" | b"device" | b"cluster" => Scope::Device,
            b"workgroup" | b"block" => Scope::Group,
            b"wavefront" => Scope::Wave,
            b"singlethread" => Scope::Item,
            _ => bail!(loc, "the scope \"{}\" is not supported", Shown(name)),
        })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = self.lexer.keyword(|word| match word {
            b"unordered" | b"monotonic" => Some(Ordering::Relaxed),
            b"acquire" => Some(Ordering::Acquire),
            b"release" => Some(Ordering::Release),
            b"acq_rel" => Some(Ordering::AcqRel),
            b"seq_cst" => Some(Ordering::SeqCst),
            _ => None,
        });
        ordering.ok_or_else(|| self.lexer.expected("a memory ordering"))
    }

    #[inline(never)]
    pub(super) fn fence(&mut self) -> Result<()> {
        let (scope, ordering) = (self.scope()?, self.ordering()?);
        if ordering == Ordering::Relaxed {
            bail!(self.out.loc, "a fence must acquire or release");
        }
        cfg::fence(&mut self.out, ordering, scope);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn atomic_update(&mut self) -> Result<Value> {
        let volatile = self.lexer.eat_word("volatile");
        let (loc, word) = (self.lexer.loc(), self.lexer.word());
        let update = match word {
            b"xchg" => Update::Exchange,
            b"add" => Update::Add,
            b"sub" => Update::Sub,
            b"and" => Update::And,
            b"nand" => Update::Nand,
            b"or" => Update::Or,
            b"xor" => Update::Xor,
            b"max" => Update::Smax,
            b"min" => Update::Smin,
            b"umax" => Update::Umax,
            b"umin" => Update::Umin,
            b"uinc_wrap" => Update::IncWrap,
            b"udec_wrap" => Update::DecWrap,
            b"usub_cond" => Update::SubCond,
            b"usub_sat" => Update::SubSat,
            b"fmaximum" => Update::Fmaximum,
            b"fminimum" => Update::Fminimum,
            b"fadd" => Update::Fadd,
            b"fsub" => Update::Fsub,
            b"fmax" => Update::Fmax,
            b"fmin" => Update::Fmin,
            _ => bail!(loc, "'atomicrmw {}' is not supported", Shown(word)),
        };
        let address = self.written_address()?;
        self.lexer.expect(b',')?;
        let ty = match update {
            Update::Exchange => self.single_type()?,
            _ if update.admits(Type::F32) => self.type_of_class(Class::Float)?,
            _ => self.scalar_of_class(Class::Int)?,
        };
        let value = self.value(ty)?;
        let access = self.access(Ty::Single(ty), true, volatile)?;
        let value = self.for_memory(value);
        let old = cfg::atomic_update(&mut self.out, address, value, Access { update, ..access });
        Ok(self.retype_loaded(old, ty))
    }

    /// A weak exchange is read as a strong one, and the two orderings as one that covers both.
    #[inline(never)]
    pub(super) fn compare_exchange(&mut self, parts: &mut Parts) -> Result<Ty> {
        self.lexer.eat_word("weak");
        let volatile = self.lexer.eat_word("volatile");
        let address = self.written_address()?;
        self.lexer.expect(b',')?;
        let (loc, ty) = (self.lexer.loc(), self.single_type()?);
        if !cfg::without_pointers(ty).is_int() {
            return Err(self.wrong_type(loc, "an integer or pointer type", Ty::Single(ty)));
        }
        let expected = self.value(ty)?;
        self.lexer.expect(b',')?;
        let value = self.value_of_type(ty)?;
        let mut access = self.access(Ty::Single(ty), true, volatile)?;
        access.ordering = match (access.ordering, self.ordering()?) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (on_success, on_failure) => on_success.max(on_failure),
        };
        access.align = self.stated_alignment(Ty::Single(ty))?;

        let (expected, value) = (self.for_memory(expected), self.for_memory(value));
        let out = &mut self.out;
        let (expected, value) = (out.as_integer(expected), out.as_integer(value));
        let old = cfg::compare_exchange(out, address, expected, value, access);
        let was_stored = arith::cmpi(out, old, expected, IntPredicate::Eq);
        parts.extend([if ty.is_int() { old } else { cfg::int_to_ptr(out, old, ty) }, was_stored]);
        Ok(self.types.pair(ty, Type::I1))
    }
}
