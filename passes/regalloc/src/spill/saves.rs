//! Where each spilled atom is stored: once, soon after its definition; or *late*, wherever it loses its register
//! before it has been stored. Late wins if those places together run less often, as they do after a loop.

use waveloom_core::analysis::Lists;

use super::slots::Slots;
use super::{Change, Residence};
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem};

/// Of equal counts, the single store is less code.
const MARGIN: f32 = 1.05;

pub struct Saves {
    pub is_late: Vec<bool>,
    /// The late stores before steps, in order; and those on each edge.
    pub before_steps: Vec<(u32, Atom)>,
    pub on_edges: Lists<Atom>,
}

pub fn choose(problem: &Problem, liveness: &Liveness, residence: &Residence, slots: &Slots) -> Saves {
    let has_slot = |atom: &Atom| slots.slot(*atom).is_some();
    let evictions = residence.events.iter().filter(|event| event.change == Change::Evict);
    let evictions = Lists::new(problem.atom_count, evictions.map(|event| (event.atom.0, event.step)));
    // How often each atom's definition runs, less how often its late stores would.
    let mut gain = vec![0.0; problem.atom_count];
    // An atom is dirty while its slot may not hold it yet.
    let mut is_dirty = vec![false; problem.atom_count];
    let (mut dirty_at_entry, mut dirty_at_exit): (Vec<Vec<Atom>>, Vec<Vec<Atom>>) = Default::default();
    let mut before_steps = Vec::new();
    for (block, data) in problem.blocks.iter().enumerate() {
        // What a loop evicts is stored on the way in.
        let turn = problem.loops.is_header(block).then(|| problem.loop_steps(block)).flatten();
        let is_evicted_in_loop = |atom: Atom| {
            let steps = evictions.get(atom.0);
            turn.is_some_and(|turn| {
                steps.get(steps.partition_point(|&at| at < turn.start)).is_some_and(|&at| at < turn.end)
            })
        };
        let arrives_dirty = |atom: &Atom| {
            let mut exits = problem.incoming(block).filter_map(|edge| dirty_at_exit.get(edge.source));
            exits.any(|dirty| dirty.binary_search(atom).is_ok()) && !is_evicted_in_loop(*atom)
        };
        let mut dirty: Vec<Atom> =
            residence.entry[block].iter().copied().filter(has_slot).filter(arrives_dirty).collect();
        dirty_at_entry.push(dirty.clone());

        let phis = problem.phis(block).iter().map(|phi| phi.atom).filter(|&it| residence.enters(block, it));
        let written = problem.steps[data.steps.range()].iter().flat_map(|step| problem.atoms(step.written));
        for atom in phis.chain(written.copied()).filter(has_slot) {
            gain[atom.index()] += data.frequency;
            dirty.push(atom);
        }
        dirty.iter().for_each(|atom| is_dirty[atom.index()] = true);
        for event in residence.events_in(problem, block).iter().filter(|it| it.change == Change::Evict) {
            if std::mem::take(&mut is_dirty[event.atom.index()]) {
                gain[event.atom.index()] -= MARGIN * data.frequency;
                before_steps.push((event.step, event.atom));
            }
        }
        dirty.retain(|&atom| std::mem::take(&mut is_dirty[atom.index()]) && residence.leaves(block, atom));
        dirty.sort_unstable();
        dirty_at_exit.push(dirty);
    }

    let mut on_edges = Vec::new();
    for (index, edge) in (0..).zip(&problem.edges) {
        let dirty = &dirty_at_exit[edge.source];
        let is_expected_in_slot = |atom: &Atom| {
            liveness.is_live_in(edge.target, *atom)
                && dirty_at_entry[edge.target].binary_search(atom).is_err()
        };
        // A phi in memory that shares its argument's slot counts on that to be filled.
        let shared =
            problem.phis(edge.target).iter().zip(problem.arguments(edge)).filter_map(|(phi, source)| {
                let atom = source.atom().filter(|atom| dirty.binary_search(atom).is_ok())?;
                (slots.slot(atom) == slots.slot(phi.atom) && !residence.enters(edge.target, phi.atom))
                    .then_some(atom)
            });
        // On a branch the stores take a block of their own.
        let cost = MARGIN * edge.frequency * problem.blocks[edge.source].outgoing.len() as f32;
        for atom in dirty.iter().copied().filter(is_expected_in_slot).chain(shared) {
            gain[atom.index()] -= cost;
            on_edges.push((index, atom));
        }
    }
    let is_late: Vec<bool> = gain.into_iter().map(|gain| gain > 0.0).collect();
    before_steps.retain(|(_, atom)| is_late[atom.index()]);
    on_edges.retain(|(_, atom)| is_late[atom.index()]);
    Saves { is_late, before_steps, on_edges: Lists::new(problem.edges.len(), on_edges.iter().copied()) }
}
