//! The flow of a kernel's bytes, in which each register is a cell.

use waveloom_core::{Body, Cursor, Loc, Node};
use waveloom_dialects::gcn::isa::{self, Chip, Effects, Field, Format, Inst, Register, RegisterFile, decode};
use waveloom_dialects::{gcn, machine};

use super::{Bank, Cell, CellId, Flow, Kind, Site, Step};

/// Each file has room for a tuple that starts at its last register.
const FILE_SIZE: u32 = 256 + 32;
const FILES: [RegisterFile; 3] = [RegisterFile::Scalar, RegisterFile::Vector, RegisterFile::Accumulation];

/// The vector registers that the hardware may fill with work-item ids, and the scalar ones that it may fill.
const INPUTS: [Register; 2] = [
    Register { file: RegisterFile::Vector, first: 0, dwords: 3 },
    Register { file: RegisterFile::Scalar, first: 0, dwords: 21 },
];

/// `dst_unused` for an SDWA instruction that keeps the rest of its destination.
const PRESERVE: i32 = 2;

pub(crate) struct Code {
    pub chip: &'static Chip,
    /// Each with its offset, as far as they can be decoded.
    pub instructions: Vec<(u32, Inst)>,
    /// The offset at which decoding stopped, if it did.
    pub undecoded: Option<u32>,
    /// Only blocks and their edges, for the analyses of control flow.
    pub graph: Body,
    /// The first instruction of each block.
    starts: Vec<usize>,
}

pub(crate) fn is_scratch_access(inst: &Inst, chip: &Chip) -> bool {
    // Where scratch memory is a buffer, the calling convention has its descriptor in the first registers.
    let is_buffer =
        inst.info().format == Format::Mubuf && inst.source(isa::Slot::Base) == isa::Operand::Sgpr(0);
    inst.info().format == Format::Scratch || is_buffer && !chip.architected_scratch
}

impl Code {
    pub fn decode(bytes: &[u8], chip: &'static Chip) -> Code {
        let (mut instructions, mut offset) = (Vec::new(), 0);
        while let Ok(inst) = decode(&bytes[offset as usize..], chip) {
            instructions.push((offset, inst));
            offset += inst.size();
        }
        let undecoded = ((offset as usize) < bytes.len()).then_some(offset);
        let mut code = Code { chip, instructions, undecoded, graph: Body::new(), starts: Vec::new() };
        code.find_blocks();
        code
    }

    /// The instruction that a branch leads to.
    pub fn target(&self, index: usize) -> Option<usize> {
        let (offset, inst) = &self.instructions[index];
        let is_direct = inst.info().effects.contains(Effects::BRANCH) && inst.info().format == Format::Sopp;
        let target = (offset + inst.size()).checked_add_signed(4 * inst.simm16()).filter(|_| is_direct)?;
        self.index_at(target)
    }

    pub fn index_at(&self, offset: u32) -> Option<usize> {
        self.instructions.binary_search_by_key(&offset, |&(offset, _)| offset).ok()
    }

    fn falls_through(&self, index: usize) -> bool {
        !self.instructions[index].1.info().effects.contains(Effects::NO_FALL_THROUGH)
    }

    /// `None` unless it is a conditional branch; then whether it asks if any lane is active.
    pub fn is_divergent_branch(&self, index: usize) -> Option<bool> {
        let tests_exec =
            matches!(self.instructions[index].1.op, isa::Op::SCbranchExecz | isa::Op::SCbranchExecnz);
        self.target(index).filter(|_| self.falls_through(index)).map(|_| tests_exec)
    }

    /// Whether it calls or jumps to an address in a register.
    pub fn has_indirect_branch(&self) -> bool {
        let is_indirect = |inst: &Inst| matches!(inst.op, isa::Op::SSwappcB64 | isa::Op::SSetpcB64);
        self.instructions.iter().any(|(_, inst)| is_indirect(inst))
    }

    /// One more than the highest register of a file that the code names.
    pub fn registers(&self, file: RegisterFile) -> u32 {
        let named =
            self.instructions.iter().flat_map(|(_, it)| it.read_registers().chain(it.written_registers()));
        named.filter(|register| register.file == file).map(Register::end).max().unwrap_or(0)
    }

    fn find_blocks(&mut self) {
        let count = self.instructions.len();
        let mut starts = vec![0];
        for index in 0..count {
            let target = self.target(index);
            starts.extend(
                target
                    .into_iter()
                    .chain((target.is_some() || !self.falls_through(index)).then_some(index + 1)),
            );
        }
        starts.retain(|&start| start < count);
        starts.sort_unstable();
        starts.dedup();
        self.starts = starts;
        let blocks: Vec<_> = self.starts.iter().map(|_| self.graph.add_block(Body::ROOT)).collect();
        for (position, &block) in blocks.iter().enumerate() {
            let last = self.span(position).end - 1;
            let next = (self.falls_through(last) && last + 1 < count).then_some(last + 1);
            let branch = self.graph.create(Node::new(machine::BR, &[], &[]), Loc::UNKNOWN);
            self.graph.insert(branch, Cursor::End(block));
            for target in next.into_iter().chain(self.target(last)) {
                self.graph.add_edge(
                    branch,
                    blocks[self.starts.partition_point(|&start| start < target)],
                    &[],
                );
            }
        }
    }

    /// The instructions of a block.
    pub fn span(&self, position: usize) -> std::ops::Range<usize> {
        self.starts[position]..self.starts.get(position + 1).copied().unwrap_or(self.instructions.len())
    }

    fn cells(&self, registers: impl Iterator<Item = Register>) -> Vec<CellId> {
        let counted = registers.filter(|it| it.file != RegisterFile::Scalar || it.end() <= self.chip.sgprs);
        let span = |it: Register| (it.first.into()..it.end()).map(move |at| it.file as u32 * FILE_SIZE + at);
        counted.flat_map(span).collect()
    }

    /// `locate` gives the location of an offset.
    pub fn flow(&self, locate: impl Fn(u32) -> Loc) -> Flow {
        let mut flow = Flow::over(&self.graph);
        for file in FILES {
            let bank = if file == RegisterFile::Scalar { Bank::Scalar } else { Bank::Vector };
            flow.cells.extend([Cell { bank, written_at: None, loc: Loc::UNKNOWN }; FILE_SIZE as usize]);
        }
        for position in 0..self.starts.len() {
            let instructions = &self.instructions[self.span(position)];
            let step = |kind, &(offset, inst): &(u32, Inst)| {
                Step::new(kind, position, gcn::opcode(inst.op), Site::Offset(offset), locate(offset))
            };
            let inputs = self.cells(INPUTS.into_iter().filter(|_| position == 0));
            flow.push(step(Kind::Entry, &instructions[0]), &[], &inputs);
            for instruction @ (_, inst) in instructions {
                let kept = inst.written_registers().filter(|_| keeps_old_bits(inst));
                let reads = self.cells(inst.read_registers().chain(kept));
                flow.push(
                    step(Kind::Instruction, instruction),
                    &reads,
                    &self.cells(inst.written_registers()),
                );
            }
        }
        flow
    }
}

/// Whether some lanes or some bytes of the destination stay as they were.
fn keeps_old_bits(inst: &Inst) -> bool {
    match inst.encoding {
        isa::Encoding::Dpp => {
            let is_masked =
                [Field::RowMask, Field::BankMask].iter().any(|&mask| inst.modifiers.get(mask) != 0xf);
            is_masked || !inst.modifiers.has(Field::BoundCtrl)
        }
        isa::Encoding::Sdwa => inst.modifiers.get(Field::DstUnused) == PRESERVE,
        _ => false,
    }
}
