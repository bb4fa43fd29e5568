//! Which cells are live where. The cost is that of the answer: each cell is followed back from its reads, once.

use waveloom_core::analysis::Lists;

use super::{Bank, CellId, Flow, Kind, Step};

const NONE: u32 = u32::MAX;

pub(crate) struct Liveness {
    live_in: Lists<CellId>,
    /// For each step and each [`Bank`], the most registers that are taken while it runs.
    pub pressure: Vec<[u32; 2]>,
}

/// A set of cells that is emptied in constant time.
struct Live<'a> {
    flow: &'a Flow,
    /// A cell is in the set if it has the present stamp.
    stamps: Vec<u32>,
    stamp: u32,
    counts: [u32; 2],
}

impl Liveness {
    pub fn of(flow: &Flow) -> Liveness {
        let mut liveness = Liveness { live_in: live_in_sets(flow), pressure: Vec::new() };
        let (mut live, mut pressure) = (Live::new(flow), vec![[0; 2]; flow.steps.len()]);
        for (position, block) in flow.blocks.iter().enumerate() {
            liveness.start_at_end(&mut live, position);
            for index in block.steps.clone().rev() {
                let most = &mut pressure[index];
                live.step_back(&flow.steps[index], |live| {
                    *most = [0, 1].map(|bank| most[bank].max(live.counts[bank]));
                });
            }
        }
        liveness.pressure = pressure;
        liveness
    }

    pub fn highest(&self, bank: Bank) -> u32 {
        self.pressure.iter().map(|pressure| pressure[bank as usize]).max().unwrap_or(0)
    }

    pub fn live_in(&self, block: usize) -> &[CellId] {
        self.live_in.get(block as u32)
    }

    /// The cells that make up a step's pressure, and whether its own results are among them.
    pub fn cells_at(&self, flow: &Flow, index: usize, bank: Bank) -> (Vec<CellId>, bool) {
        let (mut live, block) = (Live::new(flow), flow.steps[index].block);
        self.start_at_end(&mut live, block);
        let later = &flow.steps[index + 1..flow.blocks[block].steps.end];
        later.iter().rev().for_each(|step| live.step_back(step, |_| {}));
        let (mut found, mut has_results) = (None, true);
        live.step_back(&flow.steps[index], |live| {
            if found.is_none() && live.counts[bank as usize] == self.pressure[index][bank as usize] {
                let is_counted = |&cell: &CellId| live.has(cell) && flow.cells[cell as usize].bank == bank;
                found = Some(((0..flow.cells.len() as CellId).filter(is_counted).collect(), has_results));
            }
            has_results = false;
        });
        found.expect("the pressure was counted in the same way")
    }

    fn start_at_end(&self, live: &mut Live<'_>, block: usize) {
        (live.stamp, live.counts) = (live.stamp + 1, [0; 2]);
        for &successor in &live.flow.blocks[block].successors {
            self.live_in(successor).iter().for_each(|&cell| live.set(cell, true));
        }
    }
}

impl<'a> Live<'a> {
    fn new(flow: &'a Flow) -> Live<'a> {
        Live { flow, stamps: vec![0; flow.cells.len()], stamp: 0, counts: [0; 2] }
    }

    fn has(&self, cell: CellId) -> bool {
        self.stamps[cell as usize] == self.stamp
    }

    fn set(&mut self, cell: CellId, is_live: bool) {
        if self.has(cell) != is_live {
            let count = &mut self.counts[self.flow.cells[cell as usize].bank as usize];
            *count = if is_live { *count + 1 } else { *count - 1 };
            self.stamps[cell as usize] = if is_live { self.stamp } else { 0 };
        }
    }

    /// Goes from after a step to before it, and shows the set as the step writes and then as it reads.
    fn step_back(&mut self, step: &Step, mut look: impl FnMut(&Live<'_>)) {
        let (reads, writes) = (self.flow.reads(step), self.flow.writes(step));
        // An instruction needs room even for a result that nothing reads.
        if step.is_instruction() {
            writes.iter().for_each(|&cell| self.set(cell, true));
        }
        if step.kind == Kind::EarlyInstruction {
            reads.iter().for_each(|&cell| self.set(cell, true));
        }
        look(self);
        writes.iter().for_each(|&cell| self.set(cell, false));
        reads.iter().for_each(|&cell| self.set(cell, true));
        look(self);
    }
}

fn live_in_sets(flow: &Flow) -> Lists<CellId> {
    // The blocks that write each cell, and those that read it before they write it.
    let (mut written, mut exposed) = (Vec::new(), Vec::new());
    let (mut written_in, mut seen_in) = (vec![NONE; flow.cells.len()], vec![NONE; flow.cells.len()]);
    for step in &flow.steps {
        let block = step.block as u32;
        for &cell in flow.reads(step) {
            if std::mem::replace(&mut seen_in[cell as usize], block) != block {
                exposed.push((cell, block));
            }
        }
        for &cell in flow.writes(step) {
            seen_in[cell as usize] = block;
            if std::mem::replace(&mut written_in[cell as usize], block) != block {
                written.push((cell, block));
            }
        }
    }
    let [written, exposed] = [written, exposed].map(|all| Lists::new(flow.cells.len(), all.iter().copied()));

    let floors = floors(flow);
    let (mut writes, mut visited) = (vec![NONE; flow.blocks.len()], vec![NONE; flow.blocks.len()]);
    let (mut pairs, mut pending) = (Vec::new(), Vec::new());
    for cell in 0..flow.cells.len() as CellId {
        // Nothing is live where no write can have come before. Code that skips both arms of a branch looks so.
        let Some(&first) = written.get(cell).first() else { continue };
        let floor = floors[first as usize];
        written.get(cell).iter().for_each(|&block| writes[block as usize] = cell);
        pending.extend(exposed.get(cell).iter().map(|&block| block as usize));
        while let Some(block) = pending.pop() {
            let is_reached =
                block > floor || block == floor && flow.cycles.depth(flow.blocks[block].block) > 0;
            if is_reached && std::mem::replace(&mut visited[block], cell) != cell {
                pairs.push((block as u32, cell));
                pending
                    .extend(flow.blocks[block].predecessors.iter().filter(|&&source| writes[source] != cell));
            }
        }
    }
    Lists::new(flow.blocks.len(), pairs.iter().copied())
}

/// For each block, a position that no path from it or from a later block goes back beyond.
fn floors(flow: &Flow) -> Vec<usize> {
    let mut floors = vec![0; flow.blocks.len()];
    let mut lowest = flow.blocks.len();
    for (position, block) in flow.blocks.iter().enumerate().rev() {
        lowest = block.successors.iter().copied().fold(lowest.min(position), usize::min);
        floors[position] = lowest;
    }
    for position in 0..floors.len() {
        floors[position] = floors[floors[position]];
    }
    floors
}
