//! Which request to show: the one with some id, the slowest, or a usual one to put beside another.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::request::RequestTree;
use super::trees::Operation;
use crate::frame::{self, Frame, Row, request_id, request_tags};
use crate::ingest::{Request, Trace};
use crate::query::Selector;
use crate::trace::time::Period;
use crate::trace::{Batch, Event, Level, Tag};
use crate::{Error, Result};

/// An id with more events than this is no request, but a session or a placeholder.
const MOST_EVENTS: usize = 100_000;
/// A request is as good a match as the best if it is this share as much alike.
const SHARE_OF_BEST_MATCH: f64 = 0.95;

/// What picks out the events of a request.
enum Key {
    Id(String),
    /// Where spans have no request's id: the time of the outermost.
    Span(Period),
}

struct Choice {
    /// Its run, if the same id may be in several.
    run: Option<String>,
    key: Key,
}

/// The request with an id, or else the slowest among the events that pass the trace's filter. It is read
/// whole, whatever the filter.
pub fn find_request(trace: &Trace, id: Option<&str>) -> Result<Option<RequestTree>> {
    // Some tags name a request only by their names, which a look at the trace's start finds.
    trace.scan(&Request::everything().sampled(), || (), |_, _| Ok(()))?;
    let tags = request_tags(&trace.tag_names());
    let choice = match id {
        Some(id) => Some(Choice {
            run: None,
            key: Key::Id(id.to_owned()),
        }),
        None => slowest(trace, &tags)?,
    };
    let Some(choice) = choice else {
        return Ok(None);
    };
    let frame = Frame::of_originals(events_of(trace, &choice, &tags)?, trace.tag_names())?;
    let mut rows: Vec<Row> = (0..frame.row_count()).collect();
    rows.retain(|row| frame.run(*row) == 0);
    if let Key::Span(_) = choice.key {
        let longest_first = |row: &Row| (Reverse(frame.duration(*row)), *row);
        let root = rows.iter().copied().min_by_key(longest_first);
        rows.retain(|row| frame.enclosing_spans(*row).last() == root);
    }
    RequestTree::of(&frame, &rows)
}

/// The search of one thread for the slowest request.
#[derive(Default)]
struct Search {
    longest_span: Option<(Length, Choice)>,
    /// By run and id, from the first event to the last. They are needed only until a span is found.
    periods: HashMap<String, HashMap<String, Period>>,
}

/// Of equally long spans, the first in the input is the longest.
type Length = (i64, Reverse<u64>);

impl Search {
    #[inline]
    fn add(&mut self, event: &Event, tags: &[Tag]) {
        let Some(time) = event.time else {
            return;
        };
        if let Some(nanos) = event.duration() {
            self.add_span(event, time, nanos, tags);
        } else if self.longest_span.is_none()
            && let Some(id) = request_id(event, tags)
        {
            let of_run = self.periods.entry_ref(event.run()).or_default();
            let period = of_run.entry_ref(id).or_insert(Period::at(time));
            *period = period.covering(Period::at(time));
        }
    }

    #[inline]
    fn add_span(&mut self, event: &Event, first: i64, nanos: i64, tags: &[Tag]) {
        let length = (nanos, Reverse(event.order));
        if matches!(&self.longest_span, Some((longest, _)) if *longest > length) {
            return;
        }
        let last = first.saturating_add(nanos);
        let key = match request_id(event, tags) {
            Some(id) => Key::Id(id.to_owned()),
            None if event.get(Tag::SPAN_ID).is_empty() => return,
            None => Key::Span(Period { first, last }),
        };
        let run = Some(event.run().to_owned());
        self.longest_span = Some((length, Choice { run, key }));
    }

    fn merge(mut self, other: Self) -> Self {
        let spans = self.longest_span.into_iter().chain(other.longest_span);
        self.longest_span = spans.max_by_key(|(length, _)| *length);
        for (run, periods) in other.periods {
            let of_run = self.periods.entry(run).or_default();
            for (id, period) in periods {
                let whole = of_run.entry(id).or_insert(period);
                *whole = whole.covering(period);
            }
        }
        self
    }
}

fn slowest(trace: &Trace, tags: &[Tag]) -> Result<Option<Choice>> {
    let request = Request::tags([Tag::DURATION, Tag::SPAN_ID]).with(tags.iter().copied());
    let add = |search: &mut Search, event: &Event| search.add(event, tags);
    let search = trace.fold(&request.in_runs(), add, Search::merge)?;
    if let Some((_, choice)) = search.longest_span {
        return Ok(Some(choice));
    }
    let requests = search.periods.iter().flat_map(|(run, periods)| {
        let with_run = move |(id, period): (_, &Period)| (Reverse(period.length()), run, id);
        periods.iter().map(with_run)
    });
    Ok(requests.min().map(|(_, run, id): (_, _, &String)| Choice {
        run: Some(run.clone()),
        key: Key::Id(id.clone()),
    }))
}

fn events_of(trace: &Trace, choice: &Choice, tags: &[Tag]) -> Result<Batch> {
    let mut request = Request::everything().unfiltered().in_runs();
    if let Key::Id(id) = &choice.key {
        request = request.only_for(&selectors_of_id(trace, id, tags));
    }
    let request = request.limit(Some(MOST_EVENTS + 1));
    let timeline = trace.annotated_timeline(&request, |event, _annotation| {
        let is_in_run = choice.run.as_ref().is_none_or(|run| run == event.run());
        let has_key = match &choice.key {
            Key::Id(id) => tags.iter().any(|tag| event.get(*tag) == id),
            Key::Span(period) => event.time.is_some_and(|time| period.contains(time)),
        };
        is_in_run && has_key
    })?;
    if timeline.events_left() > MOST_EVENTS as u64 {
        return Err(Error::request(format!(
            "the request has more than {MOST_EVENTS} events; name another with --request"
        )));
    }
    let first_batch = timeline.in_batches_of(MOST_EVENTS).next();
    Ok(first_batch.transpose()?.unwrap_or_default())
}

/// Selectors that let the reader skip the records without an id. There are none if the id would need quotes.
fn selectors_of_id(trace: &Trace, id: &str, tags: &[Tag]) -> Vec<Selector> {
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    let selector = |tag: &Tag| {
        let name = trace.tag_name(*tag);
        let text = (is_plain(&name) && is_plain(id)).then(|| format!("{name}={id}"))?;
        Selector::parse_closed(&text, trace.options().zone).ok()
    };
    let selectors: Option<Vec<Selector>> = tags.iter().map(selector).collect();
    selectors.unwrap_or_default()
}

/// A request of a frame, as far as it is needed to compare it with another.
#[derive(Default)]
struct Candidate {
    operations: HashSet<frame::Operation>,
    period: Option<Period>,
    has_error: bool,
}

/// Of the requests among some rows that do most nearly what one does, that of the median duration. Those
/// with no error are preferred.
pub fn usual_request(
    frame: &Frame,
    rows: &[Row],
    like: &RequestTree,
) -> Result<Option<RequestTree>> {
    let candidates = candidates(frame, rows);
    let wanted = wanted_operations(frame, like);
    let likeness = |candidate: &Candidate| {
        let shared = candidate.operations.intersection(&wanted.known).count();
        shared as f64 / (candidate.operations.len() + wanted.count - shared) as f64
    };
    let best = candidates.values().map(likeness).fold(0.0, f64::max);
    let mut alike: Vec<(&u32, &Candidate)> = candidates.iter().collect();
    alike.retain(|(_, candidate)| best > 0.0 && likeness(candidate) >= SHARE_OF_BEST_MATCH * best);
    if alike.iter().any(|(_, candidate)| !candidate.has_error) {
        alike.retain(|(_, candidate)| !candidate.has_error);
    }
    alike.sort_by_key(|(request, candidate)| (candidate.period.map(Period::length), **request));
    let Some(&(&request, _)) = alike.get(alike.len().saturating_sub(1) / 2) else {
        return Ok(None);
    };
    let mut own = rows.to_vec();
    own.retain(|row| frame.request(*row) == Some(request));
    RequestTree::of(frame, &own)
}

fn candidates(frame: &Frame, rows: &[Row]) -> HashMap<u32, Candidate> {
    /// So many requests hold a usual one of any sort that is not rare.
    const MOST_CANDIDATES: u32 = 20_000;
    let one_in = frame.request_count().div_ceil(MOST_CANDIDATES).max(1);
    let mut candidates: HashMap<u32, Candidate> = HashMap::new();
    for &row in rows {
        let Some(request) = frame.request(row).filter(|request| request % one_in == 0) else {
            continue;
        };
        let candidate = candidates.entry(request).or_default();
        candidate.operations.insert(frame.operation(row));
        candidate.has_error |= frame.level(row) >= Some(Level::Error);
        if let (Some(first), Some(last)) = (frame.time(row), frame.end(row)) {
            let own = Period { first, last };
            candidate.period = Some(candidate.period.map_or(own, |whole| whole.covering(own)));
        }
    }
    candidates
}

/// The operations of a request.
struct Wanted {
    count: usize,
    /// Those that a frame has too.
    known: HashSet<frame::Operation>,
}

fn wanted_operations(frame: &Frame, request: &RequestTree) -> Wanted {
    let all: BTreeSet<&Operation> = request.steps.iter().map(|step| &step.operation).collect();
    let numbers = |operation: &&Operation| {
        Some(frame::Operation {
            role: frame.roles().find(&operation.owner)?,
            action: frame.actions().find(&operation.action)?,
        })
    };
    Wanted {
        count: all.len(),
        known: all.iter().filter_map(numbers).collect(),
    }
}
