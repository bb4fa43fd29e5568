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
    handed_on: Option<Rc<dyn Any>>,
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

    /// Leaves a later pass something that describes the unit as the running pass ends. It lasts until the unit changes.
    pub fn hand_on<T: Any>(&mut self, facts: T) {
        self.handed_on = Some(Rc::new(facts));
    }

    /// What an earlier pass has handed on, if it still holds.
    pub fn take<T: Any>(&mut self) -> Option<T> {
        let index = self.cached.iter().position(|(_, cached)| cached.is::<T>())?;
        Rc::into_inner(self.cached.swap_remove(index).1.downcast().ok()?)
    }

    /// Drops what no longer holds. The manager calls this after each pass; a pass may, between its own steps.
    pub fn invalidate(&mut self, preserved: Preserved) {
        self.cached.retain(|&(needs, _)| needs <= preserved);
        self.cached.extend(self.handed_on.take().map(|facts| (Preserved::Everything, facts)));
    }
}

#[cfg(test)]
mod tests {
    use super::{Analyses, Preserved};

    #[test]
    fn what_is_handed_on_lasts_until_a_later_pass_changes_the_unit() {
        for (later, expected) in [(Preserved::Everything, Some(7)), (Preserved::ControlFlow, None)] {
            let mut analyses = Analyses::default();
            analyses.hand_on(7_u8);
            analyses.invalidate(Preserved::Nothing);
            analyses.invalidate(later);
            assert_eq!([analyses.take::<u8>(), analyses.take()], [expected, None]);
        }
    }
}
