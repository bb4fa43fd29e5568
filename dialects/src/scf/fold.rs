//! What `canonicalize` does with the ops of the `scf` dialect, beyond what follows from their `RegionFlow`.

use waveloom_core::rewrite::{CanonicalPattern, CanonicalPatterns, Parts, Rewriter, require};
use waveloom_core::{Body, Build, Op, Region, Result, Value};

use super::IndexSwitchOp;
use crate::arith;

pub(super) const IF: CanonicalPatterns = CanonicalPatterns(&[CanonicalPattern {
    name: "if-to-select",
    matches: |it, op| {
        let only_yields = |&region: &Region| it.body().ops_in(region).nth(1).is_none();
        require(
            it.body().results(op).len() > 0 && it.body().regions(op).iter().all(only_yields),
            "it does more than choose",
        )
    },
    rewrite: choose,
}]);

pub(super) const INDEX_SWITCH: CanonicalPatterns = CanonicalPatterns(&[CanonicalPattern {
    name: "known-case",
    matches: |it, op| {
        require(arith::as_scalar(it.body(), it.body().operands(op)[0]).is_some(), "its case is not known")
    },
    rewrite: run_case,
}]);

fn yielded(body: &Body, region: Region) -> Parts {
    body.last_op(body.blocks(region)[0]).map_or_else(Parts::new, |end| Parts::from_slice(body.operands(end)))
}

fn choose(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let body = rewriter.body();
    let (condition, [taken, other]) =
        (body.operands(op)[0], [0, 1].map(|at| yielded(body, body.regions(op)[at])));
    let values: Vec<Value> =
        taken.into_iter().zip(other).map(|(a, b)| arith::select(rewriter, condition, a, b)).collect();
    rewriter.replace(op, &values);
    Ok(())
}

fn run_case(rewriter: &mut Rewriter<'_>, op: Op) -> Result<()> {
    let (view, at, (context, body)) = (IndexSwitchOp(op), rewriter.at, rewriter.context_and_body());
    let index = arith::as_scalar(body, view.arg(body)).map(|index| index.bits as u64);
    let case = view.cases(context, body).iter().position(|&case| Some(case) == index);
    let region = case.map_or(view.default_region(body), |case| view.case_regions(body)[case]);
    let (values, block) = (yielded(body, region), body.blocks(region)[0]);
    while let Some(first) = body.first_op(block).filter(|&first| body.next(first).is_some()) {
        body.move_to(first, at);
    }
    rewriter.replace(op, &values);
    Ok(())
}
