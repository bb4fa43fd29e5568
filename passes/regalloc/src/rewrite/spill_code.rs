//! Stores and reloads. Neighbours of one kind, in consecutive registers and slots, become one wide access.

use waveloom_core::{Builder, Loc};
use waveloom_dialects::machine::{self, Registers};

use super::{Rewriter, loc_of_copied};
use crate::Backing;

#[derive(Clone, Copy)]
pub struct Access {
    is_store: bool,
    backing: Backing,
    register: u32,
    /// That of the value that it serves.
    loc: Loc,
}

impl Access {
    fn is_followed_by(self, next: Access) -> bool {
        let is_next = match (self.backing, next.backing) {
            (Backing::Slot(a), Backing::Slot(b)) | (Backing::Word(a), Backing::Word(b)) => a + 1 == b,
            _ => false,
        };
        is_next && self.register + 1 == next.register
    }
}

impl Rewriter<'_> {
    pub(super) fn store(&mut self, from: u32, slot: u32) {
        let loc =
            self.holders[from as usize].part().map(|(value, _)| loc_of_copied(self.builder.body, value));
        self.queue(Access {
            is_store: true,
            backing: Backing::Slot(slot),
            register: from,
            loc: loc.unwrap_or_default(),
        });
    }

    pub(super) fn reload(&mut self, from: Backing, to: u32, loc: Loc) {
        self.queue(Access { is_store: false, backing: from, register: to, loc });
    }

    /// Those in the queue can be built in any order.
    fn queue(&mut self, access: Access) {
        if self.accesses.last().is_some_and(|last| last.is_store != access.is_store) {
            self.build_accesses();
        }
        self.accesses.push(access);
    }

    #[inline(always)]
    pub(super) fn build_accesses(&mut self) {
        if !self.accesses.is_empty() {
            self.build_queue();
        }
    }

    fn build_queue(&mut self) {
        let mut accesses = std::mem::take(&mut self.accesses);
        accesses.sort_by_key(|access| access.backing);
        for mut run in accesses.chunk_by(|a, b| a.is_followed_by(*b)) {
            while let Some(&first) = run.first() {
                let is_possible = |&size: &u32| {
                    self.target.moves_at_once(first.backing, size)
                        && first.register.is_multiple_of(self.target.alignment(size))
                };
                let size = (2..=run.len() as u32).rfind(is_possible).unwrap_or(1);
                self.build_access(first, Registers { size, ..self.values.single(first.register) });
                run = &run[size as usize..];
            }
        }
        accesses.clear();
        self.accesses = accesses;
    }

    fn build_access(&mut self, Access { is_store, backing, register, loc }: Access, registers: Registers) {
        let Builder { context, at, loc: here, .. } = self.builder;
        let (builder, ty) = (&mut Builder::new(context, self.builder.body, at, loc.or(here)), registers.ty());
        let value = match backing {
            Backing::Slot(slot) if is_store => {
                let holders = &self.holders[register as usize..][..registers.size as usize];
                let value = self.values.assemble(builder, holders, registers);
                return self.target.store(builder, value, slot);
            }
            Backing::Slot(slot) => self.target.load(builder, ty, slot),
            Backing::Word(word) => self.target.remake(builder, ty, word),
            Backing::Constant(bits) => {
                let constant = machine::imm(builder, bits.into());
                let copy = machine::copy(builder, &[constant], &[ty]);
                builder.body.result(copy.0, 0)
            }
        };
        self.hold(value, register, registers.size);
    }
}
