//! Putting a variable with several definitions into SSA form.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::shortcuts::Shortcuts;
use crate::analysis::{DominatorTree, ListedGraph};
use crate::{Block, Body, Edge, Loc, Type, Use, Value};

/// A use, named in a way that stays right when its edge gets more arguments.
#[derive(Clone, Copy, Debug)]
pub enum UseSite {
    OfOp(Use),
    OfEdge(Edge, usize),
}

impl UseSite {
    pub fn of(body: &Body, slot: Use) -> UseSite {
        body.edge_of_use(slot).map_or(UseSite::OfOp(slot), |(edge, index)| UseSite::OfEdge(edge, index))
    }

    pub fn set(self, body: &mut Body, value: Value) {
        match self {
            UseSite::OfOp(slot) => body.set_use(slot, value),
            UseSite::OfEdge(edge, index) => body.set_edge_arg(edge, index, value),
        }
    }
}

/// Finds the value of one variable at the start or the end of any block, adding block arguments where needed.
///
/// Call [`begin`](Self::begin), then [`define`](Self::define) for every block that assigns the variable, and then ask.
/// One updater serves many variables in turn. A question walks back to the definitions over blocks that no earlier
/// one has seen; so where a variable starts out undefined, define it as such nearby rather than leave it to `undef`.
///
/// Adding an argument may move the [`Use`]s of the edges into its block: hold a [`UseSite`] instead.
pub struct SsaUpdater {
    ty: Type,
    loc: Loc,
    blocks: SecondaryMap<Block, BlockState>,
    touched: Vec<Block>,
    shortcuts: Option<Shortcuts>,
    // The question at hand, as a graph: the blocks whose first value is unknown, and the values that flow into them.
    nodes: Vec<Place>,
    edges: Vec<(u32, u32)>,
    /// The node of each value that flows in. An entry holds only if that node agrees.
    sources: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    at_start: Option<Value>,
    assigned: Option<Value>,
    /// Its node in the question that reached it, or 0.
    node: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Source(Value),
    Start(Block),
}

const ROOT: u32 = 0;

impl Default for SsaUpdater {
    fn default() -> SsaUpdater {
        SsaUpdater {
            ty: Type::NONE,
            loc: Loc::UNKNOWN,
            blocks: SecondaryMap::new(),
            touched: Vec::new(),
            shortcuts: None,
            nodes: Vec::new(),
            edges: Vec::new(),
            sources: Vec::new(),
        }
    }
}

impl SsaUpdater {
    /// For many variables in a root region whose edges stay as they are. The dominators and cycles are found once, and
    /// a question then passes over the blocks that lie between definitions.
    pub fn with_shortcuts(body: &Body) -> SsaUpdater {
        SsaUpdater { shortcuts: Some(Shortcuts::new(body)), ..SsaUpdater::default() }
    }

    /// Starts on another variable, whose arguments get no location.
    pub fn begin(&mut self, ty: Type) {
        self.begin_at(ty, Loc::UNKNOWN);
    }

    /// As [`Self::begin`], with the location for the arguments that are added.
    pub fn begin_at(&mut self, ty: Type, loc: Loc) {
        (self.ty, self.loc) = (ty, loc);
        for block in self.touched.drain(..) {
            self.blocks[block] = BlockState::default();
        }
        self.shortcuts.iter_mut().for_each(Shortcuts::begin);
    }

    /// Says that the variable has this value at the end of the block.
    pub fn define(&mut self, block: Block, value: Value) {
        self.blocks[block].assigned = Some(value);
        self.touched.push(block);
        self.shortcuts.iter_mut().for_each(|shortcuts| shortcuts.define(block));
    }

    /// As [`Self::value_at_start`], but after what the block itself assigns.
    pub fn value_at_end(
        &mut self,
        body: &mut Body,
        block: Block,
        undef: impl FnMut(&mut Body, Block) -> Value,
    ) -> Value {
        self.blocks[block].assigned.unwrap_or_else(|| self.value_at_start(body, block, undef))
    }

    /// The value that reaches the block. `undef` makes one that is available throughout the block that it is given,
    /// which is the entry or is unreachable.
    pub fn value_at_start(
        &mut self,
        body: &mut Body,
        block: Block,
        mut undef: impl FnMut(&mut Body, Block) -> Value,
    ) -> Value {
        if body.incoming(block).is_empty() {
            self.leave_undefined(body, block, &mut undef);
        }
        if self.blocks[block].at_start.is_none() {
            self.explore(body, block, &mut undef);
            self.resolve(body, &mut undef);
        }
        self.blocks[block].at_start.expect("each explored block is resolved")
    }

    fn leave_undefined(
        &mut self,
        body: &mut Body,
        block: Block,
        undef: &mut dyn FnMut(&mut Body, Block) -> Value,
    ) {
        self.blocks[block].at_start.get_or_insert_with(|| undef(body, block));
        self.touched.push(block);
    }

    fn known_at_end(&self, block: Block) -> Option<Value> {
        self.blocks[block].assigned.or(self.blocks[block].at_start)
    }

    /// Builds the graph, backward from a block.
    fn explore(&mut self, body: &mut Body, from: Block, undef: &mut dyn FnMut(&mut Body, Block) -> Value) {
        self.edges.clear();
        self.nodes.clear();
        self.nodes.push(Place::Root);
        let mut node = self.block_node(from);
        while let Some(&place) = self.nodes.get(node as usize) {
            if let Place::Start(block) = place {
                let shortcut = self.shortcuts.as_mut().and_then(|shortcuts| shortcuts.source(block));
                for index in 0..shortcut.map_or(body.incoming(block).len(), |_| 1) {
                    let source = shortcut.unwrap_or_else(|| body.edge_source(body.incoming(block)[index]));
                    if body.incoming(source).is_empty() && self.known_at_end(source).is_none() {
                        self.leave_undefined(body, source, undef);
                    }
                    let source = match self.known_at_end(source) {
                        Some(value) => self.source_node(body, value),
                        None => self.block_node(source),
                    };
                    self.edges.push((source, node));
                }
            }
            node += 1;
        }
    }

    fn block_node(&mut self, block: Block) -> u32 {
        if self.blocks[block].node == ROOT {
            self.blocks[block].node = self.nodes.len() as u32;
            self.nodes.push(Place::Start(block));
            self.touched.push(block);
        }
        self.blocks[block].node
    }

    fn source_node(&mut self, body: &Body, value: Value) -> u32 {
        self.sources.resize(body.value_count(), ROOT);
        let node = &mut self.sources[value.index()];
        if self.nodes.get(*node as usize) != Some(&Place::Source(value)) {
            *node = self.nodes.len() as u32;
            self.nodes.push(Place::Source(value));
            self.edges.push((ROOT, *node));
        }
        *node
    }

    /// A block needs an argument exactly if disjoint paths reach it from two sources: if only the root dominates it.
    fn resolve(&mut self, body: &mut Body, undef: &mut dyn FnMut(&mut Body, Block) -> Value) {
        let mut sources = self.nodes.iter().filter(|place| matches!(place, Place::Source(_)));
        if let (Some(&Place::Source(only)), None) = (sources.next(), sources.next()) {
            for &place in &self.nodes {
                if let Place::Start(block) = place {
                    self.blocks[block].at_start = Some(only);
                }
            }
            return;
        }

        let tree = DominatorTree::new(&ListedGraph::new(self.nodes.len(), &self.edges), ROOT);
        let mut joins = Vec::new();
        let mut current = None;
        for &node in tree.preorder() {
            match self.nodes[node as usize] {
                Place::Root => {}
                Place::Source(value) => current = Some(value),
                Place::Start(block) => {
                    if tree.parent(node) == Some(ROOT) {
                        current = Some(body.add_arg_at(block, self.ty, self.loc));
                        joins.push(block);
                    }
                    self.blocks[block].at_start = current;
                }
            }
        }
        for &place in &self.nodes {
            if let Place::Start(block) = place {
                self.blocks[block].at_start.get_or_insert_with(|| undef(body, block));
            }
        }
        for block in joins {
            for index in 0..body.incoming(block).len() {
                let edge = body.incoming(block)[index];
                let value =
                    self.known_at_end(body.edge_source(edge)).expect("each explored block is resolved");
                body.push_edge_arg(edge, value);
            }
        }
    }
}
