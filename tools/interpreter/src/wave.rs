//! One wave: its calls, and where each of its lanes waits. `program` explains how they reconverge.

use std::collections::HashMap;

use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Loc, Result};
use waveloom_launch::{Launch, Memory, Stats, check_room};

use crate::memory::Objects;
use crate::program::{Function, Instruction};
use crate::turns::{State, count_steps, located};
use crate::{Fault, Lanes, Options, Registers, Slot, Spaces, Step, Target};

const MAX_CALL_DEPTH: usize = 1024;
/// The most rows of registers in all the calls of a wave.
const MAX_ROWS: usize = 1 << 21;
/// Each time that the calls of a work-item grow past a multiple of this, we ask whether the process has room.
const UNCHECKED_BYTES: usize = 4096;

pub(crate) const CALL_MEMORY: &str = "the work-items' values and private memory";

/// About what a call takes for each work-item, unless it is over a limit.
pub(crate) fn bytes_of_call(function: &Function) -> usize {
    let private = function.private_objects.iter().fold(0_u64, |sum, object| sum.saturating_add(object.0));
    function.rows.min(MAX_ROWS) * size_of::<u64>() + private.min(Objects::LIMIT) as usize
}

/// What the waves of a group share.
pub(crate) struct Group<'g> {
    pub functions: &'g [Function<'g>],
    pub launch: &'g Launch,
    pub options: &'g Options,
    pub id: [u32; 3],
    pub global: &'g mut Memory,
    pub shared: Objects,
    pub stats: Stats,
    pub counts: Option<&'g mut HashMap<Loc, BranchCounts>>,
    /// What counts against the step limit.
    pub steps: u64,
    pub stores_poison: bool,
    /// Whether a wave has stopped because the process has no room for a call.
    pub lacks_memory: bool,
}

pub(crate) struct Wave<'g> {
    garbage: u128,
    first_item: u32,
    lanes: usize,
    calls: Vec<Call<'g>>,
    private: Objects,
}

struct Call<'g> {
    function: &'g Function<'g>,
    registers: Registers,
    /// Instructions and the lanes that wait at them, the earliest last.
    waiting: Vec<(usize, Lanes)>,
    /// Where the caller wants the results.
    results: &'g [Slot],
    first_object: usize,
    /// The rows of this call and those below it.
    total_rows: usize,
    /// Their bytes for each work-item.
    total_bytes: usize,
}

impl Call<'_> {
    #[inline]
    fn wait_at(&mut self, instruction: usize, lanes: Lanes) {
        match self.waiting.iter().rposition(|&(other, _)| other >= instruction) {
            Some(at) if self.waiting[at].0 == instruction => self.waiting[at].1.0 |= lanes.0,
            later => self.waiting.insert(later.map_or(0, |at| at + 1), (instruction, lanes)),
        }
    }

    fn follow(&mut self, target: &Target, lanes: Lanes) {
        self.registers.assign(&target.moves, lanes);
        self.wait_at(self.function.labels[target.label.0].expect("every label is placed"), lanes);
    }
}

impl<'g> Wave<'g> {
    /// A wave at the start of the kernel, with `private_size` bytes at private address 0.
    pub fn new(
        group: &Group<'g>,
        first_item: u32,
        private_size: u64,
        parameters: &[Vec<u8>],
    ) -> Result<Wave<'g>, String> {
        let lanes = (group.launch.group_size() - first_item).min(group.options.wave_size) as usize;
        let mut wave = Wave {
            garbage: group.options.choices.garbage(),
            first_item,
            lanes,
            calls: Vec::new(),
            private: Objects::private(lanes, group.options.choices),
        };
        wave.private.push(private_size, 1)?;
        let (kernel, all) = (&group.functions[0], Lanes(u64::MAX >> (64 - lanes)));
        let registers = wave.enter(kernel, all, &[])?;
        for (index, (&slot, bytes)) in kernel.parameters.iter().zip(parameters).enumerate() {
            if bytes.len() < slot.size() {
                return Err(format!("parameter {index} is larger than the argument that the kernel records"));
            }
            all.for_each(|lane| registers.set_bytes(slot, lane, bytes));
        }
        Ok(wave)
    }

    fn enter(
        &mut self,
        function: &'g Function<'g>,
        lanes: Lanes,
        results: &'g [Slot],
    ) -> Result<&mut Registers, String> {
        let total_rows = self.calls.last().map_or(0, |caller| caller.total_rows) + function.rows;
        let total_bytes = self.calls.last().map_or(0, |caller| caller.total_bytes) + bytes_of_call(function);
        if self.calls.len() == MAX_CALL_DEPTH {
            return Err(format!("calls nest more than {MAX_CALL_DEPTH} deep"));
        }
        if total_rows > MAX_ROWS {
            return Err(format!("the interpreter has room for {MAX_ROWS} values in each work-item"));
        }
        let first_object = self.private.count();
        for &(size, align) in &function.private_objects {
            self.private.push(size, align)?;
        }
        let (registers, waiting) =
            (Registers::new(function.rows, self.lanes, self.garbage), vec![(0, lanes)]);
        Ok(&mut self
            .calls
            .push_mut(Call { function, registers, waiting, results, first_object, total_rows, total_bytes })
            .registers)
    }

    /// Runs until the wave meets a barrier, ends, or has run so many ops.
    pub fn take_turn(&mut self, group: &mut Group<'g>, ops: usize) -> Result<State> {
        for _ in 0..ops {
            let Some(call) = self.calls.last_mut() else { return Ok(State::Ended) };
            let Some((at, active)) = call.waiting.pop() else {
                self.private.truncate(call.first_object);
                self.calls.pop();
                continue;
            };
            // A function whose blocks need no terminator returns at its end.
            let Some((instruction, loc)) = call.function.instructions.get(at) else { continue };
            self.execute(group, instruction, at, active).map_err(|Fault { lane, message }| {
                located(*loc, &message, group.launch, group.id, self.first_item + lane as u32)
            })?;
            if let Instruction::Barrier = instruction {
                return Ok(State::AtBarrier);
            }
        }
        Ok(State::Running)
    }

    fn execute(
        &mut self,
        group: &mut Group<'g>,
        instruction: &'g Instruction<'g>,
        at: usize,
        active: Lanes,
    ) -> Result<(), Fault> {
        let fault = |message| Fault { lane: active.first(), message };
        count_steps(&mut group.steps, active.0, group.options.step_limit).map_err(fault)?;
        group.stats.instructions += 1;
        let (call, callers) = self.calls.split_last_mut().expect("a running wave is in a call");
        let mut step = Step {
            active,
            registers: &mut call.registers,
            memory: Spaces { global: group.global, shared: &mut group.shared, private: &mut self.private },
            launch: group.launch,
            group: group.id,
            options: group.options,
            first_item: self.first_item,
            first_object: call.first_object,
            stores_poison: &mut group.stores_poison,
        };
        match instruction {
            Instruction::Act(action) => {
                action(&mut step)?;
                call.wait_at(at + 1, active);
            }
            Instruction::Jump(target) => call.follow(target, active),
            Instruction::Branch(choose, targets) => {
                group.stats.branches += 1;
                let mut taken: SmallVec<[(usize, Lanes); 4]> = SmallVec::new();
                for lane in active {
                    let target = choose(&step, lane).map_err(|message| Fault { lane, message })?;
                    match taken.iter_mut().find(|(other, _)| *other == target) {
                        Some((_, lanes)) => lanes.0 |= 1 << lane,
                        None => taken.push((target, Lanes(1 << lane))),
                    }
                }
                if let Some(counts) = group.counts.as_mut().filter(|_| targets.len() == 2) {
                    let counts = counts.entry(call.function.instructions[at].1).or_default();
                    // The second target is the one for a condition that holds.
                    match taken[..] {
                        [(0, _)] => counts.none += 1,
                        [_] => counts.all += 1,
                        _ => counts.parted += 1,
                    }
                }
                taken.into_iter().for_each(|(target, lanes)| call.follow(&targets[target], lanes));
            }
            Instruction::Call { function, arguments, results } => {
                call.wait_at(at + 1, active);
                let (callee, values) =
                    (&group.functions[*function], call.registers.take(arguments.iter().copied()));
                let (held, more) = (call.total_bytes, bytes_of_call(callee));
                if held % UNCHECKED_BYTES + more >= UNCHECKED_BYTES
                    && let Err(error) = check_room(more * self.lanes, CALL_MEMORY)
                {
                    group.lacks_memory = true;
                    return Err(fault(error.to_string()));
                }
                self.enter(callee, active, results).map_err(fault)?.put(
                    callee.parameters.iter().copied(),
                    active,
                    &values,
                );
            }
            Instruction::Return(values) => {
                if let Some(caller) = callers.last_mut() {
                    let values = call.registers.take(values.iter().copied());
                    caller.registers.put(call.results.iter().copied(), active, &values);
                }
            }
            Instruction::Barrier => call.wait_at(at + 1, active),
        }
        Ok(())
    }
}
