//! A failed instance as the monitor keeps it: indices into its machine, and references to events.
//! The `evidence` module turns a failure into a violation, which holds the texts themselves.

use super::event_ref::EventRef;

/// Why an instance failed.
#[derive(Clone, Copy, Debug)]
pub(super) enum FailureKind {
    /// An event matched a pattern of `never`.
    Forbidden { pattern: usize },
    /// An event of a strict machine was not allowed in its instance's state.
    Unexpected,
    /// An event of a strict machine belonged to no instance.
    Stray,
    /// A deadline passed.
    Late { deadline: i64 },
    /// The trace ended first.
    Unfinished,
    /// One of the machine's values is in an invalid class, or in none.
    InvalidValue { value: usize, class: Option<usize> },
    /// One of the machine's guards does not hold.
    BrokenGuard { guard: usize },
}

/// An instance at the moment when it failed.
pub(super) struct Failure {
    pub kind: FailureKind,
    pub run: u32,
    pub state: usize,
    pub values: Vec<String>,
    pub started: Option<i64>,
    /// The instance's events. If an event caused the failure, that event is the last.
    pub events: Vec<EventRef>,
}
