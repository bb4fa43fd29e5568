//! Random choices.

use fastrand::Rng;

pub trait Dice {
    fn rng(&mut self) -> &mut Rng;

    fn one_in(&mut self, count: u32) -> bool {
        self.rng().u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng().usize(..choices.len())]
    }

    /// One of these words.
    fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }
}

impl Dice for Rng {
    fn rng(&mut self) -> &mut Rng {
        self
    }
}
