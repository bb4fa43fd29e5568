//! What a seed may become. Each uses only some features, so that rare neighbours meet (Groce et al., "Swarm testing", 2012).

use clap::ValueEnum;
use fastrand::Rng;

use crate::dice::Dice;
use crate::geometry::Geometry;
use crate::{Case, Target, llvm, mlir};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Front {
    /// LLVM IR
    Llvm,
    /// The kernel dialect
    Kernel,
    /// MLIR's gpu dialect
    Gpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    Integers,
    Floats,
    Vectors,
    Memory,
    Atomics,
    Control,
    /// Counted loops over buffers
    Loops,
    Calls,
    /// Operations across the lanes of a wave
    Waves,
    /// Memory that one work-item writes and another reads
    Barriers,
    /// Many live values, and a limit on registers
    Pressure,
    /// In LLVM IR: branches whose arms are nearly the same
    Twins,
    /// In LLVM IR: rows of guarded loads
    Guards,
    /// In LLVM IR: nests of short branches, and the rows of stencils
    Nests,
    /// In LLVM IR: pointers as numbers, in vectors and in memory
    Pointers,
    /// In LLVM IR: private arrays and structs
    Arrays,
    /// In LLVM IR: the intrinsics of one vendor
    Hardware,
    /// In LLVM IR: matrix instructions
    Matrices,
    /// In MLIR: each work-item walks a row of its own
    Rows,
    /// In MLIR: views that overlap their buffers
    Views,
    /// In MLIR: functions of several blocks
    Blocks,
}

impl Front {
    /// A feature is listed as often as it is to be drawn.
    fn features(self) -> &'static [Feature] {
        use Feature::*;
        match self {
            Front::Llvm => &[
                Integers, Integers, Floats, Floats, Vectors, Vectors, Memory, Memory, Atomics, Control,
                Control, Control, Loops, Calls, Waves, Barriers, Pressure, Pressure, Twins, Guards, Nests,
                Pointers, Arrays, Hardware, Matrices,
            ],
            Front::Kernel | Front::Gpu => &[
                Integers, Floats, Vectors, Memory, Atomics, Control, Loops, Loops, Loops, Loops, Calls,
                Waves, Barriers, Barriers, Pressure, Rows, Rows, Views, Blocks,
            ],
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct Recipe {
    /// The languages of the kernels [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub fronts: Vec<Front>,
    /// What the kernels may contain [default: everything]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub features: Vec<Feature>,
    /// The chips [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    pub targets: Vec<Target>,
    /// The most statements in a kernel; fewer make a failure easier to read
    #[arg(long, default_value_t = Recipe::default().size, value_parser = clap::value_parser!(u32).range(1..))]
    pub size: u32,
    /// The register allocator [default: any]
    #[arg(long, value_name = "NAME")]
    pub regalloc: Option<String>,
    /// Mark every kernel in LLVM IR as unoptimised, so that it gets the scalar passes
    #[arg(long)]
    pub unoptimized: bool,
    /// Compile every kernel with a profile of random counts
    #[arg(long)]
    pub profile: bool,
    /// Whether llc is to compile the kernels too.
    #[arg(skip)]
    pub for_llc: bool,
}

impl Default for Recipe {
    fn default() -> Recipe {
        Recipe {
            fronts: Vec::new(),
            features: Vec::new(),
            targets: Vec::new(),
            size: 48,
            regalloc: None,
            unoptimized: false,
            profile: false,
            for_llc: false,
        }
    }
}

/// What is decided before a kernel is written.
pub(crate) struct Plan {
    pub front: Front,
    pub target: Target,
    pub features: Vec<Feature>,
    pub geometry: Geometry,
    pub statements: u32,
    pub is_unoptimized: bool,
    pub for_llc: bool,
}

/// Those of `all` that are wanted. Wanting none is wanting any.
fn among<T: Copy + PartialEq>(all: &[T], wanted: &[T]) -> Vec<T> {
    all.iter().copied().filter(|it| wanted.is_empty() || wanted.contains(it)).collect()
}

impl Recipe {
    /// `None` if the options leave no front or no target.
    pub fn generate(&self, seed: u64) -> Option<Case> {
        use {Front::*, Target::*};
        let mut rng = Rng::with_seed(seed);
        let mut fronts = among(&[Llvm, Llvm, Llvm, Llvm, Kernel, Gpu], &self.fronts);
        fronts
            .retain(|&it| !among(it.features(), &self.features).is_empty() && (it == Llvm || !self.for_llc));
        let mut targets = among(
            &[Gfx942, Gfx942, Gfx942, Gfx942, Gfx90a, Gfx90a, Gfx906, Gfx906, Sm80, Sm90],
            &self.targets,
        );
        targets.retain(|it| it.chip().is_some() || !self.for_llc && self.regalloc.is_none());
        let (front, target) = (rng.choice(fronts)?, rng.choice(targets)?);

        let known = among(front.features(), &self.features);
        let features: Vec<_> = (0..rng.usize(1..10)).map(|_| rng.pick(&known)).collect();
        let looks_at_lanes =
            features.iter().any(|it| matches!(it, Feature::Waves | Feature::Barriers | Feature::Matrices));
        let plan = Plan {
            front,
            target,
            geometry: Geometry::new(&mut rng, looks_at_lanes),
            features,
            statements: (self.size >> rng.u32(..3)).max(1),
            is_unoptimized: rng.one_in(4) | self.unoptimized,
            for_llc: self.for_llc,
        };
        let mut case = if front == Llvm { llvm::generate(plan, rng) } else { mlir::generate(plan, rng) };
        if self.regalloc.is_some() {
            case.settings.allocator.clone_from(&self.regalloc);
        }
        if self.profile {
            case.settings.forged_profile = Some(seed);
        }
        Some(case)
    }
}
