//! `convert-scf-to-cf`.
//!
//! Requires that each `scf` op stands in a region that may hold several blocks. Ensures that none is left: a parallel
//! loop runs its points in order. The blocks have the shapes that MLIR gives them.
//!
//! A block is made only once all that comes before it has been converted, which lays them out in the order of the
//! source. So each branch is built last, at a place that was left open for it.

use smallvec::SmallVec;
use waveloom_core::pass::{Everywhere, PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Parts, Pattern, convert, require};
use waveloom_core::{
    AttrData, Attributes, Block, Body, Build, Cursor, Op, Region, Result, Traits, Type, Unit, Value, bail,
    builtin,
};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::{cf, scf};

pub const CONVERT_SCF_TO_CF: PassDef = PassDef {
    name: "convert-scf-to-cf",
    summary: "Lowers structured control flow to blocks and branches",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, body) = (pass.context, &unit.body);
    let Some(first) = body.walk(Body::ROOT).find(|&op| body.opcode(op).dialect() == scf::TAG) else {
        return Ok(Preserved::Everything);
    };
    if body.parent_of(first).is_none() && context.traits(unit.opcode).contains(Traits::NO_TERMINATOR) {
        bail!(
            body.loc(first),
            "this cannot become branches directly in a '{}'",
            context.op_name(unit.opcode)
        );
    }
    (unit.body, _) = convert(context, unit, ToCf::default())?;
    Ok(Preserved::Nothing)
}

#[derive(Default)]
struct ToCf {
    /// The ends of the regions that are being converted.
    ends: Vec<End>,
}

/// Where a region's terminator stood, and its operands.
struct End {
    at: Cursor,
    values: Parts,
}

type Lowering<'a> = Converter<'a, ToCf>;

impl<'a> Conversion<'a> for ToCf {
    fn legality(c: &Lowering<'a>, op: Op) -> Legality {
        if c.source.opcode(op).dialect() == scf::TAG { Legality::Illegal } else { Legality::Legal }
    }

    fn patterns() -> Vec<Pattern<Lowering<'a>>> {
        vec![
            Pattern::new("end", &[scf::YIELD, scf::CONDITION], leave_open),
            Pattern::new("for", &[scf::FOR], for_loop),
            Pattern::new("if", &[scf::IF], conditional),
            Pattern::new("while", &[scf::WHILE], while_loop),
            Pattern::new("index-switch", &[scf::INDEX_SWITCH], index_switch),
            Pattern::new("execute-region", &[scf::EXECUTE_REGION], execute_region),
            Pattern::new("parallel", &[scf::PARALLEL], parallel),
            Pattern::new("forall", &[scf::FORALL], forall)
                .when(|c, op| require(c.source.results(op).len() == 0, "it has shared outputs")),
        ]
    }
}

fn leave_open(c: &mut Lowering, op: Op) -> Result<()> {
    c.state.ends.push(End { at: c.at, values: c.all_parts(c.source.operands(op)) });
    Ok(())
}

fn new_block(c: &mut Lowering, types: &[Type]) -> (Block, Parts) {
    let region = c.body().region_of(c.current_block());
    let block = c.body_mut().add_block(region);
    (block, types.iter().map(|&ty| c.add_arg(block, ty)).collect())
}

/// Gives new block arguments the locations of a region's. That of its op would name them after the op's result.
fn name_like(c: &mut Lowering, region: Region, arguments: &[Value]) {
    let (source, loc) = (c.source, c.loc);
    for (&old, &new) in source.args(source.blocks(region)[0]).iter().zip(arguments) {
        c.body_mut().set_value_loc(new, source.value_loc(old).or(loc));
    }
}

/// Converts a region of one block at the cursor, with these values for its arguments.
fn inline_here(c: &mut Lowering, region: Region, arguments: &[Value]) -> Result<(Op, Parts)> {
    let block = c.source.blocks(region)[0];
    c.map_each(c.source.args(block).iter().copied(), arguments)?;
    let terminator = c.inline_block(block)?;
    Ok((terminator, c.all_parts(c.source.operands(terminator))))
}

/// Converts a region of one block into new blocks, and gives the first, which takes the region's arguments.
fn inline(c: &mut Lowering, region: Region) -> Result<(Block, End)> {
    let types = c.convert_types(c.source.args(c.source.blocks(region)[0]).iter().copied())?;
    let (first, arguments) = new_block(c, &types);
    c.at = Cursor::End(first);
    name_like(c, region, &arguments);
    let (_, values) = inline_here(c, region, &arguments)?;
    Ok((first, End { at: c.at, values }))
}

/// Leads the ends of an op's regions to a block whose arguments are its results, and gives the block where control goes
/// on, which is that one unless `has_own_block` asks for one after it.
fn join(c: &mut Lowering, op: Op, ends: impl IntoIterator<Item = End>, has_own_block: bool) -> Result<Block> {
    let (exit, results) = new_block(c, &c.source.result_types(op));
    c.map_each(c.source.results(op), &results)?;
    for End { at, values } in ends {
        c.at = at;
        cf::br(c, (exit, &values));
    }
    if !has_own_block {
        return Ok(exit);
    }
    let (next, _) = new_block(c, &[]);
    c.at = Cursor::End(exit);
    cf::br(c, (next, &[]));
    Ok(next)
}

/// A loop whose body is still being built.
struct OpenLoop {
    header: Block,
    first: Block,
    step: Value,
    test: Value,
    /// The counter, then the carried values.
    arguments: Parts,
}

/// Starts a loop with its test at the top, and leaves the cursor in its body.
fn open_loop(
    c: &mut Lowering,
    [lower, upper, step]: [Value; 3],
    initial: &[Value],
    less: IntPredicate,
) -> OpenLoop {
    let passed: Parts = [lower].into_iter().chain(initial.iter().copied()).collect();
    let (header, arguments) =
        new_block(c, &passed.iter().map(|&it| c.ty(it)).collect::<SmallVec<[Type; 4]>>());
    cf::br(c, (header, &passed));
    c.at = Cursor::End(header);
    let (test, (first, _)) = (arith::cmpi(c, arguments[0], upper, less), new_block(c, &[]));
    c.at = Cursor::End(first);
    OpenLoop { header, first, step, test, arguments }
}

/// Ends a loop's body with the next carried values, leaves the cursor after the loop, and gives its results.
fn close_loop(c: &mut Lowering, open: OpenLoop, carried: &[Value], attrs: &Attributes) -> Parts {
    let next = arith::addi(c, open.arguments[0], open.step);
    let counter_loc = c.body().value_loc(open.arguments[0]);
    [open.test, next].into_iter().for_each(|value| c.body_mut().set_value_loc(value, counter_loc));
    let back =
        cf::br(c, (open.header, &[next].into_iter().chain(carried.iter().copied()).collect::<Parts>()));
    keep_annotations(c, attrs, back.0);
    let (exit, _) = new_block(c, &[]);
    c.at = Cursor::End(open.header);
    cf::cond_br(c, open.test, (open.first, &[]), (exit, &[]));
    c.at = Cursor::End(exit);
    Parts::from_slice(&open.arguments[1..])
}

/// As in MLIR, a loop's attributes of the `llvm` dialect go to its back edge, where LLVM looks for them.
fn keep_annotations(c: &mut Lowering, attrs: &Attributes, back: Op) {
    let context = c.context;
    for (name, attr) in attrs.iter() {
        if matches!(context.attr_data(attr), AttrData::Opaque(opaque) if opaque.text.starts_with("llvm.")) {
            c.set_attr(back, context.text(name), attr);
        }
    }
}

fn for_loop(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, operands) = (c.source, c.all_parts(c.source.operands(op)));
    let less = if scf::ForOp(op).unsigned_cmp(source) { IntPredicate::Ult } else { IntPredicate::Slt };
    let open = open_loop(c, [operands[0], operands[1], operands[2]], &operands[3..], less);
    name_like(c, source.regions(op)[0], &open.arguments);
    let (_, carried) = inline_here(c, source.regions(op)[0], &open.arguments)?;
    let results = close_loop(c, open, &carried, source.attrs(op));
    c.map_each(source.results(op), &results)
}

/// Builds a loop for each of the bounds, one inside another, around what `body` builds from the counters and the
/// carried values. It gives the results.
fn nest(
    c: &mut Lowering,
    bounds: [Parts; 3],
    mut carried: Parts,
    body: impl FnOnce(&mut Lowering, &[Value], &[Value]) -> Result<Parts>,
) -> Result<Parts> {
    let mut loops = Vec::new();
    for index in 0..bounds[0].len() {
        let open = open_loop(c, bounds.each_ref().map(|bound| bound[index]), &carried, IntPredicate::Slt);
        carried = Parts::from_slice(&open.arguments[1..]);
        loops.push(open);
    }
    let next = body(c, &loops.iter().map(|open| open.arguments[0]).collect::<Parts>(), &carried)?;
    Ok(loops.into_iter().rev().fold(next, |next, open| close_loop(c, open, &next, Attributes::EMPTY)))
}

fn parallel(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, view) = (c.source, scf::ParallelOp(op));
    let bounds =
        [view.lower_bound(source), view.upper_bound(source), view.step(source)].map(|it| c.all_parts(it));
    let results = nest(c, bounds, c.all_parts(view.init_vals(source)), |c, counters, carried| {
        name_like(c, source.regions(op)[0], counters);
        let (reduce, values) = inline_here(c, source.regions(op)[0], counters)?;
        let reductions = source.regions(reduce).iter().zip(carried).zip(values);
        reductions
            .map(|((&region, &so_far), value)| Ok(inline_here(c, region, &[so_far, value])?.1[0]))
            .collect()
    })?;
    c.map_each(source.results(op), &results)
}

fn forall(c: &mut Lowering, op: Op) -> Result<()> {
    let source = c.source;
    let bounds = scf::ForallOp(op).bounds(c.context, source).map(|(numbers, values)| {
        let mut values = values.iter();
        let bound = |&number: &u64| match number {
            builtin::DYNAMIC => c.part(*values.next().expect("each dynamic bound has a value")),
            _ => arith::int(c, Type::INDEX, number as i64),
        };
        numbers.iter().map(bound).collect()
    });
    let body = |c: &mut Lowering, counters: &[Value], _: &[Value]| {
        name_like(c, source.regions(op)[0], counters);
        let (end, _) = inline_here(c, source.regions(op)[0], counters)?;
        match source.walk(source.regions(end)[0]).next() {
            Some(inner) => {
                bail!(source.loc(inner), "an op within 'scf.forall.in_parallel' cannot become branches")
            }
            None => Ok(Parts::new()),
        }
    };
    nest(c, bounds, Parts::new(), body).map(drop)
}

fn while_loop(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, start) = (c.source, c.at);
    let (header, test) = inline(c, source.regions(op)[0])?;
    let (condition, passed) = (test.values[0], &test.values[1..]);
    let (first, end) = inline(c, source.regions(op)[1])?;
    let (exit, _) = new_block(c, &[]);
    let initial = c.all_parts(source.operands(op));
    c.at = start;
    cf::br(c, (header, &initial));
    c.at = test.at;
    cf::cond_br(c, condition, (first, passed), (exit, &[]));
    c.at = end.at;
    let back = cf::br(c, (header, &end.values));
    keep_annotations(c, source.attrs(op), back.0);
    c.at = Cursor::End(exit);
    c.map_each(source.results(op), passed)
}

fn conditional(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, start) = (c.source, c.at);
    let regions = source.regions(op).iter().filter(|&&region| !source.blocks(region).is_empty());
    let (firsts, ends): (SmallVec<[Block; 2]>, SmallVec<[End; 2]>) =
        regions.map(|&region| inline(c, region)).collect::<Result<_>>()?;
    let (next, condition) =
        (join(c, op, ends, source.results(op).len() > 0)?, c.part(source.operands(op)[0]));
    c.at = start;
    cf::cond_br(c, condition, (firsts[0], &[]), (*firsts.get(1).unwrap_or(&next), &[]));
    c.at = Cursor::End(next);
    Ok(())
}

fn index_switch(c: &mut Lowering, op: Op) -> Result<()> {
    let (source, start) = (c.source, c.at);
    let (default, cases) = source.regions(op).split_first().expect("it has a default region");
    let (mut firsts, ends): (Vec<Block>, Vec<End>) =
        cases.iter().chain([default]).map(|&region| inline(c, region)).collect::<Result<_>>()?;
    let (next, default) = (join(c, op, ends, false)?, firsts.pop().expect("it was converted last"));
    c.at = start;
    let flag = arith::index_cast(c, c.part(source.operands(op)[0]), Type::I64);
    let targets: Vec<(Block, &[Value])> = firsts.into_iter().map(|first| (first, &[][..])).collect();
    let switch = cf::switch(c, flag, (default, &[]), &targets);
    let values: Vec<u128> =
        scf::IndexSwitchOp(op).cases(c.context, source).iter().map(|&it| it.into()).collect();
    if !values.is_empty() {
        c.set_attr(switch.0, cf::CASE_VALUES, cf::case_values(c.context, Type::I64, &values));
    }
    c.at = Cursor::End(next);
    Ok(())
}

fn execute_region(c: &mut Lowering, op: Op) -> Result<()> {
    let (region, start, loc, outer) = (c.source.regions(op)[0], c.at, c.loc, c.state.ends.len());
    c.convert_region(region, c.body().region_of(c.current_block()))?;
    (c.at, c.loc) = (start, loc);
    cf::br(c, (c.block(c.source.blocks(region)[0]), &[]));
    let ends = c.state.ends.split_off(outer);
    c.at = Cursor::End(join(c, op, ends, false)?);
    Ok(())
}
