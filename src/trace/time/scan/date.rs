//! Scans the date of a stamp: numbers in any order, or with the name of a month, and perhaps
//! after the name of a weekday.

use super::cursor::{Cursor, Digits};
use crate::trace::time::date::{DateOrder, DateOrders, Day, LIKELY_YEARS, YEARS, full_year};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
/// With fewer letters, `Ma` and `Ju` would each be two months.
const MIN_ABBREVIATION_LENGTH: usize = 3;

/// What may stand between a date and its time of day, where a log has them as two fields.
const FIELD_MARKS: &[u8] = b"\t|;:,[]()<>";
/// Field marks are skipped only within this many bytes after the date, which is enough for `] | [`.
const FIELD_MARKS_REACH: usize = 4;

/// A date whose numbers are in range.
pub fn date(cursor: &mut Cursor) -> Option<Day> {
    if !cursor.peek().is_ascii_digit() {
        skip_weekday(cursor);
    }
    let day = if cursor.peek().is_ascii_digit() {
        number_first(cursor)?
    } else {
        month_name_first(cursor)?
    };
    if day.is_possible() { Some(day) } else { None }
}

/// Moves past what stands between a date and its time of day, and says whether anything does.
pub fn skip_gap_after_date(cursor: &mut Cursor) -> bool {
    let start = cursor.position();
    cursor.eat(b"Tt-_@");
    while cursor.position() < start + FIELD_MARKS_REACH && cursor.eat(FIELD_MARKS).is_some() {
        cursor.eat_spaces();
    }
    cursor.eat_spaces();
    // A word or a sign may join the two, as in `24 Mar at 10:15:07` and `24 Mar - 10:15:07`.
    cursor.skip_if(|ahead| {
        let is_connector = ahead.letters() == b"at" || ahead.eat(b"-@|").is_some();
        is_connector && ahead.eat_spaces()
    });
    cursor.position() > start
}

/// The year at the end of `Sun Dec 4 04:47:44 2005`.
pub fn year_after_time(cursor: &mut Cursor) -> Option<u32> {
    // The name of a zone that is not known may come first. Most end in `ST`.
    cursor.skip_if(|ahead| ahead.eat_spaces() && ahead.letters().ends_with(b"ST"));
    cursor.eat(b" ")?;
    let year = four_digit_year(cursor)?;
    // After a date that is all numbers, four digits are more likely the id of a process.
    let is_year = LIKELY_YEARS.contains(&year) && cursor.text_starts_with_letter();
    if is_year { Some(year) } else { None }
}

fn skip_weekday(cursor: &mut Cursor) {
    if eat_name_among(cursor, &WEEKDAYS).is_some() {
        cursor.eat(b",");
        cursor.eat_spaces();
    }
}

/// Moves past the next word if it is one of `names` or abbreviates one, and returns that name's
/// number, from 1.
fn eat_name_among(cursor: &mut Cursor, names: &[&str]) -> Option<u32> {
    let mut ahead = *cursor;
    let word = ahead.letters();
    if word.len() < MIN_ABBREVIATION_LENGTH {
        return None;
    }
    let index = names.iter().position(|name| abbreviates(word, name))?;
    *cursor = ahead;
    Some(index as u32 + 1)
}

fn abbreviates(word: &[u8], name: &str) -> bool {
    let start = name.as_bytes().get(..word.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn four_digit_year(cursor: &mut Cursor) -> Option<u32> {
    let digits = cursor.digits()?;
    let year = digits.value as u32;
    if digits.count == 4 && YEARS.contains(&year) {
        Some(year)
    } else {
        None
    }
}

/// `Jan 2nd, 2027` or `Jan  2`.
fn month_name_first(cursor: &mut Cursor) -> Option<Day> {
    let month = eat_name_among(cursor, &MONTHS)?;
    cursor.eat(b".-/");
    cursor.eat_spaces();
    let day = cursor.short_number()?;
    cursor.skip_if(|ahead| matches!(ahead.letters(), b"st" | b"nd" | b"rd" | b"th"));
    let year = cursor.attempt(|ahead| {
        ahead.eat(b",-/");
        ahead.eat_spaces();
        four_digit_year(ahead)
    });
    match year {
        Some(year) => Some(Day::Full { year, month, day }),
        None => Some(Day::Yearless { month, day }),
    }
}

/// Any date that starts with a digit.
fn number_first(cursor: &mut Cursor) -> Option<Day> {
    let first = cursor.digits()?;
    match first.count {
        // `20260324`.
        8 => {
            let [year, month, day] = first.split_packed();
            Some(Day::Full { year, month, day })
        }
        // `260324`, in any order.
        6 => Some(Day::Unordered(first.split_packed(), DateOrders::ALL)),
        1 | 2 | 4 => after_first_number(cursor, first),
        _ => None,
    }
}

fn after_first_number(cursor: &mut Cursor, first: Digits) -> Option<Day> {
    let before_separator = *cursor;
    let separator = cursor.eat(b"-/. ")?;
    if separator == b'.' {
        // German has a space after the dot: `24. Mar 2026`.
        cursor.skip_if(|ahead| ahead.eat_spaces() && ahead.peek().is_ascii_alphabetic());
    }
    if let Some(month) = eat_name_among(cursor, &MONTHS) {
        return Some(after_month_name(cursor, first, month));
    }
    if separator != b' ' {
        return separated_numbers(cursor, first, separator);
    }
    if first.count != 4 {
        return None;
    }
    // glog packs the month and the day: `0324 10:15:07`. The space is no part of that date.
    *cursor = before_separator;
    let [_, month, day] = first.split_packed();
    Some(Day::Yearless { month, day })
}

/// The rest of `2026-Mar-24`, `24/Mar/2026` or `24 Mar`.
fn after_month_name(cursor: &mut Cursor, first: Digits, month: u32) -> Day {
    let first_number = first.value as u32;
    match cursor.attempt(number_after_month_name) {
        Some(day) if first.count == 4 => Day::Full {
            year: first_number,
            month,
            day,
        },
        Some(year) => Day::Full {
            year: full_year(year),
            month,
            day: first_number,
        },
        None => Day::Yearless {
            month,
            day: first_number,
        },
    }
}

fn number_after_month_name(cursor: &mut Cursor) -> Option<u32> {
    cursor.eat(b",");
    cursor.eat(b"-/. ")?;
    let digits = cursor.digits()?;
    let is_part_of_date = match digits.count {
        4 => true,
        // Before a colon, a short number is the hour.
        1 | 2 => cursor.peek() != b':',
        _ => false,
    };
    if is_part_of_date {
        Some(digits.value as u32)
    } else {
        None
    }
}

/// The rest of `2026-03-24`, `3/24/26` or `03-24`.
fn separated_numbers(cursor: &mut Cursor, first: Digits, separator: u8) -> Option<Day> {
    let first_number = first.value as u32;
    let second = cursor.short_number()?;
    let third = cursor.attempt(|ahead| {
        ahead.eat(&[separator])?;
        ahead.digits()
    });
    let Some(third) = third else {
        if first.count <= 2 {
            return Some(Day::Pair(first_number, second));
        }
        return None;
    };
    let third_number = third.value as u32;

    // With dots the day comes first, unless the second number cannot be a month.
    let year_last = if separator == b'.' && second <= 12 {
        DateOrders::only(DateOrder::DayFirst)
    } else {
        DateOrders::DAY_OR_MONTH_FIRST
    };
    // The digit counts of the first and the third number show which may be the year, since a year
    // has two digits or four.
    let orders = match (first.count, third.count) {
        (4, 1 | 2) => {
            return Some(Day::Full {
                year: first_number,
                month: second,
                day: third_number,
            });
        }
        (2, 2) => year_last.with(DateOrder::YearFirst),
        (2, 1) => DateOrders::only(DateOrder::YearFirst),
        (1 | 2, 2 | 4) => year_last,
        _ => return None,
    };
    Some(Day::Unordered([first_number, second, third_number], orders))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(text: &str) -> Option<Day> {
        date(&mut Cursor::new(text))
    }

    #[test]
    fn dates_that_settle_their_order() {
        for text in [
            "2026-3-24",
            "20260324",
            "2026-Mar-24",
            "24. Mar 26",
            "Tue, March 24th, 2026",
        ] {
            assert_eq!(
                scanned(text),
                Some(Day::Full {
                    year: 2026,
                    month: 3,
                    day: 24
                }),
                "{text}"
            );
        }
    }

    #[test]
    fn dates_with_no_year() {
        for text in ["Mar 24", "24 Mar 10:15:07", "0324 10:15:07"] {
            assert_eq!(
                scanned(text),
                Some(Day::Yearless { month: 3, day: 24 }),
                "{text}"
            );
        }
        assert_eq!(scanned("03-24"), Some(Day::Pair(3, 24)));
    }

    #[test]
    fn separators_and_digit_counts_limit_the_orders() {
        let day_first = DateOrders::only(DateOrder::DayFirst);
        assert_eq!(
            scanned("3.4.2026"),
            Some(Day::Unordered([3, 4, 2026], day_first))
        );
        assert_eq!(
            scanned("3/4/26"),
            Some(Day::Unordered([3, 4, 26], DateOrders::DAY_OR_MONTH_FIRST))
        );
        assert_eq!(
            scanned("03/04/26"),
            Some(Day::Unordered([3, 4, 26], DateOrders::ALL))
        );
    }

    #[test]
    fn what_is_no_date() {
        for text in ["2026-13-01", "Ma 24", "Market 24", "123-4-5", "1.2.3"] {
            assert_eq!(scanned(text), None, "{text}");
        }
    }
}
