//! Scanners for the parts of a stamp: its date, its time of day and its zone.
//!
//! Each moves a [`Cursor`] past its part. One that fails may leave the cursor anywhere, so a caller
//! that goes on after a failure wraps it in [`Cursor::attempt`].

mod cursor;
mod date;
mod time_of_day;
mod zone;

pub(super) use cursor::Cursor;
pub(super) use date::{date, skip_gap_after_date, year_after_time};
pub(super) use time_of_day::time_of_day;
pub(super) use zone::zone;
