//! Values with their times, by group. There may be millions, so they are kept as plain columns, in the
//! parts in which the reader's threads gathered them.

use hashbrown::HashMap;

use super::grouping::{Group, Grouping};
use crate::Result;
use crate::ingest::{Request, Trace};
use crate::trace::text::Interner;
use crate::trace::{AnnotationWriter, Event, TextList};

/// What the times of some readings count from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Clock {
    /// From 1970.
    #[default]
    Wall,
    /// From the start of their run.
    Run,
}

/// Some readings of one group in one run, in no order.
struct Part<V> {
    run: String,
    times: Vec<i64>,
    values: Vec<V>,
    /// The values that have no time.
    untimed: Vec<V>,
}

/// The readings of one group.
pub struct Series<V> {
    /// The group.
    pub group: Group,
    parts: Vec<Part<V>>,
}

impl<V: Copy> Series<V> {
    /// How many readings have a time.
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.times.len()).sum()
    }

    /// The values, in no order, with those that have no time.
    pub fn values(&self) -> impl Iterator<Item = V> {
        let parts = self.parts.iter();
        parts
            .flat_map(|part| part.values.iter().chain(&part.untimed))
            .copied()
    }

    /// Each time with its value, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (i64, V)> {
        self.by_run().flat_map(|(_, readings)| readings)
    }

    /// The readings with the name of their run. A run may come more than once.
    pub fn by_run(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = (i64, V)>)> {
        self.parts.iter().map(|part| {
            let times = part.times.iter().copied();
            (part.run.as_str(), times.zip(part.values.iter().copied()))
        })
    }
}

/// The readings of all groups.
pub struct Readings<V> {
    /// The names of the tags that make the groups.
    pub tags: Vec<String>,
    /// In the order of their groups. None is empty.
    pub series: Vec<Series<V>>,
    /// What their times count from.
    pub clock: Clock,
    /// How many have no time.
    pub untimed: u64,
}

impl<V: Copy + Send> Readings<V> {
    /// Reads a trace for the value that `read` finds in each event. `request` names the tags that it needs.
    pub fn of_trace(
        trace: &Trace,
        request: Request,
        grouping: &Grouping,
        read: impl Fn(&Event) -> Option<V> + Sync,
    ) -> Result<Self> {
        let request = request.with(grouping.tags()).in_runs();
        let collectors = trace.scan(&request, Collector::default, |collector, event| {
            if let Some(value) = read(event) {
                collector.add_event(grouping, event, value);
            }
            Ok(())
        })?;
        Ok(Self::of_collectors(grouping.names(), collectors))
    }

    /// Joins what some collectors have gathered.
    pub fn of_collectors(
        tags: Vec<String>,
        collectors: impl IntoIterator<Item = Collector<V>>,
    ) -> Self {
        let mut by_group: HashMap<Group, Vec<Part<V>>> = HashMap::new();
        let mut untimed = 0;
        for collector in collectors {
            for (key, part) in collector.keys.names().zip(collector.parts) {
                let mut group = Group::of_list(TextList::from_packed(key));
                group.0.truncate(tags.len());
                untimed += part.untimed.len() as u64;
                by_group.entry(group).or_default().push(part);
            }
        }
        let mut series = Vec::new();
        for (group, parts) in by_group {
            series.push(Series { group, parts });
        }
        series.sort_by(|one, other| one.group.order(&other.group));
        Self {
            tags,
            series,
            clock: Clock::Wall,
            untimed,
        }
    }

    /// How many readings have a time.
    pub fn count(&self) -> usize {
        self.series.iter().map(Series::count).sum()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.series.is_empty()
    }

    /// The readings of one group, if it has any.
    pub fn series_of(&self, group: &Group) -> Option<&Series<V>> {
        let found = self
            .series
            .binary_search_by(|series| series.group.order(group));
        Some(&self.series[found.ok()?])
    }

    /// The times, in slices that can be looked at side by side.
    pub(super) fn time_slices(&self) -> Vec<&[i64]> {
        let parts = self.series.iter().flat_map(|series| &series.parts);
        parts.map(|part| part.times.as_slice()).collect()
    }

    /// Counts each time from the start of its run in a trace.
    pub fn align_runs(&mut self, trace: &Trace) -> Result<()> {
        let mut starts = HashMap::new();
        for run in trace.run_times()? {
            starts.insert(run.name, run.times.map_or(0, |times| times.first));
        }
        for part in self.series.iter_mut().flat_map(|series| &mut series.parts) {
            let start = starts.get(&part.run).copied().unwrap_or(0);
            for time in &mut part.times {
                *time = time.saturating_sub(start);
            }
        }
        self.clock = Clock::Run;
        Ok(())
    }

    /// Makes all groups one.
    pub fn ungroup(&mut self) {
        self.tags.clear();
        if self.is_empty() {
            return;
        }
        let parts = self.series.drain(..).flat_map(|series| series.parts);
        self.series = vec![Series {
            parts: parts.collect(),
            group: Group::default(),
        }];
    }
}

/// Gathers readings on one thread.
pub struct Collector<V> {
    /// For each part, its group's values and then its run.
    keys: Interner,
    parts: Vec<Part<V>>,
    key: AnnotationWriter,
}

impl<V> Default for Collector<V> {
    fn default() -> Self {
        Self {
            keys: Interner::default(),
            parts: Vec::new(),
            key: AnnotationWriter::default(),
        }
    }
}

impl<V> Collector<V> {
    /// Adds the reading of an event.
    #[inline]
    pub fn add_event(&mut self, grouping: &Grouping, event: &Event, value: V) {
        self.add_event_at(grouping, event, event.time, value);
    }

    /// The same, at another time than the event's.
    #[inline]
    pub fn add_event_at(
        &mut self,
        grouping: &Grouping,
        event: &Event,
        time: Option<i64>,
        value: V,
    ) {
        self.key.clear();
        grouping.write(event, &mut self.key);
        self.add_with_key(event.run(), time, value);
    }

    /// Adds a reading to the group with some values.
    pub fn add<'g>(
        &mut self,
        group: impl IntoIterator<Item = &'g str>,
        run: &str,
        time: Option<i64>,
        value: V,
    ) {
        self.key.clear();
        for text in group {
            self.key.text(text);
        }
        self.add_with_key(run, time, value);
    }

    #[inline]
    fn add_with_key(&mut self, run: &str, time: Option<i64>, value: V) {
        self.key.text(run);
        let index = self.keys.id(self.key.as_list().packed()) as usize;
        if index == self.parts.len() {
            self.parts.push(Part {
                run: run.to_owned(),
                times: Vec::new(),
                values: Vec::new(),
                untimed: Vec::new(),
            });
        }
        let part = &mut self.parts[index];
        let Some(time) = time else {
            part.untimed.push(value);
            return;
        };
        part.times.push(time);
        part.values.push(value);
    }
}
