//! Whether flattening a nest pays. Costs are in instructions, and follow what `lower-exec-masks` would write.

use smallvec::SmallVec;
use waveloom_core::analysis::{Cycles, Dominance};
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Block, Op, Type, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

use super::nest::{Inner, Nest};
use super::plan::{Id, Plan, Step, defines};
use crate::meld::{BRANCH, Cost, Kinds, MASKING, registers};

/// The most that a wave may lose if it used to skip the arms.
const MOST_LOST: Cost = 4;
/// Assigning a boolean for some lanes of its mask.
const MASK_MERGE: Cost = 3;
/// The least that an access holds the memory for, which four vector units share.
const ACCESS: Cost = 2;

/// The cycles saved by a wave on average, if half of all waves have lanes in every block and the others skip what they
/// can.
pub(super) fn saving(
    kinds: &Kinds<'_>,
    dominance: &Dominance,
    plan: &Plan,
    is_vector_bound: impl FnOnce() -> bool,
) -> Result<Cost, &'static str> {
    let (body, nest) = (kinds.body, &plan.nest);
    let (before, after) = (joining(kinds, nest), added(kinds, plan));
    let (mut busy, mut vector) = (before.total() - after.total(), after.vector - before.vector);
    // What a wave that skips never paid before.
    let mut never_paid = 0;
    let tested = tested_blocks(kinds, dominance, nest);
    for &inner in &nest.inner {
        let joins = Some(body.incoming(inner.block).len()).filter(|&edges| edges > 1).unwrap_or(0);
        let own = 1 + joins as Cost + if tested.contains(&inner.block) { BRANCH } else { 0 };
        busy += own;
        if tested.iter().any(|&above| dominance.strictly_dominates(above, inner.block)) {
            never_paid += own;
        }
        if tested.iter().any(|&above| dominance.dominates(above, inner.block)) {
            let speculated: Cost = inner.speculated_ops(body).map(|op| kinds.cost(op)).sum();
            (never_paid, vector) = (never_paid + speculated, vector + speculated);
        }
    }
    let idle = busy - never_paid;
    if busy + idle <= 0 {
        Err("selects and guards would cost as much as the masks that they replace")
    } else if idle < -MOST_LOST {
        Err("a wave that skips the arms would lose too much")
    } else if vector > 0 && is_vector_bound() {
        Err("it would add to the vector unit's work, which is the most here")
    } else {
        Ok(2 * (busy + idle))
    }
}

#[derive(Clone, Copy, Default)]
struct Work {
    scalar: Cost,
    vector: Cost,
}

impl Work {
    fn total(self) -> Cost {
        self.scalar + self.vector
    }
}

/// What it takes today to give the joins their arguments, and to restore the mask at the exit.
fn joining(kinds: &Kinds<'_>, nest: &Nest) -> Work {
    let (body, mut work) = (kinds.body, Work { scalar: 1, vector: 0 });
    let is_constant = |&value: &Value| arith::as_scalar(body, value).is_some();
    let sources = || nest.inner.iter().map(|inner| inner.block).chain([nest.head]);
    for join in nest.inner.iter().map(|inner| inner.block).chain([nest.exit]) {
        for (index, &arg) in body.args(join).iter().enumerate() {
            // A value that is computed on its way in needs no copy, and neither does one of the others.
            let (mut copied, mut computed) = (SmallVec::<[Value; 4]>::new(), 0);
            for &edge in
                sources().flat_map(|it| body.outgoing(it)).filter(|&&it| body.edge_target(it) == join)
            {
                let (value, source) = (body.edge_args(edge)[index], body.edge_source(edge));
                if source != nest.head && body.defining_block(value) == Some(source) && !is_constant(&value) {
                    computed += 1;
                } else if !copied.iter().any(|&it| kinds.are_equal([it, value])) {
                    copied.push(value);
                }
            }
            let (constants, all) = (copied.iter().filter(|it| is_constant(it)).count(), copied.len());
            match body.ty(arg) {
                _ if all + computed < 2 => {}
                Type::I1 => {
                    work.scalar += constants as Cost
                        + MASK_MERGE * (all + computed - constants).saturating_sub(1) as Cost;
                }
                ty => work.vector += registers(ty) * (all - usize::from(all > constants)) as Cost,
            }
        }
    }
    work
}

/// What the steps cost, apart from the ops that are there today.
fn added(kinds: &Kinds<'_>, plan: &Plan) -> Work {
    let (body, mut work, mut guarded) = (kinds.body, Work::default(), plan.nest.head);
    let is =
        |id: Id, test: &dyn Fn(Value) -> bool| matches!(plan.steps[id], Some(Step::Value(it)) if test(it));
    let is_constant = |id| is(id, &|value| arith::as_scalar(body, value).is_some());
    let is_scalar = |id| is(id, &|value| !kinds.uniformity.is_divergent(value));
    for &step in plan.steps.iter().flatten() {
        match step {
            Step::Value(_) | Step::Speculate(_) => {}
            Step::Both(..) => work.scalar += 1,
            Step::Select(_, own, others, Type::I1) => {
                work.scalar += if is_constant(own) || is_constant(others) { 1 } else { MASK_MERGE };
            }
            // A select reads no scalar register but its condition.
            Step::Select(_, own, others, ty) => {
                let copies = [own, others].into_iter().filter(|&id| is_scalar(id) && !is_constant(id));
                work.vector += registers(ty) * (1 + copies.count() as Cost);
            }
            Step::Guard(_, inner) => {
                let is_tested =
                    inner.guarded_ops(body).map(|op| without_lanes(kinds, op)).sum::<Cost>() > BRANCH;
                work.scalar += MASKING + if is_tested { BRANCH } else { 0 };
                guarded = inner.block;
            }
            Step::Merge(own, others, ty) => {
                let is_copied = !plan.steps[own].is_some_and(|own| defines(body, guarded, own));
                work.vector +=
                    registers(ty) * (Cost::from(is_copied) + Cost::from(others.is_some_and(is_scalar)));
            }
        }
    }
    work
}

/// The blocks before which a wave tests for lanes today. A short one leaves that to a block below it.
fn tested_blocks(kinds: &Kinds<'_>, dominance: &Dominance, nest: &Nest) -> SmallVec<[Block; 4]> {
    let own = |inner: &Inner| {
        let ops = inner.guarded_ops(kinds.body).chain(inner.speculated_ops(kinds.body));
        (inner.block, ops.map(|op| without_lanes(kinds, op)).sum())
    };
    let costs: SmallVec<[(Block, Cost); 8]> = nest.inner.iter().map(own).collect();
    let below = |top| costs.iter().filter(move |&&(block, _)| dominance.strictly_dominates(top, block));
    let is_long = |&(top, own): &(Block, Cost)| own + below(top).map(|it| it.1).sum::<Cost>() > BRANCH;
    let is_tested = |it: &&(Block, Cost)| it.1 > BRANCH || is_long(it) && !below(it.0).any(is_long);
    costs.iter().filter(is_tested).map(|it| it.0).collect()
}

/// What an op costs a wave that has no lanes for it. Only shared memory answers sooner than a branch.
fn without_lanes(kinds: &Kinds<'_>, op: Op) -> Cost {
    let body = kinds.body;
    let is_shared = || body.operands(op).last().is_some_and(|&it| body.ty(it) == Space::Shared.ptr());
    match body.opcode(op) {
        cfg::LOAD | cfg::STORE if !is_shared() => BRANCH + 1,
        cfg::STORE => 1,
        _ => kinds.cost(op),
    }
}

/// How the work of each loop, and of the code outside all loops, is split between the vector unit and the rest.
pub(super) struct Balance(SecondaryMap<Block, Work>);

impl Balance {
    pub fn of(kinds: &Kinds<'_>, cycles: &Cycles) -> Balance {
        let (body, mut balance) = (kinds.body, Balance(SecondaryMap::new()));
        for &block in cycles.order().iter() {
            let work = &mut balance.0[Balance::key(cycles, block)];
            work.scalar += MASKING * Cost::from(body.outgoing(block).len() > 1);
            for op in kinds.ops(Some(block)) {
                let is_vector = |&it: &Value| body.ty(it) != Type::I1 && kinds.uniformity.is_divergent(it);
                match body.opcode(op) {
                    cfg::LOAD | cfg::STORE => work.scalar += ACCESS,
                    _ if body.operands(op).iter().any(is_vector) => work.vector += kinds.cost(op),
                    _ => work.scalar += kinds.cost(op),
                }
            }
        }
        balance
    }

    fn key(cycles: &Cycles, block: Block) -> Block {
        cycles.innermost(block).map_or(cycles.order().at(0), |cycle| cycles.header(cycle))
    }

    /// Whether other waves would hide the mask code around a block, so that only vector work counts.
    pub fn is_vector_bound(&self, cycles: &Cycles, block: Block) -> bool {
        let work = self.0[Balance::key(cycles, block)];
        work.vector > 2 * work.scalar
    }
}
