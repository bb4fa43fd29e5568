//! What one input cost us and a peer, and how a table shows that.

use super::process::Cost;
use super::report::{figure, pair, ratio};

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub costs: [Cost; 2],
}

impl Case {
    /// The headings of [`Case::cells`].
    pub const HEADER: [&str; 4] = ["Time, ms", "Speed-up", "Memory, MiB", "Share"];

    pub fn milliseconds(&self) -> [f64; 2] {
        self.costs.map(Cost::milliseconds)
    }

    pub fn mebibytes(&self) -> [f64; 2] {
        self.costs.map(Cost::mebibytes)
    }

    /// How many times as fast as the peer we are.
    pub fn speed(&self) -> f64 {
        ratio(self.milliseconds()).recip()
    }

    /// Our peak memory over the peer's.
    pub fn share(&self) -> f64 {
        ratio(self.mebibytes())
    }

    pub fn cells(&self) -> Vec<String> {
        let [times, peaks] = [self.milliseconds(), self.mebibytes()].map(|it| pair(it.map(figure)));
        vec![times, figure(self.speed()), peaks, figure(self.share())]
    }

    /// The name, the cells, and then some more.
    pub fn row(&self, more: impl IntoIterator<Item = String>) -> Vec<String> {
        [self.name.clone()].into_iter().chain(self.cells()).chain(more).collect()
    }
}

/// The headings of [`Case::row`].
pub fn header<'a>(name: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&[name], &Case::HEADER[..], more].concat()
}

/// What stands above a table of cases.
pub fn caption(peer: &str, runs: u32) -> String {
    format!("Each pair is waveloom / {peer}. Times are the least CPU time of {runs} runs.\n")
}
