//! Axes with round ticks and a unit.

use plotters::style::text_anchor::HPos;

use super::picture::{GREY, GRID, MARGIN, Picture};
use crate::trace::time::{DAY, MILLISECOND, SECOND, Zone};

/// A range of values, and its ticks.
pub(super) struct Axis {
    low: f64,
    high: f64,
    is_log: bool,
    pub ticks: Vec<(f64, String)>,
    /// What it measures, with the unit.
    pub title: String,
}

/// The least of 1, 2 and 5 times a power of ten that is no less than a size.
fn round_step(size: f64) -> f64 {
    let power = 10f64.powf(size.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|step| *step >= size * 0.999)
        .unwrap_or(10.0 * power)
}

/// The least round stretch of time that is no less than a size.
pub(super) fn round_time(size: i64) -> i64 {
    let steps = [
        1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200,
        86_400,
    ]
    .map(|seconds| seconds * SECOND);
    let unit = if size > DAY { DAY } else { 1 };
    let decimal = || {
        (round_step((size.max(1) as f64 / unit as f64).max(1.0)).round() as i64)
            .saturating_mul(unit)
    };
    steps
        .into_iter()
        .find(|step| *step >= size && size > SECOND / 2)
        .unwrap_or_else(decimal)
}

/// A number with no more digits than it needs, and `k` or `M` if it is large.
pub(super) fn short(value: f64) -> String {
    let (size, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(size, _)| value.abs() >= f64::max(*size, 1e4))
        .unwrap_or((1.0, ""));
    format!(
        "{}{suffix}",
        crate::trace::number::canonical(&format!("{:.9}", value / size))
    )
}

impl Axis {
    /// From zero, or below it, to a round value above `high`. Counts get `whole` ticks.
    pub fn linear(low: f64, high: f64, whole: bool, title: &str) -> Self {
        let (low, high) = (low.min(0.0), if high > low.min(0.0) { high } else { 1.0 });
        let step = round_step((high - low) / 6.0).max(if whole { 1.0 } else { 0.0 });
        let (first, last) = (
            (low / step).floor() as i64,
            (high / step - 1e-9).ceil() as i64,
        );
        let ticks = (first..=last)
            .map(|tick| tick as f64 * step)
            .map(|value| (value, short(value)))
            .collect();
        Self {
            low: first as f64 * step,
            high: last as f64 * step,
            is_log: false,
            ticks,
            title: title.into(),
        }
    }

    /// For milliseconds. If a few are far larger than most, the scale is logarithmic.
    pub fn millis(values: impl Iterator<Item = f64>, what: &str) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_unstable_by(f64::total_cmp);
        let (low, high) = (
            values.first().copied().unwrap_or(0.0),
            values.last().copied().unwrap_or(1.0),
        );
        let positive = &values[values.partition_point(|value| *value <= 0.0)..];
        if low < 0.0
            || positive
                .get(positive.len() / 2)
                .is_none_or(|median| high < 100.0 * median)
        {
            return Self::linear(low, high, false, &format!("{what} (ms)"));
        }
        let (first, last) = (
            (positive[0] * 0.999).log10().floor() as i32,
            high.log10().ceil() as i32,
        );
        let ticks = (first..=last)
            .map(|power| 10f64.powi(power))
            .map(|value| (value, short(value)))
            .collect();
        Self {
            low: 10f64.powi(first),
            high: 10f64.powi(last),
            is_log: true,
            ticks,
            title: format!("{what} (ms, log scale)"),
        }
    }

    /// For nanoseconds after `origin`, labelled with the time of day; with no origin, since a start.
    pub fn time(origin: Option<(i64, Zone)>, length: i64) -> Self {
        let length = length.max(MILLISECOND);
        let Some((origin, zone)) = origin else {
            let units = [
                (DAY, "days"),
                (3600 * SECOND, "h"),
                (60 * SECOND, "min"),
                (SECOND, "s"),
            ];
            let (unit, name) = units
                .into_iter()
                .find(|(unit, _)| length >= 4 * unit)
                .unwrap_or((MILLISECOND, "ms"));
            let mut axis = Self::linear(
                0.0,
                length as f64 / unit as f64,
                false,
                &format!("time since the start of the run ({name})"),
            );
            axis.ticks
                .iter_mut()
                .map(|(value, _)| value)
                .chain([&mut axis.high])
                .for_each(|value| *value *= unit as f64);
            return axis;
        };
        let step = round_time(length / 8).max(MILLISECOND);
        let first = (-(origin + zone.offset_at(origin))).rem_euclid(step);
        let [first_day, last_day] = [origin, origin.saturating_add(length - 1)]
            .map(|time| zone.format(time)[..10].to_owned());
        let part = match step {
            DAY.. => 0..10,
            _ => {
                (if first_day == last_day || step < 60 * SECOND {
                    11
                } else {
                    5
                })
                    ..[(60 * SECOND, 16), (SECOND, 19), (0, 23)]
                        .iter()
                        .find(|(unit, _)| step >= *unit)
                        .map_or(23, |(_, end)| *end)
            }
        };
        let ticks = (first..=length)
            .step_by(step as usize)
            .map(|at| (at as f64, zone.format(origin + at)[part.clone()].to_owned()))
            .collect();
        let days = if first_day == last_day {
            format!("on {first_day}")
        } else {
            format!("from {first_day}")
        };
        Self {
            low: 0.0,
            high: length as f64,
            is_log: false,
            ticks,
            title: format!("time {days} ({zone})"),
        }
    }

    /// Where a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        if self.is_log {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    /// Draws the axis's grid lines from `top` down, and with `is_last` its labels and title below them.
    pub fn draw_below(
        &self,
        picture: &mut Picture,
        (left, right): (f64, f64),
        (top, bottom): (f64, f64),
        is_last: bool,
    ) {
        for (value, name) in &self.ticks {
            let x = left + self.share(*value) * (right - left);
            picture.line((x, top), (x, bottom + 4.0), GRID, 1.0);
            if is_last {
                picture.text(name, (x, bottom + 15.0), HPos::Center, GREY);
            }
        }
        picture.line((left, bottom), (right, bottom), GREY, 1.0);
        if is_last {
            picture.text(
                &self.title,
                ((left + right) / 2.0, bottom + 35.0),
                HPos::Center,
                GREY,
            );
        }
        picture.size.1 = bottom + if is_last { 35.0 + MARGIN } else { 10.0 };
    }
}
