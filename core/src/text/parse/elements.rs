//! Reading `dense`, `sparse` and `dense_resource` data, and the resources at the end of a file.

use super::Parser;
use super::numbers::Number;
use crate::ir::DenseLayout;
use crate::{Attr, AttrData, Loc, Result, Type, TypeData, bail};

/// The most bits in an element. Each takes that room, however short its literal.
const MAX_ELEMENT_WIDTH: u32 = 4096;

/// The elements read so far, and the rows that they came in.
#[derive(Default)]
struct Rows {
    bytes: Vec<u8>,
    strings: Vec<Box<[u8]>>,
    count: u64,
    /// The length of the lists at each depth.
    lengths: Vec<Option<u64>>,
    /// How deep the elements lie.
    rank: Option<usize>,
}

impl Parser<'_> {
    pub(super) fn is_at_elements(&self) -> bool {
        matches!(self.peek_keyword(), "dense" | "sparse" | "dense_resource")
    }

    /// `dense<..>`, `sparse<..>` or `dense_resource<..>` of a type that is known, and so not written after it.
    pub fn elements_of(&mut self, ty: Type) -> Result<Attr> {
        if !self.is_at_elements() {
            return Err(self.expected("'dense<..>', 'sparse<..>' or 'dense_resource<..>'"));
        }
        let (loc, word) = (self.loc(), self.keyword("")?);
        self.expect("<")?;
        let data = match word {
            "dense_resource" if self.context.element_type(ty) != ty => AttrData::DenseResource {
                ty,
                name: self.context.name(self.keyword_or_string("a resource's name")?),
            },
            _ if self.context.element_count(ty).is_none() => {
                bail!(loc, "{word} data needs a type of static shape, not '{}'", self.context.display(ty))
            }
            "dense" => self.dense(self.context.element_type(ty), |_| ty)?,
            _ => self.sparse(ty)?,
        };
        self.expect(">")?;
        Ok(self.context.attr(data))
    }

    /// The same with its type, which is read first so that the elements can go straight to their bits.
    pub(super) fn typed_elements(&mut self) -> Result<Attr> {
        let start = self.at;
        while !self.eat(">") {
            let end = match self.peek() {
                _ if self.at == self.text.len() => return Err(self.expected("'>'")),
                b'"' => self.string_end(self.at)?,
                _ => self.run_end(self.at + 1, |byte| !matches!(byte, b'>' | b'"' | b'/')),
            };
            self.advance(end - self.at);
        }
        let text = &self.text[start..self.token_end];
        self.expect(":")?;
        let ty = self.ty()?;
        if matches!(self.context.type_data(ty), Some(TypeData::Opaque(_))) {
            return Ok(self.context.attr(AttrData::DenseText { ty, text: text.into() }));
        }
        let after = (std::mem::replace(&mut self.at, start), self.token_end);
        let attr = self.elements_of(ty)?;
        (self.at, self.token_end) = after;
        Ok(attr)
    }

    /// What stands within `dense<..>`. `type_of` gets the shape of the rows, which is empty for a single element.
    fn dense(&mut self, element: Type, type_of: impl FnOnce(&[Option<u64>]) -> Type) -> Result<AttrData> {
        let (loc, context, mut rows) = (self.loc(), self.context, Rows::default());
        let layout = DenseLayout::of(context, context.tensor_type(&[], element));
        if layout.is_some_and(|layout| layout.number.number_width() > MAX_ELEMENT_WIDTH) {
            bail!(loc, "the elements of dense data have at most {MAX_ELEMENT_WIDTH} bits");
        }
        if let Some(layout) = layout.filter(|_| self.peek() == b'"') {
            let ty = type_of(&[]);
            let bytes = hexadecimal_elements(
                self.raw_string()?,
                layout,
                context.element_count(ty).unwrap_or(0),
                loc,
            )?;
            return Ok(context.dense_from_bytes(ty, bytes));
        }
        if self.peek() != b'>' {
            self.rows(&mut rows, layout, 0)?;
        }
        let ty = type_of(&rows.lengths);
        let is_whole = context.element_count(ty) == Some(rows.count);
        let fits = match rows.lengths.is_empty() {
            true => rows.count == 1 || is_whole,
            false => is_whole && context.shape(ty).is_some_and(|shape| rows.lengths == *shape),
        };
        if !fits {
            bail!(loc, "this data does not have the shape of '{}'", context.display(ty));
        }
        if layout.is_some() {
            return Ok(context.dense_from_bytes(ty, rows.bytes));
        }
        if rows.strings.iter().all(|string| *string == rows.strings[0]) {
            rows.strings.truncate(1);
        }
        Ok(AttrData::DenseStrings { ty, strings: rows.strings.into() })
    }

    fn rows(&mut self, rows: &mut Rows, layout: Option<DenseLayout>, depth: usize) -> Result<()> {
        let loc = self.loc();
        let is_regular = if self.peek() == b'[' {
            let mut length = 0;
            rows.lengths.resize(rows.lengths.len().max(depth + 1), None);
            self.delimited("[", "]", |parser| {
                length += 1;
                parser.nested(|parser| parser.rows(rows, layout, depth + 1))
            })?;
            *rows.lengths[depth].get_or_insert(length) == length
        } else {
            match layout {
                None => rows.strings.push(self.string()?.into()),
                Some(layout) if layout.is_complex => {
                    for mark in ["(", ","] {
                        self.expect(mark)?;
                        self.number_bytes(layout, &mut rows.bytes)?;
                    }
                    self.expect(")")?;
                }
                Some(layout) => self.number_bytes(layout, &mut rows.bytes)?,
            }
            rows.count += 1;
            *rows.rank.get_or_insert(depth) == depth
        };
        if !is_regular {
            bail!(loc, "the rows of dense data must all have one shape");
        }
        Ok(())
    }

    fn number_bytes(&mut self, layout: DenseLayout, bytes: &mut Vec<u8>) -> Result<()> {
        let (literal, start) = (self.literal()?, bytes.len());
        let fill = match self.number_of(literal, layout.number)? {
            Number::Bits(bits) => {
                bytes.extend(bits.to_le_bytes());
                0
            }
            Number::Wide(value) => {
                bytes.extend(value.to_signed_bytes_le());
                if value.sign() == num_bigint::Sign::Minus { u8::MAX } else { 0 }
            }
        };
        bytes.resize(start + layout.number_size(), fill);
        clear_spare_bits(&mut bytes[start..], layout);
        Ok(())
    }

    /// `[[0, 1], [2, 3]], [5, 6]`: the indices of the elements that are not zero, and their values.
    fn sparse(&mut self, ty: Type) -> Result<AttrData> {
        let (loc, context) = (self.loc(), self.context);
        let (shape, element) = (context.shape(ty).unwrap_or_default(), context.element_type(ty));
        let tensor = |shape: &[Option<u64>], element| context.tensor_type(shape, element);
        let (rank, is_empty) = (Some(shape.len() as u64), self.peek() == b'>');
        let mut count = Some(u64::from(!is_empty));
        let indices = self.dense(Type::I64, |rows| {
            count = rows.first().copied().unwrap_or(count);
            if rows.len() == 1 && rank == Some(1) {
                tensor(rows, Type::I64)
            } else {
                tensor(&[count, rank], Type::I64)
            }
        })?;
        if !is_empty {
            self.expect(",")?;
        }
        let values = self.dense(element, |_| tensor(&[count], element))?;
        let (indices, values) = (context.attr(indices), context.attr(values));
        let places = context.dense_bits(indices).unwrap_or_default();
        let checked =
            places.iter().cycle().zip(shape.iter().flatten().cycle()).take(places.len().max(shape.len()));
        if checked.into_iter().any(|(&index, &size)| index >= size.into()) {
            bail!(loc, "an index lies outside '{}'", context.display(ty));
        }
        Ok(AttrData::Sparse { ty, indices, values })
    }

    /// `{-# dialect_resources: { builtin: { name: "0x.." } } #-}`, as its text.
    pub(super) fn file_metadata(&mut self) -> Result<&str> {
        let start = self.at;
        self.delimited("{-#", "#-}", |parser| {
            if !matches!(parser.peek_keyword(), "dialect_resources" | "external_resources") {
                return Err(parser.expected("'dialect_resources' or 'external_resources'"));
            }
            parser.resource_entry(2)
        })?;
        Ok(&self.text[start..self.token_end])
    }

    fn resource_entry(&mut self, levels: u32) -> Result<()> {
        self.keyword_or_string("a name")?;
        self.expect(":")?;
        match levels {
            0 if self.eat("true") || self.eat("false") => Ok(()),
            0 => self.raw_string().map(drop),
            _ => self.delimited("{", "}", |parser| parser.resource_entry(levels - 1)),
        }
    }
}

fn clear_spare_bits(number: &mut [u8], layout: DenseLayout) {
    let spare = 8 * number.len() as u32 - layout.number.number_width();
    number[number.len() - 1] &= u8::MAX.unbounded_shr(spare);
}

/// The elements of `dense<"0x..">`: one for all, or each in turn, with eight of `i1` to a byte.
fn hexadecimal_elements(text: &str, layout: DenseLayout, count: u64, loc: Loc) -> Result<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let pairs = text.strip_prefix("0x").filter(|digits| digits.len().is_multiple_of(2));
    let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(pair[1])?) as u8);
    let Some(mut bytes) =
        pairs.and_then(|pairs| pairs.as_bytes().chunks(2).map(byte).collect::<Option<Vec<u8>>>())
    else {
        bail!(loc, "expected \"0x\" and two hexadecimal digits for each byte");
    };
    let is_packed = layout.number.number_width() == 1 && !layout.is_complex;
    let wanted = if is_packed { count.div_ceil(8) } else { count.saturating_mul(layout.size() as u64) };
    if is_packed && bytes.len() as u64 == wanted {
        bytes = (0..count as usize).map(|index| bytes[index / 8] >> (index % 8)).collect();
    } else if bytes.len() as u64 != wanted && bytes.len() != layout.size() {
        bail!(loc, "this data has {} bytes, but its type takes {wanted}", bytes.len());
    }
    bytes.chunks_mut(layout.number_size()).for_each(|number| clear_spare_bits(number, layout));
    Ok(bytes)
}
