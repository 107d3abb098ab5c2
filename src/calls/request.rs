//! One request in full: its spans as a tree, with the lines that were logged in them.

use std::ops::Range;

use super::trees::Operation;
use crate::Result;
use crate::frame::{Frame, Row, request_id, request_tags};
use crate::query::spans::walk::walk;
use crate::series::Severity;
use crate::trace::Sighting;

/// A span or a log line of a request.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its row in its frame.
    pub row: Row,
    /// The event.
    pub event: Sighting,
    /// Its role and its masked action.
    pub operation: Operation,
    /// How severe it is.
    pub severity: Severity,
    /// The index of the span that it lies in.
    pub parent: Option<usize>,
    /// How many spans enclose it.
    pub depth: usize,
    /// When it started, in nanoseconds after the request did.
    pub offset: i64,
    /// How many nanoseconds it lasted, if it is a span.
    pub duration: Option<i64>,
    /// A span's duration, less the time in which it waited for a child.
    pub own_nanos: Option<i64>,
    /// The offsets at which the request waited for this span alone; `None` off the critical path.
    pub critical: Option<Vec<Range<i64>>>,
}

impl Step {
    /// When it ended, in nanoseconds after the request started.
    pub fn end(&self) -> i64 {
        self.offset.saturating_add(self.duration.unwrap_or(0))
    }

    /// For how long the request waited for this span alone.
    pub fn critical_nanos(&self) -> Option<i64> {
        let stretches = self.critical.as_ref()?.iter();
        Some(stretches.map(|offsets| offsets.end - offsets.start).sum())
    }
}

/// The events of one request.
#[derive(Clone, Debug)]
pub struct RequestTree {
    /// Its id, if it has one.
    pub id: Option<String>,
    /// When its first event happened.
    pub start: i64,
    /// Each step is followed by those that lie in it.
    pub steps: Vec<Step>,
}

impl RequestTree {
    /// The tree of some of a frame's events, which are in order. `None` if none of them has a time.
    pub fn of(frame: &Frame, rows: &[Row]) -> Result<Option<Self>> {
        let mut rows = rows.to_vec();
        rows.retain(|row| frame.time(*row).is_some());
        let Some(start) = rows.iter().filter_map(|row| frame.time(*row)).min() else {
            return Ok(None);
        };
        let mut id = None;
        let tags = request_tags(frame.tag_names());
        frame.each_event(&rows[..1], |_, event| {
            id = request_id(event, &tags).map(str::to_owned);
        })?;

        let events = frame.sightings(&rows)?;
        let spans = frame.nest(&rows);
        let since_start = |time: i64| time.saturating_sub(start);
        let mut steps = Vec::new();
        let mut enclosing: Vec<usize> = Vec::new();
        walk(&spans, |visited| {
            let row = rows[visited.index];
            let duration = frame.duration(row);
            let critical = visited.critical.filter(|_| duration.is_some());
            let offsets = |times: &Range<i64>| since_start(times.start)..since_start(times.end);
            enclosing.truncate(visited.depth);
            steps.push(Step {
                row,
                event: events[visited.index].clone(),
                operation: operation_of(frame, row),
                severity: Severity::of(frame.level(row)),
                parent: enclosing.last().copied(),
                depth: visited.depth,
                offset: since_start(spans[visited.index].times.start),
                duration,
                own_nanos: duration.map(|_| visited.own_nanos),
                critical: critical.map(|stretches| stretches.iter().map(offsets).collect()),
            });
            enclosing.push(steps.len() - 1);
        });
        Ok(Some(Self { id, start, steps }))
    }

    /// How many nanoseconds it lasted.
    pub fn length(&self) -> i64 {
        self.steps.iter().map(Step::end).max().unwrap_or(0)
    }
}

pub(super) fn operation_of(frame: &Frame, row: Row) -> Operation {
    let kind = frame.kinds()[frame.kind(row) as usize];
    Operation {
        owner: frame.roles().name(kind.role).to_owned(),
        action: frame.actions().name(kind.action).to_owned(),
    }
}
