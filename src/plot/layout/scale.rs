//! The vertical scale of some curves. A few extreme values must not flatten all the others, so they may be
//! left above its top, where a sign and their size stand for them.

use super::axis::Axis;
use super::curve::{Curve, Form};
use crate::series::{Sorted, Statistic, Unit};

/// A curve's usual top is this percentile of its values.
const USUAL_TOP: Statistic = Statistic::Percentile(90.0);
/// With fewer points than this, each is too much of its curve to be called extreme.
const LEAST_POINTS: usize = 10;

/// Which of a curve's values lie within the scale.
#[derive(Clone, Copy)]
pub struct Headroom {
    /// How many times the usual top a value may be.
    factor: f64,
    /// Whether a height that two points in a row reach counts as usual.
    keeps_lasting: bool,
}

impl Headroom {
    /// For the high percentiles of latency, whose spikes say little of what most requests meet.
    pub const TAIL: Self = Self {
        factor: 2.0,
        keeps_lasting: false,
    };
    /// For single spans.
    pub const SPANS: Self = Self {
        factor: 5.0,
        keeps_lasting: false,
    };
    /// For values whose spikes are what the reader looks for. Only a lone reading is left out.
    pub const SPIKES: Self = Self {
        factor: 4.0,
        keeps_lasting: true,
    };
    /// For shares and rates.
    pub const ALL: Self = Self {
        factor: f64::INFINITY,
        keeps_lasting: false,
    };

    fn usual_top(self, curve: &Curve) -> f64 {
        let values: Sorted = curve.points.iter().map(|point| point.y).collect();
        let has_enough = values.values().len() >= LEAST_POINTS;
        let top = values
            .get(if has_enough {
                USUAL_TOP
            } else {
                Statistic::Max
            })
            .unwrap_or(0.0);
        if !self.keeps_lasting {
            return top;
        }
        let lasting = curve.points.windows(2).map(|pair| pair[0].y.min(pair[1].y));
        lasting.fold(top, f64::max)
    }
}

/// How the values of a panel are scaled.
#[derive(Clone)]
pub struct Scale {
    pub unit: Unit,
    pub is_log: bool,
    pub headroom: Headroom,
    /// A value that is within the scale in any case.
    pub least_top: f64,
}

impl Scale {
    pub fn new(unit: Unit, is_log: bool, headroom: Headroom) -> Self {
        Self {
            unit,
            is_log,
            headroom,
            least_top: 0.0,
        }
    }

    pub fn axis(&self, curves: &[Curve], title: impl Into<String>) -> Axis {
        let mut values = Vec::new();
        let mut usual_top = self.least_top;
        for curve in curves {
            if matches!(curve.form, Form::Peaks | Form::Losses) {
                continue;
            }
            usual_top = usual_top.max(self.headroom.usual_top(curve));
            values.extend(curve.points.iter().map(|point| point.y));
            if let Form::Band(lows) = &curve.form {
                values.extend(lows);
            }
        }
        // A logarithmic scale gets room below its least value for those that it has no place for.
        let room_below = if values.iter().any(|value| *value <= 0.0) {
            4.0
        } else {
            1.0
        };
        if self.is_log {
            values.retain(|value| *value > 0.0);
        } else if usual_top > 0.0 {
            values.retain(|value| *value <= self.headroom.factor * usual_top);
        }
        let low = values.iter().copied().reduce(f64::min);
        let high = values.iter().copied().fold(self.least_top, f64::max);
        match low {
            Some(low) if self.is_log => Axis::log(low / room_below, high, &self.unit, title),
            _ => Axis::linear(low.unwrap_or(0.0), high, &self.unit, title),
        }
    }
}
