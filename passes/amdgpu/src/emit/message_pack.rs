//! As much of MessagePack as the metadata needs. Everything takes its shortest form.

/// Each method appends a value, or the head of one whose items must follow.
pub struct Packer {
    pub bytes: Vec<u8>,
}

impl Packer {
    pub fn with_capacity(bytes: usize) -> Packer {
        Packer { bytes: Vec::with_capacity(bytes) }
    }

    pub fn map(&mut self, entries: usize) -> &mut Packer {
        self.head(entries as u64, 0x80, 16, 0xde, &[2, 4])
    }

    pub fn array(&mut self, items: usize) -> &mut Packer {
        self.head(items as u64, 0x90, 16, 0xdc, &[2, 4])
    }

    #[inline(never)]
    pub fn number(&mut self, number: impl Into<u64>) -> &mut Packer {
        self.head(number.into(), 0, 128, 0xcc, &[1, 2, 4, 8])
    }

    #[inline(never)]
    pub fn string(&mut self, text: &str) -> &mut Packer {
        self.head(text.len() as u64, 0xa0, 32, 0xd9, &[1, 2, 4]).bytes.extend_from_slice(text.as_bytes());
        self
    }

    /// A number below `limit` is added to the marker `short`. For any other, the markers from `long` on say which of
    /// `widths` follows.
    #[inline]
    fn head(&mut self, number: u64, short: u8, limit: u64, long: u8, widths: &[usize]) -> &mut Packer {
        if number < limit {
            self.bytes.push(short | number as u8);
        } else {
            self.long_head(number, long, widths);
        }
        self
    }

    #[inline(never)]
    fn long_head(&mut self, number: u64, first_marker: u8, widths: &[usize]) {
        let needed = number.ilog2() as usize / 8 + 1;
        let form = widths.iter().position(|&width| width >= needed).expect("a length fits 32 bits");
        self.bytes.push(first_marker + form as u8);
        self.bytes.extend_from_slice(&number.to_be_bytes()[8 - widths[form]..]);
    }
}

#[cfg(test)]
mod tests {
    use super::Packer;

    #[test]
    fn each_form_is_that_of_rmp_serde() {
        for size in [0, 15, 16, 31, 32, 127, 128, 255, 256, 65535, 65536] {
            let (numbers, text) = ([size as u64, (size as u64) << 16], "x".repeat(size));
            let mut packer = Packer::with_capacity(0);
            packer.array(3).array(2).number(numbers[0]).number(numbers[1]).string(&text).array(size);
            (0..size).for_each(|_| _ = packer.string(""));
            assert!(packer.bytes == rmp_serde::to_vec(&(numbers, text, vec![""; size])).unwrap(), "{size}");
        }
    }
}
