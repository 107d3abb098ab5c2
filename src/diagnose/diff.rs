//! How a trace differs from its baselines: the [changes](super::changes), each with its names and evidence.

use super::changes::{Change, Changes, Departure, Unit, changes};
use crate::frame::usual::Reference;
use crate::frame::{Frame, Measure, Row};
use crate::ingest::Trace;
use crate::trace::Sighting;
use crate::trace::text::Interner;
use crate::{Error, Result};

/// The differences between a trace and its baselines.
pub struct Diff {
    /// The largest first.
    pub differences: Vec<Difference>,
    /// How many runs the baselines have.
    pub baseline_runs: usize,
}

/// One change.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The measure and its values.
    pub change: Change,
    /// The role that the measure belongs to. A wait belongs to the callee's role.
    pub role: String,
    /// The action of the measured events, with its ids masked. A silence and a restart have none.
    pub action: String,
    /// What else tells the measure from others: the operation of a step, the caller of a wait, the step
    /// before a delay, or the name of a number.
    pub detail: String,
    /// The event that shows the change best.
    pub evidence: Sighting,
}

impl Diff {
    /// Compares a trace with its baselines.
    pub fn of(trace: &Trace, baselines: &[&Trace]) -> Result<Self> {
        let selectors = [];
        let frame = Frame::load(trace, baselines, &selectors)?;
        let reference = Reference::baselines(&frame);
        let runs = reference.run_counts();
        if runs.found == 0 {
            return Err(Error::request("the trace has no events"));
        }
        if runs.usual == 0 {
            return Err(Error::request("the baselines have no events"));
        }
        let Changes {
            list: changes,
            labels,
        } = changes(&frame, &reference)?;
        let rows: Vec<Row> = changes.iter().map(|change| change.evidence).collect();
        let mut differences = Vec::new();
        for (change, evidence) in changes.into_iter().zip(frame.sightings(&rows)?) {
            let action = match change.measure.kind() {
                Some(kind) => action_of(&frame, kind),
                None => "",
            };
            differences.push(Difference {
                change,
                role: frame.roles().name(frame.role(change.evidence)).to_owned(),
                action: action.to_owned(),
                detail: detail_of(&frame, &labels, change.measure),
                evidence,
            });
        }
        Ok(Self {
            differences,
            baseline_runs: runs.usual,
        })
    }

    /// Whether any difference is a regression beyond a limit, which is a share of what is usual.
    pub fn has_regression(&self, limit: f64) -> bool {
        self.differences
            .iter()
            .any(|difference| is_regression(&difference.change, limit))
    }
}

/// Anything new or missing is a regression. A count is a regression if it moved either way by more than
/// the limit, and a time if it grew by more. A number that the program logged is never a regression,
/// since we do not know whether it should rise or fall.
fn is_regression(change: &Change, limit: f64) -> bool {
    if change.departure != Departure::Shifted {
        return true;
    }
    let ratio = change.ratio().unwrap_or(f64::INFINITY);
    match change.unit {
        Unit::Events | Unit::EventsPerMinute | Unit::Percent => ratio.abs() > limit,
        Unit::Milliseconds => ratio > limit,
        Unit::Own => false,
    }
}

fn action_of(frame: &Frame, kind: u32) -> &str {
    frame.actions().name(frame.kinds()[kind as usize].action)
}

fn detail_of(frame: &Frame, labels: &Interner, measure: Measure) -> String {
    match measure {
        Measure::Step {
            operation: other, ..
        }
        | Measure::Repeats {
            operation: other, ..
        }
        | Measure::Delay { before: other, .. } => {
            let role = frame.roles().name(frame.kinds()[other as usize].role);
            format!("{role} {}", action_of(frame, other))
        }
        Measure::Wait { caller, .. } => frame.roles().name(caller).to_owned(),
        Measure::Number { label, .. } => labels.name(label).to_owned(),
        Measure::Rate { .. }
        | Measure::OwnTime { .. }
        | Measure::Silence { .. }
        | Measure::Restarts { .. } => String::new(),
    }
}
