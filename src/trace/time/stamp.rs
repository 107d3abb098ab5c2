//! A time as its text gives it. A [`Clock`](super::Clock) adds what the text leaves out, such as
//! the year, the zone, and which number is the month.

use super::date::{Day, LIKELY_YEARS};
use super::epoch;
use super::offset::Offset;
use super::scan::{self, Cursor};

const PACKED_DATE_LENGTH: usize = "20260324".len();
/// The lengths of a date and a time that are packed into one number.
const PACKED_LENGTHS: [usize; 2] = ["20260324101507".len(), "20260324101507250".len()];

/// The lengths that the milliseconds, microseconds and nanoseconds since 1970 have in our time.
const COUNT_LENGTHS: [usize; 3] = [13, 16, 19];

/// A time as a log writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    /// Nanoseconds since 1970.
    Epoch(i64),
    /// A date and a time of day.
    Wall {
        /// The date.
        day: Day,
        /// Nanoseconds since midnight.
        nanos: i64,
        /// The zone, if the text names one.
        offset: Option<Offset>,
    },
}

impl Stamp {
    /// Reads a time of day, with its date if it has one, at the start of a text. Returns the stamp
    /// and its length in bytes.
    pub fn scan(text: &str) -> Option<(Stamp, usize)> {
        let mut cursor = Cursor::new(text);
        let stamp = match cursor.attempt(scan_date_and_time) {
            Some(stamp) => stamp,
            None => scan_time_and_zone(&mut cursor, Day::Absent)?,
        };
        Some((stamp, cursor.position()))
    }

    /// The time that a whole field holds. That may also be a date alone, or a count since 1970.
    pub fn parse(text: &str) -> Option<Stamp> {
        // Tables of spans have millions of such counts, and no other stamp looks like one.
        if COUNT_LENGTHS.contains(&text.len())
            && let Some(nanos) = epoch::parse_whole(text)
        {
            return Some(Stamp::Epoch(nanos));
        }
        if let Some((stamp, length)) = Self::scan(text) {
            let rest = text[length..].trim_start();
            let is_whole_field = rest.is_empty() || repeats_zone(rest);
            if is_whole_field {
                return Some(stamp);
            }
            return None;
        }
        let unit_by_size = None;
        parse_date_alone(text)
            .or_else(|| parse_packed(text))
            .or_else(|| Self::epoch(text, unit_by_size))
    }

    /// A count since 1970. Without a `unit`, its size says whether it counts s, ms, µs or ns.
    pub fn epoch(text: &str, unit: Option<i64>) -> Option<Stamp> {
        epoch::parse(text, unit).map(Stamp::Epoch)
    }

    /// The date, unless the stamp is a count since 1970.
    pub fn day(self) -> Option<Day> {
        match self {
            Self::Wall { day, .. } => Some(day),
            Self::Epoch(_) => None,
        }
    }
}

fn scan_date_and_time(cursor: &mut Cursor) -> Option<Stamp> {
    let day = scan::date(cursor)?;
    if !scan::skip_gap_after_date(cursor) {
        return None;
    }
    scan_time_and_zone(cursor, day)
}

/// The part of a stamp that follows its date.
fn scan_time_and_zone(cursor: &mut Cursor, mut day: Day) -> Option<Stamp> {
    let nanos = scan::time_of_day(cursor, day)?;
    let mut offset = cursor.attempt(scan::zone);
    if let Day::Yearless {
        month,
        day: day_of_month,
    } = day
        && let Some(year) = cursor.attempt(scan::year_after_time)
    {
        day = Day::Full {
            year,
            month,
            day: day_of_month,
        };
        // The zone may stand before the year, or after it.
        if offset.is_none() {
            offset = cursor.attempt(scan::zone);
        }
    }
    Some(Stamp::Wall { day, nanos, offset })
}

/// Whether the text after a stamp only names the stamp's zone again.
fn repeats_zone(text: &str) -> bool {
    // Java adds the zone's name in brackets, and JavaScript in parentheses.
    let is_name = text.starts_with(['[', '(']) && text.ends_with([']', ')']);
    // Go prints the offset a second time, in the place of a name, for a zone that has no name.
    let is_offset = text.starts_with(['+', '-']) && Offset::scan(text.as_bytes()).is_some();
    is_name || is_offset
}

/// A date with a year and no time of day, as its midnight.
fn parse_date_alone(text: &str) -> Option<Stamp> {
    let mut cursor = Cursor::new(text);
    let day = scan::date(&mut cursor)?;
    if !cursor.is_at_end() || !day.has_year() {
        return None;
    }
    // Bare digits may as well be a count since 1970.
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    let has_likely_year = matches!(day, Day::Full { year, .. } if LIKELY_YEARS.contains(&year));
    if is_number && !has_likely_year {
        return None;
    }
    Some(Stamp::Wall {
        day,
        nanos: 0,
        offset: None,
    })
}

/// A date and a time with nothing between them, as in `20260324101507`.
fn parse_packed(text: &str) -> Option<Stamp> {
    let starts_with_century = text.starts_with("19") || text.starts_with("20");
    if !PACKED_LENGTHS.contains(&text.len()) || !starts_with_century || !text.is_ascii() {
        return None;
    }
    let (date, time) = text.split_at(PACKED_DATE_LENGTH);
    Stamp::parse(&format!("{date}T{time}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{HOUR, SECOND};

    fn scanned(text: &str) -> Option<&str> {
        Stamp::scan(text).map(|(_, length)| &text[..length])
    }

    #[test]
    fn a_scan_stops_where_the_time_ends() {
        assert_eq!(
            scanned("2026-03-24 10:15:07 ready"),
            Some("2026-03-24 10:15:07")
        );
        assert_eq!(scanned("10:15:07,250 ready"), Some("10:15:07,250"));
        assert_eq!(scanned("2026-03-24 ready"), None);
    }

    #[test]
    fn a_year_follows_the_time_only_after_a_month_name() {
        let stamp = Stamp::Wall {
            day: Day::Full {
                year: 2005,
                month: 12,
                day: 4,
            },
            nanos: 4 * HOUR,
            offset: None,
        };
        assert_eq!(Stamp::parse("Sun Dec 4 04:00:00 2005"), Some(stamp));
        assert_eq!(scanned("1204 04:00:00 2005 main.go"), Some("1204 04:00:00"));
    }

    #[test]
    fn eight_digits_are_a_date_only_in_a_likely_year() {
        assert_eq!(
            Stamp::parse("20260324").unwrap().day(),
            Some(Day::Full {
                year: 2026,
                month: 3,
                day: 24
            })
        );
        assert_eq!(
            Stamp::parse("18000324"),
            Some(Stamp::Epoch(18_000_324 * SECOND))
        );
    }
}
