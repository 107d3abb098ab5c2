//! Times and durations, both as nanoseconds: how logs spell them, and how we do.

mod clock;
mod offset;
mod pattern;
mod stamp;
mod zone;

pub use clock::{Clock, DateOrder, Doubts};
pub use offset::Offset;
pub use pattern::TimeFormat;
pub use stamp::{Day, Stamp};
pub use zone::Zone;

use crate::{Error, Result};

/// Nanoseconds in a millisecond.
pub const MILLISECOND: i64 = 1_000_000;
/// Nanoseconds in a second.
pub const SECOND: i64 = 1_000 * MILLISECOND;
/// Nanoseconds in a day.
pub const DAY: i64 = 86_400 * SECOND;

/// Nanoseconds as milliseconds.
pub fn millis(nanos: i64) -> f64 {
    nanos as f64 / MILLISECOND as f64
}

/// The present time.
pub fn now() -> i64 {
    chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default()
}

/// The instant that a text spells by itself: it must name its year, in a way that leaves no doubt.
pub fn instant(text: &str, zone: Zone) -> Option<i64> {
    let mut clock = Clock::new(zone, None);
    let time = clock.read(text.trim())?;
    clock.doubts.leave_none().then_some(time)
}

/// Reads a time that a user typed, as [`instant`] does.
pub fn parse(text: &str, zone: Zone) -> Result<i64> {
    instant(text, zone).ok_or_else(|| {
        Error::request(format!(
            "`{text}` is not a time; write one such as 2026-03-04T10:15:00"
        ))
    })
}

/// Reads a duration such as `540ms`, `1.5s`, `2m 30s` or `-3s`.
pub fn parse_duration(text: &str) -> Result<i64> {
    let text = text.trim();
    let (sign, size) = text
        .strip_prefix('-')
        .map_or((1, text.trim_start_matches('+')), |size| (-1, size));
    let nanos = humantime::parse_duration(size)
        .ok()
        .and_then(|size| i64::try_from(size.as_nanos()).ok());
    nanos.map(|nanos| sign * nanos).ok_or_else(|| {
        Error::request(format!(
            "`{text}` is not a duration; write one such as 540ms, 2s or 5m"
        ))
    })
}

/// A duration for people, to three digits: `4.09 s`.
pub fn spell_duration(nanos: i64) -> String {
    let units = [
        (DAY, "d"),
        (3600 * SECOND, "h"),
        (60 * SECOND, "min"),
        (SECOND, "s"),
        (MILLISECOND, "ms"),
        (1000, "µs"),
    ];
    let fits = |(size, _): &(i64, &str)| {
        nanos.unsigned_abs() as f64 >= *size as f64 * if *size > SECOND { 2.0 } else { 1.0 }
    };
    let (size, unit) =
        units
            .into_iter()
            .find(fits)
            .unwrap_or(if nanos == 0 { (1, "ms") } else { (1, "ns") });
    let value = nanos as f64 / size as f64;
    let digits = if value.abs() >= 100.0 {
        0
    } else if value.abs() >= 10.0 {
        1
    } else {
        2
    };
    format!(
        "{} {unit}",
        super::number::canonical(&format!("{value:.digits$}"))
    )
}

/// A time as RFC 3339 in UTC.
pub fn rfc3339(time: i64) -> String {
    let mut text = Vec::with_capacity(30);
    write_rfc3339(time, &mut text);
    String::from_utf8(text).expect("digits are ASCII")
}

/// Appends a time as RFC 3339 in UTC, with three, six or nine digits of the second.
pub fn write_rfc3339(time: i64, out: &mut Vec<u8>) {
    // By hand, because chrono's formatter would take a third of the time of writing a timeline.
    let [year, month, day, hour, minute, second, _] = Zone::UTC.parts(time);
    let nanos = time.rem_euclid(SECOND) as u32;
    let mut text = *b"0000-00-00T00:00:00.000000000";
    for (mut value, digits) in [
        (year, 0..4),
        (month, 5..7),
        (day, 8..10),
        (hour, 11..13),
        (minute, 14..16),
        (second, 17..19),
        (nanos, 20..29),
    ] {
        for digit in text[digits].iter_mut().rev() {
            *digit = b'0' + (value % 10) as u8;
            value /= 10;
        }
    }
    let length = if nanos.is_multiple_of(1_000_000) {
        23
    } else if nanos.is_multiple_of(1000) {
        26
    } else {
        29
    };
    out.extend_from_slice(&text[..length]);
    out.push(b'Z');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_both_ways() {
        assert_eq!(parse_duration("-1.5s").unwrap(), -1500 * MILLISECOND);
        assert!(parse_duration("540").is_err());
        assert_eq!(
            [4_092_000_000, 540_000_000, 0, 150 * SECOND].map(spell_duration),
            ["4.09 s", "540 ms", "0 ms", "2.5 min"]
        );
    }

    #[test]
    fn a_typed_time_leaves_no_doubt() {
        assert_eq!(
            rfc3339(parse("2026-03-04", Zone::UTC).unwrap()),
            "2026-03-04T00:00:00.000Z"
        );
        assert!(parse("03/04/2026", Zone::UTC).is_err());
        assert!(parse("10:15:00", Zone::UTC).is_err());
    }
}
