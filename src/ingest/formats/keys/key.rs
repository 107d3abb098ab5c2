//! The parts of one dotted key: eight words that are tags, seven that are its time, and a message.
//! This reads any key. `fast_path` reads the ordinary ones faster.

use crate::ingest::emitter::Emitter;
use crate::trace::Tag;
use crate::trace::time::{Day, MILLISECOND, MINUTE, SECOND, Stamp};

pub(super) const TAG_WORDS: usize = Tag::KEY_WORDS.len();
/// The year, month, day, hour, minute, second and millisecond.
pub(super) const TIME_WORDS: usize = 7;
/// A minute may end in a leap second.
pub(super) const LAST_SECOND: u32 = 60;

/// What the publisher prints before each key.
const PROMPT: &str = "[x] Sent '";
/// The time words of a key that has no time.
const EMPTY_TIME_WORDS: &str = ".......";
/// The year is the longest of the time words.
const MAX_DIGITS: usize = 4;

#[derive(Debug, PartialEq)]
pub(super) struct Key<'a> {
    pub tag_words: [&'a str; TAG_WORDS],
    pub stamp: Option<Stamp>,
    pub message: &'a str,
}

impl<'a> Key<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.splitn(TAG_WORDS + 1, '.');
        let tag_words: [&str; TAG_WORDS] = std::array::from_fn(|_| parts.next().unwrap_or(""));
        let after_tags = parts.next()?;
        let [first_word, ..] = tag_words;
        if !is_agent_type(first_word) {
            return None;
        }
        if let Some(message) = after_tags.strip_prefix(EMPTY_TIME_WORDS)
            && look_like_key(&tag_words)
        {
            return Some(Self {
                tag_words,
                stamp: None,
                message,
            });
        }
        let mut time_words = TimeWords::new(after_tags.as_bytes());
        let minute = time_words.minute()?;
        let nanos_into_minute = time_words.seconds()?;
        Some(Self {
            tag_words,
            stamp: Some(minute.stamp(nanos_into_minute)),
            message: &after_tags[time_words.at..],
        })
    }
}

/// Whether the words of a line with no time are the tags of a key, and not a text like
/// `Loading.......`.
fn look_like_key(tag_words: &[&str]) -> bool {
    let has_more_tags = tag_words[1..].iter().any(|word| !word.is_empty());
    has_more_tags && !tag_words.iter().any(|word| word.contains(' '))
}

/// Whether a word can start a key. A line of another format that quotes a key has a space, a quote or
/// a separator before the first dot.
#[inline]
pub(super) fn is_agent_type(word: &str) -> bool {
    // The word is short, and `&` spares a branch for each test. In ASCII, the control characters, the
    // space and `!` come just before `"`, so one comparison rules them all out.
    let mut is_one_word = true;
    for byte in word.bytes() {
        is_one_word &= (byte > b'"') & (byte != b',') & (byte != b';') & (byte != b'=');
    }
    is_one_word
}

/// A key's time without its seconds.
pub(super) struct Minute {
    day: Day,
    nanos_into_day: i64,
}

impl Minute {
    pub fn stamp(self, nanos_into_minute: i64) -> Stamp {
        Stamp::Wall {
            day: self.day,
            nanos: self.nanos_into_day + nanos_into_minute,
            offset: None,
        }
    }
}

/// Takes the time words from the start of a text, one after another.
pub(super) struct TimeWords<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> TimeWords<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Takes `Y.M.D.h.m.`.
    pub fn minute(&mut self) -> Option<Minute> {
        let year = self.number()?;
        let month = self.number()?;
        let day = self.number()?;
        let hour = self.number()?;
        let minute = self.number()?;
        if hour >= 24 || minute >= 60 {
            return None;
        }
        Some(Minute {
            day: Day::Full { year, month, day },
            nanos_into_day: i64::from(hour * 60 + minute) * MINUTE,
        })
    }

    /// Takes `s.ms.`, and gives it in nanoseconds.
    #[inline(always)]
    fn seconds(&mut self) -> Option<i64> {
        let second = self.number()?;
        let millisecond = self.number()?;
        if second > LAST_SECOND || millisecond >= 1000 {
            return None;
        }
        Some(i64::from(second) * SECOND + i64::from(millisecond) * MILLISECOND)
    }

    /// Takes a number and the dot after it. The end of the line may stand for the dot.
    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let start = self.at;
        let mut value = 0;
        while self.at < start + MAX_DIGITS
            && let Some(digit) = self.bytes.get(self.at)
            && digit.is_ascii_digit()
        {
            value = value * 10 + u32::from(digit - b'0');
            self.at += 1;
        }
        if self.at == start {
            return None;
        }
        match self.bytes.get(self.at) {
            Some(b'.') => self.at += 1,
            None | Some(b'\r' | b'\n') => {}
            Some(_) => return None,
        }
        Some(value)
    }
}

/// The key in a line: all of it, or what follows the publisher's prompt.
#[inline]
pub(in crate::ingest) fn without_prompt(line: &str) -> &str {
    if !line.starts_with([' ', '[']) {
        return line;
    }
    let unindented = line.trim_ascii_start();
    unindented.strip_prefix(PROMPT).unwrap_or(unindented)
}

/// Whether a line is a dotted key.
pub(in crate::ingest) fn is_key(line: &str) -> bool {
    Key::parse(without_prompt(line)).is_some()
}

/// If a text is a dotted key, fills the tags that the event lacks from it, and returns true.
pub(in crate::ingest) fn fill_from_key<'a>(text: &'a str, out: &mut Emitter<'a, '_>) -> bool {
    let Some(key) = Key::parse(without_prompt(text)) else {
        return false;
    };
    if out.event.time.is_none()
        && let Some(stamp) = key.stamp
    {
        out.event.time = out.clock.resolve(stamp);
    }
    for (tag, word) in Tag::KEY_WORDS.into_iter().zip(key.tag_words) {
        out.event.set_default(tag, word);
    }
    out.event.set_default(Tag::MESSAGE, key.message);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_tags_a_time_and_a_message_with_dots() {
        let key = Key::parse("shop.s1.sell.INFO.Seller.run.12.book.2024.5.1.0.1.2.30.At 1.5 each.");
        let wanted = Key {
            tag_words: ["shop", "s1", "sell", "INFO", "Seller", "run", "12", "book"],
            stamp: Some(Stamp::Wall {
                day: Day::Full {
                    year: 2024,
                    month: 5,
                    day: 1,
                },
                nanos: MINUTE + 2 * SECOND + 30 * MILLISECOND,
                offset: None,
            }),
            message: "At 1.5 each.",
        };
        assert_eq!(key, Some(wanted));
    }

    #[test]
    fn seven_empty_words_are_no_time() {
        let key = Key::parse("a.b.c.d.e.f.g.h........hello").unwrap();
        assert_eq!(key.stamp, None);
        assert_eq!(key.message, "hello");
    }

    #[test]
    fn the_prompt_is_no_part_of_the_key() {
        assert_eq!(without_prompt(" [x] Sent 'a.b"), "a.b");
        assert_eq!(without_prompt("[y] a.b"), "[y] a.b");
    }

    #[test]
    fn other_lines_with_many_dots_are_no_keys() {
        for line in [
            "Loading....................done",
            "key=a.b.c.d.e.f.g.h.2024.5.1.0.1.2.30.hello",
            "a.b.c.d.e.f.g.h.2024.5.1.24.1.2.30.hello",
            "a.b.c.d.e.f.g.h.2024.5.1.0.1.61.30.hello",
            "a.b.c.d.e.f.g.h.20245.5.1.0.1.2.30.hello",
        ] {
            assert!(!is_key(line), "{line}");
        }
    }
}
