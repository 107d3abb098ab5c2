//! Times that are written as a count since 1970: of seconds, milliseconds, microseconds or
//! nanoseconds, with or without a fraction or an exponent.

use std::ops::Range;

use super::scan::Cursor;
use super::units::{MICROSECOND, MILLISECOND, NANOSECOND, SECOND};
use crate::trace::number;

/// In seconds, this is in the year 2286. A count that reaches it must be of a smaller unit.
const SECONDS_LIMIT: u64 = 10_000_000_000;
const MILLISECONDS_LIMIT: u64 = SECONDS_LIMIT * 1000;
const MICROSECONDS_LIMIT: u64 = MILLISECONDS_LIMIT * 1000;

const BILLION: i128 = 1_000_000_000;

/// The counts that have at most 19 digits, as a count of nanoseconds does.
const POSSIBLE_COUNTS: Range<f64> = 0.0..1e19;
/// Ten digits and a decimal point give a date to the second. With fewer, as in `1.77E+12`, a
/// spreadsheet has rounded the time away.
const MIN_MANTISSA_LENGTH: usize = 11;
/// A count below this is no date, but a time since the program started, and needs fewer digits.
const MIN_COUNT_OF_DATE: f64 = 1e8;

/// Reads a whole text as a count since 1970. Without a `unit`, the count's size decides the unit.
pub(super) fn parse(text: &str, unit: Option<i64>) -> Option<i64> {
    parse_decimal(text, unit).or_else(|| parse_with_exponent(text, unit))
}

/// Reads nothing but digits as a count whose size decides its unit. It takes them eight at a time.
#[inline]
pub(super) fn parse_whole(text: &str) -> Option<i64> {
    let (groups, rest) = text.as_bytes().as_chunks::<8>();
    let mut count: u64 = 0;
    for group in groups {
        count = count
            .checked_mul(100_000_000)?
            .checked_add(value_of(group)?)?;
    }
    let count = count
        .checked_mul(10u64.pow(rest.len() as u32))?
        .checked_add(value_of(rest)?)?;
    i64::try_from(count).ok()?.checked_mul(unit_by_size(count))
}

/// The value of up to eight digits. With no branch for each digit, the loop is unrolled.
#[inline(always)]
fn value_of(digits: &[u8]) -> Option<u64> {
    let mut value = 0;
    let mut are_digits = true;
    for byte in digits {
        let digit = byte.wrapping_sub(b'0');
        are_digits &= digit <= 9;
        value = 10 * value + u64::from(digit);
    }
    are_digits.then_some(value)
}

fn parse_decimal(text: &str, unit: Option<i64>) -> Option<i64> {
    let mut cursor = Cursor::new(text);
    let whole = cursor.digits()?.value;
    let mut billionths = 0;
    if cursor.eat(b".,").is_some() {
        billionths = cursor.fraction()?;
    }
    if !cursor.is_at_end() {
        return None;
    }

    let unit = unit.unwrap_or(unit_by_size(whole));
    let whole_nanos = i64::try_from(whole).ok()?.checked_mul(unit)?;
    let fraction_nanos = i128::from(billionths) * i128::from(unit) / BILLION;
    whole_nanos.checked_add(fraction_nanos as i64)
}

/// A program that held the count as a float may print it with an exponent.
fn parse_with_exponent(text: &str, unit: Option<i64>) -> Option<i64> {
    let (mantissa, _) = text.split_once(['e', 'E'])?;
    let count = number::parse(text)?;
    let is_rounded = mantissa.len() < MIN_MANTISSA_LENGTH && count >= MIN_COUNT_OF_DATE;
    if is_rounded || !POSSIBLE_COUNTS.contains(&count) {
        return None;
    }
    parse_decimal(&count.to_string(), unit)
}

fn unit_by_size(count: u64) -> i64 {
    match count {
        0..SECONDS_LIMIT => SECOND,
        SECONDS_LIMIT..MILLISECONDS_LIMIT => MILLISECOND,
        MILLISECONDS_LIMIT..MICROSECONDS_LIMIT => MICROSECOND,
        _ => NANOSECOND,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stated_unit_wins_over_the_size() {
        assert_eq!(parse("12.5", None), Some(12_500 * MILLISECOND));
        assert_eq!(parse("12,5", Some(MILLISECOND)), Some(12_500 * MICROSECOND));
    }

    #[test]
    fn only_a_small_count_may_have_a_short_mantissa() {
        assert_eq!(parse("1.5e3", None), Some(1500 * SECOND));
        assert_eq!(parse("1.5e9", None), None);
    }

    #[test]
    fn what_is_no_count() {
        for text in ["", "12.", "-12", "12 s", "9999999999"] {
            assert_eq!(parse(text, None), None, "{text}");
        }
    }
}
