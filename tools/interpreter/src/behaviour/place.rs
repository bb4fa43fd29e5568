//! The place in memory that an op of any level touches.

use waveloom_core::{Diagnostic, Op, Props, Result};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::{dag, kernel, memref, ptx};

use crate::{Decoder, Slot, Step};

pub(super) struct Place {
    pub space: Space,
    base: Slot,
    /// For a buffer: each index with the extent of its dimension, and the distance between elements.
    indices: Vec<(Slot, Option<u64>)>,
    scale: u64,
    offset: i64,
    align: u64,
}

impl Place {
    /// The place, and the op's operands that are not part of it or a chain.
    pub fn of(d: &mut Decoder, op: Op) -> Result<(Place, Vec<Slot>)> {
        let (body, operands) = (d.body, d.body.operands(op));
        let at = |base, space, align: u32| Place {
            space,
            base,
            indices: Vec::new(),
            scale: 0,
            offset: 0,
            align: align.into(),
        };
        Ok(match body.opcode(op).dialect() {
            tag @ (kernel::TAG | memref::TAG) => {
                let at_buffer = usize::from(body.opcode(op) == memref::STORE);
                let (target, indices) = match tag {
                    kernel::TAG => kernel::accessed_element(body, op),
                    _ => (operands[at_buffer], &operands[at_buffer + 1..]),
                };
                let buffer = kernel::Buffer::of(d.context, body.ty(target))
                    .map_err(|reason| Diagnostic::error(body.loc(op), reason))?;
                let values = d.slots(&operands[..operands.len() - indices.len() - 1]);
                let (base, size) = (d.slot(target), buffer.element_size());
                let indices = d.slots(indices).into_iter().zip(buffer.shape.iter().copied()).collect();
                (Place { indices, scale: size.into(), ..at(base, buffer.space, size) }, values)
            }
            dag::TAG => {
                let access = dag::Access::unpack(body.props(op));
                let place = at(d.operand(op, 1), access.space, access.align);
                (Place { offset: access.offset.into(), ..place }, d.slots(&operands[2..]))
            }
            ptx::TAG => {
                let access = dag::Access::unpack(body.props(op));
                let values = ptx::sources(body, op).skip(1).map(|value| d.slot(value)).collect();
                (
                    Place { offset: access.offset.into(), ..at(d.operand(op, 0), access.space, access.size) },
                    values,
                )
            }
            _ => {
                let position = usize::from(body.opcode(op) == cfg::STORE);
                let space = Space::of(body.ty(operands[position])).expect("an address is a pointer");
                let mut values = d.slots(operands);
                (at(values.remove(position), space, cfg::Access::unpack(body.props(op)).align), values)
            }
        })
    }

    pub fn address(&self, step: &Step, lane: usize) -> Result<u64, String> {
        let mut element = 0_i64;
        for (dimension, &(index, extent)) in self.indices.iter().enumerate() {
            let index = step.defined(index, lane, "an index")? as i64;
            // A dynamic dimension ends with the buffer, but an index must not wrap back into that.
            let limit = extent.unwrap_or(kernel::Buffer::LIMIT);
            let next =
                element.checked_mul(extent.unwrap_or(0) as i64).and_then(|start| start.checked_add(index));
            element = next
                .filter(|&next| (index as u64) < limit && (next as u64) < kernel::Buffer::LIMIT)
                .ok_or_else(|| {
                    let of = extent.map_or_else(String::new, |extent| format!(", of size {extent}"));
                    format!("index {index} is out of bounds in dimension {dimension}{of}")
                })?;
        }
        let base = step.defined(self.base, lane, "the address")? as u64;
        let address =
            base.wrapping_add((element as u64).wrapping_mul(self.scale)).wrapping_add_signed(self.offset);
        match address.is_multiple_of(self.align) {
            true => Ok(address),
            false => Err(format!("the address {address:#x} lacks the stated alignment of {}", self.align)),
        }
    }
}
