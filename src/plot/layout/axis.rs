//! An axis: a range of values, with round ticks that carry their unit.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::time_axis::TimeLabels;
use super::wording;
use crate::series::Unit;
use crate::trace::time::Period;

/// The ends of a linear axis are round to about this many steps.
const STEPS: usize = 7;
/// Values beyond these would overflow while ticks are found.
const LARGEST: f64 = 1e300;
const SMALLEST: f64 = 1e-12;

#[derive(Clone)]
enum Labels {
    Numbers(Unit),
    Counts,
    Times(TimeLabels),
}

#[derive(Clone)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
    labels: Labels,
    /// What it measures.
    pub title: String,
}

pub struct Tick {
    pub value: f64,
    pub label: String,
}

impl Axis {
    /// From zero, or a round value below `low`, to a round value above `high`.
    pub fn linear(low: f64, high: f64, unit: &Unit, title: impl Into<String>) -> Self {
        let low = low.clamp(-LARGEST, 0.0);
        let high = high.clamp(0.0, LARGEST);
        let high = if high - low < SMALLEST { 1.0 } else { high };
        let step = round_step(high - low, STEPS);
        // The small share keeps a value that is round already from taking another step.
        Self {
            low: (low / step + 1e-9).floor() * step,
            high: (high / step - 1e-9).ceil() * step,
            is_log: false,
            labels: Labels::Numbers(unit.clone()),
            title: title.into(),
        }
    }

    /// From zero to exactly some milliseconds.
    pub fn up_to_millis(high: f64, title: impl Into<String>) -> Self {
        Self {
            high: high.max(SMALLEST),
            ..Self::linear(0.0, high, &Unit::Milliseconds, title)
        }
    }

    /// For whole numbers.
    pub fn counts(high: f64, title: impl Into<String>) -> Self {
        Self {
            labels: Labels::Counts,
            ..Self::linear(0.0, high.max(1.0), &Unit::Plain, title)
        }
    }

    /// Between two positive values, with equal room for equal ratios.
    pub fn log(low: f64, high: f64, unit: &Unit, title: impl Into<String>) -> Self {
        let low = low.clamp(SMALLEST, LARGEST);
        let high = high.clamp(SMALLEST, LARGEST).max(2.0 * low);
        let round = log_steps(low / 10.0, high * 10.0, &[1.0, 2.0, 5.0]);
        let below = round.iter().rfind(|value| **value <= low);
        let above = round.iter().find(|value| **value >= high);
        Self {
            low: *below.unwrap_or(&low),
            high: *above.unwrap_or(&high),
            is_log: true,
            labels: Labels::Numbers(unit.clone()),
            title: title.into(),
        }
    }

    /// For the nanoseconds after the start of some labels.
    pub(super) fn of_times(labels: TimeLabels) -> Self {
        Self {
            low: 0.0,
            high: labels.length as f64,
            is_log: false,
            title: labels.title(),
            labels: Labels::Times(labels),
        }
    }

    pub fn is_time(&self) -> bool {
        matches!(self.labels, Labels::Times(_))
    }

    /// The instants that it covers, if it shows the time of day.
    pub fn period(&self) -> Option<Period> {
        match &self.labels {
            Labels::Times(labels) => labels.period(),
            Labels::Numbers(_) | Labels::Counts => None,
        }
    }

    /// Where a value lies, from 0 to 1. One that is off the scale lies at its end.
    pub fn share(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        if self.is_log {
            (value.ln() - self.low.ln()) / (self.high.ln() - self.low.ln())
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    /// A value for people.
    pub fn describe(&self, value: f64) -> String {
        match &self.labels {
            Labels::Numbers(unit) => wording::amount(value, unit),
            Labels::Counts => format!("{value:.0}"),
            Labels::Times(labels) => labels.describe(value as i64),
        }
    }

    /// At most about `most` ticks.
    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let most = most.max(2);
        let unit = match &self.labels {
            Labels::Times(labels) => return labels.ticks(most),
            Labels::Numbers(unit) => unit,
            Labels::Counts => &Unit::Plain,
        };
        let mut values = if self.is_log {
            self.log_ticks(most)
        } else {
            self.linear_ticks(most)
        };
        if matches!(self.labels, Labels::Counts) {
            values.retain(|value| (value - value.round()).abs() < 1e-6);
        }
        let tick = |value: f64| Tick {
            value,
            label: wording::tick(value, unit),
        };
        values.into_iter().map(tick).collect()
    }

    fn linear_ticks(&self, most: usize) -> Vec<f64> {
        let step = round_step(self.high - self.low, most);
        let first = (self.low / step - 1e-6).ceil() as i64;
        let last = (self.high / step + 1e-6).floor() as i64;
        (first..=last).map(|count| count as f64 * step).collect()
    }

    fn log_ticks(&self, most: usize) -> Vec<f64> {
        let fine = log_steps(self.low, self.high, &[1.0, 2.0, 5.0]);
        let powers = log_steps(self.low, self.high, &[1.0]);
        if fine.len() <= most + 1 || powers.len() < 2 {
            return fine;
        }
        let step = powers.len().div_ceil(most + 1);
        powers.into_iter().step_by(step).collect()
    }
}

/// The round step with which plotters would cut a length into at most some steps.
fn round_step(length: f64, most: usize) -> f64 {
    // Plotters is given a length between 1 and 10, since it cannot cut very small or very large ones.
    let power = 10f64.powf(length.log10().floor());
    let ticks = RangedCoordf64::from(0.0..length / power).key_points(most + 1);
    match ticks[..] {
        [first, second, ..] => (second - first) * power,
        _ => power,
    }
}

/// Some factors times each power of ten, between two values.
fn log_steps(low: f64, high: f64, factors: &[f64]) -> Vec<f64> {
    let mut values = Vec::new();
    for exponent in low.log10().floor() as i32..=high.log10().ceil() as i32 {
        values.extend(factors.iter().map(|factor| factor * 10f64.powi(exponent)));
    }
    values.retain(|value| (low * 0.999..=high * 1.001).contains(value));
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        let labels: Vec<String> = axis.ticks(7).into_iter().map(|tick| tick.label).collect();
        labels.join(", ")
    }

    #[test]
    fn ticks_are_round_and_have_their_unit() {
        let axis = Axis::linear(40.0, 1800.0, &Unit::Milliseconds, "");
        assert_eq!(labels(&axis), "0, 500 ms, 1 s, 1.5 s, 2 s");
        assert_eq!(
            labels(&Axis::log(3.0, 40.0, &Unit::Plain, "")),
            "2, 5, 10, 20, 50"
        );
        assert_eq!(labels(&Axis::counts(2.0, "")), "0, 1, 2");
    }

    #[test]
    fn any_finite_values_make_an_axis() {
        for (low, high) in [
            (0.0, 0.0),
            (-5.0, -5.0),
            (f64::MIN, f64::MAX),
            (0.0, 1e-320),
        ] {
            let axes = [
                Axis::linear(low, high, &Unit::Plain, ""),
                Axis::log(low, high, &Unit::Plain, ""),
            ];
            for axis in axes {
                assert!((0.0..=1.0).contains(&axis.share(high)));
                assert!((1..=9).contains(&axis.ticks(7).len()));
            }
        }
    }
}
