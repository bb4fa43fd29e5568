//! The block of memory that passes a launch's arguments to its kernel.

use waveloom_core::{Context, Diagnostic, Result, Unit};
use waveloom_dialects::cfg::{KernelArguments, attrs};
use waveloom_dialects::{dag, func, kernel, machine};
use waveloom_launch::{Access, Bindings, Bound, Launch};

use crate::memory::Objects;
use crate::packing::{named_arguments, pack, place_in_turn, shared_requests};

pub(crate) struct Arguments {
    pub address: u64,
    pub layout: KernelArguments,
    pub hidden_address: u64,
    pub packet_address: u64,
    /// Where dynamic shared memory starts, or else where the first `local_bytes` argument points.
    pub dynamic_shared: Option<u32>,
    /// The bytes of each parameter of the kernel's first block.
    pub parameters: Vec<Vec<u8>>,
}

impl Arguments {
    /// Maps the arguments, and starts `shared` with its object at 0 and those that the launch asks for.
    pub fn bind(
        context: &Context,
        function: &Unit,
        launch: &Launch,
        bindings: &mut Bindings,
        shared: &mut Objects,
    ) -> Result<Arguments> {
        let (loc, layout) = (function.loc, layout(context, function)?);
        let (mut block, dynamic_shared) =
            place_and_pack(context, function, &layout, &bindings.arguments, shared)
                .map_err(|reason| Diagnostic::error(loc, reason))?;
        let mut parameters: Vec<Vec<u8>> =
            layout.0.iter().map(|it| block[it.offset as usize..][..it.size as usize].to_vec()).collect();
        block.resize(layout.hidden_offset() as usize, 0);
        block.extend(hidden_arguments(launch, &bindings.arguments));
        let address = bindings.memory.map("the kernel's arguments", block, Access::ReadOnly);
        for (index, argument) in layout.0.iter().enumerate() {
            if attrs::of_argument(context, &function.attrs, index).has(context, attrs::BY_REFERENCE) {
                parameters[index] = (address + u64::from(argument.offset)).to_le_bytes().to_vec();
            }
        }
        if matches!(function.opcode, kernel::FUNC | func::FUNC) {
            parameters = whole_buffers(context, function, parameters);
        }
        let hidden_address = address + u64::from(layout.hidden_offset());
        let size = |name| function.attrs.int(context, name).unwrap_or(0) as u32;
        let packet = launch.packet(size(attrs::PRIVATE_SIZE), size(attrs::SHARED_SIZE), address);
        let packet_address = bindings.memory.map("the dispatch packet", packet, Access::ReadOnly);
        Ok(Arguments { address, hidden_address, packet_address, layout, dynamic_shared, parameters })
    }
}

/// Joins the address of each buffer with the sizes and strides that follow it, 8 bytes to each.
fn whole_buffers(context: &Context, function: &Unit, parts: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let (inputs, mut parts) = (function.attrs.signature(context).unwrap_or_default().0, parts.into_iter());
    let join = |mut whole: Vec<u8>, part| {
        whole.resize(whole.len().max(8), 0);
        [whole, part].concat()
    };
    let whole = |&ty| parts.by_ref().take(kernel::lowered_types(context, ty).count()).reduce(join);
    inputs.iter().filter_map(whole).collect()
}

fn layout(context: &Context, function: &Unit) -> Result<KernelArguments> {
    if !matches!(function.opcode, kernel::FUNC | func::FUNC) {
        return KernelArguments::of(context, function);
    }
    let attrs = kernel::lowered_attributes(context, &function.attrs);
    KernelArguments::of(context, &Unit { attrs, ..Unit::new(function.opcode, function.loc) })
}

/// The block of arguments, and where dynamic shared memory starts.
///
/// From the dag level on, shared memory is one object at 0: the static bytes, then what the launch asks for. Above it
/// the object at 0 is empty, and each request is an object of its own.
fn place_and_pack(
    context: &Context,
    function: &Unit,
    layout: &KernelArguments,
    given: &[Bound],
    shared: &mut Objects,
) -> Result<(Vec<u8>, Option<u32>), String> {
    let size = function.attrs.int(context, attrs::SHARED_SIZE).unwrap_or(0).min(u32::MAX.into());
    if let Some(align) = function.attrs.int(context, attrs::FRAME_ALIGN) {
        // Never 0, so that an offset that is taken for an address shows.
        let start = size.max(1).next_multiple_of(align.clamp(1, u32::MAX.into()));
        let (block, dynamic_size) = named_arguments(layout, given)?;
        shared.push(start + u64::from(dynamic_size), 1)?;
        return Ok((block, Some(start as u32)));
    }
    let addresses = if matches!(function.opcode, dag::FUNC | machine::FUNC) {
        let (addresses, end) = place_in_turn(layout, given, size);
        shared.push(end, 1).map(|_| addresses)?
    } else {
        shared.push(0, 1)?;
        shared_requests(layout, given)
            .map(|(size, align)| shared.push(size, align))
            .collect::<Result<_, _>>()?
    };
    Ok((pack(layout, given, &addresses)?, addresses.first().copied()))
}

/// As AMDGPU code objects v5 and v6 lay them out. Every group is full, and the global offset is 0.
fn hidden_arguments(launch: &Launch, given: &[Bound]) -> Vec<u8> {
    const GROUP_COUNT: usize = 0;
    const GROUP_SIZE: usize = 12;
    const DIMENSIONS: usize = 64;
    const DYNAMIC_SHARED_SIZE: usize = 120;
    let mut block = vec![0; KernelArguments::HIDDEN_SIZE as usize];
    let mut put = |offset: usize, size: usize, value: u32| {
        block[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    };
    for axis in 0..3 {
        put(GROUP_COUNT + 4 * axis, 4, launch.grid[axis]);
        put(GROUP_SIZE + 2 * axis, 2, launch.block[axis]);
    }
    put(DIMENSIONS, 2, launch.dimensions());
    let local = |given: &Bound| if let Bound::Local { bytes } = *given { bytes } else { 0 };
    put(DYNAMIC_SHARED_SIZE, 4, given.iter().map(local).sum());
    block
}
