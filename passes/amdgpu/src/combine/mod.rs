//! `combine-gcn`: makes one instruction of several, where that depends on which registers the operands share.
//!
//! Requires a function in lane form, before allocation. Ensures the same, with the same blocks and no dead instruction.

mod arguments;
mod bytes;
mod guards;
mod packing;
mod pairs;
mod two_addresses;

use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{is_pure, remove_dead_code};
use waveloom_core::{Block, Body, Builder, Cursor, Op, Result, Type, Unit, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class};
use waveloom_gcn_isa::{Modifiers, Op as Row};

use self::packing::Packer;
use self::two_addresses::SharedAccesses;
use crate::chip_of;

pub const COMBINE_GCN: PassDef = PassDef {
    name: "combine-gcn",
    summary: "Forms packed arithmetic, wider accesses, and operands that are parts of registers",
    anchor: Some(machine::FUNC),
    options: &[],
    create: |_| Box::new(combine),
};

const WORD: Type = Class::Vector.sized(1);
const PAIR: Type = Class::Vector.sized(2);

fn combine(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, chip) = (pass.context, chip_of(pass.context, pass.parent_attrs, function.loc)?);
    let Some(entry) = function.body.entry() else { return Ok(Preserved::Everything) };
    let b = &mut Builder::new(context, &mut function.body, Cursor::End(entry), function.loc);
    let (before, packs) = (b.body.op_count(), chip.has(Row::VPkFmaF32));
    let (mut packer, mut accesses, mut selectors) =
        (Packer::default(), SharedAccesses::default(), Constants::default());
    let mut has_changed = false;
    arguments::merge_loads(b);
    // Accesses go first, since what they load in pairs can then be packed.
    for block in b.body.blocks(Body::ROOT).to_vec() {
        selectors.0.clear();
        let mut elements = 0;
        for_each_op(b, block, |b, op, row| {
            elements += u32::from(row.is_some_and(Packer::may_pack));
            accesses.visit(b, op, row);
            has_changed |= row.is_some_and(|row| bytes::visit(b, op, row, &mut selectors));
        });
        accesses.end_block(b);
        if packs && elements > 1 {
            for_each_op(b, block, |b, op, row| packer.visit(b, op, row));
            packer.end_block();
        }
    }
    packer.finish(b, chip);
    if has_changed || b.body.op_count() != before {
        remove_dead_code(b.body, |body, op| is_pure(context, body, op));
    }
    guards::share_starts(b);
    Ok(Preserved::ControlFlow)
}

/// Calls `visit` with the builder in front of each op. It may erase that op and earlier ones.
fn for_each_op(b: &mut Builder<'_>, block: Block, mut visit: impl FnMut(&mut Builder<'_>, Op, Option<Row>)) {
    let mut next = b.body.first_op(block);
    while let Some(op) = next {
        (next, b.at, b.loc) = (b.body.next(op), Cursor::Before(op), b.body.loc(op));
        visit(b, op, gcn::row(b.body.opcode(op)));
    }
}

/// The word that a value is, or is a move of.
pub(crate) fn constant_of(body: &Body, value: Value) -> Option<u32> {
    let op = body.defining_op(value)?;
    let is_move =
        matches!(gcn::row(body.opcode(op)), Some(Row::SMovB32 | Row::VMovB32)) && body.props(op) == 0;
    let op = if is_move { body.defining_op(body.operands(op)[0])? } else { op };
    (body.opcode(op) == machine::IMM).then(|| body.props(op) as u32)
}

fn instruction(b: &mut Builder<'_>, row: Row, ty: Type, sources: &[Value], modifiers: Modifiers) -> Value {
    let op = gcn::build(b, row, &[ty], sources, modifiers);
    b.body.result(op, 0)
}

/// The last few constants that the block has moved to scalar registers.
#[derive(Default)]
struct Constants(Vec<(u32, Value)>);

impl Constants {
    const KEPT: usize = 8;

    fn get(&mut self, b: &mut Builder<'_>, bits: u32) -> Value {
        if let Some(&(_, value)) = self.0.iter().rev().take(Self::KEPT).find(|(own, _)| *own == bits) {
            return value;
        }
        let immediate = machine::imm(b, (bits as i32).into());
        let value = instruction(b, Row::SMovB32, Class::Scalar.sized(1), &[immediate], Modifiers::NONE);
        self.0.push((bits, value));
        value
    }
}
