//! The flow of a `cfg.func`, a `dag.func` or a `machine.func`.

use std::ops::Range;

use waveloom_cfg::Uniformity;
use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Context, Op, Traits, Type, Unit, Value};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::gcn::{self, isa};
use waveloom_dialects::machine::{self, Registers};
use waveloom_dialects::{arith, dag, ptx};

use super::{Bank, Cell, CellId, Flow, Kind, Site, Step};

/// Special registers, such as vcc and exec, have numbers from this one on. They are counted apart.
const FIRST_SPECIAL: u32 = isa::Chip::GFX942.sgprs;

/// The widest value that can be compiled: 1,024 lanes of 128 bits. A wider one gets no cells, since it will be refused.
const MAX_WORDS: u64 = 4096;

struct Reader<'a> {
    context: &'a Context,
    body: &'a Body,
    vendor: Vendor,
    /// Before selection for AMDGPU, it tells which values will be scalar.
    uniformity: Option<Uniformity>,
    flow: Flow,
    /// By value, into `parts`.
    spans: Vec<Range<usize>>,
    /// `None` for a register with nothing in it.
    parts: Vec<Option<CellId>>,
    /// By value, whether it is made of the cells of other values' lanes.
    is_regrouped: Vec<bool>,
}

/// Whether an op only names something, and so takes no register of its own.
pub(crate) fn is_name(context: &Context, body: &Body, op: Op) -> bool {
    let opcode = body.opcode(op);
    context.traits(opcode).contains(Traits::CONSTANT)
        || matches!(opcode, cfg::UNDEF | cfg::POISON | ptx::UNDEF)
        || matches!(opcode, machine::UNDEF | machine::REG | machine::IMM | machine::OFF)
}

fn is_renaming(body: &Body, op: Op) -> bool {
    match body.opcode(op) {
        machine::COPY | machine::COMBINE | machine::SPLIT => true,
        // ptxas leaves out a move between two types of one width.
        ptx::MOV => {
            body.defining_op(body.operands(op)[0]).is_none_or(|source| body.opcode(source) != ptx::IMM)
        }
        _ => false,
    }
}

/// Whether an op does work of its own.
pub(crate) fn is_instruction(context: &Context, body: &Body, op: Op) -> bool {
    let is_order = matches!(body.opcode(op), dag::ENTRY | dag::JOIN | dag::ROOT | machine::ORDER);
    !(is_order || body.opcode(op) == machine::LIVE_IN || is_name(context, body, op) || is_renaming(body, op))
}

impl Flow {
    /// Before selection, a value takes a register for each 32 bits.
    pub fn of_function(context: &Context, function: &Unit, vendor: Vendor) -> Flow {
        let (body, flow) = (&function.body, Flow::over(&function.body));
        let is_selected = function.opcode == machine::FUNC
            || body.ops_in(Body::ROOT).any(|op| body.opcode(op).dialect() == machine::TAG);
        let uniformity =
            (vendor == Vendor::Amd && !is_selected).then(|| Uniformity::new(context, function, &flow.cycles));
        let (spans, is_regrouped) = (vec![0..0; body.value_count()], vec![false; body.value_count()]);
        let mut reader =
            Reader { context, body, vendor, uniformity, flow, spans, parts: Vec::new(), is_regrouped };
        reader.name_values();
        reader.add_steps();
        Flow { is_banked_by_uniformity: reader.uniformity.is_some(), ..reader.flow }
    }
}

impl Reader<'_> {
    fn room_for(&self, value: Value) -> (Bank, u32) {
        let ty = self.body.ty(value);
        if let Some(registers) = Registers::of(ty) {
            return match registers.file().is_per_lane() {
                true => (Bank::Vector, registers.size),
                false if registers.at >= Some(FIRST_SPECIAL) => (Bank::Scalar, 0),
                false => (Bank::Scalar, registers.size),
            };
        }
        let has_bits = cfg::without_pointers(ty).element().is_number();
        let words = if has_bits { cfg::bit_size(ty).div_ceil(32) } else { 0 };
        let words = if words <= MAX_WORDS { words as u32 } else { 0 };
        match &self.uniformity {
            Some(uniformity) if !uniformity.is_divergent(value) => (Bank::Scalar, words),
            Some(_) if ty.element() == Type::I1 => (Bank::Scalar, gcn::MASK_SIZE * ty.lanes()),
            // Predicates have a file of their own, and instructions read arguments where they lie.
            _ if ty.element() == Type::I1 || self.vendor == Vendor::Nvidia && self.is_argument(value) => {
                (Bank::Vector, 0)
            }
            _ => (Bank::Vector, words),
        }
    }

    fn is_argument(&self, value: Value) -> bool {
        let body = self.body;
        match body.defining_op(value) {
            Some(op) => matches!(body.opcode(op), ptx::LD_PARAM | dag::ARGUMENT),
            None => body.defining_block(value) == body.entry(),
        }
    }

    fn new_cell(&mut self, value: Value) -> CellId {
        let cell = Cell { bank: self.room_for(value).0, written_at: None, loc: self.body.value_loc(value) };
        self.flow.cells.push(cell);
        self.flow.cells.len() as CellId - 1
    }

    fn define(&mut self, value: Value) {
        let start = self.parts.len();
        for _ in 0..self.room_for(value).1 {
            let cell = self.new_cell(value);
            self.parts.push(Some(cell));
        }
        self.spans[value.index()] = start..self.parts.len();
    }

    /// Definitions come first, since neither a graph nor a layout need have them before their uses.
    fn name_values(&mut self) {
        let (context, body) = (self.context, self.body);
        for &block in body.blocks(Body::ROOT) {
            let defines = |&op: &Op| !is_name(context, body, op) && !is_renaming(body, op);
            body.args(block).iter().for_each(|&value| self.define(value));
            for op in body.ops(block).filter(defines) {
                match self.regrouped(op) {
                    Some(parts) => {
                        let (result, start) = (body.result(op, 0).index(), self.parts.len());
                        self.parts.extend(parts);
                        (self.spans[result], self.is_regrouped[result]) = (start..self.parts.len(), true);
                    }
                    None => body.results(op).for_each(|value| self.define(value)),
                }
            }
        }
    }

    /// The parts of an op's result, if it only picks fixed lanes of whole registers from values that are named already.
    /// Vectors are split into their lanes, so such an op needs no register, and a lane that nothing reads has none.
    fn regrouped(&self, op: Op) -> Option<Vec<Option<CellId>>> {
        let (context, body, opcode) = (self.context, self.body, self.body.opcode(op));
        if !matches!(opcode, cfg::EXTRACT | cfg::INSERT | cfg::SHUFFLE) {
            return None;
        }
        let (operands, ty) = (body.operands(op), body.ty(body.result(op, 0)));
        let is_named = |&value: &Value| {
            self.spans[value.index()].len() == self.room_for(value).1 as usize
                || body.defining_op(value).is_some_and(|op| is_name(context, body, op))
        };
        let bits = cfg::bit_size(ty) as usize / ty.lanes() as usize;
        if !bits.is_multiple_of(32)
            || self.room_for(body.result(op, 0)).1 == 0
            || !operands.iter().all(is_named)
        {
            return None;
        }
        let (words, lanes) = (bits / 32, u64::from(body.ty(operands[0]).lanes()));
        let index = |at: usize| {
            arith::as_scalar(body, operands[at]).map(|it| it.bits as u64).filter(|&it| it < lanes)
        };
        // Each is an operand, and a lane of it.
        let picks: Vec<(u64, u64)> = match opcode {
            cfg::EXTRACT => vec![(0, index(1)?)],
            cfg::INSERT => {
                let at = index(2)?;
                (0..lanes).map(|lane| if lane == at { (1, 0) } else { (0, lane) }).collect()
            }
            _ => body.attrs(op).ints(context, "mask")?.iter().map(|it| (it / lanes, it % lanes)).collect(),
        };
        let part = |operand: u64, at: usize| {
            *self.parts[self.spans[operands.get(operand as usize)?.index()].clone()].get(at)?
        };
        let places = picks
            .into_iter()
            .flat_map(|(operand, lane)| (0..words).map(move |word| (operand, lane as usize * words + word)));
        Some(places.map(|(operand, at)| part(operand, at)).collect())
    }

    /// What is in each register of a value, and the register's number once it has one.
    fn registers(&self, value: Value) -> impl Iterator<Item = (Option<CellId>, Option<u32>)> + '_ {
        let at = Registers::of(self.body.ty(value)).and_then(|registers| registers.at);
        let parts = &self.parts[self.spans[value.index()].clone()];
        (0..self.room_for(value).1)
            .map(move |part| (parts.get(part as usize).copied().flatten(), at.map(|at| at + part)))
    }

    fn cells_of(&self, values: impl Iterator<Item = Value>, cells: &mut Vec<CellId>) {
        cells.extend(values.flat_map(|value| &self.parts[self.spans[value.index()].clone()]).flatten());
    }

    /// A part stays the same cell unless it changes its register.
    fn rename(&mut self, op: Op, reads: &mut Vec<CellId>, writes: &mut Vec<CellId>) {
        let body = self.body;
        let sources: Vec<_> = body.operands(op).iter().flat_map(|&source| self.registers(source)).collect();
        let mut sources = sources.into_iter();
        for result in body.results(op) {
            let (start, places) = (self.parts.len(), self.registers(result).collect::<Vec<_>>());
            for (_, to) in places {
                let (mut cell, from) = sources.next().unwrap_or_default();
                if let Some(source) = cell.filter(|_| from.zip(to).is_some_and(|(from, to)| from != to)) {
                    let copy = self.new_cell(result);
                    self.flow.copies.push((copy, source));
                    reads.push(source);
                    writes.push(copy);
                    cell = Some(copy);
                }
                self.parts.push(cell);
            }
            self.spans[result.index()] = start..self.parts.len();
        }
    }

    fn add_steps(&mut self) {
        let (context, body) = (self.context, self.body);
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for (position, &block) in body.blocks(Body::ROOT).iter().enumerate() {
            let Some(first) = body.first_op(block) else { continue };
            let inputs = body.ops(block).filter(|&op| body.opcode(op) == machine::LIVE_IN);
            let arguments = body.args(block).iter().copied().chain(inputs.map(|op| body.result(op, 0)));
            self.cells_of(arguments, &mut writes);
            self.add_step(Kind::Entry, position, first, &mut reads, &mut writes);
            for op in body.ops(block) {
                if is_renaming(body, op) {
                    self.rename(op, &mut reads, &mut writes);
                    if !writes.is_empty() {
                        self.add_step(Kind::Move, position, op, &mut reads, &mut writes);
                    }
                } else if is_instruction(context, body, op)
                    && !body.results(op).any(|it| self.is_regrouped[it.index()])
                {
                    self.cells_of(body.all_operands(op), &mut reads);
                    self.cells_of(body.results(op), &mut writes);
                    self.follow_edges(op);
                    let kind =
                        if writes_early(body, op) { Kind::EarlyInstruction } else { Kind::Instruction };
                    self.add_step(kind, position, op, &mut reads, &mut writes);
                }
            }
        }
    }

    fn follow_edges(&mut self, op: Op) {
        let body = self.body;
        for &edge in body.edges(op) {
            for (&to, &from) in body.args(body.edge_target(edge)).iter().zip(body.edge_args(edge)) {
                let [to, from] = [to, from].map(|value| &self.parts[self.spans[value.index()].clone()]);
                self.flow.copies.extend(to.iter().zip(from).filter_map(|(&to, &from)| to.zip(from)));
            }
        }
    }

    fn add_step(
        &mut self,
        kind: Kind,
        block: usize,
        op: Op,
        reads: &mut Vec<CellId>,
        writes: &mut Vec<CellId>,
    ) {
        let index = self.flow.steps.len();
        writes.iter().for_each(|&cell| self.flow.cells[cell as usize].written_at = Some(index));
        let step = Step::new(kind, block, self.body.opcode(op), Site::Op(op), self.body.loc(op));
        self.flow.push(step, reads, writes);
        reads.clear();
        writes.clear();
    }
}

/// A matrix instruction does too, but its sum stays in place.
fn writes_early(body: &Body, op: Op) -> bool {
    gcn::row(body.opcode(op)).is_some_and(|row| row.info().early_clobber && row.info().shape.is_none())
}
