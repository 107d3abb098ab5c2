//! Changes: the measures that depart from what is usual, all sized on one scale.
//!
//! A change must be large enough to matter, and too surprising to be chance. Surprise is in nats: by how
//! much, as a logarithm, what was found is less likely than what the reference leads one to expect.

mod counted;
mod surprise;
mod valued;

use hashbrown::HashMap;

use crate::Result;
use crate::frame::usual::{self, Reference, Selection, Sides};
use crate::frame::{Frame, Measure, Row};
use crate::trace::text::Interner;

/// A trace has thousands of measures, so chance alone gives some surprise of about 7.
const LEAST_SURPRISE: f64 = 10.0;
/// The least change that is reported, as a share of what is usual.
const LEAST_CHANGE: f64 = 0.1;
/// This many runs in the reference show how much runs differ among themselves.
pub const ENOUGH_RUNS: usize = 3;

/// A measure that departs from what is usual.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The measure.
    pub measure: Measure,
    /// How it departs.
    pub departure: Departure,
    /// What it usually is, and what it is now.
    pub values: Sides<f64>,
    /// What those are in.
    pub unit: Unit,
    /// How unlikely that is by chance, in nats.
    pub surprise: f64,
    /// How many times more or less it is, as a logarithm.
    pub effect: f64,
    /// Its place, from 1, among the changes of one subject, such as the steps of one role.
    pub place_in_subject: u32,
    /// The event that shows it best: one of the trace, or of the reference for what is missing.
    pub evidence: Row,
}

/// How a measure departs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// The reference has no such event.
    New,
    /// Only the reference has such events.
    Missing,
    /// Both sides have them.
    Shifted,
}

/// What a measure's values are in.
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
    /// That of a number in the log.
    Own,
}

impl Change {
    /// What changes are ranked by: the effect, reduced as far as chance could explain it. One event
    /// moves many measures of its subject, so the second of those counts a quarter, and the third a
    /// ninth.
    pub fn size(&self) -> f64 {
        let certainty = self.surprise / (self.surprise + LEAST_SURPRISE);
        self.effect * certainty / f64::from(self.place_in_subject).powi(2)
    }

    /// The change as a share of what is usual, if that is not zero.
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
    // The place in its subject is part of a change's size, so the order has changed.
    sort_largest_first(frame, &mut changes);
    Ok(Changes {
        list: changes,
        labels: selection.numbers.labels,
    })
}

/// Of two changes of one size, that of the more serious event comes first.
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
