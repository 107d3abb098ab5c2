//! Moments to point out on a chart, such as a deploy: `--mark`.

use crate::Result;
use crate::ingest::{Request, Trace};
use crate::query::Selector;
use crate::trace::Sighting;

/// A moment with its name.
#[derive(Clone, Debug)]
pub struct Mark {
    /// When it was.
    pub time: i64,
    /// What happened then.
    pub label: String,
}

impl Mark {
    /// The most events that one selector marks. More would hide the chart.
    pub const MOST: usize = 20;

    /// The time at which some trouble began.
    pub fn onset(time: i64) -> Self {
        let label = "onset".to_owned();
        Self { time, label }
    }

    /// The first events that match a selector within the trace's `--since` and `--until`. Its `-k` and
    /// `-x` do not apply: they choose what is drawn, and a deploy is seldom among that.
    /// There is one more than [`Mark::MOST`] if some are left out.
    pub fn matching(trace: &Trace, selector: &Selector) -> Result<Vec<Self>> {
        let request = Request::tags(Sighting::TAGS)
            .only_for(std::slice::from_ref(selector))
            .unfiltered()
            .limit(Some(Self::MOST + 1));
        let filter = &trace.options().filter;
        let is_in_range = |time: i64| {
            filter.since.is_none_or(|since| time >= since)
                && filter.until.is_none_or(|until| time < until)
        };
        let timeline = trace.annotated_timeline(&request, |event, _annotation| {
            event.time.is_some_and(is_in_range) && selector.matches(event)
        })?;
        let mut marks = Vec::new();
        timeline.each(|event| {
            let label = Sighting::of(event).description();
            marks.extend(event.time.map(|time| Self { time, label }));
        })?;
        marks.truncate(Self::MOST + 1);
        Ok(marks)
    }
}
