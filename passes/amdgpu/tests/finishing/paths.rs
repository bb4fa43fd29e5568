//! What the passes insert in a random control-flow graph must be enough for any one path through it.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use waveloom_amdgpu::{INSERT_WAIT_COUNTS, INSERT_WAIT_STATES};
use waveloom_gcn_isa::Operand::{Off, Sgpr, Vgpr};
use waveloom_gcn_isa::{Inst, Op};

use crate::build::{Block, context, run};

fn random_instruction(random: &mut TestRng) -> Inst {
    let [a, b, c]: [u8; 3] = std::array::from_fn(|_| 2 * random.random_range(0..6));
    match random.random_range(0..11) {
        0 | 1 => Inst::new(Op::GlobalLoadDword, &[Vgpr(a)], &[Vgpr(b), Sgpr(c)]),
        2 => Inst::new(Op::GlobalStoreDwordx4, &[], &[Vgpr(a), Vgpr(b), Off]),
        3 => Inst::new(Op::FlatLoadDword, &[Vgpr(a)], &[Vgpr(b)]),
        4 | 5 => Inst::new(Op::DsReadB32, &[Vgpr(a)], &[Vgpr(b)]),
        6 => Inst::new(Op::SLoadDword, &[Sgpr(a)], &[Sgpr(b), Off]),
        7 => Inst::new(Op::VReadfirstlaneB32, &[Sgpr(a)], &[Vgpr(b)]),
        8 => Inst::new(Op::VRcpF32, &[Vgpr(a)], &[Vgpr(b)]),
        _ => Inst::new(Op::VAddF32, &[Vgpr(a)], &[Sgpr(b), Vgpr(c)]),
    }
}

/// The instructions along a random path, with one that does nothing for each branch that is executed.
fn random_path(random: &mut TestRng, blocks: &[Block]) -> Vec<Inst> {
    let (mut code, mut at) = (Vec::new(), 0);
    for _ in 0..20 {
        let Block { code: own, successors } = &blocks[at];
        code.extend(own);
        let next = successors[random.random_range(0..successors.len())];
        if successors.iter().any(|&successor| successor != at + 1) {
            code.push(Inst::new(Op::VNop, &[], &[]));
        }
        at = next;
    }
    code
}

pub fn waits_cover_every_path() {
    let (context, random) = (context(), &mut TestRng::deterministic_rng(RngAlgorithm::XorShift));
    for _ in 0..300 {
        let count = random.random_range(1..8);
        let block = |_| Block {
            code: (0..random.random_range(0..5)).map(|_| random_instruction(random)).collect(),
            successors: (0..random.random_range(1..=2)).map(|_| random.random_range(0..count)).collect(),
        };
        let blocks: Vec<Block> = (0..count).map(block).collect();
        let blocks = run(&context, &INSERT_WAIT_STATES, &run(&context, &INSERT_WAIT_COUNTS, &blocks));
        for _ in 0..4 {
            let path = [Block { code: random_path(random, &blocks), successors: Vec::new() }];
            for pass in [&INSERT_WAIT_COUNTS, &INSERT_WAIT_STATES] {
                assert!(run(&context, pass, &path) == path, "{} missed a path of {blocks:?}", pass.name);
            }
        }
    }
}
