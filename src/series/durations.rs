//! How long some spans took.

use super::readings::Series;
use super::slots::{Bin, Slots};
use super::statistic::{Sorted, Statistic};
use crate::query::spans::{Figures, Stats};

/// How many milliseconds a span took; `None` if it never finished.
pub type Latency = Option<f64>;

/// The durations of some spans.
#[derive(Clone, Debug, Default)]
pub struct Durations {
    /// The milliseconds of those that finished.
    pub millis: Sorted,
    /// How many never finished.
    pub unfinished: u64,
}

/// Durations while they are gathered.
#[derive(Default)]
pub(super) struct Unsorted {
    millis: Vec<f64>,
    unfinished: u64,
}

impl Unsorted {
    #[inline]
    pub fn add(&mut self, latency: Latency) {
        match latency {
            Some(millis) => self.millis.push(millis),
            None => self.unfinished += 1,
        }
    }

    pub fn sorted(self) -> Durations {
        Durations {
            millis: Sorted::new(self.millis),
            unfinished: self.unfinished,
        }
    }
}

impl Durations {
    /// The durations of the spans that start in each slot.
    pub fn in_slots(slots: &Slots, spans: &Series<Latency>) -> Vec<Bin<Self>> {
        Bin::map_all(slots.bins(spans, Unsorted::add), Unsorted::sorted)
    }

    /// How many spans there are, finished or not.
    pub fn count(&self) -> u64 {
        self.millis.values().len() as u64 + self.unfinished
    }

    /// The figures that `spans --stats` gives.
    pub fn stats(&self) -> Stats {
        let figures = || {
            Some(Figures {
                mean: self.millis.get(Statistic::Mean)?,
                p50: self.millis.get(Statistic::P50)?,
                p95: self.millis.get(Statistic::P95)?,
                p99: self.millis.get(Statistic::P99)?,
                max: self.millis.get(Statistic::Max)?,
            })
        };
        Stats {
            count: self.millis.values().len() as u64,
            unfinished: self.unfinished,
            figures: figures(),
        }
    }
}
