//! Finds the pairs of arms whose control flow lets them become one.

use smallvec::{SmallVec, smallvec};
use waveloom_core::analysis::{Cycle, Cycles, Dominance};
use waveloom_core::{Block, Body, Context, Edge, Loc, Op};
use waveloom_dialects::cfg;

use super::SIDES;
use super::kinds::is_speculable;

/// The most blocks in an arm.
const MOST_BLOCKS: usize = 24;
/// The most edges into a block whose sources are compared with each other.
const MOST_TAILS: usize = 8;
/// How many dominators above the end of a tail its start may be.
const MOST_DEPTH: usize = 6;
/// The most ops in the two arms of a uniform branch.
const MOST_UNIFORM_OPS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A branch whose arms share nothing, or of which one is empty.
    Conversion,
    /// A branch with one block in each arm.
    Fusion,
    Regions,
    Hoisting,
    Tails,
}

#[derive(Clone, Copy)]
pub(super) enum Entry {
    /// The arms start at this branch, whose condition tells their lanes apart.
    Branch(Op),
    /// Any edges lead to the arms. This is the nearest block that dominates both.
    Below(Block),
}

/// Two arms, whose blocks are paired off.
pub(super) struct Shape {
    pub form: Form,
    pub entry: Entry,
    /// Each after those that dominate it.
    pub pairs: SmallVec<[BlockPair; 1]>,
    /// Whether the first pair heads a loop within the arms.
    pub starts_with_loop: bool,
}

pub(super) struct BlockPair {
    /// An arm that is only an edge has no block.
    pub blocks: [Option<Block>; 2],
    /// The successors of the melded block. It has none if it returns, or if the arms go on apart.
    pub ways: SmallVec<[Way; 2]>,
}

/// The edges that become one. They lead to the same block, or to a pair. An arm that never goes this way has none.
#[derive(Clone, Copy)]
pub(super) struct Way(pub [Option<Edge>; 2]);

impl Form {
    pub fn describe(self) -> &'static str {
        match self {
            Form::Conversion => "if-converted a branch",
            Form::Fusion => "fused the arms of a branch",
            Form::Regions => "melded two regions",
            Form::Hoisting => "hoisted from the arms of a branch",
            Form::Tails => "merged two tails",
        }
    }
}

impl Way {
    pub fn target(self, body: &Body) -> Block {
        body.edge_target(self.0[0].or(self.0[1]).expect("some arm goes this way"))
    }
}

impl Shape {
    pub fn arm_blocks(&self) -> impl Iterator<Item = Block> + '_ {
        self.pairs.iter().flat_map(|pair| pair.blocks).flatten()
    }

    /// The blocks that melding changes.
    pub fn blocks(&self, body: &Body) -> impl Iterator<Item = Block> + '_ {
        let branching = match self.entry {
            Entry::Branch(branch) => body.block_of(branch),
            Entry::Below(_) => None,
        };
        self.arm_blocks().chain(branching)
    }

    /// The place among the pairs of a block of either arm.
    pub fn position(&self, block: Block) -> Option<usize> {
        self.pairs.iter().position(|pair| pair.blocks.contains(&Some(block)))
    }

    /// Whether edges within the arms lead to this pair, so that the melded block has arguments.
    pub fn is_inner(&self, position: usize) -> bool {
        position > 0 || self.starts_with_loop
    }

    /// Whether the arms are one block each at most, start at one branch, and are short enough to cost less than it.
    pub fn is_short_branch(&self, body: &Body) -> bool {
        matches!(self.form, Form::Conversion | Form::Fusion)
            && !self.has_one_sided_way()
            && self.arm_blocks().flat_map(|block| body.ops(block)).nth(MOST_UNIFORM_OPS).is_none()
    }

    pub fn has_one_sided_way(&self) -> bool {
        self.pairs[0].ways.iter().any(|way| way.0.contains(&None))
    }

    pub fn loc(&self, body: &Body) -> Loc {
        body.loc(match self.entry {
            Entry::Branch(branch) => branch,
            Entry::Below(_) => {
                self.arm_blocks().find_map(|block| body.last_op(block)).expect("a tail has a block")
            }
        })
    }
}

pub(super) struct Finder<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    pub cycles: &'a Cycles,
    pub dominance: &'a Dominance,
}

impl Finder<'_> {
    /// The arms that end at the block or start at its branch. Each list has the ways to meld two arms, best first.
    pub fn shapes_at(&self, block: Block) -> Vec<Vec<Shape>> {
        let body = self.body;
        let mut found = Vec::new();
        if (2..=MOST_TAILS).contains(&body.incoming(block).len()) {
            let mut ends: SmallVec<[Block; MOST_TAILS]> = body.predecessors(block).collect();
            ends.sort_by_key(|&end| self.cycles.order().position(end));
            for (index, &left) in ends.iter().enumerate() {
                let tails = ends[index + 1..].iter().map(|&right| self.tails([left, right]));
                found.extend(tails.filter(|shapes| !shapes.is_empty()));
            }
        }
        if let Some(branch) = body.last_op(block).filter(|&op| body.opcode(op) == cfg::COND_BR) {
            found.extend(Some(self.arms(block, branch)).filter(|shapes| !shapes.is_empty()));
        }
        found
    }

    /// The blocks whose branches decide which arm a lane takes. One must diverge for a wave to run both.
    pub fn deciding_blocks(&self, shape: &Shape) -> SmallVec<[Block; 4]> {
        match shape.entry {
            Entry::Branch(branch) => self.body.block_of(branch).into_iter().collect(),
            Entry::Below(above) => {
                let is_shared = |&start: &Block| {
                    self.dominance.immediate_dominator(start) == Some(above)
                        && self.body.incoming(start).len() <= MOST_TAILS
                };
                let shared = shape.pairs[0].blocks.into_iter().flatten().filter(is_shared);
                shared
                    .flat_map(|start| {
                        self.body
                            .predecessors(start)
                            .filter(move |&source| !self.dominance.dominates(start, source))
                    })
                    .chain([above])
                    .collect()
            }
        }
    }

    fn arms(&self, block: Block, branch: Op) -> Vec<Shape> {
        let body = self.body;
        let entry = Entry::Branch(branch);
        let edges = SIDES.map(|side| body.edges(branch)[side]);
        let targets = edges.map(|edge| body.edge_target(edge));
        let is_own = |target: Block| {
            let is_back_edge = |source| self.dominance.dominates(target, source);
            let has_one_way_in = body.incoming(target).len() <= MOST_TAILS
                && body.predecessors(target).filter(|&source| !is_back_edge(source)).count() == 1;
            has_one_way_in
                && !is_back_edge(block)
                && self.cycle_around(target) == self.cycles.innermost(block)
        };
        let own = targets.map(|target| Some(target).filter(|&target| is_own(target)));
        let mut shapes = Vec::new();
        if !own.contains(&None) {
            shapes.extend(self.regions(entry, targets));
        }

        let blocks = own.map(|own| own.filter(|&block| body.incoming(block).len() == 1));
        let has_both = !blocks.contains(&None);
        let single = |form, ways| Shape {
            form,
            entry,
            pairs: smallvec![BlockPair { blocks, ways }],
            starts_with_loop: false,
        };
        let can_run_everywhere = |block: Block| {
            body.ops(block).all(|op| body.last_op(block) == Some(op) || is_speculable(self.context, body, op))
        };
        if shapes.is_empty()
            && let Some(ways) = self.common_ways(edges, blocks)
            && (has_both || blocks.into_iter().flatten().all(can_run_everywhere))
        {
            shapes.push(single(if has_both { Form::Fusion } else { Form::Conversion }, ways));
        }
        if has_both {
            shapes.push(single(Form::Hoisting, SmallVec::new()));
        }
        shapes
    }

    /// The ways out of two arms of at most one block, if one leads only where the other does.
    fn common_ways(&self, edges: [Edge; 2], blocks: [Option<Block>; 2]) -> Option<SmallVec<[Way; 2]>> {
        let body = self.body;
        let exits = SIDES.map(|side| match blocks[side] {
            Some(block) => self.plain_exits(block),
            None => Some(&edges[side..=side]),
        });
        let exits = [exits[0]?, exits[1]?];
        let wider = exits[usize::from(exits[1].len() > exits[0].len())];
        let toward = |target| exits.map(|all| all.iter().copied().find(|&it| body.edge_target(it) == target));
        let ways: SmallVec<[Way; 2]> =
            wider.iter().map(|&edge| Way(toward(body.edge_target(edge)))).collect();
        let is_covered = |side: usize| {
            !exits[side].is_empty()
                && ways.iter().filter(|way| way.0[side].is_some()).count() == exits[side].len()
        };
        SIDES.into_iter().all(is_covered).then_some(ways)
    }

    /// The edges of a jump, of a branch to two different blocks, or of a return without values.
    fn plain_exits(&self, block: Block) -> Option<&[Edge]> {
        let body = self.body;
        let terminator = body.last_op(block)?;
        let edges = body.edges(terminator);
        let is_plain = match body.opcode(terminator) {
            cfg::BR => true,
            cfg::COND_BR => body.edge_target(edges[0]) != body.edge_target(edges[1]),
            cfg::RETURN => body.operands(terminator).is_empty(),
            _ => false,
        };
        is_plain.then_some(edges)
    }

    /// The tails that end in these two blocks, longest first. Arms that start at one branch are found there.
    fn tails(&self, ends: [Block; 2]) -> Vec<Shape> {
        let mut shapes = Vec::new();
        let mut starts = ends;
        for _ in 0..MOST_DEPTH {
            let [left, right] = starts;
            if self.dominance.dominates(left, right) || self.dominance.dominates(right, left) {
                break;
            }
            let [Some(left_parent), Some(right_parent)] =
                starts.map(|it| self.dominance.immediate_dominator(it))
            else {
                break;
            };
            let is_one_branch = left_parent == right_parent
                && self.body.outgoing(left_parent).len() == 2
                && starts.iter().all(|&start| self.body.incoming(start).len() == 1);
            if !is_one_branch
                && self.cycle_around(left) == self.cycle_around(right)
                && let Some(above) = self.nearby_dominator([left_parent, right_parent])
            {
                shapes.extend(self.regions(Entry::Below(above), starts));
            }
            starts = [left_parent, right_parent];
        }
        shapes.reverse();
        shapes
    }

    /// The nearest block that dominates both, unless it is far above the first.
    fn nearby_dominator(&self, [left, right]: [Block; 2]) -> Option<Block> {
        std::iter::successors(Some(left), |&block| self.dominance.immediate_dominator(block))
            .take(MOST_BLOCKS)
            .find(|&above| self.dominance.dominates(above, right))
    }

    /// The innermost cycle around a block, apart from the one that it heads.
    fn cycle_around(&self, block: Block) -> Option<Cycle> {
        match self.cycles.headed_by(block) {
            Some(cycle) => self.cycles.parent(cycle),
            None => self.cycles.innermost(block),
        }
    }

    /// Pairs off all the blocks that two others dominate, if they form the same graph with the same exits. So no
    /// value leaves either arm but as the argument of an edge.
    fn regions(&self, entry: Entry, starts: [Block; 2]) -> Option<Shape> {
        let body = self.body;
        let mut found: SmallVec<[[Block; 2]; 4]> = smallvec![starts];
        let mut pairs = SmallVec::<[BlockPair; 1]>::new();
        while let Some(&blocks) = found.get(pairs.len()) {
            let [left, right] = [self.plain_exits(blocks[0])?, self.plain_exits(blocks[1])?];
            if left.len() != right.len() || found.len() > MOST_BLOCKS {
                return None;
            }
            let are_alike = |edges: [Edge; 2]| {
                let targets = edges.map(|edge| body.edge_target(edge));
                let is_inside = |side: usize| self.dominance.dominates(starts[side], targets[side]);
                let is_new = |side: usize| found.iter().all(|pair| pair[side] != targets[side]);
                let degrees = targets.map(|block| (body.incoming(block).len(), body.outgoing(block).len()));
                targets[0] == targets[1] && !SIDES.into_iter().any(is_inside)
                    || found.contains(&targets)
                    || SIDES.into_iter().all(|side| is_inside(side) && is_new(side))
                        && degrees[0] == degrees[1]
            };
            let turned = |turn| (0..left.len()).map(move |at| [left[at], right[(at + turn) % left.len()]]);
            let turn = (0..2).find(|&turn| turned(turn).all(are_alike))?;
            let targets = turned(turn).map(|edges| edges.map(|edge| body.edge_target(edge)));
            for targets in targets.filter(|[left, right]| left != right) {
                if !found.contains(&targets) {
                    found.push(targets);
                }
            }
            let ways = turned(turn).map(|edges| Way(edges.map(Some))).collect();
            pairs.push(BlockPair { blocks: blocks.map(Some), ways });
        }
        pairs.sort_by_key(|pair| pair.blocks[0].and_then(|block| self.cycles.order().position(block)));
        let starts_with_loop =
            pairs.iter().flat_map(|pair| &pair.ways).any(|way| way.target(body) == starts[0]);
        let form = match entry {
            Entry::Below(_) => Form::Tails,
            Entry::Branch(_) if pairs.len() > 1 || starts_with_loop => Form::Regions,
            Entry::Branch(_) => Form::Fusion,
        };
        Some(Shape { form, entry, pairs, starts_with_loop })
    }
}
