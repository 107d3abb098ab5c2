//! Completes a stamp that has no year, or no date at all, from a time near it. A log runs forward,
//! but its lines may be a little out of order.

use chrono::{Datelike, Days, NaiveDate, NaiveDateTime};

use super::units::{DAY, MINUTE};

/// The number of 1 January 1970, where 1 January of the year 1 is day 1.
const EPOCH_DAY: i64 = 719_163;

/// A date up to some weeks before the previous stamp is out of order, and not in the next year.
const MAX_DAYS_BEFORE_PREVIOUS: Days = Days::new(45);
/// The first date of a file may lie half a year to either side of the anchor.
const MAX_DAYS_BEFORE_ANCHOR: Days = Days::new(182);

/// A time of day that goes back further than this has passed midnight.
const MAX_STEP_BACK: i64 = DAY / 2;
/// A time of day that goes forward further than this is a late line from the end of the day before.
const MAX_STEP_FORWARD: i64 = DAY - 10 * MINUTE;

/// A time near a stamp, as the clocks of the stamp's zone show it.
#[derive(Clone, Copy)]
pub(super) enum Reference {
    /// The time of the previous stamp.
    Previous(NaiveDateTime),
    /// An estimate, for the first stamp of a file.
    Anchor(NaiveDateTime),
}

impl Reference {
    /// The first date with this month and day that is not too long before the reference time.
    pub fn date_in_nearest_year(self, month: u32, day: u32) -> Option<NaiveDate> {
        let earliest = match self {
            Self::Previous(time) => time.date() - MAX_DAYS_BEFORE_PREVIOUS,
            Self::Anchor(time) => time.date() - MAX_DAYS_BEFORE_ANCHOR,
        };
        for year in [earliest.year(), earliest.year() + 1] {
            if let Some(date) = NaiveDate::from_ymd_opt(year, month, day)
                && date >= earliest
            {
                return Some(date);
            }
        }
        // A leap day in a year that has none takes the place of the 28th, so that the order holds.
        if month == 2 && day == 29 {
            return self.date_in_nearest_year(2, 28);
        }
        None
    }

    /// The date for a time of day, given in nanoseconds since midnight. It is the reference's date,
    /// unless midnight lies between the previous stamp and this one.
    pub fn date_of_time_of_day(self, nanos: i64) -> Option<NaiveDate> {
        let (Self::Previous(time) | Self::Anchor(time)) = self;
        let date = time.date();
        let reference_nanos = time.and_utc().timestamp_nanos_opt()?;
        let step = midnight(date) + nanos - reference_nanos;
        match self {
            Self::Previous(_) if step < -MAX_STEP_BACK => date.succ_opt(),
            Self::Previous(_) if step > MAX_STEP_FORWARD => date.pred_opt(),
            _ => Some(date),
        }
    }
}

/// The instant at which a date starts in UTC.
pub(super) fn midnight(date: NaiveDate) -> i64 {
    let days = i64::from(date.num_days_from_ce()) - EPOCH_DAY;
    days.saturating_mul(DAY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::HOUR;

    fn after(time: &str) -> Reference {
        Reference::Previous(time.parse().unwrap())
    }

    #[test]
    fn a_short_step_back_stays_in_the_year() {
        let reference = after("2026-06-20T12:00:00");
        let date = |month, day| reference.date_in_nearest_year(month, day).unwrap();
        assert_eq!(date(5, 20).to_string(), "2026-05-20");
        assert_eq!(date(4, 20).to_string(), "2027-04-20");
        assert_eq!(date(2, 29).to_string(), "2027-02-28");
    }

    #[test]
    fn a_time_of_day_crosses_midnight_in_both_directions() {
        let date = |previous, nanos| after(previous).date_of_time_of_day(nanos).unwrap();
        assert_eq!(date("2026-06-20T23:00:00", HOUR).to_string(), "2026-06-21");
        assert_eq!(date("2026-06-20T02:00:00", HOUR).to_string(), "2026-06-20");
        assert_eq!(
            date("2026-06-20T00:01:00", DAY - MINUTE).to_string(),
            "2026-06-19"
        );
    }
}
