//! Turns the stamps of one file into instants. What a stamp leaves out comes from `--zone`, from
//! the stamps before it, or from the file as a whole.

use std::ops::Range;

use chrono::{Datelike, NaiveDate};

use super::calendar::{Reference, midnight};
use super::date::{DateOrder, DateOrders, Day, YEARS};
use super::doubts::Doubts;
use super::minute_cache::MinuteCache;
use super::offset::{AmbiguousName, Offset};
use super::pattern::TimeFormat;
use super::stamp::Stamp;
use super::units::{MINUTE, SECOND, now};
use super::zone::Zone;

/// The numbers that a spreadsheet gives the days from 1982 to 2064. As seconds since 1970 they
/// would all be on 1 January 1970, so they are unlikely to be meant as seconds.
const SPREADSHEET_DAYS: Range<i64> = 30_000..60_000;

/// Lines may be this far out of order. In an hour that repeats, a longer step back means that the
/// clocks were set back.
const MAX_DISORDER: i64 = MINUTE;

/// The orders to choose from when a date fits more than one, the likeliest first.
const PREFERRED_ORDERS: [DateOrder; 3] = [
    DateOrder::YearFirst,
    DateOrder::MonthFirst,
    DateOrder::DayFirst,
];

/// Stands in for a missing year. It is a leap year, so that every month and day exists in it.
const LEAP_YEAR: u32 = 2000;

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
    last_minute: MinuteCache,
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
        let may_repeat_an_hour = self.doubts.zoneless && !self.zone.is_fixed();
        self.doubts.yearless || may_repeat_an_hour
    }

    /// Whether times in the same minute differ by their seconds alone.
    pub fn has_fixed_offset(&self) -> bool {
        self.zone.is_fixed()
    }

    /// The instant that a whole field holds.
    #[inline]
    pub fn read(&mut self, text: &str) -> Option<i64> {
        self.last_minute
            .get(text.as_bytes())
            .or_else(|| self.read_uncached(text))
    }

    /// Reads a time that is out of the file's order, such as a span's end. The next stamp is still
    /// completed from the stamp before this one.
    pub fn read_aside(&mut self, text: &str) -> Option<i64> {
        let previous = self.previous;
        let time = self.read(text);
        self.previous = previous;
        time
    }

    fn read_uncached(&mut self, text: &str) -> Option<i64> {
        let stamp = match self.parse_in_stated_format(text) {
            Some(stamp) => stamp,
            None => self.parse_in_any_format(text)?,
        };
        let time = self.resolve(stamp)?;
        if self.can_cache(stamp) {
            self.last_minute.insert(text.as_bytes(), time);
        }
        Some(time)
    }

    fn parse_in_stated_format(&self, text: &str) -> Option<Stamp> {
        let (stamp, length) = self.format.as_ref()?.scan(text)?;
        if length == text.len() {
            Some(stamp)
        } else {
            None
        }
    }

    /// Reads a stamp in any known format. This is tried even under `--time-format`, since one folder
    /// may mix formats, but then a date whose order is in doubt is refused.
    fn parse_in_any_format(&mut self, text: &str) -> Option<Stamp> {
        let stamp = Stamp::parse(text)?;
        if self.format.is_some() && matches!(stamp.day(), Some(Day::Unordered(..))) {
            return None;
        }
        if self.previous.is_none() && may_be_spreadsheet_days(stamp) {
            self.doubts.may_be_spreadsheet_days = true;
        }
        Some(stamp)
    }

    /// Whether the stamp's minute means the same wherever in the file it stands.
    fn can_cache(&self, stamp: Stamp) -> bool {
        match stamp {
            Stamp::Wall { day, offset, .. } => {
                matches!(day, Day::Full { .. }) && (offset.is_some() || self.has_fixed_offset())
            }
            Stamp::Epoch(_) => false,
        }
    }

    /// The instant of a stamp, or `None` if there is no such day.
    pub fn resolve(&mut self, stamp: Stamp) -> Option<i64> {
        let time = match stamp {
            Stamp::Epoch(time) => time,
            Stamp::Wall { day, nanos, offset } => {
                let wall = self.wall_time(day, nanos)?;
                self.at_offset(wall, offset)
            }
        };
        self.previous = Some(time);
        Some(time)
    }

    /// A date and a time of day as one count, as if they were in UTC.
    fn wall_time(&mut self, day: Day, nanos: i64) -> Option<i64> {
        let date = self.complete_date(day, nanos)?;
        let year = u32::try_from(date.year()).ok()?;
        if !YEARS.contains(&year) {
            return None;
        }
        midnight(date).checked_add(nanos)
    }

    /// The instant of a wall time in the zone that its stamp names, or else in the clock's zone.
    fn at_offset(&mut self, wall: i64, offset: Option<Offset>) -> i64 {
        match offset {
            Some(Offset::Seconds(seconds)) => wall - i64::from(seconds) * SECOND,
            Some(Offset::Named(zone)) => Zone::Named(zone).instants(wall).earlier,
            Some(Offset::Ambiguous(name)) => self.in_ambiguous_zone(wall, name),
            None => self.in_zone(wall),
        }
    }

    /// The instant of a wall time whose zone has an ambiguous name, such as `CST`. The clock's zone
    /// decides, and a doubt is recorded if its offset is none of the name's meanings.
    fn in_ambiguous_zone(&mut self, wall: i64, name: AmbiguousName) -> i64 {
        let own_offset = self.zone.offset_at(wall);
        if name.may_mean(own_offset) {
            return wall - own_offset;
        }
        self.doubts.zone_name = Some(name.text());
        self.in_zone(wall)
    }

    /// The instant at which the zone's clocks show `wall`, given as if it were UTC.
    pub fn in_zone(&mut self, wall: i64) -> i64 {
        self.doubts.zoneless = true;
        let instants = self.zone.instants(wall);
        let clocks_were_set_back = self
            .previous
            .is_some_and(|previous| instants.earlier < previous.saturating_sub(MAX_DISORDER));
        if clocks_were_set_back {
            instants.later
        } else {
            instants.earlier
        }
    }

    fn complete_date(&mut self, day: Day, nanos: i64) -> Option<NaiveDate> {
        match day {
            Day::Full { year, month, day } => NaiveDate::from_ymd_opt(year as i32, month, day),
            Day::Unordered(numbers, allowed) => self.order_of(numbers, allowed)?.date(numbers),
            Day::Yearless { month, day } => self.in_nearest_year(month, day),
            Day::Pair(first, second) => {
                let order =
                    self.order_of([first, second, LEAP_YEAR], DateOrders::DAY_OR_MONTH_FIRST)?;
                if order == DateOrder::DayFirst {
                    self.in_nearest_year(second, first)
                } else {
                    self.in_nearest_year(first, second)
                }
            }
            Day::Absent => {
                self.doubts.yearless = true;
                self.doubts.dateless = true;
                self.reference().date_of_time_of_day(nanos)
            }
        }
    }

    /// The file's order if that is settled, and otherwise the likeliest that fits the dates so far.
    fn order_of(&mut self, numbers: [u32; 3], allowed: DateOrders) -> Option<DateOrder> {
        if let Some(order) = self.order
            && allowed.contains(order)
        {
            return Some(order);
        }
        let remaining = self.doubts.narrow_orders(allowed.fitting(numbers));
        remaining.first_of(PREFERRED_ORDERS)
    }

    fn in_nearest_year(&mut self, month: u32, day: u32) -> Option<NaiveDate> {
        self.doubts.yearless = true;
        self.reference().date_in_nearest_year(month, day)
    }

    fn reference(&self) -> Reference {
        match self.previous {
            Some(previous) => Reference::Previous(self.zone.wall(previous)),
            None => {
                let anchor = self.anchor.unwrap_or_else(now);
                Reference::Anchor(self.zone.wall(anchor))
            }
        }
    }
}

/// Whether a count since 1970 looks like a spreadsheet's day, with its time as a fraction.
fn may_be_spreadsheet_days(stamp: Stamp) -> bool {
    let Stamp::Epoch(nanos) = stamp else {
        return false;
    };
    let has_fraction = nanos % SECOND != 0;
    has_fraction && SPREADSHEET_DAYS.contains(&(nanos / SECOND))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::rfc3339;

    fn read_all(zone: &str, texts: &[&str]) -> Vec<String> {
        let mut clock = Clock::new(zone.parse().unwrap(), None);
        clock.anchor = clock.read("2026-11-01T00:00:00Z");
        clock.rewind();
        texts
            .iter()
            .map(|text| clock.read(text).map(rfc3339).expect(text))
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
        let mut clock = Clock::new(Zone::UTC, None);
        for text in texts {
            assert_eq!(clock.read(text), None, "{text}");
        }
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
            times,
            [
                "2026-10-25T00:50:00.000Z",
                "2026-10-25T00:49:59.000Z",
                "2026-10-25T01:10:00.000Z",
                "2026-10-25T01:55:00.000Z"
            ]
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
            times,
            [
                "2026-12-31T23:59:58.000Z",
                "2027-01-01T00:00:01.000Z",
                "2026-12-31T23:59:59.000Z",
                "2027-01-01T00:00:02.000Z"
            ]
        );
    }
}
