//! Equal slots of time, on the clock or from the start of each run, and counts of events in them.

use hashbrown::HashMap;

use super::axis::{Axis, round_time};
use crate::cell::Cell;
use crate::ingest::{Request, Trace};
use crate::trace::text::Interner;
use crate::trace::time::{MILLISECOND, Period, Zone, millis};
use crate::trace::{Event, Field, Level, Tag};
use crate::{Error, Result};

/// How a chart places events in time.
pub struct Clocking {
    zone: Zone,
    /// The first and the last time of each run.
    runs: HashMap<String, Period>,
    /// Whether each run starts at zero.
    pub(super) is_aligned: bool,
}

/// For each group, the events, warnings and errors in each slot that has any.
pub(super) type Counted = Vec<(String, HashMap<u32, [u64; 3]>)>;

pub(super) struct Slots<'c> {
    clocking: &'c Clocking,
    origin: i64,
    pub width: i64,
    pub count: u32,
}

impl Clocking {
    /// Finds when a trace's runs start and end. With `is_aligned`, they are laid over each other.
    pub fn of(trace: &Trace, is_aligned: bool) -> Result<Self> {
        trace.make_rewindable()?;
        let (runs, zone) = (
            trace
                .run_times()?
                .into_iter()
                .filter_map(|run| Some((run.name, run.times?))),
            trace.options().zone,
        );
        if is_aligned {
            return Ok(Self {
                zone,
                runs: runs.collect(),
                is_aligned,
            });
        }
        Ok(Self::between(
            runs.map(|(_, times)| times).reduce(Period::covering),
            zone,
        ))
    }

    /// The clock between two instants.
    pub fn between(times: Option<Period>, zone: Zone) -> Self {
        Self {
            zone,
            runs: times
                .map(|times| (String::new(), times))
                .into_iter()
                .collect(),
            is_aligned: false,
        }
    }

    /// Whether no event has a time.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// At most about `most` slots of a round width, which cover all events.
    pub(super) fn slots(&self, most: i64) -> Result<Slots<'_>> {
        let &Period { first, .. } = self
            .runs
            .values()
            .next()
            .ok_or_else(|| Error::request("there is nothing with a time to draw"))?;
        let length = self
            .runs
            .values()
            .map(|times| times.length())
            .max()
            .unwrap_or(0);
        let width = round_time(length / most).max(
            if length > MILLISECOND / 100 && length < 20 * MILLISECOND {
                1
            } else {
                MILLISECOND
            },
        );
        let early = if self.is_aligned {
            0
        } else {
            (first + self.zone.offset_at(first)).rem_euclid(width)
        };
        Ok(Slots {
            clocking: self,
            origin: first - early,
            width,
            count: (length.saturating_add(early) / width + 1) as u32,
        })
    }
}

impl Slots<'_> {
    /// Where an instant of a run lies on the axis.
    pub fn place(&self, run: &str, time: i64) -> i64 {
        time.saturating_sub(if self.clocking.is_aligned {
            self.clocking
                .runs
                .get(run)
                .map_or(time, |times| times.first)
        } else {
            self.origin
        })
    }

    pub fn slot(&self, run: &str, time: i64) -> u32 {
        (self.place(run, time) / self.width).clamp(0, i64::from(self.count) - 1) as u32
    }

    pub fn middle(&self, slot: u32) -> f64 {
        (f64::from(slot) + 0.5) * self.width as f64
    }

    pub fn axis(&self) -> Axis {
        Axis::time(
            (!self.clocking.is_aligned).then_some((self.origin, self.clocking.zone)),
            self.width.saturating_mul(self.count.into()),
        )
    }

    /// The name of the column that says when a slot starts.
    pub fn column(&self) -> &'static str {
        if self.clocking.is_aligned {
            "offset_ms"
        } else {
            "time"
        }
    }

    pub fn cell(&self, slot: u32) -> Cell<'static> {
        let offset = self.width * i64::from(slot);
        if self.clocking.is_aligned {
            millis(offset).into()
        } else {
            Cell::Time(self.origin + offset)
        }
    }

    /// Counts a trace's events by the value of a field. Those with errors come first, then the largest.
    pub fn count_events(&self, trace: &Trace, by: Option<&Field>) -> Result<Counted> {
        let request = Request::fields(by).with([Tag::LEVEL, Tag::RUN]);
        let add = |(names, counts): &mut (Interner, HashMap<(u32, u32), [u64; 3]>),
                   event: &Event| {
            if let Some(time) = event.time {
                let count = counts
                    .entry((
                        by.map_or(0, |by| names.id(&by.value(event))),
                        self.slot(event.run(), time),
                    ))
                    .or_default();
                let level = event.level();
                *count = [
                    count[0] + 1,
                    count[1] + u64::from(level == Some(Level::Warning)),
                    count[2] + u64::from(level >= Some(Level::Error)),
                ];
            }
            Ok(())
        };
        let mut groups: HashMap<String, HashMap<u32, [u64; 3]>> = HashMap::new();
        for (names, counts) in trace.scan(&request.in_runs(), Default::default, add)? {
            for ((group, slot), count) in counts {
                let sum = groups
                    .entry_ref(by.map_or("", |_| names.name(group)))
                    .or_default()
                    .entry(slot)
                    .or_default();
                (0..3).for_each(|at| sum[at] += count[at]);
            }
        }
        let mut groups: Counted = groups.into_iter().collect();
        let total = |slots: &HashMap<u32, [u64; 3]>, at: usize| {
            slots.values().map(|count| count[at]).sum::<u64>()
        };
        groups.sort_by_cached_key(|(name, slots)| {
            (
                std::cmp::Reverse((total(slots, 2), total(slots, 0))),
                name.clone(),
            )
        });
        Ok(groups)
    }

    /// The numbers of counted events: a row for each group and slot that has any.
    pub fn rows(&self, groups: &Counted, is_grouped: bool) -> Vec<Vec<Cell<'static>>> {
        let row = |name: &str, slot: u32, count: &[u64; 3]| {
            let rate = Cell::rounded(count[0] as f64 * 1e9 / self.width as f64);
            is_grouped
                .then(|| name.to_owned().into())
                .into_iter()
                .chain([
                    self.cell(slot),
                    count[0].into(),
                    count[1].into(),
                    count[2].into(),
                    rate,
                ])
                .collect()
        };
        groups
            .iter()
            .flat_map(|(name, slots)| {
                (0..self.count).filter_map(move |slot| Some(row(name, slot, slots.get(&slot)?)))
            })
            .collect()
    }

    /// The names of those numbers.
    pub fn columns<'n>(&self, by: Option<&'n Field>) -> Vec<&'n str> {
        by.map(|by| by.name.as_str())
            .into_iter()
            .chain([
                self.column(),
                "events",
                "warnings",
                "errors",
                "events_per_s",
            ])
            .collect()
    }
}
