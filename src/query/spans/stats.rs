//! How long the spans of a group took: their count, mean and percentiles.

use std::cmp::Ordering;

use super::list::{Span, Spans};
use crate::trace::number;
use crate::trace::time::{self, MILLISECOND};

/// The figures of a group of spans, in milliseconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Stats {
    /// How many spans finished.
    pub count: u64,
    /// How many spans never finished.
    pub unfinished: u64,
    /// How long the finished spans took; `None` if there are none.
    pub figures: Option<Figures>,
}

/// How long some finished spans took, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figures {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

impl Stats {
    /// The names of the counts and figures in a result.
    pub const COLUMNS: [&str; 7] = [
        "count",
        "unfinished",
        "mean_ms",
        "p50_ms",
        "p95_ms",
        "p99_ms",
        "max_ms",
    ];

    /// The figures of some durations.
    pub fn of(nanos: Vec<i64>, unfinished: u64) -> Self {
        Self {
            count: nanos.len() as u64,
            unfinished,
            figures: figures_of(nanos),
        }
    }
}

fn figures_of(mut nanos: Vec<i64>) -> Option<Figures> {
    let total: i128 = nanos.iter().copied().map(i128::from).sum();
    let mean = total as f64 / nanos.len() as f64 / MILLISECOND as f64;

    nanos.sort_unstable();
    let millis: Vec<f64> = nanos.into_iter().map(time::millis).collect();
    Some(Figures {
        mean,
        p50: number::quantile(&millis, 0.5)?,
        p95: number::quantile(&millis, 0.95)?,
        p99: number::quantile(&millis, 0.99)?,
        max: *millis.last()?,
    })
}

/// The durations of one group, while they are gathered.
#[derive(Clone, Default)]
struct Durations {
    nanos: Vec<i64>,
    unfinished: u64,
}

impl Durations {
    #[inline]
    fn add(&mut self, span: &Span) {
        match span.nanos {
            Some(nanos) => self.nanos.push(nanos),
            None => self.unfinished += 1,
        }
    }

    fn into_stats(self) -> Stats {
        Stats::of(self.nanos, self.unfinished)
    }
}

impl Spans {
    /// The values and the figures of each group, in the order of the values.
    pub fn stats(&self) -> Vec<(Vec<&str>, Stats)> {
        let mut by_group = vec![Durations::default(); self.groups.count()];
        for span in &self.list {
            by_group[span.group as usize].add(span);
        }
        let mut stats = Vec::new();
        for (group, durations) in by_group.into_iter().enumerate() {
            let values: Vec<&str> = self.groups.values(group as u32).collect();
            stats.push((values, durations.into_stats()));
        }
        stats.sort_by(|(left, _), (right, _)| order_values(left, right));
        stats
    }
}

/// Orders two groups by the first value in which they differ.
fn order_values(left: &[&str], right: &[&str]) -> Ordering {
    for (left, right) in left.iter().zip(right) {
        let order = number::order(left, right);
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_in_milliseconds() {
        let millis = (0..100).chain([1100]).rev();
        let stats = Stats::of(millis.map(|millis| millis * MILLISECOND).collect(), 2);
        assert_eq!(stats.count, 101);
        let figures = stats.figures.unwrap();
        assert_eq!(figures.mean.round(), 60.0);
        assert_eq!([figures.p50, figures.p95, figures.p99], [50.0, 95.0, 99.0]);
        assert_eq!(figures.max, 1100.0);
        assert_eq!(Stats::of(Vec::new(), 2).figures, None);
    }
}
