//! What a row of the instruction table says.

use std::ops::RangeInclusive;

use crate::{Chips, Encoding, Field, Fields, Modifiers, Op, Operand, Shape, ValueType};

/// An instruction's family. `Vop1`, `Vop2` and `Vopc` ops have several [`Encoding`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// The variant of VOP3P for matrix multiply-adds.
    Matrix,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
}

/// The part of a compute unit that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Scalar,
    ScalarMemory,
    Vector,
    Lds,
    VectorMemory,
}

impl Format {
    #[inline]
    pub const fn unit(self) -> Unit {
        match self {
            Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc | Self::Sopp => Unit::Scalar,
            Self::Smem => Unit::ScalarMemory,
            Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Matrix => Unit::Vector,
            Self::Ds => Unit::Lds,
            Self::Flat | Self::Global | Self::Scratch | Self::Mubuf => Unit::VectorMemory,
        }
    }

    /// The values that [`Field::Offset`] can encode.
    pub const fn offset_range(self) -> RangeInclusive<i32> {
        match self {
            Self::Smem => -0x10_0000..=0xf_ffff,
            Self::Ds => 0..=0xffff,
            Self::Flat | Self::Mubuf => 0..=4095,
            Self::Global | Self::Scratch => -4096..=4095,
            _ => 0..=0,
        }
    }
}

bitflags::bitflags! {
    /// What may stand in an operand position.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Allowed: u8 {
        const VGPR = 1;
        const AGPR = 2;
        const SGPR = 4;
        const INLINE = 8;
        /// In a VALU op, only if the other operands and the modifiers fit the 32-bit encoding.
        const LITERAL = 16;
        const OFF = 32;
    }

    /// Registers that an instruction reads or writes without naming them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Implicit: u8 {
        const SCC = 1;
        const VCC = 2;
        const EXEC = 4;
        const M0 = 8;
    }

    /// What an instruction does besides computing its destinations from its sources.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        const LOAD = 1;
        const STORE = 2;
        /// Its result depends on which other lanes or waves execute it.
        const CONVERGENT = 4;
        /// It may jump. A SOPP branch's target is `Inst::simm16` dwords past its end.
        const BRANCH = 8;
        /// Control never reaches the next instruction.
        const NO_FALL_THROUGH = 16;
        /// Anything else that forbids moving or deleting it.
        const OTHER = 32;
    }

    /// The counters of `s_waitcnt` on which an instruction counts.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Counters: u8 {
        const VM = 1;
        const LGKM = 2;
    }
}

impl Allowed {
    #[inline]
    pub const fn admits(self, operand: Operand) -> bool {
        self.bits() >> operand.kind() & 1 != 0
    }
}

/// An operand's role, which with the format decides where it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Destination,
    /// The lane mask that a compare, a carry or `v_div_scale` writes.
    MaskOut,
    Source0,
    Source1,
    Source2,
    /// The lane mask that `v_cndmask` or a carry reads.
    MaskIn,
    /// A literal that is always there.
    Constant,
    /// The vector address.
    Address,
    /// The scalar address, or a buffer's descriptor.
    Base,
    ScalarOffset,
    Data0,
    Data1,
    /// A source that must be the same register as this destination. It is neither printed nor encoded.
    Tied(u8),
    /// A source that must be vcc. It is neither printed nor encoded.
    Vcc,
}

impl Slot {
    pub(crate) const COUNT: usize = Slot::Vcc.number() + 1;

    /// For tables. All tied sources have the same.
    #[inline]
    pub(crate) const fn number(self) -> usize {
        match self {
            Slot::Destination => 0,
            Slot::MaskOut => 1,
            Slot::Source0 => 2,
            Slot::Source1 => 3,
            Slot::Source2 => 4,
            Slot::MaskIn => 5,
            Slot::Constant => 6,
            Slot::Address => 7,
            Slot::Base => 8,
            Slot::ScalarOffset => 9,
            Slot::Data0 => 10,
            Slot::Data1 => 11,
            Slot::Tied(_) => 12,
            Slot::Vcc => 13,
        }
    }
}

/// One operand position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandInfo {
    pub ty: ValueType,
    pub allowed: Allowed,
    pub slot: Slot,
}

impl OperandInfo {
    /// The width in registers, but see [`Info::source_dwords`] for global addresses.
    #[inline]
    pub const fn dwords(&self) -> u8 {
        self.ty.dwords()
    }

    /// The same in an instruction whose vector address may be only an offset.
    #[inline]
    pub(crate) fn dwords_if(&self, address_is_offset: bool) -> u8 {
        if address_is_offset && self.slot == Slot::Address { 1 } else { self.dwords() }
    }
}

/// Instructions that take equally long; `Chip::latency` says how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    Simple,
    IntegerMultiply,
    Shift64,
    QuarterRate,
    Double,
    DoubleTranscendental,
    Branch,
    ScalarMemory,
    Lds,
    VectorMemory,
}

/// The instructions that hazard rules single out, beyond their [`Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HazardClass {
    Plain,
    Transcendental,
    Dot,
    /// `v_readlane`, `v_readfirstlane` and `v_writelane`.
    LaneAccess,
    /// It reads m0 too early to see the previous instruction's write.
    EarlyM0,
    SetRegister,
    GetRegister,
}

/// A row of the table. A VALU op lists the operands of its 64-bit encoding, lane masks included.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    pub(crate) name: &'static str,
    pub format: Format,
    /// The opcode within the format.
    pub opcode: u16,
    pub chips: Chips,
    pub(crate) operands: [OperandInfo; 5],
    pub(crate) destination_count: u8,
    pub(crate) operand_count: u8,
    /// A bit for each [`Slot`] among the operands.
    pub(crate) slots: u16,
    pub reads: Implicit,
    pub writes: Implicit,
    /// Whether the destinations must not overlap the sources.
    pub early_clobber: bool,
    /// The op that gives the same result with the first two sources exchanged: itself, if commutative.
    pub swapped: Option<Op>,
    pub effects: Effects,
    pub counters: Counters,
    pub latency: Latency,
    pub hazard: HazardClass,
    /// For a matrix instruction.
    pub shape: Option<Shape>,
    /// The modifiers that apply, outside the SDWA and DPP encodings.
    pub fields: Fields,
    pub default_modifiers: Modifiers,
    /// A bit per [`Encoding`].
    pub(crate) encodings: u8,
}

impl Info {
    /// In assembly order.
    #[inline]
    pub const fn destinations(&self) -> &[OperandInfo] {
        self.operands.split_at(self.destination_count as usize).0
    }

    /// In assembly order, followed by those that assembly leaves out.
    #[inline]
    pub const fn sources(&self) -> &[OperandInfo] {
        self.operands.split_at(self.operand_count as usize).0.split_at(self.destination_count as usize).1
    }

    #[inline]
    pub const fn unit(&self) -> Unit {
        self.format.unit()
    }

    #[inline]
    pub const fn has_encoding(&self, encoding: Encoding) -> bool {
        self.encodings >> encoding as u8 & 1 != 0
    }

    /// Whether some operand has one of these roles. Any tied source counts for any other.
    #[inline]
    pub fn has_any_slot<const N: usize>(&self, slots: [Slot; N]) -> bool {
        self.slots & slots.iter().fold(0, |bits, slot| bits | 1 << slot.number()) != 0
    }

    /// The index of the source with this role.
    #[inline]
    pub fn source_index(&self, slot: Slot) -> Option<usize> {
        self.sources().iter().position(|source| source.slot == slot)
    }

    /// The width of a source. With a scalar base, a global access's vector address is a 32-bit offset.
    #[inline]
    pub fn source_dwords(&self, index: usize, has_scalar_base: bool) -> u8 {
        self.sources()[index].dwords_if(self.format == Format::Global && has_scalar_base)
    }

    /// The sources that [`Field::Neg`] and [`Field::Abs`] can apply to, a bit each.
    pub fn negatable_sources(&self) -> i32 {
        // `v_cndmask` only moves bits, but takes float modifiers all the same.
        let selects = self.destination_count == 1 && self.source_index(Slot::MaskIn).is_some();
        let negatable = |source: &OperandInfo| {
            matches!(source.slot, Slot::Source0 | Slot::Source1 | Slot::Source2)
                && (selects || source.ty.is_float())
        };
        self.sources().iter().rev().fold(0, |bits, source| bits << 1 | i32::from(negatable(source)))
    }

    /// The sources that [`Field::Sext`] can apply to, a bit each.
    pub fn extendable_sources(&self) -> i32 {
        ((1 << self.sources().len().min(2)) - 1) & !self.negatable_sources()
    }

    /// Whether this is a flat or global atomic that returns the old value.
    #[inline]
    pub const fn is_returning_atomic(&self) -> bool {
        matches!(self.format, Format::Flat | Format::Global)
            && self.effects.contains(Effects::LOAD.union(Effects::STORE))
            && self.destination_count == 1
    }

    /// The modifiers that apply in one encoding.
    pub fn fields_in(&self, encoding: Encoding) -> Fields {
        let signs = self.fields.without(Field::Clamp).without(Field::Omod);
        match encoding {
            Encoding::Fixed | Encoding::E64 => self.fields,
            Encoding::E32 => Fields::NONE,
            Encoding::Dpp => signs.with(&[Field::DppCtrl, Field::RowMask, Field::BankMask, Field::BoundCtrl]),
            Encoding::Sdwa => {
                let result = [Field::Clamp, Field::DstSel, Field::DstUnused];
                let fields = self.fields.with(&[Field::Sext, Field::Src0Sel]);
                match self.format {
                    Format::Vop1 => fields.with(&result),
                    Format::Vop2 => fields.with(&result).with(&[Field::Src1Sel]),
                    _ => fields.with(&[Field::Src1Sel]),
                }
            }
        }
    }
}
