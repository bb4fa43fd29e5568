//! From an op to an instruction with physical operands, and the checks that an op can become one.

use waveloom_core::{Body, Context, Diagnostic, Op, Result, Value, bail};
use waveloom_gcn_isa::{Encoding, Implicit, Inst, Modifiers, Operand, OperandInfo, ValueType};

use super::{Aliasing, M0, is_dpp, is_sdwa, row};
use crate::dag;
use crate::machine::{self, File, Registers};

#[inline]
fn register(file: File, number: u8) -> Operand {
    match file {
        File::Vector => Operand::Vgpr(number),
        File::Accumulation => Operand::Agpr(number),
        File::Scalar => Operand::Sgpr(number),
    }
}

/// What an allocated value is as an operand of type `ty`; `None` if it has no registers or cannot be encoded.
#[inline(always)]
pub fn operand(body: &Body, value: Value, ty: ValueType) -> Option<Operand> {
    if let Some(registers) = Registers::of(body.ty(value)) {
        let at = u8::try_from(registers.at?).ok()?;
        return Some(register(registers.file(), at));
    }
    let op = body.defining_op(value)?;
    match body.opcode(op) {
        machine::IMM => Operand::constant(body.props(op), ty),
        machine::OFF => Some(Operand::Off),
        _ => None,
    }
}

/// A row with the modifiers and the encoding that an op's properties give it.
#[inline]
pub fn without_operands(row: waveloom_gcn_isa::Op, props: u64) -> Inst {
    let mut inst = Inst { modifiers: Modifiers(props & !Aliasing::MASK), ..Inst::new(row, &[], &[]) };
    if props == 0 {
        return inst;
    }
    if is_dpp(row.info(), inst.modifiers) {
        inst.encoding = Encoding::Dpp;
    } else if is_sdwa(row.info(), inst.modifiers) {
        inst.encoding = Encoding::Sdwa;
    }
    inst
}

/// The instruction that an op stands for, in its most general encoding; `None` for an op of another dialect.
pub fn instruction(body: &Body, op: Op) -> Result<Option<Inst>> {
    let Some(row) = row(body.opcode(op)) else { return Ok(None) };
    let mut inst = without_operands(row, body.props(op));
    add_operands(body, op, &mut inst, |_, _| {})?;
    Ok(Some(inst))
}

/// Completes what [`without_operands`] has made of an op, and shows `note` each operand with its position.
#[inline(always)]
pub fn add_operands(
    body: &Body,
    op: Op,
    inst: &mut Inst,
    mut note: impl FnMut(Operand, &OperandInfo),
) -> Result<()> {
    let (row, info) = (inst.op, inst.info());
    for ((place, position), value) in
        inst.destinations.iter_mut().zip(info.destinations()).zip(body.results(op))
    {
        *place = operand(body, value, position.ty).ok_or_else(|| unplaced(body, op, row))?;
        note(*place, position);
    }
    for ((place, position), &value) in inst.sources.iter_mut().zip(info.sources()).zip(body.operands(op)) {
        *place = operand(body, value, position.ty).ok_or_else(|| unplaced(body, op, row))?;
        note(*place, position);
    }
    Ok(())
}

#[cold]
fn unplaced(body: &Body, op: Op, row: waveloom_gcn_isa::Op) -> Diagnostic {
    let message = format!("an operand of 'gcn.{}' is neither allocated nor a constant that fits", row.name());
    Diagnostic::error(body.loc(op), message)
}

pub(super) fn verify(_: &Context, body: &Body, op: Op) -> Result<()> {
    let row = row(body.opcode(op)).expect("the interface is on gcn ops");
    let (info, name, loc) = (row.info(), row.name(), body.loc(op));
    let is_named = |&value: &Value| body.ty(value) != machine::FLAG_TYPE && !dag::is_token(body.ty(value));
    let destinations: Vec<Value> = body.results(op).take_while(is_named).collect();
    let mut sources: Vec<Value> = body.operands(op).iter().copied().take_while(is_named).collect();
    let is_dpp = is_dpp(info, Modifiers(body.props(op)));
    let is_word = |value: &mut Value| {
        Registers::of(body.ty(*value)).is_some_and(|it| it.file() == File::Vector && it.size == 1)
    };
    if is_dpp && sources.pop_if(is_word).is_none() {
        bail!(loc, "with DPP, the last operand of 'gcn.{name}' is the old value of its result");
    }
    sources.pop_if(|last| info.reads.contains(Implicit::M0) && body.ty(*last) == M0);
    let (wanted_destinations, wanted_sources) = (info.destinations().len(), info.sources().len());
    if destinations.len() != wanted_destinations || sources.len() != wanted_sources {
        bail!(loc, "'gcn.{name}' has {wanted_destinations} destinations and {wanted_sources} sources");
    }

    let base = info.source_index(waveloom_gcn_isa::Slot::Base);
    let has_base = base.is_some_and(|index| Registers::of(body.ty(sources[index])).is_some());
    let sizes = info.destinations().iter().map(|position| position.dwords());
    let sizes = sizes.chain((0..wanted_sources).map(|index| info.source_dwords(index, has_base)));
    let positions = info.destinations().iter().chain(info.sources()).zip(sizes);
    for (index, (&value, (position, size))) in destinations.iter().chain(&sources).zip(positions).enumerate()
    {
        let fits = match Registers::of(body.ty(value)) {
            Some(registers) => {
                registers.size == size.into() && position.allowed.admits(register(registers.file(), 0))
            }
            None => operand(body, value, position.ty).is_some_and(|operand| position.allowed.admits(operand)),
        };
        if !fits {
            bail!(
                loc,
                "operand {index} of 'gcn.{name}', counting its destinations first, is of the wrong kind or size"
            );
        }
    }
    let fields = match is_dpp {
        true => info.fields_in(Encoding::Dpp),
        false if is_sdwa(info, Modifiers(body.props(op))) => info.fields_in(Encoding::Sdwa),
        false => info.fields,
    };
    let allowed = fields.iter().fold(Aliasing::MASK, |all, field| all | field.mask());
    if body.props(op) & !allowed != 0 {
        bail!(loc, "'gcn.{name}' has a modifier that does not apply to it");
    }
    Ok(())
}
