//! A function's instructions as dense nodes, joined by the cells that they define and use.

use std::ops::Range;

use waveloom_core::{Block, Op};
use waveloom_dialects::machine::Registers;
use waveloom_gcn_isa::Unit;

pub type NodeId = u32;
pub type CellId = u32;
pub type UseId = u32;

/// A node of no block, which defines all that comes from outside one. It spares each walk over uses a test.
pub const OUTSIDE: NodeId = 0;
/// It ends each list of uses. Its user is [`OUTSIDE`].
pub const NO_USE: UseId = 0;
pub const NOT_SHARED: u32 = u32::MAX;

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

/// Registers in use, by [`Bank`]. [`Bank::Order`] has none, and no entry.
pub type Pressure = [i32; 2];
pub const VECTOR: usize = Bank::Vector as usize;
pub const SCALAR: usize = Bank::Scalar as usize;

#[inline]
pub fn highest(first: Pressure, second: Pressure) -> Pressure {
    std::array::from_fn(|bank| first[bank].max(second[bank]))
}

#[inline]
pub fn sum(first: Pressure, second: Pressure) -> Pressure {
    std::array::from_fn(|bank| first[bank] + second[bank])
}

#[inline]
pub fn difference(first: Pressure, second: Pressure) -> Pressure {
    std::array::from_fn(|bank| first[bank] - second[bank])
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
    pub uses: Range<UseId>,
    /// How many of its cells something reads, by bank.
    pub made: Pressure,
    /// The longest delay of a cell that the block reads, or that a load leaves to later blocks.
    pub delay: u8,
}

/// An atom, as one block sees it.
#[derive(Clone, Copy)]
pub struct Cell {
    pub bank: Bank,
    pub is_live_out: bool,
    /// How long after its node has issued it can be read: by anything if it is loaded, else by the vector units.
    pub delay: u8,
    /// The same if it is loaded, and else 0.
    pub load_delay: u8,
    pub node: NodeId,
    pub last_use: UseId,
    /// The atom's number among those that several blocks mention.
    pub shared: u32,
}

impl Cell {
    #[inline]
    pub fn new(bank: Bank, node: NodeId, delay: u8) -> Cell {
        Cell { bank, is_live_out: false, delay, load_delay: 0, node, last_use: NO_USE, shared: NOT_SHARED }
    }

    /// Its register if `counts`, with no branch.
    #[inline(always)]
    pub fn size_if(&self, counts: bool) -> Pressure {
        [i32::from(counts & (self.bank == Bank::Vector)), i32::from(counts & (self.bank == Bank::Scalar))]
    }
}

#[derive(Clone, Copy)]
pub struct Use {
    pub cell: CellId,
    pub user: NodeId,
    /// The use of the same cell before this one.
    pub earlier: UseId,
}

const _: () = assert!(size_of::<Node>() == 32 && size_of::<Cell>() == 16);

/// A block's nodes, but for those of its terminator and the function's inputs, which keep their places.
pub struct Stretch {
    pub block: Block,
    pub nodes: Range<NodeId>,
    pub cells: Range<CellId>,
    pub at_entry: Pressure,
    pub at_exit: Pressure,
    /// In the order that the block has.
    pub peak: Pressure,
    /// Whether it must stay in that order.
    pub is_fixed: bool,
    /// Whether it has a load, or reads a result that takes time to arrive.
    pub may_stall: bool,
}

pub struct Graph {
    pub stretches: Vec<Stretch>,
    pub nodes: Vec<Node>,
    pub cells: Vec<Cell>,
    pub ops: Vec<Op>,
    /// Node by node.
    pub uses: Vec<Use>,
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
        &self.ops[indices(&self.node(node).ops)]
    }

    /// Each cell comes once.
    #[inline]
    pub fn uses(&self, node: NodeId) -> impl Iterator<Item = CellId> + '_ {
        self.uses[indices(&self.node(node).uses)].iter().map(|it| it.cell)
    }

    #[inline]
    pub fn users(&self, cell: CellId) -> impl Iterator<Item = NodeId> + '_ {
        let mut next = self.cell(cell).last_use;
        std::iter::from_fn(move || {
            let own = (next != NO_USE).then(|| self.uses[next as usize])?;
            next = own.earlier;
            Some(own.user)
        })
    }
}

#[inline]
pub fn indices(ids: &Range<u32>) -> Range<usize> {
    ids.start as usize..ids.end as usize
}
