//! What the runtime prepares for a dispatch: the kernarg segment and the dispatch packet.

use waveloom_gcn_isa::Chip;
use waveloom_launch::{Access, Bindings, Bound, Launch};

use crate::error::RunError;
use crate::garbage;
use crate::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::object::{ArgumentMetadata, Kernel};

const MAX_KERNARG_BYTES: u32 = 1 << 20;
/// The stack given to a kernel that does not know how much it needs.
const DYNAMIC_STACK_BYTES: u64 = 16 << 10;
/// The least alignment of the kernarg segment's size, and of a `local_bytes` argument.
const ALIGNMENT: u32 = 16;

pub struct Arguments {
    pub kernarg: Vec<u8>,
    pub kernarg_address: u64,
    pub packet_address: u64,
    pub queue_address: u64,
    /// Static and dynamic LDS together.
    pub lds_bytes: usize,
    /// Scratch of a lane.
    pub scratch_bytes: usize,
}

/// Checks that the launch fits the kernel, and maps what the kernel may read.
pub fn place(
    chip: &Chip,
    kernel: &Kernel,
    launch: &Launch,
    bindings: &mut Bindings,
) -> Result<Arguments, RunError> {
    let refused = |why: String| RunError::Refused(format!("cannot launch kernel {:?}: {why}", launch.kernel));
    check_shape(chip, kernel, launch).map_err(refused)?;
    let scratch_bytes = scratch_bytes(chip, kernel).map_err(refused)?;
    let queue_address = bindings.memory.map("the queue", queue(), Access::ReadOnly);
    let (kernarg, lds_bytes) =
        kernarg(chip, kernel, launch, &bindings.arguments, queue_address).map_err(refused)?;
    let kernarg_address = bindings.memory.map("the kernarg segment", kernarg.clone(), Access::ReadOnly);
    let packet = launch.packet(scratch_bytes, lds_bytes, kernarg_address);
    let packet_address = bindings.memory.map("the dispatch packet", packet, Access::ReadOnly);
    let (lds_bytes, scratch_bytes) = (lds_bytes as usize, scratch_bytes as usize);
    Ok(Arguments { kernarg, kernarg_address, packet_address, queue_address, lds_bytes, scratch_bytes })
}

fn check_shape(chip: &Chip, kernel: &Kernel, launch: &Launch) -> Result<(), String> {
    let (metadata, block) = (&kernel.metadata, launch.block);
    match metadata.required_block {
        _ if metadata.wave_size != chip.wave_size => {
            Err(format!("its waves have {} lanes", metadata.wave_size))
        }
        Some(required) if required != block => {
            Err(format!("it requires a block of {required:?}, not {block:?}"))
        }
        _ if launch.group_size() > metadata.max_group_size => Err(format!(
            "it allows {} work-items in a group, not {}",
            metadata.max_group_size,
            launch.group_size()
        )),
        _ => Ok(()),
    }
}

fn scratch_bytes(chip: &Chip, kernel: &Kernel) -> Result<u32, String> {
    let descriptor = &kernel.descriptor;
    let stack = if descriptor.dynamic_stack() { DYNAMIC_STACK_BYTES } else { 0 };
    match (u64::from(descriptor.scratch_bytes) + stack).next_multiple_of(4) {
        _ if !descriptor.scratch_enabled() => Ok(0),
        bytes if bytes <= chip.scratch_bytes.into() => Ok(bytes as u32),
        bytes => {
            Err(format!("it needs {bytes} bytes of scratch a lane, and the limit is {}", chip.scratch_bytes))
        }
    }
}

/// The kernarg segment, and the LDS of a group. What the metadata does not list holds garbage.
fn kernarg(
    chip: &Chip,
    kernel: &Kernel,
    launch: &Launch,
    given: &[Bound],
    queue_address: u64,
) -> Result<(Vec<u8>, u32), String> {
    let size = kernel.metadata.kernarg_bytes;
    if size > MAX_KERNARG_BYTES {
        return Err(format!("its arguments take {size} bytes, and the limit is {MAX_KERNARG_BYTES}"));
    }
    if (1..size).contains(&kernel.descriptor.kernarg_bytes) {
        return Err(format!("its descriptor gives the arguments fewer bytes than the metadata's {size}"));
    }
    let (hidden, explicit): (Vec<_>, Vec<_>) =
        kernel.metadata.arguments.iter().partition(|slot| slot.is_hidden());
    let (given, dynamic_lds) = Bound::split_dynamic(given, explicit.len());
    if explicit.len() != given.len() {
        return Err(format!("it takes {} arguments, but the launch gives {}", explicit.len(), given.len()));
    }
    let mut segment = garbage::DWORD.to_le_bytes().repeat(size.next_multiple_of(ALIGNMENT) as usize / 4);
    let mut put = |slot: &ArgumentMetadata, bytes: &[u8]| {
        let place = segment[..size as usize]
            .get_mut(slot.offset as usize..)
            .and_then(|rest| rest.get_mut(..slot.size as usize));
        let place = place
            .ok_or_else(|| format!("its argument at offset {} lies outside the segment", slot.offset))?;
        place.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        Ok::<_, String>(())
    };
    let static_lds = u64::from(kernel.descriptor.lds_bytes);
    let mut lds = static_lds + u64::from(dynamic_lds.unwrap_or(0));
    for (index, (slot, value)) in explicit.into_iter().zip(given).enumerate() {
        match (&*slot.kind, slot.size as usize, value) {
            ("global_buffer", 8, Bound::Buffer(address)) => put(slot, &address.to_le_bytes())?,
            ("by_value", size, Bound::Value { element, bytes })
                if size == bytes.len()
                    || size == (bytes.len() / element.size()).next_power_of_two() * element.size() =>
            {
                put(slot, bytes)?;
            }
            ("dynamic_shared_pointer", 4, &Bound::Local { bytes }) => {
                lds = lds.next_multiple_of(slot.pointee_alignment.unwrap_or(1).max(ALIGNMENT).into());
                put(slot, &lds.to_le_bytes())?;
                lds += u64::from(bytes);
            }
            _ => return Err(misfit(index, slot, value)),
        }
    }
    if lds > chip.lds_bytes.into() {
        return Err(format!("it needs {lds} bytes of LDS, and the limit is {}", chip.lds_bytes));
    }
    for slot in hidden {
        put(slot, &hidden_value(&slot.kind, launch, lds - static_lds, queue_address).to_le_bytes())?;
    }
    Ok((segment, lds as u32))
}

fn misfit(index: usize, slot: &ArgumentMetadata, value: &Bound) -> String {
    let wanted = match &*slot.kind {
        "global_buffer" => "a buffer".to_owned(),
        "by_value" => format!("a value of {} bytes", slot.size),
        "dynamic_shared_pointer" => "local memory".to_owned(),
        other => format!("of kind {other:?}"),
    };
    let given = match value {
        Bound::Buffer(_) => "a buffer".to_owned(),
        Bound::Value { bytes, .. } => format!("a value of {} bytes", bytes.len()),
        Bound::Local { .. } => "local memory".to_owned(),
    };
    format!("argument {index} is {wanted}, but the launch gives {given}")
}

/// Remainders and global offsets are zero in every launch, and services such as printf get a null pointer.
fn hidden_value(kind: &str, launch: &Launch, dynamic_lds: u64, queue_address: u64) -> u64 {
    let along = |sizes: [u32; 3], axis| {
        ["x", "y", "z"].iter().position(|&name| name == axis).map_or(0, |axis| sizes[axis])
    };
    match (kind, kind.rsplit_once('_')) {
        (_, Some(("hidden_block_count", axis))) => along(launch.grid, axis).into(),
        (_, Some(("hidden_group_size", axis))) => along(launch.block, axis).into(),
        ("hidden_grid_dims", _) => launch.dimensions().into(),
        ("hidden_dynamic_lds_size", _) => dynamic_lds,
        ("hidden_shared_base", _) => LDS_APERTURE >> 32,
        ("hidden_private_base", _) => SCRATCH_APERTURE >> 32,
        ("hidden_queue_ptr", _) => queue_address,
        _ => 0,
    }
}

/// An `amd_queue_t`, of which kernels read only the apertures.
fn queue() -> Vec<u8> {
    let apertures = [LDS_APERTURE, SCRATCH_APERTURE].map(|base| ((base >> 32) as u32).to_le_bytes());
    [&[0; 64], apertures.as_flattened()].concat()
}
