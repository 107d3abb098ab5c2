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
    /// The name of each slot. One that holds the event's side of a guard has none.
    names: Vec<Option<String>>,
}

impl Slots {
    /// The slot of a name, which gets one if it is new.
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

    /// The slots that have names, with those.
    pub fn named(&self) -> impl Iterator<Item = (usize, &str)> {
        (0..self.count()).filter_map(|slot| Some((slot, self.name(slot)?)))
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.names.len()
    }
}

/// Goes on with a search with a value in a slot, unless the slot holds another value. Afterwards
/// the slot is as it was, so that the caller can try another way to match.
#[inline]
pub(super) fn with_capture<'a>(
    captures: &mut Captures<'a>,
    slot: usize,
    value: Cow<'a, str>,
    go_on: impl FnOnce(&mut Captures<'a>) -> bool,
) -> bool {
    if !captures[slot].is_empty() {
        return captures[slot] == value && go_on(captures);
    }
    captures[slot] = value;
    let is_over = go_on(captures);
    captures[slot] = Cow::Borrowed("");
    is_over
}
