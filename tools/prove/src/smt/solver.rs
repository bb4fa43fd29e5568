//! Talking to z3.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;
use waveloom_core::{Diagnostic, Loc, Result, bail};

use super::Query;

/// For each unit of effort: z3's own count of its steps, which is the same on every machine; the gates beyond which a
/// formula is only simplified; and the time after which z3 is taken to be stuck.
const STEPS: u64 = 1_000_000;
const GATES: u64 = 25_000;
const PATIENCE: Duration = Duration::from_secs(60);

/// What z3 is asked to print after each reply.
const END: &str = "end";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    No,
    /// With the bits of some variables. The others may have any.
    Yes(Vec<(usize, u128)>),
    Unknown,
}

/// A z3 process, started when it is first needed. Its answers can depend on what it was asked before.
pub struct Solver {
    program: PathBuf,
    effort: u32,
    process: Option<Process>,
    answers: FxHashMap<Query, Answer>,
}

/// Threads do its reading and its writing, so that neither can block us.
struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Solver {
    pub fn new(program: &Path, effort: u32) -> Solver {
        Solver { program: program.to_owned(), effort, process: None, answers: FxHashMap::default() }
    }

    pub fn ask(&mut self, query: Query) -> Result<Answer> {
        if let Some(answer) = self.answers.get(&query) {
            return Ok(answer.clone());
        }
        let answer = self.solve(&query)?.unwrap_or(Answer::Unknown);
        self.answers.insert(query, answer.clone());
        Ok(answer)
    }

    /// `None` if z3 is stuck.
    fn solve(&mut self, query: &Query) -> Result<Option<Answer>> {
        // More steps seldom help with a multiplier or a divider.
        let steps = if query.cost == 0 { 3 * STEPS } else { STEPS };
        let (steps, tactic) = ((steps * u64::from(self.effort)).min(u32::MAX.into()), self.tactic(query));
        let limited = format!("(set-option :rlimit {steps})(check-sat-using {tactic})(set-option :rlimit 0)");
        let Some(reply) = self.exchange(format!("(push)\n{}{limited}", query.text))? else { return Ok(None) };
        let answer = match reply.trim() {
            "unsat" => Answer::No,
            "unknown" => Answer::Unknown,
            "sat" if query.variables.is_empty() => Answer::Yes(Vec::new()),
            "sat" => {
                let names: Vec<String> = query.variables.iter().map(|index| format!("v{index}")).collect();
                let Some(reply) = self.exchange(format!("(get-value ({}))", names.join(" ")))? else {
                    return Ok(None);
                };
                let values: Vec<u128> = reply.split('#').skip(1).filter_map(number).collect();
                if values.len() != names.len() {
                    return Err(self.fault(&format!("gave a model that cannot be read: {}", reply.trim())));
                }
                Answer::Yes(query.variables.iter().copied().zip(values).collect())
            }
            other if ["resource limit", "canceled", "memory"].iter().any(|it| other.contains(it)) => {
                Answer::Unknown
            }
            other => return Err(self.fault(&format!("gave an answer that cannot be read: {other}"))),
        };
        self.process.iter().for_each(|process| drop(process.input.send("(pop)\n".to_owned())));
        Ok(Some(answer))
    }

    fn tactic(&self, query: &Query) -> String {
        if query.has_quantifier {
            return "(then simplify smt)".to_owned();
        }
        let floats = if query.has_floats { "fpa2bv simplify" } else { "" };
        let unknowns = if query.has_unknowns { "ackermannize_bv simplify" } else { "" };
        let is_small = query.cost <= GATES * u64::from(self.effort);
        let search = if is_small { format!("{floats} {unknowns} bit-blast sat") } else { String::new() };
        format!("(then simplify propagate-values solve-eqs simplify {search})")
    }

    /// What z3 prints for some commands; `None` if it is stuck, and has been stopped.
    fn exchange(&mut self, commands: String) -> Result<Option<String>> {
        let process = match self.process.take() {
            Some(process) => process,
            None => self.start()?,
        };
        let _ = process.input.send(format!("{commands}\n(echo \"{END}\")\n"));
        let mut reply = String::new();
        loop {
            match process.output.recv_timeout(PATIENCE * self.effort) {
                Ok(line) if line.trim_matches('"') == END => break,
                Ok(line) if reply.len() < 1 << 20 => reply.extend([&line, " "]),
                Ok(_) => return Err(self.fault("prints without end")),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => return Err(self.fault("ended before it answered")),
            }
        }
        self.process = Some(process);
        Ok(Some(reply))
    }

    fn start(&self) -> Result<Process> {
        let mut command = Command::new(&self.program);
        command.args(["-in", "-memory:2048", "rewriter.hi_fp_unspecified=true"]);
        let mut child =
            match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() {
                Ok(child) => child,
                Err(error) => bail!(Loc::UNKNOWN, "cannot run '{}': {error}", self.program.display()),
            };
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, to_write), (read, output)) = (channel::<String>(), channel());
        thread::spawn(move || to_write.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(std::io::Result::ok).try_for_each(|line| read.send(line))
        });
        Ok(Process { child, input, output })
    }

    fn fault(&self, what: &str) -> Diagnostic {
        Diagnostic::error(Loc::UNKNOWN, format!("the solver '{}' {what}", self.program.display()))
    }
}

/// What follows the `#` of `#x1f` or `#b101`.
fn number(text: &str) -> Option<u128> {
    let (base, digits) = text.split(')').next()?.split_at_checked(1)?;
    u128::from_str_radix(digits.trim(), if base == "x" { 16 } else { 2 }).ok()
}
