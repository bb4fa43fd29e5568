//! The `promote-loop-memory` pass: a place that a loop always reaches through one pointer is kept in a register.
//!
//! If no other store of the loop may touch the place, it is loaded once, in front. If no other load may either, it is
//! stored once, on the way out; otherwise the stores stay. No access is made that the loop was not sure to make.
//!
//! Requires nothing, but finds most after `rotate-loops` and `loop-invariant-code-motion`. It adds blocks on the ways
//! into and out of the loops that it changes, which `canonicalize` removes where they stay empty.

use waveloom_core::analysis::{Cycle, Cycles, Dominance};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::{Pinned, SsaUpdater, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Builder, Cursor, Edge, Op, Result, Unit, Value};
use waveloom_dialects::cfg;

use super::{Access, Aliasing, loops};

pub const PROMOTE_LOOP_MEMORY: PassDef = PassDef {
    name: "promote-loop-memory",
    summary: "Loads in front of a loop, and stores after it, what it keeps at one address",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(promote_loop_memory),
};

/// The most 32-bit registers that one loop's places may take.
const MAX_WORDS: u64 = 32;

fn promote_loop_memory(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    let has_fixed_place = |&cycle: &Cycle| {
        let accesses = loops::accesses(context, body, &cycles, cycle).unwrap_or_default();
        accesses.iter().any(|access| loops::is_invariant(body, &cycles, cycle, access.pointer(body)))
    };
    let chosen: Vec<Cycle> = loops::shallow(&cycles).into_iter().filter(has_fixed_place).collect();
    if chosen.is_empty() {
        return Ok(Preserved::Everything);
    }
    remove_unreachable_blocks(body);
    loops::isolate(body, &cycles, &chosen);
    let headers: Vec<Block> = chosen.iter().map(|&cycle| cycles.header(cycle)).collect();
    let (cycles, dominance) = (Cycles::new(body, Body::ROOT), Dominance::new(body, Body::ROOT));
    let aliasing = Aliasing { context, function: &function.attrs };
    let mut promoter = Promoter { aliasing, cycles: &cycles, dominance, updater: SsaUpdater::default() };
    for cycle in headers.into_iter().filter_map(|header| cycles.headed_by(header)) {
        pass.count("promoted", promoter.promote_all(body, cycle));
    }
    Ok(Preserved::Nothing)
}

struct Promoter<'a> {
    aliasing: Aliasing<'a>,
    cycles: &'a Cycles,
    dominance: Dominance,
    updater: SsaUpdater,
}

impl Promoter<'_> {
    fn promote_all(&mut self, body: &mut Body, cycle: Cycle) -> usize {
        let (cycles, aliasing) = (self.cycles, self.aliasing);
        let accesses = loops::accesses(aliasing.context, body, cycles, cycle);
        let Some((mut accesses, entrance)) = accesses.zip(loops::entrance(body, cycles, cycle)) else {
            return 0;
        };
        let exits = loops::exits(body, cycles, cycle);
        // The last block that each iteration runs, however it ends.
        let ends =
            exits.iter().map(|&edge| body.edge_source(edge)).chain(loops::latches(body, cycles, cycle));
        let sure =
            ends.reduce(|all, end| self.dominance.common_dominator(all, end)).expect("a loop has a latch");

        let mut places = Vec::new();
        for place in accesses.iter().map(|access| access.place(body)) {
            if loops::is_invariant(body, cycles, cycle, place.0) && !places.contains(&place) {
                places.push(place);
            }
        }
        let (mut promoted, mut words) = (0, 0);
        for place in places {
            let (own, others): (Vec<Access>, Vec<Access>) =
                accesses.iter().partition(|it| it.place(body) == place);
            let is_sure = |access: &&Access| self.dominance.dominates(block_of(body, access.op), sure);
            let Some(&model) = own.iter().find(is_sure) else { continue };
            let writer = own.iter().copied().find(|access| access.footprint.writes).unwrap_or(model);
            let rivals = || others.iter().filter(|&&other| aliasing.conflict(body, writer, other));
            let store =
                own.iter().filter(is_sure).find(|it| it.footprint.writes).filter(|_| rivals().count() == 0);
            let (size, is_read) =
                (cfg::byte_size(place.1).div_ceil(4), own.iter().any(|it| !it.footprint.writes));
            if rivals().any(|other| other.footprint.writes)
                || words + size > MAX_WORDS
                || !is_read && store.is_none()
            {
                continue;
            }
            let sunk = store.map(|store| (store.op, &exits[..]));
            self.promote(body, &own, model, body.edge_source(entrance), sunk);
            accesses.retain(|access| body.block_of(access.op).is_some());
            (promoted, words) = (promoted + 1, words + size);
        }
        promoted
    }

    /// `own` are the accesses to one place, in order, and `model` one that is sure to run. `sunk` is a store that is
    /// too, with the ways out where copies of it are to replace all the stores.
    fn promote(
        &mut self,
        body: &mut Body,
        own: &[Access],
        model: Access,
        front: Block,
        sunk: Option<(Op, &[Edge])>,
    ) {
        let (context, (pointer, ty)) = (self.aliasing.context, model.place(body));
        let how = |body: &Body, op| cfg::Access::from_bits(body.props(op));
        let (at, loc, access) =
            (Cursor::before_terminator(body, front), body.loc(model.op), how(body, model.op));
        let first = cfg::load(&mut Builder::new(context, body, at, loc), pointer, ty, access);

        // A store may write what one of these loads gave. So a load is only erased once every value has been found,
        // and until then its result stands for what replaces it.
        self.updater.begin_at(ty, loc);
        self.updater.define(front, first);
        for store in own.iter().filter(|access| access.footprint.writes) {
            self.updater.define(block_of(body, store.op), store.value(body));
        }
        let undef = |_: &mut Body, _| -> Value { unreachable!("the load in front dominates the loop") };
        let (mut latest, mut replaced) = (None, Vec::new());
        for access in own {
            let block = block_of(body, access.op);
            match latest {
                _ if access.footprint.writes => latest = Some((block, access.value(body))),
                Some((own, value)) if own == block => replaced.push((access.op, value)),
                _ => replaced.push((access.op, self.updater.value_at_start(body, block, undef))),
            }
        }
        if let Some((store, exits)) = sunk {
            let (loc, access) = (body.loc(store), how(body, store));
            for &exit in exits {
                let value = self.updater.value_at_end(body, body.edge_source(exit), undef);
                // At the start, ahead of what an inner loop that leaves the same way has put there.
                let at = Cursor::start(body, body.edge_target(exit));
                cfg::store(&mut Builder::new(context, body, at, loc), value, pointer, access);
            }
            own.iter().filter(|access| access.footprint.writes).for_each(|store| body.erase(store.op));
        }
        // What replaces a load dominates it, so from the last no value is replaced before it has been used.
        replaced.into_iter().rev().for_each(|(load, value)| body.replace(load, &[value]));
    }
}

fn block_of(body: &Body, op: Op) -> Block {
    body.block_of(op).expect("an access is in a block")
}
