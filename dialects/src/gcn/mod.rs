//! The `gcn` dialect: one op for each row of the instruction table.
//!
//! An op's results are the row's destinations, its operands the row's sources, and its properties the modifiers.
//! After those may come a flag, if the instruction writes or reads SCC; and at the dag level, a chain.
//! Two kinds of instruction take one operand more than their row. One with a `row_mask` is in the DPP encoding, and takes
//! the value that stays in the lanes which it does not write. One that reads m0 may take that register.
//! One with a `dst_sel`, `src0_sel` or `src1_sel` is in the SDWA encoding. A memory access also has an [`Aliasing`].
//! Exec is read implicitly. An instruction that names it has an operand or a result of type [`EXEC`].

mod aliasing;
mod inputs;
mod instruction;

pub use aliasing::Aliasing;
pub use inputs::Inputs;
pub use instruction::{add_operands, instruction, operand, without_operands};
use waveloom_core::dialect::{
    Arity, Dialect, DialectTag, FieldDef, FieldKind, OpDef, Table, Text, TypeClass, TypeConstraint, ValueDef,
    Verify,
};
use waveloom_core::{Build, Node, Op, Opcode, Traits, Type, Value};
pub use waveloom_gcn_isa as isa;
use waveloom_gcn_isa::{Effects, Field, Implicit, Info, Modifiers, OperandInfo, ValueType};

use crate::machine::{Class, Registers};

pub const TAG: DialectTag = DialectTag::of("gcn");

/// The registers in a lane mask.
pub const MASK_SIZE: u32 = ValueType::Mask.dwords() as u32;
pub const MASK: Type = Class::Mask.sized(MASK_SIZE);
pub const VCC_NUMBER: u32 = 106;
pub const EXEC_NUMBER: u32 = 126;
pub const EXEC: Type = Registers { class: Class::Mask, size: MASK_SIZE, at: Some(EXEC_NUMBER) }.ty();
pub const M0: Type = Registers { class: Class::Scalar, size: 1, at: Some(124) }.ty();

/// Whether an instruction with these modifiers is in the DPP encoding.
#[inline]
pub fn is_dpp(info: &Info, modifiers: Modifiers) -> bool {
    info.has_encoding(isa::Encoding::Dpp) && modifiers.has(Field::RowMask)
}

/// Whether an instruction with these modifiers is in the SDWA encoding.
#[inline]
pub fn is_sdwa(info: &Info, modifiers: Modifiers) -> bool {
    info.has_encoding(isa::Encoding::Sdwa)
        && (modifiers.has(Field::DstSel) || modifiers.has(Field::Src0Sel) || modifiers.has(Field::Src1Sel))
}

#[inline]
pub const fn opcode(op: isa::Op) -> Opcode {
    Opcode::new(TAG, op as u16)
}

/// The row of the table, for an opcode of this dialect.
#[inline]
pub fn row(opcode: Opcode) -> Option<isa::Op> {
    if opcode.dialect() == TAG { isa::Op::from_index(opcode.index()) } else { None }
}

/// The type of a value that a destination defines, before allocation.
#[inline]
pub fn result_type(destination: &OperandInfo) -> Type {
    let class = match destination.ty {
        ValueType::Mask => Class::Mask,
        _ if destination.allowed.contains(isa::Allowed::VGPR) => Class::Vector,
        _ if destination.allowed == isa::Allowed::AGPR => Class::Accumulation,
        _ => Class::Scalar,
    };
    class.sized(destination.dwords().into())
}

/// Builds an instruction exactly as given.
#[inline]
pub fn build(
    b: &mut (impl Build + ?Sized),
    op: isa::Op,
    results: &[Type],
    sources: &[Value],
    with: Modifiers,
) -> Op {
    b.op(Node::new(opcode(op), sources, results).with_props(with.0))
}

pub fn dialect() -> Dialect {
    Dialect::new("gcn", &DECLARATIONS[..])
        .with_traits(&TRAITS)
        .with_interface(Opcode::every(TAG), Verify(instruction::verify))
}

/// Made at build time, since filling so many pages at start-up is slower than compiling a small kernel.
static DECLARATIONS: [OpDef; isa::Op::ALL.len()] = {
    let mut all = [const { OpDef::named("") }; isa::Op::ALL.len()];
    let mut index = 0;
    while index < all.len() {
        overwrite(&mut all[index], declaration(isa::Op::ALL[index]));
        index += 1;
    }
    all
};

static TRAITS: [Traits; isa::Op::ALL.len()] = {
    let mut all = [Traits::empty(); isa::Op::ALL.len()];
    let mut index = 0;
    while index < all.len() {
        all[index] = DECLARATIONS[index].traits;
        index += 1;
    }
    all
};

const fn declaration(op: isa::Op) -> OpDef {
    const fn any(name: &'static str) -> [ValueDef; 1] {
        [ValueDef {
            name: Text::Borrowed(name),
            ty: TypeConstraint::Class(TypeClass::ANY),
            arity: Arity::Variadic,
        }]
    }
    static SOURCES: [ValueDef; 1] = any("sources");
    static DESTINATIONS: [ValueDef; 1] = any("destinations");
    let mut def = OpDef::named(op.name());
    def.traits = traits(op.info());
    overwrite(&mut def.operands, Table::Borrowed(&SOURCES));
    overwrite(&mut def.results, Table::Borrowed(&DESTINATIONS));
    overwrite(&mut def.fields, Table::Borrowed(fields(op.info())));
    def
}

/// A constant cannot drop what it replaces, which rules out both `=` and `..`.
const fn overwrite<T>(place: &mut T, value: T) {
    std::mem::forget(std::mem::replace(place, value));
}

const fn traits(info: &Info) -> Traits {
    const fn when(holds: bool, traits: Traits) -> Traits {
        if holds { traits } else { Traits::empty() }
    }
    let has_other_effects =
        info.effects.intersects(Effects::BRANCH.union(Effects::NO_FALL_THROUGH).union(Effects::OTHER))
            || !Implicit::SCC.contains(info.writes);
    let memory = when(has_other_effects || info.effects.contains(Effects::LOAD), Traits::READS_MEMORY)
        .union(when(has_other_effects || info.effects.contains(Effects::STORE), Traits::WRITES_MEMORY));
    memory
        .union(when(memory.is_empty(), Traits::PURE))
        .union(when(info.effects.contains(Effects::CONVERGENT), Traits::CONVERGENT))
}

/// The modifiers of the row's family.
const fn fields(info: &Info) -> &'static [FieldDef] {
    const fn field(field: Field) -> FieldDef {
        let kind = match field.width() {
            1 => FieldKind::Bool,
            _ if field.is_signed() => FieldKind::Signed,
            _ => FieldKind::Unsigned,
        };
        let (shift, width) = (field.shift() as u8, field.width() as u8);
        FieldDef { name: Text::Borrowed(field.name()), kind, shift, width, has_default: true }
    }
    macro_rules! family {
        ($($field:ident),* $(; $($other:ident),*)?) => {{
            static FIELDS: &[FieldDef] = &[$(field(Field::$field),)* $($(aliasing::$other),*)?];
            FIELDS
        }};
    }
    match info.unit() {
        _ if info.shape.is_some() => family!(Cbsz, Abid, Blgp),
        isa::Unit::Vector => {
            family!(
                Neg, Abs, Clamp, Omod, OpSel, OpSelHi, NegHi, DppCtrl, RowMask, BankMask, BoundCtrl, Sext,
                DstSel, DstUnused, Src0Sel, Src1Sel, LowForHigh
            )
        }
        isa::Unit::Scalar => family!(Imm16),
        _ if info.fields.contains(Field::Offset0) => {
            family!(Offset0, Offset1; OBJECT, INVARIANT, CONSTANT, ORDERED)
        }
        _ => family!(Offset, Sc0, Sc1, Nt; OBJECT, INVARIANT, CONSTANT, ORDERED),
    }
}
