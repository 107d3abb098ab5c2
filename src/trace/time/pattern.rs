//! `--time-format`: the format of times as the user states it, for times that cannot be recognised
//! or that would be misread.

use std::str::FromStr;

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{Datelike, Timelike};

use super::date::{Day, full_year};
use super::offset::Offset;
use super::stamp::Stamp;
use super::units::{DAY, MICROSECOND, MILLISECOND, NANOSECOND, SECOND};
use crate::{Error, Result};

/// A spreadsheet's number for 1 January 1970.
const SPREADSHEET_EPOCH: f64 = 25_569.0;
/// This day is in 2255, shortly before nanoseconds since 1970 overflow.
const SPREADSHEET_LIMIT: f64 = 130_000.0;

/// Enough bytes for a fraction of nine digits and a zone after it.
const MAX_SUFFIX_LENGTH: usize = 24;

/// How a trace writes its times.
#[derive(Clone, Debug)]
pub enum TimeFormat {
    /// A strftime pattern.
    Pattern(Vec<Item<'static>>),
    /// A count since 1970, in a unit of this many nanoseconds.
    Epoch(i64),
    /// A spreadsheet's count of days since the end of 1899.
    Spreadsheet,
}

impl FromStr for TimeFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "s" => Ok(Self::Epoch(SECOND)),
            "ms" => Ok(Self::Epoch(MILLISECOND)),
            "us" => Ok(Self::Epoch(MICROSECOND)),
            "ns" => Ok(Self::Epoch(NANOSECOND)),
            "excel" => Ok(Self::Spreadsheet),
            _ => parse_pattern(text),
        }
    }
}

fn parse_pattern(text: &str) -> Result<TimeFormat> {
    // In Python and most other places `.%f` is a fraction; chrono would count nanoseconds.
    let pattern = text.replace(".%f", "%.f").replace(",%f", ",%3f");
    match StrftimeItems::new(&pattern).parse_to_owned() {
        Ok(items) if text.contains('%') => Ok(TimeFormat::Pattern(items)),
        _ => Err(Error::request(
            "write a strftime pattern such as '%d/%m/%Y %H:%M:%S', or s, ms, us, ns or excel",
        )),
    }
}

impl TimeFormat {
    /// The time at the start of a text, and its length.
    pub fn scan(&self, text: &str) -> Option<(Stamp, usize)> {
        match self {
            Self::Pattern(items) => scan_pattern(items, text),
            Self::Epoch(unit) => {
                let number = leading_number(text);
                let stamp = Stamp::epoch(number, Some(*unit))?;
                Some((stamp, number.len()))
            }
            Self::Spreadsheet => {
                let number = leading_number(text);
                let stamp = parse_spreadsheet_days(number)?;
                Some((stamp, number.len()))
            }
        }
    }
}

fn leading_number(text: &str) -> &str {
    let is_of_number = |byte: &u8| byte.is_ascii_digit() || matches!(byte, b'.' | b',');
    let length = text.bytes().take_while(is_of_number).count();
    &text[..length]
}

/// A spreadsheet counts in local time, so its count is a wall time and not an instant.
fn parse_spreadsheet_days(number: &str) -> Option<Stamp> {
    let days: f64 = number.replace(',', ".").parse().ok()?;
    if days >= SPREADSHEET_LIMIT {
        return None;
    }
    // A double holds the time of day to about a microsecond, so it is rounded to milliseconds.
    let milliseconds = (days - SPREADSHEET_EPOCH) * (DAY / MILLISECOND) as f64;
    // The whole count is given as a time after the midnight of 1 January 1970, so `nanos` may span
    // many days.
    Some(Stamp::Wall {
        day: Day::Full {
            year: 1970,
            month: 1,
            day: 1,
        },
        nanos: milliseconds.round() as i64 * MILLISECOND,
        offset: None,
    })
}

/// A time of day with no date.
struct TimeOfDay {
    nanos: i64,
    offset: Option<Offset>,
    /// How many bytes were read for it beyond the text that the pattern matched.
    extra_length: usize,
}

fn scan_pattern(items: &[Item<'static>], text: &str) -> Option<(Stamp, usize)> {
    let mut parsed = Parsed::new();
    let rest = chrono::format::parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
    let matched_length = text.len() - rest.len();
    if let Some(seconds) = parsed.timestamp() {
        let fraction = i64::from(parsed.nanosecond().unwrap_or(0));
        let nanos = seconds.checked_mul(SECOND)?.checked_add(fraction)?;
        return Some((Stamp::Epoch(nanos), matched_length));
    }

    let day = parsed_day(&parsed)?;
    let pattern_has_hour = parsed.hour_mod_12().is_some();
    let time = if pattern_has_hour {
        parsed_time(&parsed, rest)?
    } else {
        time_after_date(&parsed, rest)
    };
    let stamp = Stamp::Wall {
        day,
        nanos: time.nanos,
        offset: time.offset,
    };
    Some((stamp, matched_length + time.extra_length))
}

fn parsed_day(parsed: &Parsed) -> Option<Day> {
    let year = parsed.year().or(parsed.year_mod_100());
    let month_and_day = parsed.month().zip(parsed.day());
    match (year, month_and_day) {
        (Some(year), Some((month, day))) => {
            let year = full_year(year as u32);
            Some(Day::Full { year, month, day })
        }
        (None, Some((month, day))) => Some(Day::Yearless { month, day }),
        (Some(_), None) => {
            // The pattern may give the day of the year, or a week and a weekday.
            let date = parsed.to_naive_date().ok()?;
            Some(Day::Full {
                year: date.year() as u32,
                month: date.month(),
                day: date.day(),
            })
        }
        (None, None) => Some(Day::Absent),
    }
}

/// The time that the pattern matched. If the pattern stops at the seconds, a fraction and a zone
/// after them are not thrown away.
fn parsed_time(parsed: &Parsed, rest: &str) -> Option<TimeOfDay> {
    let matched = parsed.to_naive_time().ok()?;
    let seconds = i64::from(matched.num_seconds_from_midnight());
    let mut time = TimeOfDay {
        nanos: seconds * SECOND + i64::from(matched.nanosecond()),
        offset: parsed.offset().map(Offset::Seconds),
        extra_length: 0,
    };
    if let Some(suffix) = scan_fraction_and_zone(rest) {
        time.nanos += suffix.nanos;
        time.offset = time.offset.or(suffix.offset);
        time.extra_length = suffix.extra_length;
    }
    Some(time)
}

/// Scans the fraction and the zone that may follow the seconds of a time. Midnight is put in front
/// of the text, so that the scanner for whole times can read it.
fn scan_fraction_and_zone(text: &str) -> Option<TimeOfDay> {
    const MIDNIGHT: &str = "0:00:00";
    if !text.starts_with(['.', ',', 'Z', '+', '-']) {
        return None;
    }
    let suffix = &text[..text.floor_char_boundary(MAX_SUFFIX_LENGTH)];
    let mut time = scan_time_of_day(&format!("{MIDNIGHT}{suffix}"))?;
    time.extra_length -= MIDNIGHT.len();
    Some(time)
}

/// A pattern for the date alone settles the order of day and month. The time after it is read as
/// usual, and is midnight if there is none.
fn time_after_date(parsed: &Parsed, rest: &str) -> TimeOfDay {
    let trimmed = rest.trim_start();
    match scan_time_of_day(trimmed) {
        Some(mut time) => {
            time.extra_length += rest.len() - trimmed.len();
            time
        }
        None => TimeOfDay {
            nanos: 0,
            offset: parsed.offset().map(Offset::Seconds),
            extra_length: 0,
        },
    }
}

fn scan_time_of_day(text: &str) -> Option<TimeOfDay> {
    let (stamp, length) = Stamp::scan(text)?;
    match stamp {
        Stamp::Wall {
            day: Day::Absent,
            nanos,
            offset,
        } => Some(TimeOfDay {
            nanos,
            offset,
            extra_length: length,
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{Clock, Zone, rfc3339};

    fn read(format: &str, text: &str) -> String {
        let mut clock = Clock::new(Zone::UTC, Some(format.parse().unwrap()));
        clock.read(text).map(rfc3339).unwrap_or_default()
    }

    #[test]
    fn what_a_pattern_leaves_out_is_read_as_usual() {
        let expected = "2026-04-03T08:15:07.250Z";
        assert_eq!(
            read("%d/%m/%Y %H:%M:%S", "03/04/2026 10:15:07.25+02:00"),
            expected
        );
        assert_eq!(read("%d/%m/%Y", "03/04/2026 10:15:07.25+02:00"), expected);
    }

    #[test]
    fn counts_and_days_of_the_year() {
        assert_eq!(read("ms", "1500"), "1970-01-01T00:00:01.500Z");
        assert_eq!(read("excel", "25570,5"), "1970-01-02T12:00:00.000Z");
        assert_eq!(read("%Y.%j", "2026.032"), "2026-02-01T00:00:00.000Z");
    }

    #[test]
    fn a_pattern_has_a_percent_sign() {
        assert!("yyyy-MM-dd".parse::<TimeFormat>().is_err());
    }
}
