//! Durations as people read and write them, such as `540ms` in a flag and `4.09 s` in a table.

use smallvec::SmallVec;

use super::units::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, NANOSECOND, SECOND};
use crate::trace::number;
use crate::{Error, Result};

/// Reads a duration such as `540ms`, `1.5s`, `2m 30s` or `-3s`.
pub fn parse_duration(text: &str) -> Result<i64> {
    let text = text.trim();
    let nanos = match text.strip_prefix('-') {
        Some(magnitude) => parse_magnitude(magnitude).map(|nanos| -nanos),
        None => parse_magnitude(text.trim_start_matches('+')),
    };
    nanos.ok_or_else(|| {
        Error::request(format!(
            "`{text}` is not a duration; write one such as 540ms, 2s or 5m"
        ))
    })
}

fn parse_magnitude(text: &str) -> Option<i64> {
    let duration = humantime::parse_duration(text).ok()?;
    i64::try_from(duration.as_nanos()).ok()
}

/// Writes nanoseconds as exact milliseconds into an empty buffer. This is far quicker than printing a float.
#[inline]
pub fn write_millis(nanos: i64, buffer: &mut SmallVec<[u8; 24]>) -> &str {
    let unit = MILLISECOND.unsigned_abs();
    let mut digits = itoa::Buffer::new();
    if nanos < 0 {
        buffer.push(b'-');
    }
    buffer.extend_from_slice(digits.format(nanos.unsigned_abs() / unit).as_bytes());
    // The added unit keeps the fraction's leading zeros, and its `1` makes way for the point.
    let fraction = digits
        .format(unit + nanos.unsigned_abs() % unit)
        .trim_end_matches('0');
    if fraction.len() > 1 {
        buffer.push(b'.');
        buffer.extend_from_slice(&fraction.as_bytes()[1..]);
    }
    std::str::from_utf8(buffer).expect("digits are text")
}

/// A duration for people, to three digits: `4.09 s`.
pub fn format_duration(nanos: i64) -> String {
    let (unit_nanos, unit_name) = unit_for(nanos);
    let value = nanos as f64 / unit_nanos as f64;
    let decimals = if value.abs() >= 100.0 {
        0
    } else if value.abs() >= 10.0 {
        1
    } else {
        2
    };
    let rounded = format!("{value:.decimals$}");
    format!("{} {unit_name}", number::canonical(&rounded))
}

/// The size and the name of the unit in which a duration is shown. A unit above the second is used
/// only when the duration is at least twice that unit, because `90 s` is easier to read than
/// `1.5 min`.
fn unit_for(nanos: i64) -> (i64, &'static str) {
    let magnitude = nanos.saturating_abs();
    if magnitude >= 2 * DAY {
        (DAY, "d")
    } else if magnitude >= 2 * HOUR {
        (HOUR, "h")
    } else if magnitude >= 2 * MINUTE {
        (MINUTE, "min")
    } else if magnitude >= SECOND {
        (SECOND, "s")
    } else if magnitude >= MILLISECOND || magnitude == 0 {
        (MILLISECOND, "ms")
    } else if magnitude >= MICROSECOND {
        (MICROSECOND, "µs")
    } else {
        (NANOSECOND, "ns")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn milliseconds_are_written_as_a_float_would_be() {
        for nanos in [
            0,
            1,
            -500_000,
            80_000_000,
            759_598_806,
            1_050_000,
            86_400_000_000_001,
        ] {
            let wanted = crate::trace::time::millis(nanos).to_string();
            assert_eq!(write_millis(nanos, &mut SmallVec::new()), wanted);
        }
    }

    #[test]
    fn durations_both_ways() {
        assert_eq!(parse_duration("-1.5s").unwrap(), -1500 * MILLISECOND);
        assert!(parse_duration("540").is_err());
        assert_eq!(
            [4_092_000_000, 540_000_000, 0, 150 * SECOND].map(format_duration),
            ["4.09 s", "540 ms", "0 ms", "2.5 min"]
        );
    }

    #[test]
    fn a_large_unit_is_used_from_two_of_it() {
        assert_eq!(format_duration(119 * SECOND), "119 s");
        assert_eq!(format_duration(-2 * HOUR), "-2 h");
        assert_eq!(format_duration(47 * HOUR), "47 h");
        assert_eq!(format_duration(999), "999 ns");
    }
}
