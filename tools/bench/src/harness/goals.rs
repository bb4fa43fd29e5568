//! What the project sets out to reach, beside what was measured. A miss fails nothing, since times vary with the load.

use super::report::{figure, table};

pub struct Goal {
    what: String,
    measured: f64,
    target: String,
    is_met: bool,
}

impl Goal {
    pub fn at_least(target: f64, measured: f64, what: impl Into<String>) -> Goal {
        Goal { what: what.into(), measured, target: format!("at least {target}"), is_met: measured >= target }
    }

    pub fn at_most(target: f64, measured: f64, what: impl Into<String>) -> Goal {
        Goal { what: what.into(), measured, target: format!("at most {target}"), is_met: measured <= target }
    }
}

pub fn list(goals: &[Goal]) -> String {
    let row = |goal: &Goal| {
        let verdict = if goal.is_met { "met" } else { "MISSED" };
        vec![goal.what.clone(), figure(goal.measured), goal.target.clone(), verdict.into()]
    };
    table(["Goal", "Measured", "Target", "Verdict"], goals.iter().map(row))
}
