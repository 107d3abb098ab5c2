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
#[derive(Debug, Default)]
pub struct Words<'a> {
    /// The words. The first `tags` of them are tags' own values, not yet [`plain`].
    pub list: SmallVec<[&'a str; 20]>,
    /// How many words come from tags: eight in a built key, none in a source's own.
    pub tags: usize,
}

/// What a byte of a tag's value becomes in a key.
#[inline]
pub fn plain(byte: u8) -> u8 {
    if matches!(byte, b'.' | b' ' | b'\n' | b'\r' | b'\t') { b'_' } else { byte }
}

static NUMBERS: LazyLock<Vec<String>> = LazyLock::new(|| (0..=2262).map(|n: u32| n.to_string()).collect());

impl<'a> Words<'a> {
    /// The routing key of an event. With `tags_only`, a built key stops after its eighth word,
    /// which spares a caller that looks no further the work of spelling the time.
    #[inline(always)]
    pub fn of(event: &Event<'a>, zone: Zone, tags_only: bool) -> Self {
        let mut words = Self::default();
        if let Some(key) = event.own_key() {
            words.push_own_key(key);
            return words;
        }
        words.push_tags(event);
        if !tags_only {
            words.push_time(event, zone);
            words.push_message_start(event.get(Tag::MESSAGE));
        }
        let bytes_with_dots: usize = words.list.iter().map(|word| word.len() + 1).sum();
        if bytes_with_dots > MAX_BYTES + 1 {
            words.cut();
        }
        words
    }

    fn push_own_key(&mut self, key: &'a str) {
        if !key.is_empty() {
            self.list.extend(key.split('.'));
        }
    }

    #[inline(always)]
    fn push_tags(&mut self, event: &Event<'a>) {
        for tag in Tag::KEY_WORDS {
            self.list.push(event.get(tag));
        }
        self.tags = Tag::KEY_WORDS.len();
    }

    /// A key ends at the message's first space.
    fn push_message_start(&mut self, message: &'a str) {
        let first_space = message.bytes().take(MAX_BYTES).position(|byte| byte.is_ascii_whitespace());
        let end = first_space.unwrap_or(message.ceil_char_boundary(MAX_BYTES));
        self.list.extend(message[..end].split('.'));
    }

    fn push_time(&mut self, event: &Event, zone: Zone) {
        let parts = event.time.map(|time| zone.parts(time));
        self.list.extend((0..7).map(|part| parts.map_or("", |parts| NUMBERS[parts[part] as usize].as_str())));
    }

    #[cold]
    fn cut(&mut self) {
        let mut room = MAX_BYTES;
        for index in 0..self.list.len() {
            let word = self.list[index];
            if word.len() >= room {
                self.list[index] = &word[..word.floor_char_boundary(room)];
                self.list.truncate(index + 1);
                return;
            }
            room -= word.len() + 1;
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
            out.extend(word.chars().map(|c| if c.is_ascii() { plain(c as u8) as char } else { c }));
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

/// The routing key of an event: its source's own, or the one built from its tags.
pub fn routing_key(event: &Event, zone: Zone) -> String {
    let mut key = String::new();
    Words::of(event, zone, false).write(&mut key);
    key
}

/// Appends the whole dotted line of an event: its tags, its time and all of its message.
pub fn write_line(event: &Event, zone: Zone, out: &mut String) {
    let mut words = Words::default();
    words.push_tags(event);
    words.push_time(event, zone);
    words.list.push(event.get(Tag::MESSAGE));
    words.write(out);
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
        assert_eq!(routing_key(&event, Zone::UTC), ".a_b_c.......2017.1.27.18.3.55.5.v1.2");
        let long = "é".repeat(200);
        event.set(Tag::MESSAGE, &long);
        assert_eq!(routing_key(&event, Zone::UTC).len(), 255);
        event.set(Tag::AGENT, "ab");
        assert_eq!(routing_key(&event, Zone::UTC).len(), 254);
    }
}
