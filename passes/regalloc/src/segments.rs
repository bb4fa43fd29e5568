//! Lists of spans of positions, each in order, in one pool. They are numbered as atoms are, or as columns.

use crate::problem::Span;

#[derive(Debug)]
pub struct Segments {
    pool: Vec<Span>,
    /// Where each list is in the pool.
    lists: Vec<Span>,
}

impl Segments {
    /// So many empty lists.
    pub fn new(count: usize) -> Segments {
        Segments { pool: Vec::with_capacity(count + count / 4), lists: vec![Span::default(); count] }
    }

    /// A copy with room to grow.
    pub fn roomy_copy(&self) -> Segments {
        let [pool, lists] = [&self.pool, &self.lists].map(|spans| {
            let mut copy = Vec::with_capacity(spans.len() + spans.len() / 2);
            copy.extend_from_slice(spans);
            copy
        });
        Segments { pool, lists }
    }

    #[inline(always)]
    pub fn get(&self, list: u32) -> &[Span] {
        &self.pool[self.lists[list as usize].range()]
    }

    #[inline(always)]
    pub fn set(&mut self, list: u32, first: Span, rest: impl Iterator<Item = Span>) {
        let start = self.pool.len();
        self.pool.push(first);
        rest.for_each(|segment| self.pool.push(segment));
        self.lists[list as usize] = Span::new(start, self.pool.len());
    }

    pub fn first_mut(&mut self, list: u32) -> &mut Span {
        &mut self.pool[self.lists[list as usize].start as usize]
    }

    pub fn add_list(&mut self) {
        self.lists.push(Span::default());
    }

    /// Adds the spans of the list `from` to another. One that `has_grown` before has room up to a power of two.
    pub fn merge(&mut self, list: u32, has_grown: bool, from: u32) {
        let (own, added) = (self.lists[list as usize], self.lists[from as usize]);
        let (mut start, len) = (own.start as usize, (own.len() + added.len()) as usize);
        if !has_grown || len > own.len().next_power_of_two() as usize {
            start = self.pool.len();
            self.pool.extend_from_within(own.range());
            self.pool.resize(start + len.next_power_of_two(), Span::default());
        }
        self.lists[list as usize] = Span::new(start, start + len);
        // From the last to the first, so that each span moves once.
        let mut end = start + own.len() as usize;
        for (before, at) in added.range().enumerate().rev() {
            let segment = self.pool[at];
            let place = start + self.pool[start..end].partition_point(|other| other.start < segment.start);
            self.pool.copy_within(place..end, place + before + 1);
            (self.pool[place + before], end) = (segment, place);
        }
    }
}
