//! The passes and plugins that a pipeline's text may name.

use super::{PassDef, Plugin};
use crate::diagnostic::suggestion;
use crate::{Loc, Result, bail};

#[derive(Clone, Default)]
pub struct Registry {
    passes: Vec<PassDef>,
    plugins: Vec<&'static Plugin>,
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

    /// Fails if its option has a plugin of that name.
    pub fn register_plugin(&mut self, plugin: &'static Plugin) -> Result<()> {
        if self.plugins.contains(&plugin) {
            bail!(Loc::UNKNOWN, "the {} '{}' is already registered", plugin.option, plugin.name);
        }
        self.plugins.push(plugin);
        Ok(())
    }

    /// The plugin of this name for an option, or an error at `loc` that lists them.
    pub fn plugin(&self, option: &str, name: &str, loc: Loc) -> Result<&'static Plugin> {
        match self.plugins(option).find(|plugin| plugin.name == name) {
            Some(plugin) => Ok(plugin),
            None => {
                let names: Vec<&str> = self.plugins(option).map(|plugin| plugin.name).collect();
                bail!(loc, "unknown {option} '{name}': expected one of {}", names.join(", "))
            }
        }
    }

    pub fn plugins(&self, option: &str) -> impl Iterator<Item = &'static Plugin> {
        self.plugins.iter().copied().filter(move |plugin| plugin.option == option)
    }

    pub fn iter(&self) -> impl Iterator<Item = &PassDef> {
        self.passes.iter()
    }
}
