//! Printing the IR around passes, to standard error.

use std::sync::{Mutex, PoisonError};

use waveloom_core::pass::{Event, Moment, Registry};
use waveloom_core::text::{PrintOptions, print};
use waveloom_core::{Context, Result};

use crate::command::report;

#[derive(Default, PartialEq, clap::Args)]
pub(super) struct DumpOptions {
    /// Print the IR before these passes
    #[arg(long = "mlir-print-ir-before", value_name = "PASSES", value_delimiter = ',')]
    before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long = "mlir-print-ir-after", value_name = "PASSES", value_delimiter = ',')]
    after: Vec<String>,
    /// Print the IR before each pass
    #[arg(long = "mlir-print-ir-before-all")]
    before_all: bool,
    /// Print the IR after each pass
    #[arg(long = "mlir-print-ir-after-all")]
    after_all: bool,
    /// Print the IR after a pass only if the pass changed it
    #[arg(long = "mlir-print-ir-after-change")]
    after_change: bool,
    /// Print the IR after a pass only if the pass failed
    #[arg(long = "mlir-print-ir-after-failure")]
    after_failure: bool,
    /// Print the whole module each time, not only what the pass ran on
    #[arg(long = "mlir-print-ir-module-scope")]
    module_scope: bool,
}

pub(super) struct Dumps<'a> {
    context: &'a Context,
    options: &'a DumpOptions,
    form: PrintOptions,
    /// The text of the unit before the pass that is running, if changes matter.
    before: Mutex<String>,
}

impl DumpOptions {
    /// `None` if nothing is to be printed. Fails for a name that is no pass's.
    pub fn start<'a>(
        &'a self,
        context: &'a Context,
        registry: &Registry,
        form: PrintOptions,
    ) -> Result<Option<Dumps<'a>>> {
        for name in self.before.iter().chain(&self.after) {
            registry.get(name, context.add_source("<command line>", name.clone())?.loc(0))?;
        }
        let dumps = Dumps { context, options: self, form, before: Mutex::default() };
        Ok((*self != DumpOptions::default()).then_some(dumps))
    }
}

impl Dumps<'_> {
    pub fn observe(&self, event: Event<'_>) {
        let (context, options) = (self.context, self.options);
        let is_among = |names: &[String]| names.iter().any(|name| name == event.pass.def.name);
        let is_followed = options.after_all
            || is_among(&options.after)
            || options.after.is_empty() && (options.after_change || options.after_failure);
        let mut before = self.before.lock().unwrap_or_else(PoisonError::into_inner);
        let text = || print(context, event.unit, self.form);
        match event.moment {
            Moment::Before => {
                if is_followed && options.after_change {
                    *before = text();
                }
                if options.before_all || is_among(&options.before) {
                    self.dump(event, "Before", "", self.form);
                }
            }
            Moment::After
                if options.after_failure || is_followed && options.after_change && *before == text() => {}
            Moment::After if is_followed => self.dump(event, "After", "", self.form),
            // Only the generic form can show IR that is broken.
            Moment::Failed if is_followed => {
                self.dump(event, "After", " Failed", PrintOptions { generic: true, ..self.form });
            }
            Moment::After | Moment::Failed => {}
        }
    }

    fn dump(&self, Event { pass, unit, root, .. }: Event<'_>, when: &str, outcome: &str, form: PrintOptions) {
        let context = self.context;
        let (scope, shown) = match (self.options.module_scope, unit.name(context)) {
            (false, _) => (String::new(), unit),
            (true, "") => (format!(" ('{}' operation)", context.op_name(unit.opcode)), root),
            (true, name) => (format!(" ('{}' operation: @{name})", context.op_name(unit.opcode)), root),
        };
        let (pass, text) = (pass.spec(), print(context, shown, form));
        report(&format!("// -----// IR Dump {when} {pass}{outcome}{scope} //----- //\n{text}\n"));
    }
}
