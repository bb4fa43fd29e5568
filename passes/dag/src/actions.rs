//! Asking a target what becomes of an op.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use waveloom_core::{Opcode, Type};

use crate::{Action, Target};

/// An opcode, with the types of its first operand and of its result.
type Question = (Opcode, Type, Type);

const SLOTS: usize = 64;

/// Remembers the answers. A kernel asks few different questions, and a target's tables branch on each part.
pub(crate) struct Actions<'a> {
    target: &'a dyn Target,
    answers: Box<[Option<(Question, Action)>; SLOTS]>,
}

impl<'a> Actions<'a> {
    pub fn new(target: &'a dyn Target) -> Actions<'a> {
        Actions { target, answers: Box::new([None; SLOTS]) }
    }

    /// As [`Target::action`].
    #[inline(always)]
    pub fn get(&mut self, opcode: Opcode, operand: Type, result: Type) -> Action {
        let question = (opcode, operand, result);
        match &mut self.answers[FxBuildHasher.hash_one(question) as usize % SLOTS] {
            Some((asked, action)) if *asked == question => *action,
            slot => slot.insert((question, self.target.action(opcode, operand, result))).1,
        }
    }
}
