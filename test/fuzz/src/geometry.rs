//! The shape of a launch.

use fastrand::Rng;
use waveloom_launch::{Argument, Buffer, ElementType, Launch};

use crate::dice::Dice;

pub const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

impl Geometry {
    /// The interpreter's time grows with the work-items, so only kernels that look at other lanes often get many.
    pub fn new(rng: &mut Rng, looks_at_lanes: bool) -> Geometry {
        let full =
            [[64, 1, 1], [64, 1, 1], [64, 1, 1], [16, 2, 2], [70, 1, 1], [1, 66, 1], [9, 8, 1], [3, 4, 6]];
        let partial = [[23, 1, 1], [35, 1, 1], [13, 1, 1], [8, 1, 1], [5, 3, 1], [2, 3, 2], [1, 1, 7]];
        let block = match rng.u8(..if looks_at_lanes { 32 } else { 96 }) {
            0 => rng.pick(&[[128, 1, 1], [33, 2, 2], [1, 1, 1]]),
            1..24 => rng.pick(&full),
            _ => rng.pick(&partial),
        };
        let odds = if block.iter().product::<u32>() < 32 { 2 } else { 6 };
        let grids = [[2, 1, 1], [2, 1, 1], [2, 1, 1], [1, 2, 1], [1, 1, 2], [2, 1, 2]];
        Geometry { grid: if rng.one_in(odds) { rng.pick(&grids) } else { [1, 1, 1] }, block }
    }

    pub fn group_size(self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn groups(self) -> usize {
        self.grid.iter().product::<u32>() as usize
    }

    pub fn work_items(self) -> usize {
        self.group_size() * self.groups()
    }

    pub fn launch(self, arguments: Vec<Argument>) -> Launch {
        Launch { kernel: "k".into(), grid: self.grid, block: self.block, arguments }
    }
}

/// A launch has no empty buffers.
pub fn buffer(mut bytes: Vec<u8>) -> Argument {
    bytes.resize(bytes.len().max(1), 0);
    Argument::Buffer(Buffer { element: ElementType::U8, bytes, expectation: None })
}
