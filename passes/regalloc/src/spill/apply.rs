//! The problem with its stores and reloads. Each reload defines a new atom, and phis join the names.

use waveloom_core::Op;

use super::residence::Residence;
use crate::problem::{Atom, Backing, Group, Phi, Problem, Source, Span, StepKind};

/// What a phi of the new problem stands for in the old.
#[derive(Clone, Copy)]
enum Meaning {
    Phi { number: usize },
    LiveIn(Atom),
}

struct Applier<'a> {
    old: &'a Problem,
    residence: &'a Residence,
    backings: &'a [Option<Backing>],
    new: Problem,
    meanings: Vec<Meaning>,
    /// The present name of each old atom that is in a register, and the names of those in `Residence::exit`.
    names: Vec<Atom>,
    exit_names: Vec<Vec<Atom>>,
}

pub fn apply(old: Problem, residence: &Residence, backings: &[Option<Backing>]) -> Problem {
    let slots = || {
        backings.iter().filter_map(|&it| if let Some(Backing::Slot(slot)) = it { Some(slot) } else { None })
    };
    let new = Problem {
        blocks: old.blocks.clone(),
        edges: old.edges.clone(),
        atom_count: old.atom_count,
        slot_count: slots().max().map_or(0, |last| last + 1),
        spilled: slots().count() as u32,
        ..Problem::default()
    };
    let names = (0..old.atom_count as u32).map(Atom).collect();
    let mut applier =
        Applier { old: &old, residence, backings, new, meanings: Vec::new(), names, exit_names: Vec::new() };
    let mut reloads = &residence.reloads[..];
    for block in 0..old.blocks.len() {
        applier.enter(block);
        applier.copy_steps(block, &mut reloads);
        applier
            .exit_names
            .push(residence.exit[block].iter().map(|atom| applier.names[atom.index()]).collect());
    }
    (0..old.edges.len()).for_each(|edge| applier.connect(edge));
    let new = applier.new;
    let mut new = Problem {
        loops: old.loops,
        constants: old.constants,
        fixed: old.fixed,
        renamings: old.renamings,
        ..new
    };
    new.drop_unused_phis();
    new
}

impl Applier<'_> {
    fn backing(&self, atom: Atom) -> Backing {
        self.backings[atom.index()].expect("an atom that is wanted from memory has been given a backing")
    }

    fn at_exit(&self, block: usize, atom: Atom) -> Source {
        match self.residence.exit[block].binary_search(&atom) {
            Ok(index) => Source::Atom(self.exit_names[block][index]),
            Err(_) => Source::Backed(self.backing(atom)),
        }
    }

    fn enter(&mut self, block: usize) {
        let (old, first) = (self.old, self.new.phis.len());
        for (number, phi) in old.phis(block).iter().enumerate() {
            if self.residence.enters(block, phi.atom) {
                self.new.phis.push(*phi);
                self.meanings.push(Meaning::Phi { number });
            }
        }
        for &atom in &self.residence.entry[block] {
            let is_phi = || old.phis(block).binary_search_by_key(&atom, |phi| phi.atom).is_ok();
            if self.backings[atom.index()].is_none() || is_phi() {
                continue;
            }
            let mut sources = old
                .incoming(block)
                .map(|edge| if edge.source < block { self.at_exit(edge.source, atom).atom() } else { None });
            let agreed = sources.next().flatten().filter(|&first| sources.all(|other| other == Some(first)));
            drop(sources);
            self.names[atom.index()] = agreed.unwrap_or_else(|| {
                let name = self.new.new_atom();
                self.new.phis.push(Phi { atom: name, origin: None });
                self.meanings.push(Meaning::LiveIn(atom));
                name
            });
        }
        self.new.blocks[block].phis = Span::new(first, self.new.phis.len());
    }

    fn copy_steps(&mut self, block: usize, reloads: &mut &[(u32, Atom)]) {
        let (old, first) = (self.old, self.new.steps.len());
        let phis = old.phis(block).iter().map(|phi| phi.atom);
        let mut unsaved: Vec<Atom> = phis.filter(|&atom| self.residence.enters(block, atom)).collect();
        for index in old.blocks[block].steps.range() {
            let step = &old.steps[index];
            unsaved.drain(..).for_each(|atom| self.store(atom, step.op));
            while let [(at, atom), rest @ ..] = *reloads
                && *at as usize == index
            {
                let name = self.new.new_atom();
                self.names[atom.index()] = name;
                self.new.push_group(Group::SINGLE, [name]);
                self.new.push_step(StepKind::Reload(self.backing(*atom)), step.op, 0);
                *reloads = rest;
            }
            for group in old.groups(step.uses).iter().chain(old.groups(step.defs)) {
                let name = |&atom: &Atom| self.names.get(atom.index()).copied().unwrap_or(Atom::UNDEFINED);
                self.new.push_group(*group, old.atoms(group.atoms).iter().map(name));
            }
            self.new.push_step(step.kind, step.op, step.uses.len() as usize);
            unsaved.extend(old.atoms(step.written));
        }
        self.new.blocks[block].steps = Span::new(first, self.new.steps.len());
    }

    fn store(&mut self, atom: Atom, before: Op) {
        if let Some(Backing::Slot(slot)) = self.backings[atom.index()] {
            self.new.push_group(Group::SINGLE, [atom]);
            self.new.push_step(StepKind::Store { slot }, before, 1);
        }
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
        for (phi, source) in old.phis(edge.target).iter().zip(old.arguments(edge)) {
            if !self.residence.enters(edge.target, phi.atom)
                && let backing @ Backing::Slot(slot) = self.backing(phi.atom)
                && let Some(atom) = source.atom().filter(|atom| self.backings[atom.index()] != Some(backing))
            {
                let source = self.at_exit(edge.source, atom);
                self.new.edges[index].stores.push((slot, source));
            }
        }
    }
}
