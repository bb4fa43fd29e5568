//! What the encoding rules ask about an operand, as a set of bits.
//!
//! The kinds of operand follow each other with no pattern, so a rule that branched on them would be mispredicted.

use crate::print::special_name;
use crate::{Allowed, Operand, Register, RegisterFile, ValueType};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// Every operand has one of these, which are the bits of [`Allowed`].
        const ANY_KIND = Allowed::all().bits() as u16;
        const AGPR = Allowed::AGPR.bits() as u16;
        const SGPR = Allowed::SGPR.bits() as u16;
        const INLINE = Allowed::INLINE.bits() as u16;
        const LITERAL = Allowed::LITERAL.bits() as u16;
        const NOT_VCC = 1 << 8;
        /// A scalar register whose number needs eight bits.
        const READ_ONLY = 1 << 9;
        /// The scalar register whose number means `off` in some places.
        const LOOKS_OFF = 1 << 10;
        const INLINE_FLOAT = 1 << 11;
        /// An inline code that stands for no constant.
        const MEANINGLESS = 1 << 12;
        /// The first of one or of two scalar registers that have a name.
        const SPECIAL_WORD = 1 << 13;
        const SPECIAL_PAIR = 1 << 14;
    }
}

/// By [`Operand::kind`] and [`Operand::number`].
static TRAITS: [[Traits; 256]; Operand::KINDS] = {
    use Operand::*;
    let mut all = [[Traits::empty(); 256]; Operand::KINDS];
    let mut index = 0;
    while index < 256 * Operand::KINDS {
        let number = index as u8;
        let operand =
            [Vgpr(number), Agpr(number), Sgpr(number), Inline(number), Literal(0), Off][index / 256];
        all[operand.kind()][operand.number() as usize] = Traits::work_out(operand);
        index += 1;
    }
    all
};

impl Traits {
    #[inline]
    pub fn of(operand: Operand) -> Traits {
        TRAITS[operand.kind()][usize::from(operand.number())]
    }

    /// The kinds of operand that a position does not allow.
    #[inline]
    pub fn outside(allowed: Allowed) -> Traits {
        Traits::from_bits_retain(allowed.complement().bits().into())
    }

    /// What makes an operand a special register in a position of this width.
    #[inline]
    pub fn special(dwords: u8) -> Traits {
        Traits::SPECIAL_WORD.only_if(dwords == 1) | Traits::SPECIAL_PAIR.only_if(dwords == 2)
    }

    #[inline]
    pub const fn only_if(self, holds: bool) -> Traits {
        Traits::from_bits_retain(self.bits() * holds as u16)
    }

    const fn work_out(operand: Operand) -> Traits {
        const fn is_special(first: u8, dwords: u8) -> bool {
            special_name(Register { file: RegisterFile::Scalar, first, dwords }).is_some()
        }
        let own = match operand {
            Operand::Sgpr(number) => (Traits::READ_ONLY.only_if(number >= 128))
                .union(Traits::LOOKS_OFF.only_if(number == 127))
                .union(Traits::SPECIAL_WORD.only_if(is_special(number, 1)))
                .union(Traits::SPECIAL_PAIR.only_if(is_special(number, 2))),
            Operand::Inline(_) if operand.value(ValueType::B32).is_none() => Traits::MEANINGLESS,
            Operand::Inline(code) => Traits::INLINE_FLOAT.only_if(code >= 240),
            _ => Traits::empty(),
        };
        let kind = Traits::from_bits_retain(1 << operand.kind());
        own.union(kind).union(Traits::NOT_VCC.only_if(!matches!(operand, Operand::VCC)))
    }
}
