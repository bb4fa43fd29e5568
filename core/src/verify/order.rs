//! Checking that each value is defined before it is used.

use cranelift_entity::EntityRef;

use super::structure::owner_traits;
use crate::analysis::Dominance;
use crate::{Block, Body, Context, Diagnostic, Op, Region, Result, Traits, Unit, Value, bail};

/// A region that holds the op being checked, at any depth.
struct Enclosing {
    region: Region,
    /// `None` if it has one block.
    dominance: Option<Dominance>,
    is_graph: bool,
    /// Where in it that op is.
    block: Block,
}

struct Checker<'a> {
    context: &'a Context,
    unit: &'a Unit,
    enclosing: Vec<Enclosing>,
    is_passed: Vec<bool>,
    /// Dominance rules cycles out, except in graph regions and in blocks that cannot be reached.
    may_have_cycle: bool,
}

pub(super) fn unit(context: &Context, unit: &Unit) -> Result<()> {
    let is_passed = vec![false; unit.body.op_count()];
    let mut checker = Checker { context, unit, enclosing: Vec::new(), is_passed, may_have_cycle: false };
    checker.region(Body::ROOT)?;
    if checker.may_have_cycle { no_cycle(context, &unit.body) } else { Ok(()) }
}

impl Checker<'_> {
    fn region(&mut self, region: Region) -> Result<()> {
        let (body, depth) = (&self.unit.body, self.enclosing.len());
        let blocks = body.blocks(region);
        let Some(&block) = blocks.first() else { return Ok(()) };
        let dominance = (blocks.len() > 1).then(|| Dominance::new(body, region));
        let is_graph = owner_traits(self.context, self.unit, region)
            .intersects(Traits::GRAPH_REGION | Traits::UNREGISTERED);
        self.may_have_cycle |=
            is_graph || dominance.as_ref().is_some_and(|it| it.preorder().len() < blocks.len());
        self.enclosing.push(Enclosing { region, dominance, is_graph, block });
        for &block in blocks {
            self.enclosing[depth].block = block;
            for op in body.ops(block) {
                if let Some(index) = body.all_operands(op).position(|value| !self.is_available(value)) {
                    return Err(self.error(op, index));
                }
                body.regions(op).iter().try_for_each(|&inner| self.region(inner))?;
                self.is_passed[op.index()] = true;
            }
        }
        self.enclosing.pop();
        Ok(())
    }

    fn is_available(&self, value: Value) -> bool {
        let body = &self.unit.body;
        let Some(block) = body.defining_block(value) else { return false };
        let Some(around) = self.enclosing.iter().rfind(|around| around.region == body.region_of(block))
        else {
            return false;
        };
        if block != around.block {
            return around
                .dominance
                .as_ref()
                .is_some_and(|dominance| dominance.still_dominates(block, around.block));
        }
        match body.def(value) {
            crate::Definition::Result(op, _) => around.is_graph || self.is_passed[op.index()],
            crate::Definition::Argument(_, position) => body.args(block).get(position) == Some(&value),
        }
    }

    fn error(&self, op: Op, index: usize) -> Diagnostic {
        let body = &self.unit.body;
        let name = self.context.op_name(body.opcode(op));
        let message = format!("the definition of operand {index} of '{name}' does not dominate this use");
        let error = Diagnostic::error(body.loc(op), message);
        match body.all_operands(op).nth(index).and_then(|value| body.defining_op(value)) {
            Some(def) if body.block_of(def).is_some() => error.with_note(body.loc(def), "it is defined here"),
            Some(def) => error.with_note(body.loc(def), "the op that defined it is in no block"),
            None => error,
        }
    }
}

/// A depth-first search along operands, and from an op to the terminators of its regions. Unregistered ops may form
/// cycles, as in MLIR.
fn no_cycle(context: &Context, body: &Body) -> Result<()> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    // An op is listed again below those that it needs, to be closed after them.
    let (mut states, mut pending) = (vec![State::New; body.op_count()], Vec::new());
    for root in body.walk(Body::ROOT) {
        pending.push((root, State::Open));
        while let Some((op, next)) = pending.pop() {
            match (states[op.index()], next) {
                (_, State::Done) => states[op.index()] = State::Done,
                (State::Open, _) => {
                    bail!(body.loc(op), "'{}' depends on its own result", context.op_name(body.opcode(op)))
                }
                (State::New, _) if !context.traits(body.opcode(op)).contains(Traits::UNREGISTERED) => {
                    states[op.index()] = State::Open;
                    pending.push((op, State::Done));
                    let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
                    let ends = blocks.filter_map(|&block| body.last_op(block));
                    let sources = body.all_operands(op).filter_map(|operand| body.defining_op(operand));
                    pending.extend(sources.chain(ends).map(|needed| (needed, State::Open)));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
