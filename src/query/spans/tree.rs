//! `spans --tree`: nested spans, each with its part of the critical path. Spans with ids nest by the
//! rules of `nesting`, and those without by their times.

use std::ops::Range;

use super::duration::DurationField;
use super::nesting::{Ids, SpanIds};
use super::walk::{nest_by_time, walk};
use crate::trace::text::Interner;
use crate::trace::{Event, Sighting, Tag};

/// One span in its place in the tree.
#[derive(Clone, Debug)]
pub struct Node {
    /// The event that is the span.
    pub event: Sighting,
    /// The id of its trace, or the name of its run.
    pub trace: String,
    /// How many spans enclose it.
    pub depth: usize,
    /// Its duration in nanoseconds.
    pub nanos: i64,
    /// Its self time: its duration, less the time in which it waited for a child.
    pub own_nanos: i64,
    /// How long the trace waited for this span and none of its children; `None` off the critical path.
    pub critical_nanos: Option<i64>,
}

/// A span whose place is not known yet.
struct TimedEvent {
    event: Sighting,
    trace: String,
    run: u32,
    times: Range<i64>,
    nanos: i64,
    has_id: bool,
}

/// Gathers spans from a timeline.
#[derive(Default)]
pub struct Forest {
    /// The spans in the timeline's order. Everything else here names them by their indices.
    spans: Vec<TimedEvent>,
    ids: SpanIds,
    runs: Interner,
}

impl Forest {
    /// The tags that say how spans nest.
    pub const TAGS: [Tag; 5] = SpanIds::TAGS;

    /// Adds an event, if it has a time and a duration.
    pub fn add(&mut self, event: &Event, duration: &DurationField) {
        let (Some(start), Some(nanos)) = (event.time, duration.of(event)) else {
            return;
        };
        let run = self.runs.id(event.run());
        self.ids
            .push(self.spans.len() as u32, Ids::of_timed(run, event));
        let trace = match event.get(Tag::TRACE_ID) {
            "" => event.run(),
            trace_id => trace_id,
        };
        self.spans.push(TimedEvent {
            event: Sighting::of(event),
            trace: trace.to_owned(),
            run,
            times: start..start.saturating_add(nanos),
            nanos,
            has_id: !event.get(Tag::SPAN_ID).is_empty(),
        });
    }

    /// The spans in the order of a walk through each tree.
    pub fn walk(self) -> Vec<Node> {
        let spans = self.spans;
        let times = spans.iter().map(|span| span.times.clone());
        let mut nested = self.ids.parents(spans.len() as u32).nest(times);
        nest_by_time(&mut nested, |index| {
            let span = &spans[index];
            (!span.has_id).then_some((span.run, &span.trace))
        });

        let mut nodes = Vec::new();
        walk(&nested, |visited| {
            let span = &spans[visited.index];
            nodes.push(Node {
                event: span.event.clone(),
                trace: span.trace.clone(),
                depth: visited.depth,
                nanos: span.nanos,
                own_nanos: visited.own_nanos,
                critical_nanos: visited.critical_nanos(),
            });
        });
        nodes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes the nodes of some spans, one on a line, that are written as `tag=value` words.
    fn tree(lines: &str) -> Vec<String> {
        let duration: DurationField = "duration_ms:ns".parse().unwrap();
        let mut forest = Forest::default();
        for line in lines.lines() {
            let mut event = Event::default();
            for word in line.split_whitespace() {
                let (name, value) = word.split_once('=').unwrap();
                match name {
                    "start" => event.time = value.parse().ok(),
                    "duration" => event.set(Tag::DURATION, value),
                    _ => event.set(Tag::named(name), value),
                }
            }
            forest.add(&event, &duration);
        }
        forest.walk().iter().map(describe).collect()
    }

    fn describe(node: &Node) -> String {
        let critical = match node.critical_nanos {
            Some(nanos) => nanos.to_string(),
            None => "none".into(),
        };
        let action = &node.event.action;
        format!(
            "{action}: depth {}, own {}, critical {critical}",
            node.depth, node.own_nanos
        )
    }

    #[test]
    fn without_ids_spans_nest_by_time_and_the_last_to_end_is_critical() {
        let nodes = tree(
            "start=0 duration=20 action=mix
             start=0 duration=100 action=sell
             start=30 duration=30 action=wash
             start=40 duration=50 action=bake",
        );
        assert_eq!(
            nodes,
            [
                "sell: depth 0, own 20, critical 30",
                "mix: depth 1, own 20, critical 20",
                "wash: depth 1, own 30, critical none",
                "bake: depth 1, own 50, critical 50"
            ]
        );
    }

    #[test]
    fn the_server_side_of_a_call_lies_in_the_client_side() {
        let nodes = tree(
            "start=0 duration=100 action=sell span_id=a
             start=10 duration=80 action=call span_id=b parent_id=a
             start=20 duration=60 action=serve span_id=b parent_id=a
             start=30 duration=10 action=read span_id=c parent_id=b",
        );
        assert_eq!(
            nodes,
            [
                "sell: depth 0, own 20, critical 20",
                "call: depth 1, own 20, critical 20",
                "serve: depth 2, own 50, critical 50",
                "read: depth 3, own 10, critical 10"
            ]
        );
    }

    #[test]
    fn a_loop_of_parents_loses_no_span() {
        let nodes = tree(
            "start=0 duration=10 action=hen span_id=a parent_id=b
             start=2 duration=4 action=egg span_id=b parent_id=a",
        );
        assert_eq!(
            nodes,
            [
                "hen: depth 0, own 6, critical 6",
                "egg: depth 1, own 0, critical 0"
            ]
        );
    }
}
