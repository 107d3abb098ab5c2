//! How long a record took, from its end or from a duration in any unit. The result is the standard
//! tag `duration_ms`.

use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::claim::{Authority, unit_in_duration_name};
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::{BoundCondition, Values};
use crate::ingest::vocabulary::producer::Producer;
use crate::ingest::vocabulary::role::Role;
use crate::trace::quantity::Dimension;
use crate::trace::time::{self, Day, MILLISECOND, SECOND, Stamp};
use crate::trace::{Tag, number};

const UNIT_ASSUMED: &str = "its durations name no unit, and are read as milliseconds; \
    --duration FIELD:UNIT says otherwise";

/// Where a record's duration comes from.
#[derive(Debug)]
pub(super) struct DurationFields {
    start: Option<usize>,
    end: Option<usize>,
    duration: Option<usize>,
    /// The nanoseconds that a bare number in `duration` counts, if its producer or its name says.
    unit: Option<f64>,
    /// Which records have a duration, if not all do.
    only_if: Option<BoundCondition>,
}

impl DurationFields {
    /// Gives `None` if there is nothing to work out. `time` is the field of the record's time.
    pub fn of(names: &[&str], claims: &Claims, time: Option<usize>) -> Option<Self> {
        let producer = producer_naming_duration(claims);
        if claims.has_tag(Tag::DURATION) && producer.is_none() {
            return None;
        }
        let mut fields = Self {
            start: time,
            end: end_field(claims, time),
            duration: claims.winner(Role::Duration),
            unit: None,
            only_if: None,
        };
        if fields.end.is_none() && fields.duration.is_none() {
            return None;
        }
        if let Some(producer) = producer {
            fields.unit = producer.duration_unit;
            if producer.duration_if.is_stated() {
                fields.only_if = Some(producer.duration_if.bind(&claims.folded_names));
            }
        }
        if fields.unit.is_none()
            && let Some(field) = fields.duration
        {
            fields.unit = unit_in_duration_name(&claims.folded_names[field])
                .or_else(|| Dimension::Duration.factor_in_name(names[field]));
        }
        Some(fields)
    }

    pub fn fields(&self) -> Vec<usize> {
        let single_fields = [self.start, self.end, self.duration];
        let mut fields: Vec<usize> = single_fields.into_iter().flatten().collect();
        if let Some(condition) = &self.only_if {
            fields.extend(condition.fields());
        }
        fields
    }

    /// Whether a field says nothing but what `duration_ms` will. One whose unit is assumed is kept.
    pub fn consumes(&self, field: usize) -> bool {
        let is_certain = self.unit.is_some() || self.end.is_some();
        self.duration == Some(field) && self.only_if.is_none() && is_certain
    }

    pub fn set_duration<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) {
        if !out.wants(Tag::DURATION) {
            return;
        }
        if let Some(condition) = &self.only_if
            && !condition.holds(value)
        {
            return;
        }
        let nanos = self
            .nanos_until_end(value, out)
            .or_else(|| self.stated_nanos(value, out));
        if let Some(nanos) = nanos {
            let millis = time::millis(nanos).to_string();
            out.event.set(Tag::DURATION, out.alloc_str(&millis));
        }
    }

    fn nanos_until_end(&self, value: Values, out: &mut Emitter) -> Option<i64> {
        let end_text = value(self.end?);
        if end_text.is_empty() {
            return None;
        }
        let start = out.event.time?;
        let end = out.clock.read_aside(end_text)?;
        if end < start {
            return None;
        }
        end.checked_sub(start)
    }

    fn stated_nanos(&self, value: Values, out: &mut Emitter) -> Option<i64> {
        let text = value(self.duration?);
        let Some(count) = number::parse(text) else {
            return parse_duration(text);
        };
        let unit = match self.known_unit(value) {
            Some(unit) => unit,
            None => {
                out.report.remark(UNIT_ASSUMED);
                MILLISECOND as f64
            }
        };
        Some((count * unit).round() as i64)
    }

    fn known_unit(&self, value: Values) -> Option<f64> {
        self.unit.or_else(|| unit_of_epoch(value(self.start?)))
    }
}

/// The producer, if it is its entry that names the duration's field.
fn producer_naming_duration(claims: &Claims) -> Option<&Producer> {
    let claim = claims.winning_claim(Role::Duration)?;
    if claim.authority != Authority::Producer {
        return None;
    }
    claims.producer.as_deref()
}

/// A line that is no span may have an `end` that has nothing to do with its time.
fn end_field(claims: &Claims, time: Option<usize>) -> Option<usize> {
    let time = time?;
    let starts_at_time = claims.is_span || claims.winner(Role::Start) == Some(time);
    if !starts_at_time {
        return None;
    }
    claims.winner(Role::End)
}

/// The nanoseconds of a duration with a unit, or of one that .NET writes as `00:00:01.25`.
fn parse_duration(text: &str) -> Option<i64> {
    if let Some(nanos) = Dimension::Duration.parse(text) {
        return Some(nanos as i64);
    }
    match Stamp::parse(text)? {
        Stamp::Wall {
            day: Day::Absent,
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
    let count = number::parse(start)?;
    let unit = (nanos as f64 / count).round();
    let is_part_of_second = unit < SECOND as f64;
    if is_part_of_second { Some(unit) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_a_unit_or_is_written_as_a_time_of_day() {
        assert_eq!(parse_duration("250ms"), Some(250_000_000));
        assert_eq!(parse_duration("00:00:01.25"), Some(1_250_000_000));
        assert_eq!(parse_duration("soon"), None);
    }

    #[test]
    fn only_a_start_in_parts_of_a_second_gives_a_unit() {
        assert_eq!(unit_of_epoch("1772618401000000"), Some(1e3));
        assert_eq!(unit_of_epoch("1772618401"), None);
    }
}
