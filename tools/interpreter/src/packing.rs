//! A launch's arguments as the bytes that a kernel takes.

use waveloom_dialects::cfg::{ArgumentKind, KernelArguments};
use waveloom_launch::Bound;

/// Of a `local_bytes` argument, as on the hardware.
pub(crate) const LEAST_ALIGNMENT: u64 = 16;

/// The size and alignment of the dynamic shared memory if there is any, and then of each `local_bytes` argument.
pub(crate) fn shared_requests(layout: &KernelArguments, all: &[Bound]) -> impl Iterator<Item = (u64, u64)> {
    let (given, dynamic) = Bound::split_dynamic(all, layout.0.len());
    let requests = layout.0.iter().zip(given).filter_map(|(argument, given)| match *given {
        Bound::Local { bytes } => Some((u64::from(bytes), u64::from(argument.align))),
        _ => None,
    });
    dynamic.map(|bytes| (bytes.into(), LEAST_ALIGNMENT)).into_iter().chain(requests)
}

/// Places those one after another from `end` on, and gives their addresses and where the last one ends.
pub(crate) fn place_in_turn(layout: &KernelArguments, all: &[Bound], mut end: u64) -> (Vec<u32>, u64) {
    let place = |(size, align): (u64, u64)| {
        let start = end.next_multiple_of(align.max(LEAST_ALIGNMENT));
        end = start + size;
        start as u32
    };
    (shared_requests(layout, all).map(place).collect(), end)
}

/// The arguments at their offsets. `shared` has what to pass for each of the [`shared_requests`].
pub(crate) fn pack(layout: &KernelArguments, all: &[Bound], shared: &[u32]) -> Result<Vec<u8>, String> {
    let (given, dynamic) = Bound::split_dynamic(all, layout.0.len());
    if layout.0.len() != given.len() {
        return Err(format!(
            "the kernel takes {} arguments, but the launch gives {}",
            layout.0.len(),
            all.len()
        ));
    }
    let (mut block, mut addresses) =
        (vec![0; layout.size() as usize], shared.iter().skip(dynamic.iter().len()));
    for (index, (argument, given)) in layout.0.iter().zip(given).enumerate() {
        let size = argument.size as usize;
        let lacks = |what: &str| Err(format!("the launch must give {what} for argument {index}"));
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
            (ArgumentKind::Value, _) => return lacks(&format!("a value of {size} bytes")),
            (ArgumentKind::Buffer(_), _) => return lacks("a buffer"),
            (ArgumentKind::Shared, _) => return lacks("'local_bytes'"),
        };
        bytes.resize(size, 0);
        let Some(place) = block.get_mut(argument.offset as usize..argument.offset as usize + size) else {
            return Err(format!("argument {index} ends after the last argument"));
        };
        place.copy_from_slice(&bytes);
    }
    Ok(block)
}

/// For a kernel whose frames have names, as PTX's do: its arguments, in which each `local_bytes` has become an offset in
/// dynamic shared memory; and the size of that.
pub fn named_arguments(layout: &KernelArguments, all: &[Bound]) -> Result<(Vec<u8>, u32), String> {
    let (offsets, end) = place_in_turn(layout, all, 0);
    Ok((pack(layout, all, &offsets)?, end.try_into().unwrap_or(u32::MAX)))
}
