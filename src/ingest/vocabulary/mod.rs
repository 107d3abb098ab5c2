//! The fourth layer of reading: which field of a record is its time, level, agent, duration or parent,
//! and on which scale. What is known of each producer is data, in `producers.toml`; a user's file of
//! the same shape adds to it. `docs/vocabulary.md` describes the entries.
//!
//! Each name of a record claims a [`Role`], and `claims` decides which claims win. From those a
//! [`Binding`] is made once, and applied to every record with the same names. A field is known by its
//! index among those names.

mod binding;
mod binding_cache;
mod claim;
mod claims;
mod condition;
mod entries;
mod general;
mod guesses;
mod inference;
mod naming;
mod producer;
mod role;
mod scale;
mod time_fields;

pub(super) use binding::{Binding, has_only_named_levels};
pub(super) use binding_cache::BindingCache;
pub(super) use claim::role_of_name;
pub use entries::Vocabulary;
pub(super) use guesses::{Guesses, Record};
pub(super) use naming::Naming;
pub use producer::{Producer, Sample as ProducerSample};
pub(super) use role::Role;
pub use scale::Scale;
