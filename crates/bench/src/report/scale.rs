//! A logarithmic axis, since contenders and sizes differ by orders of magnitude.

use itertools::Itertools;

/// Beyond this many, only powers of ten are ticks.
const MAX_TICKS: usize = 8;

pub(super) struct Scale {
    /// At least two, ascending. The first and the last are the ends of the axis.
    ticks: Vec<f64>,
    pixels: (f64, f64),
}

impl Scale {
    /// The shortest axis between round numbers that holds the values, of those above zero.
    pub(super) fn covering(values: impl Iterator<Item = f64>, pixels: (f64, f64)) -> Option<Self> {
        let (low, high) = values.filter(|it| *it > 0.0 && it.is_finite()).minmax().into_option()?;
        let fine = ticks(low, high, &[1.0, 2.0, 5.0])?;
        let ticks = if fine.len() <= MAX_TICKS { fine } else { ticks(low, high, &[1.0])? };
        Some(Self { ticks, pixels })
    }

    pub(super) fn ticks(&self) -> &[f64] {
        &self.ticks
    }

    pub(super) fn pixel(&self, value: f64) -> f64 {
        let (low, high) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        self.pixels.0 + (self.pixels.1 - self.pixels.0) * (value / low).ln() / (high / low).ln()
    }
}

fn ticks(low: f64, high: f64, steps: &[f64]) -> Option<Vec<f64>> {
    let decades = low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1;
    let round =
        decades.flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power))).collect_vec();
    let first = round.iter().rposition(|it| *it <= low)?;
    let last = round.iter().position(|it| *it >= high)?.max(first + 1);
    round.get(first..=last).map(<[f64]>::to_vec)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale(values: &[f64]) -> Option<Scale> {
        Scale::covering(values.iter().copied(), (300.0, 0.0))
    }

    #[test]
    fn the_axis_ends_at_the_nearest_round_numbers() {
        assert_eq!(scale(&[23.0, 61.0]).unwrap().ticks(), [20.0, 50.0, 100.0]);
        assert_eq!(scale(&[5.4, 4260.0]).unwrap().ticks(), [1.0, 10.0, 100.0, 1000.0, 10_000.0]);
    }

    #[test]
    fn equal_ratios_are_equal_distances() {
        let scale = scale(&[1.0, 1000.0]).unwrap();
        assert_eq!([1.0, 10.0, 100.0, 1000.0].map(|it| scale.pixel(it).round()), [300.0, 200.0, 100.0, 0.0]);
    }

    #[test]
    fn one_value_has_an_axis_and_zero_has_none() {
        assert_eq!(scale(&[100.0, 0.0]).unwrap().ticks(), [100.0, 200.0]);
        assert!(scale(&[0.0]).is_none());
    }
}
