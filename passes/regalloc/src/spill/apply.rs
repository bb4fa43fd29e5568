//! The problem with its stores, moves and reloads. Each move and reload defines a new atom, and phis join the names.

use waveloom_core::Op;

use super::saves::Saves;
use super::slots::Slots;
use super::{Change, Event, Residence};
use crate::Backing;
use crate::liveness::Liveness;
use crate::problem::{Atom, Group, Phi, Problem, Source, Span, StepKind};
use crate::ranges::Placement;

/// What a phi of the new problem stands for in the old.
#[derive(Clone, Copy)]
enum Meaning {
    Phi { number: usize },
    LiveIn(Atom),
}

struct Applier<'a> {
    old: &'a Problem,
    residence: &'a Residence,
    placement: Option<&'a Placement>,
    slots: &'a Slots,
    saves: &'a Saves,
    new: Problem,
    homes: Vec<Option<u8>>,
    meanings: Vec<Meaning>,
    /// The present name of each old atom that is in a register, and the names of those in `Residence::exit`.
    names: Vec<Atom>,
    exit_names: Vec<Vec<Atom>>,
    /// By slot: the atoms of this block whose one store is still to come. It waits until the atom is first used or
    /// evicted, as the value may be on its way from memory till then.
    unsaved: Vec<Option<Atom>>,
}

pub fn apply(
    old: Problem,
    liveness: &Liveness,
    residence: &Residence,
    placement: Option<&Placement>,
    slots: &Slots,
    saves: &Saves,
) -> (Problem, Vec<Option<u8>>) {
    let atoms = || (0..old.atom_count as u32).map(Atom);
    let new = Problem {
        blocks: old.blocks.clone(),
        edges: old.edges.clone(),
        atom_count: old.atom_count,
        locs: old.locs.clone(),
        slot_count: slots.count,
        spilled: atoms().filter_map(|atom| slots.slot(atom)).count() as u32,
        ..Problem::default()
    };
    let first_home = |atom| placement?.register_at(atom, liveness.segments(atom).first()?.start);
    let mut applier = Applier {
        old: &old,
        residence,
        placement,
        slots,
        saves,
        new,
        homes: atoms().map(first_home).collect(),
        meanings: Vec::new(),
        names: atoms().collect(),
        exit_names: Vec::new(),
        unsaved: vec![None; slots.count as usize],
    };
    let mut late = &saves.before_steps[..];
    for block in 0..old.blocks.len() {
        applier.enter(block);
        applier.copy_steps(block, &mut late);
        applier
            .exit_names
            .push(residence.exit[block].iter().map(|atom| applier.names[atom.index()]).collect());
    }
    (0..old.edges.len()).for_each(|edge| applier.connect(edge));
    let Applier { new, homes, .. } = applier;
    let mut new =
        Problem { loops: old.loops, recipes: old.recipes, fixed: old.fixed, renamings: old.renamings, ..new };
    new.drop_unused_phis();
    (new, homes)
}

impl Applier<'_> {
    fn backing(&self, atom: Atom) -> Backing {
        self.slots.backings[atom.index()]
            .expect("an atom that is wanted from memory has been given a backing")
    }

    fn at_exit(&self, block: usize, atom: Atom) -> Source {
        match self.residence.exit[block].binary_search(&atom) {
            Ok(index) => Source::Atom(self.exit_names[block][index]),
            Err(_) => Source::Backed(self.backing(atom)),
        }
    }

    fn home_at(&self, atom: Atom, step: u32) -> Option<u8> {
        self.placement?.register_at(atom, 2 * step)
    }

    /// Gives the atom a new name from this step on.
    fn rename(&mut self, atom: Atom, step: u32) -> Atom {
        self.homes.push(self.home_at(atom, step));
        self.names[atom.index()] = self.new.new_atom(self.old.loc(atom));
        self.names[atom.index()]
    }

    fn enter(&mut self, block: usize) {
        let (old, first) = (self.old, self.new.phis.len());
        let (start, is_join) = (old.blocks[block].steps.start, old.blocks[block].incoming.len() > 1);
        for (number, phi) in old.phis(block).iter().enumerate() {
            if self.residence.enters(block, phi.atom) {
                self.new.phis.push(*phi);
                self.meanings.push(Meaning::Phi { number });
            }
        }
        for &atom in &self.residence.entry[block] {
            let is_phi = || old.phis(block).binary_search_by_key(&atom, |phi| phi.atom).is_ok();
            let has_many_names = self.slots.backings[atom.index()].is_some()
                || self.placement.is_some_and(|it| it.wanders(atom));
            if !has_many_names || is_phi() {
                continue;
            }
            let mut sources = old
                .incoming(block)
                .map(|edge| if edge.source < block { self.at_exit(edge.source, atom).atom() } else { None });
            let agreed = sources.next().flatten().filter(|&first| sources.all(|other| other == Some(first)));
            drop(sources);
            match agreed.filter(|name| !is_join || self.homes[name.index()] == self.home_at(atom, start)) {
                Some(name) => self.names[atom.index()] = name,
                None => {
                    let name = self.rename(atom, start);
                    self.new.phis.push(Phi { atom: name, origin: None });
                    self.meanings.push(Meaning::LiveIn(atom));
                }
            }
        }
        self.new.blocks[block].phis = Span::new(first, self.new.phis.len());
    }

    fn copy_steps(&mut self, block: usize, late: &mut &[(u32, Atom)]) {
        let (old, steps) = (self.old, self.old.blocks[block].steps);
        let (residence, mut defined) = (self.residence, Vec::new());
        let phis = old.phis(block).iter().map(|phi| phi.atom).filter(|&atom| residence.enters(block, atom));
        phis.for_each(|atom| self.define(atom, &mut defined));
        let mut events = residence.events_in(old, block);
        for index in steps.start..steps.end {
            let step = &old.steps[index as usize];
            let own;
            (own, events) = events.split_at(events.iter().take_while(|event| event.step == index).count());
            while let [(at, atom), rest @ ..] = *late
                && *at == index
            {
                self.store(*atom, step.op);
                *late = rest;
            }
            own.iter().for_each(|event| self.save(event.atom, step.op));
            old.atoms(step.read).iter().filter(|it| it.is_defined()).for_each(|&it| self.save(it, step.op));
            if index + 1 == steps.end {
                defined.drain(..).for_each(|atom| self.save(atom, step.op));
            }
            self.move_and_reload(own, step.op);
            for group in old.groups(step.uses).iter().chain(old.groups(step.defs)) {
                let name = |&atom: &Atom| self.names.get(atom.index()).copied().unwrap_or(Atom::UNDEFINED);
                self.new.push_group(*group, old.atoms(group.atoms).iter().map(name));
            }
            self.new.push_step(step.kind, step.op, step.uses.len() as usize);
            old.atoms(step.written).iter().for_each(|&atom| self.define(atom, &mut defined));
        }
        self.new.end_block(block);
    }

    fn move_and_reload(&mut self, events: &[Event], before: Op) {
        let of_kind = |change| events.iter().filter(move |event| event.change == change);
        let moves = of_kind(Change::Move).count();
        if moves > 0 {
            for event in of_kind(Change::Move) {
                self.new.push_group(Group::SINGLE, [self.names[event.atom.index()]]);
            }
            for event in of_kind(Change::Move) {
                let name = self.rename(event.atom, event.step);
                self.new.push_group(Group::SINGLE, [name]);
            }
            self.new.push_step(StepKind::Copy, before, moves);
        }
        for event in of_kind(Change::Reload) {
            let name = self.rename(event.atom, event.step);
            self.new.push_group(Group::SINGLE, [name]);
            self.new.push_step(StepKind::Reload(self.backing(event.atom)), before, 0);
        }
    }

    #[inline]
    fn define(&mut self, atom: Atom, defined: &mut Vec<Atom>) {
        if let Some(slot) = self.slots.slot(atom).filter(|_| !self.saves.is_late[atom.index()]) {
            self.unsaved[slot as usize] = Some(atom);
            defined.push(atom);
        }
    }

    /// Does the atom's one store if that is still to come, and with it those of the rest of its run.
    #[inline]
    fn save(&mut self, atom: Atom, before: Op) {
        if self.slots.slot(atom).is_some_and(|slot| self.unsaved[slot as usize] == Some(atom)) {
            for slot in self.slots.runs[atom.index()].range() {
                self.unsaved[slot].take().into_iter().for_each(|atom| self.store(atom, before));
            }
        }
    }

    fn store(&mut self, atom: Atom, before: Op) {
        let slot = self.slots.slot(atom).expect("only atoms with slots are stored");
        self.new.push_group(Group::SINGLE, [self.names[atom.index()]]);
        self.new.push_step(StepKind::Store { slot }, before, 1);
    }

    fn connect(&mut self, index: usize) {
        let (old, first) = (self.old, self.new.sources.len());
        let edge = &old.edges[index];
        for phi in self.new.blocks[edge.target].phis.range() {
            let atom = match self.meanings[phi] {
                Meaning::Phi { number } => old.arguments(edge)[number].atom(),
                Meaning::LiveIn(atom) => Some(atom),
            };
            self.new.sources.push(atom.map_or(Source::Undefined, |atom| self.at_exit(edge.source, atom)));
        }
        self.new.edges[index].arguments = Span::new(first, self.new.sources.len());

        let late = self.saves.on_edges.get(index as u32).iter().map(|&atom| (atom, atom));
        let phis = old.phis(edge.target).iter().zip(old.arguments(edge));
        let phis = phis.filter(|(phi, _)| !self.residence.enters(edge.target, phi.atom));
        let phis = phis.filter_map(|(phi, source)| Some((phi.atom, source.atom()?)));
        let phis = phis.filter(|&(phi, atom)| self.slots.slot(phi) != self.slots.slot(atom));
        let stores = late.chain(phis);
        self.new.edges[index].stores = stores
            .filter_map(|(owner, atom)| Some((self.slots.slot(owner)?, self.at_exit(edge.source, atom))))
            .collect();
    }
}
