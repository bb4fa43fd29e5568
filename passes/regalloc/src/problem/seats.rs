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
    /// By atom, as far as any has a seat.
    seats: Vec<Option<Seat>>,
    tuple_count: u32,
}

impl<'a> Seats<'a> {
    pub fn new(target: &'a dyn Target, atoms: usize) -> Seats<'a> {
        Seats { target, seats: Vec::with_capacity(atoms), tuple_count: 0 }
    }

    #[inline]
    pub fn alignment(&self, size: usize) -> usize {
        if size == 1 { 1 } else { self.target.alignment(size as u32) as usize }
    }

    /// Makes a tuple of the newest atoms, from `first` on.
    pub fn add_tuple(&mut self, first: Atom, size: u8) {
        self.tuple_count += 1;
        self.seats.resize(first.index(), None);
        self.seats.extend((0..size).map(|offset| Some(Seat { tuple: self.tuple_count, offset, size })));
    }

    fn of(&self, atom: Atom) -> Option<Seat> {
        self.seats.get(atom.index()).copied().flatten()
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
                if self.seats.len() <= atom.index() {
                    self.seats.resize(atom.index() + 1, None);
                }
                self.seats[atom.index()] = Some(Seat { tuple, offset: offset as u8, size });
            }
            index += taken;
        }
    }
}
