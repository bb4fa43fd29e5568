//! A set of small numbers that gives up its least first, in a few steps whatever its size.

const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Queue {
    /// A bit for each number; and in each later level, one for each word of the level before that has any.
    levels: [Vec<u64>; 3],
}

impl Queue {
    #[inline]
    pub fn push(&mut self, mut number: usize) {
        for level in &mut self.levels {
            if level.len() <= number / WORD {
                level.resize((number / WORD + 1).next_power_of_two(), 0);
            }
            let word = &mut level[number / WORD];
            if std::mem::replace(word, *word | 1 << (number % WORD)) != 0 {
                return;
            }
            number /= WORD;
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<usize> {
        let top = self.levels[2].iter().position(|&word| word != 0)?;
        let least =
            self.levels.iter().rev().fold(top, |at, level| at * WORD + level[at].trailing_zeros() as usize);
        let mut at = least;
        for level in &mut self.levels {
            at /= WORD;
            level[at] &= level[at] - 1;
            if level[at] != 0 {
                break;
            }
        }
        Some(least)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Queue;

    #[test]
    fn behaves_as_an_ordered_set() {
        let (mut queue, mut expected) = (Queue::default(), BTreeSet::new());
        for step in 0..3000_usize {
            let number = step * step * 7919 % (1 << (step % 22));
            queue.push(number);
            expected.insert(number);
            if step % 3 == 0 {
                assert_eq!(queue.pop(), expected.pop_first());
            }
        }
        assert!(std::iter::from_fn(|| queue.pop()).eq(expected));
    }
}
