//! Runs a generated kernel for one lane, knowing nothing of waves.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Context, Value};
use waveloom_dialects::arith::{self, IntPredicate};
use waveloom_dialects::cfg;

use crate::Trace;

/// `None` if the lane reaches `unreachable` or runs more than so many blocks.
pub fn run(context: &Context, body: &Body, group: u32, lane: u32, blocks: usize) -> Option<Trace> {
    let mut values: SecondaryMap<Value, u32> = SecondaryMap::new();
    let (mut block, mut trace) = (body.entry()?, Trace::new());
    for _ in 0..blocks {
        for op in body.ops(block) {
            let operand = |index: usize| values[body.operands(op)[index]];
            let result = match body.opcode(op) {
                arith::CONSTANT => body.props(op) as u32,
                arith::ADDI => operand(0).wrapping_add(operand(1)),
                arith::SUBI => operand(0).wrapping_sub(operand(1)),
                arith::MULI => operand(0).wrapping_mul(operand(1)),
                arith::SHRUI => operand(0) >> operand(1),
                arith::XORI => operand(0) ^ operand(1),
                arith::SELECT => operand(if operand(0) != 0 { 1 } else { 2 }),
                arith::CMPI => u32::from(match arith::CmpiOp(op).predicate(body) {
                    IntPredicate::Eq => operand(0) == operand(1),
                    IntPredicate::Ult => operand(0) < operand(1),
                    _ => operand(0) <= operand(1),
                }),
                cfg::GROUP_ID => group,
                cfg::LOCAL_ID => lane,
                cfg::STORE => {
                    trace.push(operand(0));
                    continue;
                }
                _ => continue,
            };
            values[body.result(op, 0)] = result;
        }
        let op = body.last_op(block)?;
        let operand = || values[body.operands(op)[0]];
        let edge = body.edges(op)[match body.opcode(op) {
            cfg::RETURN => return Some(trace),
            cfg::UNREACHABLE => return None,
            cfg::COND_BR => usize::from(operand() == 0),
            cfg::SWITCH => {
                let cases = body.attrs(op).ints(context, "cases")?;
                cases.iter().position(|&case| case == u64::from(operand())).map_or(0, |index| index + 1)
            }
            _ => 0,
        }];
        block = body.edge_target(edge);
        let passed: Vec<u32> = body.edge_args(edge).iter().map(|&value| values[value]).collect();
        body.args(block).iter().zip(passed).for_each(|(&arg, value)| values[arg] = value);
    }
    None
}
