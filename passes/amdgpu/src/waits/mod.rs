//! The waiting that the hardware leaves to software: for memory results, and between dependent instructions.

mod clauses;
mod counts;
mod filling;
mod matrix;
mod paths;
mod scoreboard;
mod states;

pub use counts::INSERT_WAIT_COUNTS;
pub use states::INSERT_WAIT_STATES;
use waveloom_core::{Body, Builder, Context, Op};
use waveloom_dialects::gcn::{self, isa};
use waveloom_gcn_isa::{Field, Modifiers};

fn immediate(value: u16) -> Modifiers {
    Modifiers::NONE.with(Field::Imm16, value.into())
}

fn insert_before(context: &Context, body: &mut Body, op: Op, inserted: isa::Op, value: u16) -> Op {
    gcn::build(&mut Builder::before(context, body, op), inserted, &[], &[], immediate(value))
}
