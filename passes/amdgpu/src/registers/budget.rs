//! How many registers a function may use, and how many it does.

use waveloom_core::pass::{OptionDef, OptionKind, Options};
use waveloom_core::{Body, Context, Result, Unit, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, File, Registers};
use waveloom_gcn_isa::{Chip, Latency};

use super::scalar_demand;
use crate::scratch;

/// This leaves every chip a register above the allocation, through which `lower-moves` can break a cycle.
const MOST_SCALARS: u32 = 101;
/// Enough for three 64-bit sources and their result.
pub(super) const FEWEST_FOR_VALUES: u32 = 8;
/// Scalars are spilled to keep up to so many waves, and not to gain more.
const WAVES_WORTH_SCALAR_SPILLS: u32 = 8;

/// What the user asks of every kernel. Each pass that needs a [`Budget`] declares these three options.
#[derive(Clone, Copy)]
pub struct Limits {
    max_vgprs: u64,
    max_sgprs: u64,
    min_waves: u64,
}

impl Limits {
    pub const MAX_VGPRS: OptionDef = OptionDef {
        name: "max-vgprs",
        summary: "The most vector and accumulation registers to use",
        kind: OptionKind::Int(512),
    };
    pub const MAX_SGPRS: OptionDef = OptionDef {
        name: "max-sgprs",
        summary: "The most scalar registers to use, besides vcc",
        kind: OptionKind::Int(MOST_SCALARS as u64),
    };
    pub const MIN_WAVES: OptionDef = OptionDef {
        name: "min-waves",
        summary: "The fewest waves that must fit on each SIMD",
        kind: OptionKind::Int(1),
    };

    pub fn of(options: &Options) -> Limits {
        let [max_vgprs, max_sgprs, min_waves] =
            [Self::MAX_VGPRS, Self::MAX_SGPRS, Self::MIN_WAVES].map(|option| options.int(option.name));
        Limits { max_vgprs, max_sgprs, min_waves }
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub chip: &'static Chip,
    /// Vector and accumulation registers together.
    pub both_files: u32,
    /// What the accumulation registers leave.
    pub vectors: u32,
    /// Without vcc.
    pub scalars: u32,
    /// The waves per SIMD that LDS, the group size and the kernel's attributes allow. Fewer registers gain no more.
    pub most_waves: u32,
}

impl Budget {
    /// The tightest of the user's limits, the kernel's own, and what lets its largest group fit on a compute unit.
    pub fn new(context: &Context, function: &Unit, chip: &'static Chip, limits: Limits) -> Result<Budget> {
        let own = |name| function.attrs.int(context, name);
        let (fewest_waves, most_waves) = waves(context, function, chip, limits.min_waves)?;
        let max_vgprs = limits.max_vgprs.min(own(attrs::MAX_VGPRS).unwrap_or(u64::MAX));
        let both_files = max_vgprs.min(chip.vgprs_for_waves(fewest_waves).into()) as u32;
        let vectors = match own(machine::attrs::ACCUMULATORS) {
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
        // The attribute counts as the metadata does.
        let own_scalars =
            own(attrs::MAX_SGPRS).unwrap_or(u64::MAX).saturating_sub(counted_besides(chip).into());
        let scalars = limits.max_sgprs.min(own_scalars).min(scalars_for_waves(chip, fewest_waves).into());
        Ok(Budget { chip, both_files, vectors, scalars: scalars as u32, most_waves })
    }

    /// The pressure up to which the default allocator spills no vector value. It takes a walk over the function.
    pub fn vectors_for_values(&self, body: &Body) -> u32 {
        self.vectors_beside_lanes(scalar_demand::vectors_to_reserve(body, self.scalars_assured()))
    }

    /// The vector registers that are left if so many are set aside for scalar spills.
    pub(super) fn vectors_beside_lanes(&self, wanted: u32) -> u32 {
        // The estimate is generous, so it may not take the registers that any one instruction needs.
        let reserved = wanted.min(self.vectors.saturating_sub(FEWEST_FOR_VALUES));
        // Emission adds a register after one that a shift would misread.
        self.vectors.saturating_sub(reserved.max(self.chip.misreads_last_shift_count.into()))
    }

    /// The scalar registers that are worth using in a kernel whose vector registers allow so many waves.
    pub(super) fn scalars_at(&self, waves: u32) -> u32 {
        let waves = waves.min(self.most_waves).min(WAVES_WORTH_SCALAR_SPILLS);
        self.scalars.min(scalars_for_waves(self.chip, waves))
    }

    /// The scalar registers that values will have, whatever the vector allocation comes to.
    fn scalars_assured(&self) -> u32 {
        // Any vector spill would take the scratch descriptor's registers.
        let descriptor = if self.chip.architected_scratch { 0 } else { scratch::DESCRIPTOR_SIZE };
        self.scalars_at(self.most_waves).saturating_sub(descriptor)
    }
}

/// The fewest waves per SIMD that the registers must allow, and the most that anything else does.
fn waves(context: &Context, function: &Unit, chip: &Chip, asked: u64) -> Result<(u32, u32)> {
    let own = |name| function.attrs.int(context, name);
    let (name, loc, group_size) =
        (function.name(context), function.loc, attrs::max_group_size(context, &function.attrs));
    let own_fewest = own(attrs::MIN_WAVES).unwrap_or(1);
    if asked.max(own_fewest) > chip.waves_per_simd.into() {
        let (wanted, slots) = (asked.max(own_fewest), chip.waves_per_simd);
        bail!(loc, "kernel '{name}' cannot have {wanted} waves per SIMD: {} holds {slots}", chip.name);
    }
    // Emission refuses a kernel with more LDS than there is.
    let lds_bytes = own(attrs::SHARED_SIZE).unwrap_or(0).min(chip.lds_bytes.into()) as u32;
    let by_groups = chip.waves_by_groups(lds_bytes, group_size);
    if asked > by_groups.into() {
        bail!(
            loc,
            "kernel '{name}' cannot have {asked} waves per SIMD: groups of {group_size} work-items with \
             {lds_bytes} bytes of LDS allow {by_groups}"
        );
    }
    let one_group = chip.waves_of_one_group(group_size);
    let own_most = own(attrs::MAX_WAVES).unwrap_or(u64::MAX).max(one_group.into());
    if asked > own_most {
        bail!(loc, "kernel '{name}' cannot have {asked} waves per SIMD: its own attributes allow {own_most}");
    }
    let most = own_most.min(by_groups.into()) as u32;
    // Sources state one bound for all chips, so it yields to LDS: spilling for waves that cannot come gains nothing.
    Ok((one_group.max(asked as u32).max(most.min(own_fewest as u32)), most))
}

/// What a kernel's count of scalar registers may have besides the allocation.
fn counted_besides(chip: &Chip) -> u32 {
    chip.extra_sgprs + 1
}

/// The most scalar registers that can be allocated at so many waves.
pub(super) fn scalars_for_waves(chip: &Chip, waves: u32) -> u32 {
    let allows = |&count: &u32| chip.waves_by_sgprs(count + counted_besides(chip)) >= waves;
    (0..=MOST_SCALARS).rev().find(allows).unwrap_or(MOST_SCALARS)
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
