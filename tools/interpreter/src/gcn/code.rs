//! A function as the steps that a wave takes in each block.

use waveloom_core::analysis::{BlockOrder, Cycles};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Body, Context, Diagnostic, Edge, Loc, Op, Unit, Value};
use waveloom_dialects::machine::{self, Class};
use waveloom_dialects::{dag, gcn};
use waveloom_sim::stepping::Setup;

use super::instruction::{Instruction, has_real_registers};
use super::storage::{Cell, Home, Move, Part, Source, Storage};
use crate::Failure;
use crate::decoder::Linkage;
use crate::graph_order::GraphOrder;

/// The most vector registers of a wave, spare ones included. Each takes 520 bytes.
const MAX_VECTORS: usize = 1 << 18;

pub(super) struct Code {
    /// In the order of the layout.
    pub blocks: Vec<Vec<(Step, Loc)>>,
    pub is_wave_form: bool,
    /// The registers that a wave needs.
    pub scalars: usize,
    pub vectors: usize,
}

pub(super) enum Step {
    Instruction(Box<Instruction>),
    Moves(Vec<Move>),
    Jump(Way),
    /// The ways are for true and for false.
    Branch(Condition, Box<[Way; 2]>),
    Return,
}

pub(super) enum Condition {
    Flag(Home),
    /// The two halves of a bit for each lane.
    Lanes([Source; 2]),
    AnyActive,
}

/// An edge.
pub(super) struct Way {
    pub block: usize,
    /// When the wave comes for the lanes that take it, if it has others to run. Lanes that go round a cycle wait
    /// until those of this iteration, and of the cycles inside, have run its last block.
    pub turn: (u32, u32),
    /// Each lane assigns its own vector arguments at once.
    pub vectors: Vec<Move>,
    pub scalars: Vec<Delivery>,
}

/// One register of a scalar argument. It is held until the wave gets to the block, since other lanes may run first.
pub(super) struct Delivery {
    pub from: Source,
    pub held: usize,
    /// Which half of the lanes it has a bit for, if it is part of a mask.
    pub half: Option<u32>,
}

struct Builder<'b, 'c> {
    context: &'b Context,
    body: &'b Body,
    setup: &'b Setup,
    linkage: &'b mut Linkage<'c>,
    cycles: Cycles,
    storage: Storage<'b>,
    /// Where each scalar argument is held.
    held: SecondaryMap<Value, Option<Cell>>,
}

impl Code {
    pub fn new(
        context: &Context,
        kernel: &Unit,
        setup: &Setup,
        linkage: &mut Linkage,
    ) -> Result<Code, Failure> {
        let (body, mut order) = (&kernel.body, GraphOrder::default());
        let cycles = Cycles::of_order(body, BlockOrder::layout(body, Body::ROOT));
        let (storage, held) = (Storage::new(body), SecondaryMap::new());
        let mut builder = Builder { context, body, setup, linkage, cycles, storage, held };
        let mut blocks = Vec::new();
        for &block in body.blocks(Body::ROOT) {
            let mut steps = vec![(builder.arrival(block, kernel.loc)?, kernel.loc)];
            for op in order.of(context, kernel, block).map_err(Failure::CannotRun)? {
                steps.extend(builder.step(op)?.map(|step| (step, body.loc(op))));
            }
            blocks.push(steps);
        }
        let Storage { scalars, vectors, .. } = builder.storage;
        if vectors > MAX_VECTORS {
            let message = format!("the interpreter has room for {MAX_VECTORS} vector registers in each wave");
            return Err(Failure::CannotRun(Diagnostic::error(kernel.loc, message)));
        }
        Ok(Code {
            blocks,
            is_wave_form: kernel.attrs.has(context, machine::attrs::WAVE_FORM),
            scalars,
            vectors,
        })
    }
}

impl Builder<'_, '_> {
    fn check_registers(&self, mut values: impl Iterator<Item = Value>, loc: Loc) -> Result<(), Failure> {
        match values.find(|&value| !has_real_registers(self.body, value)) {
            Some(value) => {
                let ty = self.context.display(self.body.ty(value));
                Err(Failure::Fault(Diagnostic::error(loc, format!("a wave has no registers '{ty}'"))))
            }
            None => Ok(()),
        }
    }

    /// Where an argument is held and then kept, if it is a scalar one.
    fn scalar_argument(&mut self, argument: Value) -> Option<(Cell, Home)> {
        let home = self.storage.home(argument).filter(|home| !home.class.file().is_per_lane())?;
        Some((*self.held[argument].get_or_insert_with(|| self.storage.spare(false, home.size)), home))
    }

    /// A block starts by taking its scalar arguments.
    fn arrival(&mut self, block: Block, loc: Loc) -> Result<Step, Failure> {
        let (arguments, mut moves) = (self.body.args(block), Vec::new());
        self.check_registers(arguments.iter().copied(), loc)?;
        for &argument in arguments {
            if let Some((held, Home { own: Some(own), size, .. })) = self.scalar_argument(argument) {
                moves.extend(held.run(size).zip(own.run(size)).map(|(from, to)| Move::new(from, to)));
            }
        }
        Ok(Step::Moves(moves))
    }

    /// An argument has the type of what is passed, so an edge moves nothing among the hardware's registers.
    fn way(&mut self, edge: Edge) -> Way {
        let (body, target) = (self.body, self.body.edge_target(edge));
        let (mut vectors, mut scalars) = (Vec::new(), Vec::new());
        for (&passed, &argument) in body.edge_args(edge).iter().zip(body.args(target)) {
            let Some(Home { own: Some(own), size, class, .. }) = self.storage.home(argument) else {
                continue;
            };
            let sources = self.storage.parts(passed, size).into_iter().map(|part| part.witness);
            match self.scalar_argument(argument) {
                Some((Cell::Scalar(held), _)) => {
                    scalars.extend((0..).zip(sources).map(|(word, from)| Delivery {
                        from,
                        held: held + word as usize,
                        half: (class == Class::Mask).then_some(word),
                    }))
                }
                _ => vectors.extend(sources.zip(own.run(size)).map(|(from, to)| Move {
                    from,
                    to,
                    is_whole: false,
                })),
            }
        }
        let position = |block| self.cycles.order().position(block).expect("every block is laid out");
        let at = position(target);
        let turn = match self.cycles.headed_by(target).filter(|_| at <= position(body.edge_source(edge))) {
            Some(cycle) => (self.cycles.span(cycle).end - 1, u32::MAX - at),
            None => (at, 0),
        };
        Way { block: at as usize, turn, vectors: self.storage.in_turn(vectors), scalars }
    }

    fn branch(&mut self, op: Op, condition: Condition) -> Step {
        Step::Branch(condition, Box::new([0, 1].map(|index| self.way(self.body.edges(op)[index]))))
    }

    fn step(&mut self, op: Op) -> Result<Option<Step>, Failure> {
        let (body, opcode, loc) = (self.body, self.body.opcode(op), self.body.loc(op));
        let (operands, name) = (body.operands(op), || self.context.op_name(opcode));
        self.check_registers(body.results(op), loc)?;
        if let Some(row) = gcn::row(opcode) {
            return match Instruction::new(body, op, row, self.setup.chip, &mut self.storage) {
                Ok(instruction) => Ok(Some(Step::Instruction(Box::new(instruction)))),
                Err(why) => Err(Failure::Fault(Diagnostic::error(
                    loc,
                    format!("this '{}' is illegal: {why}", name()),
                ))),
            };
        }
        Ok(Some(match opcode {
            machine::UNDEF | machine::REG | machine::IMM | machine::OFF | machine::ORDER => return Ok(None),
            dag::ENTRY | dag::JOIN | dag::ROOT => return Ok(None),
            machine::LIVE_IN => {
                let Some(Home { placed: Some(placed), own: Some(own), size, .. }) =
                    self.storage.home(body.result(op, 0))
                else {
                    unreachable!("the verifier has seen its registers")
                };
                Step::Moves(
                    placed.run(size).zip(own.run(size)).map(|(from, to)| Move::new(from, to)).collect(),
                )
            }
            machine::COPY | machine::COMBINE | machine::SPLIT => {
                let (mut parts, mut moves) = (Vec::new(), Vec::new());
                for (index, &operand) in operands.iter().enumerate() {
                    let size = body.results(op).nth(index).and_then(|result| self.storage.home(result));
                    parts.extend(self.storage.parts(operand, size.map_or(1, |home| home.size)));
                }
                let mut parts = parts.into_iter();
                body.results(op).for_each(|result| self.storage.moves_to(result, &mut parts, &mut moves));
                Step::Moves(self.storage.in_turn(moves))
            }
            machine::ADDRESS => self.address(op)?,
            machine::RETURN => Step::Return,
            machine::BR => Step::Jump(self.way(body.edges(op)[0])),
            machine::ACTIVE_BR => self.branch(op, Condition::AnyActive),
            machine::COND_BR | dag::COND_BR => {
                let flag = self.storage.home(operands[0]).expect("the condition is a flag");
                self.branch(op, Condition::Flag(flag))
            }
            machine::DIVERGENT_BR => {
                let [low, high] = self.storage.parts(operands[0], gcn::MASK_SIZE)[..] else {
                    let message = "the condition of a divergent branch must have a bit for each lane";
                    return Err(Failure::Fault(Diagnostic::error(loc, message)));
                };
                self.branch(op, Condition::Lanes([low.value, high.value]))
            }
            _ => {
                let message = format!("the interpreter cannot run '{}' among 'gcn' instructions", name());
                return Err(Failure::CannotRun(Diagnostic::error(loc, message)));
            }
        }))
    }

    fn address(&mut self, op: Op) -> Result<Step, Failure> {
        let (name, loc) = (machine::AddressOp(op).global(self.body), self.body.loc(op));
        let address = self.linkage.variable(name, loc).map_err(Failure::CannotRun)?;
        let halves = [address as u32, (address >> 32) as u32].map(Source::Constant);
        let mut parts = halves.into_iter().map(|half| Part { value: half, witness: half });
        let mut moves = vec![Move { from: Source::Undefined, to: Cell::FLAG, is_whole: true }];
        self.storage.moves_to(self.body.result(op, 0), &mut parts, &mut moves);
        Ok(Step::Moves(moves))
    }
}
