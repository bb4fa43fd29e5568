//! Everything about an instruction that is not its op or an operand, packed in 64 bits.

macro_rules! fields {
    ($($(#[$doc:meta])* $field:ident $name:literal $shift:literal $width:literal $signed:literal;)*) => {
        /// A named bit field of [`Modifiers`]. Those from bit 32 to 52 overlap, as no instruction has two kinds.
        /// None has bits 24 to 31.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Field {
            $($(#[$doc])* $field,)*
        }

        impl Field {
            pub const ALL: &[Field] = &[$(Field::$field,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Field::$field => $name,)* }
            }

            /// The shift, the width and whether it is signed.
            const FORMS: &[(u8, u8, bool)] = &[$(($shift, $width, $signed),)*];
        }
    };
}

fields! {
    /// Negates a source, one bit each; for packed ops, its low element.
    Neg "neg" 0 3 false;
    /// Takes the absolute value of a source, one bit each.
    Abs "abs" 3 3 false;
    /// Saturates an integer result, or clamps a float to 0..1.
    Clamp "clamp" 6 1 false;
    /// Scales a float result: 1 doubles, 2 quadruples, 3 halves.
    Omod "omod" 7 2 false;
    /// Reads the high half of a source, one bit each; bit 3 writes the high half of the result.
    OpSel "op_sel" 9 4 false;
    /// As `OpSel`, for a packed op's high element. Usually all ones: see `Info::default_modifiers`.
    OpSelHi "op_sel_hi" 13 3 false;
    /// Negates the high element of a packed source, one bit each.
    NegHi "neg_hi" 16 3 false;
    /// SDWA: sign-extends the selected part of a source, one bit each.
    Sext "sext" 19 2 false;
    /// Cache scope, `glc` before gfx942. An atomic's own bit is part of its op instead.
    Sc0 "sc0" 21 1 false;
    /// Cache scope.
    Sc1 "sc1" 22 1 false;
    /// Non-temporal, `slc` before gfx942.
    Nt "nt" 23 1 false;
    /// A byte offset, within `Format::offset_range`.
    Offset "offset" 32 21 true;
    /// The first offset of a two-address LDS access, in elements.
    Offset0 "offset0" 32 8 false;
    /// The second offset of a two-address LDS access, in elements.
    Offset1 "offset1" 40 8 false;
    /// The immediate of SOPK and SOPP, unsigned; `Inst::simm16` reads it signed.
    Imm16 "imm16" 32 16 false;
    /// SDWA: the part written. 0 to 3 are bytes, 4 and 5 words, 6 the dword.
    DstSel "dst_sel" 53 3 false;
    /// SDWA: the other bits are zeroed (0), sign-extended (1) or kept (2).
    DstUnused "dst_unused" 56 2 false;
    /// SDWA: the part of the first source that is read.
    Src0Sel "src0_sel" 58 3 false;
    /// SDWA: the part of the second source that is read.
    Src1Sel "src1_sel" 61 3 false;
    /// DPP: which lane each lane reads.
    DppCtrl "dpp_ctrl" 32 9 false;
    /// DPP: the rows of 16 lanes that are written.
    RowMask "row_mask" 41 4 false;
    /// DPP: the banks of 4 lanes in each row that are written.
    BankMask "bank_mask" 45 4 false;
    /// DPP: a missing source lane reads 0 rather than disabling the write.
    BoundCtrl "bound_ctrl" 49 1 false;
    /// A dot product of pairs reads the low half for its high element, one bit for each factor: `op_sel_hi` inverted.
    LowForHigh "low_for_high" 50 2 false;
    /// Matrix: each run of `2^cbsz` blocks shares one A.
    Cbsz "cbsz" 32 3 false;
    /// Matrix: the block of each run whose A that is.
    Abid "abid" 35 4 false;
    /// Matrix: which lanes B is read from. For `f64` on gfx942 it negates A, B and C instead, one bit each.
    Blgp "blgp" 39 3 false;
}

impl Field {
    #[inline]
    pub const fn shift(self) -> u32 {
        Field::FORMS[self as usize].0 as u32
    }

    #[inline]
    pub const fn width(self) -> u32 {
        Field::FORMS[self as usize].1 as u32
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        Field::FORMS[self as usize].2
    }

    /// The field's bits within [`Modifiers`].
    #[inline]
    pub const fn mask(self) -> u64 {
        ((1 << self.width()) - 1) << self.shift()
    }
}

/// A set of fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fields(u32);

impl Fields {
    pub const NONE: Fields = Fields(0);

    #[inline]
    pub const fn with(mut self, fields: &[Field]) -> Fields {
        let mut index = 0;
        while index < fields.len() {
            self.0 |= 1 << fields[index] as u32;
            index += 1;
        }
        self
    }

    pub const fn without(self, field: Field) -> Fields {
        Fields(self.0 & !(1 << field as u32))
    }

    pub const fn contains(self, field: Field) -> bool {
        self.0 >> field as u32 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Field> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let field = Field::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(*field)
        })
    }
}

/// The values of an instruction's [`Field`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers(pub u64);

impl Modifiers {
    pub const NONE: Modifiers = Modifiers(0);

    #[inline]
    pub const fn get(self, field: Field) -> i32 {
        let top = self.0 << (64 - field.shift() - field.width());
        let unused = 64 - field.width();
        if field.is_signed() { (top as i64 >> unused) as i32 } else { (top >> unused) as i32 }
    }

    /// Whether the field is not zero.
    #[inline]
    pub const fn has(self, field: Field) -> bool {
        self.0 & field.mask() != 0
    }

    /// One bit of a field that has a bit per source.
    #[inline]
    pub const fn bit(self, field: Field, index: usize) -> bool {
        self.get(field) >> index & 1 != 0
    }

    /// Sets the field to the low bits of `value`.
    #[must_use]
    #[inline]
    pub const fn with(self, field: Field, value: i32) -> Modifiers {
        Modifiers(self.0 & !field.mask() | (value as u64) << field.shift() & field.mask())
    }
}
