//! The custom forms of modules, functions and launches.

use waveloom_core::dialect::Sizes;
use waveloom_core::text::{
    Argument, CustomSyntax, Operand, OperationState, Parser, Printer, RegionStyle, UnitClauses,
};
use waveloom_core::{AttrData, Attributes, Op, Result, Type, Value};

use super::{
    ASYNC_TOKEN_TYPE, Function, KERNEL, LaunchFuncOp, LaunchOp, WORKGROUP_ATTRIBUTIONS, split_buffers,
};
use crate::scf::syntax::arguments;

/// `<handler> [targets]`
pub(super) const MODULE: UnitClauses = UnitClauses {
    parse: |parser, op, _| {
        if parser.eat("<") {
            op.attrs.insert(parser.context, "offloadingHandler", parser.attribute()?);
            parser.expect(">")?;
        }
        if parser.is_at("[") {
            op.attrs.insert(parser.context, "targets", parser.attribute()?);
        }
        Ok(())
    },
    print: |printer, unit| {
        if let Some(handler) = unit.attrs.get(printer.context, "offloadingHandler") {
            printer.raw(" <");
            printer.attribute(handler);
            printer.raw(">");
        }
        unit.attrs.get(printer.context, "targets").into_iter().for_each(|targets| printer.attribute(targets));
        &["offloadingHandler", "targets"]
    },
};

/// `workgroup(%a : type) private(%b : type) kernel`
pub(super) const FUNC: UnitClauses = UnitClauses {
    parse: |parser, op, arguments| {
        parse_buffers(parser, op, arguments)?;
        if parser.eat("kernel") {
            op.attrs.set(parser.context, KERNEL, AttrData::Unit);
        }
        Ok(())
    },
    print: |printer, unit| {
        let Some(function) = Function::of(printer.context, unit) else { return &[] };
        print_buffers(printer, (function.workgroup, function.private));
        if function.is_kernel {
            printer.token("kernel");
        }
        &[KERNEL, WORKGROUP_ATTRIBUTIONS]
    },
};

/// `async [%token] @module::@name blocks in (%x, %y, %z) threads in (..) args(%a : type)`
pub(super) const LAUNCH_FUNC: CustomSyntax =
    CustomSyntax { parse: parse_launch_func, print: print_launch_func };
/// `async [%token] blocks(%i, %j, %k) in (%a = %x, %b = %y, %c = %z) threads(..) in (..) { .. }`
pub(super) const LAUNCH: CustomSyntax = CustomSyntax { parse: parse_launch, print: print_launch };

/// The levels of a launch in the order of the text. Among the operands the clusters come last.
const LEVELS: [&str; 3] = ["clusters", "blocks", "threads"];
const SHARED_SIZE: &str = "dynamic_shared_memory_size";

fn parse_buffers<'a>(
    parser: &mut Parser<'a>,
    op: &mut OperationState,
    arguments: &mut Vec<Argument<'a>>,
) -> Result<()> {
    let context = parser.context;
    for word in ["workgroup", "private"] {
        let mut attrs = Vec::new();
        if parser.eat(word) {
            parser.delimited("(", ")", |parser| {
                arguments.push(parser.argument()?);
                parser.optional_dictionary().map(|own| attrs.push(own))
            })?;
        }
        if word == "workgroup" {
            op.attrs.set_int(context, WORKGROUP_ATTRIBUTIONS, attrs.len() as u64);
        }
        if !attrs.iter().all(Attributes::is_empty) {
            let all = attrs.into_iter().map(|own| context.attr(AttrData::Dictionary(own))).collect();
            op.attrs.set(context, &format!("{word}_attrib_attrs"), AttrData::Array(all));
        }
    }
    Ok(())
}

/// `word(%a : type, %b : type)`, or nothing.
fn print_typed_list(printer: &mut Printer, word: &str, values: &[Value]) {
    if !values.is_empty() {
        printer.token(word);
        printer.raw("(");
        printer.separated(values, |printer, &value| printer.typed_values(&[value]));
        printer.raw(")");
    }
}

fn print_buffers(printer: &mut Printer, (workgroup, private): (&[Value], &[Value])) {
    print_typed_list(printer, "workgroup", workgroup);
    print_typed_list(printer, "private", private);
}

fn parse_dependencies(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    op.types.extend(parser.eat("async").then_some(ASYNC_TOKEN_TYPE));
    if !parser.is_at("[") {
        return Ok(());
    }
    parser.delimited("[", "]", |parser| {
        let token = parser.operand()?;
        parser.resolve(token, ASYNC_TOKEN_TYPE).map(|token| op.operands.push(token))
    })
}

fn print_dependencies(printer: &mut Printer, op: Op, dependencies: &[Value]) {
    if printer.body.results(op).len() > 0 {
        printer.token("async");
    }
    if !dependencies.is_empty() {
        printer.raw(" [");
        printer.values(dependencies.iter().copied());
        printer.raw("]");
    }
}

/// `(a, b, c)`.
fn parse_three<'a>(
    parser: &mut Parser<'a>,
    mut item: impl FnMut(&mut Parser<'a>) -> Result<()>,
) -> Result<()> {
    for mark in ["(", ",", ","] {
        parser.expect(mark)?;
        item(parser)?;
    }
    parser.expect(")")
}

/// Adds the sizes that follow the dependencies, and any size of shared memory. Gives the segments up to there.
fn add_sizes<'a>(
    parser: &mut Parser<'a>,
    op: &mut OperationState,
    mut sizes: Vec<Operand<'a>>,
    ty: Type,
) -> Result<Sizes> {
    let (mut segments, clusters) = (Sizes::from_slice(&[op.operands.len()]), sizes.len() - 6);
    sizes.rotate_left(clusters);
    parser.resolve_all(&sizes, &vec![ty; sizes.len()], op.loc, &mut op.operands)?;
    let shared = if parser.eat(SHARED_SIZE) { Some(parser.operand()?) } else { None };
    op.operands.extend(shared.map(|size| parser.resolve(size, Type::I32)).transpose()?);
    segments.extend([1; 6].into_iter().chain([clusters / 3; 3]).chain([shared.iter().len()]));
    Ok(segments)
}

/// The name and the three sizes of each level that a launch has, in the order of the text.
fn levels(operands: &[Value], has_clusters: bool) -> impl Iterator<Item = (usize, &str, &[Value])> {
    let places = [6, 0, 3].into_iter().zip(LEVELS).skip(usize::from(!has_clusters));
    places.filter_map(|(start, word)| Some((start, word, operands.get(start..start + 3)?)))
}

fn print_shared_size(printer: &mut Printer, size: Option<Value>) {
    if let Some(size) = size {
        printer.token(SHARED_SIZE);
        printer.value(size);
    }
}

fn parse_launch_func(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (mut objects, mut sizes) = (Vec::new(), Vec::new());
    parse_dependencies(parser, op)?;
    if parser.eat("<") {
        parser.typed_operands(&mut objects)?;
        parser.expect(">")?;
    }
    op.attrs.insert(parser.context, "kernel", parser.attribute()?);
    for word in &LEVELS[usize::from(!parser.is_at(LEVELS[0]))..] {
        parser.expect(word)?;
        parser.expect("in")?;
        parse_three(parser, |parser| parser.operand().map(|size| sizes.push(size)))?;
    }
    let ty = if parser.eat(":") { parser.ty()? } else { Type::INDEX };
    let (mut segments, before) = (add_sizes(parser, op, sizes, ty)?, op.operands.len());
    if parser.eat("args") {
        parser.delimited("(", ")", |parser| {
            let operand = parser.operand()?;
            parser.expect(":")?;
            let ty = parser.ty()?;
            parser.resolve(operand, ty).map(|value| op.operands.push(value))
        })?;
    }
    segments.extend([op.operands.len() - before, objects.len()]);
    op.operands.extend(objects);
    parser.set_segments(op, &segments)?;
    parser.optional_attributes(op)
}

fn print_launch_func(printer: &mut Printer, op: Op) {
    let (body, view) = (printer.body, LaunchFuncOp(op));
    print_dependencies(printer, op, view.async_dependencies(body));
    if let Some(object) = view.async_object(body) {
        printer.raw(" <");
        printer.typed_values(&[object]);
        printer.raw(">");
    }
    view.kernel(printer.context, body).into_iter().for_each(|kernel| printer.attribute(kernel));
    let sizes = &body.operands(op)[view.async_dependencies(body).len()..];
    for (_, word, sizes) in levels(sizes, view.cluster_size_x(body).is_some()) {
        printer.token(word);
        printer.raw(" in (");
        printer.values(sizes.iter().copied());
        printer.raw(")");
    }
    if body.ty(sizes[0]) != Type::INDEX {
        printer.token(":");
        printer.type_of(sizes[0]);
    }
    print_shared_size(printer, view.dynamic_shared_memory_size(body));
    print_typed_list(printer, "args", view.kernel_operands(body));
    printer.optional_attributes(op, &["kernel"]);
}

fn parse_launch(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    parse_dependencies(parser, op)?;
    let (mut names, mut sizes) = (Vec::new(), Vec::new());
    for word in &LEVELS[usize::from(!parser.is_at(LEVELS[0]))..] {
        parser.expect(word)?;
        parse_three(parser, |parser| parser.value_name().map(|name| names.push(name)))?;
        parser.expect("in")?;
        parse_three(parser, |parser| {
            names.push(parser.value_name()?);
            parser.expect("=")?;
            parser.operand().map(|size| sizes.push(size))
        })?;
    }
    // From ids and sizes by level, to the ids of blocks and threads, their sizes, and then those of clusters.
    let clusters = names.len() - 12;
    names.rotate_left(clusters);
    names[3..9].rotate_left(3);
    let mut arguments = names.into_iter().map(|name| Argument { name, ty: Type::INDEX }).collect();
    let segments = add_sizes(parser, op, sizes, Type::INDEX)?;
    parser.set_segments(op, &segments)?;
    for word in ["module", "function"] {
        if parser.eat(word) {
            parser.expect("(")?;
            op.attrs.insert(parser.context, word, parser.attribute()?);
            parser.expect(")")?;
        }
    }
    parse_buffers(parser, op, &mut arguments)?;
    op.regions.push(parser.region(&arguments)?);
    parser.optional_attributes(op)
}

fn print_launch(printer: &mut Printer, op: Op) {
    let (context, body, view) = (printer.context, printer.body, LaunchOp(op));
    let parts = arguments(body, view.body(body)).split_at_checked(view.coordinate_count(body));
    let Some((names, buffers)) = parts else { return printer.region(view.body(body), RegionStyle::WHOLE) };
    print_dependencies(printer, op, view.async_dependencies(body));
    for (start, word, sizes) in
        levels(&body.operands(op)[view.async_dependencies(body).len()..], names.len() > 12)
    {
        let (ids, extents) = if start < 6 { (start, start + 6) } else { (12, 15) };
        printer.token(word);
        printer.raw("(");
        printer.values(names[ids..ids + 3].iter().copied());
        printer.raw(") in (");
        crate::scf::syntax::print_assignments(printer, &names[extents..extents + 3], sizes);
    }
    print_shared_size(printer, view.dynamic_shared_memory_size(body));
    for (word, symbol) in [("module", view.module(context, body)), ("function", view.function(context, body))]
    {
        if let Some(symbol) = symbol {
            printer.token(word);
            printer.raw("(");
            printer.attribute(symbol);
            printer.raw(")");
        }
    }
    print_buffers(printer, split_buffers(context, body.attrs(op), buffers).unwrap_or((buffers, &[])));
    printer.region(view.body(body), RegionStyle { entry_arguments: false, terminator: true });
    printer.optional_attributes(op, &[WORKGROUP_ATTRIBUTIONS, "module", "function"]);
}
