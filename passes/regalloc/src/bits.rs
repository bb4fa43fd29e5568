//! Sets of densely numbered items, handled 64 at a time.

/// The part of a set that lies among 64 consecutive items.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// The first of those is 64 times this.
    pub number: u32,
    pub bits: u64,
}

impl Word {
    #[inline]
    pub fn of(item: u32) -> Word {
        Word { number: item / u64::BITS, bits: 1 << (item % u64::BITS) }
    }

    /// How many it takes to hold so many items.
    pub fn count_for(items: usize) -> usize {
        items.div_ceil(u64::BITS as usize)
    }

    /// From the lowest up.
    #[inline]
    pub fn items(mut self) -> impl Iterator<Item = u32> + Clone {
        std::iter::from_fn(move || {
            let bit = (self.bits != 0).then(|| self.bits.trailing_zeros())?;
            self.bits &= self.bits - 1;
            Some(self.number * u64::BITS + bit)
        })
    }
}

/// A bit for every item.
#[derive(Debug)]
pub struct BitSet(Vec<u64>);

impl BitSet {
    pub fn new(items: usize) -> BitSet {
        BitSet(vec![0; Word::count_for(items)])
    }

    #[inline]
    pub fn add(&mut self, word: Word) {
        self.0[word.number as usize] |= word.bits;
    }

    #[inline]
    pub fn contains(&self, item: u32) -> bool {
        self.among(Word::of(item)).bits != 0
    }

    /// The items of a word that the set has.
    #[inline]
    pub fn among(&self, word: Word) -> Word {
        Word { bits: word.bits & self.0[word.number as usize], ..word }
    }

    /// Removes those, and returns them.
    #[inline]
    pub fn take(&mut self, word: Word) -> Word {
        let taken = self.among(word);
        self.0[word.number as usize] &= !word.bits;
        taken
    }
}
