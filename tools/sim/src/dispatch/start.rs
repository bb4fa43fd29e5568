//! The state in which the hardware starts a wave. Whatever the descriptor does not ask for is garbage.

use waveloom_gcn_isa::Chip;
use waveloom_launch::Launch;

use super::arguments::Arguments;
use crate::check::Allocation;
use crate::error::{RunError, refuse};
use crate::execute::Environment;
use crate::garbage;
use crate::memory::{SCRATCH_BUFFER, little_endian};
use crate::object::{Descriptor, Kernel, UserSgpr};
use crate::wave::{EXEC, FIRST_AGPR, FLAT_SCRATCH, LANES, Lanes, Mode, SCALARS, UndefinedScalars, Wave};

const MAX_USER_SGPRS: usize = 16;
const ENTRY_ALIGNMENT: u64 = 256;

pub struct Start {
    chip: &'static Chip,
    descriptor: Descriptor,
    allocation: Allocation,
    entry: u64,
    user_sgprs: Vec<u32>,
    scratch_bytes: usize,
    /// For each wave, the registers that hold its work-items' ids.
    work_items: Vec<Vec<Lanes>>,
    group_size: usize,
}

impl Start {
    pub fn new(
        kernel: &Kernel,
        launch: &Launch,
        arguments: &Arguments,
        environment: &Environment,
    ) -> Result<Self, RunError> {
        let (descriptor, Environment { chip, allocation, .. }) = (kernel.descriptor, *environment);
        let bad = |why: &str| refuse(format!("the descriptor of kernel {:?} {why}", launch.kernel));
        let mut user_sgprs = Vec::new();
        for value in descriptor.user_sgprs() {
            let (value, dwords) = match value {
                UserSgpr::DispatchPacket => (arguments.packet_address, 2),
                UserSgpr::Queue => (arguments.queue_address, 2),
                UserSgpr::Kernarg => (arguments.kernarg_address, 2),
                UserSgpr::DispatchId => (0, 2),
                UserSgpr::ScratchSize => (arguments.scratch_bytes as u64, 1),
                UserSgpr::ScratchBuffer | UserSgpr::FlatScratchInit if chip.architected_scratch => {
                    return bad(&format!(
                        "asks for a scratch buffer or flat scratch set-up, which {} does not have",
                        chip.name
                    ));
                }
                UserSgpr::ScratchBuffer => {
                    user_sgprs.extend(SCRATCH_BUFFER.dwords());
                    continue;
                }
                UserSgpr::FlatScratchInit => (SCRATCH_BUFFER.base, 2),
            };
            user_sgprs.extend(&[value as u32, (value >> 32) as u32][..dwords]);
        }
        for dword in descriptor.preloaded_kernargs() {
            let Some(bytes) = arguments.kernarg.chunks(4).nth(dword as usize) else {
                return bad("preloads more than the kernarg segment");
            };
            user_sgprs.push(little_endian(bytes) as u32);
        }
        if !(user_sgprs.len()..=MAX_USER_SGPRS).contains(&(descriptor.user_sgpr_count() as usize)) {
            return bad(&format!(
                "counts {} user SGPRs but enables {}",
                descriptor.user_sgpr_count(),
                user_sgprs.len()
            ));
        }
        let mut entry = kernel.descriptor_address.wrapping_add_signed(descriptor.entry_offset);
        if !entry.is_multiple_of(ENTRY_ALIGNMENT) || !kernel.descriptor_address.is_multiple_of(64) {
            return bad("is misaligned, or has a misaligned entry");
        }
        // Firmware that preloads arguments skips the code that loads them.
        if !descriptor.preloaded_kernargs().is_empty() {
            entry = entry.wrapping_add(ENTRY_ALIGNMENT);
        }
        if descriptor.accum_offset(chip) > descriptor.vector_registers(chip) {
            return bad("starts the AGPRs beyond its vector registers");
        }
        if descriptor.mode() & Mode::ROUNDING != 0 {
            return bad("sets a rounding mode other than to nearest, which the simulator does not model");
        }
        let group_size = launch.group_size() as usize;
        let axes = 0..descriptor.work_item_dimensions().min(3) as usize;
        let wave_ids = |wave| {
            let ids: [_; LANES] = std::array::from_fn(|lane| launch.work_item((wave * LANES + lane) as u32));
            if chip.packed_work_item_ids {
                vec![ids.map(|id| axes.clone().map(|axis| id[axis] << (10 * axis)).sum())]
            } else {
                axes.clone().map(|axis| ids.map(|id| id[axis])).collect()
            }
        };
        let work_items = (0..group_size.div_ceil(LANES)).map(wave_ids).collect();
        let scratch_bytes = arguments.scratch_bytes;
        Ok(Self { chip, descriptor, allocation, entry, user_sgprs, scratch_bytes, work_items, group_size })
    }

    pub fn waves(&self) -> usize {
        self.work_items.len()
    }

    /// Storage for the `index`th wave of each group, to be initialised.
    pub fn allocate(&self, index: usize) -> Wave {
        let Allocation { vgprs, agprs, .. } = self.allocation;
        let scratch_offset = (index + 1) * (self.scratch_bytes * LANES).next_multiple_of(1024);
        let vectors = if agprs == 0 { vgprs } else { FIRST_AGPR + agprs };
        Wave::new(index, vectors, self.scratch_bytes, SCRATCH_BUFFER.base + scratch_offset as u64)
    }

    /// Makes `wave` a wave of `group`.
    pub fn initialise(&self, wave: &mut Wave, group: [u32; 3]) {
        let index = wave.index;
        (wave.pc, wave.cycles, wave.indexing) = (self.entry, 0, false);
        wave.mode = Mode(self.descriptor.mode());
        (wave.scalars, wave.scc) = ([garbage::DWORD; SCALARS], true);
        wave.undefined = UndefinedScalars { registers: u128::MAX, bits: wave.scalars };
        wave.vectors.make_uninitialised(0..self.allocation.vgprs);
        if self.allocation.agprs != 0 {
            wave.vectors.make_uninitialised(FIRST_AGPR..FIRST_AGPR + self.allocation.agprs);
        }
        wave.scratch.restart();

        define(wave, 0, self.user_sgprs.iter().copied());
        let group_info = u32::from(index == 0) << 31 | self.work_items.len() as u32;
        let ids = group.into_iter().zip(self.descriptor.group_ids());
        let scratch_offset = wave.scratch_address - SCRATCH_BUFFER.base;
        let passes_offset = self.descriptor.scratch_enabled() && !self.chip.architected_scratch;
        let rest =
            [(group_info, self.descriptor.group_info_enabled()), (scratch_offset as u32, passes_offset)];
        let system = ids.chain(rest).filter(|&(_, enabled)| enabled);
        define(wave, self.descriptor.user_sgpr_count() as usize, system.map(|(value, _)| value));

        let lanes = LANES.min(self.group_size - index * LANES);
        let (exec, halves) = (u64::MAX >> (LANES - lanes), |pair: u64| [pair as u32, (pair >> 32) as u32]);
        define(wave, EXEC, halves(exec));
        if self.chip.architected_scratch {
            define(wave, FLAT_SCRATCH, halves(wave.scratch_address));
        }
        for (register, ids) in self.work_items[index].iter().enumerate() {
            wave.vectors[register][..lanes].copy_from_slice(&ids[..lanes]);
            wave.vectors.undefined_lanes[register] = !exec;
        }
    }
}

/// Sets the scalar registers from `first` on.
fn define(wave: &mut Wave, first: usize, values: impl IntoIterator<Item = u32>) {
    for (register, value) in (first..).zip(values) {
        wave.scalars[register] = value;
        wave.undefined.registers &= !(1 << register);
    }
}
