//! Aliases: `#name = attribute` and `!name = type`.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::text::is_identifier_byte;
use crate::{Attr, AttrData, Result, bail};

/// The most bytes that the uses of aliases may stand for. A few lines that each double the last would exceed any memory.
const MAX_EXPANSION: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Aliases<'a> {
    /// By their names with the sigil.
    defined: FxHashMap<&'a str, Alias>,
    /// The offset of each `#name` that starts a line. MLIR defines the aliases of locations after their uses.
    ahead: Option<FxHashMap<&'a str, usize>>,
    /// The greatest depth reached, counting what aliases stand for.
    pub deepest: usize,
    expansion: usize,
}

#[derive(Clone, Copy)]
struct Alias {
    /// A type is kept as a type attribute.
    value: Attr,
    offset: usize,
    depth: usize,
    size: usize,
}

impl<'a> Parser<'a> {
    /// The sigil at `at` with the identifier after it.
    pub(super) fn sigil_word(&self, at: usize) -> &'a str {
        &self.text[at..self.run_end(at + 1, is_identifier_byte)]
    }

    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let (offset, loc, name) = (self.at, self.loc(), self.sigil_word(self.at));
        if name.len() == 1 || name.contains('.') {
            return Err(self.expected("an op, or an alias whose name has no dot"));
        }
        self.advance(name.len());
        self.expect("=")?;
        let (deepest, expansion) = (self.aliases.deepest, self.aliases.expansion);
        self.aliases.deepest = self.depth;
        let value = match name.starts_with('!') {
            true => self.context.attr(AttrData::Type(self.ty()?)),
            false => self.attribute()?,
        };
        let size = self.token_end - offset + self.aliases.expansion - expansion;
        let alias = Alias { value, offset, depth: self.aliases.deepest - self.depth, size };
        (self.aliases.deepest, self.aliases.expansion) = (deepest, expansion);
        if self.aliases.defined.insert(name, alias).is_some_and(|first| first.offset != offset) {
            bail!(loc, "redefinition of the alias '{name}'");
        }
        Ok(())
    }

    pub(super) fn alias_use(&mut self) -> Result<Attr> {
        let name = self.sigil_word(self.at);
        if !self.aliases.defined.contains_key(name) {
            let Some(offset) = self.alias_ahead(name) else { bail!(self.loc(), "undefined alias '{name}'") };
            let here = std::mem::replace(&mut self.at, offset);
            self.nested(Self::alias_definition)?;
            self.at = here;
        }
        let Alias { value, depth, size, .. } = self.aliases.defined[name];
        self.reach_depth(self.depth + depth)?;
        self.aliases.expansion += size;
        if self.aliases.expansion > MAX_EXPANSION {
            bail!(self.loc(), "aliases may stand for at most 1 GiB of text");
        }
        self.advance(name.len());
        Ok(value)
    }

    /// The alias that the text of an unregistered type or attribute names at this place, if there is one. It will be
    /// printed by name, so it costs depth but no expansion.
    pub(super) fn alias_at(&mut self, at: usize) -> Result<Option<Attr>> {
        let Some(&Alias { value, depth, .. }) = self.aliases.defined.get(self.sigil_word(at)) else {
            return Ok(None);
        };
        self.reach_depth(self.depth + depth)?;
        Ok(Some(value).filter(|_| self.is_alias(at)))
    }

    pub(super) fn is_alias(&self, at: usize) -> bool {
        let word = self.sigil_word(at);
        !word.contains('.') && self.byte(at + word.len()) != b'<'
    }

    fn alias_ahead(&mut self, name: &str) -> Option<usize> {
        if self.aliases.ahead.is_none() {
            let starts = memchr::memmem::find_iter(&self.text.as_bytes()[self.at..], "\n#");
            let starts = starts.map(|newline| self.at + newline + 1);
            self.aliases.ahead = Some(starts.map(|start| (self.sigil_word(start), start)).collect());
        }
        self.aliases.ahead.as_mut()?.remove(name)
    }
}
