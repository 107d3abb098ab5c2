//! The stretch of time that a chart shows. A few events with a wrong clock must not squeeze all the
//! others into a corner, so those are left outside it.

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::readings::Readings;
use crate::trace::time::{HOUR, MILLISECOND, Period, SECOND};

/// At each end, one time in this many may be a stray.
const TIMES_PER_STRAY: usize = 20;
/// A stray lies more than this many times the length of the middle away from it.
const REACH_IN_LENGTHS: i64 = 20;
/// But a time within this reach is never a stray. A timeout may come long after a short burst.
const LEAST_REACH: i64 = HOUR;

/// When some readings were taken.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// From the first to the last that is no stray.
    pub period: Period,
    /// The times beyond which one would be a stray.
    pub bounds: Period,
    /// How many are in the period.
    pub count: u64,
    /// How many lie far outside it.
    pub strays: u64,
    /// The time of the earliest stray.
    pub first_stray: Option<i64>,
    /// The step of the clock: a second, a millisecond or a nanosecond.
    pub resolution: i64,
}

impl Window {
    /// The window of some readings, if there are any.
    pub fn of<V: Copy + Send>(readings: &Readings<V>) -> Option<Self> {
        let slices = readings.time_slices();
        let mut all = slices.concat();
        let resolution = resolution_of(&all);
        let bounds = bounds_of(&mut all)?;
        drop(all);
        let windows = slices.into_par_iter().map(|times| {
            let mut window = Self::EMPTY;
            for &time in times {
                window.add(time, bounds);
            }
            window
        });
        Some(Self {
            resolution,
            bounds,
            ..windows.reduce(|| Self::EMPTY, Self::merge)
        })
    }

    const EMPTY: Self = Self {
        period: Period {
            first: i64::MAX,
            last: i64::MIN,
        },
        bounds: Period {
            first: i64::MIN,
            last: i64::MAX,
        },
        count: 0,
        strays: 0,
        first_stray: None,
        resolution: 1,
    };

    #[inline]
    fn add(&mut self, time: i64, bounds: Period) {
        if bounds.contains(time) {
            self.period = self.period.covering(Period::at(time));
            self.count += 1;
        } else {
            self.strays += 1;
            self.first_stray = earlier(self.first_stray, Some(time));
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            period: self.period.covering(other.period),
            count: self.count + other.count,
            strays: self.strays + other.strays,
            first_stray: earlier(self.first_stray, other.first_stray),
            ..self
        }
    }

    /// When the recording ended. The last reading stands for as long a time as the others do.
    pub fn end(&self) -> i64 {
        let mean_gap = self.period.length() / (self.count as i64 - 1).max(1);
        let last_step = mean_gap.max(self.resolution);
        self.period.last.saturating_add(last_step)
    }
}

fn earlier(one: Option<i64>, other: Option<i64>) -> Option<i64> {
    one.into_iter().chain(other).min()
}

/// The times beyond which a reading is a stray.
fn bounds_of(times: &mut [i64]) -> Option<Period> {
    // Fewer times than four have no middle.
    let at_each_end = match times.len() {
        0 => return None,
        1..4 => 0,
        count => count.div_ceil(TIMES_PER_STRAY),
    };
    let middle = Period {
        first: *times.select_nth_unstable(at_each_end).1,
        last: *times.select_nth_unstable(times.len() - 1 - at_each_end).1,
    };
    let reach = middle.length().saturating_mul(REACH_IN_LENGTHS);
    let reach = reach.max(LEAST_REACH);
    Some(Period {
        first: middle.first.saturating_sub(reach),
        last: middle.last.saturating_add(reach),
    })
}

fn resolution_of(times: &[i64]) -> i64 {
    if times.iter().all(|time| time % SECOND == 0) {
        SECOND
    } else if times.iter().all(|time| time % MILLISECOND == 0) {
        MILLISECOND
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::Collector;

    const NOON: i64 = 1_778_068_800;

    fn window(seconds: impl IntoIterator<Item = i64>) -> Window {
        let mut collector = Collector::default();
        for second in seconds {
            collector.add([], "run", Some(second * SECOND), ());
        }
        Window::of(&Readings::of_collectors(Vec::new(), [collector])).unwrap()
    }

    #[test]
    fn a_time_in_1970_is_a_stray() {
        let window = window((NOON..NOON + 10).chain([0]));
        assert_eq!(window.period.length(), 9 * SECOND);
        assert_eq!((window.strays, window.first_stray), (1, Some(0)));
        assert_eq!(window.end(), (NOON + 10) * SECOND);
    }

    #[test]
    fn a_tenth_of_the_times_are_no_strays() {
        let later = |place: i64| if place % 10 == 0 { 864_000 } else { 0 };
        assert_eq!(
            window((0..40_960).map(|place| NOON + place / 100 + later(place))).strays,
            0
        );
    }

    #[test]
    fn a_late_timeout_is_no_stray() {
        assert_eq!(window([NOON, NOON, NOON, NOON, NOON + 600]).strays, 0);
    }
}
