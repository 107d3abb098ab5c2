//! Spans: stretches of time between two events, or carried by one. This module finds them, nests
//! them, and gives their statistics.

mod duration;
mod endpoint;
mod ends;
mod groups;
mod list;
pub mod nesting;
mod pairing;
mod stats;
pub mod tree;

pub use duration::Duration;
pub use endpoint::{Endpoint, endpoints};
pub use ends::Ends;
pub use groups::Groups;
pub use list::{Span, Spans};
pub use pairing::{Pairer, Pairing};
pub use stats::{Statistic, Stats};
