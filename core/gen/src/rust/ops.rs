//! The Rust API of one op: its opcode, a view with accessors, and a builder function.

use waveloom_core::dialect::{Arity, OpDef, Traits, TypeConstraint, ValueDef};

use super::literal::Literal;
use super::props::{self, RustField};
use super::{camel_case, doc, emit, identifier};
use crate::Declarations;

pub(super) fn op(out: &mut String, declared: &Declarations, index: usize, op: &OpDef) {
    let op = &OpDef { name: op.name.replace('.', "_").into(), ..op.clone() };
    let opcode = op.name.to_uppercase();
    emit!(out, "{} pub const {opcode}: loom::Opcode = loom::Opcode::new(TAG, {index});", doc(&op.doc));
    if op.traits.contains(Traits::ISOLATED) {
        return;
    }
    let shared = declared.op_records[index].as_ref().map(|record| record.path());
    let props = shared.clone().unwrap_or_else(|| format!("{}Props", camel_case(&op.name)));
    if shared.is_none() && !op.fields.is_empty() {
        emit!(out, "/// The inline properties of [`{opcode}`].");
        props::record(out, declared, &props, &op.fields, &[]);
    }
    view(out, declared, op, &props);
    builder(out, declared, op, &props, shared.is_some());
}

fn view(out: &mut String, declared: &Declarations, op: &OpDef, props: &str) {
    let (name, opcode) = (format!("{}Op", camel_case(&op.name)), op.name.to_uppercase());
    emit!(
        out,
        "/// A view of an op that is a [`{opcode}`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)] pub struct {name}(pub loom::Op);
        impl loom::OpView for {name} {{
            const OPCODE: loom::Opcode = {opcode};
            fn of(op: loom::Op) -> Self {{ Self(op) }}
        }}
        #[allow(clippy::all)] impl {name} {{"
    );
    let mut method = |name: &str, returns: &str, code: String| {
        emit!(
            out,
            "#[inline] pub fn {}(self, body: &loom::Body) -> {returns} {{ {code} }}",
            identifier(name)
        );
    };
    for (index, operand) in op.operands.iter().enumerate() {
        let range = match op.traits.contains(Traits::SEGMENTED) {
            true => format!("{}.range(all.len(), body.props(self.0), {index})", segments(op)),
            false => range(&op.operands, index),
        };
        let slice = format!("let all = body.operands(self.0); let part = &all[{range}];");
        match operand.arity {
            Arity::One => method(&operand.name, "loom::Value", format!("{slice} part[0]")),
            Arity::Optional => {
                method(&operand.name, "Option<loom::Value>", format!("{slice} part.first().copied()"))
            }
            Arity::Variadic => method(&operand.name, "&[loom::Value]", format!("{slice} part")),
        }
    }
    for (index, result) in op.results.iter().enumerate() {
        let part = format!(
            "let (op, all) = (self.0, body.results(self.0)); let part = ({}).map(move |at| body.result(op, at));",
            range(&op.results, index)
        );
        match result.arity {
            Arity::One => method(&result.name, "loom::Value", format!("{part} part.last().unwrap()")),
            Arity::Optional => method(&result.name, "Option<loom::Value>", format!("{part} part.last()")),
            Arity::Variadic => {
                method(&result.name, "impl ExactSizeIterator<Item = loom::Value>", part + " part")
            }
        }
    }
    if !op.fields.is_empty() {
        method("props", props, format!("{props}::from_bits(body.props(self.0))"));
    }
    for field in op.fields.iter() {
        method(
            &field.name,
            &RustField::of(declared, field).ty,
            format!("self.props(body).{}", identifier(&field.name)),
        );
    }
    for (index, successor) in op.successors.iter().enumerate() {
        match is_variadic_successor(op, index) {
            true => method(successor, "&[loom::Edge]", format!("&body.edges(self.0)[{index}..]")),
            false => method(successor, "loom::Edge", format!("body.edges(self.0)[{index}]")),
        }
    }
    for (index, region) in op.regions.iter().enumerate() {
        match op.region_repeats(index) {
            true => method(region, "&[loom::Region]", format!("&body.regions(self.0)[{index}..]")),
            false => method(region, "loom::Region", format!("body.regions(self.0)[{index}]")),
        }
    }
    for attr in op.attrs.iter() {
        let (returns, read) = match attr.class.element() {
            Some(_) => ("&'c [u64]", format!("ints(context, {:?}).unwrap_or_default()", attr.name)),
            None => ("Option<loom::Attr>", format!("get(context, {:?})", attr.name)),
        };
        emit!(
            out,
            "#[inline] pub fn {}<'c>(self, context: &'c loom::Context, body: &loom::Body) -> {returns} {{
                body.attrs(self.0).{read}
            }}",
            identifier(&attr.name)
        );
    }
    emit!(out, "}}");
}

/// An expression for the op's `Segments`.
fn segments(op: &OpDef) -> String {
    let arities = op.operands.iter().map(|operand| format!("loom::dialect::{},", operand.arity.literal()));
    format!("loom::dialect::Segments::new([{}])", arities.collect::<String>())
}

/// Where entry `index` of a list stands among `all` the values.
fn range(list: &[ValueDef], index: usize) -> String {
    let start = |index: usize| match list[..index].iter().all(|value| value.arity == Arity::One) {
        true => format!("usize::min({index}, all.len())"),
        false => format!("all.len() - {}", list.len() - index),
    };
    format!("{}..{}", start(index), start(index + 1))
}

fn is_variadic_successor(op: &OpDef, index: usize) -> bool {
    op.traits.contains(Traits::VARIADIC_SUCCESSORS) && index + 1 == op.successors.len()
}

/// Parameters: the operands, the result types that cannot be inferred, the fields with no default (or the shared
/// record), the attributes that are not optional, and the successors. Regions are added empty.
fn builder(out: &mut String, declared: &Declarations, op: &OpDef, props: &str, has_record: bool) {
    let mut parameters = String::new();
    let mut parameter = |name: &str, ty: &str| {
        let name = identifier(name);
        parameters.push_str(&format!(", {name}: {ty}"));
        name
    };
    let of_arity = |ty: &str, arity| match arity {
        Arity::One => ty.to_owned(),
        Arity::Optional => format!("Option<{ty}>"),
        Arity::Variadic => format!("&[{ty}]"),
    };
    let operands: Vec<_> =
        op.operands.iter().map(|v| parameter(&v.name, &of_arity("loom::Value", v.arity))).collect();
    let types: Vec<_> = (op.results.iter())
        .map(|result| {
            let given = || parameter(&format!("{}_type", result.name), &of_arity("loom::Type", result.arity));
            inferred_type(declared, op, result).unwrap_or_else(given)
        })
        .collect();
    let mut props = match has_record {
        true => parameter("props", props),
        false if op.fields.is_empty() => "0".to_owned(),
        false => {
            let required = op.fields.iter().filter(|field| !field.has_default);
            let given: String =
                required.map(|f| parameter(&f.name, &RustField::of(declared, f).ty) + ", ").collect();
            format!("{props} {{ {given} ..Default::default() }}")
        }
    };

    if op.traits.contains(Traits::SEGMENTED) {
        let sizes = op.operands.iter().zip(&operands).map(|(operand, name)| match operand.arity {
            Arity::One => "1,".to_owned(),
            _ => format!("{name}.iter().len(),"),
        });
        let sizes = format!("{}.pack(&[{}])", segments(op), sizes.collect::<String>());
        props = format!("loom::Props::pack({props}) | {sizes}.expect(\"no list of operands is too long\")");
    }

    let mut finish = String::new();
    for attr in op.attrs.iter().filter(|attr| !attr.optional) {
        emit!(finish, "builder.set_attr(op, {:?}, {});", attr.name, parameter(&attr.name, "loom::Attr"));
    }
    for (index, successor) in op.successors.iter().enumerate() {
        let edge = "(loom::Block, &[loom::Value])";
        let edges = match is_variadic_successor(op, index) {
            true => parameter(successor, &format!("&[{edge}]")),
            false => format!("&[{}]", parameter(successor, edge)),
        };
        emit!(finish, "for &(target, args) in {edges} {{ builder.body_mut().add_edge(op, target, args); }}");
    }
    finish += &"builder.body_mut().add_region(op);"
        .repeat((0..op.regions.len()).filter(|&at| !op.region_repeats(at)).count());

    let view = format!("{}Op", camel_case(&op.name));
    let has_value = matches!(&*op.results, [ValueDef { arity: Arity::One, .. }]) && op.regions.is_empty();
    let (returns, code) = match has_value {
        true if finish.is_empty() => ("loom::Value", "builder.value(node)".to_owned()),
        true => ("loom::Value", format!("let op = builder.op(node); {finish} builder.body().result(op, 0)")),
        false => (&*view, format!("let op = builder.op(node); {finish} {view}(op)")),
    };
    emit!(
        out,
        "{} #[inline] #[allow(clippy::all)]
        pub fn {}(builder: &mut (impl loom::Build + ?Sized){parameters}) -> {returns} {{
            let (all_operands, all_types) = ({}, {});
            let node = loom::Node::new({}, &all_operands, &all_types).with_props({props});
            {code}
        }}",
        doc(&op.doc),
        identifier(&op.name),
        list(&op.operands, &operands, "loom::Value"),
        list(&op.results, &types, "loom::Type"),
        op.name.to_uppercase(),
    );
}

fn inferred_type(declared: &Declarations, op: &OpDef, result: &ValueDef) -> Option<String> {
    let variable = |index| {
        let is_variable = |operand: &&ValueDef| {
            operand.ty == TypeConstraint::Variable(index) && operand.arity == Arity::One
        };
        op.operands
            .iter()
            .find(is_variable)
            .map(|operand| format!("builder.ty({})", identifier(&operand.name)))
    };
    match &result.ty {
        _ if result.arity != Arity::One => None,
        TypeConstraint::Exactly(ty) => Some(format!("loom::{}", ty.literal())),
        &TypeConstraint::Variable(index) => variable(index),
        &TypeConstraint::BoolOf(index) => {
            Some(format!("builder.context().with_element({}, loom::Type::I1)", variable(index)?))
        }
        &TypeConstraint::ElementOf(index) => {
            Some(format!("builder.context().element_type({})", variable(index)?))
        }
        TypeConstraint::Named(name) => {
            let name = name.strip_prefix(&*declared.dialect.name)?.strip_prefix('.')?;
            let ty = declared.dialect.types.iter().find(|ty| ty.name == name)?;
            (ty.fields.is_empty() && ty.parameters.is_empty())
                .then(|| format!("{}_TYPE", name.replace('.', "_").to_uppercase()))
        }
        TypeConstraint::Class(_) => None,
    }
}

/// An expression that gathers the entries of an operand or result list.
fn list(definitions: &[ValueDef], entries: &[String], ty: &str) -> String {
    if definitions.iter().all(|value| value.arity == Arity::One) {
        return format!("[{}] as [{ty}; {}]", entries.join(", "), entries.len());
    }
    let steps = definitions.iter().zip(entries).map(|(value, entry)| match value.arity {
        Arity::One => format!("list.push({entry});"),
        Arity::Optional => format!("list.extend({entry});"),
        Arity::Variadic => format!("list.extend_from_slice({entry});"),
    });
    format!(
        "{{ let mut list = loom::smallvec::SmallVec::<[{ty}; 8]>::new(); {} list }}",
        steps.collect::<String>()
    )
}
