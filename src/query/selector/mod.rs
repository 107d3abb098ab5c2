//! A selector: terms that must all hold, and the values that they capture. This file has what a
//! selector says about itself; `parse` makes one from text, and `search` matches it against events.

mod parse;
mod search;

use std::fmt;

use super::binding::Binding;
use super::capture::Slots;
use super::condition::Condition;
use super::guard::Guard;
use super::pattern::Pattern;
use super::term::Term;
use crate::trace::key::{self, LEVEL_WORD, SEPARATOR_ESCAPE};
use crate::trace::time::Zone;
use crate::trace::{LevelSet, Tag, TagNames};

/// A parsed selector.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
    pub(super) zone: Zone,
    /// The terms in the order in which they are tested. Those that capture nothing come first.
    pub(super) terms: Vec<Term>,
    /// The index of the first term that captures, or the number of terms if none does.
    first_capturing: usize,
    pub(super) slots: Slots,
    own_guards: Vec<OwnGuard>,
    /// The guards on captures that this selector does not have.
    open_guards: Vec<Guard>,
}

/// A guard on one of the selector's own captures, which a search therefore decides itself.
#[derive(Clone, Debug)]
struct OwnGuard {
    guard: Guard,
    /// The slot of the capture that the guard names.
    capture_slot: usize,
}

impl Selector {
    /// The names of the captures with their slots.
    pub fn names(&self) -> impl Iterator<Item = (usize, &str)> {
        self.slots.named()
    }

    /// The slot of a capture.
    pub fn slot(&self, name: &str) -> Option<usize> {
        self.slots.find(name)
    }

    /// The comparisons with captures of other selectors, which the caller must make.
    pub fn guards(&self) -> &[Guard] {
        &self.open_guards
    }

    /// The tags that a reader must supply for this selector.
    pub fn tags(&self) -> Vec<Tag> {
        self.terms.iter().flat_map(Term::tags).collect()
    }

    /// Adds the names of the tags that its conditions test.
    pub fn name_tags(&self, names: &mut TagNames) {
        for condition in self.terms.iter().filter_map(Term::as_condition) {
            names.insert(condition.field.tag, &condition.field.name);
        }
    }

    /// Binding keys with which a broker routes at least the messages that this selects.
    pub fn broker_keys(&self) -> Vec<String> {
        if let Some(binding) = self.terms.iter().find_map(Term::as_key) {
            let keys = binding.broker_keys();
            if keys.iter().all(|text| text.len() <= key::MAX_BYTES) {
                return keys.into();
            }
        }
        vec!["#".into()]
    }

    /// The levels that an event with no routing key of its own can have and still match a selector.
    pub fn levels_of(selectors: &[Selector]) -> LevelSet {
        let levels = selectors.iter().map(Selector::levels);
        levels.reduce(LevelSet::or).unwrap_or(LevelSet::ALL)
    }

    fn levels(&self) -> LevelSet {
        let levels = self.terms.iter().map(Term::levels);
        levels.fold(LevelSet::ALL, LevelSet::and)
    }

    /// The tags whose values the selector fixes, each with that value. This holds for a matching event
    /// that has no routing key of its own, and whose built key is not cut for length.
    pub fn fixed_values(&self) -> Vec<(Tag, &str)> {
        let mut values = Vec::new();
        for term in &self.terms {
            match term {
                Term::Key(binding) => values.extend(values_fixed_by_key(binding)),
                Term::Condition(condition) => {
                    if let Some(value) = value_fixed_by_condition(condition) {
                        values.push((condition.field.tag, value));
                    }
                }
            }
        }
        values
    }
}

fn values_fixed_by_key(binding: &Binding) -> Vec<(Tag, &str)> {
    let mut values = Vec::new();
    let tags_before_level = &Tag::KEY_WORDS[..LEVEL_WORD];
    for (word, tag) in binding.leading_words().iter().zip(tags_before_level) {
        // A `_` in the word may stand for a dot or a space in the tag.
        if let Pattern::Text(text) = &word.pattern
            && !text.is_empty()
            && !text.contains(SEPARATOR_ESCAPE)
        {
            values.push((*tag, text.as_str()));
        }
    }
    values
}

fn value_fixed_by_condition(condition: &Condition) -> Option<&str> {
    // A level may be in any case, and a pair may be in the message and in no tag.
    if condition.is_level || condition.field.pair().is_some() {
        return None;
    }
    condition.test.required_text()
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Selector {
        Selector::parse(text, Zone::UTC).unwrap()
    }

    #[test]
    fn only_plain_words_and_values_are_fixed() {
        let selector = parse("shop.oven_1.bake.error.# host=h1 pod=p* msg.n=3 level=odd");
        assert_eq!(
            selector.fixed_values(),
            [
                (Tag::AGENT_TYPE, "shop"),
                (Tag::ACTION, "bake"),
                (Tag::HOST, "h1")
            ]
        );
    }

    #[test]
    fn a_guard_has_a_slot_but_no_name() {
        let selector = parse("price<{limit} agent={a}");
        assert_eq!(selector.names().collect::<Vec<_>>(), [(1, "a")]);
        assert_eq!(selector.guards()[0].slot, 0);
        assert_eq!(selector.guards()[0].name, "limit");
    }
}
