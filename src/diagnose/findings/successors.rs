//! Findings of events, outside spans, that their usual successor does not follow: an agent's next step,
//! or another agent's answer. Whoever should have logged the successor is to blame.

use std::iter::successors;

use hashbrown::{HashMap, HashSet};

use super::readings::{Harm, Level, excursions};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::diagnose::scope::{Part, Scope};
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
/// Fewer events than this show no habit.
const LEAST_EVENTS_OF_HABIT: usize = 3;
/// A successor still counts if this many other steps of its agent come in between.
const MOST_STEPS_BETWEEN: usize = 3;

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Vec<Finding> {
    let frame = &scope.frame;
    let ends = ends_of_runs(scope);
    let mut findings = Vec::new();
    for (kind, rows) in (0..).zip(rows_by_kind) {
        let is_trouble = frame.kinds()[kind as usize].level >= Some(trace::Level::Warning);
        if is_trouble || frame.form_of_kind(kind) != Form::Line {
            continue;
        }
        for before in usual_predecessors(scope, rows, rows_by_kind) {
            let anchors = &rows_by_kind[before as usize];
            let habit = Habit::of(scope, before, rows);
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

/// The kinds that some events of one kind often follow.
fn usual_predecessors(scope: &Scope, rows: &[Row], rows_by_kind: &[Vec<Row>]) -> Vec<u32> {
    let frame = &scope.frame;
    let mut counts: HashMap<u32, usize> = HashMap::new();
    let has_reference = rows.iter().any(|row| scope.part(*row) == Part::Reference);
    let is_counted = |row: &&Row| !has_reference || scope.part(**row) == Part::Reference;
    for &row in rows.iter().filter(is_counted) {
        for link in [Link::Step, Link::Message] {
            if let Some(before) = frame.linked_from(row, link)
                && frame.kind(before) != frame.kind(row)
                && frame.form(before) == Form::Line
                && frame.continues(row, before)
            {
                *counts.entry(frame.kind(before)).or_default() += 1;
            }
        }
    }
    let mut kinds = Vec::new();
    for (before, count) in counts {
        if count < LEAST_EVENTS_OF_HABIT {
            continue;
        }
        let least_share = if has_reference {
            LEAST_SHARE_IN_REFERENCE
        } else {
            LEAST_SHARE_IN_INCIDENT
        };
        let chances = rows_by_kind[before as usize]
            .iter()
            .filter(is_counted)
            .count();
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
    requests: HashSet<u32>,
    /// How many milliseconds later it usually comes, if the events have times.
    delay: Option<Level>,
}

impl<'s> Habit<'s> {
    /// `rows` are the events of the successor's kind.
    fn of(scope: &'s Scope, before: u32, rows: &[Row]) -> Self {
        let frame = &scope.frame;
        let mut followed = Vec::new();
        let mut all_delays = Vec::new();
        let mut usual_delays = Vec::new();
        for &row in rows {
            let Some(anchor) = anchor_of(frame, row, before) else {
                continue;
            };
            followed.push(anchor);
            if let Some((start, end)) = frame.time(anchor).zip(frame.time(row)) {
                let delay = millis(end.saturating_sub(start)) as f32;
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
        Self {
            scope,
            followed,
            requests: rows.iter().filter_map(|row| frame.request(*row)).collect(),
            delay: Some(delays)
                .filter(|delays| !delays.is_empty())
                .map(|delays| Level::of(delays, harm)),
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
            if lack.ratio() <= MOST_USUAL_LACK && lack.all as usize >= LEAST_EVENTS_OF_HABIT {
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

/// The event of a kind that leads to this one, as a message or as one of its agent's last steps.
fn anchor_of(frame: &Frame, row: Row, kind: u32) -> Option<Row> {
    let step_before = |row: &Row| frame.linked_from(*row, Link::Step);
    let steps = successors(step_before(&row), step_before)
        .take(MOST_STEPS_BETWEEN + 1)
        .take_while(|step| frame.kind(*step) != frame.kind(row));
    let message = frame.linked_from(row, Link::Message);
    let mut leading = message.into_iter().chain(steps);
    leading.find(|earlier| frame.kind(*earlier) == kind)
}
