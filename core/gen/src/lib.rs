//! The front end of the `.loom` language, which declares ops and rewrite rules.
//!
//! It turns a file into the tables of `waveloom-core`. A build script writes those out as Rust with [`build`], so
//! nothing is parsed at start-up.

pub mod build;
mod declarations;
mod error;
mod expression;
mod file;
mod rules;
mod rust;
mod term;

pub use declarations::Declarations;
pub use error::Error;
pub use file::LoomFile;
pub use rules::RuleSet;
