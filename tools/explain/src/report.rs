//! What is known of one kernel. Its serialised form is that of `--json`.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::rc::Rc;

use crate::page::View;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The symbol.
    pub kernel: String,
    pub demangled: String,
    pub target: String,
    #[serde(flatten)]
    pub figures: Figures,
    #[serde(flatten)]
    pub occupancy: Occupancy,
    /// Where the most vector registers are live, in the code as it was allocated.
    pub peak: Peak,
    /// What separates the peak from `vgprs`: the two add up to it.
    pub besides_peak: Vec<Share>,
    /// In a kernel that spills, where the most were live before it did.
    pub demand: Option<Peak>,
    /// Where the most scalar registers are live; in source input, before any is spilled.
    pub scalar_peak: Option<Peak>,
    pub passes: Vec<Stage>,
    pub branches: Vec<Branch>,
    pub advice: Vec<Advice>,
    /// The options that were tried and gained nothing.
    pub tried: Vec<String>,
    /// What could not be found out, and why.
    pub notes: Vec<String>,
    /// Where the files that its debug information names may lie, and those of the kernels that were explained with it.
    #[serde(skip)]
    pub source_paths: Rc<[PathBuf]>,
    #[serde(skip)]
    pub(crate) view: Option<View>,
}

/// Counted as a code object's metadata counts them. For PTX, `vgprs` are a thread's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    /// Accumulation registers included.
    pub vgprs: u32,
    #[serde(default)]
    pub agprs: u32,
    pub sgprs: u32,
    /// For each SIMD, or warps for each scheduler. `None` on a chip whose rule is not known.
    pub waves: Option<u32>,
    #[serde(default)]
    pub lds_bytes: u32,
    #[serde(default)]
    pub scratch_bytes: u32,
    /// For PTX, the words that its spill instructions store.
    #[serde(default)]
    pub vgpr_spills: u32,
    #[serde(default)]
    pub sgpr_spills: u32,
    #[serde(default)]
    pub instructions: u32,
    /// The instructions inside loops that load or store scratch memory.
    #[serde(default)]
    pub scratch_accesses_in_loops: u32,
    /// The work-items in a group that `waves` is reckoned for.
    #[serde(default)]
    pub group_size: u32,
    /// Whether `vgprs` is only the peak of the PTX, because ptxas was not at hand.
    #[serde(default)]
    pub estimated: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Occupancy {
    /// What the hardware holds.
    pub most_waves: Option<u32>,
    pub limited_by: Limit,
    pub next_wave: Option<NextWave>,
    /// The waves that LDS and the group size allow.
    #[serde(skip)]
    pub(crate) within_reach: u32,
    /// Each number of waves that vector registers alone can decide, with the most registers that allow it.
    #[serde(skip)]
    pub steps: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Vgprs,
    Sgprs,
    Lds,
    /// Whole groups of this size do not fill the slots.
    GroupSize,
    /// The kernel claims registers that it does not use, to keep more waves out.
    MaxWaves,
    /// Every slot is taken.
    Hardware,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Serialize)]
pub struct NextWave {
    pub waves: u32,
    /// All of these must hold.
    pub needs: Vec<Need>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Need {
    pub resource: Limit,
    pub at_most: u32,
    pub fewer: u32,
}

/// A point of the code, and all that is live there.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Peak {
    /// The sum of the values' registers.
    pub registers: u32,
    #[serde(flatten)]
    pub place: Place,
    /// The innermost loop around it.
    #[serde(rename = "loop")]
    pub inside: Option<Loop>,
    /// The largest first.
    pub values: Vec<Values>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    pub location: String,
    pub depth: u32,
}

/// A line of the source, or an offset in a kernel's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    /// `file:line`, or else `+0x1c`, or else `unknown`.
    pub location: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The text of that line.
    pub source: Option<String>,
    /// The function that it was inlined from.
    pub function: Option<String>,
}

/// The live values that share a line, a variable and a role.
#[derive(Clone, Debug, Serialize)]
pub struct Values {
    pub registers: u32,
    #[serde(flatten)]
    pub place: Place,
    pub variable: Option<String>,
    /// The instruction that made the first of them.
    pub operation: String,
    pub loaded: bool,
    /// Whether it is the address of that line's access to memory, and not what the access gives.
    pub address: bool,
    /// Whether they are in vector registers although every lane has the same.
    pub uniform: bool,
    pub role: Role,
    /// For values from before the loop: the pass that put them there; `front-end` if the source has them in the loop and
    /// the IR came with them before it; or else `input`.
    pub placed_by: Option<&'static str>,
    /// Where the first of them is read next, and after how many instructions of the layout.
    pub next_use: Option<String>,
    pub idle_instructions: Option<u32>,
}

/// What a value is to the loop around the peak, or else to the next loop that it enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Made before the loop, and not read in it.
    PassesThrough,
    /// Made before the loop, and read in it.
    Invariant,
    /// Handed from one iteration to the next.
    Carried,
    /// It meets no loop, or lives within one iteration.
    Local,
}

#[derive(Clone, Debug, Serialize)]
pub struct Share {
    pub registers: i64,
    pub reason: &'static str,
}

/// The kernel as one pass left it.
#[derive(Clone, Debug, Serialize)]
pub struct Stage {
    /// `input` for the first.
    pub pass: String,
    /// `None` once the IR no longer follows vector values.
    pub vector_pressure: Option<u32>,
    pub scalar_pressure: u32,
    pub instructions: u32,
    pub branches: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Branch {
    #[serde(flatten)]
    pub place: Place,
    pub divergent: bool,
    /// From the condition back to where lanes first differ.
    pub chain: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub location: String,
    pub variable: Option<String>,
    pub operation: String,
    pub because: Reason,
}

/// Why a link of a chain differs between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It is computed from the next link.
    Operand,
    /// It depends on the way that lanes took at the next link, a branch.
    Join,
    /// Lanes leave its loop at different times, at the next link.
    LoopExit,
    /// It follows from the next link by more steps than are listed.
    Omitted,
    /// It differs of itself.
    Source,
}

/// A change that was compiled, and what came of it.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    /// As a sentence.
    pub text: String,
    /// The options to add; none if the change is to the kernel's attributes.
    pub options: Vec<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Values {
    /// Values are told of together only if they agree in these.
    pub(crate) fn traits(&self) -> impl Ord + use<> {
        (self.role, self.loaded, self.address, self.uniform, self.placed_by)
    }
}

impl Report {
    /// Whether fewer registers would gain a wave or save a spill.
    pub fn is_held_back(&self) -> bool {
        matches!(self.occupancy.limited_by, Limit::Vgprs | Limit::Sgprs) || self.figures.vgpr_spills > 0
    }

    pub(crate) fn is_ptx(&self) -> bool {
        self.target.starts_with("sm_")
    }

    /// The peak that says most: in a kernel that spills, that before spilling.
    pub fn cause(&self) -> &Peak {
        self.demand.as_ref().unwrap_or(&self.peak)
    }
}
