//! Findings of requests that take one step again and again, as a retry without a limit does, or an LLM
//! agent that keeps calling a tool.

use std::hash::BuildHasher;

use hashbrown::HashMap;

use super::readings::{Harm, excursions};
use super::{Basis, Departure, Evidence, Finding, Sign};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::LIKELY;
use crate::frame::{Form, Frame, Link, Row, words_of};
use crate::trace::ids::names_ids;
use crate::trace::{Event, Level, Tag};

/// A request may take a step this many times more than usual, as for a longer list, and be in no loop.
const FLOOR_OF_LOOP: f64 = 5.0;
/// A kind that occurs fewer times than this is in no loop, nor is a tool call that is repeated less.
const LEAST_REPEATS: usize = 8;

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Result<Vec<Finding>> {
    let frame = &scope.frame;
    let mut findings = Vec::new();
    for (kind, rows) in (0..).zip(rows_by_kind) {
        let is_error = frame.kinds()[kind as usize].level >= Some(Level::Error);
        if rows.len() < LEAST_REPEATS || frame.form(rows[0]) == Form::Metric {
            continue;
        }
        let is_tool_call = is_tool_call(frame, kind);
        let departures = if is_tool_call {
            same_tool_calls(scope, rows)?
        } else if is_error {
            continue;
        } else {
            repeats_in_requests(scope, rows)
        };
        for departure in departures {
            let first = departure.signs[0].row;
            let evidence = Evidence::Loop { kind, is_tool_call };
            let mut finding = Finding::against(frame.role(first), evidence, departure);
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

/// What steps have in common if they are repeats of each other.
#[derive(PartialEq, Eq, Hash)]
enum Job {
    Request(u32),
    /// A hash of a tool call's arguments, within a request, or else an id such as a session's.
    Call {
        run: u32,
        request_or_id: Option<u32>,
        arguments: u64,
    },
}

/// Each job's first step, with the number of its steps.
fn count(steps: impl Iterator<Item = (Row, Job)>) -> Vec<Sign> {
    let mut counts: Vec<Sign> = Vec::new();
    let mut places = HashMap::new();
    for (row, job) in steps {
        let place = *places.entry(job).or_insert(counts.len());
        if place == counts.len() {
            counts.push(Sign { row, value: 0.0 });
        }
        counts[place].value += 1.0;
    }
    counts
}

fn departures(scope: &Scope, counts: &[Sign]) -> Vec<Departure> {
    let harm = Harm::Rise {
        floor: FLOOR_OF_LOOP,
    };
    let excursions = excursions(scope, counts, harm).into_iter();
    excursions.map(|excursion| excursion.departure).collect()
}

fn repeats_in_requests(scope: &Scope, rows: &[Row]) -> Vec<Departure> {
    let in_request = |row: &Row| Some((*row, Job::Request(scope.frame.request(*row)?)));
    let mut departures = departures(scope, &count(rows.iter().filter_map(in_request)));
    for departure in &mut departures {
        // With no onset, some requests may simply be for longer lists.
        departure.is_doubtful = departure.basis == Basis::Nothing;
    }
    departures
}

fn same_tool_calls(scope: &Scope, rows: &[Row]) -> Result<Vec<Departure>> {
    let frame = &scope.frame;
    let mut arguments = HashMap::new();
    frame.each_event(rows, |row, event| {
        arguments.insert(row, hash_of_arguments(frame, event));
    })?;
    let call_of = |row: &Row| {
        let call = Job::Call {
            run: frame.run(*row),
            request_or_id: request_or_id(frame, *row),
            arguments: arguments[row],
        };
        (*row, call)
    };
    let mut counts = count(rows.iter().map(call_of));
    let mut departures = departures(scope, &counts);
    // A trace may have only the requests that went wrong, and so nothing to compare with.
    let has_reference = counts
        .iter()
        .any(|call| scope.part(call.row) == Part::Reference);
    if departures.is_empty() && !has_reference {
        let is_only_call = counts.len() == 1;
        counts.retain(|call| {
            call.value as usize >= LEAST_REPEATS
                && (is_only_call || request_or_id(frame, call.row).is_some())
        });
        for of_run in counts.chunk_by(|a, b| frame.run(a.row) == frame.run(b.row)) {
            departures.push(Departure::of_readings(frame, of_run));
        }
    }
    for departure in &mut departures {
        if departure.shares.usual.odd == 0 && departure.values.found as usize >= LEAST_REPEATS {
            departure.surprise += LIKELY;
        }
    }
    Ok(departures)
}

fn request_or_id(frame: &Frame, row: Row) -> Option<u32> {
    let mut ids = frame.mentions().ids_of(row).iter().map(|id| id.value);
    frame
        .request(row)
        .or(ids.find(|id| *id < frame.mentions().shared_ids))
}

/// What a call says beyond its kind, without the counters, costs and ids that differ in each round.
fn hash_of_arguments(frame: &Frame, event: &Event) -> u64 {
    let mut arguments = Vec::new();
    for word in words_of(event.get(Tag::MESSAGE)) {
        if !is_of_round(word.label, word.text) {
            arguments.push(word.text);
        }
    }
    for &(tag, value) in event.other_tags() {
        let is_link = Tag::LINKS.contains(&tag) || tag == Tag::SPAN_EVENTS;
        if !is_link && !is_of_round(frame.tag_name(tag), value) {
            arguments.push(value);
        }
    }
    foldhash::quality::FixedState::default().hash_one(arguments)
}

fn is_of_round(name: &str, value: &str) -> bool {
    const PARTS_OF_NAMES: [&str; 14] = [
        "step", "iter", "turn", "attempt", "retry", "seq", "token", "cost", "time", "took",
        "duration", "latency", "bytes", "ms",
    ];
    let lowercase = name.to_lowercase();
    let is_tally = PARTS_OF_NAMES.iter().any(|part| lowercase.contains(part));
    names_ids(name) || (is_tally && value.starts_with(|first: char| first.is_ascii_digit()))
}
