//! What each live value is to the loop around a step, or else to the next loop.

use waveloom_core::analysis::Cycle;

use super::origins::Origins;
use crate::Role;
use crate::flow::{CellId, Flow, Kind, Liveness};

/// By the cell that a value is first in.
#[derive(Clone, Copy, Default)]
struct Facts {
    is_read: bool,
    /// In the loop, or on the way there.
    is_written: bool,
    /// It is live as an iteration starts.
    enters: bool,
    /// It is an argument of the header, or becomes one.
    feeds_header: bool,
}

pub(super) struct Roles {
    facts: Vec<Facts>,
    /// The loop, if the step is in it.
    pub around: Option<Cycle>,
    /// That loop, or else the next.
    pub cycle: Option<Cycle>,
}

impl Roles {
    pub fn at(flow: &Flow, liveness: &Liveness, origins: &Origins<'_>, step: usize) -> Roles {
        let (cycles, own) = (&flow.cycles, flow.steps[step].block);
        let around = cycles.innermost(flow.blocks[own].block);
        let next = || flow.blocks[own..].iter().find_map(|block| cycles.around(block.block).last());
        let mut facts = vec![Facts::default(); flow.cells.len()];
        let Some(cycle) = around.or_else(next) else { return Roles { facts, around, cycle: None } };
        let header = flow.position(cycles.header(cycle));
        let start = flow.blocks[header].steps.start;
        let inside =
            cycles.blocks(cycle).iter().flat_map(|&block| flow.blocks[flow.position(block)].steps.clone());
        for step in inside.map(|step| &flow.steps[step]) {
            for &cell in flow.writes(step).iter().filter(|&&cell| origins.first(cell) == cell) {
                facts[cell as usize].is_written = true;
            }
            for &cell in flow.reads(step).iter().filter(|_| step.kind != Kind::Move) {
                facts[origins.first(cell) as usize].is_read = true;
            }
        }
        let mut pending = flow.writes(&flow.steps[start]).to_vec();
        for &cell in liveness.live_in(header).iter().chain(&pending) {
            facts[origins.first(cell) as usize].enters = true;
        }
        pending.retain(|&cell| origins.first(cell) == cell);
        while let Some(cell) = pending.pop() {
            if !std::mem::replace(&mut facts[cell as usize].feeds_header, true) {
                pending.extend(origins.sources(cell).iter().map(|&source| origins.first(source)));
            }
        }
        // A register that is written again before the loop holds another value by then.
        for between in flow.steps.get(step + 1..start).into_iter().flatten().filter(|_| around.is_none()) {
            for &cell in
                flow.writes(between).iter().filter(|&&it| flow.cells[it as usize].written_at.is_none())
            {
                facts[cell as usize].enters = false;
            }
        }
        Roles { facts, around, cycle: Some(cycle) }
    }

    /// `cell` is the first that the value is in.
    pub fn of(&self, cell: CellId) -> Role {
        match self.facts[cell as usize] {
            Facts { enters: true, is_written: false, is_read: false, .. } => Role::PassesThrough,
            Facts { enters: true, is_written: false, .. } => Role::Invariant,
            Facts { enters: true, .. } | Facts { feeds_header: true, .. } => Role::Carried,
            _ => Role::Local,
        }
    }
}
