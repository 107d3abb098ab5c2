//! The vertical scale of some curves. A few extreme values must not flatten all the others, so they may be
//! left above its top, where a sign and their size stand for them.

use super::axis::Axis;
use super::curve::{Curve, Form};
use crate::series::{Sorted, Statistic, Unit};

/// A curve's usual top is this percentile of its values.
const USUAL_TOP: Statistic = Statistic::Percentile(90.0);
/// With fewer points than this, each is too much of its curve to be called extreme.
const LEAST_POINTS: usize = 10;

/// How many times the usual top a value may be, and still lie within the scale.
#[derive(Clone, Copy)]
pub struct Headroom(f64);

impl Headroom {
    /// For the high percentiles of latency, whose spikes say little of what most requests meet.
    pub const TAIL: Self = Self(2.0);
    /// For single spans.
    pub const SPANS: Self = Self(5.0);
    /// For values whose spikes are what the reader looks for. Only one that is absurd is left out.
    pub const SPIKES: Self = Self(200.0);
    /// For shares and rates.
    pub const ALL: Self = Self(f64::INFINITY);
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
            let own: Sorted = curve.points.iter().map(|point| point.y).collect();
            let has_enough = own.values().len() >= LEAST_POINTS;
            let top = own.get(if has_enough {
                USUAL_TOP
            } else {
                Statistic::Max
            });
            usual_top = usual_top.max(top.unwrap_or(0.0));
            values.extend(own.values());
            if let Form::Band(lows) = &curve.form {
                values.extend(lows);
            }
        }
        if self.is_log {
            values.retain(|value| *value > 0.0);
        } else if usual_top > 0.0 {
            values.retain(|value| *value <= self.headroom.0 * usual_top);
        }
        let low = values.iter().copied().reduce(f64::min);
        let high = values.iter().copied().fold(self.least_top, f64::max);
        match low {
            Some(low) if self.is_log => Axis::log(low, high, &self.unit, title),
            _ => Axis::linear(low.unwrap_or(0.0), high, &self.unit, title),
        }
    }
}
