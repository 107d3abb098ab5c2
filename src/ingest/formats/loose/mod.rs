//! Lines that follow no layout of their file: a crash among JSON, a banner, another program's line,
//! or the log line inside a table's cell. Each is read for what it says by itself.
//!
//! `opening` says what a line is, `filling` makes an event of it, and `joining` finds the lines
//! that continue it. `reader` does all three for a stretch of lines.

pub(super) mod access;
mod crash;
mod filling;
mod joining;
mod message;
mod opening;
mod reader;
pub(super) mod stack;
mod timing;

pub(super) use crash::{Crash, ERROR_CUES, is_crash};
pub(in crate::ingest) use filling::read_inner;
pub(super) use filling::read_without_level;
pub(super) use joining::{OpenRecord, may_continue};
pub(in crate::ingest) use message::add_error;
pub(super) use message::append_lines;
pub(in crate::ingest) use opening::is_marked;
pub(super) use reader::{Keep, Reader, read};
