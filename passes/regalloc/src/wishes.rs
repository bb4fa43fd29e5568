//! What the constraints and the copies ask of atoms: a certain register, or that of another atom.

use crate::Constraint;
use crate::problem::{Atom, Problem, Source, StepKind};

/// A move on a back edge or a branch may need a block of its own.
const ON_A_BRANCH: f32 = 1.5;
/// A longer encoding, beside a move.
const LONGER_ENCODING: f32 = 0.25;

/// Two atoms that would best share a register, and what it costs if they do not.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub atoms: [Atom; 2],
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub atom: Atom,
    pub register: u32,
    pub weight: f32,
}

#[derive(Default)]
pub struct Wishes {
    /// For the first atom of each fixed group.
    pub fixed: Vec<Request>,
    pub preferred: Vec<Request>,
    /// Copies and phis, the weightiest first. Those of fixed atoms are among the preferences instead.
    pub copies: Vec<Affinity>,
    /// A result and the operand whose register would shorten its instruction.
    pub reused: Vec<Affinity>,
    /// The first atoms of an operand and of the result that is tied to it.
    pub tied: Vec<[Atom; 2]>,
}

impl Wishes {
    pub fn of(problem: &Problem) -> Wishes {
        let mut wishes =
            Wishes { copies: Vec::with_capacity(2 * problem.sources.len()), ..Wishes::default() };
        let mut fixed_in = vec![None; problem.atom_count];
        for (block, data) in problem.blocks.iter().enumerate() {
            for step in &problem.steps[data.steps.range()] {
                if matches!(step.kind, StepKind::Instruction { is_constrained: false, .. }) {
                    continue;
                }
                let weight = data.frequency;
                if step.kind == StepKind::Copy {
                    let pairs = problem.atoms(step.read).iter().zip(problem.atoms(step.written));
                    let pairs = pairs.filter(|(from, _)| from.is_defined());
                    wishes.copies.extend(pairs.map(|(&from, &to)| Affinity { atoms: [from, to], weight }));
                }
                for group in &problem.groups[step.uses.start as usize..step.defs.end as usize] {
                    if group.constraint == Constraint::Any {
                        continue;
                    }
                    let (atoms, weight) = (problem.atoms(group.atoms), LONGER_ENCODING * weight);
                    let request =
                        |register: u8| Request { atom: atoms[0], register: register.into(), weight };
                    let operand =
                        |number: u8| problem.atoms(problem.groups(step.uses)[usize::from(number)].atoms)[0];
                    match group.constraint {
                        Constraint::Fixed(register) => {
                            wishes.fixed.push(request(register));
                            (0..).zip(atoms).for_each(|(at, it)| fixed_in[it.index()] = Some(register + at));
                        }
                        Constraint::Prefers(register) if atoms[0].is_defined() => {
                            wishes.preferred.push(request(register))
                        }
                        Constraint::Reuses(number) if operand(number).is_defined() => {
                            wishes.reused.push(Affinity { atoms: [atoms[0], operand(number)], weight })
                        }
                        Constraint::Tied(number) => wishes.tied.push([operand(number), atoms[0]]),
                        _ => {}
                    }
                }
            }
            for edge in problem.outgoing(block) {
                let is_awkward = edge.target <= block || data.outgoing.len() > 1;
                let weight = edge.frequency * if is_awkward { ON_A_BRANCH } else { 1.0 };
                for (phi, &source) in problem.phis(edge.target).iter().zip(problem.arguments(edge)) {
                    if let Source::Atom(atom) = source {
                        wishes.copies.push(Affinity { atoms: [atom, phi.atom], weight });
                    }
                }
            }
        }
        wishes.copies.retain(|&Affinity { atoms: [from, to], weight }| {
            let requests = [(to, fixed_in[from.index()]), (from, fixed_in[to.index()])];
            for (atom, register) in requests {
                wishes.preferred.extend(register.map(|it| Request { atom, register: it.into(), weight }));
            }
            requests.iter().all(|(_, register)| register.is_none())
        });
        wishes.copies = weightiest_first(&wishes.copies);
        wishes
    }
}

/// A stable sort, by the code that the plan sorts with anyway. No weight is negative, so its bits compare as it does.
fn weightiest_first(affinities: &[Affinity]) -> Vec<Affinity> {
    let key = |(index, it): (usize, &Affinity)| u64::from(!it.weight.to_bits()) << u32::BITS | index as u64;
    let mut keys: Vec<u64> = affinities.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.iter().map(|&key| affinities[key as u32 as usize]).collect()
}
