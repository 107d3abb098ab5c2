//! Text logs of any common layout, read by one general reader. The style of a file's headers is
//! learned from its first lines. A line with a header in that style starts a record, unless it
//! continues a stack trace, and the other lines are [`loose`](super::loose).

mod common_log;
mod continuation;
mod java_logging;
mod learning;
mod plain;
mod reader;
mod recognition;
mod record_starts;
mod tally;

pub(super) use plain::plain;
pub(super) use recognition::recognise;
