//! Reading what the types and the attributes of dialects share, whether they are registered or not.

use super::Parser;
use crate::diagnostic::suggestion;
use crate::dialect::{Dialect, EnumDef, Spelling, TypeDef};
use crate::text::MAX_NESTING;
use crate::{Attr, Loc, Opaque, Result, bail};

/// What follows a `!` or a `#` that starts no alias.
pub(super) enum DialectItem<'a> {
    Declared(&'a Dialect, u8, &'a TypeDef),
    Unregistered(Opaque),
}

impl<'a> Parser<'a> {
    pub(super) fn dialect_item(
        &mut self,
        what: &str,
        table: fn(&Dialect) -> &[TypeDef],
    ) -> Result<DialectItem<'a>> {
        let (loc, word) = (self.loc(), self.sigil_word(self.at));
        let (prefix, name) = word[1..].split_once('.').unwrap_or((&word[1..], ""));
        let registered = self.context.dialect_named(prefix);
        let decides =
            |dialect: &&Dialect| !dialect.is_partial || table(dialect).iter().any(|def| def.name == name);
        let is_named =
            |choice: &&EnumDef| choice.owner == prefix && choice.spelling() == Spelling::Dotted(name);
        if let Some(choice) =
            registered.and_then(|it| it.enums.iter().find(is_named)).filter(|_| self.peek() == b'#')
        {
            // Outside the field that it was declared for, a choice is checked and then kept as text.
            let start = self.at;
            self.enum_attribute(choice)?;
            self.at = start;
            return self.opaque(word).map(DialectItem::Unregistered);
        }
        let Some(dialect) = registered.filter(decides) else {
            if registered.is_none() {
                self.check_unregistered(prefix, loc)?;
            }
            return self.opaque(word).map(DialectItem::Unregistered);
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

    /// The type or attribute that starts with this word. As in MLIR, `dialect<name<..>>` becomes `dialect.name<..>`.
    fn opaque(&mut self, word: &str) -> Result<Opaque> {
        let (start, mut aliases) = (self.at + 1, Vec::new());
        let end = self.balanced_end(self.at + word.len(), &mut aliases)?;
        let mut text = self.text[start..end].to_owned();
        if !word.contains('.') {
            let inner = &text[word.len()..text.len() - 1];
            let rest =
                inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_'));
            let is_whole =
                || self.balanced_end(end - 1 - rest.len(), &mut Vec::new()).is_ok_and(|at| at == end - 1);
            if inner.starts_with(|c: char| c.is_ascii_alphabetic()) && is_whole() {
                text = format!("{}.{inner}", &word[1..]);
            }
        }
        let mut uses = Vec::new();
        for at in aliases {
            let span = at - start..at - start + self.sigil_word(at).len();
            uses.extend(self.alias_at(at)?.map(|attr| (span, attr)));
        }
        self.advance(end - self.at);
        Ok(Opaque { text: text.into(), aliases: uses.into() })
    }

    /// Where the `<..>` at `start` ends, if there is one. It lists where each `#` and `!` within stands.
    fn balanced_end(&self, start: usize, sigils: &mut Vec<usize>) -> Result<usize> {
        if self.byte(start) != b'<' {
            return Ok(start);
        }
        let (mut at, mut closers) = (start + 1, vec![b'>']);
        while let Some(&closer) = closers.last() {
            match self.byte(at) {
                b'"' => at = self.string_end(at)? - 1,
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b'#' | b'!' => sigils.push(at),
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
            if closers.len() > MAX_NESTING {
                bail!(self.source.loc(at), "regions, types and attributes may nest only {MAX_NESTING} deep");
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
