//! The custom forms of `for`, `while` and `if`, which the `kernel` dialect shares, and of the other ops of one flow.

use waveloom_core::text::{Argument, CustomSyntax, Operand, OperationState, Parser, Printer, RegionStyle};
use waveloom_core::{AttrData, Body, Op, Opcode, Region, Result, Type, Value};

use super::{ForOp, IndexSwitchOp, YIELD};
use crate::kernel;

/// `%i = %lower to %upper step %step iter_args(%a = %initial) -> (types) : type { .. }`
pub(crate) const FOR: CustomSyntax = CustomSyntax { parse: parse_for, print: print_for };
/// `(%a = %initial) : (types) -> types { .. } do { .. }`
pub(crate) const WHILE: CustomSyntax = CustomSyntax { parse: parse_while, print: print_while };
/// `%condition -> (types) { .. } else { .. }`
pub(crate) const IF: CustomSyntax = CustomSyntax { parse: parse_if, print: print_if };
/// `%index -> types case 2 { .. } default { .. }`
pub(super) const INDEX_SWITCH: CustomSyntax = CustomSyntax { parse: parse_switch, print: print_switch };
/// `-> types no_inline { .. }`
pub(super) const EXECUTE_REGION: CustomSyntax = CustomSyntax { parse: parse_execute, print: print_execute };

/// The op that ends the regions of this one, in either dialect.
pub(super) fn yield_of(opcode: Opcode) -> Opcode {
    if opcode.dialect() == kernel::TAG { kernel::YIELD } else { YIELD }
}

/// The arguments are named before the region, and a bare `yield` goes without saying.
const BARE: RegionStyle = RegionStyle { entry_arguments: false, terminator: false };

/// `(%name = %initial, ..)`, as the names and the initial values.
pub(super) fn parse_assignments<'a>(parser: &mut Parser<'a>) -> Result<(Vec<Operand<'a>>, Vec<Operand<'a>>)> {
    let mut pairs = Vec::new();
    parser.delimited("(", ")", |parser| {
        let name = parser.value_name()?;
        parser.expect("=")?;
        pairs.push((name, parser.operand()?));
        Ok(())
    })?;
    Ok(pairs.into_iter().unzip())
}

pub(crate) fn print_assignments(printer: &mut Printer, names: &[Value], initial: &[Value]) {
    printer.separated(names.iter().zip(initial), |printer, (&name, &initial)| {
        printer.value(name);
        printer.token("=");
        printer.value(initial);
    });
    printer.token(")");
}

pub(super) fn typed<'a>(names: Vec<Operand<'a>>, types: &[Type]) -> impl Iterator<Item = Argument<'a>> {
    names.into_iter().zip(types).map(|(name, &ty)| Argument { name, ty })
}

fn parse_yielding_region<'a>(
    parser: &mut Parser<'a>,
    op: &mut OperationState,
    arguments: &[Argument<'a>],
) -> Result<()> {
    let region = parser.region(arguments)?;
    parser.ensure_terminator(region, yield_of(op.opcode), op.loc);
    op.regions.push(region);
    Ok(())
}

pub(crate) fn arguments(body: &Body, region: Region) -> &[Value] {
    body.blocks(region).first().map_or(&[], |&block| body.args(block))
}

pub(super) fn print_result_list(printer: &mut Printer, op: Op) {
    printer.token("->");
    printer.token("(");
    printer.types_of(printer.body.results(op));
    printer.token(")");
}

fn parse_for(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    if op.opcode == super::FOR {
        parser.flag(op, "unsigned", "unsignedCmp");
    }
    let name = parser.value_name()?;
    let mut bounds = Vec::new();
    for word in ["=", "to", "step"] {
        parser.expect(word)?;
        bounds.push(parser.operand()?);
    }
    let (mut names, mut initial, mut loc) = (Vec::new(), Vec::new(), op.loc);
    if parser.eat("iter_args") {
        (names, initial) = parse_assignments(parser)?;
        parser.expect("->")?;
        (loc, op.types) = (parser.loc(), parser.result_types()?);
    }
    let ty = if parser.eat(":") { parser.ty()? } else { Type::INDEX };
    parser.resolve_all(&bounds, &[ty; 3], loc, &mut op.operands)?;
    parser.resolve_all(&initial, &op.types, loc, &mut op.operands)?;
    let arguments: Vec<Argument> =
        [Argument { name, ty }].into_iter().chain(typed(names, &op.types)).collect();
    parse_yielding_region(parser, op, &arguments)?;
    parser.optional_attributes(op)
}

fn print_for(printer: &mut Printer, op: Op) {
    let (body, view) = (printer.body, ForOp(op));
    let region = body.regions(op)[0];
    let Some((&counter, carried)) = arguments(body, region).split_first() else {
        return printer.region(region, RegionStyle::WHOLE);
    };
    if view.unsigned_cmp(body) {
        printer.token("unsigned");
    }
    printer.value(counter);
    for (word, &bound) in ["=", "to", "step"].into_iter().zip(body.operands(op)) {
        printer.token(word);
        printer.value(bound);
    }
    if !carried.is_empty() {
        printer.token("iter_args");
        printer.token("(");
        print_assignments(printer, carried, view.init_args(body));
        print_result_list(printer, op);
    }
    if body.ty(counter) != Type::INDEX {
        printer.token(":");
        printer.type_of(counter);
    }
    printer.region(region, BARE);
    printer.optional_attributes(op, if body.opcode(op) == super::FOR { &["unsignedCmp"] } else { &[] });
}

fn parse_while(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (names, initial) = if parser.is_at("(") { parse_assignments(parser)? } else { Default::default() };
    parser.expect(":")?;
    let (loc, (carried, results)) = (parser.loc(), parser.signature()?);
    parser.resolve_all(&initial, &carried, loc, &mut op.operands)?;
    op.types = results;
    op.regions.push(parser.region(&typed(names, &carried).collect::<Vec<_>>())?);
    parser.expect("do")?;
    parse_yielding_region(parser, op, &[])?;
    parser.optional_attributes_with_keyword(op)
}

fn print_while(printer: &mut Printer, op: Op) {
    let body = printer.body;
    let (initial, regions) = (body.operands(op), body.regions(op));
    if !initial.is_empty() {
        printer.raw(" (");
        print_assignments(printer, arguments(body, regions[0]), initial);
    }
    printer.token(":");
    printer.signature(initial.iter().copied(), op);
    printer.region(regions[0], RegionStyle { entry_arguments: false, terminator: true });
    printer.token("do");
    printer.region(regions[1], RegionStyle::WHOLE);
    printer.optional_attributes_with_keyword(op, &[]);
}

fn parse_if(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let condition = parser.operand()?;
    op.operands.push(parser.resolve(condition, Type::I1)?);
    if parser.eat("->") {
        op.types = parser.result_types()?;
    }
    parse_yielding_region(parser, op, &[])?;
    match parser.eat("else") {
        true => parse_yielding_region(parser, op, &[])?,
        false => op.regions.push(parser.body().create_region()),
    }
    parser.optional_attributes(op)
}

fn print_if(printer: &mut Printer, op: Op) {
    let (body, regions) = (printer.body, printer.body.regions(op));
    printer.value(body.operands(op)[0]);
    if body.results(op).len() != 0 {
        print_result_list(printer, op);
    }
    printer.region(regions[0], BARE);
    if !body.blocks(regions[1]).is_empty() {
        printer.token("else");
        printer.region(regions[1], BARE);
    }
    printer.optional_attributes(op, &[]);
}

fn parse_switch(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (index, mut cases) = (parser.operand()?, Vec::new());
    op.operands.push(parser.resolve(index, Type::INDEX)?);
    parser.optional_attributes(op)?;
    if parser.eat("->") {
        op.types = parser.types()?;
    }
    while parser.eat("case") {
        cases.push(parser.integer::<i64>()? as u64);
        parse_yielding_region(parser, op, &[])?;
    }
    op.attrs.set(parser.context, "cases", AttrData::DenseArray { element: Type::I64, bits: cases.into() });
    parser.expect("default")?;
    parse_yielding_region(parser, op, &[])?;
    op.regions.rotate_right(1);
    Ok(())
}

fn print_switch(printer: &mut Printer, op: Op) {
    let (body, view) = (printer.body, IndexSwitchOp(op));
    printer.value(view.arg(body));
    printer.optional_attributes(op, &["cases"]);
    if body.results(op).len() != 0 {
        printer.token("->");
        printer.types_of(body.results(op));
    }
    for (&case, &region) in view.cases(printer.context, body).iter().zip(view.case_regions(body)) {
        printer.newline(0);
        printer.token("case");
        printer.literal_of(Type::I64, case.into());
        printer.region(region, RegionStyle::WHOLE);
    }
    printer.newline(0);
    printer.token("default");
    printer.region(view.default_region(body), BARE);
}

fn parse_execute(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    if parser.eat("->") {
        op.types = parser.result_types()?;
    }
    parser.flag(op, "no_inline", "no_inline");
    op.regions.push(parser.region(&[])?);
    parser.optional_attributes(op)
}

fn print_execute(printer: &mut Printer, op: Op) {
    let body = printer.body;
    if body.results(op).len() != 0 {
        printer.token("->");
        printer.result_types(&body.result_types(op));
    }
    if body.props(op) != 0 {
        printer.token("no_inline");
    }
    printer.region(body.regions(op)[0], RegionStyle::WHOLE);
    printer.optional_attributes(op, &["no_inline"]);
}
