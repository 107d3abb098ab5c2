//! `--duration TAG[:UNIT]`: where an event carries its own duration, and in which unit.

use std::str::FromStr;

use crate::trace::time::{self, HOUR, MILLISECOND};
use crate::trace::{Event, Field, Tag, number};
use crate::{Error, Result};

/// The longest unit that is accepted. A name that ends in `_day` is more likely to hold a date.
const LONGEST_UNIT: i64 = HOUR;

/// `TAG[:UNIT]`: where an event has its own duration.
#[derive(Clone, Debug)]
pub struct DurationField {
    /// The field that holds the duration.
    pub field: Field,
    /// How many nanoseconds a bare number counts.
    unit: i64,
}

impl Default for DurationField {
    fn default() -> Self {
        Self {
            field: Tag::DURATION.into(),
            unit: MILLISECOND,
        }
    }
}

impl FromStr for DurationField {
    type Err = Error;

    /// Without `:UNIT`, the unit is the end of the name, as in `elapsed_us`, or else milliseconds.
    fn from_str(text: &str) -> Result<Self> {
        if let Some((name, ending)) = text.rsplit_once(':')
            && let Some(unit) = parse_unit(ending)
        {
            let field = Field::parse(name)?;
            return Ok(Self { field, unit });
        }
        let unit_in_name = text
            .rsplit_once('_')
            .and_then(|(_, ending)| parse_unit(ending));
        Ok(Self {
            field: Field::parse(text)?,
            unit: unit_in_name.unwrap_or(MILLISECOND),
        })
    }
}

/// How many nanoseconds the unit of this name is.
fn parse_unit(name: &str) -> Option<i64> {
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let one_unit = format!("1{name}");
    let nanos = time::parse_duration(&one_unit).ok()?;
    if nanos <= LONGEST_UNIT {
        Some(nanos)
    } else {
        None
    }
}

impl DurationField {
    /// An event's duration in nanoseconds. A value with a unit of its own, such as `1.5s`, keeps it.
    pub fn of(&self, event: &Event) -> Option<i64> {
        let value = self.field.value(event);
        if value.is_empty() {
            return None;
        }
        match number::parse(&value) {
            Some(count) => Some((count * self.unit as f64).round() as i64),
            None => time::parse_duration(&value).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::SECOND;

    fn nanos(flag: &str, tag_name: &str, value: &str) -> Option<i64> {
        let event = Event::default().with(Tag::named(tag_name), value);
        flag.parse::<DurationField>().unwrap().of(&event)
    }

    #[test]
    fn the_unit_is_the_values_or_the_flags_or_the_names() {
        assert_eq!(nanos("took_us:ns", "took_us", "2s"), Some(2 * SECOND));
        assert_eq!(nanos("took_us:ns", "took_us", "2"), Some(2));
        assert_eq!(nanos("took_us", "took_us", "2"), Some(2000));
        assert_eq!(nanos("org:took", "org:took", "2"), Some(2 * MILLISECOND));
        assert_eq!(nanos("took", "took", "long"), None);
    }
}
