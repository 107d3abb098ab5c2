//! Who calls whom: how often, how fast, and how often in vain.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::gathering::Gathered;
use super::trees::{Operations, Trees};
use crate::frame::{Frame, Link, Row};
use crate::query::Extent;
use crate::series::Sorted;
use crate::trace::Level;
use crate::trace::text::Interner;
use crate::trace::time::{Period, SECOND, millis};

/// How the nodes of a map deal with each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    /// By calls, which spans record.
    Calls,
    /// By messages, which one agent logs as sent and another as received.
    Messages,
}

/// Some calls or messages.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// How many there are.
    pub count: u64,
    /// How many of them failed.
    pub failed: u64,
    /// The milliseconds that they took.
    pub millis: Sorted,
}

impl Traffic {
    /// The share that failed.
    pub fn failed_share(&self) -> f64 {
        self.failed as f64 / self.count.max(1) as f64
    }
}

/// A role, with all that it was asked to do.
#[derive(Clone, Debug)]
pub struct Node {
    /// Its name.
    pub name: String,
    /// How many requests it took up, or else how many events it has.
    pub count: u64,
    /// How many of those failed.
    pub failed: u64,
}

/// The calls from one node to another.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The index of the caller.
    pub from: usize,
    /// The index of the callee.
    pub to: usize,
    /// The calls, timed as the caller sees them.
    pub traffic: Traffic,
}

/// Who calls whom.
pub struct CallMap {
    /// In the order of their names.
    pub nodes: Vec<Node>,
    /// In the order of their nodes.
    pub edges: Vec<Edge>,
    /// What the edges stand for.
    pub medium: Medium,
    /// From the first start of a span or event to the last.
    pub period: Option<Period>,
    /// The figures are estimated from one request in this many.
    pub one_in: usize,
}

#[derive(Default)]
struct Tally {
    count: u64,
    failed: u64,
    millis: Vec<f64>,
}

impl Tally {
    #[inline]
    fn add(&mut self, has_failed: bool, nanos: Option<i64>) {
        self.count += 1;
        self.failed += u64::from(has_failed);
        self.millis.extend(nanos.map(millis));
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.failed += other.failed;
        self.millis.extend(other.millis);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ends {
    from: u32,
    to: u32,
}

/// A map while it is counted, with its nodes as numbers.
#[derive(Default)]
struct Tallies {
    nodes: HashMap<u32, Tally>,
    edges: HashMap<Ends, Tally>,
    extent: Extent,
}

impl Tallies {
    fn add_trees(&mut self, trees: &Trees, operations: &Operations) {
        let spans = &trees.spans;
        let owner = |span: usize| trees.owner(span, operations);
        let inner_parent = |span: usize| trees.inner_parent(span, operations);
        let callees = trees.callees(operations);

        // An error fails all that its owner does around it.
        let mut has_failed = vec![false; spans.len()];
        for span in 0..spans.len() {
            let mut failed = Some(span).filter(|span| trees.has_failed[*span]);
            while let Some(span) = failed.filter(|span| !has_failed[*span]) {
                has_failed[span] = true;
                failed = inner_parent(span);
            }
        }

        for span in (0..spans.len()).filter(|span| inner_parent(*span).is_none()) {
            self.add_time(Some(spans[span].times.start));
            let to = owner(span);
            self.nodes
                .entry(to)
                .or_default()
                .add(has_failed[span], None);
            let Some(caller) = spans[span].parent.map(|parent| parent as usize) else {
                continue;
            };
            // The caller's own span of the call includes the network's time, and its timeouts.
            let is_only_the_call = callees[caller].is_some() && !spans[span].is_detached;
            let timed = if is_only_the_call { caller } else { span };
            let from = owner(caller);
            let edge = self.edges.entry(Ends { from, to }).or_default();
            edge.add(
                has_failed[span] || trees.has_failed[timed],
                Some(spans[timed].nanos()),
            );
        }
    }

    fn add_messages(&mut self, frame: &Frame, rows: &[Row]) {
        for &row in rows {
            self.add_time(frame.time(row));
            let has_failed = frame.level(row) >= Some(Level::Error);
            let to = frame.role(row);
            self.nodes.entry(to).or_default().add(has_failed, None);
            let Some(sent) = frame.linked_from(row, Link::Message) else {
                continue;
            };
            let from = frame.role(sent);
            if from != to {
                let edge = self.edges.entry(Ends { from, to }).or_default();
                edge.add(has_failed, frame.nanos_between(sent, row));
            }
        }
    }

    fn add_time(&mut self, time: Option<i64>) {
        let times = time.map(Period::at);
        self.extent.add(Extent { events: 1, times });
    }

    fn merge(mut self, other: Self) -> Self {
        for (node, tally) in other.nodes {
            self.nodes.entry(node).or_default().merge(tally);
        }
        for (ends, tally) in other.edges {
            self.edges.entry(ends).or_default().merge(tally);
        }
        self.extent.add(other.extent);
        self
    }

    fn into_map(mut self, names: &Interner, medium: Medium) -> CallMap {
        for ends in self.edges.keys() {
            self.nodes.entry(ends.from).or_default();
        }
        let numbers = self.nodes.keys();
        let by_name: BTreeMap<&str, u32> = numbers.map(|node| (names.name(*node), *node)).collect();
        let mut nodes = Vec::new();
        let mut places = HashMap::new();
        for (name, node) in by_name {
            places.insert(node, nodes.len());
            nodes.push(Node {
                name: name.to_owned(),
                count: self.nodes[&node].count,
                failed: self.nodes[&node].failed,
            });
        }
        let edge = |(ends, tally): (Ends, Tally)| Edge {
            from: places[&ends.from],
            to: places[&ends.to],
            traffic: Traffic {
                count: tally.count,
                failed: tally.failed,
                millis: Sorted::new(tally.millis),
            },
        };
        let tallies: Vec<(Ends, Tally)> = self.edges.into_iter().collect();
        let mut edges: Vec<Edge> = tallies.into_par_iter().map(edge).collect();
        edges.sort_by_key(|edge| (edge.from, edge.to));
        CallMap {
            nodes,
            edges,
            medium,
            period: self.extent.times,
            one_in: 1,
        }
    }
}

impl CallMap {
    /// The calls that a trace's spans record.
    pub fn of_spans(spans: Gathered) -> Self {
        let one_in = spans.one_in;
        let (mut tallies, operations) = spans.fold(Tallies::add_trees, Tallies::merge);
        for tally in tallies.nodes.values_mut().chain(tallies.edges.values_mut()) {
            tally.count *= one_in as u64;
            tally.failed *= one_in as u64;
        }
        CallMap {
            one_in,
            ..tallies.into_map(&operations.owners, Medium::Calls)
        }
    }

    /// The calls among some of a frame's events, or the messages if there are none. The rows are in order.
    pub fn of_frame(frame: &Frame, rows: &[Row]) -> Self {
        let mut operations = Operations::default();
        let mut calls = Tallies::default();
        calls.add_trees(&Trees::of_frame(frame, rows, &mut operations), &operations);
        if !calls.edges.is_empty() {
            return calls.into_map(&operations.owners, Medium::Calls);
        }
        let mut messages = Tallies::default();
        messages.add_messages(frame, rows);
        messages.into_map(frame.roles(), Medium::Messages)
    }

    /// How many calls a second some traffic has, if the map covers any time.
    pub fn per_second(&self, traffic: &Traffic) -> Option<f64> {
        let nanos = self.period?.length();
        (nanos > 0).then(|| traffic.count as f64 * SECOND as f64 / nanos as f64)
    }

    /// The traffic between two nodes of these names.
    pub fn between(&self, from: &str, to: &str) -> Option<&Traffic> {
        let place = |name: &str| {
            self.nodes
                .binary_search_by(|node| node.name.as_str().cmp(name))
        };
        let ends = (place(from).ok()?, place(to).ok()?);
        let found = self
            .edges
            .binary_search_by_key(&ends, |edge| (edge.from, edge.to));
        Some(&self.edges[found.ok()?].traffic)
    }
}
