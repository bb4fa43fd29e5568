//! The address that each lane of a vector memory or LDS instruction accesses.

use waveloom_gcn_isa::{Field, Format, Inst, Operand, Slot, ValueType};

use crate::error::{FaultKind, Faulting, unsupported};
use crate::memory::Space;
use crate::wave::{LANES, Scalar, Wave, lanes_of, vector_index};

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
    /// The lanes that access memory.
    pub lanes: u64,
    /// `None` if the address decides.
    space: Option<Space>,
    /// Without `offset`.
    addresses: [u64; LANES],
    offset: u64,
}

impl Addresses {
    /// Calls `access` with each lane and its address. Each space gets a loop of its own, with no test inside.
    #[inline(always)]
    pub fn try_each(&self, offset: u64, mut access: impl FnMut(usize, (Space, u64)) -> Faulting) -> Faulting {
        match self.space {
            Some(Space::Global) => self.try_each_in(Some(Space::Global), offset, &mut access),
            Some(Space::Lds) => self.try_each_in(Some(Space::Lds), offset, &mut access),
            other => self.try_each_in(other, offset, &mut access),
        }
    }

    #[inline(always)]
    fn try_each_in(
        &self,
        space: Option<Space>,
        offset: u64,
        access: &mut impl FnMut(usize, (Space, u64)) -> Faulting,
    ) -> Faulting {
        for lane in lanes_of(self.lanes) {
            access(lane, self.locate(space, lane % LANES, offset)).map_err(|cause| cause.in_lane(lane))?;
        }
        Ok(())
    }

    pub fn of(&self, lane: usize, offset: u64) -> (Space, u64) {
        self.locate(self.space, lane, offset)
    }

    #[inline(always)]
    fn locate(&self, space: Option<Space>, lane: usize, offset: u64) -> (Space, u64) {
        // The aperture is chosen before the offset is added.
        let (space, address) = match space {
            Some(space) => (space, self.addresses[lane]),
            None => Space::of_flat(self.addresses[lane]),
        };
        let address = address.wrapping_add(self.offset).wrapping_add(offset);
        (space, if space == Space::Lds { address & 0xffff_ffff } else { address })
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
            (Format::Ds, _) => (Some(Space::Lds), 0),
            (Format::Flat, _) => (None, 0),
            (Format::Scratch, Operand::Sgpr(_)) if self.immediate < 0 => {
                return Err(FaultKind::OutOfBounds
                    .because("a scratch access with an SGPR base has a negative offset"));
            }
            (Format::Scratch, _) => (Some(Space::Scratch), base(ValueType::B32)),
            (Format::Mubuf, Operand::Sgpr(first)) => {
                const ADD_THREAD_ID: u64 = 1 << 55;
                let (start, rest) = (wave.pair(first.into()), wave.pair(usize::from(first) + 2));
                if start >> 48 != 0 || rest & ADD_THREAD_ID != 0 {
                    return unsupported("strided or swizzled buffers");
                }
                let is_outside =
                    |&lane: &usize| addresses[lane] + self.immediate as u64 + self.size > rest & 0xffff_ffff;
                lanes = lanes_of(lanes).filter(is_outside).fold(lanes, |lanes, lane| lanes & !(1 << lane));
                (Some(Space::Global), start + self.scalar_offset.read(wave))
            }
            _ => (Some(Space::Global), base(ValueType::B64)),
        };
        Ok(Addresses { lanes, space, addresses, offset: base.wrapping_add_signed(self.immediate) })
    }
}
