//! The vocabulary in which the table is written: a constructor per family, then what sets a row apart.

use crate::Field::*;
use crate::ValueType::{self, *};
use crate::{
    Allowed, Chips, Counters, Effects, Element, Encoding, Field, Fields, Format, HazardClass, Implicit, Info,
    Latency, Modifiers, Op, OperandInfo, Shape, Slot, Unit,
};

const SCALAR_SOURCE: Allowed = Allowed::SGPR.union(Allowed::INLINE).union(Allowed::LITERAL);
pub(crate) const SCALAR_OR_INLINE: Allowed = Allowed::SGPR.union(Allowed::INLINE);
const VECTOR_SOURCE: Allowed = SCALAR_OR_INLINE.union(Allowed::VGPR);
const VECTOR_DATA: Allowed = Allowed::VGPR.union(Allowed::AGPR);
const SOURCES: [Slot; 3] = [Slot::Source0, Slot::Source1, Slot::Source2];

pub(crate) const LOAD: Effects = Effects::LOAD;
pub(crate) const STORE: Effects = Effects::STORE;
pub(crate) const ATOMIC: Effects = LOAD.union(STORE);

const fn row(format: Format, opcode: u16) -> Info {
    let (latency, counters) = match format.unit() {
        Unit::Scalar | Unit::Vector => (Latency::Simple, Counters::empty()),
        Unit::ScalarMemory => (Latency::ScalarMemory, Counters::LGKM),
        Unit::Lds => (Latency::Lds, Counters::LGKM),
        Unit::VectorMemory if matches!(format, Format::Flat) => (Latency::VectorMemory, Counters::all()),
        Unit::VectorMemory => (Latency::VectorMemory, Counters::VM),
    };
    let is_scalar = matches!(format.unit(), Unit::Scalar | Unit::ScalarMemory);
    Info {
        name: "",
        format,
        opcode,
        chips: Chips::all(),
        operands: [OperandInfo { ty: B32, allowed: Allowed::OFF, slot: Slot::Destination }; 5],
        destination_count: 0,
        operand_count: 0,
        slots: 0,
        reads: if is_scalar { Implicit::empty() } else { Implicit::EXEC },
        writes: Implicit::empty(),
        early_clobber: false,
        swapped: None,
        effects: Effects::empty(),
        counters,
        latency,
        hazard: HazardClass::Plain,
        shape: None,
        fields: Fields::NONE,
        default_modifiers: Modifiers::NONE,
        encodings: 1 << Encoding::Fixed as u8,
    }
}

const fn scalar(format: Format, opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    let mut info = row(format, opcode).results(destinations, Allowed::SGPR);
    let mut index = 0;
    while index < sources.len() {
        info = info.source(sources[index], SCALAR_SOURCE, SOURCES[index]);
        index += 1;
    }
    info
}

pub(crate) const fn sop1(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    scalar(Format::Sop1, opcode, destinations, sources)
}

pub(crate) const fn sop2(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    scalar(Format::Sop2, opcode, destinations, sources)
}

pub(crate) const fn sopc(opcode: u16, sources: &[ValueType]) -> Info {
    scalar(Format::Sopc, opcode, &[], sources)
}

pub(crate) const fn sopk(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    let info = scalar(Format::Sopk, opcode, destinations, sources).fields(&[Imm16]);
    if sources.is_empty() { info } else { info.only(0, Allowed::SGPR) }
}

pub(crate) const fn sopp(opcode: u16) -> Info {
    row(Format::Sopp, opcode).effects(Effects::OTHER)
}

pub(crate) const fn branch(opcode: u16) -> Info {
    row(Format::Sopp, opcode).fields(&[Imm16]).effects(Effects::BRANCH).latency(Latency::Branch)
}

/// A scalar memory op with no address.
pub(crate) const fn smem(opcode: u16, destinations: &[ValueType]) -> Info {
    row(Format::Smem, opcode).results(destinations, Allowed::SGPR).effects(Effects::OTHER)
}

/// A replayed scalar load must find its address intact, hence the early clobber.
pub(crate) const fn scalar_load(opcode: u16, ty: ValueType) -> Info {
    row(Format::Smem, opcode)
        .results(&[ty], Allowed::SGPR)
        .source(B64, Allowed::SGPR, Slot::Base)
        .source(B32, Allowed::SGPR.union(Allowed::OFF), Slot::ScalarOffset)
        .fields(&[Offset])
        .effects(LOAD)
        .early_clobber()
}

/// Float sources take `neg` and `abs`, and float results `clamp` and `omod`.
const fn vector(format: Format, opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    let mut info = row(format, opcode).results(destinations, Allowed::VGPR);
    let has_short_form = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc);
    let mut is_wide = false;
    if let [first, ..] = destinations {
        is_wide = first.dwords() > 1 && !matches!(first, Mask);
        if first.is_float() {
            info = info.fields(&[Clamp, Omod]);
        }
        if matches!(first, F64) {
            info.latency = Latency::Double;
        }
    }
    let mut index = 0;
    while index < sources.len() {
        let ty = sources[index];
        info = match ty {
            Mask => info.source(ty, Allowed::SGPR, Slot::MaskIn),
            _ if index == 0 && has_short_form => {
                info.source(ty, VECTOR_SOURCE.union(Allowed::LITERAL), Slot::Source0)
            }
            _ => info.source(ty, VECTOR_SOURCE, SOURCES[index]),
        };
        is_wide |= ty.dwords() > 1 && !matches!(ty, Mask);
        if ty.is_float() {
            info = info.fields(&[Neg, Abs]);
        }
        if matches!(ty, F64) {
            info.latency = Latency::Double;
        }
        index += 1;
    }
    info.encodings(match format {
        _ if !has_short_form => &[Encoding::E64],
        _ if is_wide => &[Encoding::E32, Encoding::E64],
        Format::Vopc => &[Encoding::E32, Encoding::E64, Encoding::Sdwa],
        _ => &[Encoding::E32, Encoding::E64, Encoding::Sdwa, Encoding::Dpp],
    })
}

pub(crate) const fn vop1(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    vector(Format::Vop1, opcode, destinations, sources)
}

pub(crate) const fn vop2(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    vector(Format::Vop2, opcode, destinations, sources)
}

pub(crate) const fn vopc(opcode: u16, sources: &[ValueType]) -> Info {
    vector(Format::Vopc, opcode, &[Mask], sources)
}

pub(crate) const fn vop3(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    vector(Format::Vop3, opcode, destinations, sources)
}

/// A VOP3P op with no modifiers.
pub(crate) const fn vop3p(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    Info { fields: Fields::NONE, ..vector(Format::Vop3p, opcode, destinations, sources) }
}

pub(crate) const fn packed(opcode: u16, destinations: &[ValueType], sources: &[ValueType]) -> Info {
    let mut info = vop3p(opcode, destinations, sources).fields(&[Clamp, OpSel, OpSelHi]);
    info.default_modifiers = Modifiers::NONE.with(OpSelHi, (1 << sources.len()) - 1);
    if sources[0].is_float() { info.fields(&[Neg, NegHi]) } else { info }
}

/// `v_fma_mix*`: `op_sel_hi` marks the sources that are f16, and `op_sel` picks their half.
pub(crate) const fn mixed(opcode: u16, destination: ValueType) -> Info {
    vop3p(opcode, &[destination], &[F16, F16, F16]).fields(&[Neg, Abs, Clamp, OpSel, OpSelHi])
}

/// A matrix multiply-add, by its size, depth and blocks. A result of more than four registers is written while the
/// sources are still being read, so it must be exactly C or apart from all of them.
pub(crate) const fn matrix(opcode: u16, [size, depth, blocks]: [u8; 3], inputs: [Element; 2]) -> Info {
    let shape = Shape { size, depth, blocks, inputs };
    let input = if shape.input_dwords() == 1 { B32 } else { B64 };
    let sums = match shape.result_dwords() {
        2 => F64,
        4 => B128,
        8 => V4F64,
        16 => B512,
        _ => B1024,
    };
    let info = row(Format::Matrix, opcode)
        .results(&[sums], VECTOR_DATA)
        .source(input, VECTOR_DATA, Slot::Source0)
        .source(input, VECTOR_DATA, Slot::Source1)
        .source(sums, VECTOR_DATA.union(Allowed::INLINE), Slot::Source2)
        .fields(&[Cbsz, Abid, Blgp])
        .effects(Effects::CONVERGENT)
        .encodings(&[Encoding::E64]);
    Info { shape: Some(shape), early_clobber: sums.dwords() > 4, ..info }
}

/// A multiply-add whose source `constant` is a literal.
pub(crate) const fn with_constant(opcode: u16, ty: ValueType, constant: usize) -> Info {
    let mut info = vop2(opcode, &[ty], &[ty, ty, ty]).only_e32();
    info.operands[1 + constant] = OperandInfo { ty, allowed: Allowed::LITERAL, slot: Slot::Constant };
    info.operands[4 - constant] = OperandInfo { ty, allowed: Allowed::VGPR, slot: Slot::Source1 };
    info
}

/// `v_swap_b32` writes both of its registers. Each source is the old value of the destination it is tied to.
pub(crate) const fn swap(opcode: u16) -> Info {
    let mut info = vop1(opcode, &[B32, B32], &[]).only_e32().tied().source(B32, Allowed::VGPR, Slot::Tied(1));
    info.operands[1].slot = Slot::Source0;
    info
}

/// An LDS op: an address, then the data.
pub(crate) const fn ds(opcode: u16, effects: Effects, results: &[ValueType], data: &[ValueType]) -> Info {
    row(Format::Ds, opcode)
        .results(results, VECTOR_DATA)
        .source(B32, Allowed::VGPR, Slot::Address)
        .data(data)
        .fields(&[Offset])
        .effects(effects)
}

const fn vector_memory(format: Format, opcode: u16, effects: Effects, results: &[ValueType]) -> Info {
    let info = row(format, opcode).results(results, VECTOR_DATA).effects(effects).fields(&[Offset, Sc1, Nt]);
    match (effects.contains(ATOMIC), results) {
        (false, _) => info.fields(&[Sc0]),
        (true, []) => info,
        // LLVM mis-assembles several of these with accumulation registers, so nothing could check us.
        (true, _) => info.result_in(Allowed::VGPR),
    }
}

pub(crate) const fn flat(opcode: u16, effects: Effects, results: &[ValueType], data: &[ValueType]) -> Info {
    vector_memory(Format::Flat, opcode, effects, results).source(B64, Allowed::VGPR, Slot::Address).data(data)
}

pub(crate) const fn global(opcode: u16, effects: Effects, results: &[ValueType], data: &[ValueType]) -> Info {
    vector_memory(Format::Global, opcode, effects, results)
        .source(B64, Allowed::VGPR, Slot::Address)
        .data(data)
        .source(B64, Allowed::SGPR.union(Allowed::OFF), Slot::Base)
}

/// Older chips encode these differently, and reach scratch memory with buffer ops instead.
pub(crate) const fn scratch(
    opcode: u16,
    effects: Effects,
    results: &[ValueType],
    data: &[ValueType],
) -> Info {
    vector_memory(Format::Scratch, opcode, effects, results)
        .source(B32, Allowed::VGPR.union(Allowed::OFF), Slot::Address)
        .data(data)
        .source(B32, Allowed::SGPR.union(Allowed::OFF), Slot::Base)
        .on(Chips::GFX942)
}

pub(crate) const fn buffer(opcode: u16, effects: Effects, results: &[ValueType], data: &[ValueType]) -> Info {
    vector_memory(Format::Mubuf, opcode, effects, results)
        .data(data)
        .source(B32, Allowed::VGPR.union(Allowed::OFF), Slot::Address)
        .source(B128, Allowed::SGPR, Slot::Base)
        .source(B32, SCALAR_OR_INLINE, Slot::ScalarOffset)
}

pub(crate) const fn cache_control(opcode: u16) -> Info {
    row(Format::Mubuf, opcode).effects(Effects::OTHER)
}

impl Info {
    /// Completes a row.
    pub(crate) const fn named(mut self, name: &'static str) -> Info {
        let mut index = 0;
        while index < self.operand_count as usize {
            self.slots |= 1 << self.operands[index].slot.number();
            index += 1;
        }
        Info { name, ..self }
    }

    const fn results(mut self, types: &[ValueType], allowed: Allowed) -> Info {
        while (self.destination_count as usize) < types.len() {
            let ty = types[self.destination_count as usize];
            self = match (ty, self.unit()) {
                (Mask, Unit::Vector) => self.source(ty, Allowed::SGPR, Slot::MaskOut),
                _ => self.source(ty, allowed, Slot::Destination),
            };
            self.destination_count += 1;
        }
        self
    }

    const fn data(self, types: &[ValueType]) -> Info {
        match *types {
            [] => self,
            [only] => self.source(only, VECTOR_DATA, Slot::Data0),
            [first, second, ..] => self.data(&[first]).source(second, VECTOR_DATA, Slot::Data1),
        }
    }

    pub(crate) const fn source(mut self, ty: ValueType, allowed: Allowed, slot: Slot) -> Info {
        self.operands[self.operand_count as usize] = OperandInfo { ty, allowed, slot };
        self.operand_count += 1;
        self
    }

    /// Narrows what may stand as one source.
    pub(crate) const fn only(mut self, source: usize, allowed: Allowed) -> Info {
        self.operands[self.destination_count as usize + source].allowed = allowed;
        self
    }

    pub(crate) const fn result_in(mut self, allowed: Allowed) -> Info {
        self.operands[0].allowed = allowed;
        self
    }

    /// Adds a source for the destination's old value. No such op has an SDWA form.
    pub(crate) const fn tied(mut self) -> Info {
        self.encodings &= !(1 << Encoding::Sdwa as u8);
        self.source(self.operands[0].ty, self.operands[0].allowed, Slot::Tied(0))
    }

    pub(crate) const fn fields(self, fields: &[Field]) -> Info {
        Info { fields: self.fields.with(fields), ..self }
    }

    pub(crate) const fn without(self, field: Field) -> Info {
        Info { fields: self.fields.without(field), ..self }
    }

    pub(crate) const fn two_offsets(self) -> Info {
        self.without(Offset).fields(&[Offset0, Offset1])
    }

    pub(crate) const fn encodings(mut self, encodings: &[Encoding]) -> Info {
        self.encodings = 0;
        let mut index = 0;
        while index < encodings.len() {
            self.encodings |= 1 << encodings[index] as u8;
            index += 1;
        }
        self
    }

    pub(crate) const fn only_e32(self) -> Info {
        Info { fields: Fields::NONE, ..self.encodings(&[Encoding::E32]) }
    }

    pub(crate) const fn reads(self, registers: Implicit) -> Info {
        Info { reads: self.reads.union(registers), ..self }
    }

    pub(crate) const fn writes(self, registers: Implicit) -> Info {
        Info { writes: self.writes.union(registers), ..self }
    }

    pub(crate) const fn effects(self, effects: Effects) -> Info {
        Info { effects: self.effects.union(effects), ..self }
    }

    pub(crate) const fn counts(self, counters: Counters) -> Info {
        Info { counters, ..self }
    }

    pub(crate) const fn swaps(self, op: Op) -> Info {
        Info { swapped: Some(op), ..self }
    }

    pub(crate) const fn early_clobber(self) -> Info {
        Info { early_clobber: true, ..self }
    }

    pub(crate) const fn on(self, chips: Chips) -> Info {
        Info { chips, ..self }
    }

    pub(crate) const fn latency(self, latency: Latency) -> Info {
        Info { latency, ..self }
    }

    pub(crate) const fn hazard(self, hazard: HazardClass) -> Info {
        Info { hazard, ..self }
    }

    pub(crate) const fn transcendental(self) -> Info {
        let is_double = matches!(self.latency, Latency::Double);
        self.hazard(HazardClass::Transcendental).latency(if is_double {
            Latency::DoubleTranscendental
        } else {
            Latency::QuarterRate
        })
    }

    pub(crate) const fn lane_access(self) -> Info {
        self.hazard(HazardClass::LaneAccess).effects(Effects::CONVERGENT)
    }

    /// `v_readlane` and `v_writelane`: the second source picks the lane, whatever exec says.
    pub(crate) const fn selects_lane(self) -> Info {
        Info { reads: Implicit::empty(), ..self.lane_access().only(1, SCALAR_OR_INLINE) }
    }
}
