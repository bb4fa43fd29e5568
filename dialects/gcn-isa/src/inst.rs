//! An instruction with physical operands.

use crate::{Field, Format, Info, Modifiers, Op, Operand, Slot, Unit};

/// Which of an op's encodings an instruction uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// The only one, for everything but VALU ops.
    Fixed,
    E32,
    E64,
    Sdwa,
    Dpp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    Scalar,
    Vector,
    Accumulation,
}

/// Consecutive registers that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub file: RegisterFile,
    pub first: u8,
    pub dwords: u8,
}

impl Register {
    /// The registers that `operand` names in a position `dwords` wide.
    #[inline]
    pub fn of(operand: Operand, dwords: u8) -> Option<Register> {
        let (file, first) = match operand {
            Operand::Sgpr(first) => (RegisterFile::Scalar, first),
            Operand::Vgpr(first) => (RegisterFile::Vector, first),
            Operand::Agpr(first) => (RegisterFile::Accumulation, first),
            _ => return None,
        };
        Some(Register { file, first, dwords })
    }

    /// One past the last register's number.
    #[inline]
    pub fn end(self) -> u32 {
        u32::from(self.first) + u32::from(self.dwords)
    }

    #[inline]
    pub fn overlaps(self, other: Register) -> bool {
        self.file == other.file && u32::from(self.first) < other.end() && u32::from(other.first) < self.end()
    }
}

/// A machine instruction. Positions beyond those in the op's row hold [`Operand::Off`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub encoding: Encoding,
    pub destinations: [Operand; 2],
    pub sources: [Operand; 4],
    pub modifiers: Modifiers,
}

const _: () = assert!(size_of::<Inst>() == 64);

impl Inst {
    /// An instruction in its most general encoding, with default modifiers. `shrink` finds the shortest.
    #[inline]
    pub fn new(op: Op, destinations: &[Operand], sources: &[Operand]) -> Inst {
        let info = op.info();
        let encoding = match info.unit() {
            Unit::Vector if info.has_encoding(Encoding::E64) => Encoding::E64,
            Unit::Vector => Encoding::E32,
            _ => Encoding::Fixed,
        };
        let mut inst = Inst {
            op,
            encoding,
            destinations: [Operand::Off; 2],
            sources: [Operand::Off; 4],
            modifiers: info.default_modifiers,
        };
        inst.destinations[..destinations.len()].copy_from_slice(destinations);
        inst.sources[..sources.len()].copy_from_slice(sources);
        inst
    }

    #[must_use]
    #[inline]
    pub fn with(self, field: Field, value: i32) -> Inst {
        Inst { modifiers: self.modifiers.with(field, value), ..self }
    }

    #[inline]
    pub fn info(&self) -> &'static Info {
        self.op.info()
    }

    /// [`Field::Imm16`], sign-extended.
    #[inline]
    pub fn simm16(&self) -> i32 {
        (self.modifiers.get(Field::Imm16) as i16).into()
    }

    /// The source with this role, or `Off` if the op has none.
    #[inline]
    pub fn source(&self, slot: Slot) -> Operand {
        self.info().source_index(slot).map_or(Operand::Off, |index| self.sources[index])
    }

    /// Whether it is a global access with a scalar base.
    #[inline]
    pub(crate) fn address_is_offset(&self) -> bool {
        self.info().format == Format::Global && self.source(Slot::Base) != Operand::Off
    }

    #[inline]
    pub fn source_dwords(&self, index: usize) -> u8 {
        self.info().sources()[index].dwords_if(self.address_is_offset())
    }

    /// The registers among the sources. Implicit ones are in [`Info::reads`].
    #[inline]
    pub fn read_registers(&self) -> impl Iterator<Item = Register> + '_ {
        let (positions, is_offset) =
            (self.sources.iter().zip(self.info().sources()), self.address_is_offset());
        positions.filter_map(move |(&operand, position)| Register::of(operand, position.dwords_if(is_offset)))
    }

    /// The registers among the destinations. Implicit ones are in [`Info::writes`].
    #[inline]
    pub fn written_registers(&self) -> impl Iterator<Item = Register> + '_ {
        let positions = self.destinations.iter().zip(self.info().destinations());
        positions.filter_map(|(&operand, position)| Register::of(operand, position.dwords()))
    }

    #[inline]
    pub fn literal(&self) -> Option<u32> {
        self.sources.iter().find_map(|source| match *source {
            Operand::Literal(bits) => Some(bits),
            _ => None,
        })
    }

    /// The length of the encoding in bytes.
    #[inline]
    pub fn size(&self) -> u32 {
        self.size_if(self.literal().is_some())
    }

    #[inline]
    pub(crate) fn size_if(&self, has_literal: bool) -> u32 {
        let is_short = (self.encoding == Encoding::E32) | (self.info().unit() == Unit::Scalar);
        if is_short & !has_literal { 4 } else { 8 }
    }
}

/// Whether `sources` may stand in this order in `op`: each is of a kind that its position allows, and together
/// they obey the literal and constant-bus limits. Registers are only compared, so before allocation any
/// numbering will do that gives different values different numbers.
///
/// A VALU op with a literal has only its 32-bit encoding, so it also needs vcc for its masks and no modifiers.
pub fn sources_fit(op: Op, sources: &[Operand]) -> bool {
    let info = op.info();
    let is_vector = info.unit() == Unit::Vector;
    // The one scalar value of a VALU op, or the one literal of any other.
    let mut shared = None;
    for (&source, position) in sources.iter().zip(info.sources()) {
        if !position.allowed.admits(source) {
            return false;
        }
        let value = match source {
            Operand::Literal(_) => (source, 1),
            // `v_writelane` has a path of its own for m0.
            Operand::M0 if op == Op::VWritelaneB32 => continue,
            Operand::Sgpr(_) if is_vector => (source, position.dwords()),
            _ => continue,
        };
        if *shared.get_or_insert(value) != value {
            return false;
        }
    }
    if is_vector && matches!(shared, Some((Operand::Literal(_), _))) {
        let second = info.source_index(Slot::Source1).and_then(|index| sources.get(index));
        if second.is_some_and(|source| !matches!(source, Operand::Vgpr(_))) {
            return false;
        }
    }
    sources.len() == info.sources().len()
}
