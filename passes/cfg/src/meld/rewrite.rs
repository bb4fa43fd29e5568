//! Builds the melded code that a plan describes, out of the arms' own ops.

use smallvec::SmallVec;
use waveloom_core::analysis::Dominance;
use waveloom_core::diagnostic::BranchCounts;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Edge, Loc, Op, Type, Value};
use waveloom_dialects::{arith, cfg};

use super::kinds::common_props;
use super::schedule::Step;
use super::selection::Selection;
use super::shapes::{BlockPair, Entry, Form, Way};
use super::{Plan, SIDES};
use crate::jumps::forward_arguments;

/// Melds two arms, and leaves their blocks empty. `dominance` may be older than the other melds of the round: they
/// change no block of this one, and no dominance among the blocks whose values it can use.
pub(super) fn apply(context: &Context, body: &mut Body, dominance: &Dominance, plan: &Plan, loc: Loc) {
    let shape = &plan.shape;
    let (condition, above) = match shape.entry {
        Entry::Branch(branch) => (Some(body.operands(branch)[0]), None),
        Entry::Below(above) => (None, Some(above)),
    };
    let selection = Selection::new(body, dominance, condition, above);
    let terminators: Vec<[Option<Op>; 2]> =
        shape.pairs.iter().map(|pair| pair.blocks.map(|block| body.last_op(block?))).collect();
    let at = Cursor::End(body.entry().expect("the function has blocks"));
    let mut rewriter = Rewriter {
        b: Builder::new(context, body, at, loc),
        plan,
        selection,
        melded: Vec::new(),
        obsolete: Vec::new(),
    };
    let start = rewriter.enter();
    for (position, pair) in shape.pairs.iter().enumerate() {
        if let Some(block) = rewriter.melded[position] {
            rewriter.b.at = Cursor::End(block);
            rewriter.selection.enter_pair(position, start);
        }
        plan.steps[position].iter().for_each(|step| rewriter.step(step));
        match (shape.form, shape.entry) {
            (Form::Hoisting, Entry::Branch(branch)) => rewriter.b.body.insert(branch, rewriter.b.at),
            _ => rewriter.leave(pair, terminators[position]),
        }
    }
    for op in rewriter.obsolete {
        body.erase(op);
    }
}

struct Rewriter<'a> {
    b: Builder<'a>,
    plan: &'a Plan,
    selection: Selection<'a>,
    /// The block that each inner pair becomes.
    melded: Vec<Option<Block>>,
    /// The old terminators. They stay to the end, since their edges say what to pass.
    obsolete: Vec<Op>,
}

impl Rewriter<'_> {
    /// Brings the lanes of both arms to one block, and returns it.
    fn enter(&mut self) -> Block {
        let shape = &self.plan.shape;
        self.melded =
            (0..shape.pairs.len()).map(|at| shape.is_inner(at).then(|| self.meld_arguments(at))).collect();
        let (start, edges) = match shape.entry {
            Entry::Branch(branch) => {
                let body = &mut *self.b.body;
                let start = body.block_of(branch).expect("the branch is in a block");
                let edges = SIDES.map(|side| body.edges(branch)[side]);
                for side in SIDES.into_iter().filter(|&side| shape.pairs[0].blocks[side].is_some()) {
                    if !shape.starts_with_loop {
                        forward_arguments(body, edges[side]);
                    }
                }
                body.detach(branch);
                self.obsolete.extend((shape.form != Form::Hoisting).then_some(branch));
                (start, Some(edges))
            }
            Entry::Below(_) => self.enter_tails(),
        };
        self.b.at = Cursor::End(start);
        if let Some(edges) = edges.filter(|_| shape.starts_with_loop) {
            let (target, args) = self.way(Way(edges.map(Some)));
            cfg::br(&mut self.b, (target, &args));
        }
        start
    }

    /// Makes both tails jump to a new block. For tails that are loops, also gives the old ways into them.
    fn enter_tails(&mut self) -> (Block, Option<[Edge; 2]>) {
        let shape = &self.plan.shape;
        let heads = shape.pairs[0].blocks.map(|block| block.expect("a tail has a block"));
        let sources = if shape.starts_with_loop { heads.map(|head| self.add_preheader(head)) } else { heads };
        let old_jumps = sources.map(|source| self.b.body.last_op(source).expect("it has a terminator"));
        let start = self.b.body.add_block(Body::ROOT);
        let edges = SIDES.map(|side| {
            self.b.body.detach(old_jumps[side]);
            self.jump(sources[side], start)
        });
        // Whatever is hidden from `start` comes through here; only the preheaders are new.
        self.selection.meet(
            start,
            sources.map(|source| Some(source).filter(|_| shape.starts_with_loop)),
            edges,
        );
        self.obsolete.extend(old_jumps.into_iter().filter(|_| shape.starts_with_loop));
        (start, shape.starts_with_loop.then(|| old_jumps.map(|jump| self.b.body.edges(jump)[0])))
    }

    /// Leads the edges into a loop from outside through a new block.
    fn add_preheader(&mut self, header: Block) -> Block {
        let body = &mut *self.b.body;
        let preheader = body.add_block(Body::ROOT);
        let args = body.add_args_like(preheader, header);
        for edge in body.incoming(header).to_vec() {
            if self.plan.shape.position(body.edge_source(edge)).is_none() {
                body.set_edge_target(edge, preheader);
            }
        }
        self.b.at = Cursor::End(preheader);
        cfg::br(&mut self.b, (header, &args));
        preheader
    }

    fn jump(&mut self, from: Block, to: Block) -> Edge {
        self.b.at = Cursor::End(from);
        cfg::br(&mut self.b, (to, &[]));
        self.b.body.outgoing(from)[0]
    }

    /// Makes the block that an inner pair becomes, whose arguments replace theirs.
    fn meld_arguments(&mut self, position: usize) -> Block {
        let body = &mut *self.b.body;
        let blocks = self.plan.shape.pairs[position].blocks.map(|block| block.expect("it is no edge"));
        let melded = body.add_block(Body::ROOT);
        for places in self.plan.partners.arguments(body, blocks) {
            let old: SmallVec<[Value; 2]> =
                SIDES.into_iter().filter_map(|side| Some(body.args(blocks[side])[places[side]?])).collect();
            let new = body.add_arg_like(melded, old[0]);
            old.into_iter().for_each(|old| body.replace_all_uses(old, new));
        }
        melded
    }

    fn step(&mut self, step: &Step) {
        match step {
            &Step::Shared(ops @ [left, right]) => {
                for (index, values) in self.plan.partners.operands(self.b.body, ops).into_iter().enumerate() {
                    let operand = self.selection.choose(&mut self.b, values.map(Some));
                    self.b.body.set_operand(left, index, operand);
                }
                let body = &mut *self.b.body;
                body.set_props(left, common_props(body, ops).expect("they were paired"));
                body.move_to(left, self.b.at);
                body.replace(right, &body.results(left).collect::<SmallVec<[Value; 1]>>());
            }
            &Step::Speculated(side, op) => self.move_here(side, op),
            Step::Guarded(gap) => self.guard(gap),
            Step::Left(_) => {}
        }
    }

    fn move_here(&mut self, side: usize, op: Op) {
        for index in 0..self.b.body.operands(op).len() {
            let operand = self.b.body.operands(op)[index];
            let operand = self.selection.reach(&mut self.b, side, operand);
            self.b.body.set_operand(op, index, operand);
        }
        self.b.body.move_to(op, self.b.at);
    }

    fn guard(&mut self, gap: &[Vec<Op>; 2]) {
        let condition = self.selection.condition(&mut self.b);
        let Cursor::End(from) = self.b.at else { unreachable!("melded code is built at the end of a block") };
        let arms = gap.each_ref().map(|ops| (!ops.is_empty()).then(|| self.b.body.add_block(Body::ROOT)));
        let meeting = self.b.body.add_block(Body::ROOT);
        let [left, right] = arms.map(|arm| arm.unwrap_or(meeting));
        cfg::cond_br(&mut self.b, condition, (left, &[]), (right, &[]));
        let edges = SIDES.map(|side| {
            let Some(arm) = arms[side] else { return self.b.body.outgoing(from)[side] };
            self.b.at = Cursor::End(arm);
            gap[side].iter().for_each(|&op| self.move_here(side, op));
            self.jump(arm, meeting)
        });
        self.selection.meet(meeting, arms, edges);
        self.b.at = Cursor::End(meeting);
    }

    /// Builds the one terminator of a pair.
    fn leave(&mut self, pair: &BlockPair, terminators: [Option<Op>; 2]) {
        self.obsolete.extend(terminators.into_iter().flatten());
        match pair.ways[..] {
            [] => _ = cfg::r#return(&mut self.b, &[]),
            [way] => {
                let (target, args) = self.way(way);
                cfg::br(&mut self.b, (target, &args));
            }
            [first, second, ..] => {
                let conditions = SIDES.map(|side| Some(self.takes(side, first, second)));
                let condition = self.selection.choose(&mut self.b, conditions);
                let (outer, own) = (self.b.loc, self.counted_loc([first, second]));
                let [first, second] = [first, second].map(|way| self.way(way));
                self.b.loc = own;
                cfg::cond_br(&mut self.b, condition, (first.0, &first.1), (second.0, &second.1));
                self.b.loc = outer;
            }
        }
    }

    /// The location for a branch between two melded ways. Each has at least the waves that took it in either arm.
    fn counted_loc(&self, ways: [Way; 2]) -> Loc {
        let (context, body, outer) = (self.b.context, &*self.b.body, self.b.loc);
        let counts = || {
            let (mut waves, mut went) = (0, [0; 2]);
            for (way, side) in SIDES.into_iter().flat_map(|way| SIDES.map(|side| (way, side))) {
                let Some(edge) = ways[way].0[side] else { continue };
                let branch = body.edge_op(edge);
                let (counts, own) = match *body.edges(branch) {
                    [first, _] => (context.counts(body.loc(branch))?, usize::from(edge != first)),
                    _ => (context.counts(outer)?, side),
                };
                (waves, went[way]) = (counts.waves().max(waves), counts.went(own).max(went[way]));
            }
            Some(BranchCounts::of_ways(waves, went))
        };
        counts().map_or(context.without_counts(outer), |counts| context.with_counts(outer, counts))
    }

    /// Whether a lane of this arm goes the first of two ways.
    fn takes(&mut self, side: usize, first: Way, second: Way) -> Value {
        let (Some(edge), Some(_)) = (first.0[side], second.0[side]) else {
            return arith::int(&mut self.b, Type::I1, first.0[side].is_some().into());
        };
        let branch = self.b.body.edge_op(edge);
        let condition = self.b.body.operands(branch)[0];
        if self.b.body.edges(branch)[0] == edge {
            return condition;
        }
        let condition = self.selection.reach(&mut self.b, side, condition);
        let all = arith::int(&mut self.b, Type::I1, 1);
        arith::xori(&mut self.b, condition, all)
    }

    fn way(&mut self, way: Way) -> (Block, Vec<Value>) {
        let target = way.target(self.b.body);
        let is_common = way.0.iter().flatten().all(|&edge| self.b.body.edge_target(edge) == target);
        let melded = self.plan.shape.position(target).filter(|_| !is_common).and_then(|at| self.melded[at]);
        let passed = self.plan.partners.passed(self.b.body, way);
        let args = passed.into_iter().map(|values| self.selection.choose(&mut self.b, values)).collect();
        (melded.unwrap_or(target), args)
    }
}
