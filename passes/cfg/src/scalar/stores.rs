//! The `eliminate-stores` pass: a store goes if nothing can read what it wrote.
//!
//! That is so if every path overwrites its place first, or if the place is in an alloca that is only ever written.
//! Requires nothing, and keeps the blocks and their edges.

use waveloom_core::analysis::Cycles;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::Pinned;
use waveloom_core::{Block, Body, Op, Result, Unit};
use waveloom_dialects::cfg;

use super::{Access, Aliasing, Touch, remember};
use crate::alias::Footprint;

pub const ELIMINATE_STORES: PassDef = PassDef {
    name: "eliminate-stores",
    summary: "Removes the stores whose values nothing can read",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(eliminate_stores),
};

fn eliminate_stores(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    let removed = remove_unread(body)
        + remove_overwritten(Aliasing { context, function: &function.attrs }, body, &cycles);
    pass.count("removed", removed);
    Ok(Preserved::ControlFlow)
}

fn remove_overwritten(aliasing: Aliasing<'_>, body: &mut Body, cycles: &Cycles) -> usize {
    // The stores that every path from a block's start reaches before anything may read their places. A block that has
    // not been seen has none, so nothing is carried round a loop, where a pointer would mean another place.
    let (mut at_start, mut removed) = (SecondaryMap::<Block, Vec<Access>>::new(), 0);
    for &block in cycles.order().iter().rev() {
        let has =
            |list: &[Access], access: Access| list.iter().any(|it| it.place(body) == access.place(body));
        let mut ahead = body.successors(block).next().map_or(Vec::new(), |next| at_start[next].clone());
        ahead.retain(|&store| body.successors(block).skip(1).all(|next| has(&at_start[next], store)));
        let mut previous = body.last_op(block);
        while let Some(op) = previous {
            previous = body.previous(op);
            match Touch::of(aliasing.context, body, op) {
                Touch::Nothing => {}
                Touch::Anything => ahead.clear(),
                Touch::Plain(load) if !load.footprint.writes => {
                    ahead.retain(|&store| !aliasing.conflict(body, load, store))
                }
                Touch::Plain(store) if ahead.iter().any(|it| it.place(body) == store.place(body)) => {
                    body.erase(op);
                    removed += 1;
                }
                Touch::Plain(store) => remember(&mut ahead, store),
            }
        }
        at_start[block] = ahead;
    }
    removed
}

/// Removes the allocas that are never read, with their pointers and their stores.
fn remove_unread(body: &mut Body) -> usize {
    let allocas: Vec<Op> = body.ops_in(Body::ROOT).filter(|&op| body.opcode(op) == cfg::ALLOCA).collect();
    let mut removed = 0;
    for alloca in allocas {
        for op in only_writers(body, alloca).into_iter().flatten().rev() {
            if body.opcode(op) == cfg::STORE {
                removed += 1;
            }
            body.erase(op);
        }
    }
    removed
}

/// An alloca, and after it all that uses it, if that does nothing but write it.
fn only_writers(body: &Body, alloca: Op) -> Option<Vec<Op>> {
    let (mut ops, mut done) = (vec![alloca], 0);
    while let Some(&op) = ops.get(done) {
        done += 1;
        let Some(pointer) = body.results(op).next() else { continue };
        for user in body.users(pointer) {
            match body.opcode(user) {
                cfg::PTR_ADD | cfg::SPACE_CAST => {}
                cfg::STORE if body.operands(user)[0] != pointer && Footprint::of(body, user).is_some() => {}
                _ => return None,
            }
            ops.push(user);
        }
    }
    Some(ops)
}
