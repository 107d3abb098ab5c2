//! The dotted key of an event. Matching, the `keys` output and replay all get it here.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::time::{TimeParts, Zone};
use super::{Event, Tag};

/// The longest routing key that AMQP carries, in bytes.
pub const MAX_BYTES: usize = 255;

/// Where the level stands in a built key.
pub const LEVEL_WORD: usize = 3;

/// How many words the time takes in a built key, from the year to the milliseconds.
const TIME_WORDS: usize = 7;

/// The last year that nanoseconds in an `i64` reach, and so the largest part of any time.
const LAST_YEAR: u32 = 2262;

/// Every part of a time as text, so that a key can borrow its time words.
static NUMBER_TEXTS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..=LAST_YEAR).map(|number| number.to_string()).collect());

/// Room for the list of a key's words, for when the list cannot be borrowed from the event.
pub type WordBuffer<'a> = SmallVec<[&'a str; 20]>;

/// The words of a routing key, without their text being copied.
#[derive(Clone, Copy, Debug)]
pub struct Words<'w, 'a> {
    /// The words. A word from a tag is the tag's own value, not yet [escaped](Words::escaped).
    pub list: &'w [&'a str],
    /// Whether the key is built from the event's tags, and is not its source's own.
    pub is_built: bool,
}

/// What a [separator](is_separator) in a tag's value becomes in a key.
pub const SEPARATOR_ESCAPE: char = '_';

/// Whether a character would end a word or a key, and so must be escaped in a tag's value.
#[inline]
pub fn is_separator(character: char) -> bool {
    matches!(character, '.' | ' ' | '\n' | '\r' | '\t')
}

impl<'w, 'a> Words<'w, 'a> {
    /// The routing key of an event.
    pub fn of(event: &Event<'a>, zone: Zone, buffer: &'w mut WordBuffer<'a>) -> Self {
        if let Some(key) = event.own_key() {
            if !key.is_empty() {
                buffer.extend(key.split('.'));
            }
            return Self {
                list: buffer,
                is_built: false,
            };
        }
        push_tags_and_time(event, zone, buffer);
        buffer.extend(first_word(event.get(Tag::MESSAGE)).split('.'));
        if is_too_long(buffer) {
            cut_to_fit(buffer);
        }
        Self::built(buffer)
    }

    /// The routing key of an event, for a caller that needs only the words that come from tags. A
    /// built key may stop after those words, which spares the work of splitting the time into parts.
    #[inline]
    pub fn of_tags(event: &'w Event<'a>, zone: Zone, buffer: &'w mut WordBuffer<'a>) -> Self {
        let tag_words = event.key_words();
        if event.own_key().is_none() && !is_too_long(tag_words) {
            return Self::built(tag_words);
        }
        Self::of(event, zone, buffer)
    }

    #[inline]
    fn built(list: &'w [&'a str]) -> Self {
        Self {
            list,
            is_built: true,
        }
    }

    /// One word as it stands in the key, with `_` for each separator in a tag's value.
    pub fn escaped(&self, index: usize) -> String {
        let mut word = String::new();
        self.write_word(index, &mut word);
        word
    }

    fn write_word(&self, index: usize, out: &mut String) {
        let word = self.list[index];
        let is_from_tag = self.is_built && index < Tag::KEY_WORDS.len();
        // Separators are ASCII, so a search for them need not decode the word.
        let needs_escape = is_from_tag && word.bytes().any(|byte| is_separator(byte.into()));
        if !needs_escape {
            out.push_str(word);
            return;
        }
        for character in word.chars() {
            if is_separator(character) {
                out.push(SEPARATOR_ESCAPE);
            } else {
                out.push(character);
            }
        }
    }

    /// Appends the words, joined by dots.
    pub fn write(&self, out: &mut String) {
        for index in 0..self.list.len() {
            if index > 0 {
                out.push('.');
            }
            self.write_word(index, out);
        }
    }
}

fn push_tags_and_time<'a>(event: &Event<'a>, zone: Zone, words: &mut WordBuffer<'a>) {
    words.extend_from_slice(event.key_words());
    let time_words = match event.time {
        Some(time) => words_of_time(zone.parts(time)),
        None => [""; TIME_WORDS],
    };
    words.extend(time_words);
}

#[inline]
fn words_of_time(time: TimeParts) -> [&'static str; TIME_WORDS] {
    let numbers = [
        time.year,
        time.month,
        time.day,
        time.hour,
        time.minute,
        time.second,
        time.millisecond,
    ];
    numbers.map(|number| NUMBER_TEXTS[number as usize].as_str())
}

/// The part of a message that goes into a key: up to its first space, and about [`MAX_BYTES`] at most.
fn first_word(message: &str) -> &str {
    let first_space = message
        .bytes()
        .take(MAX_BYTES)
        .position(|byte| byte.is_ascii_whitespace());
    let end = first_space.unwrap_or(message.ceil_char_boundary(MAX_BYTES));
    &message[..end]
}

#[inline]
fn is_too_long(words: &[&str]) -> bool {
    let bytes: usize = words.iter().map(|word| word.len()).sum();
    let dots = words.len() - 1;
    bytes + dots > MAX_BYTES
}

/// Cuts the word at which the key reaches [`MAX_BYTES`], and drops the words after it.
#[cold]
fn cut_to_fit(words: &mut WordBuffer) {
    let mut room = MAX_BYTES;
    for index in 0..words.len() {
        let word = words[index];
        if word.len() >= room {
            words[index] = &word[..word.floor_char_boundary(room)];
            words.truncate(index + 1);
            return;
        }
        room -= word.len() + ".".len();
    }
}

/// The routing key of an event: its source's own, or the one built from its tags.
pub fn routing_key(event: &Event, zone: Zone) -> String {
    let mut key = String::new();
    Words::of(event, zone, &mut WordBuffer::new()).write(&mut key);
    key
}

/// Appends the whole dotted line of an event: its tags, its time and all of its message.
pub fn write_line(event: &Event, zone: Zone, out: &mut String) {
    let mut words = WordBuffer::new();
    push_tags_and_time(event, zone, &mut words);
    words.push(event.get(Tag::MESSAGE));
    Words::built(&words).write(out);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_cut_at_its_first_space_and_at_a_character() {
        let mut event = Event::default();
        event.time = Some(1_485_540_235_005_000_000);
        event.set(Tag::AGENT, "a.b c");
        event.set(Tag::MESSAGE, "v1.2 is out");
        assert_eq!(
            routing_key(&event, Zone::UTC),
            ".a_b_c.......2017.1.27.18.3.55.5.v1.2"
        );
        let long = "é".repeat(200);
        event.set(Tag::MESSAGE, &long);
        assert_eq!(routing_key(&event, Zone::UTC).len(), MAX_BYTES);
        // With this agent, the limit falls between the two bytes of an `é`.
        event.set(Tag::AGENT, "ab");
        assert_eq!(routing_key(&event, Zone::UTC).len(), MAX_BYTES - 1);
    }
}
