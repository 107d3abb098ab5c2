//! The outcome of one check.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::dialogue::Symbol;
use crate::trace::Sighting;

/// An instance that failed.
#[derive(Clone, Debug, Default)]
pub struct Violation {
    /// Its run.
    pub run: String,
    /// What it captured, as `name=value`.
    pub instance: String,
    /// The step that it waited for.
    pub expected: String,
    /// What went wrong.
    pub problem: String,
    /// Its events. The last is where it failed, or the last that it saw.
    pub events: Vec<Sighting>,
    /// What the agent of the step that never came logged instead, if that is known.
    pub instead: Option<Sighting>,
    /// That agent, and the rank of the event after which to look.
    pub(super) awaited: Option<(String, (i64, u64))>,
}

impl Violation {
    /// What went wrong, with what came instead.
    pub fn reason(&self) -> String {
        let level = |event: &Sighting| {
            if event.level.is_empty() {
                String::new()
            } else {
                format!(" ({})", event.level)
            }
        };
        let instead = self.instead.as_ref().map(|event| {
            format!(
                "; {} next logged {}{} at {}",
                event.agent,
                crate::trace::text::shorten(
                    if event.action.is_empty() {
                        &event.message
                    } else {
                        &event.action
                    },
                    60
                ),
                level(event),
                event.source()
            )
        });
        format!("{}{}", self.problem, instead.unwrap_or_default())
    }
}

/// What a check has seen of its model.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// For each state, how often each of its transitions was taken.
    pub transitions: Vec<Vec<u64>>,
    /// For each value, how often it was in each class.
    pub classes: Vec<Vec<u64>>,
    /// For each conversation that passed, the words of its dialogues, sorted; with how many there were.
    pub conversations: BTreeMap<Vec<Vec<Symbol>>, u64>,
    /// The transitions of a net that the fitting runs can have fired.
    pub fired: BTreeSet<usize>,
}

/// The outcome of one check.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The check's name.
    pub name: String,
    /// How many instances passed.
    pub passed: u64,
    /// How many failed.
    pub failed: u64,
    /// How many had not finished when a partial trace ended.
    pub open: u64,
    /// How many conversations named another protocol.
    pub passed_over: u64,
    /// Whether it has deadlines that events with no time could not be held to.
    pub has_unchecked_deadlines: bool,
    /// Whether one instance that passes is enough.
    pub expects_some: bool,
    /// The first instances that failed.
    pub violations: Vec<Violation>,
    /// What was covered.
    pub seen: Seen,
}

impl Verdict {
    /// Whether no instance started, so that the check showed nothing.
    pub fn is_vacuous(&self) -> bool {
        self.passed + self.failed + self.open == 0
    }

    /// Whether the check holds.
    pub fn holds(&self) -> bool {
        if self.expects_some {
            self.passed + self.open > 0
        } else {
            self.failed == 0 && !self.is_vacuous()
        }
    }
}
