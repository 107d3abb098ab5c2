//! Why a run failed, how it differs from others, and whether its clocks can be trusted.
//! This module uses `trace`, `query` and `ingest`, and needs no spec and no model.
//!
//! A [`History`] holds the events and what links them. `habits` learns from the passing runs and
//! stretches what usually follows what. `suspects` walks back from each failure and holds what it
//! finds against those habits, `blame` ranks that, and `causes` puts failures with one cause together.

pub mod baseline;
mod blame;
mod causes;
pub mod changes;
pub mod diff;
mod habits;
mod history;
mod investigation;
mod links;
pub mod skew;
mod suspects;
mod wording;

pub use causes::{Cause, Diagnosis, Step, Suspect};
pub use history::History;
pub use investigation::{Fallback, Investigation};
