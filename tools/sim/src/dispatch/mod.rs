//! Runs a launch: one group after another, the waves of a group taking turns.

mod arguments;
mod start;

use waveloom_launch::{Bindings, Launch, Stats};

use self::start::Start;
use crate::check::Checker;
use crate::error::{Cause, Fault, FaultKind, Faulting, RunError, refuse};
use crate::execute::{Flow, Shared};
use crate::garbage;
use crate::memory::Memories;
use crate::object::{CodeObject, Kernel};
use crate::program::Program;
use crate::wave::{LANES, Wave};

/// Instructions in a wave's turn. Turns end so that a wave which spins on another's store sees it.
const TURN: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Options {
    /// The most instructions that the waves of one group may execute between them.
    pub step_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { step_limit: 100_000_000 }
    }
}

/// Runs `launch`, whose arguments are `bindings`, and leaves the results in their memory.
pub fn run(
    object: &CodeObject,
    launch: &Launch,
    bindings: &mut Bindings,
    options: &Options,
) -> Result<Stats, RunError> {
    let Some(image) = &object.image else {
        return refuse("the code object is relocatable: link it first, as with `ld.lld -shared`");
    };
    let Some(chip) = object.chip() else {
        return refuse(format!("the simulator does not know the chip of {:?}", object.target));
    };
    let kernel = find_kernel(object, &launch.kernel)?;
    let arguments = arguments::place(chip, kernel, launch, bindings)?;
    let program = Program::new(object, image, chip, &kernel.descriptor);
    let start = Start::new(kernel, launch, &arguments, &program.environment)?;
    let memories = Memories::new(&mut bindings.memory, image, arguments.lds_bytes)
        .or_else(|error| refuse(error.to_string()))?;
    let mut shared = Shared::new(memories);
    let waves = (launch.group_size() as usize).div_ceil(LANES);
    let mut slots: Vec<_> = (0..waves)
        .map(|_| Slot { wave: start.allocate(), checker: Checker::new(), state: Flow::End, address: 0 })
        .collect();
    let mut stats = Stats::default();
    for group in launch.groups() {
        garbage::fill_bytes(&mut shared.memories.lds);
        for (index, slot) in slots.iter_mut().enumerate() {
            start.initialise(&mut slot.wave, group, index);
            slot.checker.restart();
            slot.state = Flow::Next;
        }
        stats += run_group(&program, &mut shared, &mut slots, options).map_err(|(wave, cause)| {
            RunError::Fault(Box::new(Fault {
                kind: cause.kind,
                message: cause.message,
                kernel: launch.kernel.clone(),
                group,
                wave,
                lane: cause.lane.map(|lane| (lane, launch.work_item((wave * LANES + lane) as u32))),
                instruction: program.describe(slots[wave].address),
                earlier: cause.earlier.map(|address| program.describe(address)),
            }))
        })?;
    }
    Ok(stats)
}

fn find_kernel<'a>(object: &'a CodeObject, name: &str) -> Result<&'a Kernel, RunError> {
    const LISTED: usize = 8;
    object.kernel(name).map(Ok).unwrap_or_else(|| {
        let names: Vec<_> = object.kernels.iter().take(LISTED).map(|kernel| &kernel.metadata.name).collect();
        let more = if object.kernels.len() > LISTED { " and more" } else { "" };
        refuse(format!("the code object has no kernel {name:?}; it has {names:?}{more}"))
    })
}

/// A wave of the running group. Its storage is reused by the next group.
struct Slot {
    wave: Wave,
    checker: Checker,
    /// How its last instruction ended.
    state: Flow,
    /// The address of that instruction.
    address: u64,
}

/// Runs the waves to their end, or returns the index of the one that faulted.
fn run_group(
    program: &Program,
    shared: &mut Shared,
    slots: &mut [Slot],
    options: &Options,
) -> Result<Stats, (usize, Box<Cause>)> {
    let mut stats = Stats::default();
    while slots.iter().any(|slot| slot.state != Flow::End) {
        // A wave that has ended no longer holds a barrier up.
        if slots.iter().all(|slot| slot.state != Flow::Next) {
            slots
                .iter_mut()
                .filter(|slot| slot.state == Flow::Barrier)
                .for_each(|slot| slot.state = Flow::Next);
        }
        for (index, slot) in slots.iter_mut().enumerate().filter(|(_, slot)| slot.state == Flow::Next) {
            let steps = TURN.min(options.step_limit - stats.instructions);
            if steps == 0 {
                slot.address = slot.wave.pc;
                let message = format!("the group is still running after {} instructions", options.step_limit);
                return Err((index, FaultKind::StepLimit.because(message)));
            }
            stats += slot.take_turn(program, shared, steps).map_err(|cause| (index, cause))?;
        }
    }
    Ok(stats)
}

impl Slot {
    fn take_turn(&mut self, program: &Program, shared: &mut Shared, steps: u64) -> Faulting<Stats> {
        let mut stats = Stats::default();
        let started = self.wave.cycles;
        while self.state == Flow::Next && stats.instructions < steps {
            let previous = std::mem::replace(&mut self.address, self.wave.pc);
            let instruction = program.fetch(self.address).map_err(|cause| match cause.kind {
                FaultKind::OutOfBounds if self.wave.cycles > 0 => cause.after(previous),
                _ => cause,
            })?;
            self.checker.step(&instruction.facts, self.address, &mut self.wave.cycles)?;
            self.wave.pc += instruction.size;
            self.wave.cycles += instruction.issue_cycles;
            self.state = (instruction.action)(&mut self.wave, shared)?;
            stats.instructions += 1;
            stats.branches += instruction.branches;
        }
        Ok(Stats { cycles: self.wave.cycles - started, ..stats })
    }
}
