//! `spans --tree`: nested spans, and the critical path, which is the spans that their trace was
//! waiting for. Spans with ids nest by the rules of `nesting`, and those without by their times.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;

use super::duration::DurationField;
use super::nesting::{CoveredTime, SpanIds};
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
        self.ids.add_timed(self.spans.len() as u32, run, event);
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
        // Of spans that start together the longest comes first, since it may enclose the others.
        let mut by_start: Vec<usize> = (0..spans.len()).collect();
        by_start.sort_by_key(|&index| (spans[index].times.start, Reverse(spans[index].nanos)));

        let mut parents = self.ids.parents(spans.len() as u32);
        nest_by_time(&spans, &by_start, &mut parents.rows);
        let mut roots = Vec::new();
        let mut children = vec![Vec::new(); spans.len()];
        for &index in &by_start {
            match parents.rows[index] {
                Some(parent) => children[parent as usize].push(index),
                None => roots.push(index),
            }
        }

        let mut walk = Walk {
            is_visited: vec![false; spans.len()],
            spans,
            children,
            detached: parents.detached,
            nodes: Vec::new(),
        };
        // Spans whose parents form a loop have no root, and become roots once the others are done.
        for root in roots.into_iter().chain(by_start) {
            walk.visit_tree(root);
        }
        walk.nodes
    }
}

/// Identifies a trace, whose id holds only within its run.
#[derive(PartialEq, Eq, Hash)]
struct TraceKey<'s> {
    run: u32,
    trace: &'s str,
}

/// Gives each span with no id a parent: the innermost span of its trace that encloses it in time
/// and has no id either.
fn nest_by_time(spans: &[TimedEvent], by_start: &[usize], parents: &mut [Option<u32>]) {
    // For each trace, the spans that may enclose its next span, the outermost first.
    let mut stacks: HashMap<TraceKey, Vec<usize>> = HashMap::new();
    for &index in by_start {
        let span = &spans[index];
        if span.has_id {
            continue;
        }
        let key = TraceKey {
            run: span.run,
            trace: &span.trace,
        };
        let stack = stacks.entry(key).or_default();
        while let Some(&outer) = stack.last() {
            if spans[outer].times.end >= span.times.end {
                parents[index] = Some(outer as u32);
                break;
            }
            stack.pop();
        }
        stack.push(index);
    }
}

/// A depth-first walk. It keeps a stack of its own, since a trace may nest deeper than calls can.
struct Walk {
    spans: Vec<TimedEvent>,
    /// Each span's children, in the order of their starts.
    children: Vec<Vec<usize>>,
    /// The spans that no parent waited for, in the order of their indices.
    detached: Vec<u32>,
    is_visited: Vec<bool>,
    nodes: Vec<Node>,
}

/// A span that the walk has yet to visit.
struct Visit {
    index: usize,
    depth: usize,
    /// Until when the trace waited for it; `None` off the critical path.
    awaited_until: Option<i64>,
}

/// How the time that a trace waited for a span divides between the span and its children.
struct CriticalShares {
    own_nanos: i64,
    /// For each child on the critical path, until when the trace waited for it.
    awaited_until: HashMap<usize, i64>,
}

impl Walk {
    fn visit_tree(&mut self, root: usize) {
        let mut stack = vec![Visit {
            index: root,
            depth: 0,
            awaited_until: Some(self.spans[root].times.end),
        }];
        while let Some(visit) = stack.pop() {
            if !self.is_visited[visit.index] {
                self.is_visited[visit.index] = true;
                self.visit(&visit, &mut stack);
            }
        }
    }

    /// Adds a span's node, and puts its children on the stack with the first on top.
    fn visit(&mut self, visit: &Visit, stack: &mut Vec<Visit>) {
        let span = &self.spans[visit.index];
        let awaited_children = self.awaited_children(visit.index);
        let mut covered = CoveredTime::NONE;
        for &child in &awaited_children {
            covered.add(&span.times, &self.spans[child].times);
        }

        let mut critical_nanos = None;
        let mut awaited_until = HashMap::new();
        if let Some(until) = visit.awaited_until {
            let shares = self.critical_shares(span.times.start..until, awaited_children);
            critical_nanos = Some(shares.own_nanos);
            awaited_until = shares.awaited_until;
        }

        self.nodes.push(Node {
            event: span.event.clone(),
            trace: span.trace.clone(),
            depth: visit.depth,
            nanos: span.nanos,
            own_nanos: covered.own_time(span.nanos),
            critical_nanos,
        });
        for &child in self.children[visit.index].iter().rev() {
            stack.push(Visit {
                index: child,
                depth: visit.depth + 1,
                awaited_until: awaited_until.get(&child).copied(),
            });
        }
    }

    fn awaited_children(&self, parent: usize) -> Vec<usize> {
        let is_detached = |child: usize| self.detached.binary_search(&(child as u32)).is_ok();
        let children = self.children[parent].iter().copied();
        children.filter(|&child| !is_detached(child)).collect()
    }

    /// Goes back through the time that the trace waited for a span, each time into the child that
    /// ended last. The gaps between those children are the span's own share.
    fn critical_shares(&self, awaited: Range<i64>, mut children: Vec<usize>) -> CriticalShares {
        children.sort_by_key(|&child| Reverse(self.spans[child].times.end));
        let mut own_nanos = 0;
        let mut awaited_until = HashMap::new();
        let mut cursor = awaited.end;
        for child in children {
            let times = &self.spans[child].times;
            let overlaps = times.start < cursor && times.end > awaited.start;
            // The last child may outlast its parent. An earlier child is on the path only if it
            // ended before the next child on the path started; otherwise the two ran side by side.
            let is_last = awaited_until.is_empty();
            if overlaps && (is_last || times.end <= cursor) {
                own_nanos += (cursor - times.end).max(0);
                awaited_until.insert(child, times.end.min(cursor));
                cursor = times.start.max(awaited.start);
            }
        }
        own_nanos += (cursor - awaited.start).max(0);
        CriticalShares {
            own_nanos,
            awaited_until,
        }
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
