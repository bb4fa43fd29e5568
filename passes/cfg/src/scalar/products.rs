//! The `reduce-products` pass: a product of a loop's counter becomes a counter of its own.
//!
//! `(i + a) * b`, where the loop changes neither `a` nor `b` and adds a fixed step to `i`, is then one addition in
//! each iteration. Wrapping arithmetic makes that exact. `canonicalize` has made the cheap products shifts.
//!
//! Requires nothing, and keeps the blocks and their edges.

use waveloom_core::analysis::{Cycle, Cycles};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::Pinned;
use waveloom_core::{Body, Builder, Context, Cursor, Definition, Edge, Op, Result, Unit, Value};
use waveloom_dialects::{arith, cfg};

use super::loops;

pub const REDUCE_PRODUCTS: PassDef = PassDef {
    name: "reduce-products",
    summary: "Replaces the products of a loop's counters with additions",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(reduce_products),
};

/// The most counters that one loop gets, since each holds a register throughout.
const MAX_COUNTERS: usize = 4;

fn reduce_products(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    for cycle in loops::shallow(&cycles) {
        let Some(it) = Loop::of(body, &cycles, cycle) else { continue };
        // What an inner loop does not change has been hoisted out of it.
        let own = cycles.blocks(cycle).iter().filter(|&&block| cycles.innermost(block) == Some(cycle));
        let products = own.flat_map(|&block| body.ops(block)).filter_map(|op| it.product(body, op));
        let products: Vec<Product> = products.take(MAX_COUNTERS).collect();
        pass.count("reduced", products.len());
        products.into_iter().for_each(|product| it.reduce(context, body, product));
    }
    Ok(Preserved::ControlFlow)
}

/// A loop with one way in and one way round.
struct Loop<'a> {
    cycles: &'a Cycles,
    cycle: Cycle,
    entrance: Edge,
    back: Edge,
}

/// `(counter + offset) * factor`.
struct Product {
    op: Op,
    /// The counter's place among the header's arguments.
    counter: usize,
    step: Value,
    offset: Option<Value>,
    factor: Value,
}

impl<'a> Loop<'a> {
    fn of(body: &Body, cycles: &'a Cycles, cycle: Cycle) -> Option<Loop<'a>> {
        loops::ways_in(body, cycles, cycle).map(|(entrance, back)| Loop { cycles, cycle, entrance, back })
    }

    /// The operands of an addition or a multiplication, if the second can be one that the loop does not change.
    fn split(&self, body: &Body, op: Op) -> Option<(Value, Value)> {
        let &[left, right] = body.operands(op) else { return None };
        let is_fixed =
            |&(_, value): &(Value, Value)| loops::is_invariant(body, self.cycles, self.cycle, value);
        [(left, right), (right, left)].into_iter().find(is_fixed)
    }

    fn sum(&self, body: &Body, value: Value) -> Option<(Value, Value)> {
        self.split(body, body.defining_op(value).filter(|&op| body.opcode(op) == arith::ADDI)?)
    }

    fn product(&self, body: &Body, op: Op) -> Option<Product> {
        let is_product = body.opcode(op) == arith::MULI && body.ty(body.result(op, 0)).is_int();
        let (term, factor) = is_product.then(|| self.split(body, op))??;
        let (variable, offset) = self.sum(body, term).map_or((term, None), |(it, offset)| (it, Some(offset)));
        let Definition::Argument(block, counter) = body.def(variable) else { return None };
        let next = (block == self.cycles.header(self.cycle)).then(|| body.edge_args(self.back)[counter])?;
        let (_, step) = self.sum(body, next).filter(|&(stepped, _)| stepped == variable)?;
        Some(Product { op, counter, step, offset, factor })
    }

    fn reduce(
        &self,
        context: &Context,
        body: &mut Body,
        Product { op, counter, step, offset, factor }: Product,
    ) {
        let (start, loc) = (body.edge_args(self.entrance)[counter], body.loc(op));
        let own = body.add_arg_at(self.cycles.header(self.cycle), body.ty(factor), loc);
        let [before, round] = [self.entrance, self.back].map(|edge| Cursor::Before(body.edge_op(edge)));
        let b = &mut Builder::new(context, body, before, loc);
        let start = offset.map_or(start, |offset| arith::addi(b, start, offset));
        let (first, stride) = (arith::muli(b, start, factor), arith::muli(b, step, factor));
        b.at = round;
        let next = arith::addi(b, own, stride);
        body.push_edge_arg(self.entrance, first);
        body.push_edge_arg(self.back, next);
        body.replace(op, &[own]);
    }
}
