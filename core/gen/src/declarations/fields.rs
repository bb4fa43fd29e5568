//! Laying out the properties of an op, or the parameters of a type.

use waveloom_core::diagnostic::suggestion;
use waveloom_core::dialect::{AttrClass, AttrDef, FieldDef, FieldKind};

use super::{Declarations, RustName, check_names};
use crate::error::{Result, fail};
use crate::file::{Pair, Parts, Rule};

#[derive(Clone, Default)]
pub(crate) struct Fields {
    pub fields: Vec<FieldDef>,
    /// One for each of `fields`.
    pub docs: Vec<String>,
    pub attrs: Vec<AttrDef>,
}

impl Declarations {
    /// Packs the fields of a list into `room` bits, from bit 0 up.
    pub(super) fn fields(&mut self, list: &Pair<'_>, room: u32, earlier: &[Declarations]) -> Result<Fields> {
        let (mut all, mut shift) = (Fields::default(), 0);
        check_names(&list.parts(Rule::field).collect::<Vec<_>>(), "field")?;
        for field in list.parts(Rule::field) {
            let (name, ty) = (field.name().to_owned().into(), field.the(Rule::path));
            let optional = field.has(Rule::optional);
            if ty.as_str() == "attr" {
                all.attrs.push(AttrDef { name, class: attr_class(&field)?, optional });
                continue;
            }
            let (kind, width) = self.field_kind(&ty, optional, earlier)?;
            if shift + width > room {
                fail!(field.head(), "the fields take more than {room} bits: make this one an 'attr'");
            }
            let is_flags =
                matches!(kind, FieldKind::Enum(index) if self.dialect.enums[usize::from(index)].is_flags);
            let has_default = field.has(Rule::defaulted) || optional || is_flags || kind == FieldKind::Bool;
            all.fields.push(FieldDef { name, kind, shift: shift as u8, width: width as u8, has_default });
            all.docs.push(field.docs());
            shift += width;
        }
        Ok(all)
    }

    fn field_kind(
        &mut self,
        ty: &Pair<'_>,
        optional: bool,
        earlier: &[Declarations],
    ) -> Result<(FieldKind, u32)> {
        let text = ty.as_str();
        let width = |prefix| text.strip_prefix(prefix)?.parse().ok().filter(|width| (1..=64).contains(width));
        Ok(match (text, width('u'), width('i')) {
            (_, Some(width), _) if optional => (FieldKind::Optional, width),
            _ if optional => fail!(ty.as_span(), "only an unsigned field or an attribute can be optional"),
            (_, Some(width), _) => (FieldKind::Unsigned, width),
            (_, _, Some(width)) => (FieldKind::Signed, width),
            ("bool", ..) => (FieldKind::Bool, 1),
            ("power_of_two", ..) => (FieldKind::PowerOfTwo, 5),
            ("symbol", ..) => (FieldKind::Symbol, 32),
            ("constant", ..) => (FieldKind::Constant, 64),
            _ => {
                let (owner, name) = self.owner(ty, earlier)?;
                let declared = owner.unwrap_or(self);
                let Some(mut index) = declared.enums.iter().position(|known| known.name == name) else {
                    let enums = declared.enums.iter().map(|known| known.name.as_str());
                    let hint =
                        suggestion(name, enums.chain(["attr", "bool", "constant", "power_of_two", "symbol"]));
                    fail!(ty.as_span(), "unknown field type '{text}'{hint}");
                };
                if let Some(owner) = owner {
                    index = self.import_enum(owner, index);
                }
                let definition = &self.dialect.enums[index];
                let cases = definition.cases.len() as u32;
                (
                    FieldKind::Enum(index as u8),
                    if definition.is_flags { cases } else { cases.max(2).next_power_of_two().ilog2() },
                )
            }
        })
    }

    /// The record that a path names, with its enums made this dialect's own.
    pub(super) fn record(&mut self, path: &Pair<'_>, earlier: &[Declarations]) -> Result<(RustName, Fields)> {
        let (owner, name) = self.owner(path, earlier)?;
        let Some(record) = owner.unwrap_or(self).records.iter().find(|record| record.name.name == name)
        else {
            let hint = suggestion(name, owner.unwrap_or(self).records.iter().map(|known| &known.name.name));
            fail!(path.as_span(), "unknown record '{}'{hint}", path.as_str());
        };
        let (name, mut fields) = (record.name.clone(), record.fields.clone());
        let Some(owner) = owner else { return Ok((name, fields)) };
        for field in &mut fields.fields {
            if let FieldKind::Enum(index) = &mut field.kind {
                *index = self.import_enum(owner, usize::from(*index)) as u8;
            }
        }
        Ok((name.imported(&owner.dialect), fields))
    }

    /// The other dialect that `dialect.Name` belongs to, and the bare name.
    fn owner<'a, 'e>(
        &self,
        path: &Pair<'a>,
        earlier: &'e [Declarations],
    ) -> Result<(Option<&'e Declarations>, &'a str)> {
        let Some((dialect, name)) = path.as_str().split_once('.') else { return Ok((None, path.as_str())) };
        match earlier.iter().find(|other| other.dialect.name == dialect) {
            Some(owner) => Ok((Some(owner), name)),
            None => {
                let hint = suggestion(dialect, earlier.iter().map(|other| &other.dialect.name));
                fail!(path.as_span(), "the dialect '{dialect}' is not declared before this one{hint}")
            }
        }
    }

    fn import_enum(&mut self, owner: &Declarations, index: usize) -> usize {
        let name = owner.enums[index].imported(&owner.dialect);
        self.enums.iter().position(|known| known.path() == name.path()).unwrap_or_else(|| {
            self.dialect.enums.to_mut().push(owner.dialect.enums[index].clone());
            self.enums.push(name);
            self.enums.len() - 1
        })
    }
}

fn attr_class(field: &Pair<'_>) -> Result<AttrClass> {
    let Some(class) = field.parts(Rule::name).nth(1) else { return Ok(AttrClass::Any) };
    Ok(match class.as_str() {
        "unit" => AttrClass::Unit,
        "int" => AttrClass::Int,
        "ints" => AttrClass::Ints,
        "i32" => AttrClass::I32,
        "index" => AttrClass::Index,
        "i32s" => AttrClass::I32s,
        "i64s" => AttrClass::I64s,
        "string" => AttrClass::String,
        "type" => AttrClass::Type,
        "array" => AttrClass::Array,
        _ => {
            fail!(class.as_span(), "expected unit, int, i32, index, ints, i32s, i64s, string, type or array")
        }
    })
}
