//! Captures: the values that `{name}` takes from an event. Parsing gives each name a slot, and
//! matching fills the slots.

use std::borrow::Cow;

use smallvec::SmallVec;

/// What a match captured, by slot. A slot that is not filled yet is empty.
pub type Captures<'a> = SmallVec<[Cow<'a, str>; 4]>;

/// The rest of a search. It gets the captures so far, and returns whether the search is over.
pub(super) type Continuation<'c, 'a> = &'c mut dyn FnMut(&mut Captures<'a>) -> bool;

/// The slots of one selector's captures.
#[derive(Clone, Debug, Default)]
pub(super) struct Slots {
    /// The name of each slot. A guard such as `price>{limit}` keeps the event's price in a slot
    /// with no name.
    names: Vec<Option<String>>,
}

impl Slots {
    /// The slot of a name. A new name gets a new slot.
    pub fn add_named(&mut self, name: &str) -> usize {
        if let Some(slot) = self.find(name) {
            return slot;
        }
        self.names.push(Some(name.to_owned()));
        self.names.len() - 1
    }

    pub fn add_unnamed(&mut self) -> usize {
        self.names.push(None);
        self.names.len() - 1
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names
            .iter()
            .position(|known| known.as_deref() == Some(name))
    }

    pub fn name(&self, slot: usize) -> Option<&str> {
        self.names[slot].as_deref()
    }

    /// The index and the name of each named slot.
    pub fn named(&self) -> impl Iterator<Item = (usize, &str)> {
        let slots = self.names.iter().enumerate();
        slots.filter_map(|(slot, name)| name.as_deref().map(|name| (slot, name)))
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.names.len()
    }
}

/// Puts a value in a slot and goes on with the search, unless the slot holds another value. Afterwards
/// the slot is as it was, so that the caller can try another way to match.
#[inline]
pub(super) fn with_capture<'a>(
    captures: &mut Captures<'a>,
    slot: usize,
    value: Cow<'a, str>,
    go_on: impl FnOnce(&mut Captures<'a>) -> bool,
) -> bool {
    let is_filled = !captures[slot].is_empty();
    if is_filled {
        return captures[slot] == value && go_on(captures);
    }
    captures[slot] = value;
    let is_over = go_on(captures);
    captures[slot] = Cow::Borrowed("");
    is_over
}
