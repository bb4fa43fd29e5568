//! Decides when the wave branches past blocks that no lane is going to run.
//!
//! Scalar instructions, branches and barriers ignore exec, so most code must be skipped to be right. A few arithmetic
//! instructions are harmless without lanes, and cheaper than a branch.

use waveloom_core::{Body, Context, Op, Traits};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, Registers};

use super::lane_graph::{LaneGraph, Position};
use super::waiting::Frontiers;

/// The most instructions to run without lanes rather than branch past.
const LIMIT: u32 = 6;
/// The cost of anything that must not run without lanes.
const HARMFUL: u32 = LIMIT + 1;

pub(super) struct Skipping {
    /// The cost of all the blocks before each position.
    totals: Vec<u64>,
}

impl Skipping {
    pub fn new(context: &Context, body: &Body, lanes: &LaneGraph<'_>, frontiers: &Frontiers) -> Skipping {
        let mut totals = vec![0];
        for at in lanes.positions() {
            let overwrites_argument = lanes.exit(at).links().iter().any(|link| {
                let is_uniform =
                    |&arg| Registers::of(body.ty(arg)).is_none_or(|found| found.class != Class::Mask);
                frontiers.during(at).contains(link.target) && body.edge_args(link.edge).iter().any(is_uniform)
            });
            let mut cost = if overwrites_argument || lanes.latch(at).is_some() { HARMFUL } else { 0 };
            let mut ops = body.ops(lanes.block(at));
            while let Some(op) = ops.next().filter(|_| cost <= LIMIT) {
                cost += cost_without_lanes(context, body, op);
            }
            totals.push(totals[at as usize] + u64::from(cost));
        }
        Skipping { totals }
    }

    /// Whether the wave must test for lanes before it runs from one block up to another.
    pub fn is_needed(&self, from: Position, to: Position) -> bool {
        self.totals[to as usize] - self.totals[from as usize] > LIMIT.into()
    }
}

fn cost_without_lanes(context: &Context, body: &Body, op: Op) -> u32 {
    let opcode = body.opcode(op);
    match opcode {
        machine::UNDEF
        | machine::REG
        | machine::IMM
        | machine::OFF
        | machine::SPLIT
        | machine::BR
        | machine::ORDER => 0,
        machine::COPY => body.operands(op).len() as u32,
        machine::COMBINE => 1,
        machine::DIVERGENT_BR => 2,
        _ => {
            let is_arithmetic = gcn::row(opcode)
                .is_some_and(|row| matches!(row.info().unit(), isa::Unit::Vector | isa::Unit::Scalar));
            let is_plain = context.traits(opcode) & (Traits::PURE | Traits::CONVERGENT) == Traits::PURE;
            if is_arithmetic && is_plain { 1 } else { HARMFUL }
        }
    }
}
