//! Reading locations.

use super::Parser;
use crate::{Attr, AttrData, Loc, LocationData, Result, bail};

impl Parser<'_> {
    /// `loc(..)`, if it is there.
    #[inline]
    pub fn optional_location(&mut self) -> Result<Option<Loc>> {
        if self.peek() == b'l' && self.is_at("loc") {
            self.location().map(|at| Some(Loc::from_attr(at)))
        } else {
            Ok(None)
        }
    }

    pub(super) fn location(&mut self) -> Result<Attr> {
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
        let (loc, attr) = (self.loc(), self.attribute()?);
        if !matches!(self.context.attr_data(attr), AttrData::Location(_) | AttrData::Opaque(_)) {
            bail!(loc, "this is not a location");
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
            let (mut metadata, mut parts) = (None, Vec::new());
            if self.eat("<") {
                metadata = Some(self.attribute()?);
                self.expect(">")?;
            }
            self.delimited("[", "]", |parser| parser.bare_location().map(|part| parts.push(part)))?;
            return Ok(LocationData::Fused { metadata, parts: parts.into() });
        }
        if self.peek() != b'"' {
            return Err(self.expected("a location"));
        }
        let name = self.context.name(self.keyword_or_string("a location's name")?);
        if self.eat(":") {
            let line = self.integer()?;
            let column = if self.eat(":") { self.integer()? } else { 0 };
            if self.eat("to") {
                let end_line = if self.peek() == b':' { line } else { self.integer()? };
                self.expect(":")?;
                return Ok(LocationData::Range {
                    file: name,
                    start: (line, column),
                    end: (end_line, self.integer()?),
                });
            }
            return Ok(LocationData::File { file: name, line, column });
        }
        let child = if self.peek() == b'(' { Some(self.parenthesized_location()?) } else { None };
        Ok(LocationData::Named { name, child })
    }
}
