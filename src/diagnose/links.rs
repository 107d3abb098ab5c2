//! The events that share each value within a run. An event's values are its own agent, its resource, the agents and
//! ids that it mentions, and the span that it is or lies in.

use std::num::NonZeroU32;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::history::{At, Run};
use crate::frame::{Frame, Link, Mentions, take_row};

/// The most agents, and the most ids, that count in one event.
const MAX_VALUES: usize = 12;
/// A value that this share of a run's events has links nothing.
const EVERYWHERE: f32 = 0.8;

/// The part that a value plays.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// An agent of this role.
    Agent(u32),
    /// An id that first stands in this field.
    Id(Option<u16>),
    /// The resource of this name.
    Resource(u32),
    Span,
}

/// One value within one run.
#[derive(Clone, Copy)]
pub(super) struct Value {
    /// What it has in common with the values that play its part elsewhere.
    pub role: Part,
    /// The agent that it names, if it names one.
    pub agent: Option<u32>,
    /// The share of its run's events that have it.
    pub share: f32,
}

/// For each event its values, and for each value its events.
#[derive(Default)]
pub(super) struct Links {
    values: Vec<Value>,
    of_event: Vec<u32>,
    event_ends: Vec<u32>,
    with_value: Vec<At>,
    value_ends: Vec<u32>,
}

/// Numbers the values of a frame as they are first seen.
struct Numbering<'f> {
    frame: &'f Frame,
    values: Vec<Value>,
    by_run_and_agent: HashMap<(u32, u32), u32>,
    by_run_and_resource: HashMap<(u32, u32), u32>,
    by_shared_id: Vec<Option<u32>>,
    /// By row, whether others lie in it.
    is_parent: Vec<bool>,
    /// By row. Value 0 is the first event's agent, and so never a span.
    by_span: Vec<Option<NonZeroU32>>,
}

impl<'f> Numbering<'f> {
    fn new(frame: &'f Frame, shared_ids: u32) -> Self {
        let mut is_parent = vec![false; frame.row_count() as usize];
        for at in 0..frame.row_count() {
            if let Some(parent) = frame.linked_from(at, Link::Parent) {
                is_parent[parent as usize] = true;
            }
        }
        Self {
            frame,
            values: Vec::new(),
            by_run_and_agent: HashMap::new(),
            by_run_and_resource: HashMap::new(),
            by_shared_id: vec![None; shared_ids as usize],
            by_span: vec![None; is_parent.len()],
            is_parent,
        }
    }

    fn agent(&mut self, run: u32, agent: u32) -> u32 {
        let part = Part::Agent(self.frame.role_of_agent(agent));
        *self
            .by_run_and_agent
            .entry((run, agent))
            .or_insert_with(|| add(&mut self.values, part, Some(agent)))
    }

    fn resource(&mut self, run: u32, resource: u32) -> u32 {
        let new = || add(&mut self.values, Part::Resource(resource), None);
        *self
            .by_run_and_resource
            .entry((run, resource))
            .or_insert_with(new)
    }

    fn id(&mut self, id: u32, field: Option<u16>) -> u32 {
        let mut new = || add(&mut self.values, Part::Id(field), None);
        match self.by_shared_id.get_mut(id as usize) {
            Some(number) => *number.get_or_insert_with(new),
            None => new(),
        }
    }

    /// The value of a span that others lie in.
    fn span(&mut self, span: At) -> Option<u32> {
        if !self.is_parent[span as usize] {
            return None;
        }
        let number = &mut self.by_span[span as usize];
        if number.is_none() {
            *number = NonZeroU32::new(add(&mut self.values, Part::Span, None));
        }
        number.map(NonZeroU32::get)
    }
}

fn add(values: &mut Vec<Value>, role: Part, agent: Option<u32>) -> u32 {
    values.push(Value {
        role,
        agent,
        share: 0.0,
    });
    values.len() as u32 - 1
}

impl Links {
    /// Whether a value names an agent, or is had by less than some share of the events.
    pub fn is_particular(&self, value: u32, share: f32) -> bool {
        self.value(value).agent.is_some() || self.value(value).share < share
    }

    pub fn of(frame: &Frame, mentions: Mentions, runs: &[Run]) -> Self {
        let mut links = Self::default();
        links.find_values(frame, mentions);
        links.list_events(frame.row_count());
        for value in 0..links.values.len() {
            let events = links.events_with(value as u32);
            let run = &runs[frame.run(events[0]) as usize];
            links.values[value].share = events.len() as f32 / run.events.len() as f32;
        }
        links
    }

    fn find_values(&mut self, frame: &Frame, mentions: Mentions) {
        let mut numbering = Numbering::new(frame, mentions.shared_ids);
        let mut agents = &mentions.agents[..];
        let mut ids = &mentions.ids[..];
        self.event_ends.reserve_exact(frame.row_count() as usize);
        // Room that is not used costs nothing, unlike a list that grows.
        let mention_count = agents.len() + ids.len();
        self.of_event
            .reserve(4 * frame.row_count() as usize + mention_count);
        numbering
            .values
            .reserve(frame.row_count() as usize + mention_count);
        for at in 0..frame.row_count() {
            let run = frame.run(at);
            let mut values = SmallVec::<[u32; MAX_VALUES]>::new();
            let mut keep = |value: u32| {
                if !values.contains(&value) {
                    values.push(value);
                }
            };
            keep(numbering.agent(run, frame.agent(at)));
            if let Some(resource) = frame.named_resource(at) {
                keep(numbering.resource(run, resource));
            }
            for named in take_row(&mut agents, at).iter().take(MAX_VALUES) {
                keep(numbering.agent(run, named.value));
            }
            for id in take_row(&mut ids, at).iter().take(MAX_VALUES) {
                keep(numbering.id(id.value, id.field));
            }
            for span in [Some(at), frame.linked_from(at, Link::Parent)]
                .into_iter()
                .flatten()
            {
                if let Some(value) = numbering.span(span) {
                    keep(value);
                }
            }
            self.of_event.extend(values);
            self.event_ends.push(self.of_event.len() as u32);
        }
        self.values = numbering.values;
    }

    fn list_events(&mut self, events: At) {
        // Each value's place starts after the events of those before it, and moves on as it is filled.
        let mut places = vec![0; self.values.len()];
        for value in &self.of_event {
            places[*value as usize] += 1;
        }
        let mut total = 0;
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        let mut with_value = vec![0; self.of_event.len()];
        for at in 0..events {
            for value in self.values_of(at) {
                with_value[places[*value as usize] as usize] = at;
                places[*value as usize] += 1;
            }
        }
        self.with_value = with_value;
        self.value_ends = places;
    }

    #[inline]
    pub fn value(&self, value: u32) -> Value {
        self.values[value as usize]
    }

    /// An event's values; the first is its own agent.
    #[inline]
    pub fn values_of(&self, at: At) -> &[u32] {
        part(&self.of_event, &self.event_ends, at)
    }

    /// Those of them that link it to anything.
    pub fn links_of(&self, at: At) -> impl Iterator<Item = u32> {
        let links = |(place, value): &(usize, &u32)| {
            *place == 0
                || self.value(**value).share < EVERYWHERE
                || self.events_with(**value).len() < 20
        };
        self.values_of(at)
            .iter()
            .enumerate()
            .filter(links)
            .map(|(_, value)| *value)
    }

    /// The events that have a value, in order.
    #[inline]
    pub fn events_with(&self, value: u32) -> &[At] {
        part(&self.with_value, &self.value_ends, value)
    }

    /// Those before an event, and those after it.
    #[inline]
    pub fn split(&self, value: u32, at: At) -> (&[At], &[At]) {
        let events = self.events_with(value);
        let place = events.partition_point(|other| *other < at);
        (
            &events[..place],
            &events[place + usize::from(events.get(place) == Some(&at))..],
        )
    }
}

#[inline]
fn part<'a>(all: &'a [u32], ends: &[u32], index: u32) -> &'a [u32] {
    &all[index
        .checked_sub(1)
        .map_or(0, |before| ends[before as usize]) as usize..ends[index as usize] as usize]
}
