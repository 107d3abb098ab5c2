//! What a search for the next record gives, in a format whose records are not tied to lines.

use std::ops::Range;

/// The first record in some bytes.
#[derive(Debug, PartialEq)]
pub(in crate::ingest) struct FoundRecord {
    /// Where it is in those bytes.
    pub place: Range<usize>,
    /// False if the bytes end, or another record starts, before it is closed.
    pub is_whole: bool,
}

impl FoundRecord {
    #[inline]
    pub fn whole(place: Range<usize>) -> Self {
        Self {
            place,
            is_whole: true,
        }
    }

    #[inline]
    pub fn unfinished(place: Range<usize>) -> Self {
        Self {
            place,
            is_whole: false,
        }
    }
}
