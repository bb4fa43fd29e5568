//! Atomic updates, fences and barriers, by gfx942's memory model.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Op, Result, Value, bail};
use waveloom_dialects::cfg::{Scope, Space, Update};
use waveloom_dialects::dag;
use waveloom_dialects::machine::File;
use waveloom_gcn_isa::{Field, Modifiers, Op as Row, Wait};

use super::Selection;
use super::memory::Accessor;
use super::operands::Instruction;
use super::placement::tuple;

/// An update's name in a flat or global instruction, then its name and its type's letter in an LDS instruction.
fn names(update: Update) -> Option<(&'static str, &'static str, char)> {
    Some(match update {
        Update::Exchange => ("swap", "wrxchg", 'b'),
        Update::Add => ("add", "add", 'u'),
        Update::Sub => ("sub", "sub", 'u'),
        Update::And => ("and", "and", 'b'),
        Update::Or => ("or", "or", 'b'),
        Update::Xor => ("xor", "xor", 'b'),
        Update::Smax => ("smax", "max", 'i'),
        Update::Smin => ("smin", "min", 'i'),
        Update::Umax => ("umax", "max", 'u'),
        Update::Umin => ("umin", "min", 'u'),
        Update::IncWrap => ("inc", "inc", 'u'),
        Update::DecWrap => ("dec", "dec", 'u'),
        Update::Fadd => ("add", "add", 'f'),
        Update::Nand | Update::Fsub | Update::Fmax | Update::Fmin => return None,
    })
}

fn row(access: dag::Access, compares: bool, returns: bool) -> Option<Row> {
    let (name, lds_name, letter) = if compares { ("cmpswap", "cmpst", 'b') } else { names(access.update)? };
    let (returns, bits) = (if returns { "_rtn" } else { "" }, 8 * access.size);
    let ty = match (letter, bits) {
        // The bus to the host has no float atomics.
        ('f', _) if access.scope == Scope::System && access.space != Space::Shared => return None,
        ('f', _) => format!("_f{bits}"),
        (_, 64) => "_x2".to_owned(),
        _ => String::new(),
    };
    Row::from_name(&match access.space {
        Space::Global => format!("global_atomic_{name}{ty}{returns}"),
        Space::Flat => format!("flat_atomic_{name}{ty}{returns}"),
        Space::Shared => format!("ds_{lds_name}{returns}_{letter}{bits}"),
        _ => return None,
    })
}

pub(super) fn update(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (access, old, compares) =
        (accessor.access, source.result(op, 1), source.opcode(op) == dag::COMPARE_EXCHANGE);
    let Some(row) = row(access, compares, source.is_used(old)).or_else(|| row(access, compares, true)) else {
        let (update, space, scope) = (access.update, access.space, access.scope);
        let what =
            format!("the atomic update '{update:?}' of {space:?} memory at {scope:?} scope").to_lowercase();
        bail!(selection.loc, "{what} is not supported");
    };
    let data = match *selection.all_parts(&source.operands(op)[2..]) {
        [expected, new] if access.space != Space::Shared => {
            Parts::from_slice(&[tuple(selection, &[new, expected], File::Vector, access.size / 4)])
        }
        ref values => values.into(),
    };
    let instruction = accessor.issue(selection, row, access, &data);
    selection.map(source.result(op, 0), &[accessor.chain]);
    if source.is_used(old) {
        selection.map(old, &[selection.body().result(instruction, 0)]);
    }
    Ok(())
}

/// An instruction with no operands but the chain.
fn chained(selection: &mut Selection<'_>, chain: Value, row: Row, modifiers: Modifiers) -> Value {
    Instruction { modifiers, ..Instruction::new(row, &[chain]) }.token(selection, dag::CHAIN_TYPE).1
}

pub(super) fn wait(selection: &mut Selection<'_>, chain: Value, wait: Wait) -> Value {
    chained(selection, chain, Row::SWaitcnt, Modifiers::NONE.with(Field::Imm16, wait.immediate().into()))
}

pub(super) fn fence(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, view) = (selection.source, dag::FenceOp(op));
    let (dag::FenceProps { ordering, scope }, mut chain) =
        (view.props(source), selection.part(view.chain(source)));
    match scope {
        Scope::Wave | Scope::Item => {}
        // A group's waves share one vector cache, which keeps their global accesses in order.
        Scope::Group => chain = wait(selection, chain, Wait { lgkm: 0, ..Wait::NONE }),
        Scope::Device | Scope::System => {
            let bits = Modifiers::NONE.with(Field::Sc1, 1).with(Field::Sc0, (scope == Scope::System).into());
            if ordering.releases() {
                chain = chained(selection, chain, Row::BufferWbl2, bits);
            }
            chain = wait(selection, chain, Wait { vm: 0, lgkm: 0, ..Wait::NONE });
            if ordering.acquires() {
                chain = chained(selection, chain, Row::BufferInv, bits);
            }
        }
    }
    selection.map(view.next(source), &[chain]);
    Ok(())
}

pub(super) fn barrier(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, view) = (selection.source, dag::BarrierOp(op));
    let chain = chained(selection, selection.part(view.chain(source)), Row::SBarrier, Modifiers::NONE);
    selection.map(view.next(source), &[chain]);
    Ok(())
}
