//! Changes to whole words and lines. Changing bytes seldom leaves a text that gets past its parser's first checks.

use std::ops::Range;

use fastrand::Rng;

/// Widths and counts at which arithmetic on sizes goes wrong.
const POWERS: [u32; 13] = [0, 1, 2, 3, 5, 6, 7, 8, 16, 31, 32, 63, 64];

/// `text`, with one piece removed, changed, or taken from `other`.
pub fn splice(text: &[u8], other: &[u8], seed: u32) -> Vec<u8> {
    let rng = &mut Rng::with_seed(seed.into());
    let is_inside: fn(&u8) -> bool = match rng.u8(..8) {
        0 => u8::is_ascii_digit,
        1 | 2 => |&byte| byte != b'\n',
        3 => |byte| !b" \n,".contains(byte),
        _ => |byte| byte.is_ascii_alphanumeric() || b"_.%@^#!".contains(byte),
    };
    let Some(old) = rng.choice(runs(text, is_inside)) else { return text.to_vec() };
    let pieces: Vec<&[u8]> = runs(other, is_inside).into_iter().map(|run| &other[run]).collect();
    // A value or a type fits best where another was.
    let alike: Vec<&[u8]> = pieces.iter().copied().filter(|piece| piece[0] == text[old.start]).collect();
    let piece = if rng.bool() { rng.choice(alike) } else { None }.or(rng.choice(pieces)).unwrap_or_default();
    let new = match rng.u8(..8) {
        _ if !is_inside(&b'a') => {
            ((1_i128 << POWERS[rng.usize(..POWERS.len())]) - rng.i128(0..2)).to_string().into()
        }
        0 => Vec::new(),
        1 | 2 => [&text[old.clone()], if is_inside(&b' ') { b"\n" } else { b", " }, piece].concat(),
        _ => piece.to_vec(),
    };
    [&text[..old.start], &new, &text[old.end..]].concat()
}

fn runs(text: &[u8], is_inside: fn(&u8) -> bool) -> Vec<Range<usize>> {
    let runs = text.split(|byte| !is_inside(byte)).filter(|run| !run.is_empty());
    let start = |run: &[u8]| run.as_ptr().addr() - text.as_ptr().addr();
    runs.map(|run| start(run)..start(run) + run.len()).collect()
}
