//! The types that rules and conversions name.

use pest::Span;
use waveloom_core::bitflags::Flags;
use waveloom_core::diagnostic::suggestion;
use waveloom_core::dialect::{Dialect, TypeClass, TypeDef};
use waveloom_core::rewrite::declared::TypeSet;
use waveloom_core::rewrite::table::{Path, Subject, kind_key};
use waveloom_core::text::{ParseOptions, Parser};
use waveloom_core::{Context, Type};

use crate::error::{Error, Result, fail};

/// A scalar type by its keyword, or a vector as in `v2f16`.
pub(super) fn keyword(word: &str) -> Option<Type> {
    let Some(vector) = word.strip_prefix('v') else { return Type::from_keyword(word) };
    let (lanes, element) = vector.split_at(vector.find(|c: char| !c.is_ascii_digit())?);
    Some(Type::from_keyword(element)?.vector(lanes.parse::<std::num::NonZeroU16>().ok()?.get().into()))
}

/// The `dialect.name` of `!dialect.name<..>`.
pub(super) fn path_of(word: &str) -> Option<&str> {
    word.strip_prefix('!')?.split('<').next()
}

pub(super) fn declared<'c>(context: &'c Context, path: &str) -> Option<(&'c Dialect, &'c TypeDef)> {
    let (dialect, name) = path.split_once('.')?;
    let dialect = context.dialect_named(dialect)?;
    Some((dialect, dialect.types.iter().find(|ty| ty.name == name)?))
}

/// One type. Tables are constants, so it cannot be one that is interned.
pub(crate) fn exact(context: &Context, word: &str, span: Span<'_>) -> Result<Type> {
    if !word.starts_with('!') {
        let Some(ty) = keyword(word) else {
            fail!(span, "unknown type '{word}'{}", suggestion(word, ["index", "i32", "i64", "f32", "f64"]))
        };
        return Ok(ty);
    }
    let read = |source| Parser::new(context, source, 0..word.len(), ParseOptions::default()).ty();
    let ty = context.add_source("<type>", word.to_owned()).and_then(read);
    let ty = ty.map_err(|error| Error::at(span, format!("in '{word}': {error}")))?;
    if context.type_data(ty).is_some() {
        fail!(span, "the parameters of '{word}' are attributes, so a rule can name it only without them");
    }
    Ok(ty)
}

/// A dialect's type without its parameters stands for all of its kind.
pub(crate) fn set(context: &Context, word: &str, span: Span<'_>) -> Result<TypeSet> {
    match word.strip_prefix('!').and_then(|path| declared(context, path)) {
        Some(ty) => Ok(TypeSet::Kind(kind_key(ty))),
        None => exact(context, word, span).map(TypeSet::Exactly),
    }
}

/// The check that the value at a place has one of these types.
pub(super) fn check(
    context: &Context,
    words: &[String],
    span: Span<'_>,
    path: Path,
) -> Result<(Subject, Vec<u64>)> {
    let class = |word: &String| <TypeClass as Flags>::from_name(&word.to_uppercase());
    if words.iter().any(|word| keyword(word).is_none())
        && let Some(classes) = words.iter().map(class).collect::<Option<TypeClass>>()
    {
        return Ok((Subject::Class(path, classes.bits().into()), vec![1]));
    }
    let (mut types, mut kinds) = (Vec::new(), Vec::new());
    for word in words {
        if class(word).is_some() && keyword(word).is_none() {
            fail!(span, "the class '{word}' cannot stand beside single types");
        }
        match set(context, word, span)? {
            TypeSet::Exactly(ty) => types.push(ty.to_bits()),
            TypeSet::Kind(key) => kinds.push(key),
        }
    }
    match (types.is_empty(), kinds.is_empty()) {
        (_, true) => Ok((Subject::Type(path), types)),
        (true, _) => Ok((Subject::Kind(path), kinds)),
        _ => fail!(span, "a dialect's type without parameters cannot stand beside single types"),
    }
}
