//! Coalescing. A *column* is a set of atoms that can share a register, as no two are live at once.
//! A *bundle* is a row of columns that want consecutive registers.

use smallvec::SmallVec;

use crate::Constraint;
use crate::liveness::Liveness;
use crate::problem::{Atom, Group, Problem, Span};
use crate::wishes::Affinity;

const NONE: u32 = u32::MAX;
/// Overlapping tuples are joined only up to this width, or that of the wider one.
const WIDEST_UNION: usize = 4;

/// Column `n` starts out as atom `n` alone. Those beyond the atoms start empty.
#[derive(Clone, Copy)]
struct Column {
    /// The column that this one was merged into, or itself.
    leader: u32,
    /// The columns in the registers before and after.
    previous: u32,
    next: u32,
    /// Its entry in `Bundles::merged`, once it has more than one atom.
    merged: u32,
    /// What its register must be a multiple of.
    alignment: u8,
}

pub type Row = SmallVec<[u32; 16]>;

pub struct Bundles<'a> {
    liveness: &'a Liveness,
    atom_count: usize,
    columns: Vec<Column>,
    merged: Vec<Vec<Span>>,
}

impl<'a> Bundles<'a> {
    /// Every atom by itself.
    pub fn separate(problem: &Problem, liveness: &'a Liveness) -> Bundles<'a> {
        let columns = (0..problem.atom_count as u32).map(Column::alone).collect();
        Bundles { liveness, atom_count: problem.atom_count, columns, merged: Vec::new() }
    }

    /// Joins tuples and tied operands, then as many of the copies as it can, in their order.
    pub fn coalesce(problem: &Problem, liveness: &'a Liveness, copies: &[Affinity]) -> Bundles<'a> {
        let mut bundles = Bundles::separate(problem, liveness);
        bundles.line_up_tuples(problem, |_| true);
        for step in &problem.steps {
            for def in problem.groups(step.defs) {
                if let Constraint::Tied(number) = def.constraint {
                    let tied = problem.groups(step.uses)[usize::from(number)];
                    bundles.merge(problem.atoms(tied.atoms)[0].0, problem.atoms(def.atoms)[0].0);
                }
            }
        }
        copies.iter().for_each(|&Affinity { atoms: [from, to], .. }| bundles.merge(from.0, to.0));
        bundles
    }

    /// Makes a row of each tuple that has an atom that `matters`.
    pub fn line_up_tuples(&mut self, problem: &Problem, matters: impl Fn(Atom) -> bool) {
        for group in problem.groups.iter().filter(|group| group.atoms.len() > 1 && !group.nested) {
            let atoms = problem.atoms(group.atoms);
            if atoms.iter().any(|&atom| atom.is_defined() && matters(atom)) {
                self.line_up(atoms, group);
            }
        }
    }

    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn column_of(&mut self, atom: Atom) -> u32 {
        self.leader(atom.0)
    }

    #[inline]
    fn leader(&mut self, mut column: u32) -> u32 {
        loop {
            let parent = self.columns[column as usize].leader;
            if parent == column {
                return column;
            }
            self.columns[column as usize].leader = self.columns[parent as usize].leader;
            column = parent;
        }
    }

    /// Whether the column is the first of a bundle.
    #[inline]
    pub fn is_first(&self, column: u32) -> bool {
        let Column { leader, previous, .. } = self.columns[column as usize];
        leader == column && previous == NONE
    }

    #[inline]
    pub fn is_last(&self, column: u32) -> bool {
        self.columns[column as usize].next == NONE
    }

    /// Whether the column is one atom with no neighbours.
    #[inline]
    pub fn is_lone(&self, column: u32) -> bool {
        let Column { previous, next, merged, .. } = self.columns[column as usize];
        previous == NONE && next == NONE && merged == NONE
    }

    pub fn alignment(&self, column: u32) -> u32 {
        self.columns[column as usize].alignment.into()
    }

    #[inline]
    pub fn segments(&self, column: u32) -> &[Span] {
        match self.columns[column as usize].merged {
            NONE if (column as usize) < self.atom_count => self.liveness.segments(Atom(column)),
            NONE => &[],
            merged => &self.merged[merged as usize],
        }
    }

    /// The columns of the bundle, and the place of this one among them.
    #[inline]
    pub fn row(&self, column: u32) -> (Row, usize) {
        let (mut at, mut place) = (column, 0);
        while self.columns[at as usize].previous != NONE {
            (at, place) = (self.columns[at as usize].previous, place + 1);
        }
        let mut row = Row::new();
        while at != NONE {
            row.push(at);
            at = self.columns[at as usize].next;
        }
        (row, place)
    }

    fn link(&mut self, row: &[u32]) {
        for (place, &column) in row.iter().enumerate() {
            let column = &mut self.columns[column as usize];
            column.previous = place.checked_sub(1).map_or(NONE, |previous| row[previous]);
            column.next = row.get(place + 1).copied().unwrap_or(NONE);
        }
    }

    fn empty_column(&mut self) -> u32 {
        self.columns.push(Column::alone(self.columns.len() as u32));
        self.columns.len() as u32 - 1
    }

    fn line_up(&mut self, atoms: &[Atom], group: &Group) {
        let found: Row =
            atoms.iter().map(|&atom| if atom.is_defined() { self.leader(atom.0) } else { NONE }).collect();
        let first = self.columns.get(found[0] as usize);
        if first.is_some_and(|first| first.alignment >= group.alignment)
            && found.windows(2).all(|pair| pair[1] != NONE && self.columns[pair[0] as usize].next == pair[1])
        {
            return;
        }
        let is_free = |bundles: &Self, column: u32| column != NONE && bundles.is_lone(column);
        let row: Row =
            found.iter().map(|&it| if is_free(self, it) { it } else { self.empty_column() }).collect();
        self.link(&row);
        self.columns[row[0] as usize].alignment = group.alignment;
        found.into_iter().zip(row).filter(|&(found, _)| found != NONE).for_each(|(a, b)| self.merge(a, b));
    }

    /// Puts two columns in one register, with their neighbours, unless that would make atoms collide.
    pub fn merge(&mut self, a: u32, b: u32) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a == b {
            return;
        }
        let ((mut lower, lower_place), (mut upper, upper_place)) = (self.row(a), self.row(b));
        if lower[0] == upper[0] {
            return;
        }
        if lower_place < upper_place {
            std::mem::swap(&mut lower, &mut upper);
        }
        let shift = lower_place.abs_diff(upper_place);
        if shift + upper.len() > WIDEST_UNION.max(lower.len()).max(upper.len()) {
            return;
        }
        let placed = || (0..).zip(&lower).chain((shift as u32..).zip(&upper));
        let strictest = placed().map(|(_, &column)| self.alignment(column)).max().unwrap_or(1);
        let is_aligned =
            |base: u32| placed().all(|(place, &column)| (base + place) & (self.alignment(column) - 1) == 0);
        if !(0..strictest).any(is_aligned)
            || lower[shift..].iter().zip(&upper).any(|(&a, &b)| overlap(self.segments(a), self.segments(b)))
        {
            return;
        }
        for (place, column) in (shift..).zip(upper) {
            match lower.get_mut(place) {
                Some(other) => *other = self.unite(*other, column),
                None => lower.push(column),
            }
        }
        self.link(&lower);
    }

    /// Moves the atoms of the smaller column to the larger, which it returns.
    fn unite(&mut self, a: u32, b: u32) -> u32 {
        let (large, small) = if self.segments(a).len() >= self.segments(b).len() { (a, b) } else { (b, a) };
        if !self.segments(small).is_empty() {
            if self.columns[large as usize].merged == NONE {
                let mut segments = Vec::with_capacity(4);
                segments.extend_from_slice(self.segments(large));
                self.columns[large as usize].merged = self.merged.len() as u32;
                self.merged.push(segments);
            }
            let index = self.columns[large as usize].merged as usize;
            let mut segments = std::mem::take(&mut self.merged[index]);
            for &segment in self.segments(small) {
                segments.insert(segments.partition_point(|other| other.start < segment.start), segment);
            }
            self.merged[index] = segments;
        }
        self.columns[small as usize].leader = large;
        self.columns[large as usize].alignment = self.alignment(a).max(self.alignment(b)) as u8;
        large
    }
}

impl Column {
    fn alone(number: u32) -> Column {
        Column { leader: number, previous: NONE, next: NONE, merged: NONE, alignment: 1 }
    }
}

fn overlap(a: &[Span], b: &[Span]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.iter().any(|segment| {
        let next = long.partition_point(|other| other.end <= segment.start);
        long.get(next).is_some_and(|other| other.start < segment.end)
    })
}
