//! Exporters that retry deliver some spans twice. A span counts once, or its copy would pass for a
//! child that took all of its time.

use hashbrown::HashSet;

use super::mentions::fixed_hash;
use crate::trace::{Batch, Event, Tag};

/// What tells a span from others that start at the same instant.
const IDENTITY: [Tag; 7] = [
    Tag::RUN,
    Tag::TRACE_ID,
    Tag::SPAN_ID,
    Tag::AGENT,
    Tag::ACTION,
    Tag::DURATION,
    Tag::SPAN_KIND,
];

/// Finds the copies of spans in a timeline, where a copy comes at the same instant as its original.
#[derive(Default)]
pub(super) struct SpanCopies {
    instant: Option<i64>,
    /// The hashes of the spans that start at that instant.
    spans: HashSet<u64>,
}

impl SpanCopies {
    /// The next events of the timeline, without the copies.
    pub fn remove_from(&mut self, batch: Batch) -> Batch {
        let mut is_copy = Vec::with_capacity(batch.len());
        batch.each(|event| is_copy.push(self.is_copy(event)));
        if !is_copy.contains(&true) {
            return batch;
        }
        let mut originals = batch.empty_like();
        for (row, is_copy) in is_copy.into_iter().enumerate() {
            if !is_copy {
                originals.copy(&batch, row);
            }
        }
        originals
    }

    fn is_copy(&mut self, event: &Event) -> bool {
        let is_span = !event.get(Tag::DURATION).is_empty() && !event.get(Tag::SPAN_ID).is_empty();
        if !is_span {
            return false;
        }
        if event.time != self.instant {
            self.instant = event.time;
            self.spans.clear();
        }
        let identity = IDENTITY.map(|tag| event.get(tag));
        let is_new = self.spans.insert(fixed_hash(identity));
        !is_new
    }
}
