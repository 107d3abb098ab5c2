//! The events that pass a trace's filter, arranged and cut to a limit.

use super::context;
use crate::Result;
use crate::ingest::{Request, Timeline, Trace};
use crate::query::sort::Sort;
use crate::trace::Batch;

/// Events in order, a batch at a time.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + Send + 'a>;

/// The order of the matches, and what stands between them.
#[derive(Clone, Copy, Debug)]
pub enum Arrangement<'s> {
    /// In the order of the timeline.
    Timeline,
    /// In the order of a field's values.
    Sorted(&'s Sort),
    /// In the order of the timeline, each with this many events before and after it.
    WithContext(usize),
}

/// Matches that have been read. Their tags are known, so a caller can choose columns before it
/// takes the events.
pub struct Matches<'s> {
    timeline: Timeline,
    arrangement: Arrangement<'s>,
    limit: Option<usize>,
}

/// The events of a search.
pub struct Found {
    /// The events to show.
    pub batches: Batches<'static>,
    /// Whether any event matched, even if a limit of 0 shows none.
    pub has_match: bool,
}

impl<'s> Matches<'s> {
    /// Reads a trace for the tags that `request` names. `limit` counts matches, not their context.
    pub fn read(
        trace: &Trace,
        request: Request,
        arrangement: Arrangement<'s>,
        limit: Option<usize>,
    ) -> Result<Self> {
        let timeline = match arrangement {
            Arrangement::Timeline => trace.timeline(&request.limit(limit.map(at_least_one)))?,
            Arrangement::Sorted(sort) => trace.timeline(&request.with(sort.field.tags()))?,
            Arrangement::WithContext(_) => context::flagged_timeline(trace, request)?,
        };
        Ok(Self {
            timeline,
            arrangement,
            limit,
        })
    }

    /// The timeline as it was read, from which a caller can learn what tags the events have.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Arranges the events, in batches of about `rows`.
    pub fn arrange(self, rows: usize) -> Result<Found> {
        let limit = self.limit.map_or(usize::MAX, at_least_one);
        let mut timeline = self.timeline.in_batches_of(rows);
        let batches: Batches = match self.arrangement {
            Arrangement::Timeline => Box::new(timeline),
            Arrangement::Sorted(sort) => {
                let sorted = sort.apply(&mut timeline, limit, rows)?;
                Box::new(sorted.map(Ok))
            }
            Arrangement::WithContext(events) => {
                Box::new(context::around_matches(timeline, events, limit))
            }
        };
        let mut batches = batches.peekable();
        let has_match = batches.peek().is_some();
        let batches: Batches = if self.limit == Some(0) {
            Box::new(std::iter::empty())
        } else {
            Box::new(batches)
        };
        Ok(Found { batches, has_match })
    }
}

/// Under a limit of 0, one event is still read, to tell whether there is any.
fn at_least_one(limit: usize) -> usize {
    limit.max(1)
}
