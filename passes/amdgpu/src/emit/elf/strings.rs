//! A string table, in which a string that ends another shares its bytes.

pub struct StringTable {
    pub bytes: Vec<u8>,
    /// Where each string starts, in the order in which they were given.
    pub offsets: Vec<usize>,
}

impl StringTable {
    /// The strings must hold no zero byte.
    pub fn of(strings: &[&str]) -> StringTable {
        // Read backwards and in descending order, each string comes right after one that it ends, if there is one.
        // The last eight bytes settle most comparisons.
        let ending = |string: &&str| string.bytes().fold(0, |key, byte| key >> 8 | u64::from(byte) << 56);
        let backwards = |index: usize| strings[index].bytes().rev();
        let mut order: Vec<(u64, usize)> = strings.iter().map(ending).zip(0..strings.len()).collect();
        order.sort_unstable_by(|a, b| b.0.cmp(&a.0).then_with(|| backwards(b.1).cmp(backwards(a.1))));

        let mut bytes = Vec::with_capacity(strings.iter().fold(1, |size, string| size + string.len() + 1));
        bytes.push(0);
        let (mut offsets, mut previous) = (vec![0; strings.len()], "");
        for (_, index) in order {
            let string = strings[index];
            if !previous.ends_with(string) {
                bytes.extend_from_slice(string.as_bytes());
                bytes.push(0);
                previous = string;
            }
            offsets[index] = bytes.len() - string.len() - 1;
        }
        StringTable { bytes, offsets }
    }
}
