//! Runs of like bytes at the start of a text. Several bytes are classed at once, since a loop over them would be
//! mispredicted at the end of nearly every token.

const EACH_BYTE: u64 = u64::MAX / 0xff;

/// It has no branches, so that it vectorises.
#[inline(always)]
const fn belongs_in_word(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte == b'_')
        | (byte == b'.')
        | (byte == b'-')
        | (byte == b'$')
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = belongs_in_word(byte as u8);
        byte += 1;
    }
    table
};

/// Whether a word that has come so far goes on.
#[inline(always)]
pub fn word_goes_on(text: &[u8], length: usize) -> bool {
    text.get(length).is_some_and(|&byte| IN_WORD[usize::from(byte)])
}

/// The length of the keyword, name or number that a text starts with.
#[inline(never)]
pub fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    if let Some(start) = text.first_chunk::<16>() {
        let mut ends = [0; 16];
        for (end, &byte) in ends.iter_mut().zip(start) {
            *end = if belongs_in_word(byte) { 0 } else { u8::MAX };
        }
        length = u128::from_le_bytes(ends).trailing_zeros() as usize / 8;
        if length < start.len() {
            return length;
        }
    }
    while word_goes_on(text, length) {
        length += 1;
    }
    length
}

/// How many spaces a text is sure to start with. There may be more.
#[inline(always)]
pub fn some_spaces(text: &[u8]) -> usize {
    let others = |&start| u64::from_le_bytes(start) ^ (EACH_BYTE * u64::from(b' '));
    text.first_chunk().map_or(0, |start| others(start).trailing_zeros() as usize / 8)
}

/// The value of the decimal digits that a text starts with, and how many there are: 0 if they do not fit.
#[inline(always)]
pub fn leading_decimal(text: &[u8]) -> (u64, usize) {
    let Some(&start) = text.first_chunk() else { return long_decimal(text) };
    let digits = u64::from_le_bytes(start) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(EACH_BYTE * (0x80 - 10)) | digits) & (EACH_BYTE * 0x80);
    match above_nine.trailing_zeros() as usize / 8 {
        0 => (0, 0),
        8 => long_decimal(text),
        length => {
            let ones = digits << (64 - 8 * length);
            let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
            let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
            (fours.wrapping_mul(10_000 << 32 | 1) >> 32, length)
        }
    }
}

#[inline(never)]
fn long_decimal(text: &[u8]) -> (u64, usize) {
    let append = |(number, length): (u64, usize), byte: &u8| {
        Some((number.checked_mul(10)?.checked_add((byte - b'0').into())?, length + 1))
    };
    text.iter().take_while(|byte| byte.is_ascii_digit()).try_fold((0, 0), append).unwrap_or((0, 0))
}

/// The value of a run of decimal digits.
pub fn decimal(digits: &[u8]) -> Option<u64> {
    let (number, length) = long_decimal(digits);
    (length > 0 && length == digits.len()).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_ends_at_the_first_other_byte() {
        for (length, byte, after) in (0..20)
            .flat_map(|length| (0..=u8::MAX).flat_map(move |byte| [0, 20].map(|after| (length, byte, after))))
        {
            let text = [&b"1908273645546372819"[..length], &[byte], &vec![b' '; after][..]].concat();
            let is_in_word = byte.is_ascii_alphanumeric() || b"_.-$".contains(&byte);
            assert_eq!(word_length(&text), length + usize::from(is_in_word));
            assert_eq!(leading_decimal(&text), long_decimal(&text));
        }
    }
}
