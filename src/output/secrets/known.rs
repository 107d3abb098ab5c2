//! The secret values of a trace, gathered so that each can be masked where nothing else marks it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound;

use super::names::is_secret_name;
use super::recognition::find;
use super::words::{SHORTEST_UNLABELLED_SECRET, may_be_secret};
use crate::trace::{Event, Tag};

/// The secrets of a trace.
#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// Whether each tag's name is that of a secret.
    has_secret_name_by_tag: HashMap<Tag, bool>,
}

impl Secrets {
    /// Takes note of the secrets in an event. `name_of` gives the name of a tag.
    pub fn add(&mut self, event: &Event, name_of: impl Fn(Tag) -> String) {
        for tag in [Tag::MESSAGE, Tag::AGENT, Tag::RESOURCE] {
            self.add_text(event.get(tag));
        }
        for (tag, value) in event.other_tags() {
            let has_secret_name = *self
                .has_secret_name_by_tag
                .entry(*tag)
                .or_insert_with(|| is_secret_name(&name_of(*tag)));
            if has_secret_name && may_be_secret(value) {
                // `Bearer abc` has its secret in the last word.
                let last_word = value.rsplit(' ').next().unwrap_or(value);
                self.add_value(last_word);
                self.add_value(value);
            } else {
                self.add_text(value);
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        for place in find(text) {
            self.add_value(&text[place]);
        }
    }

    pub(super) fn add_value(&mut self, value: &str) {
        if value.len() >= SHORTEST_UNLABELLED_SECRET && !self.values.contains(value) {
            self.values.insert(value.to_owned());
        }
    }

    /// Joins the secrets of two parts of a trace.
    pub fn merge(mut self, mut other: Self) -> Self {
        self.values.append(&mut other.values);
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The longest known secret that a text starts with.
    pub(super) fn at_start_of(&self, mut text: &str) -> Option<&str> {
        loop {
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let nearest = self.values.range::<str, _>(up_to_text).next_back()?;
            if text.starts_with(nearest) {
                return Some(nearest);
            }
            // `nearest` is the last secret that sorts before the text, so any secret that starts
            // the text starts `nearest` too. The search goes on in what the two have in common.
            let common = common_prefix_length(nearest, text);
            text = &text[..text.floor_char_boundary(common)];
        }
    }

    /// A known secret with this start, which is all that a shortened text shows of it.
    pub(super) fn starting_with(&self, start: &str) -> Option<&str> {
        /// A start of at most this many bytes gives nothing away, and many innocent words share it.
        const HARMLESS_LENGTH: usize = 3;

        if start.len() <= HARMLESS_LENGTH {
            return None;
        }
        let from_start = (Bound::Included(start), Bound::Unbounded);
        let next = self.values.range::<str, _>(from_start).next()?;
        if next.starts_with(start) {
            Some(next)
        } else {
            None
        }
    }
}

fn common_prefix_length(left: &str, right: &str) -> usize {
    let pairs = left.bytes().zip(right.bytes());
    pairs.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets_of(values: &[&str]) -> Secrets {
        let mut secrets = Secrets::default();
        for value in values {
            secrets.add_value(value);
        }
        secrets
    }

    #[test]
    fn the_longest_secret_at_the_start_is_found_past_its_neighbours() {
        let secrets = secrets_of(&["swordfish", "swordfish1", "swordfish2a"]);
        assert_eq!(secrets.at_start_of("swordfish1!"), Some("swordfish1"));
        assert_eq!(secrets.at_start_of("swordfish2b"), Some("swordfish"));
        assert_eq!(secrets.at_start_of("swords"), None);
    }

    #[test]
    fn a_few_letters_do_not_stand_for_a_secret() {
        let secrets = secrets_of(&["swordfish"]);
        assert_eq!(secrets.starting_with("swor"), Some("swordfish"));
        assert_eq!(secrets.starting_with("swo"), None);
    }
}
