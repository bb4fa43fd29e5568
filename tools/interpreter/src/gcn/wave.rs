//! One wave at work on [`Code`].
//!
//! In wave form it follows the edges, and the code sets exec. In lane form each lane follows them: the wave always
//! goes to the earliest block where lanes wait, and sets exec to those. Scalar registers are the wave's in both forms,
//! so what is wrongly kept in one goes wrong here as it would on the hardware.

use waveloom_core::Diagnostic;
use waveloom_dialects::gcn::Inputs;
use waveloom_launch::{Launch, Stats};
use waveloom_sim::stepping::{self, EXEC, Flow, LANES, Memories, Setup, Stop, Word};

use super::code::{Code, Condition, Delivery, Step, Way};
use super::instruction::check_witness;
use super::storage::{Cell, Home, Source};
use crate::arguments::Arguments;
use crate::turns::{State, count_steps, located};
use crate::{Failure, Lanes, Options};

/// Where the local ids share one register, each has this many bits.
const LOCAL_ID_BITS: usize = 10;

/// What the waves of a group share.
pub(super) struct Group<'g, 'm> {
    pub code: &'g Code,
    pub setup: &'g Setup,
    pub launch: &'g Launch,
    pub options: &'g Options,
    pub id: [u32; 3],
    pub memories: &'g mut Memories<'m>,
    pub stats: &'g mut Stats,
    pub steps: u64,
}

struct Waiting {
    turn: (u32, u32),
    block: usize,
    lanes: u64,
}

pub(super) struct Wave {
    registers: stepping::Wave,
    first_item: u32,
    /// The block that it is running and the next step there, unless it is between blocks.
    at: Option<(usize, usize)>,
    /// The earliest last.
    waiting: Vec<Waiting>,
}

fn fault(message: &str, lane: Option<usize>, is_undefined: bool) -> Stop {
    Stop { message: message.into(), lane, is_undefined, lacks_memory: false }
}

impl Wave {
    pub fn new(code: &Code, setup: &Setup, index: usize) -> Wave {
        let registers = stepping::Wave::new(setup, index, code.scalars, code.vectors);
        Wave { registers, first_item: (index * LANES) as u32, at: None, waiting: Vec::new() }
    }

    /// Gives it what the function's `inputs` ask for, in the registers that the hardware would use.
    pub fn start(&mut self, group: &Group, inputs: Inputs, arguments: &Arguments) {
        let (registers, defined) = (&mut self.registers, |bits| Word { bits, undefined: 0 });
        let count = LANES.min((group.launch.group_size() - self.first_item) as usize);
        registers.start(group.setup, u64::MAX >> (LANES - count));
        for input in inputs {
            let pair = |bits: u64| [bits as u32, (bits >> 32) as u32, 0, 0];
            let words = match input {
                Inputs::SCRATCH_BUFFER => stepping::Wave::scratch_descriptor(),
                Inputs::DISPATCH_PACKET => pair(arguments.packet_address),
                Inputs::ARGUMENTS => pair(arguments.address),
                Inputs::FLAT_SCRATCH => pair(stepping::Wave::SCRATCH_BASE),
                Inputs::GROUP_ID_X => [group.id[0]; 4],
                Inputs::GROUP_ID_Y => [group.id[1]; 4],
                Inputs::GROUP_ID_Z => [group.id[2]; 4],
                _ => [0; 4],
            };
            for (offset, word) in (0..input.size()).zip(words) {
                registers.set_scalar((inputs.sgpr_of(input) + offset) as usize, defined(word));
            }
        }
        if !group.setup.chip.architected_scratch {
            // The wave's offset in the scratch buffer.
            registers.set_scalar(inputs.sgprs() as usize, defined(0));
        }
        for lane in 0..count {
            let id = group.launch.work_item(self.first_item + lane as u32);
            let ids = id.into_iter().take(inputs.local_ids() as usize).enumerate();
            if group.setup.chip.packed_work_item_ids {
                let packed = ids.map(|(axis, id)| id << (LOCAL_ID_BITS * axis)).sum();
                registers.fill_vector(0, defined(packed), 1 << lane);
            } else {
                ids.for_each(|(axis, id)| registers.fill_vector(axis, defined(id), 1 << lane));
            }
        }
        self.at = Some((0, 0));
        self.waiting.clear();
    }

    /// Runs until the wave meets a barrier, ends, or has taken so many steps.
    pub fn take_turn(&mut self, group: &mut Group, steps: usize) -> Result<State, Failure> {
        let code = group.code;
        for _ in 0..steps {
            let Some((block, next)) = self.at.or_else(|| self.next_block(code)) else {
                return Ok(State::Ended);
            };
            let (step, loc) = &code.blocks[block][next];
            self.at = Some((block, next + 1));
            let active = Lanes(self.registers.exec());
            let flow = self.execute(step, group).map_err(|stop| {
                let Stop { message, lane, is_undefined, lacks_memory } = stop;
                if lacks_memory {
                    return Failure::NoMemory(Diagnostic::error(*loc, message));
                }
                let lane = lane.or({ active }.next()).unwrap_or(0);
                let error = located(*loc, &message, group.launch, group.id, self.first_item + lane as u32);
                if is_undefined { Failure::Undefined(error) } else { Failure::Fault(error) }
            })?;
            match flow {
                Flow::Next => {}
                Flow::Barrier => return Ok(State::AtBarrier),
                Flow::End => return Ok(State::Ended),
            }
        }
        Ok(State::Running)
    }

    fn next_block(&mut self, code: &Code) -> Option<(usize, usize)> {
        let Waiting { block, lanes, .. } = self.waiting.pop()?;
        if !code.is_wave_form {
            self.registers.set_pair(EXEC, lanes);
        }
        Some((block, 0))
    }

    fn execute(&mut self, step: &Step, group: &mut Group) -> Result<Flow, Stop> {
        let active = self.registers.exec();
        if let Step::Moves(moves) = step {
            moves.iter().for_each(|step| step.make(&mut self.registers, active));
            return Ok(Flow::Next);
        }
        count_steps(&mut group.steps, active, group.options.step_limit)
            .map_err(|it| fault(&it, None, false))?;
        group.stats.instructions += 1;
        match step {
            Step::Instruction(instruction) => {
                return instruction.execute(&mut self.registers, group.setup, group.memories);
            }
            Step::Jump(way) => self.follow(way, active)?,
            Step::Branch(condition, ways) => {
                group.stats.branches += 1;
                let (holds, taken) = self.decide(condition)?;
                if holds {
                    self.follow(&ways[0], taken)?;
                }
                if !holds || taken != active {
                    self.follow(&ways[1], active & !taken)?;
                }
            }
            Step::Return | Step::Moves(_) => {}
        }
        self.at = None;
        Ok(Flow::Next)
    }

    /// Whether the wave takes a branch's first way, and with which lanes.
    fn decide(&self, condition: &Condition) -> Result<(bool, u64), Stop> {
        let (registers, active) = (&self.registers, self.registers.exec());
        let undefined =
            |lane| fault("the condition depends on a register that was never written", lane, true);
        match *condition {
            Condition::AnyActive => Ok((active != 0, active)),
            Condition::Flag(Home { placed, own, .. }) => {
                let own = own.expect("an instruction sets the flag");
                placed.map_or(Ok(()), |_| check_witness(registers, Cell::FLAG, own))?;
                match Source::Cell(placed.unwrap_or(own)).word(registers) {
                    Word { undefined: 1.., .. } => Err(undefined(None)),
                    Word { bits: 0, .. } => Ok((false, 0)),
                    _ => Ok((true, active)),
                }
            }
            Condition::Lanes(halves) => {
                let [low, high] = halves.map(|half| half.word(registers));
                let of_active = |low, high| (u64::from(high) << 32 | u64::from(low)) & active;
                match Lanes(of_active(low.undefined, high.undefined)).next() {
                    Some(lane) => Err(undefined(Some(lane))),
                    None => Ok((of_active(low.bits, high.bits) != 0, of_active(low.bits, high.bits))),
                }
            }
        }
    }

    fn follow(&mut self, way: &Way, lanes: u64) -> Result<(), Stop> {
        let (registers, block, turn) = (&mut self.registers, way.block, way.turn);
        way.vectors.iter().for_each(|step| step.make(registers, lanes));
        let place = self.waiting.partition_point(|other| other.turn > turn);
        let others = self.waiting.get_mut(place).filter(|other| other.turn == turn);
        for &Delivery { from, held, half } in &way.scalars {
            let (new, old) = (from.word(registers), registers.scalar(held));
            let word = match half {
                _ if others.is_none() => new,
                Some(half) => old.merge(new, lanes.unbounded_shr(32 * half) as u32),
                None if new.undefined != 0 => old,
                None if old.undefined != 0 || old.bits == new.bits => new,
                None => {
                    let message = "lanes bring different values to an argument that is in scalar registers";
                    return Err(fault(message, Lanes(lanes).next(), false));
                }
            };
            registers.set_scalar(held, word);
        }
        match others {
            Some(others) => others.lanes |= lanes,
            None => self.waiting.insert(place, Waiting { turn, block, lanes }),
        }
        Ok(())
    }
}
