//! The aliases of printed text. As in MLIR, affine maps and integer sets get one; so does whatever the text of an
//! unregistered type or attribute names by one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::attrs::Writer;
use crate::text::is_identifier_byte;
use crate::{Attr, AttrData, Context, Opaque, TypeData};

/// Whether the context has anything that would be printed with an alias.
pub(super) fn may_be_needed(context: &Context) -> bool {
    let (mut attrs, mut types) = context.interned();
    attrs.any(|attr| {
        matches!(attr, AttrData::AffineMap { .. } | AttrData::IntegerSet { .. } | AttrData::Opaque { .. })
    }) || types.any(|ty| matches!(ty, TypeData::Opaque { .. }))
}

/// The words of an unregistered type or attribute that look like aliases, and were none where they were read.
fn unbound_words(Opaque { text, aliases }: &Opaque) -> impl Iterator<Item = &str> {
    let is_unbound = |start: &usize| aliases.binary_search_by_key(start, |(span, _)| span.start).is_err();
    text.match_indices(['#', '!']).map(|(start, _)| start).filter(is_unbound).map(|start| {
        let length = text[start + 1..].bytes().take_while(|&byte| is_identifier_byte(byte)).count();
        &text[start..=start + length]
    })
}

#[derive(Default)]
pub(super) struct Aliases {
    /// By what they stand for, and whether that is written as a type.
    names: FxHashMap<(Attr, bool), String>,
    taken: FxHashSet<String>,
    unbound: FxHashSet<String>,
    /// The last number that was put after each name.
    suffixes: FxHashMap<String, u32>,
    /// A line for each, after those that it uses.
    pub definitions: String,
}

impl Aliases {
    /// If an alias got the name of an unbound word, which it would give a meaning when the text is read back, these
    /// are the aliases to print it again with.
    pub fn for_another_try(self) -> Option<Aliases> {
        let has_clash = self.names.values().any(|name| self.unbound.contains(name));
        has_clash.then(|| Aliases { taken: self.unbound, ..Aliases::default() })
    }

    fn new_name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let suffix = self.suffixes.entry(wanted.to_owned()).or_default();
            *suffix += 1;
            let joint = if wanted.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
            name = format!("{wanted}{joint}{suffix}");
        }
        name
    }
}

impl Writer<'_> {
    /// Writes the attribute's alias, which is `wanted` if that is free. A message has no aliases, and gets the value.
    pub fn alias(&mut self, attr: Attr, wanted: &str) {
        let Some(aliases) = self.aliases.as_deref_mut() else { return self.attr_in_full(attr) };
        let key = (attr, wanted.starts_with('!'));
        if !aliases.names.contains_key(&key) {
            let mut value = String::new();
            Writer { context: self.context, out: &mut value, aliases: Some(aliases) }.attr_in_full(attr);
            let name = aliases.new_name(wanted);
            aliases.definitions.extend([&name, " = ", &value, "\n"]);
            aliases.names.insert(key, name);
        }
        self.out.push_str(&aliases.names[&key]);
    }

    pub fn opaque(&mut self, sigil: &str, opaque @ Opaque { text, aliases }: &Opaque) {
        self.text(sigil);
        let mut written = 0;
        if let Some(printed) = &mut self.aliases {
            printed.unbound.extend(unbound_words(opaque).map(str::to_owned));
            for (span, attr) in aliases {
                self.text(&text[written..span.start]);
                self.alias(*attr, &text[span.clone()]);
                written = span.end;
            }
        }
        self.text(&text[written..]);
    }
}
