//! Following each kernel through a pipeline.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use waveloom_core::pass::{Event, Moment, PassContext};
use waveloom_core::{Body, Context, SymbolTable, Unit};
use waveloom_dialects::cfg::{self, Vendor};
use waveloom_dialects::{dag, kernel, machine};

use crate::flow::{Bank, Flow, Liveness, is_instruction};
use crate::history::{History, INPUT};
use crate::{Options, Stage};

/// Give [`Self::observe`] to the pass manager, and then take [`Self::reports`].
pub struct Watcher<'a> {
    pub(crate) context: &'a Context,
    pub(crate) options: &'a Options,
    /// By symbol.
    pub(crate) traces: Mutex<BTreeMap<String, Trace>>,
}

/// What was seen of one kernel. A pipeline that starts late or lacks a pass leaves gaps.
#[derive(Default)]
pub(crate) struct Trace {
    pub stages: Vec<Stage>,
    pub history: History,
    /// With the branches that its author would know.
    pub unstructured: Option<Unit>,
    /// Only for the page: before and after selection.
    pub generic_dag: Option<Unit>,
    pub selected_dag: Option<Unit>,
    /// In lane form, before and after vector registers are allocated.
    pub unallocated: Option<Unit>,
    pub allocated: Option<Unit>,
    /// In wave form, before scalar registers are allocated.
    pub with_masks: Option<Unit>,
}

impl<'a> Watcher<'a> {
    pub fn new(context: &'a Context, options: &'a Options) -> Watcher<'a> {
        Watcher { context, options, traces: Mutex::default() }
    }

    pub fn observe(&self, event: Event<'_>) {
        let context = self.context;
        let is_kernel = |unit: &&Unit| {
            matches!(unit.opcode, kernel::FUNC | cfg::FUNC | dag::FUNC | machine::FUNC)
                && kernel::is_launched(context, unit)
        };
        let units = event.unit.children().map(|(_, unit)| unit).chain([event.unit]).filter(is_kernel);
        let mut traces = self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        for unit in units.filter(|unit| unit.body.entry().is_some() && self.options.wants(unit.name(context)))
        {
            let trace = traces.entry(unit.name(context).to_owned()).or_default();
            let is_measured = match event.moment {
                Moment::Before => trace.stages.is_empty(),
                Moment::After => !trace.stages.is_empty(),
                Moment::Failed => false,
            };
            if self.options.passes && is_measured {
                self.measure(trace, unit, event);
            }
            if let Some(slot @ None) = self.slot_for(trace, event) {
                *slot = Some(unit.clone());
            }
        }
    }

    fn slot_for<'t>(&self, trace: &'t mut Trace, event: Event<'_>) -> Option<&'t mut Option<Unit>> {
        Some(match (event.moment, event.pass.def.name) {
            (Moment::Before, "structurize" | "convert-cfg-to-dag") => &mut trace.unstructured,
            (Moment::After, "convert-cfg-to-dag") if self.options.page => &mut trace.generic_dag,
            (Moment::Before, "linearize") if self.options.page => &mut trace.selected_dag,
            (Moment::Before, "regalloc") => &mut trace.unallocated,
            (Moment::Before, "lower-exec-masks") => &mut trace.allocated,
            (Moment::After, "lower-exec-masks") => &mut trace.with_masks,
            _ => return None,
        })
    }

    fn measure(&self, trace: &mut Trace, unit: &Unit, event: Event<'_>) {
        let context = self.context;
        let lowered = (unit.opcode == kernel::FUNC).then(|| self.with_branches(unit, event.root));
        let Some(unit) = lowered.as_ref().map_or(Some(unit), Option::as_ref) else { return };
        let (body, flow) =
            (&unit.body, Flow::of_function(context, unit, Vendor::of(context, &event.root.attrs)));
        let (liveness, is_wave_form) =
            (Liveness::of(&flow), unit.attrs.has(context, machine::attrs::WAVE_FORM));
        let (name, pass) = match (event.moment, event.pass.def.name) {
            (Moment::Before, _) => (INPUT, INPUT.to_owned()),
            (_, name @ "regalloc") => (name, format!("{name}{{file={}}}", event.pass.options.choice("file"))),
            (_, name) => (name, name.to_owned()),
        };
        let ops = || body.ops_in(Body::ROOT);
        trace.stages.push(Stage {
            pass,
            vector_pressure: (!is_wave_form).then(|| liveness.highest(Bank::Vector)),
            scalar_pressure: liveness.highest(Bank::Scalar),
            instructions: ops().filter(|&op| is_instruction(context, body, op)).count() as u32,
            branches: ops().filter(|&op| body.edges(op).len() > 1).count() as u32,
        });
        if !is_wave_form {
            trace.history.record(context, name, &flow);
        }
    }

    /// A kernel with structured loops is measured as what it would be lowered to, so that all levels count alike.
    /// `None` if it cannot be lowered yet.
    fn with_branches(&self, unit: &Unit, module: &Unit) -> Option<Unit> {
        let (mut copy, symbols) = (unit.clone(), SymbolTable::of(self.context, module).ok()?);

        let mut pass = PassContext::new(self.context, &symbols, &module.attrs);
        waveloom_kernel::CONVERT_KERNEL_TO_CFG.with_defaults().run(&mut copy, &mut pass).ok().map(|_| copy)
    }
}
