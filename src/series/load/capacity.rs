//! The largest load that stays within a limit, and how much that verdict rests on.

use super::LoadLevel;
use crate::series::{Sorted, Statistic};

/// A load at which a larger share of the spans fails is not borne.
const MOST_FAILED_SHARE: f64 = 0.05;

/// The longest response time that is acceptable.
#[derive(Clone, Copy)]
pub struct Limit {
    /// In milliseconds.
    pub millis: f64,
    /// The figure that must not exceed it.
    pub statistic: Statistic,
}

/// How much load a system bears.
pub struct Capacity<'l> {
    /// The largest load below the first breach.
    pub largest: Option<&'l LoadLevel>,
    /// The first breach.
    pub breach: Option<&'l LoadLevel>,
    /// The loads that exceed the limit on too few spans, where the next loads show that to be chance.
    pub passed_over: Vec<u64>,
}

impl Limit {
    /// Whether the spans of one load exceed the limit. One that never finished does, and so do many that fail.
    pub fn is_breached(&self, level: &LoadLevel) -> bool {
        level.spans.unfinished > 0
            || Self::fails_often(level)
            || self.is_exceeded(&level.spans.millis)
    }

    /// Whether so many spans failed that their times say nothing. A server that refuses work is quick.
    pub fn fails_often(level: &LoadLevel) -> bool {
        level.failed > 1 && is_clearly_above(level.failed, level.spans.count(), MOST_FAILED_SHARE)
    }

    fn is_exceeded(&self, millis: &Sorted) -> bool {
        let figure = millis.get(self.statistic);
        figure.is_some_and(|figure| figure > self.millis)
    }

    /// Whether a load has too few spans for its figure to be trusted.
    pub fn has_too_few(&self, level: &LoadLevel) -> bool {
        level.spans.millis.values().len() < self.statistic.enough_values()
    }

    /// The capacity that some loads show, which are in ascending order.
    pub fn capacity<'l>(&self, levels: &'l [LoadLevel]) -> Capacity<'l> {
        let mut capacity = Capacity {
            largest: None,
            breach: None,
            passed_over: Vec::new(),
        };
        for (place, level) in levels.iter().enumerate() {
            if !self.is_breached(level) {
                capacity.largest = Some(level);
            } else if self.is_chance(level, &levels[place + 1..]) {
                capacity.passed_over.push(level.load);
            } else {
                capacity.breach = Some(level);
                break;
            }
        }
        capacity
    }

    /// Whether a breach is chance: it rests on too few spans or too few slow ones, and as many spans as it
    /// takes from the next higher loads are within the limit. More load does not make a system faster.
    fn is_chance(&self, breach: &LoadLevel, higher: &[LoadLevel]) -> bool {
        let slow = breach.spans.millis.count_above(self.millis) as u64;
        let is_near_limit = match self.statistic {
            Statistic::Percentile(percent) => {
                !is_clearly_above(slow, breach.spans.count(), 1.0 - percent / 100.0)
            }
            _ => false,
        };
        let is_thin = self.has_too_few(breach) || slow == 1 || is_near_limit;
        let is_any_span_decisive = self.statistic.enough_values() == 1;
        if !is_thin
            || is_any_span_decisive
            || breach.spans.unfinished > 0
            || Self::fails_often(breach)
        {
            return false;
        }
        let mut millis = Vec::new();
        for level in higher {
            millis.extend_from_slice(level.spans.millis.values());
            if millis.len() >= self.statistic.enough_values() {
                return !self.is_exceeded(&Sorted::new(millis));
            }
        }
        false
    }
}

/// Whether a count among some spans exceeds a share of them by more than two standard deviations.
fn is_clearly_above(count: u64, spans: u64, share: f64) -> bool {
    let expected = share * spans as f64;
    count as f64 > expected + 2.0 * (expected * (1.0 - share)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::Durations;

    const LIMIT: Limit = Limit {
        millis: 500.0,
        statistic: Statistic::P95,
    };

    /// Loads from 1, each with some spans of 100 ms and some of 9 s.
    fn levels(fast_and_slow: &[(usize, usize)]) -> Vec<LoadLevel> {
        let level = |(&(fast, slow), load)| LoadLevel {
            load,
            spans: Durations {
                millis: Sorted::new([vec![100.0; fast], vec![9000.0; slow]].concat()),
                unfinished: 0,
            },
            failed: 0,
            per_second: None,
        };
        fast_and_slow.iter().zip(1..).map(level).collect()
    }

    #[test]
    fn one_slow_span_does_not_decide() {
        let levels = levels(&[(9, 0), (9, 1), (30, 0), (30, 0), (50, 9)]);
        let capacity = LIMIT.capacity(&levels);
        assert_eq!(capacity.largest.unwrap().load, 4);
        assert_eq!(capacity.breach.unwrap().load, 5);
        assert_eq!(capacity.passed_over, [2]);
    }

    #[test]
    fn a_few_slow_or_failed_spans_may_be_chance() {
        let mut levels = levels(&[(47, 3), (34, 0), (60, 0), (40, 10), (60, 0)]);
        levels[1].failed = 2;
        assert_eq!(LIMIT.capacity(&levels).breach.unwrap().load, 4);
    }

    #[test]
    fn a_breach_stands_if_nothing_speaks_against_it() {
        let levels = levels(&[(1, 0), (0, 1), (1, 0)]);
        let breach = LIMIT.capacity(&levels).breach.unwrap();
        assert_eq!(breach.load, 2);
        assert!(LIMIT.has_too_few(breach));
    }
}
