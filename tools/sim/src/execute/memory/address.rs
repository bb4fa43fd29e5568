//! The address that each lane of a vector memory or LDS instruction accesses.

use waveloom_gcn_isa::{Field, Format, Inst, Operand, Slot, ValueType};

use crate::error::{FaultKind, Faulting, unsupported};
use crate::memory::{Buffer, SCRATCH_BUFFER, Space};
use crate::wave::{FLAT_SCRATCH, LANES, Scalar, Wave, lanes_of, vector_index};

pub struct Addressing {
    format: Format,
    /// The vector address, and whether it has 64 bits.
    vector: Option<(usize, bool)>,
    base: Operand,
    scalar_offset: Scalar,
    immediate: i64,
    /// Bytes accessed by a lane.
    size: u64,
}

pub struct Addresses {
    /// The lanes that access each [`Space`].
    lanes: [u64; 3],
    pub of_lane: [u64; LANES],
}

impl Addresses {
    #[inline]
    pub fn lanes_in(&self, space: Space) -> u64 {
        self.lanes[space as usize]
    }

    /// The lanes that access memory.
    #[inline]
    pub fn lanes(&self) -> u64 {
        self.lanes.into_iter().fold(0, |all, lanes| all | lanes)
    }
}

impl Addressing {
    pub fn new(inst: &Inst, size: usize) -> Self {
        let info = inst.info();
        let vector = info
            .source_index(Slot::Address)
            .and_then(|index| Some((vector_index(inst.sources[index])?, inst.source_dwords(index) == 2)));
        Self {
            format: info.format,
            vector,
            base: inst.source(Slot::Base),
            scalar_offset: Scalar::new(inst.source(Slot::ScalarOffset), ValueType::B32),
            immediate: if info.fields.contains(Field::Offset) {
                inst.modifiers.get(Field::Offset).into()
            } else {
                0
            },
            size: size as u64,
        }
    }

    #[inline]
    pub fn compute(&self, wave: &Wave) -> Faulting<Addresses> {
        let addresses = match self.vector {
            Some((first, true)) => {
                let (low, high) = (&wave.vectors[first], &wave.vectors[first + 1]);
                std::array::from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
            }
            Some((register, false)) => wave.vectors[register].map(u64::from),
            None => [0; LANES],
        };
        let base = |ty| Scalar::new(self.base, ty).read(wave);
        let mut lanes = wave.exec();
        let (space, base) = match (self.format, self.base) {
            (Format::Ds, _) => (Space::Lds, 0),
            (Format::Flat, _) => return self.flat(wave, addresses),
            (Format::Scratch, Operand::Sgpr(_)) if self.immediate < 0 => {
                return Err(FaultKind::OutOfBounds
                    .because("a scratch access with an SGPR base has a negative offset"));
            }
            (Format::Scratch, _) => (Space::Scratch, base(ValueType::B32)),
            (Format::Mubuf, Operand::Sgpr(first)) => {
                let buffer = Buffer::from_pairs(wave.pair(first.into()), wave.pair(usize::from(first) + 2));
                let start = buffer.base + self.scalar_offset.read(wave);
                if buffer.is_raw() {
                    let is_outside = |&lane: &usize| {
                        addresses[lane] + self.immediate as u64 + self.size > buffer.bytes.into()
                    };
                    lanes =
                        lanes_of(lanes).filter(is_outside).fold(lanes, |lanes, lane| lanes & !(1 << lane));
                    (Space::Global, start)
                } else {
                    (Space::Scratch, frame(wave, buffer, start)?)
                }
            }
            _ => (Space::Global, base(ValueType::B64)),
        };
        let offset = base.wrapping_add_signed(self.immediate);
        let mut by_space = [0; 3];
        by_space[space as usize] = lanes;
        Ok(Addresses { lanes: by_space, of_lane: addresses.map(|address| address.wrapping_add(offset)) })
    }

    /// The aperture is chosen before the offset is added.
    fn flat(&self, wave: &Wave, addresses: [u64; LANES]) -> Faulting<Addresses> {
        let mut lanes = [0; 3];
        lanes_of(wave.exec()).for_each(|lane| lanes[Space::of_flat(addresses[lane]) as usize] |= 1 << lane);
        if lanes[Space::Scratch as usize] != 0 && wave.pair(FLAT_SCRATCH) != wave.scratch_address {
            return Err(FaultKind::OutOfBounds.because(
                "a flat access to scratch, but flat_scratch does not hold the wave's scratch address",
            ));
        }
        Ok(Addresses { lanes, of_lane: addresses.map(|address| address.wrapping_add_signed(self.immediate)) })
    }
}

/// Where in each lane's scratch a swizzled buffer starts. `start` counts the bytes of the whole wave.
fn frame(wave: &Wave, buffer: Buffer, start: u64) -> Faulting<u64> {
    if (Buffer { base: SCRATCH_BUFFER.base, ..buffer }) != SCRATCH_BUFFER {
        return unsupported("strided or swizzled buffers other than scratch");
    }
    match start.checked_sub(wave.scratch_address) {
        Some(offset) if offset >> 32 == 0 && offset.is_multiple_of(4 * LANES as u64) => {
            Ok(offset / LANES as u64)
        }
        _ => Err(FaultKind::OutOfBounds.because(format!(
            "a scratch access starts from {start:#x}, which is no row of the wave's scratch at {:#x}",
            wave.scratch_address
        ))),
    }
}
