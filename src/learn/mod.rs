//! A spec from passing traces: which step always follows which, by what they are linked, and how soon.
//! This module uses `frame`, `model` and `check`.
//!
//! `steps` gives each kind of event a selector, `rules` finds the pairs of steps, `chains` joins
//! the rules, and `scenarios` writes the chains down.

mod chains;
mod rules;
mod scenarios;
mod steps;

use crate::Result;
use crate::check::{Settings, check};
use crate::frame::Frame;
use crate::ingest::Trace;
use crate::model::{Model, Spec};
use steps::Steps;

/// How many events are learnt from.
const MOST_EVENTS: usize = 500_000;

/// What was learnt from a trace.
pub struct Learnt {
    /// The text of each scenario, as a spec has it.
    pub scenarios: Vec<String>,
    /// Whether all events were learnt from. The scenarios are checked against all events either
    /// way.
    pub is_from_all_events: bool,
}

impl Learnt {
    /// Learns the scenarios that hold in a trace.
    pub fn from(trace: &Trace) -> Result<Self> {
        trace.make_rewindable()?;
        let frame = Frame::load_first(trace, MOST_EVENTS + 1)?;
        let is_from_all_events = frame.row_count() as usize <= MOST_EVENTS;
        let steps = Steps::of(&frame)?;
        let rules = rules::of(&frame, &steps);
        let mut candidates = scenarios::of(&chains::of(rules), &steps);
        drop(frame);

        let zone = trace.options().zone;
        let file_name = "the learnt spec";
        candidates.retain(|text| Spec::parse(file_name, text, zone).is_ok());
        let spec = Spec::parse(file_name, &candidates.concat(), zone)?;
        let verdicts = check(
            &Model::Spec(spec),
            trace,
            Settings {
                partial: false,
                max_violations: 0,
            },
        )?;
        // A scenario that fails on the trace that it was learnt from was a coincidence, and is
        // dropped.
        let mut scenarios = Vec::new();
        for (text, verdict) in candidates.into_iter().zip(verdicts) {
            if verdict.holds() {
                scenarios.push(text);
            }
        }
        Ok(Self {
            scenarios,
            is_from_all_events,
        })
    }

    /// The text of the whole spec.
    pub fn spec(&self) -> String {
        let advice = "# Learnt from passing runs. Delete what is only a habit, and tighten what is a promise.";
        format!("{advice}\nversion = 1\n\n{}", self.scenarios.join("\n"))
    }
}
