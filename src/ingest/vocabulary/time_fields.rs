//! The fields that make a record's time. Usually one field does, but the date may have its own,
//! and a second time may stand in where the first is empty.

use super::claim::Claim;
use super::claims::Claims;
use super::condition::Values;
use super::role::Role;
use crate::ingest::emitter::Emitter;
use crate::trace::Tag;
use crate::trace::time::{Day, Stamp};

/// A count of seconds since 1970 has ten digits, and no time of day is that long without a colon.
const MIN_EPOCH_LENGTH: usize = 10;

/// The indices of the fields that make a record's time.
#[derive(Debug)]
pub(super) struct TimeFields {
    pub time: Option<usize>,
    /// The field that counts where `time` is empty, such as the time at which a record was received.
    pub fallback: Option<usize>,
    pub date: Option<usize>,
}

impl TimeFields {
    pub fn of(claims: &Claims) -> Self {
        let time_role = Role::Tag(Tag::TIME);
        let named_time = claims.winner(time_role);
        let start = claims.winner(Role::Start);
        // A span's time is its start, unless the user or its producer says otherwise.
        let is_stated = claims
            .winning_claim(time_role)
            .is_some_and(Claim::is_stated);
        let mut time = if claims.is_span && !is_stated {
            start.or(named_time)
        } else {
            named_time.or(start)
        };
        let mut date = claims.winner(Role::Date);
        if time.is_none() {
            time = date.take();
        }
        let mut claimants = claims.claimants(time_role).into_iter();
        let fallback = claimants.find(|field| Some(*field) != time);
        Self {
            time,
            fallback,
            date,
        }
    }

    /// Whether a field is the time or its date.
    pub fn consumes(&self, field: usize) -> bool {
        self.time == Some(field) || self.date == Some(field)
    }

    #[inline(always)]
    pub fn set_time<'a>(&self, value: &impl Fn(usize) -> &'a str, out: &mut Emitter<'a, '_>) {
        let time = self.time_value(value);
        let date = self.date.map_or("", value);
        if !date.is_empty() {
            out.set_time(&with_date(date, time));
        } else if !time.is_empty() {
            out.set_time(time);
        }
    }

    /// The text of the record's time, with its date.
    pub fn text(&self, value: Values) -> String {
        with_date(self.date.map_or("", value), self.time_value(&value))
    }

    /// The text of the record's time, which has its date too unless that is a field of its own.
    #[inline(always)]
    fn time_value<'a>(&self, value: &impl Fn(usize) -> &'a str) -> &'a str {
        let Some(field) = self.time else {
            return "";
        };
        let time = value(field);
        match self.fallback {
            Some(fallback) if time.is_empty() => value(fallback),
            _ => time,
        }
    }
}

fn with_date(date: &str, time: &str) -> String {
    if date.is_empty() || has_own_date(time) {
        return time.into();
    }
    // A spreadsheet may add midnight to a date.
    let date = date.trim_end_matches(" 00:00:00");
    format!("{date} {time}").trim_end().into()
}

fn has_own_date(time: &str) -> bool {
    if let Some(Stamp::Wall { day, .. }) = Stamp::parse(time)
        && day != Day::Absent
    {
        return true;
    }
    time.len() >= MIN_EPOCH_LENGTH && !time.contains(':')
}

#[cfg(test)]
mod tests {
    use super::with_date;

    #[test]
    fn a_date_is_added_only_to_a_time_that_has_none() {
        let date = "2026-03-04 00:00:00";
        assert_eq!(with_date(date, "10:00:01"), "2026-03-04 10:00:01");
        assert_eq!(with_date(date, ""), "2026-03-04");
        assert_eq!(
            with_date(date, "2026-03-05 10:00:01"),
            "2026-03-05 10:00:01"
        );
        assert_eq!(with_date(date, "1772618401"), "1772618401");
    }
}
