//! The least selector and allocator that give lane form: each vector value gets a register of its own.

use fastrand::Rng;
use waveloom_cfg::Uniformity;
use waveloom_core::pass::Analyses;
use waveloom_core::transform::split_edge;
use waveloom_core::{Block, Body, Build, Builder, Context, Edge, Op, Type, Unit, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::gcn::isa::{Modifiers, Op as Row};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_dialects::{cfg, gcn};

const SCALAR: Type = Class::Scalar.sized(1);

struct Selector<'a> {
    context: &'a Context,
    body: &'a mut Body,
    registers: u32,
}

pub fn to_lane_form(context: &Context, unit: &mut Unit, rng: &mut Rng) {
    let uniformity = Uniformity::with_marked_branches(context, unit, &mut Analyses::default());
    unit.opcode = machine::FUNC;
    let mut selector = Selector { context, body: &mut unit.body, registers: 0 };
    let blocks = selector.body.blocks(Body::ROOT).to_vec();
    let ops: Vec<Op> = selector.body.ops_in(Body::ROOT).collect();
    let args = blocks.iter().flat_map(|&block| selector.body.args(block)).copied();
    for value in args.chain(ops.iter().flat_map(|&op| selector.body.results(op))).collect::<Vec<_>>() {
        let ty = match selector.body.ty(value) {
            Type::I1 => gcn::MASK,
            _ if uniformity.is_divergent(value) => selector.vector(),
            _ => SCALAR,
        };
        selector.body.set_type(value, ty);
    }
    ops.into_iter().for_each(|op| selector.select(op));

    let mut layout = blocks.clone();
    for block in blocks {
        for edge in selector.body.outgoing(block).to_vec() {
            selector.resolve(edge, &mut layout, rng);
        }
    }
    unit.body.set_blocks(Body::ROOT, layout);
}

fn is_vector(ty: Type) -> bool {
    Registers::of(ty).is_some_and(|registers| registers.class == Class::Vector)
}

fn instruction(b: &mut Builder<'_>, row: Row, ty: Type, sources: &[Value]) -> Value {
    let op = gcn::build(b, row, &[ty], sources, Modifiers::default());
    b.body.result(op, 0)
}

impl Selector<'_> {
    fn vector(&mut self) -> Type {
        self.registers += 1;
        Registers { class: Class::Vector, size: 1, at: Some(self.registers) }.ty()
    }

    fn select(&mut self, op: Op) {
        let (opcode, operands) = (self.body.opcode(op), self.body.operands(op).to_vec());
        let ty = self.body.result_types(op).first().copied().unwrap_or(Type::NONE);
        let temporary = if matches!(opcode, arith::SELECT | cfg::STORE) { self.vector() } else { Type::NONE };
        let b = &mut Builder::before(self.context, self.body, op);
        let either = |vector, scalar| if is_vector(ty) { vector } else { scalar };
        let (row, sources) = match opcode {
            cfg::BR => return b.body.set_opcode(op, machine::BR),
            cfg::RETURN => return b.body.set_opcode(op, machine::RETURN),
            cfg::COND_BR => return select_branch(b, op),
            cfg::POISON => return b.body.set_opcode(op, machine::UNDEF),
            cfg::GROUP_ID | cfg::LOCAL_ID => {
                b.body.set_type(b.body.result(op, 0), Registers::of(ty).unwrap().placed(0).ty());
                return b.body.set_opcode(op, machine::LIVE_IN);
            }
            cfg::STORE => {
                let value = instruction(b, Row::VMovB32, temporary, &operands[..1]);
                (Row::DsWriteB32, vec![value, value])
            }
            arith::CONSTANT => {
                let bits = b.body.props(op) as i32;
                match ty {
                    gcn::MASK => (Row::SMovB64, vec![machine::imm(b, (-bits).into())]),
                    _ => (Row::SMovB32, vec![machine::imm(b, bits.into())]),
                }
            }
            arith::ADDI => (either(Row::VAddU32, Row::SAddI32), operands),
            arith::SUBI => (either(Row::VSubU32, Row::SSubI32), operands),
            arith::MULI => (either(Row::VMulLoU32, Row::SMulI32), operands),
            arith::SHRUI if is_vector(ty) => (Row::VLshrrevB32, vec![operands[1], operands[0]]),
            arith::SHRUI => (Row::SLshrB32, operands),
            arith::XORI => (Row::SXorB64, operands),
            arith::CMPI => match arith::CmpiOp(op).predicate(b.body) {
                IntPredicate::Eq => (Row::VCmpEqU32, operands),
                IntPredicate::Ult => (Row::VCmpLtU32, operands),
                _ => (Row::VCmpLeU32, operands),
            },
            arith::SELECT if ty == gcn::MASK => {
                let if_true = instruction(b, Row::SAndB64, ty, &[operands[1], operands[0]]);
                (Row::SOrB64, vec![if_true, instruction(b, Row::SAndn2B64, ty, &[operands[2], operands[0]])])
            }
            arith::SELECT => {
                let chosen =
                    instruction(b, Row::VCndmaskB32, temporary, &[operands[2], operands[1], operands[0]]);
                (either(Row::VMovB32, Row::VReadfirstlaneB32), vec![chosen])
            }
            other => panic!("the generator made '{}'", b.context.op_name(other)),
        };
        b.body.set_opcode(op, gcn::opcode(row));
        b.body.set_operands(op, &sources);
        b.body.set_props(op, 0);
    }

    /// Copies an edge's vector arguments into the target's registers, splitting it if need be, and sometimes if not.
    fn resolve(&mut self, mut edge: Edge, layout: &mut Vec<Block>, rng: &mut Rng) {
        let (source, target) = (self.body.edge_source(edge), self.body.edge_target(edge));
        let args = self.body.args(target).to_vec();
        let vectors: Vec<usize> =
            (0..args.len()).filter(|&index| is_vector(self.body.ty(args[index]))).collect();
        for &index in &vectors {
            let (passed, ty) = (self.body.edge_args(edge)[index], self.vector());
            let b = &mut Builder::before(self.context, self.body, self.body.edge_op(edge));
            let moved = instruction(b, Row::VMovB32, ty, &[passed]);
            self.body.set_edge_arg(edge, index, moved);
        }
        if self.body.outgoing(source).len() > 1 && (!vectors.is_empty() || rng.u32(..8) == 0) {
            let block = split_edge(self.body, edge, machine::BR);
            for &index in &vectors {
                self.body
                    .set_type(self.body.args(block)[index], self.body.ty(self.body.edge_args(edge)[index]));
            }
            let position = |block| layout.iter().position(|&other| other == block).unwrap();
            let (source, target) = (position(source), position(target));
            layout.insert(if target <= source { source + 1 } else { target }, block);
            edge = self.body.outgoing(block)[0];
        }
        if !vectors.is_empty() {
            let sources: Vec<Value> = vectors.iter().map(|&index| self.body.edge_args(edge)[index]).collect();
            let types: Vec<Type> = vectors.iter().map(|&index| self.body.ty(args[index])).collect();
            let b = &mut Builder::before(self.context, self.body, self.body.edge_op(edge));
            let copy = machine::copy(b, &sources, &types).0;
            for (&index, copied) in vectors.iter().zip(self.body.results(copy)) {
                self.body.set_edge_arg(edge, index, copied);
            }
        }
    }
}

fn select_branch(b: &mut Builder<'_>, op: Op) {
    if cfg::CondBrOp(op).divergent(b.body) {
        b.body.set_opcode(op, machine::DIVERGENT_BR);
    } else {
        let sources = [machine::reg(b, gcn::EXEC), b.body().operands(op)[0]];
        let test =
            gcn::build(b, Row::SAndB64, &[gcn::MASK, machine::FLAG_TYPE], &sources, Modifiers::default());
        b.body.set_opcode(op, machine::COND_BR);
        b.body.set_operand(op, 0, b.body.result(test, 1));
    }
    b.body.set_props(op, 0);
}
