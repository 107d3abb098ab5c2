//! What links events: values that they share within a run. An event's values are its own agent, the
//! agents that it names, its resource, and whatever looks like an id in its tags or its message.

use std::hash::BuildHasher;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::history::{At, History};
use crate::threads;
use crate::trace::text::{is_id, words_of};
use crate::trace::{Batch, Event, Tag};

/// The most values that one event has.
const MAX_VALUES: usize = 12;
/// A value that this share of a run's events has links nothing.
const EVERYWHERE: f32 = 0.8;

/// One value within one run.
#[derive(Clone, Copy)]
pub(super) struct Value {
    /// What it has in common with the values that play its part elsewhere: `book` for `book7`.
    pub role: u32,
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

/// A value's hash, its role, and its agent.
type Found = (u64, u32, Option<u32>);

/// Calls `visit` with each of an event's values, the name that makes a bare number one, and its agent.
pub(super) fn each_value<'a>(
    history: &History,
    event: &Event<'a>,
    mut visit: impl FnMut(&'a str, &'a str, Option<u32>),
) {
    let mut offer = |name: &'a str, word: &'a str, is_sure: bool| match history.agents.find(word) {
        _ if word.is_empty() => {}
        Some(agent) => visit("", word, Some(agent)),
        None if is_id(word) => visit("", word, None),
        None if is_sure => visit(name, word, None),
        None => {}
    };
    let names_id =
        |name: &str| name.len() > 2 && ["_id", "Id", "ID", ".id", "-id"].iter().any(|ending| name.ends_with(ending));
    offer("", event.get(Tag::AGENT), true);
    offer("", event.get(Tag::RESOURCE), true);
    for (tag, value) in event
        .other_tags()
        .iter()
        .filter(|(tag, value)| ![Tag::CONTEXT, Tag::PROTOCOL, Tag::HOST].contains(tag) && value.len() <= 128)
    {
        match Tag::LINKS.contains(tag) {
            true => offer("", value, true),
            false => offer(tag.name(), value, names_id(tag.name())),
        }
    }
    let mut before = "";
    for word in words_of(event.get(Tag::MESSAGE)) {
        offer(before, word, word.len() < 8 && names_id(before));
        before = word;
    }
}

/// The values of each event of a batch, and where each event's values end.
fn find(history: &History, start: At, batch: &Batch) -> (Vec<Found>, Vec<u32>) {
    let (mut all, mut ends, hasher) = (Vec::new(), Vec::new(), foldhash::fast::FixedState::default());
    batch.each(|event| {
        let (run, mut own) = (history.node(start + ends.len() as At).run, SmallVec::<[Found; MAX_VALUES]>::new());
        each_value(history, event, |name, word, agent| {
            let hash = hasher.hash_one((run, name, word));
            let stem = if word.len() >= 16 {
                word.split(['-', '_']).next().filter(|stem| stem.len() < 8)
            } else {
                word.split(|c: char| c.is_ascii_digit()).next()
            };
            if own.len() < MAX_VALUES && own.iter().all(|(other, ..)| *other != hash) {
                own.push((
                    hash,
                    agent.map_or_else(
                        || hasher.hash_one((name, stem)) as u32,
                        |agent| history.agent_roles[agent as usize],
                    ),
                    agent,
                ));
            }
        });
        all.extend(own);
        ends.push(all.len() as u32);
    });
    (all, ends)
}

impl Links {
    /// Whether a value names an agent, or is had by less than some share of the events.
    pub fn is_particular(&self, value: u32, share: f32) -> bool {
        self.value(value).agent.is_some() || self.value(value).share < share
    }

    pub fn of(history: &History) -> Self {
        let (mut links, mut numbers) = (Self::default(), HashMap::<u64, u32>::new());
        let number_values = |(found, ends): (Vec<Found>, Vec<u32>)| {
            links.event_ends.extend(ends.iter().map(|end| links.of_event.len() as u32 + end));
            for (hash, role, agent) in found {
                let number = *numbers.entry(hash).or_insert_with(|| {
                    links.values.push(Value { role, agent, share: 0.0 });
                    links.value_ends.push(0);
                    links.values.len() as u32 - 1
                });
                links.value_ends[number as usize] += 1;
                links.of_event.push(number);
            }
            Ok::<(), std::convert::Infallible>(())
        };
        let Ok(()) = threads::map_in_order(
            history.batches.iter().map(Ok),
            |(start, batch)| Ok(find(history, *start, batch)),
            number_values,
        );
        // The counts become each value's start, and move to its end as its events are filled in.
        let (mut with_value, mut ends, mut total) =
            (vec![0; links.of_event.len()], std::mem::take(&mut links.value_ends), 0);
        ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        for at in 0..history.nodes.len() as At {
            for value in links.values_of(at) {
                with_value[ends[*value as usize] as usize] = at;
                ends[*value as usize] += 1;
            }
        }
        (links.with_value, links.value_ends) = (with_value, ends);
        for value in 0..links.values.len() {
            let events = links.events_with(value as u32);
            links.values[value].share =
                events.len() as f32 / history.runs[history.node(events[0]).run as usize].events.len() as f32;
        }
        links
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
            *place == 0 || self.value(**value).share < EVERYWHERE || self.events_with(**value).len() < 20
        };
        self.values_of(at).iter().enumerate().filter(links).map(|(_, value)| *value)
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
        (&events[..place], &events[place + usize::from(events.get(place) == Some(&at))..])
    }
}

#[inline]
fn part<'a>(all: &'a [u32], ends: &[u32], index: u32) -> &'a [u32] {
    &all[index.checked_sub(1).map_or(0, |before| ends[before as usize]) as usize..ends[index as usize] as usize]
}
