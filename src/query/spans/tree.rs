//! Nested spans, and the critical path: the spans that their trace was waiting for.

use hashbrown::HashMap;

use super::Duration;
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
    /// The part of that which no child that it waits for covers.
    pub own_nanos: i64,
    /// The part of that during which the trace waited for this span alone; `None` off the critical path.
    pub critical_nanos: Option<i64>,
    start: i64,
    id: String,
    parent_id: String,
    /// Whether its parent only started it, as the sender of a message starts its consumer.
    is_detached: bool,
}

impl Node {
    fn end(&self) -> i64 {
        self.start.saturating_add(self.nanos)
    }
}

/// Gathers spans from a timeline.
#[derive(Default)]
pub struct Forest {
    nodes: Vec<Node>,
}

impl Forest {
    /// The tags that say how spans nest.
    pub const TAGS: [Tag; 5] = [
        Tag::TRACE_ID,
        Tag::SPAN_ID,
        Tag::PARENT_ID,
        Tag::PARENT_LINK,
        Tag::SPAN_KIND,
    ];

    /// Adds an event, if it has a time and a duration.
    pub fn add(&mut self, event: &Event, duration: &Duration) {
        let (Some(start), Some(nanos)) = (event.time, duration.of(event)) else {
            return;
        };
        let trace = Some(event.get(Tag::TRACE_ID))
            .filter(|id| !id.is_empty())
            .unwrap_or(event.run())
            .into();
        self.nodes.push(Node {
            event: Sighting::of(event),
            trace,
            depth: 0,
            nanos,
            own_nanos: nanos,
            critical_nanos: None,
            start,
            id: event.get(Tag::SPAN_ID).into(),
            parent_id: event.get(Tag::PARENT_ID).into(),
            is_detached: event.is_detached_span(),
        });
    }

    /// Each span's parent: the one that it names, or without ids the shortest that encloses it.
    fn parents(&self) -> Vec<Option<usize>> {
        let by_id: HashMap<(&str, &str), usize> = self
            .nodes
            .iter()
            .enumerate()
            .map(|(at, node)| ((&*node.trace, &*node.id), at))
            .collect();
        let mut enclosing: HashMap<&str, Vec<usize>> = HashMap::new();
        let parent = |(at, node): (usize, &Node)| -> Option<usize> {
            if !node.id.is_empty() {
                return by_id
                    .get(&(&*node.trace, &*node.parent_id))
                    .copied()
                    .filter(|parent| *parent != at && !node.parent_id.is_empty());
            }
            let stack = enclosing.entry(&self.nodes[at].trace).or_default();
            while stack
                .pop_if(|outer| self.nodes[*outer].end() < node.end())
                .is_some()
            {}
            stack.push(at);
            stack.iter().rev().nth(1).copied()
        };
        self.nodes.iter().enumerate().map(parent).collect()
    }

    /// The spans in the order of a walk through each tree.
    pub fn walk(mut self) -> Vec<Node> {
        self.nodes.sort_by_key(|node| (node.start, -node.nanos));
        let parents = self.parents();
        let mut children = vec![Vec::new(); parents.len()];
        parents
            .iter()
            .enumerate()
            .for_each(|(at, parent)| parent.iter().for_each(|parent| children[*parent].push(at)));
        let (mut walked, mut seen) = (Vec::new(), vec![false; parents.len()]);
        // Spans whose parents form a loop have no root, and become roots once the others are done.
        for root in (0..parents.len())
            .filter(|at| parents[*at].is_none())
            .chain(0..parents.len())
        {
            let mut stack = vec![(root, 0, Some(self.nodes[root].end()))];
            while let Some((at, depth, waited_until)) = stack.pop() {
                if std::mem::replace(&mut seen[at], true) {
                    continue;
                }
                let awaited: Vec<usize> = children[at]
                    .iter()
                    .copied()
                    .filter(|child| !self.nodes[*child].is_detached)
                    .collect();
                let (critical_nanos, waits) = self.critical(at, &awaited, waited_until);
                walked.push(Node {
                    depth,
                    own_nanos: self.uncovered(at, &awaited),
                    critical_nanos,
                    ..self.nodes[at].clone()
                });
                stack.extend(
                    children[at]
                        .iter()
                        .rev()
                        .map(|child| (*child, depth + 1, waits.get(child).copied())),
                );
            }
        }
        walked
    }

    fn uncovered(&self, at: usize, children: &[usize]) -> i64 {
        let (mut reached, end, mut covered) = (self.nodes[at].start, self.nodes[at].end(), 0);
        for child in children.iter().map(|child| &self.nodes[*child]) {
            covered += (child.end().min(end) - child.start.max(reached)).max(0);
            reached = reached.max(child.end());
        }
        self.nodes[at].nanos - covered
    }

    /// Walks back from the instant until which a span was waited for, each time into the child that
    /// ended last. Gives the time left to the span itself, and until when each such child was waited for.
    fn critical(
        &self,
        at: usize,
        children: &[usize],
        waited_until: Option<i64>,
    ) -> (Option<i64>, HashMap<usize, i64>) {
        let mut waits = HashMap::new();
        let Some(mut cursor) = waited_until else {
            return (None, waits);
        };
        let (start, mut own) = (self.nodes[at].start, 0);
        let mut by_end = children.to_vec();
        by_end.sort_by_key(|child| std::cmp::Reverse(self.nodes[*child].end()));
        for child in by_end {
            let node = &self.nodes[child];
            if node.start < cursor
                && node.end() > start
                && (waits.is_empty() || node.end() <= cursor)
            {
                own += (cursor - node.end()).max(0);
                waits.insert(child, node.end().min(cursor));
                cursor = node.start.max(start);
            }
        }
        (Some(own + (cursor - start).max(0)), waits)
    }
}
