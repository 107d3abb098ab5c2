//! The labels of an axis of time.

use super::axis::{Axis, Tick};
use crate::series::{Clock, Slots};
use crate::trace::number;
use crate::trace::time::{DAY, HOUR, MILLISECOND, MINUTE, Period, SECOND, Zone};

#[derive(Clone)]
pub(super) struct TimeLabels {
    clock: Clock,
    zone: Zone,
    start: i64,
    pub length: i64,
}

impl Axis {
    /// An axis whose values are the nanoseconds after the start of a period.
    pub fn time(period: Period, clock: Clock, zone: Zone) -> Self {
        Self::of_times(TimeLabels {
            clock,
            zone: if clock == Clock::Wall {
                zone
            } else {
                Zone::UTC
            },
            start: period.first,
            length: period.length().max(1),
        })
    }
}

impl TimeLabels {
    fn end(&self) -> i64 {
        self.start.saturating_add(self.length)
    }

    pub fn period(&self) -> Option<Period> {
        let period = Period {
            first: self.start,
            last: self.end(),
        };
        (self.clock == Clock::Wall).then_some(period)
    }

    fn is_within_a_day(&self) -> bool {
        self.zone.wall(self.start).date() == self.zone.wall(self.end() - 1).date()
    }

    pub fn title(&self) -> String {
        let date = self.zone.wall(self.start).date();
        match self.clock {
            Clock::Run => "time since the start of the run".to_owned(),
            Clock::Wall if self.is_within_a_day() => format!("time on {date} ({})", self.zone),
            Clock::Wall => format!("time from {date} ({})", self.zone),
        }
    }

    pub fn describe(&self, offset: i64) -> String {
        let time = self.start.saturating_add(offset);
        match self.clock {
            Clock::Wall => self.zone.format(time).trim_end_matches(".000").to_owned(),
            Clock::Run => self.since_start(time),
        }
    }

    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let step = Slots::round_width(self.length / most as i64 + 1);
        let slots = Slots::new(step, self.zone, self.start);
        let mut ticks = Vec::new();
        for slot in slots.slot(self.start)..=slots.slot(self.end()) {
            let time = slots.start(slot);
            if time >= self.start {
                ticks.push(Tick {
                    value: time.saturating_sub(self.start) as f64,
                    label: self.label(time, step),
                });
            }
        }
        ticks
    }

    fn label(&self, time: i64, step: i64) -> String {
        let format = match step {
            _ if self.clock == Clock::Run => return self.since_start(time),
            DAY.. => "%Y-%m-%d",
            MINUTE.. if self.is_within_a_day() => "%H:%M",
            MINUTE.. => "%m-%d %H:%M",
            SECOND.. => "%H:%M:%S",
            MILLISECOND.. => "%H:%M:%S%.3f",
            _ => "%S%.f",
        };
        self.zone.wall(time).format(format).to_string()
    }

    /// All labels have one unit, in which the axis is at least four long.
    fn since_start(&self, nanos: i64) -> String {
        let units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s")];
        let fitting = units.into_iter().find(|(unit, _)| self.length >= 4 * unit);
        let (unit, name) = fitting.unwrap_or((MILLISECOND, "ms"));
        let count = format!("{:.3}", nanos as f64 / unit as f64);
        format!("{} {name}", number::canonical(&count))
    }
}
