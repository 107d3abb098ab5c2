//! Which events a command looks at: `--key`, `--exclude`, `--since` and `--until` together.

use super::selector::Selector;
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
    pub fn passes_everything(&self) -> bool {
        self.keep.is_empty() && self.drop.is_empty() && !self.has_range()
    }

    /// Whether an event passes. An event with no time fails any `--since` or `--until`.
    #[inline]
    pub fn passes(&self, event: &Event) -> bool {
        self.is_in_range(event.time)
            && (self.keep.is_empty() || any_matches(&self.keep, event))
            && !any_matches(&self.drop, event)
    }

    #[inline]
    fn is_in_range(&self, time: Option<i64>) -> bool {
        let Some(time) = time else {
            return !self.has_range();
        };
        self.since.is_none_or(|since| time >= since) && self.until.is_none_or(|until| time < until)
    }

    /// Whether `--since` or `--until` limits the times.
    #[inline]
    pub(super) fn has_range(&self) -> bool {
        self.since.is_some() || self.until.is_some()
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

#[inline]
fn any_matches(selectors: &[Selector], event: &Event) -> bool {
    selectors.iter().any(|selector| selector.matches(event))
}
