//! Samples as a median, quartiles and a 99th percentile.

use std::fmt;

use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) struct Summary {
    count: usize,
    pub(crate) median: f64,
    quartiles: (f64, f64),
    pub(crate) p99: f64,
}

impl Summary {
    /// Percentiles are by nearest rank, so each is a value that was seen.
    pub(crate) fn of(samples: &[f64]) -> Option<Self> {
        let sorted = samples.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        let at = |percent: usize| sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied();
        Some(Self { count: sorted.len(), median: at(50)?, quartiles: (at(25)?, at(75)?), p99: at(99)? })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [median, low, high, p99] =
            [self.median, self.quartiles.0, self.quartiles.1, self.p99].map(figure);
        if self.count == 1 { f.write_str(&median) } else { write!(f, "{median} ({low}–{high}), p99 {p99}") }
    }
}

/// Three significant digits, or the whole number with its thousands apart.
pub(super) fn figure(value: f64) -> String {
    if value.abs() < 99.95 {
        let decimals = if value == 0.0 { 1.0 } else { 2.0 - value.abs().log10().floor() };
        return format!("{value:.*}", decimals as usize)
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned();
    }
    let digits = format!("{:.0}", value.abs()).into_bytes();
    let groups = digits.rchunks(3).rev().map(String::from_utf8_lossy).join(",");
    if value < 0.0 { format!("-{groups}") } else { groups }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank_whatever_the_order() {
        let samples = (1..=200).rev().map(f64::from).collect_vec();
        let expected = Summary { count: 200, median: 100.0, quartiles: (50.0, 150.0), p99: 198.0 };
        assert_eq!(Summary::of(&samples), Some(expected));
    }

    #[test]
    fn few_samples_give_their_worst_as_p99_and_none_give_nothing() {
        assert_eq!(Summary::of(&[3.0, 900.0, 1.0]).unwrap().to_string(), "3 (1–900), p99 900");
        assert_eq!(Summary::of(&[7.0]).unwrap().to_string(), "7");
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn figures_are_short() {
        let figures = [0.0, 0.01234, 5.4, 9.999, 40.0, 99.96, 426.4, 1_234_567.0, -250.0].map(figure);
        assert_eq!(figures, ["0", "0.0123", "5.4", "10", "40", "100", "426", "1,234,567", "-250"]);
    }
}
