//! The cache of analyses that the pass manager keeps for each unit.

use std::any::Any;
use std::rc::Rc;

use crate::{Context, Unit};

pub trait Analysis: Any {
    /// The least that a pass must preserve for the result to stay right.
    const NEEDS: Preserved;

    fn compute(context: &Context, unit: &Unit, analyses: &mut Analyses) -> Self;
}

/// What a pass left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Preserved {
    Nothing,
    /// The blocks, their handles and the edges between them.
    ControlFlow,
    Everything,
}

#[derive(Default)]
pub struct Analyses {
    cached: Vec<(Preserved, Rc<dyn Any>)>,
}

impl Analyses {
    pub fn get<A: Analysis>(&mut self, context: &Context, unit: &Unit) -> Rc<A> {
        if let Some(found) = self.cached.iter().find_map(|(_, cached)| cached.clone().downcast().ok()) {
            return found;
        }
        let computed = Rc::new(A::compute(context, unit, self));
        self.cached.push((A::NEEDS, computed.clone()));
        computed
    }

    /// Drops what no longer holds. The manager calls this after each pass; a pass may, between its own steps.
    pub fn invalidate(&mut self, preserved: Preserved) {
        self.cached.retain(|&(needs, _)| needs <= preserved);
    }
}
