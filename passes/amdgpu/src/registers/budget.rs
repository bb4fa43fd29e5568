//! How many registers a function may use, and how many it does.

use waveloom_core::{Body, Context, Unit};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_gcn_isa::{Chip, Latency};

/// This leaves every chip a register above the allocation, through which `lower-moves` can break a cycle.
pub const MOST_SCALARS: u32 = 96;

#[derive(Clone, Copy)]
pub struct Budget {
    pub chip: &'static Chip,
    /// Vector and accumulation registers together.
    pub both_files: u32,
    /// What the accumulation registers leave.
    pub vectors: u32,
    /// Without vcc.
    pub scalars: u32,
}

impl Budget {
    /// What lets the largest group of the function fit on one compute unit, within the user's limits.
    pub fn new(
        context: &Context,
        function: &Unit,
        chip: &'static Chip,
        max_vgprs: u64,
        max_sgprs: u64,
    ) -> Budget {
        let waves =
            attrs::max_group_size(context, &function.attrs).div_ceil(chip.wave_size).div_ceil(chip.simds);
        let both_files = max_vgprs.min(chip.vgprs_for_waves(waves).into()) as u32;
        let vectors = match function.attrs.int(context, machine::attrs::ACCUMULATORS) {
            None | Some(0) => both_files.min(chip.vgprs),
            // Accumulators start at a multiple of 4, and `lower-moves` swaps them through a spare vector register.
            Some(used) => {
                (u64::from(both_files).saturating_sub(used) as u32 & !3).min(chip.vgprs).saturating_sub(1)
            }
        };
        // Emission allocates one more register if a 64-bit shift has its count in the last, so there must be one.
        let is_full =
            chip.misreads_last_shift_count && vectors > 0 && vectors.is_multiple_of(chip.vgpr_granule);
        let vectors = vectors - u32::from(is_full && has_wide_shift(&function.body));
        Budget { chip, both_files, vectors, scalars: max_sgprs.min(MOST_SCALARS.into()) as u32 }
    }
}

fn has_wide_shift(body: &Body) -> bool {
    let mut rows = body.ops_in(Body::ROOT).filter_map(|op| gcn::row(body.opcode(op)));
    rows.any(|row| row.info().latency == Latency::Shift64)
}

/// One more than the highest register of a file, below `limit`, that the function names.
pub fn registers_in_use(body: &Body, file: File, limit: u32) -> u32 {
    let arguments = body.blocks(Body::ROOT).iter().flat_map(|&block| body.args(block)).copied();
    let values = body.ops_in(Body::ROOT).flat_map(|op| body.results(op)).chain(arguments);
    let registers = values.filter_map(|value| Registers::of(body.ty(value))).filter(|it| it.file() == file);
    registers.filter_map(|it| Some(it.at.filter(|&at| at < limit)? + it.size)).max().unwrap_or(0)
}
