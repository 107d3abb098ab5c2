//! Finds the spans of a trace: between pairs of events, in events that carry a duration, or nested
//! in each other. `query::spans` has the rules for each; this module reads a trace for them.

use crate::Result;
use crate::ingest::{Request, Trace};
use crate::query::spans::tree::{Forest, Node};
use crate::query::spans::{DurationField, Ends, Pairer, Pairing, Spans};
use crate::trace::{Field, Sighting, Tag};

/// How much a caller needs to know of each span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Its times, run and group, which is enough for statistics and charts.
    TimesOnly,
    /// Also where it comes from, so that it can be listed.
    Full,
}

impl Detail {
    fn request(self) -> Request {
        let request = Request::default().in_runs();
        match self {
            Self::TimesOnly => request,
            Self::Full => request.with([Tag::FILE]),
        }
    }
}

/// The spans from each event that matches the start of `ends` to one that matches its end.
pub fn paired(trace: &Trace, ends: &Ends, pairing: Pairing, detail: Detail) -> Result<Spans> {
    let request = detail
        .request()
        .only_for(&ends.selectors)
        .with_unstored_tags(ends.fields().flat_map(Field::tags));
    let timeline = trace.annotated_timeline(&request, |event, annotation| {
        ends.annotate(event, annotation)
    })?;
    let mut pairer = Pairer::new(ends, pairing);
    for batch in timeline {
        pairer.add(&batch?);
    }
    Ok(pairer.finish())
}

/// The spans of the events that carry their own duration, grouped by some fields.
pub fn timed(
    trace: &Trace,
    duration: &DurationField,
    by: &[Field],
    detail: Detail,
) -> Result<Spans> {
    let request = detail
        .request()
        .with([Tag::AGENT, Tag::ACTION])
        .with(duration.field.tags())
        .with(by.iter().flat_map(Field::tags));
    let with_durations = trace.annotated_timeline(&request, |event, _annotation| {
        !duration.field.value(event).is_empty()
    })?;
    let mut spans = Spans::timed();
    with_durations.each(|event| spans.add_timed(event, duration, by))?;
    Ok(spans)
}

/// The spans that events carry, each after its parent, with its self time and its part of the
/// critical path.
pub fn nested(trace: &Trace, duration: &DurationField) -> Result<Vec<Node>> {
    let request = Request::tags(Forest::TAGS)
        .with(Sighting::TAGS)
        .with(duration.field.tags())
        .in_runs();
    let mut forest = Forest::default();
    let timeline = trace.timeline(&request)?;
    timeline.each(|event| forest.add(event, duration))?;
    Ok(forest.walk())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::Options;
    use crate::query::Selector;
    use crate::query::spans::SpanLabels;
    use crate::trace::time::{MILLISECOND, Zone};

    const EVENTS: &str = "\
time,agent,action,duration_ms
2026-01-01T00:00:00.000Z,buyer,ask,50
2026-01-01T00:00:00.010Z,seller,look,20
2026-01-01T00:00:00.060Z,buyer,get,
2026-01-01T00:00:00.070Z,buyer,ask,
";

    fn with_trace(test: impl FnOnce(&Trace)) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events.csv");
        std::fs::write(&path, EVENTS).unwrap();
        test(&Trace::open(&[path], Options::default()).unwrap());
    }

    fn durations(spans: &Spans) -> Vec<Option<i64>> {
        spans.list.iter().map(|span| span.nanos).collect()
    }

    #[test]
    fn a_start_with_no_end_is_an_unfinished_span() {
        with_trace(|trace| {
            let selector = |text| Selector::parse_closed(text, Zone::UTC).unwrap();
            let ends = Ends::new(
                selector("action=ask"),
                selector("action=get"),
                &[],
                SpanLabels::Dropped,
            );
            let spans = paired(trace, &ends, Pairing::Latest, Detail::TimesOnly).unwrap();
            assert_eq!(durations(&spans), [Some(60 * MILLISECOND), None]);
        });
    }

    #[test]
    fn an_event_with_no_duration_is_no_timed_span() {
        with_trace(|trace| {
            let spans = timed(trace, &DurationField::default(), &[], Detail::Full).unwrap();
            let wanted = [Some(50 * MILLISECOND), Some(20 * MILLISECOND)];
            assert_eq!(durations(&spans), wanted);
            assert_eq!(spans.unusable, 0);
        });
    }

    #[test]
    fn self_time_leaves_out_the_children() {
        with_trace(|trace| {
            let nodes = nested(trace, &DurationField::default()).unwrap();
            assert_eq!(nodes[0].own_nanos, 30 * MILLISECOND);
            assert_eq!(nodes[1].depth, 1);
        });
    }
}
