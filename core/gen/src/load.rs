//! Loading a `.loom` file while a program runs.

use std::slice;

use waveloom_core::diagnostic::Source;
use waveloom_core::pass::{
    Options, Pass, PassContext, PassDef, PassRules, PassSet, Pipeline, PipelineDef, Preserved, Registry,
};
use waveloom_core::rewrite::declared::ConversionDef;
use waveloom_core::rewrite::{Canonicalization, RuleTable};
use waveloom_core::verify::verify_nested;
use waveloom_core::{Context, Opcode, Unit, builtin};

use crate::error::{Error, Result, fail};
use crate::file::located;
use crate::passes::{Heading, Passes, Tables};
use crate::{Declarations, LoomFile};

/// The most passes that a pipeline may stand for.
const MAX_STEPS: usize = 1024;

/// An interface of `builtin.module`: the tables of each pass that has been loaded, which a `PassDef` cannot hold.
#[derive(Clone, Default)]
struct Loaded(Vec<(&'static str, &'static Tables)>);

impl LoomFile {
    /// Registers the file's dialects, passes and pipelines, and has `canonicalize` apply the rules that stand outside
    /// any pass. It gives the passes, with a table for each and one for `canonicalize`; those live as long as the
    /// program. After an error, the context and the registry may hold a part of the file.
    ///
    /// ```
    /// use waveloom_core::{Context, pass::Registry};
    ///
    /// let text = "dialect toy  op twice(x: i32) -> i32 { traits pure; means add(x, x) }
    ///             pass unwrap { rule drop: toy.twice(x) => x }";
    /// let (mut context, mut registry) = (Context::new(), Registry::default());
    /// let file = waveloom_gen::LoomFile::parse(context.add_source("toy.loom", text.into())?)?;
    /// let loaded = file.load(&mut context, &mut registry)?;
    /// assert_eq!((loaded.rules[0].pass, loaded.rules[0].table.name(0)), ("unwrap", "drop"));
    /// # Ok::<(), waveloom_core::Diagnostic>(())
    /// ```
    pub fn load(&self, context: &mut Context, registry: &mut Registry) -> waveloom_core::Result<PassSet> {
        located(slice::from_ref(self), load(self, context, registry))
    }
}

fn load(file: &LoomFile, context: &mut Context, registry: &mut Registry) -> Result<PassSet> {
    Declarations::read(file.items(), context, &mut Declarations::registered(context))?;
    let all = Passes::read(file.items(), context, &RuleTable::default())?;
    let (mut passes, mut pipelines, mut rules) = (Vec::new(), Vec::new(), Vec::new());
    let mut loaded: Loaded = context.interface(builtin::MODULE).cloned().unwrap_or_default();
    let texts =
        |heading: &Heading| (&*heading.name.as_str().to_owned().leak(), &*heading.summary.clone().leak());
    for pass in all.passes {
        if let Some(span) = pass.first_extern {
            fail!(span, "a file that is loaded at run time cannot name Rust functions");
        }
        let ((name, summary), tables) = (texts(&pass.heading), &*Box::leak(Box::new(pass.tables)));
        let (options, table) = match tables {
            Tables::Greedy(def) => (&[][..], &def.rules),
            Tables::Conversion(def) => (ConversionDef::OPTIONS, &def.rules),
        };
        let def =
            PassDef { name, summary, anchor: None, options, create: |it| Box::new(LoadedPass(it.clone())) };
        registry.register(&[def]).map_err(|error| Error::at(pass.heading.name, error.message()))?;
        passes.push(def);
        rules.push(PassRules { pass: name, table });
        loaded.0.push((name, tables));
    }
    context.attach_interface(builtin::MODULE, loaded);
    for (heading, spec) in &all.pipelines {
        // Reading it before it is registered keeps it from naming itself.
        let pipeline =
            Pipeline::parse(context, registry, spec).map_err(|error| in_spec(context, spec, &error))?;
        if pipeline.passes().len() > MAX_STEPS {
            fail!(heading.name, "a pipeline stands for at most {MAX_STEPS} passes");
        }
        let (name, summary) = texts(heading);
        let def = PipelineDef { name, summary, spec: spec.to_string().leak() };
        registry.register_pipelines(&[def]).map_err(|error| Error::at(heading.name, error.message()))?;
        pipelines.push(def);
    }
    registry.register_rules(&rules);
    if !all.canonicalization.rules.is_empty() {
        let table = &*Box::leak(Box::new(all.canonicalization));
        add_canonicalization(file, table, context)?;
        rules.push(PassRules { pass: "canonicalize", table });
    }
    Ok(PassSet { passes: passes.leak(), pipelines: pipelines.leak(), rules: rules.leak() })
}

/// An error in a pipeline's text, at its place in the file.
fn in_spec(context: &Context, spec: &str, error: &waveloom_core::Diagnostic) -> Error {
    let place: Option<(&Source, usize)> = match error.loc().kind() {
        waveloom_core::diagnostic::LocKind::Position(at) => context.source_at(at),
        _ => None,
    };
    let offset = place.filter(|(source, _)| source.text == spec).map_or(0, |(_, offset)| offset);
    Error { address: spec.as_ptr().addr() + offset, message: error.message().to_owned() }
}

/// Gives each op that the table has rules for a table with those, and after them the ones that it had.
fn add_canonicalization(file: &LoomFile, table: &'static RuleTable, context: &mut Context) -> Result<()> {
    let mut joined: Vec<(&RuleTable, &'static RuleTable)> = Vec::new();
    for opcode in table.opcodes().collect::<Vec<Opcode>>() {
        let rules = match context.interface(opcode) {
            None => table,
            Some(&Canonicalization(earlier)) => match joined.iter().find(|it| std::ptr::eq(it.0, earlier)) {
                Some(&(_, both)) => both,
                None => {
                    let both =
                        &*Box::leak(Box::new(Passes::read(file.items(), context, earlier)?.canonicalization));
                    joined.push((earlier, both));
                    both
                }
            },
        };
        context.attach_interface(opcode, Canonicalization(rules));
    }
    Ok(())
}

struct LoadedPass(Options);

impl Pass for LoadedPass {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> waveloom_core::Result<Preserved> {
        let loaded = pass.context.interface(builtin::MODULE).into_iter().flat_map(|Loaded(all)| all);
        let inner = match loaded.into_iter().find(|it| it.0 == pass.name()).map(|it| it.1) {
            Some(Tables::Greedy(def)) => def.pass(),
            Some(Tables::Conversion(def)) => def.pass(&self.0),
            None => {
                waveloom_core::bail!(unit.loc, "the pass '{}' was loaded for another context", pass.name())
            }
        };
        let preserved = inner.run(unit, pass)?;
        if pass.is_judged() {
            return Ok(preserved);
        }
        // Later passes take valid IR for granted, and nothing has tested these rules.
        verify_nested(pass.context, unit, pass.symbols).map_err(|error| {
            error.internal().with_note(
                waveloom_core::Loc::UNKNOWN,
                format!("the pass '{}' left the IR like this", pass.name()),
            )
        })?;
        Ok(preserved)
    }
}
