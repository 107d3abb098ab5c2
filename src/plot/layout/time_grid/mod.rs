//! Where the readings of a trace and of its baseline lie on a chart over time.

mod results;

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

pub use results::cells_of_group;

use super::axis::Axis;
use super::groups::USUAL_TOP;
use crate::plot::picture::Point;
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Bin, Clock, Group, Mark, Readings, Series, Slots, Window};
use crate::trace::time::{Period, Zone, format_duration};
use crate::{Error, Result};

/// Without `--every`, a chart has about so many slots. A round width may leave fewer.
const FEWEST_USUAL_SLOTS: usize = 24;
const MOST_USUAL_SLOTS: usize = 150;
/// The most slots that `--every` may make.
const MOST_SLOTS: i64 = 200_000;
/// A baseline is drawn up to this many times the length of the trace.
const LONGEST_BASELINE: i64 = 2;

/// One group's bins.
pub struct Binned<T> {
    pub group: Group,
    pub bins: Compared<Vec<Bin<T>>>,
}

pub struct TimeGrid {
    pub slots: Slots,
    pub windows: Compared<Window>,
    /// The times at the ends of the axis.
    period: Period,
    /// By how many slots the baseline is moved, so that it starts with the trace.
    shift: i64,
    /// Whether a baseline that is too long is squeezed into the trace's time, and not cut.
    squeezes_baseline: bool,
    pub clock: Clock,
    zone: Zone,
    tags: Vec<String>,
    untimed: u64,
}

impl TimeGrid {
    /// Cuts the time so that the groups that a chart singles out have about `per_slot` readings in each slot.
    pub fn filled<V: Copy + Send>(
        data: &Compared<&Readings<V>>,
        per_slot: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let mut counts: Vec<usize> = data.current.series.iter().map(Series::count).collect();
        counts.sort_unstable_by(|one, other| other.cmp(one));
        counts.truncate(USUAL_TOP);
        let typical = counts.get(counts.len() / 2).copied().unwrap_or(0);
        let most = (typical / per_slot).clamp(FEWEST_USUAL_SLOTS, MOST_USUAL_SLOTS);
        Self::new(data, most, settings)
    }

    /// Cuts the time into at most about `most` slots, unless the settings give their width.
    pub fn new<V: Copy + Send>(
        data: &Compared<&Readings<V>>,
        most: usize,
        settings: &Settings,
    ) -> Result<Self> {
        Self::with_end(data, most, settings, |window| window.period.last)
    }

    /// Draws a baseline that is far longer than the trace whole, in the trace's time. That suits readings of
    /// a level, which may be too far apart for the first of them to show it.
    pub fn squeezing_baseline(mut self, settings: &Settings) -> Self {
        let own = self.windows.current.period;
        let is_too_long = |baseline: Window| baseline.period.length() > self.period.length();
        if self.clock == Clock::Wall
            && own.length() > 0
            && self.windows.baseline.is_some_and(is_too_long)
        {
            self.squeezes_baseline = true;
            self.period = period_of_axis(own, &self.slots, &settings.marks);
        }
        self
    }

    /// The same for readings that last for some time. `end_of` says until when.
    pub fn reaching<V: Copy + Send>(
        data: &Compared<&Readings<V>>,
        most: usize,
        settings: &Settings,
        end_of: impl Fn((i64, V)) -> i64,
    ) -> Result<Self> {
        Self::with_end(data, most, settings, |window| {
            let readings = data.current.series.iter().flat_map(Series::iter);
            let shown = readings.filter(|(time, _)| window.period.contains(*time));
            let ends = shown
                .map(&end_of)
                .filter(|end| window.bounds.contains(*end));
            ends.fold(window.period.last, i64::max)
        })
    }

    fn with_end<V: Copy + Send>(
        data: &Compared<&Readings<V>>,
        most: usize,
        settings: &Settings,
        end: impl Fn(&Window) -> i64,
    ) -> Result<Self> {
        let nothing =
            |whose: &str| Error::request(format!("the {whose} has nothing with a time to draw"));
        let mut window = Window::of(data.current).ok_or_else(|| nothing("trace"))?;
        if let Some(period) = settings.period {
            window.period = period;
        }
        let baseline = data
            .baseline
            .map(|readings| Window::of(readings).ok_or_else(|| nothing("baseline")));
        let baseline = baseline.transpose()?;

        let own_length = end(&window).saturating_sub(window.period.first);
        let length_of_baseline = baseline.map_or(0, |baseline| baseline.period.length());
        let length =
            own_length.max(length_of_baseline.min(own_length.saturating_mul(LONGEST_BASELINE)));
        // A slot that is shorter than the clock's step would be empty and full in turn.
        let step = baseline
            .map_or(1, |baseline| baseline.resolution)
            .max(window.resolution);
        let width = settings
            .every
            .unwrap_or_else(|| Slots::round_width(step.max(length / most as i64)));
        if length / width > MOST_SLOTS {
            let [length, width] = [length, width].map(format_duration);
            return Err(Error::request(format!(
                "--every {width} cuts {length} into more than {MOST_SLOTS} slots; give a longer one, or use --since"
            )));
        }

        let clock = data.current.clock;
        let zone = if clock == Clock::Wall {
            settings.zone
        } else {
            Zone::UTC
        };
        let slots = Slots::new(width, zone, window.period.first);
        let first_slot = slots.slot(window.period.first);
        let drawn = Period {
            first: window.period.first,
            last: window.period.first.saturating_add(length),
        };
        let shift = match baseline {
            Some(baseline) if clock == Clock::Wall => {
                first_slot.saturating_sub(slots.slot(baseline.period.first))
            }
            _ => 0,
        };
        Ok(Self {
            slots,
            windows: Compared {
                current: window,
                baseline,
            },
            period: period_of_axis(drawn, &slots, &settings.marks),
            squeezes_baseline: false,
            shift,
            clock,
            zone,
            tags: data.current.tags.clone(),
            untimed: data.current.untimed,
        })
    }

    pub fn window(&self, side: Side) -> &Window {
        match (side, &self.windows.baseline) {
            (Side::Baseline, Some(window)) => window,
            _ => &self.windows.current,
        }
    }

    /// The width of a slot, for people.
    pub fn width(&self) -> String {
        format_duration(self.slots.width)
    }

    /// The series of each group in the trace and in the baseline, in the order of the groups.
    pub fn each_group<V: Copy + Sync, T: Default + Send>(
        data: &Compared<&Readings<V>>,
        make: impl Fn(Side, &Series<V>) -> T + Sync,
    ) -> Vec<(Group, Compared<T>)> {
        let mut by_group: HashMap<&Group, Compared<T>> = HashMap::new();
        for (side, readings) in data.sides() {
            let made: Vec<T> = readings
                .series
                .par_iter()
                .map(|series| make(side, series))
                .collect();
            for (series, own) in readings.series.iter().zip(made) {
                let both = by_group
                    .entry(&series.group)
                    .or_insert_with(|| data.map(|_| T::default()));
                match side {
                    Side::Baseline => both.baseline = Some(own),
                    Side::Current => both.current = own,
                }
            }
        }
        let groups = by_group
            .into_iter()
            .map(|(group, both)| (group.clone(), both));
        let mut groups: Vec<(Group, Compared<T>)> = groups.collect();
        groups.sort_by(|(one, _), (other, _)| one.order(other));
        groups
    }

    /// Makes the bins of each group.
    pub fn bin<V: Copy + Sync, T: Send>(
        &self,
        data: &Compared<&Readings<V>>,
        bins_of: impl Fn(&Slots, &Series<V>) -> Vec<Bin<T>> + Sync,
    ) -> Vec<Binned<T>> {
        let groups = Self::each_group(data, |_, series| bins_of(&self.slots, series));
        groups
            .into_iter()
            .map(|(group, bins)| Binned { group, bins })
            .collect()
    }

    /// Where a time lies on the axis, if it does.
    pub fn x(&self, side: Side, time: i64) -> Option<f64> {
        if side == Side::Baseline && self.squeezes_baseline {
            let from = self.window(side).period;
            let to = self.windows.current.period;
            let share = time.saturating_sub(from.first) as f64 / from.length() as f64;
            return self.x(
                Side::Current,
                to.first.saturating_add((share * to.length() as f64) as i64),
            );
        }
        let shift = if side == Side::Baseline {
            self.shift
        } else {
            0
        };
        let time = time.saturating_add(shift.saturating_mul(self.slots.width));
        self.period
            .contains(time)
            .then(|| time.saturating_sub(self.period.first) as f64)
    }

    /// Where the middle of a slot lies.
    pub fn middle(&self, side: Side, slot: i64) -> Option<f64> {
        self.x(
            side,
            self.slots.start(slot).saturating_add(self.slots.width / 2),
        )
    }

    /// The slots in which a side was recorded.
    pub fn slots_of(&self, side: Side) -> RangeInclusive<i64> {
        let Period { first, last } = self.window(side).period;
        let last = last.min(first.saturating_add(self.period.length()));
        self.slots.slot(first)..=self.slots.slot(last)
    }

    /// The slots between the first and the last of a side, if there are any.
    pub fn inner_slots(&self, side: Side) -> Option<RangeInclusive<i64>> {
        let slots = self.slots_of(side);
        Some(slots.start() + 1..=slots.end() - 1).filter(|inner| !inner.is_empty())
    }

    /// Whether less than half of a slot was recorded, though others were whole. It has too little to stand
    /// beside those.
    pub fn is_sliver(&self, side: Side, slot: i64) -> bool {
        self.inner_slots(side).is_some()
            && self.slots_of(side).contains(&slot)
            && self.slots.recorded(slot, self.window(side)) < self.slots.width / 2
    }

    /// A point for each bin that has a value.
    pub fn points<T>(
        &self,
        bins: &Compared<Vec<Bin<T>>>,
        value: impl Fn(&T) -> Option<f64>,
    ) -> Compared<Vec<Point>> {
        bins.map_sides(|side, bins| {
            let point =
                |bin: &Bin<T>| Some(Point::new(self.middle(side, bin.slot)?, value(&bin.total)?));
            bins.iter().filter_map(point).collect()
        })
    }

    pub fn axis(&self) -> Axis {
        Axis::time(self.period, self.clock, self.zone)
    }
}

/// The slots that cover some time, and the marks that are no further from it than it is long.
fn period_of_axis(drawn: Period, slots: &Slots, marks: &[Mark]) -> Period {
    let mut period = drawn;
    for mark in marks {
        let with_mark = drawn.covering(Period::at(mark.time));
        if with_mark.length() / 2 <= drawn.length() {
            period = period.covering(with_mark);
        }
    }
    Period {
        first: slots.start(slots.slot(period.first)),
        last: slots.start(slots.slot(period.last).saturating_add(1)),
    }
}
