//! The passes that a pipeline's text may name.

use super::PassDef;
use crate::diagnostic::suggestion;
use crate::{Loc, Result, bail};

#[derive(Clone, Default)]
pub struct Registry {
    passes: Vec<PassDef>,
}

impl Registry {
    /// Fails if a name is taken.
    pub fn register(&mut self, passes: &[PassDef]) -> Result<()> {
        for pass in passes {
            if self.passes.iter().any(|known| known.name == pass.name) {
                bail!(Loc::UNKNOWN, "the pass '{}' is already registered", pass.name);
            }
            self.passes.push(*pass);
        }
        Ok(())
    }

    /// The pass of this name, or an error at `loc` that suggests one.
    pub fn get(&self, name: &str, loc: Loc) -> Result<&PassDef> {
        match self.passes.iter().find(|pass| pass.name == name) {
            Some(pass) => Ok(pass),
            None => {
                bail!(loc, "unknown pass '{name}'{}", suggestion(name, self.iter().map(|pass| pass.name)))
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &PassDef> {
        self.passes.iter()
    }
}
