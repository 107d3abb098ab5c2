//! Turns the stamps of one file into instants. What a stamp leaves out comes from `--zone`, from
//! the stamps before it, or from the file as a whole.

use chrono::{Datelike, NaiveDate};

use super::stamp::{DAY_FIRST, MONTH_FIRST, YEAR_FIRST, full_year};
use super::{DAY, Day, Offset, SECOND, Stamp, TimeFormat, Zone};

/// The order of a date's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum DateOrder {
    /// Year, month, day.
    YearFirst = YEAR_FIRST,
    /// Day, month, year.
    DayFirst = DAY_FIRST,
    /// Month, day, year.
    MonthFirst = MONTH_FIRST,
}

impl DateOrder {
    const ALL: [Self; 3] = [Self::YearFirst, Self::DayFirst, Self::MonthFirst];

    fn date(self, [a, b, c]: [u32; 3]) -> Option<NaiveDate> {
        let (year, month, day) = match self {
            Self::YearFirst => (a, b, c),
            Self::DayFirst => (c, b, a),
            Self::MonthFirst => (c, a, b),
        };
        NaiveDate::from_ymd_opt(full_year(year) as i32, month, day)
    }
}

/// What the stamps seen so far left open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubts {
    /// Some had no year.
    pub yearless: bool,
    /// Some had no date at all.
    pub dateless: bool,
    /// Some had no zone.
    pub zoneless: bool,
    /// Some were numbers that a spreadsheet would mean as days.
    pub serial: bool,
    /// The name of a zone that some had, which has several meanings, none of them the clock's zone.
    pub zone_name: Option<&'static str>,
    /// The date orders that fit all of them, as bits, if any needed one.
    orders: Option<u8>,
}

impl Doubts {
    /// Whether the stamps said which day they mean, and the clock's zone settled the rest.
    pub fn leave_none(&self) -> bool {
        !self.yearless && self.zone_name.is_none() && self.date_order().is_ok()
    }

    /// Whether the stamps were instants by themselves, with nothing taken from the clock.
    pub fn are_exact(&self) -> bool {
        self.leave_none() && !self.zoneless
    }

    /// Whether more stamps could still change [`Doubts::date_order`].
    pub fn order_is_open(&self) -> bool {
        self.orders.is_some_and(|orders| orders.count_ones() > 1)
    }

    /// The order to read dates in, if any needs one. The error gives the two that fit equally.
    pub fn date_order(&self) -> Result<Option<DateOrder>, [DateOrder; 2]> {
        let Some(orders) = self.orders else {
            return Ok(None);
        };
        if orders == DAY_FIRST | MONTH_FIRST {
            return if self.yearless {
                Ok(Some(DateOrder::MonthFirst))
            } else {
                Err([DateOrder::DayFirst, DateOrder::MonthFirst])
            };
        }
        Ok(DateOrder::ALL
            .into_iter()
            .find(|order| orders & *order as u8 != 0))
    }

    /// Takes in the orders that fit one more date, and gives the likeliest for that date.
    fn narrow(&mut self, fitting: u8) -> u8 {
        let left = self.orders.unwrap_or(fitting) & fitting;
        if left != 0 {
            self.orders = Some(left);
        }
        left
    }
}

/// The last minute that was spelled in ISO 8601, with what followed its seconds.
#[derive(Clone, Default)]
struct Minute {
    start: [u8; 17],
    ending: Vec<u8>,
    time: i64,
}

/// Reads the times of one file, in the file's order.
#[derive(Clone, Default)]
pub struct Clock {
    zone: Zone,
    format: Option<TimeFormat>,
    /// The order of day, month and year, once the file has settled it.
    pub order: Option<DateOrder>,
    /// An instant near the file's first one, for stamps with no year or no date.
    pub anchor: Option<i64>,
    /// What the stamps so far left open.
    pub doubts: Doubts,
    previous: Option<i64>,
    minute: Minute,
}

impl Clock {
    /// A clock for times in `zone`, unless they name their own.
    pub fn new(zone: Zone, format: Option<TimeFormat>) -> Self {
        Self {
            zone,
            format,
            ..Self::default()
        }
    }

    /// Forgets the stamps so far, to read the file from its start again.
    pub fn rewind(&mut self) {
        self.previous = None;
    }

    /// A clock with the same settings that has read nothing, for times that another program wrote.
    pub fn fresh(&self) -> Self {
        Self::new(self.zone, self.format.clone())
    }

    /// Whether a time can depend on the one before it, so that the file must be read in order.
    pub fn needs_order(&self) -> bool {
        self.doubts.yearless || self.doubts.zoneless && !self.zone.is_fixed()
    }

    /// Whether times in the same minute differ by their seconds alone.
    pub fn is_steady(&self) -> bool {
        self.zone.is_fixed()
    }

    /// The instant that a whole field spells.
    #[inline]
    pub fn read(&mut self, text: &str) -> Option<i64> {
        self.in_same_minute(text.as_bytes())
            .or_else(|| self.read_afresh(text))
    }

    /// The same for a time that is not the next in the file's order, such as a span's end.
    pub fn read_aside(&mut self, text: &str) -> Option<i64> {
        let previous = self.previous;
        let time = self.read(text);
        self.previous = previous;
        time
    }

    /// Most times share their minute with the one before, and then need no calendar.
    #[inline]
    fn in_same_minute(&self, text: &[u8]) -> Option<i64> {
        let (start, rest) = text.split_first_chunk::<17>()?;
        if *start != self.minute.start {
            return None;
        }
        let (nanos, ending) = seconds(rest)?;
        (ending.len() == self.minute.ending.len() && ending.iter().eq(&self.minute.ending))
            .then_some(self.minute.time + nanos)
    }

    fn read_afresh(&mut self, text: &str) -> Option<i64> {
        let stated = self
            .format
            .as_ref()
            .and_then(|format| format.scan(text))
            .filter(|(_, length)| *length == text.len());
        let stamp = match stated {
            Some((stamp, _)) => stamp,
            // One folder may mix spellings, so the stated one does not shut out those that are plain.
            None => Stamp::parse(text).filter(|stamp| {
                self.format.is_none()
                    || !matches!(
                        stamp,
                        Stamp::Wall {
                            day: Day::Unordered(..),
                            ..
                        }
                    )
            })?,
        };
        if let (None, Stamp::Epoch(nanos)) = (stated, stamp) {
            self.doubts.serial |= self.previous.is_none()
                && (30_000..60_000).contains(&(nanos / SECOND))
                && nanos % SECOND != 0;
        }
        let time = self.resolve(stamp)?;
        if let Stamp::Wall {
            day: Day::Full(..),
            offset,
            ..
        } = stamp
            && (offset.is_some() || self.is_steady())
            && let Some((start, rest)) = text.as_bytes().split_first_chunk::<17>()
            && start[13] == b':'
            && start[16] == b':'
            && let Some((nanos, ending)) = seconds(rest)
        {
            self.minute = Minute {
                start: *start,
                ending: ending.to_vec(),
                time: time - nanos,
            };
        }
        Some(time)
    }

    /// The instant of a stamp, or `None` if there is no such day.
    pub fn resolve(&mut self, stamp: Stamp) -> Option<i64> {
        let time = match stamp {
            Stamp::Epoch(time) => time,
            Stamp::Wall { day, nanos, offset } => {
                let date = self
                    .date(day, nanos)
                    .filter(|date| (1678..=2261).contains(&date.year()))?;
                let wall = midnight(date).checked_add(nanos)?;
                match offset.and_then(|offset| self.seconds_east(offset, wall)) {
                    Some(seconds) => wall - i64::from(seconds) * SECOND,
                    None => self.in_zone(wall),
                }
            }
        };
        self.previous = Some(time);
        Some(time)
    }

    /// What a stamp's zone means. Of a name's several meanings, it is the one that the clock's zone has.
    fn seconds_east(&mut self, offset: Offset, wall: i64) -> Option<i32> {
        let name = match offset {
            Offset::Seconds(seconds) => return Some(seconds),
            Offset::Named(zone) => {
                let (instant, _) = Zone::Named(zone).instants(wall);
                return Some(((wall - instant) / SECOND) as i32);
            }
            Offset::Ambiguous(name) => name,
        };
        let own_offset = self.zone.offset_at(wall);
        let meaning = name
            .meanings()
            .find(|seconds| i64::from(*seconds) * SECOND == own_offset);
        if meaning.is_none() {
            self.doubts.zone_name = Some(name.text());
        }
        meaning
    }

    /// The instant at which the zone's clocks show `wall`, given as if it were UTC.
    pub fn in_zone(&mut self, wall: i64) -> i64 {
        self.doubts.zoneless = true;
        let (earlier, later) = self.zone.instants(wall);
        // In an hour that repeats, a step back of more than a minute means that the clock was set.
        if self
            .previous
            .is_some_and(|previous| earlier < previous.saturating_sub(60 * SECOND))
        {
            later
        } else {
            earlier
        }
    }

    fn date(&mut self, day: Day, nanos: i64) -> Option<NaiveDate> {
        match day {
            Day::Full(year, month, day) => NaiveDate::from_ymd_opt(year as i32, month, day),
            Day::Unordered(parts, allowed) => self.ordered(parts, allowed)?.date(parts),
            Day::Yearless(month, day) => self.in_nearest_year(month, day),
            Day::Pair(a, b) => match self.ordered([a, b, 2000], DAY_FIRST | MONTH_FIRST)? {
                DateOrder::DayFirst => self.in_nearest_year(b, a),
                _ => self.in_nearest_year(a, b),
            },
            Day::Absent => {
                (self.doubts.yearless, self.doubts.dateless) = (true, true);
                let last = self.zone.wall(self.reference());
                let step = midnight(last.date()) + nanos - last.and_utc().timestamp_nanos_opt()?;
                if self.previous.is_some() && step < -DAY / 2 {
                    last.date().succ_opt()
                } else if self.previous.is_some() && step > DAY - 600 * SECOND {
                    last.date().pred_opt()
                } else {
                    Some(last.date())
                }
            }
        }
    }

    fn ordered(&mut self, parts: [u32; 3], allowed: u8) -> Option<DateOrder> {
        if let Some(order) = self.order.filter(|order| allowed & *order as u8 != 0) {
            return Some(order);
        }
        let fits = |order: &DateOrder| allowed & *order as u8 != 0 && order.date(parts).is_some();
        let left = self.doubts.narrow(
            DateOrder::ALL
                .iter()
                .filter(|order| fits(order))
                .fold(0, |bits, order| bits | *order as u8),
        );
        [
            DateOrder::YearFirst,
            DateOrder::MonthFirst,
            DateOrder::DayFirst,
        ]
        .into_iter()
        .find(|order| left & *order as u8 != 0)
    }

    fn reference(&self) -> i64 {
        self.previous.or(self.anchor).unwrap_or_else(super::now)
    }

    /// The day in the year that follows on best from the time before it: a log runs forward, but
    /// a step back of some weeks is no new year.
    fn in_nearest_year(&mut self, month: u32, day: u32) -> Option<NaiveDate> {
        self.doubts.yearless = true;
        let last = self.zone.wall(self.reference()).date();
        let earliest = last - chrono::Days::new(if self.previous.is_some() { 45 } else { 182 });
        let in_year = |year| NaiveDate::from_ymd_opt(year, month, day);
        let ahead = (earliest.year()..=earliest.year() + 1)
            .filter_map(in_year)
            .find(|date| *date >= earliest);
        // A leap day in a year that has none takes the place of the 28th, so that the order holds.
        ahead.or_else(|| {
            if (month, day) == (2, 29) {
                self.in_nearest_year(2, 28)
            } else {
                None
            }
        })
    }
}

fn midnight(date: NaiveDate) -> i64 {
    (i64::from(date.num_days_from_ce()) - 719_163).saturating_mul(DAY)
}

/// `SS` or `SS.fraction` as nanoseconds, and what follows.
#[inline]
fn seconds(text: &[u8]) -> Option<(i64, &[u8])> {
    let &[tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref rest @ ..] = text else {
        return None;
    };
    let mut nanos = i64::from((tens - b'0') * 10 + ones - b'0') * SECOND;
    let [b'.' | b',', digits @ ..] = rest else {
        return Some((nanos, rest)).filter(|_| rest.first() != Some(&b':'));
    };
    let mut count = 0;
    for (digit, weight) in digits.iter().zip([
        100_000_000,
        10_000_000,
        1_000_000,
        100_000,
        10_000,
        1000,
        100,
        10,
        1,
    ]) {
        if !digit.is_ascii_digit() {
            break;
        }
        nanos += i64::from(digit - b'0') * weight;
        count += 1;
    }
    (count > 0).then_some((nanos, &digits[count..]))
}

#[cfg(test)]
mod tests {
    use super::super::rfc3339;
    use super::*;

    fn read_all(zone: &str, texts: &[&str]) -> Vec<String> {
        let mut clock = Clock::new(zone.parse().unwrap(), None);
        clock.anchor = clock.read("2026-11-01T00:00:00Z");
        clock.rewind();
        texts
            .iter()
            .map(|text| clock.read(text).map(rfc3339).unwrap_or_default())
            .collect()
    }

    #[test]
    fn spellings_of_one_instant() {
        for text in [
            "2026-03-24T10:15:07.250Z",
            "2026-03-24 10:15:07,25",
            "2026-03-24t12:15:07.250+02:00",
            "2026/3/24 10:15:07.250",
            "24.03.2026 10:15:07,250",
            "3/24/2026 10:15:07.250 AM",
            "2026-03-24 1:15:07.250 p.m. +03:00",
            "2026-03-24 오후 7:15:07.250 Asia/Seoul",
            "24-Mar-2026 11:15:07.250 Europe/Berlin",
            "24/Mar/2026:07:15:07.25 -0300",
            "Mar 24, 2026 10:15:07.250 am",
            "Tue Mar 24 11:15:07.250 CET 2026",
            "Tuesday, 24 March 2026 10:15:07.250 GMT",
            "20260324T101507250Z",
            "20260324-10:15:7:250",
            "260324 101507.25",
            "2026-03-24-10.15.07.250000",
            "24-Mar-26 10:15:07.250",
            "1774347307.25",
            "1774347307250",
            "1774347307250000",
            "1774347307250000000",
            "1.77434730725E12",
            "20260324101507250",
            "2026-03-24 10:15:07.25 +0000 UTC",
            "2026-03-24T11:15:07.250+01:00[Europe/Paris]",
        ] {
            assert_eq!(
                read_all("UTC", &[text]),
                ["2026-03-24T10:15:07.250Z"],
                "{text}"
            );
        }
    }

    #[test]
    fn what_is_no_time() {
        let texts = [
            "2026-02-30 10:00:00",
            "2026-03-24 25:00:00",
            "soon",
            "2262-12-01 00:00:00",
            "1.77E+12",
            "2026-03-24 10:15:07 and more",
        ];
        assert_eq!(read_all("UTC", &texts), [""; 6]);
    }

    #[test]
    fn the_order_of_the_file_settles_a_repeated_hour() {
        let times = read_all(
            "Europe/Paris",
            &[
                "2026-10-25 02:50:00",
                "2026-10-25 02:49:59",
                "2026-10-25 02:10:00",
                "2026-10-25 02:55:00",
            ],
        );
        assert_eq!(
            times.iter().map(|time| &time[11..19]).collect::<Vec<_>>(),
            ["00:50:00", "00:49:59", "01:10:00", "01:55:00"]
        );
    }

    #[test]
    fn the_year_rolls_over_once() {
        let times = read_all(
            "UTC",
            &[
                "Dec 31 23:59:58",
                "Jan  1 00:00:01",
                "Dec 31 23:59:59",
                "Jan  1 00:00:02",
            ],
        );
        assert_eq!(
            times.iter().map(|time| &time[..10]).collect::<Vec<_>>(),
            ["2026-12-31", "2027-01-01", "2026-12-31", "2027-01-01"]
        );
    }
}
