//! Findings of errors and warnings. Those that the reference has too are no evidence. With no reference,
//! those count that set in after work without them, or that go on to the end.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::occasions::{Occasions, Places, Usual};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::frame::{Actor, Callee, Directory, Form, Frame, Link, Row};
use crate::trace::Level;
use crate::trace::time::SECOND;

/// A line of a kind that occurs fewer times than this belongs to a start, and is not an agent's work.
const LEAST_EVENTS_OF_WORK: usize = 3;
/// An error that the reference has too counts only if its rise is this surprising.
const LEAST_SURPRISE_OF_RISE: f64 = 6.0;
/// An error is seldom if no more than this share of the usual occasions have it.
const MOST_SHARE_OF_SELDOM: f64 = 0.01;
/// With no reference, an error has an onset only if that is this surprising. Work comes in phases, and
/// an everyday error seems to set in with the phase that has it.
const LEAST_SURPRISE_OF_ONSET: f64 = 10.0;
/// Errors go on to the end if the calm after them is no longer than this many of the gaps between them,
const GAPS_IN_CALM: u32 = 3;
/// or than this share of their role's work.
const SHARE_OF_CALM: f64 = 0.1;

/// With nothing to compare with, the surprise of errors is the logarithm of their number, times this,
const WEIGHT_OF_ERRORS: f64 = 1.5;
/// or times this if they say that a callee cannot be reached.
const WEIGHT_OF_UNREACHABLE: f64 = 5.0;
/// They count for this share if they have stopped,
const SHARE_OF_STOPPED: f64 = 0.5;
/// and for this share if they came with the start, when not everything is up yet, and have stopped.
const SHARE_OF_START_UP: f64 = 0.1;
/// An error after which its agent logs nothing more is this much more surprising.
const SURPRISE_OF_LAST_WORD: f64 = 3.0;
/// A warning says that the program could go on, and counts for this share of an error.
const SHARE_OF_WARNING: f64 = 0.5;

/// The errors that are one finding in each run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Trouble {
    kind: u32,
    callee: Option<Callee>,
}

/// One role in one run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RoleInRun {
    run: u32,
    role: u32,
}

/// A role's occasions in one run, so far. Outside requests, an occasion is a second in which it logs.
#[derive(Default)]
struct Work {
    places: Places,
    last_second: Option<i64>,
    place_of_second: u32,
}

impl Work {
    fn place(&mut self, frame: &Frame, row: Row) -> u32 {
        if frame.request(row).is_some() {
            return self.places.place(frame.request(row));
        }
        let second = frame.time(row).map(|time| time.div_euclid(SECOND));
        if second.is_none() || second != self.last_second {
            self.last_second = second;
            self.place_of_second = self.places.place(None);
        }
        self.place_of_second
    }
}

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

    let mut by_trouble: BTreeMap<Trouble, BTreeMap<u32, Vec<(u32, Sign)>>> = BTreeMap::new();
    for ((&row, callee), &place) in rows.iter().zip(callees).zip(&workload.places) {
        let kind = frame.kind(row);
        let by_run = by_trouble.entry(Trouble { kind, callee }).or_default();
        let sign = Sign { row, value: 0.0 };
        by_run
            .entry(frame.run(row))
            .or_default()
            .push((place, sign));
    }
    let judge = Judge {
        scope,
        workload: &workload,
    };
    let mut findings = Vec::new();
    for (trouble, by_run) in by_trouble {
        findings.extend(judge.findings(trouble, by_run));
    }
    Ok(findings)
}

/// A failed span that usually holds the span of one other role, and this time holds none, is a call that
/// did not reach that role. `rows` are in order.
fn add_unanswered_calls(frame: &Frame, rows: &[Row], callees: &mut [Option<Callee>]) {
    let operation_of = |span: Row| {
        (
            frame.role(span),
            frame.kinds()[frame.kind(span) as usize].action,
        )
    };
    let mut answered = HashSet::new();
    let mut roles_in_operation: HashMap<(u32, u32), HashSet<u32>> = HashMap::new();
    let failed_calls = rows.iter().filter(|row| frame.is_inner_span(**row));
    roles_in_operation.extend(failed_calls.map(|row| (operation_of(*row), HashSet::new())));
    if roles_in_operation.is_empty() {
        return;
    }
    for row in (0..frame.row_count()).filter(|row| frame.form(*row) == Form::Span) {
        if let Some(parent) = frame.linked_from(row, Link::Parent)
            && let Some(roles) = roles_in_operation.get_mut(&operation_of(parent))
        {
            roles.insert(frame.role(row));
            if rows.binary_search(&parent).is_ok() {
                answered.insert(parent);
            }
        }
    }
    for (&row, callee) in rows.iter().zip(callees) {
        if !frame.is_inner_span(row) || answered.contains(&row) {
            continue;
        }
        let roles = &roles_in_operation[&operation_of(row)];
        let only_role = roles.iter().next().filter(|_| roles.len() == 1).copied();
        let role = callee.and_then(|named| named.role).or(only_role);
        if let Some(role) = role.filter(|role| roles.contains(role) && *role != frame.role(row)) {
            *callee = Some(Callee {
                role: Some(role),
                is_unreachable: true,
            });
        }
    }
}

/// The occasions on which the roles that have errors could have had one.
struct Workload {
    /// For each error, the place of its occasion.
    places: Vec<u32>,
    counts: HashMap<RoleInRun, u32>,
    /// By role, its occasions in the reference.
    usual: HashMap<u32, Usual>,
    last_rows: HashMap<Actor, Row>,
}

impl Workload {
    fn of(scope: &Scope, errors: &[Row], rows_by_kind: &[Vec<Row>]) -> Self {
        let frame = &scope.frame;
        let mut has_errors = vec![false; frame.roles().count()];
        for &row in errors {
            has_errors[frame.role(row) as usize] = true;
        }
        let mut works: HashMap<RoleInRun, Work> = HashMap::new();
        let mut places = Vec::with_capacity(errors.len());
        let mut last_rows = HashMap::new();
        for row in 0..frame.row_count() {
            let is_error = errors.get(places.len()) == Some(&row);
            let role = frame.role(row);
            if !has_errors[role as usize] || (!is_error && frame.form(row) == Form::Metric) {
                continue;
            }
            last_rows.insert(Actor::of(frame, row), row);
            let is_work = rows_by_kind[frame.kind(row) as usize].len() >= LEAST_EVENTS_OF_WORK;
            if is_error || is_work || scope.part(row) == Part::Reference {
                let run = frame.run(row);
                let work = works.entry(RoleInRun { run, role }).or_default();
                let place = work.place(frame, row);
                if is_error {
                    places.push(place);
                }
            }
        }
        let mut counts = HashMap::new();
        let mut usual: HashMap<u32, Usual> = HashMap::new();
        for (key, work) in works {
            counts.insert(key, work.places.count);
            if scope.run(key.run).part == Part::Reference {
                usual
                    .entry(key.role)
                    .or_default()
                    .add_run(work.places.count);
            }
        }
        Self {
            places,
            counts,
            usual,
            last_rows,
        }
    }
}

struct Judge<'s> {
    scope: &'s Scope,

    workload: &'s Workload,
}

impl Judge<'_> {
    fn findings(&self, trouble: Trouble, by_run: BTreeMap<u32, Vec<(u32, Sign)>>) -> Vec<Finding> {
        let role = role_of_kind(&self.scope.frame, trouble.kind);
        let mut usual = self.workload.usual.get(&role).cloned();
        let mut incidents = Vec::new();
        for (run, errors) in by_run {
            let (_, last) = errors[errors.len() - 1];
            let count = self.workload.counts[&RoleInRun { run, role }];
            let occasions = Occasions::new(run, count, errors);
            match &mut usual {
                Some(usual) if self.scope.run(run).part == Part::Reference => {
                    usual.add_odd(occasions.share());
                }
                _ => incidents.push((occasions, last.row)),
            }
        }
        let mut findings = Vec::new();
        for (occasions, last) in incidents {
            let departure = match &usual {
                Some(usual) => self.against_reference(&occasions, usual, last),
                None => Some(self.within_run(&occasions, trouble, last)),
            };
            findings.extend(departure.map(|departure| self.finding(trouble, departure, last)));
        }
        findings
    }

    fn against_reference(
        &self,
        occasions: &Occasions,
        usual: &Usual,
        last: Row,
    ) -> Option<Departure> {
        let departure = occasions.departure(Some(usual));
        let is_new = usual.share.odd == 0;
        let counts = |found: &Departure| is_new || found.surprise >= LEAST_SURPRISE_OF_RISE;
        match departure.filter(counts) {
            // What the user calls a failure must be explained, however usual it is.
            None if self.scope.is_target(last) => Some(occasions.without_onset()),
            // An error that passing runs seldom have is no evidence, but may be where another began.
            None if usual.share.ratio() <= MOST_SHARE_OF_SELDOM => {
                let mut departure = occasions.without_onset();
                departure.basis = Basis::Reference;
                departure.shares.usual = usual.share;
                departure.is_doubtful = true;
                Some(departure)
            }
            departure => departure,
        }
    }

    fn within_run(&self, occasions: &Occasions, trouble: Trouble, last: Row) -> Departure {
        let mut departure = occasions.without_onset();
        departure.has_stopped = !goes_on(occasions) || is_superseded(&self.scope.frame, last);
        let unreachable = trouble
            .callee
            .filter(|callee| callee.is_unreachable)
            .and_then(|callee| callee.role);
        departure.is_doubtful =
            unreachable.is_some_and(|role| self.answers_meanwhile(role, &departure));
        let is_unreachable = unreachable.is_some() && !departure.is_doubtful;
        let mut weight = if is_unreachable {
            WEIGHT_OF_UNREACHABLE
        } else {
            WEIGHT_OF_ERRORS
        };
        if departure.has_stopped {
            let is_from_start = f64::from(occasions.odd_places()[0])
                <= 1.0 + SHARE_OF_CALM * f64::from(occasions.share().all);
            weight *= if is_from_start {
                SHARE_OF_START_UP
            } else {
                SHARE_OF_STOPPED
            };
        }
        departure.surprise = weight * (departure.signs.len() as f64).ln_1p();
        match occasions.departure(None) {
            Some(mut onset) if onset.surprise >= LEAST_SURPRISE_OF_ONSET => {
                onset.surprise = onset.surprise.max(departure.surprise);
                onset
            }
            _ => departure,
        }
    }

    /// Whether a role has more spans than there are errors, between the first and the last of them. Calls
    /// that fail now and then, while most get through, may be everyday.
    fn answers_meanwhile(&self, role: u32, errors: &Departure) -> bool {
        let frame = &self.scope.frame;
        let meanwhile = errors.signs[0].row..=errors.signs[errors.signs.len() - 1].row;
        let rows = &self.scope.run(errors.run).rows;
        let from_first = &rows[rows.partition_point(|row| row < meanwhile.start())..];
        let is_answer = |row: &&Row| frame.role(**row) == role && frame.form(**row) == Form::Span;
        let mut answers = from_first
            .iter()
            .take_while(|row| meanwhile.contains(row))
            .filter(is_answer);
        answers.nth(errors.signs.len()).is_some()
    }

    fn finding(
        &self,
        Trouble { kind, callee }: Trouble,
        mut departure: Departure,
        last: Row,
    ) -> Finding {
        let frame = &self.scope.frame;
        let is_warning = frame.level(last) == Some(Level::Warning) && !self.scope.is_target(last);
        let is_last_word = self.workload.last_rows[&Actor::of(frame, last)] == last
            && frame.form(last) == Form::Line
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

fn goes_on(occasions: &Occasions) -> bool {
    let places = occasions.odd_places();
    let gaps = places.windows(2).map(|pair| pair[1] - pair[0]);
    let count = occasions.share().all;
    let calm = count - 1 - places[places.len() - 1];
    calm <= GAPS_IN_CALM * gaps.max().unwrap_or(0)
        || f64::from(calm) <= SHARE_OF_CALM * f64::from(count)
}

/// Whether an agent has gone on in a newer file since an event. The two files' times may not show that,
/// since they are often on different clocks.
fn is_superseded(frame: &Frame, row: Row) -> bool {
    let newer = frame.newer_file(row);
    newer.is_some_and(|newer| newer.agent_if_empty.is_none())
}
