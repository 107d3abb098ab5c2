//! Times and durations, both as nanoseconds: how logs write them, and how this program does.
//!
//! A text is parsed to a [`Stamp`], which holds only what the text says. A [`Clock`] adds the rest,
//! such as the year and the zone, and gives an instant.

mod calendar;
mod clock;
mod date;
mod doubts;
mod duration;
mod epoch;
mod instant;
mod minute_cache;
mod offset;
mod pattern;
mod period;
mod rfc3339;
mod scan;
mod stamp;
mod units;
mod zone;

pub use clock::Clock;
pub use date::{DateOrder, DateOrders, Day, YEARS};
pub use doubts::Doubts;
pub use duration::{format_duration, parse_duration, write_millis};
pub use instant::{instant, parse};
pub use offset::Offset;
pub use pattern::TimeFormat;
pub use period::Period;
pub use rfc3339::{rfc3339, write_rfc3339};
pub use stamp::Stamp;
pub use units::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, NANOSECOND, SECOND, millis, now};
pub use zone::{TimeParts, Zone};
