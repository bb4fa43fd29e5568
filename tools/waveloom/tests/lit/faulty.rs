//! A program with passes that panic, for the tests in `faulty/`.

use std::process::ExitCode;

use waveloom::dialects::arith;
use waveloom::pass::{PassContext, PassDef, Preserved};
use waveloom::{Body, Result, Tool, Unit};

/// Those tests set it, which makes this test binary that program.
pub const VARIABLE: &str = "WAVELOOM_FAULTY_TOOL";

pub fn main() -> ExitCode {
    let panic =
        PassDef { name: "panic", summary: "", anchor: None, options: &[], create: |_| Box::new(unwind) };
    let abort = PassDef { name: "abort", create: |_| Box::new(abort), ..panic };
    let together = PassDef { name: "panic-if-stale", create: |_| Box::new(panic_if_stale), ..panic };
    Tool::new().passes(&[panic, abort, together]).main()
}

fn check(unit: &Unit) {
    assert!(unit.body.walk(Body::ROOT).all(|op| unit.body.opcode(op) != arith::SHRSI), "a planted fault");
}

fn unwind(unit: &mut Unit, _: &mut PassContext<'_>) -> Result<Preserved> {
    check(unit);
    Ok(Preserved::Everything)
}

/// As any panic does in a release build.
fn abort(unit: &mut Unit, _: &mut PassContext<'_>) -> Result<Preserved> {
    extern "C" fn without_unwinding(unit: &Unit) {
        check(unit);
    }
    without_unwinding(unit);
    Ok(Preserved::Everything)
}

/// Text does not show that an op was erased.
fn panic_if_stale(unit: &mut Unit, _: &mut PassContext<'_>) -> Result<Preserved> {
    assert_eq!(unit.body.walk(Body::ROOT).count(), unit.body.op_count());
    Ok(Preserved::Everything)
}
