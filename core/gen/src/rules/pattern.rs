//! The left side of a rule, as a list of checks and the names that it binds.

use pest::Span;
use waveloom_core::dialect::{EnumDef, FieldDef, FieldKind, ValueDef};
use waveloom_core::rewrite::table::{Bits, Capture, Path, Subject};
use waveloom_core::{Context, Opcode, Traits, Type};

use crate::error::{Result, fail};
use crate::expression::{Call, Expression, Form};
use crate::term::case_value;

#[derive(Clone)]
pub(super) struct Pattern<'a> {
    pub opcode: Opcode,
    /// Each subject with the keys that it may give, parents before their operands.
    pub checks: Vec<(Subject, Vec<u64>)>,
    /// What each name means in a term. `Capture::Type` is a plain value.
    pub names: Vec<(&'a str, Capture)>,
    /// The enums of the fields that it binds, whose cases terms may name.
    pub enums: Vec<&'a EnumDef>,
}

type Variants<'a> = Vec<Pattern<'a>>;

impl<'a> Pattern<'a> {
    /// The pattern, once for each order of the operands of its commutative ops that checks something different.
    pub fn variants(context: &'a Context, root: &'a Expression<'a>) -> Result<Variants<'a>> {
        let Form::Call(call) = &root.form else { fail!(root.span, "a pattern starts with an op") };
        let opcode = opcode(context, call, root.span)?;
        let start = Pattern { opcode, checks: Vec::new(), names: Vec::new(), enums: Vec::new() };
        let mut variants: Variants = Vec::new();
        for variant in start.op(context, call, root.span, Path::ROOT)? {
            if variants.iter().all(|earlier| earlier.checks != variant.checks) {
                variants.push(variant);
            }
        }
        Ok(variants)
    }

    fn op(
        mut self,
        context: &'a Context,
        call: &'a Call<'a>,
        span: Span<'a>,
        path: Path,
    ) -> Result<Variants<'a>> {
        let opcode = opcode(context, call, span)?;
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
        if !ValueDef::fits(&definition.operands, call.arguments.len()) {
            fail!(span, "'{}' takes {} operands", call.callee, definition.operands.len());
        }
        self.check_type(&call.types, span, path)?;
        for (name, value) in &call.settings {
            let (field, cases) = field(context, opcode, name, span)?;
            let bits = bits_of(field);
            let key = match &value.form {
                &Form::Integer(number) => field.bits_of(number.into()),
                Form::Name(name) if let Some(case) = cases.and_then(|cases| case_value(cases, name)) => {
                    Some(case as u64)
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
        if definition.traits.contains(Traits::COMMUTATIVE) {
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
                let extended = variants.into_iter().map(|variant| variant.value(context, argument, below));
                variants = extended.collect::<Result<Vec<_>>>()?.concat();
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
                self.check_type(types, span, path)?;
                self.bind(name, Capture::Type(path), path);
            }
            Form::Constant(types, Expression { form: Form::Name(name), .. }) => {
                self.checks.push((Subject::IsConstant(path), vec![1]));
                self.check_type(types, span, path)?;
                self.bind(name, Capture::Constant(path), path);
            }
            Form::Alias(name, inner) => {
                self.bind(name, Capture::Type(path), path);
                return self.value(context, inner, path);
            }
            Form::Call(call) => return self.op(context, call, span, path),
            Form::Constant(..) | Form::Block(..) => fail!(span, "expected a pattern"),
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

    pub fn capture(&self, name: &str) -> Option<Capture> {
        self.names.iter().find_map(|&(known, capture)| (known == name).then_some(capture))
    }

    /// Where the value with this name is.
    pub fn place_of(&self, name: &str) -> Option<Path> {
        match self.capture(name)? {
            Capture::Type(path) | Capture::Constant(path) => Some(path),
            Capture::Field(..) | Capture::Query(..) => None,
        }
    }

    fn check_type(&mut self, names: &[String], span: Span<'_>, path: Path) -> Result<()> {
        let mut keys = Vec::new();
        for name in names {
            let Some(ty) = type_named(name) else { fail!(span, "unknown type '{name}'") };
            keys.push(ty.to_bits());
        }
        if !keys.is_empty() {
            self.checks.push((Subject::Type(path), keys));
        }
        Ok(())
    }
}

pub(super) fn opcode(context: &Context, call: &Call<'_>, span: Span<'_>) -> Result<Opcode> {
    context
        .opcode_named(&call.callee)
        .ok_or_else(|| crate::Error::at(span, format!("unknown op '{}'", call.callee)))
}

/// A field of an op, with its enum if it has one.
pub(super) fn field<'a>(
    context: &'a Context,
    opcode: Opcode,
    name: &str,
    span: Span<'_>,
) -> Result<(&'a FieldDef, Option<&'a EnumDef>)> {
    let Some(field) = context.op_def(opcode).fields.iter().find(|field| field.name == name) else {
        fail!(span, "'{}' has no field '{name}'", context.op_name(opcode));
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

/// A scalar type by its keyword, or a vector as in `v2f16`.
pub(super) fn type_named(name: &str) -> Option<Type> {
    let Some(vector) = name.strip_prefix('v') else { return Type::from_keyword(name) };
    let (lanes, element) = vector.split_at(vector.find(|c: char| !c.is_ascii_digit())?);
    Some(Type::from_keyword(element)?.vector(lanes.parse::<std::num::NonZeroU16>().ok()?.get().into()))
}
