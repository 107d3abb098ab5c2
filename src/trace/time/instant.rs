//! Reads a time that stands alone, such as the value of a flag. No other times are around it to
//! settle its year or the order of its day and month, so its own text must settle them.

use super::clock::Clock;
use super::zone::Zone;
use crate::{Error, Result};

/// The instant that a text names, if it leaves no doubt about its date.
pub fn instant(text: &str, zone: Zone) -> Option<i64> {
    let format = None;
    let mut clock = Clock::new(zone, format);
    let time = clock.read(text.trim())?;
    if clock.doubts.is_date_certain() {
        Some(time)
    } else {
        None
    }
}

/// Reads a time that a user typed, as [`instant`] does.
pub fn parse(text: &str, zone: Zone) -> Result<i64> {
    instant(text, zone).ok_or_else(|| {
        Error::request(format!(
            "`{text}` is not a time; write one such as 2026-03-04T10:15:00"
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::rfc3339;

    #[test]
    fn a_typed_time_leaves_no_doubt() {
        assert_eq!(
            rfc3339(parse("2026-03-04", Zone::UTC).unwrap()),
            "2026-03-04T00:00:00.000Z"
        );
        assert!(parse("03/04/2026", Zone::UTC).is_err());
        assert!(parse("10:15:00", Zone::UTC).is_err());
    }
}
