//! The sentences of hints. For a selector, they name the first term that matches no event, and offer
//! a repair of it if the whole selector then matches.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::key_repair::repair_key;
use crate::query::condition::Condition;
use crate::query::selector::Selector;
use crate::query::syntax::split_terms;
use crate::query::term::Term;
use crate::trace::text::{closest, listed, shorten};
use crate::trace::time::{self, Zone};
use crate::trace::{Event, TagNames, key};

// These keep a hint to a few lines of a terminal.
const MOST_TAGS_LISTED: usize = 30;
const MOST_VALUES_LISTED: usize = 8;
const VALUE_WIDTH: usize = 40;
const KEY_WIDTH: usize = 120;

const BUILT_KEY_SHAPE: &str =
    "agentType.agent.action.level.class.method.line.resource.time.message";

/// Why a term matches nothing.
struct Explanation {
    /// A term that the user may have meant. It is not yet known to match.
    repair: Option<String>,
    /// What the trace has instead, for when no repair works.
    reason: String,
}

/// Why no event is between `--since` and `--until`.
pub(super) fn explain_range(events: &[Event]) -> String {
    match events.iter().find_map(|event| event.time) {
        Some(time) => format!(
            "no such event is in that range of times; the trace has one at {}",
            time::rfc3339(time)
        ),
        None => "the events have no times, so none is in the range of --since and --until".into(),
    }
}

/// Why a selector matches none of some events, or `None` if it matches one. `events` must not be
/// empty.
pub(super) fn explain_selector(
    selector: &Selector,
    events: &[Event],
    names: &TagNames,
) -> Option<String> {
    if matches_any(selector, events) {
        return None;
    }
    let zone = selector.zone;
    let matches_some_event =
        |text: &str| Selector::parse(text, zone).is_ok_and(|parsed| matches_any(&parsed, events));

    let text = selector.to_string();
    let mut terms = split_terms(&text).unwrap_or_default();
    if terms.is_empty() {
        return Some("the empty selector is the key with no words; `#` matches every event".into());
    }
    let Some(failing_index) = terms.iter().position(|term| !matches_some_event(term)) else {
        return Some(format!(
            "each term of `{text}` matches some event, but none matches them all"
        ));
    };

    let term = terms[failing_index];
    let Explanation { repair, reason } = explain_term(term, zone, events, names);
    if let Some(repair) = &repair {
        terms[failing_index] = repair;
        let repaired = terms.join(" ");
        if matches_some_event(&repaired) {
            return Some(format!(
                "`{text}` matches nothing; did you mean `{repaired}`?"
            ));
        }
    }
    Some(format!("`{term}` matches nothing; {reason}"))
}

fn matches_any(selector: &Selector, events: &[Event]) -> bool {
    events.iter().any(|event| selector.matches(event))
}

fn explain_term(term: &str, zone: Zone, events: &[Event], names: &TagNames) -> Explanation {
    if let Ok(alone) = Selector::parse(term, zone)
        && let Term::Condition(condition) = &alone.terms[0]
    {
        explain_condition(term, condition, events, names)
    } else {
        explain_key(term, zone, events)
    }
}

fn explain_key(term: &str, zone: Zone, events: &[Event]) -> Explanation {
    let example_key = key::routing_key(&events[0], zone);
    let example = shorten(&example_key, KEY_WIDTH);
    let reason = if events[0].own_key().is_some() {
        format!("keys here are `{example}`")
    } else {
        format!("keys here are {BUILT_KEY_SHAPE}, such as `{example}`")
    };
    Explanation {
        repair: repair_key(term, events, zone),
        reason,
    }
}

fn explain_condition(
    term: &str,
    condition: &Condition,
    events: &[Event],
    names: &TagNames,
) -> Explanation {
    let name = &condition.field.name;
    let values: BTreeSet<Cow<str>> = events
        .iter()
        .map(|event| condition.field.value(event))
        .filter(|value| !value.is_empty())
        .collect();
    if values.is_empty() {
        return explain_missing_field(term, name, events, names);
    }
    let wanted = condition.test.required_text();
    let short_values = values.iter().map(|value| shorten(value, VALUE_WIDTH));
    Explanation {
        repair: wanted.map(|wanted| format!("{name}={}", repair_value(wanted, &values))),
        reason: format!("`{name}` is {}", listed(short_values, MOST_VALUES_LISTED)),
    }
}

/// A field that no event has may be a mistyped tag, or a pair in the message.
fn explain_missing_field(
    term: &str,
    name: &str,
    events: &[Event],
    names: &TagNames,
) -> Explanation {
    let tag_names: BTreeSet<&str> = events
        .iter()
        .flat_map(Event::tags)
        .map(|(tag, _)| names.name(tag))
        .filter(|tag_name| !tag_name.is_empty())
        .collect();
    let other_name = match closest(name, tag_names.iter().copied()) {
        Some(tag_name) => tag_name.to_owned(),
        None => format!("msg.{name}"),
    };
    let tag_list = listed(tag_names, MOST_TAGS_LISTED);
    Explanation {
        repair: Some(term.replacen(name, &other_name, 1)),
        reason: format!("no event has `{name}`; the tags are {tag_list}"),
    }
}

/// The known value that is closest to what was typed, or else a glob for the values that start
/// with the typed text.
fn repair_value(wanted: &str, values: &BTreeSet<Cow<str>>) -> String {
    let nearest = closest(wanted, values.iter().map(Cow::as_ref));
    match nearest {
        Some(value) if !value.starts_with(wanted) => quote_if_needed(value),
        _ => format!("{wanted}*"),
    }
}

fn quote_if_needed(value: &str) -> String {
    if value.contains(' ') {
        format!("\"{value}\"")
    } else {
        value.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Tag;

    fn hint(selector: &str) -> String {
        let event = |agent, message| {
            Event::default()
                .with(Tag::AGENT, agent)
                .with(Tag::MESSAGE, message)
        };
        let events = [event("oven1", "heat: 200"), event("old mill", "done")];
        let selector = Selector::parse(selector, Zone::UTC).unwrap();
        explain_selector(&selector, &events, &TagNames::default()).unwrap()
    }

    #[test]
    fn a_mistyped_name_or_value_is_repaired() {
        for (typed, meant) in [
            ("agnet=oven1", "agent=oven1"),
            ("agent=oven1 heat>100", "agent=oven1 msg.heat>100"),
            ("agent=oven", "agent=oven*"),
            ("agent=old_mill", "agent=\"old mill\""),
        ] {
            let wanted = format!("`{typed}` matches nothing; did you mean `{meant}`?");
            assert_eq!(hint(typed), wanted);
        }
    }

    #[test]
    fn with_no_repair_the_hint_says_what_there_is() {
        assert_eq!(
            hint("agent=shop"),
            "`agent=shop` matches nothing; `agent` is old mill, oven1"
        );
        assert_eq!(
            hint("agent=oven1 message=done"),
            "each term of `agent=oven1 message=done` matches some event, but none matches them all"
        );
    }
}
