//! What an executor counted during a launch.

use serde::Serialize;

/// The counts behind `run --stats`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// Simulated cycles, by the executor's own model.
    pub cycles: u64,
    /// Instructions (or ops) executed.
    pub instructions: u64,
    /// Branches executed, taken or not.
    pub branches: u64,
}

impl Stats {
    /// One line of JSON.
    pub fn to_json(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }
}

impl std::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.instructions += other.instructions;
        self.branches += other.branches;
    }
}
