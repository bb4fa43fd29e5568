//! When two runs agree.

use waveloom_launch::Bindings;

use crate::types::Element;

/// Numbers at even distances in a buffer. A buffer without any is compared byte by byte.
pub struct Observation {
    pub name: String,
    pub argument: usize,
    pub element: Element,
    pub offset: usize,
    pub stride: usize,
    /// Whether they are results of functions that need not be rounded correctly.
    pub is_approximate: bool,
}

impl Observation {
    pub fn values<'a>(&'a self, run: &'a Bindings) -> impl Iterator<Item = u128> + 'a {
        run.contents(self.argument).chunks(self.stride).map(|row| self.element.read(&row[self.offset..]))
    }

    /// Whether other bits than these can be right too.
    pub fn is_open(&self, expected: u128) -> bool {
        self.is_approximate || self.element.is_nan(expected)
    }

    /// All NaNs are equal. The tolerance is loose, since it is to find a wrong operand and not a poor polynomial.
    fn accepts(&self, expected: u128, actual: u128) -> bool {
        let element = self.element;
        let is_near = || {
            let [expected, actual] = [expected, actual].map(|bits| element.as_f64(bits));
            let tolerance = 0.5_f64.powi((element.mantissa_width() as i32 - 4).min(16));
            (expected - actual).abs() <= tolerance * expected.abs().max(1.0)
        };
        expected == actual
            || element.is_nan(expected) && element.is_nan(actual)
            || self.is_approximate && is_near()
    }

    pub fn compare(&self, expected: &Bindings, actual: &Bindings) -> Result<(), String> {
        let mut pairs = self.values(expected).zip(self.values(actual)).enumerate();
        match pairs.find(|&(_, (expected, actual))| !self.accepts(expected, actual)) {
            Some((row, (expected, actual))) => {
                Err(format!("{} is {actual:#x} in row {row}, and should be {expected:#x}", self.name))
            }
            None => Ok(()),
        }
    }
}
