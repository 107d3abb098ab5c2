//! Cuts one text into chunks of whole records, for any number of threads.
//!
//! Each thread reads its own bytes, and then waits for the thread before it to hand over the record
//! that straddles the border and the number of its line. A thread makes its own handover before it parses,
//! so the wait is short. Where a record depends on earlier records, a thread parses first, and then hands
//! over the parser too.

mod chunk;
mod feed;
mod neighbours;
mod parser;
mod records;
mod text;

pub(super) use text::{ChunkedText, Schedule, Scratch};
