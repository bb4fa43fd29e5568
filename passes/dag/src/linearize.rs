//! `linearize`: puts the selected nodes of each block in an order, and drops the edges that only gave order.
//!
//! Requires a `dag.func` whose nodes are all selected; a chain is an instruction's last operand and last result.
//! Ensures a `machine.func` with no dead instruction, in which glue has become the flag.

use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Block, Body, Cursor, Op, Result, Unit, Value, bail};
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
    let mut order = Order { placed: vec![false; body.op_count()], ops: Vec::new(), pending: Vec::new() };
    for block in body.blocks(Body::ROOT).to_vec() {
        order.arrange(body, block);
        for &op in order.ops.iter().rev() {
            match body.opcode(op) {
                dag::ENTRY | dag::JOIN | dag::ROOT => body.erase(op),
                dag::COND_BR => body.set_opcode(op, machine::COND_BR),
                opcode
                    if [dag::TAG, amdgpu::TAG, cfg::TAG, arith::TAG, math::TAG, alu::TAG]
                        .contains(&opcode.dialect()) =>
                {
                    bail!(body.loc(op), "'{}' has not been selected", context.op_name(opcode))
                }
                _ => drop_tokens(body, op),
            }
        }
    }
    unit.opcode = machine::FUNC;
    Ok(Preserved::ControlFlow)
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

/// Keeps the order that the nodes stand in as far as their edges allow. That is the program's own, which has its
/// loads where its author or optimiser put them.
struct Order {
    placed: Vec<bool>,
    ops: Vec<Op>,
    pending: Vec<Op>,
}

impl Order {
    fn arrange(&mut self, body: &mut Body, block: Block) {
        self.ops.clear();
        self.ops.extend(body.ops(block));
        if self.place_as_they_stand(body, block) {
            return;
        }
        self.ops.drain(..).for_each(|op| self.placed[op.index()] = false);
        // A node that gives glue is placed with the one that takes it.
        for op in body.ops(block).filter(|&op| glued_after(body, op).is_none()) {
            self.pending.push(op);
            while let Some(&last) = self.pending.last() {
                let group = || std::iter::successors(Some(last), |&op| glued_before(body, op));
                let needed =
                    group().flat_map(|op| body.all_operands(op)).filter_map(|value| body.defining_op(value));
                let mut needed =
                    needed.filter(|&op| !self.placed[op.index()] && body.block_of(op) == Some(block));
                let last_of_group = |op| std::iter::successors(Some(op), |&op| glued_after(body, op)).last();
                match needed.find_map(|op| last_of_group(op).filter(|&end| end != last)) {
                    Some(first) => self.pending.push(first),
                    None => {
                        self.pending.pop();
                        let start = self.ops.len();
                        self.ops.extend(
                            group().filter(|op| !std::mem::replace(&mut self.placed[op.index()], true)),
                        );
                        self.ops[start..].reverse();
                    }
                }
            }
        }
        self.ops.iter().for_each(|&op| body.move_to(op, Cursor::End(block)));
    }

    /// Whether each node follows those that it needs, and directly follows the one that it is glued to.
    fn place_as_they_stand(&mut self, body: &Body, block: Block) -> bool {
        self.ops.iter().all(|&op| {
            let is_early = |source: Op| self.placed[source.index()] || body.block_of(source) != Some(block);
            let follows = |&value: &Value| body.defining_op(value).is_none_or(is_early);
            let is_in_place = body.operands(op).iter().all(follows)
                && body.edges(op).iter().all(|&edge| body.edge_args(edge).iter().all(follows))
                && glued_before(body, op).is_none_or(|glued| body.previous(op) == Some(glued));
            self.placed[op.index()] = true;
            is_in_place
        })
    }
}

fn glued_before(body: &Body, op: Op) -> Option<Op> {
    body.defining_op(*body.operands(op).last().filter(|&&last| body.ty(last) == dag::GLUE_TYPE)?)
}

fn glued_after(body: &Body, op: Op) -> Option<Op> {
    body.users(body.results(op).next_back().filter(|&last| body.ty(last) == dag::GLUE_TYPE)?).next()
}
