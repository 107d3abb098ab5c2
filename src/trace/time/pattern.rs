//! `--time-format`: a spelling of times that the user states.

use std::str::FromStr;

use chrono::Timelike;
use chrono::format::{Item, Parsed, StrftimeItems};

use super::stamp::full_year;
use super::{DAY, Day, MILLISECOND, Offset, SECOND, Stamp};
use crate::{Error, Result};

/// How a trace spells its times.
#[derive(Clone, Debug)]
pub enum TimeFormat {
    /// A strftime pattern.
    Pattern(Vec<Item<'static>>),
    /// A count since 1970, of this many nanoseconds each.
    Epoch(i64),
    /// A spreadsheet's count of days since the end of 1899.
    Spreadsheet,
}

impl FromStr for TimeFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "s" => Self::Epoch(SECOND),
            "ms" => Self::Epoch(MILLISECOND),
            "us" => Self::Epoch(1000),
            "ns" => Self::Epoch(1),
            "excel" => Self::Spreadsheet,
            // In Python and most other places `.%f` is a fraction; chrono would count nanoseconds.
            _ => StrftimeItems::new(&text.replace(".%f", "%.f").replace(",%f", ",%3f"))
                .parse_to_owned()
                .ok()
                .filter(|_| text.contains('%'))
                .map(Self::Pattern)
                .ok_or_else(|| {
                    Error::request("write a strftime pattern such as '%d/%m/%Y %H:%M:%S', or s, ms, us, ns or excel")
                })?,
        })
    }
}

impl TimeFormat {
    /// The time at the start of a text, and its length.
    pub fn scan(&self, text: &str) -> Option<(Stamp, usize)> {
        let number = &text[..text
            .bytes()
            .take_while(|b| b.is_ascii_digit() || matches!(b, b'.' | b','))
            .count()];
        match self {
            Self::Pattern(items) => scan_pattern(items, text),
            Self::Epoch(unit) => Some((Stamp::epoch(number, Some(*unit))?, number.len())),
            Self::Spreadsheet => {
                let days = number
                    .replace(',', ".")
                    .parse::<f64>()
                    .ok()
                    .filter(|days| *days < 130_000.0)?
                    - 25_569.0;
                // A double holds the time of day to about a microsecond.
                let nanos = (days * (DAY / MILLISECOND) as f64).round() as i64 * MILLISECOND;
                Some((
                    Stamp::Wall {
                        day: Day::Full(1970, 1, 1),
                        nanos,
                        offset: None,
                    },
                    number.len(),
                ))
            }
        }
    }
}

fn scan_pattern(items: &[Item<'static>], text: &str) -> Option<(Stamp, usize)> {
    let mut parsed = Parsed::new();
    let mut rest = chrono::format::parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
    if let Some(seconds) = parsed.timestamp() {
        let nanos = seconds
            .checked_mul(SECOND)?
            .checked_add(parsed.nanosecond().unwrap_or(0).into())?;
        return Some((Stamp::Epoch(nanos), text.len() - rest.len()));
    }
    let year = parsed
        .year()
        .or(parsed.year_mod_100())
        .map(|year| full_year(year as u32));
    let day = match (year, parsed.month().zip(parsed.day())) {
        (Some(year), Some((month, day))) => Day::Full(year, month, day),
        (None, Some((month, day))) => Day::Yearless(month, day),
        (Some(_), None) => {
            use chrono::Datelike;
            parsed
                .to_naive_date()
                .ok()
                .map(|date| Day::Full(date.year() as u32, date.month(), date.day()))?
        }
        (None, None) => Day::Absent,
    };
    let (mut nanos, mut offset) = (0, parsed.offset().map(Offset::Seconds));
    if parsed.hour_mod_12().is_some() {
        let time = parsed.to_naive_time().ok()?;
        nanos = i64::from(time.num_seconds_from_midnight()) * SECOND + i64::from(time.nanosecond());
        // A pattern that stops at the seconds does not throw away their fraction or the zone.
        let tail = format!("0:00:00{}", &rest[..rest.floor_char_boundary(24)]);
        if let Some((
            Stamp::Wall {
                nanos: fraction,
                offset: zone,
                ..
            },
            length,
        )) = Stamp::scan(&tail).filter(|_| rest.starts_with(['.', ',', 'Z', '+', '-']))
        {
            (nanos, offset, rest) = (nanos + fraction, offset.or(zone), &rest[length - 7..]);
        }
    } else if let Some((
        Stamp::Wall {
            day: Day::Absent,
            nanos: time,
            offset: zone,
        },
        length,
    )) = Stamp::scan(rest.trim_start())
    {
        // A pattern for the date alone settles the order of day and month; the time is read as usual.
        (nanos, offset, rest) = (time, zone, &rest.trim_start()[length..]);
    }
    Some((Stamp::Wall { day, nanos, offset }, text.len() - rest.len()))
}
