//! The block of memory that passes a launch's arguments to its kernel.

use waveloom_core::{Context, Diagnostic, Result, Unit, bail};
use waveloom_dialects::cfg::{ArgumentKind, KernelArguments, attrs};
use waveloom_dialects::{dag, kernel};
use waveloom_launch::{Access, Bindings, Bound, Launch};

use crate::memory::Objects;

/// Of a `local_bytes` argument, as on the hardware.
const LEAST_ALIGNMENT: u64 = 16;

pub(crate) struct Arguments {
    pub address: u64,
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
        let (given, dynamic) = Bound::split_dynamic(&bindings.arguments, layout.0.len());
        if layout.0.len() != given.len() {
            bail!(
                loc,
                "the kernel takes {} arguments, but the launch gives {}",
                layout.0.len(),
                bindings.arguments.len()
            );
        }
        let local = place_shared(context, function, &layout, given, dynamic, shared)
            .map_err(|full| Diagnostic::error(loc, full))?;
        let (mut block, mut parameters) = (vec![0; layout.hidden_offset() as usize], Vec::new());
        let mut addresses = local.iter().skip(dynamic.iter().len());
        for (index, (argument, given)) in layout.0.iter().zip(&bindings.arguments).enumerate() {
            let size = argument.size as usize;
            let mut bytes = match (argument.kind, given) {
                (ArgumentKind::Value, Bound::Value { bytes, .. })
                    if bytes.len() == size || bytes.len().next_power_of_two() == size =>
                {
                    bytes.clone()
                }
                (ArgumentKind::Buffer(_), Bound::Buffer(address)) => address.to_le_bytes().to_vec(),
                (ArgumentKind::Shared, Bound::Local { .. }) => {
                    addresses.next().expect("each was placed").to_le_bytes().to_vec()
                }
                (ArgumentKind::Value, _) => {
                    bail!(loc, "the launch must give a value of {size} bytes for argument {index}")
                }
                (ArgumentKind::Buffer(_), _) => {
                    bail!(loc, "the launch must give a buffer for argument {index}")
                }
                (ArgumentKind::Shared, _) => {
                    bail!(loc, "the launch must give 'local_bytes' for argument {index}")
                }
            };
            bytes.resize(size, 0);
            let Some(place) = block.get_mut(argument.offset as usize..argument.offset as usize + size) else {
                bail!(loc, "argument {index} ends after the last argument");
            };
            place.copy_from_slice(&bytes);
            parameters.push(bytes);
        }
        block.extend(hidden_arguments(launch, &bindings.arguments));
        let address = bindings.memory.map("the kernel's arguments", block, Access::ReadOnly);
        for (index, argument) in layout.0.iter().enumerate() {
            if attrs::of_argument(context, &function.attrs, index).has(context, attrs::BY_REFERENCE) {
                parameters[index] = (address + u64::from(argument.offset)).to_le_bytes().to_vec();
            }
        }
        let hidden_address = address + u64::from(layout.hidden_offset());
        let size = |name| function.attrs.int(context, name).unwrap_or(0) as u32;
        let packet = launch.packet(size(attrs::PRIVATE_SIZE), size(attrs::SHARED_SIZE), address);
        let packet_address = bindings.memory.map("the dispatch packet", packet, Access::ReadOnly);
        Ok(Arguments {
            address,
            hidden_address,
            packet_address,
            dynamic_shared: local.first().copied(),
            parameters,
        })
    }
}

fn layout(context: &Context, function: &Unit) -> Result<KernelArguments> {
    if function.opcode != kernel::FUNC {
        return KernelArguments::of(context, function);
    }
    let attrs = kernel::lowered_attributes(context, &function.attrs);
    KernelArguments::of(context, &Unit { attrs, ..Unit::new(function.opcode, function.loc) })
}

/// The address of the dynamic shared memory if there is any, and then of each `local_bytes` argument.
///
/// At the dag level, shared memory is one object at 0: the static bytes, then these. Above it the object at 0 is empty,
/// and each of these is an object of its own.
fn place_shared(
    context: &Context,
    function: &Unit,
    layout: &KernelArguments,
    given: &[Bound],
    dynamic: Option<u32>,
    shared: &mut Objects,
) -> Result<Vec<u32>, String> {
    let requests = layout.0.iter().zip(given).filter_map(|(argument, given)| match *given {
        Bound::Local { bytes } => Some((u64::from(bytes), u64::from(argument.align))),
        _ => None,
    });
    let requests = dynamic.map(|bytes| (bytes.into(), LEAST_ALIGNMENT)).into_iter().chain(requests);
    if function.opcode != dag::FUNC {
        shared.push(0, 1)?;
        return requests.map(|(size, align)| shared.push(size, align)).collect();
    }
    let mut end = function.attrs.int(context, attrs::SHARED_SIZE).unwrap_or(0).min(u32::MAX.into());
    let place = |(size, align): (u64, u64)| {
        let start = end.next_multiple_of(align.max(LEAST_ALIGNMENT));
        end = start + size;
        start as u32
    };
    let addresses = requests.map(place).collect();
    shared.push(end, 1).map(|_| addresses)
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
