//! A sample of a trace that shows its variety, on which hints try out selectors.

use super::explanation::{explain_range, explain_selector};
use crate::query::filter::Filter;
use crate::query::selector::Selector;
use crate::trace::text::Interner;
use crate::trace::{Batch, Event, Level, Tag, TagNames};

/// A repair is tried on every example, so this bounds the time that a hint takes.
const MAX_EXAMPLES: usize = 5000;
/// Warnings and errors are kept up to this higher limit, so that routine events never crowd them out.
const MAX_EXAMPLES_WITH_WARNINGS: usize = 2 * MAX_EXAMPLES;
/// This many events are kept even if they are alike, so that a small trace is judged whole.
const EVENTS_ALWAYS_KEPT: usize = 1000;

/// Events that agree in these tags are alike, and one stands for them all.
const SIGNATURE_TAGS: [Tag; 6] = [
    Tag::AGENT_TYPE,
    Tag::AGENT,
    Tag::ACTION,
    Tag::LEVEL,
    Tag::CLASS,
    Tag::ROUTING_KEY,
];

/// One event of each kind that a trace has, up to a limit.
#[derive(Default)]
pub struct Examples {
    events: Batch,
    /// The values of [`SIGNATURE_TAGS`], joined, that have been seen.
    signatures: Interner,
    /// A buffer for the signature of the event at hand.
    signature: String,
}

impl Examples {
    /// Keeps an event unless one like it has been kept.
    pub fn add(&mut self, event: &Event) {
        let limit = if event.level() >= Some(Level::Warning) {
            MAX_EXAMPLES_WITH_WARNINGS
        } else {
            MAX_EXAMPLES
        };
        if self.events.len() >= limit {
            return;
        }
        let is_new = self.record_signature(event);
        if is_new || self.events.len() < EVENTS_ALWAYS_KEPT {
            self.events.push(event, event.tags());
        }
    }

    /// Returns whether the signature is new.
    fn record_signature(&mut self, event: &Event) -> bool {
        self.signature.clear();
        for tag in SIGNATURE_TAGS {
            self.signature.push_str(event.get(tag));
        }
        // `id` adds the signature if it is new, so the count grows only for a new signature.
        let count_before = self.signatures.count();
        self.signatures.id(&self.signature);
        self.signatures.count() > count_before
    }

    /// Joins the examples of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        other.events.each(|event| self.add(event));
        self
    }

    fn events(&self) -> Vec<Event<'_>> {
        (0..self.events.len())
            .map(|index| self.events.event(index))
            .collect()
    }

    /// A sentence for each of these selectors that matches no event.
    pub fn explain_selectors(&self, selectors: &[Selector], names: &TagNames) -> Vec<String> {
        let events = self.events();
        if events.is_empty() {
            return Vec::new();
        }
        selectors
            .iter()
            .filter_map(|selector| explain_selector(selector, &events, names))
            .collect()
    }

    /// Sentences that say why no event passed a filter.
    pub fn explain(&self, filter: &Filter, names: &TagNames) -> Vec<String> {
        if self.events.is_empty() {
            return vec!["the trace has no events".into()];
        }
        let mut hints = self.explain_selectors(&filter.keep, names);
        let no_selector_matches = !filter.keep.is_empty() && hints.len() == filter.keep.len();
        if no_selector_matches {
            return hints;
        }
        if filter.has_range() {
            hints.push(explain_range(&self.events()));
        } else {
            hints.push("--exclude drops every event that is left".into());
        }
        hints
    }
}
