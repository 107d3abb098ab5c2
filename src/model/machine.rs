//! The timed state machine that every kind of check compiles to. Its transitions are selectors, and
//! an instance is a state with the values captured so far.

use super::dialogue::Dialogue;
use super::guard::Guard;
use super::values::Value;
use super::variables::{self, Variables};
use crate::query::{Operator, Selector};
use crate::trace::Field;

/// The state of every machine before an instance has started.
pub(super) const START: usize = 0;

/// The step number that all patterns of a protocol or a mobility check share, as they have no
/// order.
pub(super) const UNNUMBERED_STEP: Option<usize> = Some(0);

/// A selector, and where what it captures goes. A match gives one value for each of `captures`,
/// then of `comparisons`, then of `fields`.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// The selector.
    pub selector: Selector,
    /// What people call it.
    pub label: String,
    /// What the selector captures.
    pub captures: Vec<CapturedVariable>,
    /// Its comparisons with earlier captures.
    pub comparisons: Vec<Comparison>,
    /// Fields that are read into variables, and may be missing.
    pub fields: Vec<FieldVariable>,
    /// In a scenario, the number of its step; `None` for what must never happen.
    pub step: Option<usize>,
}

impl Pattern {
    /// The variables that it captures.
    pub fn variables(&self) -> Variables {
        let mut captured = variables::NONE;
        for capture in &self.captures {
            captured |= variables::only(capture.variable);
        }
        captured
    }
}

/// A variable that gets its value from a capture of a selector, such as `{buyer}`.
#[derive(Clone, Copy, Debug)]
pub struct CapturedVariable {
    /// The capture's slot in the selector.
    pub slot: usize,
    /// The number of the variable.
    pub variable: usize,
}

/// A comparison of an event's value with an earlier capture, such as `agent!={holder}`.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The selector's slot for the event's value, which is the left side.
    pub slot: usize,
    /// How the two sides must compare.
    pub operator: Operator,
    /// The number of the variable that is the right side.
    pub variable: usize,
}

/// A variable that gets its value from a field of the event.
#[derive(Clone, Debug)]
pub struct FieldVariable {
    /// The field.
    pub field: Field,
    /// The number of the variable.
    pub variable: usize,
}

/// One variable taking the value of another.
#[derive(Clone, Copy, Debug)]
pub struct VariableCopy {
    /// The number of the variable that is read.
    pub source: usize,
    /// The number of the variable that is set.
    pub target: usize,
}

/// A way from one state to another.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// The index of its pattern.
    pub pattern: usize,
    /// The state that it leads to.
    pub to: usize,
    /// The variables that it sets anew, and does not compare.
    pub rebound: Variables,
    /// A variable that takes another's value after the step.
    pub copy: Option<VariableCopy>,
    /// Whether the deadline of the state before it still stands.
    pub keeps_clock: bool,
    /// How often it may be taken in one group.
    pub at_most: Option<usize>,
}

impl Transition {
    /// A transition that only matches a pattern and moves on.
    pub(super) fn new(pattern: usize, to: usize) -> Self {
        Self {
            pattern,
            to,
            ..Self::default()
        }
    }
}

/// One state.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// What people call it.
    pub name: String,
    /// The variables that have a value here.
    pub bound: Variables,
    /// Whether an instance may end here.
    pub is_final: bool,
    /// The transitions that leave it. The first that fits an event is taken.
    pub transitions: Vec<Transition>,
    /// The patterns that fail an instance here.
    pub never: Vec<usize>,
    /// How long an instance may stay, in nanoseconds.
    pub within: Option<i64>,
    /// Where it goes when its deadline passes, if that is no failure.
    pub timeout: Option<usize>,
}

/// What makes a machine strict: every event in its scope must be one that it allows.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The variables that tell instances apart.
    pub identity: Variables,
    /// The variable by which instances share one verdict.
    pub group: usize,
    /// The variables in which the instances of one group must agree.
    pub shared: Variables,
    /// The variable that holds the instant by which the next event is due.
    pub deadline: Option<usize>,
    /// The name by which events say that they are this machine's. A group that gives any other name
    /// is passed over.
    pub own: Option<OwnName>,
}

/// A protocol's name, and where its messages state it.
#[derive(Clone, Debug)]
pub struct OwnName {
    /// The number of the variable that holds the name that an event gives.
    pub variable: usize,
    /// The name.
    pub name: String,
}

/// One check.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// Its name.
    pub name: String,
    /// The names of its variables.
    pub variables: Vec<String>,
    /// Its patterns.
    pub patterns: Vec<Pattern>,
    /// Its states. Each transition of the first state starts an instance, and the `never` of that
    /// state holds for a whole run.
    pub states: Vec<State>,
    /// How long an instance may take in all.
    pub within: Option<i64>,
    /// Whether an event advances only the oldest instance that it could.
    pub exclusive: bool,
    /// Whether one instance that passes is enough.
    pub expects_some: bool,
    /// Variables whose values must differ.
    pub distinct: Vec<usize>,
    /// Values with their classes.
    pub values: Vec<Value>,
    /// What must hold once its variables have values.
    pub guards: Vec<Guard>,
    /// Its scope, if it is strict.
    pub scope: Option<Scope>,
    /// The protocol that it comes from, if it does.
    pub dialogue: Option<Dialogue>,
}

impl Machine {
    /// The number of the variable with some name, which is added if it is new.
    pub(super) fn variable(&mut self, name: &str) -> Result<usize, String> {
        if let Some(known) = self.variables.iter().position(|known| known == name) {
            return Ok(known);
        }
        let number = self.variables.len();
        if number >= Variables::BITS as usize {
            return Err(format!("more than {} captures", Variables::BITS));
        }
        self.variables.push(name.into());
        Ok(number)
    }

    /// Adds a pattern, and gives its index.
    pub(super) fn add_pattern(
        &mut self,
        selector: Selector,
        step: Option<usize>,
    ) -> Result<usize, String> {
        let mut captures = Vec::new();
        for (slot, name) in selector.names() {
            let variable = self.variable(name)?;
            captures.push(CapturedVariable { slot, variable });
        }
        let mut comparisons = Vec::new();
        for guard in selector.guards() {
            comparisons.push(Comparison {
                slot: guard.slot,
                operator: guard.operator,
                variable: self.variable(&guard.name)?,
            });
        }
        self.patterns.push(Pattern {
            label: selector.to_string(),
            selector,
            captures,
            comparisons,
            fields: Vec::new(),
            step,
        });
        Ok(self.patterns.len() - 1)
    }

    /// Whether the machine or any of its states has a deadline.
    pub fn has_deadlines(&self) -> bool {
        self.within.is_some() || self.states.iter().any(|state| state.within.is_some())
    }

    /// Whether it has no steps, and only says what a run must never have.
    pub fn is_prohibition(&self) -> bool {
        self.states[START].transitions.is_empty()
    }

    /// The variables that every pattern captures. Events that differ in them never meet in an
    /// instance.
    pub fn common_variables(&self) -> Variables {
        if let Some(scope) = &self.scope {
            return variables::only(scope.group);
        }
        let mut common = Variables::MAX;
        for pattern in &self.patterns {
            common &= pattern.variables();
        }
        common
    }
}
