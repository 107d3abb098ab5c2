//! What is in a trace, gathered in one pass and in any order.

use hashbrown::HashMap;

use super::Counts;
use crate::trace::{Event, Level, Sighting, Tag};

/// How many of the first errors a summary keeps.
const FIRST_ERRORS: usize = 5;

/// How many events there are, and between which times.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The number of events.
    pub events: u64,
    /// The earliest and the latest time, if any event has one.
    pub times: Option<(i64, i64)>,
}

impl Extent {
    /// The extent of one event.
    pub fn of(event: &Event) -> Self {
        Self {
            events: 1,
            times: event.time.map(|time| (time, time)),
        }
    }

    /// Takes in more events.
    #[inline]
    pub fn add(&mut self, other: Extent) {
        self.events += other.events;
        self.times = match (self.times, other.times) {
            (Some(a), Some(b)) => Some((a.0.min(b.0), a.1.max(b.1))),
            (a, b) => a.or(b),
        };
    }
}

/// The counts that describe a trace.
#[derive(Default)]
pub struct Summary {
    /// The extent of each input file, by its index.
    pub inputs: HashMap<usize, Extent>,
    /// Events by agent.
    pub agents: Counts,
    /// Events by action, or by template where they have none.
    pub kinds: Counts,
    /// Events by level.
    pub levels: Counts,
    /// Events by run, where they belong to one.
    pub runs: Counts,
    /// Events by the other tags that they have.
    pub tags: HashMap<Tag, u64>,
    /// How many events have a duration.
    pub spans: u64,
    /// How many events are errors or worse.
    pub errors: u64,
    first_errors: Vec<((i64, u64), Sighting)>,
}

impl Summary {
    /// Counts one event.
    pub fn add(&mut self, event: &Event) {
        self.inputs
            .entry(event.input())
            .or_default()
            .add(Extent::of(event));
        self.agents.add(&[event.get(Tag::AGENT)], 1);
        self.kinds.add(&[event.kind()], 1);
        self.levels.add(&[event.get(Tag::LEVEL)], 1);
        event
            .other_tags()
            .iter()
            .for_each(|(tag, _)| *self.tags.entry(*tag).or_default() += 1);
        if !event.get(Tag::DURATION).is_empty() {
            self.spans += 1;
        }
        if !event.get(Tag::RUN).is_empty() {
            self.runs.add(&[event.get(Tag::RUN)], 1);
        }
        if event.level() >= Some(Level::Error) {
            self.errors += 1;
            let rank = (event.time.unwrap_or(i64::MAX), event.order);
            if self
                .first_errors
                .get(FIRST_ERRORS - 1)
                .is_none_or(|(last, _)| rank < *last)
            {
                self.keep_first([(rank, Sighting::of(event))]);
            }
        }
    }

    fn keep_first(&mut self, errors: impl IntoIterator<Item = ((i64, u64), Sighting)>) {
        self.first_errors.extend(errors);
        self.first_errors.sort_by_key(|(rank, _)| *rank);
        self.first_errors.truncate(FIRST_ERRORS);
    }

    /// Adds up the summaries of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        other
            .inputs
            .into_iter()
            .for_each(|(input, extent)| self.inputs.entry(input).or_default().add(extent));
        other
            .tags
            .into_iter()
            .for_each(|(tag, count)| *self.tags.entry(tag).or_default() += count);
        self.keep_first(other.first_errors);
        Self {
            spans: self.spans + other.spans,
            agents: self.agents.merge(other.agents),
            kinds: self.kinds.merge(other.kinds),
            levels: self.levels.merge(other.levels),
            runs: self.runs.merge(other.runs),
            errors: self.errors + other.errors,
            ..self
        }
    }

    /// The extent of the whole trace.
    pub fn extent(&self) -> Extent {
        let mut whole = Extent::default();
        self.inputs.values().for_each(|extent| whole.add(*extent));
        whole
    }

    /// The earliest errors.
    pub fn first_errors(&self) -> impl Iterator<Item = &Sighting> {
        self.first_errors.iter().map(|(_, sighting)| sighting)
    }

    /// The inputs in groups whose times overlap, earliest first. More than one group in a single
    /// run is the usual sign of a wrong zone, year or clock.
    pub fn eras(&self) -> Vec<(Vec<usize>, (i64, i64))> {
        let mut timed: Vec<_> = self
            .inputs
            .iter()
            .filter_map(|(input, extent)| Some((extent.times?, *input)))
            .collect();
        timed.sort_unstable();
        let mut eras: Vec<(Vec<usize>, (i64, i64))> = Vec::new();
        for ((first, last), input) in timed {
            match eras.last_mut() {
                Some((inputs, (_, end))) if first <= *end => {
                    inputs.push(input);
                    *end = last.max(*end);
                }
                _ => eras.push((vec![input], (first, last))),
            }
        }
        eras
    }
}
