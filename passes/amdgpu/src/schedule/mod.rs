//! `schedule`: orders each block for occupancy first, and then for latency. docs/scheduling.md gives the design.
//!
//! Requires a function in lane form, before allocation. Ensures the same results and the same control flow.

mod atoms;
mod frugal;
mod graph;
mod latency;
mod memory;

use waveloom_core::analysis::Liveness;
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{Options, Pass, PassContext, PassDef, Preserved};
use waveloom_core::{Body, Cursor, Op, Result, Unit, bail};
use waveloom_dialects::machine::{self, Registers};

use self::atoms::{Atoms, is_free};
use self::frugal::Frugal;
use self::graph::{Graph, NodeId, Pressure, SCALAR, Stretch, VECTOR};
use self::latency::Puller;
use crate::chip_of;
use crate::registers::{Budget, Limits};

pub const SCHEDULE: PassDef = PassDef {
    name: "schedule",
    summary: "Orders the instructions of each block, to hide latency in the registers that occupancy allows",
    anchor: Some(machine::FUNC),
    options: &[Limits::MAX_VGPRS, Limits::MAX_SGPRS, Limits::MIN_WAVES],
    create: |options: &Options| Box::new(Schedule(Limits::of(options))),
};

/// The scalar registers that are left to masks and their code, which does not exist yet.
const SCALARS_FOR_MASKS: i32 = 24;
/// The vector registers that are left to the allocator, for alignment and copies.
const VECTORS_FOR_COPIES: i32 = 2;

struct Schedule(Limits);

pub fn knob(name: &str, default: i32) -> i32 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

impl Pass for Schedule {
    fn run(&self, function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let chip = chip_of(pass.context, pass.parent_attrs, function.loc)?;
        let budget = Budget::new(pass.context, function, chip, self.0)?;
        if function.attrs.has(pass.context, machine::attrs::WAVE_FORM) {
            bail!(function.loc, "'schedule' runs before 'lower-exec-masks'");
        }
        let body = &mut function.body;
        let liveness = Liveness::new(body, Body::ROOT, |value| Registers::of(body.ty(value)).is_some());
        let graph = Graph::new(body, chip, &Atoms::new(body), &liveness);
        let mut order: Vec<NodeId> = (0..graph.nodes.len() as NodeId).collect();
        let mut is_live = vec![false; graph.cells.len()];
        let span = |stretch: &Stretch| stretch.nodes.start as usize..stretch.nodes.end as usize;

        let room = |waves: u32| chip.vgprs_for_waves(waves).min(budget.vectors) as i32 - VECTORS_FOR_COPIES;
        let mut limit: Pressure = [room(chip.waves_per_simd), budget.scalars as i32 - SCALARS_FOR_MASKS, 0];
        let mut frugal = None;
        let mut most = [0; 3];
        for stretch in &graph.stretches {
            let order = &mut order[span(stretch)];
            let mut peak = graph.peak(stretch, order, &mut is_live);
            if !stretch.is_fixed
                && (peak[VECTOR] > limit[VECTOR] - knob("ROOM", 16) || peak[SCALAR] > limit[SCALAR])
            {
                let frugal = frugal.get_or_insert_with(|| Frugal::new(&graph));
                let mut enough = limit;
                enough[VECTOR] -= knob("ROOM", 16);
                peak = frugal.improve(stretch, order, peak, enough, &mut is_live);
            }
            if knob("SHOW", 0) == 2 && peak[VECTOR] > most[VECTOR] {
                eprintln!("BLOCK {:?} n={} peak {peak:?}", stretch.block, order.len());
                for &v in liveness.live_in(stretch.block).iter().chain(body.args(stretch.block)).filter(|&&v| Registers::of(body.ty(v)).unwrap().file().is_per_lane()) {
                    let d = |v| body.defining_op(v).map_or("phi".to_string(), |op| pass.context.op_name(body.opcode(op)).to_string().replace("gcn.", "").replace("machine.", ""));
                    let ops: Vec<_> = body.defining_op(v).map_or(vec![], |op| body.operands(op).iter().map(|&o| format!("{}{}", d(o), if liveness.live_in(stretch.block).contains(&o) {"*"} else {""})).collect());
                    eprintln!("  {} {} {:?} uses={} here={}", Registers::of(body.ty(v)).unwrap().size, d(v), ops, body.uses(v).count(), body.users(v).filter(|&u| body.block_of(u) == Some(stretch.block)).count());
                }
            }
            most = std::array::from_fn(|bank| most[bank].max(peak[bank]));
        }
        let waves = chip.waves_by_vgprs((most[VECTOR] + knob("HEAD", 2)) as u32);
        limit[VECTOR] = room(waves).max(room(budget.most_waves).min(most[VECTOR] + knob("SPARE", 32)));
        if knob("SHOW", 0) == 1 {
            eprintln!("most {most:?} limit {limit:?}");
        }

        let (mut puller, mut is_placed) = (Puller::new(&graph), vec![false; body.op_count()]);
        for stretch in graph.stretches.iter().filter(|stretch| stretch.nodes.len() > 1 && !stretch.is_fixed) {
            let order = &mut order[span(stretch)];
            puller.improve(stretch, order, limit, &mut is_live);
            if !order.is_sorted() {
                apply(body, &graph, stretch, order, &mut is_placed);
            }
        }
        Ok(Preserved::ControlFlow)
    }
}

/// Lays a block out in an order of its nodes. What only names things goes before its first use.
fn apply(body: &mut Body, graph: &Graph, stretch: &Stretch, order: &[NodeId], is_placed: &mut [bool]) {
    let is_input = |&op: &Op| body.opcode(op) == machine::LIVE_IN;
    let mut previous = body.ops(stretch.block).take_while(is_input).last();
    let mut pending = Vec::new();
    for &node in order {
        pending.extend(graph.ops(node).iter().rev());
        while let Some(&op) = pending.last() {
            let mut sources = body.operands(op).iter().filter_map(|&value| body.defining_op(value));
            let is_missing = |&it: &Op| {
                !is_placed[it.index()] && is_free(body, it) && body.block_of(it) == Some(stretch.block)
            };
            if let Some(name) = sources.find(is_missing) {
                pending.push(name);
                continue;
            }
            let at =
                previous.map_or_else(|| Cursor::start(body, stretch.block), |it| Cursor::after(body, it));
            if at != Cursor::Before(op) {
                body.move_to(op, at);
            }
            is_placed[op.index()] = true;
            previous = pending.pop();
        }
    }
}
