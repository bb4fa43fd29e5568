//! Replaces the lanes' edges with the wave's, and writes the mask code.
//!
//! A block keeps its ops. Before it may come a block that gathers the lanes that wait for it, and then one that saves
//! exec ahead of a cycle. After it come blocks for those edges of a uniform branch that need code.

use smallvec::SmallVec;
use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Loc, Op, Value};
use waveloom_dialects::machine;

use super::gathering::{self, Gathering};
use super::idling::Idling;
use super::lane_graph::{Exit, LaneGraph, Link, Position};
use super::mask_code::{self, Side};
use super::skipping::Skipping;
use super::variables::{Kind, Variable, Variables};
use super::waiting::{Frontiers, Route, Waiting};

type Values = SmallVec<[Value; 4]>;
/// A wave edge that is yet to be made.
type Target = (Block, Values);

/// The wave's view of one lane block.
struct Stop {
    gathering: Gathering,
    /// Where the wave goes for the lanes that wait.
    gather: Block,
    /// Where it goes with all the lanes active. It has the lane block's arguments.
    entry: Block,
    pending: Option<Variable>,
    arguments: SmallVec<[Variable; 2]>,
    /// Whether a later block needs exec as it is in this one, and the copy once it is made.
    saves_exec: bool,
    saved: Option<Value>,
    saved_before_cycle: Option<Value>,
}

struct Wave<'a> {
    context: &'a Context,
    body: &'a mut Body,
    lanes: &'a LaneGraph<'a>,
    frontiers: &'a Frontiers,
    skipping: Skipping,
    idling: Option<Idling>,
    stops: Vec<Stop>,
    variables: Variables,
    layout: Vec<Block>,
    /// Blocks before this position may be running without lanes.
    idle_until: Position,
    /// The block that code is added to, and the location that it gets.
    current: Block,
    loc: Loc,
}

pub(super) fn build(context: &Context, body: &mut Body, lanes: &LaneGraph<'_>) {
    let frontiers = &Frontiers::new(lanes);
    let skipping = Skipping::new(context, body, lanes, frontiers);
    let idling = Idling::new(context, body, lanes, frontiers);
    let mut variables = Variables::default();
    let stops = stops(body, lanes, frontiers, &mut variables);
    let layout = Vec::with_capacity(body.blocks(Body::ROOT).len());
    let (current, loc) = (lanes.block(0), Loc::UNKNOWN);
    let mut wave = Wave {
        context,
        body,
        lanes,
        frontiers,
        skipping,
        idling,
        stops,
        variables,
        layout,
        idle_until: 0,
        current,
        loc,
    };
    for at in lanes.positions() {
        let terminator = wave.body.last_op(lanes.block(at)).expect("each block has a terminator");
        wave.loc = context.without_counts(wave.body.loc(terminator));
        wave.arrive(at);
        wave.depart(at, terminator);
    }
    let Wave { variables, layout, .. } = wave;
    body.set_blocks(Body::ROOT, layout);
    variables.resolve(context, body);
}

fn stops(
    body: &mut Body,
    lanes: &LaneGraph<'_>,
    frontiers: &Frontiers,
    variables: &mut Variables,
) -> Vec<Stop> {
    let mut stops: Vec<Stop> = Vec::with_capacity(lanes.positions().len());
    for (at, gathering) in lanes.positions().zip(gathering::choose(body, lanes, frontiers)) {
        let block = lanes.block(at);
        let mut stop = Stop {
            gathering,
            gather: block,
            entry: block,
            pending: None,
            arguments: SmallVec::new(),
            saves_exec: false,
            saved: None,
            saved_before_cycle: None,
        };
        if gathering != Gathering::Nothing {
            stop.gather = body.add_block(Body::ROOT);
            stop.arguments = body
                .args(block)
                .iter()
                .map(|&arg| variables.declare(Kind::of_argument(body.ty(arg)), body.value_loc(arg)))
                .collect();
        }
        match gathering {
            Gathering::Nothing => {}
            Gathering::Pending { .. } => {
                let branch = body.incoming(block).first().map(|&edge| body.loc(body.edge_op(edge)));
                stop.pending = Some(variables.declare(Kind::Lanes, branch.unwrap_or_default()));
            }
            Gathering::Restore { from, before_cycle: false } | Gathering::Complement { branch: from } => {
                stops[from as usize].saves_exec = true;
            }
            Gathering::Restore { from, before_cycle: true } => {
                let (header, entry) = (lanes.block(from), &mut stops[from as usize].entry);
                if *entry == header {
                    *entry = body.add_block(Body::ROOT);
                    body.add_args_like(*entry, header);
                }
            }
        }
        stops.push(stop);
    }
    stops
}

/// The blocks.
impl Wave<'_> {
    fn stop(&self, at: Position) -> &Stop {
        &self.stops[at as usize]
    }

    fn open(&mut self, block: Block) {
        self.layout.push(block);
        self.current = block;
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder::new(self.context, self.body, Cursor::End(self.current), self.loc)
    }

    fn arrive(&mut self, at: Position) {
        let (block, &Stop { gather, entry, .. }) = (self.lanes.block(at), self.stop(at));
        if gather != block {
            self.open(gather);
            self.gather(at);
        }
        if entry != block {
            self.open(entry);
            self.stops[at as usize].saved_before_cycle = Some(mask_code::save_exec(&mut self.builder()));
            let args = Values::from_slice(self.body.args(entry));
            self.jump((block, args));
        }
        self.open(block);
    }

    fn gather(&mut self, at: Position) {
        let b = &mut Builder::new(self.context, self.body, Cursor::End(self.current), self.loc);
        let stop = &self.stops[at as usize];
        let args: Values = stop.arguments.iter().map(|&variable| self.variables.read(b, variable)).collect();
        let lanes = match stop.gathering {
            Gathering::Restore { from, before_cycle: true } => self.stops[from as usize].saved_before_cycle,
            Gathering::Restore { from, .. } | Gathering::Complement { branch: from } => {
                self.stops[from as usize].saved
            }
            _ => stop.pending.map(|variable| self.variables.read(b, variable)),
        };
        let lanes = lanes.expect("the lanes were recorded on the way");
        match stop.gathering {
            Gathering::Complement { .. } => mask_code::flip_exec(b, lanes),
            Gathering::Pending { joined: true } => mask_code::add_to_exec(b, lanes),
            _ => mask_code::set_exec(b, lanes),
        }

        // A restored mask is empty only if it was so when saved, and then all up to here was harmless.
        let may_be_empty = !matches!(stop.gathering, Gathering::Restore { .. });
        let waiting = self.frontiers.beyond(at).expect("lanes may wait at a block that gathers them");
        let target = self.enter(at, args, waiting);
        if may_be_empty { self.jump_or_skip(at, target, waiting) } else { self.jump(target) }
    }

    /// Replaces the terminator. Its edges keep their arguments until the end, for the new code to read.
    fn depart(&mut self, at: Position, terminator: Op) {
        let waiting = self.frontiers.during(at);
        match *self.lanes.exit(at) {
            Exit::Return => return,
            Exit::Jump(link) => {
                self.save_exec(at);
                let target = self.follow(at, link, waiting);
                if link.target <= at && at < self.idle_until && waiting.first().is_some() {
                    self.jump_if_active(target, waiting);
                } else {
                    self.jump(target);
                }
            }
            Exit::Uniform(links) => {
                self.loc = self.body.loc(terminator);
                self.branch_uniformly(at, self.body.operands(terminator)[0], links);
            }
            Exit::Divergent(links, holds) => {
                if let Some(counts) = self.context.counts(self.body.loc(terminator)) {
                    // The wave's own branch asks whether any lane goes the near way.
                    let (waves, near) = (counts.waves(), counts.went(usize::from(!holds)));
                    self.loc = self
                        .context
                        .with_counts(self.loc, BranchCounts::of_ways(waves, [near, waves - near]));
                }
                self.diverge(at, Side { condition: self.body.operands(terminator)[0], holds }, links);
            }
        }
        self.body.erase(terminator);
    }

    fn save_exec(&mut self, at: Position) {
        if self.stop(at).saves_exec {
            self.stops[at as usize].saved = Some(mask_code::save_exec(&mut self.builder()));
        }
    }

    fn branch_uniformly(&mut self, at: Position, flag: Value, links: [Link; 2]) {
        let (block, waiting) = (self.current, self.frontiers.during(at));
        self.save_exec(at);
        let [if_true, if_false] = links.map(|link| {
            // Mask code overwrites the flag, and is for one edge alone.
            if !self.needs_code(at, link, waiting) {
                return self.follow(at, link, waiting);
            }
            let on_edge = self.body.add_block(Body::ROOT);
            self.open(on_edge);
            let target = self.follow(at, link, waiting);
            self.jump(target);
            self.current = block;
            (on_edge, Values::new())
        });
        if if_true == if_false {
            self.jump(if_true);
        } else {
            machine::cond_br(&mut self.builder(), flag, (if_true.0, &if_true.1), (if_false.0, &if_false.1));
        }
    }

    fn needs_code(&self, at: Position, link: Link, waiting: &Waiting) -> bool {
        let is_per_lane = |&arg| matches!(Kind::of_argument(self.body.ty(arg)), Kind::PerLane(_));
        let merges = waiting.contains(link.target) && self.body.edge_args(link.edge).iter().any(is_per_lane);
        match waiting.route(at, link.target) {
            Route::Back | Route::Enter => false,
            Route::Join => merges,
            Route::Park => merges || self.stop(link.target).pending.is_some() || self.adds_to_exec(waiting),
        }
    }

    fn diverge(&mut self, at: Position, near_side: Side, [near, far]: [Link; 2]) {
        let before = self.frontiers.during(at);
        let waiting = &before.with(far.target);
        self.park(far, Some(Side { holds: !near_side.holds, ..near_side }), before);
        let route = waiting.route(at, near.target);
        if route == Route::Park {
            self.save_exec(at);
            self.park(near, Some(near_side), before);
            let target = self.leave_lanes(&waiting.with(near.target));
            return self.jump(target);
        }

        let target = self.follow(at, near, waiting);
        if route == Route::Join && !self.adds_to_exec(waiting) {
            self.save_exec(at);
        } else if self.stop(at).saves_exec {
            self.stops[at as usize].saved = Some(near_side.narrow_and_save(&mut self.builder()));
        } else {
            near_side.narrow(&mut self.builder());
        }
        match route {
            Route::Back => self.jump_if_active(target, waiting),
            Route::Enter => self.jump_or_skip(near.target, target, waiting),
            _ => self.jump(target),
        }
    }
}

/// The lanes.
impl Wave<'_> {
    /// Sends the active lanes along an edge, and returns where the wave goes.
    fn follow(&mut self, at: Position, link: Link, waiting: &Waiting) -> Target {
        let args = Values::from_slice(self.body.edge_args(link.edge));
        match waiting.route(at, link.target) {
            Route::Back => (self.lanes.block(link.target), self.enter(link.target, args, waiting).1),
            Route::Enter => self.enter(link.target, args, waiting),
            Route::Join => {
                self.assign_arguments(link, waiting);
                self.go_to_first(waiting)
            }
            Route::Park => {
                self.park(link, None, waiting);
                self.leave_lanes(&waiting.with(link.target))
            }
        }
    }

    /// Lets the active lanes, or one side of them, wait at the edge's target.
    fn park(&mut self, link: Link, side: Option<Side>, waiting: &Waiting) {
        self.assign_arguments(link, waiting);
        let Some(pending) = self.stop(link.target).pending else { return };
        let b = &mut Builder::new(self.context, self.body, Cursor::End(self.current), self.loc);
        let others_wait = waiting.contains(link.target);
        let lanes = match side {
            Some(side) => side.lanes(b),
            None if others_wait => mask_code::exec(b),
            None => mask_code::save_exec(b),
        };
        self.variables.write(b, self.current, pending, lanes, others_wait);
    }

    fn assign_arguments(&mut self, link: Link, waiting: &Waiting) {
        let b = &mut Builder::new(self.context, self.body, Cursor::End(self.current), self.loc);
        for (index, &variable) in self.stops[link.target as usize].arguments.iter().enumerate() {
            let value = b.body.edge_args(link.edge)[index];
            self.variables.write(b, self.current, variable, value, waiting.contains(link.target));
        }
    }

    /// Whether the first block where lanes wait takes the active lanes to be its own.
    fn adds_to_exec(&self, waiting: &Waiting) -> bool {
        waiting.first().is_some_and(|first| self.stop(first).gathering == Gathering::Pending { joined: true })
    }

    /// Goes on to the first block where lanes wait, after the active ones have been parked.
    fn leave_lanes(&mut self, waiting: &Waiting) -> Target {
        if self.adds_to_exec(waiting) {
            mask_code::clear_exec(&mut self.builder());
        }
        self.go_to_first(waiting)
    }
}

/// The wave's edges.
impl Wave<'_> {
    fn enter(&mut self, at: Position, args: Values, waiting: &Waiting) -> Target {
        self.start_waiting(self.frontiers.during(at), waiting);
        (self.stop(at).entry, args)
    }

    fn go_to_first(&mut self, waiting: &Waiting) -> Target {
        let first = waiting.first().expect("lanes wait somewhere");
        self.start_waiting(self.frontiers.beyond(first).expect("lanes may wait there"), waiting);
        (self.stop(first).gather, Values::new())
    }

    /// On an edge to where lanes may be waiting at more blocks than here, says that none wait at those.
    fn start_waiting(&mut self, there: &Waiting, here: &Waiting) {
        for stop in there.without(here).map(|at| &self.stops[at as usize]) {
            for &variable in stop.pending.iter().chain(&stop.arguments) {
                self.variables.start(variable, self.current);
            }
        }
    }

    fn jump(&mut self, (block, args): Target) {
        machine::br(&mut self.builder(), (block, &args));
    }

    fn jump_if_active(&mut self, (block, args): Target, waiting: &Waiting) {
        let (otherwise, _) = self.go_to_first(waiting);
        machine::active_br(&mut self.builder(), (block, &args), (otherwise, &[]));
    }

    /// Whether a block is short and ends in a divergent branch, whose own tests lead a wave without lanes to `end`.
    /// So `if (a) if (b)` takes one branch, and so does `else if`.
    fn tests_soon(&self, at: Position, end: Position) -> bool {
        let Exit::Divergent([near, far], _) = *self.lanes.exit(at) else { return false };
        let is_first = |waiting: &Waiting| waiting.first() == Some(end);
        let tests_on_arrival = matches!(
            self.stop(far.target).gathering,
            Gathering::Complement { .. } | Gathering::Pending { .. }
        );
        near.target == at + 1
            && near.target < end
            && is_first(self.frontiers.during(at))
            && (far.target >= end
                || tests_on_arrival && self.frontiers.beyond(far.target).is_some_and(is_first))
            && self.skipping.can_wait(at, far.target.min(end))
    }

    /// Goes to a block with an exec that may be empty. If no lanes wait anywhere, they are all here.
    fn jump_or_skip(&mut self, to: Position, target: Target, waiting: &Waiting) {
        let is_needed = |first| {
            self.skipping.is_needed(to, first) && !self.idling.as_ref().is_some_and(|it| it.pays(to, first))
        };
        match waiting.first().map(|first| (first, is_needed(first))) {
            Some((first, true)) if !self.tests_soon(to, first) => {
                return self.jump_if_active(target, waiting);
            }
            Some((first, false)) => self.idle_until = self.idle_until.max(first),
            _ => {}
        }
        self.idling.iter_mut().for_each(|idling| idling.leave_untested(to));
        self.jump(target);
    }
}
