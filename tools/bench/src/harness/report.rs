//! Tables and averages.

use std::fmt::Display;
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

/// A Markdown table whose columns after the first hold numbers.
pub fn table(
    header: impl IntoIterator<Item: Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    table_with_numbers(1..usize::MAX, header, rows)
}

/// One with numbers in these columns, and words in the others.
pub fn table_with_numbers(
    numbers: std::ops::Range<usize>,
    header: impl IntoIterator<Item: Into<String>>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut builder = Builder::from_iter(rows);
    builder.insert_record(0, header);
    let numbers = Columns::new(numbers.start..numbers.end.min(builder.count_columns()));
    builder.build().with(Style::markdown()).modify(numbers, Alignment::right()).to_string()
}

/// A number with at least three digits, unless it is whole.
pub fn figure(number: f64) -> String {
    let decimals =
        if number.fract() == 0.0 { 0 } else { (2.0 - number.log10().floor()).clamp(0.0, 6.0) as usize };
    format!("{number:.decimals$}")
}

pub fn pair([first, second]: [impl Display; 2]) -> String {
    format!("{first} / {second}")
}

pub fn ratio([above, below]: [f64; 2]) -> f64 {
    above / below
}

/// The geometric mean. A zero or an infinity is left out.
pub fn mean(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<f64> = numbers.map(f64::ln).filter(|log| log.is_finite()).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

/// The geometric mean of the ratios of pairs. A pair with a zero in it has no ratio, and is left out.
pub fn mean_ratio(pairs: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    mean(pairs.map(ratio))
}

/// The item with the largest key.
pub fn most<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    items.into_iter().max_by(|a, b| key(a).total_cmp(&key(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_geometric_and_leaves_zeros_out() {
        let mean = mean_ratio([[2.0, 1.0], [24.0, 3.0], [0.0, 5.0], [5.0, 0.0]].into_iter());
        assert!((mean.unwrap() - 4.0).abs() < 1e-12);
        assert_eq!(mean_ratio([[0.0, 0.0]].into_iter()), None);
    }

    #[test]
    fn a_figure_has_three_digits() {
        assert_eq!(
            [0.01234, 0.2504, 19.96, 1234.56, 3.0].map(figure),
            ["0.0123", "0.250", "20.0", "1235", "3"]
        );
    }
}
