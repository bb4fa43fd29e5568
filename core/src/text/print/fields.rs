//! Writing an op's fields, and the dictionaries that hold them beside its attributes.

use smallvec::SmallVec;

use super::Printer;
use crate::dialect::{FieldDef, FieldKind, Spelling};
use crate::meaning::Scalar;
use crate::text::UNREGISTERED_PROPERTIES;
use crate::{Attr, Attributes, Op, Type};

/// One entry of an op's dictionary.
#[derive(Clone, Copy)]
pub(super) enum Entry<'a> {
    Field(Op, &'a FieldDef),
    Attr(Attr),
}

pub(super) type Entries<'a> = SmallVec<[(&'a str, Entry<'a>); 8]>;

impl<'a> Printer<'a> {
    /// The value of the op's field of this name, as a declared syntax would print it.
    pub fn field(&mut self, op: Op, name: &str) {
        let def = self.context.op_def(self.body.opcode(op));
        self.field_value(op, &def.fields[def.field_index(name)]);
    }

    pub(super) fn field_value(&mut self, op: Op, field: &FieldDef) {
        let (props, dialect) = (self.body.props(op), self.context.dialect(self.body.opcode(op).dialect()));
        if field.kind != FieldKind::Constant {
            return self.spaced().field(dialect, field, props);
        }
        match self.body.results(op).next().map_or(Type::I64, |result| self.body.ty(result)) {
            ty if Scalar::is_inline(ty) => self.spaced().number(ty, props.into()),
            _ => self.attribute(Attr::from_u32(props as u32)),
        }
    }

    /// `{name = value, ..}` with the op's attributes and fields, but for those named; nothing if there are none.
    pub fn optional_attributes(&mut self, op: Op, elided: &[&str]) {
        self.dictionary(op, "", |name| !elided.contains(&name));
    }

    /// The same, after the keyword `attributes`.
    pub fn optional_attributes_with_keyword(&mut self, op: Op, elided: &[&str]) {
        self.dictionary(op, " attributes", |name| !elided.contains(&name));
    }

    #[inline]
    pub(super) fn dictionary(&mut self, op: Op, keyword: &str, is_wanted: impl Fn(&str) -> bool) {
        let mut entries = self.attribute_entries(self.body.attrs(op), &is_wanted);
        for field in self.context.op_def(self.body.opcode(op)).fields.iter() {
            if (!field.has_default || field.get(self.body.props(op)) != 0) && is_wanted(&field.name) {
                entries.push((&field.name, Entry::Field(op, field)));
            }
        }
        if !entries.is_empty() {
            self.raw(keyword);
            self.entries(" {", entries, "}");
        }
    }

    #[inline]
    pub(super) fn attribute_entries(
        &self,
        attrs: &Attributes,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Entries<'a> {
        let named = attrs.iter().map(|(name, attr)| (self.context.text(name), Entry::Attr(attr)));
        named.filter(|entry| entry.0 != UNREGISTERED_PROPERTIES && is_wanted(entry.0)).collect()
    }

    /// In alphabetical order, between the marks; nothing if there are none.
    pub(super) fn entries(&mut self, open: &str, mut entries: Entries<'_>, close: &str) {
        if entries.is_empty() {
            return;
        }
        entries.sort_by_key(|entry| entry.0);
        for (index, (name, entry)) in entries.into_iter().enumerate() {
            self.raw(if index == 0 { open } else { ", " });
            match entry {
                Entry::Attr(attr) => self.writer().entry(name, attr),
                Entry::Field(op, field) => self.field_entry(op, field),
            }
        }
        self.raw(close);
    }

    /// The generic form spells a field as an attribute that MLIR can read. The custom form is terser.
    fn field_entry(&mut self, op: Op, field: &FieldDef) {
        self.raw(&field.name);
        if field.kind == FieldKind::Bool {
            return;
        }
        self.raw(" =");
        let is_generic = self.options.generic;
        match field.kind {
            FieldKind::Enum(choice) => {
                let def = &self.context.dialect(self.body.opcode(op).dialect()).enums[usize::from(choice)];
                let bits = u128::from(field.get(self.body.props(op)));
                match def.spelling() {
                    Spelling::Number | Spelling::Dotted(_) if !is_generic && !def.is_flags => {
                        self.field_value(op, field)
                    }
                    Spelling::Number => self.spaced().number(Type::I64, bits),
                    Spelling::OptionalNumber => self.spaced().number(Type::I32, bits.saturating_sub(1)),
                    spelling @ (Spelling::Dotted(name) | Spelling::Bracketed(name)) => {
                        let marks = if spelling == Spelling::Dotted(name) { [".", "<"] } else { ["<", " "] };
                        self.out.extend([" #", &def.owner, marks[0], name, marks[1]]);
                        self.field_value(op, field);
                        self.raw(">");
                    }
                }
            }
            FieldKind::Symbol | FieldKind::Constant => self.field_value(op, field),
            _ => {
                self.field_value(op, field);
                self.raw(if is_generic { " : i64" } else { "" });
            }
        }
    }
}
