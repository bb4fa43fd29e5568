//! The scalar loads of a kernel's arguments, explicit and hidden, as the fewest that cover them. A short kernel spends
//! much of its time on the scalar unit, and the words between two arguments are there to be read.

use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::{Body, Builder, Cursor, Op, Type, Value};
use waveloom_dialects::gcn::{self, Aliasing};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::{Field, Modifiers, Op as Row};

use super::instruction;

const WORD: Type = Class::Scalar.sized(1);
/// By the logarithm of their words.
const ROWS: [Row; 5] =
    [Row::SLoadDword, Row::SLoadDwordx2, Row::SLoadDwordx4, Row::SLoadDwordx8, Row::SLoadDwordx16];
/// Many blocks may load the same words. This bounds the search.
const MOST_LOADS: usize = 32;

struct Load {
    op: Op,
    /// Its words, up to the last that is used. Any after that may lie past the end of the arguments.
    words: Parts,
    /// The first register of the address.
    input: Option<u32>,
    /// In words.
    start: u32,
    end: u32,
}

impl Load {
    #[inline(never)]
    fn of(body: &Body, op: Op, row: Row) -> Option<Load> {
        let result = body.result(op, 0);
        let mut words = Parts::from_slice(&[result]);
        if row != Row::SLoadDword {
            let split = body
                .users(result)
                .find(|&op| body.has_one_use(result) && body.opcode(op) == machine::SPLIT)?;
            words = Some(body.results(split).collect::<Parts>())
                .filter(|words| words.iter().all(|&it| body.ty(it) == WORD))?;
        }
        words.truncate(words.iter().rposition(|&word| body.is_used(word))? + 1);
        let (props, &[base, index]) = (body.props(op), body.operands(op)) else { return None };
        let is = |value: Value, opcode| body.defining_op(value).filter(|&op| body.opcode(op) == opcode);
        let copy = is(base, machine::COPY)
            .filter(|&op| body.block_of(op) == body.entry() && body.operands(op).len() == 1)?;
        let input = body.result(is(body.operands(copy)[0], machine::LIVE_IN)?, 0);
        let offset = u32::try_from(Modifiers(props).get(Field::Offset)).ok()?;
        is(index, machine::OFF).filter(|_| Aliasing::from_bits(props).constant && offset % 4 == 0)?;
        let (start, end) = (offset / 4, offset / 4 + words.len() as u32);
        Some(Load { op, words, input: Registers::of(body.ty(input))?.at, start, end })
    }
}

pub(super) fn merge_loads(b: &mut Builder<'_>) {
    let mut loads: Vec<Load> = Vec::new();
    b.body.ops_in(Body::ROOT).for_each(|op| {
        if let Some(row) = gcn::row(b.body.opcode(op)).filter(|row| ROWS.contains(row)) {
            loads.extend(Load::of(b.body, op, row));
        }
    });
    loads.sort_by_key(|load| (load.input, load.start));
    for mut rest in loads.chunk_by(|a, b| a.input == b.input) {
        let limit = rest.iter().map(|load| load.end).max().unwrap_or(0);
        while !rest.is_empty() {
            let windows = (2..=rest.len()).map_while(|count| Some((count, window(&rest[..count])?)));
            let fitting = windows
                .filter_map(|(count, window)| Some((count, within(window, &rest[..count], limit)?)))
                .last();
            if let Some((count, window)) = fitting {
                merge(b, &rest[..count], window);
            }
            rest = &rest[fitting.map_or(1, |(count, _)| count)..];
        }
    }
}

/// The first word and the size of one load that covers these. It starts even, so that pointers stay aligned.
fn window(loads: &[Load]) -> Option<(u32, u32)> {
    let start = loads[0].start & !1;
    let words = (loads.iter().map(|load| load.end).max()? - start).next_power_of_two();
    (words < 1 << ROWS.len() && loads.len() <= MOST_LOADS).then_some((start, words))
}

/// The window moved down so that it ends by `limit`, if it still covers the loads.
fn within((start, words): (u32, u32), loads: &[Load], limit: u32) -> Option<(u32, u32)> {
    let start = start.min(limit.checked_sub(words)? & !1);
    loads.iter().all(|load| load.end <= start + words).then_some((start, words))
}

fn merge(b: &mut Builder<'_>, loads: &[Load], (start, words): (u32, u32)) {
    let first = loads[0].op;
    let base = b.body.operands(first)[0];
    (b.at, b.loc) =
        (Cursor::after(b.body, b.body.defining_op(base).expect("it is a copy")), b.body.loc(first));
    let (off, modifiers) =
        (machine::off(b), Modifiers(b.body.props(first)).with(Field::Offset, 4 * start as i32));
    let all =
        instruction(b, ROWS[words.ilog2() as usize], Class::Scalar.sized(words), &[base, off], modifiers);
    let split = machine::split(b, all, &Types::from_elem(WORD, words as usize)).0;
    for load in loads {
        for (&old, index) in load.words.iter().zip(load.start - start..) {
            b.body.replace_all_uses(old, b.body.result(split, index as usize));
        }
        let unused = b.body.users(b.body.result(load.op, 0)).next();
        unused.into_iter().chain([load.op]).for_each(|op| b.body.erase(op));
    }
}
