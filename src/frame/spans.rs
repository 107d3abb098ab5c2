//! Where the time of a frame's spans went: to their own work, to their children, or to waiting for
//! another agent. The rules by which spans nest are in `query::spans::nesting`.

use std::num::NonZeroU32;
use std::ops::Range;

use super::{Frame, Link, Row};
use crate::query::spans::nesting::CoveredTime;
pub(super) use crate::query::spans::nesting::SpanIds;
use crate::query::spans::walk::{Nested, nest_by_time};

/// A summary of the child spans that one span waited for.
#[derive(Clone, Copy)]
struct Children {
    covered: CoveredTime,
    first: Row,
    count: u32,
}

fn times_of(frame: &Frame, row: Row) -> Option<Range<i64>> {
    Some(frame.time(row)?..frame.end(row)?)
}

/// Spans that name each other as parents have no root, so a walk upwards ends after this many.
const MOST_DEPTH: usize = 256;

impl Frame {
    /// The spans that an event lies in, from the innermost outwards. A span lies in itself.
    pub fn enclosing_spans(&self, row: Row) -> impl Iterator<Item = Row> {
        std::iter::successors(Some(row), |inner| self.linked_from(*inner, Link::Parent))
            .take(MOST_DEPTH)
            .filter(|span| self.duration(*span).is_some())
    }

    /// Some events, which are in order, as nested spans. A log line is a span of no length, for which nothing
    /// waits. Spans with no id nest by their times within their request.
    pub fn nest(&self, rows: &[Row]) -> Vec<Nested> {
        let mut spans = Vec::with_capacity(rows.len());
        let mut has_links = false;
        for &row in rows {
            let start = self.time(row).unwrap_or(0);
            let parent = self.linked_from(row, Link::Parent);
            let parent = parent.and_then(|parent| rows.binary_search(&parent).ok());
            has_links |= parent.is_some() && self.duration(row).is_some();
            spans.push(Nested {
                times: start..self.end(row).unwrap_or(start),
                parent: parent.map(|index| index as u32),
                is_detached: self.duration(row).is_none() || self.links.is_detached(row),
            });
        }
        if !has_links {
            nest_by_time(&mut spans, |index| {
                self.duration(rows[index])?;
                self.request(rows[index])
            });
        }
        spans
    }

    /// Whether a span takes up what another agent's has sent, and did not wait for.
    pub fn is_from_queue(&self, span: Row) -> bool {
        self.links.is_detached(span) && !self.is_inner_span(span)
    }

    /// Whether an event is a span within another of the same agent, as the caller's side of a call is.
    pub fn is_inner_span(&self, row: Row) -> bool {
        let parent = self.linked_from(row, Link::Parent);
        self.duration(row).is_some()
            && parent.is_some_and(|parent| self.agent(parent) == self.agent(row))
    }
}

/// Where the time of each span went.
pub(super) struct Waiting<'f> {
    frame: &'f Frame,
    /// By row, the place of its children in `children`, counted from 1 so that `None` takes no extra room.
    places: Vec<Option<NonZeroU32>>,
    children: Vec<Children>,
}

impl<'f> Waiting<'f> {
    pub fn of(frame: &'f Frame) -> Self {
        let mut waiting = Self {
            frame,
            places: vec![None; frame.row_count() as usize],
            children: Vec::with_capacity(frame.row_count() as usize),
        };
        for row in 0..frame.row_count() {
            let Some(parent) = frame.linked_from(row, Link::Parent) else {
                continue;
            };
            if frame.duration(row).is_none() || frame.links.is_detached(row) {
                continue;
            }
            let Some(times) = times_of(frame, row) else {
                continue;
            };
            let Some(parent_times) = times_of(frame, parent) else {
                continue;
            };
            let children = waiting.children_mut(parent, row);
            children.covered.add(&parent_times, &times);
            children.count += 1;
        }
        waiting
    }

    fn children_mut(&mut self, parent: Row, child: Row) -> &mut Children {
        let place = self.places[parent as usize].get_or_insert_with(|| {
            let first_place = NonZeroU32::MIN;
            let place = first_place.saturating_add(self.children.len() as u32);
            self.children.push(Children {
                covered: CoveredTime::NONE,
                first: child,
                count: 0,
            });
            place
        });
        &mut self.children[place.get() as usize - 1]
    }

    fn children(&self, span: Row) -> Option<&Children> {
        let place = self.places[span as usize]?;
        Some(&self.children[place.get() as usize - 1])
    }

    /// The only child that a span waited for, if that child belongs to another agent and the span is
    /// only the call to it. The span with which an agent takes up a request also holds its own work.
    fn callee(&self, span: Row) -> Option<Row> {
        let frame = self.frame;
        let children = self.children(span)?;

        let has_one_remote_child =
            children.count == 1 && frame.agent(children.first) != frame.agent(span);
        if frame.is_inner_span(span) && has_one_remote_child {
            Some(children.first)
        } else {
            None
        }
    }

    /// The nanoseconds of a span that none of its children covers. A span that is only a call to
    /// another agent has no time of its own: that time counts as the [`Waiting::wait`] on the edge.
    pub fn own_time(&self, span: Row) -> Option<i64> {
        let duration = self.frame.duration(span)?;
        if self.callee(span).is_some() {
            return None;
        }
        match self.children(span) {
            Some(children) => Some(children.covered.own_time(duration)),
            None => Some(duration),
        }
    }

    /// The span that called this one from another agent, and by how many nanoseconds it lasted longer.
    /// That does not depend on the two agents' clocks agreeing. For a span from a queue, it is the time
    /// that the message lay there.
    pub fn wait(&self, span: Row) -> Option<(Row, i64)> {
        let caller = self.frame.linked_from(span, Link::Parent)?;
        if self.frame.is_from_queue(span) {
            let lag = self
                .frame
                .time(span)?
                .saturating_sub(self.frame.end(caller)?);
            return Some((caller, lag.max(0)));
        }
        if self.callee(caller) != Some(span) {
            return None;
        }
        let excess = self.frame.duration(caller)? - self.frame.duration(span)?;
        Some((caller, excess.max(0)))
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
        let [serve, query, call, bake, send] = [0, 1, 2, 3, 4];
        let own_times = [serve, query, call, bake]
            .map(|row| waiting.own_time(row).map(|nanos| nanos / MILLISECOND));
        assert_eq!(own_times, [Some(40), Some(30), None, Some(35)]);
        assert_eq!(waiting.wait(bake), Some((call, 15 * MILLISECOND)));
        assert_eq!(waiting.wait(send), Some((serve, 0)));
    }

    #[test]
    fn a_line_of_an_access_log_takes_none_of_its_spans_time() {
        let frame = frame(
            "0 shop serve duration_ms=100 span_id=a
             1 shop - action= duration_ms=98 span_id=a",
        );
        assert_eq!(Waiting::of(&frame).own_time(0), Some(100 * MILLISECOND));
    }
}
