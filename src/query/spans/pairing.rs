//! Pairs the events that start spans with those that end them, by the captures that they share.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::endpoint::{Endpoint, endpoints};
use super::ends::Ends;
use super::list::Spans;
use crate::trace::{Batch, Event};

/// What a second start with the same captures does.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Pairing {
    /// It leaves the first unfinished.
    #[default]
    Latest,
    /// It queues behind the first.
    Fifo,
}

/// A copy of an endpoint's key. Most are short enough to need no allocation.
type OwnedKey = SmallVec<[u8; 32]>;

/// The spans of one key that wait for an end, as indices in the list of spans.
struct OpenSpans {
    /// The span that the next end finishes.
    next: usize,
    /// The spans that wait behind `next`. There are seldom any, and an empty queue allocates nothing.
    queue: VecDeque<usize>,
}

/// An endpoint with the event that has it.
#[derive(Clone, Copy)]
struct EventEndpoint<'e> {
    event: &'e Event<'e>,
    endpoint: Endpoint<'e>,
}

/// Follows a timeline of annotated events and makes their spans.
pub struct Pairer {
    pairing: Pairing,
    spans: Spans,
    open: HashMap<OwnedKey, OpenSpans>,
    /// The events of the last instant so far, which the next batch may continue.
    tail: Batch,
}

impl Pairer {
    /// A pairer that has seen nothing.
    pub fn new(ends: &Ends, pairing: Pairing) -> Self {
        Self {
            pairing,
            spans: Spans::new(ends.label_names.clone()),
            open: HashMap::new(),
            tail: Batch::default(),
        }
    }

    /// Takes the next events of the timeline.
    pub fn add(&mut self, batch: &Batch) {
        let mut tail = std::mem::take(&mut self.tail);
        batch.instants(&mut tail, |batch, rows| self.add_instant(batch, rows));
        self.tail = tail;
    }

    /// The spans, once the timeline has ended.
    pub fn finish(mut self) -> Spans {
        let tail = std::mem::take(&mut self.tail);
        self.add_instant(&tail, 0..tail.len());
        self.spans
    }

    /// Takes events that share their time.
    fn add_instant(&mut self, batch: &Batch, rows: Range<usize>) {
        if !batch.is_one_input(rows.clone()) {
            self.add_instant_of_several_inputs(batch, rows);
            return;
        }
        let mut event = Event::default();
        for row in rows {
            batch.load(row, &mut event);
            for endpoint in endpoints(&event) {
                self.add_endpoint(&event, endpoint);
            }
        }
    }

    /// Takes events that share their time but come from several inputs. Their true order is unknown,
    /// so an order is chosen for each key.
    fn add_instant_of_several_inputs(&mut self, batch: &Batch, rows: Range<usize>) {
        let events: Vec<Event> = rows.map(|row| batch.event(row)).collect();
        let mut event_endpoints = Vec::new();
        for event in &events {
            for endpoint in endpoints(event) {
                event_endpoints.push(EventEndpoint { event, endpoint });
            }
        }
        event_endpoints.sort_by_key(|each| each.endpoint.key);
        for same_key in event_endpoints.chunk_by(|a, b| a.endpoint.key == b.endpoint.key) {
            self.interleave_inputs(same_key);
        }
    }

    /// Takes the endpoints of one key and one time. Each input keeps its own order.
    fn interleave_inputs(&mut self, same_key: &[EventEndpoint]) {
        let mut inputs: SmallVec<[&[EventEndpoint]; 4]> = same_key
            .chunk_by(|a, b| a.event.input() == b.event.input())
            .collect();
        let key = same_key[0].endpoint.key.packed().as_bytes();
        while !inputs.is_empty() {
            let chosen = self.choose_input(&inputs, key);
            let remaining = inputs[chosen];
            self.add_endpoint(remaining[0].event, remaining[0].endpoint);
            inputs[chosen] = &remaining[1..];
            inputs.retain(|remaining| !remaining.is_empty());
        }
    }

    /// The index of the input whose endpoint goes next. An end is preferred if a span of this key is
    /// open, and otherwise a start. A tie goes to the input with more endpoints left, and then by the
    /// endpoints' content, so that the result does not depend on the order of the files.
    fn choose_input(&self, inputs: &[&[EventEndpoint]], key: &[u8]) -> usize {
        let wants_start = !self.open.contains_key(key);
        let best = (0..inputs.len()).min_by_key(|&index| {
            let endpoint = inputs[index][0].endpoint;
            let is_unwanted = endpoint.is_start != wants_start;
            let most_left_first = Reverse(inputs[index].len());
            (
                is_unwanted,
                most_left_first,
                endpoint.group,
                endpoint.labels,
            )
        });
        best.unwrap_or(0)
    }

    fn add_endpoint(&mut self, event: &Event, endpoint: Endpoint) {
        match event.time {
            None => self.spans.unusable += 1,
            Some(_) if endpoint.is_start => self.start_span(event, endpoint),
            Some(time) => self.end_span(time, endpoint),
        }
    }

    #[inline]
    fn start_span(&mut self, event: &Event, endpoint: Endpoint) {
        let index = self.spans.open(event, endpoint.group, endpoint.labels);
        let key = endpoint.key.packed().as_bytes();
        let Some(open) = self.open.get_mut(key) else {
            let open = OpenSpans {
                next: index,
                queue: VecDeque::new(),
            };
            self.open.insert(OwnedKey::from_slice(key), open);
            return;
        };
        match self.pairing {
            Pairing::Latest => open.next = index,
            Pairing::Fifo => open.queue.push_back(index),
        }
    }

    #[inline]
    fn end_span(&mut self, time: i64, endpoint: Endpoint) {
        let key = endpoint.key.packed().as_bytes();
        let Some((owned_key, mut open)) = self.open.remove_entry(key) else {
            self.spans.stray_ends += 1;
            return;
        };
        self.spans
            .close(open.next, time, endpoint.group, endpoint.labels);
        if let Some(queued) = open.queue.pop_front() {
            open.next = queued;
            self.open.insert(owned_key, open);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::Selector;
    use crate::query::spans::SpanLabels;
    use crate::trace::time::Zone;
    use crate::trace::{AnnotationWriter, Tag};

    /// The durations from `ask` to `answer`. Each event is a time, an input and an action.
    fn durations(pairing: Pairing, events: &[(i64, usize, &str)]) -> Vec<Option<i64>> {
        let from = Selector::parse("action=ask", Zone::UTC).unwrap();
        let to = Selector::parse("action=answer", Zone::UTC).unwrap();
        let ends = Ends::new(from, to, &[], SpanLabels::Dropped);
        let mut batch = Batch::default();
        for &(time, input, action) in events {
            let mut event = Event::default().with(Tag::ACTION, action);
            event.time = Some(time);
            event.order = Event::place(input, 0);
            let mut annotation = AnnotationWriter::default();
            ends.annotate(&event, &mut annotation);
            batch.push_annotated(&event, event.tags(), annotation.reader());
        }
        let mut pairer = Pairer::new(&ends, pairing);
        pairer.add(&batch);
        let spans = pairer.finish();
        spans.list.iter().map(|span| span.nanos).collect()
    }

    #[test]
    fn a_second_start_replaces_the_first_or_queues() {
        let events = [
            (1, 0, "ask"),
            (2, 0, "ask"),
            (5, 0, "answer"),
            (9, 0, "answer"),
        ];
        assert_eq!(durations(Pairing::Latest, &events), [None, Some(3)]);
        assert_eq!(durations(Pairing::Fifo, &events), [Some(4), Some(7)]);
    }

    #[test]
    fn only_events_of_different_inputs_may_change_places() {
        let two_inputs = [(1, 0, "answer"), (1, 1, "ask")];
        assert_eq!(durations(Pairing::Latest, &two_inputs), [Some(0)]);
        let one_input = [(1, 0, "answer"), (1, 0, "ask")];
        assert_eq!(durations(Pairing::Latest, &one_input), [None]);
    }
}
