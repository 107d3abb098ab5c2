//! The answer: what is wrong, since when, who is to blame, why we think so, and how sure that is.

use super::exhibits::Measured;
use super::quotes::abridged;
use super::ranking::Confidence;
use crate::trace::Sighting;
use crate::trace::text::{counted, listed};
use crate::trace::time::format_duration;

/// How many agents or runs a heading names.
const NAMES_IN_HEADING: usize = 3;

/// One thing that speaks against a suspect.
#[derive(Clone, Debug)]
pub struct Reason {
    /// What was found, beside what is usual, in a sentence.
    pub text: String,
    /// An event that shows it. For an empty log, only the agent and the file are set.
    pub event: Sighting,
    /// The id of the event's trace, if it is a span in an export of one line.
    pub trace_id: Option<String>,
    /// What was measured, from which a chart can be made.
    pub(super) measured: Option<Measured>,
}

impl Reason {
    /// Where to find the event.
    pub fn source(&self) -> String {
        match &self.trace_id {
            Some(id) => format!("{}, trace {id}", self.event.file),
            None => self.event.source(),
        }
    }
}

/// One event on the way from a cause to what users saw.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its row in the frame.
    pub place: u32,
    /// The event.
    pub event: Sighting,
    /// How many nanoseconds it lasted, if it is a span.
    pub duration: Option<i64>,
    /// Its part in the story, if it has a special one.
    pub remark: String,
}

impl Step {
    /// What happened, in about `width` columns, after its duration if it is a span.
    pub fn description(&self, width: usize) -> String {
        let took = self
            .duration
            .map(|nanos| format!("{}: ", format_duration(nanos)));
        let took = took.unwrap_or_default();
        let text = abridged(&self.event.description(), width.saturating_sub(took.len()));
        took + &text
    }
}

/// A role that is to blame.
#[derive(Clone, Debug)]
pub struct Cause {
    /// Its name.
    pub role: String,
    /// Its agents that are to blame, the most involved first. There is at least one.
    pub agents: Vec<String>,
    /// How sure it is.
    pub confidence: Confidence,
    /// When it began, in nanoseconds since 1970.
    pub onset: Option<i64>,
    /// What speaks against it, the most telling first. There is at least one.
    pub reasons: Vec<Reason>,
    /// The number in the frame of the run that is described.
    pub run: u32,
    /// The events from there to what users saw.
    pub chain: Vec<Step>,
    /// The runs that it is a cause of, if several were examined. The first is the one that is described.
    pub runs: Vec<String>,
}

impl Cause {
    /// Who is to blame, how sure that is, and in which runs.
    pub fn heading(&self) -> String {
        let agents = listed(&self.agents, NAMES_IN_HEADING);
        if self.runs.is_empty() {
            return format!("{agents} ({})", self.confidence);
        }
        let count = counted(self.runs.len(), "run");
        let runs = listed(&self.runs, NAMES_IN_HEADING);
        format!("{agents} ({}; in {count}: {runs})", self.confidence)
    }
}

/// One run that was examined, and has a cause.
pub struct Incident {
    /// The run's name.
    pub run: String,
    /// Its causes, the likeliest first.
    pub causes: Vec<Cause>,
}

/// When an incident began.
#[derive(Clone, Copy, Debug)]
pub struct Onset {
    /// In nanoseconds since 1970.
    pub time: i64,
    /// Whether the trace shows a time before it. If not, it may have begun earlier.
    pub is_known: bool,
    /// When it was last seen, if it is over.
    pub end: Option<i64>,
}

/// Why a trace failed.
#[derive(Default)]
pub struct Diagnosis {
    /// What is wrong, in a sentence. It is empty if nothing is.
    pub symptom: String,
    /// Whether something is wrong beyond doubt: the user has said so, or a cause is more than weak.
    pub is_certain: bool,
    /// Since when, if there is one incident and it has times.
    pub onset: Option<Onset>,
    /// The causes of the incident. If there are several incidents, these are the causes that they have
    /// in common, those of the most runs first.
    pub causes: Vec<Cause>,
    /// Each run's own ranking.
    pub incidents: Vec<Incident>,
}
