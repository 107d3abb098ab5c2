//! When each event of a replay is due.

use std::str::FromStr;
use std::time::{Duration, Instant};

/// How many times faster than recorded a replay runs.
#[derive(Clone, Copy, Debug)]
pub struct Speed(f64);

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let factor = if text.eq_ignore_ascii_case("max") {
            Some(f64::INFINITY)
        } else {
            text.trim_end_matches('x').parse().ok()
        };
        factor
            .filter(|factor| *factor > 0.0)
            .map(Self)
            .ok_or("write a factor above 0, such as 10 or 0.5, or `max`")
    }
}

/// A schedule. Each event is due at an offset from the first, so that being late for one does not move the next.
pub struct Pace {
    speed: Speed,
    max_gap: Option<i64>,
    start: Option<Instant>,
    last: Option<i64>,
    /// The nanoseconds from the start to the last event's turn.
    offset: f64,
}

impl Pace {
    /// A schedule in which no wait is longer than `max_gap` nanoseconds.
    pub fn new(speed: Speed, max_gap: Option<i64>) -> Self {
        Self {
            speed,
            max_gap,
            start: None,
            last: None,
            offset: 0.0,
        }
    }

    fn advance(&mut self, time: Option<i64>) -> Duration {
        let gap = time
            .zip(self.last)
            .map_or(0, |(time, last)| time.saturating_sub(last).max(0));
        self.offset +=
            (gap as f64 / self.speed.0).min(self.max_gap.map_or(f64::INFINITY, |most| most as f64));
        self.last = time.or(self.last);
        Duration::from_nanos(self.offset as u64)
    }

    /// How long to wait before sending the next event, which has this time; `None` if it is due.
    pub fn wait_for(&mut self, time: Option<i64>) -> Option<Duration> {
        if self.speed.0.is_infinite() {
            return None;
        }
        self.advance(time)
            .checked_sub(self.start.get_or_insert_with(Instant::now).elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_scaled_and_then_capped() {
        let mut pace = Pace::new(Speed(10.0), Some(50));
        let offsets = [Some(1000), Some(1200), None, Some(9000), Some(9010)]
            .map(|time| pace.advance(time).as_nanos());
        assert_eq!(offsets, [0, 20, 20, 70, 71]);
    }
}
