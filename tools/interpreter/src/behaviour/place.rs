//! The place in memory that an op of any level touches.

use waveloom_core::{Op, Props, Result};
use waveloom_dialects::cfg::{self, Space};
use waveloom_dialects::{dag, kernel, memref, ptx};

use super::buffer::Element;
use crate::{Decoder, Slot, Step};

pub(super) struct Place {
    pub space: Space,
    base: Slot,
    /// Where in a buffer.
    element: Option<Element>,
    offset: i64,
    align: u64,
}

impl Place {
    /// The place, and the op's operands that are not part of it or a chain.
    pub fn of(d: &mut Decoder, op: Op) -> Result<(Place, Vec<Slot>)> {
        let (body, operands) = (d.body, d.body.operands(op));
        let at =
            |base, space, align: u32| Place { space, base, element: None, offset: 0, align: align.into() };
        Ok(match body.opcode(op).dialect() {
            tag @ (kernel::TAG | memref::TAG) => {
                let at_buffer = usize::from(body.opcode(op) == memref::STORE);
                let (target, indices) = match tag {
                    kernel::TAG => kernel::accessed_element(body, op),
                    _ => (operands[at_buffer], &operands[at_buffer + 1..]),
                };
                let (mut element, buffer) = Element::new(d, op, target, indices)?;
                let (values, mut align) =
                    (d.slots(&operands[..operands.len() - indices.len() - 1]), buffer.element_size());
                if let Some((vector, promised)) = kernel::accessed_vector(body, op) {
                    (element.length, align) = (body.ty(vector).lanes().into(), align.max(promised));
                }
                (
                    Place { element: Some(element), ..at(d.slot(target).element(0), buffer.space, align) },
                    values,
                )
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
        let within = self.element.as_ref().map_or(Ok(0), |element| element.offset(step, lane))?;
        let base = step.defined(self.base, lane, "the address")? as u64;
        let address = base.wrapping_add(within).wrapping_add_signed(self.offset);
        match address.is_multiple_of(self.align) {
            true => Ok(address),
            false => Err(format!("the address {address:#x} lacks the stated alignment of {}", self.align)),
        }
    }
}
