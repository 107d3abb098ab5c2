//! What is in a trace, gathered in one pass and in any order.

use hashbrown::HashMap;

use super::counts::Counts;
use crate::trace::time::Period;
use crate::trace::{Event, Level, Rank, Sighting, Tag};

/// How many of the first errors a summary keeps: enough to see how the trouble began.
const FIRST_ERRORS: usize = 5;

/// How many events there are, and between which times.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The number of events.
    pub events: u64,
    /// The earliest and the latest time, if any event has one.
    pub times: Option<Period>,
}

impl Extent {
    /// The extent of one event.
    pub fn of(event: &Event) -> Self {
        Self {
            events: 1,
            times: event.time.map(Period::at),
        }
    }

    /// Widens the extent by the events of another extent.
    #[inline]
    pub fn add(&mut self, other: Extent) {
        self.events += other.events;
        self.times = match (self.times, other.times) {
            (Some(own), Some(other)) => Some(own.covering(other)),
            (times, None) | (None, times) => times,
        };
    }
}

/// Inputs whose times overlap.
#[derive(Debug, PartialEq)]
pub struct Era {
    /// Their indices, with the one that starts earliest first.
    pub inputs: Vec<usize>,
    /// The time that they cover together.
    pub times: Period,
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
    /// For each tag that is not standard, how many events have it.
    pub tags: HashMap<Tag, u64>,
    /// How many events have a duration.
    pub spans: u64,
    /// How many events are errors or worse.
    pub errors: u64,
    /// The earliest errors, in the order of the timeline.
    first_errors: Vec<RankedError>,
}

struct RankedError {
    rank: Rank,
    sighting: Sighting,
}

impl Summary {
    /// Counts one event.
    pub fn add(&mut self, event: &Event) {
        self.inputs
            .entry(event.input())
            .or_default()
            .add(Extent::of(event));
        let occurrences = 1;
        self.agents.add(&[event.get(Tag::AGENT)], occurrences);
        self.kinds.add(&[event.action_or_template()], occurrences);
        self.levels.add(&[event.get(Tag::LEVEL)], occurrences);
        for (tag, _) in event.other_tags() {
            *self.tags.entry(*tag).or_default() += 1;
        }
        if !event.get(Tag::DURATION).is_empty() {
            self.spans += 1;
        }
        if !event.get(Tag::RUN).is_empty() {
            self.runs.add(&[event.get(Tag::RUN)], occurrences);
        }
        if event.level().is_some_and(|level| level >= Level::Error) {
            self.add_error(event);
        }
    }

    fn add_error(&mut self, event: &Event) {
        self.errors += 1;
        let rank = Rank::new(event.time, event.order);
        let last_kept = self.first_errors.get(FIRST_ERRORS - 1);
        if last_kept.is_none_or(|last| rank < last.rank) {
            let sighting = Sighting::of(event);
            self.first_errors.push(RankedError { rank, sighting });
            self.drop_later_errors();
        }
    }

    fn drop_later_errors(&mut self) {
        self.first_errors.sort_by_key(|error| error.rank);
        self.first_errors.truncate(FIRST_ERRORS);
    }

    /// Adds up the summaries of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        for (input, extent) in other.inputs {
            self.inputs.entry(input).or_default().add(extent);
        }
        for (tag, count) in other.tags {
            *self.tags.entry(tag).or_default() += count;
        }
        self.first_errors.extend(other.first_errors);
        self.drop_later_errors();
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
        for extent in self.inputs.values() {
            whole.add(*extent);
        }
        whole
    }

    /// The earliest errors.
    pub fn first_errors(&self) -> impl Iterator<Item = &Sighting> {
        self.first_errors.iter().map(|error| &error.sighting)
    }

    /// The inputs in groups whose times overlap, earliest first.
    /// More than one group in a single run is the usual sign of a wrong zone, year or clock.
    pub fn eras(&self) -> Vec<Era> {
        let mut timed_inputs = Vec::new();
        for (input, extent) in &self.inputs {
            if let Some(times) = extent.times {
                timed_inputs.push((times, *input));
            }
        }
        timed_inputs.sort_unstable();

        let mut eras: Vec<Era> = Vec::new();
        for (times, input) in timed_inputs {
            if let Some(era) = eras.last_mut()
                && times.first <= era.times.last
            {
                era.inputs.push(input);
                era.times = era.times.covering(times);
            } else {
                eras.push(Era {
                    inputs: vec![input],
                    times,
                });
            }
        }
        eras
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The summary of an input that has an error at each of these times.
    fn errors_at(input: usize, times: &[i64]) -> Summary {
        let mut summary = Summary::default();
        for time in times {
            let mut event = Event::default().with(Tag::LEVEL, "ERROR");
            event.time = Some(*time);
            event.order = Event::place(input, 0);
            summary.add(&event);
        }
        summary
    }

    #[test]
    fn the_first_errors_are_the_earliest_of_all_parts() {
        let summary = errors_at(0, &[9, 8, 7, 6, 5, 1]).merge(errors_at(1, &[4, 10]));
        let times = summary.first_errors().filter_map(|error| error.time);
        assert_eq!(times.collect::<Vec<_>>(), [1, 4, 5, 6, 7]);
        assert_eq!(summary.errors, 8);
    }

    #[test]
    fn inputs_whose_times_overlap_share_an_era() {
        let summary = errors_at(0, &[20, 30])
            .merge(errors_at(1, &[1, 9]))
            .merge(errors_at(2, &[2, 5]));
        let era = |inputs, first, last| Era {
            inputs,
            times: Period { first, last },
        };
        let expected = [era(vec![1, 2], 1, 9), era(vec![0], 20, 30)];
        assert_eq!(summary.eras(), expected);
    }
}
