//! Writing `dense`, `sparse` and `dense_resource` data.

use num_bigint::BigInt;

use super::attrs::Writer;
use crate::ir::{DenseLayout, MAX_LISTED_ELEMENTS, little_endian};
use crate::{Attr, AttrData, Signedness, Type, TypeKind};

impl Writer<'_> {
    /// Without the type.
    pub fn elements(&mut self, attr: Attr) {
        match *self.context.attr_data(attr) {
            AttrData::DenseText { ref text, .. } => self.text(text),
            AttrData::DenseResource { name, .. } => {
                self.list("dense_resource<", [self.context.text(name)], ">", Self::keyword_or_string);
            }
            AttrData::Sparse { indices, values, .. } => {
                self.text("sparse<");
                let ty = self.context.attr_data(indices).ty().unwrap_or_default();
                let places = self.context.dense_bits(indices).unwrap_or_default();
                let count = self.context.element_count(ty).unwrap_or(0) as usize;
                if count > 0 {
                    // The rows say how many values there are, so only one row may be left out.
                    let is_single = self.context.shape(ty).is_some_and(|shape| shape[0] == Some(1));
                    let count = if is_single { places.len() } else { count };
                    self.rows(ty, count, |it, index| it.literal(Type::I64, places[index % places.len()]));
                    self.list(", ", [values], "", Self::dense);
                }
                self.text(">");
            }
            _ => self.list("dense<", [attr], ">", Self::dense),
        }
    }

    fn dense(&mut self, attr: Attr) {
        match *self.context.attr_data(attr) {
            AttrData::Dense { ty, ref bits } => {
                let element = self.context.element_type(ty);
                self.rows(ty, bits.len(), |it, index| it.literal(element, bits[index]));
            }
            AttrData::DenseStrings { ty, ref strings } => {
                self.rows(ty, strings.len(), |it, index| it.string(&strings[index]));
            }
            AttrData::DenseBytes { ty, ref bytes } => {
                let layout = DenseLayout::of(self.context, ty).expect("the elements are numbers");
                let size = layout.size();
                if bytes.len() / size > MAX_LISTED_ELEMENTS && layout.number.number_width() > 1 {
                    return self.hexadecimal(bytes);
                }
                self.rows(ty, bytes.len() / size, |it, index| {
                    it.element(layout, &bytes[index * size..][..size])
                });
            }
            _ => self.attr(attr),
        }
    }

    fn hexadecimal(&mut self, bytes: &[u8]) {
        let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        self.text("\"0x");
        self.out.extend(digits.map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])));
        self.text("\"");
    }

    fn element(&mut self, layout: DenseLayout, bytes: &[u8]) {
        let marks = if layout.is_complex { ["(", ",", ")"] } else { [""; 3] };
        for (mark, number) in marks.into_iter().zip(bytes.chunks(layout.number_size())) {
            self.text(mark);
            match layout.number.kind() {
                TypeKind::Int { width: width @ 129.., signedness } => {
                    let mut value = BigInt::from_bytes_le(num_bigint::Sign::Plus, number);
                    if signedness != Signedness::Unsigned && value.bits() == width.into() {
                        value -= BigInt::from(1) << width;
                    }
                    self.text(&value.to_string());
                }
                _ => self.literal(layout.number, little_endian(number)),
            }
        }
        self.text(marks[2]);
    }

    /// `count` elements in the rows of a type; a single one stands alone.
    fn rows(&mut self, ty: Type, count: usize, element: impl Fn(&mut Self, usize)) {
        let shape = self.context.shape(ty).filter(|_| count > 1).unwrap_or_default();
        // How many elements lie within a row of each depth, the innermost first.
        let sizes = shape.iter().flatten().rev().scan(1_usize, |size, &length| {
            *size = size.saturating_mul(length as usize);
            Some(*size)
        });
        let sizes: Vec<usize> = sizes.collect();
        for index in 0..count {
            let rows_at = |index: usize| sizes.iter().take_while(move |&&size| index.is_multiple_of(size));
            self.text(if index > 0 { ", " } else { "" });
            self.out.extend(rows_at(index).map(|_| '['));
            element(self, index);
            self.out.extend(rows_at(index + 1).map(|_| ']'));
        }
    }
}
