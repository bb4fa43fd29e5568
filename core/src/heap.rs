//! Steering glibc's heap without `unsafe`, by what is allocated and freed. Neither function touches the memory.

use std::hint::black_box;

/// Makes the heap keep what one pass frees for the next, where it would return the pages and fault them in again.
/// It keeps up to twice the largest block that has been freed: see `M_MMAP_THRESHOLD` in mallopt(3).
pub fn keep_freed_memory() {
    drop(black_box(Vec::<u8>::with_capacity(8 << 20)));
    // This one comes from the heap, which so grows in one system call, and not in one for each 128 KiB.
    drop(black_box(Vec::<u8>::with_capacity(2 << 20)));
}

/// A new thread's heap grows a page at a time, with a system call that stalls the other threads' page faults. Room
/// that it has once had takes none.
pub(crate) fn widen_for_thread() {
    drop(black_box([(); 4].map(|()| {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(7 << 20).map(|()| block)
    })));
}
