//! A failed instance with its evidence: what was expected, what happened, and the events.
//! These are values to compute with. `wording` puts them into words.

use crate::trace::time::Zone;
use crate::trace::{Rank, Sighting};

/// An instance that failed.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The name of its check.
    pub check: String,
    /// Its run.
    pub run: String,
    /// The values that the instance captured.
    pub captures: Vec<Capture>,
    /// What the instance waited for.
    pub expected: Expected,
    /// What went wrong.
    pub problem: Problem,
    /// The instance's events. If an event caused the failure, that event is the last.
    pub events: Vec<Sighting>,
    /// If a step never came, the event that its agent logged instead, where one was found.
    pub instead: Option<Sighting>,
    /// The agent and the place in the trace from which to search for [`Violation::instead`].
    pub(super) awaited: Option<AwaitedAgent>,
}

/// The agent whose step never came, and the event since which it was awaited.
#[derive(Clone, Debug)]
pub(super) struct AwaitedAgent {
    pub agent: String,
    pub since: Rank,
}

/// A variable with its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    /// The variable's name.
    pub name: String,
    /// Its value.
    pub value: String,
}

/// What an instance needed in order to go on.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// One of the steps, messages or transitions with these labels.
    OneOf(Vec<String>),
    /// No event with this label in the whole run.
    Never(String),
    /// No further event, since the instance's state has no transition.
    NothingMore,
    /// The end of the run, since no transition of the net can fire.
    EndOfRun,
    /// A value in a valid class.
    ValidValue {
        /// The value's name.
        name: String,
        /// Its valid classes, as the spec writes them.
        classes: Vec<String>,
    },
    /// A guard that must hold, as the spec writes it.
    Guard(String),
}

/// Why an instance failed. Where an event is at fault, it is the violation's last.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// The event is one that no run may have.
    Prohibited,
    /// The event came while a scenario waited for a step, and the scenario forbids it.
    Forbidden {
        /// The label of the pattern of `never` that it matches.
        pattern: String,
    },
    /// The event is not allowed in the state that the instance was in.
    NotAllowed {
        /// The state's name.
        state: String,
    },
    /// The event belongs to no open instance, and cannot start one.
    Stray,
    /// The next step did not come in time after the one before it.
    StepLate {
        /// The step's limit, in nanoseconds.
        within: i64,
    },
    /// The instance did not finish in time after its first step.
    InstanceLate {
        /// The scenario's limit, in nanoseconds.
        within: i64,
    },
    /// A message was not answered by the time that it stated.
    ReplyLate {
        /// The time that the message stated.
        deadline: i64,
        /// The zone of the spec's times.
        zone: Zone,
    },
    /// The trace ended before the instance did.
    Unfinished,
    /// A value is in no valid class.
    InvalidValue {
        /// The value.
        value: String,
        /// The invalid class that it is in, if it is in any.
        class: Option<String>,
    },
    /// A guard does not hold.
    BrokenGuard {
        /// The values that the guard reads.
        captures: Vec<Capture>,
    },
    /// The net has no transition for the event.
    NoSuchTransition,
    /// The net has a transition for the event, but it cannot fire there.
    TransitionNotEnabled,
    /// The run ended before the net's final marking.
    FinalMarkingNotReached,
}
