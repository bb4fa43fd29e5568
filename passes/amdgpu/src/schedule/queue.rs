//! A set of small numbers that gives up its least first, in a few steps whatever its size.

const WORD: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Queue {
    /// A bit for each number; and in each later level, one for each word of the level before that has any.
    levels: [Vec<u64>; 3],
}

impl Queue {
    #[inline(always)]
    pub fn push(&mut self, mut number: usize) {
        if self.levels[0].len() <= number / WORD {
            self.make_room(number);
        }
        for level in &mut self.levels {
            level[number / WORD] |= 1 << (number % WORD);
            number /= WORD;
        }
    }

    #[cold]
    fn make_room(&mut self, number: usize) {
        let mut words = (number + 1).next_power_of_two();
        for level in &mut self.levels {
            words = words.div_ceil(WORD);
            level.resize(words, 0);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        let [low, middle, high] = &mut self.levels;
        let (at, high) = high.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let first = |at: usize, word: u64| at * WORD + word.trailing_zeros() as usize;
        let at = first(at, *high);
        let middle = &mut middle[at];
        let at = first(at, *middle);
        let low = &mut low[at];
        let least = first(at, *low);
        // Each word loses its first bit if the one below has run empty. A branch would be unpredictable.
        *low &= *low - 1;
        *middle &= *middle - u64::from(*low == 0);
        *high &= *high - u64::from(*middle == 0);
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
