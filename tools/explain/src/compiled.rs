//! The reports of a compilation that was watched.

use std::sync::PoisonError;

use waveloom_core::{Result, Unit};
use waveloom_dialects::cfg;
use waveloom_dialects::cfg::Vendor;
use waveloom_dialects::gcn::isa::RegisterFile;
use waveloom_dialects::machine::{self, File};

use crate::built::BuiltKernel;
use crate::decoded::explain_code;
use crate::flow::{Bank, Code, Flow};
use crate::page::{Assembly, View};
use crate::peak::Survey;
use crate::shares::{FREE, unnamed_reason};
use crate::watch::Trace;
use crate::{Built, Report, Sources, Watcher, branches};

impl Watcher<'_> {
    /// `module` is what the pipeline has left.
    pub fn reports(self, sources: &Sources<'_>, module: &Unit) -> Result<Vec<Report>> {
        let (context, built) = (self.context, Built::of_module(self.context, module, self.options)?);
        let mut traces = std::mem::take(&mut *self.traces.lock().unwrap_or_else(PoisonError::into_inner));
        let functions =
            cfg::kernels(context, module).filter(|function| self.options.wants(function.name(context)));
        let explain = |(kernel, function): (&BuiltKernel, &Unit)| {
            let (mut report, trace) =
                (built.start_report(kernel), traces.remove(&kernel.symbol).unwrap_or_default());
            if let Some(function) = &trace.unstructured {
                report.branches = branches::of_function(sources, function);
            }
            let compiled = Compiled { watcher: &self, sources, module, function, kernel, trace: &trace };
            match (&kernel.code, &trace.allocated) {
                (None, _) => compiled.explain_ptx(&mut report)?,
                (Some(code), Some(allocated)) => compiled.explain_amdgpu(code, allocated, &mut report),
                // The input was past allocation, where the IR no longer follows values.
                (Some(code), None) => {
                    let locate =
                        |offset| code.index_at(offset).map(|at| function.body.loc(kernel.origins[at]));
                    let flow = code.flow(|offset| locate(offset).unwrap_or_default());
                    explain_code(sources, code, Survey::of(flow), self.options, &mut report);
                }
            }
            Ok(Report { passes: trace.stages, ..report })
        };
        built.kernels.iter().zip(functions).map(explain).collect()
    }
}

/// One kernel.
struct Compiled<'a> {
    watcher: &'a Watcher<'a>,
    sources: &'a Sources<'a>,
    module: &'a Unit,
    /// After the last pass.
    function: &'a Unit,
    kernel: &'a BuiltKernel,
    trace: &'a Trace,
}

impl Compiled<'_> {
    fn explain_amdgpu(&self, code: &Code, allocated: &Unit, report: &mut Report) {
        let (context, trace) = (self.sources.context, self.trace);
        let survey = |function: &Unit| Survey::of(Flow::of_function(context, function, Vendor::Amd));
        let peak = |survey: &Survey, bank| survey.peak(bank, self.sources, Some(&trace.history));
        let (vectors, scalars) = (survey(allocated), trace.with_masks.as_ref().map(survey));
        report.peak = peak(&vectors, Bank::Vector);
        report.scalar_peak = scalars.as_ref().map(|scalars| peak(scalars, Bank::Scalar));
        let unallocated = trace.unallocated.as_ref().filter(|_| report.figures.vgpr_spills > 0);
        report.demand = unallocated.map(|function| peak(&survey(function), Bank::Vector));

        let [named, accumulators] =
            [RegisterFile::Vector, RegisterFile::Accumulation].map(|it| code.registers(it));
        let for_values =
            waveloom_amdgpu::registers_in_use(&allocated.body, File::Vector, code.chip.vgprs).min(named);
        let sums = allocated.attrs.int(context, machine::attrs::ACCUMULATORS).unwrap_or(0) as u32;
        let levels = [
            (for_values + sums.min(accumulators), FREE),
            (for_values + accumulators, "AGPRs that hold spills"),
            (
                named + accumulators,
                if report.figures.sgpr_spills > 0 { "for scalar spills" } else { "for swaps" },
            ),
        ];
        report.share_out(&levels, unnamed_reason(&report.figures));
        if self.watcher.options.page {
            let assembly = Assembly::of_code(code, &self.kernel.origins);
            let scalars = trace.with_masks.as_ref().zip(scalars.as_ref());
            let view = View::of_compiled(
                self.sources,
                trace,
                (allocated, &vectors),
                scalars,
                self.function,
                assembly,
            );
            report.view = Some(view);
        }
    }

    fn explain_ptx(&self, report: &mut Report) -> Result<()> {
        let (context, function) = (self.sources.context, self.function);
        let survey = Survey::of(Flow::of_function(context, function, Vendor::Nvidia));
        report.peak = survey.peak(Bank::Vector, self.sources, Some(&self.trace.history));
        let is_below = report.figures.vgprs < report.peak.registers;
        report.share_out(&[], if is_below { "that ptxas saves or spills" } else { "that ptxas adds" });
        if report.figures.estimated {
            report.notes.push(
                "ptxas is not on the PATH, so the registers and the warps are those of the PTX's peak."
                    .into(),
            );
        }
        if self.watcher.options.page {
            let assembly = Assembly::of_ptx(waveloom_nvptx::listing(context, self.module, function)?);
            report.view = Some(View::of_compiled(
                self.sources,
                self.trace,
                (function, &survey),
                None,
                function,
                assembly,
            ));
        }
        Ok(())
    }
}
