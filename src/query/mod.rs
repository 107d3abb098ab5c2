//! The selector language, and what is made of the events that it picks: counts, spans, a summary,
//! SQL. Nothing else in the library matches an event. This module uses only `trace`.
//!
//! A `selector` is a list of `term`s, each a `binding` key or a `condition`. Both are made of
//! `pattern`s, which may `capture` a value.

mod binding;
mod bound;
mod capture;
mod condition;
mod counts;
mod filter;
mod guard;
pub mod hint;
mod needles;
mod operator;
mod pattern;
pub mod predicate;
mod selector;
pub mod sort;
pub mod spans;

mod summary;
mod syntax;
mod term;
mod witness;

pub use capture::Captures;
pub use counts::Counts;
pub use filter::Filter;
pub use guard::Guard;
pub use needles::{LevelSpellings, Needle};
pub use operator::Operator;
pub use selector::Selector;
pub use summary::{Era, Extent, Summary};
