//! The custom forms of `parallel` and `forall`.

use waveloom_core::dialect::Sizes;
use waveloom_core::text::{
    Argument, CustomSyntax, FitsCustomSyntax, Operand, OperationState, Parser, Printer, RegionStyle,
};
use waveloom_core::{AttrData, Op, Result, Type, Value};

use super::syntax::{arguments, parse_assignments, print_assignments, print_result_list, typed};
use super::{FORALL_IN_PARALLEL, ForallOp, ParallelOp, REDUCE};

/// `(%i) = (%lower) to (%upper) step (%step) init (%initial) -> types { .. }`
pub(super) const PARALLEL: CustomSyntax = CustomSyntax { parse: parse_parallel, print: print_parallel };
/// `(%i) in (%upper) shared_outs(%a = %output) -> (types) { .. }`, or with all bounds as for `parallel`.
pub(super) const FORALL: CustomSyntax = CustomSyntax { parse: parse_forall, print: print_forall };
/// `{ .. }`, which is one block even if it is empty.
pub(super) const IN_PARALLEL: CustomSyntax = CustomSyntax {
    parse: |parser, op| {
        op.regions.push(parser.region(&[])?);
        parser.ensure_block(op.regions[0]);
        parser.optional_attributes(op)
    },
    print: |printer, op| {
        printer.region(printer.body.regions(op)[0], UNLABELLED);
        printer.optional_attributes(op, &[]);
    },
};
/// Its region is read as having a block, whose arguments have no place.
pub(super) const FITS_IN_PARALLEL: FitsCustomSyntax = FitsCustomSyntax(|_, body, op| {
    body.blocks(body.regions(op)[0]).first().is_some_and(|&entry| body.args(entry).is_empty())
});

const BOUND_WORDS: [&str; 3] = ["=", "to", "step"];
const STATIC_BOUNDS: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];
const UNLABELLED: RegionStyle = RegionStyle { entry_arguments: false, terminator: true };

fn parse_counters<'a>(parser: &mut Parser<'a>) -> Result<Vec<Argument<'a>>> {
    let mut counters = Vec::new();
    parser.delimited("(", ")", |parser| {
        parser.value_name().map(|name| counters.push(Argument { name, ty: Type::INDEX }))
    })?;
    Ok(counters)
}

fn parse_list<'a>(parser: &mut Parser<'a>) -> Result<Vec<Operand<'a>>> {
    let mut list = Vec::new();
    parser.delimited("(", ")", |parser| parser.operand().map(|operand| list.push(operand)))?;
    Ok(list)
}

fn add_indices<'a>(parser: &mut Parser<'a>, op: &mut OperationState, list: &[Operand<'a>]) -> Result<usize> {
    parser.resolve_all(list, &vec![Type::INDEX; list.len()], op.loc, &mut op.operands)?;
    Ok(list.len())
}

fn print_list(printer: &mut Printer, values: &[Value]) {
    printer.raw(" (");
    printer.values(values.iter().copied());
    printer.raw(")");
}

fn parse_parallel(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (counters, mut sizes) = (parse_counters(parser)?, Sizes::new());
    for word in BOUND_WORDS {
        parser.expect(word)?;
        let list = parse_list(parser)?;
        sizes.push(add_indices(parser, op, &list)?);
    }
    let initial = if parser.eat("init") { parse_list(parser)? } else { Vec::new() };
    let loc = parser.loc();
    if parser.eat("->") {
        op.types = parser.result_types()?;
    }
    parser.resolve_all(&initial, &op.types, loc, &mut op.operands)?;
    sizes.push(initial.len());
    parser.set_segments(op, &sizes)?;
    op.regions.push(parser.region(&counters)?);
    parser.ensure_terminator(op.regions[0], REDUCE, op.loc);
    parser.optional_attributes(op)
}

fn print_parallel(printer: &mut Printer, op: Op) {
    let (body, view) = (printer.body, ParallelOp(op));
    print_list(printer, arguments(body, view.region(body)));
    for (word, list) in
        BOUND_WORDS.into_iter().zip([view.lower_bound(body), view.upper_bound(body), view.step(body)])
    {
        printer.token(word);
        print_list(printer, list);
    }
    if !view.init_vals(body).is_empty() {
        printer.token("init");
        print_list(printer, view.init_vals(body));
        printer.token("->");
        printer.result_types(&body.result_types(op));
    }
    printer.region(view.region(body), UNLABELLED);
    printer.optional_attributes(op, &[]);
}

fn parse_forall(parser: &mut Parser, op: &mut OperationState) -> Result<()> {
    let (context, mut arguments, mut sizes) = (parser.context, parse_counters(parser)?, Sizes::new());
    let is_short = parser.is_at("in");
    for (index, name) in STATIC_BOUNDS.into_iter().enumerate() {
        if is_short && index != 1 {
            let bits = vec![u64::from(index == 2); arguments.len()].into();
            op.attrs.set(context, name, AttrData::DenseArray { element: Type::I64, bits });
            sizes.push(0);
            continue;
        }
        parser.expect(if is_short { "in" } else { BOUND_WORDS[index] })?;
        parser.expect("(")?;
        let (list, numbers) = parser.mixed_list()?;
        parser.expect(")")?;
        op.attrs.insert(context, name, numbers);
        sizes.push(add_indices(parser, op, &list)?);
    }
    let (names, outputs) =
        if parser.eat("shared_outs") { parse_assignments(parser)? } else { Default::default() };
    let loc = parser.loc();
    if parser.eat("->") {
        op.types = parser.result_types()?;
    }
    parser.resolve_all(&outputs, &op.types, loc, &mut op.operands)?;
    sizes.push(outputs.len());
    parser.set_segments(op, &sizes)?;
    arguments.extend(typed(names, &op.types));
    op.regions.push(parser.region(&arguments)?);
    if let Some(end) = parser.ensure_terminator(op.regions[0], FORALL_IN_PARALLEL, op.loc) {
        let region = parser.body().add_region(end);
        parser.ensure_block(region);
    }
    parser.optional_attributes(op)
}

fn print_forall(printer: &mut Printer, op: Op) {
    let (body, view) = (printer.body, ForallOp(op));
    let (bounds, all) = (view.bounds(printer.context, body), arguments(body, view.region(body)));
    let (counters, shared) = all.split_at(bounds[0].0.len().min(all.len()));
    print_list(printer, counters);
    let is_short = bounds[0].0.iter().all(|&lower| lower == 0) && bounds[2].0.iter().all(|&step| step == 1);
    for (index, (numbers, values)) in bounds.into_iter().enumerate().filter(|entry| !is_short || entry.0 == 1)
    {
        printer.token(if is_short { "in" } else { BOUND_WORDS[index] });
        printer.raw(" (");
        printer.mixed_list(numbers, values.iter().copied());
        printer.raw(")");
    }
    if !shared.is_empty() {
        printer.raw(" shared_outs(");
        print_assignments(printer, shared, view.outputs(body));
        print_result_list(printer, op);
    }
    printer.region(view.region(body), RegionStyle { entry_arguments: false, terminator: !shared.is_empty() });
    printer.optional_attributes(op, &STATIC_BOUNDS);
}
