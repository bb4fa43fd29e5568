//! Decoded functions: flat lists of instructions, in an order that makes lanes reconverge.
//!
//! A wave always runs the earliest instruction that any of its lanes waits at. Every jump leads forward, but for the
//! one at the end of each cycle, which all the cycle's back edges go through. So lanes meet at the first op that they
//! share, and none starts an iteration before all have finished the last.

use waveloom_core::Loc;

use crate::{Fault, Slot, Step};

pub(crate) type Action<'c> = Box<dyn Fn(&mut Step) -> Result<(), Fault> + 'c>;
/// Gives the index of the target that a lane takes.
pub(crate) type Choice<'c> = Box<dyn Fn(&Step, usize) -> Result<usize, String> + 'c>;

/// A place among a function's instructions.
#[derive(Clone, Copy, Debug)]
pub struct Label(pub(crate) usize);

/// Where a branch leads, and what it copies on the way.
#[derive(Clone, Debug)]
pub struct Target {
    pub label: Label,
    /// Pairs of a source and a destination.
    pub moves: Vec<(Slot, Slot)>,
}

impl From<Label> for Target {
    fn from(label: Label) -> Target {
        Target { label, moves: Vec::new() }
    }
}

pub(crate) enum Instruction<'c> {
    Act(Action<'c>),
    Jump(Target),
    Branch(Choice<'c>, Vec<Target>),
    Call { function: usize, arguments: Vec<Slot>, results: Vec<Slot> },
    Return(Vec<Slot>),
    Barrier,
}

#[derive(Default)]
pub(crate) struct Function<'c> {
    pub instructions: Vec<(Instruction<'c>, Loc)>,
    /// The instruction at each label, once that is placed.
    pub labels: Vec<Option<usize>>,
    pub parameters: Vec<Slot>,
    /// The rows of its registers.
    pub rows: usize,
    /// The size and alignment of each private object that a call of it holds.
    pub private_objects: Vec<(u64, u64)>,
}
