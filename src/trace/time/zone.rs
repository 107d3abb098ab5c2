//! Time zones, as `--zone` names them. The zone applies to times that name no zone of their own,
//! and to the times that are shown to people.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, Local, MappedLocalTime, NaiveDateTime, TimeZone, Timelike};
use chrono_tz::Tz;

use super::offset::Offset;
use super::rfc3339::rfc3339;
use super::units::{DAY, MILLISECOND, SECOND};
use crate::{Error, Result};

/// The zone of a clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// A constant number of seconds east of UTC.
    Fixed(i32),
    /// A zone of the IANA database.
    Named(Tz),
    /// This machine's zone.
    Local,
}

/// The numbers of a date and a time of day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeParts {
    /// The year, with its century.
    pub year: u32,
    /// The month, from 1.
    pub month: u32,
    /// The day of the month, from 1.
    pub day: u32,
    /// The hour, from 0 to 23.
    pub hour: u32,
    /// The minute of the hour.
    pub minute: u32,
    /// The second of the minute.
    pub second: u32,
    /// The millisecond of the second.
    pub millisecond: u32,
}

/// The instants at which a zone's clocks show some time. They differ only in an hour that repeats.
#[derive(Debug, PartialEq)]
pub(super) struct Instants {
    pub earlier: i64,
    pub later: i64,
}

impl Instants {
    fn single(instant: i64) -> Self {
        Self {
            earlier: instant,
            later: instant,
        }
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl Zone {
    /// UTC.
    pub const UTC: Zone = Zone::Fixed(0);

    /// Whether the zone's offset never changes.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed(_))
    }

    /// Nanoseconds that the zone's clocks are ahead of UTC at an instant.
    pub fn offset_at(self, time: i64) -> i64 {
        let seconds = match self {
            Self::Fixed(seconds) => seconds,
            Self::Named(zone) => seconds_east(zone.offset_from_utc_datetime(&naive(time))),
            Self::Local => seconds_east(Local.offset_from_utc_datetime(&naive(time))),
        };
        i64::from(seconds) * SECOND
    }

    /// The instants at which the zone's clocks show `wall`, given as if it were UTC.
    pub(super) fn instants(self, wall: i64) -> Instants {
        let offsets = match self {
            Self::Fixed(seconds) => MappedLocalTime::Single(seconds),
            Self::Named(zone) => zone
                .offset_from_local_datetime(&naive(wall))
                .map(seconds_east),
            Self::Local => Local
                .offset_from_local_datetime(&naive(wall))
                .map(seconds_east),
        };
        let instant_at = |seconds: i32| wall - i64::from(seconds) * SECOND;
        match offsets {
            MappedLocalTime::Single(seconds) => Instants::single(instant_at(seconds)),
            // The offset is subtracted, so the larger offset gives the earlier instant.
            MappedLocalTime::Ambiguous(one, other) => Instants {
                earlier: instant_at(one.max(other)),
                later: instant_at(one.min(other)),
            },
            // A time in an hour that the clocks skip is read with the offset of the day before.
            MappedLocalTime::None => Instants::single(wall - self.offset_at(wall - DAY)),
        }
    }

    /// What the zone's clocks show at an instant.
    pub fn wall(self, time: i64) -> NaiveDateTime {
        naive(time.saturating_add(self.offset_at(time)))
    }

    /// What the zone's clocks show at an instant, as separate numbers.
    pub fn parts(self, time: i64) -> TimeParts {
        let wall = self.wall(time);
        TimeParts {
            year: wall.year() as u32,
            month: wall.month(),
            day: wall.day(),
            hour: wall.hour(),
            minute: wall.minute(),
            second: wall.second(),
            millisecond: wall.nanosecond() / MILLISECOND as u32,
        }
    }

    /// A time for people: `2017-01-27 09:08:42.468`.
    pub fn format(self, time: i64) -> String {
        const DATE_LENGTH: usize = "2017-01-27".len();
        const LENGTH: usize = "2017-01-27 09:08:42.468".len();
        let mut text = rfc3339(time.saturating_add(self.offset_at(time)));
        text.truncate(LENGTH);
        // A space takes the place of the `T` after the date.
        text.replace_range(DATE_LENGTH..=DATE_LENGTH, " ");
        text
    }
}

fn naive(nanos: i64) -> NaiveDateTime {
    DateTime::from_timestamp_nanos(nanos).naive_utc()
}

fn seconds_east(offset: impl chrono::Offset) -> i32 {
    offset.fix().local_minus_utc()
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("local") {
            return Ok(Self::Local);
        }
        let fixed = fixed_offset(name);
        let is_utc = fixed == Some(0);
        if is_utc {
            return Ok(Self::UTC);
        }
        // `CET` is both an offset and a zone of the database, which knows its summer time.
        if let Some(zone) = database_zone(name) {
            return Ok(Self::Named(zone));
        }
        fixed.map(Self::Fixed).ok_or_else(|| {
            Error::request(format!(
                "`{name}` is not a zone; write one such as UTC, local, +02:00 or Europe/Paris"
            ))
        })
    }
}

/// The seconds east of UTC that a whole text means, such as `+02:00` or `jst`.
fn fixed_offset(name: &str) -> Option<i32> {
    let (offset, length) = Offset::scan(name.to_ascii_uppercase().as_bytes())?;
    match offset {
        Offset::Seconds(seconds) if length == name.len() => Some(seconds),
        _ => None,
    }
}

fn database_zone(name: &str) -> Option<Tz> {
    let mut zones = chrono_tz::TZ_VARIANTS.iter().copied();
    zones.find(|zone| zone.name().eq_ignore_ascii_case(name))
}

impl fmt::Display for Zone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Fixed(0) => formatter.write_str("UTC"),
            Self::Fixed(seconds) => {
                let sign = if seconds < 0 { '-' } else { '+' };
                let hours = seconds.abs() / 3600;
                let minutes = seconds.abs() / 60 % 60;
                write!(formatter, "UTC{sign}{hours:02}:{minutes:02}")
            }
            Self::Named(zone) => formatter.write_str(zone.name()),
            Self::Local => formatter.write_str("local time"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{HOUR, parse};

    #[test]
    fn names_of_zones() {
        let zone = |name: &str| name.parse::<Zone>().unwrap();
        assert_eq!(zone("gmt"), Zone::UTC);
        assert_eq!(zone("cet"), Zone::Named(Tz::CET));
        assert_eq!(zone("-0330").to_string(), "UTC-03:30");
        assert!("Mars/Olympus".parse::<Zone>().is_err());
    }

    #[test]
    fn hours_that_repeat_or_are_skipped() {
        let paris = Zone::Named(Tz::Europe__Paris);
        let repeated = parse("2026-10-25 02:30:00", Zone::UTC).unwrap();
        let both = Instants {
            earlier: repeated - 2 * HOUR,
            later: repeated - HOUR,
        };
        assert_eq!(paris.instants(repeated), both);

        let skipped = parse("2026-03-29 02:30:00", Zone::UTC).unwrap();
        assert_eq!(paris.instants(skipped), Instants::single(skipped - HOUR));
    }
}
