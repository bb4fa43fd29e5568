//! Which instruction moves so many bytes of each address space.

use waveloom_dialects::cfg::Space;
use waveloom_dialects::dag::Access;
use waveloom_gcn_isa::Chip;
use waveloom_gcn_isa::Op::{self as Row, *};

/// Loads of 1, 2, 4, 8, 12 and 16 bytes, then of 1 and 2 bytes with their sign; and stores of the six sizes.
#[rustfmt::skip]
fn rows(chip: &Chip, space: Space) -> ([Row; 8], [Row; 6]) {
    match space {
        Space::Global | Space::Constant => (
            [GlobalLoadUbyte, GlobalLoadUshort, GlobalLoadDword, GlobalLoadDwordx2, GlobalLoadDwordx3, GlobalLoadDwordx4,
             GlobalLoadSbyte, GlobalLoadSshort],
            [GlobalStoreByte, GlobalStoreShort, GlobalStoreDword, GlobalStoreDwordx2, GlobalStoreDwordx3, GlobalStoreDwordx4],
        ),
        Space::Private if chip.architected_scratch => (
            [ScratchLoadUbyte, ScratchLoadUshort, ScratchLoadDword, ScratchLoadDwordx2, ScratchLoadDwordx3, ScratchLoadDwordx4,
             ScratchLoadSbyte, ScratchLoadSshort],
            [ScratchStoreByte, ScratchStoreShort, ScratchStoreDword, ScratchStoreDwordx2, ScratchStoreDwordx3, ScratchStoreDwordx4],
        ),
        Space::Private => (
            [BufferLoadUbyte, BufferLoadUshort, BufferLoadDword, BufferLoadDwordx2, BufferLoadDwordx3, BufferLoadDwordx4,
             BufferLoadSbyte, BufferLoadSshort],
            [BufferStoreByte, BufferStoreShort, BufferStoreDword, BufferStoreDwordx2, BufferStoreDwordx3, BufferStoreDwordx4],
        ),
        Space::Flat => (
            [FlatLoadUbyte, FlatLoadUshort, FlatLoadDword, FlatLoadDwordx2, FlatLoadDwordx3, FlatLoadDwordx4,
             FlatLoadSbyte, FlatLoadSshort],
            [FlatStoreByte, FlatStoreShort, FlatStoreDword, FlatStoreDwordx2, FlatStoreDwordx3, FlatStoreDwordx4],
        ),
        Space::Shared | Space::Region => (
            [DsReadU8, DsReadU16, DsReadB32, DsReadB64, DsReadB96, DsReadB128, DsReadI8, DsReadI16],
            [DsWriteB8, DsWriteB16, DsWriteB32, DsWriteB64, DsWriteB96, DsWriteB128],
        ),
    }
}

/// The column of a size in [`rows`].
fn column(size: u32) -> usize {
    if size < 4 { size as usize - 1 } else { size as usize / 4 + 1 }
}

/// Whether these are LDS bytes that are aligned only by halves, and so move as two elements.
pub(super) fn is_two_elements(access: Access) -> bool {
    access.space == Space::Shared && access.align < access.size
}

pub(super) fn scalar_load(access: Access) -> Row {
    [SLoadDword, SLoadDwordx2, SLoadDwordx4, SLoadDwordx8, SLoadDwordx16][access.size.ilog2() as usize - 2]
}

pub(super) fn load(chip: &Chip, access: Access) -> Row {
    match is_two_elements(access) {
        true => [DsRead2B32, DsRead2B64][access.size as usize / 16],
        false => {
            rows(chip, access.space).0
                [column(access.size) + if access.signed && access.size < 4 { 6 } else { 0 }]
        }
    }
}

pub(super) fn store(chip: &Chip, access: Access) -> Row {
    match is_two_elements(access) {
        true => [DsWrite2B32, DsWrite2B64][access.size as usize / 16],
        false => rows(chip, access.space).1[column(access.size)],
    }
}
