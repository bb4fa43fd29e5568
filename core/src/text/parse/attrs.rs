//! Reading attributes.

use super::Parser;
use super::dialect_items::DialectItem;
use crate::{Attr, AttrData, Attributes, Loc, Name, Result, Type, bail};

/// The entries of a dictionary, as they were written.
#[derive(Default)]
pub(super) struct Entries(Vec<(Name, Attr)>, Vec<Loc>);

impl<'a> Parser<'a> {
    pub fn attribute(&mut self) -> Result<Attr> {
        if self.peek() == b'#' && self.is_alias(self.at) {
            return self.alias_use();
        }
        if self.is_at_elements() {
            return self.nested(Self::typed_elements);
        }
        Ok(self.context.attr(self.nested(Self::attribute_data)?))
    }

    fn attribute_data(&mut self) -> Result<AttrData> {
        Ok(match self.peek() {
            b'"' => {
                let string = AttrData::String(self.string()?.into());
                self.with_optional_type(string)?
            }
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
                DialectItem::Unregistered(text) => self.with_optional_type(AttrData::Opaque(text))?,
                DialectItem::Declared(dialect, kind, def) => {
                    AttrData::Dialect { dialect: dialect.tag, kind, parameters: self.parameters(def)? }
                }
            },
            _ if self.is_at_literal() => self.number()?,
            _ if self.eat("unit") => AttrData::Unit,
            _ if self.eat("array") => self.dense_array()?,
            _ if self.eat("affine_map") => self.affine_map()?,
            _ if self.eat("affine_set") => self.integer_set()?,
            _ if self.eat("strided") => self.strided_layout()?,
            _ if self.eat("distinct") => self.distinct()?,
            _ if self.is_at("loc") => self.context.attr_data(self.location()?).clone(),
            _ if self.is_at_type() => AttrData::Type(self.ty()?),
            _ => return Err(self.expected("an attribute")),
        })
    }

    /// `{name = value, flag}`.
    pub fn dictionary(&mut self) -> Result<Attributes> {
        let mut entries = Entries::default();
        self.entries(|parser, name, loc| parser.entry(&mut entries, name, loc))?;
        self.merged(Attributes::EMPTY, entries)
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

    pub(super) fn entry(&mut self, entries: &mut Entries, name: &str, loc: Loc) -> Result<()> {
        let value = if self.eat("=") { self.attribute()? } else { self.context.attr(AttrData::Unit) };
        entries.0.push((self.context.name(name), value));
        entries.1.push(loc);
        Ok(())
    }

    /// The entries beside the earlier attributes.
    pub(super) fn merged(&self, earlier: &Attributes, Entries(entries, locs): Entries) -> Result<Attributes> {
        if entries.is_empty() {
            return Ok(earlier.clone());
        }
        match Attributes::from_entries(self.context, earlier.iter().chain(entries.iter().copied()).collect())
        {
            Ok(attrs) => Ok(attrs),
            Err(at) => {
                let at = at - earlier.iter().len();
                bail!(locs[at], "'{}' is given twice", self.context.text(entries[at].0))
            }
        }
    }

    /// `<i32: 1, 2>`.
    fn dense_array(&mut self) -> Result<AttrData> {
        self.expect("<")?;
        let (loc, element, mut bits) = (self.loc(), self.ty()?, Vec::new());
        if element.is_vector() || !(1..=64).contains(&element.number_width()) {
            bail!(loc, "a dense array holds integers or floats of at most 64 bits");
        }
        if self.eat(":") {
            self.separated(|parser| parser.literal_of(element).map(|value| bits.push(value as u64)))?;
        }
        self.expect(">")?;
        Ok(AttrData::DenseArray { element, bits: bits.into() })
    }

    /// `[7]<value>`.
    fn distinct(&mut self) -> Result<AttrData> {
        self.expect("[")?;
        let id = self.integer()?;
        self.expect("]")?;
        self.expect("<")?;
        let value = if self.peek() == b'>' { self.context.attr(AttrData::Unit) } else { self.attribute()? };
        self.expect(">")?;
        Ok(AttrData::Distinct { id, value })
    }

    /// The attribute, with the `: type` that may follow it.
    fn with_optional_type(&mut self, data: AttrData) -> Result<AttrData> {
        Ok(match if self.eat(":") { self.ty()? } else { Type::NONE } {
            Type::NONE => data,
            ty => AttrData::Typed { ty, value: self.context.attr(data) },
        })
    }
}
