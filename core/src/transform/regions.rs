//! The half of `canonicalize` that simplifies control flow, for any dialect that describes its own.

use smallvec::SmallVec;

use super::{
    Branch, Flow, Passage, RegionFlow, Transfer, Volatile, bypass_blocks, join_blocks, jump_along,
    remove_unreachable_blocks_in,
};
use crate::analysis::{Cycles, ReversePostOrder};
use crate::rewrite::{Parts, Pattern, Rewriter, constant_of};
use crate::{Block, Body, Build, Context, Cursor, Edge, Op, Region, Result, Traits, Value};

/// The root, then the regions of each op in order.
pub fn all_regions(body: &Body) -> impl Iterator<Item = Region> + '_ {
    std::iter::once(Body::ROOT).chain(body.walk(Body::ROOT).flat_map(|op| body.regions(op)).copied())
}

/// For any op with edges or regions.
pub(super) fn patterns<'a>() -> [Pattern<Rewriter<'a>>; 3] {
    fn found<T>(it: Option<T>) -> crate::rewrite::Match {
        it.map(drop).ok_or("its way is not known")
    }
    [
        Pattern::new("known-branch", &[], take_branch).when(|rewriter, op| found(known_edge(rewriter, op))),
        Pattern::new("known-region", &[], run_region).when(|rewriter, op| found(known_run(rewriter, op))),
        Pattern::new("idle-region", &[], clear_region).when(|rewriter, op| found(idle_region(rewriter, op))),
    ]
}

/// The edge that a branch takes, or that is as good as any of its others.
fn known_edge(rewriter: &Rewriter<'_>, op: Op) -> Option<Edge> {
    let (context, body) = (rewriter.context(), rewriter.body());
    let (&first, others) = body.edges(op).split_first()?;
    let (&condition, branch) = (body.operands(op).first()?, context.interface::<Branch>(body.opcode(op))?);
    if let Some(value) = constant_of(context, body, condition) {
        return Some(body.edges(op)[(branch.taken)(context, body, op, value)]);
    }
    let way = |edge| (body.edge_target(edge), body.edge_args(edge));
    others.iter().all(|&other| way(other) == way(first)).then_some(first)
}

fn take_branch(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let edge = known_edge(rewriter, op).expect("the pattern has matched");
    let (context, body) = rewriter.context_and_body();
    jump_along(
        context,
        body,
        edge,
        context.interface::<Branch>(body.opcode(op)).expect("it is a branch").jump,
    );
    Ok(())
}

/// The way into an op and, unless that leaves it at once, the way out, if control takes these and no other.
fn known_run(rewriter: &Rewriter<'_>, op: Op) -> Option<(Passage, Option<Passage>)> {
    let (context, body) = (rewriter.context(), rewriter.body());
    let declared = body.regions(op).first().and_then(|_| context.interface::<RegionFlow>(body.opcode(op)))?;
    let constant = |source, index| constant_of(context, body, *body.operands(source).get(index)?);
    if declared.is_counted
        && constant(op, 1).is_none()
        && body.operands(op).first() != body.operands(op).get(1)
    {
        return None;
    }
    let flow = Flow::of(context, body, op)?;
    if declared.is_counted {
        let passage = |source, enters| flow.leaving(source).find(|it| it.target.is_some() == enters).copied();
        let bounds = || Some([constant(op, 0)?, constant(op, 1)?].map(|bound| bound.signed()));
        // An attribute may make the bounds unsigned, which only matters if one is negative.
        let has_options = body.props(op) != 0 || !body.attrs(op).is_empty();
        let distance = match bounds().filter(|bounds| !has_options || bounds.iter().all(|&bound| bound >= 0))
        {
            _ if body.operands(op)[0] == body.operands(op)[1] => 0,
            bounds => bounds.map(|[lower, upper]| upper - lower)?,
        };
        if distance <= 0 {
            return Some((passage(op, false)?, None));
        }
        let entry =
            passage(op, true).filter(|_| constant(op, 2).is_some_and(|step| step.signed() >= distance))?;
        return Some((entry, Some(passage(body.last_op(entry.target?)?, false)?)));
    }
    let only = |source| {
        let mut open = flow.leaving(source).filter(|passage| passage.is_open(constant(source, 0)));
        open.next().filter(|_| open.next().is_none()).copied()
    };
    // An op that always runs its region may have a property that asks for it to stay.
    let may_go = |&Transfer { skipped_arguments, condition, .. }| {
        skipped_arguments == 0 && (condition.is_some() || body.props(op) == 0)
    };
    let entry = only(op).filter(|entry| may_go(entry.transfer))?;
    match entry.target {
        None => Some((entry, None)),
        Some(block) => Some((entry, Some(only(body.last_op(block)?).filter(|exit| exit.target.is_none())?))),
    }
}

fn run_region(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let (entry, exit) = known_run(rewriter, op).expect("the pattern has matched");
    if let Some((block, exit)) = entry.target.zip(exit) {
        // A counter starts at the lower bound, which is the first operand.
        let body = rewriter.body();
        let counter = &body.operands(op)[..entry.transfer.skipped_arguments];
        let values: Parts = counter.iter().chain(entry.values(body)).copied().collect();
        for (index, value) in values.into_iter().enumerate() {
            rewriter.replace_uses(rewriter.body().args(block)[index], value);
        }
        let body = rewriter.body_mut();
        while let Some(inner) = body.first_op(block).filter(|&inner| inner != exit.source) {
            body.move_to(inner, Cursor::Before(op));
        }
    }
    rewriter.replace(op, &Parts::from_slice(exit.unwrap_or(entry).values(rewriter.body())));
    Ok(())
}

/// An optional region that holds only its terminator.
fn idle_region(rewriter: &Rewriter<'_>, op: Op) -> Option<Region> {
    let body = rewriter.body();
    let declared =
        body.regions(op).first().and_then(|_| rewriter.context.interface::<RegionFlow>(body.opcode(op)))?;
    let region = *body.regions(op).get(declared.optional_region?)?;
    let is_idle = matches!(*body.blocks(region), [block] if body.first_op(block) == body.last_op(block));
    (is_idle && body.results(op).len() == 0 && Flow::of(rewriter.context, body, op).is_some())
        .then_some(region)
}

fn clear_region(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let region = idle_region(rewriter, op).expect("the pattern has matched");
    rewriter.body_mut().set_blocks(region, Vec::new());
    Ok(())
}

/// The regions with several blocks, inner ones first.
fn branching_regions(context: &Context, body: &Body) -> Vec<Region> {
    if !body.has_branching_region() {
        return Vec::new();
    }
    // Nothing is known of how an unregistered op enters and leaves its blocks.
    let is_known = |region| body.region_parent(region).is_none_or(|op| !is_unregistered(context, body, op));
    let mut regions: Vec<_> =
        all_regions(body).filter(|&it| body.blocks(it).len() > 1 && is_known(it)).collect();
    regions.reverse();
    regions
}

fn is_unregistered(context: &Context, body: &Body, op: Op) -> bool {
    context.traits(body.opcode(op)).contains(Traits::UNREGISTERED)
}

/// At every depth, but for the regions of unregistered ops. It says whether there were any.
pub(crate) fn remove_unreachable_blocks_throughout(context: &Context, body: &mut Body) -> bool {
    branching_regions(context, body)
        .into_iter()
        .filter(|&region| remove_unreachable_blocks_in(body, region))
        .count()
        > 0
}

/// Joins and bypasses blocks, and replaces the arguments and results that can have only one value. Every block must be
/// reachable. It says whether anything changed.
pub(super) fn simplify(context: &Context, body: &mut Body) -> bool {
    if body.block_count() <= 1 {
        return false;
    }
    let (is_jump, mut is_changed) = (|opcode| Branch::is_jump(context, opcode), false);
    let (mut owners, mut may_part, mut may_wait) = (Vec::new(), true, false);
    for op in body.walk(Body::ROOT) {
        may_part &= !context.traits(body.opcode(op)).contains(Traits::CONVERGENT);
        may_wait |= can_poll(context, body, op);
        owners.extend((!body.regions(op).is_empty()).then_some(op));
    }
    for region in branching_regions(context, body) {
        let is_open = |&block: &Block| {
            !body.incoming(block).iter().any(|&edge| is_unregistered(context, body, body.edge_op(edge)))
        };
        let mut blocks: Vec<Block> =
            ReversePostOrder::new(body, region)[1..].iter().copied().filter(is_open).collect();
        blocks.iter().for_each(|&block| is_changed |= forward_block_arguments(body, block));
        if may_part && may_wait {
            // Without its header a loop would be one with the next inside it, and a work-item that left that first
            // could wait for others that cannot run.
            let cycles = Cycles::new(body, region);
            blocks.retain(|&block| cycles.headed_by(block).is_none());
        }
        is_changed |= join_blocks(body, region, is_jump);
        // Later blocks first, so that an edge is moved once however many blocks it is led past.
        is_changed |= bypass_blocks(body, region, blocks.into_iter().rev(), is_jump, may_part);
    }
    // Inner ops first, since a loop carries a value unchanged only if those inside it do.
    for op in owners.into_iter().rev() {
        is_changed |= Flow::of(context, body, op).is_some_and(|flow| forward_passed_values(body, &flow));
    }
    is_changed
}

/// Whether an op is a volatile load or an atomic update, with which one work-item can wait for another.
fn can_poll(context: &Context, body: &Body, op: Op) -> bool {
    let (opcode, both) = (body.opcode(op), Traits::READS_MEMORY | Traits::WRITES_MEMORY);
    (context.traits(opcode) & (both | Traits::UNREGISTERED)) == both
        || context.interface(opcode).is_some_and(|Volatile(is_volatile)| is_volatile(body, op))
}

/// Replaces a value if all that is passed to it is itself or one other value, which `is_visible` accepts.
fn forward(
    body: &mut Body,
    receiver: Value,
    passed: &[Value],
    is_visible: impl Fn(&Body, Value) -> bool,
) -> bool {
    let mut others = passed.iter().copied().filter(|&value| value != receiver);
    let only = others.next().filter(|&first| others.all(|other| other == first));
    let only = only.filter(|&only| body.is_used(receiver) && is_visible(body, only));
    only.map(|only| body.replace_all_uses(receiver, only)).is_some()
}

fn forward_block_arguments(body: &mut Body, block: Block) -> bool {
    let changes = (0..body.args(block).len()).filter(|&index| {
        let passed: Parts = body.incoming(block).iter().map(|&edge| body.edge_args(edge)[index]).collect();
        forward(body, body.args(block)[index], &passed, |_, _| true)
    });
    changes.count() > 0
}

fn forward_passed_values(body: &mut Body, flow: &Flow<'_>) -> bool {
    let mut is_changed = false;
    // The regions' arguments first, since the results may follow from them.
    let mut passages: SmallVec<[Passage; 4]> = flow.passages.clone();
    passages.sort_by_key(|passage| passage.target.is_none());
    for passage in passages {
        let is_outside = |body: &Body, value| {
            let region = body.defining_block(value).map(|block| body.region_of(block));
            region.is_some_and(|region| body.region_parent(region) != Some(passage.owner))
        };
        for index in 0..passage.values(body).len() {
            let passed: Parts =
                flow.entering(passage.target).map(|other| other.values(body)[index]).collect();
            let receiver = passage.receiver(body, index);
            is_changed |=
                body.ty(receiver) == body.ty(passed[0]) && forward(body, receiver, &passed, is_outside);
        }
    }
    is_changed
}
