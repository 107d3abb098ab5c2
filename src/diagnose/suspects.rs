//! The suspects of one failure: walks back along its links, collects what is unusual there, and
//! moves the blame from each effect to what explains it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use super::habits::{Follower, Habits, Usual};
use super::history::{At, History};
use crate::trace::Level;

/// How many events of one link the walk takes, how many in all, and how many suspects are compared.
const PER_LINK: usize = 24;
const WALKED: usize = 240;
const COMPARED: usize = 24;
/// How many events before a failure that no event shows are looked at.
const UNLINKED: usize = 20_000;
/// What is left of a suspect's weight after each link between it and the failure.
const PER_HOP: f64 = 0.85;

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
    when: i64,
    pub strength: f64,
    pub score: f64,
}

impl Candidate {
    /// A copy of a cause that ranks just above its effect.
    pub fn outranking(cause: &Self, effect: &Self) -> Self {
        Self { score: cause.score.max(effect.score * 1.01), ..cause.clone() }
    }
}

/// For each event on the walk, how many links away it is, and the event from which it was reached.
pub(super) type Walk = HashMap<At, (f64, At)>;

pub(super) struct Inquiry<'h> {
    pub history: &'h History,
    pub habits: Habits,
    orders: HashSet<(u32, u32)>,
}

impl<'h> Inquiry<'h> {
    pub fn new(history: &'h History) -> Self {
        let habits = Habits::of(history);
        Self { history, orders: habits.orders(), habits }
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
                    + if links.value(value).agent.is_some() { 0 } else { (links.value(value).share * 200.0) as u32 };
                let events = links.events_with(value);
                let earlier = &events[..events.partition_point(|other| history.node(*other).time <= until)];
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
                    if walk.get(&other).is_none_or(|(known, _)| f64::from(cost) / 100.0 < *known) {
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
        let walk = failure.event.map(|event| self.walk(event, failure.time)).unwrap_or_default();
        let run = &history.runs[failure.run as usize].events;
        let before = &run[..run.partition_point(|at| history.node(*at).time <= failure.time).max(1)];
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
        Candidate { event: at, agent: node.agent, evidence, when: node.end(), strength, score: 0.0 }
    }

    fn unusual(&self, at: At, failure: Failure) -> Option<Candidate> {
        let (node, runs) = (self.history.node(at), self.habits.passing_runs as f64);
        let (novelty, is_new) = (self.habits.novelty(node.kind), self.habits.passing_with[node.kind as usize] == 0);
        let strength = match self.history.kind(at).level {
            _ if failure.event == Some(at) => return None,
            Some(Level::Error | Level::Fatal) => ERROR * novelty,
            Some(Level::Warning) => {
                NOVELTY * novelty * novelty * if runs > 0.0 { 0.9 + runs / (runs + 10.0) } else { 0.9 }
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
            found.push(self.candidate(at, Evidence::Late(node.nanos, None, usual), BROKEN_HABIT * usual.trust()));
        }
        for value in history.links.links_of(at) {
            let followers = self.habits.after(history, at, value);
            let sequel: smallvec::SmallVec<[At; 96]> =
                history.sequel(at, value, if followers.is_empty() { 0 } else { 96 }).collect();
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
            for follower in followers
                .iter()
                .filter(|follower| node.time.saturating_add(follower.delay.median) <= failure.time || !node.is_timed)
            {
                let strength = BROKEN_HABIT
                    * follower.delay.trust()
                    * (follower.delay.cases as f64 / follower.chances as f64).powi(4);
                match sequel.iter().find(|later| history.node(**later).kind == follower.kind) {
                    None if is_conclusive() => {
                        let (agent, when) =
                            (self.who_should(at, value, follower), node.time.saturating_add(follower.delay.median));
                        found.push(Candidate {
                            agent,
                            when,
                            ..self.candidate(at, Evidence::Missing(follower.clone()), strength)
                        });
                    }
                    Some(&later)
                        if node.is_timed && follower.delay.excess(history.node(later).time - node.time).is_some() =>
                    {
                        let late = Evidence::Late(history.node(later).time - node.time, Some(at), follower.delay);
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

    /// The agent that should have logged what did not follow an event.
    fn who_should(&self, at: At, value: u32, follower: &Follower) -> u32 {
        let (history, links) = (self.history, &self.history.links);
        if follower.by_same_agent {
            return history.node(at).agent;
        }
        let has_role = |agent: &u32| history.agent_roles[*agent as usize] == history.kinds[follower.kind as usize].role;
        let named = |at: At| links.values_of(at).iter().filter_map(|value| links.value(*value).agent).find(has_role);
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
            return before.last().map(|last| self.candidate(*last, Evidence::LastContact, 0.2)).into_iter().collect();
        };
        let node = history.node(event);
        let is_close = |value: &u32| links.value(*value).agent.is_some() || links.value(*value).share < 0.3;
        let is_other = |at: &&At| {
            history.node(**at).agent != node.agent
                && (history.kind(**at).role != history.kind(event).role
                    || links.values_of(**at).contains(&links.values_of(event)[0]))
        };
        let contacts = links
            .links_of(event)
            .filter(is_close)
            .filter_map(|value| links.split(value, event).0.iter().rev().take(PER_LINK).find(is_other));
        let own: Vec<i64> = links
            .split(links.values_of(event)[0], event)
            .0
            .iter()
            .rev()
            .take(6)
            .map(|at| history.node(*at).time)
            .collect();
        // An agent that fails after a long silence was most likely waiting for another.
        let has_waited = own
            .first()
            .zip(own.last())
            .is_some_and(|(last, first)| node.time - last > 2 * (last - first) && node.time - last > 20_000_000);
        let contact = contacts.max_by_key(|at| (links.values_of(**at).contains(&links.values_of(event)[0]), **at));
        let contact = contact
            .map(|at| self.candidate(*at, Evidence::LastContact, LAST_CONTACT * if has_waited { 1.0 } else { 0.5 }));
        contact
            .into_iter()
            .chain([self.candidate(event, Evidence::Itself, OWN_ERROR * if has_waited { 0.4 } else { 1.0 })])
            .collect()
    }

    /// Scores each candidate, and keeps the best for each thing that went wrong.
    fn weigh(&self, found: &mut Vec<Candidate>, failure: Failure, walk: &Walk) {
        let history = self.history;
        let excess = |candidate: &Candidate| {
            if let Evidence::Late(nanos, _, usual) = candidate.evidence { usual.excess(nanos) } else { None }
        };
        let longest = found.iter().filter_map(excess).max().unwrap_or(1);
        let has_errors = found
            .iter()
            .any(|candidate| matches!(candidate.evidence, Evidence::Unusual) && candidate.strength > WEAK * 1.5);
        let failing = failure.event.map(|event| history.node(event).agent);
        for candidate in found.iter_mut() {
            let is_habit = matches!(candidate.evidence, Evidence::Missing(_) | Evidence::Late(..));
            // A delay matters as far as it accounts for the time until the failure.
            let wait = if failure.event.is_some() { (failure.time - candidate.when).max(longest / 2) } else { longest };
            candidate.strength *=
                excess(candidate).map_or(1.0, |excess| (3.0 * excess as f64 / wait.max(1) as f64).min(1.0));
            candidate.strength *= match failing {
                Some(agent) if is_habit && agent == candidate.agent => 0.5,
                // With no link to go by, a long run always has some step that is late or left out.
                None if is_habit => (if has_errors { 0.5 } else { 0.8 }) * self.tightness(candidate),
                _ => 1.0,
            };
            let anchor =
                if let Evidence::Late(_, Some(anchor), _) = candidate.evidence { anchor } else { candidate.event };
            candidate.score =
                candidate.strength * PER_HOP.powf(walk.get(&anchor).map_or(0.0, |(hops, _)| (hops - 1.0).max(0.0)));
        }
        // Of the signs of one thing, the nearest to it is kept, with the best score of any.
        let subject = |candidate: &Candidate| {
            (candidate.agent, self.subject(candidate), std::mem::discriminant(&candidate.evidence))
        };
        let nearness = |candidate: &Candidate| match candidate.evidence {
            Evidence::Missing(_) => {
                (history.node(candidate.event).agent == candidate.agent, i64::from(candidate.event))
            }
            Evidence::Late(_, anchor, _) => (true, anchor.map_or(0, i64::from)),
            _ => (true, -i64::from(candidate.event)),
        };
        let mut best: HashMap<_, Candidate> = HashMap::new();
        for candidate in found.drain(..) {
            let kept = best.entry(subject(&candidate)).or_insert_with(|| candidate.clone());
            let (score, strength) = (kept.score.max(candidate.score), kept.strength.max(candidate.strength));
            let is_better = candidate.score > 1.5 * kept.score
                || candidate.score * 1.5 > kept.score && nearness(&candidate) > nearness(kept);
            *kept = Candidate { score, strength, ..if is_better { candidate } else { kept.clone() } };
        }
        found.extend(best.into_values());
        found.sort_by_key(|candidate| (candidate.when, candidate.event, self.subject(candidate)));
        // Other things being equal, what came first is the cause.
        found
            .iter_mut()
            .filter(|candidate| candidate.strength >= WEAK)
            .zip(0..)
            .for_each(|(candidate, place)| candidate.score *= 0.9f64.powi(place.min(8)));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(COMPARED);
    }

    /// How closely a step is tied to what it should follow, from 0 to 1. One that follows late and
    /// in another agent is at the end of many others, any of which may be the one that failed.
    fn tightness(&self, candidate: &Candidate) -> f64 {
        let (Evidence::Missing(Follower { delay, .. }) | Evidence::Late(_, _, delay)) = &candidate.evidence else {
            return 1.0;
        };
        let run = &self.history.runs[self.history.node(candidate.event).run as usize].events;
        let length = self.history.node(run[run.len() - 1]).time.saturating_sub(self.history.node(run[0]).time).max(1);
        let is_own = self.history.node(candidate.event).agent == candidate.agent;
        (1.0 + 10.0 * delay.longest as f64 / length as f64).powf(-0.5) * if is_own { 1.0 } else { 0.8 }
    }

    /// The kind of event that a candidate is about.
    pub fn subject(&self, candidate: &Candidate) -> u32 {
        if let Evidence::Missing(follower) = &candidate.evidence {
            follower.kind
        } else {
            self.history.node(candidate.event).kind
        }
    }

    fn explains(&self, cause: &Candidate, effect: &Candidate) -> bool {
        let (history, links) = (self.history, &self.history.links);
        let (first, second) = (self.subject(cause), self.subject(effect));
        let is_habit = |candidate: &Candidate| matches!(candidate.evidence, Evidence::Missing(_) | Evidence::Late(..));
        let usually_precedes = |a, b| self.orders.contains(&(a, b)) && !self.orders.contains(&(b, a));
        let is_earlier = match (&cause.evidence, &effect.evidence) {
            (Evidence::Itself | Evidence::LastContact, _) => false,
            // An agent's own trouble explains a step that it left out, even if it was logged later.
            (Evidence::Unusual, Evidence::Missing(_)) if cause.agent == effect.agent && cause.event > effect.event => {
                return cause.strength > effect.strength;
            }
            (Evidence::Missing(_), Evidence::Unusual) if cause.agent == effect.agent => false,
            _ if is_habit(cause) && is_habit(effect) && usually_precedes(second, first) => false,
            _ => {
                is_habit(cause) && is_habit(effect) && usually_precedes(first, second)
                    || (cause.when, cause.event) < (effect.when, effect.event)
            }
        };
        let shares_value = || {
            let own = links.values_of(effect.event)[0];
            let lately = links
                .split(own, effect.event)
                .0
                .iter()
                .rev()
                .take(4)
                .filter(|at| history.node(**at).agent == effect.agent);
            let names_cause =
                |at: &At| links.values_of(*at).iter().any(|value| links.value(*value).agent == Some(cause.agent));
            let is_telling = |value: &u32| links.value(*value).agent.is_some() || links.value(*value).share < 0.3;
            links.links_of(cause.event).filter(is_telling).any(|value| links.values_of(effect.event).contains(&value))
                || lately.into_iter().any(names_cause)
        };
        is_earlier && cause.strength >= 0.6 * effect.strength && shares_value()
    }

    /// Passes each candidate's score on to the one that explains it, from the last effect backwards.
    fn shift_blame(&self, found: &mut [Candidate]) {
        let count = found.len();
        let explainer = |effect: usize| {
            (0..count)
                .filter(|cause| *cause != effect && self.explains(&found[*cause], &found[effect]))
                .max_by(|a, b| found[*a].score.total_cmp(&found[*b].score))
        };
        let explainers: Vec<Option<usize>> = (0..count).map(explainer).collect();
        let scores: Vec<f64> = found.iter().map(|candidate| candidate.score).collect();
        for effect in (0..count).filter(|effect| explainers[*effect].is_some()) {
            let root = std::iter::successors(Some(effect), |at| explainers[*at]).take(count + 1).enumerate().last();
            // Candidates that explain each other in a ring keep their scores.
            if let Some((_, root)) = root.filter(|(steps, _)| *steps < count) {
                found[root].score = found[root].score.max(scores[effect]);
                found[effect].score = scores[effect].min(scores[root]) * 0.6;
            }
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
}
