//! What differs from one processor to the next.

use crate::{Latency, Op, RegisterFile};

bitflags::bitflags! {
    /// A set of processors.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Chips: u8 {
        const GFX906 = 1;
        const GFX90A = 2;
        const GFX942 = 4;
    }
}

/// The wait states that software must put between two instructions, for the hazards that vary by chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitStates {
    /// A VALU op writes an SGPR that another reads.
    pub sgpr_to_valu: u8,
    /// A VALU op writes exec before `v_readlane`, `v_readfirstlane` or `v_writelane`.
    pub exec_to_lane_access: u8,
    /// A VALU op writes the VGPR that `v_readlane` or `v_readfirstlane` reads.
    pub vgpr_to_lane_access: u8,
    /// A VALU op uses a transcendental or partly written result.
    pub forwarding: u8,
    /// A VALU op overwrites the data of a store of more than 64 bits.
    pub wide_store: u8,
    /// Anything uses the result of a dot product.
    pub dot: u8,
}

/// A processor.
#[derive(Debug, PartialEq, Eq)]
pub struct Chip {
    pub name: &'static str,
    pub id: Chips,
    /// The ELF header's flags, with xnack and sramecc both "any".
    pub e_flags: u32,
    pub wave_size: u32,
    /// Scalar registers that code may allocate, from s0.
    pub sgprs: u32,
    /// Scalar registers counted on top of a kernel's own, for vcc, xnack and flat scratch.
    pub extra_sgprs: u32,
    /// Nameable vector registers.
    pub vgprs: u32,
    /// Nameable accumulation registers. They share the vector register file.
    pub agprs: u32,
    /// The size of the vector register file of one SIMD, per lane.
    pub vector_file: u32,
    pub vgpr_granule: u32,
    /// Whether vector tuples must start at an even register.
    pub aligned_vector_tuples: bool,
    pub waves_per_simd: u32,
    pub simds: u32,
    pub lds_bytes: u32,
    pub lds_granule: u32,
    /// The most scratch bytes per lane.
    pub scratch_bytes: u32,
    /// Whether the work-item ids arrive in v0, ten bits each, rather than in v0 to v2.
    pub packed_work_item_ids: bool,
    /// Whether the hardware sets the scratch base itself.
    pub architected_scratch: bool,
    /// Whether a wave must have no memory access in flight when it reaches a barrier.
    pub drains_before_barrier: bool,
    /// Whether a 64-bit shift goes wrong when its count is in the last vector register that the wave has.
    pub misreads_last_shift_count: bool,
    /// Whether a dot product of pairs can choose the halves of its factors.
    pub dots_select_halves: bool,
    /// The bytes past the end of the code that instruction prefetch may read.
    pub prefetch_bytes: u32,
    /// How assembly spells the fields `Sc0`, `Nt` and `Sc1`, where the chip has them.
    pub cache_bit_names: [Option<&'static str>; 3],
    /// Whether single-block matrix instructions on elements of under 32 bits run twice as fast as the others.
    pub fast_narrow_matrices: bool,
    pub wait_states: WaitStates,
    /// Issue slots of four cycles, indexed by [`Latency`].
    latencies: [u8; 10],
}

/// What a kernel needs of the resources that limit occupancy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Vector and accumulation registers together, as [`Chip::vector_registers`] counts them.
    pub vgprs: u32,
    /// Scalar registers, [`Chip::extra_sgprs`] included.
    pub sgprs: u32,
    pub lds_bytes: u32,
    /// Work-items per group.
    pub group_size: u32,
}

impl Chip {
    pub const GFX942: Chip = Chip {
        name: "gfx942",
        id: Chips::GFX942,
        e_flags: 0x54c,
        wave_size: 64,
        sgprs: 102,
        extra_sgprs: 6,
        vgprs: 256,
        agprs: 256,
        vector_file: 512,
        vgpr_granule: 8,
        aligned_vector_tuples: true,
        waves_per_simd: 8,
        simds: 4,
        lds_bytes: 65536,
        lds_granule: 512,
        scratch_bytes: 8191 * 1024 / 64,
        packed_work_item_ids: true,
        architected_scratch: true,
        drains_before_barrier: false,
        misreads_last_shift_count: false,
        dots_select_halves: false,
        prefetch_bytes: 1024,
        cache_bit_names: [Some("sc0"), Some("nt"), Some("sc1")],
        fast_narrow_matrices: true,
        wait_states: WaitStates {
            sgpr_to_valu: 2,
            exec_to_lane_access: 4,
            vgpr_to_lane_access: 1,
            forwarding: 1,
            wide_store: 2,
            dot: 3,
        },
        latencies: [1, 1, 1, 4, 1, 4, 8, 5, 5, 80],
    };

    pub const GFX90A: Chip = Chip {
        name: "gfx90a",
        id: Chips::GFX90A,
        e_flags: 0x53f,
        architected_scratch: false,
        misreads_last_shift_count: true,
        dots_select_halves: true,
        cache_bit_names: [Some("glc"), Some("slc"), None],
        fast_narrow_matrices: false,
        wait_states: WaitStates {
            sgpr_to_valu: 0,
            exec_to_lane_access: 0,
            vgpr_to_lane_access: 0,
            forwarding: 0,
            wide_store: 1,
            dot: 3,
        },
        ..Chip::GFX942
    };

    pub const GFX906: Chip = Chip {
        name: "gfx906",
        id: Chips::GFX906,
        e_flags: 0x52f,
        agprs: 0,
        vector_file: 256,
        vgpr_granule: 4,
        aligned_vector_tuples: false,
        waves_per_simd: 10,
        packed_work_item_ids: false,
        drains_before_barrier: true,
        misreads_last_shift_count: false,
        prefetch_bytes: 0,
        wait_states: WaitStates { dot: 0, ..Chip::GFX90A.wait_states },
        latencies: [1, 4, 2, 4, 8, 16, 8, 5, 5, 80],
        ..Chip::GFX90A
    };

    pub const ALL: [&'static Chip; 3] = [&Chip::GFX906, &Chip::GFX90A, &Chip::GFX942];

    pub fn from_name(name: &str) -> Option<&'static Chip> {
        Chip::ALL.into_iter().find(|chip| chip.name == name)
    }

    /// The chip that an ELF header's flags name, whatever its features.
    pub fn from_e_flags(e_flags: u32) -> Option<&'static Chip> {
        Chip::ALL.into_iter().find(|chip| chip.e_flags as u8 == e_flags as u8)
    }

    #[inline]
    pub fn has(&self, op: Op) -> bool {
        op.info().chips.contains(self.id)
    }

    /// Issue slots of four cycles until the result is ready. Those of memory ops are estimates.
    pub fn latency(&self, op: Op) -> u32 {
        let class: Latency = op.info().latency;
        op.info().shape.map_or(self.latencies[class as usize], |shape| self.passes(shape)).into()
    }

    /// What the first register of a tuple must be a multiple of.
    #[inline]
    pub fn tuple_alignment(&self, file: RegisterFile, dwords: u8) -> u8 {
        let most = if file == RegisterFile::Scalar { 4 } else { 1 + u8::from(self.aligned_vector_tuples) };
        most.min([1, 1, 2, 4][usize::from(dwords.min(3))])
    }

    /// Where the accumulation registers start in the vector file.
    pub fn accumulation_offset(&self, vgprs: u32) -> u32 {
        vgprs.max(1).next_multiple_of(4)
    }

    /// The registers that a kernel takes from the vector file.
    pub fn vector_registers(&self, vgprs: u32, agprs: u32) -> u32 {
        if agprs == 0 { vgprs } else { self.accumulation_offset(vgprs) + agprs }
    }

    /// The most vector and accumulation registers that still allow `waves` waves per SIMD.
    pub fn vgprs_for_waves(&self, waves: u32) -> u32 {
        self.vector_file / waves.clamp(1, self.waves_per_simd) / self.vgpr_granule * self.vgpr_granule
    }

    pub fn waves_by_vgprs(&self, vgprs: u32) -> u32 {
        self.waves_per_simd.min(self.vector_file / vgprs.max(1).next_multiple_of(self.vgpr_granule))
    }

    pub fn waves_by_sgprs(&self, sgprs: u32) -> u32 {
        self.waves_per_simd.min(match sgprs {
            0..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        })
    }

    /// The waves per SIMD that whole work-groups can fill, given their LDS and the 16 barriers of a unit.
    pub fn waves_by_groups(&self, lds_bytes: u32, group_size: u32) -> u32 {
        let waves = group_size.div_ceil(self.wave_size).max(1);
        let by_slots = self.simds * self.waves_per_simd / waves;
        let granules = lds_bytes.div_ceil(self.lds_granule);
        let by_lds = (self.lds_bytes / self.lds_granule).checked_div(granules).unwrap_or(by_slots);
        let by_barriers = if waves == 1 { by_slots } else { 16 };
        (by_slots.min(by_lds).min(by_barriers) * waves).div_ceil(self.simds)
    }

    /// The waves that one work-group puts on a SIMD.
    pub fn waves_of_one_group(&self, group_size: u32) -> u32 {
        group_size.div_ceil(self.wave_size).div_ceil(self.simds)
    }

    /// Waves per SIMD.
    pub fn occupancy(&self, usage: Usage) -> u32 {
        let by_registers = self.waves_by_vgprs(usage.vgprs).min(self.waves_by_sgprs(usage.sgprs));
        by_registers.min(self.waves_by_groups(usage.lds_bytes, usage.group_size))
    }
}
