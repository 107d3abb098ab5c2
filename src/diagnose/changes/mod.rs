//! Changes: the measures that depart from what is usual, all sized on one scale.
//!
//! A change must be large enough to matter, and too surprising to be chance. Surprise is in nats: by how
//! much, as a logarithm, what was found is less likely than what the reference leads one to expect.

mod counted;

mod valued;

use hashbrown::HashMap;

use crate::Result;
use crate::frame::usual::{self, Reference, Selection, Sides};
use crate::frame::{Frame, Measure, Row};
use crate::trace::text::Interner;

/// The least surprise that is reported. A trace has thousands of measures, so by chance alone one of
/// them has a surprise of about 7.
const LEAST_SURPRISE: f64 = 10.0;
/// The least change that is reported, as a share of what is usual.
const LEAST_CHANGE: f64 = 0.1;
/// A kind that occurs more often than this in a run is traffic, even if it names no requests.
const MAX_EVENTS_OF_KIND_IN_JOB: usize = 10;

/// This many runs in the reference show how much runs differ among themselves.
pub const ENOUGH_RUNS: usize = 3;

/// A measure that departs from what is usual.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The measure.
    pub measure: Measure,
    /// How the measure departs.
    pub departure: Departure,
    /// The measure's value in the reference, and in the trace.
    pub values: Sides<f64>,
    /// The unit of the values.
    pub unit: Unit,
    /// The tail that the values are taken from, if the change is mostly there and not in the median.
    pub tail: Option<Tail>,
    /// How unlikely the change is by chance, in nats.
    pub surprise: f64,
    /// The factor by which the measure grew or shrank, as a logarithm.
    pub effect: f64,
    /// The change's rank, from 1, among the changes of one subject, such as the steps of one role.
    pub place_in_subject: u32,
    /// The event that shows the change best. It is in the trace, or in the reference if something is missing.
    pub evidence: Row,
}

/// How a measure departs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The reference has no such event.
    New,
    /// Only the reference has such events.
    Missing,
    /// Both the reference and the trace have such events.
    Shifted,
}

/// The unit of a measure's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Events in a run, or in a span.
    Events,
    /// Events in a minute.
    EventsPerMinute,
    /// Percent of an operation's spans.
    Percent,
    /// Milliseconds.
    Milliseconds,
    /// Whatever unit a number in the log has.
    Own,
}

/// One end of a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// The 5th percentile.
    Low,
    /// The 95th percentile.
    High,
}

impl Change {
    /// What changes are ranked by: the effect, reduced as far as chance could explain it. One event
    /// moves many measures of its subject, so a subject's second change counts a quarter, and its
    /// third a ninth.
    pub fn size(&self) -> f64 {
        let certainty = self.surprise / (self.surprise + LEAST_SURPRISE);
        self.effect * certainty / f64::from(self.place_in_subject).powi(2)
    }

    /// The change as a share of what is usual, or `None` if the usual value is zero.
    pub fn ratio(&self) -> Option<f64> {
        let ratio = (self.values.found - self.values.usual) / self.values.usual.abs();
        if ratio.is_finite() { Some(ratio) } else { None }
    }
}

/// What is added to [`LEAST_SURPRISE`] in a trace with unusually many kinds, since more measures give
/// chance more tries.
fn surprise_of_many_kinds(frame: &Frame) -> f64 {
    const USUAL_KINDS: f64 = 1000.0;
    (frame.kinds().len() as f64 / USUAL_KINDS).ln().max(0.0)
}

/// The changes of every measure.
pub struct Changes {
    /// The largest first.
    pub list: Vec<Change>,
    /// The names of the labels of [`Measure::Number`].
    pub labels: Interner,
}

/// Compares the other events of a frame with its reference.
pub fn changes(frame: &Frame, reference: &Reference) -> Result<Changes> {
    let counts = usual::counts(frame, reference)?;
    let mut changes = counted::changes(frame, reference, &counts);
    let selection = Selection::draw(frame, reference, &counts.events_of_kind)?;
    changes.extend(valued::changes(frame, reference, &counts, &selection)?);
    sort_largest_first(frame, &mut changes);
    let mut changes_of_subject: HashMap<Subject, u32> = HashMap::new();
    for change in &mut changes {
        let count = changes_of_subject
            .entry(Subject::of(frame, change.measure))
            .or_default();
        *count += 1;
        change.place_in_subject = *count;
    }
    // A role that falls silent does so in its spans and in its lines alike.
    changes.retain(|change| {
        change.place_in_subject == 1 || !matches!(change.measure, Measure::Silence { .. })
    });
    // The sort order depends on `place_in_subject`, which has only now been set, so sort again.
    sort_largest_first(frame, &mut changes);
    Ok(Changes {
        list: changes,
        labels: selection.numbers.labels,
    })
}

/// Sorts by size. If two changes have the same size, the change whose event has the higher level comes first.
fn sort_largest_first(frame: &Frame, changes: &mut [Change]) {
    let level = |change: &Change| frame.level(change.evidence);
    changes.sort_by(|a, b| {
        let by_size = b.size().total_cmp(&a.size());
        by_size
            .then(level(b).cmp(&level(a)))
            .then(a.measure.cmp(&b.measure))
    });
}

/// What several measures may all be about.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    /// The path that one role's operations take.
    StepsOf {
        role: u32,
    },
    /// The numbers that one role logs or reports.
    NumbersOf {
        role: u32,
    },
    /// The silence of a role, in any form.
    SilenceOf {
        role: u32,
    },
    Alone(Measure),
}

impl Subject {
    fn of(frame: &Frame, measure: Measure) -> Self {
        let role_of = |kind: u32| frame.kinds()[kind as usize].role;
        match measure {
            Measure::Step { operation, .. } | Measure::Repeats { operation, .. } => Self::StepsOf {
                role: role_of(operation),
            },
            Measure::Number { kind, .. } => Self::NumbersOf {
                role: role_of(kind),
            },
            Measure::Silence { role, .. } => Self::SilenceOf { role },
            _ => Self::Alone(measure),
        }
    }
}
