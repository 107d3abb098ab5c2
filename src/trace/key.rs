//! The dotted key of an event. Matching, the `keys` output and replay all get it here.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::time::Zone;
use super::{Event, Tag};

/// The longest routing key that AMQP carries, in bytes.
pub const MAX_BYTES: usize = 255;

/// Where the level stands in a built key.
pub const LEVEL_WORD: usize = 3;

/// The words of a routing key, without their text being copied.
#[derive(Clone, Copy, Debug)]
pub struct Words<'w, 'a> {
    /// The words. The first `tags` of them are tags' own values, not yet [`plain`].
    pub list: &'w [&'a str],
    /// How many words come from tags: eight in a built key, none in a source's own.
    pub tags: usize,
}

/// Where the list of a key's words is put together, unless the event has it as it stands.
pub type WordBuffer<'a> = SmallVec<[&'a str; 20]>;

/// What a byte of a tag's value becomes in a key.
#[inline]
pub fn plain(byte: u8) -> u8 {
    if matches!(byte, b'.' | b' ' | b'\n' | b'\r' | b'\t') {
        b'_'
    } else {
        byte
    }
}

static NUMBERS: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..=2262).map(|n: u32| n.to_string()).collect());

impl<'w, 'a> Words<'w, 'a> {
    /// The routing key of an event. With `tags_only`, a built key stops after its eighth word,
    /// which spares a caller that looks no further the work of spelling the time.
    #[inline]
    pub fn of(
        event: &'w Event<'a>,
        zone: Zone,
        tags_only: bool,
        buffer: &'w mut WordBuffer<'a>,
    ) -> Self {
        let tag_words = event.key_words();
        if tags_only && event.own_key().is_none() && !is_too_long(tag_words) {
            return Self {
                list: tag_words,
                tags: tag_words.len(),
            };
        }
        Self::put_together(event, zone, buffer)
    }

    fn put_together(event: &Event<'a>, zone: Zone, buffer: &'w mut WordBuffer<'a>) -> Self {
        if let Some(key) = event.own_key() {
            if !key.is_empty() {
                buffer.extend(key.split('.'));
            }
            return Self {
                list: buffer,
                tags: 0,
            };
        }
        push_tags_and_time(event, zone, buffer);
        buffer.extend(first_word(event.get(Tag::MESSAGE)).split('.'));
        if is_too_long(buffer) {
            cut(buffer);
        }
        Self {
            list: buffer,
            tags: Tag::KEY_WORDS.len(),
        }
    }

    /// One word as the key spells it.
    pub fn spelled(&self, index: usize) -> String {
        let mut word = String::new();
        self.spell(index, &mut word);
        word
    }

    fn spell(&self, index: usize, out: &mut String) {
        let word = self.list[index];
        if index < self.tags && word.bytes().any(|b| plain(b) != b) {
            out.extend(word.chars().map(|c| {
                if c.is_ascii() {
                    plain(c as u8) as char
                } else {
                    c
                }
            }));
        } else {
            out.push_str(word);
        }
    }

    /// Appends the words, joined by dots.
    pub fn write(&self, out: &mut String) {
        for index in 0..self.list.len() {
            if index > 0 {
                out.push('.');
            }
            self.spell(index, out);
        }
    }
}

fn push_tags_and_time<'a>(event: &Event<'a>, zone: Zone, words: &mut WordBuffer<'a>) {
    words.extend_from_slice(event.key_words());
    match event.time {
        Some(time) => words.extend(zone.parts(time).map(|part| NUMBERS[part as usize].as_str())),
        None => words.extend([""; 7]),
    }
}

/// A key ends at the message's first space.
fn first_word(message: &str) -> &str {
    let first_space = message
        .bytes()
        .take(MAX_BYTES)
        .position(|byte| byte.is_ascii_whitespace());
    &message[..first_space.unwrap_or(message.ceil_char_boundary(MAX_BYTES))]
}

#[inline]
fn is_too_long(words: &[&str]) -> bool {
    let bytes: usize = words.iter().map(|word| word.len()).sum();
    let dots = words.len() - 1;
    bytes + dots > MAX_BYTES
}

/// Leaves of the words what fits in a key.
#[cold]
fn cut(words: &mut WordBuffer) {
    let mut room = MAX_BYTES;
    for index in 0..words.len() {
        let word = words[index];
        if word.len() >= room {
            words[index] = &word[..word.floor_char_boundary(room)];
            words.truncate(index + 1);
            return;
        }
        room -= word.len() + 1;
    }
}

/// The routing key of an event: its source's own, or the one built from its tags.
pub fn routing_key(event: &Event, zone: Zone) -> String {
    let mut key = String::new();
    Words::of(event, zone, false, &mut WordBuffer::new()).write(&mut key);
    key
}

/// Appends the whole dotted line of an event: its tags, its time and all of its message.
pub fn write_line(event: &Event, zone: Zone, out: &mut String) {
    let mut words = WordBuffer::new();
    push_tags_and_time(event, zone, &mut words);
    words.push(event.get(Tag::MESSAGE));
    Words {
        list: &words,
        tags: Tag::KEY_WORDS.len(),
    }
    .write(out);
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
        assert_eq!(routing_key(&event, Zone::UTC).len(), 255);
        event.set(Tag::AGENT, "ab");
        assert_eq!(routing_key(&event, Zone::UTC).len(), 254);
    }
}
