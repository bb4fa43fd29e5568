//! Loops, as the nested ranges of the layout that back edges span. They guide heuristics only.

use super::EdgeData;

#[derive(Debug, Default)]
pub struct Loops {
    blocks: Vec<Nesting>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Nesting {
    /// The header of the innermost loop that holds the block.
    header: Option<u32>,
    /// For a header: the last block of its loop, and the header of the loop around it.
    last: Option<u32>,
    outer: Option<u32>,
}

impl Loops {
    pub fn new(block_count: usize, edges: &[EdgeData]) -> Loops {
        let mut blocks = vec![Nesting::default(); block_count];
        for edge in edges.iter().filter(|edge| edge.target <= edge.source) {
            blocks[edge.target].last = blocks[edge.target].last.max(Some(edge.source as u32));
        }
        let mut open: Vec<u32> = Vec::new();
        for block in 0..block_count {
            if blocks[block].last.is_some() {
                blocks[block].outer = open.last().copied();
                open.push(block as u32);
            }
            blocks[block].header = open.last().copied();
            // A range that overlaps an inner one stays open until that closes.
            while let Some(header) = open.pop_if(|header| blocks[*header as usize].last <= Some(block as u32))
            {
                blocks[header as usize].last = Some(block as u32);
            }
        }
        Loops { blocks }
    }

    pub fn is_header(&self, block: usize) -> bool {
        self.blocks[block].last.is_some()
    }

    /// The header and the last block of the innermost loop that holds a block.
    pub fn innermost(&self, block: usize) -> Option<(usize, usize)> {
        let header = self.blocks[block].header? as usize;
        Some((header, self.blocks[header].last? as usize))
    }

    /// The header of the innermost loop that holds a block and does not start at it.
    pub fn enclosing(&self, block: usize) -> Option<usize> {
        let Nesting { header, outer, .. } = self.blocks[block];
        if self.is_header(block) { outer } else { header }.map(|header| header as usize)
    }

    /// The last block of the loops that an edge leaves, or its source if it leaves none.
    pub fn last_left_by(&self, edge: &EdgeData) -> usize {
        let innermost = self.innermost(edge.source).map(|(header, _)| header);
        let headers = std::iter::successors(innermost, |&header| self.enclosing(header));
        let left = headers.filter_map(|header| self.innermost(header));
        let outermost = left.take_while(|&(header, last)| !(header..=last).contains(&edge.target)).last();
        outermost.map_or(edge.source, |(_, last)| last)
    }

    /// Whether an edge leaves the innermost loop of its source.
    pub fn is_exit(&self, edge: &EdgeData) -> bool {
        self.innermost(edge.source).is_some_and(|(header, last)| !(header..=last).contains(&edge.target))
    }
}
