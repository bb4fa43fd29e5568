//! A kernel reduced to what it reads and writes, register by register, and where each register is live.
//!
//! IR at any level (`ir`) and decoded instructions (`code`) both come to this, so one count of pressure serves all.
//! Unlike the compiler's own liveness, it does not need SSA form.

mod code;
mod ir;
mod liveness;

use std::ops::Range;

pub(crate) use code::{Code, is_scratch_access};
pub(crate) use ir::{is_instruction, is_name};
pub(crate) use liveness::Liveness;
use waveloom_core::analysis::{BlockOrder, Cycles};
use waveloom_core::entity::EntityRef;
use waveloom_core::{Block, Body, Context, Loc, Op, Opcode, Traits};

/// An index into [`Flow::cells`].
pub(crate) type CellId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    /// Accumulation registers too.
    Vector,
    Scalar,
}

/// One register's worth of a value; in decoded code, one register.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub bank: Bank,
    /// The one step that writes it, if there is only one.
    pub written_at: Option<usize>,
    /// That of its value, which for a block's argument is not its step's.
    pub loc: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Instruction,
    /// It writes its results before it has read its operands.
    EarlyInstruction,
    /// It copies, as [`Flow::copies`] says.
    Move,
    /// The start of a block, where its arguments or the kernel's inputs are written.
    Entry,
}

pub(crate) struct Step {
    pub kind: Kind,
    /// The position of its block.
    pub block: usize,
    pub loc: Loc,
    pub opcode: Opcode,
    pub site: Site,
    reads: Range<usize>,
    writes: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Site {
    Op(Op),
    /// In bytes from the start of the kernel.
    Offset(u32),
}

pub(crate) struct FlowBlock {
    pub block: Block,
    /// The first is its [`Kind::Entry`].
    pub steps: Range<usize>,
    pub predecessors: Vec<usize>,
    pub successors: Vec<usize>,
}

pub(crate) struct Flow {
    pub cells: Vec<Cell>,
    pub steps: Vec<Step>,
    /// In layout order.
    pub blocks: Vec<FlowBlock>,
    pub cycles: Cycles,
    /// Each cell that a move or an edge fills, with the cell that it is filled from.
    pub copies: Vec<(CellId, CellId)>,
    /// Whether a scalar cell is one that is uniform, and may yet be given a vector register.
    pub is_banked_by_uniformity: bool,
    order: BlockOrder,
    pool: Vec<CellId>,
}

impl Flow {
    /// The blocks of a body, with no steps yet.
    fn over(body: &Body) -> Flow {
        let order = BlockOrder::layout(body, Body::ROOT);
        let position = |block| order.position(block).map(|position| position as usize);
        let blocks = order.iter().map(|&block| FlowBlock {
            block,
            steps: 0..0,
            predecessors: body.predecessors(block).filter_map(position).collect(),
            successors: body.successors(block).filter_map(position).collect(),
        });
        let (blocks, cycles) = (blocks.collect(), Cycles::new(body, Body::ROOT));
        Flow {
            cells: Vec::new(),
            steps: Vec::new(),
            blocks,
            cycles,
            copies: Vec::new(),
            is_banked_by_uniformity: false,
            order,
            pool: Vec::new(),
        }
    }

    /// Adds a step to the end of a block. Blocks are filled in order.
    fn push(&mut self, mut step: Step, reads: &[CellId], writes: &[CellId]) {
        for (range, cells) in [(&mut step.reads, reads), (&mut step.writes, writes)] {
            *range = self.pool.len()..self.pool.len() + cells.len();
            self.pool.extend(cells);
        }
        let (steps, index) = (&mut self.blocks[step.block].steps, self.steps.len());
        *steps = if step.kind == Kind::Entry { index } else { steps.start }..index + 1;
        self.steps.push(step);
    }

    pub fn reads(&self, step: &Step) -> &[CellId] {
        &self.pool[step.reads.clone()]
    }

    pub fn writes(&self, step: &Step) -> &[CellId] {
        &self.pool[step.writes.clone()]
    }

    pub fn position(&self, block: Block) -> usize {
        self.order.position(block).expect("the block is one of the flow's") as usize
    }

    /// The number of loops around a step.
    pub fn depth(&self, step: usize) -> u32 {
        self.cycles.depth(self.blocks[self.steps[step].block].block)
    }

    /// The step of each op that has one, by handle.
    pub fn steps_by_op(&self, body: &Body) -> Vec<Option<usize>> {
        let mut steps = vec![None; body.op_count()];
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| step.kind != Kind::Entry) {
            if let Site::Op(op) = step.site {
                steps[op.index()] = Some(index);
            }
        }
        steps
    }
}

impl Step {
    fn new(kind: Kind, block: usize, opcode: Opcode, site: Site, loc: Loc) -> Step {
        Step { kind, block, loc, opcode, site, reads: 0..0, writes: 0..0 }
    }

    pub fn accesses_memory(&self, context: &Context) -> bool {
        self.is_instruction()
            && context.traits(self.opcode).intersects(Traits::READS_MEMORY | Traits::WRITES_MEMORY)
    }

    pub fn is_instruction(&self) -> bool {
        matches!(self.kind, Kind::Instruction | Kind::EarlyInstruction)
    }
}
