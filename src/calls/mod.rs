//! Requests as trees of calls: who calls whom, where the time goes, and one request in full.
//! This module uses `trace`, `query`, `ingest` and `frame`.

mod choice;
mod gathering;
mod map;
mod profile;
mod request;
mod trees;

pub use choice::{find_request, usual_request};
pub use gathering::{Coverage, Gathered};
pub use map::{CallMap, Edge, Medium, Node, Traffic};
pub use profile::{Path, Profile};
pub use request::{RequestTree, Step};
pub use trees::Operation;
