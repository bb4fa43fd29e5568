//! Reading types.

use smallvec::SmallVec;

use super::Parser;
use crate::diagnostic::suggestion;
use crate::dialect::{Dialect, TypeDef};
use crate::{Attr, AttrData, Loc, Result, Type, TypeData, TypeKind, bail};

pub(super) type Types = SmallVec<[Type; 4]>;

const COMPOUND_TYPES: [&str; 4] = ["vector", "memref", "tensor", "tuple"];

/// What follows a `!` or a `#` that starts no alias.
pub(super) enum DialectItem<'a> {
    Declared(&'a Dialect, u8, &'a TypeDef),
    Unregistered(Box<str>),
}

impl<'a> Parser<'a> {
    pub fn is_at_type(&self) -> bool {
        let word = self.peek_keyword();
        matches!(self.peek(), b'!' | b'(')
            || Type::from_keyword(word).is_some()
            || COMPOUND_TYPES.contains(&word)
    }

    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let word = self.peek_keyword();
        match Type::from_keyword(word) {
            Some(ty) => {
                self.advance(word.len());
                Ok(ty)
            }
            None => self.nested(|parser| parser.compound_type(word)),
        }
    }

    /// One type or more, with commas between.
    pub fn types(&mut self) -> Result<Types> {
        let mut types = Types::new();
        self.separated(|parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    fn types_between(&mut self, open: &str, close: &str) -> Result<Types> {
        let mut types = Types::new();
        self.delimited(open, close, |parser| parser.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Types> {
        if self.peek() == b'(' { self.types_between("(", ")") } else { Ok(Types::from_slice(&[self.ty()?])) }
    }

    /// `(inputs) -> results`.
    pub fn signature(&mut self) -> Result<(Types, Types)> {
        let inputs = self.types_between("(", ")")?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    fn compound_type(&mut self, word: &str) -> Result<Type> {
        let loc = self.loc();
        match self.peek() {
            b'!' => return self.dialect_type(),
            b'(' => return self.signature().map(|(from, to)| self.context.function_type(&from, &to)),
            _ if !COMPOUND_TYPES.contains(&word) => return Err(self.expected("a type")),
            _ => self.advance(word.len()),
        }
        if word == "tuple" {
            let members = self.types_between("<", ">")?;
            return Ok(self.context.intern_type(TypeData::Tuple(members.into_boxed_slice())));
        }
        self.expect("<")?;
        let (shape, element) = (self.shape()?, self.ty()?);
        let ty = match word {
            "vector" => vector_type(&shape, element, loc)?,
            "tensor" => self.context.intern_type(TypeData::Tensor { shape: shape[..].into(), element }),
            _ => {
                let space = if self.eat(",") { Some(self.attribute()?) } else { None };
                self.context.intern_type(TypeData::MemRef { shape: shape[..].into(), element, space })
            }
        };
        self.expect(">")?;
        Ok(ty)
    }

    /// `4x?x`.
    fn shape(&mut self) -> Result<SmallVec<[Option<u64>; 4]>> {
        let mut shape = SmallVec::new();
        loop {
            let digits = &self.text[self.at..self.run_end(self.at, |byte| byte.is_ascii_digit())];
            match (self.peek(), digits.parse::<i64>()) {
                (b'?', _) => shape.push(None),
                (_, Ok(size)) => shape.push(Some(size as u64)),
                (b'0'..=b'9', _) => bail!(self.loc(), "this dimension is too large"),
                (b'*', _) => bail!(self.loc(), "unranked types are not supported"),
                (b'[', _) => bail!(self.loc(), "scalable vectors are not supported"),
                _ => return Ok(shape),
            }
            self.advance(digits.len().max(1));
            if self.peek() != b'x' {
                return Err(self.expected("'x'"));
            }
            self.advance(1);
        }
    }

    fn dialect_type(&mut self) -> Result<Type> {
        if self.is_at_alias() {
            let &AttrData::Type(ty) = self.context.attr_data(self.alias_use()?) else {
                unreachable!("an alias that starts with '!' is defined as a type");
            };
            return Ok(ty);
        }
        Ok(match self.dialect_item("type", |dialect| &dialect.types)? {
            DialectItem::Unregistered(text) => self.context.intern_type(TypeData::Opaque(text)),
            DialectItem::Declared(dialect, kind, def) if def.parameters.is_empty() => {
                Type::dialect(dialect.tag, kind, self.type_fields(dialect, def)?)
            }
            DialectItem::Declared(dialect, kind, def) => {
                let parameters = self.parameters(def)?;
                self.context.intern_type(TypeData::Dialect { dialect: dialect.tag, kind, parameters })
            }
        })
    }

    pub(super) fn is_at_alias(&self) -> bool {
        let word = self.sigil_word(self.at);
        !word.contains('.') && self.byte(self.at + word.len()) != b'<'
    }

    pub(super) fn dialect_item(
        &mut self,
        what: &str,
        table: fn(&Dialect) -> &[TypeDef],
    ) -> Result<DialectItem<'a>> {
        let (start, loc, word) = (self.at, self.loc(), self.sigil_word(self.at));
        let (prefix, name) = word[1..].split_once('.').unwrap_or((&word[1..], ""));
        let registered = self.context.dialect_named(prefix);
        let decides =
            |dialect: &&Dialect| !dialect.is_partial || table(dialect).iter().any(|def| def.name == name);
        let Some(dialect) = registered.filter(decides) else {
            if registered.is_none() {
                self.check_unregistered(prefix, loc)?;
            }
            let end = self.balanced_end(start + word.len())?;
            self.advance(end - start);
            return Ok(DialectItem::Unregistered(self.text[start + 1..end].replace("\r\n", "\n").into()));
        };
        let Some(kind) = table(dialect).iter().position(|def| def.name == name) else {
            let hint = suggestion(name, table(dialect).iter().map(|def| &def.name));
            bail!(loc, "the dialect '{prefix}' has no {what} '{name}'{hint}");
        };
        self.advance(word.len());
        Ok(DialectItem::Declared(dialect, kind as u8, &table(dialect)[kind]))
    }

    pub(super) fn check_unregistered(&self, dialect: &str, loc: Loc) -> Result<()> {
        if !self.options.allow_unregistered {
            let hint = suggestion(dialect, self.context.dialects().iter().map(|known| &known.name));
            bail!(loc, "the dialect '{dialect}' is not registered{hint}");
        }
        Ok(())
    }

    /// Where the `<..>` at `start` ends, if there is one.
    fn balanced_end(&self, start: usize) -> Result<usize> {
        if self.byte(start) != b'<' {
            return Ok(start);
        }
        let (mut at, mut closers) = (start + 1, vec![b'>']);
        while let Some(&closer) = closers.last() {
            match self.byte(at) {
                b'"' => at = self.string_end(at)? - 1,
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b'<' => closers.push(b'>'),
                b'(' => closers.push(b')'),
                b'[' => closers.push(b']'),
                b'{' => closers.push(b'}'),
                byte if byte == closer => closers.truncate(closers.len() - 1),
                0 | b'>' | b')' | b']' | b'}' => {
                    bail!(self.source.loc(start), "unbalanced brackets after this")
                }
                _ => {}
            }
            at += 1;
        }
        Ok(at)
    }

    /// `<a, b>`, where the parameters are attributes. Optional ones may be left off the end.
    pub(super) fn parameters(&mut self, def: &TypeDef) -> Result<Box<[Attr]>> {
        let (loc, mut values) = (self.loc(), Vec::new());
        if self.peek() == b'<' {
            self.delimited("<", ">", |parser| parser.attribute().map(|attr| values.push(attr)))?;
        }
        if values.len() > def.parameters.len() {
            bail!(loc, "too many parameters for '{}'", def.name);
        }
        for (index, parameter) in def.parameters.iter().enumerate() {
            let admitted = |&attr| parameter.class.admits(self.context.attr_data(attr));
            if !values.get(index).map_or(parameter.optional, admitted) {
                bail!(loc, "'{}' needs {} for '{}'", def.name, parameter.class.description(), parameter.name);
            }
        }
        Ok(values.into())
    }
}

fn vector_type(shape: &[Option<u64>], element: Type, loc: Loc) -> Result<Type> {
    if element.is_vector() || matches!(element.kind(), TypeKind::None | TypeKind::Interned) {
        bail!(loc, "a vector cannot hold this type");
    }
    match *shape {
        [Some(lanes)] if (1..=Type::MAX_LANES.into()).contains(&lanes) => Ok(element.vector(lanes as u32)),
        [_] => bail!(loc, "a vector has from 1 to {} lanes", Type::MAX_LANES),
        _ => bail!(loc, "only vectors of one dimension are supported"),
    }
}
