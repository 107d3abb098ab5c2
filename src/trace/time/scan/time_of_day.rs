//! Scans the time of day of a stamp, with its fraction of a second, on a clock of 12 or 24 hours.

use super::cursor::{Cursor, Digits};
use crate::trace::time::date::Day;
use crate::trace::time::units::{MILLISECOND, SECOND};

/// The half of the day that an hour from 1 to 12 is in.
#[derive(Clone, Copy)]
enum Meridiem {
    Am,
    Pm,
}

/// The names that follow a time, in any case.
const MERIDIEMS_AFTER: &[(&str, Meridiem)] = &[
    ("am", Meridiem::Am),
    ("a.m.", Meridiem::Am),
    ("a. m.", Meridiem::Am),
    ("pm", Meridiem::Pm),
    ("p.m.", Meridiem::Pm),
    ("p. m.", Meridiem::Pm),
];

/// The names that come before a time, in Chinese, Japanese and Korean.
const MERIDIEMS_BEFORE: &[(&str, Meridiem)] = &[
    ("上午", Meridiem::Am),
    ("午前", Meridiem::Am),
    ("오전", Meridiem::Am),
    ("下午", Meridiem::Pm),
    ("午後", Meridiem::Pm),
    ("오후", Meridiem::Pm),
];

/// Java puts this narrow no-break space before `AM` and `PM`.
const NARROW_SPACE: &str = "\u{202f}";

/// The numbers of a time of day, as they are written.
struct ClockTime {
    hour: u32,
    minute: u32,
    second: Option<u32>,
}

impl ClockTime {
    /// Reads six digits such as `101507` as hour, minute and second.
    fn packed(digits: Digits) -> Self {
        let [hour, minute, second] = digits.split_packed();
        Self {
            hour,
            minute,
            second: Some(second),
        }
    }

    /// Nanoseconds since midnight, if the numbers are in range. Second 60 is a leap second.
    fn nanos(&self) -> Option<i64> {
        let second = self.second.unwrap_or(0);
        if self.hour >= 24 || self.minute >= 60 || second > 60 {
            return None;
        }
        let seconds = self.hour * 3600 + self.minute * 60 + second;
        Some(i64::from(seconds) * SECOND)
    }
}

/// A time such as `10:15:00.123 PM`, as nanoseconds since midnight. After a date with a year there
/// is less doubt that a time follows, so `10:15`, `10.15.00` and `101500` count too.
pub fn time_of_day(cursor: &mut Cursor, day: Day) -> Option<i64> {
    let meridiem = meridiem_before(cursor);
    let first = cursor.digits()?;
    let mut time = match first.count {
        // The first digits are the hour alone.
        1 | 2 => scan_after_hour(cursor, first.value as u32, day)?,
        // `HHMMSS`.
        6 if day.has_year() => ClockTime::packed(first),
        // `HHMMSSmmm`.
        9 if day.has_year() => return packed_with_milliseconds(first),
        _ => return None,
    };

    let mut fraction = 0;
    if time.second.is_some() {
        fraction = cursor.attempt(fraction_of_second).unwrap_or(0);
    }
    if time.hour <= 12 {
        match meridiem.or_else(|| cursor.attempt(meridiem_after)) {
            Some(Meridiem::Am) => time.hour %= 12,
            Some(Meridiem::Pm) => time.hour = time.hour % 12 + 12,
            None => {}
        }
    }
    Some(time.nanos()? + fraction)
}

fn scan_after_hour(cursor: &mut Cursor, hour: u32, day: Day) -> Option<ClockTime> {
    let separators: &[u8] = if day.has_year() { b":.-" } else { b":" };
    let separator = cursor.eat(separators)?;
    let minute = cursor.short_number()?;
    let second = cursor.attempt(|ahead| {
        ahead.eat(&[separator])?;
        ahead.short_number()
    });
    let may_omit_seconds = day.has_year() && separator == b':';
    if second.is_none() && !may_omit_seconds {
        return None;
    }
    Some(ClockTime {
        hour,
        minute,
        second,
    })
}

/// Reads nine digits such as `101507250` as a time with milliseconds, in nanoseconds since midnight.
fn packed_with_milliseconds(digits: Digits) -> Option<i64> {
    let milliseconds = (digits.value % 1000) as i64;
    let time = ClockTime::packed(Digits {
        value: digits.value / 1000,
        count: digits.count - 3,
    });
    Some(time.nanos()? + milliseconds * MILLISECOND)
}

/// A decimal mark and the digits after it, as nanoseconds.
fn fraction_of_second(cursor: &mut Cursor) -> Option<i64> {
    let mark = cursor.eat(b".,:")?;
    if mark == b':'
        && let Some(nanos) = cursor.attempt(unpadded_milliseconds)
    {
        return Some(nanos);
    }
    cursor.fraction()
}

/// After a colon stands a count of milliseconds, which some loggers do not pad: `:7` is 7 ms.
fn unpadded_milliseconds(cursor: &mut Cursor) -> Option<i64> {
    let digits = cursor.digits()?;
    if digits.count > 3 {
        return None;
    }
    Some(digits.value as i64 * MILLISECOND)
}

fn meridiem_before(cursor: &mut Cursor) -> Option<Meridiem> {
    // None of these names is ASCII, so nearly every time is spared the search.
    if cursor.peek().is_ascii() {
        return None;
    }
    let meridiem = eat_meridiem(cursor, MERIDIEMS_BEFORE)?;
    cursor.eat_spaces();
    Some(meridiem)
}

fn meridiem_after(cursor: &mut Cursor) -> Option<Meridiem> {
    cursor.eat_spaces();
    cursor.eat_text(NARROW_SPACE);
    if !matches!(cursor.peek(), b'a' | b'A' | b'p' | b'P') {
        return None;
    }
    let meridiem = eat_meridiem(cursor, MERIDIEMS_AFTER)?;
    // In `amqp`, `pm:` and `am_proc`, the letters start the message and are no part of the time.
    let word_goes_on = cursor.peek().is_ascii_alphabetic() || matches!(cursor.peek(), b':' | b'_');
    if word_goes_on { None } else { Some(meridiem) }
}

fn eat_meridiem(cursor: &mut Cursor, names: &[(&str, Meridiem)]) -> Option<Meridiem> {
    for (name, meridiem) in names {
        if cursor.eat_text(name) {
            return Some(*meridiem);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{HOUR, MINUTE};

    fn scanned(text: &str, day: Day) -> Option<i64> {
        time_of_day(&mut Cursor::new(text), day)
    }

    #[test]
    fn short_forms_need_a_date_with_a_year() {
        for text in ["10:15", "10.15.00", "101500", "101500000"] {
            assert_eq!(
                scanned(
                    text,
                    Day::Full {
                        year: 2026,
                        month: 3,
                        day: 24
                    }
                ),
                Some(10 * HOUR + 15 * MINUTE),
                "{text}"
            );
            assert_eq!(
                scanned(text, Day::Yearless { month: 3, day: 24 }),
                None,
                "{text}"
            );
        }
    }

    #[test]
    fn a_clock_of_twelve_hours() {
        assert_eq!(scanned("12:00:00 AM", Day::Absent), Some(0));
        assert_eq!(scanned("12:00:00 p.m.", Day::Absent), Some(12 * HOUR));
        assert_eq!(scanned("午後 3:00:00", Day::Absent), Some(15 * HOUR));
        assert_eq!(scanned("3:00:00 pm: resumed", Day::Absent), Some(3 * HOUR));
    }

    #[test]
    fn a_colon_is_followed_by_milliseconds_and_a_dot_by_a_fraction() {
        assert_eq!(scanned("0:00:00:7", Day::Absent), Some(7 * MILLISECOND));
        assert_eq!(scanned("0:00:00.7", Day::Absent), Some(700 * MILLISECOND));
    }
}
