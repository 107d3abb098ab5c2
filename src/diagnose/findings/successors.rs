//! Findings of events, outside spans, that their usual successor does not follow: an agent's next step,
//! or another agent's answer. Whoever should have logged the successor is to blame.

use std::collections::BTreeMap;
use std::iter::successors;

use hashbrown::{HashMap, HashSet};

use super::readings::{Harm, Norm, excursions};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind, spread};
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::FEW;
use crate::frame::{FLOOR_OF_DELAY, Form, Frame, Link, Row};
use crate::trace;
use crate::trace::time::millis;

/// A successor is looked for if it directly follows this share of a kind's events in the reference,
const LEAST_SHARE_IN_REFERENCE: f64 = 0.7;
/// or with no reference this share, since the fault may have lasted for most of the run.
const LEAST_SHARE_IN_INCIDENT: f64 = 0.3;
/// A successor is usual if it fails to follow on no more than this share of the usual occasions. Lines
/// are linked less surely than spans, so this is stricter than for a step.
const MOST_USUAL_LACK: f64 = 0.1;

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Vec<Finding> {
    let frame = &scope.frame;
    let ends = ends_of_runs(scope);
    let count_usual = |rows: &Vec<Row>| {
        rows.iter()
            .filter(|row| scope.part(**row) == Part::Reference)
            .count()
    };
    let usual_counts: Vec<usize> = rows_by_kind.iter().map(count_usual).collect();
    let mut findings = Vec::new();
    for (kind, rows) in (0..).zip(rows_by_kind) {
        let is_trouble = frame.kinds()[kind as usize].level >= Some(trace::Level::Warning);
        if is_trouble || frame.form_of_kind(kind) != Form::Line {
            continue;
        }
        let befores = usual_predecessors(scope, rows, rows_by_kind, &usual_counts);
        if befores.is_empty() {
            continue;
        }
        let requests = rows.iter().filter_map(|row| frame.request(*row)).collect();
        for (before, successions) in successions_by_kind(frame, &befores, rows) {
            if !are_within_jobs(frame, &successions) {
                continue;
            }
            let anchors = &rows_by_kind[before as usize];
            let habit = Habit::of(scope, &successions, &requests);
            let evidence = Evidence::MissingSuccessor { before, kind };
            for departure in habit.departures(anchors, &ends) {
                findings.push(Finding {
                    evidence,
                    owner: role_of_kind(frame, before),
                    suspect: role_of_kind(frame, kind),
                    departure,
                });
            }
        }
    }
    findings
}

/// By run, the time of its last event.
fn ends_of_runs(scope: &Scope) -> Vec<Option<i64>> {
    let last_time = |rows: &[Row]| rows.iter().rev().find_map(|row| scope.frame.time(*row));
    scope.runs.iter().map(|run| last_time(&run.rows)).collect()
}

/// The kinds that some events of one kind often follow. `usual_counts` has how many events of each kind the
/// reference has.
fn usual_predecessors(
    scope: &Scope,
    rows: &[Row],
    rows_by_kind: &[Vec<Row>],
    usual_counts: &[usize],
) -> Vec<u32> {
    let frame = &scope.frame;
    let mut counts: HashMap<u32, usize> = HashMap::new();
    let has_reference = rows.iter().any(|row| scope.part(*row) == Part::Reference);
    let is_counted = |row: &&Row| !has_reference || scope.part(**row) == Part::Reference;
    for &row in rows.iter().filter(is_counted) {
        for link in [Link::Step, Link::Message] {
            if let Some(before) = frame.linked_from(row, link)
                && frame.kind(before) != frame.kind(row)
                && frame.form(before) == Form::Line
            {
                *counts.entry(frame.kind(before)).or_default() += 1;
            }
        }
    }
    let mut kinds = Vec::new();
    for (before, count) in counts {
        if count < FEW {
            continue;
        }
        let least_share = if has_reference {
            LEAST_SHARE_IN_REFERENCE
        } else {
            LEAST_SHARE_IN_INCIDENT
        };
        let chances = if has_reference {
            usual_counts[before as usize]
        } else {
            rows_by_kind[before as usize].len()
        };
        if count as f64 >= least_share * chances as f64 {
            kinds.push(before);
        }
    }
    kinds.sort_unstable();
    kinds
}

/// One kind of event that usually follows another.
struct Habit<'s> {
    scope: &'s Scope,
    /// The events that it follows, in order.
    followed: Vec<Row>,
    /// The requests that have it. Clocks and concurrency may put it anywhere in them.
    requests: &'s HashSet<u32>,
    /// How many milliseconds later it usually comes, if the events have times.
    delay: Option<Norm>,
}

impl<'s> Habit<'s> {
    fn of(scope: &'s Scope, successions: &[Succession], requests: &'s HashSet<u32>) -> Self {
        let frame = &scope.frame;
        let mut followed = Vec::new();
        let mut all_delays = Vec::new();
        let mut usual_delays = Vec::new();
        for &Succession { anchor, row } in successions {
            followed.push(anchor);
            if let Some(nanos) = frame.nanos_between(anchor, row) {
                let delay = millis(nanos) as f32;
                match scope.part(row) {
                    Part::Reference => usual_delays.push(delay),
                    _ => all_delays.push(delay),
                }
            }
        }
        followed.sort_unstable();
        let delays = if usual_delays.is_empty() {
            all_delays
        } else {
            usual_delays
        };
        let harm = Harm::Rise {
            floor: FLOOR_OF_DELAY,
        };
        let delay = if delays.is_empty() {
            None
        } else {
            Some(Norm::of(delays, harm))
        };
        Self {
            scope,
            followed,
            requests,
            delay,
        }
    }

    /// `anchors` are the events that it should follow.
    fn departures(&self, anchors: &[Row], ends: &[Option<i64>]) -> Vec<Departure> {
        let frame = &self.scope.frame;
        // Outside a request, a delay that varies widely is the wait for the next job, which need not come.
        let is_idling = self.delay.is_some_and(|delay| !delay.is_steady());
        if is_idling && frame.request(anchors[0]).is_none() {
            return Vec::new();
        }
        let mut readings = Vec::new();
        for &row in anchors {
            let is_in_request = frame
                .request(row)
                .is_some_and(|request| self.requests.contains(&request));
            if is_in_request || self.followed.binary_search(&row).is_ok() {
                readings.push(Sign { row, value: 1.0 });
            } else if self.is_overdue(row, ends[frame.run(row) as usize]) {
                readings.push(Sign { row, value: 0.0 });
            }
        }
        let mut departures = Vec::new();
        for excursion in excursions(self.scope, &readings, Harm::Lack) {
            let mut departure = excursion.departure;
            let lack = match departure.basis {
                Basis::Reference | Basis::Before => departure.shares.usual,
                Basis::Nothing => departure.shares.found,
            };
            if lack.ratio() <= MOST_USUAL_LACK && lack.all as usize >= FEW {
                departure.values.usual = self.delay.map_or(0.0, |delay| delay.median);
                departure.doubt_loose_lines(frame);
                departures.push(departure);
            }
        }
        departures
    }

    /// Whether the run went on for long enough after an event to show its successor.
    fn is_overdue(&self, row: Row, end_of_run: Option<i64>) -> bool {
        match (self.scope.frame.time(row), end_of_run, self.delay) {
            (Some(time), Some(end), Some(delay)) => {
                millis(end.saturating_sub(time)) > delay.limit()
            }
            _ => true,
        }
    }
}

/// An event, with an earlier one that leads to it.
#[derive(Clone, Copy)]
struct Succession {
    anchor: Row,
    row: Row,
}

/// For each of some kinds, which are in order, its events that lead to some others: as a message, or as
/// one of the agent's last steps.
fn successions_by_kind(
    frame: &Frame,
    kinds: &[u32],
    rows: &[Row],
) -> BTreeMap<u32, Vec<Succession>> {
    let step_before = |row: &Row| frame.linked_from(*row, Link::Step);
    let mut by_kind: BTreeMap<u32, Vec<Succession>> = BTreeMap::new();
    for &row in rows {
        let steps = successors(step_before(&row), step_before)
            .take(FEW + 1)
            .take_while(|step| frame.kind(*step) != frame.kind(row));
        for anchor in frame
            .linked_from(row, Link::Message)
            .into_iter()
            .chain(steps)
        {
            if kinds.binary_search(&frame.kind(anchor)).is_err() {
                continue;
            }
            let successions = by_kind.entry(frame.kind(anchor)).or_default();
            // Of two events of one kind, the nearer is the one that it follows.
            if successions.last().is_none_or(|last| last.row != row) {
                successions.push(Succession { anchor, row });
            }
        }
    }
    by_kind
}

/// Whether most of some events go on with what led to them, and do not take up the next job.
fn are_within_jobs(frame: &Frame, successions: &[Succession]) -> bool {
    let sample = || spread(successions);
    let within = sample().filter(|succession| frame.continues(succession.row, succession.anchor));
    2 * within.count() > sample().count()
}
