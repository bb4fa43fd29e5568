//! Finds what holds at the start of each block, over all paths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// What may have happened before some point. The default is that nothing has.
pub trait Past: Default {
    fn clear(&mut self);

    /// Adds what may have happened on another path, and says whether that is news.
    fn join(&mut self, other: &Self) -> bool;
}

impl<A: Past, B: Past> Past for (A, B) {
    #[inline]
    fn clear(&mut self) {
        self.0.clear();
        self.1.clear();
    }

    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        self.0.join(&other.0) | self.1.join(&other.1)
    }
}

/// Visits the blocks until nothing changes. A block's last visit sees what holds on every path to it.
///
/// What is known at a block's start only ever grows, and is bounded by the events and ages, so each block is
/// visited a bounded number of times.
pub struct Paths<P> {
    /// By label.
    starts: Vec<P>,
    queue: Queue,
}

impl<P: Past> Paths<P> {
    pub fn new(blocks: usize) -> Paths<P> {
        let queue = Queue { is_queued: vec![true; blocks], again: BinaryHeap::new(), unseen: 0..blocks };
        Paths { starts: (0..blocks).map(|_| P::default()).collect(), queue }
    }

    /// Gives the label of the next block to visit, and sets `past` as it is at its start.
    #[inline]
    pub fn enter(&mut self, past: &mut P) -> Option<usize> {
        let label = self.queue.pop()?;
        past.clear();
        past.join(&self.starts[label]);
        Some(label)
    }

    /// Ends the visit, with `past` as it is at the block's end.
    #[inline]
    pub fn leave(&mut self, past: &P, successors: impl Iterator<Item = usize>) {
        for successor in successors {
            if self.starts[successor].join(past) {
                self.queue.push(successor);
            }
        }
    }
}

/// Gives the lowest label first, so that a loop settles before the code after it is seen.
struct Queue {
    is_queued: Vec<bool>,
    again: BinaryHeap<Reverse<usize>>,
    unseen: Range<usize>,
}

impl Queue {
    #[inline(never)]
    fn pop(&mut self) -> Option<usize> {
        let label = self.again.pop().map(|Reverse(label)| label).or_else(|| self.unseen.next())?;
        self.is_queued[label] = false;
        Some(label)
    }

    #[inline(never)]
    fn push(&mut self, label: usize) {
        if !std::mem::replace(&mut self.is_queued[label], true) {
            self.again.push(Reverse(label));
        }
    }
}
