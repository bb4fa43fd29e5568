//! A value as a string of bits, which bit casts, loads and stores cut up in another way.

use smallvec::SmallVec;
use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Type, Value};
use waveloom_dialects::{arith, cfg, dag};

use super::Lowering;
use super::narrow::{extend, resize, with_number};
use super::types::{Held, Lane, Layout};

/// The low `width` bits of an `i32`. The others mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub word: Value,
    pub width: u32,
}

/// Lowest first.
pub(super) type Pieces = SmallVec<[Piece; 8]>;

/// The widths of the pieces of so many bits: whole words, then the rest.
pub(super) fn word_widths(bits: u32) -> impl ExactSizeIterator<Item = u32> + Clone {
    (0..bits.div_ceil(32)).map(move |index| (bits - 32 * index).min(32))
}

/// Appends the low `width` bits of a holder or a part.
fn push_pieces(b: &mut impl Build, value: Value, width: u32, pieces: &mut Pieces) {
    let word = match b.ty(value) {
        Type::I32 => value,
        Type::F32 => arith::bitcast(b, value, Type::I32),
        Type::F16 => dag::half_to_word(b, value),
        Type::BF16 => dag::bfloat_to_word(b, value),
        Type::I1 => resize(b, value, Type::I32, false),
        ty if ty.is_vector() => cfg::bitcast(b, value, Type::I32),
        Type::I128 => {
            let (low, high) = (dag::wide_low(b, value), dag::wide_high(b, value));
            push_pieces(b, low, 64, pieces);
            return push_pieces(b, high, width - 64, pieces);
        }
        _ => {
            let both = arith::bitcast(b, value, Type::I64);
            let words = [dag::low(b, both), dag::high(b, both)];
            return pieces.extend(
                words.into_iter().zip(word_widths(width)).map(|(word, width)| Piece { word, width }),
            );
        }
    };
    pieces.push(Piece { word, width });
}

/// A holder or a part whose low bits are these words.
fn from_words(b: &mut impl Build, words: &[Value], ty: Type) -> Value {
    match ty {
        Type::I32 => words[0],
        Type::F32 => arith::bitcast(b, words[0], ty),
        Type::F16 => dag::word_to_half(b, words[0]),
        Type::BF16 => dag::word_to_bfloat(b, words[0]),
        Type::I1 => resize(b, words[0], ty, false),
        _ if ty.is_vector() => cfg::bitcast(b, words[0], ty),
        Type::I128 => {
            let (low, high) = (from_words(b, &words[..2], Type::I64), from_words(b, &words[2..], Type::I64));
            dag::wide_pair(b, low, high)
        }
        _ => {
            let both = dag::pair(b, words[0], words[words.len() - 1]);
            if ty == Type::I64 { both } else { arith::bitcast(b, both, ty) }
        }
    }
}

/// The bits of a converted value.
pub(super) fn split(b: &mut Lowering<'_>, held: &Held) -> Pieces {
    let (layout, mut pieces) = (held.layout, Pieces::new());
    if layout.part.is_vector() {
        let widths = word_widths(layout.number.width() * layout.lanes as u32);
        b.all_parts(&[held.old])
            .into_iter()
            .zip(widths)
            .for_each(|(part, width)| push_pieces(b, part, width, &mut pieces));
    } else {
        held.lanes(b).into_iter().for_each(|lane| push_pieces(b, lane, layout.number.width(), &mut pieces));
    }
    pieces
}

/// The parts of a value whose bits these pieces start with.
#[inline]
pub(super) fn join(b: &mut impl Build, layout: Layout, pieces: &[Piece]) -> Parts {
    // Most values are one word, which needs no regrouping.
    match *pieces {
        [Piece { word, width: 32 }, ..] if layout.is_scalar() && layout.number.width() == 32 => {
            Parts::from_slice(&[from_words(b, &[word], layout.holder)])
        }
        _ => join_lanes(b, layout, pieces),
    }
}

#[inline(never)]
fn join_lanes(b: &mut impl Build, layout: Layout, pieces: &[Piece]) -> Parts {
    if layout.part.is_vector() {
        let words = regroup(b, pieces, word_widths(layout.number.width() * layout.lanes as u32));
        return words.iter().map(|&word| from_words(b, &[word], layout.part)).collect();
    }
    let widths = word_widths(layout.number.width());
    let (words, mut lanes) =
        (regroup(b, pieces, (0..layout.lanes).flat_map(|_| widths.clone())), Parts::new());
    words.chunks(widths.len()).for_each(|words| lanes.push(from_words(b, words, layout.holder)));
    layout.parts(b, lanes)
}

/// The pieces that hold `count` bits, from the bit `skipped` on.
pub(super) fn slice(b: &mut impl Build, mut pieces: &[Piece], mut skipped: u32, count: u32) -> Pieces {
    while pieces[0].width <= skipped {
        (skipped, pieces) = (skipped - pieces[0].width, &pieces[1..]);
    }
    let mut sliced = Pieces::from_slice(&pieces[..pieces.len().min(count as usize / 8 + 1)]);
    sliced[0] = Piece {
        word: with_number(b, arith::SHRUI, pieces[0].word, skipped),
        width: pieces[0].width - skipped,
    };
    sliced
}

/// A lane as another number of the same width.
pub(super) fn reinterpret(b: &mut impl Build, lane: Lane, layout: Layout) -> Value {
    let (mut pieces, mut words) = (Pieces::new(), Parts::new());
    push_pieces(b, lane.value, lane.number.width(), &mut pieces);
    pieces.iter().for_each(|piece| words.push(piece.word));
    from_words(b, &words, layout.holder)
}

/// One lane of a vector that fills a word.
pub(super) fn unpack(b: &mut impl Build, vector: Value, index: u32) -> Value {
    let (element, word) = (b.ty(vector).element(), cfg::bitcast(b, vector, Type::I32));
    let word = with_number(b, arith::SHRUI, word, index * element.width());
    from_words(b, &[word], element)
}

/// A vector that fills a word, and starts with these lanes.
pub(super) fn pack(b: &mut impl Build, lanes: &[Value], ty: Type) -> Value {
    let mut pieces = Pieces::new();
    lanes.iter().for_each(|&lane| push_pieces(b, lane, ty.width(), &mut pieces));
    let words = regroup(b, &pieces, std::iter::once(ty.width() * lanes.len() as u32));
    from_words(b, &words, ty)
}

/// The same bits in pieces of other widths. Past the end come zeros.
pub(super) fn regroup(b: &mut impl Build, mut pieces: &[Piece], widths: impl Iterator<Item = u32>) -> Parts {
    // How many bits of the first piece are used up.
    let (mut taken, mut words) = (0, Parts::new());
    widths.for_each(|width| {
        let (mut word, mut filled) = (None, 0);
        while let Some(piece) = pieces.first().filter(|_| filled < width) {
            let count = (piece.width - taken).min(width - filled);
            let mut bits = with_number(b, arith::SHRUI, piece.word, taken);
            if filled + count < width {
                bits = extend(b, bits, count, false);
            }
            bits = with_number(b, arith::SHLI, bits, filled);
            word = Some(word.map_or(bits, |below| arith::ori(b, bits, below)));
            (filled, taken) = (filled + count, if taken + count < piece.width { taken + count } else { 0 });
            pieces = &pieces[usize::from(taken == 0)..];
        }
        words.push(word.unwrap_or_else(|| arith::int(b, Type::I32, 0)));
    });
    words
}
