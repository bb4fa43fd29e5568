//! Keeps the function in SSA form on the wave's edges.

use waveloom_core::analysis::{BlockOrder, Cycles, Dominance, Lists};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::transform::{SsaUpdater, UseSite};
use waveloom_core::{Block, Body, Build, Builder, Context, Node, Op, Result, Type, Value, bail};
use waveloom_dialects::machine::{self, Registers};

/// Builds in front of a block's terminator.
pub(super) fn at_end<'a>(context: &'a Context, body: &'a mut Body, block: Block) -> Builder<'a> {
    let terminator = body.last_op(block).expect("each block has a terminator");
    Builder::before(context, body, terminator)
}

pub(super) fn undef_at_end(context: &Context, body: &mut Body, block: Block, ty: Type) -> Value {
    machine::undef(&mut at_end(context, body, block), ty)
}

fn is_per_lane(body: &Body, value: Value) -> bool {
    Registers::of(body.ty(value)).is_some_and(|registers| registers.file().is_per_lane())
}

/// Names the registers of a vector value, which each lane keeps whatever way the wave goes.
fn name_registers(b: &mut Builder<'_>, value: Value) -> Result<Value> {
    let ty = b.ty(value);
    if Registers::of(ty).is_none_or(|registers| registers.at.is_none()) {
        bail!(b.loc, "a vector value has no registers yet; allocate them before 'lower-exec-masks'");
    }
    Ok(machine::reg(b, ty))
}

/// Each edge already leaves its vector arguments where the block expects them. Unused arguments go too.
pub(super) fn drop_vector_arguments(context: &Context, body: &mut Body) -> Result<()> {
    let mut dropped = Vec::new();
    for index in (1..body.blocks(Body::ROOT).len()).rev() {
        let block = body.blocks(Body::ROOT)[index];
        let first = body.first_op(block).expect("each block has a terminator");
        body.retain_args(block, |body, arg| {
            let is_vector = is_per_lane(body, arg);
            dropped.extend(is_vector.then_some((first, arg)));
            !is_vector && body.is_used(arg)
        });
    }
    for (first, arg) in dropped {
        if body.is_used(arg) {
            let named = name_registers(&mut Builder::before(context, body, first), arg)?;
            body.replace_all_uses(arg, named);
        }
    }
    Ok(())
}

/// Removes the arguments of each block that only one edge leads to.
pub(super) fn drop_passed_arguments(body: &mut Body) {
    for index in 1..body.blocks(Body::ROOT).len() {
        let block = body.blocks(Body::ROOT)[index];
        if let [edge] = *body.incoming(block) {
            for position in 0..body.args(block).len() {
                body.replace_all_uses(body.args(block)[position], body.edge_args(edge)[position]);
            }
            body.retain_args(block, |_, _| false);
        }
    }
}

/// A use that the wave can reach without passing the definition, though no lane can.
#[derive(Clone, Copy)]
struct Stray {
    user: Op,
    block: Block,
    site: UseSite,
}

pub(super) fn restore_dominance(context: &Context, body: &mut Body) -> Result<()> {
    let dominance = Dominance::new(body, Body::ROOT);
    let (values, strays) = find_strays(body, &dominance);
    let mut cycles = None;
    let mut updater = SsaUpdater::default();
    for (index, &value) in (0..).zip(&values) {
        let (ty, strays) = (body.ty(value), strays.get(index));
        let is_operand = |&op: &Op| machine::is_operand(body.opcode(op));
        let operand = body.defining_op(value).filter(is_operand).map(|op| (body.opcode(op), body.props(op)));
        if operand.is_none() && !is_per_lane(body, value) {
            let cycles =
                cycles.get_or_insert_with(|| Cycles::of_order(body, BlockOrder::layout(body, Body::ROOT)));
            let home = body.defining_block(value).expect("a stray use has a definition");
            let start = undefined_from(&dominance, cycles, home, strays);
            updater.begin_at(ty, body.value_loc(value));
            updater.define(start, undef_at_end(context, body, start, ty));
            updater.define(home, value);
            for stray in strays {
                let reaching = updater
                    .value_at_start(body, stray.block, |body, block| undef_at_end(context, body, block, ty));
                stray.site.set(body, reaching);
            }
            continue;
        }
        for stray in strays {
            let b = &mut Builder::before(context, body, stray.user);
            let again = match operand {
                Some((opcode, props)) => b.value(Node::new(opcode, &[], &[ty]).with_props(props)),
                None => name_registers(b, value)?,
            };
            stray.site.set(body, again);
        }
    }
    Ok(())
}

/// The values with stray uses, in the order of the first, and the uses of each.
fn find_strays(body: &Body, dominance: &Dominance) -> (Vec<Value>, Lists<Stray>) {
    let (mut values, mut strays) = (Vec::new(), Vec::new());
    let mut indices: SecondaryMap<Value, Option<u32>> = SecondaryMap::new();
    // The entry uses only its own values.
    for &block in &body.blocks(Body::ROOT)[1..] {
        for user in body.ops(block) {
            let is_stray = |value| {
                body.defining_block(value)
                    .is_some_and(|home| home != block && !dominance.dominates(home, block))
            };
            if body.edges(user).is_empty() && !body.operands(user).iter().copied().any(is_stray) {
                continue;
            }
            let on_edges = body.edges(user).iter().flat_map(|&edge| body.edge_uses(edge));
            for slot in body.operand_uses(user).chain(on_edges) {
                let value = body.used_value(slot);
                if is_stray(value) {
                    let index = *indices[value].get_or_insert_with(|| {
                        values.push(value);
                        values.len() as u32 - 1
                    });
                    strays.push((index, Stray { user, block, site: UseSite::of(body, slot) }));
                }
            }
        }
    }
    let strays = Lists::new(values.len(), strays.iter().copied());
    (values, strays)
}

/// The nearest block above a definition and its uses at whose end no lane still needs the value.
fn undefined_from(dominance: &Dominance, cycles: &Cycles, home: Block, strays: &[Stray]) -> Block {
    let mut start = home;
    for stray in strays {
        start = dominance.common_dominator(start, stray.block);
        // Lanes that have left a cycle still need the value during its later iterations.
        while cycles.innermost(start).is_some_and(|cycle| !cycles.contains(cycle, stray.block))
            && let Some(above) = dominance.immediate_dominator(start)
        {
            start = above;
        }
    }
    start
}
