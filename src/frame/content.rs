//! What one event says: the agents and ids that it mentions, and its numbers.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::words::{Word, is_in_word, words_of};
use crate::trace::ids::{is_id, is_numbered_resource, names_ids};
use crate::trace::quantity::Dimension;
use crate::trace::text::position_in;
use crate::trace::time::{DAY, MICROSECOND, MILLISECOND, NANOSECOND, SECOND};
use crate::trace::{Event, Tag, TagNames, number};

/// A longer value is a text, and neither a name nor an id.
const LONGEST_ID: usize = 128;
/// A message with more numbers than this is a dump of data. Its further numbers are not measured.
const MOST_NUMBERS_IN_MESSAGE: usize = 8;

/// Tags that say where or how an event was logged, and not what it is about.
const CIRCUMSTANCES: [Tag; 12] = [
    Tag::CONTEXT,
    Tag::PROTOCOL,
    Tag::HOST,
    Tag::STREAM,
    Tag::POD,
    Tag::CONTAINER,
    Tag::NAMESPACE,
    Tag::SERVICE,
    Tag::LLM_AGENT,
    Tag::SPAN_ID,
    Tag::PARENT_ID,
    Tag::PARENT_LINK,
];

/// Where in an event a value stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place<'a> {
    Tag(Tag),
    /// In the message, as `name: value` or `name=value`.
    Pair(&'a str),
    /// Elsewhere in the message, after this word.
    After(&'a str),
}

/// What a value is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value<'a> {
    /// The name of an agent, by its number.
    Agent(u32),
    Id(&'a str),
    Number(f64),
    /// A duration.
    Milliseconds(f64),
}

/// Calls `visit` with each value of an event. `agent_named` gives the number of an agent's name.
pub(super) fn each_value<'a>(
    event: &Event<'a>,
    names: &TagNames,
    agent_named: impl Fn(&str) -> Option<u32>,
    mut visit: impl FnMut(Place<'a>, Value<'a>),
) {
    let resource = event.get(Tag::RESOURCE);
    if let Some(agent) = agent_named(resource) {
        visit(Place::Tag(Tag::RESOURCE), Value::Agent(agent));
    } else if is_numbered_resource(resource) {
        visit(Place::Tag(Tag::RESOURCE), Value::Id(resource));
    }
    for &(tag, text) in event.other_tags() {
        if CIRCUMSTANCES.contains(&tag) || text.len() > LONGEST_ID {
            continue;
        }
        let value = match agent_named(text) {
            Some(agent) => Some(Value::Agent(agent)),
            None => value_of_tag(tag, names.name(tag), text, event.time),
        };
        if let Some(value) = value {
            visit(Place::Tag(tag), value);
        }
    }
    if let Some(seconds) = request_time_at_end(event.get(Tag::MESSAGE)) {
        visit(
            Place::After("request_time"),
            Value::Milliseconds(seconds * 1000.0),
        );
    }
    let mut number_count = 0;
    for word in words_of(event.get(Tag::MESSAGE)) {
        let value = match agent_named(word.text) {
            Some(agent) => Some(Value::Agent(agent)),
            None => value_of_word(word),
        };
        let Some(value) = value else {
            continue;
        };
        if matches!(value, Value::Number(_) | Value::Milliseconds(_)) {
            number_count += 1;
            if number_count > MOST_NUMBERS_IN_MESSAGE {
                continue;
            }
        }
        let place = if word.is_assigned {
            Place::Pair(word.label)
        } else {
            Place::After(word.label)
        };
        visit(place, value);
    }
}

/// The milliseconds that a message says something took. Of several times, the longest is that of the whole.
pub fn reported_millis(message: &str) -> Option<f64> {
    if let Some(seconds) = request_time_at_end(message) {
        return Some(seconds * 1000.0);
    }
    let times = words_of(message).filter_map(|word| match value_of_word(word)? {
        Value::Milliseconds(millis) if millis.is_finite() => Some(millis),
        _ => None,
    });
    times.reduce(f64::max)
}

/// The text of the number that follows a word in a message, with its unit if it is a duration or a size.
pub fn number_after<'a>(message: &'a str, label: &str) -> Option<&'a str> {
    // Most messages lack the word, and a search for it is far quicker than cutting them into words.
    let start = find_word(message, label)?;
    let from_label = &message[start..];
    let word = words_of(from_label).nth(1)?;
    if word.is_in_compound || amount(word.text).is_none() {
        return None;
    }
    let text = text_of_amount(word);
    let from_number = &from_label[position_in(from_label, text)..];
    Some(grouped_number_at_start(from_number).unwrap_or(text))
}

/// The number that a text starts with, if commas cut its digits in threes, with its fraction and its unit.
fn grouped_number_at_start(text: &str) -> Option<&str> {
    let length = number::length_of_groups(text)?;
    let last_group = words_of(&text[length - 3..]).next()?;
    Some(&text[..length - 3 + text_of_amount(last_group).len()])
}

/// A number's text, with the word after it if that is its unit.
fn text_of_amount(word: Word<'_>) -> &str {
    if amount(word.text_with_unit).is_some() {
        word.text_with_unit
    } else {
        word.text
    }
}

/// Where a word first stands in a text, in any case.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let initial = *word.as_bytes().first()?;
    let is_boundary = |byte: Option<&u8>| byte.is_none_or(|byte| !is_in_word(*byte));
    let mut starts = memchr::memchr2_iter(
        initial.to_ascii_lowercase(),
        initial.to_ascii_uppercase(),
        bytes,
    );
    starts.find(|&start| {
        let end = start + word.len();
        let candidate = bytes.get(start..end);
        candidate.is_some_and(|candidate| candidate.eq_ignore_ascii_case(word.as_bytes()))
            && is_boundary(bytes[..start].last())
            && is_boundary(bytes.get(end))
    })
}

/// nginx's `$request_time` is often put after the quoted fields of an access line, with no name. It is the
/// first word there with three decimals, since the upstream's time may follow.
fn request_time_at_end(message: &str) -> Option<f64> {
    const DECIMALS: usize = 3;
    let last_quote = memchr::memrchr(b'"', message.as_bytes())?;
    let has_decimals =
        |word: &&str| word.len() > DECIMALS && word.as_bytes()[word.len() - DECIMALS - 1] == b'.';
    let words = message[last_quote + 1..].split_ascii_whitespace();
    let seconds = words.filter(has_decimals).find_map(number::parse)?;
    static PROTOCOL: LazyLock<Finder> = LazyLock::new(|| Finder::new(" HTTP/"));
    PROTOCOL.find(message.as_bytes()).map(|_| seconds)
}

fn value_of_tag<'a>(tag: Tag, name: &str, text: &'a str, time: Option<i64>) -> Option<Value<'a>> {
    if Tag::LINKS.contains(&tag) || names_ids(name) {
        return Some(Value::Id(text));
    }
    match amount(text) {
        // A timestamp is neither an id nor an amount to measure.
        Some(Value::Number(number)) if time.is_some_and(|time| is_time_near(number, time)) => None,
        Some(amount) => Some(with_unit_of_name(amount, name)),
        None if is_id(text) => Some(Value::Id(text)),
        None => None,
    }
}

fn value_of_word(word: Word<'_>) -> Option<Value<'_>> {
    let is_named_id = word.is_assigned && names_ids(word.label);
    if is_named_id || is_id(word.text) {
        return Some(Value::Id(word.text));
    }
    if word.is_in_compound {
        return None;
    }
    let bare_amount = amount(word.text)?;
    if names_ids(word.label) {
        return Some(Value::Id(word.text));
    }
    Some(duration(word.text_with_unit).unwrap_or(with_unit_of_name(bare_amount, word.label)))
}

/// A plain number is a duration if its name gives a unit of time, or is one that web servers use for seconds.
fn with_unit_of_name<'a>(amount: Value<'a>, name: &str) -> Value<'a> {
    const ENDINGS_OF_MILLISECONDS: [&str; 4] = ["_ms", "Ms", ".ms", "_millis"];
    const NAMES_OF_SECONDS: [&str; 4] = ["request_time", "upstream_response_time", "rt", "urt"];
    let Value::Number(number) = amount else {
        return amount;
    };
    if ENDINGS_OF_MILLISECONDS
        .iter()
        .any(|ending| name.ends_with(ending))
    {
        Value::Milliseconds(number)
    } else if NAMES_OF_SECONDS.contains(&name) || name.ends_with("_seconds") {
        Value::Milliseconds(number * 1000.0)
    } else {
        amount
    }
}

/// A plain number, a duration, or a size in bytes.
fn amount(text: &str) -> Option<Value<'static>> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return None;
    }
    if let Some(number) = number::parse(text) {
        return Some(Value::Number(number));
    }
    duration(text).or_else(|| Dimension::Size.parse(text).map(Value::Number))
}

fn duration(text: &str) -> Option<Value<'static>> {
    let nanos = Dimension::Duration.parse(text)?;
    Some(Value::Milliseconds(nanos / MILLISECOND as f64))
}

/// Whether a number is a Unix timestamp, in any unit, within a day of `time`. Near 1970 any small
/// number would pass for a timestamp, so there the answer is no.
fn is_time_near(number: f64, time: i64) -> bool {
    let units = [SECOND, MILLISECOND, MICROSECOND, NANOSECOND];
    time > DAY
        && units
            .iter()
            .any(|unit| (number * *unit as f64 - time as f64).abs() < DAY as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values<'a>(event: &Event<'a>) -> Vec<(Place<'a>, Value<'a>)> {
        let mut values = Vec::new();
        each_value(
            event,
            &TagNames::default(),
            |name| if name == "oven" { Some(3) } else { None },
            |place, value| values.push((place, value)),
        );
        values
    }

    #[test]
    fn a_message_has_agents_ids_and_numbers() {
        let event = Event::default().with(
            Tag::MESSAGE,
            "oven baked loaf7 in 1.5s at 10:15, heat=220 job_id=4",
        );
        let wanted = [
            (Place::After(""), Value::Agent(3)),
            (Place::After("baked"), Value::Id("loaf7")),
            (Place::After("in"), Value::Milliseconds(1500.0)),
            (Place::Pair("heat"), Value::Number(220.0)),
            (Place::Pair("job_id"), Value::Id("4")),
        ];
        assert_eq!(values(&event), wanted);
    }

    #[test]
    fn a_time_in_a_tag_is_no_measure() {
        let ended = Tag::named("ended");
        let mut event = Event::default().with(ended, "1778051290");
        event.time = Some(1_778_051_289 * SECOND);
        assert_eq!(values(&event), []);
    }
}
