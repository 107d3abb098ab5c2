//! Matches a binding key as a RabbitMQ topic exchange does.
//!
//! Putting each segment at the first place where it fits finds a match if there is one, and gives
//! each `#` the fewest words, so only captures need backtracking.

use std::ops::Range;

use super::{Binding, EventKey, Word, has_capture};
use crate::query::capture::{Captures, Continuation, with_capture};
use crate::query::pattern::Pattern;
use crate::trace::key::{WordBuffer, Words};
use crate::trace::text::same;
use crate::trace::time::Zone;
use crate::trace::{Event, Tag};

/// The tags of the words before the level, whose case counts.
const TAGS_BEFORE_LEVEL: [Tag; 3] = [Tag::AGENT_TYPE, Tag::AGENT, Tag::ACTION];
/// A key is cut at 255 bytes. Its first three words escape the cut if each has fewer bytes than this.
const SHORT_WORD_BYTES: usize = 64;
/// The index of a binding key's first segment.
const FIRST_SEGMENT: usize = 0;
/// The index of the first word of an event's key.
const FIRST_WORD: usize = 0;

impl Binding {
    /// Whether the event matches, if each capture may take any word.
    #[inline]
    pub fn fits(&self, event: &Event, zone: Zone) -> bool {
        if self.is_ruled_out(event) {
            return false;
        }
        let mut buffer = WordBuffer::new();
        let key = self.key_of(event, zone, &mut buffer);
        self.fits_from(&key, FIRST_SEGMENT, FIRST_WORD)
    }

    /// Whether an event's first tags already show that it cannot match. This rejects most events
    /// without building their keys.
    #[inline]
    pub fn is_ruled_out(&self, event: &Event) -> bool {
        if event.own_key().is_some() {
            return false;
        }
        for (word, tag) in self.leading_words().iter().zip(TAGS_BEFORE_LEVEL) {
            if surely_differs(word, event.get(tag)) {
                // A key is cut at a limit, so long tags before this one could shorten its word
                // until it fits.
                let bytes_before = event.get(Tag::AGENT_TYPE).len() + event.get(Tag::AGENT).len();
                return bytes_before < 2 * SHORT_WORD_BYTES;
            }
        }
        false
    }

    /// As much of an event's key as decides the match.
    #[inline]
    fn key_of<'w, 'a>(
        &self,
        event: &'w Event<'a>,
        zone: Zone,
        buffer: &'w mut WordBuffer<'a>,
    ) -> EventKey<'w, 'a> {
        let words = if self.is_decided_by_tags {
            Words::of_tags(event, zone, buffer)
        } else {
            Words::of(event, zone, buffer)
        };
        EventKey::new(event, words)
    }

    /// The words of the key at which a segment may start, after its first `words_taken` words.
    #[inline]
    fn possible_starts(
        &self,
        key: &EventKey,
        segment_index: usize,
        words_taken: usize,
    ) -> Range<usize> {
        let length = self.segments[segment_index].len();
        let Some(last_start_with_room) = key.word_count().checked_sub(length) else {
            return 0..0;
        };
        // No `#` follows the last segment, so it ends the key. Likewise the first one starts it.
        let is_first = segment_index == 0;
        let is_last = segment_index + 1 == self.segments.len();
        let earliest = if is_last {
            last_start_with_room.max(words_taken)
        } else {
            words_taken
        };
        let latest = if is_first { 0 } else { last_start_with_room };
        earliest..latest + 1
    }

    /// Whether `first_segment` and the segments after it fit the key after its first `words_taken` words.
    #[inline]
    fn fits_from(&self, key: &EventKey, first_segment: usize, mut words_taken: usize) -> bool {
        for segment_index in first_segment..self.segments.len() {
            let segment = &self.segments[segment_index];
            let mut starts = self.possible_starts(key, segment_index, words_taken);
            let Some(start) = starts.find(|start| fits_at(segment, key, *start)) else {
                return false;
            };
            words_taken = start + segment.len();
        }
        true
    }

    /// Calls `go_on` with the captures of each way in which the event matches, starting with the
    /// way that gives each `#` the fewest words. Returns whether `go_on` ended the search.
    pub fn search<'a>(
        &self,
        event: &Event<'a>,
        zone: Zone,
        captures: &mut Captures<'a>,
        go_on: Continuation<'_, 'a>,
    ) -> bool {
        let mut buffer = WordBuffer::new();
        let key = self.key_of(event, zone, &mut buffer);
        if self.is_decided_by_tags {
            let words = self.leading_words();
            return fits_at(words, &key, FIRST_WORD)
                && capture_words(words, key.words.list, captures, go_on);
        }
        self.search_from(&key, FIRST_SEGMENT, FIRST_WORD, captures, go_on)
    }

    /// Tries a segment at each place after the first `words_taken` words, and then the segments after it.
    fn search_from<'a>(
        &self,
        key: &EventKey<'_, 'a>,
        segment_index: usize,
        words_taken: usize,
        captures: &mut Captures<'a>,
        go_on: Continuation<'_, 'a>,
    ) -> bool {
        let Some(segment) = self.segments.get(segment_index) else {
            return go_on(captures);
        };
        for start in self.possible_starts(key, segment_index, words_taken) {
            if !fits_at(segment, key, start) {
                continue;
            }
            let end = start + segment.len();
            // A later place would leave the other segments even less room.
            if !self.fits_from(key, segment_index + 1, end) {
                return false;
            }
            let mut search_rest = |captures: &mut Captures<'a>| {
                self.search_from(key, segment_index + 1, end, captures, go_on)
            };
            let key_words = &key.words.list[start..];
            if capture_words(segment, key_words, captures, &mut search_rest) {
                return true;
            }
            // A segment without captures would give the same result at any later place.
            if !has_capture(segment) {
                return false;
            }
        }
        false
    }
}

/// Whether a plain word differs from a tag's value in a way that escaping or cutting cannot mend.
#[inline]
fn surely_differs(word: &Word, value: &str) -> bool {
    match &word.pattern {
        Pattern::Text(text) if !word.needs_escaped_text => {
            !same(value, text) && text.len() < SHORT_WORD_BYTES && value.len() < SHORT_WORD_BYTES
        }
        _ => false,
    }
}

#[inline]
fn fits_at(segment: &[Word], key: &EventKey, start: usize) -> bool {
    if start + segment.len() > key.word_count() {
        return false;
    }
    let mut words = segment.iter().enumerate();
    words.all(|(offset, word)| word.fits(key, start + offset))
}

/// Fills a segment's captures from the words that it fits, and calls `go_on`. Returns whether the
/// search is over.
fn capture_words<'a>(
    segment: &[Word],
    key_words: &[&'a str],
    captures: &mut Captures<'a>,
    go_on: Continuation<'_, 'a>,
) -> bool {
    for (index, word) in segment.iter().enumerate() {
        let Pattern::Capture(capture) = &word.pattern else {
            continue;
        };
        let Some(value) = capture.take(key_words[index]) else {
            return false;
        };
        let next = index + 1;
        return with_capture(captures, capture.slot, value.into(), |captures| {
            capture_words(&segment[next..], &key_words[next..], captures, go_on)
        });
    }
    go_on(captures)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::query::capture::Slots;
    use crate::query::syntax::split_words;

    fn by_definition(binding: &[&str], key: &[&str]) -> bool {
        match (binding, key) {
            ([], _) => key.is_empty(),
            (["#", rest @ ..], _) => (0..=key.len()).any(|skip| by_definition(rest, &key[skip..])),
            (_, []) => false,
            ([word, rest @ ..], [first, others @ ..]) => {
                (*word == "*" || word == first) && by_definition(rest, others)
            }
        }
    }

    fn matches(binding: &str, key: &str) -> bool {
        let own_key = if key.is_empty() {
            Event::EMPTY_KEY
        } else {
            key
        };
        let event = Event::default().with(Tag::ROUTING_KEY, own_key);
        let binding = Binding::parse(binding, &mut Slots::default()).unwrap();
        binding.fits(&event, Zone::UTC)
    }

    fn dotted(words: &'static [&'static str]) -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(words), 0..7).prop_map(|words| words.join("."))
    }

    fn seeded() -> ProptestConfig {
        ProptestConfig {
            cases: 4000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn agrees_with_the_recursive_definition(
            binding in dotted(&["a", "b", "", "*", "#", "#"]),
            key in dotted(&["a", "b", "A", ""]),
        ) {
            let wanted = by_definition(&split_words(&binding), &split_words(&key));
            prop_assert_eq!(matches(&binding, &key), wanted);
        }
    }

    #[test]
    fn many_hashes_do_not_backtrack() {
        let key = ["a"; 30].join(".");
        assert!(!matches(&format!("{}b", "#.a.".repeat(15)), &key));
        assert!(matches(&format!("{}a", "#.".repeat(15)), &key));
    }
}
