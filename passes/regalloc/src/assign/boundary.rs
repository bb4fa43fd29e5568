//! Where atoms are as a block starts or ends. Most are at home, so only the *strays* are recorded.

use crate::Backing;
use crate::problem::{Atom, Source};

/// Where something is as control leaves a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Undefined,
    Register(u32),
    Backed(Backing),
}

#[derive(Clone, Copy)]
pub struct Boundary<'a> {
    pub(super) homes: &'a [Option<u8>],
    /// With their registers, in order. An atom with no home is always among them.
    pub(super) strays: &'a [(Atom, u8)],
}

impl Boundary<'_> {
    #[inline]
    pub fn has_strays(self) -> bool {
        !self.strays.is_empty()
    }

    /// That of an atom that is live here.
    pub fn register(self, atom: Atom) -> u32 {
        let stray = self.strays.binary_search_by_key(&atom, |&(atom, _)| atom).map(|at| self.strays[at].1);
        stray.ok().or(self.homes[atom.index()]).expect("a live atom has a register").into()
    }

    #[inline]
    pub fn place(self, source: Source) -> Place {
        match source {
            Source::Undefined => Place::Undefined,
            Source::Atom(atom) => Place::Register(self.register(atom)),
            Source::Backed(backing) => Place::Backed(backing),
        }
    }
}
