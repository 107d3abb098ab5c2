//! How spans nest: each one's parent, each log line's span, and the time that is a span's own.

use hashbrown::HashMap;

use super::mentions::hash_in_run;
use super::{Frame, Link, Row};
use crate::trace::{Event, Tag};

/// A span's id, as a hash, in an event.
#[derive(Clone, Copy)]
struct SpanId {
    hash: u64,
    row: Row,
    /// Whether the span that it names only started this event, and did not wait for it.
    is_detached: bool,
}

/// The ids of spans, as the events state them.
#[derive(Default)]
pub(super) struct SpanIds {
    /// Each span's own id.
    own: Vec<SpanId>,
    /// The id of a span's parent, or of a log line's span.
    enclosing: Vec<SpanId>,
}

/// By row, the span that an event lies in.
pub(super) struct Parents {
    pub rows: Vec<Option<Row>>,
    /// The spans that their parents did not wait for, in order.
    pub detached: Vec<Row>,
}

impl SpanIds {
    #[inline]
    pub fn add(&mut self, row: Row, run: u32, event: &Event) {
        let own_id = event.get(Tag::SPAN_ID);
        if own_id.is_empty() {
            return;
        }
        let is_detached = event.is_detached_span();
        let span_id = |id: &str| SpanId {
            hash: hash_in_run(run, (event.get(Tag::TRACE_ID), id)),
            row,
            is_detached,
        };
        let parent_id = event.get(Tag::PARENT_ID);
        // A line of an access log has a duration too, but no operation and no parent.
        let is_named = !event.get(Tag::ACTION).is_empty() || !parent_id.is_empty();
        if event.duration().is_none() || !is_named {
            self.enclosing.push(span_id(own_id));
            return;
        }
        self.own.push(span_id(own_id));
        if !parent_id.is_empty() {
            self.enclosing.push(span_id(parent_id));
        }
    }

    pub fn append(&mut self, other: Self) {
        self.own.extend(other.own);
        self.enclosing.extend(other.enclosing);
    }

    pub fn parents(mut self, rows: Row) -> Parents {
        let mut parents = Parents {
            rows: vec![None; rows as usize],
            detached: Vec::new(),
        };
        self.own.sort_unstable_by_key(|id| (id.hash, id.row));
        for enclosing in self.enclosing {
            // Of two spans with one id, the later is the inner one.
            let after_last = self.own.partition_point(|id| id.hash <= enclosing.hash);
            let Some(span) = self.own[..after_last].last() else {
                continue;
            };
            if span.hash == enclosing.hash && span.row != enclosing.row {
                parents.rows[enclosing.row as usize] = Some(span.row);
                if enclosing.is_detached {
                    parents.detached.push(enclosing.row);
                }
            }
        }
        // In Zipkin, the two sides of a call share an id.
        for pair in self.own.windows(2) {
            if pair[0].hash == pair[1].hash {
                parents.rows[pair[1].row as usize] = Some(pair[0].row);
            }
        }
        parents
    }
}

/// What the spans that a span waited for add up to.
#[derive(Clone, Copy)]
struct Children {
    /// How many nanoseconds of the parent they cover.
    covered: i64,
    /// When the last of them ended.
    covered_until: i64,
    first: Row,
    count: u32,
}

/// Where the time of each span went.
pub(super) struct Waiting<'f> {
    frame: &'f Frame,
    by_parent: HashMap<Row, Children>,
}

impl<'f> Waiting<'f> {
    pub fn of(frame: &'f Frame) -> Self {
        let mut by_parent: HashMap<Row, Children> = HashMap::new();
        for row in 0..frame.row_count() {
            let Some(parent) = frame.linked_from(row, Link::Parent) else {
                continue;
            };
            if frame.duration(row).is_none() || frame.links.is_detached(row) {
                continue;
            }
            let (Some(start), Some(end)) = (frame.time(row), frame.end(row)) else {
                continue;
            };
            let (Some(parent_start), Some(parent_end)) = (frame.time(parent), frame.end(parent))
            else {
                continue;
            };
            let none = Children {
                covered: 0,
                covered_until: parent_start,
                first: row,
                count: 0,
            };
            let children = by_parent.entry(parent).or_insert(none);
            children.covered += end
                .min(parent_end)
                .saturating_sub(start.max(children.covered_until))
                .max(0);
            children.covered_until = children.covered_until.max(end);
            children.count += 1;
        }
        Self { frame, by_parent }
    }

    /// The span of another agent that is all that a span waited for.
    fn callee(&self, span: Row) -> Option<Row> {
        let children = self.by_parent.get(&span)?;
        let is_call =
            children.count == 1 && self.frame.agent(children.first) != self.frame.agent(span);
        is_call.then_some(children.first)
    }

    /// The nanoseconds of a span that none of its children covers. A span that is only a call to
    /// another agent has none of its own: they are the [`Waiting::wait`] on that edge.
    pub fn own_time(&self, span: Row) -> Option<i64> {
        let duration = self.frame.duration(span)?;
        if self.callee(span).is_some() {
            return None;
        }
        Some(
            duration
                - self
                    .by_parent
                    .get(&span)
                    .map_or(0, |children| children.covered),
        )
    }

    /// The span that called this one from another agent, and by how many nanoseconds it lasted longer.
    /// That does not depend on the two agents' clocks agreeing.
    pub fn wait(&self, span: Row) -> Option<(Row, i64)> {
        let caller = self.frame.linked_from(span, Link::Parent)?;
        if self.callee(caller) != Some(span) {
            return None;
        }
        Some((
            caller,
            (self.frame.duration(caller)? - self.frame.duration(span)?).max(0),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::Waiting;
    use crate::frame::sample::frame;
    use crate::trace::time::MILLISECOND;

    #[test]
    fn a_spans_time_is_its_own_or_its_childrens_or_a_wait() {
        let frame = frame(
            "0 shop serve duration_ms=100 span_id=a
             10 shop query duration_ms=30 span_id=b parent_id=a
             20 shop call duration_ms=50 span_id=c parent_id=a
             25 oven bake duration_ms=35 span_id=d parent_id=c
             30 mail send duration_ms=900 span_id=e parent_id=a span_kind=consumer",
        );
        let waiting = Waiting::of(&frame);
        let own_times =
            [0, 1, 2, 3].map(|row| waiting.own_time(row).map(|nanos| nanos / MILLISECOND));
        assert_eq!(own_times, [Some(40), Some(30), None, Some(35)]);
        assert_eq!(waiting.wait(3), Some((2, 15 * MILLISECOND)));
        assert_eq!(waiting.wait(4), None);
    }
}
