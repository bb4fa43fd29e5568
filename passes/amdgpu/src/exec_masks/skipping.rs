//! Decides when the wave branches past blocks that no lane is going to run.
//!
//! Scalar memory accesses, branches and barriers ignore exec, so much code must be skipped to be right. Arithmetic and
//! vector memory accesses are harmless without lanes, and a few of them are cheaper than a branch.

use waveloom_core::{Body, Context, Op, Traits};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Class, Registers};

use super::lane_graph::{LaneGraph, Position};
use super::waiting::Frontiers;

/// The most instructions to run without lanes rather than branch past: a branch takes as long as these.
pub(super) const LIMIT: u32 = 8;
/// The cost of anything that must not run without lanes.
const HARMFUL: u32 = LIMIT + 1;
const ACCESS: u32 = 1;
/// With the wait for it.
const SHARED_LOAD: u32 = 6;
const ROUND_TRIP: u32 = 80;
/// A row of accesses to vector memory is not followed past this many.
const LONGEST_ROW: usize = 32;

pub(super) struct Skipping {
    /// The cost of all the blocks before each position.
    totals: Vec<u64>,
}

/// Loads, or stores, to vector memory that are in flight together. One takes its round trip even without lanes, so it may run
/// that way only beside one of another block.
#[derive(Default)]
struct Row {
    blocks: Vec<Position>,
    loaded: Vec<Registers>,
}

impl Skipping {
    pub fn new(context: &Context, body: &Body, lanes: &LaneGraph<'_>, frontiers: &Frontiers) -> Skipping {
        let mut costs = vec![0; lanes.positions().len()];
        let (mut loads, mut stores) = (Row::default(), Row::default());
        for at in lanes.positions() {
            let mut cost = if needs_lanes(body, lanes, frontiers, at) { HARMFUL } else { 0 };
            for op in body.ops(lanes.block(at)) {
                let accesses_memory = unit(body, op) == Some(isa::Unit::VectorMemory);
                if cost == HARMFUL && !accesses_memory && loads.blocks.is_empty() && stores.blocks.is_empty()
                {
                    continue;
                }
                let own = cost_without_lanes(context, body, op);
                cost = HARMFUL.min(cost + own);
                if own == HARMFUL || own > 0 && !loads.blocks.is_empty() && loads.is_awaited_by(body, op) {
                    loads.close(&mut costs);
                }
                if own == HARMFUL {
                    stores.close(&mut costs);
                } else if accesses_memory {
                    let is_load = body.results(op).len() > 0;
                    if is_load {
                        stores.close(&mut costs);
                    }
                    let row = if is_load { &mut loads } else { &mut stores };
                    row.blocks.push(at);
                    row.loaded.extend(body.results(op).filter_map(|result| Registers::of(body.ty(result))));
                }
            }
            costs[at as usize] += cost;
        }
        loads.close(&mut costs);
        stores.close(&mut costs);
        let sums = costs.iter().scan(0, |total, &cost| {
            *total += u64::from(cost);
            Some(*total)
        });
        Skipping { totals: [0].into_iter().chain(sums).collect() }
    }

    /// Whether the wave must test for lanes before it runs from one block up to another.
    pub fn is_needed(&self, from: Position, to: Position) -> bool {
        self.totals[to as usize] - self.totals[from as usize] > LIMIT.into()
    }

    /// Whether the wave may as well run a block without lanes, if it then tests for them or runs on up to `next`.
    pub fn can_wait(&self, block: Position, next: Position) -> bool {
        !self.is_needed(block, if self.is_needed(block + 1, next) { block + 1 } else { next })
    }
}

impl Row {
    fn is_awaited_by(&self, body: &Body, op: Op) -> bool {
        let overlaps = |own: Registers| {
            let span = |it: Registers| it.at.map_or(0..0, |at| at..at + it.size);
            self.loaded.iter().any(|&loaded| {
                loaded.file() == own.file()
                    && span(loaded).start < span(own).end
                    && span(own).start < span(loaded).end
            })
        };
        let values = body.operands(op).iter().copied().chain(body.results(op));
        self.blocks.len() >= LONGEST_ROW
            || !self.loaded.is_empty()
                && values.filter_map(|value| Registers::of(body.ty(value))).any(overlaps)
    }

    fn close(&mut self, costs: &mut [u32]) {
        if let Some(&only) = self.blocks.first().filter(|&first| self.blocks.last() == Some(first)) {
            costs[only as usize] = HARMFUL;
        }
        self.blocks.clear();
        self.loaded.clear();
    }
}

/// Whether a block must not run without lanes, whatever its ops are.
fn needs_lanes(body: &Body, lanes: &LaneGraph<'_>, frontiers: &Frontiers, at: Position) -> bool {
    let overwrites_argument = lanes.exit(at).links().iter().any(|link| {
        let is_uniform = |&arg| Registers::of(body.ty(arg)).is_none_or(|found| found.class != Class::Mask);
        frontiers.during(at).contains(link.target) && body.edge_args(link.edge).iter().any(is_uniform)
    });
    overwrites_argument || lanes.latch(at).is_some()
}

/// In instructions, with a round trip for each access to vector memory. `None` if it would do harm.
pub(super) fn time_without_lanes(
    context: &Context,
    body: &Body,
    lanes: &LaneGraph<'_>,
    frontiers: &Frontiers,
    at: Position,
) -> Option<u64> {
    let time = |op| match cost_without_lanes(context, body, op) {
        HARMFUL => None,
        _ if unit(body, op) == Some(isa::Unit::VectorMemory) => Some(u64::from(ROUND_TRIP)),
        cost => Some(u64::from(cost)),
    };
    if needs_lanes(body, lanes, frontiers, at) { None } else { body.ops(lanes.block(at)).map(time).sum() }
}

fn unit(body: &Body, op: Op) -> Option<isa::Unit> {
    gcn::row(body.opcode(op)).map(|row| row.info().unit())
}

fn cost_without_lanes(context: &Context, body: &Body, op: Op) -> u32 {
    let (opcode, traits) = (body.opcode(op), || context.traits(body.opcode(op)));
    let moves = || {
        let place = |value| Registers::of(body.ty(value)).and_then(|it| Some((it.file(), it.at?)));
        let pairs = body.operands(op).iter().zip(body.results(op));
        pairs.filter(|&(&from, to)| place(from).is_none() || place(from) != place(to)).count() as u32
    };
    let is_access = || {
        let effects = gcn::row(opcode).map_or(isa::Effects::OTHER, |row| row.info().effects);
        !effects.contains(isa::Effects::OTHER)
    };
    match (opcode, unit(body, op)) {
        (machine::UNDEF | machine::REG | machine::IMM | machine::OFF, _) => 0,
        (machine::SPLIT | machine::ORDER | machine::BR, _) => 0,
        (machine::COPY, _) => moves(),
        (machine::COMBINE, _) => 1,
        (machine::DIVERGENT_BR, _) => 2,
        _ if traits().contains(Traits::CONVERGENT) => HARMFUL,
        (_, Some(isa::Unit::Vector | isa::Unit::Scalar)) if traits().contains(Traits::PURE) => 1,
        (_, Some(isa::Unit::Lds)) if is_access() && body.results(op).len() > 0 => SHARED_LOAD,
        (_, Some(isa::Unit::Lds | isa::Unit::VectorMemory)) if is_access() => ACCESS,
        _ => HARMFUL,
    }
}
