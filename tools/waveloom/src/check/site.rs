//! One pass at work on one unit, in a form that outlives the pipeline's run.

use std::ptr;

use waveloom_core::pass::{ConfiguredPass, Event, PassContext};
use waveloom_core::verify::{verify, verify_nested};
use waveloom_core::{Attributes, Body, Context, Op, Result, SymbolTable, Unit};

/// The units directly inside one, in the order of the pass manager.
fn children(unit: &Unit) -> impl Iterator<Item = (Op, &Unit)> {
    unit.body.walk(Body::ROOT).filter_map(|op| Some((op, unit.body.unit(op)?)))
}

/// The way from a module to a unit in it: at each depth, which child. It holds for every copy of the module.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Path(Vec<usize>);

impl Path {
    pub fn of(event: &Event<'_>) -> Path {
        let mut open = vec![(event.root, Vec::new())];
        while let Some((unit, path)) = open.pop() {
            if ptr::eq(unit, event.unit) {
                return Path(path);
            }
            match children(unit).position(|(_, child)| ptr::eq(child, event.unit)) {
                Some(index) => return Path([path, vec![index]].concat()),
                None => open.extend(
                    (children(unit).enumerate())
                        .filter(|(_, (_, child))| child.body.has_held_units())
                        .map(|(index, (_, child))| (child, [&path[..], &[index]].concat())),
                ),
            }
        }
        unreachable!("a pass runs on a unit in the module")
    }

    /// The unit, after the one around it if there is one.
    pub fn follow<'m>(&self, module: &'m Unit) -> Option<(Option<&'m Unit>, &'m Unit)> {
        self.0
            .iter()
            .try_fold((None, module), |(_, unit), &index| Some((Some(unit), children(unit).nth(index)?.1)))
    }

    fn follow_mut<'m>(&self, module: &'m mut Unit) -> Option<&'m mut Unit> {
        self.0.iter().try_fold(module, |unit, &index| {
            let (op, _) = children(unit).nth(index)?;
            unit.body.unit_mut(op)
        })
    }
}

#[derive(Clone)]
pub(super) struct Site {
    pub pass: ConfiguredPass,
    pub position: usize,
    pub path: Path,
    pub function: String,
}

impl Site {
    /// Verifies the unit that the pass ran on. Others may be at a level in between.
    pub fn verify(&self, context: &Context, module: &Unit) -> Result<()> {
        match self.path.follow(module) {
            Some((Some(parent), unit)) => verify_nested(context, unit, &SymbolTable::of(context, parent)?),
            _ => verify(context, module),
        }
    }

    /// What the pass makes of a module, on this thread. `None` if it fails.
    pub fn replay(&self, context: &Context, module: &Unit) -> Option<Unit> {
        let parent = self.path.follow(module)?.0;
        let symbols =
            parent.map(|parent| SymbolTable::of(context, parent)).transpose().ok()?.unwrap_or_default();
        let attributes = parent.map_or(Attributes::EMPTY, |parent| &parent.attrs);
        let (pass, mut module) = (PassContext::new(context, &symbols, attributes), module.clone());
        pass.run_to_judge(&self.pass, self.path.follow_mut(&mut module)?).ok()?;
        Some(module)
    }
}
