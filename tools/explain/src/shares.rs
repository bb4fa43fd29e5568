//! Accounting for the registers that a kernel has beyond its peak.

use crate::{Figures, Report, Share};

pub(crate) const FREE: &str = "free there (alignment, and copies avoided)";

/// Why a kernel has registers that no instruction names.
pub(crate) fn unnamed_reason(figures: &Figures) -> &'static str {
    if figures.agprs > 0 { "to align the AGPRs" } else { "reserved" }
}

impl Report {
    /// Accounts for the registers from the peak up to `vgprs`. Each of `levels` is a count, with the reason for what
    /// it has above those before it.
    pub(crate) fn share_out(&mut self, levels: &[(u32, &'static str)], rest: &'static str) {
        let (mut counted, all) = (self.peak.registers, self.figures.vgprs);
        let levels = levels.iter().map(|&(level, reason)| (level.min(all).max(self.peak.registers), reason));
        for (level, reason) in levels.chain([(all, rest)]) {
            if level > counted || level == all && level < counted {
                self.besides_peak.push(Share { registers: i64::from(level) - i64::from(counted), reason });
                counted = level;
            }
        }
    }
}
