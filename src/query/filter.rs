//! Which events a command looks at: `--key`, `--exclude`, `--since` and `--until` together.

use super::Selector;
use crate::trace::{Event, Tag};

/// The choice of events that all commands share.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// An event must match one of these, if there are any.
    pub keep: Vec<Selector>,
    /// An event must match none of these.
    pub drop: Vec<Selector>,
    /// The first instant of the range.
    pub since: Option<i64>,
    /// The first instant after the range.
    pub until: Option<i64>,
}

impl Filter {
    /// Whether every event passes.
    pub fn is_open(&self) -> bool {
        self.keep.is_empty() && self.drop.is_empty() && self.since.is_none() && self.until.is_none()
    }

    /// Whether an event passes. One with no time is in no range of times.
    #[inline]
    pub fn passes(&self, event: &Event) -> bool {
        self.since
            .is_none_or(|since| event.time.is_some_and(|time| time >= since))
            && self
                .until
                .is_none_or(|until| event.time.is_some_and(|time| time < until))
            && (self.keep.is_empty() || self.keep.iter().any(|selector| selector.matches(event)))
            && !self.drop.iter().any(|selector| selector.matches(event))
    }

    /// The tags that a reader must supply for this filter.
    pub fn tags(&self) -> Vec<Tag> {
        self.keep
            .iter()
            .chain(&self.drop)
            .flat_map(Selector::tags)
            .collect()
    }
}
