//! The kernels that are timed on a GPU, and their launches.

use waveloom_launch::{Argument, Buffer, ElementType, Launch};

pub const SOURCE: &str = include_str!("workloads.cu");
pub const KERNELS: [&str; 6] = ["stream", "reduce", "matmul", "collatz", "guards", "twins"];
/// What clang needs to make LLVM IR of the source.
pub const CLANG_FLAGS: &str =
    "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-feature=+ptx78 -O3 -S -emit-llvm";

const GROUP_SIZE: u32 = 256;

/// A launch of a power of two of threads, on numbers that look random.
pub fn launch(kernel: &str, threads: u32) -> Launch {
    let element = ElementType::U32;
    let buffer = |bytes| Argument::Buffer(Buffer { element, bytes, expectation: None });
    let input = (0..threads).flat_map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(13).to_le_bytes());
    let count = Argument::Value { element, bytes: threads.to_le_bytes().into() };
    Launch {
        kernel: kernel.into(),
        grid: [threads / GROUP_SIZE, 1, 1],
        block: [GROUP_SIZE, 1, 1],
        arguments: vec![buffer(input.collect()), buffer(vec![0; 4 * threads as usize]), count],
    }
}
