//! Why a run failed, how it differs from others, and whether its clocks can be trusted.
//! This module uses `trace`, `query` and `ingest`, and needs no spec and no model.
//!
//! A [`History`] holds the events and what links them. `habits` learns from the passing runs and
//! stretches what usually follows what. `suspects` walks back from each failure and compares the events
//! on the way with those habits. `blame` ranks the suspects, and `causes` groups failures by their cause.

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
