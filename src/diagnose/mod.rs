//! Why a run failed, how it differs from others, and whether its clocks can be trusted.
//! This module uses `trace`, `query`, `ingest` and `frame`, and needs no spec and no model.
//!
//! An [`Investigation`] goes through these steps, which `docs/diagnosis.md` describes:
//!
//! | module | what it decides |
//! |---|---|
//! | `scope` | which runs are incidents, and which show what is usual |
//! | `findings` | what departs from the usual, since when, and how surprising that is |
//! | `explanation` | which findings explain which others |
//! | `score`, `ranking` | who explains the most, and how sure that is |
//! | `incidents` | takes each run through those steps, and gathers the causes that runs share |
//! | `causes`, `symptoms`, `chain`, `wording` | how to say so |
//! | `exhibits` | the numbers over time that show a reason |

pub mod baseline;
mod causes;
mod chain;
pub mod changes;
mod diagnosis;
pub mod diff;
mod exhibits;
mod explanation;
mod findings;
mod incidents;
mod investigation;
mod places;
mod quotes;
mod ranking;
mod scope;
mod score;
pub mod skew;
mod surprise;
mod symptoms;
mod thresholds;
mod wording;

pub use diagnosis::{Cause, Diagnosis, Incident, Onset, Reason, Step};
pub use exhibits::Exhibit;
pub use investigation::Investigation;
pub use ranking::Confidence;
pub use scope::Authority;
