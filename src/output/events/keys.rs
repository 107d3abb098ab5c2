//! Events as dotted keys, one to a line.

use std::io::Write;

use crate::search::Batches;
use crate::trace::time::Zone;
use crate::trace::{Batch, Event, Tag, key};
use crate::{Result, threads};

/// Writes a line for each event.
pub(super) fn write(events: Batches, zone: Zone, out: &mut (dyn Write + Send)) -> Result<()> {
    let encode = |batch: Batch| {
        let mut lines = String::with_capacity(batch.bytes());
        batch.each(|event| write_key_line(event, zone, &mut lines));
        Ok(lines)
    };
    threads::map_in_order(events, encode, |lines| Ok(out.write_all(lines.as_bytes())?))
}

/// Appends an event as one line: the dotted line of its tags, or its source's own key and message.
pub fn write_key_line(event: &Event, zone: Zone, line: &mut String) {
    let start = line.len();
    match event.own_key() {
        Some(own_key) if !is_made_of_tags(own_key, event) => {
            write_key_and_message(own_key, event.get(Tag::MESSAGE), line);
        }
        _ => key::write_line(event, zone, line),
    }
    escape_line_breaks(line, start);
    line.push('\n');
}

/// Whether a source's key has the usual words, so that the event's tags say all that it does.
fn is_made_of_tags(own_key: &str, event: &Event) -> bool {
    let agent_type = event.get(Tag::AGENT_TYPE);
    let has_action = !event.get(Tag::ACTION).is_empty();
    has_action && !agent_type.is_empty() && own_key.starts_with(agent_type)
}

/// Appends a key and a message. If the key ends with the message's first word, the key is taken to
/// hold the message already, and the message is left out.
fn write_key_and_message(own_key: &str, message: &str, line: &mut String) {
    line.push_str(own_key);
    let first_word = message.split(' ').next().unwrap_or("");
    if !own_key.ends_with(first_word) {
        line.push(' ');
        line.push_str(message);
    }
}

/// Replaces the line breaks from byte `start` on by `\n` and `\r`.
fn escape_line_breaks(text: &mut String, start: usize) {
    if memchr::memchr2(b'\n', b'\r', &text.as_bytes()[start..]).is_none() {
        return;
    }
    let tail = text.split_off(start);
    let escaped = tail.replace('\n', r"\n").replace('\r', r"\r");
    text.push_str(&escaped);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_of(own_key: &str, message: &str) -> String {
        let event = Event::default()
            .with(Tag::ROUTING_KEY, own_key)
            .with(Tag::MESSAGE, message);
        let mut line = String::new();
        write_key_line(&event, Zone::UTC, &mut line);
        line
    }

    #[test]
    fn a_message_follows_a_key_that_does_not_hold_it() {
        assert_eq!(line_of("shop.order", "two books"), "shop.order two books\n");
        assert_eq!(line_of("shop.order.two", "two books"), "shop.order.two\n");
        assert_eq!(line_of("shop.order", ""), "shop.order\n");
    }

    #[test]
    fn an_event_is_always_one_line() {
        assert_eq!(line_of("shop", "a\r\nb"), "shop a\\r\\nb\n");
    }
}
