//! The outcome of one check: how many instances passed and failed, the violations, and what the
//! trace has exercised of the model.

use std::collections::{BTreeMap, BTreeSet};

use super::violation::Violation;
use crate::model::Machine;
use crate::model::dialogue::Symbol;

/// What a check has seen of its model.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// For each state, how often each of its transitions was taken.
    pub transitions: Vec<Vec<u64>>,
    /// For each value, how often it was in each class.
    pub classes: Vec<Vec<u64>>,
    /// How often each kind of conversation passed. The key is the conversation's dialogues, sorted,
    /// each as its sequence of messages and timeouts.
    pub conversations: BTreeMap<Vec<Vec<Symbol>>, u64>,
    /// The transitions of a net that the fitting runs can have fired.
    pub fired: BTreeSet<usize>,
}

impl Seen {
    /// A count of zero for each of a machine's transitions and classes.
    pub(super) fn with_zero_counts(machine: &Machine) -> Self {
        let mut seen = Self::default();
        for state in &machine.states {
            seen.transitions.push(vec![0; state.transitions.len()]);
        }
        for value in &machine.values {
            seen.classes.push(vec![0; value.classes.len()]);
        }
        seen
    }
}

/// The outcome of one check.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The check's name.
    pub name: String,
    /// How many instances passed.
    pub passed: u64,
    /// How many instances failed.
    pub failed: u64,
    /// How many instances had not finished when a partial trace ended.
    pub open: u64,
    /// How many conversations named another protocol.
    pub passed_over: u64,
    /// Whether some deadlines could not be checked, because events had no time.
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
