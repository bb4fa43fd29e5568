//! The names of the values that are in scope. A function may have millions, so each takes few bytes.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Value;

/// A name stands for values with consecutive handles.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub first: Value,
    pub count: u32,
    /// Where the name is in the text, after its `%`.
    pub start: u32,
    length: u32,
}

const NONE: u32 = u32::MAX;

pub(super) struct Names<'a> {
    text: &'a str,
    /// In the order of their definitions. The tables hold indices into this.
    bindings: Vec<Binding>,
    /// Names that are small numbers, as most are, need no hashing.
    numbered: Vec<u32>,
    named: HashTable<u32>,
}

/// The number that a name is the usual spelling of.
#[inline]
fn number_of(name: &[u8]) -> Option<usize> {
    if name.len() > 9 || name.len() > 1 && name[0] == b'0' {
        return None;
    }
    name.iter()
        .try_fold(0, |number, digit| digit.is_ascii_digit().then(|| number * 10 + usize::from(digit - b'0')))
}

#[inline]
fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl<'a> Names<'a> {
    /// How far a number may lie beyond those seen and still go in the vector.
    const MAX_GAP: usize = 64;
    const FIRST_CAPACITY: usize = 28;

    pub fn new(text: &'a str) -> Names<'a> {
        Names {
            text,
            bindings: Vec::with_capacity(Self::FIRST_CAPACITY),
            numbered: Vec::new(),
            named: HashTable::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.bindings.len()
    }

    #[inline]
    fn name(&self, index: u32) -> &'a [u8] {
        let Binding { start, length, .. } = self.bindings[index as usize];
        &self.text.as_bytes()[start as usize..(start + length) as usize]
    }

    /// The name's place in `numbered`, if it is bound there.
    #[inline]
    fn number(&self, name: &[u8]) -> Option<usize> {
        number_of(name).filter(|&number| self.numbered.get(number).is_some_and(|&index| index != NONE))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<Binding> {
        let name = name.as_bytes();
        let index = match self.number(name) {
            Some(number) => self.numbered[number],
            None => *self.named.find(hash(name), |&index| self.name(index).iter().eq(name))?,
        };
        Some(self.bindings[index as usize])
    }

    /// The name is a part of the text, and is not bound yet.
    #[inline]
    pub fn bind(&mut self, name: &'a str, first: Value, count: u32) {
        let (index, start) = (self.len() as u32, (name.as_ptr().addr() - self.text.as_ptr().addr()) as u32);
        match number_of(name.as_bytes()).filter(|&number| number < self.numbered.len() + Self::MAX_GAP) {
            Some(number) => {
                self.numbered.resize(self.numbered.len().max(number + 1), NONE);
                self.numbered[number] = index;
            }
            None => {
                if self.named.len() == self.named.capacity() {
                    self.grow();
                }
                self.insert(index, name.as_bytes());
            }
        }
        self.bindings.push(Binding { first, count, start, length: name.len() as u32 });
    }

    #[inline]
    fn insert(&mut self, index: u32, name: &[u8]) {
        self.named.insert_unique(hash(name), index, |_| unreachable!("the table has room"));
    }

    /// The table would rehash in its own order, which reads the text at random. This reads it from start to end.
    #[cold]
    fn grow(&mut self) {
        self.named = HashTable::new();
        self.named = HashTable::with_capacity((2 * self.len()).max(Self::FIRST_CAPACITY));
        for index in 0..self.len() as u32 {
            let name = self.name(index);
            if self.number(name).is_none() {
                self.insert(index, name);
            }
        }
    }

    /// Forgets all but the first `count` names.
    pub fn truncate(&mut self, count: usize) {
        for index in count as u32..self.len() as u32 {
            let name = self.name(index);
            if let Some(number) = self.number(name) {
                self.numbered[number] = NONE;
            } else if let Ok(entry) = self.named.find_entry(hash(name), |&other| other == index) {
                entry.remove();
            }
        }
        self.bindings.truncate(count);
    }
}
