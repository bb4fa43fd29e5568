//! What uninitialised storage holds: values that are easy to spot, differ from place to place, are no valid
//! address, and are the same on every run.

pub fn dword(place: usize) -> u32 {
    0xbad0_0000 | (place as u32).wrapping_mul(0x101).wrapping_add(0xa5a5) & 0xf_ffff
}

pub fn fill_dwords(dwords: &mut [u32]) {
    for (place, value) in dwords.iter_mut().enumerate() {
        *value = dword(place);
    }
}

pub fn fill_bytes(bytes: &mut [u8]) {
    let (dwords, rest) = bytes.as_chunks_mut();
    for (place, value) in dwords.iter_mut().enumerate() {
        *value = dword(place).to_le_bytes();
    }
    rest.fill(0xba);
}
