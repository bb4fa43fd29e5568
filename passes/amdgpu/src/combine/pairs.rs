//! Which words lie side by side in an aligned pair of registers, and the values that name such pairs.

use rustc_hash::FxHashMap;
use waveloom_core::{Block, Body, Build, Builder, Cursor, Definition, Value};
use waveloom_dialects::machine::{self, Registers};
use waveloom_gcn_isa::{Chip, Modifiers, Op as Row};

use super::{PAIR, WORD, constant_of, instruction};
use crate::registers::is_matrix;
use crate::schedule::start_of_exit;

/// The aligned pair of words that a word has been split from, low first.
pub(super) fn pair_of(body: &Body, word: Value) -> Option<[Value; 2]> {
    let Definition::Result(op, index) = body.def(word) else { return None };
    let is_word = |part| body.ty(part) == body.ty(word);
    (body.opcode(op) == machine::SPLIT && index | 1 < body.results(op).len() && body.results(op).all(is_word))
        .then(|| [index & !1, index | 1].map(|index| body.result(op, index)))
}

/// Whether two words are consecutive arguments of a block, which can become one.
pub(super) fn are_neighbours(body: &Body, [low, high]: [Value; 2]) -> bool {
    matches!((body.def(low), body.def(high)), (Definition::Argument(block, first), Definition::Argument(other, second))
        if block == other && first + 1 == second && body.ty(low) == WORD && body.ty(high) == WORD)
}

#[derive(Default)]
pub(super) struct Pairs {
    /// The pairs that this block has named, by their words.
    named: FxHashMap<(Value, Option<Value>), Value>,
    /// Each new argument's block, and the position of the first of the two that it replaces.
    joined: Vec<(Block, usize)>,
}

impl Pairs {
    pub fn end_block(&mut self) {
        self.named.clear();
    }

    /// One value for two words. With no high word, that half is undefined.
    pub fn name(&mut self, b: &mut Builder<'_>, low: Value, high: Option<Value>) -> Value {
        match high {
            Some(high) if are_neighbours(b.body, [low, high]) => self.join_arguments(b, [low, high]),
            _ => *self.named.entry((low, high)).or_insert_with(|| combine(b, low, high)),
        }
    }

    /// Replaces two arguments by the halves of a new one. [`Self::finish`] passes it, once all else is packed.
    fn join_arguments(&mut self, b: &mut Builder<'_>, words: [Value; 2]) -> Value {
        let Definition::Argument(block, position) = b.body.def(words[0]) else {
            unreachable!("they are arguments")
        };
        let (at, loc) = (Cursor::start(b.body, block), b.body.value_loc(words[0]).or(b.loc));
        let b = &mut Builder::new(b.context, b.body, at, loc);
        let pair = b.add_arg(block, PAIR);
        let split = machine::split(b, pair, &[WORD; 2]).0;
        for (index, word) in words.into_iter().enumerate() {
            b.body.replace_all_uses(word, b.body.result(split, index));
        }
        self.joined.push((block, position));
        pair
    }

    /// Passes the new arguments. The old ones are left dead.
    pub fn finish(&mut self, b: &mut Builder<'_>, chip: &Chip) {
        let mut done = 0;
        while let Some(&(block, position)) = self.joined.get(done) {
            done += 1;
            for index in 0..b.body.incoming(block).len() {
                let edge = b.body.incoming(block)[index];
                let words = [position, position + 1].map(|position| b.body.edge_args(edge)[position]);
                (b.at, b.loc) = (
                    Cursor::Before(start_of_exit(b.body, b.body.edge_source(edge))),
                    b.body.value_loc(b.body.args(block)[position]),
                );
                let pair = match words.map(|word| constant_of(b.body, word)) {
                    _ if are_neighbours(b.body, words) => self.join_arguments(b, words),
                    [Some(0), Some(0)] if chip.has(Row::VMovB64) => {
                        let zero = machine::imm(b, 0);
                        instruction(b, Row::VMovB64, PAIR, &[zero], Modifiers::NONE)
                    }
                    _ => combine(b, words[0], Some(words[1])),
                };
                b.body.push_edge_arg(edge, pair);
            }
        }
    }
}

fn combine(b: &mut Builder<'_>, low: Value, high: Option<Value>) -> Value {
    let split = b.body.defining_op(low).filter(|&op| b.body.opcode(op) == machine::SPLIT);
    let whole = split.filter(|&op| b.body.results(op).map(Some).eq([Some(low), high]));
    // A matrix instruction ignores exec, so lanes may wait only with the parts of its result.
    if let Some(whole) = whole.map(|op| b.body.operands(op)[0])
        && b.body.defining_op(whole).is_none_or(|op| !is_matrix(b.body, op))
    {
        return whole;
    }
    let class = Registers::of(b.ty(low)).expect("a word is in a register").class;
    let high = high.unwrap_or_else(|| machine::undef(b, class.sized(1)));
    machine::combine(b, &[low, high], class.sized(2))
}
