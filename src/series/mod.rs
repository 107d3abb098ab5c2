//! Numbers over time, in groups: what the charts draw. This module uses `trace`, `query`, `ingest` and `frame`.
//!
//! [`Readings`] come from one pass over a trace, or from a frame that is loaded already. [`Slots`] cut
//! their time into equal parts, and a [`Statistic`] sums up the values in each.

mod amount;
mod durations;
mod grouping;
pub mod load;
mod marks;
mod readings;
mod slots;
mod sources;
mod statistic;
mod timing;
mod window;

pub use amount::{Amounts, Unit};
pub use durations::{Durations, Latency};
pub use grouping::{Group, Grouping};
pub use marks::Mark;
pub use readings::{Clock, Collector, Readings, Series};
pub use slots::{Bin, Slots};
pub use sources::{Activity, Severity, Source};
pub use statistic::{Sorted, Statistic};
pub use timing::Timing;
pub use window::Window;
