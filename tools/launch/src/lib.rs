//! Launch files, and the global memory that a launch runs on.
//!
//! The simulator and the interpreter share everything here, so they read the same arguments and are
//! judged by the same check. A run goes: [`Launch::parse`], [`Launch::bind`], execute, [`Launch::check`].
//!
//! ```
//! use waveloom_launch::{Bound, Launch};
//!
//! let launch = Launch::parse(
//!     r#"{"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1],
//!         "args": [{"type": "i32", "count": 1, "expect": [7]}]}"#,
//! )?;
//! let mut bound = launch.bind();
//! let Bound::Buffer(address) = bound.arguments[0] else { unreachable!() };
//! bound.memory.write(address, &7i32.to_le_bytes())?;
//! assert_eq!(launch.check(&bound)?, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod element;
mod launch;
pub mod limits;
mod memory;
mod parse;
mod stats;
mod write;

pub use check::{Mismatch, Mismatches};
pub use element::{ElementType, round_to_f16};
pub use launch::{Argument, Bindings, Bound, Buffer, Expectation, Launch, Tolerance};
pub use memory::{Access, Memory, MemoryError, NoMemory, check_room, zeroes};
pub use parse::{ParseError, locate_json_error};
pub use stats::Stats;
