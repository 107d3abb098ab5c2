//! A whole trace in memory, with each event's run, agent and kind as numbers.

use hashbrown::HashMap;

use super::links::Links;
use crate::Result;
use crate::ingest::{Failures, Label, Request, Trace};
use crate::trace::text::{Interner, role};
use crate::trace::{Batch, Event, Level, Sighting, Tag};

/// An event's place in a [`History`]. Within a run, that is the timeline's order.
pub(super) type At = u32;

/// What the analyses need of one event.
#[derive(Clone, Copy)]
pub(super) struct Node {
    /// Its time, or its place if it has none.
    pub time: i64,
    /// Its own duration, if it is a span; else 0.
    pub nanos: i64,
    pub run: u32,
    pub agent: u32,
    pub kind: u32,
    pub is_target: bool,
    pub is_timed: bool,
}

impl Node {
    /// When its outcome was known.
    pub fn end(&self) -> i64 {
        self.time.saturating_add(self.nanos)
    }
}

/// A sort of event: the same action at the same level, by any agent of one role.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    pub role: u32,
    pub action: u32,
    pub level: Option<Level>,
}

pub(super) struct Run {
    pub name: String,
    pub label: Option<Label>,
    /// Whether it was given as a baseline, and so passed whatever it logs.
    pub is_baseline: bool,
    pub events: Vec<At>,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        self.label.is_some_and(|label| !label.failed)
    }

    pub fn has_failed(&self) -> bool {
        self.label.is_some_and(|label| label.failed)
    }
}

/// The events of a trace and its baselines, and what links them.
#[derive(Default)]
pub struct History {
    /// The events, each batch with the place of its first.
    pub(super) batches: Vec<(At, Batch)>,
    pub(super) nodes: Vec<Node>,
    pub(super) runs: Vec<Run>,
    pub(super) kinds: Vec<Kind>,
    pub(super) agents: Interner,
    /// Each agent's role, as a number of `roles`.
    pub(super) agent_roles: Vec<u32>,
    pub(super) roles: Interner,
    pub(super) actions: Interner,
    pub(super) links: Links,
    kind_numbers: HashMap<Kind, u32>,
}

impl History {
    /// Reads a trace and its baselines. Each run of a baseline passed; `failures` says which others did.
    pub fn load(trace: &Trace, baselines: &[&Trace], failures: Option<&Failures>) -> Result<Self> {
        Trace::share_templates(&[&[trace], baselines].concat())?;
        let mut history = Self::default();
        history.add(trace, failures, false)?;
        baselines.iter().try_for_each(|baseline| history.add(baseline, None, true))?;
        history.links = Links::of(&history);
        Ok(history)
    }

    fn add(&mut self, trace: &Trace, failures: Option<&Failures>, is_baseline: bool) -> Result<()> {
        let target = failures.and_then(Failures::target);
        let request = Request::everything().with_kinds().in_runs().also(target.iter().flat_map(|target| target.tags()));
        let timeline = trace.noted_timeline(&request, |event, note| {
            note.extend(target.filter(|target| target.matches(event)).map(|_| '!'));
            true
        })?;
        let (first_run, mut names) = (self.runs.len(), Interner::default());
        self.nodes.reserve_exact(timeline.events() as usize);
        for batch in timeline.in_batches_of(1 << 14) {
            let (batch, start) = (batch?, self.nodes.len() as At);
            batch.each(|event| {
                let run = first_run + names.id(event.run()) as usize;
                if run == self.runs.len() {
                    self.runs.push(Run { name: event.run().into(), label: None, is_baseline, events: Vec::new() });
                }
                self.push(event, run);
            });
            self.batches.push((start, batch));
        }
        for run in &mut self.runs[first_run..] {
            let first_match = run
                .events
                .iter()
                .map(|at| self.nodes[*at as usize])
                .find(|node| node.is_target)
                .map(|node| node.is_timed.then_some(node.time));
            run.label = if is_baseline {
                Some(Label { failed: false, failed_at: None })
            } else {
                failures.and_then(|failures| failures.label(&run.name, first_match))
            };
        }
        Ok(())
    }

    fn push(&mut self, event: &Event, run: usize) {
        let agent = self.agents.id(event.get(Tag::AGENT));
        if agent as usize == self.agent_roles.len() {
            self.agent_roles.push(self.roles.id(&role(event.get(Tag::AGENT))));
        }
        let kind = Kind {
            role: self.agent_roles[agent as usize],
            action: self.actions.id(event.kind()),
            level: event.level(),
        };
        let number = *self.kind_numbers.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            self.kinds.len() as u32 - 1
        });
        self.runs[run].events.push(self.nodes.len() as At);
        self.nodes.push(Node {
            time: event.time.unwrap_or(self.nodes.len() as i64),
            nanos: event.duration().unwrap_or(0).max(0),
            run: run as u32,
            agent,
            kind: number,
            is_target: !event.get(Tag::NOTE).is_empty(),
            is_timed: event.time.is_some(),
        });
    }

    /// The name and the label of each run that is no baseline.
    pub fn labels(&self) -> impl Iterator<Item = (&str, Option<Label>)> + Clone {
        self.runs.iter().filter(|run| !run.is_baseline).map(|run| (run.name.as_str(), run.label))
    }

    /// How many runs the baselines have.
    pub fn baseline_runs(&self) -> usize {
        self.runs.iter().filter(|run| run.is_baseline).count()
    }

    /// Takes every run that is no baseline for a failed one whose log does not show the failure.
    pub fn assume_failed(&mut self) {
        self.runs
            .iter_mut()
            .filter(|run| !run.is_baseline)
            .for_each(|run| run.label = Some(Label { failed: true, failed_at: None }));
    }

    #[inline]
    pub(super) fn node(&self, at: At) -> &Node {
        &self.nodes[at as usize]
    }

    pub(super) fn kind(&self, at: At) -> Kind {
        self.kinds[self.node(at).kind as usize]
    }

    pub(super) fn agent_name(&self, at: At) -> &str {
        self.agents.name(self.node(at).agent)
    }

    pub(super) fn event(&self, at: At) -> Event<'_> {
        let (start, batch) = &self.batches[self.batches.partition_point(|(start, _)| *start <= at) - 1];
        batch.event((at - start) as usize)
    }

    pub(super) fn sighting(&self, at: At) -> Sighting {
        Sighting::of(&self.event(at))
    }

    /// The events of a run around one of them: up to `before` earlier ones, and `after` later ones.
    pub fn around(&self, event: u32, before: usize, after: usize) -> Vec<(u32, Sighting)> {
        let events = &self.runs[self.node(event).run as usize].events;
        let place = events.partition_point(|at| *at < event);
        events[place.saturating_sub(before)..events.len().min(place + after + 1)]
            .iter()
            .map(|at| (*at, self.sighting(*at)))
            .collect()
    }

    /// Copies of some events.
    pub fn copy(&self, events: impl Iterator<Item = u32>) -> Batch {
        let mut batch = Batch::default();
        events.map(|at| self.event(at)).for_each(|event| batch.push(&event, event.tags()));
        batch
    }
}
