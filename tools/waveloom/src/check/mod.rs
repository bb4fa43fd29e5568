//! Checking each pass by execution: [`Compiler::check_each`](crate::Compiler::check_each).
//!
//! The launch is interpreted on the input, and again whenever a pass has changed a function that it uses (`stage`).
//! A value that differs from the stage before is wrong unless that stage left it open (`judging`, `latitude`). The first pass
//! with a wrong value, a fault or invalid IR is the culprit (`history`), and is run again with fewer rewrites to find
//! the one to blame (`rules`). Last, the simulator runs the code object, which adds waits and hazards (`finished`).

mod finished;
mod history;
mod judging;
mod latitude;
mod rules;
mod site;
mod stage;

use waveloom_core::rewrite::Applied;
use waveloom_core::{Context, Diagnostic, Loc};

pub(crate) use self::history::History;

/// How the launch is run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// For the input. Its wave size is the target's, and later stages get a step limit that fits the one before.
    pub interpreter: waveloom_interpreter::Options,
    /// Whether AMDGPU code that the pipeline finishes is also encoded and simulated.
    pub simulates: bool,
    /// As for the simulator.
    pub allow_races: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { interpreter: Default::default(), simulates: true, allow_races: false }
    }
}

/// What the check found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// With one, the pipeline has not run to its end, or has left the module wrong.
    pub culprit: Option<Culprit>,
    /// How often a pass ran on what the launch uses, and after how many of those changed IR was executed.
    pub passes: usize,
    pub executed: usize,
    /// The elements of the launch's buffers, and those that the kernel itself leaves open, which are not compared.
    pub values: usize,
    pub open_values: usize,
    /// What could not be checked, and why.
    pub gaps: Vec<Diagnostic>,
}

/// The first pass that went wrong.
#[derive(Clone, Debug)]
pub struct Culprit {
    /// Its name, or [`Culprit::EMISSION`].
    pub pass: String,
    /// With its options.
    pub spec: String,
    /// Its place among the passes of the pipeline, from 0.
    pub position: usize,
    /// The symbol that it ran on; empty for a module with no name.
    pub function: String,
    pub offence: Offence,
    /// The first value that differs, the fault, or what the verifier says.
    pub evidence: Diagnostic,
    /// The rewrite that does the harm. Where only leaving out whole rules could tell, each rule whose absence mends it.
    pub rewrites: Vec<Applied>,
    /// The text of what it ran on.
    pub before: String,
    pub after: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offence {
    ChangesResult,
    /// A value that was fixed now depends on poison, on the order of waves, or on float freedom.
    OpensResult,
    Faults,
    InvalidIr,
    /// What `structurize` promises does not hold, though the function says so.
    FalseMarks,
    /// The IR could run before, and never does again.
    CannotRun,
}

impl Culprit {
    /// What stands for a pass when the code object does not do what the last IR does.
    pub const EMISSION: &str = "emission";

    /// An error that names the pass and any rule, with the evidence as its notes.
    pub fn diagnostic(&self, context: &Context) -> Diagnostic {
        let what = match self.offence {
            Offence::ChangesResult => "changes the result",
            Offence::OpensResult => "leaves a result open that was fixed",
            Offence::Faults => "makes the kernel fault",
            Offence::InvalidIr => "makes the IR invalid",
            Offence::FalseMarks => "leaves a function wrongly structurized",
            Offence::CannotRun => "leaves IR that cannot run",
        };
        let on = if self.function.is_empty() { String::new() } else { format!(", on '@{}'", self.function) };
        let headline = match &*self.pass {
            Culprit::EMISSION => format!("the emission of the code object {what}"),
            name => format!("the pass '{name}' {what} (pass {} of the pipeline{on})", self.position + 1),
        };
        let error =
            Diagnostic::error(Loc::UNKNOWN, headline).with_note(self.evidence.loc(), self.evidence.message());
        let error =
            self.evidence.notes().iter().fold(error, |error, note| error.with_note(note.loc, &note.message));
        self.rewrites.iter().fold(error, |error, Applied { kind, name, opcode, loc }| {
            let (verdict, op) =
                (if self.rewrites.len() == 1 { "is" } else { "may be" }, context.op_name(*opcode));
            error.with_note(*loc, format!("the {kind} '{name}' {verdict} to blame: it rewrites this '{op}'"))
        })
    }

    /// The IR before and after, each under a heading, as `opt` prints them.
    pub fn dumps(&self) -> String {
        let dump = |when, text: &str| {
            format!("// -----// IR Dump {when} {} //----- //\n{}\n\n", self.spec, text.trim_end())
        };
        dump("Before", &self.before) + &dump("After", &self.after)
    }
}
