//! The code that loads move up through: blocks below one head, without cycles and without synchronisation.

use rustc_hash::FxHashSet;
use waveloom_core::{Block, Body, Edge, Op, Value};
use waveloom_dialects::{alu, cfg};

use super::{Function, Store};
use crate::merge_cfg::{View, is_pinned, terminator};

/// How many dominators above a load the batch that it joins may start.
const MAX_HEIGHT: usize = 8;
/// After this many ops, a wave has had other work for longer than a round trip.
pub(super) const MAX_OPS: usize = 320;
const MAX_STORES: usize = 32;

/// A block's distance from the head in the order of blocks, and a set of those.
pub(super) type Place = usize;
type Places = u64;

#[derive(Clone, Copy)]
struct Entry {
    block: Block,
    /// The blocks on the paths from the head to this one. Empty if some path is not within the window.
    above: Places,
    /// The first block that the same work-items run.
    leader: Place,
}

pub(super) struct Window {
    /// The op that the loads are put before, and the position of its block, the head.
    pub start: Op,
    pub position: u32,
    entries: Vec<Entry>,
    /// How many ops have been looked at.
    ops: usize,
    /// The blocks that loads may pass, and those that wait for a load.
    passable: Places,
    waiting: Places,
    /// The results of the head's ops from the start on.
    late: FxHashSet<Value>,
    /// What is loaded, or is a block argument that passes a load's result on.
    awaited: FxHashSet<Value>,
    stores: Vec<(Place, Store)>,
}

fn places(set: Places) -> impl Iterator<Item = Place> {
    std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)))
        .take_while(|&set| set != 0)
        .map(|set| set.trailing_zeros() as Place)
}

impl Window {
    /// The window from which the loads of `later` would start no later than those of `earlier`.
    pub fn above(function: Function<'_>, earlier: Block, later: Block) -> Option<Window> {
        let (body, view) = (&function.unit.body, function.view);
        let head = dominators(view, earlier).find(|&head| view.dominance.dominates(head, later))?;
        if view.cycles.innermost(head) != view.cycles.innermost(later) {
            return None;
        }
        let own_loads =
            body.ops(head).take_while(|_| head == earlier).filter(|&op| function.is_slow_load(op));
        Some(Window {
            start: if head == earlier { before_wait(function, head) } else { terminator(body, head) },
            position: view.cycles.order().position(head)?,
            entries: vec![Entry { block: head, above: 1, leader: 0 }],
            ops: 0,
            passable: 0,
            waiting: 0,
            late: FxHashSet::default(),
            awaited: own_loads.map(|op| body.result(op, 0)).collect(),
            stores: Vec::new(),
        })
    }

    /// Grows the window, and gives the block's place if its loads could move to the start.
    pub fn extend_to(&mut self, function: Function<'_>, block: Block) -> Option<Place> {
        let order = function.view.cycles.order();
        let place = Some((order.position(block)? - self.position) as Place)
            .filter(|&place| place < Places::BITS as Place)?;
        while self.entries.len() <= place {
            self.scan_last(function);
            let entry = self.entry_of(function, order.at(self.position + self.entries.len() as u32));
            self.entries.push(entry);
        }
        (self.entries[place].above != 0).then_some(place)
    }

    fn scan_last(&mut self, function: Function<'_>) {
        let (body, place) = (&function.unit.body, self.entries.len() - 1);
        let Entry { block, above, .. } = self.entries[place];
        if above == 0 {
            return;
        }
        let first = if place == 0 { Some(self.start) } else { body.first_op(block) };
        for op in std::iter::successors(first, |&op| body.next(op)) {
            self.ops += 1;
            if self.ops > MAX_OPS || self.stores.len() > MAX_STORES || is_pinned(function.context, body, op) {
                return;
            }
            if body.operands(op).iter().any(|operand| self.awaited.contains(operand)) {
                self.waiting |= 1 << place;
            }
            if place == 0 {
                self.late.extend(body.results(op));
            }
            if function.is_slow_load(op) {
                self.awaited.insert(body.result(op, 0));
            } else if body.opcode(op) == cfg::STORE {
                self.stores.push((place, Store::new(op)));
            }
        }
        for &edge in body.outgoing(block) {
            for (passed, &arg) in body.edge_args(edge).iter().zip(body.args(body.edge_target(edge))) {
                if self.awaited.contains(passed)
                    && function.view.cycles.headed_by(body.edge_target(edge)).is_none()
                {
                    self.awaited.insert(arg);
                }
            }
        }
        self.passable |= 1 << place;
    }

    fn entry_of(&self, function: Function<'_>, block: Block) -> Entry {
        let (body, view, own) = (&function.unit.body, function.view, self.entries.len());
        let place_of = |block| {
            let place = view.cycles.order().position(block)?.checked_sub(self.position)? as Place;
            (place <= own).then_some(place)
        };
        let way_in = |source| place_of(source).filter(|&place| self.passable >> place & 1 != 0);
        let above = body
            .predecessors(block)
            .try_fold(1 << own, |all, source| Some(all | self.entries[way_in(source)?].above))
            .filter(|_| view.cycles.innermost(block) == view.cycles.innermost(self.entries[0].block));
        let (Some(above), Some(parent)) =
            (above, view.dominance.immediate_dominator(block).and_then(place_of))
        else {
            return Entry { block, above: 0, leader: own };
        };
        // All who run the parent come here, if no edge leaves the paths between the two.
        let between = above & !(1 << own) & !self.entries[parent].above | 1 << parent;
        let stays = |next| place_of(next).is_some_and(|place| place > 0 && above >> place & 1 != 0);
        let is_closed = places(between).all(|place| body.successors(self.entries[place].block).all(stays));
        Entry { block, above, leader: if is_closed { self.entries[parent].leader } else { own } }
    }

    pub fn block(&self, place: Place) -> Block {
        self.entries[place].block
    }

    pub fn place(&self, block: Block) -> Option<Place> {
        self.entries.iter().position(|entry| entry.block == block)
    }

    /// Makes the ops from the start on a block of their own, which stands for the head from then on.
    pub fn split_head(&mut self, body: &mut Body) {
        self.entries[0].block = body.split_block(self.start);
    }

    pub fn leader(&self, place: Place) -> Place {
        self.entries[place].leader
    }

    /// Whether all the work-items that come to the start run this block.
    pub fn always_runs(&self, place: Place) -> bool {
        self.leader(place) == 0
    }

    pub fn blocks_before(&self, place: Place) -> impl Iterator<Item = Block> + '_ {
        places(self.entries[place].above & !(1 << place)).map(|place| self.block(place))
    }

    /// Whether a wave waits for a load on its way to a block.
    pub fn waits_before(&self, place: Place) -> bool {
        self.waiting & self.entries[place].above != 0
    }

    /// Whether a store on the way to a block may write what one of its loads reads.
    pub fn overwrites(&self, function: Function<'_>, place: Place, load: Op) -> bool {
        let on_the_way = self.stores.iter().filter(|(at, _)| self.entries[place].above >> at & 1 != 0);
        function.is_overwritten(load, &mut on_the_way.map(|(_, store)| store))
    }

    pub fn is_awaited(&self, value: Value) -> bool {
        self.awaited.contains(&value)
    }

    /// Where a value is defined, unless that is before the start.
    pub fn home(&self, body: &Body, value: Value) -> Option<Place> {
        self.place(body.defining_block(value)?).filter(|&place| place > 0 || self.late.contains(&value))
    }

    /// Whether a value that a load needs is computed once, at the start, and kept for its other users. Any other is
    /// computed under the load's guard, and again where it was if it is still needed there. Two copies of a `freeze`
    /// could differ.
    pub fn is_shared(&self, body: &Body, value: Value) -> bool {
        let is_unguarded =
            body.defining_block(value).and_then(|it| self.place(it)).is_some_and(|it| self.always_runs(it));
        body.defining_op(value).is_none_or(|op| body.opcode(op) == alu::FREEZE)
            || is_unguarded && !body.has_one_use(value)
    }

    /// The conditions that decide whether a work-item comes to a block.
    pub fn tests(&self, body: &Body, place: Place) -> Vec<Value> {
        let (mut tests, mut wanted): (_, Places) = (Vec::new(), 1 << self.leader(place));
        for place in (1..=place).rev() {
            if wanted >> place & 1 == 0 {
                continue;
            }
            for &edge in body.incoming(self.block(place)) {
                tests.extend(test_of(body, edge).map(|(test, _)| test));
                wanted |= 1 << self.leader(self.source(body, edge));
            }
        }
        tests
    }

    pub fn source(&self, body: &Body, edge: Edge) -> Place {
        self.place(body.edge_source(edge)).expect("the edge is within the window")
    }
}

/// Where a batch starts if its head has loads of its own: at the first op that would wait for them, after the last.
fn before_wait(function: Function<'_>, head: Block) -> Op {
    let body = &function.unit.body;
    let is_loaded = |&value: &Value| {
        body.defining_op(value).is_some_and(|op| body.block_of(op) == Some(head) && function.is_slow_load(op))
    };
    let after_last = body.ops_reversed(head).take_while(|&op| !function.is_slow_load(op));
    after_last.filter(|&op| body.operands(op).iter().any(is_loaded)).last().unwrap_or(terminator(body, head))
}

/// The blocks from one up the dominator tree.
fn dominators(view: &View, block: Block) -> impl Iterator<Item = Block> + '_ {
    std::iter::successors(Some(block), |&block| view.dominance.immediate_dominator(block)).take(MAX_HEIGHT)
}

/// The condition that lanes take an edge on, and the value that it has for them.
pub(super) fn test_of(body: &Body, edge: Edge) -> Option<(Value, bool)> {
    let op = body.edge_op(edge);
    (body.opcode(op) == cfg::COND_BR).then(|| (body.operands(op)[0], body.edges(op)[0] == edge))
}
