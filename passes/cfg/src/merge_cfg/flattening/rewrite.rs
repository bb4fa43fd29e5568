//! Builds a plan's steps at the end of the nest's head. A guarded block stays, and the others are left empty.

use waveloom_core::transform::UseSite;
use waveloom_core::{Body, Builder, Context, Cursor, Edge, Type, Value};
use waveloom_dialects::{arith, cfg};

use super::plan::{Id, Lanes, Plan, Step};
use crate::jumps::Values;
use crate::merge_cfg::terminator;

#[inline(never)]
pub(super) fn apply(context: &Context, body: &mut Body, plan: &Plan) {
    let nest = &plan.nest;
    let blocks = nest.inner.iter().map(|inner| inner.block).chain([nest.head]);
    let ends: Vec<_> = blocks.map(|block| terminator(body, block)).collect();
    let loc = context.without_counts(body.loc(terminator(body, nest.head)));
    body.detach(terminator(body, nest.head));
    let mut rewriter = Rewriter {
        b: Builder::new(context, body, Cursor::End(nest.head), loc),
        results: Vec::with_capacity(plan.steps.len()),
        last_guard: None,
    };
    for step in &plan.steps {
        let result = step.and_then(|step| rewriter.build(step));
        rewriter.results.push(result);
    }
    let passed: Values = plan.passed.iter().map(|&id| rewriter.value(id)).collect();
    cfg::br(&mut rewriter.b, (nest.exit, &passed));

    let results = rewriter.results;
    ends.into_iter().for_each(|end| body.erase(end));
    for &(old, id) in &plan.renamed {
        let guard = body.defining_op(old).and_then(|op| body.block_of(op));
        let outside = body.uses(old).filter(|&slot| body.block_of(body.user(slot)) != guard);
        for site in outside.map(|slot| UseSite::of(body, slot)).collect::<Vec<_>>() {
            site.set(body, results[id].expect("the step is needed"));
        }
    }
    nest.inner.iter().for_each(|inner| body.retain_args(inner.block, |_, _| false));
}

struct Rewriter<'a> {
    b: Builder<'a>,
    results: Vec<Option<Value>>,
    /// The edges out of it and past it.
    last_guard: Option<[Edge; 2]>,
}

impl Rewriter<'_> {
    fn value(&self, id: Id) -> Value {
        self.results[id].expect("the step is needed")
    }

    fn build(&mut self, step: Step) -> Option<Value> {
        match step {
            Step::Value(value) => return Some(value),
            Step::Both(first, (second, holds)) => {
                let [no, yes] = [0, 1].map(|bit| arith::int(&mut self.b, Type::I1, bit));
                let second = self.value(second);
                let second = if holds { second } else { arith::xori(&mut self.b, second, yes) };
                return Some(self.select(first, [second, no]));
            }
            Step::Select(lanes, own, others, _) => {
                return Some(self.select(lanes, [own, others].map(|id| self.value(id))));
            }
            Step::Merge(own, others, ty) => {
                let edges = self.last_guard.expect("a guard comes first");
                let others = others.map(|id| self.value(id)).unwrap_or_else(|| {
                    let branch = self.b.body.edge_op(edges[1]);
                    cfg::undef(&mut Builder::before(self.b.context, self.b.body, branch), ty)
                });
                for (edge, value) in edges.into_iter().zip([self.value(own), others]) {
                    self.b.body.push_edge_arg(edge, value);
                }
                let (join, model) = (self.b.body.edge_target(edges[0]), self.value(own));
                return Some(self.b.body.add_arg_like(join, model));
            }
            Step::Guard((test, holds), inner) => {
                let Cursor::End(from) = self.b.at else {
                    unreachable!("steps are built at the end of a block")
                };
                let rest = inner.guarded_until.expect("the block keeps a guard");
                let (join, end) = (self.b.body.add_block(Body::ROOT), terminator(self.b.body, inner.block));
                self.b.body.move_ops(rest, Cursor::End(join));
                self.b.body.detach(end);
                let (test, ways) = (self.value(test), [(inner.block, &[][..]), (join, &[])]);
                cfg::cond_br(&mut self.b, test, ways[usize::from(!holds)], ways[usize::from(holds)]);
                self.b.at = Cursor::End(inner.block);
                cfg::br(&mut self.b, (join, &[]));
                self.b.at = Cursor::End(join);
                let (out, past) = (self.b.body.outgoing(inner.block), self.b.body.outgoing(from));
                self.last_guard = Some([out[0], past[usize::from(holds)]]);
            }
            // The guard has moved them.
            Step::Speculate(inner) if inner.guarded_until.is_some() => {}
            Step::Speculate(inner) => {
                let body = &mut *self.b.body;
                body.detach(terminator(body, inner.block));
                body.first_op(inner.block).into_iter().for_each(|first| body.move_ops(first, self.b.at));
            }
        }
        None
    }

    fn select(&mut self, (test, holds): Lanes, values: [Value; 2]) -> Value {
        let test = self.value(test);
        let values = [!holds, holds].map(|index| values[usize::from(index)]);
        let bits = values.map(|value| arith::as_scalar(self.b.body, value).map(|it| it.bits));
        let is_test = self.b.body.ty(values[0]) == Type::I1 && bits == [Some(1), Some(0)];
        if is_test { test } else { arith::select(&mut self.b, test, values[0], values[1]) }
    }
}
