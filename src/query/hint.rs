//! Says why a selector matched nothing, and offers the nearest one that does.

use std::collections::BTreeSet;

use super::binding::{self, Subject, Word};
use super::condition::{self, Test};
use super::pattern::Pattern;
use super::selector::{self, Term};
use super::{Filter, Selector};
use crate::trace::text::{Interner, closest, listed, shorten};
use crate::trace::{Batch, Event, Level, Tag, TagNames, key};

const MAX_EXAMPLES: usize = 5000;
/// A repair that needs more edits than this is another key, not a slip.
const MAX_COST: usize = 6;

/// One event of each sort that a trace has, up to a limit.
#[derive(Default)]
pub struct Examples {
    seen: Interner,
    events: Batch,
    sort: String,
}

impl Examples {
    /// Keeps an event unless one like it has been kept. Errors are never crowded out.
    pub fn add(&mut self, event: &Event) {
        if self.events.len()
            >= MAX_EXAMPLES
                * if event.level() >= Some(Level::Warning) {
                    2
                } else {
                    1
                }
        {
            return;
        }
        self.sort.clear();
        self.sort.extend(
            [
                Tag::AGENT_TYPE,
                Tag::AGENT,
                Tag::ACTION,
                Tag::LEVEL,
                Tag::CLASS,
                Tag::ROUTING_KEY,
            ]
            .map(|tag| event.get(tag)),
        );
        let known = self.seen.count();
        // The first events are all kept, so that a small trace is judged whole.
        if self.seen.id(&self.sort) as usize == known || self.events.len() < MAX_EXAMPLES / 5 {
            self.events.push(event, event.tags());
        }
    }

    /// Joins the examples of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        other.events.each(|event| self.add(event));
        self
    }

    fn events(&self) -> Vec<Event<'_>> {
        (0..self.events.len())
            .map(|index| self.events.event(index))
            .collect()
    }

    /// A sentence for each of these selectors that matches no event.
    pub fn explain_selectors(&self, selectors: &[Selector], names: &TagNames) -> Vec<String> {
        let events = self.events();
        let idle = selectors.iter().filter(|selector| {
            !events.is_empty() && !events.iter().any(|event| selector.matches(event))
        });
        idle.map(|selector| explain(selector, &events, names))
            .collect()
    }

    /// Sentences that say why no event passed a filter.
    pub fn explain(&self, filter: &Filter, names: &TagNames) -> Vec<String> {
        let events = self.events();
        if events.is_empty() {
            return vec!["the trace has no events".into()];
        }
        let mut hints = self.explain_selectors(&filter.keep, names);
        if hints.len() < filter.keep.len().max(1) {
            let has_range = filter.since.is_some() || filter.until.is_some();
            hints.push(
                match (has_range, events.iter().find_map(|event| event.time)) {
                    (true, None) => {
                        "the events have no times, so none is in the range of --since and --until"
                            .into()
                    }
                    (true, Some(time)) => format!(
                        "no such event is in that range of times; the trace has one at {}",
                        crate::trace::time::rfc3339(time)
                    ),
                    (false, _) => "--exclude drops every event that is left".into(),
                },
            );
        }
        hints
    }
}

fn explain(selector: &Selector, events: &[Event], names: &TagNames) -> String {
    let parse = |text: &str| Selector::parse(text, selector.zone).ok();
    let matches_any = |text: &str| {
        parse(text).is_some_and(|selector| events.iter().any(|event| selector.matches(event)))
    };
    let text = selector.to_string();
    let terms = selector::split(&text).unwrap_or_default();
    let Some(culprit) = terms.iter().position(|term| !matches_any(term)) else {
        return if terms.is_empty() {
            "the empty selector is the key with no words; `#` matches every event".into()
        } else {
            format!("each term of `{text}` matches some event, but none matches them all")
        };
    };
    let term = terms[culprit];
    let (repair, reason) = match parse(term).as_ref().map(|alone| &alone.terms[0]) {
        Some(Term::Condition(condition)) => explain_condition(term, condition, events, names),
        _ => {
            let repair_for = |event| {
                repair_key(
                    term,
                    &Subject::of(event, selector.zone, false, &mut key::WordBuffer::new()),
                )
            };
            let repairs = events.iter().filter_map(repair_for);
            let example = key::routing_key(&events[0], selector.zone);
            let shape = if events[0].own_key().is_some() {
                ""
            } else {
                "agentType.agent.action.level.class.method.line.resource.time.message, such as "
            };
            (
                repairs.min().map(|(_, key)| key),
                format!("keys here are {shape}`{}`", shorten(&example, 120)),
            )
        }
    };
    let repaired = repair.map(|repair| {
        terms
            .iter()
            .enumerate()
            .map(|(at, term)| if at == culprit { &repair } else { *term })
            .collect::<Vec<_>>()
            .join(" ")
    });
    match repaired.filter(|repaired| matches_any(repaired)) {
        Some(repaired) => format!("`{text}` matches nothing; did you mean `{repaired}`?"),
        None => format!("`{term}` matches nothing; {reason}"),
    }
}

fn explain_condition(
    term: &str,
    condition: &condition::Condition,
    events: &[Event],
    names: &TagNames,
) -> (Option<String>, String) {
    let name = &condition.field.name;
    let values: BTreeSet<_> = events
        .iter()
        .map(|event| condition.field.value(event))
        .filter(|value| !value.is_empty())
        .collect();
    if values.is_empty() {
        let tags: BTreeSet<_> = events
            .iter()
            .flat_map(|event| event.tags().map(|(tag, _)| names.name(tag)))
            .filter(|name| !name.is_empty())
            .collect();
        let other = closest(name, tags.iter().copied())
            .map_or_else(|| format!("msg.{name}"), str::to_owned);
        return (
            Some(term.replacen(name, &other, 1)),
            format!("no event has `{name}`; the tags are {}", listed(tags, 30)),
        );
    }
    let repair = match &condition.test {
        Test::Fits(Pattern::Text(wanted), true) => {
            closest(wanted, values.iter().map(|value| &**value))
                .filter(|value| !value.starts_with(wanted))
                .map(|value| {
                    format!(
                        "{name}={}",
                        if value.contains(' ') {
                            format!("\"{value}\"")
                        } else {
                            value.into()
                        }
                    )
                })
                .or_else(|| Some(format!("{name}={wanted}*")))
        }
        _ => None,
    };
    (
        repair,
        format!(
            "`{name}` is {}",
            listed(values.iter().map(|value| shorten(value, 40)), 8)
        ),
    )
}

/// The cheapest edit of a binding key under which it matches one event, with its cost.
fn repair_key(key: &str, subject: &Subject) -> Option<(usize, String)> {
    let typed = binding::split(key);
    let words = &subject.words.list;
    // best[taken] is the cheapest edit of the words so far that covers `taken` words of the event.
    let mut best: Vec<Option<(usize, Vec<String>)>> = vec![None; words.len() + 1];
    best[0] = Some((0, Vec::new()));
    for at in 0..=typed.len() {
        for taken in 0..words.len() {
            let Some(edit) = best[taken].clone() else {
                continue;
            };
            offer(&mut best[taken + 1], &edit, 1, Some("*"));
            (taken + 1..=words.len()).for_each(|end| {
                offer(
                    &mut best[end],
                    &edit,
                    if at == typed.len() { 1 } else { 3 },
                    Some("#"),
                )
            });
        }
        let Some(&text) = typed.get(at) else { break };
        let word = Word::parse(text, &mut Vec::new()).ok()?;
        let mut next = vec![None; words.len() + 1];
        for (taken, edit) in best
            .iter()
            .enumerate()
            .filter_map(|(taken, edit)| Some((taken, edit.as_ref()?)))
        {
            match text {
                "#" => next[taken..]
                    .iter_mut()
                    .for_each(|slot| offer(slot, edit, 0, Some(text))),
                "*" => offer(&mut next[taken], edit, 1, None),
                _ => {}
            }
            if text != "#"
                && taken < words.len()
                && let Some((cost, fixed)) = repair_word(text, &word, subject, taken)
            {
                offer(&mut next[taken + 1], edit, cost, Some(&fixed));
            }
        }
        best = next;
    }
    best.pop()
        .flatten()
        .map(|(cost, words)| (cost, words.join(".")))
}

fn offer(
    slot: &mut Option<(usize, Vec<String>)>,
    (cost, words): &(usize, Vec<String>),
    extra: usize,
    word: Option<&str>,
) {
    if cost + extra <= MAX_COST && slot.as_ref().is_none_or(|(known, _)| cost + extra < *known) {
        *slot = Some((
            cost + extra,
            words
                .iter()
                .cloned()
                .chain(word.map(str::to_owned))
                .collect(),
        ));
    }
}

fn repair_word(
    text: &str,
    word: &Word,
    subject: &Subject,
    index: usize,
) -> Option<(usize, String)> {
    if word.fits(subject, index) {
        return Some((0, text.into()));
    }
    let actual = subject.words.spelled(index);
    if subject.is_level(index) && Level::parse(text).is_some() {
        return (Level::parse(text) == Level::parse(&actual)).then(|| (1, actual.to_lowercase()));
    }
    let stem = text.trim_end_matches('*');
    match actual
        .get(..stem.len())
        .filter(|start| stem.len() > 1 && start.eq_ignore_ascii_case(stem))
    {
        Some(start) if start.len() < actual.len() => {
            Some((1 + usize::from(start != stem), format!("{start}*")))
        }
        Some(_) => Some((1, actual)),
        None => closest(text, [actual.as_str()])
            .filter(|_| text.len() > 3)
            .map(|near| (3, near.to_owned())),
    }
}
