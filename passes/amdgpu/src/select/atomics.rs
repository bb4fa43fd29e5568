//! Atomic updates, fences and barriers, by each chip's memory model.

use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Build, Node, Op, Result, Value, bail};
use waveloom_dialects::cfg::{self, Scope, Space, Update};
use waveloom_dialects::dag;
use waveloom_dialects::machine::{self, File};
use waveloom_gcn_isa::{Chip, Field, Format, Modifiers, Op as Row, Wait};

use super::Selection;
use super::memory::Accessor;
use super::operands::Instruction;
use super::placement::tuple;

const EVERYTHING: Wait = Wait { vm: 0, lgkm: 0, ..Wait::NONE };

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
        _ => return None,
    })
}

/// Whether one instruction does a `cfg` atomic op.
pub(crate) fn is_native(chip: &Chip, body: &Body, op: Op) -> bool {
    let (cfg::Access { scope, update, .. }, ty) =
        (cfg::Access::from_bits(body.props(op)), body.ty(body.result(op, 0)));
    let (space, size) =
        (Space::of(body.ty(body.operands(op)[0])).unwrap_or_default(), cfg::byte_size(ty) as u32);
    let access = dag::Access { space, size, scope, update, ..Default::default() };
    matches!(size, 4 | 8)
        && !ty.is_vector()
        && row(chip, access, body.opcode(op) == cfg::COMPARE_EXCHANGE, true).is_some()
}

fn row(chip: &Chip, access: dag::Access, compares: bool, returns: bool) -> Option<Row> {
    let (name, lds_name, letter) = if compares { ("cmpswap", "cmpst", 'b') } else { names(access.update)? };
    let (returns, bits) = (if returns { "_rtn" } else { "" }, 8 * access.size);
    // The bus to the host can only add, exchange and compare. Before caches had scopes, float updates also went wrong
    // in memory that is shared with the host, and flushed subnormals.
    let may_fail = match letter {
        'f' => access.scope == Scope::System || !has_scoped_caches(chip),
        _ => access.scope == Scope::System && !matches!(name, "add" | "swap" | "cmpswap"),
    };
    let ty = match (letter, bits) {
        _ if may_fail && access.space != Space::Shared => return None,
        ('f', _) => format!("_f{bits}"),
        (_, 64) => "_x2".to_owned(),
        _ => String::new(),
    };
    let (format, name) = match access.space {
        Space::Global => (Format::Global, format!("global_atomic_{name}{ty}{returns}")),
        Space::Flat => (Format::Flat, format!("flat_atomic_{name}{ty}{returns}")),
        Space::Shared => (Format::Ds, format!("ds_{lds_name}{returns}_{letter}{bits}")),
        _ => return None,
    };
    Row::from_name_in(format, &name).filter(|&row| chip.has(row))
}

/// Whether an access says how far its effect must reach, rather than only bypassing the nearest cache.
pub(super) fn has_scoped_caches(chip: &Chip) -> bool {
    chip.has(Row::BufferInv)
}

pub(super) fn update(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, mut accessor) = (selection.source, Accessor::new(selection, op)?);
    let (access, old, compares) =
        (accessor.access, source.result(op, 1), source.opcode(op) == dag::COMPARE_EXCHANGE);
    let row = |returns| row(selection.state.chip, access, compares, returns);
    let Some(row) = row(source.is_used(old)).or_else(|| row(true)) else {
        let (update, space, scope) = (access.update, access.space, access.scope);
        let what =
            format!("the atomic update '{update:?}' of {space:?} memory at {scope:?} scope").to_lowercase();
        bail!(selection.loc, "{what} has no instruction; run 'expand-to-loops' first");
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
    Instruction::new(row, &[chain]).with(modifiers).token(selection, dag::CHAIN_TYPE).1
}

pub(super) fn wait(selection: &mut Selection<'_>, chain: Value, wait: Wait) -> Value {
    chained(selection, chain, Row::SWaitcnt, Modifiers::NONE.with(Field::Imm16, wait.immediate().into()))
}

/// A wave's accesses are made in order, as long as the compiler keeps them so.
fn order(selection: &mut Selection<'_>, chain: Value) -> Value {
    let order = selection.emit(Node::new(machine::ORDER, &[chain], &[dag::CHAIN_TYPE]));
    selection.body().result(order, 0)
}

pub(super) fn fence(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, view) = (selection.source, dag::FenceOp(op));
    let (dag::FenceProps { ordering, scope }, mut chain) =
        (view.props(source), selection.part(view.chain(source)));
    match scope {
        Scope::Item => {}
        Scope::Wave => chain = order(selection, chain),
        Scope::Group if selection.state.is_one_wave => chain = order(selection, chain),
        // A group's waves share one vector cache, which keeps their global accesses in order.
        Scope::Group => chain = wait(selection, chain, Wait { lgkm: 0, ..Wait::NONE }),
        Scope::Device | Scope::System => {
            let (chip, is_system) = (selection.state.chip, scope == Scope::System);
            let is_scoped = has_scoped_caches(chip);
            let bits = Modifiers::NONE
                .with(Field::Sc1, is_scoped.into())
                .with(Field::Sc0, (is_scoped && is_system).into());
            if ordering.releases() && chip.has(Row::BufferWbl2) && (is_scoped || is_system) {
                chain = chained(selection, chain, Row::BufferWbl2, bits);
            }
            chain = wait(selection, chain, EVERYTHING);
            let invalidations =
                [(Row::BufferInv, true), (Row::BufferInvl2, is_system), (Row::BufferWbinvl1Vol, true)];
            for (row, _) in invalidations
                .into_iter()
                .filter(|&(row, wanted)| ordering.acquires() && wanted && chip.has(row))
            {
                chain = chained(selection, chain, row, bits);
            }
        }
    }
    selection.map(view.next(source), &[chain]);
    Ok(())
}

pub(super) fn barrier(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, view) = (selection.source, dag::BarrierOp(op));
    let mut chain = selection.part(view.chain(source));
    if selection.state.is_one_wave {
        chain = order(selection, chain);
    } else {
        if selection.state.chip.drains_before_barrier {
            chain = wait(selection, chain, EVERYTHING);
        }
        chain = chained(selection, chain, Row::SBarrier, Modifiers::NONE);
    }
    selection.map(view.next(source), &[chain]);
    Ok(())
}
