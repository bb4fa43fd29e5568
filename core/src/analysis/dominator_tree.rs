//! The dominator tree of a graph, by Lengauer and Tarjan's algorithm with path compression.

use super::NONE;
use super::graph::{Graph, Search};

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
    pub fn new(graph: &impl Graph, root: u32) -> DominatorTree {
        let search = Search::new(graph, root);
        DominatorTree::of_forest(&Forest::new(graph, &search), search)
    }

    fn of_forest(forest: &Forest, search: Search) -> DominatorTree {
        let Search { preorder: visits, postorder, places: mut next_child } = search;
        let mut nodes = vec![TreeNode { parent: NONE, start: 0, size: 0 }; next_child.len()];
        for (place, visit) in visits.iter().enumerate().rev() {
            nodes[visit.node as usize].size += 1;
            if place > 0 {
                let parent = visits[forest.nodes[place].dominator as usize].node;
                nodes[visit.node as usize].parent = parent;
                nodes[parent as usize].size += nodes[visit.node as usize].size;
            }
        }
        let mut preorder = vec![NONE; visits.len()];
        for node in postorder.iter().rev().map(|&place| visits[place as usize].node) {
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

/// The algorithm's state. Nodes are numbered by place in the search's preorder.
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
    dominator: u32,
    /// The nodes that have one semidominator form a linked list, which starts at that.
    first_waiting: u32,
    next_waiting: u32,
}

impl Forest {
    /// Finds each node's immediate dominator.
    fn new(graph: &impl Graph, search: &Search) -> Forest {
        let count = search.preorder.len() as u32;
        let alone = |node| ForestNode {
            ancestor: NONE,
            best: node,
            semi: node,
            dominator: 0,
            first_waiting: NONE,
            next_waiting: NONE,
        };
        let mut forest = Forest { nodes: (0..count).map(alone).collect(), path: Vec::new() };
        for node in (1..count).rev() {
            let mut semi = node;
            for source in search.sources(graph, node) {
                let best = if source < node { source } else { forest.lowest_above(source) };
                semi = semi.min(forest.semi(best));
            }
            forest.link(node, search.preorder[node as usize].parent, semi);
        }
        for node in 1..count as usize {
            let ForestNode { semi, dominator, .. } = forest.nodes[node];
            if dominator != semi {
                forest.nodes[node].dominator = forest.nodes[dominator as usize].dominator;
            }
        }
        forest
    }

    /// Hangs a node under its parent, and settles the nodes that wait for that.
    fn link(&mut self, node: u32, parent: u32, semi: u32) {
        let next_waiting = std::mem::replace(&mut self.nodes[semi as usize].first_waiting, node);
        let own = &mut self.nodes[node as usize];
        (own.ancestor, own.semi, own.next_waiting) = (parent, semi, next_waiting);
        let mut waiting = std::mem::replace(&mut self.nodes[parent as usize].first_waiting, NONE);
        while waiting != NONE {
            let best = self.lowest_above(waiting);
            self.nodes[waiting as usize].dominator = if self.semi(best) < parent { best } else { parent };
            waiting = self.nodes[waiting as usize].next_waiting;
        }
    }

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
