//! Measures: numbers over time that belong to a role, or to the edge between two.

use hashbrown::{HashMap, HashSet};

use super::links::later;
use super::spans::Waiting;
use super::{Form, Frame, Link, Mention, Numbers, Row};
use crate::trace::Level;
use crate::trace::time::millis;

/// A successor is usual if it follows this share of a step's events. Before a rarer successor, the agent
/// was most likely idle, so the delay says nothing about either event.
const LEAST_SHARE_OF_SUCCESSOR: f64 = 0.5;

/// A busy machine's scheduler can delay a step by this many milliseconds.
pub const FLOOR_OF_DELAY: f64 = 15.0;
/// A span is timed more exactly than a delay, to about this many milliseconds.
const FLOOR_OF_SPAN: f64 = 1.0;
/// A silence of fewer milliseconds than this is an ordinary pause.
const FLOOR_OF_SILENCE: f64 = 1000.0;
/// A number's unit is not known, so its floor is this share of its largest value.
pub const FLOOR_OF_NUMBER: f64 = 0.01;
/// Counts cannot differ by less than one.
const FLOOR_OF_COUNT: f64 = 1.0;

/// An event with the span that it is in. The order puts each span's events together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StepInSpan {
    parent: Row,
    row: Row,
}

/// What is measured. Each `kind`, `operation` and `before` is a number of [`Frame::kinds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Measure {
    /// How often a kind of event occurs outside spans.
    Rate {
        /// The kind.
        kind: u32,
    },
    /// The share of an operation's spans in which a step appears, as a child or as a log line.
    Step {
        /// The kind of the span.
        operation: u32,
        /// The kind of the step.
        kind: u32,
    },
    /// How many times a step appears in a span of an operation, among the spans that have the step.
    Repeats {
        /// The kind of the span.
        operation: u32,
        /// The kind of the step.
        kind: u32,
    },
    /// The milliseconds of a span that none of its children covers.
    OwnTime {
        /// The kind of the span.
        kind: u32,
    },
    /// The wait on an edge: by how many milliseconds the caller's span outlasts the callee's.
    Wait {
        /// The caller's role.
        caller: u32,
        /// The kind of the callee's span.
        kind: u32,
    },
    /// The milliseconds from a step to a usual successor.
    Delay {
        /// The kind of the step.
        before: u32,
        /// The kind of the successor.
        kind: u32,
    },
    /// A numeric field, or the number after one word of a message.
    Number {
        /// The kind of the event that has it.
        kind: u32,
        /// Its tag or that word, as a number of [`Numbers::labels`].
        label: u32,
    },
    /// The most milliseconds for which an agent logs nothing in a run, from its start to its end.
    Silence {
        /// The agent's role.
        role: u32,
        /// The form of the events that are absent.
        form: Form,
    },
    /// How many times the agents of a role start again in a run.
    Restarts {
        /// The role.
        role: u32,
    },
}

impl Measure {
    /// The kind of the events that are measured. A measure of whole agents has none.
    pub fn kind(self) -> Option<u32> {
        match self {
            Self::Rate { kind }
            | Self::Step { kind, .. }
            | Self::Repeats { kind, .. }
            | Self::OwnTime { kind }
            | Self::Wait { kind, .. }
            | Self::Delay { kind, .. }
            | Self::Number { kind, .. } => Some(kind),
            Self::Silence { .. } | Self::Restarts { .. } => None,
        }
    }
}

/// One value of a measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// What was measured.
    pub measure: Measure,
    /// The event that shows it.
    pub row: Row,
    /// The value.
    pub value: f64,
}

impl Sample {
    /// The least difference from this value that can mean anything.
    pub fn floor(&self) -> f64 {
        match self.measure {
            Measure::Delay { .. } => FLOOR_OF_DELAY,
            Measure::OwnTime { .. } | Measure::Wait { .. } => FLOOR_OF_SPAN,
            Measure::Silence { .. } => FLOOR_OF_SILENCE,
            Measure::Number { .. } => FLOOR_OF_NUMBER * self.value.abs(),
            Measure::Rate { .. }
            | Measure::Step { .. }
            | Measure::Repeats { .. }
            | Measure::Restarts { .. } => FLOOR_OF_COUNT,
        }
    }
}

/// Takes the samples of the measures that have values. [`Measure::Rate`] and [`Measure::Step`] are
/// counted instead, in [`usual::counts`](super::usual::counts).
pub struct Sampler<'f> {
    frame: &'f Frame,
    waiting: Waiting<'f>,
    usual_successions: HashSet<Succession>,
}

impl<'f> Sampler<'f> {
    /// Works out where the time of each span went, and which steps usually follow each other.
    pub fn new(frame: &'f Frame) -> Self {
        Self {
            frame,
            waiting: Waiting::of(frame),
            usual_successions: usual_successions(frame),
        }
    }

    /// Adds the samples of some events of one kind, which are in order. `numbers` must have been read
    /// for those events.
    pub(super) fn add_samples(&self, rows: &[Row], numbers: &Numbers, samples: &mut Vec<Sample>) {
        for &row in rows {
            self.each_time(row, |sample| samples.push(sample));
            for number in numbers.of_row(row) {
                samples.push(number.sample(self.frame));
            }
        }
        self.add_repeats(rows, samples);
    }

    /// Calls `visit` with each time that an event shows: its own, the wait for it, and its delay.
    pub fn each_time(&self, row: Row, mut visit: impl FnMut(Sample)) {
        let kind = self.frame.kind(row);
        let mut add = |measure, nanos| {
            visit(Sample {
                measure,
                row,
                value: millis(nanos),
            })
        };
        if let Some(nanos) = self.waiting.own_time(row) {
            add(Measure::OwnTime { kind }, nanos);
        }
        if let Some((call, nanos)) = self.waiting.wait(row) {
            let caller = self.frame.role(call);
            add(Measure::Wait { caller, kind }, nanos);
        }
        if let Some((step, nanos)) = self.delay(row) {
            let before = self.frame.kind(step);
            add(Measure::Delay { before, kind }, nanos);
        }
    }

    /// The event that led to this one, and the nanoseconds since then, if this one usually follows it.
    fn delay(&self, row: Row) -> Option<(Row, i64)> {
        let frame = self.frame;
        let before = frame.predecessor(row)?;
        let succession = Succession::of(frame, before, row);
        if !self.usual_successions.contains(&succession) {
            return None;
        }
        let start = frame.time(before)?;
        let end = frame.time(row)?;
        Some((before, end.saturating_sub(start)))
    }

    fn add_repeats(&self, rows: &[Row], samples: &mut Vec<Sample>) {
        let mut steps = Vec::new();
        for &row in rows {
            if let Some(parent) = self.frame.linked_from(row, Link::Parent) {
                steps.push(StepInSpan { parent, row });
            }
        }
        steps.sort_unstable();
        for in_one_span in steps.chunk_by(|step, next| step.parent == next.parent) {
            let StepInSpan { parent, row } = in_one_span[0];
            let measure = Measure::Repeats {
                operation: self.frame.kind(parent),
                kind: self.frame.kind(row),
            };
            samples.push(Sample {
                measure,
                row,
                value: in_one_span.len() as f64,
            });
        }
    }
}

/// One kind of event that leads to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Succession {
    before: u32,
    after: u32,
}

impl Succession {
    fn of(frame: &Frame, before: Row, after: Row) -> Self {
        Self {
            before: frame.kind(before),
            after: frame.kind(after),
        }
    }
}

impl Frame {
    /// Whether an event goes on with what one that leads to it began, and does not take up something else.
    /// That is so within a request. Outside one, they have something in common, or it names nothing of its own.
    pub fn continues(&self, row: Row, before: Row) -> bool {
        let mentions = &self.mentions;
        let have_in_common = |own: &[Mention], earlier: &[Mention]| {
            own.iter()
                .any(|mention| earlier.iter().any(|other| other.value == mention.value))
        };
        if self.request(row).is_some() || self.request(before).is_some() {
            return self.request(row) == self.request(before);
        }
        self.linked_from(row, Link::Message) == Some(before)
            || (mentions.ids_of(row).is_empty() && mentions.agents_of(row).is_empty())
            || have_in_common(mentions.ids_of(row), mentions.ids_of(before))
            || have_in_common(mentions.agents_of(row), mentions.agents_of(before))
    }

    /// The later of the step and the message that led to an event. A span has no predecessor.
    pub fn predecessor(&self, row: Row) -> Option<Row> {
        if self.duration(row).is_some() {
            return None;
        }
        let own_step = self.linked_from(row, Link::Step);
        let message = self.linked_from(row, Link::Message);
        // A step that comes very late comes after another agent has given up on it, but not because of that.
        let is_error = |row: &Row| self.level(*row) >= Some(Level::Error);
        later(
            own_step,
            message.filter(|message| own_step.is_none() || !is_error(message)),
        )
    }
}

fn usual_successions(frame: &Frame) -> HashSet<Succession> {
    let mut events_of_kind = vec![0u32; frame.kinds().len()];
    let mut counts: HashMap<Succession, u32> = HashMap::new();
    for row in 0..frame.row_count() {
        events_of_kind[frame.kind(row) as usize] += 1;
        if let Some(before) = frame.predecessor(row) {
            *counts
                .entry(Succession::of(frame, before, row))
                .or_default() += 1;
        }
    }
    let mut usual = HashSet::new();
    for (succession, count) in counts {
        // The time between two events of one kind says only what their rate says.
        if succession.before == succession.after {
            continue;
        }
        let chances = events_of_kind[succession.before as usize];
        if f64::from(count) >= LEAST_SHARE_OF_SUCCESSOR * f64::from(chances) {
            usual.insert(succession);
        }
    }
    usual
}

#[cfg(test)]
mod tests {
    use super::{Measure, Sampler};
    use crate::frame::sample::frame;

    fn samples(events: &str, rows: &[u32]) -> Vec<(Measure, f64)> {
        let frame = frame(events);
        let mut samples = Vec::new();
        let numbers = frame.numbers(|_| true).unwrap();
        Sampler::new(&frame).add_samples(rows, &numbers, &mut samples);
        samples
            .into_iter()
            .map(|sample| (sample.measure, sample.value))
            .collect()
    }

    #[test]
    fn an_event_has_its_delay_and_its_numbers() {
        let found = samples("0 oven start\n 40 oven done heat=220", &[1]);
        let [start, done] = [0, 1];
        let heat = 0;
        let wanted = [
            (
                Measure::Delay {
                    before: start,
                    kind: done,
                },
                40.0,
            ),
            (
                Measure::Number {
                    kind: done,
                    label: heat,
                },
                220.0,
            ),
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn steps_are_counted_in_each_span() {
        let events = "0 shop serve duration_ms=9 span_id=a
                      1 shop retry span_id=a
                      2 shop retry span_id=a";
        let [serve, retry] = [0, 1];
        let repeats = Measure::Repeats {
            operation: serve,
            kind: retry,
        };
        assert_eq!(samples(events, &[1, 2]), [(repeats, 2.0)]);
    }
}
