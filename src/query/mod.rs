//! The selector language, and what is made of the events that it picks: counts, spans, a summary,
//! SQL. Nothing else in the library matches an event. This module uses only `trace`.

mod binding;
mod bound;
mod condition;
mod counts;
mod filter;
pub mod hint;
mod needles;

mod pattern;
pub mod predicate;
mod selector;
pub mod sort;
pub mod spans;

mod summary;
mod witness;

pub use condition::Operator;
pub use counts::Counts;
pub use filter::Filter;
pub use needles::{Needle, Spellings};
pub use selector::{Captures, Guard, Selector};
pub use summary::{Extent, Summary};
