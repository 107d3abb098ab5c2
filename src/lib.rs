//! Finds out why a multi-agent or distributed system failed, from its logs.
//!
//! Recorded files become one timeline of events, and one selector language picks events from it.
//! Every command builds on those two. `docs/architecture.md` has the map.

#![deny(missing_docs)]
#![forbid(unsafe_code)]

pub mod calls;
pub mod cell;
pub mod check;
pub mod cli;
pub mod diagnose;
mod error;
pub mod frame;
pub mod ingest;
pub mod learn;
pub mod model;
pub mod output;
pub mod plot;
pub mod query;
pub mod replay;
pub mod search;
pub mod series;
mod size;
pub mod spans;
pub mod sql;
pub mod threads;
pub mod trace;

pub use error::{Error, Result};
