//! A row of branches on `r && c0`, `r && c1` and so on, as at the edge of a tile. Each becomes a branch on `r` around
//! one on its own half, and the next round merges those on `r`.

use waveloom_core::pass::PassContext;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Traits, Unit, Value};
use waveloom_dialects::{alu, cfg};

use super::conditions::{Logic, logic};
use super::{View, condition, terminator};

/// Testing `r` is one more branch, and saves an `and` for each guard, and all their branches where it fails. A uniform
/// test costs half as much.
const LEAST_UNIFORM: usize = 4;
const LEAST_DIVERGENT: usize = 8;

/// A branch to one arm or past it.
struct Guard {
    block: Block,
    halves: [Value; 2],
    is_lazy: bool,
    next: Block,
}

impl Guard {
    fn at(body: &Body, block: Block) -> Option<Guard> {
        let Logic::Either { operands: halves, absorbing: false, is_lazy } =
            logic(body, condition(body, block)?)
        else {
            return None;
        };
        let [arm, next] = [0, 1].map(|index| body.edge_target(body.outgoing(block)[index]));
        let is_triangle = body.incoming(arm).len() == 1
            && body.successors(arm).eq([next])
            && body.incoming(next).len() == 2;
        is_triangle.then_some(Guard { block, halves, is_lazy, next })
    }

    /// Whether the block does nothing that the work-items who pass its arm by would need.
    fn only_serves_its_arm(&self, context: &Context, body: &Body) -> bool {
        let (branch, arm) = (terminator(body, self.block), body.edge_target(body.outgoing(self.block)[0]));
        body.ops(self.block).filter(|&op| op != branch).all(|op| {
            let is_within = |slot| {
                [Some(self.block), Some(arm)].contains(&body.block_of(body.user(slot)))
                    && (body.user(slot) != branch || body.edge_of_use(slot).is_none())
            };
            context.traits(body.opcode(op)) & (Traits::PURE | Traits::CONVERGENT) == Traits::PURE
                && body.results(op).all(|result| body.uses(result).all(is_within))
        })
    }
}

pub(super) fn split_shared_guards(unit: &mut Unit, pass: &PassContext<'_>, view: &View) -> bool {
    let (context, body) = (pass.context, &unit.body);
    let (mut rows, mut resume_at) = (Vec::new(), None);
    for first in view.branches.iter().filter_map(|&block| Guard::at(body, block)) {
        let Some(second) =
            Guard::at(body, first.next).filter(|_| view.cycles.order().position(first.block) > resume_at)
        else {
            continue;
        };
        let Some(&shared) = first.halves.iter().find(|half| second.halves.contains(half)) else { continue };
        let continues = |guard: &Guard| {
            guard.halves.contains(&shared)
                && view.cycles.headed_by(guard.block).is_none()
                && guard.only_serves_its_arm(context, body)
        };
        let row: Vec<Guard> =
            std::iter::successors(Some(first), |guard| Guard::at(body, guard.next).filter(continues))
                .collect();
        resume_at = view.cycles.order().position(row[row.len() - 1].block);
        let (loc, count) = (body.loc(terminator(body, row[0].block)), row.len());
        if count >= LEAST_DIVERGENT
            || count >= LEAST_UNIFORM && !view.across_wave(context, unit).is_divergent(shared)
        {
            pass.remark(loc, || {
                format!("the half that this condition shares with the next {} is tested once", count - 1)
            });
            rows.push((shared, row));
        } else {
            view.refuse(loc, "not merged", "too few guards in a row share half of this condition");
        }
    }
    rows.iter().for_each(|(shared, row)| split(context, &mut unit.body, *shared, row));
    !rows.is_empty()
}

fn split(context: &Context, body: &mut Body, mut shared: Value, row: &[Guard]) {
    let own = |guard: &Guard, shared| guard.halves[usize::from(guard.halves[0] == shared)];
    let halves: Vec<Value> = row.iter().map(|guard| own(guard, shared)).collect();
    // The first guard need not have looked at it, and then it may be poison.
    if row[0].is_lazy && row[0].halves[0] != shared {
        shared = alu::freeze(&mut Builder::before(context, body, terminator(body, row[0].block)), shared);
    }
    for (guard, half) in row.iter().zip(halves) {
        let branch = terminator(body, guard.block);
        let (inner, past) = (body.split_block(branch), body.edge_args(body.edges(branch)[1]).to_vec());
        body.set_operand(branch, 0, half);
        let mut builder = Builder::new(context, body, Cursor::End(guard.block), body.loc(branch));
        cfg::cond_br(&mut builder, shared, (inner, &[]), (guard.next, &past));
    }
}
