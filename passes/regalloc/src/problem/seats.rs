//! Each atom's place in the widest tuple that it has been part of. In any tuple that disagrees, a copy stands for it.

use super::Atom;
use crate::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Seat {
    tuple: u32,
    offset: u8,
    size: u8,
}

pub struct Seats<'a> {
    target: &'a dyn Target,
    /// The target's, for the usual sizes.
    alignments: [u8; 5],
    /// By atom. That of a loose atom has size 1.
    seats: Vec<Seat>,
    tuple_count: u32,
}

impl<'a> Seats<'a> {
    pub fn new(target: &'a dyn Target, atoms: usize) -> Seats<'a> {
        let alignments =
            std::array::from_fn(|size| if size < 2 { 1 } else { target.alignment(size as u32) as u8 });
        Seats { target, alignments, seats: Vec::with_capacity(atoms), tuple_count: 0 }
    }

    #[inline]
    pub fn alignment(&self, size: usize) -> usize {
        self.alignments.get(size).map_or_else(|| self.target.alignment(size as u32) as usize, |&it| it.into())
    }

    /// Seats the next atom at an offset in a new tuple. The atoms of a tuple come in order.
    #[inline]
    pub fn add(&mut self, offset: u8, size: u8) {
        self.tuple_count += u32::from(offset == 0);
        self.seats.push(Seat { tuple: self.tuple_count, offset, size });
    }

    fn of(&self, atom: Atom) -> Option<Seat> {
        self.seats.get(atom.index()).copied().filter(|seat| seat.size > 1)
    }

    /// Whether the atoms are already an aligned stretch of one tuple.
    pub fn are_together(&self, atoms: &[Atom]) -> bool {
        let defined = || atoms.iter().enumerate().filter(|(_, atom)| atom.is_defined());
        let Some((index, &first)) = defined().next() else { return true };
        let Some(seat) = self.of(first) else { return false };
        usize::from(seat.offset).checked_sub(index).is_some_and(|base| {
            base.is_multiple_of(self.alignment(atoms.len()))
                && base + atoms.len() <= seat.size.into()
                && defined()
                    .all(|(at, &atom)| self.of(atom) == Some(Seat { offset: (base + at) as u8, ..seat }))
        })
    }

    /// Makes a new tuple of the atoms. It takes in loose atoms and whole tuples, and puts a `copy` in place of the rest.
    pub fn gather(&mut self, atoms: &mut [Atom], mut copy: impl FnMut(Atom) -> Atom) {
        self.tuple_count += 1;
        let (tuple, size) = (self.tuple_count, atoms.len() as u8);
        let mut index = 0;
        while index < atoms.len() {
            let mut taken = 1;
            if let Some(old) = self.of(atoms[index]) {
                let whole = atoms.get(index..index + usize::from(old.size)).filter(|whole| {
                    old.offset == 0
                        && index.is_multiple_of(self.alignment(whole.len()))
                        && self.are_together(whole)
                });
                match whole {
                    Some(whole) => taken = whole.len(),
                    None => atoms[index] = copy(atoms[index]),
                }
            }
            for (offset, atom) in
                (index..).zip(&atoms[index..index + taken]).filter(|(_, it)| it.is_defined())
            {
                let seat = Seat { tuple, offset: offset as u8, size };
                match self.seats.get_mut(atom.index()) {
                    Some(old) => *old = seat,
                    // A copy is the next atom.
                    None => self.seats.push(seat),
                }
            }
            index += taken;
        }
    }
}
