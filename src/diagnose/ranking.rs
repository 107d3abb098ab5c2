//! The suspects of one incident, ranked by how much they explain, and how sure each is.

use std::collections::BTreeMap;
use std::fmt;

use super::explanation::Explanation;
use super::findings::{Evidence, Finding, Grounds};
use super::scope::{Authority, Scope};
use super::score::score;
use super::thresholds::{CHANCE, LIKELY, MOMENT, SLIGHT, STRONG};
use crate::frame::Row;
use crate::trace::Level;

/// The most suspects that are named for an incident.
const MOST_SUSPECTS: usize = 10;
/// A suspect is beyond doubt only with this many times the score of a rival that could as well be the cause.
const LEAD_OVER_RIVAL: f64 = 1.5;
/// Beside a fault, a suspect with less than this share of its score is most likely a side effect.
const SHARE_OF_SIDE_EFFECT: f64 = 0.25;
/// But with this score it is a fault of its own, however large the other is.
const SCORE_OF_OWN_FAULT: f64 = 2.0 * STRONG;

/// How sure a cause is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// It is the best lead, but may be chance or an everyday matter.
    Weak,
    /// Something is wrong with it, but there is little to go by, or there is a close rival.
    Likely,
    /// Much speaks for it, and nothing else explains as much.
    Strong,
}

impl fmt::Display for Confidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Weak => "weak",
            Self::Likely => "likely",
            Self::Strong => "strong",
        })
    }
}

/// A role, with all that speaks against it.
pub(super) struct Case {
    pub role: u32,
    /// The places of its roots and of all that they explain, the most surprising first.
    pub findings: Vec<usize>,
    pub score: f64,
    pub confidence: Confidence,
    standing: Standing,
}

impl Case {
    /// Whether it has more than the failure itself.
    fn leads_to_failure(&self) -> bool {
        self.standing == Standing::ExplainsFailure && self.findings.len() > 1
    }
}

/// How a case bears on the failure that the user asks about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// It began only after the failure, or is no more than chance.
    Faint,
    /// Nothing links it to a failure.
    Unlinked,
    /// It explains an event that the user has called a failure, or an error in a run that has failed.
    ExplainsFailure,
}

pub(super) fn rank(scope: &Scope, explanation: &Explanation) -> Vec<Case> {
    let findings = &explanation.findings;
    let mut by_role: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for place in 0..findings.len() {
        let root = &findings[explanation.root_of(place)];
        by_role.entry(root.suspect).or_default().push(place);
    }
    let failure = failure_in_labelled_run(scope, findings);
    let mut cases = Vec::new();
    for (role, mut places) in by_role {
        places.sort_by(|a, b| findings[*b].surprise().total_cmp(&findings[*a].surprise()));
        let of_role: Vec<&Finding> = places.iter().map(|place| &findings[*place]).collect();
        let score = score(&scope.frame, explanation, &places);
        let mut case = Case {
            role,
            score,
            findings: places,
            confidence: Confidence::Weak,
            standing: standing(scope, &of_role, score, failure),
        };
        // A case that leads to a known failure is not one of thousands that chance has tried.
        if case.leads_to_failure() {
            case.score += CHANCE;
        }
        if case.standing > Standing::Faint || of_role.iter().any(|finding| is_lead(scope, finding))
        {
            cases.push(case);
        }
    }
    cases.sort_by(|a, b| {
        b.standing
            .cmp(&a.standing)
            .then(b.score.total_cmp(&a.score))
    });
    for place in 0..cases.len() {
        cases[place].confidence = confidence(scope, explanation, &cases, place);
    }
    cases.truncate(MOST_SUSPECTS);
    cases
}

/// Whether a finding is worth naming even if chance could explain it: a new error always, and in a run
/// that is known to have failed anything more than slight, but for one slow moment.
fn is_lead(scope: &Scope, finding: &Finding) -> bool {
    if is_error(scope, finding) && finding.departure.shares.usual.odd == 0 {
        return true;
    }
    let is_stray = matches!(finding.evidence, Evidence::Number { .. })
        || (finding.is_slowness() && finding.signs().len() == 1);
    scope.authority == Authority::User && finding.surprise() >= SLIGHT && !is_stray
}

/// Whether a finding is of errors or failures, and not of mere warnings.
pub(super) fn is_error(scope: &Scope, finding: &Finding) -> bool {
    let is_severe = |row| scope.frame.level(row) >= Some(Level::Error) || scope.is_target(row);
    matches!(finding.evidence, Evidence::Error { .. }) && finding.first_row().is_some_and(is_severe)
}

/// The error that stands for the failure where labels say that a run failed: its first that is not an
/// everyday one, or else the one with which it failed.
fn failure_in_labelled_run(scope: &Scope, findings: &[Finding]) -> Option<Row> {
    if scope.authority == Authority::Default || !scope.targets.is_empty() {
        return None;
    }
    let errors = || findings.iter().filter(|finding| is_error(scope, finding));
    // A warning may be the first sign too, if it is more than chance.
    let is_rare = |finding: &&Finding| {
        let least = if is_error(scope, finding) {
            SLIGHT
        } else {
            CHANCE
        };
        matches!(finding.evidence, Evidence::Error { .. }) && finding.surprise() >= least
    };
    let rare = findings.iter().filter(is_rare);
    let is_at_failure = |row: &Row| {
        let failed_at = scope.run(scope.frame.run(*row)).failed_at;
        let times = failed_at.zip(scope.frame.time(*row));
        times.is_some_and(|(failed_at, time)| (0..MOMENT).contains(&failed_at.saturating_sub(time)))
    };
    let all_rows = errors().flat_map(Finding::signs).map(|sign| sign.row);
    rare.filter_map(Finding::first_row)
        .min()
        .or(all_rows.filter(is_at_failure).min())
}

fn standing(scope: &Scope, findings: &[&Finding], score: f64, failure: Option<Row>) -> Standing {
    let failed_at = scope.run(findings[0].departure.run).failed_at;
    let is_later = |finding: &Finding| {
        let onset = finding.first_row().and_then(|row| scope.frame.time(row));
        // An absent role has only events of the reference.
        failed_at.is_some() && onset > failed_at && finding.evidence != Evidence::Absence
    };
    let is_failure = |finding: &Finding| {
        let is_failure = |row: Row| Some(row) == failure || scope.is_target(row);
        finding.signs().iter().any(|sign| is_failure(sign.row))
    };
    if findings.iter().any(|finding| is_failure(finding)) {
        Standing::ExplainsFailure
    } else if findings.iter().all(|finding| is_later(finding)) || score < CHANCE {
        Standing::Faint
    } else {
        Standing::Unlinked
    }
}

fn confidence(
    scope: &Scope,
    explanation: &Explanation,
    cases: &[Case],
    place: usize,
) -> Confidence {
    let findings = &explanation.findings;
    let case = &cases[place];
    let first = &cases[0];
    let is_side_effect = case.standing < first.standing
        || case.score < (SHARE_OF_SIDE_EFFECT * first.score).min(SCORE_OF_OWN_FAULT);
    let grounds = grounds_of(findings, case);
    if case.score < LIKELY || is_side_effect || grounds == Grounds::Everyday {
        return Confidence::Weak;
    }
    // Two faults that each departed from what is usual may both be real. Where nothing shows what is
    // usual, a rival leaves it open which one is the incident.
    let is_rival = |other: &Case| {
        grounds != Grounds::Compared
            && other.role != case.role
            && other.standing >= case.standing
            && LEAD_OVER_RIVAL * other.score > case.score
    };
    if case.score < STRONG
        || may_lie_elsewhere(scope, explanation, case)
        || cases.iter().any(is_rival)
    {
        Confidence::Likely
    } else {
        Confidence::Strong
    }
}

/// Whether the trace shows only one side of the calls in which a case's trouble lies.
fn may_lie_elsewhere(scope: &Scope, explanation: &Explanation, case: &Case) -> bool {
    let has_no_events = case.role as usize >= scope.frame.roles().count();
    let root = &explanation.findings[explanation.root_of(case.findings[0])];
    match root.evidence {
        _ if has_no_events => true,
        Evidence::Error { .. } => root.is_unanswered() && root.owner == case.role,
        Evidence::OwnTime { kind } => explanation.relations.has_untimed_calls(kind),
        _ => false,
    }
}

/// The best grounds of any of a case's findings that is more than slight.
fn grounds_of(findings: &[Finding], case: &Case) -> Grounds {
    let own = case.findings.iter().map(|place| &findings[*place]);
    let telling = own.filter(|finding| finding.surprise() >= SLIGHT);
    let grounds = telling
        .map(Finding::grounds)
        .max()
        .unwrap_or(Grounds::Everyday);
    if case.leads_to_failure() {
        grounds.max(Grounds::Plain)
    } else {
        grounds
    }
}
