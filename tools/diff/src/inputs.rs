//! A generated launch: its shape, its arguments and the memory that it runs on.

use std::fmt;
use std::num::NonZeroUsize;

use fastrand::Rng;
use waveloom_launch::{Bindings, Bound, ElementType, Launch, Memory, Stats};
use waveloom_sim::{CodeObject, Options, Order, Report, RunError};

use crate::contents::Contents;
use crate::signature::{Element, Kind, Parameter, Signature};

/// Each buffer has 1 TiB of addresses to itself, well above those that the simulator uses.
const SLOT_BITS: u32 = 40;
const FIRST_SLOT: u64 = 64;
/// Just below a 4 GiB boundary, so that a dropped carry shows.
const START_IN_SLOT: u64 = (1 << (SLOT_BITS - 1)) - 256;

/// Cycles are those of this many copies of a launch, which fill a compute unit whatever the occupancy.
pub const COPIES: u64 = 64;

/// What pointers that were themselves generated point to.
const STRAY: Contents = Contents::Integers { bytes: 4, least: 1, spread: 8 };

/// For the first attempts: the size that every integer argument gets, and the size of a group.
const PLAIN: [(u32, u32); 6] = [(64, 64), (256, 256), (16, 128), (1024, 64), (4, 256), (1, 64)];

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    signature: Signature,
    seed: u64,
    /// Work-groups in each dimension.
    pub grid: [u32; 3],
    block: [u32; 3],
    /// One for each parameter.
    contents: Vec<Contents>,
}

impl Inputs {
    /// The `index`th of the launches that are worth trying on any kernel.
    pub(crate) fn plain(signature: &Signature, index: usize, random: &mut Rng) -> Option<Self> {
        let &(size, group_size) = PLAIN.get(index)?;
        let contents = signature
            .parameters
            .iter()
            .map(|&it| Contents::plain(it, size, index.is_multiple_of(2)))
            .collect();
        let mut inputs = Self {
            signature: signature.clone(),
            seed: random.u64(..),
            grid: [1; 3],
            block: [1; 3],
            contents,
        };
        inputs.shape(group_size, 3, 2);
        Some(inputs)
    }

    /// These inputs with other data, and with some choices made afresh.
    pub(crate) fn varied(&self, random: &mut Rng) -> Self {
        let mut inputs = Self { seed: random.u64(..), ..self.clone() };
        let one_in = [1, 2, 3, 5, 8][random.usize(..5)].min(self.contents.len());
        for (contents, &parameter) in inputs.contents.iter_mut().zip(&self.signature.parameters) {
            if random.usize(..one_in) == 0 {
                *contents = Contents::random(parameter, random);
            }
        }
        if random.u8(..3) == 0 {
            inputs.shape(
                [32, 64, 64, 128, 256][random.usize(..5)],
                [1, 3, 3][random.usize(..3)],
                random.u32(2..4),
            );
        }
        inputs
    }

    /// There are always several groups, so a result that depends on the order of waves can show it.
    fn shape(&mut self, group_size: u32, dimensions: usize, groups: u32) {
        let signature = &self.signature;
        let size = group_size.min(signature.max_group_size);
        let side = |root: u32| 1u32 << (size.ilog2() / root);
        self.block = signature.required_block.unwrap_or(match dimensions.min(signature.block_dimensions) {
            1 => [size, 1, 1],
            2 => [size / side(2), side(2), 1],
            _ => [size / side(3) / side(3), side(3), side(3)],
        });
        let dimensions = dimensions.min(signature.grid_dimensions);
        self.grid = [groups, 1 + u32::from(dimensions > 1), 1 + u32::from(dimensions > 2)];
    }

    pub fn run(&self, object: &CodeObject, options: Options) -> Result<Report, RunError> {
        let launch = Launch {
            kernel: self.signature.kernel.clone(),
            grid: self.grid,
            block: self.block,
            arguments: Vec::new(),
        };
        let arguments = self
            .signature
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &it)| self.argument(index, it))
            .collect();
        let elsewhere = |address| self.initial(address);
        let options = Options { elsewhere: Some(&elsewhere), ..options };
        waveloom_sim::simulate(
            object,
            &launch,
            &mut Bindings { memory: Memory::default(), arguments },
            &options,
        )
    }

    /// Runs on the calling thread.
    pub(crate) fn run_alone(
        &self,
        object: &CodeObject,
        order: Order,
        step_limit: u64,
    ) -> Result<Report, RunError> {
        self.run(
            object,
            Options { order, step_limit, threads: Some(NonZeroUsize::MIN), ..Options::default() },
        )
    }

    /// The simulated cycles of another build of the kernel, as a comparison counts them.
    pub fn cycles(&self, object: &CodeObject) -> Result<u64, RunError> {
        Ok(self.stats(object)?.cycles)
    }

    /// Those cycles, with the other counts of one launch.
    pub fn stats(&self, object: &CodeObject) -> Result<Stats, RunError> {
        let report = self.run_alone(object, Order::Forward, Options::default().step_limit)?;
        Ok(Stats { cycles: report.cycles_of_copies(COPIES), ..report.stats })
    }

    fn argument(&self, index: usize, parameter: Parameter) -> Bound {
        match parameter.kind {
            Kind::Buffer => Bound::Buffer(((FIRST_SLOT + index as u64) << SLOT_BITS) + START_IN_SLOT),
            Kind::Local => Bound::Local { bytes: self.signature.local_bytes },
            Kind::Value { bytes } => {
                let bytes =
                    (0..).flat_map(|dword| self.dword(index, dword).to_le_bytes()).take(bytes).collect();
                Bound::Value { element: ElementType::U8, bytes }
            }
        }
    }

    fn dword(&self, argument: usize, index: u64) -> u32 {
        self.contents[argument].dword(self.seed.wrapping_add((argument as u64) << 48), index)
    }

    /// The buffer argument nearest to `address`, its type, and the offset from its start.
    pub(crate) fn locate(&self, address: u64) -> Option<(usize, Element, i64)> {
        let argument = (address >> SLOT_BITS).checked_sub(FIRST_SLOT)? as usize;
        let parameter = self.signature.parameters.get(argument).filter(|it| it.kind == Kind::Buffer)?;
        Some((argument, parameter.element, (address % (1 << SLOT_BITS)) as i64 - START_IN_SLOT as i64))
    }

    /// The dword at `address` before the launch.
    pub(crate) fn initial(&self, address: u64) -> u32 {
        match self.locate(address) {
            Some((argument, _, offset)) => self.dword(argument, (offset / 4).cast_unsigned()),
            None => STRAY.dword(self.seed, address / 4),
        }
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(parameter, contents): (&Parameter, &Contents)| match parameter.kind {
            Kind::Buffer => format!("[{contents}]"),
            Kind::Value { .. } => contents.to_string(),
            Kind::Local => "local".to_owned(),
        };
        let arguments: Vec<_> = self.signature.parameters.iter().zip(&self.contents).map(describe).collect();
        write!(f, "grid {:?}, block {:?} and arguments ({})", self.grid, self.block, arguments.join(", "))
    }
}
