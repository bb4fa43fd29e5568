//! Clauses. With xnack, a page fault replays a run of adjacent scalar, or adjacent vector, memory instructions
//! whose loads may already have landed. So in such a run no destination may overlap a source.

use waveloom_gcn_isa::{Inst, Slot, Unit};

use super::registers::Cell;
use crate::error::{FaultKind, Faulting};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct CellSet([u64; Cell::COUNT / 64]);

impl CellSet {
    fn of(cells: impl Iterator<Item = Cell>) -> Self {
        let mut set = Self::default();
        cells.for_each(|cell| set.0[cell.index() / 64] |= 1 << (cell.index() % 64));
        set
    }

    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }

    fn first_shared(&self, other: &Self) -> Option<Cell> {
        let (index, shared) =
            self.0.iter().zip(other.0).map(|(a, b)| a & b).enumerate().find(|&(_, shared)| shared != 0)?;
        Some(Cell(index as u16 * 64 + shared.trailing_zeros() as u16))
    }
}

/// An instruction that can be part of a clause.
#[derive(Clone)]
pub struct Member {
    unit: Unit,
    sources: CellSet,
    destinations: CellSet,
}

impl Member {
    pub fn of(inst: &Inst) -> Option<Self> {
        let (unit, sources) = (inst.info().unit(), inst.info().sources());
        let named = (0..sources.len()).filter(|&index| !matches!(sources[index].slot, Slot::Tied(_)));
        matches!(unit, Unit::ScalarMemory | Unit::VectorMemory).then(|| Self {
            unit,
            sources: CellSet::of(named.flat_map(|index| Cell::of_source(inst, index))),
            destinations: CellSet::of(Cell::written_by(inst)),
        })
    }
}

/// The clause that the last instruction belongs to: its members as one, and the address of the first.
#[derive(Default)]
pub struct Clause(Option<(Member, u64)>);

impl Clause {
    pub fn end(&mut self) {
        self.0 = None;
    }

    pub fn extend(&mut self, member: &Member, address: u64) -> Faulting {
        let Some((clause, start)) = self.0.as_mut().filter(|(clause, _)| clause.unit == member.unit) else {
            // A clause starts at its first load: LLVM reuses the registers of the stores before it.
            self.0 = (member.destinations != CellSet::default()).then(|| (member.clone(), address));
            return Ok(());
        };
        clause.sources.add(&member.sources);
        clause.destinations.add(&member.destinations);
        clause.destinations.first_shared(&clause.sources).map_or(Ok(()), |cell| {
            let message =
                format!("{cell} is both a source and a destination in a clause that xnack may replay");
            Err(FaultKind::BrokenClause.because(message).after(*start))
        })
    }
}
