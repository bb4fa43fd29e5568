//! Sharing an op's operands out among several entries that are optional or variadic.
//!
//! One such entry takes what the others leave: the last variadic one, or else the last optional one. Each of the others
//! has its size in the op's inline properties, from the top bit down.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Arity, OpDef, Traits, ValueDef};

/// How many operands each entry has.
pub type Sizes = SmallVec<[usize; 16]>;

/// The arities of an op's operand list.
#[derive(Clone, Debug)]
pub struct Segments(SmallVec<[Arity; 16]>);

impl Segments {
    /// What MLIR's generic form calls the sizes.
    pub const PROPERTY: &str = "operandSegmentSizes";
    /// The most operands in a variadic entry that is not the last.
    pub const MAX_SIZE: usize = (1 << Self::SIZE_BITS) - 1;
    const SIZE_BITS: u32 = 10;

    pub fn new(arities: impl IntoIterator<Item = Arity>) -> Segments {
        Segments(arities.into_iter().collect())
    }

    fn remainder(&self) -> Option<usize> {
        let last = |wanted| self.0.iter().rposition(|&arity| arity == wanted);
        last(Arity::Variadic).or_else(|| last(Arity::Optional))
    }

    /// The entries whose size is stored, each with the shift and the mask of its bits.
    fn stored(&self) -> impl Iterator<Item = (usize, u32, u64)> + '_ {
        let (remainder, mut shift) = (self.remainder(), u64::BITS);
        let entries = self.0.iter().enumerate();
        entries.filter(move |&(at, &arity)| arity != Arity::One && Some(at) != remainder).map(
            move |(at, &arity)| {
                let width = if arity == Arity::Optional { 1 } else { Self::SIZE_BITS };
                shift = shift.saturating_sub(width);
                (at, shift, (1 << width) - 1)
            },
        )
    }

    /// The bits of the properties that hold sizes.
    pub fn mask(&self) -> u64 {
        self.stored().fold(0, |all, (_, shift, mask)| all | mask << shift)
    }

    /// `None` if an op with these properties cannot have `count` operands.
    pub fn sizes(&self, count: usize, props: u64) -> Option<Sizes> {
        let mut sizes: Sizes = self.0.iter().map(|&arity| usize::from(arity == Arity::One)).collect();
        self.stored().for_each(|(at, shift, mask)| sizes[at] = (props >> shift & mask) as usize);
        sizes[self.remainder()?] = count.checked_sub(sizes.iter().sum())?;
        self.pack(&sizes).map(|_| sizes)
    }

    /// The bits that stand for these sizes; `None` if an entry cannot have its size.
    pub fn pack(&self, sizes: &[usize]) -> Option<u64> {
        let fits = |(&arity, &size): (&Arity, &usize)| match arity {
            Arity::One => size == 1,
            Arity::Optional => size <= 1,
            Arity::Variadic => true,
        };
        if sizes.len() != self.0.len() || !self.0.iter().zip(sizes).all(fits) {
            return None;
        }
        self.stored().try_fold(0, |all, (at, shift, mask)| {
            (sizes[at] as u64 <= mask).then(|| all | (sizes[at] as u64) << shift)
        })
    }

    /// Which operands belong to entry `index`, given that they fit.
    pub fn range(&self, count: usize, props: u64, index: usize) -> Range<usize> {
        let sizes = self.sizes(count, props).expect("the operands fit their declaration");
        let start = sizes[..index].iter().sum();
        start..start + sizes[index]
    }
}

impl OpDef {
    /// `None` unless several of the operands are optional or variadic.
    #[inline]
    pub fn segments(&self) -> Option<Segments> {
        self.traits
            .contains(Traits::SEGMENTED)
            .then(|| Segments::new(self.operands.iter().map(|def| def.arity)))
    }

    #[inline]
    pub fn operands_fit(&self, count: usize, props: u64) -> bool {
        match self.segments() {
            Some(segments) => segments.sizes(count, props).is_some(),
            None => ValueDef::fits(&self.operands, count),
        }
    }

    /// Which of `count` operands belong to entry `index`, given that they fit.
    #[inline]
    pub fn operand_range(&self, count: usize, props: u64, index: usize) -> Range<usize> {
        match self.segments() {
            Some(segments) => segments.range(count, props, index),
            None => ValueDef::range(&self.operands, count, index),
        }
    }
}
