//! What `query` asks of a trace: the events that pass its filter, in some order and with their
//! neighbours, or how many there are. This module uses `trace`, `query` and `ingest`.

mod context;
mod counting;
mod matches;

pub use counting::{count, count_by};
pub use matches::{Arrangement, Batches, Found, Matches};
