//! How strong a spec is: changes a passing trace as a fault would, and sees whether the check notices.

use std::collections::BTreeSet;

use super::hits::Matcher;
use super::replay::Replay;
use super::{Monitor, Settings, Verdict};
use crate::frame::words_of;
use crate::ingest::{Request, Trace};
use crate::model::Model;
use crate::trace::time::{SECOND, spell_duration};
use crate::trace::{Batch, Event, Sighting, Tag, number};
use crate::{Error, Result, threads};

/// The most events of a trace that is mutated, since each mutant is checked whole.
const MAX_EVENTS: u64 = 200_000;

/// A way in which a fault changes a trace.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Operator {
    /// An event does not happen.
    Drop,
    /// It happens twice.
    Repeat,
    /// It changes places with its agent's next event.
    Reorder,
    /// It, and all that follows in its run, comes much later.
    Delay,
    /// A value in it is another.
    WrongValue,
    /// It is for another agent.
    WrongReceiver,
    /// It happens at another site.
    WrongSite,
    /// Its agent logs nothing from there on.
    EarlyDeath,
}

/// A changed trace that the check still passed.
pub struct Survivor {
    /// The event that was changed.
    pub event: Sighting,
    /// What was done to it.
    pub change: String,
}

/// How one operator's mutants fared.
pub struct Score {
    /// The operator.
    pub operator: Operator,
    /// How many mutants it made.
    pub made: usize,
    /// Those that were not killed.
    pub survivors: Vec<Survivor>,
}

/// One mutant: an event, and for the operators that change a tag, the tag and its new value.
struct Mutant {
    at: usize,
    edit: Option<(Tag, String)>,
    change: String,
}

/// A trace that passes, and the model that it passes.
pub struct Subject<'m> {
    model: &'m Model,
    matcher: Option<Matcher<'m>>,
    events: Batch,
    agents: BTreeSet<String>,
    site: Tag,
    tag_names: crate::trace::TagNames,
    /// How long a delay is: well past any deadline.
    delay: i64,
}

impl<'m> Subject<'m> {
    /// Reads a trace, which must pass. `site` is the tag that says where an agent is.
    pub fn read(model: &'m Model, trace: &Trace, site: Tag) -> Result<Self> {
        let spec = if let Model::Spec(spec) = model {
            Some(spec)
        } else {
            None
        };
        let matcher = spec.map(Matcher::new);
        let named = matcher
            .iter()
            .flat_map(Matcher::selectors)
            .flat_map(|selector| selector.tags())
            .chain([site]);
        let timeline = trace.timeline(&Request::everything().with(named).in_runs())?;
        if timeline.events() > MAX_EVENTS {
            return Err(Error::request(format!(
                "the trace has more than {MAX_EVENTS} events; choose a part with --since and --until, or -k"
            )));
        }
        let deadlines = spec
            .iter()
            .flat_map(|spec| &spec.machines)
            .flat_map(|machine| {
                machine
                    .states
                    .iter()
                    .map(|state| state.within)
                    .chain([machine.within])
            });
        let delay = deadlines
            .flatten()
            .max()
            .map_or(3600 * SECOND, |longest| longest.saturating_mul(2) + SECOND);
        let mut subject = Self {
            model,
            matcher,
            events: Batch::default(),
            agents: BTreeSet::new(),
            site,
            tag_names: timeline.tag_names().clone(),
            delay,
        };
        let mut events = Batch::default();
        timeline.each(|event| {
            subject.agents.insert(event.get(Tag::AGENT).into());
            subject.push_noted(event, &mut events);
        })?;
        subject.events = events;
        match subject
            .check(&subject.events)?
            .iter()
            .find(|verdict| !verdict.holds())
        {
            Some(verdict) => Err(Error::request(format!(
                "`{}` fails on this trace as it is, so every mutant would be killed; see `check`, or choose others with --only",
                verdict.name
            ))),
            None => Ok(subject),
        }
    }

    fn push_noted(&self, event: &Event, batch: &mut Batch) {
        let mut note = crate::trace::AnnotationWriter::default();
        self.matcher
            .iter()
            .for_each(|matcher| _ = matcher.note(event, &mut note));
        batch.push_annotated(event, event.tags(), note.reader());
    }

    fn check(&self, events: &Batch) -> Result<Vec<Verdict>> {
        let settings = Settings {
            partial: false,
            kept: 0,
        };
        match self.model {
            Model::Spec(spec) => {
                let mut monitor = Monitor::new(spec, settings);
                monitor.add(events);
                Ok(monitor.finish())
            }
            Model::Net(net) => {
                let mut replay = Replay::new(net, settings);
                events.each(|event| replay.add(event));
                Ok(vec![replay.finish()?])
            }
        }
    }

    /// The next event of the same agent in the same run.
    fn next_of_agent(&self, at: usize) -> Option<usize> {
        let own = self.events.event(at);
        (at + 1..self.events.len().min(at + 5000)).find(|later| {
            [Tag::AGENT, Tag::RUN]
                .iter()
                .all(|tag| self.events.event(*later).get(*tag) == own.get(*tag))
        })
    }

    /// The mutants that an operator makes of one event.
    fn mutants(&self, operator: Operator, at: usize) -> Vec<Mutant> {
        let event = self.events.event(at);
        let (message, plain) = (event.get(Tag::MESSAGE), |change: String| {
            vec![Mutant {
                at,
                edit: None,
                change,
            }]
        });
        let edit = |tag: Tag, old: &str, new: String| {
            let start = old.as_ptr() as usize - event.get(tag).as_ptr() as usize;
            let text = [
                &event.get(tag)[..start],
                &new,
                &event.get(tag)[start + old.len()..],
            ]
            .concat();
            Mutant {
                at,
                edit: Some((tag, text)),
                change: format!("`{old}` in {} becomes `{new}`", self.tag_names.name(tag)),
            }
        };
        let own_tags = event
            .other_tags()
            .iter()
            .copied()
            .filter(|(tag, _)| ![Tag::CONTEXT, Tag::PROTOCOL, self.site].contains(tag));
        let is_value = |word: &&str| {
            message[..word.as_ptr() as usize - message.as_ptr() as usize]
                .trim_end()
                .ends_with([':', '='])
        };
        let values = own_tags
            .chain([(Tag::RESOURCE, event.get(Tag::RESOURCE))])
            .chain(
                words_of(message)
                    .map(|word| word.text)
                    .filter(is_value)
                    .map(|word| (Tag::MESSAGE, word)),
            )
            .filter(|(_, value)| !value.is_empty());
        let is_agent =
            |(tag, value): &(Tag, &str)| *tag == Tag::RECEIVER || self.agents.contains(*value);
        let another = |name: &str| {
            self.agents
                .iter()
                .find(|other| *other != name && *other != event.get(Tag::AGENT))
                .map_or(format!("{name}x"), String::clone)
        };
        let changed = |value: &str| {
            number::parse(value).map_or(format!("{value}x"), |number| (number + 1.0).to_string())
        };
        match operator {
            Operator::Drop => plain("it is dropped".into()),
            Operator::Repeat => plain("it is repeated".into()),
            Operator::EarlyDeath => plain("its agent dies before it".into()),
            Operator::Delay if event.time.is_some() && at > 0 => plain(format!(
                "it and all after it come {} later",
                spell_duration(self.delay)
            )),
            Operator::Reorder => self
                .next_of_agent(at)
                .map(|next| self.events.event(next))
                .filter(|next| next.kind() != event.kind())
                .map_or(Vec::new(), |next| {
                    plain(format!("it changes places with `{}`", next.kind()))
                }),
            Operator::WrongValue => values
                .filter(|value| !is_agent(value))
                .map(|(tag, value)| edit(tag, value, changed(value)))
                .collect(),
            Operator::WrongReceiver => values
                .filter(is_agent)
                .map(|(tag, value)| edit(tag, value, another(value)))
                .collect(),
            Operator::WrongSite => Some(event.get(self.site))
                .filter(|site| !site.is_empty())
                .map(|site| edit(self.site, site, "elsewhere".into()))
                .into_iter()
                .collect(),
            Operator::Delay => Vec::new(),
        }
    }

    fn apply(&self, operator: Operator, mutant: &Mutant) -> Batch {
        let (mut mutated, target) = (Batch::default(), self.events.event(mutant.at));
        let partner = self
            .next_of_agent(mutant.at)
            .filter(|_| operator == Operator::Reorder);
        for at in 0..self.events.len() {
            let mut event = self.events.event(at);
            let is_after = at >= mutant.at && event.run() == target.run();
            match operator {
                Operator::Drop if at == mutant.at => {}
                Operator::EarlyDeath
                    if is_after && event.get(Tag::AGENT) == target.get(Tag::AGENT) => {}
                Operator::Repeat if at == mutant.at => {
                    (0..2).for_each(|_| mutated.copy(&self.events, at))
                }
                Operator::Delay if is_after => {
                    event.time = event.time.map(|time| time.saturating_add(self.delay));
                    self.push_noted(&event, &mut mutated);
                }
                Operator::Reorder if at == mutant.at || Some(at) == partner => {
                    let mut other = self.events.event(mutant.at + partner.unwrap_or(at) - at);
                    (other.time, other.order) = (event.time, event.order);
                    self.push_noted(&other, &mut mutated);
                }
                _ => match mutant.edit.as_ref().filter(|_| at == mutant.at) {
                    Some((tag, value)) => self.push_noted(&event.with(*tag, value), &mut mutated),
                    None => mutated.copy(&self.events, at),
                },
            }
        }
        mutated.sort();
        mutated
    }

    /// Checks an operator's mutants: all, or `most` of them spread evenly over the trace.
    pub fn score(&self, operator: Operator, most: usize) -> Result<Score> {
        let sampled =
            (0..self.events.len()).step_by(self.events.len() / most.saturating_mul(4).max(1) + 1);
        let all: Vec<Mutant> = sampled.flat_map(|at| self.mutants(operator, at)).collect();
        let made = all.len().min(most);
        let (chosen, mut survivors) = (
            (0..made).map(|number| Ok(&all[number * all.len() / made])),
            Vec::new(),
        );
        let survivor = |mutant: &Mutant| {
            let survives = self
                .check(&self.apply(operator, mutant))?
                .iter()
                .all(Verdict::holds);
            Ok::<_, Error>(survives.then(|| Survivor {
                event: Sighting::of(&self.events.event(mutant.at)),
                change: mutant.change.clone(),
            }))
        };
        threads::map_in_order(chosen, survivor, |survivor| {
            survivors.extend(survivor);
            Ok(())
        })?;
        Ok(Score {
            operator,
            made,
            survivors,
        })
    }
}
