//! Doing moves that happen all at once one after another.

use crate::RegisterSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequential {
    /// One register, or two that start at even numbers.
    Move {
        from: u32,
        to: u32,
        size: u32,
    },
    Swap(u32, u32),
}

/// Orders moves, given as source and destination, so that none overwrites what another still needs.
///
/// A cycle goes through the `spare` register if there is one, and otherwise becomes swaps.
pub fn sequentialise(
    moves: &[(u32, u32)],
    in_pairs: bool,
    spare: Option<u32>,
    mut emit: impl FnMut(Sequential),
) {
    let mut source_of = [0; RegisterSet::CAPACITY];
    let mut readers = [0_u16; RegisterSet::CAPACITY];
    let mut pending = RegisterSet::EMPTY;
    for &(from, to) in moves.iter().filter(|(from, to)| from != to) {
        source_of[to as usize] = from as u8;
        readers[from as usize] += 1;
        pending.insert(to);
    }
    let mut ready: RegisterSet = pending.iter().filter(|&to| readers[to as usize] == 0).collect();
    while let Some(lowest) = pending.first() {
        let source = |to: u32| u32::from(source_of[to as usize]);
        let pairs = |to: u32| in_pairs && (to | source(to)) & 1 == 0 && source(to + 1) == source(to) + 1;
        let pair = ready.iter().find(|&to| ready.contains(to + 1) && pairs(to));
        if let Some(to) = pair.or(ready.first()) {
            let size = if pair.is_some() { 2 } else { 1 };
            emit(Sequential::Move { from: source(to), to, size });
            for to in to..to + size {
                pending.remove(to);
                ready.remove(to);
                readers[source(to) as usize] -= 1;
                if readers[source(to) as usize] == 0 && pending.contains(source(to)) {
                    ready.insert(source(to));
                }
            }
            continue;
        }
        // Only cycles are left.
        let mut to = lowest;
        if let Some(spare) = spare {
            emit(Sequential::Move { from: lowest, to: spare, size: 1 });
        }
        while source(to) != lowest {
            let from = source(to);
            emit(if spare.is_some() {
                Sequential::Move { from, to, size: 1 }
            } else {
                Sequential::Swap(to, from)
            });
            pending.remove(to);
            to = from;
        }
        if let Some(spare) = spare {
            emit(Sequential::Move { from: spare, to, size: 1 });
        }
        pending.remove(to);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_move_among_five_registers_has_the_effect_of_its_sequence() {
        const COUNT: u32 = 5;
        for choice in 0..COUNT.pow(COUNT) {
            let expected: Vec<u32> = (0..COUNT).map(|to| choice / COUNT.pow(to) % COUNT).collect();
            let moves: Vec<(u32, u32)> = expected.iter().copied().zip(0..).collect();
            for (in_pairs, spare) in [(false, None), (true, None), (true, Some(COUNT))] {
                let mut registers: Vec<u32> = (0..=COUNT).collect();
                sequentialise(&moves, in_pairs, spare, |step| match step {
                    Sequential::Swap(a, b) => registers.swap(a as usize, b as usize),
                    Sequential::Move { from, to, size } => {
                        assert!(size == 1 || in_pairs && from % 2 == 0 && to % 2 == 0);
                        registers.copy_within(from as usize..(from + size) as usize, to as usize);
                    }
                });
                assert_eq!(registers[..COUNT as usize], expected);
            }
        }
    }
}
