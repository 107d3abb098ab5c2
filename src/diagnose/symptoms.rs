//! What is wrong, as users see it: which requests fail, are slow or go another way, and how many.

use hashbrown::HashMap;

use super::findings::{Evidence, Finding, median_duration};
use super::ranking::is_error;
use super::scope::{Part, Scope};
use super::thresholds::FEW;
use super::wording::{Wording, duration, percent};
use crate::frame::{Frame, Row};
use crate::trace::text::counted;

/// An operation is said to be slow if it takes this many times as long as usual.
const FACTOR_OF_SLOW: f64 = 1.5;

/// What happens to a request. The order is that of severity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Impact {
    Warning,
    MissingStep,
    Slowness,
    Loop,
    Error,
}

impl Impact {
    fn of(scope: &Scope, finding: &Finding) -> Option<Self> {
        match finding.evidence {
            Evidence::Error { .. } if is_error(scope, finding) => Some(Self::Error),
            Evidence::Error { .. } => Some(Self::Warning),
            Evidence::OwnTime { .. }
            | Evidence::Wait { .. }
            | Evidence::Delay { .. }
            | Evidence::ReportedTime { .. } => Some(Self::Slowness),
            Evidence::MissingStep { .. } | Evidence::MissingSuccessor { .. } => {
                Some(Self::MissingStep)
            }
            Evidence::Loop { .. } => Some(Self::Loop),
            _ => None,
        }
    }

    /// What is said of one request, and of several.
    fn verb(self, requests: usize) -> &'static str {
        let (of_one, of_several) = match self {
            Self::Warning => ("has a warning", "have warnings"),
            Self::MissingStep => ("lacks a usual step", "lack a usual step"),
            Self::Slowness => ("is slow", "are slow"),
            Self::Loop => ("goes round a loop", "go round a loop"),
            Self::Error => ("has an error", "have errors"),
        };
        if requests == 1 { of_one } else { of_several }
    }
}

/// The impact that some findings of one run do to most of the requests that they touch, in a sentence.
/// There is none if they touch no request.
pub(super) fn of_requests(
    scope: &Scope,
    wording: &Wording,
    findings: &[&Finding],
) -> Option<String> {
    let frame = &scope.frame;
    let mut by_request: HashMap<u32, (Impact, Row)> = HashMap::new();
    for finding in findings {
        let Some(impact) = Impact::of(scope, finding) else {
            continue;
        };
        for sign in finding.signs() {
            if let Some(request) = frame.request(sign.row) {
                let worst = by_request.entry(request).or_insert((impact, sign.row));
                *worst = (impact, sign.row).max(*worst);
            }
        }
    }
    let mut affected: Vec<(Impact, Row)> = by_request.into_values().collect();
    affected.sort_unstable();
    let commonest = affected
        .chunk_by(|a, b| a.0 == b.0)
        .max_by_key(|alike| alike.len())?;
    let (impact, first) = commonest[0];
    let rows: Vec<Row> = commonest.iter().map(|(_, row)| *row).collect();

    let has_stopped = findings.iter().all(|finding| finding.departure.has_stopped);
    let while_it_lasts = if rows.len() <= FEW {
        0..=Row::MAX
    } else if has_stopped {
        first..=rows[rows.len() - 1]
    } else {
        first..=Row::MAX
    };
    let run = &scope.run(frame.run(first)).rows;
    let meanwhile = run.iter().filter(|row| while_it_lasts.contains(*row));
    let mut is_counted = vec![false; frame.request_count() as usize];
    for request in meanwhile.filter_map(|row| frame.request(*row)) {
        is_counted[request as usize] = true;
    }
    let requests = is_counted
        .into_iter()
        .filter(|is_counted| *is_counted)
        .count();
    let share = percent(rows.len() as f64 / requests as f64);
    let verb = impact.verb(rows.len());
    let is_whole_run = *while_it_lasts.start() == 0 || (scope.is_near_start(first) && !has_stopped);
    let when = if is_whole_run { "" } else { " since the onset" };
    let mut sentence = format!(
        "{} of {}{when} ({share}) {verb}",
        rows.len(),
        counted(requests, "request")
    );
    if let Some(operation) = worst_operation(scope, wording, &rows) {
        sentence += &operation;
    }
    Some(sentence)
}

/// The operation through which most of some events' requests came in, and how slow it is.
fn worst_operation(scope: &Scope, wording: &Wording, rows: &[Row]) -> Option<String> {
    let frame = &scope.frame;
    let mut entries = Vec::new();
    for &row in rows {
        let takes_up = || {
            frame
                .enclosing_spans(row)
                .filter(|span| !frame.is_inner_span(*span))
        };
        let telling = takes_up().filter(|span| !is_catch_all(frame, *span));
        entries.extend(telling.last().or(takes_up().last()));
    }
    entries.sort_unstable_by_key(|span| (frame.operation(*span), *span));
    let alike = entries.chunk_by(|a, b| frame.operation(*a) == frame.operation(*b));
    let spans = alike.max_by_key(|spans| spans.len())?;

    let how_many = match spans.len() {
        count if count == rows.len() => "in".to_owned(),
        count => format!("{count} of them in"),
    };
    let role = wording.role(frame.role(spans[0]));
    let mut clause = format!(
        ", {how_many} {role}'s {}",
        wording.action(frame.kind(spans[0]))
    );
    let found = median_duration(frame, spans.iter().copied())?;
    if let Some(usual) = usual_duration(scope, spans)
        && found >= FACTOR_OF_SLOW * usual
    {
        clause += &format!(
            ", which takes {}, usually {}",
            duration(found),
            duration(usual)
        );
    }
    Some(clause)
}

/// Whether a span's name is the same for all requests, as a gateway's `/*` or `HTTP GET` is.
fn is_catch_all(frame: &Frame, span: Row) -> bool {
    let action = frame.actions().name(frame.operation(span).action);
    !action.contains(char::is_alphabetic) || (action.starts_with("HTTP") && !action.contains('/'))
}

/// How long an operation takes in the reference, or else in its spans other than some, which are in order.
fn usual_duration(scope: &Scope, spans: &[Row]) -> Option<f64> {
    let frame = &scope.frame;
    let operation = frame.operation(spans[0]);
    let alike = || (0..frame.row_count()).filter(|row| frame.operation(*row) == operation);
    median_duration(
        frame,
        alike().filter(|row| scope.part(*row) == Part::Reference),
    )
    .or_else(|| {
        median_duration(
            frame,
            alike().filter(|row| spans.binary_search(row).is_err()),
        )
    })
}
