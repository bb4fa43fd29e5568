//! The passes, pipelines and plugins that a pipeline's text may name.

use std::fmt::Write;

use super::spec::COMPOSITE;
use super::syntax::Piece;
use super::{PassDef, PipelineDef, Plugin};
use crate::diagnostic::suggestion;
use crate::rewrite::RuleTable;
use crate::{Context, Loc, Result, bail};

#[derive(Clone, Default)]
pub struct Registry {
    passes: Vec<PassDef>,
    plugins: Vec<&'static Plugin>,
    pipelines: Vec<PipelineDef>,
    rules: Vec<PassRules>,
    parsed: Vec<(&'static str, &'static [Piece])>,
}

/// A table of rules that a pass applies.
#[derive(Clone, Copy)]
pub struct PassRules {
    pub pass: &'static str,
    pub table: &'static RuleTable,
}

/// What a `.loom` file declares beside its dialects.
#[derive(Clone, Copy)]
pub struct PassSet {
    pub passes: &'static [PassDef],
    pub pipelines: &'static [PipelineDef],
    pub rules: &'static [PassRules],
}

pub(super) enum Entry<'a> {
    Pass(&'a PassDef),
    Pipeline(&'a PipelineDef),
}

impl Registry {
    /// Fails if a name is taken.
    pub fn register(&mut self, passes: &[PassDef]) -> Result<()> {
        passes.iter().try_for_each(|pass| self.claim("pass", pass.name).map(|()| self.passes.push(*pass)))
    }

    /// Fails if a name is taken. A spec is read only when a pipeline names it.
    pub fn register_pipelines(&mut self, pipelines: &[PipelineDef]) -> Result<()> {
        pipelines.iter().try_for_each(|it| self.claim("pipeline", it.name).map(|()| self.pipelines.push(*it)))
    }

    /// Gives what [`syntax::parse`](super::syntax::parse) made of a spec at build time, so that no run parses it again.
    pub fn register_syntax(&mut self, spec: &'static str, pieces: &'static [Piece]) {
        self.parsed.push((spec, pieces));
    }

    pub(super) fn syntax_of(&self, spec: &str) -> Option<&'static [Piece]> {
        self.parsed.iter().find(|(known, _)| *known == spec).map(|&(_, pieces)| pieces)
    }

    /// Makes rules known to the reference and to the prover.
    pub fn register_rules(&mut self, rules: &[PassRules]) {
        self.rules.extend(rules);
    }

    /// Fails if a name is taken.
    pub fn register_set(&mut self, set: PassSet) -> Result<()> {
        self.register_rules(set.rules);
        self.register(set.passes)?;
        self.register_pipelines(set.pipelines)
    }

    pub fn rules(&self) -> &[PassRules] {
        &self.rules
    }

    fn claim(&self, what: &str, name: &str) -> Result<()> {
        if self.names().any(|known| known == name) {
            bail!(Loc::UNKNOWN, "the {what} '{name}' is already registered");
        }
        Ok(())
    }

    /// The pass of this name, or an error at `loc` that suggests one.
    pub fn get(&self, name: &str, loc: Loc) -> Result<&PassDef> {
        match self.entry(name, loc)? {
            Entry::Pass(pass) => Ok(pass),
            Entry::Pipeline(_) => bail!(loc, "'{name}' is a pipeline, not a pass"),
        }
    }

    pub(super) fn entry(&self, name: &str, loc: Loc) -> Result<Entry<'_>> {
        let pass = self.passes.iter().find(|pass| pass.name == name).map(Entry::Pass);
        match pass.or_else(|| self.pipelines.iter().find(|it| it.name == name).map(Entry::Pipeline)) {
            Some(entry) => Ok(entry),
            None => {
                let others = self.names().filter(|&other| other != name);
                bail!(loc, "unknown pass '{name}'{}", suggestion(name, others))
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

    pub fn pipelines(&self) -> impl Iterator<Item = &PipelineDef> {
        self.pipelines.iter()
    }

    /// Every name that can be a step on its own.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|pass| pass.name).chain(self.pipelines().map(|it| it.name)).chain([COMPOSITE])
    }

    /// The passes in alphabetical order, each with its anchor and its options, and then the pipelines.
    pub fn describe(&self, context: &Context) -> String {
        let mut passes: Vec<&PassDef> = self.iter().collect();
        passes.sort_by_key(|pass| pass.name);
        let mut text = String::from("Passes:\n");
        for pass in passes {
            let anchor = pass.anchor.map_or_else(|| "any".to_owned(), |anchor| context.op_name(anchor));
            let _ = writeln!(text, "  --{} (on {anchor})\n      {}", pass.name, pass.summary);
            for option in pass.options {
                let (default, kind) = (option.kind.default_value(), option.kind.description());
                let _ = writeln!(
                    text,
                    "        {}={default} ({kind})\n            {}",
                    option.name, option.summary
                );
            }
        }
        text += "Pipelines:\n";
        for pipeline in self.pipelines() {
            let _ = writeln!(text, "  --{}\n      {}", pipeline.name, pipeline.summary);
        }
        text
    }
}
