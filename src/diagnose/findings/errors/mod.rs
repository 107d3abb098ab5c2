//! Findings of errors and warnings. Those that the reference has too are no evidence. With no reference,
//! those count that set in after work without them, or that go on to the end.

mod unanswered;
mod workload;

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::occasions::{Occasions, UsualOccasions};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::{CHANCE, LIKELY, SHARE_OF_END};
use crate::frame::{Actor, Callee, Directory, Form, Frame, Row};
use crate::trace::Level;
use unanswered::add_unanswered_calls;
use workload::{Chances, TwoCounts, Workload};

/// An error is seldom if no more than this share of the usual occasions have it.
const MOST_SHARE_OF_SELDOM: f64 = 0.01;
/// Errors go on to the end if the calm after them is no longer than this many of the gaps between them.
const GAPS_IN_CALM: u32 = 3;

/// With nothing to compare with, the surprise of errors is the logarithm of their number, times this,
const WEIGHT_OF_ERRORS: f64 = 1.2;
/// or times this if they say that a callee cannot be reached,
const WEIGHT_OF_UNREACHABLE: f64 = 5.0;
/// or times this if they came with the start, when not everything is up yet, and have stopped.
const WEIGHT_OF_START_UP: f64 = 0.3;
/// An error after which its agent logs nothing more is this much more surprising.
const SURPRISE_OF_LAST_WORD: f64 = 4.0;
/// A warning says that the program could go on, and counts for this share of an error.
const SHARE_OF_WARNING: f64 = 0.5;

/// The errors that are one finding in each run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Trouble {
    kind: u32,
    callee: Option<Callee>,
    is_in_requests: bool,
}

/// An error, with the place of its occasion.
type PlacedError = (TwoCounts<u32>, Sign);

pub fn find(
    scope: &Scope,
    directory: &Directory,
    rows_by_kind: &[Vec<Row>],
) -> Result<Vec<Finding>> {
    let frame = &scope.frame;
    let is_error = |row: &Row| frame.level(*row) >= Some(Level::Warning) || scope.is_target(*row);
    let mut rows: Vec<Row> = (0..frame.row_count()).filter(is_error).collect();
    rows.retain(|row| scope.part(*row) != Part::LeftOut);
    let mut callees = directory.callees(&rows)?;
    add_unanswered_calls(frame, &rows, &mut callees);
    let workload = Workload::of(scope, &rows, rows_by_kind);

    let spans_by_role = spans_of_callees(frame, &callees);
    let mut by_trouble: BTreeMap<Trouble, BTreeMap<u32, Vec<PlacedError>>> = BTreeMap::new();
    for ((&row, callee), &place) in rows.iter().zip(callees).zip(&workload.places) {
        let trouble = Trouble {
            kind: frame.kind(row),
            callee,
            is_in_requests: frame.request(row).is_some(),
        };
        let by_run = by_trouble.entry(trouble).or_default();
        let sign = Sign { row, value: 0.0 };
        by_run
            .entry(frame.run(row))
            .or_default()
            .push((place, sign));
    }
    let judge = Judge {
        scope,
        workload: &workload,
        spans_by_role,
    };
    let mut findings = Vec::new();
    for (trouble, by_run) in by_trouble {
        findings.extend(judge.findings(trouble, by_run));
    }
    Ok(findings)
}

fn spans_of_callees(frame: &Frame, callees: &[Option<Callee>]) -> HashMap<u32, Vec<Row>> {
    let roles = callees.iter().flatten().filter_map(|callee| callee.role);
    let mut by_role: HashMap<u32, Vec<Row>> = roles.map(|role| (role, Vec::new())).collect();
    for row in (0..frame.row_count()).filter(|row| frame.form(*row) == Form::Span) {
        if let Some(spans) = by_role.get_mut(&frame.role(row)) {
            spans.push(row);
        }
    }
    by_role
}

struct Judge<'s> {
    scope: &'s Scope,

    workload: &'s Workload,
    /// The spans of each role that an error names, in order.
    spans_by_role: HashMap<u32, Vec<Row>>,
}

impl Judge<'_> {
    fn findings(&self, trouble: Trouble, by_run: BTreeMap<u32, Vec<PlacedError>>) -> Vec<Finding> {
        let chances = Chances {
            role: role_of_kind(&self.scope.frame, trouble.kind),
            is_in_requests: trouble.is_in_requests,
        };
        let mut usual = self.workload.usual.get(&chances).cloned();
        let mut incidents = Vec::new();
        for (run, errors) in by_run {
            let (_, last) = errors[errors.len() - 1];
            let count = self.workload.counts[&(chances, run)];
            let occasions_by = |way: fn(TwoCounts<u32>) -> u32| {
                let odd = errors.iter().map(|(place, sign)| (way(*place), *sign));
                Occasions::new(run, way(count), odd.collect())
            };
            let occasions = TwoCounts {
                by_seconds: occasions_by(|counted| counted.by_seconds),
                by_lines: occasions_by(|counted| counted.by_lines),
            };
            match &mut usual {
                Some(usual) if self.scope.run(run).part == Part::Reference => {
                    usual.by_seconds.add_odd(occasions.by_seconds.share());
                    usual.by_lines.add_odd(occasions.by_lines.share());
                }
                _ => incidents.push((occasions, last.row)),
            }
        }
        let mut findings = Vec::new();
        for (occasions, last) in incidents {
            let rise = rise(&occasions, usual.as_ref());
            let departure = match &usual {
                Some(usual) => {
                    self.against_reference(&occasions.by_seconds, rise, &usual.by_seconds, last)
                }
                None => Some(self.within_run(&occasions.by_seconds, rise, trouble, last)),
            };
            findings.extend(departure.map(|departure| self.finding(trouble, departure, last)));
        }
        findings
    }

    fn against_reference(
        &self,
        occasions: &Occasions,
        rise: Option<Departure>,
        usual: &UsualOccasions,
        last: Row,
    ) -> Option<Departure> {
        let is_new = usual.share.odd == 0;
        if let Some(rise) = rise
            && (is_new || rise.surprise >= CHANCE)
        {
            return Some(rise);
        }
        let mut departure = occasions.without_onset();
        // What the user calls a failure must be explained, however usual it is.
        if self.scope.is_target(last) {
            return Some(departure);
        }
        // An error that passing runs seldom have is no evidence, but may be where another began.
        departure.basis = Basis::Reference;
        departure.shares.usual = usual.share;
        departure.is_doubtful = true;
        (usual.share.ratio() <= MOST_SHARE_OF_SELDOM).then_some(departure)
    }

    fn within_run(
        &self,
        occasions: &Occasions,
        rise: Option<Departure>,
        trouble: Trouble,
        last: Row,
    ) -> Departure {
        let mut departure = occasions.without_onset();
        departure.has_stopped = !goes_on(occasions) || is_superseded(&self.scope.frame, last);
        let unanswering = trouble
            .callee
            .filter(|callee| callee.is_unreachable)
            .and_then(|callee| callee.role);
        departure.is_doubtful =
            unanswering.is_some_and(|role| self.answers_meanwhile(role, &departure));
        let weight = if departure.has_stopped && came_with_start(occasions) {
            WEIGHT_OF_START_UP
        } else if unanswering.is_some() && !departure.is_doubtful {
            WEIGHT_OF_UNREACHABLE
        } else {
            WEIGHT_OF_ERRORS
        };
        departure.surprise = weight * (departure.signs.len() as f64).ln_1p();
        match rise {
            Some(mut onset) if onset.surprise >= LIKELY => {
                onset.surprise = onset.surprise.max(departure.surprise);
                onset
            }
            _ => departure,
        }
    }

    /// Whether a role has more spans than there are errors, between the first and the last of them. Calls
    /// that fail now and then, while most get through, may be everyday.
    fn answers_meanwhile(&self, role: u32, errors: &Departure) -> bool {
        let Some(spans) = self.spans_by_role.get(&role) else {
            return false;
        };
        let first = errors.signs[0].row;
        let last = errors.signs[errors.signs.len() - 1].row;
        let answers = spans
            .partition_point(|span| *span <= last)
            .saturating_sub(spans.partition_point(|span| *span < first));
        answers > errors.signs.len()
    }

    fn finding(
        &self,
        Trouble { kind, callee, .. }: Trouble,
        mut departure: Departure,
        last: Row,
    ) -> Finding {
        let frame = &self.scope.frame;
        let is_warning = frame.level(last) == Some(Level::Warning) && !self.scope.is_target(last);
        let is_last_word = self.workload.last_rows[&Actor::of(frame, last)] == last
            && frame.enclosing_spans(last).next().is_none()
            && !is_warning
            && !is_superseded(&self.scope.frame, last)
            && (frame.time(last).is_none() || !self.scope.is_near_end(last));
        if is_last_word {
            departure.surprise += SURPRISE_OF_LAST_WORD;
        }
        let is_unreachable = callee.is_some_and(|callee| callee.is_unreachable);
        if is_warning && !is_unreachable {
            departure.surprise *= SHARE_OF_WARNING;
        }
        let owner = frame.role(last);
        Finding {
            evidence: Evidence::Error {
                kind,
                callee,
                is_last_word,
            },
            owner,
            suspect: callee.and_then(|callee| callee.role).unwrap_or(owner),
            departure,
        }
    }
}

/// The stretch in which errors stand out, as far as both ways of counting show it.
fn rise(
    occasions: &TwoCounts<Occasions>,
    usual: Option<&TwoCounts<UsualOccasions>>,
) -> Option<Departure> {
    let mut rise = occasions
        .by_seconds
        .departure(usual.map(|usual| &usual.by_seconds))?;
    let by_lines = occasions
        .by_lines
        .departure(usual.map(|usual| &usual.by_lines))?;
    rise.surprise = rise.surprise.min(by_lines.surprise);
    Some(rise)
}

fn came_with_start(occasions: &Occasions) -> bool {
    f64::from(occasions.odd_places()[0]) <= 1.0 + SHARE_OF_END * f64::from(occasions.share().all)
}

fn goes_on(occasions: &Occasions) -> bool {
    let places = occasions.odd_places();
    let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
    let count = occasions.share().all;
    let calm = count - 1 - places[places.len() - 1];
    calm <= GAPS_IN_CALM * gaps.max().unwrap_or(0)
        || f64::from(calm) <= SHARE_OF_END * f64::from(count)
}

/// Whether an agent has gone on in a newer file since an event. The two files' times may not show that,
/// since they are often on different clocks.
fn is_superseded(frame: &Frame, row: Row) -> bool {
    let newer = frame.newer_file(row);
    newer.is_some_and(|newer| newer.agent_if_empty.is_none())
}
