//! Diagnoses each incident, and gathers the causes that several have in common.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::causes::Narrator;
use super::diagnosis::{Cause, Diagnosis, Incident, Reason};
use super::explanation::{Explanation, Relations};
use super::findings::{self, Evidence, Finding};
use super::ranking::{self, Case, Confidence};
use super::scope::{Authority, Part, Scope};
use super::wording::Wording;
use crate::Result;
use crate::frame::Row;
use crate::trace::number;
use crate::trace::text::counted;

/// What the causes of different runs have in common if they are the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fault {
    role: u32,
    evidence: Option<Evidence>,
}

pub(super) fn diagnose(scope: &Scope) -> Result<Diagnosis> {
    let examined = scope.runs_in(Part::Incident).count();
    let mut diagnosis = Diagnosis::default();
    if examined == 0 {
        return Ok(diagnosis);
    }
    let findings = findings::find(scope)?;
    let wording = Wording {
        frame: &scope.frame,
        labels: &findings.labels,
        roles: &findings.roles,
    };
    let relations = Relations::of(&scope.frame);
    let mut by_fault: BTreeMap<Fault, Vec<Cause>> = BTreeMap::new();
    for (run, findings) in by_run(scope, findings.list) {
        let explanation = Explanation::of(scope, &relations, findings)?;
        let cases = ranking::rank(scope, &explanation);
        let narrator = Narrator {
            scope,
            wording: &wording,
            explanation: &explanation,
        };
        let causes = causes_of(&narrator, run, &cases)?;
        if causes.is_empty() {
            continue;
        }
        let name = &scope.frame.runs()[run as usize].name;
        if examined == 1 {
            diagnosis.onset = cases.first().and_then(|case| narrator.onset(case));
            diagnosis.symptom = narrator.symptom(&cases)?;
        } else {
            add_to_faults(&mut by_fault, name, &causes);
        }
        diagnosis.incidents.push(Incident {
            run: name.clone(),
            causes: causes.into_iter().map(|(_, cause)| cause).collect(),
        });
    }
    diagnosis
        .incidents
        .sort_by(|a, b| number::order(&a.run, &b.run));
    match &diagnosis.incidents[..] {
        [] => {}
        [only] if examined == 1 => diagnosis.causes = only.causes.clone(),
        incidents => {
            let runs = scope.frame.runs().iter().filter(|run| !run.is_baseline);
            diagnosis.symptom = format!(
                "{} of {} went wrong",
                incidents.len(),
                counted(runs.count(), "run")
            );
            diagnosis.causes = by_fault.into_values().map(merged).collect();
            let is_weak = |cause: &Cause| cause.confidence == Confidence::Weak;
            diagnosis
                .causes
                .sort_by_key(|cause| (is_weak(cause), Reverse(cause.runs.len())));
        }
    }
    let has_sure_cause = diagnosis
        .causes
        .iter()
        .any(|cause| cause.confidence > Confidence::Weak);
    diagnosis.is_certain = has_sure_cause || scope.authority == Authority::User;
    Ok(diagnosis)
}

/// The findings of each incident, even of one that has none.
fn by_run(scope: &Scope, findings: Vec<Finding>) -> BTreeMap<u32, Vec<Finding>> {
    let mut by_run: BTreeMap<u32, Vec<Finding>> = scope
        .runs_in(Part::Incident)
        .map(|run| (run, Vec::new()))
        .collect();
    // Each run that is only suspected of having failed gives chance another try.
    let tries = match scope.authority {
        Authority::Default => by_run.len() as f64,
        Authority::User => 1.0,
    };
    for mut finding in findings {
        finding.departure.surprise = (finding.surprise() - tries.ln()).max(0.0);
        by_run
            .entry(finding.departure.run)
            .or_default()
            .push(finding);
    }
    by_run
}

fn causes_of(narrator: &Narrator, run: u32, cases: &[Case]) -> Result<Vec<(Fault, Cause)>> {
    let Narrator {
        scope, explanation, ..
    } = narrator;
    let mut causes = Vec::new();
    for case in cases {
        let root = explanation.root_of(case.findings[0]);
        let fault = Fault {
            role: case.role,
            evidence: Some(explanation.findings[root].evidence),
        };
        causes.push((fault, narrator.cause(case)?));
    }
    if causes.is_empty() && scope.authority == Authority::User {
        let last = scope.last_before_failure(run);
        let fault = Fault {
            role: scope.frame.role(last),
            evidence: None,
        };
        causes.push((fault, last_resort(scope, last)?));
    }
    Ok(causes)
}

/// Adds a run's first cause, and its others that are more than weak.
fn add_to_faults(by_fault: &mut BTreeMap<Fault, Vec<Cause>>, run: &str, causes: &[(Fault, Cause)]) {
    for (rank, (fault, cause)) in causes.iter().enumerate() {
        if rank == 0 || cause.confidence > Confidence::Weak {
            let mut cause = cause.clone();
            cause.runs.push(run.to_owned());
            by_fault.entry(*fault).or_default().push(cause);
        }
    }
}

/// The cause of a run that the user says has failed, and in which nothing is unusual.
fn last_resort(scope: &Scope, last: Row) -> Result<Cause> {
    let event = scope.frame.sightings(&[last])?.remove(0);
    let text = format!(
        "nothing in the run is unusual; {} was the last to log before it failed",
        event.agent
    );
    Ok(Cause {
        role: scope.frame.roles().name(scope.frame.role(last)).to_owned(),
        run: scope.frame.run(last),
        agents: vec![event.agent.clone()],
        confidence: Confidence::Weak,
        onset: None,
        reasons: vec![Reason {
            text,
            event,
            trace_id: None,
            measured: None,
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
