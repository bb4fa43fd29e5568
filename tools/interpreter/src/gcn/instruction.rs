//! A `gcn` op as an instruction on the hardware's registers, with what must happen around it.

use std::cell::OnceCell;

use waveloom_core::{Body, Op, Value};
use waveloom_dialects::dag;
use waveloom_dialects::gcn::isa::{self, Chip, Effects, Encoding, Illegal, Inst, Operand, OperandInfo, Slot};
use waveloom_dialects::gcn::{self, MASK_SIZE};
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_sim::stepping::{Flow, Memories, Prepared, SCALARS, Setup, Stop, Wave};

use super::storage::{Cell, Home, Move, Source, Storage};

pub(super) struct Instruction {
    inst: Inst,
    /// Most runs reach only some of the code.
    prepared: OnceCell<Prepared>,
    /// Each allocated register that it reads, and the witness of that.
    reads: Vec<(Cell, Cell)>,
    /// Gives a result that has no registers yet the old value that it keeps part of.
    before: Vec<Move>,
    /// The hardware's registers that it borrows, and the spare ones that they stand for.
    window: Vec<(Cell, Cell)>,
    /// Brings the witnesses of its results up to date.
    after: Vec<Move>,
}

/// Lends registers of the hardware that an instruction does not name.
struct Window {
    taken: Vec<Cell>,
    lent: Vec<(Cell, Cell)>,
}

impl Window {
    /// The first of the registers in which the instruction finds a value.
    fn show(&mut self, home: Home, is_glue: bool) -> Cell {
        let (None, Some(own)) = (home.placed, home.own) else {
            return home.placed.expect("a value without registers of its own names the hardware's");
        };
        if let Some(&(lent, _)) = self.lent.iter().find(|&&(_, spare)| spare == own) {
            return lent;
        }
        let starts =
            (0..).step_by(MASK_SIZE as usize).map(|number| Cell::of_hardware(home.class.file(), number));
        let mut free = starts.filter(|first| first.run(home.size).all(|cell| !self.taken.contains(&cell)));
        let first = if is_glue { Cell::FLAG } else { free.next().expect("an instruction has few operands") };
        self.taken.extend(first.run(home.size));
        self.lent.extend(first.run(home.size).zip(own.run(home.size)));
        first
    }
}

impl Instruction {
    /// An error says why the chip has no such instruction.
    pub fn new(
        body: &Body,
        op: Op,
        row: isa::Op,
        chip: &Chip,
        storage: &mut Storage,
    ) -> Result<Self, String> {
        let (info, operands) = (row.info(), body.operands(op));
        if info.effects.contains(Effects::BRANCH) {
            return Err("a branch must be written as a 'machine' terminator".into());
        }
        let mut inst = gcn::without_operands(row, body.props(op));
        let results: Vec<Value> = body.results(op).collect();
        let homes = operands.iter().chain(&results).filter_map(|&value| storage.home(value));
        let homes: Vec<Home> = homes.collect();
        let taken =
            homes.iter().flat_map(|home| home.placed.into_iter().flat_map(|first| first.run(home.size)));
        let mut window = Window { taken: taken.collect(), lent: Vec::new() };
        let (mut reads, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());

        let is_glue = |value| body.ty(value) == dag::GLUE_TYPE;
        for (index, &operand) in operands.iter().enumerate() {
            let (position, home) = (info.sources().get(index), storage.home(operand));
            if let Some(Home { placed: Some(placed), own: Some(own), size, .. }) = home {
                reads.extend(placed.run(size).zip(own.run(size)));
            }
            let kept_in = match position {
                Some(&OperandInfo { slot: Slot::Tied(result), .. }) => Some(usize::from(result)),
                None if inst.encoding == Encoding::Dpp && index == info.sources().len() => Some(0),
                _ => None,
            };
            let shown = match (kept_in.and_then(|result| storage.home(results[result])), home) {
                (Some(result @ Home { placed: None, own: Some(own), size, .. }), _) => {
                    let parts = own.run(size).zip(storage.parts(operand, size));
                    before.extend(parts.map(|(to, part)| Move { from: part.value, to, is_whole: true }));
                    window.show(result, false).operand()
                }
                (Some(result), Some(old)) if result.placed != old.placed => {
                    return Err(Illegal::Tied(info.destinations().len() + index).to_string());
                }
                (_, Some(home)) => window.show(home, is_glue(operand)).operand(),
                (_, None) => {
                    position.and_then(|it| gcn::operand(body, operand, it.ty)).unwrap_or(Operand::Off)
                }
            };
            if position.is_some() {
                inst.sources[index] = shown;
            }
        }
        for (index, &result) in results.iter().enumerate() {
            let Some(home) = storage.home(result) else { continue };
            if let (Some(placed), Some(own)) = (home.placed, home.own) {
                after.extend(
                    placed.run(home.size).zip(own.run(home.size)).map(|(from, to)| Move::new(from, to)),
                );
            }
            match home.own {
                // An instruction may read one flag and write another, and there is only one to lend.
                Some(own) if is_glue(result) && window.taken.contains(&Cell::FLAG) => {
                    let at = window.lent.iter().position(|&(lent, _)| lent == Cell::FLAG);
                    before
                        .extend(at.map(|at| Move::new(std::mem::replace(&mut window.lent[at].1, own), own)));
                }
                _ if index < info.destinations().len() => {
                    inst.destinations[index] = window.show(home, false).operand();
                }
                _ => _ = window.show(home, is_glue(result)),
            }
        }

        check(&inst, chip, window.lent.is_empty()).map_err(|illegal| illegal.to_string())?;
        Ok(Instruction { inst, prepared: OnceCell::new(), reads, before, window: window.lent, after })
    }

    pub fn execute(&self, wave: &mut Wave, setup: &Setup, memories: &mut Memories) -> Result<Flow, Stop> {
        let exec = wave.exec();
        for &(register, witness) in &self.reads {
            check_witness(wave, register, witness)?;
        }
        let prepared = match self.prepared.get() {
            Some(prepared) => prepared,
            None => setup.prepare(&self.inst).map(|prepared| self.prepared.get_or_init(|| prepared))?,
        };
        self.before.iter().for_each(|step| step.make(wave, exec));
        self.window.iter().for_each(|&(lent, spare)| lent.swap(spare, wave));
        let flow = wave.execute(prepared, memories).map_err(|stop| self.in_terms_of_the_op(stop))?;
        self.window.iter().for_each(|&(lent, spare)| lent.swap(spare, wave));
        self.after.iter().for_each(|step| step.make(wave, exec));
        Ok(flow)
    }

    /// The simulator names the register that holds an undefined address, which may be one that is only borrowed.
    fn in_terms_of_the_op(&self, stop: Stop) -> Stop {
        let name = self.inst.op.name();
        let message = match self.inst.info().effects.intersects(Effects::LOAD | Effects::STORE) {
            true if stop.is_undefined => {
                format!("the address of 'gcn.{name}' depends on what was never written")
            }
            _ => format!("in 'gcn.{name}': {}", stop.message),
        };
        Stop { message, ..stop }
    }
}

/// Until all its registers are known, only some of an instruction's limits can be checked.
fn check(inst: &Inst, chip: &Chip, is_allocated: bool) -> Result<(), Illegal> {
    if is_allocated {
        inst.shrink(chip).check(chip)
    } else if !chip.has(inst.op) {
        Err(Illegal::Chip(chip.name))
    } else if !isa::sources_fit(inst.op, &inst.sources[..inst.info().sources().len()]) {
        Err(Illegal::ConstantBus)
    } else {
        Ok(())
    }
}

/// Faults if a register no longer holds the value that it was given.
pub(super) fn check_witness(wave: &Wave, register: Cell, witness: Cell) -> Result<(), Stop> {
    let lane = match (register, witness) {
        (Cell::Vector(register), Cell::Vector(witness)) => {
            wave.differing_lane(register, witness, wave.exec()).map(Some)
        }
        _ => {
            let [found, wanted] = [register, witness].map(|cell| Source::Cell(cell).word(wave));
            (wanted.undefined == 0 && found.bits != wanted.bits).then_some(None)
        }
    };
    let message = || format!("{register} was overwritten between the definition of its value and this use");
    lane.map_or(Ok(()), |lane| {
        Err(Stop { message: message(), lane, is_undefined: false, lacks_memory: false })
    })
}

/// Whether a value's type names only registers that a wave has. An instruction may also read the scalar operands that
/// are numbered after those.
pub(super) fn has_real_registers(body: &Body, value: Value) -> bool {
    let Some(Registers { class, size, at: Some(at) }) = Registers::of(body.ty(value)) else { return true };
    let is_operand = || {
        body.defining_op(value).is_some_and(|op| body.opcode(op) == machine::REG)
            && body.users(value).all(|user| gcn::row(body.opcode(user)).is_some())
    };
    at + size <= SCALARS as u32
        || at + size <= 1 << u8::BITS && (class.file() != File::Scalar || is_operand())
}
