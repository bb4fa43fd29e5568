//! The straight code that a nest would become, as a list of steps that can be priced before anything changes.

use smallvec::SmallVec;
use waveloom_core::{Block, Body, Edge, Type, Value};

use super::nest::{Inner, MAX_BRANCHES, Nest};
use crate::meld::Kinds;
use crate::merge_cfg::condition;

/// A step's place in the list, which also stands for its result.
pub(super) type Id = usize;

/// The lanes for which a boolean has this value.
pub(super) type Lanes = (Id, bool);

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A value that is there already.
    Value(Value),
    /// The second may be poison outside the first.
    Both(Lanes, Lanes),
    /// The first value for these lanes, and the second for the others.
    Select(Lanes, Id, Id, Type),
    /// The start of a block runs under a guard.
    Guard(Lanes, Inner),
    /// The first value for the lanes that passed the last guard, and any second for the others.
    Merge(Id, Option<Id>, Type),
    /// The rest of a block runs for all lanes.
    Speculate(Inner),
}

pub(super) struct Plan {
    pub nest: Nest,
    /// `None` where nothing needs the result.
    pub steps: Vec<Option<Step>>,
    /// What stands for each argument of an inner block, and outside its guard for each value from under one.
    pub renamed: Vec<(Value, Id)>,
    /// The arguments of the exit.
    pub passed: SmallVec<[Id; 4]>,
}

/// A set of lanes, as a bit for each way that the nest's branches can go. Equal sets are thus found, however they
/// came about.
type Ways = u64;

/// The ways in which each branch's condition holds.
const HOLDING: [Ways; MAX_BRANCHES] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// Those that come to a block, with the step that tells them from the others.
#[derive(Clone, Copy)]
struct Path {
    ways: Ways,
    lanes: Lanes,
}

/// What the edges so far give an argument.
#[derive(Clone, Copy)]
struct Passed {
    value: Id,
    /// What the lanes hold that took none of those edges, if that is known.
    otherwise: Option<Id>,
}

/// What the edges so far bring to a block.
#[derive(Clone, Default)]
struct Arrival {
    edges: usize,
    path: Option<Path>,
    arguments: SmallVec<[Passed; 4]>,
}

struct Planner<'a> {
    kinds: &'a Kinds<'a>,
    nest: &'a Nest,
    steps: Vec<Step>,
    renamed: Vec<(Value, Id)>,
    paths: SmallVec<[Path; 16]>,
    branches: usize,
    /// For each inner block, and then for the exit.
    arrivals: Vec<Arrival>,
}

impl Plan {
    /// `None` if a branch is uniform, or if a uniform value or a boolean would have to leave a guard.
    pub fn of(kinds: &Kinds<'_>, nest: Nest) -> Option<Plan> {
        let body = kinds.body;
        let is_uniform =
            |block| body.outgoing(block).len() > 1 && !kinds.uniformity.has_divergent_branch(block);
        if nest.inner.iter().map(|inner| inner.block).chain([nest.head]).any(is_uniform) {
            return None;
        }
        let mut planner = Planner {
            kinds,
            nest: &nest,
            steps: Vec::with_capacity(32),
            renamed: Vec::new(),
            paths: SmallVec::new(),
            branches: 0,
            arrivals: vec![Arrival::default(); nest.inner.len() + 1],
        };
        planner.branch(nest.head, None)?;
        let mut waiting: SmallVec<[usize; 16]> = (0..nest.inner.len()).collect();
        while !waiting.is_empty() {
            // Guards come as late as they can, so that the others' values are there to merge with.
            let is_free = |&place: &usize| {
                let Inner { block, guarded_until } = nest.inner[place];
                guarded_until.is_none() && planner.arrivals[place].edges == body.incoming(block).len()
            };
            planner.run(waiting.remove(waiting.iter().position(is_free).unwrap_or(0)))?;
        }

        let Planner { steps, mut renamed, arrivals, .. } = planner;
        let passed: SmallVec<_> = arrivals[nest.inner.len()].arguments.iter().map(|it| it.value).collect();
        renamed.retain(|&(value, _)| body.users(value).any(|user| body.next(user).is_some()));
        let results = passed.iter().copied().chain(renamed.iter().map(|&(_, id)| id));
        Some(Plan { steps: needed_steps(&steps, results), nest, renamed, passed })
    }
}

fn needed_steps(steps: &[Step], results: impl Iterator<Item = Id>) -> Vec<Option<Step>> {
    let mut needed = vec![None; steps.len()];
    results.for_each(|id| needed[id] = Some(steps[id]));
    for (id, &step) in steps.iter().enumerate().rev() {
        if matches!(step, Step::Guard(..) | Step::Speculate(_)) {
            needed[id] = Some(step);
        }
        let operands = match needed[id] {
            Some(Step::Both((first, _), (second, _))) => [Some(first), Some(second), None],
            Some(Step::Select((test, _), own, others, _)) => [test, own, others].map(Some),
            Some(Step::Guard((test, _), _)) => [Some(test), None, None],
            Some(Step::Merge(own, others, _)) => [Some(own), others, None],
            _ => continue,
        };
        operands.into_iter().flatten().for_each(|id| needed[id] = Some(steps[id]));
    }
    needed
}

impl Planner<'_> {
    fn add(&mut self, step: Step) -> Id {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn name(&mut self, value: Value) -> Id {
        let renamed = self.renamed.iter().find(|&&(old, _)| old == value).map(|&(_, id)| id);
        let is_visible = |step| !self.nest.guarded().any(|it| defines(self.kinds.body, it.block, step));
        let is_same = |&step: &Step| matches!(step, Step::Value(it) if it == value || self.kinds.are_equal([it, value]) && is_visible(step));
        renamed
            .or_else(|| self.steps.iter().position(is_same))
            .unwrap_or_else(|| self.add(Step::Value(value)))
    }

    fn both(&mut self, first: Path, second: Path) -> Path {
        let ways = first.ways & second.ways;
        let known = self.paths.iter().flat_map(|&path| [path, !path]).find(|path| path.ways == ways);
        known.unwrap_or_else(|| {
            let path = Path { ways, lanes: (self.add(Step::Both(first.lanes, second.lanes)), true) };
            self.paths.push(path);
            path
        })
    }

    fn run(&mut self, place: usize) -> Option<()> {
        let (body, inner) = (self.kinds.body, self.nest.inner[place]);
        let Arrival { path, arguments, .. } = self.arrivals[place].clone();
        let path = path.expect("an edge leads to each inner block");
        self.renamed.extend(body.args(inner.block).iter().zip(&arguments).map(|(&arg, it)| (arg, it.value)));
        let jump = if let &[edge] = body.outgoing(inner.block) { Some(edge) } else { None };
        if inner.guarded_until.is_some() {
            self.add(Step::Guard(path.lanes, inner));
            if let Some(edge) = jump {
                self.follow(edge, path, Some(inner), &[])?;
            }
            for value in inner.guarded_ops(body).flat_map(|op| body.results(op)) {
                let is_inside = |user| {
                    jump.is_some_and(|edge| body.edge_op(edge) == user)
                        || inner.guarded_ops(body).any(|op| op == user)
                };
                if !body.users(value).all(is_inside) {
                    let own = self.name(value);
                    let merged = self.merge(value, own, None)?;
                    self.renamed.push((value, merged));
                }
            }
        }
        self.add(Step::Speculate(inner));
        match jump {
            Some(_) if inner.guarded_until.is_some() => Some(()),
            Some(edge) => self.follow(edge, path, None, &arguments),
            None => self.branch(inner.block, Some(path)),
        }
    }

    /// A step that takes a value out of the last guard, to stand for `result`.
    fn merge(&mut self, result: Value, own: Id, others: Option<Id>) -> Option<Id> {
        let ty = self.kinds.body.ty(result);
        (ty != Type::I1 && self.kinds.uniformity.is_divergent(result))
            .then(|| self.add(Step::Merge(own, others, ty)))
    }

    /// All lanes come to the head, so it has no path.
    fn branch(&mut self, block: Block, path: Option<Path>) -> Option<()> {
        let body = self.kinds.body;
        let holds = Path { ways: HOLDING[self.branches], lanes: (self.name(condition(body, block)?), true) };
        self.branches += 1;
        // Any other condition may be poison for the lanes that did not come to it.
        self.paths.extend(path.is_none().then_some(holds));
        for (&edge, own) in body.outgoing(block).iter().zip([holds, !holds]) {
            let own = path.map_or(own, |path| self.both(path, own));
            self.follow(edge, own, None, &[])?;
        }
        Some(())
    }

    /// Brings the lanes of an edge to its target. `guard` is a block that ends under its guard, and `arguments` are
    /// those of a block that has no other edge.
    fn follow(&mut self, edge: Edge, path: Path, guard: Option<Inner>, arguments: &[Passed]) -> Option<()> {
        let (body, target) = (self.kinds.body, self.kinds.body.edge_target(edge));
        let place = self.nest.place(target).unwrap_or(self.nest.inner.len());
        let mut arrival = std::mem::take(&mut self.arrivals[place]);
        arrival.edges += 1;
        if target != self.nest.exit {
            arrival.path = Some(arrival.path.map_or(path, |before| !self.both(!before, !path)));
        }
        for (index, (&value, &arg)) in body.edge_args(edge).iter().zip(body.args(target)).enumerate() {
            let (value, before) = (self.name(value), arrival.arguments.get(index).copied());
            let is_hidden = guard.is_some_and(|guard| defines(body, guard.block, self.steps[value]));
            let inherited = arguments.iter().find(|it| it.value == value && it.otherwise.is_some());
            let passed = match (before, inherited) {
                (Some(before), _) if before.otherwise == Some(value) => before,
                (None, Some(&inherited)) => inherited,
                (Some(before), Some(&inherited)) if inherited.otherwise == Some(before.value) => inherited,
                (None, _) if !is_hidden => Passed { value, otherwise: Some(value) },
                (Some(before), _) if guard.is_none() => {
                    let select = Step::Select(path.lanes, value, before.value, body.ty(arg));
                    Passed { value: self.add(select), ..before }
                }
                _ => Passed {
                    value: self.merge(arg, value, before.map(|it| it.value))?,
                    otherwise: before.and_then(|it| it.otherwise),
                },
            };
            match arrival.arguments.get_mut(index) {
                Some(slot) => *slot = passed,
                None => arrival.arguments.push(passed),
            }
        }
        self.arrivals[place] = arrival;
        Some(())
    }
}

/// Whether a step is the result of an op in this block.
pub(super) fn defines(body: &Body, block: Block, step: Step) -> bool {
    matches!(step, Step::Value(value) if body.defining_block(value) == Some(block))
}

impl std::ops::Not for Path {
    type Output = Path;

    fn not(self) -> Path {
        Path { ways: !self.ways, lanes: (self.lanes.0, !self.lanes.1) }
    }
}
