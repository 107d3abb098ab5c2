//! What is usual: which kinds of event passing runs have, and what follows each kind on each of its
//! links, and how soon. Where no run passed, the stretches of a run that lead to no failure serve.

use hashbrown::HashMap;

use super::history::{At, History};
use super::links::Part;

/// How many later events on a link are looked at, and how many events of a kind are learnt from.
const HORIZON: usize = 24;
const SAMPLES: usize = 300;
/// How often a step must follow for its absence to mean something.
const RELIABLE: f64 = 0.9;
/// How many nanoseconds a scheduler alone may move an event by.
pub(super) const JITTER: i64 = 5_000_000;

/// A kind of event, the role of one of its values, and whether that value is its own agent.
type Channel = (u32, Part, bool);

/// How long something usually takes, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Usual {
    pub median: i64,
    /// The longest, but for one in fifty.
    pub longest: i64,
    /// How many cases that is of.
    pub cases: usize,
}

impl Usual {
    fn of(mut nanos: Vec<i64>) -> Self {
        nanos.sort_unstable();
        Self {
            median: nanos[nanos.len() / 2],
            longest: nanos[nanos.len() - 1 - nanos.len() / 50],
            cases: nanos.len(),
        }
    }

    /// By how much a duration is longer than usual, if it is far longer.
    pub fn excess(self, nanos: i64) -> Option<i64> {
        (nanos
            > self
                .median
                .saturating_mul(3)
                .max(self.longest.saturating_mul(2))
                .saturating_add(JITTER))
        .then(|| nanos - self.median)
    }

    /// How far so many cases can be trusted, from 0 to 1.
    pub fn trust(self) -> f64 {
        self.cases as f64 / (self.cases as f64 + 0.7)
    }
}

/// A kind of event that follows another.
#[derive(Clone, Debug)]
pub(super) struct Follower {
    pub kind: u32,
    pub delay: Usual,
    /// Out of how many cases it followed.
    pub chances: usize,
    /// Whether the same agent logs both.
    pub by_same_agent: bool,
    /// An agent that logged it.
    pub agent: u32,
}

pub(super) struct Habits {
    followers: HashMap<Channel, Vec<Follower>>,
    /// By kind: in how many passing runs it occurs, and its own duration if it is a span.
    pub passing_with: Vec<usize>,
    pub durations: Vec<Option<Usual>>,
    pub passing_runs: usize,
}

impl History {
    fn channel(&self, at: At, value: u32) -> Channel {
        (
            self.node(at).kind,
            self.links.value(value).role,
            self.links.values_of(at).first() == Some(&value),
        )
    }

    /// The next events with a value, until the event's kind comes round again.
    pub(super) fn sequel(&self, at: At, value: u32, reach: usize) -> impl Iterator<Item = At> {
        let ((before, after), node) = (self.links.split(value, at), self.node(at));
        // Events of one time in different files may be in either order.
        let tied = before
            .iter()
            .rev()
            .take(reach)
            .take_while(move |other| self.node(**other).time == node.time)
            .filter(move |other| self.node(**other).agent != node.agent);
        tied.filter(move |other| self.node(**other).kind != node.kind)
            .chain(
                after
                    .iter()
                    .take(reach)
                    .take_while(move |later| self.node(**later).kind != node.kind),
            )
            .copied()
    }
}

#[derive(Default)]
struct Tally {
    chances: usize,
    /// By kind: the delays, how many were the same agent's, and an agent.
    followers: HashMap<u32, (Vec<i64>, usize, u32)>,
}

impl Habits {
    pub fn of(history: &History) -> Self {
        let passing = || history.runs.iter().filter(|run| run.has_passed());
        let mut passing_with = vec![(0, usize::MAX); history.frame.kinds().len()];
        for (number, run) in passing().enumerate() {
            for at in &run.events {
                let (count, last) = &mut passing_with[history.node(*at).kind as usize];
                *count += usize::from(std::mem::replace(last, number) != number);
            }
        }
        let samples = if passing().next().is_some() {
            samples_by_kind(
                history,
                passing().flat_map(|run| run.events.iter().copied()),
            )
        } else {
            let troubled = troubled(history);
            let rows = 0..history.frame.row_count();
            samples_by_kind(history, rows.filter(|at| !troubled[*at as usize]))
        };
        let own_durations = |events: &Vec<At>| {
            events
                .iter()
                .map(|at| history.node(*at).nanos)
                .filter(|nanos| *nanos > 0)
                .collect::<Vec<_>>()
        };
        // A kind at a time, since most of what follows one is soon found not to be reliable.
        let mut reliable = HashMap::new();
        for of_kind in &samples {
            reliable.extend(followers(history, of_kind.iter().copied()));
        }
        Self {
            followers: reliable,
            durations: samples
                .iter()
                .map(own_durations)
                .map(|nanos| (!nanos.is_empty()).then(|| Usual::of(nanos)))
                .collect(),
            passing_with: passing_with.into_iter().map(|(count, _)| count).collect(),
            passing_runs: passing().count(),
        }
    }

    /// What usually follows an event on one of its links.
    pub fn after(&self, history: &History, at: At, value: u32) -> &[Follower] {
        self.followers
            .get(&history.channel(at, value))
            .map_or(&[], Vec::as_slice)
    }

    /// The pairs of kinds of which the second usually follows the first, each with its shortest usual delay.
    pub fn orders(&self) -> HashMap<(u32, u32), i64> {
        let mut orders = HashMap::new();
        for ((kind, ..), followers) in &self.followers {
            for follower in followers {
                let delay = orders.entry((*kind, follower.kind)).or_insert(i64::MAX);
                *delay = follower.delay.median.min(*delay);
            }
        }
        orders
    }

    /// How far an event's absence from the passing runs sets it apart, from 0 to 1.
    pub fn novelty(&self, kind: u32) -> f64 {
        1.0 - (self.passing_with[kind as usize] as f64 / self.passing_runs.max(1) as f64).sqrt()
    }
}

/// By kind, up to [`SAMPLES`] of some events, evenly spread.
fn samples_by_kind(history: &History, events: impl Iterator<Item = At> + Clone) -> Vec<Vec<At>> {
    let frame = &history.frame;
    let mut counts = vec![0usize; frame.kinds().len()];
    for at in events.clone() {
        counts[frame.kind(at) as usize] += 1;
    }
    let mut seen = vec![0usize; counts.len()];
    let mut samples = vec![Vec::new(); counts.len()];
    for at in events {
        let kind = frame.kind(at) as usize;
        if seen[kind].is_multiple_of(counts[kind].div_ceil(SAMPLES)) {
            samples[kind].push(at);
        }
        seen[kind] += 1;
    }
    samples
}

/// For each event, whether a failure follows it soon on a link that is not crowded.
fn troubled(history: &History) -> Vec<bool> {
    let mut troubled = vec![false; history.frame.row_count() as usize];
    for failure in (0..history.frame.row_count()).filter(|at| history.node(*at).is_target) {
        troubled[failure as usize] = true;
        let own = history.links.values_of(failure).first().copied();
        let is_private = |value: &u32| {
            Some(*value) == own
                || history.links.value(*value).share < 0.25
                    && history.links.value(*value).agent.is_none()
                    && is_personal(history, *value, failure)
        };
        for value in history.links.links_of(failure).filter(is_private) {
            history
                .links
                .split(value, failure)
                .0
                .iter()
                .rev()
                .take(2 * HORIZON)
                .for_each(|at| troubled[*at as usize] = true);
        }
    }
    troubled
}

/// Whether no other agent of the failing one's role has had a value lately.
fn is_personal(history: &History, value: u32, failure: At) -> bool {
    let is_peer = |at: &At| {
        history.kind(*at).role == history.kind(failure).role
            && history.node(*at).agent != history.node(failure).agent
    };
    !history
        .links
        .split(value, failure)
        .0
        .iter()
        .rev()
        .take(HORIZON)
        .any(is_peer)
}

fn followers(
    history: &History,
    events: impl Iterator<Item = At>,
) -> HashMap<Channel, Vec<Follower>> {
    let (mut tallies, mut seen) = (HashMap::<Channel, Tally>::new(), Vec::new());
    for at in events {
        for value in history.links.links_of(at) {
            let (tally, node) = (
                tallies.entry(history.channel(at, value)).or_default(),
                history.node(at),
            );
            tally.chances += 1;
            seen.clear();
            for later in history
                .sequel(at, value, HORIZON)
                .map(|later| history.node(later))
            {
                if !seen.contains(&later.kind) {
                    seen.push(later.kind);
                    let (delays, by_same_agent, _) =
                        tally
                            .followers
                            .entry(later.kind)
                            .or_insert((Vec::new(), 0, later.agent));
                    delays.push(later.time - node.time);
                    *by_same_agent += usize::from(later.agent == node.agent);
                }
            }
        }
    }
    let reliable = |Tally { chances, followers }| {
        let usual = followers
            .into_iter()
            .filter(|(_, (delays, ..))| delays.len() as f64 >= RELIABLE * chances as f64);
        let follower = |(kind, (delays, same, agent)): (u32, (Vec<i64>, usize, u32))| Follower {
            kind,
            by_same_agent: same * 2 > delays.len(),
            delay: Usual::of(delays),
            chances,
            agent,
        };
        let mut followers: Vec<Follower> = usual.map(follower).collect();
        followers.shrink_to_fit();
        followers.sort_by_key(|follower| (follower.delay.median, follower.kind));
        followers
    };
    tallies
        .into_iter()
        .map(|(channel, tally)| (channel, reliable(tally)))
        .filter(|(_, followers)| !followers.is_empty())
        .collect()
}
