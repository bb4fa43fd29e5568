//! MLIR's `scf` dialect.

mod fold;
mod parallel_syntax;
pub(crate) mod syntax;
pub(crate) mod verify;

use waveloom_core::dialect::Dialect;
use waveloom_core::transform::RegionFlow;
use waveloom_core::{Body, Context, Value};

waveloom_core::include_loom!("scf");

pub fn dialect() -> Dialect {
    declared()
        .with_verifier(&[FOR], verify::for_loop)
        .with_verifier(&[WHILE], verify::while_loop)
        .with_verifier(&[IF], verify::conditional)
        .with_verifier(&[INDEX_SWITCH], verify::index_switch)
        .with_verifier(&[EXECUTE_REGION], verify::execute_region)
        .with_verifier(&[PARALLEL], verify::parallel)
        .with_verifier(&[REDUCE], verify::reduce)
        .with_verifier(&[FORALL], verify::forall)
        .with_verifier(&[YIELD, CONDITION, REDUCE_RETURN, FORALL_IN_PARALLEL], verify::region_end)
        .with_interface(FOR, RegionFlow::FOR)
        .with_interface(WHILE, RegionFlow::WHILE)
        .with_interface(IF, RegionFlow::IF)
        .with_interface(EXECUTE_REGION, RegionFlow::ONCE)
        .with_interface(IF, fold::IF)
        .with_interface(INDEX_SWITCH, fold::INDEX_SWITCH)
        .with_interface(FOR, syntax::FOR)
        .with_interface(WHILE, syntax::WHILE)
        .with_interface(IF, syntax::IF)
        .with_interface(INDEX_SWITCH, syntax::INDEX_SWITCH)
        .with_interface(EXECUTE_REGION, syntax::EXECUTE_REGION)
        .with_interface(PARALLEL, parallel_syntax::PARALLEL)
        .with_interface(FORALL, parallel_syntax::FORALL)
        .with_interface(FORALL_IN_PARALLEL, parallel_syntax::IN_PARALLEL)
        .with_interface(FORALL_IN_PARALLEL, parallel_syntax::FITS_IN_PARALLEL)
}

impl ForallOp {
    /// The lower bounds, the upper bounds and the steps: each as numbers, and a value for each dynamic number.
    pub fn bounds<'a>(self, context: &'a Context, body: &'a Body) -> [(&'a [u64], &'a [Value]); 3] {
        [
            (self.static_lower_bound(context, body), self.dynamic_lower_bound(body)),
            (self.static_upper_bound(context, body), self.dynamic_upper_bound(body)),
            (self.static_step(context, body), self.dynamic_step(body)),
        ]
    }
}
