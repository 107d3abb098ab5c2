//! A frame with what a diagnosis adds to it: which events are failures, which runs failed, and the
//! events that share each value.

use super::links::Links;
use crate::Result;
use crate::frame::{Frame, Kind};
use crate::ingest::{Failures, Label, TargetMatch, Trace};
use crate::trace::{Batch, Event, Sighting};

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
pub struct History {
    pub(super) frame: Frame,
    /// By row.
    is_target: Vec<bool>,
    pub(super) runs: Vec<Run>,
    pub(super) links: Links,
}

impl History {
    /// Reads a trace and its baselines. Each run of a baseline passed; `failures` says which others did.
    pub fn load(trace: &Trace, baselines: &[&Trace], failures: &Failures) -> Result<Self> {
        let mut frame = Frame::load(trace, baselines, failures.target().as_slice())?;
        let mut is_target = vec![false; frame.row_count() as usize];
        if let Some(target) = failures.target() {
            for row in frame.matching(target)? {
                is_target[row as usize] = !frame.runs()[frame.run(row) as usize].is_baseline;
            }
        }
        let mut runs = Vec::new();
        for run in frame.runs() {
            runs.push(Run {
                name: run.name.clone(),
                label: None,
                is_baseline: run.is_baseline,
                events: Vec::new(),
            });
        }
        for row in 0..frame.row_count() {
            runs[frame.run(row) as usize].events.push(row);
        }
        for run in &mut runs {
            let first_match = run.events.iter().find(|row| is_target[**row as usize]);
            run.label = if run.is_baseline {
                Some(Label {
                    failed: false,
                    failed_at: None,
                })
            } else {
                let first_match = first_match.map(|row| TargetMatch {
                    time: frame.time(*row),
                });
                failures.label(&run.name, first_match)
            };
        }
        let mentions = frame.take_mentions();
        let links = Links::of(&frame, mentions, &runs);
        Ok(Self {
            frame,
            is_target,
            runs,
            links,
        })
    }

    /// The name and the label of each run that is no baseline.
    pub fn labels(&self) -> impl Iterator<Item = (&str, Option<Label>)> + Clone {
        self.runs
            .iter()
            .filter(|run| !run.is_baseline)
            .map(|run| (run.name.as_str(), run.label))
    }

    /// How many runs the baselines have.
    pub fn baseline_runs(&self) -> usize {
        self.runs.iter().filter(|run| run.is_baseline).count()
    }

    /// Takes every run that is no baseline for a failed one whose log does not show the failure.
    pub fn assume_failed(&mut self) {
        for run in &mut self.runs {
            if !run.is_baseline {
                run.label = Some(Label {
                    failed: true,
                    failed_at: None,
                });
            }
        }
    }

    #[inline(always)]
    pub(super) fn node(&self, at: At) -> Node {
        let time = self.frame.time(at);
        Node {
            time: time.unwrap_or(i64::from(at)),
            nanos: self.frame.duration(at).unwrap_or(0),
            run: self.frame.run(at),
            agent: self.frame.agent(at),
            kind: self.frame.kind(at),
            is_target: self.is_target[at as usize],
            is_timed: time.is_some(),
        }
    }

    pub(super) fn kind(&self, at: At) -> Kind {
        self.frame.kinds()[self.frame.kind(at) as usize]
    }

    pub(super) fn agent_name(&self, at: At) -> &str {
        self.frame.agents().name(self.frame.agent(at))
    }

    /// The action of a kind.
    pub(super) fn action(&self, kind: u32) -> &str {
        self.frame
            .actions()
            .name(self.frame.kinds()[kind as usize].action)
    }

    /// An event's agent, and the agents and ids that it mentions, each with its agent if it is one.
    pub(super) fn names(&self, at: At) -> Vec<(String, Option<u32>)> {
        let mut names = vec![(self.agent_name(at).to_owned(), Some(self.frame.agent(at)))];
        self.each_event(&[at], |_, event| {
            names.extend(
                self.frame
                    .names_in(event)
                    .into_iter()
                    .map(|(name, agent)| (name.to_owned(), agent)),
            );
        });
        names
    }

    pub(super) fn sighting(&self, at: At) -> Sighting {
        let mut sighting = Sighting::default();
        self.each_event(&[at], |_, event| sighting = Sighting::of(event));
        sighting
    }

    /// The events of a run around one of them: up to `before` earlier ones, and `after` later ones.
    pub fn around(&self, event: u32, before: usize, after: usize) -> Vec<(u32, Sighting)> {
        let events = &self.runs[self.frame.run(event) as usize].events;
        let place = events.partition_point(|at| *at < event);
        let near = &events[place.saturating_sub(before)..events.len().min(place + after + 1)];
        let mut sightings = Vec::new();
        self.each_event(near, |at, event| sightings.push((at, Sighting::of(event))));
        sightings
    }

    /// Copies of some events.
    pub fn copy(&self, events: impl Iterator<Item = u32>) -> Result<Batch> {
        self.frame.copy(&events.collect::<Vec<_>>())
    }

    fn each_event(&self, events: &[At], visit: impl FnMut(At, &Event)) {
        self.frame
            .each_event(events, visit)
            .expect("the frame has read its temporary file before");
    }
}
