//! What uninitialised storage holds: a value that is easy to spot, is no valid address, and differs from zero in
//! most bits, since `check::undefined` tries zero in its place.

pub const DWORD: u32 = 0xbadf_ffff;
