//! Where what a cell holds was made, through copies and block arguments.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use waveloom_core::analysis::Lists;

use crate::flow::{CellId, Flow, Kind};

/// Each round follows copies around one more loop. What is still unsettled then has a near enough origin.
const MOST_ROUNDS: usize = 16;

pub(super) struct Origins<'a> {
    flow: &'a Flow,
    /// The cells that each is filled from, in layout order.
    sources: Lists<CellId>,
    /// For each cell, the one that it is a mere copy of.
    first: Vec<Option<CellId>>,
}

impl<'a> Origins<'a> {
    pub fn of(flow: &'a Flow) -> Origins<'a> {
        let sources = Lists::new(flow.cells.len(), flow.copies.iter().copied());
        let is_made = |cell| sources.get(cell).is_empty().then_some(cell);
        let mut first: Vec<_> = (0..flow.cells.len() as CellId).map(is_made).collect();
        let copying = flow.steps.iter().filter(|step| !step.is_instruction());
        for _ in 0..MOST_ROUNDS {
            let mut has_changed = false;
            for &cell in copying.clone().flat_map(|step| flow.writes(step)) {
                let mut known = sources.get(cell).iter().filter_map(|&source| first[source as usize]);
                let met = known.next().map(|one| if known.all(|other| other == one) { one } else { cell });
                if first[cell as usize] != Some(cell) && first[cell as usize] != met {
                    (first[cell as usize], has_changed) = (met, true);
                }
            }
            if !has_changed {
                break;
            }
        }
        Origins { flow, sources, first }
    }

    pub fn first(&self, cell: CellId) -> CellId {
        self.first[cell as usize].unwrap_or(cell)
    }

    pub fn sources(&self, cell: CellId) -> &[CellId] {
        self.sources.get(cell)
    }

    /// The step that made what a cell holds when the steps of `block` before `end` have run.
    pub fn maker(&self, cell: CellId, block: usize, end: usize) -> usize {
        let cell = self.first(cell);
        match self.flow.cells[cell as usize].written_at {
            Some(step) => self.latest_instruction(cell).unwrap_or(step),
            None => self.nearest_write(cell, block, end).unwrap_or(0),
        }
    }

    /// Of a block's argument, that behind its last edge: for a loop's variable, its update.
    fn latest_instruction(&self, cell: CellId) -> Option<usize> {
        let (mut pending, mut seen) = (vec![cell], FxHashSet::default());
        while let Some(cell) = pending.pop() {
            let step = self.flow.cells[cell as usize].written_at?;
            if self.flow.steps[step].is_instruction() {
                return Some(step);
            }
            pending.extend(self.sources(cell).iter().filter(|&&source| seen.insert(source)));
        }
        None
    }

    fn nearest_write(&self, cell: CellId, block: usize, end: usize) -> Option<usize> {
        let flow = self.flow;
        let (mut pending, mut seen) = (VecDeque::from([(block, end)]), FxHashSet::default());
        while let Some((block, end)) = pending.pop_front() {
            let writes = |&step: &usize| {
                flow.steps[step].kind != Kind::Entry && flow.writes(&flow.steps[step]).contains(&cell)
            };
            if let Some(step) = (flow.blocks[block].steps.start..end).rfind(writes) {
                return Some(step);
            }
            let earlier = flow.blocks[block].predecessors.iter().rev().filter(|&&source| seen.insert(source));
            pending.extend(earlier.map(|&source| (source, flow.blocks[source].steps.end)));
        }
        None
    }
}
