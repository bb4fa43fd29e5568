//! Liveness between blocks, for anything that is numbered densely and defined once. The cost is at most that of the
//! answer: the items are followed back from the blocks that use them to those that define them, 64 at a time.

use waveloom_core::analysis::Lists;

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

/// What is known of one block, for the word that is being followed.
#[derive(Clone, Copy, Default)]
struct BlockState {
    live_in: u64,
    defined: u64,
    is_pending: bool,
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

    /// For each block, the `name`s of the items that are live into it, in the order of their numbers.
    pub fn live_in<T: Copy>(&mut self, predecessors: &Lists<u32>, name: impl Fn(u32) -> T) -> Lists<T> {
        let (count, mut pairs) = (predecessors.key_count(), Vec::with_capacity(2 * self.earlier.len()));
        let sources = |block| predecessors.get(block).iter().copied();
        self.find_live_in(count, sources, |block, word| {
            word.items().for_each(|it| pairs.push((block, name(it))))
        });
        Lists::new(count, pairs.iter().copied())
    }

    /// Reports each block with each word of items that are live into it, in the order of the words.
    pub(crate) fn find_live_in<Blocks: Iterator<Item = u32>>(
        &self,
        block_count: usize,
        predecessors: impl Fn(u32) -> Blocks,
        mut report: impl FnMut(u32, Word),
    ) {
        let mut states = vec![BlockState::default(); block_count];
        let (mut reached, mut pending) = (Vec::with_capacity(block_count), Vec::with_capacity(block_count));
        for (number, mut mentions) in (0..).zip(&self.latest) {
            while let Some(previous) = self.earlier.get(mentions.previous as usize) {
                let (block, used) = (mentions.block, mentions.bits & mentions.defined_before);
                states[block as usize] =
                    BlockState { live_in: used, defined: mentions.bits & !used, is_pending: used != 0 };
                reached.push(block);
                if used != 0 {
                    pending.push(block);
                }
                mentions = previous;
            }
            // The last block goes first, so that most blocks are visited once.
            pending.reverse();
            while let Some(block) = pending.pop() {
                states[block as usize].is_pending = false;
                let live_out = states[block as usize].live_in;
                for source in predecessors(block) {
                    let state = &mut states[source as usize];
                    let known = state.live_in | state.defined;
                    if live_out & !known == 0 {
                        continue;
                    }
                    state.live_in |= live_out & !known;
                    if known == 0 {
                        reached.push(source);
                    }
                    if !std::mem::replace(&mut state.is_pending, true) {
                        pending.push(source);
                    }
                }
            }
            while let Some(block) = reached.pop() {
                let bits = std::mem::take(&mut states[block as usize]).live_in;
                if bits != 0 {
                    report(block, Word { number, bits });
                }
            }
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
