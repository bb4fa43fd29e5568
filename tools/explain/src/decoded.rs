//! The reports of code that is known only by its bytes.

use waveloom_core::Result;
use waveloom_dialects::gcn::isa::RegisterFile;

use crate::flow::{Bank, Code};
use crate::line_table::LineTable;
use crate::page::View;
use crate::peak::Survey;
use crate::{Options, Report, Sources, branches};

use crate::built::{Built, BuiltKernel, error};
use crate::shares::{FREE, unnamed_reason};

/// Explains anyone's code object, loadable or relocatable, from its bytes.
pub fn of_code_object(sources: &Sources<'_>, bytes: &[u8], options: &Options) -> Result<Vec<Report>> {
    let built = Built::of_object(bytes, options)?;
    let lines = LineTable::of(sources.context, &object::File::parse(bytes).map_err(error)?);
    let explain = |kernel: &BuiltKernel| {
        let mut report = built.start_report(kernel);
        match &kernel.code {
            Some(code) => {
                let locate = |offset| lines.at(kernel.address.saturating_add(u64::from(offset)));
                explain_code(sources, code, Survey::of(code.flow(locate)), options, &mut report);
            }
            None => report
                .notes
                .push("This chip is not known, so there are only the figures of the metadata.".into()),
        }
        report
    };
    Ok(built.kernels.iter().map(explain).collect())
}

pub(crate) fn explain_code(
    sources: &Sources<'_>,
    code: &Code,
    survey: Survey,
    options: &Options,
    report: &mut Report,
) {
    report.peak = survey.peak(Bank::Vector, sources, None);
    report.scalar_peak = Some(survey.peak(Bank::Scalar, sources, None));
    report.branches = branches::of_code(sources, code, &survey);
    let named = code.registers(RegisterFile::Vector) + code.registers(RegisterFile::Accumulation);
    let beyond = match code.has_indirect_branch() || code.undecoded.is_some() {
        true => "for code that is not followed",
        false => unnamed_reason(&report.figures),
    };
    report.share_out(&[(named, FREE)], beyond);
    if let Some(offset) = code.undecoded {
        report.notes.push(format!(
            "The instruction at +{offset:#x} is not known, so the code is read only up to there."
        ));
    }
    if code.has_indirect_branch() {
        report.notes.push(
            "Calls and far jumps are not followed: a callee's registers count, but not in the peak.".into(),
        );
    }
    report.view = options.page.then(|| View::of_code(sources, code, &survey));
}
