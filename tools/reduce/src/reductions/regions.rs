//! Putting what one region of an op holds in the op's place: one arm of an `if`, or one turn of a loop.

use waveloom_core::transform::Flow;
use waveloom_core::{Block, Body, Context, Cursor, Op, Traits, Unit, Value};

use super::Cut;
use super::values::{Finder, Replacement, Source};

pub fn inline(unit: &mut Unit, cut: &mut Cut<'_>, region: usize) {
    let (finder, context, body) = (Finder::new(cut), cut.context, &mut unit.body);
    let with_block = |op| match *body.blocks(*body.regions(op).get(region)?) {
        [only] if body.edges(op).is_empty() => Some((op, only)),
        _ => None,
    };
    for (op, block) in cut.choose(body.walk(Body::ROOT).filter_map(with_block)) {
        // It may have gone with another region of an op around it.
        if body.block_of(op).is_some() {
            inline_block(context, &finder, body, op, block);
        }
    }
}

/// Changes nothing, and gives `None`, if a value has no replacement.
fn inline_block(context: &Context, finder: &Finder<'_>, body: &mut Body, op: Op, block: Block) -> Option<()> {
    let is_end = |&last: &Op| {
        let traits = context.traits(body.opcode(last));
        traits.contains(Traits::TERMINATOR)
            || traits.contains(Traits::UNREGISTERED) && body.results(last).len() == 0
    };
    let end = body.last_op(block).filter(is_end);
    let is_counted = Flow::of(context, body, op).is_some_and(|flow| flow.declared.is_counted);
    let passed = |(index, &argument): (usize, &Value)| match index {
        0 if is_counted => Some((argument, Replacement::Value(body.operands(op)[0]))),
        _ => Some((
            argument,
            finder.find(body, argument, Source::Operand(0)).or(finder.find_any(body, argument))?,
        )),
    };
    let mut yielded = end.map_or(&[][..], |end| body.operands(end)).iter().rev();
    let given = |result: Value| match yielded.next() {
        Some(&value) if body.ty(value) == body.ty(result) => Some((result, Replacement::Value(value))),
        _ => Some((result, finder.find_any(body, result)?)),
    };
    // The results first, since one may be given an argument.
    let plan = body.results(op).rev().map(given).chain(body.args(block).iter().enumerate().map(passed));
    for (old, replacement) in plan.collect::<Option<Vec<_>>>()? {
        if body.is_used(old) {
            let new = replacement.build(body, old, Some(op));
            body.replace_all_uses(old, new);
        }
    }
    while let Some(inner) = body.first_op(block).filter(|&inner| Some(inner) != end) {
        body.move_to(inner, Cursor::Before(op));
    }
    body.erase(op);
    Some(())
}
