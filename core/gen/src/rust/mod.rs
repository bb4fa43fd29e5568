//! Writing tables, and the typed API over them, as Rust source. The source names the core crate `loom`.

mod compiled;
mod literal;
mod ops;
mod passes;
mod props;
mod rules;

use waveloom_core::dialect::{AttrDef, Traits, TypeDef};
use waveloom_core::rewrite::RuleTable;

use self::literal::Literal;
pub(crate) use self::passes::passes;
pub(crate) use self::rules::rules;
use crate::Declarations;

/// Appends a formatted line.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {{
        $out.push_str(&format!($($text)+));
        $out.push('\n');
    }};
}
use emit;

/// The items of a dialect's module. The module adds any interfaces to the `declared()` dialect.
pub(crate) fn dialect(declared: &Declarations, canonicalization: &RuleTable) -> String {
    let (dialect, mut out) = (&declared.dialect, String::new());
    emit!(
        out,
        "pub const TAG: loom::dialect::DialectTag = loom::dialect::DialectTag::of({:?});",
        dialect.name
    );
    for (definition, name) in
        dialect.enums.iter().zip(&declared.enums).filter(|(_, name)| name.from.is_none())
    {
        props::enumeration(&mut out, definition, name);
    }
    for record in &declared.records {
        emit!(out, "{}", doc(&record.name.doc));
        props::record(&mut out, declared, &record.name.name, &record.fields.fields, &record.fields.docs);
    }
    for (kind, definition) in dialect.types.iter().enumerate() {
        type_api(&mut out, declared, kind, definition);
    }
    for (kind, definition) in dialect.attrs.iter().enumerate() {
        interned_api(&mut out, kind, definition, "attr", "loom::Attr", "context.attr(loom::AttrData");
    }
    for (index, op) in dialect.ops.iter().enumerate() {
        ops::op(&mut out, declared, index, op);
    }

    emit!(out, "fn declared() -> loom::dialect::Dialect {{");
    emit!(out, "{}", literal::PRELUDE);
    // Slices, since to copy a static `Table` would page in the declarations of dialects that are never used.
    emit!(out, "const OPS: &[OpDef] = {};", literal::slice(&dialect.ops));
    emit!(out, "const TYPES: &[TypeDef] = {};", literal::slice(&dialect.types));
    emit!(out, "const ATTRS: &[TypeDef] = {};", literal::slice(&dialect.attrs));
    emit!(out, "const ENUMS: &[EnumDef] = {};", literal::slice(&dialect.enums));
    let traits: Vec<Traits> = dialect.ops.iter().map(|op| op.traits).collect();
    emit!(out, "const TRAITS: &[Traits] = {};", literal::slice(&traits));
    emit!(out, "let mut dialect = Dialect::new({:?}, OPS).with_traits(TRAITS);", dialect.name);
    emit!(out, "dialect.doc = {};", dialect.doc.literal());
    emit!(out, "(dialect.types, dialect.attrs, dialect.enums) = (TYPES.into(), ATTRS.into(), ENUMS.into());");
    if !canonicalization.rules.is_empty() {
        emit!(out, "static RULES: RuleTable = {};", canonicalization.literal());
        emit!(
            out,
            "dialect = dialect.with_interface(Opcode::every(TAG), loom::rewrite::Canonicalization(&RULES));"
        );
    }
    emit!(out, "dialect\n}}");
    out
}

fn type_api(out: &mut String, declared: &Declarations, kind: usize, definition: &TypeDef) {
    let definition = &TypeDef { name: definition.name.replace('.', "_").into(), ..definition.clone() };
    if !definition.parameters.is_empty() {
        return interned_api(
            out,
            kind,
            definition,
            "type",
            "loom::Type",
            "context.intern_type(loom::TypeData",
        );
    }
    emit!(out, "{}", doc(&definition.doc));
    if definition.fields.is_empty() {
        let name = definition.name.to_uppercase();
        return emit!(out, "pub const {name}_TYPE: loom::Type = loom::Type::dialect(TAG, {kind}, 0);");
    }
    let name = format!("{}Type", camel_case(&definition.name));
    props::record(out, declared, &name, &definition.fields, &[]);
    emit!(
        out,
        "impl {name} {{
            #[inline] pub const fn ty(self) -> loom::Type {{ loom::Type::dialect(TAG, {kind}, self.to_bits() as u32) }}
            #[inline] pub const fn of(ty: loom::Type) -> Option<Self> {{
                if ty.is_kind(TAG, {kind}) {{ Some(Self::from_bits(ty.payload() as u64)) }} else {{ None }}
            }}
        }}"
    );
}

/// A function that interns a type or an attribute from its parameters.
fn interned_api(
    out: &mut String,
    kind: usize,
    definition: &TypeDef,
    suffix: &str,
    returns: &str,
    intern: &str,
) {
    let names =
        |form: fn(&AttrDef) -> String| definition.parameters.iter().map(form).collect::<Vec<_>>().join(", ");
    emit!(
        out,
        "{}\npub fn {}_{suffix}(context: &loom::Context, {}) -> {returns} {{
            {intern}::Dialect {{ dialect: TAG, kind: {kind}, parameters: Box::new([{}]) }})
        }}",
        doc(&definition.doc),
        definition.name.replace('.', "_"),
        names(|parameter| format!("{}: loom::Attr", identifier(&parameter.name))),
        names(|parameter| identifier(&parameter.name)),
    );
}

fn doc(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("#[doc = {text:?}]") }
}

fn camel_case(name: &str) -> String {
    let capitalised = |word: &str| word.get(..1).unwrap_or("").to_uppercase() + word.get(1..).unwrap_or("");
    name.split('_').map(capitalised).collect()
}

/// A snake-case identifier. It is raw, since ops have names like `for` and `return`.
fn identifier(name: &str) -> String {
    let letters =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    format!("r#{}", letters.collect::<String>())
}
