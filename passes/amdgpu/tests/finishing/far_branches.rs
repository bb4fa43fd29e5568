//! Branches across far more code than a 16-bit offset spans.

use waveloom_amdgpu::Program;
use waveloom_core::{Cursor, Loc, Unit};
use waveloom_gcn_isa::{Field, Inst, Op, Operand};

use crate::build::{Block, context, functions, kernel};

const BLOCKS: usize = 60;

pub fn arrive() {
    // Each block starts by naming itself.
    let block = |index: usize| {
        let mut code = vec![Inst::new(Op::SMovB32, &[Operand::Sgpr(0)], &[Operand::Literal(0x12345)]); 1000];
        code[0] = Inst::new(Op::SSleep, &[], &[]).with(Field::Imm16, index as i32);
        Block { code, successors: vec![(index * 37 + 11) % BLOCKS, (index + 1) % BLOCKS] }
    };
    let blocks: Vec<Block> = (0..BLOCKS).map(block).collect();
    let (context, mut module) = (context(), Unit::module(Loc::UNKNOWN));
    let end = Cursor::End(module.body.entry().unwrap());
    module.body.insert_unit(kernel(&context, &blocks), end);
    let code = functions(&Program::new(&context, &module, false).unwrap().object()).remove(0);

    // The next block that runs after the instruction at `index`, and how many moves come first.
    let follow = |mut index: usize, any_lane: bool| {
        let mut moves = 0;
        for _ in 0..code.len() {
            let (offset, inst) = code[index];
            let is_taken = inst.op == Op::SBranch
                || inst.op == if any_lane { Op::SCbranchExecnz } else { Op::SCbranchExecz };
            let next = offset + inst.size() as i32 / 4 + if is_taken { inst.simm16() } else { 0 };
            index = code.binary_search_by_key(&next, |&(offset, _)| offset).unwrap();
            match code[index].1.op {
                Op::SSleep => return (code[index].1.simm16() as usize, moves),
                Op::SMovB32 => moves += 1,
                _ => {}
            }
        }
        panic!("the branches go round in a circle");
    };
    let starts: Vec<usize> = (0..code.len()).filter(|&index| code[index].1.op == Op::SSleep).collect();
    assert_eq!(starts.len(), BLOCKS);
    for (block, start) in blocks.iter().zip(starts) {
        assert_eq!(
            [follow(start, true), follow(start, false)],
            [0, 1].map(|edge| (block.successors[edge], 999))
        );
    }
}
