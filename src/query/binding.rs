//! Binding keys, matched as a RabbitMQ topic exchange matches them.
//!
//! The `#`s cut a key into segments. Putting each segment at the first place where it fits finds a
//! match if there is one, and gives each `#` the fewest words, so only captures need backtracking.

use super::pattern::Pattern;
use super::selector::{Captures, with_capture};
use crate::trace::key::{LEVEL_WORD, WordBuffer, Words, plain};
use crate::trace::time::Zone;
use crate::trace::{Event, Level, LevelSet, Tag};

/// One word of a binding key other than `#`.
#[derive(Clone, Debug)]
pub(super) struct Word {
    pub pattern: Pattern,
    /// The pattern for the level word, whose case does not count.
    upper: Pattern,
    /// Whether a dot or a space in a tag's value could decide the match.
    sees_separators: bool,
}

/// A parsed binding key.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    /// The words between the `#`s. The first and the last segment may be empty.
    pub segments: Vec<Vec<Word>>,
    /// Whether the words that come from tags decide the match alone.
    tags_only: bool,
}

/// The words of a binding key as they were typed.
pub(super) fn split(text: &str) -> Vec<&str> {
    let mut escaped = false;
    let is_dot = |c: char| {
        let was_escaped = escaped;
        escaped = c == '\\' && !was_escaped;
        c == '.' && !was_escaped
    };
    text.split(is_dot).filter(|_| !text.is_empty()).collect()
}

/// An event's key, with what is needed to find its level word.
pub(super) struct Subject<'w, 'a> {
    pub words: Words<'w, 'a>,
    level: &'a str,
}

impl<'w, 'a> Subject<'w, 'a> {
    #[inline]
    pub fn of(
        event: &'w Event<'a>,
        zone: Zone,
        tags_only: bool,
        buffer: &'w mut WordBuffer<'a>,
    ) -> Self {
        Self {
            words: Words::of(event, zone, tags_only, buffer),
            level: event.get(Tag::LEVEL),
        }
    }

    /// In a source's own key, the level word is whichever spells the event's level.
    #[inline]
    pub fn is_level(&self, index: usize) -> bool {
        if self.words.tags > 0 {
            return index == LEVEL_WORD;
        }
        let word = self.words.list[index];
        let is_spelling =
            || word.len() > 2 && Level::parse(word).is_some_and(|level| level.name() == self.level);
        !self.level.is_empty() && (word.eq_ignore_ascii_case(self.level) || is_spelling())
    }
}

impl Word {
    pub fn parse(text: &str, names: &mut Vec<String>) -> Result<Self, String> {
        let pattern = Pattern::parse(text, names, |_| true)?;
        let sees_separators =
            !pattern.captures() && pattern.pieces().concat().bytes().any(|b| plain(b) == b'_');
        Ok(Self {
            upper: pattern.upper_case(),
            pattern,
            sees_separators,
        })
    }

    #[inline]
    pub fn fits(&self, subject: &Subject, index: usize) -> bool {
        let word = subject.words.list[index];
        if matches!(self.pattern, Pattern::Any) {
            true
        } else if self.sees_separators {
            self.fits_text(&subject.words.spelled(index), subject.is_level(index))
        } else {
            self.pattern.fits(word) || subject.is_level(index) && self.fits_text(word, true)
        }
    }

    fn fits_text(&self, word: &str, is_level: bool) -> bool {
        match is_level {
            false => self.pattern.fits(word),
            true if word.bytes().any(|b| b.is_ascii_lowercase()) => {
                self.upper.fits(&word.to_ascii_uppercase())
            }
            true => self.upper.fits(word),
        }
    }
}

#[inline]
fn fits_at(segment: &[Word], subject: &Subject, start: usize) -> bool {
    start + segment.len() <= subject.words.list.len()
        && segment
            .iter()
            .zip(start..)
            .all(|(word, index)| word.fits(subject, index))
}

impl Binding {
    pub fn parse(text: &str, names: &mut Vec<String>) -> Result<Self, String> {
        let words = split(text);
        let segments = words.split(|word| *word == "#").map(|segment| {
            segment
                .iter()
                .map(|word| Word::parse(word, names))
                .collect()
        });
        let segments: Vec<Vec<Word>> = segments.collect::<Result<_, _>>()?;
        let tags_only = segments.len() > 1
            && segments[0].len() <= Tag::KEY_WORDS.len()
            && segments[1..].iter().all(Vec::is_empty);
        Ok(Self {
            segments,
            tags_only,
        })
    }

    pub fn captures(&self) -> bool {
        self.segments
            .iter()
            .flatten()
            .any(|word| word.pattern.captures())
    }

    /// Whether one event can match in several ways that capture different words.
    pub fn is_ambiguous(&self) -> bool {
        let inner = self.segments.get(1..self.segments.len() - 1).unwrap_or(&[]);
        inner.iter().flatten().any(|word| word.pattern.captures())
    }

    /// The tags that decide a match.
    pub fn tags(&self) -> Vec<Tag> {
        // Those before the last word that counts can push it past the key's 255 bytes.
        let tags = Tag::KEY_WORDS
            .into_iter()
            .chain([Tag::MESSAGE])
            .take(if self.tags_only {
                self.segments[0].len()
            } else {
                9
            });
        tags.chain([Tag::ROUTING_KEY, Tag::LEVEL]).collect()
    }

    /// Two keys for a broker, which knows none of our additions. The first has `*` for each glob and
    /// capture, and serves an exchange that matches whole keys. The second also has it for each word
    /// that may be the level, whose case must not count.
    pub fn broker_keys(&self) -> [String; 2] {
        [false, true].map(|is_wide| {
            let mut words = Vec::new();
            for (number, segment) in self.segments.iter().enumerate() {
                words.extend((number > 0).then_some("#"));
                let may_be_level =
                    |index, text| number > 0 || index == LEVEL_WORD || Level::parse(text).is_some();
                words.extend(
                    segment
                        .iter()
                        .enumerate()
                        .map(|(index, word)| match &word.pattern {
                            Pattern::Text(text) if !(is_wide && may_be_level(index, text)) => text,
                            _ => "*",
                        }),
                );
            }
            words.join(".")
        })
    }

    /// The levels that a built key can have and match.
    pub fn levels(&self) -> LevelSet {
        self.segments[0]
            .get(LEVEL_WORD)
            .map_or(LevelSet::ALL, |word| {
                LevelSet::of(|level| word.upper.fits(level.name()))
            })
    }

    /// Whether the event matches, if each capture may take any word.
    #[inline]
    pub fn fits(&self, event: &Event, zone: Zone) -> bool {
        !self.is_ruled_out(event)
            && self.rest_fits(
                &Subject::of(event, zone, self.tags_only, &mut WordBuffer::new()),
                0,
                0,
            )
    }

    /// Most events differ from a plain word in one of their first tags, which is quick to see.
    #[inline]
    pub fn is_ruled_out(&self, event: &Event) -> bool {
        let differs = |(word, tag): (&Word, Tag)| match &word.pattern {
            Pattern::Text(text) if !word.sees_separators => {
                let value = event.get(tag);
                !crate::trace::text::same(value, text) && text.len() < 64 && value.len() < 64
            }
            _ => false,
        };
        event.own_key().is_none()
            && self.segments[0]
                .iter()
                .zip([Tag::AGENT_TYPE, Tag::AGENT, Tag::ACTION])
                .any(differs)
            && { event.get(Tag::AGENT_TYPE).len() + event.get(Tag::AGENT).len() < 128 }
    }

    /// The places at which a segment may start, if the words before `from` are taken.
    #[inline]
    fn places(&self, subject: &Subject, segment: usize, from: usize) -> std::ops::Range<usize> {
        let Some(latest) = subject
            .words
            .list
            .len()
            .checked_sub(self.segments[segment].len())
        else {
            return 0..0;
        };
        let first = if segment + 1 == self.segments.len() {
            latest.max(from)
        } else {
            from
        };
        first..1 + if segment == 0 { 0 } else { latest }
    }

    #[inline]
    fn rest_fits(&self, subject: &Subject, first: usize, mut from: usize) -> bool {
        (first..self.segments.len()).all(|index| {
            let segment = &self.segments[index];
            let place = self
                .places(subject, index, from)
                .find(|start| fits_at(segment, subject, *start));
            place
                .inspect(|start| from = start + segment.len())
                .is_some()
        })
    }

    /// Calls `found` with the captures of each match, the preferred first, until it returns true.
    pub fn search<'a>(
        &self,
        event: &Event<'a>,
        zone: Zone,
        captures: &mut Captures<'a>,
        found: &mut dyn FnMut(&mut Captures<'a>) -> bool,
    ) -> bool {
        self.place(
            &Subject::of(event, zone, self.tags_only, &mut WordBuffer::new()),
            0,
            0,
            captures,
            found,
        )
    }

    fn place<'a>(
        &self,
        subject: &Subject<'_, 'a>,
        index: usize,
        from: usize,
        captures: &mut Captures<'a>,
        found: &mut dyn FnMut(&mut Captures<'a>) -> bool,
    ) -> bool {
        let Some(segment) = self.segments.get(index) else {
            return found(captures);
        };
        let choices = if segment.iter().any(|word| word.pattern.captures()) {
            usize::MAX
        } else {
            1
        };
        let places = self
            .places(subject, index, from)
            .filter(|start| fits_at(segment, subject, *start))
            .take(choices);
        places
            .take_while(|start| {
                self.tags_only || self.rest_fits(subject, index + 1, start + segment.len())
            })
            .any(|start| {
                capture_words(
                    segment,
                    &subject.words.list[start..],
                    captures,
                    &mut |captures| {
                        self.tags_only && found(captures)
                            || !self.tags_only
                                && self.place(
                                    subject,
                                    index + 1,
                                    start + segment.len(),
                                    captures,
                                    found,
                                )
                    },
                )
            })
    }
}

fn capture_words<'a>(
    segment: &[Word],
    words: &[&'a str],
    captures: &mut Captures<'a>,
    then: &mut dyn FnMut(&mut Captures<'a>) -> bool,
) -> bool {
    let Some(at) = segment.iter().position(|word| word.pattern.captures()) else {
        return then(captures);
    };
    segment[at]
        .pattern
        .captured(words[at])
        .is_some_and(|(slot, value)| {
            with_capture(captures, slot, value.into(), |captures| {
                capture_words(&segment[at + 1..], &words[at + 1..], captures, then)
            })
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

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
        let mut event = Event::default();
        event.set(
            Tag::ROUTING_KEY,
            if key.is_empty() {
                Event::EMPTY_KEY
            } else {
                key
            },
        );
        Binding::parse(binding, &mut Vec::new())
            .unwrap()
            .fits(&event, Zone::UTC)
    }

    fn dotted(words: &'static [&'static str]) -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(words), 0..7).prop_map(|words| words.join("."))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_recursive_definition(binding in dotted(&["a", "b", "", "*", "#", "#"]), key in dotted(&["a", "b", "A", ""])) {
            prop_assert_eq!(matches(&binding, &key), by_definition(&split(&binding), &split(&key)));
        }
    }

    #[test]
    fn many_hashes_do_not_backtrack() {
        let key = ["a"; 30].join(".");
        assert!(!matches(&format!("{}b", "#.a.".repeat(15)), &key));
        assert!(matches(&format!("{}a", "#.".repeat(15)), &key));
    }
}
