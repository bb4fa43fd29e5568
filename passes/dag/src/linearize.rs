//! `linearize`: puts the selected nodes of each block in an order, and drops the edges that only gave order.
//!
//! Requires a `dag.func` whose nodes are all selected; a chain is an instruction's last operand and last result.
//! Ensures a `machine.func` with no dead instruction, in which glue has become the flag.

use rustc_hash::FxHashSet;
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Block, Body, Cursor, Op, Opcode, Result, Unit, Value, bail};
use waveloom_dialects::{alu, amdgpu, arith, cfg, dag, machine, math};

pub const LINEARIZE: PassDef = PassDef {
    name: "linearize",
    summary: "Orders the selected nodes of each block, giving a machine function",
    anchor: Some(dag::FUNC),
    options: &[],
    create: |_| Box::new(linearize),
};

fn linearize(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, body) = (pass.context, &mut unit.body);
    remove_dead_code(body, |body, op| is_pure(context, body, op));
    let mut order = Order { is_defined: vec![false; body.value_count()], unfinished: Vec::new() };
    for index in 0..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[index];
        if !order.holds(body, block) {
            sort(body, block);
            order.holds(body, block);
        }
        for &op in order.unfinished.iter().rev() {
            match body.opcode(op) {
                dag::ENTRY | dag::JOIN | dag::ROOT => body.erase(op),
                dag::COND_BR => body.set_opcode(op, machine::COND_BR),
                opcode if is_above_machine(opcode) => {
                    bail!(body.loc(op), "'{}' has not been selected", context.op_name(opcode))
                }
                _ => drop_tokens(body, op),
            }
        }
    }
    unit.opcode = machine::FUNC;
    Ok(Preserved::ControlFlow)
}

fn is_above_machine(opcode: Opcode) -> bool {
    matches!(opcode.dialect(), dag::TAG | amdgpu::TAG | cfg::TAG | arith::TAG | math::TAG | alu::TAG)
}

fn drop_tokens(body: &mut Body, op: Op) {
    if body.operands(op).last().is_some_and(|&last| body.ty(last) == dag::CHAIN_TYPE) {
        body.truncate_operands(op, body.operands(op).len() - 1);
    }
    match body.results(op).next_back().map(|last| (last, body.ty(last))) {
        Some((_, dag::CHAIN_TYPE)) => body.drop_last_result(op),
        Some((glue, dag::GLUE_TYPE)) => body.set_type(glue, machine::FLAG_TYPE),
        _ => {}
    }
}

/// Checks the order that the nodes stand in. That is the program's own, which has its loads where its author or
/// optimiser put them, and it stays as far as the edges allow.
struct Order {
    /// By value: its op has been passed.
    is_defined: Vec<bool>,
    /// The ops of the block that are not plain instructions yet.
    unfinished: Vec<Op>,
}

impl Order {
    /// Whether each node follows those that it needs, and directly follows the one that it is glued to.
    fn holds(&mut self, body: &Body, block: Block) -> bool {
        self.unfinished.clear();
        body.args(block).iter().for_each(|arg| self.is_defined[arg.index()] = true);
        let mut holds = true;
        for op in body.ops(block) {
            let follows = |&value: &Value| {
                self.is_defined[value.index()]
                    || body.defining_op(value).is_none_or(|source| body.block_of(source) != Some(block))
            };
            let (operands, results) = (body.operands(op), body.results(op));
            holds &= operands.iter().all(follows)
                && body.edges(op).iter().all(|&edge| body.edge_args(edge).iter().all(follows));
            let is_token = |value: Value| dag::is_token(body.ty(value));
            if operands.last().copied().is_some_and(is_token)
                || results.clone().next_back().is_some_and(is_token)
                || is_above_machine(body.opcode(op))
            {
                holds &= glued_before(body, op).is_none_or(|glued| body.previous(op) == Some(glued));
                self.unfinished.push(op);
            }
            results.for_each(|result| self.is_defined[result.index()] = true);
        }
        holds
    }
}

/// Puts each node after those that it needs.
#[cold]
fn sort(body: &mut Body, block: Block) {
    let (mut sorted, mut placed, mut pending) = (Vec::new(), FxHashSet::default(), Vec::new());
    // A node that gives glue is placed with the one that takes it.
    for op in body.ops(block).filter(|&op| glued_after(body, op).is_none()) {
        pending.push(op);
        while let Some(&last) = pending.last() {
            let group = || std::iter::successors(Some(last), |&op| glued_before(body, op));
            let needed =
                group().flat_map(|op| body.all_operands(op)).filter_map(|value| body.defining_op(value));
            let mut needed = needed.filter(|&op| !placed.contains(&op) && body.block_of(op) == Some(block));
            let last_of_group = |op| std::iter::successors(Some(op), |&op| glued_after(body, op)).last();
            match needed.find_map(|op| last_of_group(op).filter(|&end| end != last)) {
                Some(first) => pending.push(first),
                None => {
                    pending.pop();
                    let start = sorted.len();
                    sorted.extend(group().filter(|&op| placed.insert(op)));
                    sorted[start..].reverse();
                }
            }
        }
    }
    sorted.iter().for_each(|&op| body.move_to(op, Cursor::End(block)));
}

#[inline]
fn glued_before(body: &Body, op: Op) -> Option<Op> {
    body.defining_op(*body.operands(op).last().filter(|&&last| body.ty(last) == dag::GLUE_TYPE)?)
}

fn glued_after(body: &Body, op: Op) -> Option<Op> {
    body.users(body.results(op).next_back().filter(|&last| body.ty(last) == dag::GLUE_TYPE)?).next()
}
