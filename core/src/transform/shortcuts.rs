//! Passing over the blocks that leave a variable alone, up the dominator tree, in logarithmic time.
//!
//! In the order of [`Cycles`], a path from a block's dominator to the block stays after the dominator. It goes beyond
//! the block only within a cycle that holds the block and not the dominator. So it keeps to one range of positions.

use crate::analysis::{Cycles, Dominance};
use crate::{Block, Body};

pub(super) struct Shortcuts {
    cycles: Cycles,
    /// By position.
    rungs: Vec<Rung>,
    /// The positions of the blocks that assign the variable.
    assigning: Vec<u32>,
    is_sorted: bool,
}

/// Myers' skew-binary jump pointers.
#[derive(Clone, Copy, Default)]
struct Rung {
    depth: u32,
    /// To the immediate dominator.
    near: Leap,
    far: Leap,
}

#[derive(Clone, Copy, Default)]
struct Leap {
    to: u32,
    /// The end of the range of positions that it passes over.
    end: u32,
}

impl Shortcuts {
    pub fn new(body: &Body) -> Shortcuts {
        let (cycles, dominance) = (Cycles::new(body, Body::ROOT), Dominance::new(body, Body::ROOT));
        let mut rungs: Vec<Rung> = Vec::with_capacity(cycles.order().len());
        for (position, &block) in (0..).zip(cycles.order().iter()) {
            let Some(to) = dominance.immediate_dominator(block).and_then(|it| cycles.order().position(it))
            else {
                rungs.push(Rung::default());
                continue;
            };
            let entered = cycles.around(block).map(|cycle| cycles.span(cycle)).take_while(|it| it.start > to);
            let near = Leap { to, end: entered.last().map_or(position, |span| span.end) };
            let first = rungs[to as usize];
            let second = rungs[first.far.to as usize];
            let far = if first.depth - second.depth == second.depth - rungs[second.far.to as usize].depth {
                Leap { to: second.far.to, end: near.end.max(first.far.end).max(second.far.end) }
            } else {
                near
            };
            rungs.push(Rung { depth: first.depth + 1, near, far });
        }
        Shortcuts { cycles, rungs, assigning: Vec::new(), is_sorted: true }
    }

    /// Starts on another variable.
    pub fn begin(&mut self) {
        self.assigning.clear();
    }

    pub fn define(&mut self, block: Block) {
        self.assigning.extend(self.cycles.order().position(block));
        self.is_sorted = false;
    }

    /// A far dominator at whose end the variable has the value that it has at the start of the block.
    pub fn source(&mut self, block: Block) -> Option<Block> {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.assigning.sort_unstable();
        }
        let start = self.cycles.order().position(block)?;
        let (before, after) = self.assigning.split_at(self.assigning.partition_point(|&it| it < start));
        let (last, next) = (*before.last().unwrap_or(&0), *after.first().unwrap_or(&u32::MAX));
        let mut at = start;
        while at > last {
            let Rung { near, far, .. } = self.rungs[at as usize];
            let Some(leap) = [far, near].into_iter().find(|it| it.to >= last && it.end <= next) else {
                break;
            };
            at = leap.to;
        }
        (at != start).then(|| self.cycles.order().at(at))
    }
}
