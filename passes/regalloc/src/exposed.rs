//! Liveness between blocks, for anything that is numbered densely and defined once. The cost is that of the answer: each
//! item is followed back from the blocks that use it to the one that defines it.

use waveloom_core::analysis::Lists;

const NONE: u32 = u32::MAX;

/// The uses of items in blocks other than their own.
pub struct ExposedUses {
    /// By item: the block that defines it, and the last to mention it.
    blocks: Vec<[u32; 2]>,
    /// Each has an item in its high half, and a block in its low.
    uses: Vec<u64>,
}

impl ExposedUses {
    pub fn new(items: usize) -> ExposedUses {
        ExposedUses { blocks: vec![[NONE; 2]; items], uses: Vec::with_capacity(items / 4) }
    }

    /// Notes a definition, if it is the first mention of the item, and else a use. Those of a block come together.
    #[inline]
    pub fn mention(&mut self, item: u32, block: u32) {
        let [home, last] = &mut self.blocks[item as usize];
        match std::mem::replace(last, block) {
            last if last == block => {}
            NONE => *home = block,
            _ => self.uses.push(u64::from(item) << u32::BITS | u64::from(block)),
        }
    }

    /// For each block, the `name`s of the items that are live into it, in the order of their numbers.
    pub fn live_in<T: Copy>(&mut self, predecessors: &Lists<u32>, name: impl Fn(u32) -> T) -> Lists<T> {
        self.uses.sort_unstable();
        let mut visited = vec![NONE; predecessors.key_count()];
        let (mut pairs, mut next) = (Vec::with_capacity(4 * self.uses.len()), 0);
        for (item, block) in self.uses.iter().map(|&both| ((both >> u32::BITS) as u32, both as u32)) {
            visited[self.blocks[item as usize][0] as usize] = item;
            let mut visit = |block: u32, pairs: &mut Vec<(u32, T)>| {
                if std::mem::replace(&mut visited[block as usize], item) != item {
                    pairs.push((block, name(item)));
                }
            };
            visit(block, &mut pairs);
            while let Some(&(block, _)) = pairs.get(next) {
                next += 1;
                predecessors.get(block).iter().for_each(|&source| visit(source, &mut pairs));
            }
        }
        Lists::new(predecessors.key_count(), pairs.iter().copied())
    }
}
