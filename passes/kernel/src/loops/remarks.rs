//! What the transforms say of each loop.

use std::borrow::Cow;

use waveloom_core::pass::{PassContext, Preserved};
use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Body, Context, Loc, Op, Opcode};

/// A part of a remark. The ops in it are named only if it is shown, since finding a line takes a scan of the source.
#[derive(Clone, Debug)]
pub struct Words {
    text: Cow<'static, str>,
    ops: SmallVec<[(Opcode, Loc); 2]>,
}

/// `Err` says why a transform declines.
pub type Verdict<T> = Result<T, Words>;

impl Words {
    /// Each `$` in the text stands for the next op.
    pub fn about(text: impl Into<Cow<'static, str>>, body: &Body, ops: &[Op]) -> Words {
        Words { text: text.into(), ops: ops.iter().map(|&op| (body.opcode(op), body.loc(op))).collect() }
    }

    pub fn after(self, start: &str) -> Words {
        Words { text: format!("{start}{}", self.text).into(), ..self }
    }

    fn spelled(&self, context: &Context) -> String {
        let mut names = self.ops.iter().map(|&(opcode, loc)| {
            let line = context.position(loc).map(|at| format!(" on line {}", at.line));
            format!("the '{}'{}", context.op_name(opcode), line.unwrap_or_default())
        });
        self.text.split('$').map(|part| part.to_owned() + &names.next().unwrap_or_default()).collect()
    }
}

impl<T: Into<Cow<'static, str>>> From<T> for Words {
    fn from(text: T) -> Words {
        Words { text: text.into(), ops: SmallVec::new() }
    }
}

pub fn require(condition: bool, otherwise: &'static str) -> Verdict<()> {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

/// Makes the remarks of one pass, and counts its changes.
pub struct Tally {
    /// What the pass does to a loop, as in "not fused".
    verb: &'static str,
    changes: usize,
}

impl Tally {
    pub fn new(verb: &'static str) -> Tally {
        Tally { verb, changes: 0 }
    }

    /// Says whether the loop was changed.
    pub fn note(&mut self, pass: &PassContext<'_>, loc: Loc, verdict: Verdict<Words>) -> bool {
        match &verdict {
            Ok(how) => {
                pass.remark(loc, || format!("{} {}", self.verb, how.spelled(pass.context)));
                self.changes += 1;
            }
            Err(why) => pass.remark(loc, || format!("not {}: {}", self.verb, why.spelled(pass.context))),
        }
        verdict.is_ok()
    }

    pub fn finish(self, pass: &PassContext<'_>) -> Preserved {
        pass.count(self.verb, self.changes);
        if self.changes == 0 { Preserved::Everything } else { Preserved::Nothing }
    }
}
