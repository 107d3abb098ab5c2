//! A spec from passing traces: which step always follows which, by what they are linked, and how soon.

use std::fmt::Write;

use hashbrown::{HashMap, HashSet};

use crate::Result;
use crate::ingest::templates::VARIABLE;
use crate::ingest::{Request, Trace};
use crate::trace::text::{Interner, role, shorten};
use crate::trace::time::MILLISECOND;
use crate::trace::{Event, Field, Level, Tag};

/// How often a step must have followed another, how many events are learnt from, and how many later
/// ones on a link are looked at.
const LEAST_CASES: usize = 3;
const MAX_EVENTS: usize = 500_000;
const HORIZON: usize = 64;

/// A kind of event, with one of its fields.
type End = (u32, u32);

/// A step that always follows another with the same value.
#[derive(Clone, Copy)]
struct Rule {
    first: End,
    then: End,
    cases: usize,
    median: i64,
    longest: i64,
    /// How many events have the value that links them, on average.
    crowd: usize,
}

/// An event that has a value: its time, its kind and field, and its number.
type Mention = (Option<i64>, End, usize);

/// What has been read of a trace.
#[derive(Default)]
pub struct Learner {
    /// Each kind's selector, and its name for people.
    kinds: Interner,
    names: Vec<String>,
    fields: Interner,
    agents: HashSet<String>,
    /// For each value in each run, the events that have it.
    links: HashMap<(String, String), Vec<Mention>>,
    errors: Vec<u32>,
    events: usize,
}

/// A value as a selector spells it.
fn quoted(value: &str) -> String {
    let plain = value.replace('\\', r"\\").replace('*', r"\*").replace('{', r"\{").replace('"', "\\\"");
    if value.contains([' ', '\'', '\n', '\t']) || value.starts_with(['=', '!', '<', '>', '~']) {
        format!("\"{plain}\"")
    } else {
        plain
    }
}

/// The selector of the events that are like one, and their name.
fn kind_of(event: &Event) -> (String, String) {
    let (agent, own_role) = (event.get(Tag::AGENT), role(event.get(Tag::AGENT)));
    let who = match event.get(Tag::AGENT_TYPE) {
        "" if own_role == agent => format!("agent={} ", quoted(agent)),
        "" if agent.starts_with(&own_role) && !own_role.is_empty() && !own_role.contains(' ') => {
            format!("agent={}* ", quoted(&own_role))
        }
        "" => String::new(),
        kind => format!("agent_type={} ", quoted(kind)),
    };
    // A template depends on the trace that it was mined from, so the spec gets it as a regex.
    let as_regex = |template: &str| {
        template
            .split(VARIABLE)
            .map(|text| regex::escape(text.trim()).replace(' ', r"\s+").replace(['"', '\''], "."))
            .collect::<Vec<_>>()
            .join(".*")
    };
    let what = if event.get(Tag::ACTION).is_empty() {
        format!(r"message~^\s*{}", as_regex(event.kind()))
    } else {
        format!("action={}", quoted(event.kind()))
    };
    let level = event.level().map_or(String::new(), |level| format!(" level={}", level.name().to_lowercase()));
    (format!("{who}{what}{level}"), format!("{own_role} {}", shorten(event.kind(), 40)).trim().into())
}

impl Learner {
    /// Reads the first events of a trace. Also says whether those were all.
    pub fn read(trace: &Trace) -> Result<(Self, bool)> {
        let timeline = trace.timeline(&Request::everything().with_kinds().in_runs().limit(Some(MAX_EVENTS + 1)))?;
        let (mut learner, is_whole) = (Self::default(), timeline.events() <= MAX_EVENTS as u64);
        timeline.each(|event| learner.add(event))?;
        Ok((learner, is_whole))
    }

    fn add(&mut self, event: &Event) {
        let (selector, name) = kind_of(event);
        let kind = self.kinds.id(&selector);
        if kind as usize == self.names.len() {
            self.names.push(name);
            self.errors.extend((event.level() >= Some(Level::Error)).then_some(kind));
        }
        self.agents.get_or_insert_with(event.get(Tag::AGENT), str::to_owned);
        self.events += 1;
        let tags = event
            .tags()
            .filter(|(tag, _)| matches!(*tag, Tag::AGENT | Tag::RESOURCE) || !tag.is_standard() && *tag != Tag::CONTEXT)
            .map(|(tag, value)| (tag.name().to_owned(), value));
        let words = event
            .get(Tag::MESSAGE)
            .split([' ', ',', ';'])
            .filter_map(|word| word.split_once([':', '=']))
            .map(|(name, _)| name);
        let pairs = words
            .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || c == '_'))
            .take(8)
            .map(|name| (format!("msg.{name}"), Field::pair_in(event.get(Tag::MESSAGE), name)));
        for (field, value) in tags.chain(pairs).filter(|(field, value)| !value.is_empty() && !field.contains(' ')) {
            self.links.entry((event.run().into(), value.into())).or_default().push((
                event.time,
                (kind, self.fields.id(&field)),
                self.events,
            ));
        }
    }

    /// Whether a value names an agent or one thing, unlike a price or a word that many things share.
    fn is_link(&self, field: u32, value: &str) -> bool {
        let is_id_field =
            ["id", "conversation"].iter().any(|ending| self.fields.name(field).to_lowercase().ends_with(ending));
        self.agents.contains(value) || is_id_field || crate::trace::text::is_id(value)
    }

    fn rules(&self) -> Vec<Rule> {
        let (mut chances, mut delays) = (HashMap::<End, (usize, usize)>::new(), HashMap::<(End, End), Vec<i64>>::new());
        for ((_, value), events) in &self.links {
            for (at, (time, first, number)) in events.iter().enumerate() {
                let (cases, crowd) = chances.entry(*first).or_default();
                (*cases, *crowd) = (*cases + 1, *crowd + events.len());
                let mut seen = HashSet::new();
                let later = events[at + 1..]
                    .iter()
                    .take(HORIZON)
                    .filter(|(_, _, other)| other != number)
                    .take_while(|(_, then, _)| then != first);
                for (later, then, _) in
                    later.filter(|(_, then, _)| then.0 != first.0 && self.is_link(first.1, value) && seen.insert(*then))
                {
                    delays
                        .entry((*first, *then))
                        .or_default()
                        .push(later.zip(*time).map_or(-1, |(later, time)| later - time));
                }
            }
        }
        let always = delays
            .into_iter()
            .filter(|((first, _), delays)| delays.len() == chances[first].0 && delays.len() >= LEAST_CASES)
            .map(|((first, then), mut delays)| {
                delays.sort_unstable();
                Rule {
                    first,
                    then,
                    cases: delays.len(),
                    median: delays[delays.len() / 2],
                    longest: delays[delays.len() - 1],
                    crowd: chances[&first].1 / delays.len(),
                }
            });
        let mut rules: Vec<Rule> = always.collect();
        // Of the links between two kinds, the most particular one is kept.
        rules.sort_by_key(|rule| (rule.first.0, rule.then.0, rule.crowd, rule.first, rule.then));
        rules.dedup_by_key(|rule| (rule.first.0, rule.then.0));
        let pairs: HashSet<(u32, u32)> = rules.iter().map(|rule| (rule.first.0, rule.then.0)).collect();
        let is_implied = |rule: &Rule| {
            rules.iter().any(|step| {
                step.first.0 == rule.first.0
                    && step.median <= rule.median
                    && pairs.contains(&(step.then.0, rule.then.0))
                    && !pairs.contains(&(rule.then.0, step.then.0))
            })
        };
        rules.iter().filter(|rule| !is_implied(rule)).copied().collect()
    }

    /// Rules that go on from each other, as often as each other, are one scenario.
    fn chains(&self) -> Vec<Vec<Rule>> {
        let (mut rules, mut chains) = (self.rules(), Vec::new());
        while !rules.is_empty() {
            let mut chain = vec![rules.remove(0)];
            let goes_on = |chain: &[Rule], next: &Rule| {
                chain.last().is_some_and(|last| next.first.0 == last.then.0 && next.cases == last.cases)
                    && chain.iter().all(|rule| rule.first.0 != next.then.0)
            };
            while let Some(next) = (0..rules.len())
                .filter(|next| chain.len() < 12 && goes_on(&chain, &rules[*next]))
                .min_by_key(|next| rules[*next].median)
            {
                chain.push(rules.remove(next));
            }
            chains.push(chain);
        }
        chains
    }

    fn scenario(&self, chain: &[Rule]) -> String {
        let mut steps: Vec<Vec<(u32, String)>> = vec![Vec::new(); chain.len() + 1];
        for (at, rule) in chain.iter().enumerate() {
            let captured = steps[at].iter().find(|(field, _)| *field == rule.first.1).map(|(_, name)| name.clone());
            let name = captured.clone().unwrap_or_else(|| {
                format!(
                    "{}{}",
                    self.fields
                        .name(rule.first.1)
                        .rsplit('.')
                        .next()
                        .unwrap_or("")
                        .replace(|c: char| !c.is_alphabetic(), "_"),
                    at + 1
                )
            });
            steps[at].extend(captured.is_none().then(|| (rule.first.1, name.clone())));
            steps[at + 1].push((rule.then.1, name));
        }
        let (first, last) = (chain[0].first.0, chain[chain.len() - 1].then.0);
        let mut text = format!(
            "[[scenario]]\n# Seen {} times.\nname = {}\nsteps = [\n",
            chain[0].cases,
            toml::Value::from(format!("from {} to {}", self.names[first as usize], self.names[last as usize]))
        );
        for (at, captures) in steps.iter().enumerate() {
            let rule = at.checked_sub(1).map(|before| chain[before]);
            let terms = captures
                .iter()
                .map(|(field, name)| format!(" {}={{{name}}}", self.fields.name(*field)))
                .collect::<String>();
            let selector =
                toml::Value::from(format!("{}{terms}", self.kinds.name(rule.map_or(first, |rule| rule.then.0))));
            // A delay that varies widely is a wait for something else, and gets no deadline.
            _ = match rule.filter(|rule| rule.median >= 0 && rule.longest <= 4 * rule.median + 30 * MILLISECOND) {
                Some(rule) => writeln!(
                    text,
                    "  {{ match = {selector}, within = \"{}ms\" }},",
                    (3 * rule.longest / MILLISECOND / 10 + 10) * 10
                ),
                None => writeln!(text, "  {selector},"),
            };
        }
        text + "]\n"
    }

    /// The text of each scenario that the trace suggests, and of one that forbids errors of any new kind.
    pub fn scenarios(&self) -> Vec<String> {
        let known = self.errors.iter().filter_map(|kind| {
            self.kinds
                .name(*kind)
                .split_once("action=")
                .or(self.kinds.name(*kind).split_once("message~"))
                .map(|(who, what)| (who.len(), what, kind))
        });
        let except = |(at, what, kind): (usize, &str, &u32)| {
            format!(
                " {}{}",
                if self.kinds.name(*kind)[at..].starts_with('a') { "action!=" } else { "message!~" },
                what.rsplit_once(" level=").map_or(what, |(what, _)| what)
            )
        };
        let never = toml::Value::from(format!("level>=error{}", known.map(except).collect::<String>()));
        let (mut names, mut all) =
            (HashSet::new(), vec![format!("[[scenario]]\nname = \"no new errors\"\nnever = [{never}]\n")]);
        for (chain, number) in self.chains().iter().zip(2..) {
            let text = self.scenario(chain);
            all.push(if names.insert(text.lines().nth(2).map(str::to_owned)) {
                text
            } else {
                text.replacen("from ", &format!("({number}) from "), 1)
            });
        }
        all
    }
}
