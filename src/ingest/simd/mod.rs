//! Searches of a whole chunk, 64 bytes at a time, with the widest vectors that the processor has.
//! Fields are a few bytes long: a call of `memchr` for each would cost more than the search, and so
//! would a branch that depends on each one's length.

mod blocks;
mod delimiters;
mod line_breaks;
mod trigrams;

pub(super) use delimiters::{before_string_end, positions};
pub(super) use line_breaks::LineBreaks;
pub(super) use trigrams::{Trigram, TrigramSearch, folded};
