//! The nodes with a chain: accesses, fences and barriers.

use waveloom_core::meaning::Scalar;
use waveloom_core::rewrite::{Conversion, Parts, Types};
use waveloom_core::{Body, Build, Node, Op, Opcode, Result, Type, Value, bail};
use waveloom_dialects::cfg::{KernelArguments, Scope, Space, Update};
use waveloom_dialects::dag::{self, Access};
use waveloom_dialects::ptx::{self, Level};

use super::{Externs, Selection, Selector, operands_of};

/// The instructions with effects that come from above the dag level.
pub(crate) const EFFECTS: &[Opcode] =
    &[ptx::ACTIVEMASK, ptx::BALLOT, ptx::VOTE, ptx::SHFL, ptx::WARP_SYNC, ptx::TRAP];

/// Builds a node's instruction, which has the chain last, and gives its other results.
fn chained(selection: &mut Selection<'_>, op: Op, node: Node<'_>) -> Parts {
    let source = selection.source;
    let operands: Parts =
        node.operands.iter().copied().chain([selection.part(source.operands(op)[0])]).collect();
    let types: Types = node.types.iter().copied().chain([dag::CHAIN_TYPE]).collect();
    let instruction = selection.emit(Node { operands: &operands, types: &types, ..node });
    let mut results: Parts = selection.body().results(instruction).collect();
    let chain = results.pop().expect("the chain is a result");
    selection.map(source.result(op, 0), &[chain]);
    results
}

/// For a node that needs no place in the chain.
fn pass_chain(selection: &mut Selection<'_>, op: Op) {
    let chain = selection.part(selection.source.operands(op)[0]);
    selection.map(selection.source.result(op, 0), &[chain]);
}

/// The parameter that a load reads by name, if it does. One that is out of bounds or misaligned is valid as long as
/// it never runs, as in an unrolled loop, so it goes through the address.
fn parameter(body: &Body, arguments: &KernelArguments, load: Op) -> Option<ptx::LdParamProps> {
    let Access { offset, size, signed, .. } = Access::from_bits(body.props(load));
    let base = body.defining_op(body.operands(load)[1]).filter(|&base| body.opcode(base) == dag::ARGUMENT)?;
    let (index, offset) = (dag::ArgumentOp(base).index(body), u32::from(u16::try_from(offset).ok()?));
    // The emitter reports an argument that does not exist.
    let is_inside = arguments.0.get(index as usize).is_none_or(|argument| offset + size <= argument.size);
    (is_inside && offset.is_multiple_of(size)).then_some(ptx::LdParamProps { index, offset, size, signed })
}

/// Whether the address of an argument serves for more than loads by name.
pub(super) fn points_to_arguments(body: &Body, arguments: &KernelArguments) -> bool {
    let addresses = body.ops_in(Body::ROOT).filter(|&op| body.opcode(op) == dag::ARGUMENT);
    let mut users = addresses.flat_map(|op| body.users(body.result(op, 0)));
    users.any(|user| body.opcode(user) != dag::LOAD || parameter(body, arguments, user).is_none())
}

/// The address and the values of an access. The address must be a register.
fn operands(selection: &mut Selection<'_>, op: Op) -> Parts {
    let mut operands = selection.all_parts(&selection.source.operands(op)[1..]);
    if operands_of(selection.body(), operands[0], ptx::IMM).is_some() {
        let ty = selection.ty(operands[0]);
        operands[0] = ptx::mov(selection, operands[0], ty);
    }
    operands
}

fn moved_types(selection: &Selection<'_>, Access { size, align, .. }: Access) -> Result<&'static [Type]> {
    match ptx::moved_types(size) {
        types @ [_, ..] if align >= size => Ok(types),
        _ => bail!(selection.loc, "PTX has no access of {size} bytes at an alignment of {align}"),
    }
}

pub(super) fn load(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    let mut access = Access::from_bits(source.props(op));
    let types = moved_types(selection, access)?;
    access.space = match access.space {
        Space::Constant if selection.state.points_to_arguments => Space::Flat,
        Space::Constant if !access.invariant => Space::Global,
        space => space,
    };
    let mut words: Parts = if let Some(props) = parameter(source, &selection.state.arguments, op) {
        pass_chain(selection, op);
        let load = selection.emit(Node::new(ptx::LD_PARAM, &[], types).with_props(props));
        selection.body().results(load).collect()
    } else {
        let address = operands(selection, op);
        chained(selection, op, Node::new(ptx::LD, &address, types).with_props(access))
    };
    if access.size == 8 {
        words = Parts::from_slice(&[selection.low(words[0]), selection.high(words[0])]);
    }
    selection.map_each(source.results(op).skip(1), &words)
}

pub(super) fn store(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let access = Access::from_bits(selection.source.props(op));
    moved_types(selection, access)?;
    let mut operands = operands(selection, op);
    if let [address, low, high] = *operands {
        operands = Parts::from_slice(&[address, selection.pair(low, high)]);
    }
    chained(selection, op, Node::new(ptx::ST, &operands, &[]).with_props(access));
    Ok(())
}

pub(super) fn atomic(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, old) = (selection.source, selection.source.result(op, 1));
    let (mut access, ty) = (Access::from_bits(source.props(op)), source.ty(old));
    let mut operands = operands(selection, op);
    if access.update == Update::Sub {
        let zero = Selector::build_constant(selection, Scalar::new(ty, 0));
        (operands[1], access.update) = (ptx::sub(selection, zero, operands[1]), Update::Add);
    }
    if ptx::atomic_operation(access.space, access.update, ty).is_none() {
        bail!(selection.loc, "PTX has no such atomic update: 'expand-to-loops' must run first");
    }
    let opcode = if source.opcode(op) == dag::ATOMIC_UPDATE { ptx::ATOM } else { ptx::ATOM_CAS };
    let results = chained(selection, op, Node::new(opcode, &operands, &[ty]).with_props(access));
    selection.map(old, &results);
    Ok(())
}

/// A release may be the first half of a sequentially consistent access, so it gets the stronger fence.
pub(super) fn fence(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    let dag::FenceProps { ordering, scope } = dag::FenceOp(op).props(source);
    let is_barrier = |op| source.opcode(op) == dag::BARRIER;
    let is_at_barrier = source.defining_op(source.operands(op)[0]).is_some_and(is_barrier)
        || source.users(source.result(op, 0)).any(is_barrier);
    let level = Level::of(scope);
    if scope == Scope::Item || level == Level::Cta && is_at_barrier {
        pass_chain(selection, op);
    } else {
        let opcode = if ordering.releases() { ptx::FENCE_SC } else { ptx::FENCE_ACQ_REL };
        chained(selection, op, Node::new(opcode, &[], &[]).with_props(ptx::FenceScProps { level }));
    }
    Ok(())
}

pub(super) fn barrier(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    chained(selection, op, Node::new(ptx::BAR_SYNC, &[], &[]));
    Ok(())
}

pub(super) fn effect(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    let is_chain = |value: Option<Value>| value.is_some_and(|value| source.ty(value) == dag::CHAIN_TYPE);
    if !is_chain(source.operands(op).first().copied()) || !is_chain(source.results(op).next()) {
        bail!(selection.loc, "in a DAG this op takes a chain first, and gives one");
    }
    let operands = selection.all_parts(&source.operands(op)[1..]);
    let types = source.result_types(op);
    let node = Node::new(source.opcode(op), &operands, &types[1..]).with_props(source.props(op));
    let results = chained(selection, op, node);
    selection.map_each(source.results(op).skip(1), &results)
}
