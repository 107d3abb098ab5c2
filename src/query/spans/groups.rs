//! The groups that `--by` puts spans in. A span holds only its group's number.

use crate::trace::TextList;
use crate::trace::text::{Interner, same};

/// The combinations of values that spans have for the tags of `--by`, numbered from 0.
#[derive(Default)]
pub struct Groups {
    /// Each group's values, as the key of a [`TextList`].
    keys: Interner,
}

impl Groups {
    /// The number of the group with these values, which is the next one if the group is new.
    pub(super) fn id(&mut self, values: TextList) -> u32 {
        self.keys.id(values.packed())
    }

    #[inline]
    pub(super) fn has_values(&self, id: u32, values: TextList) -> bool {
        same(self.keys.name(id), values.packed())
    }

    pub(super) fn count(&self) -> usize {
        self.keys.count()
    }

    /// A group's values, in the order of the tags.
    pub fn values(&self, id: u32) -> impl Iterator<Item = &str> {
        TextList::from_packed(self.keys.name(id)).texts()
    }
}
