//! An event's routing key as a binding key sees it: its words, and which of them is the level.

use crate::trace::key::{LEVEL_WORD, Words};
use crate::trace::{Event, Level, Tag};

/// A shorter word of a key, such as `e`, is too likely to be something other than a level.
const SHORTEST_LEVEL_SPELLING: usize = 3;

/// An event's key, with what is needed to find its level word.
pub(in crate::query) struct EventKey<'w, 'a> {
    pub words: Words<'w, 'a>,
    level: &'a str,
}

impl<'w, 'a> EventKey<'w, 'a> {
    #[inline]
    pub fn new(event: &Event<'a>, words: Words<'w, 'a>) -> Self {
        Self {
            words,
            level: event.get(Tag::LEVEL),
        }
    }

    #[inline]
    pub fn word_count(&self) -> usize {
        self.words.list.len()
    }

    /// Whether a word is the level, whose case does not count. A built key has it in a fixed place.
    /// In a source's own key it is any word that names the event's level.
    #[inline]
    pub fn is_level(&self, index: usize) -> bool {
        if self.words.is_built {
            return index == LEVEL_WORD;
        }
        if self.level.is_empty() {
            return false;
        }
        let word = self.words.list[index];
        if word.eq_ignore_ascii_case(self.level) {
            return true;
        }
        word.len() >= SHORTEST_LEVEL_SPELLING
            && Level::parse(word).is_some_and(|level| level.name() == self.level)
    }
}
