//! Findings of spans that lack a usual step: a child span or a log line. That is all that shows of an
//! early return, a swallowed exception, or a call that never arrived.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::readings::{Excursion, Harm, excursions, median_duration};
use super::{Basis, Evidence, Finding, Sign, role_of_kind};
use crate::diagnose::scope::{Part, Scope};
use crate::frame::{ByForm, Form, Frame, Link, Row};
use crate::trace::Level;
use crate::trace::time::Period;

/// A step is looked for if this share of an operation's spans have it, in the reference or anywhere.
const LEAST_SHARE_OF_CANDIDATE: f64 = 0.05;
/// Of an operation's steps, this many of the commonest are looked for.
const MOST_CANDIDATES: usize = 100;
/// A step is usual if no more than this share of the usual occasions lack it.
const MOST_USUAL_LACK: f64 = 0.5;
/// With no onset, it must be lacking in no more than this share, or it is merely optional.
const MOST_SHARE_OF_EXCEPTION: f64 = 0.1;
/// Before this many occasions, a step may belong to warming up, as the filling of a cache does.
const LEAST_OCCASIONS_BEFORE: u32 = 10;
/// With no reference, the first one in this many of an operation's spans show its usual branches.
const ONE_IN_FIRST_SPANS: usize = 4;
/// An alternative to a step is a usual branch if this share of the healthy spans take it.
const LEAST_SHARE_OF_BRANCH: f64 = 0.08;
/// A span that lacks a call and takes this many times as long as usual has waited for that call.
const FACTOR_OF_WAITING: f64 = 5.0;

/// One step in one span. The order puts the steps of an operation together, and then those of a kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    operation: u32,
    kind: u32,
    twin: Option<u32>,
    span: Row,
}

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Vec<Finding> {
    let frame = &scope.frame;
    let mut steps = Vec::new();
    let mut spans_with_errors = HashSet::new();
    for row in 0..frame.row_count() {
        let Some(span) = frame.linked_from(row, Link::Parent) else {
            continue;
        };
        match frame.level(row) {
            Some(Level::Error | Level::Fatal) => {
                spans_with_errors.insert(span);
            }
            Some(Level::Warning) => {}
            _ => steps.push(Step {
                operation: frame.kind(span),
                kind: frame.kind(row),
                twin: frame.twin(row),
                span,
            }),
        }
    }
    steps.sort_unstable();
    let recordings = recordings(scope);
    let mut findings = Vec::new();
    for steps in steps.chunk_by(|a, b| a.operation == b.operation) {
        let mut spans = rows_by_kind[steps[0].operation as usize].clone();
        spans.retain(|span| !has_failed(frame, *span, &spans_with_errors));
        let operation = SpansOfOperation {
            scope,
            spans,
            steps,
            recordings: &recordings,
        };
        findings.extend(operation.findings());
    }
    findings
}

/// A span that failed lacks steps as a matter of course, and its error is the better evidence. An
/// exception is often logged only by a span further out in the same agent.
fn has_failed(frame: &Frame, span: Row, spans_with_errors: &HashSet<Row>) -> bool {
    let mut within_agent = frame
        .enclosing_spans(span)
        .take_while(|outer| frame.agent(*outer) == frame.agent(span));
    frame.level(span) >= Some(Level::Error)
        || (!spans_with_errors.is_empty()
            && within_agent.any(|outer| spans_with_errors.contains(&outer)))
}

/// By run, the time in which events of each form were recorded. Logs and spans are exported apart, and
/// a line that lies outside the export is not missing.
fn recordings(scope: &Scope) -> Vec<ByForm<Option<Period>>> {
    let frame = &scope.frame;
    let mut recordings = vec![ByForm::<Option<Period>>::default(); scope.runs.len()];
    for row in 0..frame.row_count() {
        if let Some(time) = frame.time(row) {
            let period = &mut recordings[frame.run(row) as usize][frame.form(row)];
            let instant = Period::at(time);
            *period = Some(period.unwrap_or(instant).covering(instant));
        }
    }
    recordings
}

/// The spans of one operation, with their steps.
struct SpansOfOperation<'s> {
    scope: &'s Scope,
    spans: Vec<Row>,
    steps: &'s [Step],
    recordings: &'s [ByForm<Option<Period>>],
}

impl SpansOfOperation<'_> {
    fn findings(&self) -> Vec<Finding> {
        let is_usual = |span: &&Row| self.scope.part(**span) == Part::Reference;
        let compared_with = match self.spans.iter().filter(is_usual).count() {
            0 => self.spans.len(),
            usual_spans => usual_spans,
        };
        let mut candidates: Vec<&[Step]> = self.steps_by_kind().collect();
        candidates.retain(|of_kind| {
            of_kind.len() as f64 >= LEAST_SHARE_OF_CANDIDATE * compared_with as f64
        });
        candidates.sort_by_key(|of_kind| Reverse(of_kind.len()));
        candidates.truncate(MOST_CANDIDATES);
        let mut findings = Vec::new();
        for of_kind in candidates {
            let mut readings = self.readings(of_kind);
            if excursions(self.scope, &readings, Harm::Lack).is_empty() {
                continue;
            }
            let on_other_branch = self.spans_on_other_branch(&readings);
            readings.retain(|span| span.value > 0.0 || !on_other_branch.contains(&span.row));
            for excursion in excursions(self.scope, &readings, Harm::Lack) {
                findings.extend(self.finding(of_kind[0], excursion));
            }
        }
        findings
    }

    fn steps_by_kind(&self) -> impl Iterator<Item = &[Step]> {
        self.steps
            .chunk_by(|a, b| (a.kind, a.twin) == (b.kind, b.twin))
    }

    /// For each span, 1 if it has a step and 0 if not.
    fn readings(&self, of_kind: &[Step]) -> Vec<Sign> {
        let form = self.scope.frame.form_of_kind(of_kind[0].kind);
        let mut readings = Vec::new();
        for &row in &self.spans {
            if of_kind.binary_search_by_key(&row, |step| step.span).is_ok() {
                readings.push(Sign { row, value: 1.0 });
            } else if self.was_recorded(row, form) {
                readings.push(Sign { row, value: 0.0 });
            }
        }
        readings
    }

    /// The spans that take a usual alternative to a step: one that healthy spans have in place of it.
    /// Which branch is taken follows the requests that come in, and is no fault.
    fn spans_on_other_branch(&self, readings: &[Sign]) -> HashSet<Row> {
        let is_usual = |span: &&Sign| self.scope.part(span.row) == Part::Reference;
        let mut healthy: Vec<&Sign> = readings.iter().filter(is_usual).collect();
        if healthy.is_empty() {
            healthy.extend(&readings[..readings.len().div_ceil(ONE_IN_FIRST_SPANS)]);
        }
        let has_step: HashMap<Row, bool> = healthy
            .iter()
            .map(|span| (span.row, span.value > 0.0))
            .collect();
        let mut spans = HashSet::new();
        for other in self.steps_by_kind() {
            let with_other = || other.iter().filter_map(|step| has_step.get(&step.span));
            if with_other().next().is_some() && with_other().all(|has_step| !has_step) {
                spans.extend(other.iter().map(|step| step.span));
            }
        }
        let on_branch = healthy
            .iter()
            .filter(|span| spans.contains(&span.row))
            .count();
        // A rare alternative, such as a line that says that nothing was found, may well be the fault's way.
        if (on_branch as f64) < LEAST_SHARE_OF_BRANCH * healthy.len() as f64 {
            spans.clear();
        }
        spans
    }

    fn was_recorded(&self, span: Row, form: Form) -> bool {
        let frame = &self.scope.frame;
        let Some(recording) = self.recordings[frame.run(span) as usize][form] else {
            return false;
        };
        frame.time(span) >= Some(recording.first) && frame.time(span) <= Some(recording.last)
    }

    fn finding(&self, step: Step, Excursion { departure, .. }: Excursion) -> Option<Finding> {
        let frame = &self.scope.frame;
        let shares = departure.shares;
        let is_usual_step = match departure.basis {
            Basis::Reference => shares.usual.ratio() <= MOST_USUAL_LACK,
            Basis::Before => {
                shares.usual.ratio() <= MOST_USUAL_LACK
                    && shares.usual.all >= LEAST_OCCASIONS_BEFORE
            }
            Basis::Nothing => shares.found.ratio() <= MOST_SHARE_OF_EXCEPTION,
        };
        if !is_usual_step {
            return None;
        }
        let evidence = Evidence::MissingStep {
            operation: step.operation,
            kind: step.kind,
            is_twin: step.twin.is_some(),
        };
        let mut finding = Finding::against(frame.role(step.span), evidence, departure);
        if self.is_only_a_call(step) || self.has_waited(&finding) {
            finding.suspect = role_of_kind(frame, step.kind);
        }
        Some(finding)
    }

    /// Whether the operation is only the caller's side of a step, so that it was tried.
    fn is_only_a_call(&self, step: Step) -> bool {
        let has_one_kind_of_step = self.steps.iter().all(|other| other.kind == step.kind);
        has_one_kind_of_step && self.scope.frame.is_inner_span(step.span)
    }

    fn has_waited(&self, finding: &Finding) -> bool {
        let frame = &self.scope.frame;
        let complete = self.steps.iter().map(|step| step.span);
        let lacking = finding.signs().iter().map(|sign| sign.row);
        let usual = median_duration(frame, complete).unwrap_or(f64::INFINITY);
        median_duration(frame, lacking) > Some(FACTOR_OF_WAITING * usual)
    }
}
