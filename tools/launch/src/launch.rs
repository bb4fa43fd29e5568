//! A launch, and the binding of its arguments to memory.

use crate::memory::copy_of;
use crate::{ElementType, Memory, NoMemory};

/// One run of one kernel, as a launch file describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub kernel: String,
    /// Work-groups in each dimension.
    pub grid: [u32; 3],
    /// Work-items of a group in each dimension.
    pub block: [u32; 3],
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A scalar or a vector, as little-endian bytes with no padding.
    Value { element: ElementType, bytes: Vec<u8> },
    /// A pointer to global or constant memory.
    Buffer(Buffer),
    /// A pointer to this many bytes of local memory in each group.
    Local { bytes: u32 },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub element: ElementType,
    /// The contents before the launch, little-endian.
    pub bytes: Vec<u8>,
    pub expectation: Option<Expectation>,
}

/// What a buffer must hold after the launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// The bits of each element, or `None` where any value will do.
    pub values: Vec<Option<u64>>,
    pub tolerance: Tolerance,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Exact,
    /// At most this many representable values away.
    Ulp(u64),
    Absolute(f64),
}

/// A launch's arguments with their buffers placed in memory.
#[derive(Clone, Debug)]
pub struct Bindings {
    /// An executor may add its own segments, such as code and constant tables.
    pub memory: Memory,
    /// One for each of the launch's arguments.
    pub arguments: Vec<Bound>,
}

/// What the kernel is given for one argument.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Value {
        element: ElementType,
        bytes: Vec<u8>,
    },
    /// The address of a buffer.
    Buffer(u64),
    /// The executor finds room for this many bytes in each group's local memory.
    Local {
        bytes: u32,
    },
}

impl Bound {
    /// The arguments of a kernel that takes `count`, and the bytes of dynamic shared memory that one more may ask for.
    pub fn split_dynamic(all: &[Bound], count: usize) -> (&[Bound], Option<u32>) {
        match all.split_at_checked(count) {
            Some((own, &[Bound::Local { bytes }])) => (own, Some(bytes)),
            _ => (all, None),
        }
    }
}

impl Launch {
    /// The launch as an `hsa_kernel_dispatch_packet_t`.
    pub fn packet(&self, scratch_bytes: u32, lds_bytes: u32, kernarg_address: u64) -> Vec<u8> {
        const KERNEL_DISPATCH: u32 = 2;
        let [x, y, z] = self.block;
        let [width, height, depth] = [0, 1, 2].map(|axis| self.grid[axis] * self.block[axis]);
        let header = KERNEL_DISPATCH | self.dimensions() << 16;
        let dwords =
            [header, x | y << 16, z, width, height, depth, scratch_bytes, lds_bytes].map(u32::to_le_bytes);
        let pointers = [0, kernarg_address, 0, 0].map(u64::to_le_bytes);
        [dwords.as_flattened(), pointers.as_flattened()].concat()
    }

    /// Work-items in one group.
    pub fn group_size(&self) -> u32 {
        self.block.iter().product()
    }

    /// How many dimensions the launch uses: 1, 2 or 3.
    pub fn dimensions(&self) -> u32 {
        (1..3).rfind(|&axis| self.grid[axis] > 1 || self.block[axis] > 1).map_or(1, |axis| axis as u32 + 1)
    }

    pub fn group_count(&self) -> u64 {
        self.grid.into_iter().map(u64::from).product()
    }

    /// The id of the group with this index, x varying fastest.
    pub fn group(&self, index: u64) -> [u32; 3] {
        let [width, height, _] = self.grid.map(u64::from);
        [index % width, index / width % height, index / (width * height)].map(|id| id as u32)
    }

    /// The id within its group of the work-item with this index, x varying fastest.
    pub fn work_item(&self, index: u32) -> [u32; 3] {
        let [width, height, _] = self.block;
        [index % width, index / width % height, index / (width * height)]
    }

    /// As [`Self::try_bind`], for a launch that is known to be small. It panics if the buffers do not fit.
    pub fn bind(&self) -> Bindings {
        self.try_bind().expect("the buffers fit")
    }

    /// Copies the buffers into a fresh memory.
    pub fn try_bind(&self) -> Result<Bindings, NoMemory> {
        let mut memory = Memory::default();
        let copy = |bytes| copy_of(bytes).ok_or(NoMemory("another copy of the launch's buffers"));
        let bind = |(index, argument)| {
            Ok(match argument {
                &Argument::Value { element, ref bytes } => Bound::Value { element, bytes: copy(bytes)? },
                Argument::Buffer(buffer) => {
                    Bound::Buffer(memory.map_buffer(format!("argument {index}"), copy(&buffer.bytes)?))
                }
                &Argument::Local { bytes } => Bound::Local { bytes },
            })
        };
        let arguments = self.arguments.iter().enumerate().map(bind).collect::<Result<_, _>>()?;
        Ok(Bindings { memory, arguments })
    }
}

impl Bindings {
    /// As [`Self::contents`], and leaves the buffer empty.
    pub fn take_contents(&mut self, argument: usize) -> Vec<u8> {
        match self.arguments.get(argument) {
            Some(&Bound::Buffer(address)) => self.memory.take_segment_bytes(address),
            _ => Vec::new(),
        }
    }

    /// The present contents of a buffer argument; empty for any other argument.
    pub fn contents(&self, argument: usize) -> &[u8] {
        match self.arguments.get(argument) {
            Some(&Bound::Buffer(address)) => self.memory.segment_bytes(address),
            _ => &[],
        }
    }
}
