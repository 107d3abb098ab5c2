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
pub mod walk;

pub use duration::DurationField;
pub use endpoint::{Endpoint, endpoints};
pub use ends::{Ends, SpanLabels};
pub use groups::Groups;
pub use list::{Span, Spans};
pub use pairing::{Pairer, Pairing};
pub use stats::{Figures, Stats};
