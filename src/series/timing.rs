//! How long requests took, wherever a trace says that: in a duration, in a metric, or in the words of a line.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::amount::MetricFields;
use super::durations::Latency;
use super::grouping::Grouping;
use super::readings::{Collector, Readings};
use crate::Result;
use crate::frame::reported_millis;
use crate::ingest::{Request, Trace};
use crate::query::spans::{DurationField, Spans};
use crate::trace::time::{MILLISECOND, millis};
use crate::trace::{Event, Tag};

/// Where a trace has its durations.
#[derive(Clone, Debug)]
pub enum Timing {
    /// In a field of each span.
    Field(DurationField),
    /// In the readings of one metric. A load test also has others, which time the same requests again.
    Metric(String),
    /// In the messages, as an access log has its request times.
    Reported,
}

/// What the start of a trace says of its durations.
#[derive(Default)]
struct Survey {
    spans: u64,
    reported: u64,
    /// By name, how many readings of a metric have a duration.
    metrics: BTreeMap<String, u64>,
}

impl Survey {
    fn add(&mut self, event: &Event, metric_fields: &MetricFields) {
        let Some(nanos) = event.duration() else {
            if self.reported == 0 && reported_millis(event.get(Tag::MESSAGE)).is_some() {
                self.reported += 1;
            }
            return;
        };
        let value = metric_fields
            .value(event)
            .and_then(|text| text.parse().ok());
        let is_metric = value.is_some_and(|value: f64| (value - millis(nanos)).abs() < 1e-3);
        if is_metric {
            let name = event.get(Tag::ACTION).to_owned();
            *self.metrics.entry(name).or_default() += 1;
        } else {
            self.spans += 1;
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.spans += other.spans;
        self.reported += other.reported;
        for (name, count) in other.metrics {
            *self.metrics.entry(name).or_default() += count;
        }
        self
    }
}

impl Timing {
    /// Judges from the start of a trace's files where it has its durations.
    pub fn of(trace: &Trace) -> Result<Self> {
        let metric_fields = MetricFields::new();
        let request = Request::tags(metric_fields.tags()).with([Tag::DURATION, Tag::MESSAGE]);
        let add = |survey: &mut Survey, event: &Event| survey.add(event, &metric_fields);
        let survey = trace.fold(&request.sampled(), add, Survey::merge)?;

        let commonest_metric = survey.metrics.into_iter().max_by_key(|(_, count)| *count);
        Ok(match commonest_metric {
            Some((name, _)) if survey.spans == 0 => Self::Metric(name),
            None if survey.spans == 0 && survey.reported > 0 => Self::Reported,
            _ => Self::Field(DurationField::default()),
        })
    }

    /// The tags that a reader must supply.
    pub(super) fn tags(&self) -> Vec<Tag> {
        match self {
            Self::Field(duration) => duration.field.tags().collect(),
            Self::Metric(_) => vec![Tag::ACTION, Tag::DURATION],
            Self::Reported => vec![Tag::MESSAGE],
        }
    }

    /// How many nanoseconds before its event's time a span of some milliseconds started. A metric is read,
    /// and a line is logged, once the request is over.
    pub(super) fn nanos_since_start(&self, millis: f64) -> i64 {
        match self {
            Self::Field(_) => 0,
            Self::Metric(_) | Self::Reported => (millis * MILLISECOND as f64) as i64,
        }
    }

    /// The milliseconds that an event took.
    #[inline]
    pub(super) fn millis(&self, event: &Event) -> Option<f64> {
        match self {
            Self::Field(duration) => duration.of(event).map(millis),
            Self::Metric(name) if event.get(Tag::ACTION) == name => event.duration().map(millis),
            Self::Metric(_) => None,
            Self::Reported => reported_millis(event.get(Tag::MESSAGE)),
        }
    }

    /// Reads a trace's spans. Also counts the events whose field holds something that is no duration.
    pub fn read(&self, trace: &Trace, grouping: &Grouping) -> Result<(Readings<Latency>, u64)> {
        let unreadable = AtomicU64::new(0);
        let readings = Readings::of_trace(trace, Request::tags(self.tags()), grouping, |event| {
            let took = self.millis(event);
            if took.is_none()
                && let Self::Field(duration) = self
                && !duration.field.value(event).is_empty()
            {
                unreadable.fetch_add(1, Ordering::Relaxed);
            }
            took.map(Some)
        })?;
        Ok((readings, unreadable.into_inner()))
    }
}

impl Readings<Latency> {
    /// The readings of spans between pairs of events, which are grouped by some tags.
    pub fn of_spans(spans: &Spans, tags: Vec<String>) -> Self {
        let mut collector = Collector::default();
        for span in &spans.list {
            let group = spans.groups.values(span.group);
            let run = spans.runs.name(span.run);
            collector.add(group, run, span.start, span.nanos.map(millis));
        }
        Self::of_collectors(tags, [collector])
    }
}
