//! A value as a string of bits, which bit casts, loads and stores cut up in another way.

use smallvec::SmallVec;
use waveloom_core::rewrite::Parts;
use waveloom_core::{Build, Type, Value};
use waveloom_dialects::{arith, dag};

use super::narrow::{extend, resize, with_number};
use super::types;

/// The low `width` bits of an `i32`. The others mean nothing.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub word: Value,
    pub width: u32,
}

/// Lowest first.
pub(super) type Pieces = SmallVec<[Piece; 8]>;

/// The widths of the pieces of so many bits: whole words, then the rest.
pub(super) fn word_widths(bits: u32) -> impl Iterator<Item = u32> + Clone {
    (0..bits.div_ceil(32)).map(move |index| (bits - 32 * index).min(32))
}

/// The bits of a converted value.
pub(super) fn split(b: &mut impl Build, ty: Type, parts: &[Value]) -> Pieces {
    let mut pieces = Pieces::new();
    for lane in parts.chunks(types::parts_per_lane(ty)) {
        let mut words = Parts::new();
        for &part in lane {
            match b.ty(part) {
                Type::F16 => words.push(dag::half_to_word(b, part)),
                Type::F32 => words.push(arith::bitcast(b, part, Type::I32)),
                Type::I1 | Type::I32 => words.push(resize(b, part, Type::I32, false)),
                _ => {
                    let both = arith::bitcast(b, part, Type::I64);
                    words.extend([dag::low(b, both), dag::high(b, both)]);
                }
            }
        }
        let widths = word_widths(types::number(ty).width());
        pieces.extend(words.into_iter().zip(widths).map(|(word, width)| Piece { word, width }));
    }
    pieces
}

/// The converted value of a type whose bits these pieces start with.
pub(super) fn join(b: &mut impl Build, ty: Type, pieces: &[Piece]) -> Parts {
    let (number, mut parts) = (types::number(ty), Parts::new());
    let (holder, widths) = (types::holder(number), word_widths(number.width()));
    let words = regroup(b, pieces, (0..ty.lanes()).flat_map(|_| widths.clone()));
    for lane in words.chunks(widths.count()) {
        parts.extend(lane.chunks(2).map(|words| match holder {
            Type::F16 => dag::word_to_half(b, words[0]),
            Type::F32 => arith::bitcast(b, words[0], holder),
            Type::I1 | Type::I32 => resize(b, words[0], holder, false),
            _ => {
                let both = dag::pair(b, words[0], words[words.len() - 1]);
                arith::bitcast(b, both, holder)
            }
        }));
    }
    parts
}

/// The same bits in pieces of other widths. Past the end come zeros.
pub(super) fn regroup(b: &mut impl Build, mut pieces: &[Piece], widths: impl Iterator<Item = u32>) -> Parts {
    // How many bits of the first piece are used up.
    let mut taken = 0;
    let gather = |width: u32| {
        let (mut word, mut filled) = (None, 0);
        while let Some(piece) = pieces.first().filter(|_| filled < width) {
            let count = (piece.width - taken).min(width - filled);
            let mut bits = with_number(b, arith::SHRUI, piece.word, taken);
            if filled + count < width {
                bits = extend(b, bits, count, false);
            }
            bits = with_number(b, arith::SHLI, bits, filled);
            word = Some(word.map_or(bits, |below| arith::ori(b, bits, below)));
            (filled, taken) = (filled + count, (taken + count) % piece.width);
            pieces = &pieces[usize::from(taken == 0)..];
        }
        word.unwrap_or_else(|| arith::int(b, Type::I32, 0))
    };
    widths.map(gather).collect()
}
