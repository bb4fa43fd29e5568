//! The cycle model, which `docs/simulator.md` states in full.
//!
//! Each group is timed as if it had a compute unit to itself (`clock`), with its memory accesses priced by their
//! addresses (`traffic`). That also gives how long it kept each part of the unit busy, from which `sharing` works
//! out the time of the launch when as many groups as fit run side by side. Only integer sums pass from one group
//! to the next, so the order in which the host runs them cannot matter.

mod clock;
mod sharing;
mod traffic;

pub use clock::{Clock, Cost};
pub use sharing::{Demand, Residency};
pub use traffic::Traffic;

/// A part of a compute unit that serves one wave at a time.
#[derive(Clone, Copy)]
enum Station {
    /// Each SIMD has its own vector ALU and matrix core, and its own turn at the scalar unit.
    Scalar,
    Vector,
    Matrix,
    /// The whole unit shares these.
    Lds,
    Memory,
}

const STATIONS: usize = 5;
