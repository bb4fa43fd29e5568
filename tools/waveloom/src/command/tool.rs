//! The entry point of `waveloom`, and of any program that adds dialects and passes to it.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use waveloom_core::dialect::Dialect;
use waveloom_core::pass::{PassDef, PassSet, PipelineDef, Registry};
use waveloom_core::{Context, Result};
use waveloom_lit::{driver, filecheck};

use super::rules::RuleOptions;
use super::{
    Failure, Outcome, compile, completions, diff, examples, explain, finish, firings, opt, prove, reduce,
    reference, reproducer, run,
};

/// An MLIR-style compiler framework, and a GPU compiler built on it
#[derive(Parser)]
#[command(name = "waveloom", version, after_help = examples::OVERVIEW, defer = true)]
enum Command {
    #[command(after_help = examples::COMPILE)]
    Compile(compile::Args),
    #[command(after_help = examples::RUN)]
    Run(run::Args),
    #[command(after_help = examples::DIFF)]
    Diff(diff::Args),
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Args),
    #[command(after_help = examples::OPT)]
    Opt(opt::Args),
    #[command(after_help = examples::PROVE)]
    Prove(prove::Args),
    #[command(after_help = examples::REDUCE)]
    Reduce(reduce::Args),
    #[command(after_help = examples::REFERENCE)]
    Reference(reference::Args),
    #[command(after_help = examples::LIT)]
    Lit(driver::Args),
    Filecheck(filecheck::Args),
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Args),
}

impl Command {
    /// Only the subcommand that is named has its options built, unless the overview may be needed.
    fn from_words(words: Vec<OsString>) -> Result<Command, clap::Error> {
        let mut syntax = Command::command();
        if words.get(1).is_none_or(|word| syntax.find_subcommand(word).is_none()) {
            syntax.build();
        }
        Command::from_arg_matches_mut(&mut syntax.try_get_matches_from_mut(words)?)
    }
}

/// A program with every subcommand of `waveloom`, and with dialects and passes of its own beside the standard ones.
///
/// ```no_run
/// # let (toy_dialect, toy_passes) = (waveloom::dialects::arith::dialect, &[]);
/// waveloom::Tool::new().dialect(toy_dialect).passes(toy_passes).main();
/// ```
#[derive(Default)]
pub struct Tool {
    dialects: Vec<fn() -> Dialect>,
    passes: Vec<PassDef>,
    pipelines: Vec<PipelineDef>,
    sets: Vec<PassSet>,
    lowering: Option<String>,
    cuda_program: Option<&'static str>,
}

impl Tool {
    pub fn new() -> Tool {
        Tool::default()
    }

    pub fn dialect(mut self, dialect: fn() -> Dialect) -> Tool {
        self.dialects.push(dialect);
        self
    }

    pub fn passes(mut self, passes: &[PassDef]) -> Tool {
        self.passes.extend(passes);
        self
    }

    pub fn pipelines(mut self, pipelines: &[PipelineDef]) -> Tool {
        self.pipelines.extend(pipelines);
        self
    }

    /// Adds the passes and the pipelines of a `.loom` file.
    pub fn pass_set(mut self, set: PassSet) -> Tool {
        self.sets.push(set);
        self
    }

    /// The passes that `compile`, `run` and `diff` put before the default pipeline: the default of `--lower-with`.
    pub fn lower_with(self, spec: &str) -> Tool {
        Tool { lowering: Some(spec.to_owned()), ..self }
    }

    /// Leaves NVIDIA's driver to the program of this name beside this one, as a statically linked program must.
    pub fn cuda_through(self, program: &'static str) -> Tool {
        Tool { cuda_program: Some(program), ..self }
    }

    /// Runs the subcommand that the process's arguments name. It adds to the panic hook, to write a reproducer.
    pub fn main(self) -> ExitCode {
        let mut words: Vec<_> = std::env::args_os().collect();
        if words.get(1).is_some_and(|subcommand| subcommand == "opt") {
            let options = opt::arrange(words.drain(2..));
            words.extend(options);
        }
        // With a handler, a write past `ulimit -f` fails like one to a full disk. Without, it ends the process.
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())
            .expect("it can be caught");
        let command = match Command::from_words(words) {
            Ok(command) => command,
            Err(usage) => return waveloom_lit::print_usage(&usage),
        };
        match command {
            Command::Compile(mut args) => {
                args.options.usual_lowering = self.lowering.clone();
                self.with_compiler(compile::run, &args, &args.options.rules)
            }
            Command::Run(mut args) => {
                args.options.usual_lowering = self.lowering.clone();
                args.cuda_program = self.cuda_program;
                self.with_compiler(run::run, &args, &args.options.rules)
            }
            Command::Diff(mut args) => {
                args.options.usual_lowering = self.lowering.clone();
                self.with_compiler(diff::run, &args, &args.options.rules)
            }
            Command::Explain(mut args) => {
                args.options.usual_lowering = self.lowering.clone();
                self.with_compiler(explain::run, &args, &args.options.rules)
            }
            Command::Opt(args) => self.with_compiler(opt::run, &args, &args.rules),
            Command::Prove(args) => {
                let mut context = crate::standard_context();
                let registry = self.register(&mut context, &args.rules).map_err(Into::into);
                let outcome = registry.and_then(|mut it| prove::run(&mut context, &mut it, &args));
                finish(&context, outcome)
            }
            Command::Reduce(args) => self.with_compiler(reduce::run, &args, &args.rules),
            Command::Reference(args) => self.with_compiler(reference::run, &args, &args.rules),
            Command::Lit(args) => {
                driver::run(&driver::Args { threads: super::threads::limit(args.threads), ..args })
            }
            Command::Filecheck(args) => filecheck::run(&args),
            Command::Completions(args) => {
                let mut context = crate::standard_context();
                let registry = self.register(&mut context, &RuleOptions::default()).map_err(Into::into);
                finish(&context, registry.and_then(|it| completions::run(Command::command(), &it, &args)))
            }
        }
    }

    /// Runs a command that needs dialects and passes.
    fn with_compiler<A>(
        &self,
        command: fn(&Context, &Registry, &A) -> Outcome,
        args: &A,
        rules: &RuleOptions,
    ) -> ExitCode {
        // Neither is freed: the end of the process does that faster, and a panic hook may need them until then.
        let context = Box::leak(Box::new(crate::standard_context()));
        let registry = match self.register(context, rules) {
            Ok(registry) => Box::leak(Box::new(registry)),
            Err(error) => return finish(context, Err(error.into())),
        };
        let (context, registry) = (&*context, &*registry);
        reproducer::install(context, registry, rules);
        let outcome = command(context, registry, args).map_err(|failure| match failure {
            Failure::Input(errors) => Failure::Input(errors.into_iter().map(reproducer::after).collect()),
            usage => usage,
        });
        let saved = firings::save();
        finish(context, outcome.and_then(|()| Ok(saved?)))
    }

    fn register(&self, context: &mut Context, rules: &RuleOptions) -> Result<Registry> {
        self.dialects.iter().try_for_each(|dialect| context.register(dialect()))?;
        let mut registry = crate::standard_passes();
        registry.register(&self.passes)?;
        registry.register_pipelines(&self.pipelines)?;
        self.sets.iter().try_for_each(|&set| registry.register_set(set))?;
        rules.apply(context, &mut registry)?;
        Ok(registry)
    }
}
