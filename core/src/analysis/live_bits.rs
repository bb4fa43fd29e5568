//! Liveness between blocks for 64 items at a time, each of which is defined once.
//!
//! The items are followed back from the blocks that use them. A block is visited only for a bit that is new to it, so
//! the cost is at most that of the answer.

use std::collections::BinaryHeap;

/// Blocks are numbered in layout order. After [`Self::drain`], it is ready for the next 64 items.
pub struct LiveBits {
    blocks: Vec<BlockBits>,
    reached: Vec<u32>,
    /// The last block goes first, so that most are visited once.
    pending: BinaryHeap<u32>,
}

/// Sets of the items, for one block.
#[derive(Clone, Copy, Default)]
pub struct BlockBits {
    pub live_in: u64,
    /// What is live into a successor.
    pub live_out: u64,
    defined: u64,
    is_reached: bool,
    is_pending: bool,
}

impl LiveBits {
    pub fn new(block_count: usize) -> LiveBits {
        let (reached, pending) = (Vec::with_capacity(block_count), BinaryHeap::with_capacity(block_count));
        LiveBits { blocks: vec![BlockBits::default(); block_count], reached, pending }
    }

    /// Notes some items that a block defines, and some that it takes from other blocks.
    #[inline]
    pub fn note(&mut self, block: u32, defined: u64, used: u64) {
        let bits = &mut self.blocks[block as usize];
        bits.defined |= defined;
        if !std::mem::replace(&mut bits.is_reached, true) {
            self.reached.push(block);
        }
        if used & !bits.live_in != 0 && !std::mem::replace(&mut bits.is_pending, true) {
            self.pending.push(block);
        }
        bits.live_in |= used;
    }

    pub fn solve<Blocks: Iterator<Item = u32>>(&mut self, predecessors: impl Fn(u32) -> Blocks) {
        while let Some(block) = self.pending.pop() {
            self.blocks[block as usize].is_pending = false;
            let wanted = self.blocks[block as usize].live_in;
            for source in predecessors(block) {
                let bits = &mut self.blocks[source as usize];
                bits.live_out |= wanted;
                let passed = wanted & !bits.defined;
                self.note(source, 0, passed);
            }
        }
    }

    #[inline]
    pub fn of(&self, block: u32) -> BlockBits {
        self.blocks[block as usize]
    }

    /// Gives up the blocks that any item touches, in no particular order.
    pub fn drain(&mut self, mut take: impl FnMut(u32, BlockBits)) {
        while let Some(block) = self.reached.pop() {
            take(block, std::mem::take(&mut self.blocks[block as usize]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_live_around_a_loop_and_not_above_their_definitions() {
        // Blocks 1 and 2 are a loop, which block 3 follows.
        let predecessors = |block: u32| [&[][..], &[0, 2], &[1], &[1]][block as usize].iter().copied();
        let (mut live, mut found) = (LiveBits::new(4), [(0, 0); 4]);
        [(0, 0b001, 0), (1, 0b110, 0), (2, 0, 0b011), (3, 0, 0b100)]
            .into_iter()
            .for_each(|(block, defined, used)| live.note(block, defined, used));
        live.solve(predecessors);
        live.drain(|block, bits| found[block as usize] = (bits.live_in, bits.live_out));
        assert_eq!(found, [(0, 0b001), (0b001, 0b111), (0b011, 0b001), (0b100, 0)]);
        assert_eq!(live.of(1).live_in, 0);
    }
}
