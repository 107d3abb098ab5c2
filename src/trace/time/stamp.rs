//! The spellings of a time. A stamp is what the text says; a [`Clock`](super::Clock) adds what it
//! leaves out, such as the year, the zone, and which number is the month.

use super::SECOND;
use super::offset::Offset;

/// The date of a stamp, as far as its text settles it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Day {
    /// Year, month and day.
    Full(u32, u32, u32),
    /// Three numbers in an unknown order, and the [`DateOrder`](super::DateOrder)s, as bits, that
    /// their spelling allows.
    Unordered([u32; 3], u8),
    /// Month and day.
    Yearless(u32, u32),
    /// Month and day, or day and month.
    Pair(u32, u32),
    /// Only a time of day.
    Absent,
}

/// A time as a log spells it.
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

pub(super) const YEAR_FIRST: u8 = 1;
pub(super) const DAY_FIRST: u8 = 2;
pub(super) const MONTH_FIRST: u8 = 4;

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

/// The half of the day that an hour from 1 to 12 is in.
#[derive(Clone, Copy)]
enum Half {
    Morning,
    Afternoon,
}

/// The names of the halves that follow a time, in any case.
const HALVES_AFTER: &[(&str, Half)] = &[
    ("am", Half::Morning),
    ("a.m.", Half::Morning),
    ("a. m.", Half::Morning),
    ("pm", Half::Afternoon),
    ("p.m.", Half::Afternoon),
    ("p. m.", Half::Afternoon),
];

/// In Chinese, Japanese and Korean they come before it.
const HALVES_BEFORE: &[(&str, Half)] = &[
    ("上午", Half::Morning),
    ("午前", Half::Morning),
    ("오전", Half::Morning),
    ("下午", Half::Afternoon),
    ("午後", Half::Afternoon),
    ("오후", Half::Afternoon),
];

/// What may stand between a date and its time of day, where a log has them as two fields.
const BETWEEN_FIELDS: &[u8] = b"\t|;:,[]()<>";

#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let byte = self.peek();
        any_of.contains(&byte).then(|| self.at += 1).map(|()| byte)
    }

    fn spaces(&mut self) -> bool {
        let start = self.at;
        while self.eat(b" ").is_some() {}
        self.at > start
    }

    /// Runs `step`, and goes back to where it began if it fails.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        step(&mut ahead).inspect(|_| *self = ahead)
    }

    /// A run of at most 19 digits, and how many they are.
    fn digits(&mut self) -> Option<(u64, usize)> {
        let (start, mut value) = (self.at, 0u64);
        while self.peek().is_ascii_digit() {
            value = value
                .wrapping_mul(10)
                .wrapping_add(u64::from(self.peek() - b'0'));
            self.at += 1;
        }
        Some((value, self.at - start)).filter(|(_, count)| (1..=19).contains(count))
    }

    fn small(&mut self) -> Option<u32> {
        self.digits()
            .filter(|(_, count)| *count <= 2)
            .map(|(value, _)| value as u32)
    }

    fn year(&mut self) -> Option<u32> {
        self.attempt(|c| {
            c.digits()
                .filter(|(year, count)| *count == 4 && (1678..=2261).contains(year))
        })
        .map(|(year, _)| year as u32)
    }

    fn letters(&mut self) -> &'a [u8] {
        let start = self.at;
        while self.peek().is_ascii_alphabetic() {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// The place, from 1, of the name that the next word spells or abbreviates.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        self.attempt(|c| {
            let word = c.letters();
            let abbreviates = |name: &&str| {
                name.as_bytes()
                    .get(..word.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(word))
            };
            names
                .iter()
                .position(abbreviates)
                .filter(|_| word.len() >= 3)
                .map(|index| index as u32 + 1)
        })
    }

    /// Digits after a decimal mark, as nanoseconds.
    fn fraction(&mut self) -> Option<i64> {
        let (value, count) = self.digits()?;
        Some(if count <= 9 {
            value * 10u64.pow(9 - count as u32)
        } else {
            value / 10u64.pow(count as u32 - 9)
        } as i64)
    }

    /// `Jan 2, 2027` or `Jan  2`.
    fn month_first(&mut self) -> Option<Day> {
        let month = self.name(&MONTHS)?;
        self.eat(b".-/");
        self.spaces();
        let day = self.small()?;
        self.attempt(|c| {
            [&b"st"[..], b"nd", b"rd", b"th"]
                .contains(&c.letters())
                .then_some(())
        });
        let year = self.attempt(|c| {
            c.eat(b",-/");
            c.spaces();
            c.year()
        });
        Some(year.map_or(Day::Yearless(month, day), |year| {
            Day::Full(year, month, day)
        }))
    }

    /// Any date that starts with a digit.
    fn number_first(&mut self) -> Option<Day> {
        let (first, count) = self.digits().filter(|(_, count)| *count <= 8)?;
        let first = first as u32;
        let split = [first / 10_000, first / 100 % 100, first % 100];
        match count {
            8 => return Some(Day::Full(split[0], split[1], split[2])),
            6 => return Some(Day::Unordered(split, YEAR_FIRST | DAY_FIRST | MONTH_FIRST)),
            3 | 5 | 7 => return None,
            _ => {}
        }
        let mark = self.eat(b"-/. ")?;
        self.attempt(|c| {
            (mark == b'.' && c.spaces() && c.peek().is_ascii_alphabetic()).then_some(())
        });
        if let Some(month) = self.name(&MONTHS) {
            let last = self.attempt(|c| {
                c.eat(b",");
                c.eat(b"-/. ")?;
                c.digits()
                    .filter(|(_, digits)| *digits == 4 || *digits <= 2 && c.peek() != b':')
            });
            return match (count, last) {
                (4, Some((day, _))) => Some(Day::Full(first, month, day as u32)),
                (_, Some((year, _))) => Some(Day::Full(full_year(year as u32), month, first)),
                (_, None) => Some(Day::Yearless(month, first)),
            };
        }
        if mark == b' ' {
            return (count == 4)
                .then_some(Day::Yearless(split[1], split[2]))
                .inspect(|_| self.at -= 1);
        }
        let second = self.small()?;
        let Some((third, last_count)) = self.attempt(|c| c.eat(&[mark]).and_then(|_| c.digits()))
        else {
            return (count <= 2).then_some(Day::Pair(first, second));
        };
        // Nobody puts the month first in a date with dots.
        let year_last = if mark == b'.' && second <= 12 {
            DAY_FIRST
        } else {
            DAY_FIRST | MONTH_FIRST
        };
        let parts = [first, second, third as u32];
        match (count, last_count) {
            (4, 1 | 2) => Some(Day::Full(first, second, parts[2])),
            (2, 2) => Some(Day::Unordered(parts, YEAR_FIRST | year_last)),
            (2, 1) => Some(Day::Unordered(parts, YEAR_FIRST)),
            (1 | 2, 2 | 4) => Some(Day::Unordered(parts, year_last)),
            _ => None,
        }
    }

    fn day(&mut self) -> Option<Day> {
        if self.peek().is_ascii_digit() {
            return self.number_first();
        }
        if self.name(&WEEKDAYS).is_some() {
            self.eat(b",");
            self.spaces();
        }
        if self.peek().is_ascii_digit() {
            self.number_first()
        } else {
            self.month_first()
        }
    }

    /// `10:15`, `10:15:00.123 PM`, and after a date also `10.15.00` and `101500`.
    fn time_of_day(&mut self, day: Day) -> Option<i64> {
        let is_dated = matches!(day, Day::Full(..) | Day::Unordered(..));
        let half_before = self.half_before();
        let (first, count) = self.digits()?;
        let (mut hour, minute, second) = match count {
            6 if is_dated => (first / 10_000, first / 100 % 100, Some(first % 100)),
            9 if is_dated => {
                return clock_time(
                    first / 10_000_000,
                    first / 100_000 % 100,
                    first / 1000 % 100,
                )
                .map(|time| time + first as i64 % 1000 * 1_000_000);
            }
            1 | 2 => {
                let mark = self.eat(if is_dated { b":.-" } else { b":" })?;
                let minute = self.small()?;
                let second = self.attempt(|c| c.eat(&[mark]).and_then(|_| c.small()));
                (
                    first,
                    u64::from(minute),
                    Some(second.map(u64::from))
                        .filter(|second| second.is_some() || is_dated && mark == b':')?,
                )
            }
            _ => return None,
        };
        let fraction = self.attempt(|c| match (second, c.eat(b".,:")?) {
            (None, _) => None,
            // After a colon stands a count of milliseconds, which some loggers do not pad.
            (_, b':') => c
                .attempt(|c| c.digits().filter(|(_, count)| *count <= 3))
                .map(|(ms, _)| ms as i64 * 1_000_000)
                .or_else(|| c.fraction()),
            _ => c.fraction(),
        });
        if hour <= 12 {
            match half_before.or_else(|| self.attempt(Self::half_after)) {
                Some(Half::Morning) => hour %= 12,
                Some(Half::Afternoon) => hour = hour % 12 + 12,
                None => {}
            }
        }
        Some(clock_time(hour, minute, second.unwrap_or(0))? + fraction.unwrap_or(0))
    }

    /// Passes a text, in any case, if it comes next.
    fn eat_text(&mut self, text: &str) -> bool {
        let next = self.text.get(self.at..self.at + text.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(text.as_bytes()));
        if is_next {
            self.at += text.len();
        }
        is_next
    }

    fn half_before(&mut self) -> Option<Half> {
        if self.peek().is_ascii() {
            return None;
        }
        let (_, half) = HALVES_BEFORE.iter().find(|(name, _)| self.eat_text(name))?;
        self.spaces();
        Some(*half)
    }

    fn half_after(&mut self) -> Option<Half> {
        const NARROW_SPACE: &str = "\u{202f}";
        self.spaces();
        self.eat_text(NARROW_SPACE);
        if !matches!(self.peek(), b'a' | b'A' | b'p' | b'P') {
            return None;
        }
        let (_, half) = HALVES_AFTER.iter().find(|(name, _)| self.eat_text(name))?;
        let goes_on = self.peek().is_ascii_alphabetic() || matches!(self.peek(), b':' | b'_');
        if goes_on { None } else { Some(*half) }
    }

    fn zone(&mut self) -> Option<Offset> {
        let spaced = self.spaces();
        let (offset, length) = Offset::scan(&self.text[self.at..])?;
        // After a space, `-12` or `Z` is more likely the start of the message.
        let is_plain = matches!(
            self.text[self.at..],
            [b'A'..=b'Y', ..]
                | [b'+' | b'-', b'0', b'0'..=b'9', b' ', ..]
                | [b'+' | b'-', b'1', _, b' ', b'[', ..]
        );
        if spaced && length < 5 && !is_plain && self.at + length < self.text.len() {
            return None;
        }
        self.at += length;
        // Go prints both, as in `+0800 CST`, and then perhaps its monotonic clock, as in `m=+0.25`.
        self.attempt(|c| (c.spaces() && c.peek().is_ascii_uppercase()).then(|| c.zone())?);
        self.attempt(Self::monotonic_clock);
        Some(offset)
    }

    fn monotonic_clock(&mut self) -> Option<()> {
        for expected in [&b" "[..], b"m", b"=", b"+-"] {
            self.eat(expected)?;
        }
        self.digits()?;
        self.eat(b".")?;
        self.digits().map(|_| ())
    }

    /// Passes what stands between a date and its time of day, and says whether anything does.
    fn after_date(&mut self) -> bool {
        let start = self.at;
        self.eat(b"Tt-_@");
        while self.at < start + 4 && self.eat(BETWEEN_FIELDS).is_some() {
            self.spaces();
        }
        self.spaces();
        self.attempt(|c| {
            ((c.letters() == b"at" || c.eat(b"-@|").is_some()) && c.spaces()).then_some(())
        });
        self.at > start
    }

    fn wall(&mut self, day: Day) -> Option<Stamp> {
        let nanos = self.time_of_day(day)?;
        let mut offset = self.attempt(Self::zone);
        let mut day = day;
        // `Sun Dec 4 04:47:44 2005`, with or without a zone before the year.
        if let Day::Yearless(month, date) = day
            && let Some(year) = self.attempt(|c| {
                c.attempt(|c| (c.spaces() && c.letters().ends_with(b"ST")).then_some(()));
                c.eat(b" ")
                    .and_then(|_| c.year())
                    .filter(|year| (1970..2100).contains(year) && c.text[0].is_ascii_alphabetic())
            })
        {
            day = Day::Full(year, month, date);
            offset = offset.or_else(|| self.attempt(Self::zone));
        }
        Some(Stamp::Wall { day, nanos, offset })
    }

    fn stamp(&mut self) -> Option<Stamp> {
        let dated = self.attempt(|c| {
            let day = c.day().filter(|day| day.is_possible())?;
            c.after_date().then(|| c.wall(day))?
        });
        dated.or_else(|| self.attempt(|c| c.wall(Day::Absent)))
    }
}

fn clock_time(hour: u64, minute: u64, second: u64) -> Option<i64> {
    (hour < 24 && minute < 60 && second <= 60)
        .then_some((hour * 3600 + minute * 60 + second) as i64 * SECOND)
}

/// The year that two digits mean.
pub(super) fn full_year(year: u32) -> u32 {
    match year {
        0..69 => 2000 + year,
        69..100 => 1900 + year,
        _ => year,
    }
}

impl Day {
    fn is_possible(self) -> bool {
        let fits = |month, day| (1..=12).contains(&month) && (1..=31).contains(&day);
        match self {
            Self::Full(year, month, day) => (1678..=2261).contains(&year) && fits(month, day),
            Self::Unordered([a, b, c], _) => fits(b, c) || fits(b, a) || fits(a, b),
            Self::Yearless(month, day) => fits(month, day),
            Self::Pair(a, b) => fits(a, b) || fits(b, a),
            Self::Absent => true,
        }
    }
}

impl Stamp {
    /// The time of day, with its date if it has one, at the start of a text; and its length.
    pub fn scan(text: &str) -> Option<(Stamp, usize)> {
        let mut cursor = Cursor {
            text: text.as_bytes(),
            at: 0,
        };
        cursor.stamp().map(|stamp| (stamp, cursor.at))
    }

    /// The time that a whole field holds. That may also be a date alone, or a count since 1970.
    pub fn parse(text: &str) -> Option<Stamp> {
        if let Some((stamp, length)) = Self::scan(text) {
            // Java adds the zone's name in brackets, and JavaScript in parentheses.
            let rest = text[length..].trim_start();
            let is_zone_name = rest.starts_with(['[', '(']) && rest.ends_with([']', ')']);
            // Go prints the offset in the place of a name, for a zone that has none.
            let is_offset_again =
                Offset::scan(rest.as_bytes()).is_some() && rest.starts_with(['+', '-']);
            return (rest.is_empty() || is_zone_name || is_offset_again).then_some(stamp);
        }
        let mut cursor = Cursor {
            text: text.as_bytes(),
            at: 0,
        };
        if let Some(day) = cursor
            .day()
            .filter(|day| cursor.at == text.len() && day.is_possible())
        {
            let is_number = text.bytes().all(|b| b.is_ascii_digit());
            if matches!(day, Day::Full(1970..2100, ..))
                || !is_number && matches!(day, Day::Full(..) | Day::Unordered(..))
            {
                return Some(Stamp::Wall {
                    day,
                    nanos: 0,
                    offset: None,
                });
            }
        }
        let is_packed = matches!(text.len(), 14 | 17)
            && text.is_ascii()
            && (text.starts_with("19") || text.starts_with("20"));
        let packed = is_packed
            .then(|| Self::parse(&format!("{}T{}", &text[..8], &text[8..])))
            .flatten();
        packed.or_else(|| Self::epoch(text, None))
    }

    /// A count since 1970. Without a `unit`, its size says whether it counts s, ms, µs or ns.
    pub fn epoch(text: &str, unit: Option<i64>) -> Option<Stamp> {
        Self::plain_epoch(text, unit).or_else(|| {
            // A program that held the count as a float may print it with an exponent. With fewer
            // than ten digits, a spreadsheet has rounded the time away.
            let (digits, _) = text.split_once(['e', 'E'])?;
            let is_exact = |value: &f64| digits.len() > 10 || *value < 1e8;
            let value = super::super::number::parse(text)
                .filter(|value| (0.0..1e19).contains(value))
                .filter(is_exact)?;
            Self::plain_epoch(&value.to_string(), unit)
        })
    }

    /// The same, for digits with or without a fraction.
    fn plain_epoch(text: &str, unit: Option<i64>) -> Option<Stamp> {
        let mut cursor = Cursor {
            text: text.as_bytes(),
            at: 0,
        };
        let (whole, _) = cursor.digits()?;
        let fraction = cursor
            .attempt(|c| c.eat(b".,").and_then(|_| c.fraction()))
            .unwrap_or(0);
        if cursor.at < text.len() {
            return None;
        }
        let unit = unit.unwrap_or(match whole {
            0..10_000_000_000 => SECOND,
            10_000_000_000..10_000_000_000_000 => 1_000_000,
            10_000_000_000_000..10_000_000_000_000_000 => 1000,
            _ => 1,
        });
        let part = (i128::from(fraction) * i128::from(unit) / i128::from(SECOND)) as i64;
        i64::try_from(whole)
            .ok()?
            .checked_mul(unit)?
            .checked_add(part)
            .map(Stamp::Epoch)
    }
}
