//! Passes, and the manager that runs them.

mod analyses;
mod definition;
mod manager;
mod pipeline;
mod registry;
mod remarks;
mod spec;
mod workers;

pub use analyses::{Analyses, Analysis, Preserved};
pub use definition::{OptionDef, OptionKind, OptionValue, Options, PassDef, Plugin};
pub use manager::{Observer, RunOptions, Timing};
pub use pipeline::{ConfiguredPass, Pipeline, Step};
pub use registry::Registry;
pub use remarks::{Remark, Remarks};
pub use workers::Workers;

use std::rc::Rc;

use crate::{Attributes, Context, Loc, Result, SymbolTable, Unit};

/// The passes that serve any dialect.
pub const PASSES: &[PassDef] = &[crate::rewrite::CANONICALIZE, crate::transform::DCE];

/// A transformation of one unit. One value serves all threads.
pub trait Pass: Send + Sync {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved>;
}

impl<F: Fn(&mut Unit, &mut PassContext<'_>) -> Result<Preserved> + Send + Sync> Pass for F {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        self(unit, pass)
    }
}

/// What a pass may read besides its unit.
pub struct PassContext<'a> {
    pub context: &'a Context,
    /// The symbols of the enclosing unit; none for the outermost.
    pub symbols: &'a SymbolTable,
    /// The attributes of the enclosing unit, which record the target.
    pub parent_attrs: &'a Attributes,
    pub analyses: Analyses,
    /// Where remarks go, if anyone wants them, and the pass that is running.
    remarks: Option<(&'a Remarks, &'static str)>,
}

impl<'a> PassContext<'a> {
    pub fn new(
        context: &'a Context,
        symbols: &'a SymbolTable,
        parent_attrs: &'a Attributes,
    ) -> PassContext<'a> {
        PassContext { context, symbols, parent_attrs, analyses: Analyses::default(), remarks: None }
    }

    /// Says what the pass did or declined to do, and why. The message is made only if remarks are wanted.
    #[inline]
    pub fn remark(&self, loc: Loc, message: impl FnOnce() -> String) {
        if let Some((remarks, pass)) = self.remarks {
            remarks.push(Remark { pass, loc, message: message() });
        }
    }

    /// An analysis of the unit, from the cache if the passes since it was computed have preserved it.
    pub fn analysis<A: Analysis>(&mut self, unit: &Unit) -> Rc<A> {
        self.analyses.get(self.context, unit)
    }
}
