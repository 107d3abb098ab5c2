//! A whole diagnosis, from traces to causes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::causes::Narrator;
use super::diagnosis::{Cause, Diagnosis, Incident, Reason};
use super::explanation::{Explanation, Relations};
use super::findings::{self, Evidence, Finding};
use super::ranking::{self, Confidence};
use super::scope::{Authority, Part, Scope};
use super::wording::Wording;
use crate::Result;
use crate::frame::Row;
use crate::ingest::{Failures, Trace};
use crate::trace::text::counted;
use crate::trace::{Batch, Level, Sighting, number};

/// The causes of a trace's failures, with the events that they were found in.
pub struct Investigation {
    scope: Scope,
    /// The answer.
    pub diagnosis: Diagnosis,
}

/// What the causes of different runs have in common if they are the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fault {
    role: u32,
    evidence: Option<Evidence>,
}

impl Investigation {
    /// Diagnoses a trace. Every run of a baseline is taken to have passed.
    pub fn of(
        trace: &Trace,
        baselines: &[&Trace],
        failures: &Failures,
        authority: Authority,
    ) -> Result<Self> {
        let scope = Scope::load(trace, baselines, failures, authority)?;
        let diagnosis = diagnose(&scope)?;
        Ok(Self { scope, diagnosis })
    }

    /// The sentence that says which runs failed and by what rule, if the user gave one or there are
    /// several runs to tell apart.
    pub fn describe_failures(&self) -> Option<&str> {
        let runs = self
            .scope
            .frame
            .runs()
            .iter()
            .filter(|run| !run.is_baseline);
        let is_news = self.scope.authority == Authority::User || runs.count() > 1;
        is_news.then_some(&self.scope.verdict)
    }

    /// How many errors the runs that were examined have.
    pub fn error_count(&self) -> usize {
        let frame = &self.scope.frame;
        let is_error = |row: &Row| frame.level(*row) >= Some(Level::Error);
        let errors = (0..frame.row_count()).filter(is_error);
        errors
            .filter(|row| self.scope.part(*row) == Part::Incident)
            .count()
    }

    /// Whether the first cause is doubtful, and there was no passing run that could have shown more.
    pub fn needs_baseline(&self) -> bool {
        let first = self.diagnosis.causes.first();
        let is_doubtful = first.is_none_or(|cause| cause.confidence == Confidence::Weak);
        is_doubtful && self.scope.runs_in(Part::Reference).next().is_none()
    }

    /// Copies of the events on the way from a cause to what users saw.
    pub fn chain_events(&self, cause: &Cause) -> Result<Batch> {
        let rows: Vec<Row> = cause.chain.iter().map(|step| step.place).collect();
        self.scope.frame.copy(&rows)
    }

    /// The events of a run around one of them, each with its place: up to `before` earlier ones, and
    /// `after` later ones.
    pub fn around(&self, place: Row, before: usize, after: usize) -> Result<Vec<(Row, Sighting)>> {
        let frame = &self.scope.frame;
        let rows = &self.scope.run(frame.run(place)).rows;
        let own = rows.partition_point(|row| *row < place);
        let near = &rows[own.saturating_sub(before)..rows.len().min(own + after + 1)];
        Ok(near.iter().copied().zip(frame.sightings(near)?).collect())
    }
}

pub(super) fn diagnose(scope: &Scope) -> Result<Diagnosis> {
    let mut by_run: BTreeMap<u32, Vec<Finding>> = BTreeMap::new();
    by_run.extend(scope.runs_in(Part::Incident).map(|run| (run, Vec::new())));
    let examined = by_run.len();
    if examined == 0 {
        return Ok(Diagnosis::default());
    }
    let findings = findings::find(scope)?;
    for mut finding in findings.list {
        // Each run that is only suspected of having failed gives chance another try.
        if scope.authority == Authority::Default {
            finding.departure.surprise = (finding.surprise() - (examined as f64).ln()).max(0.0);
        }
        by_run
            .entry(finding.departure.run)
            .or_default()
            .push(finding);
    }
    let wording = Wording {
        frame: &scope.frame,
        labels: &findings.labels,
        roles: &findings.roles,
    };
    let relations = Relations::of(&scope.frame);
    let mut diagnosis = Diagnosis::default();
    let mut by_fault: BTreeMap<Fault, Vec<Cause>> = BTreeMap::new();
    for (run, findings) in by_run {
        let explanation = Explanation::of(scope, &relations, findings)?;
        let cases = ranking::rank(scope, &explanation);
        let narrator = Narrator {
            scope,
            wording: &wording,
            explanation: &explanation,
        };
        let name = &scope.frame.runs()[run as usize].name;
        let mut causes = Vec::new();
        let mut faults = Vec::new();
        for case in &cases {
            causes.push(narrator.cause(case)?);
            let root = explanation.root_of(case.findings[0]);
            faults.push(Fault {
                role: case.role,
                evidence: Some(explanation.findings[root].evidence),
            });
        }
        if causes.is_empty() && scope.authority == Authority::User {
            let last = scope.last_before_failure(run);
            causes.push(last_resort(scope, last)?);
            faults.push(Fault {
                role: scope.frame.role(last),
                evidence: None,
            });
        }
        if causes.is_empty() {
            continue;
        }
        diagnosis.is_certain |=
            scope.authority == Authority::User || causes[0].confidence > Confidence::Weak;
        if examined == 1 {
            diagnosis.causes = causes.clone();
            diagnosis.onset = cases.first().and_then(|case| narrator.onset(case));
            diagnosis.symptom = match cases.is_empty() {
                true => "the run has failed, but its log does not show how".to_owned(),
                false => narrator.symptom(&cases)?,
            };
        }
        for (rank, (cause, fault)) in causes.iter().zip(faults).enumerate() {
            if rank == 0 || cause.confidence > Confidence::Weak {
                let mut cause = cause.clone();
                cause.runs.push(name.clone());
                by_fault.entry(fault).or_default().push(cause);
            }
        }
        diagnosis.incidents.push(Incident {
            run: name.clone(),
            causes,
        });
    }
    diagnosis
        .incidents
        .sort_by(|a, b| number::order(&a.run, &b.run));
    if examined > 1 && !diagnosis.incidents.is_empty() {
        let all = scope
            .frame
            .runs()
            .iter()
            .filter(|run| !run.is_baseline)
            .count();
        diagnosis.symptom = format!(
            "{} of {} went wrong",
            diagnosis.incidents.len(),
            counted(all, "run")
        );
        diagnosis.causes = by_fault.into_values().map(merged).collect();
        diagnosis.causes.sort_by_key(|cause| {
            (
                cause.confidence == Confidence::Weak,
                Reverse(cause.runs.len()),
            )
        });
    }
    Ok(diagnosis)
}

/// The cause of a run that the user says has failed, and in which nothing is unusual.
fn last_resort(scope: &Scope, last: Row) -> Result<Cause> {
    let event = scope.frame.sightings(&[last])?.remove(0);
    let text = format!(
        "nothing in the run is unusual; {} was the last to log before it failed",
        event.agent
    );
    Ok(Cause {
        agents: vec![event.agent.clone()],
        confidence: Confidence::Weak,
        onset: None,
        reasons: vec![Reason {
            text,
            event,
            trace_id: None,
        }],
        chain: Vec::new(),
        runs: Vec::new(),
    })
}

/// One cause for the same fault in several runs. It is described by the run in which it is surest.
fn merged(mut alike: Vec<Cause>) -> Cause {
    alike.sort_by_key(|cause| Reverse(cause.confidence));
    let mut merged = alike.remove(0);
    for cause in alike {
        merged.runs.extend(cause.runs);
        merged.agents.extend(cause.agents);
    }
    let mut seen = hashbrown::HashSet::new();
    merged.agents.retain(|agent| seen.insert(agent.clone()));
    merged
}
