//! A model against a trace: the one monitor that runs every machine, what it covered, how many
//! mutants it kills, and the replay of runs on a net. This module uses `model` and what that uses.
//!
//! An event goes through `matching`, which finds the patterns that it fits, to the `monitor`, which
//! has a `checker` for each machine. A checker moves its `instances` on and counts their `outcomes`.
//! A failed instance becomes a [`Violation`] in `evidence`, and a sentence in `wording`.

mod checker;
pub mod coverage;
mod deadlines;
mod effect;
mod event_ref;
mod evidence;
mod failure;
#[cfg(test)]
mod fixtures;
pub mod follow;
mod groups;
mod instances;
mod lookup;
mod markings;
mod matching;
mod monitor;
pub mod mutate;
mod net_replay;
mod next_logged;
mod outcomes;
mod recorded;
mod settings;
mod simultaneous;
mod verdict;
mod violation;
mod wording;

pub use monitor::Monitor;
pub use recorded::check;
pub use settings::Settings;
pub use verdict::{Seen, Verdict};
pub use violation::{Capture, Expected, Problem, Violation};
