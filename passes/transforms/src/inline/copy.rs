//! Copying callees into one function, from the top down, so that no op is copied twice on its way there.

use smallvec::SmallVec;
use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::text::MAX_NESTING;
use waveloom_core::transform::{Callable, remove_unreachable_blocks};
use waveloom_core::{Block, Body, Context, Cursor, Loc, Node, Op, Region, Result, Unit, Value, bail};

use super::call_graph::{CallGraph, Summary, depth_of};
use super::{Role, function, role};

/// Inlines into `body`, which is that of the function `caller`, and counts the calls.
pub(super) fn inline_all(
    context: &Context,
    module: &Body,
    graph: &CallGraph<'_>,
    caller: Op,
    body: &mut Body,
) -> Result<usize> {
    let mut next_block = SecondaryMap::new();
    for pair in body.blocks(Body::ROOT).windows(2) {
        next_block[pair[0]] = pair[1].into();
    }
    let (pending, (values, blocks, callees)) = (graph.summaries[caller].calls.clone(), Default::default());
    let mut inliner =
        Inliner { context, call: Loc::UNKNOWN, body, pending, next_block, values, blocks, callees };
    let (caller, mut count) = (function(module, caller), 0);
    while let Some((call, callee)) = inliner.pending.pop() {
        let (unit, summary) = (function(module, callee), &graph.summaries[callee]);
        let callable = context.interface::<Callable>(unit.opcode).expect("a callee is callable");
        if fits(inliner.body, call, caller, (unit, summary), callable) {
            inliner.inline_call(call, &unit.body, summary, callable);
            count += 1;
        } else if role(context, caller) == Some(Role::Kernel) {
            bail!(
                inliner.body.loc(call),
                "'@{}' cannot be inlined here: lower the regions first",
                unit.name(context)
            );
        }
    }
    let layout =
        std::iter::successors(inliner.body.entry(), |&block| inliner.next_block[block].expand()).collect();
    body.set_blocks(Body::ROOT, layout);
    // What follows a callee that never returns.
    remove_unreachable_blocks(body);
    Ok(count)
}

/// Only a function of the callee's own kind is known to take more blocks, and only in its own region.
fn fits(
    body: &Body,
    call: Op,
    caller: &Unit,
    (callee, summary): (&Unit, &Summary),
    callable: &Callable,
) -> bool {
    let returns =
        |block| callee.body.last_op(block).is_some_and(|op| callee.body.opcode(op) == callable.returns);
    let (is_straight, depth) = (matches!(summary.blocks[..], [only] if returns(only)), depth_of(body, call));
    !summary.stays
        && (is_straight || depth == 0 && caller.opcode == callee.opcode)
        && (depth == 0 || depth + summary.depth < MAX_NESTING / 2)
}

struct Inliner<'a> {
    context: &'a Context,
    /// The location of the call at hand.
    call: Loc,
    body: &'a mut Body,
    /// Calls, with their callees. The last of a block is taken first, so that splitting moves each op once.
    pending: Vec<(Op, Op)>,
    /// The layout of the root region, as a list.
    next_block: SecondaryMap<Block, PackedOption<Block>>,
    // The copies of the current callee's values and blocks, and what its calls go to until they are copied.
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    callees: SecondaryMap<Op, PackedOption<Op>>,
}

impl Inliner<'_> {
    fn add_block_after(&mut self, previous: Block) -> Block {
        let block = self.body.add_block(Body::ROOT);
        self.next_block[block] = std::mem::replace(&mut self.next_block[previous], block.into());
        block
    }

    fn located(&self, loc: Loc) -> Loc {
        self.context.inlined(loc, self.call)
    }

    fn copies(&self, values: &[Value]) -> SmallVec<[Value; 8]> {
        values
            .iter()
            .map(|&value| self.values[value].expect("a definition is copied before its uses"))
            .collect()
    }

    fn copy_arguments(&mut self, source: &Body, block: Block, copy: Block) {
        self.blocks[block] = copy.into();
        for &argument in source.args(block) {
            let loc = self.located(source.value_loc(argument));
            self.values[argument] = self.body.add_arg_at(copy, source.ty(argument), loc).into();
        }
    }

    /// The callee's entry is copied in front of the call, and its other blocks after the call's block.
    fn inline_call(&mut self, call: Op, source: &Body, summary: &Summary, callable: &Callable) {
        self.call = self.body.loc(call);
        let (&entry, others) = summary.blocks.split_first().expect("a callee has an entry");
        let head = self.body.block_of(call).expect("a pending call is in a block");
        for (&parameter, &argument) in source.args(entry).iter().zip(self.body.operands(call)) {
            self.values[parameter] = argument.into();
        }
        summary.calls.iter().for_each(|&(inner, callee)| self.callees[inner] = callee.into());
        let mut last = head;
        for &block in others {
            last = self.add_block_after(last);
            self.copy_arguments(source, block, last);
        }

        let mut returns = SmallVec::<[(Block, Op); 2]>::new();
        for &block in &summary.blocks {
            let copy = if block == entry { head } else { self.blocks[block].expect("it was added above") };
            let at = if block == entry { Cursor::Before(call) } else { Cursor::End(copy) };
            for op in source.ops(block) {
                match source.opcode(op) == callable.returns {
                    true => returns.push((copy, op)),
                    false => self.copy_op(source, op, at),
                }
            }
        }
        summary.calls.iter().for_each(|&(inner, _)| self.callees[inner] = None.into());

        let results = match returns[..] {
            [(block, only)] if block == head => self.copies(source.operands(only)),
            _ => {
                let tail = self.add_block_after(last);
                self.body.move_ops(call, Cursor::End(tail));
                for &(block, op) in &returns {
                    let jump =
                        self.body.create(Node::new(callable.jump, &[], &[]), self.located(source.loc(op)));
                    self.body.insert(jump, Cursor::End(block));
                    self.body.add_edge(jump, tail, &self.copies(source.operands(op)));
                }
                self.body.results(call).map(|result| self.body.add_arg_like(tail, result)).collect()
            }
        };
        self.body.replace(call, &results);
    }

    fn copy_op(&mut self, source: &Body, op: Op, at: Cursor) {
        let (operands, types) = (self.copies(source.operands(op)), source.result_types(op));
        let copy = self
            .body
            .create(Node { operands: &operands, ..source.node(op, &types) }, self.located(source.loc(op)));
        self.body.insert(copy, at);
        for (result, copied) in source.results(op).zip(self.body.results(copy)) {
            self.values[result] = copied.into();
        }
        self.pending.extend(self.callees[op].map(|callee| (copy, callee)));
        if source.is_plain(op) {
            return;
        }
        for &edge in source.edges(op) {
            let target = self.blocks[source.edge_target(edge)].expect("no edge leads to an entry");
            self.body.add_edge(copy, target, &self.copies(source.edge_args(edge)));
        }
        if !source.attrs(op).is_empty() {
            *self.body.attrs_mut(copy) = source.attrs(op).clone();
        }
        for &region in source.regions(op) {
            let target = self.body.add_region(copy);
            self.copy_region(source, region, target);
        }
    }

    fn copy_region(&mut self, source: &Body, region: Region, target: Region) {
        let order = ReversePostOrder::new(source, region);
        for &block in order.blocks() {
            let copy = self.body.add_block(target);
            self.copy_arguments(source, block, copy);
        }
        for &block in order.blocks() {
            let at = Cursor::End(self.blocks[block].expect("it was added above"));
            source.ops(block).for_each(|op| self.copy_op(source, op, at));
        }
    }
}
