//! The left side of a rule, as a list of checks and the names that it binds.

use pest::Span;
use waveloom_core::diagnostic::{counted, suggestion};
use waveloom_core::dialect::{
    Arity, Dialect, EnumDef, FieldDef, FieldKind, OpDef, TypeConstraint, TypeDef, ValueDef,
};
use waveloom_core::rewrite::table::{Bits, Capture, Path, Subject};
use waveloom_core::{Context, Opcode, Traits, Type};

use super::types;
use crate::error::{Result, fail};
use crate::expression::{Call, Expression, Form};
use crate::term::case_value;

/// Each subject with the keys that it may give, parents before their operands.
pub(super) type Checks = Vec<(Subject, Vec<u64>)>;

#[derive(Clone)]
pub(super) struct Pattern<'a> {
    pub opcode: Opcode,
    pub checks: Checks,
    /// What each name means in a term. `Capture::Type` is a plain value.
    pub names: Vec<(&'a str, Capture)>,
    /// The enums of the fields that it binds, whose cases terms may name.
    pub enums: Vec<&'a EnumDef>,
    /// The names in tuples, each with its value and its place among that one's parts.
    pub parts: Vec<(&'a str, Path, u8)>,
    /// The values that are known to have a dialect's type, by its full name.
    named_types: Vec<(Path, &'a str)>,
}

type Variants<'a> = Vec<Pattern<'a>>;

/// How many orders of commutative operands, or choices among types, one pattern may stand for.
const MAX_VARIANTS: usize = 1024;
const MAX_CHECKS: usize = 128;

impl<'a> Pattern<'a> {
    /// The pattern, once for each order of the operands of its commutative ops that checks something different.
    pub fn variants(
        context: &'a Context,
        opcode: Opcode,
        call: &'a Call<'a>,
        span: Span<'a>,
    ) -> Result<Variants<'a>> {
        let (checks, names, enums, parts, named_types) = Default::default();
        let start = Pattern { opcode, checks, names, enums, parts, named_types };
        let mut variants: Variants = Vec::new();
        for variant in start.op(context, opcode, call, span, Path::ROOT)? {
            if variant.choices() > MAX_VARIANTS || variant.checks.len() > MAX_CHECKS {
                fail!(span, "the pattern is too large");
            }
            if variants.iter().all(|earlier| earlier.checks != variant.checks) {
                variants.push(variant);
            }
        }
        Ok(variants)
    }

    /// How many ways there are to pass its checks.
    pub fn choices(&self) -> usize {
        self.checks.iter().fold(1, |all, check| all.saturating_mul(check.1.len()))
    }

    fn op(
        mut self,
        context: &'a Context,
        opcode: Opcode,
        call: &'a Call<'a>,
        span: Span<'a>,
        path: Path,
    ) -> Result<Variants<'a>> {
        let definition = context.op_def(opcode);
        if path != Path::ROOT {
            if definition.traits & (Traits::PURE | Traits::CONVERGENT) != Traits::PURE
                || definition.results.len() != 1
            {
                fail!(
                    span,
                    "below its root, a pattern matches only pure ops with one result that are not convergent"
                );
            }
            self.checks.push((Subject::Opcode(path), vec![opcode.number().into()]));
        }
        let count = call.arguments.len();
        check_operands(definition, call, span)?;
        if !is_fixed(&definition.operands) {
            self.checks.push((Subject::Operands(path), vec![count as u64]));
        }
        self.check_type(context, &call.types, span, path)?;
        self.note_type(definition, definition.results.first(), path);
        for (name, value) in &call.settings {
            let (field, cases) = field(context, opcode, name, span)?;
            let bits = bits_of(field);
            let key = match &value.form {
                &Form::Integer(number) => field.bits_of(number.into()),
                Form::Name(name) if let Some(case) = cases.and_then(|cases| case_value(cases, name)) => {
                    Some(case as u64)
                }
                Form::Name(name) if self.capture(name).is_some() && name != "_" => {
                    fail!(
                        value.span,
                        "'{name}' is taken: give the field another name, and compare them with 'eq'"
                    )
                }
                Form::Name(name) => {
                    self.names.push((name, Capture::Field(path, bits, field.kind)));
                    self.enums.extend(cases);
                    continue;
                }
                _ => None,
            };
            let Some(key) = key else {
                fail!(value.span, "expected a name, or a value that '{name}' can have")
            };
            self.checks.push((Subject::Field(path, bits), vec![key]));
        }

        let mut orders = vec![call.arguments.clone()];
        if definition.traits.contains(Traits::COMMUTATIVE) && count >= 2 {
            orders.push(call.arguments.clone());
            orders[1].swap(0, 1);
        }
        let mut all = Vec::new();
        for arguments in orders {
            let mut variants = vec![self.clone()];
            for (index, argument) in arguments.into_iter().enumerate() {
                let Some(below) = path.operand(index) else {
                    fail!(argument.span, "the pattern is too deep or wide")
                };
                let mut extended = Vec::new();
                for mut variant in variants {
                    variant.note_type(
                        definition,
                        Some(declaration(&definition.operands, count, index)),
                        below,
                    );
                    extended.append(&mut variant.value(context, argument, below)?);
                    if extended.len() > MAX_VARIANTS {
                        fail!(span, "the pattern has too many commutative ops");
                    }
                }
                variants = extended;
            }
            all.append(&mut variants);
        }
        Ok(all)
    }

    fn value(
        mut self,
        context: &'a Context,
        expression: &'a Expression<'a>,
        path: Path,
    ) -> Result<Variants<'a>> {
        let span = expression.span;
        match &expression.form {
            &Form::Integer(value) => self.checks.push((Subject::Integer(path), vec![value as u64])),
            &Form::Float(value) => self.checks.push((Subject::Float(path), vec![value.to_bits()])),
            Form::Name(name) => self.bind(name, Capture::Type(path), path),
            Form::Typed(name, types) => {
                self.check_type(context, types, span, path)?;
                self.bind(name, Capture::Type(path), path);
            }
            Form::Constant(types, Expression { form: Form::Name(name), .. }) => {
                self.checks.push((Subject::IsConstant(path), vec![1]));
                self.check_type(context, types, span, path)?;
                self.bind(name, Capture::Constant(path), path);
            }
            Form::Alias(name, inner) => {
                self.bind(name, Capture::Type(path), path);
                return self.value(context, inner, path);
            }
            Form::Call(call) => {
                return self.op(context, opcode(context, &call.callee, span)?, call, span, path);
            }
            Form::Tuple(parts) => {
                self.checks.push((Subject::Parts(path), vec![parts.len() as u64]));
                for (part, index) in parts.iter().zip(0..=u8::MAX) {
                    match &part.form {
                        Form::Name(name) if name == "_" => {}
                        Form::Name(name) if self.names().all(|known| known != name) => {
                            self.parts.push((name, path, index))
                        }
                        _ => fail!(part.span, "a part of a value takes a new name, or '_'"),
                    }
                }
            }
            Form::Constant(..) | Form::Block(..) | Form::Member(..) => fail!(span, "expected a pattern"),
        }
        Ok(vec![self])
    }

    /// A name that comes again must match the same value.
    fn bind(&mut self, name: &'a str, capture: Capture, path: Path) {
        match self.place_of(name) {
            Some(first) => self.checks.push((Subject::Same(first, path), vec![1])),
            None if name == "_" => {}
            None => self.names.push((name, capture)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.names.iter().map(|name| name.0).chain(self.parts.iter().map(|part| part.0))
    }

    /// As `RuleTable::bindings` reads them.
    pub fn bindings(&self) -> String {
        let binding = |&(name, capture): &(&str, Capture)| match capture {
            Capture::Type(path) | Capture::Constant(path) => Some(format!(" {name}:{:x}", path.0)),
            Capture::Field(path, bits, _) => Some(format!(" {name}:{:x}:{}", path.0, bits.shift)),
            Capture::Parameter(..) | Capture::Query(..) => None,
        };
        self.names.iter().filter_map(binding).collect()
    }

    /// The types that it allows at a place, if it lists them.
    pub fn types_at(&self, path: Path) -> Option<Vec<Type>> {
        let (_, keys) = self.checks.iter().find(|check| check.0 == Subject::Type(path))?;
        Some(keys.iter().copied().map(Type::from_bits).collect())
    }

    pub fn capture(&self, name: &str) -> Option<Capture> {
        self.names.iter().find_map(|&(known, capture)| (known == name).then_some(capture))
    }

    /// Where the value with this name is.
    pub fn place_of(&self, name: &str) -> Option<Path> {
        match self.capture(name)? {
            Capture::Type(path) | Capture::Constant(path) => Some(path),
            Capture::Field(..) | Capture::Parameter(..) | Capture::Query(..) => None,
        }
    }

    /// The dialect's type that the value at a place is known to have.
    pub fn type_at(&self, context: &'a Context, path: Path) -> Option<(&'a Dialect, &'a TypeDef)> {
        types::declared(context, self.named_types.iter().find(|known| known.0 == path)?.1)
    }

    fn note_type(&mut self, definition: &'a OpDef, value: Option<&'a ValueDef>, path: Path) {
        if let Some(TypeConstraint::Named(name)) = value.map(|value| definition.bound(&value.ty)) {
            self.named_types.push((path, name));
        }
    }

    fn check_type(
        &mut self,
        context: &Context,
        words: &'a [String],
        span: Span<'_>,
        path: Path,
    ) -> Result<()> {
        if let [word] = words {
            self.named_types.extend(types::path_of(word).map(|name| (path, name)));
        }
        if !words.is_empty() {
            self.checks.push(types::check(context, words, span, path)?);
        }
        Ok(())
    }
}

pub(crate) fn opcode(context: &Context, name: &str, span: Span<'_>) -> Result<Opcode> {
    context.opcode_named(name).ok_or_else(|| {
        let all = context.dialects().iter().flat_map(Dialect::opcodes).map(|opcode| context.op_name(opcode));
        crate::Error::at(span, format!("unknown op '{name}'{}", suggestion(name, all)))
    })
}

/// Whether a list of operands or results has one value for each entry.
pub(super) fn is_fixed(list: &[ValueDef]) -> bool {
    list.iter().all(|value| value.arity == Arity::One)
}

/// The declaration of value `at` of `count`, which fit.
pub(super) fn declaration(list: &[ValueDef], count: usize, at: usize) -> &ValueDef {
    let index = (0..list.len()).find(|&index| ValueDef::range(list, count, index).contains(&at));
    &list[index.expect("the values fit their declarations")]
}

pub(super) fn check_operands(definition: &OpDef, call: &Call<'_>, span: Span<'_>) -> Result<()> {
    if definition.traits.intersects(Traits::SEGMENTED | Traits::ISOLATED) {
        fail!(span, "a rule cannot name '{}', which is a unit or has several lists of operands", call.callee);
    }
    if !ValueDef::fits(&definition.operands, call.arguments.len()) {
        fail!(span, "'{}' takes {}", call.callee, counted(definition.operands.len(), "operand"));
    }
    Ok(())
}

/// A field of an op, with its enum if it has one.
pub(super) fn field<'a>(
    context: &'a Context,
    opcode: Opcode,
    name: &str,
    span: Span<'_>,
) -> Result<(&'a FieldDef, Option<&'a EnumDef>)> {
    let Some(field) = context.op_def(opcode).fields.iter().find(|field| field.name == name) else {
        let hint = suggestion(name, context.op_def(opcode).fields.iter().map(|field| &field.name));
        fail!(span, "'{}' has no field '{name}'{hint}", context.op_name(opcode));
    };
    let cases = match field.kind {
        FieldKind::Enum(index) => Some(&context.dialect(opcode.dialect()).enums[usize::from(index)]),
        _ => None,
    };
    Ok((field, cases))
}

pub(super) fn bits_of(field: &FieldDef) -> Bits {
    Bits { shift: field.shift, width: field.width }
}
