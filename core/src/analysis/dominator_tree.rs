//! The dominator tree of a graph, by Lengauer and Tarjan's algorithm with path compression.

use super::graph::Search;
use super::{Graph, NONE};

pub(crate) struct DominatorTree {
    nodes: Vec<TreeNode>,
    /// The reachable nodes, each before those it dominates, and siblings in reverse post-order.
    preorder: Vec<u32>,
}

#[derive(Clone, Copy)]
struct TreeNode {
    parent: u32,
    /// The place of its subtree in `preorder`; the size is 0 if it is unreachable.
    start: u32,
    size: u32,
}

impl DominatorTree {
    pub fn new(graph: &Graph, root: u32) -> DominatorTree {
        let search = graph.search(root);
        let parents = immediate_dominators(graph, &search);
        let mut nodes = vec![TreeNode { parent: NONE, start: 0, size: 0 }; search.number.len()];
        for &node in &search.postorder {
            nodes[node as usize].size += 1;
            if node != root {
                let parent = search.preorder[parents[search.number[node as usize] as usize] as usize];
                nodes[node as usize].parent = parent;
                nodes[parent as usize].size += nodes[node as usize].size;
            }
        }
        let (mut preorder, mut next_child) = (search.preorder, search.number);
        for &node in search.postorder.iter().rev() {
            let TreeNode { parent, size, .. } = nodes[node as usize];
            let start =
                next_child.get_mut(parent as usize).map_or(0, |next| std::mem::replace(next, *next + size));
            nodes[node as usize].start = start;
            next_child[node as usize] = start + 1;
            preorder[start as usize] = node;
        }
        DominatorTree { nodes, preorder }
    }

    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].size != 0
    }

    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// Every node dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let (above, below) = (self.nodes[above as usize], self.nodes[below as usize]);
        below.size == 0 || below.start.wrapping_sub(above.start) < above.size
    }

    pub fn children(&self, node: u32) -> impl Iterator<Item = u32> + '_ {
        let TreeNode { start, size, .. } = self.nodes[node as usize];
        let at = move |place: u32| (place < start + size).then(|| self.preorder[place as usize]);
        std::iter::successors(at(start + 1), move |&child| {
            let TreeNode { start, size, .. } = self.nodes[child as usize];
            at(start + size)
        })
    }

    pub fn common_ancestor(&self, mut first: u32, mut second: u32) -> u32 {
        // Climbing from both sides takes as many steps as the shorter way.
        while !self.dominates(first, second) {
            (first, second) = (second, self.parent(first).unwrap_or(second));
        }
        first
    }
}

/// Numbered by place in the search's preorder, as is the result.
fn immediate_dominators(graph: &Graph, search: &Search) -> Vec<u32> {
    let count = search.preorder.len() as u32;
    let mut forest = Forest {
        nodes: (0..count).map(|node| ForestNode { ancestor: NONE, best: node, semi: node }).collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; count as usize];
    // The nodes that have each node as their semidominator, as linked lists.
    let (mut first, mut next) = (vec![NONE; count as usize], vec![NONE; count as usize]);
    for node in (1..count as usize).rev() {
        for &from in graph.predecessors.get(search.preorder[node]) {
            if search.number[from as usize] != NONE {
                let best = forest.lowest_above(search.number[from as usize]);
                forest.nodes[node].semi = forest.nodes[node].semi.min(forest.semi(best));
            }
        }
        next[node] = std::mem::replace(&mut first[forest.nodes[node].semi as usize], node as u32);
        let parent = search.parent[node];
        forest.nodes[node].ancestor = parent;
        let mut waiting = std::mem::replace(&mut first[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.lowest_above(waiting);
            dominators[waiting as usize] = if forest.semi(best) < parent { best } else { parent };
            waiting = next[waiting as usize];
        }
    }
    for node in 1..count as usize {
        if dominators[node] != forest.nodes[node].semi {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

struct Forest {
    nodes: Vec<ForestNode>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct ForestNode {
    ancestor: u32,
    /// The node with the lowest semidominator on the way to `ancestor`.
    best: u32,
    semi: u32,
}

impl Forest {
    fn semi(&self, node: u32) -> u32 {
        self.nodes[node as usize].semi
    }

    /// The node with the lowest semidominator from this one up to its root, the root excluded.
    fn lowest_above(&mut self, node: u32) -> u32 {
        let mut at = node;
        while self.nodes.get(self.nodes[at as usize].ancestor as usize).is_some_and(|up| up.ancestor != NONE)
        {
            self.path.push(at);
            at = self.nodes[at as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = self.nodes[at as usize];
            if self.semi(above.best) < self.semi(self.nodes[below as usize].best) {
                self.nodes[below as usize].best = above.best;
            }
            self.nodes[below as usize].ancestor = above.ancestor;
            at = below;
        }
        self.nodes[node as usize].best
    }
}
