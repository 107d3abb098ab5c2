//! Reads an ordinary key from the positions of its dots, which one search of the chunk has found.
//! Its words are short and vary in length, so this avoids branches that depend on a length.

use std::ops::Range;

use super::key::{LAST_SECOND, TAG_WORDS, TIME_WORDS, TimeWords, is_agent_type};
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::lines;
use crate::trace::Tag;
use crate::trace::key::LEVEL_WORD;
use crate::trace::time::{Clock, MILLISECOND, SECOND};

/// How many dots a key has before its message: one after each word.
pub(super) const DOTS: usize = TAG_WORDS + TIME_WORDS;

const AGENT_TYPE_WORD: usize = 0;
const YEAR_WORD: usize = TAG_WORDS;
const MINUTE_WORD: usize = YEAR_WORD + 4;
const SECOND_WORD: usize = YEAR_WORD + 5;
const MILLISECOND_WORD: usize = YEAR_WORD + 6;

/// The minute of the last key. Most keys share it, and so need no calendar arithmetic.
#[derive(Clone, Default)]
pub(super) struct MinuteCache {
    /// Its `Y.M.D.h.m`, as [`pack`] gives it.
    packed_words: u128,
    /// The instant at which it starts.
    start: i64,
}

/// A line with enough dots to be a key. All positions are in `text`.
pub(super) struct DottedLine<'a, 'd> {
    pub text: &'a str,
    pub line: Range<usize>,
    pub dots: &'d [u32; DOTS],
}

impl<'a> DottedLine<'a, '_> {
    /// Reads the line if it is an ordinary key. Returns false if a slower reader must take it.
    #[inline(always)]
    pub fn read(&self, last_minute: &mut MinuteCache, out: &mut Emitter<'a, '_>) -> bool {
        if out.rejects_level(self.word(LEVEL_WORD)) {
            return true;
        }
        let Some(time) = self.time(last_minute, out.clock) else {
            return false;
        };
        if !is_agent_type(self.word(AGENT_TYPE_WORD)) {
            return false;
        }
        out.event.time = Some(time);
        for (index, tag) in Tag::KEY_WORDS.into_iter().enumerate() {
            out.event.set(tag, self.word(index));
        }
        let message = &self.text[self.start_of(DOTS)..self.line.end];
        out.event.set(Tag::MESSAGE, lines::without_cr(message));
        out.emit();
        true
    }

    #[inline(always)]
    fn start_of(&self, word_index: usize) -> usize {
        if word_index == 0 {
            self.line.start
        } else {
            self.dots[word_index - 1] as usize + 1
        }
    }

    #[inline(always)]
    fn place_of(&self, word_index: usize) -> Range<usize> {
        self.start_of(word_index)..self.dots[word_index] as usize
    }

    #[inline(always)]
    fn word(&self, word_index: usize) -> &'a str {
        &self.text[self.place_of(word_index)]
    }

    #[inline(always)]
    fn time(&self, last_minute: &mut MinuteCache, clock: &mut Clock) -> Option<i64> {
        let bytes = self.text.as_bytes();
        let year_start = self.start_of(YEAR_WORD);
        let packed_words = pack(bytes, year_start..self.place_of(MINUTE_WORD).end)?;
        if packed_words != last_minute.packed_words {
            let minute = TimeWords::new(&bytes[year_start..]).minute()?;
            // With any other clock, the same words may mean another instant further on.
            if !clock.has_fixed_offset() {
                return None;
            }
            let nanos_into_minute = 0;
            *last_minute = MinuteCache {
                packed_words,
                start: clock.resolve(minute.stamp(nanos_into_minute))?,
            };
        }
        let second = short_number(bytes, self.place_of(SECOND_WORD))?;
        if second > i64::from(LAST_SECOND) {
            return None;
        }
        let millisecond = short_number(bytes, self.place_of(MILLISECOND_WORD))?;
        Some(last_minute.start + second * SECOND + millisecond * MILLISECOND)
    }
}

/// A text of 1 to 16 bytes as one number. It loads the 16 bytes that end where the text does, and
/// shifts out those before the text.
#[inline(always)]
fn pack(bytes: &[u8], place: Range<usize>) -> Option<u128> {
    const LOADED_BYTES: usize = size_of::<u128>();
    let length = place.end - place.start;
    if !(1..=LOADED_BYTES).contains(&length) {
        return None;
    }
    let loaded = u128::from_le_bytes(*bytes[..place.end].last_chunk()?);
    let bits_before = 8 * (LOADED_BYTES - length);
    Some(loaded >> bits_before)
}

/// The number that one to three digits spell. It loads the four bytes that end where the digits do,
/// clears those before the digits, and works on all four at once.
#[inline(always)]
fn short_number(bytes: &[u8], place: Range<usize>) -> Option<i64> {
    const LOADED_BYTES: usize = size_of::<u32>();
    const ZERO_DIGITS: u32 = u32::from_le_bytes([b'0'; LOADED_BYTES]);
    const TOP_BITS: u32 = u32::from_le_bytes([0x80; LOADED_BYTES]);
    /// Adding this sets the top bit of each byte that is 10 or more.
    const TEN_TO_TOP_BIT: u32 = u32::from_le_bytes([0x80 - 10; LOADED_BYTES]);

    let length = place.end - place.start;
    if !(1..LOADED_BYTES).contains(&length) {
        return None;
    }
    let loaded = u32::from_le_bytes(*bytes[..place.end].last_chunk()?);
    let bits_before = 8 * (LOADED_BYTES - length);
    // An exclusive or with `0` turns a digit into its value, and any other byte into 10 or more.
    let digits = (loaded ^ ZERO_DIGITS) & (u32::MAX << bits_before);
    // A byte of 10 or more gets its top bit from the addition, or has it already.
    let non_digits = (digits.wrapping_add(TEN_TO_TOP_BIT) | digits) & TOP_BITS;
    if non_digits != 0 {
        return None;
    }
    let [_, hundreds, tens, ones] = digits.to_le_bytes().map(i64::from);
    Some(hundreds * 100 + tens * 10 + ones)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_number_has_one_to_three_digits() {
        let number = |word: &str| {
            let text = format!("999.{word}");
            short_number(text.as_bytes(), "999.".len()..text.len())
        };
        assert_eq!(number("7"), Some(7));
        assert_eq!(number("09"), Some(9));
        assert_eq!(number("980"), Some(980));
        for word in ["", "1000", "1:", "/1", "é"] {
            assert_eq!(number(word), None, "{word}");
        }
    }

    #[test]
    fn packing_ignores_what_stands_before_the_text() {
        let text = "any long start.ab.other start.ab";
        let bytes = text.as_bytes();
        let first = text.find("ab").unwrap();
        let last = text.rfind("ab").unwrap();
        let packed_ab = u128::from(u16::from_le_bytes(*b"ab"));
        assert_eq!(pack(bytes, first..first + "ab".len()), Some(packed_ab));
        assert_eq!(pack(bytes, last..last + "ab".len()), Some(packed_ab));

        let too_long = first..text.len();
        assert_eq!(pack(bytes, too_long), None);
    }
}
