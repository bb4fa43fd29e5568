//! A function's instructions as dense nodes, joined by the cells that they define and use.

use std::ops::Range;

use waveloom_core::analysis::{Lists, Liveness};
use waveloom_core::{Block, Body, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Chip, Effects, Format, HazardClass, Implicit, Unit};

use super::atoms::{Atoms, Bank, is_free};
use super::memory::{Access, MemoryOrder};

pub type NodeId = u32;
pub type CellId = u32;
pub const NO_NODE: NodeId = u32::MAX;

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
    ops: Range<u32>,
    pub unit: Unit,
    /// In issue slots, as are all times here.
    pub slots: u8,
    /// Whether its results arrive only after a wait.
    pub is_load: bool,
    /// Whether it is a barrier, a wait or the like, which holds the wave up.
    pub blocks: bool,
    uses: Range<u32>,
    pub defines: Range<CellId>,
}

/// An atom, as one block sees it.
#[derive(Clone, Copy)]
pub struct Cell {
    pub bank: Bank,
    pub is_live_out: bool,
    /// Whether anything reads it, in the block or later.
    is_read: bool,
    /// How long after its node has issued it can be read: by anything if it is loaded, else by the vector units.
    pub delay: u8,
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
}

pub struct Graph {
    pub stretches: Vec<Stretch>,
    pub nodes: Vec<Node>,
    pub cells: Vec<Cell>,
    ops: Vec<Op>,
    uses: Vec<CellId>,
    users: Lists<NodeId>,
}

impl Graph {
    pub fn new(body: &Body, chip: &Chip, atoms: &Atoms, liveness: &Liveness) -> Graph {
        let mut reader = Reader {
            body,
            chip,
            atoms,
            cell_of: vec![CellId::MAX; atoms.banks.len()],
            counted_in: vec![None; atoms.banks.len()],
            last_users: Vec::with_capacity(atoms.banks.len()),
            memory: MemoryOrder::default(),
            ops: Vec::with_capacity(body.op_count()),
            first_cell: 0,
            nodes: Vec::with_capacity(body.op_count()),
            cells: Vec::with_capacity(atoms.banks.len()),
            uses: Vec::with_capacity(2 * body.op_count()),
        };
        let stretches = body.blocks(Body::ROOT).iter().map(|&block| reader.read(block, liveness)).collect();
        let Reader { ops, nodes, mut cells, uses, last_users, .. } = reader;
        for (cell, last_user) in cells.iter_mut().zip(last_users) {
            cell.is_read = cell.is_live_out || last_user != cell.node;
        }
        let pairs = (0..).zip(&nodes).flat_map(|(id, node): (NodeId, _)| {
            uses[node.uses.start as usize..node.uses.end as usize].iter().map(move |&cell| (cell, id))
        });
        Graph { stretches, users: Lists::new(cells.len(), pairs), ops, nodes, cells, uses }
    }

    #[inline]
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    #[inline]
    pub fn cell(&self, cell: CellId) -> Cell {
        self.cells[cell as usize]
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

    /// How long a node must wait for one of its cells, after that has been issued.
    #[inline]
    pub fn delay(&self, cell: CellId, user: NodeId) -> u32 {
        let Cell { delay, node, .. } = self.cell(cell);
        let waits = delay != 0 && (self.node(user).unit != Unit::Scalar || self.node(node).is_load);
        if waits { delay.into() } else { 0 }
    }

    /// Calls `visit` with the pressure after each node of an order, from the last to the first, and then with that
    /// before them all. `is_live` is scratch space by cell, which is left clear.
    #[inline]
    pub fn walk_pressure(
        &self,
        stretch: &Stretch,
        order: &[NodeId],
        is_live: &mut [bool],
        mut visit: impl FnMut(Pressure),
    ) {
        let mut pressure = stretch.at_exit;
        for &node in order.iter().rev() {
            visit(pressure);
            self.results(node).for_each(|cell| pressure[self.cell(cell).bank as usize] -= 1);
            for &cell in self.uses(node) {
                let is_new =
                    !self.cell(cell).is_live_out && !std::mem::replace(&mut is_live[cell as usize], true);
                pressure[self.cell(cell).bank as usize] += i32::from(is_new);
            }
        }
        visit(pressure);
        order.iter().flat_map(|&node| self.uses(node)).for_each(|&cell| is_live[cell as usize] = false);
    }

    pub fn peak(&self, stretch: &Stretch, order: &[NodeId], is_live: &mut [bool]) -> Pressure {
        let mut peak = [0; 3];
        self.walk_pressure(stretch, order, is_live, |now| peak = highest(peak, now));
        peak
    }
}

struct Reader<'a> {
    body: &'a Body,
    chip: &'a Chip,
    atoms: &'a Atoms,
    /// By atom. It is of this block if it is `first_cell` or later.
    cell_of: Vec<CellId>,
    /// By atom, the last block at whose exit it was counted.
    counted_in: Vec<Option<Block>>,
    /// By cell, the last node that used it.
    last_users: Vec<NodeId>,
    first_cell: CellId,
    memory: MemoryOrder,
    ops: Vec<Op>,
    nodes: Vec<Node>,
    cells: Vec<Cell>,
    uses: Vec<CellId>,
}

impl Reader<'_> {
    fn read(&mut self, block: Block, liveness: &Liveness) -> Stretch {
        let (body, first_node) = (self.body, self.nodes.len() as NodeId);
        self.first_cell = self.cells.len() as CellId;
        self.memory.enter_block();
        let (mut start, mut flag_uses, mut is_fixed) = (self.ops.len(), 0, false);
        for op in body.ops(block).filter(|&op| !is_free(body, op) && body.opcode(op) != machine::LIVE_IN) {
            self.ops.push(op);
            let is_flag = |&value: &Value| body.ty(value) == machine::FLAG_TYPE;
            flag_uses += body.results(op).filter(is_flag).map(|flag| body.uses(flag).count()).sum::<usize>();
            flag_uses -= body.operands(op).iter().copied().filter(is_flag).count();
            if flag_uses == 0 && body.next(op).is_some() {
                is_fixed |= !self.ops[start..].iter().all(|&op| is_movable(body, op));
                self.read_node(start as u32..self.ops.len() as u32);
                start = self.ops.len();
            }
        }

        let mut at_exit = [0; 3];
        for index in start..self.ops.len() {
            body.all_operands(self.ops[index]).for_each(|it| self.keep_to_exit(it, block, &mut at_exit));
        }
        liveness.live_out(block).iter().for_each(|&it| self.keep_to_exit(it, block, &mut at_exit));
        Stretch { block, nodes: first_node..self.nodes.len() as NodeId, at_exit, is_fixed }
    }

    #[inline]
    fn keep_to_exit(&mut self, value: Value, block: Block, at_exit: &mut Pressure) {
        let atoms = self.atoms;
        for atom in atoms.of(value) {
            if self.counted_in[atom].replace(block) != Some(block) {
                at_exit[atoms.banks[atom] as usize] += 1;
                if let Some(cell) = self.known(atom) {
                    self.cells[cell as usize].is_live_out = true;
                }
            }
        }
    }

    fn known(&self, atom: usize) -> Option<CellId> {
        Some(self.cell_of[atom]).filter(|&cell| cell != CellId::MAX && cell >= self.first_cell)
    }

    fn add_cell(&mut self, bank: Bank, node: NodeId, delay: u8) -> CellId {
        self.cells.push(Cell { bank, is_live_out: false, is_read: false, delay, node });
        self.last_users.push(node);
        self.cells.len() as CellId - 1
    }

    #[inline]
    fn read_use(&mut self, atom: usize, node: NodeId) {
        let cell = self.known(atom).unwrap_or_else(|| self.add_cell(self.atoms.banks[atom], NO_NODE, 0));
        self.cell_of[atom] = cell;
        note_use(&mut self.uses, &mut self.last_users, cell, node);
    }

    fn read_node(&mut self, ops: Range<u32>) {
        let (body, atoms, id) = (self.body, self.atoms, self.nodes.len() as NodeId);
        let (first_use, first_cell) = (self.uses.len() as u32, self.cells.len() as CellId);
        let mut node = Node {
            ops,
            unit: Unit::Scalar,
            slots: 0,
            is_load: false,
            blocks: false,
            uses: 0..0,
            defines: 0..0,
        };
        for index in node.ops.clone() {
            let op = self.ops[index as usize];
            let row = gcn::row(body.opcode(op));
            for result in body.results(op) {
                let delay =
                    row.zip(Registers::of(body.ty(result))).map_or(0, |(row, it)| delay(self.chip, row, it));
                for atom in atoms.of(result) {
                    self.cell_of[atom] = self.add_cell(atoms.banks[atom], id, delay);
                }
            }
            if let Some(access) = Access::of(body, op) {
                let done = self.add_cell(Bank::Order, id, 0);
                self.memory
                    .add(access, done, |cell| note_use(&mut self.uses, &mut self.last_users, cell, id));
            }
            let Some(row) = row else { continue };
            let info = row.info();
            node.unit = info.unit();
            node.slots = node.slots.saturating_add(if node.unit == Unit::Vector {
                self.chip.latency(row) as u8
            } else {
                1
            });
            node.is_load = !info.counters.is_empty() && !info.destinations().is_empty();
            node.blocks |= info.effects.contains(Effects::OTHER);
        }
        node.defines = first_cell..self.cells.len() as CellId;

        for index in node.ops.clone() {
            for &value in body.operands(self.ops[index as usize]) {
                atoms.of(value).for_each(|atom| self.read_use(atom, id));
            }
        }
        self.nodes.push(Node { uses: first_use..self.uses.len() as u32, ..node });
    }
}

/// A cell starts with its own node as its last user, so a node never waits for itself.
#[inline]
fn note_use(uses: &mut Vec<CellId>, last_users: &mut [NodeId], cell: CellId, node: NodeId) {
    if std::mem::replace(&mut last_users[cell as usize], node) != node {
        uses.push(cell);
    }
}

/// Selection makes nothing else. Written by hand, an op may set exec or another register that its neighbours read.
#[inline]
fn is_movable(body: &Body, op: Op) -> bool {
    let is_virtual = |ty| ty == gcn::M0 || Registers::of(ty).is_none_or(|registers| registers.at.is_none());
    let is_known = |row: gcn::isa::Op| {
        Implicit::SCC.contains(row.info().writes) && row.info().hazard != HazardClass::SetRegister
    };
    gcn::row(body.opcode(op)).map_or(matches!(body.opcode(op), machine::ADDRESS | machine::ORDER), is_known)
        && body.results(op).all(|result| is_virtual(body.ty(result)))
}

fn delay(chip: &Chip, row: gcn::isa::Op, result: Registers) -> u8 {
    let (info, latency) = (row.info(), chip.latency(row) as u8);
    // A load also queues for its memory, for longer the wider it is.
    match info.unit() {
        Unit::VectorMemory => latency + latency / 4,
        Unit::Lds | Unit::ScalarMemory => latency + 1 + result.size.min(8) as u8,
        Unit::Scalar => 0,
        Unit::Vector if !result.file().is_per_lane() => chip.wait_states.sgpr_to_valu,
        Unit::Vector if info.hazard == HazardClass::Transcendental || info.format == Format::Vop3p => {
            chip.wait_states.forwarding
        }
        Unit::Vector => 0,
    }
}
