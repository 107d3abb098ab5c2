//! How spans nest by their ids, and how much of a span's time its children cover. `spans --tree`
//! and the frame both take these rules from here:
//!
//! - A span is identified by its run, its `trace_id` and its `span_id`.
//! - A log line with a `span_id` lies in that span.
//! - Spans that share an id lie one in the other, as the two sides of a call do in Zipkin. The
//!   server's span is the inner one, or else the later span is. Children belong to the innermost.
//! - A detached child, which its parent did not wait for, covers none of the parent's time.

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::ops::Range;

use super::walk::Nested;
use crate::trace::{Event, Tag};

/// The kinds of event that carry a span's id. If several events have the same id, its children
/// belong to the event whose role comes last in this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// An event with no duration.
    LogLine,
    /// An event with a duration but neither an operation nor a parent, as in an access log. It lies
    /// in the span of its id, and stands in for that span as a parent if the trace lacks it.
    TimedLine,
    Span,
    ServerSpan,
}

impl Role {
    #[inline]
    fn of_timed(event: &Event) -> Self {
        if event.get(Tag::ACTION).is_empty() && event.get(Tag::PARENT_ID).is_empty() {
            Self::TimedLine
        } else if event.get(Tag::SPAN_KIND) == "server" {
            Self::ServerSpan
        } else {
            Self::Span
        }
    }

    fn is_span(self) -> bool {
        matches!(self, Self::Span | Self::ServerSpan)
    }
}

/// A span's id within its run and its trace. It is kept as a hash, since a trace may have many millions.
type Id = NonZeroU64;

#[inline]
fn id_of(text: &str, run: u32, event: &Event) -> Option<Id> {
    if text.is_empty() {
        return None;
    }
    let identity = (run, event.get(Tag::TRACE_ID), text);
    let hash = foldhash::quality::FixedState::default().hash_one(identity);
    Some(Id::new(hash).unwrap_or(Id::MIN))
}

/// What one event says of how it nests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ids {
    own: Option<Id>,
    /// The id of a span's parent, or of a log line's span.
    enclosing: Option<Id>,
    role: Role,
    /// Whether it has a duration for which no parent waited.
    is_detached: bool,
}

impl Ids {
    /// The ids of an event with no duration. `run` is a number that tells its run from others.
    #[inline]
    pub fn of_line(run: u32, event: &Event) -> Self {
        Self {
            own: None,
            enclosing: id_of(event.get(Tag::SPAN_ID), run, event),
            role: Role::LogLine,
            is_detached: false,
        }
    }

    /// The ids of an event that has a duration, in whichever tag.
    #[inline]
    pub fn of_timed(run: u32, event: &Event) -> Self {
        let own = id_of(event.get(Tag::SPAN_ID), run, event);
        let role = Role::of_timed(event);
        // A timed line reports its span's time again, so it is not work that the span waited for.
        let repeats_its_span = role == Role::TimedLine && own.is_some();
        let parent = id_of(event.get(Tag::PARENT_ID), run, event);
        let enclosing = match own {
            _ if repeats_its_span => own,
            Some(_) if parent != own => parent,
            _ => None,
        };
        Self {
            own,
            enclosing,
            role,
            is_detached: repeats_its_span || is_detached(event),
        }
    }

    /// Whether the event has a span's id of its own.
    pub fn has_own(&self) -> bool {
        self.own.is_some()
    }
}

/// A span's id in an event.
#[derive(Clone, Copy)]
struct Mention {
    hash: Id,
    row: u32,
    role: Role,
}

/// The ids of spans, as the events of a timeline state them. The caller numbers the events in the
/// timeline's order, as rows, and numbers their runs.
#[derive(Default)]
pub struct SpanIds {
    /// Each span's own id.
    own: Vec<Mention>,
    /// The id of a span's parent, or of a log line's span.
    enclosing: Vec<Mention>,
    /// The rows that have a duration for which no parent waited.
    detached: Vec<u32>,
}

/// How the events of a timeline nest.
pub struct Parents {
    /// For each event's row, the row of the span that it lies in, if the trace has that span.
    pub rows: Vec<Option<u32>>,
    /// In order, the rows that have a duration for which no parent waited.
    pub detached: Vec<u32>,
}

impl Parents {
    /// The first rows as nested spans, given their times.
    pub fn nest(&self, times: impl Iterator<Item = Range<i64>>) -> Vec<Nested> {
        let nested = |(times, parent): (Range<i64>, &Option<u32>)| Nested {
            times,
            parent: *parent,
            is_detached: false,
        };
        let mut spans: Vec<Nested> = times.zip(&self.rows).map(nested).collect();
        for &row in &self.detached {
            spans[row as usize].is_detached = true;
        }
        spans
    }
}

impl SpanIds {
    /// The tags that say how spans nest, beside the action.
    pub const TAGS: [Tag; 5] = [
        Tag::TRACE_ID,
        Tag::SPAN_ID,
        Tag::PARENT_ID,
        Tag::PARENT_LINK,
        Tag::SPAN_KIND,
    ];

    /// Adds any event. It is a span if it has an id and `duration_ms`.
    #[inline]
    pub fn add(&mut self, row: u32, run: u32, event: &Event) {
        if event.get(Tag::SPAN_ID).is_empty() {
            return;
        }
        match event.duration() {
            Some(_) => self.push(row, Ids::of_timed(run, event)),
            None => self.push(row, Ids::of_line(run, event)),
        }
    }

    /// Adds the ids of an event.
    #[inline]
    pub fn push(&mut self, row: u32, ids: Ids) {
        let role = ids.role;
        let mention = |hash| Mention { hash, row, role };
        self.own.extend(ids.own.map(mention));
        self.enclosing.extend(ids.enclosing.map(mention));
        if ids.is_detached {
            self.detached.push(row);
        }
    }

    /// Makes room for the ids of this many events.
    pub fn reserve(&mut self, events: usize) {
        self.own.reserve(events);
        self.enclosing.reserve(events);
    }

    /// Adds the ids of the rows that come next.
    pub fn append(&mut self, other: Self) {
        self.own.extend(other.own);
        self.enclosing.extend(other.enclosing);
        self.detached.extend(other.detached);
    }

    /// Finds the parent of each event. `row_count` counts all events, even those with no id.
    pub fn parents(mut self, row_count: u32) -> Parents {
        self.own
            .sort_unstable_by_key(|span| (span.hash, span.role, span.row));

        // With the children sorted by hash, the searches below go through `own` in order.
        self.enclosing.sort_unstable_by_key(|child| child.hash);

        let mut rows = vec![None; row_count as usize];
        for child in &self.enclosing {
            let Some(parent) = self.innermost(child.hash) else {
                continue;
            };
            // One log line never lies in another.
            if parent.role.is_span() || child.role.is_span() {
                rows[child.row as usize] = Some(parent.row);
            }
        }
        // Spans that share an id are neighbours after the sort, and each lies in the one before it.
        for pair in self.own.windows(2) {
            let outer = pair[0];
            let inner = pair[1];
            if outer.hash == inner.hash && outer.role.is_span() {
                rows[inner.row as usize] = Some(outer.row);
            }
        }
        Parents {
            rows,
            detached: self.detached,
        }
    }

    /// The innermost span with an id. `own` must be sorted.
    fn innermost(&self, hash: Id) -> Option<&Mention> {
        let end = self.own.partition_point(|span| span.hash <= hash);
        let last = self.own[..end].last()?;
        if last.hash == hash { Some(last) } else { None }
    }
}

/// Whether a span's parent only started it, as the sender of a message starts its consumer.
#[inline]
fn is_detached(span: &Event) -> bool {
    span.get(Tag::PARENT_LINK) == Tag::FOLLOWS_FROM || span.get(Tag::SPAN_KIND) == "consumer"
}

/// How much of a span's time its children cover. The rest is its own time.
#[derive(Clone, Copy)]
pub struct CoveredTime {
    nanos: i64,
    /// The latest end of a child so far. Time before it has been counted.
    counted_until: i64,
}

impl CoveredTime {
    /// The covered time before any child is added.
    pub const NONE: Self = Self {
        nanos: 0,
        counted_until: i64::MIN,
    };

    /// Adds a child that is not detached. Children must come in the order of their starts.
    /// Time that two of them share counts once, and time outside the parent does not count.
    #[inline]
    pub fn add(&mut self, parent: &Range<i64>, child: &Range<i64>) {
        let start = child.start.max(parent.start).max(self.counted_until);
        let end = child.end.min(parent.end);
        if start < end {
            self.nanos += end.saturating_sub(start);
        }
        self.counted_until = self.counted_until.max(child.end);
    }

    /// The part of the parent's duration that no child covers.
    #[inline]
    pub fn own_time(self, duration: i64) -> i64 {
        duration - self.nanos
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Links events, one on a line, that are written as `tag=value` words. A `run` is a number.
    fn link(lines: &str) -> Parents {
        let mut ids = SpanIds::default();
        let mut row_count = 0;
        for line in lines.lines() {
            let mut event = Event::default();
            for word in line.split_whitespace() {
                let (name, value) = word.split_once('=').unwrap();
                event.set(Tag::named(name), value);
            }
            let run = event.get(Tag::RUN).parse().unwrap_or(0);
            ids.add(row_count, run, &event);
            row_count += 1;
        }
        ids.parents(row_count)
    }

    /// Describes each row that has a parent.
    fn nestings(parents: &Parents) -> Vec<String> {
        let mut nestings = Vec::new();
        for (row, parent) in parents.rows.iter().enumerate() {
            if let Some(parent) = parent {
                nestings.push(format!("row {row} in row {parent}"));
            }
        }
        nestings
    }

    #[test]
    fn an_id_holds_within_its_trace_and_its_run() {
        let parents = link(
            "action=sell duration_ms=9 trace_id=t span_id=a
             duration_ms=1 trace_id=t span_id=b parent_id=a
             duration_ms=1 trace_id=u span_id=c parent_id=a
             duration_ms=1 trace_id=t span_id=d parent_id=a run=1
             trace_id=t span_id=b
             duration_ms=1 trace_id=t span_id=e parent_id=e",
        );
        assert_eq!(nestings(&parents), ["row 1 in row 0", "row 4 in row 1"]);
    }

    #[test]
    fn of_spans_with_one_id_the_servers_or_the_later_is_inside() {
        let parents = link(
            "action=call duration_ms=9 span_id=a
             action=serve duration_ms=5 span_id=a
             duration_ms=1 span_id=b parent_id=a span_kind=server
             duration_ms=2 span_id=b parent_id=a span_kind=client",
        );
        assert_eq!(
            nestings(&parents),
            ["row 1 in row 0", "row 2 in row 3", "row 3 in row 1"]
        );
    }

    #[test]
    fn a_line_of_an_access_log_is_a_parent_only_for_want_of_its_span() {
        let parents = link(
            "action=sell duration_ms=9 span_id=a
             duration_ms=9 span_id=a
             duration_ms=1 span_id=b parent_id=a
             duration_ms=9 span_id=c
             duration_ms=1 span_id=d parent_id=c
             span_id=c",
        );
        assert_eq!(
            nestings(&parents),
            ["row 1 in row 0", "row 2 in row 0", "row 4 in row 3"]
        );
        assert_eq!(parents.detached, [1, 3]);
    }

    #[test]
    fn children_cover_each_instant_of_their_parent_once() {
        let mut covered = CoveredTime::NONE;
        for child in [90..110, 120..150, 130..140, 145..160, 190..300] {
            covered.add(&(100..200), &child);
        }
        assert_eq!(covered.own_time(100), 40);
    }
}
