//! One word of a binding key, and its test against one word of an event's key.

use super::event_key::EventKey;
use crate::query::capture::Slots;
use crate::query::pattern::Pattern;
use crate::trace::key::{SEPARATOR_ESCAPE, is_separator};

/// One word of a binding key other than `#`.
#[derive(Clone, Debug)]
pub(in crate::query) struct Word {
    pub pattern: Pattern,
    /// The pattern in upper case, for the level word, whose case does not count.
    pub(super) level_pattern: Pattern,
    /// Whether it matters to the match that a key has `_` for each dot and space of a tag's value.
    /// If not, the value is compared as it stands, which spares a copy.
    pub(super) needs_escaped_text: bool,
}

impl Word {
    pub fn parse(text: &str, slots: &mut Slots) -> Result<Self, String> {
        // In a key, a backslash may escape any character.
        let is_escapable = |_| true;
        let pattern = Pattern::parse(text, slots, is_escapable)?;
        let plain_text = pattern.pieces().concat();
        let has_separator =
            plain_text.contains(is_separator) || plain_text.contains(SEPARATOR_ESCAPE);
        Ok(Self {
            level_pattern: pattern.upper_case(),
            // A capture takes the tag's own value, so that it equals what a condition captures.
            needs_escaped_text: has_separator && !pattern.is_capture(),
            pattern,
        })
    }

    /// Whether the word at an index of an event's key fits.
    #[inline]
    pub fn fits(&self, key: &EventKey, index: usize) -> bool {
        if matches!(self.pattern, Pattern::Any) {
            return true;
        }
        if self.needs_escaped_text {
            return self.fits_escaped(key, index);
        }
        let text = key.words.list[index];
        self.pattern.fits(text) || (key.is_level(index) && self.fits_level(text))
    }

    fn fits_escaped(&self, key: &EventKey, index: usize) -> bool {
        let text = key.words.escaped(index);
        if key.is_level(index) {
            self.fits_level(&text)
        } else {
            self.pattern.fits(&text)
        }
    }

    fn fits_level(&self, level: &str) -> bool {
        // Most levels are in upper case already, and need no copy.
        if level.bytes().any(|byte| byte.is_ascii_lowercase()) {
            self.level_pattern.fits(&level.to_ascii_uppercase())
        } else {
            self.level_pattern.fits(level)
        }
    }
}
