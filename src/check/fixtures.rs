//! Small specs and events for the unit tests of this module.

use super::{Monitor, Settings, Verdict};
use crate::model::Spec;
use crate::trace::time::{SECOND, Zone};
use crate::trace::{Event, Tag};

/// Each question is answered within two seconds, by an agent that has not quit meanwhile.
pub const ANSWERED: &str = "
    [[scenario]]
    name = 'answered'
    steps = ['action=ask agent={who}', { match = 'action=answer agent={who}', within = '2s' }]
    never = ['action=quit agent={who}']";

/// A buyer asks any number of sellers, and each gives a price.
pub const QUOTE: &str = "
    [[protocol]]
    name = 'quote'

    [[protocol.role]]
    name = 'buyer'
    final = ['done']
    transitions = ['start -> asked: / ask', 'asked -> done: price']

    [[protocol.role]]
    name = 'seller'
    many = true
    final = ['done']
    transitions = ['start -> done: ask / price']";

pub fn spec(toml: &str) -> Spec {
    Spec::parse("test.toml", toml, Zone::UTC).unwrap()
}

pub fn event<'a>(second: i64, agent: &'a str, action: &'a str) -> Event<'a> {
    let mut event = Event::default();
    event.time = Some(second * SECOND);
    event.set(Tag::AGENT, agent);
    event.set(Tag::ACTION, action);
    event
}

/// A message, written as `sender -> receiver: action in conversation`.
pub fn message(second: i64, text: &str) -> Event<'_> {
    let (sender, rest) = text.split_once(" -> ").unwrap();
    let (receiver, rest) = rest.split_once(": ").unwrap();
    let (action, conversation) = rest.split_once(" in ").unwrap();
    event(second, sender, action)
        .with(Tag::RECEIVER, receiver)
        .with(Tag::named("conversation"), conversation)
}

/// The verdict of a spec's first check on a complete trace.
pub fn verdict(toml: &str, events: &[Event]) -> Verdict {
    verdict_with(toml, events, Settings::default())
}

pub fn verdict_with(toml: &str, events: &[Event], settings: Settings) -> Verdict {
    let spec = spec(toml);
    let mut monitor = Monitor::new(&spec, settings);
    for event in events {
        monitor.push(event);
    }
    monitor.finish().remove(0)
}

/// How many instances passed, failed and stayed open, as in `2 passed, 1 open`. A count of zero is
/// left out.
pub fn counts(verdict: &Verdict) -> String {
    let mut parts = Vec::new();
    for (count, outcome) in [
        (verdict.passed, "passed"),
        (verdict.failed, "failed"),
        (verdict.open, "open"),
    ] {
        if count > 0 {
            parts.push(format!("{count} {outcome}"));
        }
    }
    parts.join(", ")
}
