//! What a launch file may ask for. Anything larger is refused while it is read.

/// The newest version of the format.
pub const VERSION: u64 = 1;
/// Bytes of text in a launch file.
pub const FILE_BYTES: usize = 256 << 20;
/// Arguments of a kernel.
pub const ARGUMENTS: usize = 4096;
/// Bytes in all buffers together.
pub const BUFFER_BYTES: u64 = 1 << 30;
/// Bytes in one `local_bytes` argument.
pub const LOCAL_BYTES: u64 = 64 << 10;
/// Work-items in a group.
pub const GROUP_SIZE: u64 = 1024;
/// Work-items in a launch.
pub const WORK_ITEMS: u64 = u32::MAX as u64;
