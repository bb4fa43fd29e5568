//! A directed graph on dense numbers, which the analyses work on in place of blocks.

use super::{BlockOrder, Lists, NONE};
use crate::Body;

pub(crate) struct Graph {
    pub successors: Lists<u32>,
    pub predecessors: Lists<u32>,
}

/// A depth-first search. It takes the last successor first, so that reverse post-order has the first one first.
pub(super) struct Search {
    pub preorder: Vec<u32>,
    pub postorder: Vec<u32>,
    /// Each node's place in `preorder`, or `NONE` if it was not reached.
    pub number: Vec<u32>,
    /// By place in `preorder`: the parent's place, and the place after the last descendant.
    pub parent: Vec<u32>,
    pub end: Vec<u32>,
}

impl Graph {
    pub fn new(nodes: usize, edges: &[(u32, u32)]) -> Graph {
        Graph {
            successors: Lists::new(nodes, edges.iter().copied()),
            predecessors: Lists::new(nodes, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    /// The edges among some blocks, by their positions.
    pub(super) fn edges_among(body: &Body, blocks: &BlockOrder) -> Vec<(u32, u32)> {
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (from, &block) in (0..).zip(blocks.iter()) {
            edges.extend(body.successors(block).filter_map(|to| Some((from, blocks.position(to)?))));
        }
        edges
    }

    pub(super) fn of_blocks(body: &Body, blocks: &BlockOrder) -> Graph {
        Graph::new(blocks.len(), &Graph::edges_among(body, blocks))
    }

    pub(super) fn search(&self, root: u32) -> Search {
        let nodes = self.successors.key_count();
        let mut search = Search {
            preorder: Vec::with_capacity(nodes),
            postorder: Vec::with_capacity(nodes),
            number: vec![NONE; nodes],
            parent: Vec::with_capacity(nodes),
            end: vec![0; nodes],
        };
        let mut path = Vec::with_capacity(nodes);
        let mut next = (nodes > 0).then_some((root, NONE));
        loop {
            if let Some((node, parent)) = next.take() {
                search.number[node as usize] = search.preorder.len() as u32;
                search.preorder.push(node);
                search.parent.push(parent);
                path.push((node, self.successors.get(node).iter()));
            }
            let Some((node, rest)) = path.last_mut() else { return search };
            let number = search.number[*node as usize];
            next = rest.rfind(|&&to| search.number[to as usize] == NONE).map(|&to| (to, number));
            if next.is_none() {
                search.end[number as usize] = search.preorder.len() as u32;
                search.postorder.push(*node);
                path.pop();
            }
        }
    }
}
