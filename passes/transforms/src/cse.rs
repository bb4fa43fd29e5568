//! `cse`.
//!
//! Replaces an op with an equal one that dominates it, if both are pure, or if both only read and nothing on the way
//! between them may write. A convergent op is shared only within its block, where the same work-items run both. Ops
//! with regions are entered but not compared. Ops that are unused when they are reached go too.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;
use waveloom_core::analysis::Dominance;
use waveloom_core::entity::EntityRef;
use waveloom_core::pass::{Everywhere, PassContext, PassDef, Preserved};
use waveloom_core::transform::{Effect, Flow, Pinned};
use waveloom_core::{Block, Body, Context, Op, Region, Result, Traits, Unit, Value};

pub const CSE: PassDef = PassDef {
    name: "cse",
    summary: "Replaces each op with an equal one that has already run",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let context = pass.context;
    if Pinned::holds(context, unit) {
        return Ok(Preserved::Everything);
    }
    let (body, is_ordered) = (&mut unit.body, !context.traits(unit.opcode).contains(Traits::GRAPH_REGION));
    let candidates =
        body.walk(Body::ROOT).filter(|&op| body.results(op).len() > 0 && body.regions(op).is_empty()).count();
    let mut sharer = Sharer {
        context,
        known: HashTable::with_capacity(candidates.min(INITIAL_CAPACITY)),
        is_open: vec![false; body.block_count()],
        body,
        last_era: 0,
        writes: 0,
        shared: 0,
        unused: 0,
    };
    sharer.region(Body::ROOT, Eras { pure: 0, memory: None }, is_ordered);
    pass.count("num-cse'd", sharer.shared);
    pass.count("num-dce'd", sharer.unused);
    Ok(if sharer.shared + sharer.unused == 0 { Preserved::Everything } else { Preserved::ControlFlow })
}

/// Growing reads every op again, so the table starts large enough for most functions.
const INITIAL_CAPACITY: usize = 1 << 20;

/// Two ops are shared only if they are of one era. A write starts a new one for reads, and a region that may be
/// isolated does for all.
type Era = u32;

#[derive(Clone, Copy)]
struct Eras {
    pure: Era,
    /// `None` where memory may have changed in any way.
    memory: Option<Era>,
}

struct Sharer<'a> {
    context: &'a Context,
    body: &'a mut Body,
    /// The latest op of each kind. Blocks come in the dominator tree's preorder, so one that no longer dominates never
    /// will again, and its entry can be overwritten.
    known: HashTable<(Op, Era)>,
    /// The blocks that dominate the current one.
    is_open: Vec<bool>,
    last_era: Era,
    writes: usize,
    shared: usize,
    unused: usize,
}

impl Sharer<'_> {
    fn new_era(&mut self) -> Era {
        self.last_era += 1;
        self.last_era
    }

    fn region(&mut self, region: Region, eras: Eras, is_ordered: bool) {
        match *self.body.blocks(region) {
            [] => return,
            [only] => {
                self.block(only, eras, is_ordered);
                self.is_open[only.index()] = false;
                return;
            }
            _ => {}
        }
        let dominance = Dominance::new(self.body, region);
        // The blocks from the entry down the tree, each with the era of memory at its end.
        let mut path: Vec<(Block, Era)> = Vec::new();
        for block in dominance.preorder() {
            while let Some((done, _)) = path.pop_if(|(last, _)| !dominance.dominates(*last, block)) {
                self.is_open[done.index()] = false;
            }
            let memory = match path.last() {
                None => eras.memory,
                Some(&(_, era)) => (self.body.incoming(block).len() == 1).then_some(era),
            };
            path.push((block, self.block(block, Eras { memory, ..eras }, is_ordered)));
        }
        path.into_iter().for_each(|(block, _)| self.is_open[block.index()] = false);
    }

    /// Gives the era of memory at the block's end.
    fn block(&mut self, block: Block, eras: Eras, is_ordered: bool) -> Era {
        self.is_open[block.index()] = true;
        let mut memory = eras.memory.unwrap_or_else(|| self.new_era());
        let (mut together, mut next) = (self.new_era(), self.body.first_op(block));
        while let Some(op) = next {
            next = self.body.next(op);
            let (writes, traits) = (self.writes, self.context.traits(self.body.opcode(op)));
            match Effect::of(self.context, self.body, op) {
                _ if !self.body.regions(op).is_empty() => self.enter(op, traits, eras.pure, memory),
                Effect::Anything if only_passes_control(traits) => {}
                Effect::Anything => self.writes += 1,
                _ if self.body.results(op).all(|result| !self.body.is_used(result)) => {
                    self.body.erase(op);
                    self.unused += 1;
                }
                Effect::None if traits.contains(Traits::CONVERGENT) => self.share(op, traits, together),
                Effect::None => self.share(op, traits, eras.pure),
                Effect::Reads if is_ordered => self.share(op, traits, memory),
                Effect::Reads | Effect::Allocates => {}
            }
            if self.writes != writes {
                (memory, together) = (self.new_era(), self.new_era());
            }
        }
        memory
    }

    fn enter(&mut self, op: Op, traits: Traits, pure: Era, memory: Era) {
        let flow = Flow::of(self.context, self.body, op);
        if flow.is_none() && !traits.intersects(Traits::RECURSIVE_EFFECTS | Traits::PURE) {
            self.writes += 1;
        }
        let pure = if traits.contains(Traits::UNREGISTERED) { self.new_era() } else { pure };
        for index in 0..self.body.regions(op).len() {
            let region = self.body.regions(op)[index];
            let entry = self.body.blocks(region).first().copied();
            let runs_first =
                flow.as_ref().is_some_and(|flow| flow.entering(entry).all(|way| way.source == op));
            let is_ordered = !traits.intersects(Traits::GRAPH_REGION | Traits::UNREGISTERED);
            self.region(region, Eras { pure, memory: runs_first.then_some(memory) }, is_ordered);
        }
    }

    fn share(&mut self, op: Op, traits: Traits, era: Era) {
        let (body, context) = (&*self.body, self.context);
        let commutes = traits.contains(Traits::COMMUTATIVE);
        let is_equal = |&(other, its_era): &(Op, Era)| its_era == era && are_equal(body, op, other, commutes);
        let rehash = |&(op, era): &(Op, Era)| {
            hash(body, op, era, context.traits(body.opcode(op)).contains(Traits::COMMUTATIVE))
        };
        let first = match self.known.entry(hash(body, op, era, commutes), is_equal, rehash) {
            Entry::Vacant(slot) => {
                slot.insert((op, era));
                return;
            }
            Entry::Occupied(slot) => &mut slot.into_mut().0,
        };
        if !body.block_of(*first).is_some_and(|block| self.is_open[block.index()]) {
            *first = op;
            return;
        }
        for (old, new) in body.results(op).zip(body.results(*first)) {
            self.body.replace_all_uses(old, new);
        }
        self.body.erase(op);
        self.shared += 1;
    }
}

fn only_passes_control(traits: Traits) -> bool {
    traits.contains(Traits::TERMINATOR) && !traits.intersects(Traits::WRITES_MEMORY | Traits::CONVERGENT)
}

/// The first two in a fixed order if they commute, and then the rest.
fn operands(body: &Body, op: Op, commutes: bool) -> (Option<(Value, Value)>, &[Value]) {
    match body.operands(op) {
        &[left, right, ref rest @ ..] if commutes => (Some((left.min(right), left.max(right))), rest),
        all => (None, all),
    }
}

fn hash(body: &Body, op: Op, era: Era, commutes: bool) -> u64 {
    let mut hasher = FxHasher::default();
    (body.opcode(op), body.props(op), era, operands(body, op, commutes)).hash(&mut hasher);
    body.results(op).for_each(|result| body.ty(result).hash(&mut hasher));
    if !body.attrs(op).is_empty() {
        body.attrs(op).hash(&mut hasher);
    }
    hasher.finish()
}

fn are_equal(body: &Body, first: Op, second: Op, commutes: bool) -> bool {
    let kind = |op| (body.opcode(op), body.props(op), operands(body, op, commutes), body.attrs(op));
    let types = |op| body.results(op).map(|result| body.ty(result));
    kind(first) == kind(second) && types(first).eq(types(second))
}
