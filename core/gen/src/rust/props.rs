//! Rust types for enums, flags and lists of fields.

use waveloom_core::dialect::{EnumDef, FieldDef, FieldKind};

use super::{camel_case, doc, emit, identifier};
use crate::Declarations;
use crate::declarations::RustName;

const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash";

pub(super) fn enumeration(
    out: &mut String,
    definition: &EnumDef,
    RustName { name, doc: text, .. }: &RustName,
) {
    let cases = |form: &dyn Fn(usize, &str) -> String| -> String {
        definition.cases.iter().enumerate().map(|(index, case)| form(index, case)).collect()
    };
    if definition.is_flags {
        let flags = cases(&|bit, case| format!("const {} = 1 << {bit};", case.to_uppercase()));
        let doc = doc(text);
        return emit!(
            out,
            "loom::bitflags::bitflags! {{ {doc} {DERIVE}, Default)] pub struct {name}: u64 {{ {flags} }} }}"
        );
    }
    let variants = cases(&|_, case| format!("{},", camel_case(case)));
    emit!(
        out,
        "{} {DERIVE}, Default, PartialOrd, Ord)] pub enum {name} {{ #[default] {variants} }}",
        doc(text)
    );
    let all = cases(&|_, case| format!("Self::{},", camel_case(case)));
    emit!(out, "impl {name} {{ pub const ALL: [Self; {}] = [{all}]; }}", definition.cases.len());
}

/// A struct with the fields, and its packing.
pub(super) fn record(
    out: &mut String,
    declared: &Declarations,
    name: &str,
    fields: &[FieldDef],
    docs: &[String],
) {
    let (mut members, mut packed, mut unpacked) = (String::new(), Vec::new(), String::new());
    for (index, field) in fields.iter().enumerate() {
        let (member, RustField { ty, pack, unpack }) =
            (identifier(&field.name), RustField::of(declared, field));
        emit!(members, "{} pub {member}: {ty},", doc(docs.get(index).map_or("", String::as_str)));
        packed.push(format!(
            "{{ let value = self.{member}; (({pack}) & {:#x}) << {} }}",
            field.mask(),
            field.shift
        ));
        emit!(
            unpacked,
            "{member}: {{ let bits = (bits >> {}) & {:#x}; {unpack} }},",
            field.shift,
            field.mask()
        );
    }
    emit!(
        out,
        "{DERIVE})] pub struct {name} {{ {members} }}
        #[allow(clippy::all, unused_parens)]
        impl {name} {{
            #[inline] pub const fn to_bits(self) -> u64 {{ 0 | {} }}
            #[inline] pub const fn from_bits(bits: u64) -> Self {{ Self {{ {unpacked} }} }}
        }}
        impl Default for {name} {{ fn default() -> Self {{ Self::from_bits(0) }} }}
        impl loom::Props for {name} {{
            #[inline] fn pack(self) -> u64 {{ self.to_bits() }}
            #[inline] fn unpack(bits: u64) -> Self {{ Self::from_bits(bits) }}
        }}",
        packed.join(" | ")
    );
}

/// A field's Rust type, with the expressions that turn `value` into `bits` and back.
pub(super) struct RustField {
    pub ty: String,
    pack: String,
    unpack: String,
}

impl RustField {
    pub fn of(declared: &Declarations, field: &FieldDef) -> RustField {
        let size = if field.width <= 32 { 32 } else { 64 };
        let spare = 64 - field.width;
        let (ty, pack, unpack): (String, &str, String) = match field.kind {
            FieldKind::Unsigned | FieldKind::Constant => {
                (format!("u{size}"), "value as u64", format!("bits as u{size}"))
            }
            FieldKind::Signed => (
                format!("i{size}"),
                "value as u64",
                format!("((bits << {spare}) as i64 >> {spare}) as i{size}"),
            ),
            FieldKind::Optional => (
                format!("Option<u{size}>"),
                "match value { Some(number) => number as u64 + 1, None => 0 }",
                format!("(bits as u{size}).checked_sub(1)"),
            ),
            FieldKind::PowerOfTwo => ("u32".into(), "value.trailing_zeros() as u64", "1 << bits".into()),
            FieldKind::Bool => ("bool".into(), "value as u64", "bits != 0".into()),
            FieldKind::Symbol => {
                ("loom::Name".into(), "value.number() as u64", "loom::Name::numbered(bits as u32)".into())
            }
            FieldKind::Enum(index) => {
                let path = declared.enums[usize::from(index)].path();
                match declared.dialect.enums[usize::from(index)].is_flags {
                    true => (path.clone(), "value.bits()", format!("{path}::from_bits_retain(bits)")),
                    false => (path.clone(), "value as u64", format!("{path}::ALL[bits as usize]")),
                }
            }
        };
        RustField { ty, pack: pack.into(), unpack }
    }
}
