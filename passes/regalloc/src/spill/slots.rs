//! Where each spilled atom is kept. The parts of a tuple get a *run* of consecutive slots, so that one access can move
//! them. Slots are reused, by a linear scan over the stretches that their atoms span, and the busiest come first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::{Change, Residence};
use crate::bundles::Bundles;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Span};
use crate::{Backing, Target};

const WIDEST_RUN: usize = 4;

/// Columns of one bundle.
type Row = SmallVec<[u32; WIDEST_RUN]>;

pub struct Slots {
    /// For each atom that is ever reloaded, or is a phi in memory.
    pub backings: Vec<Option<Backing>>,
    /// For each atom that has a slot, the slots of its run.
    pub runs: Vec<Span>,
    pub count: u32,
}

impl Slots {
    #[inline]
    pub fn slot(&self, atom: Atom) -> Option<u32> {
        if let Some(Backing::Slot(slot)) = self.backings[atom.index()] { Some(slot) } else { None }
    }
}

/// The first and the last position at which a slot is in use, and how often it is read.
#[derive(Clone, Copy)]
struct Need {
    first: u32,
    last: u32,
    traffic: f32,
}

impl Need {
    fn with(self, other: Need) -> Need {
        let (first, last) = (self.first.min(other.first), self.last.max(other.last));
        Need { first, last, traffic: self.traffic + other.traffic }
    }
}

pub fn assign(problem: &Problem, liveness: &Liveness, residence: &Residence, target: &dyn Target) -> Slots {
    let mut backings = vec![None; problem.atom_count];
    let mut needs: Vec<Option<Need>> = vec![None; problem.atom_count];
    let mut keep = |atom: Atom, traffic: f32, at: u32| match problem.recipe(atom) {
        Some(recipe) => backings[atom.index()] = Some(recipe),
        None => {
            let segments = liveness.segments(atom);
            let (first, last) = (segments[0].start.min(at), segments[segments.len() - 1].end.max(at));
            let need = Need { first, last, traffic };
            needs[atom.index()] = Some(needs[atom.index()].map_or(need, |other| other.with(need)));
        }
    };
    for (block, data) in problem.blocks.iter().enumerate() {
        let reloads = residence.events_in(problem, block).iter().filter(|it| it.change == Change::Reload);
        reloads.for_each(|event| keep(event.atom, data.frequency, 2 * event.step));
    }
    let mut stored = Vec::new();
    for edge in &problem.edges {
        let at = problem.extent(edge.source).end - 1;
        let is_live_in = |&atom: &Atom| liveness.is_live_in(edge.target, atom);
        let expected = residence.entry[edge.target].iter().copied().filter(is_live_in);
        let wanted = expected.chain(problem.passed(edge));
        wanted.filter(|&it| !residence.leaves(edge.source, it)).for_each(|it| keep(it, edge.frequency, at));
        for (phi, source) in problem.phis(edge.target).iter().zip(problem.arguments(edge)) {
            if !residence.enters(edge.target, phi.atom) {
                keep(phi.atom, edge.frequency, at);
                stored.extend(source.atom().map(|atom| (atom, phi.atom)));
            }
        }
    }

    let excess = Backing::Slot(liveness.peak.saturating_sub(target.budget().len()));
    let widest = (2..=WIDEST_RUN).rfind(|&size| target.moves_at_once(excess, size as u32)).unwrap_or(1);
    let mut shared = Bundles::separate(problem, liveness);
    if widest > 1 {
        shared.line_up_tuples(problem, |atom| needs[atom.index()].is_some());
    }
    // A phi in memory costs nothing on an edge whose argument has the same slot.
    for (argument, phi) in stored.into_iter().filter(|(argument, _)| needs[argument.index()].is_some()) {
        shared.merge(argument.0, phi.0);
    }
    let mut by_column: Vec<Option<Need>> = vec![None; shared.column_count()];
    let mut kept = Vec::new();
    for (atom, need) in (0..).zip(needs).filter_map(|(atom, need)| Some((Atom(atom), need?))) {
        let column = shared.column_of(atom) as usize;
        by_column[column] = Some(by_column[column].map_or(need, |other| other.with(need)));
        kept.push((atom, column));
    }
    let mut runs: Vec<(Need, Row)> = Vec::new();
    for column in (0..shared.column_count() as u32).filter(|&column| shared.is_first(column)) {
        let row: Row = shared.row(column).collect();
        for run in row.split(|&it| by_column[it as usize].is_none()).flat_map(|run| run.chunks(widest)) {
            let need = run.iter().filter_map(|&it| by_column[it as usize]).reduce(Need::with);
            runs.extend(need.map(|need| (need, Row::from_slice(run))));
        }
    }
    runs.sort_by_key(|(need, _)| need.first);

    let (firsts, count) = pack(&runs);
    let mut places = vec![(0, Span::default()); shared.column_count()];
    for ((_, run), start) in runs.iter().zip(firsts) {
        let whole = Span { start, end: start + run.len() as u32 };
        (start..).zip(run).for_each(|(slot, &column)| places[column as usize] = (slot, whole));
    }
    let mut slots = Slots { backings, runs: vec![Span::default(); problem.atom_count], count };
    for (atom, column) in kept {
        slots.backings[atom.index()] = Some(Backing::Slot(places[column].0));
        slots.runs[atom.index()] = places[column].1;
    }
    slots
}

/// The first slot of each run, and the number of slots. Memory grows by *cells*, which narrower runs may later share.
fn pack(runs: &[(Need, Row)]) -> (Vec<u32>, u32) {
    let mut cells: Vec<(u32, f32)> = Vec::new();
    // By width: the parts of cells, each as the position after which it is free, its cell, and its offset there.
    let mut parts: [BinaryHeap<Reverse<(u32, u32, u32)>>; WIDEST_RUN + 1] = Default::default();
    let mut places = Vec::with_capacity(runs.len());
    for (need, run) in runs {
        let is_free =
            |width: &usize| parts[*width].peek().is_some_and(|&Reverse((end, ..))| end < need.first);
        let free = (run.len()..=WIDEST_RUN).find(is_free);
        let (cell, offset) = match free.and_then(|width| Some((width, parts[width].pop()?))) {
            Some((width, Reverse((end, cell, offset)))) => {
                if width > run.len() {
                    parts[width - run.len()].push(Reverse((end, cell, offset + run.len() as u32)));
                }
                (cell, offset)
            }
            None => {
                cells.push((run.len() as u32, 0.0));
                (cells.len() as u32 - 1, 0)
            }
        };
        parts[run.len()].push(Reverse((need.last, cell, offset)));
        cells[cell as usize].1 += need.traffic / cells[cell as usize].0 as f32;
        places.push((cell as usize, offset));
    }
    let mut order: Vec<usize> = (0..cells.len()).collect();
    order.sort_by(|&a, &b| cells[b].1.total_cmp(&cells[a].1));
    let (mut starts, mut count) = (vec![0; cells.len()], 0);
    for cell in order {
        starts[cell] = count;
        count += cells[cell].0;
    }
    (places.into_iter().map(|(cell, offset)| starts[cell] + offset).collect(), count)
}
