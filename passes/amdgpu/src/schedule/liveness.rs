//! The atoms that blocks share, and which of them are live at the end of each block.

use waveloom_core::Body;
use waveloom_core::analysis::LiveBits;
use waveloom_core::entity::EntityRef;

use super::graph::{Bank, Cell, CellId, NOT_SHARED, OUTSIDE, SCALAR, Stretch, VECTOR};

const GROUP_SIZE: usize = u64::BITS as usize;

pub struct Liveness {
    /// By block so far, in layout order.
    first_cells: Vec<CellId>,
    /// By shared atom, the last cell that has been made for it.
    latest: Vec<CellId>,
    groups: Vec<Group>,
}

/// The cells that define some shared atoms, and those that stand for them in other blocks.
struct Group {
    homes: Vec<View>,
    stand_ins: Vec<View>,
}

struct View {
    cell: CellId,
    /// The position of the cell's block.
    block: u32,
    /// The atom's place in its group.
    bit: u32,
}

impl Liveness {
    pub fn new(body: &Body) -> Liveness {
        let first_cells = Vec::with_capacity(body.blocks(Body::ROOT).len());
        Liveness { first_cells, latest: Vec::new(), groups: Vec::new() }
    }

    pub fn enter_block(&mut self, first_cell: CellId) {
        self.first_cells.push(first_cell);
    }

    /// The present block's cell for the atom of an earlier block's cell.
    #[inline(never)]
    pub fn stand_in(&mut self, cells: &mut Vec<Cell>, earlier: CellId) -> CellId {
        if cells[earlier as usize].shared == NOT_SHARED {
            cells[earlier as usize].shared = self.share(earlier);
        }
        let (Cell { bank, shared, .. }, block) = (cells[earlier as usize], self.first_cells.len() - 1);
        let latest = &mut self.latest[shared as usize];
        if *latest < self.first_cells[block] {
            *latest = cells.len() as CellId;
            cells.push(Cell { shared, ..Cell::new(bank, OUTSIDE, 0) });
            let view = View { cell: *latest, block: block as u32, bit: shared % u64::BITS };
            self.groups[shared as usize / GROUP_SIZE].stand_ins.push(view);
        }
        *latest
    }

    /// Numbers the atom that a cell defines.
    fn share(&mut self, cell: CellId) -> u32 {
        let shared = self.latest.len();
        if shared.is_multiple_of(GROUP_SIZE) {
            let [homes, stand_ins] = [GROUP_SIZE, 2 * GROUP_SIZE].map(Vec::with_capacity);
            self.groups.push(Group { homes, stand_ins });
            self.latest.reserve(GROUP_SIZE);
        }
        self.latest.push(cell);
        let block = self.first_cells.partition_point(|&first| first <= cell) as u32 - 1;
        self.groups[shared / GROUP_SIZE].homes.push(View { cell, block, bit: (shared % GROUP_SIZE) as u32 });
        shared as u32
    }

    /// Marks the cells that later blocks need, and adds them to the pressure at each exit. What a block's own exit reads
    /// has been marked and counted already.
    pub fn mark_live_out(self, body: &Body, stretches: &mut [Stretch], cells: &mut [Cell]) {
        if self.groups.is_empty() {
            return;
        }
        let mut positions = vec![0; body.block_count()];
        (0_u32..).zip(&*stretches).for_each(|(at, stretch)| positions[stretch.block.index()] = at);
        let mut live = LiveBits::new(stretches.len());
        for Group { homes, stand_ins } in &self.groups {
            let mut vectors = 0;
            for home in homes {
                live.note(home.block, 1 << home.bit, 0);
                vectors |= u64::from(cells[home.cell as usize].bank == Bank::Vector) << home.bit;
            }
            stand_ins.iter().for_each(|view| live.note(view.block, 0, 1 << view.bit));
            live.solve(|at| body.predecessors(stretches[at as usize].block).map(|it| positions[it.index()]));
            for view in homes.iter().chain(stand_ins) {
                let cell = &mut cells[view.cell as usize];
                let is_needed = live.of(view.block).live_out >> view.bit & 1 != 0;
                let is_counted_twice = is_needed & cell.is_live_out;
                stretches[view.block as usize].at_exit[cell.bank as usize] -= i32::from(is_counted_twice);
                cell.is_live_out |= is_needed;
            }
            live.drain(|at, bits| {
                let at_exit = &mut stretches[at as usize].at_exit;
                at_exit[VECTOR] += (bits.live_out & vectors).count_ones() as i32;
                at_exit[SCALAR] += (bits.live_out & !vectors).count_ones() as i32;
            });
        }
    }
}
