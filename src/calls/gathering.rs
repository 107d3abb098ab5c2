//! Reads the spans of a trace in one pass, without sorting it. Each request's spans go to one of many
//! shards, which are small enough to be nested in a core's cache, side by side.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::trees::{Operations, Trees};
use crate::Result;
use crate::frame::{REQUEST_TAGS, action_of, request_id, role_among};
use crate::ingest::{Request, Trace};
use crate::query::spans::DurationField;
use crate::query::spans::nesting::{Ids, SpanIds};
use crate::query::spans::walk::nest_by_time;
use crate::series::{Group, Grouping};
use crate::trace::text::Interner;
use crate::trace::{AnnotationWriter, Event, Level, Tag, TextList};

/// With ten million spans, a shard has about half a megabyte.
const SHARDS: usize = 1024;

/// A sample of the requests has between half this many spans and this many.
const MOST_SAMPLED_SPANS: u64 = 1_000_000;

/// Which of a trace's requests are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// All.
    Whole,
    /// Of a large trace, those whose ids fall in some of the shards. Each is still read whole.
    Sample,
}

impl Coverage {
    /// Of so many spans, those in one shard out of how many are kept.
    fn one_in(self, spans: u64) -> usize {
        match self {
            Self::Whole => 1,
            Self::Sample => {
                (spans.div_ceil(MOST_SAMPLED_SPANS).next_power_of_two() as usize).min(SHARDS)
            }
        }
    }
}

/// What is kept of a span. The order of the fields is that of a timeline.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    start: i64,
    end: Reverse<i64>,
    ids: Ids,
    /// Its place in the input.
    order: u64,
    /// At first a number of its thread's keys, and then one of [`Operations`].
    operation: u32,
    /// A hash of its request's id, which need only differ from the others in its shard.
    request: Option<u32>,
    has_failed: bool,
}

#[derive(Clone, Default)]
struct Shard {
    spans: Vec<Span>,
    /// The errors that were logged in spans.
    errors: Vec<Ids>,
}

/// Gathers spans on one thread.
struct Reader {
    shards: Vec<Shard>,
    /// For each operation, its action and then its owner's values.
    keys: Interner,
    key: AnnotationWriter,
    events: u64,
    /// How many spans it has seen, kept or not.
    spans: u64,
}

impl Reader {
    fn new() -> Self {
        Self {
            shards: vec![Shard::default(); SHARDS],
            keys: Interner::default(),
            key: AnnotationWriter::default(),
            events: 0,
            spans: 0,
        }
    }

    #[inline]
    fn add(
        &mut self,
        event: &Event,
        duration: &DurationField,
        grouping: &Grouping,
        coverage: Coverage,
    ) {
        self.events += 1;
        let has_failed = event.level() >= Some(Level::Error);
        let has_id = !event.get(Tag::SPAN_ID).is_empty();
        if !duration.field.value(event).is_empty() {
            self.spans += 1;
        } else if !(has_failed && has_id) {
            return;
        }
        let hasher = FixedState::default();
        let run = hasher.hash_one(event.run()) as u32;
        // Ids hold within a trace. Spans with none nest by their times, within any kind of request.
        let request = if has_id {
            Some(event.get(Tag::TRACE_ID))
        } else {
            request_id(event, &REQUEST_TAGS)
        };
        let request = request.map(|id| hasher.hash_one((run, id)));
        let shard = request.unwrap_or_else(|| hasher.hash_one(event.order)) as usize % SHARDS;
        // A thread has seen fewer spans than all have, so it keeps at least the shards that are kept in the end.
        if !shard.is_multiple_of(coverage.one_in(self.spans)) {
            return;
        }
        let Some((start, nanos)) = event.time.zip(duration.of(event)) else {
            if has_failed {
                self.shards[shard].errors.push(Ids::of_line(run, event));
            }
            return;
        };

        self.key.clear();
        self.key.text(&action_of(event));
        grouping.write(event, &mut self.key);
        self.shards[shard].spans.push(Span {
            start,
            end: Reverse(start.saturating_add(nanos.max(0))),
            ids: Ids::of_timed(run, event),
            order: event.order,
            operation: self.keys.id(self.key.as_list().packed()),
            request: request.map(|hash| (hash >> u32::BITS) as u32),
            has_failed,
        });
    }
}

/// The spans of a trace.
pub struct Gathered {
    pub(super) operations: Operations,
    /// For each shard, each thread's share of it.
    shards: Vec<Vec<Shard>>,
    /// For each thread, the operation of each of its keys.
    numbers: Vec<Vec<u32>>,
    /// How many events the trace has, spans or not.
    pub events: u64,
    /// One request in this many was kept.
    pub one_in: usize,
}

impl Gathered {
    /// Reads a trace. A span belongs to its group, or with no grouping to its agent's role.
    pub fn of(
        trace: &Trace,
        duration: &DurationField,
        grouping: &Grouping,
        coverage: Coverage,
    ) -> Result<Self> {
        let (gathered, spans) = Self::read(trace, duration, grouping, coverage)?;
        let kept: usize = gathered
            .shards
            .iter()
            .flatten()
            .map(|shard| shard.spans.len())
            .sum();
        // Where a few requests have most of the spans, a sample does not stand for the rest.
        let share_of_expected = (kept * gathered.one_in) as f64 / spans as f64;
        if gathered.one_in == 1 || (0.8..1.25).contains(&share_of_expected) {
            return Ok(gathered);
        }
        Self::of(trace, duration, grouping, Coverage::Whole)
    }

    /// Also gives the number of all spans.
    fn read(
        trace: &Trace,
        duration: &DurationField,
        grouping: &Grouping,
        coverage: Coverage,
    ) -> Result<(Self, u64)> {
        let by_agent = Grouping::by(&[Tag::AGENT.into()]);
        let is_by_role = grouping.is_empty();
        let grouping = if is_by_role { &by_agent } else { grouping };
        let request = Request::tags(SpanIds::TAGS)
            .with(REQUEST_TAGS)
            .with([Tag::ACTION, Tag::LEVEL])
            .with(duration.field.tags())
            .with(grouping.tags())
            .in_runs();
        let readers = trace.scan(&request, Reader::new, |reader, event| {
            reader.add(event, duration, grouping, coverage);
            Ok(())
        })?;

        let spans = readers.iter().map(|reader| reader.spans).sum();
        let one_in = coverage.one_in(spans);
        let mut gathered = Self {
            one_in,
            operations: Operations::default(),
            shards: vec![Vec::new(); SHARDS / one_in],
            numbers: Vec::new(),
            events: readers.iter().map(|reader| reader.events).sum(),
        };
        gathered.number_operations(&readers, is_by_role);
        for reader in readers {
            for (shares, share) in gathered
                .shards
                .iter_mut()
                .zip(reader.shards.into_iter().step_by(one_in))
            {
                shares.push(share);
            }
        }
        Ok((gathered, spans))
    }

    fn number_operations(&mut self, readers: &[Reader], is_by_role: bool) {
        let mut owners = Interner::default();
        for key in readers.iter().flat_map(|reader| reader.keys.names()) {
            owners.id(&action_and_owner(key).1);
        }
        for reader in readers {
            let mut numbers = Vec::new();
            for key in reader.keys.names() {
                let (action, mut owner) = action_and_owner(key);
                if is_by_role {
                    owner = role_among(&owner, |name| owners.find(name).is_some());
                }
                numbers.push(self.operations.number(&owner, action));
            }
            self.numbers.push(numbers);
        }
    }

    /// Calls `add` with the trees of each shard, on all cores, and merges what they have gathered.
    pub(super) fn fold<S: Default + Send>(
        self,
        add: impl Fn(&mut S, &Trees, &Operations) + Sync,
        merge: impl Fn(S, S) -> S + Sync + Send,
    ) -> (S, Operations) {
        let add_shard = |mut state: S, shares| {
            add(
                &mut state,
                &trees_of(shares, &self.numbers),
                &self.operations,
            );
            state
        };
        let states = self.shards.into_par_iter().fold(S::default, add_shard);
        (states.reduce(S::default, merge), self.operations)
    }
}

fn action_and_owner(key: &str) -> (&str, String) {
    let mut texts = TextList::from_packed(key).texts();
    let action = texts.next().unwrap_or("");
    (action, Group(texts.map(str::to_owned).collect()).name())
}

fn trees_of(shares: Vec<Shard>, numbers: &[Vec<u32>]) -> Trees {
    let mut spans = Vec::new();
    let mut errors = Vec::new();
    for (share, numbers) in shares.into_iter().zip(numbers) {
        spans.extend(share.spans.into_iter().map(|span| Span {
            operation: numbers[span.operation as usize],
            ..span
        }));
        errors.extend(share.errors);
    }
    spans.sort();
    // Exporters that retry deliver some spans twice.
    spans.dedup_by(|copy, span| {
        span.ids.has_own()
            && *span
                == Span {
                    order: span.order,
                    ..*copy
                }
    });

    let mut ids = SpanIds::default();
    let row_count = spans.len() + errors.len();
    ids.reserve(row_count);
    for (own, row) in spans.iter().map(|span| span.ids).chain(errors).zip(0..) {
        ids.push(row, own);
    }
    let parents = ids.parents(row_count as u32);

    let mut has_failed: Vec<bool> = spans.iter().map(|span| span.has_failed).collect();
    for span_of_error in parents.rows[spans.len()..].iter().flatten() {
        has_failed[*span_of_error as usize] = true;
    }
    let mut nested = parents.nest(spans.iter().map(|span| span.start..span.end.0));
    nest_by_time(&mut nested, |index| {
        spans[index].request.filter(|_| !spans[index].ids.has_own())
    });
    Trees {
        spans: nested,
        operations: spans.iter().map(|span| span.operation).collect(),
        has_failed,
    }
}
