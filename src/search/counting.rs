//! Counts the events that pass a trace's filter. No order is needed, so no timeline is made.

use crate::Result;
use crate::ingest::{Request, Trace};
use crate::query::Counts;
use crate::trace::Field;

/// How many events there are.
pub fn count(trace: &Trace) -> Result<u64> {
    let no_tags = Request::default();
    trace.fold(
        &no_tags,
        |count: &mut u64, _| *count += 1,
        |left, right| left + right,
    )
}

/// How many events have each combination of values of some fields.
pub fn count_by(trace: &Trace, fields: &[Field]) -> Result<Counts> {
    trace.fold(
        &Request::fields(fields),
        |counts: &mut Counts, event| counts.add_event(event, fields),
        Counts::merge,
    )
}
