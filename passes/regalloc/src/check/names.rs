//! What each operand of the function meant before allocation.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Op, Result, Value};
use waveloom_dialects::machine::{self, Registers};

use crate::{Backing, Target};

/// The contents of one register, in the terms of the function before allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// A register of a block argument, or of a result of an op that allocation kept.
    Part(Value, u32),
    /// A constant or a word.
    Made(Backing),
    Undefined,
}

pub struct Names(Vec<Vec<Name>>);

impl Names {
    /// Sees through the ops that allocation removed, which must all be moves or have recipes.
    pub fn new(before: &Body, after: &Body, target: &dyn Target) -> Result<Names> {
        let mut names = Names(vec![Vec::new(); before.value_count()]);
        for &block in before.blocks(Body::ROOT) {
            for (index, &argument) in before.args(block).iter().enumerate() {
                names.0[argument.index()] = match *before.incoming(block) {
                    [only] => names.of(before.edge_args(only)[index]).to_vec(),
                    _ => parts(before, argument).collect(),
                };
            }
            for op in before.ops(block) {
                let is_kept = after.block_of(op).is_some();
                let mut meaning = names.meaning(before, op, is_kept, target)?.into_iter();
                for result in before.results(op) {
                    names.0[result.index()] = meaning.by_ref().take(size(before, result) as usize).collect();
                }
            }
        }
        Ok(names)
    }

    /// The names of all the registers of an op's results.
    fn meaning(&self, before: &Body, op: Op, is_kept: bool, target: &dyn Target) -> Result<Vec<Name>> {
        let own = || before.results(op).flat_map(|result| parts(before, result));
        Ok(match (before.opcode(op), target.recipe(before, op)) {
            (_, Some(recipe)) => own().zip(recipe.backings()).map(|(_, from)| Name::Made(from)).collect(),
            _ if is_kept => own().collect(),
            (machine::UNDEF, _) => own().map(|_| Name::Undefined).collect(),
            (machine::COPY | machine::COMBINE | machine::SPLIT, _) => {
                before.operands(op).iter().flat_map(|&operand| self.of(operand)).copied().collect()
            }
            _ => return Err(super::fault(before.loc(op), "it lost this op")),
        })
    }

    pub fn of(&self, value: Value) -> &[Name] {
        &self.0[value.index()]
    }
}

fn size(body: &Body, value: Value) -> u32 {
    Registers::of(body.ty(value)).map_or(0, |registers| registers.size)
}

fn parts(body: &Body, value: Value) -> impl Iterator<Item = Name> + use<> {
    (0..size(body, value)).map(move |offset| Name::Part(value, offset))
}
