//! Tables and averages.

use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

/// A Markdown table whose first row is its header, and whose columns after the first hold numbers.
pub fn table(rows: Vec<Vec<String>>) -> String {
    Builder::from(rows)
        .build()
        .with(Style::markdown())
        .modify(Columns::new(1..), Alignment::right())
        .to_string()
}

/// The geometric mean of the ratios of pairs. A pair with a zero in it has no ratio, and is left out.
pub fn mean_ratio(pairs: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    let logarithms: Vec<f64> =
        pairs.map(|[above, below]| (above / below).ln()).filter(|log| log.is_finite()).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::mean_ratio;

    #[test]
    fn the_mean_is_geometric_and_leaves_zeros_out() {
        let mean = mean_ratio([[2.0, 1.0], [24.0, 3.0], [0.0, 5.0], [5.0, 0.0]].into_iter());
        assert!((mean.unwrap() - 4.0).abs() < 1e-12);
        assert_eq!(mean_ratio([[0.0, 0.0]].into_iter()), None);
    }
}
