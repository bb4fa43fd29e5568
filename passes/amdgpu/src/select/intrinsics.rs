//! The ops of the `amdgpu` dialect that rules cannot select: those with effects, and DPP.

use waveloom_core::{Build, Node, Op, Opcode, Result, bail};
use waveloom_dialects::amdgpu::{self, ClockOp, DppOp, TrapProps};
use waveloom_dialects::machine::{Class, File};
use waveloom_dialects::{dag, gcn};
use waveloom_gcn_isa::{Field, Modifiers, Op as Row};

use super::Selection;
use super::operands::Instruction;
use super::placement::{for_edge, in_file};

pub(crate) const EFFECTS: &[Opcode] =
    &[amdgpu::TRAP, amdgpu::SLEEP, amdgpu::WAIT, amdgpu::SEND_MESSAGE, amdgpu::GET_REGISTER, amdgpu::CLOCK];

pub(super) fn effect(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    if [source.operands(op).first().copied(), source.results(op).next()]
        .iter()
        .any(|first| first.is_none_or(|first| source.ty(first) != dag::CHAIN_TYPE))
    {
        bail!(selection.loc, "in a DAG, this op must take and give a chain");
    }
    let mut operands = selection.all_parts(source.operands(op));
    let row = match source.opcode(op) {
        amdgpu::TRAP => Row::STrap,
        amdgpu::SLEEP => Row::SSleep,
        amdgpu::WAIT => Row::SWaitcnt,
        amdgpu::GET_REGISTER => Row::SGetregB32,
        amdgpu::CLOCK if ClockOp(op).steady(source) => Row::SMemrealtime,
        amdgpu::CLOCK => Row::SMemtime,
        _ => {
            // The move is on the chain, so that two messages never need m0 at once.
            let payload = [in_file(selection, operands[1], File::Scalar, 1), operands[0]];
            let load = Node::new(gcn::opcode(Row::SMovB32), &payload, &[gcn::M0, dag::CHAIN_TYPE]);
            let load = selection.emit(load);
            operands = selection.body().results(load).collect();
            Row::SSendmsg
        }
    };
    let mut instruction = Instruction::new(row, &operands);
    if row.info().fields.contains(Field::Imm16) {
        let immediate = TrapProps::from_bits(source.props(op)).immediate;
        instruction = instruction.with(Modifiers::NONE.with(Field::Imm16, immediate as i32));
    }
    let (built, chain) = instruction.token(selection, dag::CHAIN_TYPE);
    selection.map(source.result(op, 0), &[chain]);
    if let Some(result) = source.results(op).nth(1) {
        selection.map(result, &[selection.body().result(built, 0)]);
    }
    Ok(())
}

pub(super) fn dpp(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, view) = (selection.source, DppOp(op));
    let amdgpu::DppProps { control, rows, banks, zero_fills } = view.props(source);
    let mut result = for_edge(selection, selection.part(view.old(source)), Class::Vector, 1);
    if rows != 0 {
        let modifiers = Modifiers::NONE
            .with(Field::DppCtrl, control as i32)
            .with(Field::RowMask, rows as i32)
            .with(Field::BankMask, banks as i32)
            .with(Field::BoundCtrl, zero_fills.into());
        let operands = [in_file(selection, selection.part(view.value(source)), File::Vector, 1), result];
        let types = [Class::Vector.sized(1)];
        let shuffle =
            selection.emit(Node::new(gcn::opcode(Row::VMovB32), &operands, &types).with_props(modifiers.0));
        result = selection.body().result(shuffle, 0);
    }
    selection.map(view.result(source), &[result]);
    Ok(())
}
