//! Says why a kernel needs its registers. docs/explain.md describes what it tells.
//!
//! A [`Watcher`] follows a compilation pass by pass, and [`of_code_object`] reads bytes alone. Both give a [`Report`] for
//! each kernel. [`advise`] adds what compiling again shows. Reports become [`text()`], a [`page()`] or JSON, and
//! [`Baseline`] compares them with earlier ones.

mod advice;
mod baseline;
mod branches;
mod built;
mod compiled;
mod decoded;
mod flow;
mod history;
mod line_table;
mod names;
mod occupancy;
mod page;
mod peak;
pub mod ptxas;
mod report;
mod shares;
mod sources;
mod text;
mod watch;

pub use advice::{Change, advise};
pub use baseline::{Baseline, Comparison};
pub use built::Built;
pub use decoded::of_code_object;
pub use names::is_named;
pub use page::page;
pub use report::*;
pub use sources::Sources;
pub use text::text;
pub use watch::Watcher;

/// What to find out besides each kernel's figures, peak and branches.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Explains only the kernels that go by this name; see [`is_named`].
    pub kernel: Option<String>,
    /// Measures the kernel after each pass, which also tells the pass that put a value before its loop.
    pub passes: bool,
    /// Compiles again with other options.
    pub advice: bool,
    /// Keeps the listings and the graphs that [`page()`] shows.
    pub page: bool,
    /// NVIDIA's assembler. Without it, the registers of PTX are an estimate.
    pub ptxas: Option<std::path::PathBuf>,
    /// Where a source file may be read from even if no checksum vouches for it.
    pub source_directories: Vec<std::path::PathBuf>,
}

impl Options {
    fn wants(&self, symbol: &str) -> bool {
        self.kernel.as_deref().is_none_or(|wanted| is_named(symbol, wanted))
    }
}
