//! The `kernel` dialect.

mod barriers;
mod buffer;
mod combine;
mod variance;
mod verify;

pub use buffer::{Buffer, Measure, lowered_attributes, lowered_type, lowered_types};
pub use variance::Variance;
use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::transform::{Call, Callable, RegionFlow};
use waveloom_core::verify::VerifyInUnit;
use waveloom_core::{Body, Context, Op, Unit, Value, builtin};

use crate::{cfg, func, scf};

waveloom_core::include_loom!("kernel");

/// Marks a `kernel.func` that is called, and not launched.
pub const DEVICE: &str = "device";
/// On a `kernel.for`: about how many iterations it runs each time. It guides unrolling, and promises nothing.
pub const TRIP_COUNT: &str = "trip_count";
/// On a `kernel.for`: how many iterations to run as one, whatever the cost model says. 1 keeps the loop as it is.
pub const UNROLL: &str = "unroll";

/// The ops that read or write elements of a buffer.
pub const ACCESSES: &[loom::Opcode] =
    &[LOAD, STORE, LOAD_VECTOR, STORE_VECTOR, ATOMIC_UPDATE, COMPARE_EXCHANGE];

pub fn dialect() -> Dialect {
    declared()
        .with_verifier(&[ALLOC], verify::alloc)
        .with_verifier(&[VIEW], verify::view)
        .with_verifier(&[DIM, STRIDE], verify::measure)
        .with_verifier(ACCESSES, verify::access)
        .with_verifier(&[FENCE], verify::fence)
        .with_verifier(&[PACK], verify::pack)
        .with_verifier(&[VECTOR_REDUCE, WAVE_REDUCE, WAVE_SCAN, GROUP_REDUCE, GROUP_SCAN], verify::reduction)
        .with_verifier(&[FOR], verify::for_loop)
        .with_verifier(&[WHILE], scf::verify::while_loop)
        .with_verifier(&[IF], scf::verify::conditional)
        .with_verifier(&[YIELD, CONDITION], verify::region_end)
        .with_interface(FUNC, VerifyUnit(verify::function))
        .with_interface(builtin::MODULE, VerifyUnit(barriers::module))
        .with_interface(RETURN, VerifyInUnit(verify::function_end))
        .with_interface(CALL, VerifyInUnit(verify::call))
        .with_interface(VARIABLE, VerifyInUnit(verify::variable))
        .with_interface(FUNC, Callable { returns: RETURN, jump: cfg::BR, kernel_mark: None })
        .with_interface(CALL, Call(|_, body, op| CallOp(op).callee(body)))
        .with_interface(FOR, RegionFlow::FOR)
        .with_interface(WHILE, RegionFlow::WHILE)
        .with_interface(IF, RegionFlow::IF)
        .with_interface(FOR, scf::syntax::FOR)
        .with_interface(WHILE, scf::syntax::WHILE)
        .with_interface(IF, scf::syntax::IF)
}

/// Whether a function of this level or a lower one is a kernel.
pub fn is_launched(context: &Context, function: &Unit) -> bool {
    match function.opcode {
        FUNC => !function.attrs.has(context, DEVICE),
        _ => function.attrs.has(context, cfg::attrs::KERNEL),
    }
}

/// The buffer and the indices of a view, or of one of the [`ACCESSES`].
pub fn accessed_element(body: &Body, op: Op) -> (Value, &[Value]) {
    let values = match body.opcode(op) {
        VIEW => return (ViewOp(op).buffer(body), ViewOp(op).indices(body)),
        LOAD | LOAD_VECTOR => 0,
        COMPARE_EXCHANGE => 2,
        _ => 1,
    };
    let operands = body.operands(op);
    (operands[values], &operands[values + 1..])
}

/// The vector that a `load_vector` or a `store_vector` moves, and the alignment that it promises.
pub fn accessed_vector(body: &Body, op: Op) -> Option<(Value, u32)> {
    match body.opcode(op) {
        LOAD_VECTOR => Some((body.result(op, 0), LoadVectorOp(op).align(body))),
        STORE_VECTOR => Some((body.operands(op)[0], StoreVectorOp(op).align(body))),
        _ => None,
    }
}

/// How one of the reductions or scans joins values, and whether it is an exclusive scan.
pub fn combination(body: &Body, op: Op) -> (Combine, bool) {
    match body.opcode(op) {
        WAVE_SCAN | GROUP_SCAN => (WaveScanOp(op).combine(body), WaveScanOp(op).exclusive(body)),
        _ => (WaveReduceOp(op).combine(body), false),
    }
}
