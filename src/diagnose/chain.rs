//! The chain of events from a cause to what users saw.

use super::explanation::{Explanation, Sighted, context_of};
use super::findings::{Evidence, Finding};
use super::ranking::{Case, is_error};
use super::scope::Scope;
use super::thresholds::SHARE_OF_FAULT;
use super::wording::Wording;
use crate::frame::{Frame, Row};

/// and an effect with this share is more than a stray one.
const SHARE_WORTH_SEEING: f64 = 0.125;
/// A longer chain loses its middle.
const MOST_LINKS: usize = 8;

/// One event of a chain.
pub(super) struct ChainLink {
    pub row: Row,
    /// Its part in the story, if it has a special one.
    pub remark: String,
}

/// How likely it is that users saw a finding. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Visibility {
    is_target: bool,
    is_of_fault: bool,
    is_event: bool,
    is_more_than_stray: bool,
    is_error: bool,
    is_elsewhere: bool,
    steps_from_root: usize,
}

/// The finding of a case that users saw: a failure, or else the effect that is furthest from the cause.
pub(super) fn outermost(scope: &Scope, explanation: &Explanation, case: &Case) -> usize {
    let findings = &explanation.findings;
    let most_surprise = findings[case.findings[0]].surprise();
    // Beside a role's fault, it has its everyday troubles.
    let is_of_fault = |place: usize| {
        let mut path = explanation.path_to_root(place);
        path.any(|cause| findings[cause].surprise() >= SHARE_OF_FAULT * most_surprise)
    };
    let visibility = |place: &usize| {
        let finding = &findings[*place];
        Visibility {
            is_target: finding.signs().iter().any(|sign| scope.is_target(sign.row)),
            is_of_fault: is_of_fault(*place),
            is_event: !matches!(finding.evidence, Evidence::Number { .. }),
            is_more_than_stray: finding.surprise() >= SHARE_WORTH_SEEING * most_surprise,
            is_error: is_error(scope, finding),
            is_elsewhere: finding.owner != case.role,
            steps_from_root: explanation.path_to_root(*place).count(),
        }
    };
    // Of equals the last is taken, which in this order is the most surprising.
    let least_surprising_first = case.findings.iter().copied().rev();
    least_surprising_first
        .max_by_key(visibility)
        .unwrap_or(case.findings[0])
}

/// One sign of each finding from an effect back to its root, each leading to the one before it if any does.
pub(super) fn signs_back_from(explanation: &Explanation, effect: usize) -> Vec<Sighted> {
    let findings = &explanation.findings;
    let mut best: Vec<Sighted> = Vec::new();
    for sign in findings[effect].sample() {
        let mut path = vec![Sighted {
            finding: effect,
            sign,
        }];
        while let Some(&last) = path.last()
            && let Some(cause) = explanation.explained_by[last.finding]
            && let Some(sighted) = leading_sign(explanation, last, cause)
        {
            path.push(sighted);
        }
        if path.len() > best.len() {
            best = path;
        }
    }
    let reached = best.last().map_or(effect, |last| last.finding);
    for finding in explanation.path_to_root(reached).skip(1) {
        if let Some(&sign) = findings[finding].signs().first() {
            best.push(Sighted { finding, sign });
        }
    }
    best
}

fn leading_sign(explanation: &Explanation, effect: Sighted, cause: usize) -> Option<Sighted> {
    let mut leading = explanation.leading_to(effect).into_iter();
    leading.find(|sighted| sighted.finding == cause)
}

/// The chain through some signs, which go from an effect back to its cause. It starts at the cause.
pub(super) fn through(
    scope: &Scope,
    wording: &Wording,
    findings: &[Finding],
    signs: &[Sighted],
) -> Vec<ChainLink> {
    let frame = &scope.frame;
    let (Some(effect), Some(cause)) = (signs.first(), signs.last()) else {
        return Vec::new();
    };
    let mut links = Vec::new();
    for sighted in signs.iter().rev() {
        links.push(ChainLink {
            row: sighted.sign.row,
            remark: remark(scope, wording, &findings[sighted.finding], sighted == cause),
        });
    }
    let is_in_spans = frame.enclosing_spans(effect.sign.row).next().is_some();
    let is_one_request = frame.request(cause.sign.row) == frame.request(effect.sign.row);
    let between = match (is_in_spans, is_one_request) {
        (true, true) => [
            callers(frame, cause.sign.row),
            callers(frame, effect.sign.row),
        ]
        .concat(),
        (true, false) => callers(frame, effect.sign.row),
        (false, _) => dealings(frame, cause.sign.row, effect.sign.row),
    };
    for row in between {
        links.push(ChainLink {
            row,
            remark: String::new(),
        });
    }
    let mut seen = hashbrown::HashSet::new();
    links.retain(|link| seen.insert(link.row));
    if is_in_spans && is_one_request {
        // The cause stays first, and the rest go outwards.
        links[1..].sort_by_key(|link| std::cmp::Reverse(frame.enclosing_spans(link.row).count()));
    } else if !is_in_spans {
        links.sort_by_key(|link| link.row);
    }
    if links.len() > MOST_LINKS {
        links.drain(MOST_LINKS / 2..links.len() - MOST_LINKS / 2);
    }
    links
}

fn remark(scope: &Scope, wording: &Wording, finding: &Finding, is_cause: bool) -> String {
    match finding.evidence {
        Evidence::MissingStep { kind, .. } => format!("without {}", wording.action(kind)),
        Evidence::MissingSuccessor { kind, .. } => format!("no {} follows", wording.action(kind)),
        Evidence::OwnTime { .. } | Evidence::ReportedTime { .. } => "slow".to_owned(),
        Evidence::Wait { .. } => "slow to reach".to_owned(),
        Evidence::Delay { .. } => "late".to_owned(),
        Evidence::Loop { .. } => "again and again".to_owned(),
        Evidence::Silence => "last heard".to_owned(),
        Evidence::CrashLoop => "crash".to_owned(),
        Evidence::Absence => "in the reference".to_owned(),
        _ if is_cause && finding.suspect == finding.owner => "suspect".to_owned(),
        _ if is_error(scope, finding) => "failure".to_owned(),
        _ => String::new(),
    }
}

/// The span with which each agent took up the request on its way to an event, from the innermost outwards.
fn callers(frame: &Frame, row: Row) -> Vec<Row> {
    let spans = frame.enclosing_spans(row);
    spans.filter(|span| !frame.is_inner_span(*span)).collect()
}

/// The last word of each of two events' agents that names the other, or else the step before the cause.
fn dealings(frame: &Frame, cause: Row, effect: Row) -> Vec<Row> {
    let last_word_to = |own: Row, other: Row| {
        let names_other = |row: &Row| {
            let mut named = frame.mentions().agents_of(*row).iter();
            named.any(|mention| mention.value == frame.agent(other))
        };
        context_of(frame, own).find(names_other)
    };
    let mut rows = Vec::new();
    rows.extend(last_word_to(cause, effect));
    rows.extend(last_word_to(effect, cause));
    if rows.is_empty() {
        let before = frame.predecessor(cause);
        rows.extend(before.filter(|_| frame.request(cause).is_some()));
    }
    rows
}
