//! Which range has each register at which positions.

use std::collections::BTreeMap;

use super::RangeId;
use crate::RegisterSet;
use crate::problem::Span;

/// For each register, its spans by their ends, each with its start.
pub struct Matrix(Vec<BTreeMap<u32, (u32, RangeId)>>);

impl Matrix {
    pub fn new() -> Matrix {
        Matrix(vec![BTreeMap::new(); RegisterSet::CAPACITY])
    }

    pub fn insert(&mut self, register: u32, span: Span, id: RangeId) {
        self.0[register as usize].insert(span.end, (span.start, id));
    }

    pub fn remove(&mut self, register: u32, span: Span) {
        self.0[register as usize].remove(&span.end);
    }

    /// The ranges that have the register within the span, in order, each with the step from which it does.
    #[inline]
    pub fn overlaps(&self, register: u32, span: Span) -> impl Iterator<Item = (RangeId, u32)> {
        let later = self.0[register as usize].range(span.start + 1..);
        let clipped = later.map(move |(_, &(start, id))| (id, start.max(span.start)));
        clipped.take_while(move |&(_, start)| start < span.end).map(|(id, start)| (id, start / 2))
    }

    #[inline]
    pub fn is_free(&self, register: u32, span: Span) -> bool {
        self.overlaps(register, span).next().is_none()
    }
}
