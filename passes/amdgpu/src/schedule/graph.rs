//! A function's instructions as dense nodes, joined by the cells that they define and use.

use std::ops::Range;

use waveloom_core::analysis::Lists;
use waveloom_core::{Block, Op};
use waveloom_dialects::machine::Registers;
use waveloom_gcn_isa::Unit;

pub type NodeId = u32;
pub type CellId = u32;
pub const NO_NODE: NodeId = u32::MAX;

/// Where something is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Vector,
    Scalar,
    /// That an access to memory is done, which takes no room. So all order is that of definitions and uses.
    Order,
}

impl Bank {
    #[inline]
    pub fn of(registers: Registers) -> Bank {
        if registers.file().is_per_lane() { Bank::Vector } else { Bank::Scalar }
    }
}

/// Registers in use, by [`Bank`].
pub type Pressure = [i32; 3];
pub const VECTOR: usize = Bank::Vector as usize;
pub const SCALAR: usize = Bank::Scalar as usize;

#[inline]
pub fn highest(first: Pressure, second: Pressure) -> Pressure {
    std::array::from_fn(|bank| first[bank].max(second[bank]))
}

/// One instruction, or several from one that sets the flag to the last that reads it.
pub struct Node {
    pub ops: Range<u32>,
    pub unit: Unit,
    /// In issue slots, as are all times here.
    pub slots: u8,
    /// Whether its results arrive only after a wait.
    pub is_load: bool,
    /// Whether it is a barrier, a wait or the like, which holds the wave up.
    pub blocks: bool,
    pub uses: Range<u32>,
    pub defines: Range<CellId>,
    /// How many of those cells something reads, by bank.
    pub made: Pressure,
}

/// An atom, as one block sees it.
#[derive(Clone, Copy)]
pub struct Cell {
    pub bank: Bank,
    pub is_live_out: bool,
    /// Whether anything reads it, in the block or later.
    pub is_read: bool,
    /// How long after its node has issued it can be read: by anything if it is loaded, else by the vector units.
    pub delay: u8,
    /// The same if it is loaded, and else 0.
    pub load_delay: u8,
    /// [`NO_NODE`] if it comes from outside the block.
    pub node: NodeId,
}

/// A block's nodes, but for those of its terminator and the function's inputs, which keep their places.
pub struct Stretch {
    pub block: Block,
    pub nodes: Range<NodeId>,
    pub at_exit: Pressure,
    /// Whether it must stay in the order that it has.
    pub is_fixed: bool,
    /// Whether any of its results takes time to arrive.
    pub may_stall: bool,
}

pub struct Graph {
    pub stretches: Vec<Stretch>,
    pub nodes: Vec<Node>,
    pub cells: Vec<Cell>,
    pub ops: Vec<Op>,
    pub uses: Vec<CellId>,
    pub users: Lists<NodeId>,
}

impl Graph {
    #[inline]
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    #[inline]
    pub fn cell(&self, cell: CellId) -> &Cell {
        &self.cells[cell as usize]
    }

    #[inline]
    pub fn ops(&self, node: NodeId) -> &[Op] {
        let Range { start, end } = self.node(node).ops;
        &self.ops[start as usize..end as usize]
    }

    /// Each cell comes once.
    #[inline]
    pub fn uses(&self, node: NodeId) -> &[CellId] {
        let Range { start, end } = self.node(node).uses;
        &self.uses[start as usize..end as usize]
    }

    #[inline]
    pub fn users(&self, cell: CellId) -> &[NodeId] {
        self.users.get(cell)
    }

    /// The cells of a node that something reads.
    #[inline]
    pub fn results(&self, node: NodeId) -> impl Iterator<Item = CellId> + '_ {
        let defines = self.node(node).defines.clone();
        let cells = &self.cells[defines.start as usize..defines.end as usize];
        (defines.start..).zip(cells).filter_map(|(id, cell)| cell.is_read.then_some(id))
    }
}

/// Measures the pressure in orders of blocks.
pub struct Gauge {
    /// By cell, the last walk that has met a use of it.
    seen_in: Vec<u32>,
    walks: u32,
}

impl Gauge {
    pub fn new(graph: &Graph) -> Gauge {
        Gauge { seen_in: vec![0; graph.cells.len()], walks: 0 }
    }

    /// Calls `visit` with each place of an order, from its end to 0, and the pressure before the node there.
    #[inline(always)]
    pub fn walk(
        &mut self,
        graph: &Graph,
        stretch: &Stretch,
        order: &[NodeId],
        mut visit: impl FnMut(usize, Pressure),
    ) {
        self.walks += 1;
        let (seen_in, walk) = (&mut self.seen_in[..graph.cells.len()], self.walks);
        let [mut vectors, mut scalars, _] = stretch.at_exit;
        visit(order.len(), stretch.at_exit);
        for (place, &node) in order.iter().enumerate().rev() {
            vectors -= graph.node(node).made[VECTOR];
            scalars -= graph.node(node).made[SCALAR];
            for &cell in graph.uses(node) {
                let &Cell { bank, is_live_out, .. } = graph.cell(cell);
                if !is_live_out && std::mem::replace(&mut seen_in[cell as usize], walk) != walk {
                    vectors += i32::from(bank == Bank::Vector);
                    scalars += i32::from(bank == Bank::Scalar);
                }
            }
            visit(place, [vectors, scalars, 0]);
        }
    }

    pub fn peak(&mut self, graph: &Graph, stretch: &Stretch, order: &[NodeId]) -> Pressure {
        let mut peak = [0; 3];
        self.walk(graph, stretch, order, |_, now| peak = highest(peak, now));
        peak
    }
}
