//! From a function to its graph, in one walk.

use waveloom_core::{Block, Body, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Chip, Effects, Format, HazardClass, Implicit, Info, Unit};

use super::atoms::Atoms;
use super::graph::{
    Bank, Cell, CellId, Graph, NO_USE, Node, NodeId, OUTSIDE, Pressure, Stretch, Use, UseId, difference,
    highest, indices, sum,
};
use super::memory::{Access, MemoryOrder};

impl Graph {
    pub fn new(body: &Body, chip: &Chip) -> Graph {
        let count = body.op_count();
        let mut reader = Reader {
            body,
            chip,
            ops: Vec::with_capacity(count),
            nodes: Vec::with_capacity(count),
            uses: Vec::with_capacity(count * 5 / 2),
            atoms: Atoms::new(body),
            memory: MemoryOrder::default(),
        };
        reader.nodes.push(reader.open().node);
        reader.uses.push(Use { cell: 0, user: OUTSIDE, earlier: NO_USE });
        let mut stretches: Vec<Stretch> = body.blocks(Body::ROOT).iter().map(|&it| reader.read(it)).collect();

        let Reader { ops, nodes, uses, atoms: Atoms { mut cells, liveness, .. }, .. } = { reader };
        liveness.mark_live_out(body, &mut stretches, &mut cells);
        let mut graph = Graph { stretches, ops, nodes, cells, uses };
        graph.measure();
        graph
    }

    /// Fills in what depends on liveness: what each node makes, and the pressure and the stalls in each block.
    fn measure(&mut self) {
        let Graph { stretches, nodes, cells, uses, .. } = self;
        // By node, the registers that it is the last to read.
        let mut ended = vec![[0; 2]; nodes.len()];
        let (nodes, uses) = (&mut nodes[..], &uses[..]);
        for cell in cells {
            let (node, is_used) = (&mut nodes[cell.node as usize], cell.last_use != NO_USE);
            node.made = sum(node.made, cell.size_if(is_used | cell.is_live_out));
            node.delay = node.delay.max(cell.delay * u8::from(is_used | (cell.is_live_out & node.is_load)));
            cell.load_delay = cell.delay * u8::from(node.is_load);
            let ended = &mut ended[uses[cell.last_use as usize].user as usize];
            *ended = sum(*ended, cell.size_if(!cell.is_live_out));
        }
        for stretch in stretches {
            let (mut now, mut peak, own) = (stretch.at_exit, stretch.at_exit, indices(&stretch.nodes));
            for (node, &ended) in nodes[own.clone()].iter().zip(&ended[own]).rev() {
                now = sum(difference(now, node.made), ended);
                peak = highest(peak, now);
                stretch.may_stall |= node.is_load | (node.delay > 0);
            }
            (stretch.at_entry, stretch.peak) = (now, peak);
        }
    }
}

struct Reader<'a> {
    body: &'a Body,
    chip: &'a Chip,
    atoms: Atoms,
    memory: MemoryOrder,
    ops: Vec<Op>,
    nodes: Vec<Node>,
    uses: Vec<Use>,
}

/// The node that is being read.
struct Open {
    node: Node,
    /// The uses of the flag that are still to come.
    flag_uses: usize,
    is_movable: bool,
    may_access_memory: bool,
}

impl Reader<'_> {
    #[inline(never)]
    fn read(&mut self, block: Block) -> Stretch {
        let (body, first_node, first_cell) = (self.body, self.next_node(), self.atoms.next_cell());
        self.atoms.enter_block();
        self.memory.enter_block();
        body.args(block).iter().for_each(|&argument| self.define_input(argument));
        let (mut open, mut is_fixed) = (self.open(), false);
        for op in body.ops(block) {
            let opcode = body.opcode(op);
            match gcn::row(opcode) {
                Some(row) => self.add_instruction(&mut open, op, row),
                None if machine::is_operand(opcode) => continue,
                None if machine::is_move(opcode) => {
                    self.atoms.rename(body, op);
                    continue;
                }
                None if opcode == machine::LIVE_IN => {
                    self.define_input(body.result(op, 0));
                    continue;
                }
                None => {
                    self.add_op(&mut open, op, |_| 0);
                    open.is_movable &= matches!(opcode, machine::ADDRESS | machine::ORDER);
                    open.may_access_memory = true;
                }
            }
            if open.flag_uses == 0 && body.next(op).is_some() {
                is_fixed |= !open.is_movable;
                self.close(open);
                open = self.open();
            }
        }
        let at_exit = self.read_exit(open.node.ops.start as usize, first_cell);
        let (nodes, cells) = (first_node..self.next_node(), first_cell..self.atoms.next_cell());
        Stretch { block, nodes, cells, at_entry: [0; 2], at_exit, peak: [0; 2], is_fixed, may_stall: false }
    }

    /// The terminator and what sets the flag for it make no node. What they read is live out, and is counted.
    #[inline(never)]
    fn read_exit(&mut self, first_op: usize, first_cell: CellId) -> Pressure {
        let (body, exit, mut kept) = (self.body, self.next_node(), [0; 2]);
        let cells = self.atoms.cells[first_cell as usize..].iter_mut().rev();
        cells
            .take_while(|cell| cell.node == exit || cell.node == OUTSIDE)
            .for_each(|cell| cell.node = OUTSIDE);
        let mut keep = |values: &[Value]| {
            for &value in values {
                self.atoms.read(value, |_, cell| {
                    kept = sum(kept, cell.size_if(!cell.is_live_out));
                    cell.is_live_out = true;
                });
            }
        };
        for &op in &self.ops[first_op..] {
            keep(body.operands(op));
            body.edges(op).iter().for_each(|&edge| keep(body.edge_args(edge)));
        }
        kept
    }

    #[inline(never)]
    fn define_input(&mut self, value: Value) {
        if let Some(registers) = Registers::of(self.body.ty(value)) {
            self.atoms.define(value, registers, OUTSIDE, 0);
        }
    }

    #[inline(always)]
    fn next_node(&self) -> NodeId {
        self.nodes.len() as NodeId
    }

    #[inline(always)]
    fn open(&self) -> Open {
        let (ops, uses) = (self.ops.len() as u32, self.uses.len() as UseId);
        let node = Node {
            ops: ops..ops,
            unit: Unit::Scalar,
            slots: 0,
            is_load: false,
            blocks: false,
            uses: uses..uses,
            made: [0; 2],
            delay: 0,
        };
        Open { node, flag_uses: 0, is_movable: true, may_access_memory: false }
    }

    #[inline(always)]
    fn add_instruction(&mut self, open: &mut Open, op: Op, row: gcn::isa::Op) {
        let (chip, info, latency) = (self.chip, row.info(), self.chip.latency(row) as u8);
        self.add_op(open, op, |result| delay(chip, info, latency, result));
        open.is_movable &= Implicit::SCC.contains(info.writes) & (info.hazard != HazardClass::SetRegister);
        open.may_access_memory |= !info.effects.is_empty();
        let node = &mut open.node;
        node.unit = info.unit();
        node.slots = node.slots.saturating_add(if node.unit == Unit::Vector { latency } else { 1 });
        node.is_load = !info.counters.is_empty() && !info.destinations().is_empty();
        node.blocks |= info.effects.contains(Effects::OTHER);
    }

    /// Adds an op with its results.
    #[inline(always)]
    fn add_op(&mut self, open: &mut Open, op: Op, delay_of: impl Fn(Registers) -> u8) {
        let (body, id) = (self.body, self.next_node());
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
            self.atoms.define(result, registers, id, delay_of(registers));
            // Selection names no register but m0. Written by hand, an op may set exec or another that its neighbours read.
            if registers.at.is_some() {
                std::hint::cold_path();
                open.is_movable &= ty == gcn::M0;
                open.may_access_memory = true;
            }
        }
    }

    /// Ends a node, with all that it waits for.
    #[inline(always)]
    fn close(&mut self, Open { mut node, may_access_memory, .. }: Open) {
        let user = User { node: self.next_node(), first_use: node.uses.start };
        if may_access_memory {
            self.order_accesses(node.ops.start as usize, user);
        }
        for &op in &self.ops[node.ops.start as usize..] {
            for &value in self.body.operands(op) {
                self.atoms.read(value, |id, cell| user.add_use(&mut self.uses, id, cell));
            }
        }
        (node.ops.end, node.uses.end) = (self.ops.len() as u32, self.uses.len() as UseId);
        self.nodes.push(node);
    }

    #[inline(never)]
    fn order_accesses(&mut self, first_op: usize, user: User) {
        for access in self.ops[first_op..].iter().filter_map(|&op| Access::of(self.body, op)) {
            let (done, cells) = (self.atoms.next_cell(), &mut self.atoms.cells);
            cells.push(Cell::new(Bank::Order, user.node, 0));
            self.memory.add(access, done, |id| user.add_use(&mut self.uses, id, &mut cells[id as usize]));
        }
    }
}

/// The node whose uses are being listed.
#[derive(Clone, Copy)]
struct User {
    node: NodeId,
    first_use: UseId,
}

impl User {
    /// A node uses a cell once at most, and never waits for itself.
    #[inline(always)]
    fn add_use(self, uses: &mut Vec<Use>, id: CellId, cell: &mut Cell) {
        if cell.last_use < self.first_use && cell.node != self.node {
            let earlier = std::mem::replace(&mut cell.last_use, uses.len() as UseId);
            uses.push(Use { cell: id, user: self.node, earlier });
        }
    }
}

#[inline(always)]
fn delay(chip: &Chip, info: &Info, latency: u8, result: Registers) -> u8 {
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
