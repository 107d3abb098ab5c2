//! Binding keys, such as `SELLER.*.#`: how one is parsed, and what follows from it before any event
//! is seen. The `#`s cut a key into segments of words, which `matching` places in an event's key.

mod event_key;
mod matching;
mod word;

pub(super) use event_key::EventKey;
pub(super) use word::Word;

use super::capture::Slots;
use super::pattern::Pattern;
use super::syntax::split_words;
use crate::trace::key::LEVEL_WORD;
use crate::trace::{Level, LevelSet, Tag};

/// A parsed binding key.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    /// The words between the `#`s. There is at least one segment, and any may be empty.
    pub segments: Vec<Vec<Word>>,
    /// Whether the words that come from tags decide the match alone, because only `#` follows them.
    is_decided_by_tags: bool,
}

impl Binding {
    pub fn parse(text: &str, slots: &mut Slots) -> Result<Self, String> {
        let mut segments = Vec::new();
        for typed_words in split_words(text).split(|word| *word == "#") {
            let mut segment = Vec::new();
            for typed in typed_words {
                segment.push(Word::parse(typed, slots)?);
            }
            segments.push(segment);
        }
        let only_hashes_follow = segments.len() > 1 && segments[1..].iter().all(Vec::is_empty);
        let is_decided_by_tags = only_hashes_follow && segments[0].len() <= Tag::KEY_WORDS.len();
        Ok(Self {
            segments,
            is_decided_by_tags,
        })
    }

    /// The words before the first `#`. Each has a fixed place in an event's key.
    #[inline]
    pub fn leading_words(&self) -> &[Word] {
        &self.segments[0]
    }

    /// Whether a word of a segment may come to stand at the level word of a built key.
    pub fn may_be_level(segment_index: usize, word_index: usize) -> bool {
        let follows_hash = segment_index > 0;
        follows_hash || word_index == LEVEL_WORD
    }

    pub fn capture_count(&self) -> usize {
        let words = self.segments.iter().flatten();
        words.filter(|word| word.pattern.is_capture()).count()
    }

    /// How many segments with captures a search may have to try at several places. If a capture
    /// stands between two `#`s, every capturing segment after the first `#` counts. Otherwise none does.
    pub fn floating_captures(&self) -> usize {
        let [_, inner @ .., _] = self.segments.as_slice() else {
            return 0;
        };
        if !inner.iter().any(|segment| has_capture(segment)) {
            return 0;
        }
        let after_first = self.segments[1..].iter();
        after_first.filter(|segment| has_capture(segment)).count()
    }

    /// The tags that decide a match.
    pub fn tags(&self) -> Vec<Tag> {
        // A tag counts even under a `*`, since its length can push a later word out of the key.
        let mut tags = Tag::KEY_WORDS.to_vec();
        if self.is_decided_by_tags {
            tags.truncate(self.leading_words().len());
        } else {
            tags.push(Tag::MESSAGE);
        }
        tags.extend([Tag::ROUTING_KEY, Tag::LEVEL]);
        tags
    }

    /// The levels that a built key can have and match.
    pub fn levels(&self) -> LevelSet {
        match self.leading_words().get(LEVEL_WORD) {
            Some(word) => LevelSet::of(|level| word.level_pattern.fits(level.name())),
            None => LevelSet::ALL,
        }
    }

    /// Two binding keys for a broker, which knows no globs or captures. The first key has `*` for
    /// each glob and capture, and serves an exchange that matches whole keys. The second key also has
    /// `*` for each word that may be the level, since a level matches in any case.
    pub fn broker_keys(&self) -> [String; 2] {
        let mut exact = Vec::new();
        let mut any_level = Vec::new();
        for (segment_index, segment) in self.segments.iter().enumerate() {
            if segment_index > 0 {
                exact.push("#");
                any_level.push("#");
            }
            for (word_index, word) in segment.iter().enumerate() {
                let text = match &word.pattern {
                    Pattern::Text(text) => text,
                    _ => "*",
                };
                let may_be_level =
                    Self::may_be_level(segment_index, word_index) || Level::parse(text).is_some();
                exact.push(text);
                any_level.push(if may_be_level { "*" } else { text });
            }
        }
        [exact.join("."), any_level.join(".")]
    }
}

fn has_capture(segment: &[Word]) -> bool {
    segment.iter().any(|word| word.pattern.is_capture())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Binding {
        Binding::parse(text, &mut Slots::default()).unwrap()
    }

    #[test]
    fn a_broker_gets_a_star_for_what_it_cannot_match() {
        assert_eq!(
            parse("shop.oven*.{a}.error.Oven.#.late").broker_keys(),
            ["shop.*.*.error.Oven.#.late", "shop.*.*.*.Oven.#.*"]
        );
    }

    #[test]
    fn captures_float_only_if_one_is_between_hashes() {
        assert_eq!(parse("{a}.#.x.#.{b}").floating_captures(), 0);
        assert_eq!(parse("{a}.#.{b}.{c}.#.{d}").floating_captures(), 2);
    }
}
