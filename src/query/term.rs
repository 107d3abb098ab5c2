//! One term of a selector: a binding key or a condition.

use super::binding::Binding;
use super::capture::Slots;
use super::condition::Condition;
use super::syntax::{split_condition, unquote};
use crate::trace::time::Zone;
use crate::trace::{Event, LevelSet, Tag};

#[derive(Clone, Debug)]
pub(super) enum Term {
    Key(Binding),
    Condition(Condition),
}

impl Term {
    /// A term that starts with a field's name and an operator is a condition. Any other term is
    /// a binding key.
    pub fn parse(text: &str, zone: Zone, slots: &mut Slots) -> Result<Self, String> {
        match split_condition(text) {
            Some(condition) => Ok(Self::Condition(Condition::parse(&condition, zone, slots)?)),
            None => Ok(Self::Key(Binding::parse(unquote(text), slots)?)),
        }
    }

    pub fn as_key(&self) -> Option<&Binding> {
        match self {
            Self::Key(binding) => Some(binding),
            Self::Condition(_) => None,
        }
    }

    pub fn as_condition(&self) -> Option<&Condition> {
        match self {
            Self::Key(_) => None,
            Self::Condition(condition) => Some(condition),
        }
    }

    /// How many times a match puts a value in a slot of the captures.
    pub fn capture_count(&self) -> usize {
        match self {
            Self::Key(binding) => binding.capture_count(),
            Self::Condition(condition) if condition.fills_slot() => 1,
            Self::Condition(_) => 0,
        }
    }

    /// The tags that decide a match.
    pub fn tags(&self) -> Vec<Tag> {
        match self {
            Self::Key(binding) => binding.tags(),
            Self::Condition(condition) => condition.field.tags().collect(),
        }
    }

    /// The levels that a matching event can have, if it has no routing key of its own.
    pub fn levels(&self) -> LevelSet {
        match self {
            Self::Key(binding) => binding.levels(),
            Self::Condition(condition) => condition.levels(),
        }
    }

    /// Whether the event matches, if each capture may take any value.
    #[inline]
    pub fn fits(&self, event: &Event, zone: Zone) -> bool {
        match self {
            Self::Key(binding) => binding.fits(event, zone),
            Self::Condition(condition) => condition.fits(event),
        }
    }
}
