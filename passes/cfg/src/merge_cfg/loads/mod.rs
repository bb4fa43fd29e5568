//! Merging the round trips of a row of guarded loads.
//!
//! In `if (a) use(p[i]); if (b) use(p[j]);` the second load starts only once the first is done, and no scheduler can
//! help, since each has a block of its own. So the later loads move above the first branch, each under the condition
//! that led to it, and the row waits once. Each work-item loads what it did, and no more.

mod hoisting;
mod pressure;
mod window;

use std::cell::{LazyCell, OnceCell};

use rustc_hash::FxHashSet;
use waveloom_core::pass::PassContext;
use waveloom_core::transform::is_pure;
use waveloom_core::{Block, Context, Definition, Op, Type, Unit, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

use self::pressure::Pressure;
use self::window::{Place, Window};
use super::{View, is_pinned};
use crate::Uniformity;
use crate::alias::Footprint;
use crate::meld::{is_speculable, registers};

/// Each condition holds a lane mask until its arm has run.
const MAX_MEMBERS: usize = 15;
/// For each load: the most ops that move with it, and the most of those that then run for lanes which skipped them.
const MAX_MOVED: usize = 16;
const MAX_SPECULATED: usize = 8;
/// And the most vector arithmetic that then runs twice, because the arm needs it too.
const MAX_REPEATED: usize = 1;

/// The loads of one block that move.
struct Member {
    place: Place,
    loads: Vec<Op>,
}

/// Loads that start together, at the top of a window.
struct Batch {
    window: Window,
    members: Vec<Member>,
    /// What the members need from within the window, and the registers that stay in use for them.
    moved: Vec<Value>,
    registers: u32,
}

/// A plain store, whose address is taken apart only if a load might pass it.
struct Store {
    op: Op,
    footprint: OnceCell<Option<Footprint>>,
}

impl Store {
    fn new(op: Op) -> Store {
        Store { op, footprint: OnceCell::new() }
    }
}

#[derive(Clone, Copy)]
struct Function<'a> {
    context: &'a Context,
    unit: &'a Unit,
    view: &'a View,
}

pub(super) fn batch_loads(unit: &mut Unit, pass: &PassContext<'_>, view: &View, free_registers: u32) -> bool {
    let batches = plan(Function { context: pass.context, unit, view }, free_registers);
    let has_changed = !batches.is_empty();
    for batch in batches {
        pass.remark(unit.body.loc(batch.window.start), || {
            let count: usize = batch.members.iter().map(|member| member.loads.len()).sum();
            format!("merged round trips: {count} of the loads below start here, under their own conditions")
        });
        hoisting::apply(pass.context, &mut unit.body, view, batch);
    }
    has_changed
}

/// The batches' windows do not overlap.
fn plan(function: Function<'_>, free_registers: u32) -> Vec<Batch> {
    let (body, cycles) = (&function.unit.body, &function.view.cycles);
    let mut batches: Vec<Batch> = Vec::new();
    if !function.view.cycles.are_reducible() {
        return batches;
    }
    let pressure = LazyCell::new(|| Pressure::of(function, free_registers));
    let (mut previous, mut is_open) = (None, false);
    for &block in cycles.order().iter() {
        let Some(load) = body.ops(block).find(|&op| function.is_slow_load(op)) else { continue };
        let earlier = previous.replace(block);
        let admit = |batch: &mut Batch| {
            let refusal = batch.admit(function, block, || &pressure).err();
            if let Some(Some(reason)) = refusal {
                function.view.refuse(body.loc(load), "round trip not merged", reason);
            }
            refusal.is_none()
        };
        if is_open && batches.last_mut().is_some_and(admit) {
            continue;
        }
        let free_from = batches.last().map_or(0, Batch::end);
        let window = earlier.filter(|_| !is_open).and_then(|earlier| Window::above(function, earlier, block));
        let batch = window.filter(|window| window.position >= free_from).and_then(|window| {
            let mut batch = Batch { window, members: Vec::new(), moved: Vec::new(), registers: 0 };
            admit(&mut batch).then_some(batch)
        });
        is_open = batch.is_some();
        batches.extend(batch);
    }
    batches
}

impl Function<'_> {
    #[inline]
    fn uniformity(&self) -> &Uniformity {
        self.view.across_wave(self.context, self.unit)
    }

    /// Whether an op is a plain load that neither shared memory nor the scalar cache is likely to serve.
    #[inline]
    fn is_slow_load(&self, op: Op) -> bool {
        self.unit.body.opcode(op) == cfg::LOAD && self.is_slow(op)
    }

    fn is_slow(&self, op: Op) -> bool {
        let body = &self.unit.body;
        let (address, access) = (body.operands(op)[0], cfg::Access::from_bits(body.props(op)));
        match Space::of(body.ty(address)) {
            _ if !access.is_plain() => false,
            None | Some(Space::Shared | Space::Region) => false,
            Some(Space::Global | Space::Constant) if access.align >= 4 => {
                self.uniformity().is_divergent(address)
            }
            Some(_) => true,
        }
    }

    /// Whether one of these stores may write what a plain load reads.
    fn is_overwritten(&self, load: Op, stores: &mut dyn Iterator<Item = &Store>) -> bool {
        let Unit { attrs, body, .. } = self.unit;
        let own = LazyCell::new(|| Footprint::of(body, load));
        for store in stores {
            let footprints = own.zip(*store.footprint.get_or_init(|| Footprint::of(body, store.op)));
            if footprints.is_none_or(|(own, store)| own.conflicts(store, self.context, attrs, body)) {
                return true;
            }
        }
        false
    }

    /// Whether a block is one arm of a divergent branch whose other arm has a slow load.
    fn has_loading_twin(&self, block: Block) -> bool {
        let body = &self.unit.body;
        let &[edge] = body.incoming(block) else { return false };
        let is_twin = |other| {
            other != block
                && body.incoming(other).len() == 1
                && body.ops(other).any(|op| self.is_slow_load(op))
        };
        let fork = body.edge_source(edge);
        self.uniformity().has_divergent_branch(fork) && body.successors(fork).any(is_twin)
    }

    /// The vector registers that a value takes.
    #[inline]
    fn registers(&self, value: Value) -> u32 {
        let ty = self.unit.body.ty(value);
        let is_vector = ty != Type::I1 && self.uniformity().is_divergent(value);
        if is_vector { registers(ty) as u32 } else { 0 }
    }
}

/// Why a block's loads stay, if that is worth telling.
type Refusal = Option<&'static str>;

impl Batch {
    /// The position of the first block after the last member.
    fn end(&self) -> u32 {
        self.window.position + self.members.last().map_or(0, |member| member.place as u32 + 1)
    }

    /// Takes the loads that a block starts with. It takes all or none, as one that stayed would cost the round trip.
    fn admit<'p>(
        &mut self,
        function: Function<'_>,
        block: Block,
        pressure: impl FnOnce() -> &'p Pressure,
    ) -> Result<(), Refusal> {
        let (body, uniformity) = (&function.unit.body, function.uniformity());
        let place = self.window.extend_to(function, block).filter(|_| self.members.len() < MAX_MEMBERS);
        let place = place.filter(|&place| self.window.waits_before(place)).ok_or(None)?;
        let loads = first_loads(function, block);
        if loads.is_empty() {
            return Err(None);
        }
        if function.has_loading_twin(block) {
            return Err(Some("the other arm loads too, and a wave that takes only one would pay for both"));
        }
        if loads.iter().any(|&load| self.window.overwrites(function, place, load)) {
            return Err(Some("a store since the load before may write what this one reads"));
        }
        let stays_as_divergent = |&load: &Op| {
            let is_divergent = |user| body.results(user).any(|result| uniformity.is_divergent(result));
            is_divergent(load) || body.users(body.result(load, 0)).all(is_divergent)
        };
        let is_guarded = !self.window.always_runs(place);
        if is_guarded && !loads.iter().all(stays_as_divergent) {
            return Err(Some("its uniform value would become divergent"));
        }

        let mut needs = Needs { function, window: &self.window, moved: self.moved.clone(), speculated: 0 };
        needs.find(place, &loads)?;
        if needs.repeated(self.moved.len(), &loads) > MAX_REPEATED * loads.len() {
            return Err(Some("too much of its address would be computed twice"));
        }
        let results = loads.iter().map(|&load| registers(body.ty(body.result(load, 0))) as u32);
        let kept =
            needs.moved[self.moved.len()..].iter().filter(|&&value| self.window.is_shared(body, value));
        let registers = self.registers + results.chain(kept.map(|&it| function.registers(it))).sum::<u32>();
        if !pressure().has_room(self.window.blocks_before(place), registers) {
            return Err(Some("there are no registers to spare for its value"));
        }
        (self.moved, self.registers) = (needs.moved, registers);
        self.members.push(Member { place, loads });
        Ok(())
    }
}

/// The slow loads that a block can start before it has to wait, store what they read, or synchronise.
fn first_loads(function: Function<'_>, block: Block) -> Vec<Op> {
    let (context, body) = (function.context, &function.unit.body);
    let (mut loads, mut stores, mut loaded) = (Vec::new(), Vec::new(), FxHashSet::default());
    for op in body.ops(block).take(window::MAX_OPS).take_while(|&op| !is_pinned(context, body, op)) {
        let is_dependent = body.operands(op).iter().any(|operand| loaded.contains(operand));
        let is_load = function.is_slow_load(op);
        if body.opcode(op) == cfg::STORE {
            stores.push(Store::new(op));
        } else if is_load && !is_dependent {
            if function.is_overwritten(op, &mut stores.iter()) {
                break;
            }
            loads.push(op);
        }
        if is_load || is_dependent {
            body.results(op).for_each(|result| _ = loaded.insert(result));
        }
    }
    loads
}

/// Finds what must be computed at the top of the window for a member's addresses and its condition.
struct Needs<'a> {
    function: Function<'a>,
    window: &'a Window,
    moved: Vec<Value>,
    speculated: usize,
}

impl Needs<'_> {
    /// How many of the values from this one on the arm computes again, apart from those that an access takes in.
    fn repeated(&self, first: usize, loads: &[Op]) -> usize {
        let (body, own) = (&self.function.unit.body, &self.moved[first..]);
        let is_in_arm = |value: &Value| {
            own.contains(value)
                && self.function.registers(*value) > 0
                && self.window.home(body, *value).is_some_and(|home| !self.window.always_runs(home))
        };
        let stays = |user| !loads.contains(&user) && !body.results(user).any(|result| own.contains(&result));
        let mut repeated: Vec<Value> =
            own.iter().copied().filter(|value| is_in_arm(value) && body.users(*value).any(stays)).collect();
        let (mut next, mut count) = (0, 0);
        while let Some(&value) = repeated.get(next) {
            next += 1;
            let Some(op) = body.defining_op(value) else { continue };
            if !matches!(body.opcode(op), cfg::PTR_ADD | arith::EXTSI | arith::EXTUI) {
                count += 1;
            }
            for operand in body.operands(op) {
                if is_in_arm(operand) && !repeated.contains(operand) {
                    repeated.push(*operand);
                }
            }
        }
        count
    }

    fn find(&mut self, place: Place, loads: &[Op]) -> Result<(), Refusal> {
        let (Function { context, unit, .. }, window) = (self.function, self.window);
        let (body, mut moves_left) = (&unit.body, MAX_MOVED * loads.len());
        // Each value comes with whether it is needed outside the member's guard.
        let mut pending: Vec<(Value, bool)> = loads.iter().map(|&it| (body.operands(it)[0], false)).collect();
        pending.extend(window.tests(body, place).into_iter().map(|test| (test, true)));
        while let Some((value, is_unguarded)) = pending.pop() {
            if window.is_awaited(value) {
                return Err(Some("its address or its condition depends on an earlier load"));
            }
            let Some(home) = window.home(body, value).filter(|_| !self.moved.contains(&value)) else {
                continue;
            };
            if arith::as_scalar(body, value).is_some() {
                continue;
            }
            self.moved.push(value);
            self.speculated += usize::from(is_unguarded && !window.always_runs(home));
            moves_left = moves_left.saturating_sub(1);
            if moves_left == 0 || self.speculated > MAX_SPECULATED {
                return Err(Some("its address and its condition take too much work"));
            }
            match body.def(value) {
                Definition::Result(op, _)
                    if is_speculable(context, body, op)
                        || is_pure(context, body, op) && window.always_runs(home) =>
                {
                    pending.extend(body.operands(op).iter().map(|&operand| (operand, is_unguarded)));
                }
                // It becomes a select, which must not make it divergent.
                Definition::Argument(block, index)
                    if body.incoming(block).len() <= 2
                        && (window.always_runs(home) || self.function.uniformity().is_divergent(value)) =>
                {
                    pending.extend(body.incoming(block).iter().map(|&it| (body.edge_args(it)[index], true)));
                    let edge = body.incoming(block)[0];
                    let own = window::test_of(body, edge).map(|(test, _)| test);
                    let tests = window.tests(body, window.source(body, edge)).into_iter().chain(own);
                    pending.extend(tests.map(|test| (test, true)));
                }
                _ => return Err(Some("its address or its condition cannot be computed earlier")),
            }
        }
        Ok(())
    }
}
