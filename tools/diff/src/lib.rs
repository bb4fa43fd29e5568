//! Compares two builds of a kernel by running both on the simulator, with no launch file.
//!
//! From the kernel's `signature` come generated `inputs`. The `search` varies them to cover more of A's code, and
//! on each that does it compares the `results` of A and B.

mod contents;
mod inputs;
mod results;
mod search;
mod signature;

use std::fmt;

use waveloom_sim::CodeObject;

pub use inputs::Inputs;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Chooses the arguments and the contents of memory.
    pub seed: u64,
    /// Lets two floats differ by this much times the larger of 1 and their magnitudes.
    pub tolerance: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// With the first difference.
    Different(String),
    /// With the reason.
    Inconclusive(String),
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Different(_) => "different",
            Self::Inconclusive(_) => "inconclusive",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Same => None,
            Self::Different(reason) | Self::Inconclusive(reason) => Some(reason),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub kernel: String,
    pub verdict: Verdict,
    /// The simulated cycles of A and B, if both ran to the end.
    pub cycles: Option<[u64; 2]>,
    /// The share of A's instructions that ran in the launches that were compared.
    pub coverage: f64,
    /// The launch that differed, or else the one that the cycles are of.
    pub inputs: Option<Inputs>,
}

/// The names of the kernels that either object has, A's first.
pub fn kernels([a, b]: [&CodeObject; 2]) -> Vec<&str> {
    let only_in_b = b.kernels.iter().filter(|kernel| a.kernel(&kernel.metadata.name).is_none());
    a.kernels.iter().chain(only_in_b).map(|kernel| &*kernel.metadata.name).collect()
}

/// Compares the kernel of this name in A and in B, on the calling thread.
pub fn compare(objects: [&CodeObject; 2], kernel: &str, options: Options) -> Comparison {
    match signature::Signature::of(objects, kernel) {
        Ok(signature) => search::run(objects, signature, options),
        Err(verdict) => {
            Comparison { kernel: kernel.to_owned(), verdict, cycles: None, coverage: 0.0, inputs: None }
        }
    }
}

impl Comparison {
    pub fn to_json(&self) -> serde_json::Value {
        let mut json = serde_json::json!({"kernel": self.kernel, "verdict": self.verdict.name()});
        if let Some(cycles) = self.cycles {
            json["cycles"] = cycles.as_slice().into();
        }
        json["coverage"] = ((self.coverage * 1e3).floor() / 1e3).into();
        if let Some(reason) = self.verdict.reason() {
            json["reason"] = reason.into();
        }
        json
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kernel.escape_debug(), self.verdict.name())?;
        if let Some([a, b]) = self.cycles {
            write!(f, ", {a} and {b} simulated cycles ({:.2}x)", b as f64 / a as f64)?;
        }
        if self.coverage > 0.0 {
            write!(f, ", {}% of A's instructions ran", (100.0 * self.coverage).floor())?;
        }
        for line in self.verdict.reason().into_iter().flat_map(str::lines) {
            write!(f, "\n  {line}")?;
        }
        match (&self.verdict, &self.inputs) {
            (Verdict::Different(_), Some(inputs)) => write!(f, "\n  with {inputs}"),
            _ => Ok(()),
        }
    }
}
