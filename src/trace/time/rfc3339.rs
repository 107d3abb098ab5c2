//! Writes an instant as RFC 3339 in UTC, the form of every time in output for programs.
//! The digits are placed by hand: chrono's formatter would take a third of the time of writing a
//! timeline.

use std::ops::Range;

use chrono::{DateTime, Datelike, Timelike};

use super::units::{MICROSECOND, MILLISECOND, SECOND};

const TEMPLATE: [u8; 29] = *b"0000-00-00T00:00:00.000000000";

// Where each part of a time stands in the template.
const YEAR_DIGITS: Range<usize> = 0..4;
const MONTH_DIGITS: Range<usize> = 5..7;
const DAY_DIGITS: Range<usize> = 8..10;
const HOUR_DIGITS: Range<usize> = 11..13;
const MINUTE_DIGITS: Range<usize> = 14..16;
const SECOND_DIGITS: Range<usize> = 17..19;
const FRACTION_START: usize = "0000-00-00T00:00:00.".len();

/// A time as RFC 3339 in UTC.
pub fn rfc3339(time: i64) -> String {
    let mut text = Vec::with_capacity(TEMPLATE.len() + "Z".len());
    write_rfc3339(time, &mut text);
    String::from_utf8(text).expect("digits are ASCII")
}

/// Appends a time as RFC 3339 in UTC, with three, six or nine digits of the second.
pub fn write_rfc3339(time: i64, out: &mut Vec<u8>) {
    let utc = DateTime::from_timestamp_nanos(time).naive_utc();
    let nanos = time.rem_euclid(SECOND);

    let mut text = TEMPLATE;
    write_digits(utc.year() as u32, &mut text[YEAR_DIGITS]);
    write_digits(utc.month(), &mut text[MONTH_DIGITS]);
    write_digits(utc.day(), &mut text[DAY_DIGITS]);
    write_digits(utc.hour(), &mut text[HOUR_DIGITS]);
    write_digits(utc.minute(), &mut text[MINUTE_DIGITS]);
    write_digits(utc.second(), &mut text[SECOND_DIGITS]);
    write_digits(nanos as u32, &mut text[FRACTION_START..]);

    let fraction_digits = if nanos % MILLISECOND == 0 {
        3
    } else if nanos % MICROSECOND == 0 {
        6
    } else {
        9
    };
    out.extend_from_slice(&text[..FRACTION_START + fraction_digits]);
    out.push(b'Z');
}

/// Fills a field with a number, padded with zeros.
#[inline]
fn write_digits(mut value: u32, field: &mut [u8]) {
    for digit in field.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fraction_has_as_many_digits_as_it_needs() {
        assert_eq!(rfc3339(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(rfc3339(1_500_000), "1970-01-01T00:00:00.001500Z");
        assert_eq!(rfc3339(-1), "1969-12-31T23:59:59.999999999Z");
    }
}
