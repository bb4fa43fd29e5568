//! Which items each block takes from others, for anything that is numbered densely and defined once.

use waveloom_core::analysis::LiveBits;

use crate::bits::Word;

const NONE: u32 = u32::MAX;

/// The uses of items in blocks other than their own.
pub struct ExposedUses {
    /// By word of items: the latest block to mention any.
    latest: Vec<Mentions>,
    earlier: Vec<Mentions>,
}

/// Which items of one word a block mentions.
#[derive(Clone, Copy)]
struct Mentions {
    block: u32,
    /// The word's entry before this one, in `ExposedUses::earlier`.
    previous: u32,
    bits: u64,
    /// Those that earlier blocks have defined.
    defined_before: u64,
}

impl ExposedUses {
    pub fn new(items: usize) -> ExposedUses {
        let none = Mentions { block: NONE, previous: NONE, bits: 0, defined_before: 0 };
        ExposedUses { latest: vec![none; Word::count_for(items)], earlier: Vec::with_capacity(items / 2) }
    }

    /// Notes a definition, if it is the first mention of the item, and else a use. Those of a block come together.
    #[inline]
    pub fn mention(&mut self, item: u32, block: u32) {
        let word = Word::of(item);
        let latest = &mut self.latest[word.number as usize];
        if latest.block != block {
            latest.pass_to(block, &mut self.earlier);
        }
        latest.bits |= word.bits;
    }

    /// Reports each block with each word of items that are live into it, in the order of the words.
    pub fn find_live_in<Blocks: Iterator<Item = u32>>(
        &self,
        block_count: usize,
        predecessors: impl Fn(u32) -> Blocks,
        mut report: impl FnMut(u32, Word),
    ) {
        let mut live = LiveBits::new(block_count);
        for (number, mut mentions) in (0..).zip(&self.latest) {
            while let Some(previous) = self.earlier.get(mentions.previous as usize) {
                let used = mentions.bits & mentions.defined_before;
                live.note(mentions.block, mentions.bits & !used, used);
                mentions = previous;
            }
            live.solve(&predecessors);
            live.drain(|block, bits| {
                if bits.live_in != 0 {
                    report(block, Word { number, bits: bits.live_in });
                }
            });
        }
    }
}

impl Mentions {
    #[inline(never)]
    fn pass_to(&mut self, block: u32, earlier: &mut Vec<Mentions>) {
        let (previous, defined_before) = (earlier.len() as u32, self.defined_before | self.bits);
        earlier.push(std::mem::replace(self, Mentions { block, previous, bits: 0, defined_before }));
    }
}
