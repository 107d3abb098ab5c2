//! Time zones, for times that name none and for times shown to people.

use std::str::FromStr;

use chrono::{
    DateTime, Datelike, Local, MappedLocalTime, NaiveDateTime, Offset, TimeZone, Timelike,
};
use chrono_tz::Tz;

use super::{DAY, SECOND};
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

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

fn naive(nanos: i64) -> NaiveDateTime {
    DateTime::from_timestamp_nanos(nanos).naive_utc()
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
            Self::Named(zone) => zone
                .offset_from_utc_datetime(&naive(time))
                .fix()
                .local_minus_utc(),
            Self::Local => Local
                .offset_from_utc_datetime(&naive(time))
                .local_minus_utc(),
        };
        i64::from(seconds) * SECOND
    }

    /// The earlier and the later instant at which the zone's clocks show `wall`. They differ only
    /// in an hour that repeats. An hour that is skipped is read as if the clock had not been set.
    pub(super) fn instants(self, wall: i64) -> (i64, i64) {
        let offsets = match self {
            Self::Fixed(seconds) => MappedLocalTime::Single(seconds),
            Self::Named(zone) => zone
                .offset_from_local_datetime(&naive(wall))
                .map(|offset| offset.fix().local_minus_utc()),
            Self::Local => Local
                .offset_from_local_datetime(&naive(wall))
                .map(|offset| offset.local_minus_utc()),
        };
        let (larger, smaller) = match offsets {
            MappedLocalTime::Single(one) => (i64::from(one) * SECOND, i64::from(one) * SECOND),
            MappedLocalTime::Ambiguous(a, b) => {
                (i64::from(a.max(b)) * SECOND, i64::from(a.min(b)) * SECOND)
            }
            MappedLocalTime::None => (self.offset_at(wall - DAY), self.offset_at(wall - DAY)),
        };
        (wall - larger, wall - smaller)
    }

    /// What the zone's clocks show at an instant.
    pub fn wall(self, time: i64) -> NaiveDateTime {
        naive(time.saturating_add(self.offset_at(time)))
    }

    /// Year, month, day, hour, minute, second and millisecond on the zone's clocks.
    pub fn parts(self, time: i64) -> [u32; 7] {
        let wall = self.wall(time);
        [
            wall.year() as u32,
            wall.month(),
            wall.day(),
            wall.hour(),
            wall.minute(),
            wall.second(),
            wall.nanosecond() / 1_000_000,
        ]
    }

    /// A time for people: `2017-01-27 09:08:42.468`.
    pub fn spell(self, time: i64) -> String {
        let mut text = super::rfc3339(time.saturating_add(self.offset_at(time)));
        text.truncate(23);
        text.replace_range(10..11, " ");
        text
    }
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("local") {
            return Ok(Self::Local);
        }
        let named = || {
            chrono_tz::TZ_VARIANTS
                .iter()
                .find(|zone| zone.name().eq_ignore_ascii_case(name))
                .copied()
        };
        match super::Offset::scan(name.to_ascii_uppercase().as_bytes()) {
            Some((super::Offset::Seconds(seconds), length))
                if length == name.len() && (seconds == 0 || named().is_none()) =>
            {
                Ok(Self::Fixed(seconds))
            }
            _ => named().map(Self::Named).ok_or_else(|| {
                Error::request(format!(
                    "`{name}` is not a zone; write one such as UTC, local, +02:00 or Europe/Paris"
                ))
            }),
        }
    }
}

impl std::fmt::Display for Zone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Fixed(0) => f.write_str("UTC"),
            Self::Fixed(seconds) => write!(
                f,
                "UTC{}{:02}:{:02}",
                if *seconds < 0 { '-' } else { '+' },
                seconds.abs() / 3600,
                seconds.abs() / 60 % 60
            ),
            Self::Named(zone) => f.write_str(zone.name()),
            Self::Local => f.write_str("local time"),
        }
    }
}
