//! Shrinks IR while a command still fails on it. `docs/reduce.md` is the manual.
//!
//! A [`Language`] holds an input as a module, and prints the candidates. The reductions know no dialect: they go by
//! traits and interfaces, and the verifier drops what they get wrong. [`reduce`] tries them in ever smaller chunks.

mod cleanup;
mod command;
mod failure;
mod lines;
mod llvm;
mod mlir;
mod reductions;
mod search;
mod size;

use waveloom_core::{Context, Opcode, Type, Unit};

pub use command::{Command, CommandTest, NO_REPRODUCER, PLACEHOLDER, Run};
pub use failure::{Failure, Status};
pub use lines::Lines;
pub use llvm::LlvmIr;
pub use mlir::Mlir;
pub use reductions::names as reduction_names;
pub use search::{Options, Test, reduce};

/// What the reductions need to know of the form that candidates have.
pub trait Language: Sync {
    /// The one that the module belongs to.
    fn context(&self) -> &Context;

    /// The text of a verified module; `None` if that would not be valid.
    fn text(&self, module: &Unit) -> Option<String>;

    /// The opcode and the properties of an op that gives 0 or 1, if a type has that value.
    fn constant(&self, _ty: Type, _is_one: bool) -> Option<(Opcode, u64)> {
        None
    }

    /// An op with no operands that gives some value of a type that has no constants.
    fn stand_in(&self, _ty: Type) -> Option<Opcode> {
        None
    }
}
