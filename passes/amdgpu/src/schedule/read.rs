//! From a function to its graph, in one walk.

use std::ops::Range;

use waveloom_core::analysis::{BlockOrder, Lists};
use waveloom_core::{Block, Body, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Chip, Effects, Format, HazardClass, Implicit, Unit};

use super::atoms::Atoms;
use super::graph::{Bank, Cell, CellId, Graph, NO_NODE, Node, NodeId, Stretch};
use super::memory::{Access, MemoryOrder};

impl Graph {
    pub fn new(body: &Body, chip: &Chip) -> Graph {
        let (ops, values) = (body.op_count(), body.value_count());
        let mut reader = Reader {
            body,
            chip,
            atoms: Atoms::new(body),
            memory: MemoryOrder::default(),
            ops: Vec::with_capacity(ops),
            nodes: Vec::with_capacity(ops * 3 / 4),
            cells: Cells {
                all: Vec::with_capacity(values),
                traces: Vec::with_capacity(values),
                first_own: 0,
                stand_ins: Vec::with_capacity(values / 4),
                uses: Vec::with_capacity(2 * ops),
                users: Vec::with_capacity(2 * ops),
            },
            exits: Vec::with_capacity(body.blocks(Body::ROOT).len()),
        };
        let layout = BlockOrder::layout(body, Body::ROOT);
        let mut stretches: Vec<Stretch> =
            (0..).zip(layout.iter()).map(|(at, &block)| reader.read(at, block)).collect();
        reader.find_live_out(&layout, &mut stretches);

        let Reader { ops, mut nodes, cells: Cells { all: mut cells, uses, users, .. }, .. } = reader;
        for cell in cells.iter_mut().filter(|cell| cell.node != NO_NODE) {
            let node = &mut nodes[cell.node as usize];
            node.made[cell.bank as usize] += i32::from(cell.is_read);
            cell.load_delay = if node.is_load { cell.delay } else { 0 };
        }
        let users = Lists::new(cells.len(), uses.iter().copied().zip(users.iter().copied()));
        Graph { stretches, ops, nodes, cells, uses, users }
    }
}

struct Reader<'a> {
    body: &'a Body,
    chip: &'a Chip,
    atoms: Atoms,
    memory: MemoryOrder,
    ops: Vec<Op>,
    nodes: Vec<Node>,
    cells: Cells,
    exits: Vec<Exit>,
}

/// What is kept of a block until liveness is known.
struct Exit {
    /// The terminator, and what sets the flag for it.
    ops: Range<usize>,
    cells: Range<CellId>,
    stand_ins: Range<usize>,
}

/// The node that is being read.
struct Open {
    node: Node,
    /// The uses of the flag that are still to come.
    flag_uses: usize,
    is_movable: bool,
    may_access_memory: bool,
    has_delays: bool,
}

impl Reader<'_> {
    fn read(&mut self, position: u32, block: Block) -> Stretch {
        let (body, first_node, first_stand_in) =
            (self.body, self.nodes.len() as NodeId, self.cells.stand_ins.len());
        self.cells.first_own = self.cells.count();
        self.atoms.enter_block(position);
        self.memory.enter_block();
        body.args(block).iter().for_each(|&argument| self.define_input(argument, NO_NODE));
        let (mut open, mut is_fixed, mut may_stall) = (self.open(), false, false);
        for op in body.ops(block) {
            match body.opcode(op) {
                opcode if machine::is_operand(opcode) => {}
                opcode if machine::is_move(opcode) => self.atoms.rename(body, op),
                machine::LIVE_IN if open.flag_uses > 0 => {
                    self.define_input(body.result(op, 0), self.nodes.len() as NodeId)
                }
                machine::LIVE_IN => {
                    self.define_input(body.result(op, 0), NO_NODE);
                    open = self.open();
                }
                _ => {
                    self.add_op(&mut open, op);
                    if open.flag_uses == 0 && body.next(op).is_some() {
                        is_fixed |= !open.is_movable;
                        may_stall |= open.has_delays || open.node.is_load;
                        self.close(open);
                        open = self.open();
                    }
                }
            }
        }

        self.cells.all[open.node.defines.start as usize..].iter_mut().for_each(|cell| cell.node = NO_NODE);
        let ops = open.node.ops.start as usize..self.ops.len();
        for &op in &self.ops[ops.clone()] {
            body.all_operands(op).for_each(|value| _ = self.atoms.read(value));
        }
        let (cells, stand_ins) =
            (self.cells.first_own..self.cells.count(), first_stand_in..self.cells.stand_ins.len());
        self.exits.push(Exit { ops, cells, stand_ins });
        Stretch { block, nodes: first_node..self.nodes.len() as NodeId, at_exit: [0; 3], is_fixed, may_stall }
    }

    fn define_input(&mut self, value: Value, node: NodeId) {
        if let Some(registers) = Registers::of(self.body.ty(value)) {
            self.define(value, registers, node, 0);
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Value, registers: Registers, node: NodeId, delay: u8) {
        let first = self.cells.count();
        (0..registers.size).for_each(|_| _ = self.cells.add(Bank::of(registers), node, delay));
        self.atoms.define(value, first..first + registers.size);
    }

    #[inline(always)]
    fn open(&self) -> Open {
        let [ops, uses, defines] = [self.ops.len() as u32, self.cells.uses.len() as u32, self.cells.count()];
        let node = Node {
            ops: ops..ops,
            unit: Unit::Scalar,
            slots: 0,
            is_load: false,
            blocks: false,
            uses: uses..uses,
            defines: defines..defines,
            made: [0; 3],
        };
        Open { node, flag_uses: 0, is_movable: true, may_access_memory: false, has_delays: false }
    }

    /// Adds an op with its results.
    #[inline(always)]
    fn add_op(&mut self, open: &mut Open, op: Op) {
        let (body, id, row) = (self.body, self.nodes.len() as NodeId, gcn::row(self.body.opcode(op)));
        self.ops.push(op);
        if open.flag_uses > 0 {
            open.flag_uses -=
                body.operands(op).iter().filter(|&&it| body.ty(it) == machine::FLAG_TYPE).count();
        }
        for result in body.results(op) {
            let ty = body.ty(result);
            let Some(registers) = Registers::of(ty) else {
                open.flag_uses += if ty == machine::FLAG_TYPE { body.uses(result).count() } else { 0 };
                continue;
            };
            let delay = row.map_or(0, |row| delay(self.chip, row, registers));
            self.define(result, registers, id, delay);
            open.has_delays |= delay > 0;
            // Selection names no register but m0. Written by hand, an op may set exec or another that its neighbours read.
            if registers.at.is_some() {
                open.is_movable &= ty == gcn::M0;
                open.may_access_memory = true;
            }
        }
        let Some(row) = row else {
            open.is_movable &= matches!(body.opcode(op), machine::ADDRESS | machine::ORDER);
            open.may_access_memory = true;
            return;
        };
        let (info, node) = (row.info(), &mut open.node);
        open.is_movable &= Implicit::SCC.contains(info.writes) && info.hazard != HazardClass::SetRegister;
        open.may_access_memory |= !info.effects.is_empty();
        node.unit = info.unit();
        node.slots = node.slots.saturating_add(if node.unit == Unit::Vector {
            self.chip.latency(row) as u8
        } else {
            1
        });
        node.is_load = !info.counters.is_empty() && !info.destinations().is_empty();
        node.blocks |= info.effects.contains(Effects::OTHER);
    }

    /// Ends a node, with all that it waits for.
    #[inline(always)]
    fn close(&mut self, Open { mut node, may_access_memory, .. }: Open) {
        let Reader { body, atoms, memory, cells, .. } = self;
        let (id, ops) = (self.nodes.len() as NodeId, &self.ops[node.ops.start as usize..]);
        if may_access_memory {
            for access in ops.iter().filter_map(|&op| Access::of(body, op)) {
                let done = cells.add(Bank::Order, id, 0);
                memory.add(access, done, |cell| cells.note_use(cell, id));
            }
        }
        node.defines.end = cells.count();
        for &op in ops {
            for &value in body.operands(op) {
                for atom in atoms.read(value) {
                    let cell = cells.of(atom);
                    cells.note_use(cell, id);
                }
            }
        }
        (node.ops.end, node.uses.end) = (self.ops.len() as u32, cells.uses.len() as u32);
        self.nodes.push(node);
    }

    fn find_live_out(&mut self, layout: &BlockOrder, stretches: &mut [Stretch]) {
        let (body, cells) = (self.body, &mut self.cells.all);
        let mut edges = Vec::with_capacity(2 * layout.len());
        for (source, &block) in (0..).zip(layout.iter()) {
            edges
                .extend(body.successors(block).filter_map(|target| Some((layout.position(target)?, source))));
        }
        let live_in = self.atoms.live_in(&Lists::new(layout.len(), edges.iter().copied()));
        // By atom, the last block at whose exit it was counted.
        let mut counted_in = vec![u32::MAX; cells.len()];
        for ((position, stretch), exit) in (0..).zip(stretches).zip(&self.exits) {
            let mut keep = |value: Value| {
                for atom in self.atoms.of(value) {
                    if std::mem::replace(&mut counted_in[atom as usize], position) != position {
                        let cell = &mut cells[atom as usize];
                        stretch.at_exit[cell.bank as usize] += 1;
                        if exit.cells.contains(&atom) {
                            (cell.is_live_out, cell.is_read) = (true, true);
                        }
                    }
                }
            };
            self.ops[exit.ops.clone()].iter().for_each(|&op| body.all_operands(op).for_each(&mut keep));
            for target in body.successors(stretch.block).filter_map(|target| layout.position(target)) {
                for &value in live_in.get(target) {
                    keep(value);
                }
            }
            for &(atom, cell) in &self.cells.stand_ins[exit.stand_ins.clone()] {
                cells[cell as usize].is_live_out = counted_in[atom as usize] == position;
            }
        }
    }
}

/// The cells so far, with their uses.
struct Cells {
    all: Vec<Cell>,
    traces: Vec<Trace>,
    /// The first of the present block.
    first_own: CellId,
    /// Atoms of earlier blocks, each with the cell that stands for it in a later one.
    stand_ins: Vec<(CellId, CellId)>,
    /// Each use's cell, and its node.
    uses: Vec<CellId>,
    users: Vec<NodeId>,
}

struct Trace {
    /// The latest cell for the same atom.
    latest: CellId,
    /// It starts as the cell's own node, so a node never waits for itself.
    last_user: NodeId,
}

impl Cells {
    fn count(&self) -> CellId {
        self.all.len() as CellId
    }

    #[inline(always)]
    fn add(&mut self, bank: Bank, node: NodeId, delay: u8) -> CellId {
        let cell = self.count();
        self.all.push(Cell { bank, is_live_out: false, is_read: false, delay, load_delay: 0, node });
        self.traces.push(Trace { latest: cell, last_user: node });
        cell
    }

    /// An atom as the present block sees it.
    #[inline(always)]
    fn of(&mut self, atom: CellId) -> CellId {
        match self.traces[atom as usize].latest {
            cell if cell >= self.first_own => cell,
            _ => self.add_stand_in(atom),
        }
    }

    #[inline(never)]
    fn add_stand_in(&mut self, atom: CellId) -> CellId {
        let cell = self.add(self.all[atom as usize].bank, NO_NODE, 0);
        self.traces[atom as usize].latest = cell;
        self.stand_ins.push((atom, cell));
        cell
    }

    #[inline(always)]
    fn note_use(&mut self, cell: CellId, node: NodeId) {
        if std::mem::replace(&mut self.traces[cell as usize].last_user, node) != node {
            self.all[cell as usize].is_read = true;
            self.uses.push(cell);
            self.users.push(node);
        }
    }
}

#[inline(always)]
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
