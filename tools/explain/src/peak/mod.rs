//! Where the most registers are live, and what they hold.

mod origins;
mod roles;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use waveloom_core::Loc;
use waveloom_core::analysis::Cycle;

use self::origins::Origins;
use self::roles::Roles;
use crate::flow::{Bank, CellId, Flow, Kind, Liveness, Site, Step};
use crate::history::{FRONT_END, History, INPUT};
use crate::sources::{Located, Sources};
use crate::{Loop, Peak, Place, Role, Values};

/// How many steps back a line is looked for.
const NEAR: usize = 16;

/// A flow with its liveness.
pub(crate) struct Survey {
    pub flow: Flow,
    pub liveness: Liveness,
}

impl Survey {
    pub fn of(flow: Flow) -> Survey {
        Survey { liveness: Liveness::of(&flow), flow }
    }

    /// Of the steps with the highest pressure, the first in the deepest loop.
    pub fn highest_step(&self, bank: Bank) -> Option<usize> {
        let rank = |&step: &usize| {
            let pressure = self.liveness.pressure[step][bank as usize];
            (pressure, self.flow.depth(step), self.flow.steps[step].is_instruction(), Reverse(step))
        };
        (0..self.flow.steps.len()).max_by_key(rank)
    }

    pub fn peak(&self, bank: Bank, sources: &Sources<'_>, history: Option<&History>) -> Peak {
        let Some(step) = self.highest_step(bank) else { return Peak::default() };
        let (flow, origins) = (&self.flow, Origins::of(&self.flow));
        let (cells, has_results) = self.liveness.cells_at(flow, step, bank);
        let roles = Roles::at(flow, &self.liveness, &origins, step);
        let end = if has_results { step + 1 } else { step };
        let next_reads = next_reads(flow, &origins, &roles, step, end);
        let accesses = flow
            .steps
            .iter()
            .filter(|it| it.accesses_memory(sources.context) && matches!(it.site, Site::Op(_)));
        let accesses = accesses.map(|it| it.loc).filter(|&loc| loc != Loc::UNKNOWN).collect();
        let point = Point { flow, accesses, sources, history, step, end, origins, roles, next_reads };
        let head = point.roles.cycle.map(|cycle| point.place_of_loop(cycle));
        let inside = head.as_ref().filter(|_| point.roles.around.is_some());
        let inside = inside.map(|head| Loop { location: head.location.clone(), depth: flow.depth(step) });
        let values = grouped(cells.iter().map(|&cell| point.describe(cell, head.as_ref())).collect());
        Peak { registers: cells.len() as u32, place: point.place_near(step), inside, values }
    }

    /// A step's line, or else its offset.
    pub fn place(&self, sources: &Sources<'_>, step: usize) -> Place {
        place_of(&self.flow, step, sources.locate(self.flow.steps[step].loc))
    }
}

fn place_of(flow: &Flow, step: usize, located: Option<Located>) -> Place {
    match (located, flow.steps[step].site) {
        (Some(located), _) => located.place,
        (None, Site::Offset(offset)) => Place::named(format!("+{offset:#x}")),
        (None, Site::Op(_)) => Place::named("unknown".into()),
    }
}

struct Point<'a> {
    flow: &'a Flow,
    sources: &'a Sources<'a>,
    history: Option<&'a History>,
    /// The locations of the ops that access memory.
    accesses: FxHashSet<Loc>,
    step: usize,
    /// The first step whose results are not yet written.
    end: usize,
    origins: Origins<'a>,
    roles: Roles,
    /// For each value, the step that reads it next, and how many instructions come before that.
    next_reads: Vec<Option<(usize, u32)>>,
}

impl Point<'_> {
    /// The first that is in the source, or else the first.
    fn best(&self, locs: impl Iterator<Item = Loc>) -> Option<Located> {
        let mut known = locs.filter_map(|loc| self.sources.locate(loc));
        let first = known.next()?;
        Some(if first.is_in_ir { known.find(|it| !it.is_in_ir).unwrap_or(first) } else { first })
    }

    /// What lowering added may have no line, and then has that of the code before it.
    fn place_near(&self, step: usize) -> Place {
        let earlier = self.flow.blocks[self.flow.steps[step].block].steps.start..=step;
        place_of(self.flow, step, self.best(earlier.rev().take(NEAR).map(|step| self.flow.steps[step].loc)))
    }

    /// What an access was lowered to either leads up to it, or takes apart what it loaded.
    fn is_address(&self, maker: usize) -> bool {
        let (flow, made) = (self.flow, &self.flow.steps[maker]);
        let is_own_access = |step: &Step| step.loc == made.loc && step.accesses_memory(self.sources.context);
        let mut sources = flow.reads(made).iter().filter_map(|&cell| flow.cells[cell as usize].written_at);
        self.accesses.contains(&made.loc)
            && !is_own_access(made)
            && !sources.any(|step| is_own_access(&flow.steps[step]))
    }

    /// The branch that closes a loop has the line of its `for`.
    fn place_of_loop(&self, cycle: Cycle) -> Place {
        let (flow, header) = (self.flow, self.flow.position(self.flow.cycles.header(cycle)));
        let is_inside = |&&source: &&usize| flow.cycles.contains(cycle, flow.blocks[source].block);
        let latch = flow.blocks[header].predecessors.iter().filter(is_inside).max().unwrap_or(&header);
        self.place_near(flow.blocks[*latch].steps.end - 1)
    }

    /// What put a step before the loop whose head is at `head`. `located` is the step's own line.
    fn placed_by(&self, maker: usize, located: Option<&Located>, head: &Place) -> Option<&'static str> {
        let (flow, made) = (self.flow, &self.flow.steps[maker]);
        let header = flow.cycles.header(self.roles.cycle?);
        let is_before = made.is_instruction() && made.block < flow.position(header);
        let key = (made.loc, made.accesses_memory(self.sources.context));
        let pass = self.history.filter(|_| is_before)?.placed_by(key, flow.depth(maker))?;
        let is_written_later = |Located { place, is_in_ir, .. }: &Located| {
            !is_in_ir
                && (&place.file, &place.function) == (&head.file, &head.function)
                && place.line > head.line
        };
        Some(if pass == INPUT && located.is_some_and(is_written_later) { FRONT_END } else { pass })
    }

    /// `head` is the place of the loop that roles refer to.
    fn describe(&self, cell: CellId, head: Option<&Place>) -> Values {
        let (flow, context, first) = (self.flow, self.sources.context, self.origins.first(cell));
        let maker = self.origins.maker(cell, flow.steps[self.step].block, self.end);
        let (made, own) = (&flow.steps[maker], flow.cells[first as usize]);
        let (role, next_read) = (self.roles.of(first), self.next_reads[first as usize]);
        let made_at = if made.kind == Kind::Entry { own.loc } else { made.loc };
        // An optimiser drops the line of what it hoists. That of its use is the nearest to it.
        let used_at =
            next_read.filter(|_| matches!(made.site, Site::Op(_))).map(|(step, _)| flow.steps[step].loc);
        let located = self.best([made_at, own.loc].into_iter().chain(used_at));
        let names = [made_at, own.loc].map(|loc| self.sources.locate(loc).and_then(|it| it.variable));
        let head = head.filter(|_| matches!(role, Role::PassesThrough | Role::Invariant));
        let loaded = made.accesses_memory(context);
        // A variable that is updated, or starts, with a uniform value need not be uniform itself.
        let is_own_vector =
            own.bank == Bank::Vector && own.written_at == Some(maker) && role != Role::Carried;
        Values {
            registers: 1,
            placed_by: head.and_then(|head| self.placed_by(maker, located.as_ref(), head)),
            place: place_of(flow, maker, located),
            // The name of a value in IR starts with `%`, and says less than one from the source.
            variable: names.into_iter().flatten().min_by_key(|name| name.starts_with('%')),
            operation: match made.kind {
                Kind::Entry if maker == 0 => "input".into(),
                Kind::Entry => "undefined".into(),
                _ => context.op_def(made.opcode).name.to_string(),
            },
            loaded,
            address: self.is_address(maker),
            uniform: is_own_vector && self.history.is_some_and(|it| it.was_uniform((made.loc, loaded))),
            role,
            next_use: next_read.map(|(step, _)| self.place_near(step).location),
            idle_instructions: next_read.map(|(_, idle)| idle),
        }
    }
}

/// It looks on to the end of the loop, then from the loop's start, and then after the loop.
fn next_reads(
    flow: &Flow,
    origins: &Origins<'_>,
    roles: &Roles,
    step: usize,
    end: usize,
) -> Vec<Option<(usize, u32)>> {
    let blocks = roles.around.iter().flat_map(|&cycle| flow.cycles.blocks(cycle));
    let spans = blocks.map(|&block| flow.blocks[flow.position(block)].steps.clone());
    let (first, last) =
        spans.fold((step, end), |(first, last), span| (first.min(span.start), last.max(span.end)));
    let order = (end..last).chain(first..end).chain(last..flow.steps.len()).chain(0..first);
    let mut next = vec![None; flow.cells.len()];
    for (idle, index) in (0..).zip(order.filter(|&index| flow.steps[index].is_instruction())) {
        for &cell in flow.reads(&flow.steps[index]) {
            next[origins.first(cell) as usize].get_or_insert((index, idle));
        }
    }
    next
}

/// The largest group first, and then in the order of their lines.
fn grouped(mut values: Vec<Values>) -> Vec<Values> {
    // Where a loop is unrolled, a variable's value between two updates is as much carried as the last.
    let carried: FxHashSet<_> =
        values.iter().filter(|it| it.role == Role::Carried).map(|it| it.place.clone()).collect();
    for value in values.iter_mut().filter(|it| it.role == Role::Local && !it.loaded && it.variable.is_some())
    {
        value.role = if carried.contains(&value.place) { Role::Carried } else { Role::Local };
    }
    let key = |it: &Values| {
        let Place { file, line, location, .. } = it.place.clone();
        (file, line, location.len(), location, it.variable.clone(), it.traits())
    };
    values.sort_by_cached_key(|it| (key(it), it.idle_instructions.unwrap_or(u32::MAX)));
    let mut groups: Vec<Values> = Vec::new();
    for value in values {
        match groups.last_mut() {
            Some(last) if key(last) == key(&value) => last.registers += 1,
            _ => groups.push(value),
        }
    }
    groups.sort_by_key(|group| Reverse(group.registers));
    groups
}
