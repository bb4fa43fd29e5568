//! Compares the buffers after a launch with what the launch file expects.

use std::fmt;

use crate::{Argument, Bindings, ElementType, Launch, Tolerance};

/// How many mismatches are kept for the report.
const REPORTED: usize = 8;

/// One element that is not what was expected. Values are bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub argument: usize,
    pub index: usize,
    pub element: ElementType,
    pub expected: u64,
    pub actual: u64,
    pub tolerance: Tolerance,
}

/// A failed check.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mismatches {
    /// The first few.
    pub first: Vec<Mismatch>,
    pub wrong: usize,
    pub checked: usize,
}

impl Launch {
    /// Checks every expectation, and returns how many values were compared.
    pub fn check(&self, bindings: &Bindings) -> Result<usize, Mismatches> {
        let mut report = Mismatches::default();
        for (argument, given) in self.arguments.iter().enumerate() {
            let Argument::Buffer(buffer) = given else { continue };
            let Some(expectation) = &buffer.expectation else { continue };
            let (element, tolerance) = (buffer.element, expectation.tolerance);
            let pairs = expectation.values.iter().zip(element.elements(bindings.contents(argument)));
            for (index, (&expected, actual)) in pairs.enumerate() {
                let Some(expected) = expected else { continue };
                report.checked += 1;
                if !tolerance.accepts(element, expected, actual) {
                    report.wrong += 1;
                    if report.first.len() < REPORTED {
                        report.first.push(Mismatch { argument, index, element, expected, actual, tolerance });
                    }
                }
            }
        }
        if report.wrong == 0 { Ok(report.checked) } else { Err(report) }
    }
}

impl Tolerance {
    /// Whether `actual` may stand for `expected`. No tolerance stretches to a NaN or an infinity.
    pub fn accepts(self, element: ElementType, expected: u64, actual: u64) -> bool {
        let steps = element.rank(expected).abs_diff(element.rank(actual));
        let distance = match element.float(expected).zip(element.float(actual)) {
            Some((a, b)) if !a.is_finite() || !b.is_finite() => return a == b || (a.is_nan() && b.is_nan()),
            Some((a, b)) => (a - b).abs(),
            None => steps as f64,
        };
        match self {
            Self::Exact => steps == 0,
            Self::Ulp(limit) => steps <= limit.into(),
            Self::Absolute(limit) => distance <= limit,
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { argument, index, element, .. } = self;
        let (actual, expected) = (element.format(self.actual), element.format(self.expected));
        write!(f, "argument {argument}, element {index}: got {actual}, expected {expected}")?;
        match self.tolerance {
            Tolerance::Exact => Ok(()),
            Tolerance::Ulp(limit) => write!(f, " within {limit} ulp"),
            Tolerance::Absolute(limit) => write!(f, " within {limit:?}"),
        }
    }
}

impl fmt::Display for Mismatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} checked values differ from what the launch expects", self.wrong, self.checked)?;
        for mismatch in &self.first {
            write!(f, "\n  {mismatch}")?;
        }
        match self.wrong - self.first.len() {
            0 => Ok(()),
            rest => write!(f, "\n  and {rest} more"),
        }
    }
}

impl std::error::Error for Mismatches {}
