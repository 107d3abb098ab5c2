//! The suspects of one failure: walks back along its links, and collects what is unusual there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use super::habits::{Follower, Habits, JITTER, Usual};
use super::history::{At, History};
use crate::trace::Level;

/// How many events of one link the walk takes, and how many in all.
const PER_LINK: usize = 24;
const WALKED: usize = 240;
/// How many events before a failure that no event shows are looked at.
const UNLINKED: usize = 20_000;

/// The weight of each sort of evidence, at its best.
const ERROR: f64 = 4.0;
const BROKEN_HABIT: f64 = 3.6;
const OWN_ERROR: f64 = 2.2;
const NOVELTY: f64 = 1.8;
const LAST_CONTACT: f64 = 1.3;
/// Below this, the evidence is said to be weak.
pub(super) const WEAK: f64 = 1.9;

/// A failure: an event, or a moment of a run whose log does not show it.
#[derive(Clone, Copy)]
pub(super) struct Failure {
    pub run: u32,
    pub event: Option<At>,
    pub time: i64,
}

/// What speaks against a suspect.
#[derive(Clone, Debug)]
pub(super) enum Evidence {
    /// It is an error or a warning, or no passing run has it.
    Unusual,
    /// It is the failure, and nothing before it is unusual.
    Itself,
    /// What usually follows it did not.
    Missing(Follower),
    /// It came this late after that event, or as a span took this long.
    Late(i64, Option<At>, Usual),
    /// It is the last that another agent did about the failing one.
    LastContact,
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// The event that shows it.
    pub event: At,
    /// Who is to blame, which for a missing step need not be who logged the event.
    pub agent: u32,
    pub evidence: Evidence,
    /// When it happened, or should have.
    pub when: i64,
    pub strength: f64,
    pub score: f64,
}

impl Candidate {
    /// A copy of a cause that ranks just above its effect.
    pub fn outranking(cause: &Self, effect: &Self) -> Self {
        Self {
            score: cause.score.max(effect.score * 1.01),
            ..cause.clone()
        }
    }
}

/// For each event on the walk, how many links away it is, and the event from which it was reached.
pub(super) type Walk = HashMap<At, (f64, At)>;

pub(super) struct Inquiry<'h> {
    pub history: &'h History,
    pub habits: Habits,
    pub orders: HashMap<(u32, u32), i64>,
}

impl<'h> Inquiry<'h> {
    pub fn new(history: &'h History) -> Self {
        let habits = Habits::of(history);
        Self {
            history,
            orders: habits.orders(),
            habits,
        }
    }

    /// The events that are linked to one, directly or not, and are no later than `until`; nearest first.
    pub fn walk(&self, from: At, until: i64) -> Walk {
        let (history, links) = (self.history, &self.history.links);
        let (mut walk, mut followed) = (Walk::from([(from, (0.0, from))]), HashSet::new());
        let mut queue = BinaryHeap::from([(Reverse(0u32), from)]);
        while let Some((Reverse(cost), at)) = queue.pop().filter(|_| walk.len() < WALKED) {
            for value in links.links_of(at).filter(|value| followed.insert(*value)) {
                // The more events share a value, the less it says.
                let step = 100
                    + if links.value(value).agent.is_some() {
                        0
                    } else {
                        (links.value(value).share * 200.0) as u32
                    };
                let events = links.events_with(value);
                let earlier =
                    &events[..events.partition_point(|other| history.node(*other).time <= until)];
                let near = links.split(value, at).0.len().min(earlier.len());
                for (age, other) in earlier
                    .iter()
                    .rev()
                    .take(PER_LINK)
                    .chain(earlier[..near].iter().rev().take(PER_LINK / 4))
                    .zip(0..)
                    .map(|(other, age)| (age, *other))
                {
                    let cost = cost + step + age;
                    if walk
                        .get(&other)
                        .is_none_or(|(known, _)| f64::from(cost) / 100.0 < *known)
                    {
                        walk.insert(other, (f64::from(cost) / 100.0, at));
                        queue.push((Reverse(cost), other));
                    }
                }
            }
        }
        walk
    }

    /// The suspects of a failure, the likeliest first.
    pub fn suspects(&self, failure: Failure) -> Vec<Candidate> {
        let history = self.history;
        let walk = failure
            .event
            .map(|event| self.walk(event, failure.time))
            .unwrap_or_default();
        let run = &history.runs[failure.run as usize].events;
        let before = &run[..run
            .partition_point(|at| history.node(*at).time <= failure.time)
            .max(1)];
        let mut events: Vec<At> = if failure.event.is_some() {
            walk.keys().copied().collect()
        } else {
            before[before.len().saturating_sub(UNLINKED)..].to_vec()
        };
        events.sort_unstable();
        let mut found = Vec::new();
        for at in events {
            found.extend(self.unusual(at, failure));
            self.broken_habits(at, failure, &mut found);
        }
        found.extend(self.last_resort(failure, before));
        self.weigh(&mut found, failure, &walk);
        self.shift_blame(&mut found);
        found
    }

    fn candidate(&self, at: At, evidence: Evidence, strength: f64) -> Candidate {
        let node = self.history.node(at);
        Candidate {
            event: at,
            agent: node.agent,
            evidence,
            when: node.end(),
            strength,
            score: 0.0,
        }
    }

    fn unusual(&self, at: At, failure: Failure) -> Option<Candidate> {
        let (node, runs) = (self.history.node(at), self.habits.passing_runs as f64);
        let (novelty, is_new) = (
            self.habits.novelty(node.kind),
            self.habits.passing_with[node.kind as usize] == 0,
        );
        let strength = match self.history.kind(at).level {
            _ if failure.event == Some(at) => return None,
            Some(Level::Error | Level::Fatal) => ERROR * novelty,
            Some(Level::Warning) => {
                NOVELTY
                    * novelty
                    * novelty
                    * if runs > 0.0 {
                        0.9 + runs / (runs + 10.0)
                    } else {
                        0.9
                    }
            }
            _ if node.is_target => ERROR * novelty,
            _ => NOVELTY * runs / (runs + 2.0) * f64::from(u8::from(is_new)),
        };
        (strength > 0.3).then(|| self.candidate(at, Evidence::Unusual, strength))
    }

    /// What should have followed an event before the failure and did not, or did so far too late.
    fn broken_habits(&self, at: At, failure: Failure, found: &mut Vec<Candidate>) {
        let (history, node) = (self.history, self.history.node(at));
        if let Some(usual) = self.habits.durations[node.kind as usize]
            .filter(|usual| usual.excess(node.nanos).is_some() && failure.event != Some(at))
        {
            found.push(self.candidate(
                at,
                Evidence::Late(node.nanos, None, usual),
                BROKEN_HABIT * usual.trust(),
            ));
        }
        for value in history.links.links_of(at) {
            let followers = self.habits.after(history, at, value);
            let sequel: smallvec::SmallVec<[At; 96]> = history
                .sequel(at, value, if followers.is_empty() { 0 } else { 96 })
                .collect();
            // Once its kind has come round again, or the link is crowded, an absence proves nothing.
            let is_conclusive = || {
                sequel.len() < 96
                    && history
                        .links
                        .split(value, at)
                        .1
                        .iter()
                        .take(96)
                        .find(|later| history.node(**later).kind == node.kind)
                        .is_none_or(|again| history.node(*again).time > failure.time)
            };
            for follower in followers.iter().filter(|follower| {
                node.time.saturating_add(follower.delay.median) <= failure.time || !node.is_timed
            }) {
                // The long half of a cycle is the wait for the next job, which need not come.
                let is_idling = self
                    .orders
                    .get(&(follower.kind, node.kind))
                    .is_some_and(|back| back.saturating_mul(3) < follower.delay.median);
                let strength = BROKEN_HABIT
                    * if is_idling { 0.4 } else { 1.0 }
                    * follower.delay.trust()
                    * (follower.delay.cases as f64 / follower.chances as f64).powi(4);
                match sequel
                    .iter()
                    .find(|later| history.node(**later).kind == follower.kind)
                {
                    None if is_conclusive() && !self.came_just_before(at, value, follower) => {
                        let (agent, when) = (
                            self.who_should(at, value, follower),
                            node.time.saturating_add(follower.delay.median),
                        );
                        found.push(Candidate {
                            agent,
                            when,
                            ..self.candidate(at, Evidence::Missing(follower.clone()), strength)
                        });
                    }
                    Some(&later)
                        if node.is_timed
                            && follower
                                .delay
                                .excess(history.node(later).time - node.time)
                                .is_some() =>
                    {
                        let late = Evidence::Late(
                            history.node(later).time - node.time,
                            Some(at),
                            follower.delay,
                        );
                        found.push(Candidate {
                            when: node.time + follower.delay.median,
                            ..self.candidate(later, late, strength)
                        });
                    }
                    _ => {}
                }
            }
        }
    }

    /// Whether another agent's step, which usually follows an event at once, won the race with it this time.
    fn came_just_before(&self, at: At, value: u32, follower: &Follower) -> bool {
        let (history, earliest) = (
            self.history,
            self.history.node(at).time.saturating_sub(JITTER),
        );
        let before = history
            .links
            .split(value, at)
            .0
            .iter()
            .rev()
            .take(PER_LINK)
            .map(|at| history.node(*at));
        !follower.by_same_agent
            && before
                .take_while(|node| node.time >= earliest)
                .any(|node| node.kind == follower.kind)
    }

    /// The agent that should have logged what did not follow an event.
    fn who_should(&self, at: At, value: u32, follower: &Follower) -> u32 {
        let (history, links) = (self.history, &self.history.links);
        if follower.by_same_agent {
            return history.node(at).agent;
        }
        let has_role = |agent: &u32| {
            history.frame.role_of_agent(*agent)
                == history.frame.kinds()[follower.kind as usize].role
        };
        let named = |at: At| {
            links
                .values_of(at)
                .iter()
                .filter_map(|value| links.value(*value).agent)
                .find(has_role)
        };
        let (before, after) = links.split(value, at);
        named(at)
            .or_else(|| {
                after
                    .iter()
                    .take(PER_LINK)
                    .rev()
                    .chain(before.iter().rev().take(PER_LINK))
                    .find_map(|other| named(*other))
            })
            .unwrap_or(follower.agent)
    }

    /// The suspects that need no passing run: the failure itself, and who last dealt with it.
    fn last_resort(&self, failure: Failure, before: &[At]) -> Vec<Candidate> {
        let (history, links) = (self.history, &self.history.links);
        let Some(event) = failure.event else {
            return before
                .last()
                .map(|last| self.candidate(*last, Evidence::LastContact, 0.2))
                .into_iter()
                .collect();
        };
        let node = history.node(event);
        let is_close = |value: &u32| links.is_particular(*value, 0.3);
        let is_other = |at: &&At| {
            history.node(**at).agent != node.agent
                && (history.kind(**at).role != history.kind(event).role
                    || links.values_of(**at).contains(&links.values_of(event)[0]))
        };
        let contacts = links.links_of(event).filter(is_close).filter_map(|value| {
            links
                .split(value, event)
                .0
                .iter()
                .rev()
                .take(PER_LINK)
                .find(is_other)
        });
        let own: Vec<i64> = links
            .split(links.values_of(event)[0], event)
            .0
            .iter()
            .rev()
            .take(6)
            .map(|at| history.node(*at).time)
            .collect();
        // An agent that fails after a long silence was most likely waiting for another.
        let has_waited = own.first().zip(own.last()).is_some_and(|(last, first)| {
            node.time - last > 2 * (last - first) && node.time - last > 20_000_000
        });
        let contact = contacts.max_by_key(|at| {
            (
                links.values_of(**at).contains(&links.values_of(event)[0]),
                **at,
            )
        });
        let contact = contact.map(|at| {
            self.candidate(
                *at,
                Evidence::LastContact,
                LAST_CONTACT * if has_waited { 1.0 } else { 0.5 },
            )
        });
        contact
            .into_iter()
            .chain([self.candidate(
                event,
                Evidence::Itself,
                OWN_ERROR * if has_waited { 0.4 } else { 1.0 },
            )])
            .collect()
    }
}
