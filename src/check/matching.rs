//! Matches events against every pattern of a spec. This can run on the reader's threads: what an
//! event matched, with the values, travels to the monitor in the event's annotation.

use smallvec::SmallVec;

use super::event_ref::EventRef;
use crate::ingest::Request;
use crate::model::{FieldVariable, Machine, Pattern, Spec};
use crate::query::Selector;
use crate::trace::text::Interner;
use crate::trace::{AnnotationReader, AnnotationWriter, Event, Tag};

/// One way in which an event matches one pattern of one machine.
#[derive(Clone)]
pub(super) struct Match<'a> {
    pub machine: usize,
    pub pattern: usize,
    /// The values of the pattern's captures, then of its comparisons, then of its fields.
    pub values: SmallVec<[&'a str; 6]>,
}

/// The matches of one event, or of a few events of one time.
pub(super) type Matches<'a> = SmallVec<[Match<'a>; 4]>;

impl<'a> Match<'a> {
    /// Each captured variable with its value.
    #[inline]
    pub fn captures(&self, machine: &Machine) -> impl Iterator<Item = (usize, &'a str)> {
        let pattern = &machine.patterns[self.pattern];
        let variables = pattern.captures.iter().map(|capture| capture.variable);
        variables.zip(self.values.iter().copied())
    }

    /// For each of the pattern's comparisons, the value that it compares with an earlier capture.
    #[inline]
    pub fn compared_values(&self, machine: &Machine) -> &[&'a str] {
        let pattern = &machine.patterns[self.pattern];
        let start = pattern.captures.len();
        let end = start + pattern.comparisons.len();
        &self.values[start..end]
    }

    /// Each variable that is read from a field, with its value.
    #[inline]
    pub fn fields(&self, machine: &Machine) -> impl Iterator<Item = (usize, &'a str)> {
        let pattern = &machine.patterns[self.pattern];
        let variables = pattern.fields.iter().map(|read| read.variable);
        let start = pattern.captures.len() + pattern.comparisons.len();
        let values = &self.values[start..];
        variables.zip(values.iter().copied())
    }

    /// The value that this match gives a variable; empty if it gives none.
    pub fn value(&self, machine: &Machine, variable: usize) -> &'a str {
        let mut values = self.captures(machine).chain(self.fields(machine));
        match values.find(|(own, _)| *own == variable) {
            Some((_, value)) => value,
            None => "",
        }
    }

    /// Whether this match gives a variable either `value` or no value at all.
    pub fn is_compatible_with(&self, machine: &Machine, variable: usize, value: &str) -> bool {
        let own = self.value(machine, variable);
        own.is_empty() || own == value
    }
}

/// Appends the matches that [`Matcher::annotate`] wrote, sorted by their machine.
#[inline]
pub(super) fn read_matches<'a>(mut annotation: AnnotationReader<'a>, matches: &mut Matches<'a>) {
    let start = matches.len();
    while !annotation.is_empty() {
        let mut found = Match {
            machine: annotation.number(),
            pattern: annotation.number(),
            values: SmallVec::new(),
        };
        while let Some(value) = annotation.next_in_list() {
            found.values.push(value);
        }
        matches.push(found);
    }
    matches[start..].sort_by_key(|found| found.machine);
}

/// Splits an event's sorted matches by their machine, and gives each part with its machine's index.
#[inline]
pub(super) fn by_machine<'m, 'a>(
    matches: &'m [Match<'a>],
) -> impl Iterator<Item = (usize, &'m [Match<'a>])> {
    matches
        .chunk_by(|left, right| left.machine == right.machine)
        .map(|own| (own[0].machine, own))
}

/// A pattern, and where in the spec it is.
struct SpecPattern<'s> {
    machine: usize,
    index: usize,
    pattern: &'s Pattern,
}

/// A selector, which is searched once for all the patterns that have it.
struct SharedSelector<'s> {
    selector: &'s Selector,
    patterns: Vec<SpecPattern<'s>>,
}

/// Finds the patterns of a spec that an event matches.
pub(super) struct Matcher<'s> {
    shared_selectors: Vec<SharedSelector<'s>>,
}

impl<'s> Matcher<'s> {
    pub fn new(spec: &'s Spec) -> Self {
        let mut texts = Interner::default();
        let mut shared_selectors = Vec::new();
        for (machine_index, machine) in spec.machines.iter().enumerate() {
            for (index, pattern) in machine.patterns.iter().enumerate() {
                let number = texts.id(&pattern.selector.to_string()) as usize;
                let is_new_selector = number == shared_selectors.len();
                if is_new_selector {
                    shared_selectors.push(SharedSelector {
                        selector: &pattern.selector,
                        patterns: Vec::new(),
                    });
                }
                shared_selectors[number].patterns.push(SpecPattern {
                    machine: machine_index,
                    index,
                    pattern,
                });
            }
        }
        Self { shared_selectors }
    }

    /// Every different selector of the spec.
    pub fn selectors(&self) -> Vec<Selector> {
        self.shared_selectors
            .iter()
            .map(|shared| shared.selector.clone())
            .collect()
    }

    /// Asks for what the matcher reads of an event, and for what a violation shows of it.
    pub fn request(&self) -> Request {
        let mut read: Vec<Tag> = Vec::new();
        for shared in &self.shared_selectors {
            for SpecPattern { pattern, .. } in &shared.patterns {
                for FieldVariable { field, .. } in &pattern.fields {
                    read.extend(field.tags());
                }
                read.extend(pattern.selector.tags());
            }
        }
        Request::tags(EventRef::SHOWN_TAGS)
            .with_unstored_tags(read)
            .in_runs()
    }

    /// Writes an event's matches into an empty annotation. Returns whether it has any.
    #[inline]
    pub fn annotate(&self, event: &Event, annotation: &mut AnnotationWriter) -> bool {
        for shared in &self.shared_selectors {
            shared.selector.search(event, |captures| {
                for pattern in &shared.patterns {
                    pattern.write_match(event, |slot| &captures[slot], annotation);
                }
                // The search goes on, since an event can match one selector in several ways.
                false
            });
        }
        !annotation.is_empty()
    }
}

impl SpecPattern<'_> {
    /// Writes one match. `captured` gives the value in a slot of the selector.
    #[inline]
    fn write_match<'c>(
        &self,
        event: &Event,
        captured: impl Fn(usize) -> &'c str,
        annotation: &mut AnnotationWriter,
    ) {
        annotation.number(self.machine);
        annotation.number(self.index);
        for capture in &self.pattern.captures {
            annotation.text(captured(capture.slot));
        }
        for comparison in &self.pattern.comparisons {
            annotation.text(captured(comparison.slot));
        }
        for FieldVariable { field, .. } in &self.pattern.fields {
            annotation.text(&field.value(event));
        }
        annotation.end_list();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{event, spec};

    const SPEC_WITH_SHARED_SELECTOR: &str = "
        [[scenario]]
        name = 'first'
        steps = ['action=ask agent={who}', 'agent=ann']

        [[scenario]]
        name = 'second'
        steps = ['action=ask agent={who}']";

    #[test]
    fn matches_are_read_back_by_machine_with_their_values() {
        let spec = spec(SPEC_WITH_SHARED_SELECTOR);
        let matcher = Matcher::new(&spec);
        assert_eq!(matcher.selectors().len(), 2);

        let mut annotation = AnnotationWriter::default();
        assert!(matcher.annotate(&event(0, "ann", "ask"), &mut annotation));
        let mut matches = Matches::new();
        read_matches(annotation.reader(), &mut matches);
        let read: Vec<_> = matches
            .iter()
            .map(|found| {
                format!(
                    "machine {}, pattern {}: [{}]",
                    found.machine,
                    found.pattern,
                    found.values.join(", ")
                )
            })
            .collect();
        assert_eq!(
            read,
            [
                "machine 0, pattern 0: [ann]",
                "machine 0, pattern 1: []",
                "machine 1, pattern 0: [ann]"
            ]
        );
    }

    #[test]
    fn an_event_that_matches_nothing_has_no_annotation() {
        let spec = spec(SPEC_WITH_SHARED_SELECTOR);
        let mut annotation = AnnotationWriter::default();
        assert!(!Matcher::new(&spec).annotate(&event(0, "bob", "sleep"), &mut annotation));
        assert!(annotation.is_empty());
    }
}
