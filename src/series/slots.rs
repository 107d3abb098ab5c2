//! Equal slots of time, and the readings that fall in each.

use hashbrown::HashMap;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::readings::Series;
use super::window::Window;
use crate::trace::time::{DAY, SECOND, Zone};

/// The round widths from a second to a day, in seconds.
const ROUND_SECONDS: [i64; 18] = [
    1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400,
];

/// Slots of one width, which start at round times of a zone's clock. They are numbered from 1970.
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    /// In nanoseconds.
    pub width: i64,
    zone_offset: i64,
}

/// What the readings of one slot come to.
#[derive(Clone, Debug)]
pub struct Bin<T> {
    /// The slot's number.
    pub slot: i64,
    /// Their count, their values, or the like.
    pub total: T,
}

impl Slots {
    /// Slots that follow a zone's clock as it was at some time.
    pub fn new(width: i64, zone: Zone, time: i64) -> Self {
        Self {
            width,
            zone_offset: zone.offset_at(time),
        }
    }

    /// The least round width that is no less than some nanoseconds.
    pub fn round_width(least: i64) -> i64 {
        let mut widths = ROUND_SECONDS.into_iter().map(|seconds| seconds * SECOND);
        match widths.find(|width| *width >= least) {
            Some(width) if least > SECOND / 2 => width,
            Some(_) => round_count(least),
            None => round_count((least - 1) / DAY + 1).saturating_mul(DAY),
        }
    }

    /// The width in seconds.
    pub fn seconds(&self) -> f64 {
        self.width as f64 / SECOND as f64
    }

    /// The slot of a time.
    #[inline]
    pub fn slot(&self, time: i64) -> i64 {
        time.saturating_add(self.zone_offset).div_euclid(self.width)
    }

    /// When a slot starts.
    pub fn start(&self, slot: i64) -> i64 {
        let on_clock = slot.saturating_mul(self.width);
        on_clock.saturating_sub(self.zone_offset)
    }

    /// How many nanoseconds of a slot were recorded. The first and the last of a window have only a part.
    pub fn recorded(&self, slot: i64, window: &Window) -> i64 {
        let start = self.start(slot).max(window.period.first);
        let end = self.start(slot + 1).min(window.end());
        let is_stray = end <= start;
        if is_stray { self.width } else { end - start }
    }

    /// Adds up the readings of each slot that has any. The bins are in order.
    pub fn bins<V: Copy, T: Default>(
        &self,
        series: &Series<V>,
        add: impl Fn(&mut T, V),
    ) -> Vec<Bin<T>> {
        let mut bins: Vec<Bin<T>> = Vec::new();
        let mut places: HashMap<i64, usize> = HashMap::new();
        // Most readings are in the slot of the one before, which spares a division and a look-up.
        let mut latest_times = 0..0;
        let mut latest_place = 0;
        for (_, readings) in series.by_run() {
            for (time, value) in readings {
                if !latest_times.contains(&time) {
                    let slot = self.slot(time);
                    latest_times = self.start(slot)..self.start(slot.saturating_add(1));
                    latest_place = *places.entry(slot).or_insert(bins.len());
                    if latest_place == bins.len() {
                        let total = T::default();
                        bins.push(Bin { slot, total });
                    }
                }
                add(&mut bins[latest_place].total, value);
            }
        }
        bins.sort_unstable_by_key(|bin| bin.slot);
        bins
    }
}

impl<T: Send> Bin<T> {
    /// Makes something else of the total of each of some bins, on all cores.
    pub fn map_all<U: Send>(bins: Vec<Self>, change: impl Fn(T) -> U + Sync) -> Vec<Bin<U>> {
        let changed = |bin: Self| Bin {
            slot: bin.slot,
            total: change(bin.total),
        };
        bins.into_par_iter().map(changed).collect()
    }
}

/// The least of 1, 2 and 5 times a power of ten that is no less than a count.
fn round_count(least: i64) -> i64 {
    let power = 10i64.pow(least.max(1).ilog10());
    let mut counts = [1, 2, 5].into_iter().map(|factor| factor * power);
    counts.find(|count| *count >= least).unwrap_or(10 * power)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{HOUR, MILLISECOND};

    #[test]
    fn widths_are_round() {
        assert_eq!(Slots::round_width(0), 1);
        assert_eq!(Slots::round_width(130 * MILLISECOND), 200 * MILLISECOND);
        assert_eq!(Slots::round_width(11 * SECOND), 15 * SECOND);
        assert_eq!(Slots::round_width(2 * DAY + 1), 5 * DAY);
    }

    #[test]
    fn a_day_starts_at_the_zones_midnight() {
        let slots = Slots::new(DAY, "+02:00".parse().unwrap(), 0);
        assert_eq!(slots.start(slots.slot(23 * HOUR)), 22 * HOUR);
    }
}
