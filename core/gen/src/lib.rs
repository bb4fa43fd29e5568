//! The front end of the `.loom` language, which declares dialects, rewrite rules and passes.
//!
//! It turns a file into the tables of `waveloom-core`. A build script writes those out as Rust with [`build`], so
//! nothing is parsed at start-up, and [`LoomFile::load`] registers them in a running program.

pub mod build;
mod declarations;
mod error;
mod expression;
mod file;
mod grammar;
mod load;
mod passes;
mod rules;
mod rust;
mod term;

use declarations::Declarations;
use error::Error;
pub use file::LoomFile;
pub use rules::RuleSet;
