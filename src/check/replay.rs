//! Replays runs on a Petri net. With silent or duplicate transitions a run can be in many markings at
//! once, so all of them are followed: the answer is exact. Each set of markings is worked out once.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::{Settings, Verdict, Violation};
use crate::model::net::Net;
use crate::trace::text::{Interner, listed};
use crate::trace::{Event, Sighting, Tag};
use crate::{Error, Result};

/// The most markings that a run can be in at once.
const MAX_MARKINGS: usize = 500_000;

struct Run {
    /// The set of markings that it is in, and the steps that led there.
    set: usize,
    steps: HashSet<(usize, u32)>,
    last: Sighting,
    has_departed: bool,
}

pub(super) struct Replay<'n> {
    net: &'n Net,
    settings: Settings,
    lifecycle: Option<Tag>,
    labels: Interner,
    /// The transitions of each label.
    labelled: Vec<Vec<usize>>,
    sets: Vec<BTreeSet<Vec<u32>>>,
    numbers: HashMap<BTreeSet<Vec<u32>>, usize>,
    /// Where a label leads from a set, if anywhere.
    moves: HashMap<(usize, u32), Option<usize>>,
    names: Interner,
    runs: Vec<Run>,
    is_overwhelmed: bool,
}

impl<'n> Replay<'n> {
    /// The tag that ProM joins to an activity with `+`.
    pub fn lifecycle() -> Tag {
        Tag::named("lifecycle:transition")
    }

    pub fn new(net: &'n Net, settings: Settings) -> Self {
        let (mut labels, mut labelled) = (Interner::default(), Vec::new());
        for (at, transition) in net
            .transitions
            .iter()
            .enumerate()
            .filter(|(_, transition)| !transition.is_silent)
        {
            let label = labels.id(&transition.name) as usize;
            labelled.resize(labels.count(), Vec::new());
            labelled[label].push(at);
        }
        let (sets, numbers, moves, names, runs) = Default::default();
        let mut replay = Self {
            net,
            settings,
            lifecycle: Some(Self::lifecycle()),
            labels,
            labelled,
            sets,
            numbers,
            moves,
            names,
            runs,
            is_overwhelmed: false,
        };
        replay.closure(vec![net.initial()]);
        replay
    }

    /// The number of the set of some markings and all that silent transitions lead to from them.
    fn closure(&mut self, mut open: Vec<Vec<u32>>) -> Option<usize> {
        let mut set: BTreeSet<Vec<u32>> = open.iter().cloned().collect();
        while let Some(marking) = open.pop().filter(|_| !self.is_overwhelmed) {
            let silent = self
                .net
                .transitions
                .iter()
                .filter(|transition| transition.is_silent);
            open.extend(
                silent
                    .filter_map(|transition| transition.fire(&marking))
                    .filter(|next| set.insert(next.clone())),
            );
            self.is_overwhelmed = set.len() > MAX_MARKINGS;
        }
        (!set.is_empty()).then(|| {
            *self.numbers.entry(set.clone()).or_insert_with(|| {
                self.sets.push(set);
                self.sets.len() - 1
            })
        })
    }

    fn fired(&self, set: usize, label: u32) -> impl Iterator<Item = (usize, Vec<u32>)> {
        let transitions = &self.labelled[label as usize];
        self.sets[set].iter().flat_map(move |marking| {
            transitions
                .iter()
                .filter_map(|at| Some((*at, self.net.transitions[*at].fire(marking)?)))
        })
    }

    pub fn add(&mut self, event: &Event) {
        let run = self.names.id(event.run()) as usize;
        self.runs.extend((run == self.runs.len()).then(|| Run {
            set: 0,
            steps: HashSet::new(),
            last: Sighting::default(),
            has_departed: false,
        }));
        if self.runs[run].has_departed || self.is_overwhelmed {
            return;
        }
        let joined = || {
            self.labels
                .find(&format!("{}+{}", event.kind(), event.get(self.lifecycle?)))
        };
        let step = self
            .labels
            .find(event.kind())
            .or_else(joined)
            .map(|label| (self.runs[run].set, label));
        let next = step.and_then(|(set, label)| {
            self.moves.get(&(set, label)).copied().unwrap_or_else(|| {
                let next =
                    self.closure(self.fired(set, label).map(|(_, marking)| marking).collect());
                *self.moves.entry((set, label)).or_insert(next)
            })
        });
        let run = &mut self.runs[run];
        run.steps.extend(step);
        (run.set, run.has_departed, run.last) =
            (next.unwrap_or(run.set), next.is_none(), Sighting::of(event));
    }

    /// A net that does not say where it ends does so in the places that nothing takes from.
    fn can_end(&self, set: usize) -> bool {
        let is_taken = |place: usize| {
            self.net
                .transitions
                .iter()
                .flat_map(|transition| &transition.takes)
                .any(|(taken, _)| *taken == place)
        };
        let has_sinks = !(0..self.net.places.len()).all(is_taken);
        let is_drained = |marking: &[u32]| {
            !has_sinks || (0..marking.len()).all(|place| marking[place] == 0 || !is_taken(place))
        };
        self.sets[set].iter().any(|marking| {
            if self.net.has_end() {
                self.net.is_end(marking)
            } else {
                is_drained(marking)
            }
        })
    }

    pub fn finish(self) -> Result<Verdict> {
        if self.is_overwhelmed {
            return Err(Error::request(format!(
                "silent transitions lead to more than {MAX_MARKINGS} markings at once; `model analyze` says whether the net is bounded"
            )));
        }
        let (mut verdict, mut ends, mut steps) = (
            Verdict {
                name: self.net.name.clone(),
                ..Verdict::default()
            },
            HashMap::new(),
            HashSet::<(usize, u32)>::new(),
        );
        for (run, name) in self.runs.iter().zip(self.names.names()) {
            let problem = match (
                run.has_departed,
                *ends.entry(run.set).or_insert_with(|| self.can_end(run.set)),
            ) {
                (true, _) if self.labels.find(&run.last.action).is_none() => {
                    format!("`{}` came, which the net does not have", run.last.action)
                }
                (true, _) => format!("`{}` came, which cannot fire there", run.last.action),
                (_, true) => {
                    verdict.passed += 1;
                    steps.extend(&run.steps);
                    continue;
                }
                _ if self.settings.partial => {
                    verdict.open += 1;
                    continue;
                }
                _ => "the run ended before the final marking".into(),
            };
            verdict.failed += 1;
            if verdict.violations.len() < self.settings.kept {
                let enabled = listed(
                    self.labels
                        .names()
                        .zip(0..)
                        .filter(|(_, label)| self.fired(run.set, *label).next().is_some())
                        .map(|(name, _)| name),
                    8,
                );
                let expected = if enabled.is_empty() {
                    "the end".into()
                } else {
                    enabled
                };
                verdict.violations.push(Violation {
                    run: name.into(),
                    expected,
                    problem,
                    events: vec![run.last.clone()],
                    ..Violation::default()
                });
            }
        }
        verdict.seen.fired = steps
            .into_iter()
            .flat_map(|(set, label)| self.fired(set, label).map(|(transition, _)| transition))
            .collect();
        Ok(verdict)
    }
}
