//! A kernel's arguments never change, so under pressure they are loaded again rather than spilled. The pointer to them
//! is then *pinned*: it stays in the registers that it arrives in, and the allocator passes those by.

use waveloom_core::{Body, Build, Builder, Op, Type, Value};
use waveloom_dialects::gcn::{self, Inputs, isa};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Field, Modifiers};

/// By the logarithm of the size.
pub(super) const LOADS: [isa::Op; 5] = {
    use isa::Op::*;
    [SLoadDword, SLoadDwordx2, SLoadDwordx4, SLoadDwordx8, SLoadDwordx16]
};
pub(super) const WORD_BYTES: u32 = 4;

/// The pinned pointer.
#[derive(Clone, Copy)]
pub struct Arguments {
    pub first_register: u32,
}

impl Arguments {
    pub const SIZE: u32 = Inputs::ARGUMENTS.size();

    /// Pins the pointer, if more can be loaded through it than it takes.
    #[inline(never)]
    pub fn pin(body: &mut Body, inputs: Inputs) -> Option<Arguments> {
        let entry = body.entry().filter(|_| inputs.contains(Inputs::ARGUMENTS))?;
        let arguments = Arguments { first_register: inputs.sgpr_of(Inputs::ARGUMENTS) };
        let is_pointer =
            |&op: &Op| body.opcode(op) == machine::LIVE_IN && body.ty(body.result(op, 0)) == arguments.ty();
        let live_in = body.ops(entry).find(is_pointer)?;
        let pointer = body.result(live_in, 0);
        let is_copy = |&op: &Op| body.opcode(op) == machine::COPY && body.results(op).len() == 1;
        let copies: Vec<Op> = body.users(pointer).filter(is_copy).collect();
        let names = copies.iter().map(|&copy| body.result(copy, 0)).chain([pointer]);
        let loads = names.flat_map(|name| body.users(name)).filter(|&op| first_word(body, op).is_some());
        let loads: Vec<Op> = loads.collect();
        let sizes = loads.iter().filter_map(|&load| Registers::of(body.ty(body.result(load, 0))));
        if sizes.map(|registers| registers.size).sum::<u32>() <= Self::SIZE {
            return None;
        }
        body.set_opcode(live_in, machine::REG);
        loads.into_iter().for_each(|load| body.set_operand(load, 0, pointer));
        for copy in copies {
            if !body.is_used(body.result(copy, 0)) {
                body.erase(copy);
            }
        }
        Some(arguments)
    }

    fn ty(self) -> Type {
        Registers { class: Class::Scalar, size: Self::SIZE, at: Some(self.first_register) }.ty()
    }

    /// If the op loads arguments: the number of the first dword.
    pub fn loaded_by(self, body: &Body, op: Op) -> Option<u32> {
        first_word(body, op).filter(|_| body.ty(body.operands(op)[0]) == self.ty())
    }

    pub fn can_load(size: u32) -> bool {
        size.is_power_of_two() && (size.ilog2() as usize) < LOADS.len()
    }

    pub fn load(self, builder: &mut Builder<'_>, ty: Type, word: u32) -> Value {
        let row = LOADS[Registers::of(ty).map_or(0, |registers| registers.size.ilog2() as usize)];
        let sources = [machine::reg(builder, self.ty()), machine::off(builder)];
        let offset = Modifiers::NONE.with(Field::Offset, (word * WORD_BYTES) as i32);
        let load = gcn::build(builder, row, &[ty], &sources, offset);
        builder.body().result(load, 0)
    }
}

/// If the op is a scalar load at a constant offset: that offset, in dwords.
fn first_word(body: &Body, op: Op) -> Option<u32> {
    gcn::row(body.opcode(op)).filter(|row| LOADS.contains(row))?;
    let is_plain =
        body.defining_op(*body.operands(op).get(1)?).is_some_and(|it| body.opcode(it) == machine::OFF);
    let offset = u32::try_from(Modifiers(body.props(op)).get(Field::Offset)).ok()?;
    (is_plain && offset.is_multiple_of(WORD_BYTES)).then_some(offset / WORD_BYTES)
}
