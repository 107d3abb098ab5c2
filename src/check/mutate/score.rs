//! Checks the mutants of a passing trace on all cores, and keeps those that survive.

use super::change::{Change, Operator};
use super::mutator::Mutator;
use crate::check::matching::Matcher;
use crate::check::monitor::Monitor;
use crate::check::net_replay::NetReplay;
use crate::check::settings::Settings;
use crate::check::verdict::Verdict;
use crate::ingest::{Request, Trace};
use crate::model::Model;
use crate::trace::time::{HOUR, SECOND};
use crate::trace::{Batch, Sighting, Tag};
use crate::{Error, Result, threads};

/// The most events of a trace that is mutated, since each mutant is checked whole.
const MAX_EVENTS: u64 = 200_000;
/// The delay for a model with no deadline: long enough that anyone would call it a fault.
const DEFAULT_DELAY: i64 = HOUR;
/// How many events are sampled for each mutant that is wanted, since not every event gives one.
const SAMPLED_EVENTS_PER_MUTANT: usize = 4;

/// A changed trace that the check still passed.
pub struct Survivor {
    /// The event that was changed.
    pub event: Sighting,
    /// What was done to it.
    pub change: Change,
}

/// How one operator's mutants fared.
pub struct Score {
    /// The operator.
    pub operator: Operator,
    /// How many mutants it made.
    pub made: usize,
    /// The mutants that were not killed.
    pub survivors: Vec<Survivor>,
}

impl Score {
    /// How many mutants failed the check.
    pub fn killed(&self) -> usize {
        self.made - self.survivors.len()
    }
}

/// A change to the event at an index.
struct Mutation {
    target: usize,
    change: Change,
}

/// A trace in memory, and the model that it passes.
pub struct PassingTrace<'m> {
    model: &'m Model,
    mutator: Mutator<'m>,
}

impl<'m> PassingTrace<'m> {
    /// Reads a trace, which must pass. `site` is the tag that says where an agent is.
    pub fn read(model: &'m Model, trace: &Trace, site: Tag) -> Result<Self> {
        let passing = Self {
            model,
            mutator: read_events(model, trace, site)?,
        };
        let verdicts = passing.check(passing.mutator.events())?;
        if let Some(failed) = verdicts.iter().find(|verdict| !verdict.holds()) {
            return Err(Error::request(format!(
                "`{}` fails on this trace as it is, so every mutant would be killed; \
                 see `check`, or choose others with --only",
                failed.name
            )));
        }
        Ok(passing)
    }

    /// Checks an operator's mutants: all, or `most` of them spread evenly over the trace.
    pub fn score(&self, operator: Operator, most: usize) -> Result<Score> {
        let candidates = self.sample_mutations(operator, most);
        let made = candidates.len().min(most);
        let evenly_spaced = (0..made).map(|number| number * candidates.len() / made);
        let chosen = evenly_spaced.map(|index| &candidates[index]);

        let mut survivors = Vec::new();
        threads::map_in_order(
            chosen.map(Ok),
            |mutation| self.survivor_of(mutation),
            |survivor| {
                if let Some(survivor) = survivor {
                    survivors.push(survivor);
                }
                Ok(())
            },
        )?;
        Ok(Score {
            operator,
            made,
            survivors,
        })
    }

    /// An operator's changes to a sample of evenly spaced events. The sample is sized to yield at
    /// least `wanted` changes as a rule.
    fn sample_mutations(&self, operator: Operator, wanted: usize) -> Vec<Mutation> {
        let events = self.mutator.events().len();
        let sample_size = wanted.saturating_mul(SAMPLED_EVENTS_PER_MUTANT).max(1);
        let stride = events / sample_size + 1;
        let mut mutations = Vec::new();
        for target in (0..events).step_by(stride) {
            for change in self.mutator.changes(operator, target) {
                mutations.push(Mutation { target, change });
            }
        }
        mutations
    }

    /// Makes and checks one mutant. Returns `None` if it is killed.
    fn survivor_of(&self, mutation: &Mutation) -> Result<Option<Survivor>> {
        let mutant = self.mutator.apply(&mutation.change, mutation.target);
        let survives = self.check(&mutant)?.iter().all(Verdict::holds);
        if !survives {
            return Ok(None);
        }
        Ok(Some(Survivor {
            event: Sighting::of(&self.mutator.events().event(mutation.target)),
            change: mutation.change.clone(),
        }))
    }

    fn check(&self, events: &Batch) -> Result<Vec<Verdict>> {
        let settings = Settings {
            partial: false,
            max_violations: 0,
        };
        match self.model {
            Model::Spec(spec) => {
                let mut monitor = Monitor::new(spec, settings);
                monitor.push_matched(events);
                Ok(monitor.finish())
            }
            Model::Net(net) => {
                let mut replay = NetReplay::new(net, settings);
                events.each(|event| replay.push(event));
                Ok(vec![replay.finish()?])
            }
        }
    }
}

fn read_events<'m>(model: &'m Model, trace: &Trace, site: Tag) -> Result<Mutator<'m>> {
    let matcher = match model {
        Model::Spec(spec) => Some(Matcher::new(spec)),
        Model::Net(_) => None,
    };
    let mut named_tags = Vec::new();
    if let Some(matcher) = &matcher {
        for selector in matcher.selectors() {
            named_tags.extend(selector.tags());
        }
    }
    named_tags.push(site);

    let timeline = trace.timeline(&Request::everything().with(named_tags).in_runs())?;
    if timeline.events_left() > MAX_EVENTS {
        return Err(Error::request(format!(
            "the trace has more than {MAX_EVENTS} events; \
             choose a part with --since and --until, or -k"
        )));
    }
    let tag_names = timeline.tag_names().clone();
    let mut mutator = Mutator::new(matcher, tag_names, site, delay_for(model));
    timeline.each(|event| mutator.push(event))?;
    Ok(mutator)
}

/// A delay that is well past every deadline of a model: twice the longest, and a second more in
/// case the longest is zero.
fn delay_for(model: &Model) -> i64 {
    let Model::Spec(spec) = model else {
        return DEFAULT_DELAY;
    };
    let mut limits = Vec::new();
    for machine in &spec.machines {
        limits.push(machine.within);
        for state in &machine.states {
            limits.push(state.within);
        }
    }
    match limits.into_iter().flatten().max() {
        Some(limit) => limit.saturating_mul(2).saturating_add(SECOND),
        None => DEFAULT_DELAY,
    }
}
