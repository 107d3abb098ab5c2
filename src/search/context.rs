//! Picks the matches from a timeline, with the events just before and after each, as `grep -C` does.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Result;
use crate::ingest::{Request, Timeline, Trace};
use crate::trace::Batch;

/// Every event of a trace, annotated with a flag that says whether it passes the trace's filter.
pub(super) fn flagged_timeline(trace: &Trace, request: Request) -> Result<Timeline> {
    let filter = &trace.options().filter;
    let request = request.with_unstored_tags(filter.tags()).unfiltered();
    trace.annotated_timeline(&request, |event, annotation| {
        annotation.flag(filter.passes(event));
        // Every event is kept, since any may be the context of a match.
        true
    })
}

/// The first `limit` matches of a [`flagged_timeline`], each with `context` events on either side.
/// No batch is empty.
pub(super) fn around_matches(
    timeline: impl Iterator<Item = Result<Batch>>,
    context: usize,
    limit: usize,
) -> impl Iterator<Item = Result<Batch>> {
    let mut window = Window {
        context,
        matches_left: limit,
        before: VecDeque::new(),
        following_left: 0,
    };
    timeline
        .map(move |read| read.map(|batch| window.pick(batch)))
        .filter(|picked| match picked {
            Ok(batch) => !batch.is_empty(),
            Err(_) => true,
        })
}

/// An event that is shown if a match follows soon enough, which may be in a later batch.
struct HeldEvent {
    batch: Arc<Batch>,
    row: usize,
}

struct Window {
    context: usize,
    matches_left: usize,
    /// The latest events that have not been shown; at most `context`.
    before: VecDeque<HeldEvent>,
    /// How many more events are shown because they follow a match.
    following_left: usize,
}

impl Window {
    fn pick(&mut self, batch: Batch) -> Batch {
        let batch = Arc::new(batch);
        let mut picked = batch.empty_like();
        for row in 0..batch.len() {
            let is_match = self.matches_left > 0 && batch.event(row).annotation.flag();
            if is_match {
                for held in self.before.drain(..) {
                    picked.copy(&held.batch, held.row);
                }
                picked.copy(&batch, row);
                self.matches_left -= 1;
                self.following_left = self.context;
            } else if self.following_left > 0 {
                picked.copy(&batch, row);
                self.following_left -= 1;
            } else {
                let batch = Arc::clone(&batch);
                self.before.push_back(HeldEvent { batch, row });
                if self.before.len() > self.context {
                    self.before.pop_front();
                }
            }
        }
        picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{AnnotationWriter, Event, Tag};

    /// An event for each letter, of which the capitals match.
    fn batch_of(letters: &str) -> Result<Batch> {
        let mut batch = Batch::default();
        for letter in letters.chars() {
            let mut annotation = AnnotationWriter::default();
            annotation.flag(letter.is_uppercase());
            let message = letter.to_string();
            let tags = std::iter::once((Tag::MESSAGE, message.as_str()));
            batch.push_annotated(&Event::default(), tags, annotation.reader());
        }
        Ok(batch)
    }

    fn picked(batches: &[&str], context: usize, limit: usize) -> String {
        let timeline = batches.iter().copied().map(batch_of);
        let mut letters = String::new();
        for batch in around_matches(timeline, context, limit) {
            let batch = batch.unwrap();
            assert!(!batch.is_empty());
            batch.each(|event| letters.push_str(event.get(Tag::MESSAGE)));
        }
        letters
    }

    #[test]
    fn context_reaches_across_batches() {
        assert_eq!(picked(&["ab", "c", "D", "efg"], 2, usize::MAX), "bcDef");
    }

    #[test]
    fn contexts_that_overlap_show_each_event_once() {
        assert_eq!(picked(&["abCdEfghIj"], 1, usize::MAX), "bCdEfhIj");
        assert_eq!(picked(&["abCdE"], 0, usize::MAX), "CE");
    }

    #[test]
    fn a_match_past_the_limit_is_only_context() {
        assert_eq!(picked(&["aBCdE"], 1, 1), "aBC");
    }
}
