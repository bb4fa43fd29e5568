//! The table that sums up all jobs, and the worst gaps in it.

use crate::Result;
use crate::harness::case::Case;
use crate::harness::goals::{self, Goal};
use crate::harness::process::Cost;
use crate::harness::report::{figure, mean, most, table_with_numbers};
use std::io::Write;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Peer<'a> {
    name: &'a str,
    is_floor: bool,
}

impl<'a> Peer<'a> {
    /// One that does the same job.
    pub const fn rival(name: &'a str) -> Self {
        Peer { name, is_floor: false }
    }

    /// For a job that nothing in LLVM does: the least that its user would have to run.
    pub const fn floor(name: &'a str) -> Self {
        Peer { name, is_floor: true }
    }
}

/// One job on inputs of one kind.
struct Row {
    job: String,
    inputs: String,
    peer: String,
    is_floor: bool,
    /// The geometric mean of each side's times, and the largest of its peaks.
    summary: Case,
    count: usize,
    slowest: Case,
}

#[derive(Default)]
pub struct Findings {
    rows: Vec<Row>,
    pub goals: Vec<Goal>,
}

impl Findings {
    /// With no cases there is no row.
    pub fn add(&mut self, job: &str, inputs: &str, peer: Peer, cases: Vec<Case>) {
        let Some(slowest) = most(&cases, |it| -it.speed()).cloned() else { return };
        let costs = [0, 1].map(|side| {
            let own = cases.iter().map(|case| case.costs[side]);
            let time =
                Duration::from_secs_f64(mean(own.clone().map(|it| it.time.as_secs_f64())).unwrap_or(0.0));
            Cost { time, peak_bytes: own.map(|it| it.peak_bytes).max().unwrap_or(0), ..Cost::default() }
        });
        self.rows.push(Row {
            job: job.into(),
            inputs: inputs.into(),
            peer: peer.name.into(),
            is_floor: peer.is_floor,
            summary: Case { name: format!("{job} on {inputs}, beside {}", peer.name), costs },
            count: cases.len(),
            slowest,
        });
    }

    pub fn print(&self, runs: u32, out: &mut dyn Write) -> Result<()> {
        if !self.rows.is_empty() {
            writeln!(
                out,
                "Each pair is waveloom / the peer. A time is the geometric mean, over the inputs, of the"
            )?;
            writeln!(
                out,
                "least CPU time of {runs} runs. Memory is the largest peak.\n\n{}\n",
                self.table()
            )?;
            self.print_gaps(out)?;
        }
        if !self.goals.is_empty() {
            writeln!(out, "{}", goals::list(&self.goals))?;
        }
        Ok(())
    }

    fn table(&self) -> String {
        let header = [&["Job", "Inputs", "Peer", "Count"], &Case::HEADER[..], &["Least speed-up"]].concat();
        let rows = self.rows.iter().map(|row| {
            let peer = format!("{}{}", row.peer, if row.is_floor { " *" } else { "" });
            let start = vec![row.job.clone(), row.inputs.clone(), peer, row.count.to_string()];
            let least = format!("{} {}", figure(row.slowest.speed()), row.slowest.name);
            [start, row.summary.cells(), vec![if row.count > 1 { least } else { String::new() }]].concat()
        });
        table_with_numbers(3..header.len() - 1, header, rows)
    }

    fn print_gaps(&self, out: &mut dyn Write) -> Result<()> {
        let among = |is_floor| self.rows.iter().filter(move |row| row.is_floor == is_floor);
        if among(true).next().is_some() {
            writeln!(
                out,
                "* No peer does this job. This is the least that a user of LLVM would have to run.\n"
            )?;
        }
        for (title, is_floor) in [("The worst gap", false), ("The worst against a floor", true)] {
            if let Some(Row { summary, slowest, .. }) = most(among(is_floor), |row| -row.summary.speed()) {
                let [speed, least] = [summary, slowest].map(|case| figure(case.speed()));
                writeln!(
                    out,
                    "{title}: {}: {speed} times the speed, and {least} on {}.",
                    summary.name, slowest.name
                )?;
            }
        }
        if let Some(worst) = most(among(false).map(|row| &row.summary), |it| it.share()) {
            writeln!(out, "The worst in memory: {}: {} of the peak.", worst.name, figure(worst.share()))?;
        }
        Ok(writeln!(out)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::process::tests::cost;

    #[test]
    fn rows_have_means_and_a_floor_is_no_rival() {
        let case = |name: &str, ours, theirs| Case { name: name.into(), costs: [ours, theirs] };
        let mut findings = Findings::default();
        let two = vec![case("a", cost(2, 10), cost(90, 80)), case("b", cost(8, 20), cost(40, 40))];
        findings.add("compile", "small", Peer::rival("llc"), two);
        findings.add("opt", "large", Peer::rival("mlir-opt"), vec![case("c", cost(1, 30), cost(20, 40))]);
        findings.add("diff", "large", Peer::floor("llc"), vec![case("d", cost(20, 90), cost(10, 10))]);
        findings.add("lit", "none", Peer::rival("lit"), Vec::new());
        let mut out = Vec::new();
        findings.print(3, &mut out).unwrap();
        let checks = "CHECK: | compile | small | llc | 2 | 4{{(.00)?}} / 60{{(.0)?}} | 15{{(.0)?}} | 20 / 80 | 0.250 | 5 b
                      CHECK: | diff | large | llc * | 1 |
                      CHECK-NOT: lit
                      CHECK: The worst gap: compile on small, beside llc: 15{{(.0)?}} times the speed, and 5 on b.
                      CHECK: against a floor: diff on large, beside llc: 0.500 times
                      CHECK: in memory: opt on large, beside mlir-opt: 0.750 of the peak.";
        waveloom_lit::filecheck::check(checks, &String::from_utf8(out).unwrap(), &Default::default())
            .unwrap();
    }
}
