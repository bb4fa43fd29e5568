//! Operands, their value types, and how constants are written in an instruction.

/// How an instruction reads or writes an operand. It decides the width and the meaning of constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    B16,
    B32,
    /// A 64-bit integer; a literal is zero-extended.
    B64,
    /// A signed 64-bit integer; a literal is sign-extended.
    I64,
    B96,
    B128,
    B256,
    B512,
    B1024,
    F16,
    F32,
    /// A literal is the high half.
    F64,
    V2I16,
    V2F16,
    V2F32,
    /// A matrix accumulator, in which a constant stands for each element.
    V4F64,
    /// One bit per lane, in scalar registers.
    Mask,
}

/// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi), in the order of their operand codes.
const INLINE_F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_F32: [u64; 9] = [
    0x3f00_0000,
    0xbf00_0000,
    0x3f80_0000,
    0xbf80_0000,
    0x4000_0000,
    0xc000_0000,
    0x4080_0000,
    0xc080_0000,
    0x3e22_f983,
];
const INLINE_F64: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc4_5f30_6dc9_c882,
];

impl ValueType {
    /// The number of registers that hold a value.
    #[inline]
    pub const fn dwords(self) -> u8 {
        match self {
            Self::B16 | Self::B32 | Self::F16 | Self::F32 | Self::V2I16 | Self::V2F16 => 1,
            Self::B64 | Self::I64 | Self::F64 | Self::V2F32 | Self::Mask => 2,
            Self::B96 => 3,
            Self::B128 => 4,
            Self::B256 | Self::V4F64 => 8,
            Self::B512 => 16,
            Self::B1024 => 32,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::V2F16 | Self::V2F32)
    }

    /// The bits that a constant supplies. A packed f32 operand gets only its low element from one.
    const fn constant_bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 => 16,
            Self::B64 | Self::I64 | Self::F64 | Self::V4F64 | Self::Mask => 64,
            _ => 32,
        }
    }

    const fn constant_mask(self) -> u64 {
        u64::MAX >> (64 - self.constant_bits())
    }

    const fn inline_floats(self) -> &'static [u64; 9] {
        match self {
            Self::F16 | Self::V2F16 => &INLINE_F16,
            Self::B64 | Self::I64 | Self::F64 | Self::V4F64 | Self::Mask => &INLINE_F64,
            _ => &INLINE_F32,
        }
    }
}

/// What stands in one operand position. A register tuple is named by its first register.
///
/// Make constants with [`Operand::constant`] and read them with [`Operand::value`]: what their bits mean
/// depends on the type of the position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Vgpr(u8),
    Agpr(u8),
    /// A scalar register by hardware number, special ones such as [`Operand::VCC`] included.
    Sgpr(u8),
    /// An inline constant by hardware code: 128 to 208 are integers, 240 to 248 floats.
    Inline(u8),
    /// The dword that follows the instruction.
    Literal(u32),
    /// An optional operand that is absent.
    Off,
}

impl Operand {
    pub const FLAT_SCRATCH: Self = Self::Sgpr(102);
    pub const VCC: Self = Self::Sgpr(106);
    pub const M0: Self = Self::Sgpr(124);
    pub const EXEC: Self = Self::Sgpr(126);
    pub const SHARED_BASE: Self = Self::Sgpr(235);
    pub const SHARED_LIMIT: Self = Self::Sgpr(236);
    pub const PRIVATE_BASE: Self = Self::Sgpr(237);
    pub const PRIVATE_LIMIT: Self = Self::Sgpr(238);
    pub const VCCZ: Self = Self::Sgpr(251);
    pub const EXECZ: Self = Self::Sgpr(252);
    pub const SCC: Self = Self::Sgpr(253);

    pub(crate) const KINDS: usize = Operand::Off.kind() + 1;

    /// For tables, in the order of the bits of [`Allowed`](crate::Allowed).
    #[inline]
    pub(crate) const fn kind(self) -> usize {
        match self {
            Self::Vgpr(_) => 0,
            Self::Agpr(_) => 1,
            Self::Sgpr(_) => 2,
            Self::Inline(_) => 3,
            Self::Literal(_) => 4,
            Self::Off => 5,
        }
    }

    /// A register's number or an inline constant's code, and otherwise 0.
    #[inline]
    pub(crate) const fn number(self) -> u8 {
        match self {
            Self::Vgpr(number) | Self::Agpr(number) | Self::Sgpr(number) | Self::Inline(number) => number,
            Self::Literal(_) | Self::Off => 0,
        }
    }

    /// The cheapest operand that supplies `bits` in a position of type `ty`, if one can. Bits beyond the
    /// type's width are ignored.
    pub fn constant(bits: u64, ty: ValueType) -> Option<Self> {
        if ty == ValueType::V2F32 && bits >> 32 != 0 {
            return None;
        }
        let bits = bits & ty.constant_mask();
        let unused = 64 - ty.constant_bits();
        match ((bits << unused) as i64) >> unused {
            integer @ 0..=64 => return Some(Self::Inline(128 + integer as u8)),
            integer @ -16..0 => return Some(Self::Inline((192 - integer) as u8)),
            _ => {}
        }
        if let Some(index) = ty.inline_floats().iter().position(|&float| float == bits) {
            return Some(Self::Inline(240 + index as u8));
        }
        match ty {
            ValueType::F64 => (bits as u32 == 0).then_some(Self::Literal((bits >> 32) as u32)),
            // Only where zero and sign extension agree, since the manuals leave some opcodes in doubt.
            _ if unused == 0 => (bits >> 31 == 0).then_some(Self::Literal(bits as u32)),
            _ => Some(Self::Literal(bits as u32)),
        }
    }

    /// The bits that a constant supplies in a position of type `ty`, zero-extended. `None` for a register.
    pub const fn value(self, ty: ValueType) -> Option<u64> {
        let bits = match (self, ty) {
            (Self::Inline(code @ 128..=192), _) => code as u64 - 128,
            (Self::Inline(code @ 193..=208), _) => (192 - code as i64) as u64,
            (Self::Inline(code @ 240..=248), _) => ty.inline_floats()[code as usize - 240],
            (Self::Literal(bits), ValueType::F64) => (bits as u64) << 32,
            (Self::Literal(bits), ValueType::I64) => bits as i32 as u64,
            (Self::Literal(bits), _) => bits as u64,
            _ => return None,
        };
        Some(bits & ty.constant_mask())
    }
}

/// Whether `bits` costs nothing in a position of type `ty`: no literal and no constant-bus slot.
pub fn is_inline_constant(bits: u64, ty: ValueType) -> bool {
    matches!(Operand::constant(bits, ty), Some(Operand::Inline(_)))
}
