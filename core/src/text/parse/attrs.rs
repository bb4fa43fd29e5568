//! Reading attributes and locations.

use super::Parser;
use super::tokens::{Literal, Magnitude};
use super::types::DialectItem;
use crate::text::float;
use crate::{
    Attr, AttrData, Attributes, Loc, LocationData, Result, Signedness, Type, TypeData, TypeKind, bail,
};

/// Which rows the literals of a `dense<[[..], [..]]>` came in.
#[derive(Default)]
struct Rows {
    literals: Vec<Literal>,
    /// The length of the lists at each depth.
    lengths: Vec<Option<u64>>,
    /// How deep the literals lie.
    rank: Option<usize>,
}

impl<'a> Parser<'a> {
    pub fn attribute(&mut self) -> Result<Attr> {
        if self.peek() == b'#' && self.is_at_alias() {
            return self.alias_use();
        }
        Ok(self.context.attr(self.nested(Self::attribute_data)?))
    }

    fn attribute_data(&mut self) -> Result<AttrData> {
        Ok(match self.peek() {
            b'"' => AttrData::String(self.string()?.into()),
            b'@' => {
                let mut path = vec![self.symbol()?];
                while self.eat("::") {
                    path.push(self.symbol()?);
                }
                AttrData::Symbol(path.into())
            }
            b'[' => {
                let mut items = Vec::new();
                self.delimited("[", "]", |parser| parser.attribute().map(|item| items.push(item)))?;
                AttrData::Array(items.into())
            }
            b'{' => AttrData::Dictionary(self.dictionary()?),
            b'#' => match self.dialect_item("attribute", |dialect| &dialect.attrs)? {
                DialectItem::Unregistered(text) => AttrData::Opaque(text),
                DialectItem::Declared(dialect, kind, def) => {
                    AttrData::Dialect { dialect: dialect.tag, kind, parameters: self.parameters(def)? }
                }
            },
            _ if self.is_at_literal() => self.number().map(|(ty, bits)| AttrData::Number { ty, bits })?,
            _ if self.eat("unit") => AttrData::Unit,
            _ if self.eat("array") => self.dense_array()?,
            _ if self.eat("dense") => self.dense()?,
            _ if self.is_at("loc") => self.context.attr_data(self.location()?).clone(),
            _ if self.is_at_type() => AttrData::Type(self.ty()?),
            _ => return Err(self.expected("an attribute")),
        })
    }

    /// `{name = value, flag}`.
    pub fn dictionary(&mut self) -> Result<Attributes> {
        let mut attrs = Attributes::default();
        self.entries(|parser, name, loc| parser.entry(&mut attrs, name, loc))?;
        Ok(attrs)
    }

    /// Reads the braces, commas and names of a dictionary. `value` reads what follows each name.
    pub(super) fn entries(
        &mut self,
        mut value: impl FnMut(&mut Self, &'a str, Loc) -> Result<()>,
    ) -> Result<()> {
        self.delimited("{", "}", |parser| {
            match (parser.loc(), parser.keyword_or_string("an attribute's name")?) {
                (loc, "") => bail!(loc, "an attribute's name cannot be empty"),
                (loc, name) => value(parser, name, loc),
            }
        })
    }

    pub(super) fn entry(&mut self, attrs: &mut Attributes, name: &str, loc: Loc) -> Result<()> {
        let value = if self.eat("=") { self.attribute()? } else { self.context.attr(AttrData::Unit) };
        if attrs.insert(self.context, name, value).is_some() {
            bail!(loc, "'{name}' is given twice");
        }
        Ok(())
    }

    /// A literal with its type, which is `i64` or `f64` if none is written.
    pub(super) fn number(&mut self) -> Result<(Type, u128)> {
        let literal = self.literal()?;
        let ty = match literal.magnitude {
            Magnitude::Bool(_) => Type::I1,
            _ if self.eat(":") => self.ty()?,
            Magnitude::Float(_) => Type::F64,
            _ => Type::I64,
        };
        Ok((ty, self.bits(literal, ty)?))
    }

    /// A literal as a value of a scalar type.
    fn bits(&self, Literal { loc, is_negative, magnitude }: Literal, ty: Type) -> Result<u128> {
        let name = || self.context.display(ty);
        let all_ones = u128::MAX.checked_shr(u128::BITS.saturating_sub(ty.width())).unwrap_or(0);
        let bits = match (ty.kind(), magnitude) {
            _ if ty.is_vector() => bail!(loc, "a constant of type '{}' is written 'dense<..>'", name()),
            (_, Magnitude::Bool(value)) if ty.width() == 1 => Some(value.into()),
            (TypeKind::Float(format), Magnitude::Float(value)) => {
                Some(float::round(if is_negative { -value } else { value }, format))
            }
            (TypeKind::Float(_), Magnitude::Hexadecimal(bits)) => {
                (!is_negative && bits <= all_ones).then_some(bits)
            }
            (TypeKind::Float(_), Magnitude::Decimal(_)) => {
                bail!(loc, "a literal of type '{}' needs a decimal point", name())
            }
            (
                TypeKind::Int { .. } | TypeKind::Index,
                Magnitude::Decimal(value) | Magnitude::Hexadecimal(value),
            ) => {
                let signedness = match ty.kind() {
                    TypeKind::Int { signedness, .. } => signedness,
                    _ => Signedness::Signless,
                };
                let limit = match (is_negative, signedness) {
                    (true, _) if ty.width() > u128::BITS => bail!(loc, "integers are limited to 128 bits"),
                    (true, Signedness::Unsigned) => 0,
                    (true, _) => all_ones - all_ones / 2,
                    (false, Signedness::Signed) => all_ones / 2,
                    (false, _) => all_ones,
                };
                (value <= limit).then(|| if is_negative { value.wrapping_neg() & all_ones } else { value })
            }
            _ => bail!(loc, "this literal is not of type '{}'", name()),
        };
        match bits {
            Some(bits) => Ok(bits),
            None => bail!(loc, "this literal does not fit in '{}'", name()),
        }
    }

    /// A literal of a type that is already known, as its bits.
    pub fn literal_of(&mut self, ty: Type) -> Result<u128> {
        let literal = self.literal()?;
        self.bits(literal, ty)
    }

    /// `<i32: 1, 2>`.
    fn dense_array(&mut self) -> Result<AttrData> {
        self.expect("<")?;
        let (loc, element, mut bits) = (self.loc(), self.ty()?, Vec::new());
        if element.is_vector() || !(1..=64).contains(&element.width()) {
            bail!(loc, "a dense array holds integers or floats of at most 64 bits");
        }
        if self.eat(":") {
            self.separated(|parser| parser.literal_of(element).map(|value| bits.push(value as u64)))?;
        }
        self.expect(">")?;
        Ok(AttrData::DenseArray { element, bits: bits.into() })
    }

    /// `<[1, 2]> : vector<2xi32>`.
    fn dense(&mut self) -> Result<AttrData> {
        self.expect("<")?;
        let (loc, mut rows) = (self.loc(), Rows::default());
        let hexadecimal = if self.peek() == b'"' { Some(self.raw_string()?) } else { None };
        if hexadecimal.is_none() && self.peek() != b'>' {
            self.rows(&mut rows, 0)?;
        }
        self.expect(">")?;
        self.expect(":")?;
        let (type_loc, ty) = (self.loc(), self.ty()?);
        let shape: Box<[Option<u64>]> = match self.context.type_data(ty) {
            Some(TypeData::Tensor { shape, .. }) if !shape.contains(&None) => shape.clone(),
            _ if ty.is_vector() => [Some(ty.lanes().into())].into(),
            _ => bail!(type_loc, "dense data needs a vector type, or a tensor type of known shape"),
        };
        let element = self.context.element_type(ty);
        let mut bits = match hexadecimal {
            Some(digits) => hexadecimal_elements(digits, element, loc)?,
            None => {
                rows.literals.iter().map(|&literal| self.bits(literal, element)).collect::<Result<_>>()?
            }
        };
        let count = shape.iter().flatten().fold(1, |count, &size| size.saturating_mul(count));
        let fits = match rows.lengths.is_empty() {
            true => bits.len() == 1 || bits.len() as u64 == count,
            false => rows.lengths == *shape && bits.len() as u64 == count,
        };
        if !fits {
            bail!(loc, "this data does not have the shape of '{}'", self.context.display(ty));
        }
        if bits.iter().all(|&value| value == bits[0]) {
            bits.truncate(1);
        }
        Ok(AttrData::Dense { ty, bits: bits.into() })
    }

    fn rows(&mut self, rows: &mut Rows, depth: usize) -> Result<()> {
        let loc = self.loc();
        let is_regular = if self.peek() == b'[' {
            let mut length = 0;
            rows.lengths.resize(rows.lengths.len().max(depth + 1), None);
            self.delimited("[", "]", |parser| {
                length += 1;
                parser.nested(|parser| parser.rows(rows, depth + 1))
            })?;
            *rows.lengths[depth].get_or_insert(length) == length
        } else {
            rows.literals.push(self.literal()?);
            *rows.rank.get_or_insert(depth) == depth
        };
        if !is_regular {
            bail!(loc, "the rows of dense data must all have one shape");
        }
        Ok(())
    }

    /// `loc(..)`, if it is there.
    #[inline]
    pub(super) fn optional_location(&mut self) -> Result<Option<Loc>> {
        if self.peek() == b'l' && self.is_at("loc") {
            self.location().map(|at| Some(Loc::from_attr(at)))
        } else {
            Ok(None)
        }
    }

    fn location(&mut self) -> Result<Attr> {
        self.expect("loc")?;
        self.parenthesized_location()
    }

    fn parenthesized_location(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let location = self.bare_location()?;
        self.expect(")")?;
        Ok(location)
    }

    fn bare_location(&mut self) -> Result<Attr> {
        if self.peek() != b'#' {
            return Ok(self.context.attr(AttrData::Location(self.nested(Self::location_data)?)));
        }
        let (loc, attr) = (self.loc(), self.alias_use()?);
        if !matches!(self.context.attr_data(attr), AttrData::Location(_)) {
            bail!(loc, "this alias is not a location");
        }
        Ok(attr)
    }

    fn location_data(&mut self) -> Result<LocationData> {
        if self.eat("unknown") {
            return Ok(LocationData::Unknown);
        }
        if self.eat("callsite") {
            self.expect("(")?;
            let callee = self.bare_location()?;
            self.expect("at")?;
            let caller = self.bare_location()?;
            self.expect(")")?;
            return Ok(LocationData::CallSite { callee, caller });
        }
        if self.eat("fused") {
            let mut parts = Vec::new();
            self.delimited("[", "]", |parser| parser.bare_location().map(|part| parts.push(part)))?;
            return Ok(LocationData::Fused(parts.into()));
        }
        if self.peek() != b'"' {
            return Err(self.expected("a location"));
        }
        let name = self.context.name(self.keyword_or_string("a location's name")?);
        if self.eat(":") {
            let line = self.integer()?;
            let column = if self.eat(":") { self.integer()? } else { 0 };
            return Ok(LocationData::File { file: name, line, column });
        }
        let child = if self.peek() == b'(' { Some(self.parenthesized_location()?) } else { None };
        Ok(LocationData::Named { name, child })
    }
}

/// The elements of `dense<"0x..">`, which are bytes in little-endian order.
fn hexadecimal_elements(text: &str, element: Type, loc: Loc) -> Result<Vec<u128>> {
    let width = element.width() as usize;
    if element.is_vector() || !(8..=128).contains(&width) || !width.is_multiple_of(8) {
        bail!(loc, "hexadecimal data is supported only for elements of 1 to 16 whole bytes");
    }
    let is_whole = |digits: &&str| {
        digits.len().is_multiple_of(width / 4) && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let Some(digits) = text.strip_prefix("0x").filter(is_whole) else {
        bail!(loc, "expected \"0x\" and {} hexadecimal digits for each element", width / 4);
    };
    let value = |at| u128::from_str_radix(&digits[at..at + width / 4], 16).expect("the digits are checked");
    Ok((0..digits.len()).step_by(width / 4).map(|at| value(at).swap_bytes() >> (128 - width)).collect())
}
