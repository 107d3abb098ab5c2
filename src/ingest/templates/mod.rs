//! Templates: messages with their variable parts masked, so that a text log has kinds of event.
//!
//! [`mask`] turns a message into its shape by looking at that message alone. The [`Miner`] then joins
//! shapes that differ in a word that varies. The result does not depend on the order of the messages.

mod mask;
mod matching;
mod miner;

pub use mask::{VARIABLE, mask};
pub use matching::Templates;
pub use miner::Miner;
