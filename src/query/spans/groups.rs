//! The groups that `--by` puts spans in. A span holds only its group's number.

use crate::trace::TextList;
use crate::trace::text::{Interner, same};

/// The combinations of values that spans have for the tags of `--by`, numbered from 0.
#[derive(Default)]
pub struct Groups {
    /// Each group's values, as the key of a [`TextList`].
    keys: Interner,
    names: Vec<String>,
}

impl Groups {
    /// The number of the group with these values, which is the next one if the group is new.
    pub(super) fn id(&mut self, values: TextList) -> u32 {
        let id = self.keys.id(values.packed());
        let is_new = id as usize == self.names.len();
        if is_new {
            let values: Vec<&str> = values.texts().collect();
            self.names.push(values.join(" "));
        }
        id
    }

    #[inline]
    pub(super) fn has_values(&self, id: u32, values: TextList) -> bool {
        same(self.keys.name(id), values.packed())
    }

    pub(super) fn count(&self) -> usize {
        self.names.len()
    }

    /// A group's values, in the order of the tags.
    pub fn values(&self, id: u32) -> impl Iterator<Item = &str> {
        TextList::from_packed(self.keys.name(id)).texts()
    }

    /// A group's values as one text.
    pub fn name(&self, id: u32) -> &str {
        &self.names[id as usize]
    }

    /// Each group's values as one text, in the order of their numbers.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}
