//! Removing what no effect depends on, cycles of block arguments and the values that loops carry included.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::Flow;
use crate::analysis::ReversePostOrder;
use crate::pass::{Everywhere, PassContext, PassDef, Preserved};
use crate::{Block, Body, Context, Definition, Op, Region, Result, Traits, Unit, Value};

pub const DCE: PassDef = PassDef {
    name: "dce",
    summary: "Removes the pure ops and the block arguments that no effect depends on",
    anchor: None,
    options: &[],
    create: |_| Box::new(Everywhere(run)),
};

fn run(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    remove_dead_structure(pass.context, &mut unit.body, |body, op| is_pure(pass.context, body, op));
    Ok(Preserved::ControlFlow)
}

#[inline]
pub fn is_pure(context: &Context, body: &Body, op: Op) -> bool {
    context.traits(body.opcode(op)) & (Traits::PURE | Traits::TERMINATOR) == Traits::PURE
}

/// Erases the optional ops with no needed result, and the arguments that are not needed, but for an entry block's.
pub fn remove_dead_code(body: &mut Body, is_optional: impl Fn(&Body, Op) -> bool) {
    remove(None, body, &is_optional);
}

/// As [`remove_dead_code`], but it also sees through the ops with a [`RegionFlow`](super::RegionFlow), and removes
/// them and the values that they pass. It says whether anything changed.
pub fn remove_dead_structure(
    context: &Context,
    body: &mut Body,
    is_optional: impl Fn(&Body, Op) -> bool,
) -> bool {
    remove(Some(context), body, &is_optional)
}

type IsOptional<'a> = &'a dyn Fn(&Body, Op) -> bool;

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Unknown,
    /// The sweep passed its definition before anything needed it.
    Passed,
    Needed,
}

/// One sweep from the last op to the first meets nearly every use before its definition. A worklist does the rest.
struct Needs<'a> {
    /// Without it, every op with regions is needed whole.
    context: Option<&'a Context>,
    values: Vec<Need>,
    /// Which ops with regions must run.
    owners: Vec<bool>,
    /// The values that were found needed after they had been passed.
    pending: Vec<Value>,
    /// The ops that may go or lose values, each before those inside it, and the blocks that may lose arguments.
    doubtful_ops: Vec<Op>,
    doubtful_blocks: Vec<Block>,
}

impl<'a> Needs<'a> {
    fn find(context: Option<&'a Context>, body: &Body, is_optional: IsOptional<'_>) -> Needs<'a> {
        let (values, owners) =
            (vec![Need::Unknown; body.value_count()], vec![false; context.map_or(0, |_| body.op_count())]);
        let (pending, doubtful_ops, doubtful_blocks) = Default::default();
        let mut needs = Needs { context, values, owners, pending, doubtful_ops, doubtful_blocks };
        let mut regions: SmallVec<[Region; 4]> = smallvec![Body::ROOT];
        while let Some(region) = regions.pop() {
            // Here an op may have an effect for which the op around it must run.
            let has_owner = context.is_some() && region != Body::ROOT;
            for (position, &block) in body.blocks(region).iter().enumerate().rev() {
                for op in body.ops_reversed(block) {
                    if !has_owner && body.is_plain(op) && body.results(op).any(|it| needs.is_needed(it)) {
                        needs.need_all(body.operands(op));
                    } else {
                        needs.judge(body, op, is_optional);
                        body.regions(op).iter().for_each(|&inner| regions.push(inner));
                    }
                }
                body.args(block).iter().for_each(|&arg| needs.pass(body, arg));
                if position > 0 && !needs.are_arguments_needed(body, block) {
                    needs.doubtful_blocks.push(block);
                }
            }
        }
        while let Some(value) = needs.pending.pop() {
            needs.need_sources(body, value);
        }
        needs
    }

    #[inline(never)]
    fn judge(&mut self, body: &Body, op: Op, is_optional: IsOptional<'_>) {
        if !body.regions(op).is_empty() {
            self.doubtful_ops.push(op);
            self.start_owner(body, op);
        } else if is_optional(body, op) {
            self.doubtful_ops.push(op);
        } else if !self.only_ends_region(body, op) {
            return self.need_effect(body, op);
        }
        body.results(op).for_each(|result| self.pass(body, result));
    }

    /// The sweep comes to a value's definition.
    #[inline]
    fn pass(&mut self, body: &Body, value: Value) {
        match self.is_needed(value) {
            true => self.need_sources(body, value),
            false => self.values[value.index()] = Need::Passed,
        }
    }

    #[inline]
    fn is_needed(&self, value: Value) -> bool {
        self.values[value.index()] == Need::Needed
    }

    fn are_arguments_needed(&self, body: &Body, block: Block) -> bool {
        body.args(block).iter().all(|&arg| self.is_needed(arg))
    }

    fn start_owner(&mut self, body: &Body, op: Op) {
        match self.flow(body, op) {
            _ if self.is_wrapper(body, op) => {}
            // A loop that may not end has that as its effect.
            Some(flow) if flow.is_loop() && !flow.declared.is_counted => self.need_owner(body, Some(op)),
            Some(_) => {}
            None => self.need_effect(body, op),
        }
    }

    #[inline]
    fn flow(&self, body: &Body, op: Op) -> Option<Flow<'a>> {
        Flow::of(self.context?, body, op)
    }

    /// Whether an op has no effects but those inside it, and ends. With no flow, it is needed whole or not at all.
    #[inline]
    fn is_wrapper(&self, body: &Body, op: Op) -> bool {
        let (regions, telling) =
            (body.regions(op), Traits::RECURSIVE_EFFECTS | Traits::MAY_TRAP | Traits::TERMINATOR);
        !regions.is_empty()
            && self
                .context
                .is_some_and(|it| it.traits(body.opcode(op)) & telling == Traits::RECURSIVE_EFFECTS)
            && regions.iter().all(|&region| body.blocks(region).len() <= 1)
    }

    /// Whether an op is a terminator that matters only if the op around it does.
    #[inline]
    fn only_ends_region(&self, body: &Body, op: Op) -> bool {
        let is_seen_through = |parent| self.is_wrapper(body, parent) || self.flow(body, parent).is_some();
        self.context.is_some_and(|context| context.traits(body.opcode(op)).contains(Traits::TERMINATOR))
            && body.regions(op).is_empty()
            && body.parent_of(op).is_some_and(is_seen_through)
    }

    /// Whether an op with regions must run, with all its results and all the arguments of its blocks.
    #[inline]
    fn is_needed_whole(&self, body: &Body, op: Op) -> bool {
        let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
        let mut values = blocks.flat_map(|&block| body.args(block)).copied().chain(body.results(op));
        self.owners.get(op.index()) == Some(&true) && values.all(|value| self.is_needed(value))
    }

    #[inline]
    fn need(&mut self, value: Value) {
        if std::mem::replace(&mut self.values[value.index()], Need::Needed) == Need::Passed {
            self.pending.push(value);
        }
    }

    #[inline(always)]
    fn need_all(&mut self, values: &[Value]) {
        for &value in values {
            self.need(value);
        }
    }

    fn need_effect(&mut self, body: &Body, op: Op) {
        body.results(op).for_each(|result| self.values[result.index()] = Need::Needed);
        self.need_all(body.operands(op));
        // An op that no dialect declares may pass its successors' arguments among its operands.
        for &edge in body.edges(op).iter().filter(|&&edge| body.edge_args(edge).is_empty()) {
            self.need_all(body.args(body.edge_target(edge)));
        }
        if self.context.is_some() {
            self.need_owner(body, body.parent_of(op));
        }
    }

    /// An op with regions must run, and so must those around it.
    fn need_owner(&mut self, body: &Body, mut owner: Option<Op>) {
        while let Some(op) = owner.filter(|op| !std::mem::replace(&mut self.owners[op.index()], true)) {
            let flow = self.flow(body, op);
            for passage in flow.iter().flat_map(|flow| &flow.passages) {
                self.need_all(&body.operands(passage.source)[..passage.transfer.skipped_operands]);
            }
            if flow.is_none() && self.is_wrapper(body, op) {
                let ends =
                    body.regions(op).iter().filter_map(|&region| body.last_op(*body.blocks(region).first()?));
                ends.chain([op]).flat_map(|op| body.operands(op)).for_each(|&operand| self.need(operand));
            }
            owner = body.parent_of(op);
        }
    }

    fn need_sources(&mut self, body: &Body, value: Value) {
        match body.def(value) {
            Definition::Result(op, _) if body.is_plain(op) => self.need_all(body.operands(op)),
            Definition::Result(op, index) => match self.flow(body, op) {
                Some(flow) => self.need_passed(body, &flow, None, index),
                None if self.is_wrapper(body, op) => self.need_owner(body, Some(op)),
                None => self.need_all(body.operands(op)),
            },
            Definition::Argument(block, index) => {
                let incoming =
                    body.incoming(block).iter().filter_map(|&edge| body.edge_args(edge).get(index));
                incoming.for_each(|&arg| self.need(arg));
                if let Some(flow) =
                    body.region_parent(body.region_of(block)).and_then(|op| self.flow(body, op))
                {
                    self.need_passed(body, &flow, Some(block), index);
                }
            }
        }
    }

    /// An operand stays or goes for all the passages that it takes, so one needed receiver keeps the others.
    fn need_passed(&mut self, body: &Body, flow: &Flow<'_>, target: Option<Block>, position: usize) {
        for passage in flow.entering(target) {
            self.need_owner(body, Some(passage.owner));
            if let Some(index) = position.checked_sub(passage.transfer.skipped_arguments) {
                self.need(passage.values(body)[index]);
                flow.leaving(passage.source).for_each(|sibling| self.need(sibling.receiver(body, index)));
            }
        }
    }
}

fn remove(context: Option<&Context>, body: &mut Body, is_optional: IsOptional<'_>) -> bool {
    let mut needs = Needs::find(context, body, is_optional);
    let mut blocks = std::mem::take(&mut needs.doubtful_blocks);
    let is_needed = |value: Value| needs.is_needed(value);
    let (mut dead, mut narrowed) = (Vec::with_capacity(needs.doubtful_ops.len()), Vec::new());
    for &op in &needs.doubtful_ops {
        if body.regions(op).is_empty() {
            if !body.results(op).any(is_needed) {
                dead.push(op);
            }
            continue;
        }
        if needs.is_needed_whole(body, op) {
            continue;
        }
        match needs.flow(body, op) {
            Some(_) if !needs.owners[op.index()] => dead.push(op),
            Some(flow) => {
                let mut passed =
                    flow.passages.iter().flat_map(|it| (0..it.values(body).len()).map(move |at| (it, at)));
                if passed.any(|(passage, index)| !is_needed(passage.receiver(body, index))) {
                    narrowed.push(flow);
                }
            }
            None if needs.is_wrapper(body, op) && !needs.owners[op.index()] => dead.push(op),
            None => {}
        }
    }
    blocks.retain(|&block| !needs.are_arguments_needed(body, block));
    let is_changed = !(dead.is_empty() && blocks.is_empty() && narrowed.is_empty());
    blocks.into_iter().for_each(|block| body.retain_args(block, |_, arg| is_needed(arg)));
    // Inner ops first, since erasing an op erases what it holds.
    dead.into_iter().rev().for_each(|op| body.erase(op));
    narrowed.iter().for_each(|flow| retain_passed(body, flow, is_needed));
    narrowed.iter().for_each(|flow| retain_results(body, flow.passages[0].owner, is_needed));
    is_changed
}

#[inline(never)]
fn retain_passed(body: &mut Body, flow: &Flow<'_>, is_needed: impl Fn(Value) -> bool) {
    let is_first =
        |index: usize| flow.passages[..index].iter().all(|it| it.source != flow.passages[index].source);
    for passage in (0..flow.passages.len()).filter(|&index| is_first(index)).map(|index| flow.passages[index])
    {
        let skipped = passage.transfer.skipped_operands;
        let stays = |index: usize| index < skipped || is_needed(passage.receiver(body, index - skipped));
        let operands = body.operands(passage.source).iter().enumerate();
        let kept: SmallVec<[Value; 8]> =
            operands.filter_map(|(index, &it)| stays(index).then_some(it)).collect();
        body.set_operands(passage.source, &kept);
    }
    for passage in &flow.passages {
        if let Some(block) = passage.target {
            let skipped =
                SmallVec::<[Value; 2]>::from_slice(&body.args(block)[..passage.transfer.skipped_arguments]);
            body.retain_args(block, |_, arg| is_needed(arg) || skipped.contains(&arg));
        }
    }
}

/// Results are numbered consecutively, so the needed ones move to the front.
fn retain_results(body: &mut Body, op: Op, is_needed: impl Fn(Value) -> bool) {
    let mut places = body.results(op);
    for (result, place) in body.results(op).filter(|&result| is_needed(result)).zip(places.by_ref()) {
        body.set_type(place, body.ty(result));
        body.replace_all_uses(result, place);
    }
    places.for_each(|_| body.drop_last_result(op));
}

/// Erases the blocks of the root region that no path from the entry leads to.
pub fn remove_unreachable_blocks(body: &mut Body) {
    remove_unreachable_blocks_in(body, Body::ROOT);
}

/// The same for any region. It says whether there were any.
pub fn remove_unreachable_blocks_in(body: &mut Body, region: Region) -> bool {
    let order = ReversePostOrder::new(body, region);
    let has_any = order.len() < body.blocks(region).len();
    if has_any {
        let kept = body.blocks(region).iter().copied().filter(|&block| order.is_reachable(block)).collect();
        body.set_blocks(region, kept);
    }
    has_any
}
