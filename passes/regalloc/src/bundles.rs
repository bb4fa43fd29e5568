//! Coalescing. A *column* is a set of atoms that can share a register, as no two are live at once.
//! A *bundle* is a row of columns that want consecutive registers.

use smallvec::SmallVec;

use crate::liveness::Liveness;
use crate::problem::{Atom, Group, Problem, Span};
use crate::segments::Segments;
use crate::wishes::Affinity;

const NONE: u32 = u32::MAX;
/// Overlapping tuples are joined only up to this width, or that of the wider one.
const WIDEST_UNION: u32 = 4;

/// Column `n` starts out as atom `n` alone. Those beyond the atoms start empty.
#[derive(Clone, Copy)]
struct Column {
    /// The column that this one was merged into, or itself.
    leader: u32,
    /// The columns in the registers before and after.
    previous: u32,
    next: u32,
    /// Whether it has more than one atom.
    is_merged: bool,
    /// What its register must be a multiple of.
    alignment: u8,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub width: u32,
    /// That of its strictest column, and the place of that. The others are aligned whenever it is.
    alignment: u32,
    aligned_place: u32,
}

impl Shape {
    #[inline]
    pub fn may_start_at(self, register: u32) -> bool {
        (register + self.aligned_place) & (self.alignment - 1) == 0
    }
}

pub struct Bundles {
    columns: Vec<Column>,
    segments: Segments,
}

impl Bundles {
    /// Every atom by itself.
    pub fn separate(problem: &Problem, liveness: &Liveness) -> Bundles {
        let mut columns = Vec::with_capacity(problem.atom_count + problem.atom_count / 4);
        columns.extend((0..problem.atom_count as u32).map(Column::alone));
        Bundles { columns, segments: liveness.segments.roomy_copy() }
    }

    /// Joins tuples and tied operands, then as many of the copies as it can, in their order.
    pub fn coalesce(
        problem: &Problem,
        liveness: &Liveness,
        tied: &[[Atom; 2]],
        copies: &[Affinity],
    ) -> Bundles {
        let mut bundles = Bundles::separate(problem, liveness);
        bundles.line_up_tuples(problem, |_| true);
        tied.iter().for_each(|[operand, result]| bundles.merge(operand.0, result.0));
        copies.iter().for_each(|&Affinity { atoms: [from, to], .. }| bundles.merge(from.0, to.0));
        bundles
    }

    /// Makes a row of each tuple that has an atom that `matters`.
    pub fn line_up_tuples(&mut self, problem: &Problem, matters: impl Fn(Atom) -> bool) {
        for group in problem.groups.iter().filter(|group| group.atoms.len() > 1 && !group.nested) {
            let atoms = problem.atoms(group.atoms);
            if atoms.iter().any(|&atom| atom.is_defined() && matters(atom)) && !self.is_lined_up(atoms, group)
            {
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
        let Column { previous, next, is_merged, .. } = self.columns[column as usize];
        (previous == NONE) & (next == NONE) & !is_merged
    }

    #[inline(always)]
    pub fn segments(&self, column: u32) -> &[Span] {
        self.segments.get(column)
    }

    /// The first column of a column's bundle, and how many places before it that is.
    #[inline]
    pub fn first_of(&self, mut column: u32) -> (u32, u32) {
        let mut place = 0;
        while self.columns[column as usize].previous != NONE {
            (column, place) = (self.columns[column as usize].previous, place + 1);
        }
        (column, place)
    }

    /// A column, and those after it in its bundle.
    #[inline]
    pub fn row(&self, mut column: u32) -> impl Iterator<Item = u32> + Clone + '_ {
        std::iter::from_fn(move || {
            let next = self.columns.get(column as usize)?.next;
            Some(std::mem::replace(&mut column, next))
        })
    }

    /// The shape of the bundle that starts with this column.
    #[inline]
    pub fn shape(&self, first: u32) -> Shape {
        let mut shape = Shape { width: 0, alignment: 1, aligned_place: 0 };
        for alignment in self.row(first).map(|column| self.columns[column as usize].alignment.into()) {
            if alignment > shape.alignment {
                (shape.alignment, shape.aligned_place) = (alignment, shape.width);
            }
            shape.width += 1;
        }
        shape
    }

    #[inline]
    fn link(&mut self, previous: u32, column: u32) {
        self.columns[column as usize].previous = previous;
        if previous != NONE {
            self.columns[previous as usize].next = column;
        }
    }

    fn empty_column(&mut self) -> u32 {
        self.segments.add_list();
        self.columns.push(Column::alone(self.columns.len() as u32));
        self.columns.len() as u32 - 1
    }

    #[inline]
    fn is_lined_up(&mut self, atoms: &[Atom], group: &Group) -> bool {
        let (mut expected, mut alignment) = (None, group.alignment);
        atoms.iter().all(|&atom| {
            atom.is_defined() && {
                let leader = self.leader(atom.0);
                let column = self.columns[leader as usize];
                expected.replace(column.next).is_none_or(|it| it == leader)
                    && column.alignment >= std::mem::take(&mut alignment)
            }
        })
    }

    /// Makes a row of the atoms that are by themselves, and of new columns that the others then join if they can.
    fn line_up(&mut self, atoms: &[Atom], group: &Group) {
        let (mut previous, mut joining) = (NONE, SmallVec::<[(u32, u32); 16]>::new());
        for &atom in atoms {
            let own = atom.is_defined().then(|| self.leader(atom.0));
            let column = own.filter(|&own| self.is_lone(own) && own != previous).unwrap_or_else(|| {
                let column = self.empty_column();
                own.into_iter().for_each(|own| joining.push((own, column)));
                column
            });
            if previous == NONE {
                self.columns[column as usize].alignment = group.alignment;
            }
            self.link(std::mem::replace(&mut previous, column), column);
        }
        joining.iter().for_each(|&(own, column)| self.merge(own, column));
    }

    /// Puts two columns in one register, with their neighbours, unless that would make atoms collide.
    pub fn merge(&mut self, a: u32, b: u32) {
        let (a, b) = (self.leader(a), self.leader(b));
        if a == b {
            return;
        }
        let (mut lower, mut upper) = (self.first_of(a), self.first_of(b));
        if lower.0 == upper.0 {
            return;
        }
        if lower.1 < upper.1 {
            std::mem::swap(&mut lower, &mut upper);
        }
        let (shift, mut upper, low, high) =
            (lower.1 - upper.1, upper.0, self.shape(lower.0), self.shape(upper.0));
        let skew = (shift + high.aligned_place).wrapping_sub(low.aligned_place);
        if shift + high.width > WIDEST_UNION.max(low.width).max(high.width)
            || skew & (low.alignment.min(high.alignment) - 1) != 0
        {
            return;
        }
        let mut lower = (0..shift).fold(lower.0, |column, _| self.columns[column as usize].next);
        if self.row(lower).zip(self.row(upper)).any(|(a, b)| overlap(self.segments(a), self.segments(b))) {
            return;
        }
        let mut previous = self.columns[lower as usize].previous;
        while lower != NONE && upper != NONE {
            let after = [lower, upper].map(|column| self.columns[column as usize].next);
            let united = self.unite(lower, upper);
            self.link(std::mem::replace(&mut previous, united), united);
            [lower, upper] = after;
        }
        match lower.min(upper) {
            NONE => self.columns[previous as usize].next = NONE,
            rest => self.link(previous, rest),
        }
    }

    /// Moves the atoms of the smaller column to the larger, which it returns.
    fn unite(&mut self, a: u32, b: u32) -> u32 {
        let (large, small) = if self.segments(a).len() >= self.segments(b).len() { (a, b) } else { (b, a) };
        if !self.segments(small).is_empty() {
            let was_merged = std::mem::replace(&mut self.columns[large as usize].is_merged, true);
            self.segments.merge(large, was_merged, small);
        }
        self.columns[small as usize].leader = large;
        self.columns[large as usize].alignment =
            self.columns[a as usize].alignment.max(self.columns[b as usize].alignment);
        large
    }
}

impl Column {
    fn alone(number: u32) -> Column {
        Column { leader: number, previous: NONE, next: NONE, is_merged: false, alignment: 1 }
    }
}

fn overlap(a: &[Span], b: &[Span]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.iter().any(|segment| {
        let next = long.partition_point(|other| other.end <= segment.start);
        long.get(next).is_some_and(|other| other.start < segment.end)
    })
}
