//! Cuts one text into chunks of whole records, for any number of threads.
//!
//! Each thread reads its own bytes, and then waits for the thread before it to hand over the record
//! that straddles the border and the number of its line. It hands its own on before it parses, so the
//! wait is short. Where a record depends on those before it, the parser itself is handed on afterwards.

mod chunk;
mod feed;
mod neighbours;
mod parser;
mod records;
mod text;

pub(super) use text::{ChunkedText, Schedule, Scratch};
