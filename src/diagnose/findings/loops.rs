//! Findings of requests that take one step again and again, as a retry without a limit does, or an LLM
//! agent that keeps calling a tool.

use hashbrown::{HashMap, HashSet};

use super::readings::{Harm, excursions};
use super::{Basis, Departure, Evidence, Finding, Sign};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::frame::{Form, Frame, Link, Row};
use crate::trace::{Event, Level, Tag};

/// A request may take a step this many times more than usual, as for a longer list, and be in no loop.
const FLOOR_OF_LOOP: f64 = 5.0;
/// This many steps in a row with the same text are a step that is repeated word for word.
const LEAST_VERBATIM_REPEATS: usize = 8;
/// Work on a long list differs from step to step. To repeat one word for word is this surprising.
const SURPRISE_OF_VERBATIM: f64 = 10.0;
/// Tags that differ between any two events, or that tell where an event stands.
const TAGS_OF_PLACE: [Tag; 3] = [Tag::SPAN_ID, Tag::PARENT_ID, Tag::SPAN_EVENTS];

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Result<Vec<Finding>> {
    let frame = &scope.frame;
    let mut findings = Vec::new();
    for (kind, rows) in (0..).zip(rows_by_kind) {
        let is_error = frame.kinds()[kind as usize].level >= Some(Level::Error);
        if rows.len() < LEAST_VERBATIM_REPEATS || is_error || frame.form(rows[0]) == Form::Metric {
            continue;
        }
        let is_tool_call = is_tool_call(frame, kind);
        if !is_tool_call && frame.request(rows[0]).is_none() {
            continue;
        }
        for mut departure in departures(scope, rows, is_tool_call) {
            let first = departure.signs[0].row;
            let is_verbatim = is_verbatim(frame, rows, first)?;
            if is_verbatim && departure.shares.usual.odd == 0 {
                departure.surprise += SURPRISE_OF_VERBATIM;
            } else if departure.basis == Basis::Nothing {
                continue;
            }
            let mut finding = Finding::against(
                frame.role(first),
                Evidence::Loop { kind, is_verbatim },
                departure,
            );
            if let Some(caller) = frame.linked_from(first, Link::Parent) {
                finding.suspect = frame.role(caller);
            }
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn is_tool_call(frame: &Frame, kind: u32) -> bool {
    let action = frame.actions().name(frame.kinds()[kind as usize].action);
    let mut words = action.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| word.eq_ignore_ascii_case("tool"))
}

/// A request, or else all of a run that is in none.
#[derive(PartialEq, Eq, Hash)]
struct Job {
    run: u32,
    request: Option<u32>,
}

impl Job {
    fn of(frame: &Frame, row: Row) -> Self {
        Self {
            run: frame.run(row),
            request: frame.request(row),
        }
    }
}

fn departures(scope: &Scope, rows: &[Row], is_tool_call: bool) -> Vec<Departure> {
    // Each job's first step, with the number of its steps.
    let mut counts: Vec<Sign> = Vec::new();
    let mut places = HashMap::new();
    for &row in rows {
        let place = *places
            .entry(Job::of(&scope.frame, row))
            .or_insert(counts.len());
        if place == counts.len() {
            counts.push(Sign { row, value: 0.0 });
        }
        counts[place].value += 1.0;
    }
    let harm = Harm::Rise {
        floor: FLOOR_OF_LOOP,
    };
    let mut departures = Vec::new();
    for excursion in excursions(scope, &counts, harm) {
        departures.push(excursion.departure);
    }
    // An agent gains nothing by asking a tool the same again, so this needs nothing to compare with.
    let has_reference = counts
        .iter()
        .any(|job| scope.part(job.row) == Part::Reference);
    if is_tool_call && !has_reference && departures.is_empty() {
        counts.retain(|job| job.value as usize >= LEAST_VERBATIM_REPEATS);
        for job in counts {
            let mut departure = Departure::of_state(scope.frame.run(job.row), &[job.row], 0.0);
            departure.values.found = f64::from(job.value);
            departures.push(departure);
        }
    }
    departures
}

/// Whether the last steps of the job that `first` belongs to all say the same.
fn is_verbatim(frame: &Frame, rows: &[Row], first: Row) -> Result<bool> {
    let job = Job::of(frame, first);
    let from_first = rows.partition_point(|row| (frame.run(*row), *row) < (job.run, first));
    let until_next_run = rows.partition_point(|row| frame.run(*row) <= job.run);
    let latest_first = rows[from_first..until_next_run].iter().rev().copied();
    let last_steps: Vec<Row> = latest_first
        .filter(|row| Job::of(frame, *row) == job)
        .take(LEAST_VERBATIM_REPEATS)
        .collect();
    let mut texts = HashSet::new();
    frame.each_event(&last_steps, |_, event| {
        texts.insert(text_of(event, frame));
    })?;
    let says_anything = texts.iter().any(|text| !text.is_empty());
    let is_telling = says_anything || is_tool_call(frame, frame.kind(first));
    Ok(last_steps.len() == LEAST_VERBATIM_REPEATS && texts.len() == 1 && is_telling)
}

/// What an event says beyond its kind, without the counters and ids that number its rounds.
fn text_of(event: &Event, frame: &Frame) -> String {
    let mut text = event.get(Tag::MESSAGE).to_owned();
    for (tag, value) in event.other_tags() {
        let is_number = value.parse::<f64>().is_ok();
        let is_id = Tag::LINKS.contains(tag) || crate::trace::ids::names_ids(frame.tag_name(*tag));
        if !is_number && !is_id && !TAGS_OF_PLACE.contains(tag) {
            text.push_str(value);
        }
    }
    text
}
