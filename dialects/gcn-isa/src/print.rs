//! Instructions as text that LLVM's assembler reads back to the same bytes.

use std::fmt::{self, Display, Formatter};

use crate::{
    Chip, Chips, Effects, Encoding, Field, Format, HazardClass, Inst, Op, Operand, OperandInfo, Register,
    RegisterFile, Shape, Slot, ValueType, Wait, is_inline_constant,
};

/// The name of a scalar register outside s0 to s101.
pub(crate) const fn special_name(register: Register) -> Option<&'static str> {
    Some(match (register.first, register.dwords) {
        (102, 2) => "flat_scratch",
        (102, 1) => "flat_scratch_lo",
        (103, 1) => "flat_scratch_hi",
        (104, 2) => "xnack_mask",
        (104, 1) => "xnack_mask_lo",
        (105, 1) => "xnack_mask_hi",
        (106, 2) => "vcc",
        (106, 1) => "vcc_lo",
        (107, 1) => "vcc_hi",
        (124, 1) => "m0",
        (126, 2) => "exec",
        (126, 1) => "exec_lo",
        (127, 1) => "exec_hi",
        (235, 1 | 2) => "src_shared_base",
        (236, 1 | 2) => "src_shared_limit",
        (237, 1 | 2) => "src_private_base",
        (238, 1 | 2) => "src_private_limit",
        (251, 1) => "src_vccz",
        (252, 1) => "src_execz",
        (253, 1) => "src_scc",
        _ => return None,
    })
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let prefix = match (self.file, special_name(*self)) {
            (RegisterFile::Scalar, Some(name)) => return f.write_str(name),
            (RegisterFile::Scalar, None) => 's',
            (RegisterFile::Vector, _) => 'v',
            (RegisterFile::Accumulation, _) => 'a',
        };
        match self.dwords {
            1 => write!(f, "{prefix}{}", self.first),
            _ => write!(f, "{prefix}[{}:{}]", self.first, self.end() - 1),
        }
    }
}

/// The value of [`Field::DppCtrl`].
pub(crate) enum DppControl {
    QuadPermute(i32),
    Named(&'static str, Option<i32>),
}

impl DppControl {
    pub fn new(bits: i32) -> Option<DppControl> {
        let (name, amount) = match bits {
            0..=0xff => return Some(DppControl::QuadPermute(bits)),
            0x101..=0x10f => ("row_shl", Some(bits & 15)),
            0x111..=0x11f => ("row_shr", Some(bits & 15)),
            0x121..=0x12f => ("row_ror", Some(bits & 15)),
            0x130 => ("wave_shl", Some(1)),
            0x134 => ("wave_rol", Some(1)),
            0x138 => ("wave_shr", Some(1)),
            0x13c => ("wave_ror", Some(1)),
            0x140 => ("row_mirror", None),
            0x141 => ("row_half_mirror", None),
            0x142 => ("row_bcast", Some(15)),
            0x143 => ("row_bcast", Some(31)),
            _ => return None,
        };
        Some(DppControl::Named(name, amount))
    }
}

/// An instruction in the syntax of one chip.
pub struct Text<'a> {
    inst: &'a Inst,
    chip: &'a Chip,
}

impl Inst {
    pub fn text<'a>(&'a self, chip: &'a Chip) -> Text<'a> {
        Text { inst: self, chip }
    }
}

/// In gfx942's syntax. Older chips only name the cache bits differently: see [`Inst::text`].
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.text(&Chip::GFX942).fmt(f)
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let inst = self.inst;
        let info = inst.info();
        self.mnemonic(f)?;
        f.write_str(match inst.encoding {
            Encoding::E32 if info.has_encoding(Encoding::E64) => "_e32",
            Encoding::E64 if info.has_encoding(Encoding::E32) => "_e64",
            Encoding::Sdwa => "_sdwa",
            Encoding::Dpp => "_dpp",
            _ => "",
        })?;
        let mut separator = " ";
        let mut separate = |f: &mut Formatter| f.write_str(std::mem::replace(&mut separator, ", "));
        let immediate_is_first = info.hazard == HazardClass::SetRegister;
        if immediate_is_first {
            separate(f)?;
            self.immediate(f)?;
        }
        for (index, (&operand, position)) in inst.operands().enumerate() {
            if !matches!(position.slot, Slot::Tied(_) | Slot::Vcc) {
                separate(f)?;
                self.operand(f, index, operand, position)?;
            }
        }
        if info.fields.contains(Field::Imm16) && !immediate_is_first {
            separate(f)?;
            self.immediate(f)?;
        }
        match info.format {
            Format::Smem | Format::Ds | Format::Flat | Format::Global | Format::Scratch | Format::Mubuf => {
                self.memory_modifiers(f)
            }
            Format::Matrix => self.matrix_modifiers(f),
            _ => self.vector_modifiers(f),
        }
    }
}

impl Text<'_> {
    fn mnemonic(&self, f: &mut Formatter) -> fmt::Result {
        let (name, info) = (self.inst.op.mnemonic(), self.inst.info());
        if info.format != Format::Matrix || self.chip.id == Chips::GFX942 || info.chips == Chips::GFX90A {
            return f.write_str(name);
        }
        // gfx90a leaves out the number of blocks, and has no underscore before the input type.
        let mut words = name.split('_');
        let input = words.next_back().unwrap_or_default();
        write!(f, "{}{input}", words.take(4).collect::<Vec<_>>().join("_"))
    }

    fn matrix_modifiers(&self, f: &mut Formatter) -> fmt::Result {
        let modifiers = self.inst.modifiers;
        let negates = self.chip.id == Chips::GFX942 && self.inst.info().shape.is_some_and(Shape::is_double);
        for field in self.inst.info().fields.iter().filter(|&field| modifiers.has(field)) {
            let bits = modifiers.get(field);
            if field == Field::Blgp && negates {
                write!(f, " neg:[{},{},{}]", bits & 1, bits >> 1 & 1, bits >> 2)?;
            } else {
                write!(f, " {}:{bits}", field.name())?;
            }
        }
        Ok(())
    }

    fn operand(
        &self,
        f: &mut Formatter,
        index: usize,
        operand: Operand,
        position: &OperandInfo,
    ) -> fmt::Result {
        let (info, modifiers) = (self.inst.info(), self.inst.modifiers);
        let source = index.checked_sub(info.destinations().len()).filter(|&source| source < 3);
        let has = |field| source.is_some_and(|source| modifiers.bit(field, source));
        let register = Register::of(operand, position.dwords_if(self.inst.address_is_offset()));
        // A packed op lists its negations at the end.
        let is_negated = has(Field::Neg) && !info.fields.contains(Field::NegHi);
        let (open, close) = match (is_negated, has(Field::Abs)) {
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if register.is_some() => ("-", ""),
            (true, false) => ("neg(", ")"),
            (false, false) if has(Field::Sext) => ("sext(", ")"),
            (false, false) => ("", ""),
        };
        f.write_str(open)?;
        match (register, operand) {
            (Some(register), _) => register.fmt(f)?,
            (_, Operand::Off) if info.format == Format::Smem => {
                let offset = modifiers.get(Field::Offset);
                write!(f, "{}{:#x}", if offset < 0 { "-" } else { "" }, offset.abs())?;
            }
            (_, Operand::Off) => f.write_str("off")?,
            _ => constant(f, operand, position)?,
        }
        f.write_str(close)
    }

    fn immediate(&self, f: &mut Formatter) -> fmt::Result {
        let info = self.inst.info();
        let bits = self.inst.modifiers.get(Field::Imm16);
        match info.hazard {
            HazardClass::SetRegister | HazardClass::GetRegister => {
                write!(f, "hwreg({}, {}, {})", bits & 63, bits >> 6 & 31, (bits >> 11) + 1)
            }
            _ if self.inst.op == Op::SWaitcnt => wait(f, bits as u16),
            _ if info.effects.contains(Effects::BRANCH) => self.inst.simm16().fmt(f),
            _ if info.format == Format::Sopk => write!(f, "{bits:#x}"),
            _ => bits.fmt(f),
        }
    }

    fn memory_modifiers(&self, f: &mut Formatter) -> fmt::Result {
        let (inst, info) = (self.inst, self.inst.info());
        if info.format == Format::Mubuf && inst.source(Slot::Address) != Operand::Off {
            f.write_str(" offen")?;
        }
        if info.format == Format::Smem && inst.source(Slot::ScalarOffset) == Operand::Off {
            return Ok(());
        }
        for field in [Field::Offset, Field::Offset0, Field::Offset1] {
            if info.fields.contains(field) && inst.modifiers.has(field) {
                write!(f, " {}:{}", field.name(), inst.modifiers.get(field))?;
            }
        }
        for (field, name) in [Field::Sc0, Field::Nt, Field::Sc1].into_iter().zip(self.chip.cache_bit_names) {
            if inst.modifiers.has(field) || field == Field::Sc0 && info.is_returning_atomic() {
                write!(f, " {}", name.unwrap_or(field.name()))?;
            }
        }
        Ok(())
    }

    fn vector_modifiers(&self, f: &mut Formatter) -> fmt::Result {
        let (info, modifiers) = (self.inst.info(), self.inst.modifiers);
        let lists = [
            (Field::OpSel, Field::OpSel, "op_sel"),
            (Field::LowForHigh, Field::LowForHigh, "op_sel_hi"),
            (Field::OpSelHi, Field::OpSelHi, "op_sel_hi"),
            (Field::NegHi, Field::Neg, "neg_lo"),
            (Field::NegHi, Field::NegHi, "neg_hi"),
        ];
        for (required, field, name) in lists {
            if info.fields.contains(required) && modifiers.get(field) != info.default_modifiers.get(field) {
                let bit = |index| u8::from(modifiers.bit(field, index) != (field == Field::LowForHigh));
                write!(f, " {name}:[{}", bit(0))?;
                let destination = (info.format == Format::Vop3).then_some(3);
                for index in (1..info.sources().len().min(3)).chain(destination) {
                    write!(f, ",{}", bit(index))?;
                }
                f.write_str("]")?;
            }
        }
        if modifiers.has(Field::Clamp) {
            f.write_str(" clamp")?;
        }
        f.write_str(["", " mul:2", " mul:4", " div:2"][modifiers.get(Field::Omod) as usize])?;
        match self.inst.encoding {
            Encoding::Sdwa => self.sdwa_modifiers(f),
            Encoding::Dpp => self.dpp_modifiers(f),
            _ => Ok(()),
        }
    }

    fn sdwa_modifiers(&self, f: &mut Formatter) -> fmt::Result {
        const PARTS: &[&str] = &["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
        const UNUSED: &[&str] = &["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
        let fields = self.inst.info().fields_in(Encoding::Sdwa);
        let choices = [
            (Field::DstSel, PARTS),
            (Field::DstUnused, UNUSED),
            (Field::Src0Sel, PARTS),
            (Field::Src1Sel, PARTS),
        ];
        for (field, names) in choices.into_iter().filter(|choice| fields.contains(choice.0)) {
            let name = names.get(self.inst.modifiers.get(field) as usize).unwrap_or(&"RESERVED");
            write!(f, " {}:{name}", field.name())?;
        }
        Ok(())
    }

    fn dpp_modifiers(&self, f: &mut Formatter) -> fmt::Result {
        let get = |field| self.inst.modifiers.get(field);
        match DppControl::new(get(Field::DppCtrl)) {
            Some(DppControl::QuadPermute(lanes)) => {
                write!(f, " quad_perm:[{},{},{},{}]", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6)?;
            }
            Some(DppControl::Named(name, Some(amount))) => write!(f, " {name}:{amount}")?,
            Some(DppControl::Named(name, None)) => write!(f, " {name}")?,
            None => write!(f, " dpp_ctrl:{:#x}", get(Field::DppCtrl))?,
        }
        write!(f, " row_mask:{:#x} bank_mask:{:#x}", get(Field::RowMask), get(Field::BankMask))?;
        f.write_str(if get(Field::BoundCtrl) != 0 { " bound_ctrl:1" } else { "" })
    }
}

fn constant(f: &mut Formatter, operand: Operand, position: &OperandInfo) -> fmt::Result {
    const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
    let is_wide =
        position.dwords() == 2 && position.ty != ValueType::V2F32 || position.ty == ValueType::V4F64;
    match (operand, operand.value(position.ty)) {
        (Operand::Inline(248), _) if is_wide => f.write_str("0.15915494309189532"),
        (Operand::Inline(code @ 240..=248), _) => f.write_str(FLOATS[usize::from(code - 240)]),
        (Operand::Literal(bits), Some(value)) => {
            // Left to itself, the assembler would turn such a number into an inline constant.
            let looks_inline =
                is_inline_constant(value, position.ty) || is_inline_constant(bits.into(), ValueType::B32);
            if looks_inline && position.slot != Slot::Constant {
                write!(f, "lit({bits:#x})")
            } else {
                write!(f, "{bits:#x}")
            }
        }
        _ => operand.value(ValueType::I64).map_or(Ok(()), |integer| (integer as i64).fmt(f)),
    }
}

fn wait(f: &mut Formatter, bits: u16) -> fmt::Result {
    let wait = Wait::from_immediate(bits);
    if wait == Wait::NONE || wait.immediate() != bits {
        return write!(f, "{bits:#x}");
    }
    let none = Wait::NONE;
    let counters =
        [("vmcnt", wait.vm, none.vm), ("expcnt", wait.exp, none.exp), ("lgkmcnt", wait.lgkm, none.lgkm)];
    let mut separator = "";
    for (name, count, _) in counters.into_iter().filter(|(_, count, none)| count != none) {
        write!(f, "{}{name}({count})", std::mem::replace(&mut separator, " "))?;
    }
    Ok(())
}
