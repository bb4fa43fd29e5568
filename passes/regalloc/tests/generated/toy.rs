//! An instruction set with every kind of constraint, in any combination, and any budget.

use waveloom_core::{Body, Build, Builder, Context, Node, Op, Opcode, Type, Value};
use waveloom_dialects::machine::File;
use waveloom_regalloc::{Backing, Constraints, Recipe, RegisterSet, SpillAccess, Target};

/// A pair of registers apart from the rest, as vcc is.
pub const SPECIAL: u8 = 106;

pub struct Toy {
    /// Its properties are an index into `constraints`, plus 1.
    pub instruction: Opcode,
    /// The properties of these are the constant, the first word or the first slot.
    pub constant: Opcode,
    pub words: Opcode,
    pub store: Opcode,
    pub load: Opcode,
    pub constraints: Vec<Constraints>,
    pub count: u32,
    pub slack: u32,
    pub most_alignment: u32,
}

impl Toy {
    pub fn new(context: &Context, count: u32, slack: u32, most_alignment: u32) -> Toy {
        let [instruction, constant, words, store, load] =
            ["toy.instruction", "toy.constant", "toy.words", "toy.store", "toy.load"]
                .map(|name| context.unregistered_opcode(name).unwrap());
        Toy {
            instruction,
            constant,
            words,
            store,
            load,
            constraints: Vec::new(),
            count,
            slack,
            most_alignment,
        }
    }

    fn registers(count: u32) -> RegisterSet {
        (0..count).chain([SPECIAL.into(), u32::from(SPECIAL) + 1]).collect()
    }
}

impl Target for Toy {
    fn file(&self) -> File {
        File::Scalar
    }

    fn budget(&self) -> RegisterSet {
        Toy::registers(self.count)
    }

    fn allowance(&self, peak_pressure: u32) -> RegisterSet {
        Toy::registers(self.count.min(peak_pressure.saturating_sub(2) + self.slack))
    }

    fn alignment(&self, size: u32) -> u32 {
        size.next_power_of_two().min(self.most_alignment)
    }

    fn constraints(&self, body: &Body, op: Op) -> Constraints {
        let index = body.props(op).checked_sub(1).filter(|_| body.opcode(op) == self.instruction);
        index.map_or_else(Constraints::default, |index| self.constraints[index as usize])
    }

    fn recipe(&self, body: &Body, op: Op) -> Option<Recipe> {
        match body.opcode(op) {
            opcode if opcode == self.constant => Some(Recipe::Constant(body.props(op))),
            opcode if opcode == self.words => Some(Recipe::Words(body.props(op) as u32)),
            _ => None,
        }
    }

    fn moves_at_once(&self, _: Backing, size: u32) -> bool {
        size <= 1 + self.slack
    }

    fn reload_lead(&self, _: Backing) -> u32 {
        4 * self.most_alignment - 4
    }

    fn remake(&self, builder: &mut Builder<'_>, ty: Type, word: u32) -> Value {
        builder.value(Node::new(self.words, &[], &[ty]).with_props(u64::from(word)))
    }

    fn store(&self, builder: &mut Builder<'_>, value: Value, slot: u32) {
        builder.op(Node::new(self.store, &[value], &[]).with_props(u64::from(slot)));
    }

    fn load(&self, builder: &mut Builder<'_>, ty: Type, slot: u32) -> Value {
        builder.value(Node::new(self.load, &[], &[ty]).with_props(u64::from(slot)))
    }

    fn spill_access(&self, body: &Body, op: Op) -> Option<SpillAccess> {
        let slot = body.props(op) as u32;
        match body.opcode(op) {
            opcode if opcode == self.store => Some(SpillAccess::Store { value: body.operands(op)[0], slot }),
            opcode if opcode == self.load => Some(SpillAccess::Load { result: body.result(op, 0), slot }),
            _ => None,
        }
    }
}
