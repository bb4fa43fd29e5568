//! Transforms of `kernel.for`, and the analyses that they share. `docs/loops.md` describes them.

mod aliasing;
mod copy;
mod cost;
mod counted;
mod dependence;
mod footprint;
mod fuse;
mod interchange;
mod linear;
mod pressure;
mod unroll;

use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::{Body, Context, Loc, Op};
use waveloom_dialects::kernel;

pub use fuse::PASS as FUSE;
pub use interchange::PASS as INTERCHANGE;
pub use unroll::PASS as UNROLL;

/// What a transform did, or why it declined: the words of its remark.
type Verdict<T> = Result<T, String>;

/// Each loop before those inside it.
fn loops(body: &Body) -> Vec<Op> {
    body.walk(Body::ROOT).filter(|&op| body.opcode(op) == kernel::FOR).collect()
}

fn require(condition: bool, otherwise: &str) -> Verdict<()> {
    if condition { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// An op's name with its line, for a remark.
fn describe(context: &Context, body: &Body, op: Op) -> String {
    let line = context.position(body.loc(op)).map(|at| format!(" on line {}", at.line));
    format!("the '{}'{}", context.op_name(body.opcode(op)), line.unwrap_or_default())
}

/// Makes the remarks of one pass, and counts its changes.
struct Tally {
    /// What the pass does to a loop, as in "not fused".
    verb: &'static str,
    changes: usize,
}

impl Tally {
    fn new(verb: &'static str) -> Tally {
        Tally { verb, changes: 0 }
    }

    /// Says whether the loop was changed.
    fn note(&mut self, pass: &PassContext<'_>, loc: Loc, verdict: Verdict<String>) -> bool {
        match &verdict {
            Ok(how) => pass.remark(loc, || format!("{} {how}", self.verb)),
            Err(why) => pass.remark(loc, || format!("not {}: {why}", self.verb)),
        }
        if verdict.is_ok() {
            self.changes += 1;
        }
        verdict.is_ok()
    }

    fn finish(self, pass: &PassContext<'_>) -> Preserved {
        pass.count(self.verb, self.changes);
        if self.changes == 0 { Preserved::Everything } else { Preserved::Nothing }
    }
}
