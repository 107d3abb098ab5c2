//! When each event of a replay is due: the recorded gaps between events, sped up and then capped.

use std::str::FromStr;
use std::time::{Duration, Instant};

/// How many times faster than recorded a replay runs. For `max`, the factor is infinite.
#[derive(Clone, Copy, Debug)]
pub struct Speed {
    factor: f64,
}

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("max") {
            let factor = f64::INFINITY;
            return Ok(Self { factor });
        }
        match text.trim_end_matches('x').parse() {
            Ok(factor) if factor > 0.0 => Ok(Self { factor }),
            _ => Err("write a factor above 0, such as 10 or 0.5, or `max`"),
        }
    }
}

/// A schedule. Each event is due at an offset from the first event, so one late event does not
/// delay the events after it.
pub struct Pace {
    speed: Speed,
    max_gap: Option<i64>,
    /// When the first event was sent.
    start: Option<Instant>,
    /// The recorded time of the last event that had one.
    last_time: Option<i64>,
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
            last_time: None,
            offset: 0.0,
        }
    }

    /// How long to wait before sending the next event, which has this time; `None` if it is due.
    pub fn wait_for(&mut self, time: Option<i64>) -> Option<Duration> {
        if self.speed.factor.is_infinite() {
            return None;
        }
        let due = self.advance(time);
        let start = self.start.get_or_insert_with(Instant::now);
        due.checked_sub(start.elapsed())
    }

    /// Moves on to the next event, and gives its offset. An event with no time is due together
    /// with the event before it.
    fn advance(&mut self, time: Option<i64>) -> Duration {
        if let Some(time) = time {
            if let Some(last_time) = self.last_time {
                self.offset += self.replayed_gap(last_time, time);
            }
            self.last_time = Some(time);
        }
        Duration::from_nanos(self.offset as u64)
    }

    /// The nanoseconds to wait between events with two recorded times.
    fn replayed_gap(&self, earlier: i64, later: i64) -> f64 {
        let recorded = later.saturating_sub(earlier).max(0);
        let scaled = recorded as f64 / self.speed.factor;
        match self.max_gap {
            Some(max_gap) => scaled.min(max_gap as f64),
            None => scaled,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_scaled_and_then_capped() {
        let mut pace = Pace::new(Speed { factor: 10.0 }, Some(50));
        let mut offset_of = |time| pace.advance(time).as_nanos();
        assert_eq!(offset_of(Some(1000)), 0);
        assert_eq!(offset_of(Some(1200)), 20, "a tenth of the gap");
        assert_eq!(offset_of(None), 20, "due with the event before");
        assert_eq!(offset_of(Some(9000)), 70, "the gap is capped at 50");
        assert_eq!(offset_of(Some(9010)), 71);
    }
}
