//! Buffers: where an element lies, views, and sizes.

use waveloom_core::{Diagnostic, Op, Result, Value};
use waveloom_dialects::kernel::{self, Buffer, Measure};

use crate::{Decoder, Slot, Step};

/// An element of a buffer, by its indices.
pub(super) struct Element {
    buffer: Slot,
    indices: Vec<Slot>,
    sizes: Vec<Measure>,
    strides: Option<Vec<Measure>>,
    element_size: u64,
    /// How many elements of the last dimension are accessed. With 0, no index is held to its dimension.
    pub length: u64,
}

impl Element {
    pub fn new<'c>(
        d: &mut Decoder<'_, 'c>,
        op: Op,
        target: Value,
        indices: &[Value],
    ) -> Result<(Element, Buffer<'c>)> {
        let buffer = Buffer::of(d.context, d.body.ty(target))
            .map_err(|reason| Diagnostic::error(d.body.loc(op), reason))?;
        let (sizes, strides, element_size) = (buffer.sizes(), buffer.strides(), buffer.element_size().into());
        Ok((
            Element {
                buffer: d.slot(target),
                indices: d.slots(indices),
                sizes,
                strides,
                element_size,
                length: 1,
            },
            buffer,
        ))
    }

    fn measured(&self, step: &Step, lane: usize, measure: Measure) -> Result<u64, String> {
        Ok(match measure {
            Measure::Static(number) => number,
            Measure::Part(part) => {
                step.defined(self.buffer.element(part), lane, "a size or a stride")? as u64
            }
            // The dimension ends with the memory, but an index must not wrap back into that.
            Measure::Unknown => Buffer::LIMIT,
        })
    }

    /// The bytes from the start of the buffer, modulo 2^64: a dynamic stride may be negative.
    pub fn offset(&self, step: &Step, lane: usize) -> Result<u64, String> {
        let mut position = 0_i128;
        for (dimension, (&index, &measure)) in self.indices.iter().zip(&self.sizes).enumerate() {
            let (index, size) =
                (step.defined(index, lane, "an index")? as u64, self.measured(step, lane, measure)?);
            position = match &self.strides {
                Some(strides) => {
                    let stride = self.measured(step, lane, strides[dimension])? as i64;
                    position.saturating_add(i128::from(index).saturating_mul(stride.into()))
                }
                None => position.saturating_mul(size.into()).saturating_add(index.into()),
            };
            let length = if dimension + 1 == self.indices.len() { self.length } else { 1 };
            if position.unsigned_abs() >= u128::from(Buffer::LIMIT)
                || self.length > 0 && index.saturating_add(length) > size
            {
                let of =
                    if measure == Measure::Unknown { String::new() } else { format!(", of size {size}") };
                let shown = if index < size { index.saturating_add(length.max(1) - 1) } else { index } as i64;
                return Err(format!("index {shown} is out of bounds in dimension {dimension}{of}"));
            }
        }
        Ok((position as u64).wrapping_mul(self.element_size))
    }
}

/// A view that lies outside its buffer may be made, since it may go unused. Its address is poison if an index is
/// negative.
pub(super) fn view(d: &mut Decoder, op: Op) -> Result<()> {
    let (body, view, result) = (d.body, kernel::ViewOp(op), d.result(op, 0));
    let start = Element { length: 0, ..Element::new(d, op, view.buffer(body), view.indices(body))?.0 };
    let carried = d.slots(&[view.sizes(body), view.strides(body)].concat());
    d.per_lane(move |step, lane| {
        let address = step.registers.get(start.buffer.element(0), lane).zip(start.offset(step, lane).ok());
        step.registers.set(result.element(0), lane, address.map(|(base, offset)| base + u128::from(offset)));
        for (part, &from) in carried.iter().enumerate() {
            step.registers.copy((from, lane), (result.element(1 + part), lane));
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn size_or_stride(d: &mut Decoder, op: Op) -> Result<()> {
    let (whole, _) = Element::new(d, op, d.body.operands(op)[0], &[])?;
    let (dimension, result) = (kernel::DimOp(op).dimension(d.body) as usize, d.result(op, 0));
    let factors = match &whole.strides {
        _ if d.body.opcode(op) == kernel::DIM => vec![whole.sizes[dimension]],
        Some(strides) => vec![strides[dimension]],
        None => whole.sizes[dimension + 1..].to_vec(),
    };
    d.compute(result, move |step, lane| {
        let times = |product: u128, &factor| {
            Some(product.wrapping_mul(whole.measured(step, lane, factor).ok()?.into()))
        };
        factors.iter().try_fold(1, times)
    });
    Ok(())
}
