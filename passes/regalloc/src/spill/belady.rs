//! Which atoms are in registers where: Belady's rule within each block, and a choice at the start of each.
//!
//! This follows Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009).

use super::next_use::{AFTER_LOOP, NextUse};
use super::{Change, Event, Residence};
use crate::Constraint;
use crate::liveness::Liveness;
use crate::problem::{Atom, Problem, Source, Step, Stuck};

struct Chooser<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    next_use: NextUse<'a>,
    capacity: usize,
    /// What it keeps to where it can. The rest of the capacity is for loads that are on their way.
    aim: usize,
    was_evicted: Vec<bool>,
    /// The latest atom to be defined. They are numbered in that order.
    newest: Atom,
    /// For each loop header, the peak pressure in its loop.
    loop_pressure: Vec<u32>,
    /// The atoms in registers, each with the time of its next use; and for each atom, its place among them.
    resident: Vec<(u64, Atom)>,
    place_of: Vec<Option<u32>>,
    residence: Residence,
}

/// Where the capacity allows, it leaves each step room for its tuples, however they are aligned.
pub fn decide(
    problem: &Problem,
    liveness: &Liveness,
    capacity: usize,
    aim: usize,
) -> Result<Residence, Stuck> {
    let mut loop_pressure = liveness.pressure.clone();
    for block in (0..problem.blocks.len()).rev() {
        if let Some(header) = problem.loops.enclosing(block) {
            loop_pressure[header] = loop_pressure[header].max(loop_pressure[block]);
        }
    }
    let mut chooser = Chooser {
        problem,
        liveness,
        next_use: NextUse::new(problem, liveness),
        capacity,
        aim,
        newest: Atom(0),
        was_evicted: vec![false; problem.atom_count],
        loop_pressure,
        resident: Vec::new(),
        place_of: vec![None; problem.atom_count],
        residence: Residence::default(),
    };
    for (block, data) in problem.blocks.iter().enumerate() {
        chooser.choose_entry(block).into_iter().for_each(|(time, atom)| chooser.admit(atom, time));
        chooser.residence.entry.push(chooser.sorted());
        for index in data.steps.range() {
            chooser.step(block, index as u32, &problem.steps[index])?;
        }
        chooser.residence.exit.push(chooser.sorted());
        chooser.resident.drain(..).for_each(|(_, atom)| chooser.place_of[atom.index()] = None);
    }
    Ok(chooser.residence)
}

impl Chooser<'_> {
    #[inline]
    fn time(&self, atom: Atom, block: usize, step: u32) -> u64 {
        self.next_use.time(atom, block, step, self.was_evicted[atom.index()])
    }

    fn sorted(&self) -> Vec<Atom> {
        let mut atoms: Vec<Atom> = self.resident.iter().map(|&(_, atom)| atom).collect();
        atoms.sort_unstable();
        atoms
    }

    fn admit(&mut self, atom: Atom, time: u64) {
        match self.place_of[atom.index()] {
            Some(place) => self.resident[place as usize].0 = time,
            None => {
                self.place_of[atom.index()] = Some(self.resident.len() as u32);
                self.resident.push((time, atom));
            }
        }
    }

    fn dismiss(&mut self, atom: Atom) {
        let Some(place) = self.place_of[atom.index()].take() else { return };
        self.resident.swap_remove(place as usize);
        if let Some(&(_, moved)) = self.resident.get(place as usize) {
            self.place_of[moved.index()] = Some(place);
        }
    }

    /// The step may still read it.
    fn evict(&mut self, step: u32, atom: Atom) {
        self.residence.events.push(Event { step, change: Change::Evict, atom });
        self.dismiss(atom);
    }

    /// The atom that is needed last. The newest are spared if others will do, since a store would wait for their loads.
    fn victim(&self) -> Option<Atom> {
        let first_new = (self.newest.0 + 1).saturating_sub((self.capacity - self.aim) as u32);
        let rank = |&(time, atom): &(u64, Atom)| time | u64::from(time > 0 && atom.0 < first_new) << 63;
        self.resident.iter().max_by_key(|it| rank(it)).filter(|(time, _)| *time > 0).map(|&(_, atom)| atom)
    }

    #[inline(never)]
    fn choose_entry(&self, block: usize) -> Vec<(u64, Atom)> {
        let (problem, first_phi) = (self.problem, self.liveness.live_in(block).count());
        let earlier = problem.incoming(block).filter(|edge| edge.source < block);
        // On how many edges from earlier blocks each candidate is not in a register.
        let absences = |index: usize, atom: Atom| {
            let sources = earlier.clone().map(|edge| match index.checked_sub(first_phi) {
                Some(phi) => (edge.source, problem.arguments(edge)[phi]),
                None => (edge.source, Source::Atom(atom)),
            });
            sources
                .filter(|(from, source)| source.atom().is_some_and(|it| !self.residence.leaves(*from, it)))
                .count()
        };
        let time = |atom| self.time(atom, block, problem.blocks[block].steps.start);
        let candidates = self.liveness.at_entry(problem, block).enumerate();

        let mut chosen: Vec<(bool, u64, Atom)> = Vec::new();
        let mut room = self.capacity;
        if problem.loops.is_header(block) {
            // What the loop uses comes first, wherever it is. What only passes through gets what the loop leaves over.
            let mut passing = 0;
            for (index, atom) in candidates {
                let time = time(atom);
                if time >= AFTER_LOOP {
                    passing += 1;
                }
                if time < AFTER_LOOP || absences(index, atom) == 0 {
                    chosen.push((false, time, atom));
                }
            }
            let used = chosen.iter().filter(|&&(_, time, _)| time < AFTER_LOOP).count();
            let spare = self.aim.saturating_sub((self.loop_pressure[block] as usize).saturating_sub(passing));
            room = self.aim.min(used + spare);
        } else {
            let edge_count = earlier.clone().count();
            let somewhere = candidates.map(|(index, atom)| (absences(index, atom), atom));
            let somewhere = somewhere.filter(|&(absences, _)| absences < edge_count);
            chosen.extend(somewhere.map(|(absences, atom)| (absences > 0, time(atom), atom)));
        }
        chosen.sort_unstable();
        chosen.into_iter().take(room).map(|(_, time, atom)| (time, atom)).collect()
    }

    #[inline(never)]
    fn step(&mut self, block: usize, index: u32, step: &Step) -> Result<(), Stuck> {
        let (problem, ends) = (self.problem, &self.liveness.ends);
        for &atom in problem.atoms(step.read).iter().filter(|atom| atom.is_defined()) {
            if self.place_of[atom.index()].is_none() {
                self.residence.events.push(Event { step: index, change: Change::Reload, atom });
                self.was_evicted[atom.index()] = true;
            }
            self.admit(atom, 0);
        }
        // A tuple or a fixed result cannot count on the registers that the operands give up.
        let defs = problem.groups(step.defs);
        let is_awkward = step.clobbers_early()
            || defs.iter().any(|def| match def.constraint {
                Constraint::Tied(_) => false,
                Constraint::Fixed(_) => true,
                _ => def.atoms.len() > 1,
            });
        let tied = defs.iter().filter(|def| matches!(def.constraint, Constraint::Tied(_)));
        let given_up = match is_awkward {
            true => tied.map(|def| def.atoms.len() as usize).sum(),
            false => ends[step.read.range()].iter().filter(|&&ends| ends).count(),
        };
        let growth = (step.written.len() as usize).saturating_sub(given_up);
        while self.resident.len() + growth > self.aim
            && let Some(atom) = self.victim()
        {
            self.evict(index, atom);
        }
        if self.resident.len() + growth > self.capacity {
            // Only the operands are left, so the results need their registers, even of those that are needed again.
            if step.clobbers_early() || self.resident.len().max(step.written.len() as usize) > self.capacity {
                return Err(Stuck(step.op));
            }
            for occurrence in step.read.range().filter(|&occurrence| !ends[occurrence]) {
                let atom = problem.occurrences[occurrence];
                let is_last_use = step.read.range().any(|it| ends[it] && problem.occurrences[it] == atom);
                if atom.is_defined() && self.place_of[atom.index()].is_some() && !is_last_use {
                    self.evict(index, atom);
                }
            }
        }
        self.newest = problem.atoms(step.written).last().copied().unwrap_or(self.newest);
        for occurrence in step.read.range().chain(step.written.range()) {
            let atom = problem.occurrences[occurrence];
            if ends[occurrence] {
                self.dismiss(atom);
            } else if occurrence >= step.written.start as usize
                || atom.is_defined() && self.place_of[atom.index()].is_some()
            {
                self.admit(atom, self.time(atom, block, index + 1));
            }
        }
        Ok(())
    }
}
