//! What is wrong, as users see it: which requests fail, are slow or go another way, and how many.

use hashbrown::{HashMap, HashSet};

use super::findings::{Evidence, Finding, median};
use super::ranking::is_error;
use super::scope::{Part, Scope};
use super::wording::{Wording, duration, percent};
use crate::frame::{Frame, Row};
use crate::trace::time::millis;

/// An operation that this share of the requests pass through, as a gateway's does, tells none apart.
const SHARE_OF_GATEWAY: f64 = 0.9;
/// An operation is said to be slow if it takes this many times as long as usual.
const FACTOR_OF_SLOW: f64 = 1.5;

/// What happens to a request. The order is that of harm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Harm {
    Warning,
    MissingStep,
    Slowness,
    Loop,
    Error,
}

impl Harm {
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

/// The harm that some findings of one run do to most of the requests that they touch, in a sentence.
/// There is none if they touch no request.
pub(super) fn of_requests(
    scope: &Scope,
    wording: &Wording,
    findings: &[&Finding],
) -> Option<String> {
    let frame = &scope.frame;
    let mut by_request: HashMap<u32, (Harm, Row)> = HashMap::new();
    for finding in findings {
        let Some(harm) = Harm::of(scope, finding) else {
            continue;
        };
        for sign in finding.signs() {
            if let Some(request) = frame.request(sign.row) {
                let worst = by_request.entry(request).or_insert((harm, sign.row));
                *worst = (harm, sign.row).max(*worst);
            }
        }
    }
    let mut harmed: Vec<(Harm, Row)> = by_request.into_values().collect();
    harmed.sort_unstable();
    let commonest = harmed
        .chunk_by(|a, b| a.0 == b.0)
        .max_by_key(|alike| alike.len())?;
    let (harm, first) = commonest[0];
    let rows: Vec<Row> = commonest.iter().map(|(_, row)| *row).collect();

    let has_stopped = findings.iter().all(|finding| finding.departure.has_stopped);
    let while_it_lasts = match rows[..] {
        [_, _, _, .., last] if has_stopped => first..=last,
        [_, _, _, _, ..] => first..=Row::MAX,
        // A few requests mark out no time of their own.
        _ => 0..=Row::MAX,
    };
    let run = &scope.run(frame.run(first)).rows;
    let meanwhile = run.iter().filter(|row| while_it_lasts.contains(*row));
    let requests: HashSet<u32> = meanwhile.filter_map(|row| frame.request(*row)).collect();
    let share = percent(rows.len() as f64 / requests.len() as f64);
    let verb = harm.verb(rows.len());
    let mut sentence = format!(
        "{} of {} ({share}) {verb}",
        rows.len(),
        crate::trace::text::counted(requests.len(), "request")
    );
    if let Some(operation) = worst_operation(scope, wording, &rows) {
        sentence += &operation;
    }
    Some(sentence)
}

/// An operation at any level, so that its failed spans are among its others.
fn operation_of(frame: &Frame, span: Row) -> (u32, u32) {
    let kind = frame.kinds()[frame.kind(span) as usize];
    (kind.role, kind.action)
}

/// The operation through which most of some events' requests came in, and how slow it is.
fn worst_operation(scope: &Scope, wording: &Wording, rows: &[Row]) -> Option<String> {
    let frame = &scope.frame;
    let gateways = gateways(scope, frame.run(rows[0]));
    let mut entries = Vec::new();
    for &row in rows {
        let takes_up = || {
            frame
                .enclosing_spans(row)
                .filter(|span| !frame.is_inner_span(*span))
        };
        let telling = takes_up().filter(|span| !gateways.contains(&operation_of(frame, *span)));
        entries.extend(telling.last().or(takes_up().last()));
    }
    entries.sort_unstable_by_key(|span| (operation_of(frame, *span), *span));
    let alike = entries.chunk_by(|a, b| operation_of(frame, *a) == operation_of(frame, *b));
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

/// The operations with which nearly all of a run's requests begin, if they go on to different ones.
fn gateways(scope: &Scope, run: u32) -> HashSet<(u32, u32)> {
    let frame = &scope.frame;
    let mut roots: HashMap<(u32, u32), usize> = HashMap::new();
    for &row in &scope.run(run).rows {
        if frame.duration(row).is_some()
            && frame.linked_from(row, crate::frame::Link::Parent).is_none()
        {
            *roots.entry(operation_of(frame, row)).or_default() += 1;
        }
    }
    let all: usize = roots.values().sum();
    roots.retain(|_, count| *count as f64 >= SHARE_OF_GATEWAY * all as f64);
    // An operation whose name has no letter, such as `/*`, is the same for all requests.
    roots.retain(|(_, action), _| {
        !frame.actions().name(*action).contains(char::is_alphabetic)
            || frame.actions().name(*action).starts_with("HTTP")
    });
    roots.into_keys().collect()
}

/// How long an operation takes in the reference, or else before some of its spans, which are in order.
fn usual_duration(scope: &Scope, spans: &[Row]) -> Option<f64> {
    let frame = &scope.frame;
    let operation = operation_of(frame, spans[0]);
    let alike = || (0..frame.row_count()).filter(|row| operation_of(frame, *row) == operation);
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

pub(super) fn median_duration(frame: &Frame, spans: impl Iterator<Item = Row>) -> Option<f64> {
    let durations = spans.filter_map(|span| frame.duration(span));
    median(durations.map(|nanos| millis(nanos) as f32))
}
