//! Tables of keywords, which are matched against the text without first finding where its word ends.

use crate::runs::word_goes_on;

/// Of those that start with the same two bytes, the earlier are tried first.
pub type Keywords<T> = &'static Table<[Entry<T>]>;

pub struct Table<Entries: ?Sized> {
    /// For each [`slot`], the first of a list of entries.
    first: [u8; 256],
    entries: Entries,
}

#[derive(Clone, Copy)]
pub struct Entry<T> {
    length: u8,
    /// The [`start_of`] the word, and the bits that it fills there.
    start: u128,
    mask: u128,
    next: u8,
    meaning: T,
}

const NO_ENTRY: u8 = u8::MAX;
const START_LENGTH: usize = size_of::<u128>();

/// A hash of a word's first two bytes.
#[inline(always)]
const fn slot(start: u128) -> usize {
    ((start as u16 as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize
}

/// The first bytes of a text, with zeros after a short one.
#[cold]
#[inline(never)]
const fn start_of(text: &[u8]) -> u128 {
    let (mut bytes, mut at) = ([0; START_LENGTH], 0);
    while at < START_LENGTH && at < text.len() {
        bytes[at] = text[at];
        at += 1;
    }
    u128::from_le_bytes(bytes)
}

impl<T: Copy, const N: usize> Table<[Entry<T>; N]> {
    /// Each word has 2 to 16 bytes.
    pub const fn of(words: [(&'static str, T); N]) -> Self {
        assert!(N < NO_ENTRY as usize);
        let blank = Entry { length: 0, start: 0, mask: 0, next: NO_ENTRY, meaning: words[0].1 };
        let (mut table, mut place) = (Table { first: [NO_ENTRY; 256], entries: [blank; N] }, N);
        while place > 0 {
            place -= 1;
            let (word, meaning) = words[place];
            assert!(2 <= word.len() && word.len() <= START_LENGTH);
            let (start, mask) = (start_of(word.as_bytes()), u128::MAX >> (8 * (START_LENGTH - word.len())));
            let next = std::mem::replace(&mut table.first[slot(start)], place as u8);
            table.entries[place] = Entry { length: word.len() as u8, start, mask, next, meaning };
        }
        table
    }
}

impl<T: Copy> Table<[Entry<T>]> {
    /// The meaning and the length of the keyword that a text starts with.
    #[inline(always)]
    pub fn at_start(&self, text: &[u8]) -> Option<(T, usize)> {
        let start = text.first_chunk().map_or_else(|| start_of(text), |&start| u128::from_le_bytes(start));
        let mut place = self.first[slot(start)];
        loop {
            let entry = self.entries.get(usize::from(place))?;
            if start & entry.mask == entry.start && !word_goes_on(text, entry.length.into()) {
                return Some((entry.meaning, entry.length.into()));
            }
            place = entry.next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_matches() {
        const WORDS: Keywords<u8> = &Table::of([("or", 0), ("ord", 1), ("ordered_sixteen_", 2)]);
        assert_eq!(WORDS.at_start(b"or"), Some((0, 2)));
        assert_eq!(WORDS.at_start(b"ord float %left, %right"), Some((1, 3)));
        assert_eq!(WORDS.at_start(b"ordered_sixteen_,"), Some((2, 16)));
        for text in ["", "o", "or.", "order", "ordered_sixteen_s", "and"] {
            assert_eq!(WORDS.at_start(text.as_bytes()), None);
        }
    }
}
