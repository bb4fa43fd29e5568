//! Where each format keeps its opcode, operands and modifiers. The encoder and the decoder both read this.

use crate::Field::*;
use crate::Slot::*;
use crate::traits::Traits;
use crate::{Encoding, Field, Format, HazardClass, Info, Slot};

/// A run of bits in an instruction, given as shift and width. The first dword is the low half.
#[derive(Clone, Copy)]
pub(crate) struct Bits(pub u8, pub u8);

impl Bits {
    #[inline]
    pub fn get(self, word: u64) -> u64 {
        word >> self.0 & ((1 << self.1) - 1)
    }

    #[inline]
    pub fn put(self, value: u64) -> u64 {
        (value & ((1 << self.1) - 1)) << self.0
    }
}

/// How an operand is written. An operand's *code* is its hardware number, from 256 up for vector registers.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// Its code.
    Code(Bits),
    /// Its code, or 127 for `off`.
    CodeOrOff(Bits),
    /// Its code, divided by the given alignment.
    Aligned(Bits, u8),
    /// Its number within the register file that the position asks for, in the byte at this shift.
    Number(u8),
    /// A vector register's number at the first shift; the bit at the second says whether there is one.
    Optional(u8, u8),
    /// Its code's low byte at the first shift; the bit at the second says that it is no vector register.
    Sdwa(u8, u8),
    /// A matrix instruction's A or B: its code at the first shift; the bit at the second says that it is an AGPR.
    Factor(u8, u8),
    /// The mask that an SDWA compare writes: zero for vcc.
    SdwaMask,
    /// The register offset of a scalar load, which shares its bits with the immediate.
    SmemOffset,
    /// Nowhere: it must be vcc.
    AlwaysVcc,
    /// In the dword that follows.
    Trailing,
}

/// What a layout has for one operand: its place, and what follows from that.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// `None` for a tied source.
    pub place: Option<Place>,
    /// The operands that do not fit.
    pub refuses: Traits,
    /// Where the low bits of the operand's code go as they are. It may have no width.
    pub code: Bits,
    /// The operands that set other bits than those and a literal's.
    pub irregular: Traits,
}

impl Room {
    const NO_BITS: Bits = Bits(0, 0);
    const TIED: Room =
        Room { place: None, refuses: Traits::empty(), code: Room::NO_BITS, irregular: Traits::empty() };

    const fn new(slot: Slot, place: Place) -> Room {
        let refuses = match place {
            Place::Code(bits) => Traits::READ_ONLY.only_if(bits.1 < 8),
            Place::CodeOrOff(bits) => Traits::READ_ONLY.only_if(bits.1 < 8).union(Traits::LOOKS_OFF),
            Place::Aligned(..) | Place::SmemOffset => Traits::READ_ONLY,
            Place::Number(_) => Traits::SGPR.union(Traits::INLINE).only_if(!matches!(slot, Destination)),
            Place::AlwaysVcc => Traits::NOT_VCC,
            _ => Traits::empty(),
        };
        let (code, irregular) = match place {
            Place::Code(bits) | Place::CodeOrOff(bits) => (bits, Traits::AGPR),
            Place::Number(shift) => (Bits(shift, 8), Traits::AGPR),
            Place::Factor(shift, _) => (Bits(shift, 9), Traits::AGPR),
            Place::AlwaysVcc | Place::Trailing => (Room::NO_BITS, Traits::empty()),
            _ => (Room::NO_BITS, Traits::ANY_KIND),
        };
        Room { place: Some(place), refuses: refuses.union(Traits::MEANINGLESS), code, irregular }
    }
}

pub(crate) struct Layout {
    /// The bits that identify the format and encoding.
    pub prefix: u64,
    pub opcode: Bits,
    /// By [`Slot::number`].
    rooms: [Room; Slot::COUNT],
    /// Each field's place, and the bit of the field that starts there.
    pub fields: &'static [(Field, u8, Bits)],
    /// The bit that turns the data and result into accumulation registers.
    pub accumulation: Option<u8>,
}

impl Layout {
    /// Bits that are set whatever the operands: the prefix, the opcode and those that the op implies.
    #[inline]
    pub fn fixed_bits(&self, info: &Info, encoding: Encoding) -> u64 {
        let base = if encoding == Encoding::E64 { e64_opcode_base(info.format) } else { 0 };
        // VOP3P's `op_sel_hi` is one for the sources that it does not apply to.
        let implied = match info.format {
            Format::Vop3p if info.hazard == HazardClass::Dot || info.sources().len() == 1 => {
                3 << 59 | 1 << 14
            }
            Format::Vop3p if info.sources().len() == 2 => 1 << 14,
            _ if info.is_returning_atomic() => RETURNS_OLD_VALUE,
            _ => 0,
        };
        self.prefix | self.opcode.put((base + info.opcode).into()) | implied
    }

    /// The bit that makes the operand in a place an accumulation register.
    #[inline]
    pub fn accumulation_bit(&self, place: Place) -> Option<u8> {
        if let Place::Factor(_, bit) = place { Some(bit) } else { self.accumulation }
    }

    #[inline]
    pub fn room(&self, slot: Slot) -> &Room {
        &self.rooms[slot.number()]
    }
}

/// The rooms of all the slots, given the places of those that have bits in the first two dwords.
const fn rooms(encoded: &[(Slot, Place)]) -> [Room; Slot::COUNT] {
    let mut all = [Room::new(Vcc, Place::AlwaysVcc); Slot::COUNT];
    (all[Tied(0).number()], all[Constant.number()]) = (Room::TIED, Room::new(Constant, Place::Trailing));
    let mut index = 0;
    while index < encoded.len() {
        let (slot, place) = encoded[index];
        all[slot.number()] = Room::new(slot, place);
        index += 1;
    }
    all
}

pub(crate) const LITERAL_CODE: u64 = 255;
pub(crate) const SDWA_CODE: u64 = 0xf9;
pub(crate) const DPP_CODE: u64 = 0xfa;
pub(crate) const OFF_CODE: u64 = 127;
pub(crate) const SMEM_HAS_IMMEDIATE: u64 = 1 << 17;
pub(crate) const SMEM_HAS_BOTH: u64 = 1 << 14;
pub(crate) const SMEM_SECOND_OFFSET: Bits = Bits(57, 7);
pub(crate) const RETURNS_OLD_VALUE: u64 = 1 << 16;

/// What the 64-bit encoding adds to the opcode of each format that has a 32-bit one.
pub(crate) const fn e64_opcode_base(format: Format) -> u16 {
    match format {
        Format::Vop2 => 0x100,
        Format::Vop1 => 0x140,
        _ => 0,
    }
}

const fn code(shift: u8, width: u8) -> Place {
    Place::Code(Bits(shift, width))
}

const fn whole(field: Field, shift: u8) -> (Field, u8, Bits) {
    (field, 0, Bits(shift, field.width() as u8))
}

const fn bit(field: Field, index: u8, shift: u8) -> (Field, u8, Bits) {
    (field, index, Bits(shift, 1))
}

const fn plain(prefix: u64, opcode: Bits, operands: &'static [(Slot, Place)]) -> Layout {
    Layout { prefix, opcode, rooms: rooms(operands), fields: &[], accumulation: None }
}

const SCALAR: &[(Slot, Place)] = &[(Destination, code(16, 7)), (Source0, code(0, 8)), (Source1, code(8, 8))];
const SOP1: Layout = plain(0xbe80_0000, Bits(8, 8), SCALAR);
const SOP2: Layout = plain(0x8000_0000, Bits(23, 7), SCALAR);
const SOPC: Layout = Layout { fields: &[(Imm16, 0, Bits(8, 4))], ..plain(0xbf00_0000, Bits(16, 7), SCALAR) };
const SOPP: Layout = Layout { fields: &[whole(Imm16, 0)], ..plain(0xbf80_0000, Bits(16, 7), &[]) };
const SOPK: Layout = Layout {
    fields: SOPP.fields,
    ..plain(0xb000_0000, Bits(23, 5), &[(Destination, code(16, 7)), (Source0, code(16, 7))])
};
const SMEM: Layout = Layout {
    fields: &[whole(Offset, 32)],
    ..plain(
        0xc000_0000,
        Bits(18, 8),
        &[
            (Destination, code(6, 7)),
            (Base, Place::Aligned(Bits(0, 6), 2)),
            (ScalarOffset, Place::SmemOffset),
        ],
    )
};

const E32: &[(Slot, Place)] =
    &[(Source0, code(0, 9)), (Destination, Place::Number(17)), (Source1, Place::Number(9))];
const VOP1: Layout = plain(0x7e00_0000, Bits(9, 8), E32);
const VOP2: Layout = plain(0, Bits(25, 6), E32);
const VOPC: Layout = plain(0x7c00_0000, Bits(17, 8), E32);

const fn sdwa(short: Layout) -> Layout {
    Layout {
        prefix: short.prefix | SDWA_CODE,
        rooms: rooms(&[
            (Destination, Place::Number(17)),
            (Source0, Place::Sdwa(32, 55)),
            (Source1, Place::Sdwa(9, 63)),
        ]),
        fields: const {
            &[
                whole(DstSel, 40),
                whole(DstUnused, 43),
                whole(Clamp, 45),
                whole(Omod, 46),
                whole(Src0Sel, 48),
                bit(Sext, 0, 51),
                bit(Neg, 0, 52),
                bit(Abs, 0, 53),
                whole(Src1Sel, 56),
                bit(Sext, 1, 59),
                bit(Neg, 1, 60),
                bit(Abs, 1, 61),
            ]
        },
        ..short
    }
}

const VOPC_SDWA: Layout = Layout {
    rooms: rooms(&[
        (MaskOut, Place::SdwaMask),
        (Source0, Place::Sdwa(32, 55)),
        (Source1, Place::Sdwa(9, 63)),
    ]),
    ..sdwa(VOPC)
};

const fn dpp(short: Layout) -> Layout {
    Layout {
        prefix: short.prefix | DPP_CODE,
        rooms: rooms(&[
            (Destination, Place::Number(17)),
            (Source0, Place::Number(32)),
            (Source1, Place::Number(9)),
        ]),
        fields: const {
            &[
                whole(DppCtrl, 40),
                whole(BoundCtrl, 51),
                bit(Neg, 0, 52),
                bit(Abs, 0, 53),
                bit(Neg, 1, 54),
                bit(Abs, 1, 55),
                whole(BankMask, 56),
                whole(RowMask, 60),
            ]
        },
        ..short
    }
}

const E64: &[(Slot, Place)] = &[
    (Destination, Place::Number(0)),
    (Source0, code(32, 9)),
    (Source1, code(41, 9)),
    (Source2, code(50, 9)),
    (MaskIn, code(50, 9)),
    (MaskOut, code(8, 7)),
];
const VOP3: Layout = Layout {
    fields: &[whole(Abs, 8), whole(OpSel, 11), whole(Clamp, 15), whole(Omod, 59), whole(Neg, 61)],
    ..plain(0xd000_0000, Bits(16, 10), E64)
};
const VOPC_E64: Layout =
    Layout { rooms: rooms(&[(MaskOut, code(0, 8)), (Source0, code(32, 9)), (Source1, code(41, 9))]), ..VOP3 };
const VOP3P: Layout = Layout {
    fields: &[
        whole(NegHi, 8),
        whole(Abs, 8),
        (OpSel, 0, Bits(11, 3)),
        bit(OpSelHi, 2, 14),
        whole(Clamp, 15),
        (OpSelHi, 0, Bits(59, 2)),
        whole(LowForHigh, 59),
        whole(Neg, 61),
    ],
    ..plain(0xd380_0000, Bits(16, 7), E64)
};
const MATRIX: Layout = Layout {
    rooms: rooms(&[
        (Destination, Place::Number(0)),
        (Source0, Place::Factor(32, 59)),
        (Source1, Place::Factor(41, 60)),
        (Source2, code(50, 9)),
    ]),
    fields: &[whole(Cbsz, 8), whole(Abid, 11), whole(Blgp, 61)],
    accumulation: Some(15),
    ..VOP3P
};

const DS: Layout = Layout {
    prefix: 0xd800_0000,
    opcode: Bits(17, 8),
    rooms: rooms(&[
        (Destination, Place::Number(56)),
        (Address, Place::Number(32)),
        (Data0, Place::Number(40)),
        (Data1, Place::Number(48)),
    ]),
    fields: &[(Offset, 0, Bits(0, 16)), whole(Offset0, 0), whole(Offset1, 8)],
    accumulation: Some(25),
};
const FLAT: Layout = Layout {
    prefix: 0xdc00_0000,
    opcode: Bits(18, 7),
    rooms: rooms(&[
        (Destination, Place::Number(56)),
        (Address, Place::Number(32)),
        (Data0, Place::Number(40)),
        (Base, Place::CodeOrOff(Bits(48, 7))),
    ]),
    fields: &[(Offset, 0, Bits(0, 13)), whole(Sc0, 16), whole(Nt, 17), whole(Sc1, 25)],
    accumulation: Some(55),
};
const GLOBAL: Layout = Layout { prefix: 0xdc00_8000, ..FLAT };
const SCRATCH: Layout = Layout {
    prefix: 0xdc00_4000,
    rooms: rooms(&[
        (Destination, Place::Number(56)),
        (Address, Place::Optional(32, 13)),
        (Data0, Place::Number(40)),
        (Base, Place::CodeOrOff(Bits(48, 7))),
    ]),
    ..FLAT
};
const MUBUF: Layout = Layout {
    prefix: 0xe000_0000,
    opcode: Bits(18, 7),
    rooms: rooms(&[
        (Destination, Place::Number(40)),
        (Data0, Place::Number(40)),
        (Address, Place::Optional(32, 12)),
        (Base, Place::Aligned(Bits(48, 5), 4)),
        (ScalarOffset, code(56, 8)),
    ]),
    fields: &[(Offset, 0, Bits(0, 12)), whole(Sc0, 14), whole(Sc1, 15), whole(Nt, 17)],
    accumulation: Some(55),
};

#[inline]
pub(crate) fn layout(format: Format, encoding: Encoding) -> &'static Layout {
    // In the order of `Encoding`.
    let by_encoding: &[&Layout; 5] = match format {
        Format::Sop1 => &[&SOP1; 5],
        Format::Sop2 => &[&SOP2; 5],
        Format::Sopk => &[&SOPK; 5],
        Format::Sopc => &[&SOPC; 5],
        Format::Sopp => &[&SOPP; 5],
        Format::Smem => &[&SMEM; 5],
        Format::Vop1 => const { &[&VOP3, &VOP1, &VOP3, &sdwa(VOP1), &dpp(VOP1)] },
        Format::Vop2 => const { &[&VOP3, &VOP2, &VOP3, &sdwa(VOP2), &dpp(VOP2)] },
        Format::Vopc => &[&VOPC_E64, &VOPC, &VOPC_E64, &VOPC_SDWA, &VOPC_E64],
        Format::Vop3 => &[&VOP3; 5],
        Format::Vop3p => &[&VOP3P; 5],
        Format::Matrix => &[&MATRIX; 5],
        Format::Ds => &[&DS; 5],
        Format::Flat => &[&FLAT; 5],
        Format::Global => &[&GLOBAL; 5],
        Format::Scratch => &[&SCRATCH; 5],
        Format::Mubuf => &[&MUBUF; 5],
    };
    by_encoding[encoding as usize]
}
