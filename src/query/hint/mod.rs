//! Says why a selector matched nothing, and offers the nearest one that does. Both are judged on a
//! sample of the trace's events.

mod examples;
mod explanation;
mod key_repair;

pub use examples::Examples;
