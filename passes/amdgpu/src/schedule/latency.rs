//! Hides latency, by pulling instructions forward from an order whose pressure is known.
//!
//! The order is followed with a clock. A load is pulled to the present, with what it needs, once it would otherwise
//! arrive too late; anything is pulled to fill a stall. The pressure at every later point is kept up to date, and a
//! pull that would pass the limit anywhere is not made. So the limit holds without looking back.

use std::ops::RangeInclusive;

use waveloom_gcn_isa::Unit;

use super::graph::{
    Bank, CellId, Graph, NodeId, OUTSIDE, Pressure, SCALAR, Stretch, VECTOR, difference, sum,
};

/// How many places a node may be pulled.
const WINDOW: u32 = 256;
/// How many places are searched for each slot of a stall.
const SEARCH_PER_SLOT: u32 = 6;
/// The most nodes that are pulled for the sake of one load.
const LARGEST_SLICE: usize = 48;
/// The most loads that are tried in vain at one point.
const PATIENCE: u32 = 24;
/// Most lists of loads and of changes are shorter.
const USUAL_LENGTH: usize = 16;
const NOT_ISSUED: u32 = u32::MAX;

/// A load that is due, and the place or the time at which to try it next.
#[derive(Clone, Copy)]
struct Due {
    node: NodeId,
    retry: Retry,
}

#[derive(Clone, Copy)]
struct Retry {
    place: u32,
    time: u32,
    /// Whether it is registers that are wanting.
    is_crowded: bool,
}

impl Retry {
    const AT_ONCE: Retry = Retry { place: 0, time: 0, is_crowded: false };
    const NEVER: Retry = Retry { place: u32::MAX, time: u32::MAX, is_crowded: false };
}

#[derive(Clone, Copy)]
struct Timing {
    /// In the order that is followed.
    place: u32,
    /// The latest start that causes no stall.
    deadline: i32,
    /// When its issue ended.
    issued: u32,
}

pub struct Puller<'a> {
    graph: &'a Graph,
    limit: Pressure,
    /// By node.
    timings: Vec<Timing>,
    /// By cell, the place after its last user that has not been issued; 0 if there is none.
    ends: Vec<u32>,
    /// The vector and the scalar pressure before each place.
    gaps: [Vec<i32>; 2],
    /// The time of each place, if nothing stalled.
    starts: Vec<i32>,
    order: Vec<NodeId>,
    /// The first place whose node has not been issued.
    cursor: u32,
    now: u32,
    /// By this time, all that the block needs from the issued nodes has arrived.
    horizon: u32,
    result: Vec<NodeId>,
    /// The loads that are not yet due, latest first; and those that are, earliest first.
    coming: Vec<NodeId>,
    due: Vec<Due>,
    /// The least of the retries.
    wake: Retry,
    slice: Vec<NodeId>,
    /// What a pull has changed, to take it back.
    changed_gaps: Vec<(usize, RangeInclusive<u32>, i32)>,
    changed_ends: Vec<(CellId, u32)>,
}

impl<'a> Puller<'a> {
    pub fn new(graph: &'a Graph) -> Puller<'a> {
        let (nodes, longest) =
            (graph.nodes.len(), graph.stretches.iter().map(|it| it.nodes.len()).max().unwrap_or(0));
        let mut timings = vec![Timing { place: 0, deadline: 0, issued: NOT_ISSUED }; nodes];
        timings[OUTSIDE as usize].issued = 0;
        Puller {
            graph,
            limit: [0; 2],
            timings,
            ends: vec![0; graph.cells.len()],
            gaps: [vec![0; longest], vec![0; longest]],
            starts: vec![0; longest],
            order: Vec::with_capacity(longest),
            cursor: 0,
            now: 0,
            horizon: 0,
            result: Vec::with_capacity(longest),
            coming: Vec::with_capacity(USUAL_LENGTH),
            due: Vec::with_capacity(USUAL_LENGTH),
            wake: Retry::NEVER,
            slice: Vec::with_capacity(LARGEST_SLICE),
            changed_gaps: Vec::with_capacity(USUAL_LENGTH),
            changed_ends: Vec::with_capacity(USUAL_LENGTH),
        }
    }

    pub fn improve(&mut self, stretch: &Stretch, order: &mut [NodeId], limit: Pressure) {
        self.limit = limit;
        self.start(stretch, order);
        while let Some(&next) = self.order.get(self.cursor as usize) {
            if self.timings[next as usize].issued != NOT_ISSUED {
                self.cursor += 1;
            } else if !self.pull_loads() {
                let ready = if self.horizon <= self.now { self.now } else { self.ready_time(next) };
                if ready > self.now && !self.fill_until(ready) {
                    self.now = ready.min(self.wake.time.max(self.now + 1));
                }
                if ready <= self.now {
                    self.issue(next);
                    self.cursor += 1;
                }
            }
        }
        order.copy_from_slice(&self.result);
    }

    fn start(&mut self, stretch: &Stretch, order: &[NodeId]) {
        let graph = self.graph;
        (self.cursor, self.now, self.horizon, self.wake) = (0, 0, 0, Retry::NEVER);
        order.clone_into(&mut self.order);
        self.result.clear();
        self.due.clear();
        self.coming.clear();
        let (timings, ends) = (&mut self.timings[..], &mut self.ends[..]);

        // Until its users have all been seen, a node's deadline is that of its end.
        let mut end = 0;
        for ((place, &node), start) in (0..).zip(order).zip(&mut self.starts) {
            *start = end;
            end += i32::from(graph.node(node).slots);
            timings[node as usize] = Timing { place, deadline: end, issued: NOT_ISSUED };
        }

        let [vectors, scalars] = &mut self.gaps;
        let (vectors, scalars, mut pressure) =
            (&mut vectors[..order.len()], &mut scalars[..order.len()], stretch.at_exit);
        for (place, &id) in order.iter().enumerate().rev() {
            let (node, timing) = (graph.node(id), &mut timings[id as usize]);
            if node.is_load {
                timing.deadline = timing.deadline.min(end - i32::from(node.delay));
                self.coming.push(id);
            }
            timing.deadline -= i32::from(node.slots);
            let deadline = timing.deadline;
            pressure = difference(pressure, node.made);
            for used in graph.uses(id) {
                let (cell, end) = (graph.cell(used), &mut ends[used as usize]);
                pressure = sum(pressure, cell.size_if((*end == 0) & !cell.is_live_out));
                *end = (*end).max(place as u32 + 1);
                let source = &mut timings[cell.node as usize];
                source.deadline = source.deadline.min(deadline - i32::from(cell.load_delay));
            }
            [vectors[place], scalars[place]] = pressure;
        }
        self.coming.sort_by_key(|&node| std::cmp::Reverse(timings[node as usize].deadline));
    }

    /// When a node could be issued; [`NOT_ISSUED`] if it needs one that has not been.
    #[inline(always)]
    fn ready_time(&self, node: NodeId) -> u32 {
        let (is_scalar, mut ready) = (self.graph.node(node).unit == Unit::Scalar, 0);
        for cell in self.graph.uses(node).map(|cell| self.graph.cell(cell)) {
            let delay = if is_scalar { cell.load_delay } else { cell.delay };
            ready = ready.max(self.timings[cell.node as usize].issued.saturating_add(delay.into()));
        }
        ready
    }

    #[inline(always)]
    fn issue(&mut self, node: NodeId) {
        self.now += u32::from(self.graph.node(node).slots);
        self.horizon = self.horizon.max(self.now + u32::from(self.graph.node(node).delay));
        self.timings[node as usize].issued = self.now;
        self.result.push(node);
    }

    /// Issues the loads that are due and can start, and says whether there were any.
    #[inline(always)]
    fn pull_loads(&mut self) -> bool {
        let present = self.starts[self.cursor as usize];
        while let Some(node) = self.coming.pop_if(|node| self.timings[*node as usize].deadline <= present) {
            self.due.push(Due { node, retry: Retry::AT_ONCE });
            self.wake = Retry::AT_ONCE;
        }
        (self.cursor >= self.wake.place || self.now >= self.wake.time) && self.try_due_loads()
    }

    #[inline(never)]
    fn try_due_loads(&mut self) -> bool {
        let (before, mut due, mut failures) = (self.result.len(), std::mem::take(&mut self.due), 0);
        // A load does not take the registers that one of its kind before it is waiting for.
        let mut is_crowded = [false; Unit::VectorMemory as usize + 1];
        self.wake = Retry::NEVER;
        let (mut kept, mut seen) = (0, 0);
        while seen < due.len() && failures < PATIENCE {
            let Due { node, mut retry } = due[seen];
            seen += 1;
            let is_crowded = &mut is_crowded[self.graph.node(node).unit as usize];
            let is_time = self.cursor >= retry.place || self.now >= retry.time;
            if self.timings[node as usize].issued != NOT_ISSUED {
                continue;
            }
            if !*is_crowded {
                if is_time {
                    let Err(later) = self.pull_load(node) else { continue };
                    retry = later;
                }
                *is_crowded = retry.is_crowded;
                self.wake.place = self.wake.place.min(retry.place);
                self.wake.time = self.wake.time.min(retry.time);
            }
            due[kept] = Due { node, retry };
            (kept, failures) = (kept + 1, failures + 1);
        }
        due.drain(kept..seen);
        self.due = due;
        self.result.len() > before
    }

    fn pull_load(&mut self, load: NodeId) -> Result<(), Retry> {
        let (graph, place) = (self.graph, self.timings[load as usize].place);
        // In its own place it is issued anyway.
        let after = |place: u32| Retry { place, ..Retry::NEVER };
        if place > self.cursor + WINDOW {
            return Err(after(place - WINDOW));
        }
        self.slice.clear();
        self.slice.push(load);
        let mut next = 0;
        while let Some(&node) = self.slice.get(next) {
            next += 1;
            for cell in graph.uses(node) {
                let source = graph.cell(cell).node;
                let (issued, delay) =
                    (self.timings[source as usize].issued, u32::from(graph.cell(cell).delay));
                let arrival = if issued == NOT_ISSUED { self.now } else { issued } + delay;
                if graph.node(source).is_load && arrival > self.now {
                    return Err(Retry { time: arrival, ..after(place + 1) });
                }
                if issued == NOT_ISSUED && !self.slice.contains(&source) {
                    if self.slice.len() == LARGEST_SLICE || graph.node(source).blocks {
                        return Err(after(self.timings[source as usize].place + 1));
                    }
                    self.slice.push(source);
                }
            }
        }
        self.slice.sort_unstable_by_key(|&node| self.timings[node as usize].place);
        self.pull_slice().map_err(|crowded| Retry { is_crowded: true, ..after(crowded.max(self.cursor + 1)) })
    }

    /// Issues later nodes until a time, and says whether there were any.
    #[inline(never)]
    fn fill_until(&mut self, time: u32) -> bool {
        let (graph, before) = (self.graph, self.result.len());
        let reach = ((time - self.now) * SEARCH_PER_SLOT).min(WINDOW);
        let writes_mask =
            |node: NodeId| graph.node(node).unit == Unit::Vector && graph.node(node).made[SCALAR] > 0;
        // Only one mask at a time has the short encodings, so another is the last choice.
        let places = self.cursor + 1..(self.cursor + 1 + reach).min(self.order.len() as u32);
        let mut has_left_mask = false;
        'search: for takes_masks in [false, true] {
            // The same search would fail again.
            if takes_masks && !has_left_mask && self.result.len() == before {
                break;
            }
            for place in places.clone() {
                let node = self.order[place as usize];
                if self.timings[node as usize].issued == NOT_ISSUED
                    && self.ready_time(node) <= self.now
                    && !graph.node(node).blocks
                {
                    if !takes_masks && writes_mask(node) {
                        has_left_mask = true;
                        continue;
                    }
                    self.slice.clear();
                    self.slice.push(node);
                    if self.pull_slice().is_ok() && self.now >= time.min(self.wake.time) {
                        break 'search;
                    }
                }
            }
        }
        self.result.len() > before
    }

    /// Issues the slice if there are registers for that. If not, it gives the place after the last that is too crowded.
    fn pull_slice(&mut self) -> Result<(), u32> {
        let (now, before) = (self.now, self.result.len());
        let last = self.timings[*self.slice.last().expect("a slice has a node") as usize].place;
        self.changed_gaps.clear();
        self.changed_ends.clear();
        let (mut growth, mut is_too_full) = ([0; 2], false);
        for index in 0..self.slice.len() {
            let change = self.pull(self.slice[index]);
            growth = sum(growth, change);
            is_too_full |= growth[VECTOR] > 0 && self.gaps[VECTOR][self.cursor as usize] > self.limit[VECTOR];
        }
        let crowded = [VECTOR, SCALAR].into_iter().filter(|&bank| growth[bank] > 0).filter_map(|bank| {
            let gaps = &self.gaps[bank][self.cursor as usize..=last as usize];
            Some(self.cursor + 1 + gaps.iter().rposition(|&count| count > self.limit[bank])? as u32)
        });
        let Some(crowded) = crowded.max().or(is_too_full.then_some(self.cursor + 1)) else { return Ok(()) };

        for (bank, places, amount) in self.changed_gaps.drain(..) {
            add(&mut self.gaps[bank], places, -amount);
        }
        self.changed_ends.drain(..).rev().for_each(|(cell, end)| self.ends[cell as usize] = end);
        self.result.drain(before..).for_each(|node| self.timings[node as usize].issued = NOT_ISSUED);
        self.now = now;
        Err(crowded)
    }

    /// Issues a node ahead of its place, and gives the change in the present pressure.
    fn pull(&mut self, node: NodeId) -> Pressure {
        let (graph, place) = (self.graph, self.timings[node as usize].place);
        self.issue(node);
        let mut change = graph.node(node).made;
        for cell in graph.uses(node) {
            let bank = graph.cell(cell).bank;
            if self.ends[cell as usize] != place + 1 || graph.cell(cell).is_live_out || bank == Bank::Order {
                continue;
            }
            let others = graph.users(cell).filter(|&user| self.timings[user as usize].issued == NOT_ISSUED);
            let end = others.map(|user| self.timings[user as usize].place + 1).max().unwrap_or(0);
            self.changed_ends.push((cell, std::mem::replace(&mut self.ends[cell as usize], end)));
            match end {
                0 => change[bank as usize] -= 1,
                _ => self.change_gaps(bank as usize, end..=place, -1),
            }
        }
        for bank in [VECTOR, SCALAR].into_iter().filter(|&bank| change[bank] != 0) {
            self.change_gaps(bank, self.cursor..=place, change[bank]);
        }
        change
    }

    fn change_gaps(&mut self, bank: usize, places: RangeInclusive<u32>, amount: i32) {
        add(&mut self.gaps[bank], places.clone(), amount);
        self.changed_gaps.push((bank, places, amount));
    }
}

fn add(gaps: &mut [i32], places: RangeInclusive<u32>, amount: i32) {
    gaps[*places.start() as usize..*places.end() as usize + 1].iter_mut().for_each(|count| *count += amount);
}
