//! Functions of `gcn` instructions: a selected DAG, and machine IR from virtual registers to the end.
//!
//! The simulator executes each instruction, on the registers of the hardware. Every value also has spare registers of
//! its own (`storage`). One that is not allocated lives there, and is exchanged into the hardware's for the time of
//! an instruction. For one that is allocated they are a witness: what its registers must still hold when it is read.
//! So any mixture of the two runs, and a value that was overwritten is noticed at its use.
//!
//! `code` turns the ops into steps, with `instruction` for those of `gcn`, and `wave` runs them.

mod code;
mod instruction;
mod storage;
mod wave;

use waveloom_core::{Context, Diagnostic, Unit};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::gcn::Inputs;
use waveloom_dialects::gcn::isa::Chip;
use waveloom_dialects::{dag, machine};
use waveloom_launch::{Launch, check_room};
use waveloom_sim::stepping::{self, LANES, Setup};

use self::code::Code;
use self::wave::{Group, Wave};
use crate::decoder::Linkage;
use crate::turns::take_turns;
use crate::{Failure, Outcome};

/// Whether a function's instructions have been selected for GCN. Those of PTX have branches of their own.
pub fn is_selected(function: &Unit) -> bool {
    let body = &function.body;
    let end = body.entry().and_then(|entry| body.last_op(entry)).map(|op| body.opcode(op));
    end.is_some_and(|end| end.dialect() == machine::TAG || end == dag::COND_BR)
}

pub(crate) fn run(
    context: &Context,
    (module, kernel): (&Unit, &Unit),
    launch: &Launch,
    linkage: &mut Linkage,
) -> Result<Outcome, Failure> {
    let setup = setup(context, module, kernel, linkage).map_err(Failure::CannotRun)?;
    let code = &Code::new(context, kernel, &setup, linkage)?;
    let (options, arguments, inputs) =
        (linkage.options, linkage.arguments, Inputs::of(context, &kernel.attrs));
    let count = (launch.group_size() as usize).div_ceil(LANES);
    check_room(count * stepping::Wave::size(code.vectors), "the work-items' values")?;
    let mut waves: Vec<Wave> = (0..count).map(|index| Wave::new(code, &setup, index)).collect();

    let mut outcome = Outcome::default();
    let (ending, writes) = setup.with_memories(linkage.global, |memories| {
        for index in options.choices.turns(launch.group_count()) {
            memories.start_group();
            let (id, stats) = (launch.group(index), &mut outcome.stats);
            let mut group = Group { code, setup: &setup, launch, options, id, memories, stats, steps: 0 };
            waves.iter_mut().for_each(|wave| wave.start(&group, inputs, arguments));
            take_turns(&mut waves, options.choices, |wave, ops| wave.take_turn(&mut group, ops))?;
            outcome.steps = outcome.steps.max(group.steps);
        }
        Ok(())
    })?;
    let count = writes.undefined_bytes().count();
    check_room(count * size_of::<u64>(), "a list of the bytes that are left undefined")?;
    outcome.undefined.reserve_exact(count);
    outcome.undefined.extend(writes.undefined_bytes());
    ending.map(|()| outcome)
}

fn setup(context: &Context, module: &Unit, kernel: &Unit, linkage: &Linkage) -> Result<Setup, Diagnostic> {
    let refuse = |message: String| Err(Diagnostic::error(kernel.loc, message));
    let target = module.attrs.string(context, attrs::TARGET).unwrap_or(Chip::GFX942.name);
    let Some(chip) = Chip::from_name(attrs::processor(target)) else {
        return refuse(format!("'gcn' instructions do not run on the target '{target}'"));
    };
    let scratch_bytes = kernel.attrs.int(context, attrs::PRIVATE_SIZE).unwrap_or(0);
    if scratch_bytes > chip.scratch_bytes.into() {
        return refuse(format!("{} has {} bytes of private memory", chip.name, chip.scratch_bytes));
    }
    if linkage.options.wave_size as usize != LANES {
        return refuse(format!("'gcn' instructions need waves of {LANES} lanes"));
    }
    Ok(Setup {
        chip,
        flushes_f32: kernel.attrs.has(context, attrs::FLUSH_F32),
        sramecc: !target.contains("sramecc-"),
        lds_bytes: linkage.shared.first_size() as usize,
        scratch_bytes: scratch_bytes.next_multiple_of(4) as usize,
    })
}
