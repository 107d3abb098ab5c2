//! How long a record took, from its end or from a duration in any unit. The result is the standard
//! tag `duration_ms`.

use smallvec::SmallVec;

use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::claim::{Authority, unit_in_duration_name};
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::{BoundCondition, Values};
use crate::ingest::vocabulary::producer::Producer;
use crate::ingest::vocabulary::role::Role;
use crate::trace::quantity::Dimension;
use crate::trace::time::{self, Day, MILLISECOND, SECOND, Stamp};
use crate::trace::{Tag, number};

const UNIT_ASSUMED_REMARK: &str = "its durations name no unit, and are read as milliseconds; \
    --duration FIELD:UNIT says otherwise";

/// Where a record's duration comes from.
#[derive(Debug)]
pub(super) struct DurationFields {
    start_field: Option<usize>,
    end_field: Option<usize>,
    duration_field: Option<usize>,
    /// The unit of a bare number in `duration_field`, in nanoseconds, if the producer or the
    /// field's name states it.
    unit: Option<f64>,
    /// Which records have a duration, if not all do.
    only_if: Option<BoundCondition>,
}

impl DurationFields {
    /// Gives `None` if there is nothing to work out. `time_field` holds the record's time.
    pub fn of(names: &[&str], claims: &Claims, time_field: Option<usize>) -> Option<Self> {
        let producer = producer_naming_duration(claims);
        if claims.has_tag(Tag::DURATION) && producer.is_none() {
            return None;
        }
        let mut fields = Self {
            start_field: time_field,
            end_field: end_field(claims, time_field),
            duration_field: claims.winner(Role::Duration),
            unit: None,
            only_if: None,
        };
        if fields.end_field.is_none() && fields.duration_field.is_none() {
            return None;
        }
        if let Some(producer) = producer {
            fields.unit = producer.duration_unit;
            if producer.duration_if.is_stated() {
                fields.only_if = Some(producer.duration_if.bind(&claims.folded_names));
            }
        }
        if fields.unit.is_none()
            && let Some(field) = fields.duration_field
        {
            fields.unit = unit_in_duration_name(&claims.folded_names[field])
                .or_else(|| Dimension::Duration.factor_in_name(names[field]));
        }
        Some(fields)
    }

    pub fn fields(&self) -> Vec<usize> {
        let single_fields = [self.start_field, self.end_field, self.duration_field];
        let mut fields: Vec<usize> = single_fields.into_iter().flatten().collect();
        if let Some(condition) = &self.only_if {
            fields.extend(condition.fields());
        }
        fields
    }

    /// Whether the tag `duration_ms` fully replaces a field, so that the field needs no tag of its
    /// own. A field whose unit has to be assumed is not replaced.
    pub fn consumes(&self, field: usize) -> bool {
        let is_certain = self.unit.is_some() || self.end_field.is_some();
        self.duration_field == Some(field) && self.only_if.is_none() && is_certain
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
            let mut millis = SmallVec::new();
            let millis = time::write_millis(nanos, &mut millis);
            out.event.set(Tag::DURATION, out.alloc_str(millis));
        }
    }

    fn nanos_until_end(&self, value: Values, out: &mut Emitter) -> Option<i64> {
        let end_text = value(self.end_field?);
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
        let text = value(self.duration_field?);
        let Some(count) = number::parse(text) else {
            return parse_duration(text);
        };
        let unit = match self.known_unit(value) {
            Some(unit) => unit,
            None => {
                out.report.remark(UNIT_ASSUMED_REMARK);
                MILLISECOND as f64
            }
        };
        Some((count * unit).round() as i64)
    }

    fn known_unit(&self, value: Values) -> Option<f64> {
        if self.unit.is_some() {
            return self.unit;
        }
        let start_text = value(self.start_field?);
        unit_of_epoch(start_text)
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

/// The field of a record's end, if the record's time is its start. In any other record, a field
/// named `end` may have nothing to do with the time.
fn end_field(claims: &Claims, time_field: Option<usize>) -> Option<usize> {
    let time_field = time_field?;
    let starts_at_time = claims.is_span || claims.winner(Role::Start) == Some(time_field);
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

/// The unit, in nanoseconds, of a start that is a count since 1970, if the unit is less than a
/// second. A program that writes its starts in such a unit writes its durations in that unit too.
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
