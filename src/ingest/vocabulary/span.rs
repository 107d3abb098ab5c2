//! Records that are spans: how long each took, and what its status and its events say.

use super::Role;
use super::claims::{Authority, Claims, unit_of_duration};
use super::condition::BoundCondition;
use super::inference::Values;
use crate::ingest::formats::spans;
use crate::ingest::outlet::Outlet;
use crate::trace::quantity::Dimension;
use crate::trace::time::{self, MILLISECOND, SECOND, Stamp};
use crate::trace::{Level, Tag, number};

/// Where a record's duration comes from.
#[derive(Debug)]
pub(super) struct Length {
    start: Option<usize>,
    end: Option<usize>,
    duration: Option<usize>,
    /// The nanoseconds that a bare number in `duration` counts, if its producer or its name says.
    factor: Option<f64>,
    /// Which records have a duration, if not all do.
    only_if: Option<BoundCondition>,
}

impl Length {
    pub fn of(names: &[&str], claims: &Claims, time: Option<usize>) -> Option<Self> {
        let claim = claims.claim_to(Role::Duration);
        let is_producers = claim.is_some_and(|claim| claim.authority == Authority::Producer);
        if claims.winner(Role::Tag(Tag::DURATION)).is_some() && !is_producers {
            return None;
        }
        // A line that is no span may have an `end` that has nothing to do with its time.
        let starts_at_time = claims.is_span || time.is_some() && time == claims.winner(Role::Start);
        let end = claims
            .winner(Role::End)
            .filter(|_| starts_at_time && time.is_some());
        let duration = claims.winner(Role::Duration);
        let producer = claims.producer.as_ref().filter(|_| is_producers);
        let in_name = || {
            unit_of_duration(&claims.folded[duration?])
                .or(Dimension::Duration.factor_in_name(names[duration?]))
        };
        let only_if = producer.filter(|producer| producer.duration_if.is_stated());
        let length = Self {
            start: time,
            end,
            duration,
            factor: producer
                .and_then(|producer| producer.duration_factor)
                .or_else(in_name),
            only_if: only_if.map(|producer| producer.duration_if.bind(&claims.folded)),
        };
        (end.is_some() || duration.is_some()).then_some(length)
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let conditions = self.only_if.iter().flat_map(BoundCondition::fields);
        [self.start, self.end, self.duration]
            .into_iter()
            .flatten()
            .chain(conditions)
    }

    /// Whether a field says nothing but what `duration_ms` will.
    pub fn is_taken_from(&self, field: usize) -> bool {
        self.duration == Some(field)
            && self.only_if.is_none()
            && (self.factor.is_some() || self.end.is_some())
    }

    pub fn fill<'a>(&self, value: Values<'_, 'a>, out: &mut Outlet<'a, '_>) {
        if !out.wants(Tag::DURATION)
            || self
                .only_if
                .as_ref()
                .is_some_and(|condition| !condition.holds(value))
        {
            return;
        }
        if let Some(nanos) = self
            .until_end(value, out)
            .or_else(|| self.stated(value, out))
        {
            out.event
                .set(Tag::DURATION, out.keep(&time::millis(nanos).to_string()));
        }
    }

    fn until_end(&self, value: Values, out: &mut Outlet) -> Option<i64> {
        let end = Some(value(self.end?)).filter(|end| !end.is_empty())?;
        let start = out.event.time?;
        let nanos = out.clock.read_aside(end)?.checked_sub(start)?;
        (nanos >= 0).then_some(nanos)
    }

    fn stated(&self, value: Values, out: &mut Outlet) -> Option<i64> {
        let text = value(self.duration?);
        let Some(count) = number::parse(text) else {
            return Dimension::Duration
                .parse(text)
                .map(|nanos| nanos as i64)
                .or_else(|| as_time_of_day(text));
        };
        let factor = self.factor.or_else(|| unit_of_epoch(value(self.start?))).unwrap_or_else(|| {
            out.report.remark(
                "its durations name no unit, and are read as milliseconds; --duration FIELD:UNIT says otherwise",
            );
            MILLISECOND as f64
        });
        Some((count * factor).round() as i64)
    }
}

/// .NET writes a duration as `00:00:01.25`.
fn as_time_of_day(text: &str) -> Option<i64> {
    match Stamp::parse(text)? {
        Stamp::Wall {
            day: time::Day::Absent,
            nanos,
            ..
        } => Some(nanos),
        _ => None,
    }
}

/// A program that counts its starts in parts of a second since 1970 counts its durations in the same.
fn unit_of_epoch(start: &str) -> Option<f64> {
    let Stamp::Epoch(nanos) = Stamp::parse(start)? else {
        return None;
    };
    let unit = (nanos as f64 / number::parse(start)?).round();
    (unit < SECOND as f64).then_some(unit)
}

/// Whether a span's status says that it failed.
pub(super) fn is_error_status(status: &str) -> bool {
    let last_word = status.rsplit(['_', '.']).next().unwrap_or(status);
    ["error", "failed", "failure", "2"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(last_word))
        || Level::of_status(status) == Some(Level::Error)
}

/// Gives a span's kind its one spelling, and a failed one the exception among its events.
pub(super) fn complete(first_kind: usize, out: &mut Outlet) {
    out.event.replace(
        Tag::SPAN_KIND,
        spans::kind_name(out.event.get(Tag::SPAN_KIND), first_kind),
    );
    for tag in [Tag::SPAN_EVENTS, Tag::SPAN_LINKS] {
        if out.event.get(tag) == "[]" {
            out.event.replace(tag, "");
        }
    }
    if out.event.level() >= Some(Level::Error)
        && let Some(failure) = spans::failure_in_json(out.event.get(Tag::SPAN_EVENTS))
    {
        let message = spans::with_failure(out.event.get(Tag::MESSAGE), &failure);
        out.event.set(Tag::MESSAGE, out.keep(&message));
    }
}
