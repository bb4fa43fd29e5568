//! What `explain` says agrees with the metadata as LLVM reads it, and adds up.

use libtest_mimic::Failed;
use waveloom::explain::{Options, Peak, Report};
use waveloom::{Compiler, Unit};

use crate::encoding::output;

pub const READER: &str = "llvm-readelf-22";

type Figure = fn(&Report) -> u32;

/// Lowers a module, and explains its kernels.
pub fn lower(compiler: &mut Compiler<'_>, module: &mut Unit) -> waveloom::Result<Vec<Report>> {
    compiler.explain(&waveloom::standard_passes(), module, &Options::default())
}

/// `reports` are those of the compilation that gave `object`.
pub fn check(reports: &[Report], object: &[u8]) -> Result<(), Failed> {
    let notes = String::from_utf8(output(READER, &["--notes"], object)?)?;
    let field = |name| {
        let values = notes.lines().filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix(name));
        values.map(|value: &str| value.trim().parse::<u32>().unwrap()).collect::<Vec<_>>()
    };
    let fields: [(&str, Figure); 7] = [
        (".vgpr_count:", |it| it.figures.vgprs),
        (".agpr_count:", |it| it.figures.agprs),
        (".sgpr_count:", |it| it.figures.sgprs),
        (".vgpr_spill_count:", |it| it.figures.vgpr_spills),
        (".sgpr_spill_count:", |it| it.figures.sgpr_spills),
        (".group_segment_fixed_size:", |it| it.figures.lds_bytes),
        (".private_segment_fixed_size:", |it| it.figures.scratch_bytes),
    ];
    for (name, figure) in fields {
        assert_eq!(reports.iter().map(figure).collect::<Vec<_>>(), field(name), "{name}");
    }
    for report in reports {
        let Report { kernel, peak, figures, .. } = report;
        let sum = |it: &Peak| it.values.iter().map(|it| it.registers).sum::<u32>();
        assert!(
            [peak]
                .into_iter()
                .chain(&report.demand)
                .chain(&report.scalar_peak)
                .all(|it| it.registers == sum(it)),
            "{kernel}"
        );
        assert!(report.besides_peak.iter().all(|share| share.registers > 0), "{kernel}");
        let besides: i64 = report.besides_peak.iter().map(|share| share.registers).sum();
        assert_eq!(i64::from(peak.registers) + besides, i64::from(figures.vgprs), "{kernel}");
        // The allocator keeps to the peak but for two, and scalar spills take a register for each 64.
        assert!(
            besides <= i64::from(4 + figures.sgpr_spills.div_ceil(64) + figures.agprs),
            "{kernel}: {besides}"
        );
    }
    Ok(())
}
